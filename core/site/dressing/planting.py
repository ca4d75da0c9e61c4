"""Scattering trees, boulders and long grass over a terrain, by its cover masks.

Each instance gets a *rank*, and Blender shows those whose rank is below its Density slider. Spare instances
are placed, with ranks up to `MAX_DENSITY`, so that the slider can go above 1. Plants are chosen among
fixed *candidates*, whose number follows from the unpainted masks. So paint changes only the plants under it.

A height field's grids are (rows, columns) of nodes, from its `low` corner in the south-west. Its `is_known`
marks the nodes that the mesh covers, or is None if it covers all. `sample` interpolates a grid at positions.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers, Mask
from ..cache import cached
from ..earthworks.grading import GroundFunction
from .candidates import Candidates, Identifiers, hashed, scatter, uniform
from .canopy import tree_tops
from .paint import painted
from .results import GROUPS, MASKS, MAX_DENSITY, POSITION_STEP, Plants
from .sources import DressingSource, Paint
from .water import WaterBodies, river_spacing

_Painter = Callable[[Floats, Floats], Floats]  # lays paint over a mask's values at some X and Y

# The streams of random numbers that each candidate has. Its stretch takes three.
_ACCEPTANCE, _YAW, _SIZE, _KIND, _ZONE, _STRETCH = range(6)
_PACKING = 0.56  # At full density, this many plants stand in a square whose side is their spacing.
_CELL_SPACINGS = 13  # the width of a cell of candidates, in the plants' least spacings
_MIN_COVERAGE = 0.12  # of the terrain, by a mask. Less gives fewer plants, rather than more candidates.
_PAINTED_OUT = 0.5  # A fixed plant goes if its mask is painted darker than this.
_FREEBOARD = 0.3  # metres that a plant must stand above a lake or the sea

# Trees.
SPRUCE, PINE, LARCH, BEECH, BIRCH = range(5)
_TREE_HEIGHTS = np.array([25, 20, 21, 20, 14])  # metres, of each kind
_MIN_TREE_SPACING, _TREE_RIVER_CLEARANCE = 5.0, 3.0  # metres
_SCANNED_HEIGHTS = 4, 30  # Between these metres,
_SCANNED_WIDENING = 1.4, 0.95  # a scanned tree's model is widened by between these factors.
_VIGOUR = 0.7, 1.15  # the range of a random factor on a tree's size
_VIGOUR_AT_EDGE, _VIGOUR_FROM_FOREST = 0.55, 0.45  # a second factor: its least, and its rise with the mask
# Trees that are further apart than a spacing, in metres, grow in proportion, up to a factor.
_TALLER_SPACING = 12
_MAX_TALLER = 1.3
_WIDER_SPACING = 9
_MAX_WIDER = 1.5
_CLEARING_CELLS = 8  # the largest radius of the clearing around the viewpoint

# The kinds of tree. A tree's zone runs from 0 at the forest's lowest to 1 at its highest.
_STANDS_ACROSS = 25  # wavelengths of noise across the terrain
_ZONE_NOISE, _ZONE_JITTER = 0.13, 0.17
_ZONE_STEPS = np.linspace(0, 1, 17)
_ZONE_SAMPLES = 20_000
_ZONE_LIMITS = 0.16, 0.9  # from beech to spruce, and from spruce to larch
_WINTER_ZONES = 0.2, 0.8  # Beech and larch would be bare, so all trees are put in the zone of spruce.
_ADMIXTURE = 0.17  # the fraction of birch among beech, and of pine among the others

# Boulders.
_MAX_BOULDERS = 12_000
_BOULDER_KINDS = 3
_BOULDERS_ON_GRASS = 0.12  # of their density on scree
_MAX_BOULDER_GRADIENT = 0.8
_MIN_BOULDER_SPACING = 9.0  # metres
_MIN_BOULDER_SIZE, _MAX_BOULDER_SIZE = 0.7, 5  # metres
_BOULDER_SIZE_EXPONENT = -0.45  # of a Pareto distribution
_LARGER_SPACING = 25  # Boulders grow with their spacing as trees do.
_MAX_LARGER = 2.5
_BOULDER_STRETCH = 0.7, 1.2  # along each axis

# Long grass.
_MAX_CLUMPS = 30_000
_GRASS_KINDS = 2
_MEADOW_RADIUS = 70.0  # metres
_MEADOW_CORE = 0.3  # of that radius, within which it does not thin out
_MEADOW_NODES = 129
_SHARED_WAVELENGTH, _OWN_WAVELENGTH = 22, 6  # cells, of the noise that both kinds have and of each one's own
_GRASS_NOISE_MEAN, _GRASS_NOISE_AMPLITUDE = 0.36, 0.24
_CLUMP_SPACING, _GRASS_RIVER_CLEARANCE = 0.36, 0.3  # metres
_CLUMP_SCALES = 0.6, 1.2  # the range of a random factor on a clump's size


@dataclass(frozen=True)
class Habitat:
    """A terrain's ground, cover, water and paint, from which its plants follow."""

    heights: GroundFunction  # of the mesh itself, and NaN beyond it
    terrain: HeightField
    masks: Floats  # (masks, rows, columns), without paint
    water: WaterBodies | None
    source: DressingSource
    paint: dict[str, list[Paint]]  # each mask's layers, from the bottom

    def trees(self) -> Plants:
        """Return trees of random sizes by the forest mask, with a clearing at the viewpoint."""
        forest = self._mask("forest")
        candidates, spacing = self._scatter("Trees", forest, self.source.settings.trees, _MIN_TREE_SPACING)
        chosen, densities = self._accept("Trees", candidates, forest, self._painted_forest)
        xy, _, identifiers = chosen
        kinds = self._tree_kinds(xy, identifiers)
        # Trees are stunted at a wood's edge, and a sparse wood has larger crowns to close its canopy.
        vigour = uniform(identifiers, _SIZE, *_VIGOUR) * (_VIGOUR_AT_EDGE + _VIGOUR_FROM_FOREST * densities)
        heights = _TREE_HEIGHTS[kinds] * vigour * np.clip(spacing / _TALLER_SPACING, 1, _MAX_TALLER)
        widths = heights * np.clip(spacing / _WIDER_SPACING, 1, _MAX_WIDER)
        trees = _plants(chosen, kinds, np.column_stack([widths, widths, heights]))
        if self.source.viewpoint is not None:
            radius = min(_MEADOW_RADIUS, _CLEARING_CELLS * self.terrain.cell_size)
            trees = trees.where(np.hypot(*(xy - self.source.viewpoint[0, :2]).T) > radius)
        return self._finished("Trees", trees, self._painted_forest, _MIN_TREE_SPACING, _TREE_RIVER_CLEARANCE)

    def scanned_trees(self, canopy_points: Floats) -> Plants:
        """Return a tree at each of the tallest tops of a scan's canopy, as tall as that top."""
        tops = tree_tops(canopy_points, self.terrain)
        tops = tops[np.argsort(-tops[:, 2])[: self.source.settings.trees]]
        xy = tops[:, :2]
        heights = tops[:, 2]
        identifiers = hashed(np.zeros(len(tops), np.uint64), np.arange(len(tops)))
        widths = heights * np.interp(heights, _SCANNED_HEIGHTS, _SCANNED_WIDENING)
        candidates = Candidates(xy, uniform(identifiers, _ACCEPTANCE) / MAX_DENSITY, identifiers)
        return _plants(
            candidates, self._tree_kinds(xy, identifiers), np.column_stack([widths, widths, heights])
        )

    def boulders(self) -> Plants:
        """Return boulders on scree, and a few on grass. Most are small."""
        is_gentle = resampling.slopes(self.terrain.heights, self.terrain.cell_size) < _MAX_BOULDER_GRADIENT
        stones = np.clip(self._mask("scree") + _BOULDERS_ON_GRASS * self._mask("grass"), 0, 1) * is_gentle
        with_paint = self._painted("scree")
        candidates, spacing = self._scatter("Boulders", stones, _MAX_BOULDERS, _MIN_BOULDER_SPACING)
        chosen, _ = self._accept("Boulders", candidates, stones, with_paint)
        identifiers = chosen.identifiers
        sizes = _MIN_BOULDER_SIZE * (1 - uniform(identifiers, _SIZE)) ** _BOULDER_SIZE_EXPONENT
        sizes = np.minimum(sizes, _MAX_BOULDER_SIZE) * np.clip(spacing / _LARGER_SPACING, 1, _MAX_LARGER)
        stretches = np.column_stack(
            [uniform(identifiers, _STRETCH + axis, *_BOULDER_STRETCH) for axis in range(3)]
        )
        kinds = uniform(identifiers, _KIND, 0, _BOULDER_KINDS).astype(int)
        boulders = _plants(chosen, kinds, sizes[:, None] * stretches)
        return self._finished("Boulders", boulders, with_paint, _MIN_BOULDER_SPACING, river_clearance=0.0)

    def grass(self) -> Plants:
        """Return clumps of two kinds of long grass, in patches that thin out away from the meadow's centre.

        Each kind has a density of 1 - 4 N² for noise N (Soiffer and Cheng).
        """
        centre = self._meadow_centre()
        steps = np.linspace(-_MEADOW_RADIUS, _MEADOW_RADIUS, _MEADOW_NODES)
        falloff = resampling.smoothstep(
            np.hypot(steps, steps[:, None]), _MEADOW_RADIUS, _MEADOW_CORE * _MEADOW_RADIUS
        )
        meadow = HeightField(falloff, centre - _MEADOW_RADIUS, centre + _MEADOW_RADIUS)
        random = np.random.default_rng(self._seed("Grass"))
        shared_noise = resampling.noise(random, falloff.shape, _SHARED_WAVELENGTH)
        by_kind = []
        for _ in range(_GRASS_KINDS):
            own_noise = resampling.noise(random, falloff.shape, _OWN_WAVELENGTH, 2)
            noise = _GRASS_NOISE_MEAN + _GRASS_NOISE_AMPLITUDE * (2 * shared_noise + own_noise) / 3
            by_kind.append(falloff * np.maximum(1 - 4 * np.clip(noise, 0, 1) ** 2, 0))
        patches = sum(by_kind) / _GRASS_KINDS
        density = _MAX_CLUMPS * MAX_DENSITY / (float(np.mean(patches)) * (2 * _MEADOW_RADIUS) ** 2)
        candidates = scatter(
            self._seed("Grass"), meadow.low, meadow.high, _CELL_SPACINGS * _CLUMP_SPACING, density
        )
        kinds = uniform(candidates.identifiers, _KIND, 0, _GRASS_KINDS).astype(int)
        chances = np.choose(kinds, [meadow.sample(candidates.xy, grid) for grid in by_kind])
        with_paint = self._painted("grass")
        chances *= with_paint(self._natural("Grass", candidates.xy, self._mask("grass")), candidates.xy)
        sizes = uniform(candidates.identifiers, _SIZE, *_CLUMP_SCALES)
        clumps = _plants(candidates, kinds, sizes[:, None].repeat(3, axis=1))
        clumps = clumps.where(uniform(candidates.identifiers, _ACCEPTANCE) < chances)
        return self._finished("Grass", clumps, with_paint, _CLUMP_SPACING, _GRASS_RIVER_CLEARANCE)

    def _meadow_centre(self) -> Floats:
        """Return the X and Y round which long grass grows."""
        eye = self.terrain.low if self.source.viewpoint is None else self.source.viewpoint[0]
        return (eye if self.source.grass_centre is None else self.source.grass_centre)[:2]

    def _mask(self, name: str) -> Floats:
        return self.masks[MASKS.index(name)]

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

    def _scatter(self, group: str, grid: Floats, count: int, min_spacing: float) -> tuple[Candidates, float]:
        """Return candidates of which the `grid` of densities accepts about `count`, and their spacing."""
        low, high = self.terrain.low, self.terrain.high
        coverage = np.mean(grid if self.terrain.is_known is None else grid * self.terrain.is_known)
        wanted = count * MAX_DENSITY / (max(float(coverage), _MIN_COVERAGE) * np.prod(high - low))
        density = min(wanted, _PACKING / min_spacing**2)
        candidates = scatter(self._seed(group), low, high, _CELL_SPACINGS * min_spacing, density)
        return candidates, float(np.round(np.sqrt(_PACKING / density), 1))

    def _accept(
        self, group: str, candidates: Candidates, grid: Floats, with_paint: _Painter
    ) -> tuple[Candidates, Floats]:
        """Return the candidates that the painted `grid` of densities accepts, and its value at each."""
        densities = with_paint(self._natural(group, candidates.xy, grid), candidates.xy)
        accepted = np.flatnonzero(uniform(candidates.identifiers, _ACCEPTANCE) < densities)
        return candidates.where(accepted), densities[accepted]

    def _tree_kinds(self, xy: Floats, identifiers: Identifiers) -> Integers:
        """Return each tree's kind, in stands: broadleaves low down, then spruce, and larch at the top."""
        stride = self.terrain.heights.size // _ZONE_SAMPLES + 1
        heights, forest = (grid.ravel()[::stride] for grid in (self.terrain.heights, self._mask("forest")))
        limits = np.quantile(heights[forest >= forest.max() / 2], _ZONE_STEPS)
        stands = _stands(self._seed("Trees"), self.terrain.heights.shape)
        zones = np.interp(self.terrain.sample(xy), limits, _ZONE_STEPS)
        zones += _ZONE_NOISE * self.terrain.sample(xy, stands) + _ZONE_JITTER * uniform(
            identifiers, _ZONE, -1, 1
        )
        if self.source.settings.season == "WINTER":
            zones = np.clip(zones, *_WINTER_ZONES)
        kinds = np.array([BEECH, SPRUCE, LARCH])[np.digitize(zones, _ZONE_LIMITS)]
        is_admixed = uniform(identifiers, _KIND) < _ADMIXTURE
        return np.where(is_admixed, np.where(kinds == BEECH, BIRCH, PINE), kinds)

    def _finished(
        self, group: str, generated: Plants, with_paint: _Painter, spacing: float, river_clearance: float
    ) -> Plants:
        """Return these and any fixed plants, standing on the mesh in order of rank, less any in water."""
        plants = generated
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


@cached
def _stands(seed: int, shape: tuple[int, ...]) -> Floats:
    """Return a grid of noise, by which trees of one kind gather in stands."""
    return resampling.noise(np.random.default_rng(seed), shape, max(shape) / _STANDS_ACROSS, 2)


def _plants(candidates: Candidates, kinds: Integers, scales: Floats) -> Plants:
    """Return a plant at each candidate, at a height of 0 and with a random yaw."""
    return Plants(
        positions=np.pad(candidates.xy.astype(np.float32), ((0, 0), (0, 1))),
        ranks=(MAX_DENSITY * candidates.ranks).astype(np.float32),
        kinds=kinds.astype(np.int32),
        scales=scales.astype(np.float32),
        yaws=uniform(candidates.identifiers, _YAW, 0, 2 * np.pi).astype(np.float32),
    )
