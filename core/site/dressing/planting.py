"""Scattering trees, boulders and long grass over a terrain, by its cover masks and its scatter rules.

Each instance gets a *rank*, and Blender shows those whose rank is below its Density slider. Spare instances
are placed, with ranks up to `MAX_DENSITY`, so that the slider can go above 1. Plants are chosen among
fixed *candidates*, whose number follows from the unpainted masks. So paint changes only the plants under it.

A height field's grids are (rows, columns) of nodes, from its `low` corner in the south-west. Its `is_known`
marks the nodes that the mesh covers, or is None if it covers all. `sample` interpolates a grid at positions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

from ...geometry.easing import smoothstep
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers, Mask
from ..earthworks.grading import GroundFunction
from ..undergrowth.catalog import BARE_BOULDERS, CAPPED_BOULDERS, GRASS, MOSSY_BOULDERS
from . import suitability, tree_forms
from .candidates import Candidates, hashed, scatter, uniform
from .canopy import tree_tops
from .paint import painted
from .results import GROUPS, MASKS, MAX_DENSITY, POSITION_STEP, Plants
from .rules import TREE_RULES, ScatterRule
from .sources import DressingSource, Paint
from .suitability import Conditions
from .water import WaterBodies, river_spacing

_Painter = Callable[[Floats, Floats], Floats]  # lays paint over a mask's values at some X and Y

# The streams of random numbers that each candidate has. Its stretch takes three.
_ACCEPTANCE, _YAW, _SIZE, _KIND, _SPECIES, _STRETCH = range(6)
_PACKING = 0.56  # At full density, this many plants stand in a square whose side is their spacing.
_CELL_SIZES = {"Trees": 65.0, "Boulders": 117.0, "Grass": 4.68}  # metres, of a cell of candidates
_MAX_CELL_SPACINGS = 21  # A cell holds too few candidates if it is more of the plants' spacings wide.
_MIN_COVERAGE = 0.12  # of the terrain, by a mask. Less gives fewer plants, rather than more candidates.
_COVERAGE_NODES = 100  # along a side
_PAINTED_OUT = 0.5  # A fixed plant goes if its mask is painted darker than this.
_FREEBOARD = 0.3  # metres that a plant must stand above a lake or the sea
# Metres that a plant keeps from a fixed one, and from a river's bank.
_CLEARANCES = {"Trees": (5.0, 3.0), "Boulders": (9.0, 0.0), "Grass": (0.36, 0.3)}

# Trees.
_SCANNED_HEIGHTS = 4, 30  # Between these metres,
_SCANNED_WIDENING = 1.3, 1.0  # a scanned tree's model is widened by between these factors.
_EDGE_OFFSETS = 11.0 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # metres, to where a wood may have ended
_OPEN_DENSITIES = 0.85, 0.35  # of the forest mask, between which a stand goes from closed to open
_OPEN_SPACINGS, _MAX_SPARSE_OPENNESS = (8.0, 16.0), 0.3  # A sparse wood opens up between these metres.
_EXPOSED_HEIGHTS = -0.07, 0.01  # of the height range, above the tree line
_SHELTER = 0.9  # the fraction of that exposure from which a dense wood shields its trees
_COPSE_SIZE = 110.0  # metres, of a copse and the gap beside it
_COPSE_EDGE = 0.12  # of the forest mask, to each side of the value at which a copse ends
_LONE_TREES = 0.1  # of the forest mask, which is left between copses
_STAND_SIZE = 140.0  # metres, over which trees are of a similar age
# Trees that are further apart than a spacing, in metres, grow in proportion, up to a factor.
_TALLER_SPACING, _MAX_TALLER = 12, 1.2
_WIDER_SPACING, _MAX_WIDER = 9, 1.4
_CLEARING_CELLS = 8  # the largest radius of the clearing around the viewpoint

# Boulders.
_MAX_BOULDERS = 12_000
_BOULDERS_OFF_SCREE = 0.12  # of their density on scree
_MIN_BOULDER_SIZE, _MAX_BOULDER_SIZE = 0.7, 5  # metres
_BOULDER_SIZE_EXPONENT = -0.45  # of a Pareto distribution
_LARGER_SPACING, _MAX_LARGER = 25, 2.0  # Boulders grow with their spacing as trees do.
_BOULDER_STRETCH = 0.75, 1.25  # along each axis
_MIN_ABOVE_SNOW = 1.6  # A boulder whose size is fewer depths of the snow is buried.

# Long grass.
_MAX_CLUMPS = 9000
_MEADOW_RADIUS = 70.0  # metres
_MEADOW_CORE = 0.3  # of that radius, within which it does not thin out
_MEADOW_COVERAGE = 0.18  # of the square round it
_CLUMP_SCALES = 0.6, 1.2  # the range of a random factor on a clump's size


@dataclass(frozen=True)
class Habitat:
    """A terrain's ground, cover, water and paint, from which its plants follow."""

    heights: GroundFunction  # of the mesh itself, and NaN beyond it
    conditions: Conditions
    masks: Floats  # (masks, rows, columns), without paint
    water: WaterBodies | None
    source: DressingSource
    paint: dict[str, list[Paint]]  # each mask's layers, from the bottom

    @property
    def terrain(self) -> HeightField:
        return self.conditions.terrain

    def trees(self) -> Plants:
        """Return trees by the forest mask and their species' rules, with a clearing at the viewpoint."""
        forest, rules = self._woods(), self._tree_rules()
        candidates, spacing = self._scatter("Trees", rules, forest, self.source.settings.trees)
        densities = self._painted_forest(self._natural("Trees", candidates.xy, forest), candidates.xy)
        chosen, species = self._accept("Trees", rules, candidates, densities, spacing)
        trees = _plants(chosen, species, np.ones((len(species), 3)))
        kinds, scales, yaws = tree_forms.grown(
            species, chosen.identifiers, self._stands(forest, chosen.xy, spacing), trees.yaws
        )
        # A sparse wood has larger crowns, to close its canopy.
        scales *= np.array([rule.size for rule in rules])[species, None]
        scales *= np.clip(spacing / _TALLER_SPACING, 1, _MAX_TALLER)
        scales[:, :2] *= np.clip(spacing / _WIDER_SPACING, 1, _MAX_WIDER)
        trees = replace(trees, kinds=kinds, scales=scales.astype(np.float32), yaws=yaws)
        if self.source.viewpoint is not None:
            radius = min(_MEADOW_RADIUS, _CLEARING_CELLS * self.terrain.cell_size)
            trees = trees.where(np.hypot(*(chosen.xy - self.source.viewpoint[0, :2]).T) > radius)
        return self._finished("Trees", trees, self._painted_forest)

    def scanned_trees(self, canopy_points: Floats) -> Plants:
        """Return a tree at each of the tallest tops of a scan's canopy, as tall as that top."""
        tops = tree_tops(canopy_points, self.terrain)
        tops = tops[np.argsort(-tops[:, 2])[: self.source.settings.trees]]
        xy, heights = tops[:, :2], tops[:, 2]
        identifiers = hashed(np.zeros(len(tops), np.uint64), np.arange(len(tops)))
        rules = self._tree_rules()
        # The scan saw each tree, so one that no rule suits is of any species that is planted at all.
        weights = self._abundances("Trees", rules, xy) + [[1e-6 * rule.abundance] for rule in rules]
        weights /= weights.sum(axis=0) + 1e-12
        species = suitability.choose_species(weights, uniform(identifiers, _SPECIES)).clip(0)
        widths = heights * np.interp(heights, _SCANNED_HEIGHTS, _SCANNED_WIDENING)
        candidates = Candidates(xy, uniform(identifiers, _ACCEPTANCE) / MAX_DENSITY, identifiers)
        kinds = tree_forms.kinds_by_height(species, identifiers, heights)
        return _plants(candidates, kinds, np.column_stack([widths, widths, heights]))

    def boulders(self) -> Plants:
        """Return boulders on scree, and a few elsewhere. They are mossy in woods, and capped in snow."""
        rule = self.source.rules["boulders"]
        stones = np.minimum(self._mask("scree") + _BOULDERS_OFF_SCREE, 1)
        with_paint = self._painted("scree")
        candidates, spacing = self._scatter("Boulders", [rule], stones, _MAX_BOULDERS)
        densities = with_paint(self._natural("Boulders", candidates.xy, stones), candidates.xy)
        chosen, _ = self._accept("Boulders", [rule], candidates, densities, spacing)
        xy, _, identifiers = chosen
        sizes = _MIN_BOULDER_SIZE * (1 - uniform(identifiers, _SIZE)) ** _BOULDER_SIZE_EXPONENT
        sizes = np.minimum(sizes, _MAX_BOULDER_SIZE) * np.clip(spacing / _LARGER_SPACING, 1, _MAX_LARGER)
        stretches = np.column_stack(
            [uniform(identifiers, _STRETCH + axis, *_BOULDER_STRETCH) for axis in range(3)]
        )
        in_snow, in_woods = (
            self._painted(name)(self.terrain.sample(xy, self._mask(name)), xy) > _PAINTED_OUT
            for name in ("snow", "forest")
        )
        capped, mossy, bare = (
            np.take(kinds, uniform(identifiers, _KIND, 0, len(kinds)).astype(int))
            for kinds in (CAPPED_BOULDERS, MOSSY_BOULDERS, BARE_BOULDERS)
        )
        kinds = np.select([in_snow, in_woods], [capped, mossy], bare)
        boulders = _plants(chosen, kinds, rule.size * sizes[:, None] * stretches)
        is_buried = in_snow & (boulders.scales[:, 2] < _MIN_ABOVE_SNOW * self.source.settings.snow_depth)
        return self._finished("Boulders", boulders.where(~is_buried), with_paint)

    def grass(self) -> Plants:
        """Return clumps of long grass, in patches that thin out away from the meadow's centre."""
        rule, centre = self.source.rules["grass"], self._meadow_centre()
        wanted = _MAX_CLUMPS * MAX_DENSITY / (_MEADOW_COVERAGE * (2 * _MEADOW_RADIUS) ** 2)
        box = centre - _MEADOW_RADIUS, centre + _MEADOW_RADIUS
        candidates, spacing = self._candidates("Grass", [rule], box, wanted)
        xy, with_paint = candidates.xy, self._painted("grass")
        densities = smoothstep(np.hypot(*(xy - centre).T), _MEADOW_RADIUS, _MEADOW_CORE * _MEADOW_RADIUS)
        densities *= with_paint(self._natural("Grass", xy, self._mask("grass")), xy)
        chosen, _ = self._accept("Grass", [rule], candidates, densities, spacing)
        kinds = uniform(chosen.identifiers, _KIND, 0, len(GRASS)).astype(int)
        sizes = rule.size * uniform(chosen.identifiers, _SIZE, *_CLUMP_SCALES)
        return self._finished("Grass", _plants(chosen, kinds, sizes[:, None].repeat(3, axis=1)), with_paint)

    def _meadow_centre(self) -> Floats:
        """Return the X and Y round which long grass grows."""
        eye = self.terrain.low if self.source.viewpoint is None else self.source.viewpoint[0]
        return (eye if self.source.grass_centre is None else self.source.grass_centre)[:2]

    def _mask(self, name: str) -> Floats:
        return self.masks[MASKS.index(name)]

    def _woods(self) -> Floats:
        """Return the forest mask, with its thin parts gathered into closed copses and open ground."""
        forest = self._mask("forest")
        rows, columns = np.nonzero((forest > 0) & (forest < 1))
        xy = self.terrain.low + np.column_stack([columns, rows]) * self.terrain.cell_size
        levels = ndtr(suitability.patches(xy, _COPSE_SIZE, -2 - self._seed("Trees")))
        thin = forest[rows, columns]
        copses = smoothstep(thin - _COPSE_EDGE - (1 - 2 * _COPSE_EDGE) * levels, -_COPSE_EDGE, _COPSE_EDGE)
        woods = forest.copy()
        woods[rows, columns] = copses + _LONE_TREES * (thin - copses)
        return woods

    def _seed(self, group: str) -> int:
        return len(GROUPS) * self.source.settings.plant_seed + GROUPS.index(group)

    def _painted(self, name: str) -> _Painter:
        return lambda values, xy: painted(values, xy, self.paint.get(name, ()))

    def _painted_forest(self, values: Floats, xy: Floats) -> Floats:
        """Return the forest mask with its paint. Painting the grass away takes its forest with it."""
        return self._painted("forest")(values, xy) * self._painted("grass")(np.ones(len(xy)), xy)

    def _natural(self, group: str, xy: Floats, grid: Floats) -> Floats:
        """Return a group's density at some positions before any paint, which is 0 if its plants are fixed."""
        return np.zeros(len(xy)) if group in self.source.fixed_plants else self.terrain.sample(xy, grid)

    def _tree_rules(self) -> list[ScatterRule]:
        return [self.source.rules[species] for species in TREE_RULES]

    def _abundances(self, group: str, rules: Sequence[ScatterRule], xy: Floats) -> Floats:
        return suitability.abundances(rules, self.conditions.at(xy), self._seed(group))

    def _scatter(
        self, group: str, rules: Sequence[ScatterRule], grid: Floats, count: int
    ) -> tuple[Candidates, float]:
        """Return candidates of which the `grid` of densities and the rules accept about `count`.

        Their spacing is returned too.
        """
        low, high = self.terrain.low, self.terrain.high
        xy = np.reshape(np.meshgrid(*np.linspace(low, high, _COVERAGE_NODES).T), (2, -1)).T
        known = grid if self.terrain.is_known is None else grid * self.terrain.is_known
        coverage = np.mean(
            self.terrain.sample(xy, known) * self._abundances(group, rules, xy).sum(0).clip(0, 1)
        )
        wanted = count * MAX_DENSITY / (max(float(coverage), _MIN_COVERAGE) * np.prod(high - low))
        return self._candidates(group, rules, (low, high), wanted)

    def _candidates(
        self, group: str, rules: Sequence[ScatterRule], box: tuple[Floats, Floats], density: float
    ) -> tuple[Candidates, float]:
        """Return up to `density` candidates for each m² of a box, as the rules allow, and their spacing."""
        spacing = min((rule.spacing for rule in rules if rule.abundance), default=rules[0].spacing)
        density = min(density, _PACKING / spacing**2)
        spacing = float(np.sqrt(_PACKING / density))
        cell_size = min(_CELL_SIZES[group], _MAX_CELL_SPACINGS * spacing)
        return scatter(self._seed(group), *box, cell_size, density), spacing

    def _accept(
        self,
        group: str,
        rules: Sequence[ScatterRule],
        candidates: Candidates,
        densities: Floats,
        spacing: float,
    ) -> tuple[Candidates, Integers]:
        """Return the candidates that their densities and the rules accept, and each one's rule's index."""
        chosen = candidates.where(np.flatnonzero(uniform(candidates.identifiers, _ACCEPTANCE) < densities))
        species = suitability.choose_species(
            self._abundances(group, rules, chosen.xy), uniform(chosen.identifiers, _SPECIES)
        )
        kept = []
        for number, rule in enumerate(rules):
            # The candidates of low rank are evenly spread, so few of those are then too near to another.
            own = np.flatnonzero((species == number) & (chosen.ranks < (spacing / rule.spacing) ** 2))
            kept.append(own[suitability.spaced(chosen.xy[own], chosen.ranks[own], rule.spacing)])
        indices = np.concatenate(kept)
        return chosen.where(indices), species[indices]

    def _stands(self, forest: Floats, xy: Floats, spacing: float) -> tree_forms.Stands:
        """Return the surroundings of trees at these positions, in a wood with this spacing."""
        around = (xy + _EDGE_OFFSETS[:, None]).reshape(-1, 2)
        densities = self._painted_forest(self.terrain.sample(around, forest), around)
        densities = densities.reshape(len(_EDGE_OFFSETS), -1)
        openness = smoothstep(densities.min(axis=0), *_OPEN_DENSITIES)
        exposure = np.zeros(len(xy))
        if self.source.is_mountain and self.source.settings.tree_line < 1:
            heights = self.terrain.heights[::4, ::4]
            low, high = np.quantile(heights, self.source.settings.tree_line) + (
                np.ptp(heights) + 1e-3
            ) * np.array(_EXPOSED_HEIGHTS)
            exposure = smoothstep(self.terrain.sample(xy), low, high) * (
                1 - _SHELTER * densities.mean(axis=0)
            )
        return tree_forms.Stands(
            openness=np.maximum(openness, np.interp(spacing, _OPEN_SPACINGS, (0, _MAX_SPARSE_OPENNESS))),
            exposure=exposure,
            ages=suitability.patches(xy, _STAND_SIZE, -1 - self._seed("Trees")),
        )

    def _finished(self, group: str, generated: Plants, with_paint: _Painter) -> Plants:
        """Return these and any fixed plants, standing on the mesh in order of rank, less any in water."""
        plants = generated
        spacing, river_clearance = _CLEARANCES[group]
        if (fixed := self.source.fixed_plants.get(group)) and len(fixed.positions):
            xy = fixed.positions[:, :2]
            gaps, _ = KDTree(xy).query(generated.positions[:, :2], distance_upper_bound=spacing)
            is_wanted = with_paint(np.ones(len(xy)), xy) > _PAINTED_OUT
            plants = fixed.where(is_wanted).joined(generated.where(gaps > spacing))
        xy = np.rint(plants.positions[:, :2] / POSITION_STEP) * POSITION_STEP
        heights = self.heights(*xy.T)
        is_kept = np.isfinite(heights)
        if self.water and len(xy):
            is_kept &= self._is_dry(self.water, xy, heights, river_clearance)
        kept = np.flatnonzero(is_kept)
        plants = replace(plants, positions=np.column_stack([xy, heights.astype(np.float32)]))
        return plants.where(kept[np.argsort(plants.ranks[kept], kind="stable")])

    def _is_dry(self, water: WaterBodies, xy: Floats, heights: Floats, river_clearance: float) -> Mask:
        """Return the positions that are above still water, and this many metres from any river's bank."""
        last_node = np.array(self.terrain.heights.shape[::-1]) - 1
        column, row = np.clip(np.rint(self.terrain.in_cells(xy)), 0, last_node).astype(int).T
        is_dry = heights > water.levels[row, column] + _FREEBOARD
        if len(water.river_points):
            half_widths = water.river_points[:, 2]
            half_step = river_spacing(self.terrain, self.source.scale) / 2
            distances, nearest = KDTree(water.river_points[:, :2]).query(
                xy, distance_upper_bound=half_widths.max() + river_clearance + half_step
            )
            # With no point in reach, the distance is infinite and the index is one past the end.
            is_dry &= distances > np.hypot(
                half_widths[nearest % len(half_widths)] + river_clearance, half_step
            )
        return is_dry


def _plants(candidates: Candidates, kinds: Integers, scales: Floats) -> Plants:
    """Return a plant at each candidate, at a height of 0 and with a random yaw."""
    return Plants(
        positions=np.pad(candidates.xy.astype(np.float32), ((0, 0), (0, 1))),
        ranks=(MAX_DENSITY * candidates.ranks).astype(np.float32),
        kinds=kinds.astype(np.int32),
        scales=scales.astype(np.float32),
        yaws=uniform(candidates.identifiers, _YAW, 0, 2 * np.pi).astype(np.float32),
    )
