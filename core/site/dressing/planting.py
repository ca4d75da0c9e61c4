"""Scattering trees, boulders and long grass over a terrain, by its cover masks.

Each instance gets a *rank*, and Blender shows those whose rank is below its Density slider. Spare instances
are placed, with ranks up to `MAX_DENSITY`, so that the slider can go above 1.

A height field's grids are (rows, columns) of nodes, from its `low` corner in the south-west. Its `is_known`
marks the nodes that the mesh covers, or is None if it covers all. `sample` interpolates a grid at positions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...geometry import resampling
from ...geometry.height_field import HeightField, mesh_heights_at
from ...runtime.arrays import Floats, Integers, Mask
from .canopy import tree_tops
from .poisson_disk import MAX_CELLS, PACKING, poisson_disk
from .results import MASKS, MAX_DENSITY, DressingInput, Plants
from .water import WaterBodies, river_spacing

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

# The kinds of tree. A tree's zone runs from 0 for the lowest to 1 for the highest.
_STANDS_ACROSS = 25  # wavelengths of noise across the terrain
_ZONE_NOISE, _ZONE_JITTER = 0.13, 0.1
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


@dataclass
class Planter:
    """Places plants on one terrain. Its methods share `random`, so their results depend on their order."""

    ground: DressingInput
    terrain: HeightField
    masks: Floats  # (masks, rows, columns)
    water: WaterBodies | None
    random: np.random.Generator
    is_winter: bool

    def mask(self, name: str) -> Floats:
        """Return the grid of one kind of cover, such as "forest"."""
        return self.masks[MASKS.index(name)]

    def trees(self, max_count: int, eye: Floats) -> Plants:
        """Return the tallest trees that the scan saw, or without a scan a forest with a clearing at `eye`."""
        if self.ground.canopy_points is not None:
            return self._scanned_trees(self.ground.canopy_points, max_count)
        return self._generated_trees(max_count, eye)

    def _scanned_trees(self, canopy_points: Floats, max_count: int) -> Plants:
        """Return a tree at each of the tallest tops of the canopy, as tall as that top."""
        tops = tree_tops(canopy_points, self.terrain)
        tops = tops[np.argsort(-tops[:, 2])[:max_count]]
        xy = tops[:, :2]
        heights = tops[:, 2]
        widths = heights * np.interp(heights, _SCANNED_HEIGHTS, _SCANNED_WIDENING)
        scales = np.column_stack([widths, widths, heights])
        return self._on_dry_ground(
            xy, self._tree_kinds(xy), scales, max_rank=1.0, river_clearance=_TREE_RIVER_CLEARANCE
        )

    def _generated_trees(self, max_count: int, eye: Floats) -> Plants:
        """Return trees of random sizes, scattered by the forest mask."""
        xy, spacing = self._scatter(self.mask("forest"), int(max_count * MAX_DENSITY), _MIN_TREE_SPACING)
        kinds = self._tree_kinds(xy)
        # Trees are stunted at a wood's edge, and a sparse wood has larger crowns to close its canopy.
        shelter = _VIGOUR_AT_EDGE + _VIGOUR_FROM_FOREST * self.terrain.sample(xy, self.mask("forest"))
        vigour = self.random.uniform(*_VIGOUR, len(xy)) * shelter
        heights = _TREE_HEIGHTS[kinds] * vigour * np.clip(spacing / _TALLER_SPACING, 1, _MAX_TALLER)
        widths = heights * np.clip(spacing / _WIDER_SPACING, 1, _MAX_WIDER)
        scales = np.column_stack([widths, widths, heights])
        clearing_radius = min(_MEADOW_RADIUS, _CLEARING_CELLS * self.terrain.cell_size)
        is_kept = ~(np.linalg.norm(xy - eye[:2], axis=1) < clearing_radius)
        return self._on_dry_ground(
            xy[is_kept], kinds[is_kept], scales[is_kept], MAX_DENSITY, _TREE_RIVER_CLEARANCE
        )

    def _tree_kinds(self, xy: Floats) -> Integers:
        """Return each tree's kind, in stands: broadleaves low down, then spruce, and larch at the top."""
        shape = self.terrain.heights.shape
        heights = self.terrain.sample(xy)
        stands = resampling.noise(self.random, shape, max(shape) / _STANDS_ACROSS, 2)
        zones = heights.argsort().argsort() / max(len(heights), 1)
        zones = zones + _ZONE_NOISE * self.terrain.sample(xy, stands)
        zones = zones + self.random.normal(0, _ZONE_JITTER, len(xy))
        if self.is_winter:
            zones = np.clip(zones, *_WINTER_ZONES)
        kinds = np.array([BEECH, SPRUCE, LARCH])[np.digitize(zones, _ZONE_LIMITS)]
        is_admixed = self.random.random(len(xy)) < _ADMIXTURE
        return np.where(is_admixed, np.where(kinds == BEECH, BIRCH, PINE), kinds)

    def boulders(self) -> Plants:
        """Return boulders on scree, and a few on grass. Most are small."""
        density = np.clip(self.mask("scree") + _BOULDERS_ON_GRASS * self.mask("grass"), 0, 1)
        is_gentle = resampling.slopes(self.terrain.heights, self.terrain.cell_size) < _MAX_BOULDER_GRADIENT
        xy, spacing = self._scatter(
            density * is_gentle, int(_MAX_BOULDERS * MAX_DENSITY), _MIN_BOULDER_SPACING
        )
        sizes = _MIN_BOULDER_SIZE * (1 - self.random.random(len(xy))) ** _BOULDER_SIZE_EXPONENT
        sizes = np.minimum(sizes, _MAX_BOULDER_SIZE) * np.clip(spacing / _LARGER_SPACING, 1, _MAX_LARGER)
        scales = sizes[:, None] * self.random.uniform(*_BOULDER_STRETCH, (len(xy), 3))
        kinds = self.random.integers(_BOULDER_KINDS, size=len(xy))
        return self._on_dry_ground(xy, kinds, scales, MAX_DENSITY, river_clearance=0.0)

    def grass(self, centre: Floats) -> Plants:
        """Return clumps of two kinds of long grass, in patches that thin out away from `centre`.

        Each kind has a density of 1 - 4 N² for noise N (Soiffer and Cheng).
        """
        meadow = self._meadow(centre)
        size = np.full(2, 2 * _MEADOW_RADIUS)
        shared_noise = resampling.noise(self.random, meadow.shape, _SHARED_WAVELENGTH)
        by_kind = []
        for _ in range(_GRASS_KINDS):
            own_noise = resampling.noise(self.random, meadow.shape, _OWN_WAVELENGTH, 2)
            noise = _GRASS_NOISE_MEAN + _GRASS_NOISE_AMPLITUDE * (2 * shared_noise + own_noise) / 3
            density = meadow * np.maximum(1 - 4 * np.clip(noise, 0, 1) ** 2, 0)
            by_kind.append(poisson_disk(self.random, density, size, _CLUMP_SPACING))
        kinds = np.repeat(np.arange(_GRASS_KINDS), [len(points) for points in by_kind])
        xy = np.vstack(by_kind) + centre[:2] - _MEADOW_RADIUS
        chosen = self.random.permutation(len(xy))[: int(_MAX_CLUMPS * MAX_DENSITY)]
        scales = self.random.uniform(*_CLUMP_SCALES, (len(chosen), 1)).repeat(3, 1)
        return self._on_dry_ground(xy[chosen], kinds[chosen], scales, MAX_DENSITY, _GRASS_RIVER_CLEARANCE)

    def _meadow(self, centre: Floats) -> Floats:
        """Return the grass mask on a square grid about `centre`, faded to 0 at the meadow's radius."""
        steps = np.linspace(-_MEADOW_RADIUS, _MEADOW_RADIUS, _MEADOW_NODES)
        offsets = np.stack(np.meshgrid(steps, steps), axis=2).reshape(-1, 2)
        distances = np.linalg.norm(offsets, axis=1)
        falloff = resampling.smoothstep(distances, _MEADOW_RADIUS, _MEADOW_CORE * _MEADOW_RADIUS)
        grass = self.terrain.sample(centre[:2] + offsets, self.mask("grass"))
        return (grass * falloff).reshape(_MEADOW_NODES, _MEADOW_NODES)

    def _scatter(self, density: Floats, max_count: int, min_spacing: float) -> tuple[Floats, float]:
        """Return up to `max_count` Poisson-disk points in plan, and a spacing that gives about that many."""
        size = self.terrain.high - self.terrain.low
        if self.terrain.is_known is not None:
            density = density * self.terrain.is_known
        spacing = max(
            min_spacing,
            np.sqrt(PACKING * density.mean() * size.prod() / max_count),
            np.sqrt(2 * size.prod() / MAX_CELLS),
        )
        points = self.random.permutation(poisson_disk(self.random, density, size, spacing))
        return self.terrain.low + points[:max_count], spacing

    def _on_dry_ground(
        self, xy: Floats, kinds: Integers, scales: Floats, max_rank: float, river_clearance: float
    ) -> Plants:
        """Return these plants standing on the mesh, shuffled and ranked, less any off it or in water."""
        heights = mesh_heights_at(self.ground.vertices, self.ground.faces, xy)
        is_kept = np.isfinite(heights)
        if self.water and len(xy):
            is_kept &= self._is_dry(self.water, xy, heights, river_clearance)
        kept = self.random.permutation(np.flatnonzero(is_kept))
        return Plants(
            positions=np.column_stack([xy, heights])[kept].astype(np.float32),
            ranks=np.arange(len(kept), dtype=np.float32) * np.float32(max_rank / max(len(kept), 1)),
            kinds=kinds[kept],
            scales=scales[kept].astype(np.float32),
            yaws=self.random.uniform(0, 2 * np.pi, len(kept)).astype(np.float32),
        )

    def _is_dry(self, water: WaterBodies, xy: Floats, heights: Floats, river_clearance: float) -> Mask:
        """Return the positions that are above still water, and this many metres from any river's bank."""
        last_node = np.array(self.terrain.heights.shape[::-1]) - 1
        column, row = np.clip(np.rint(self.terrain.in_cells(xy)), 0, last_node).astype(int).T
        is_dry = heights > water.levels[row, column] + _FREEBOARD
        if len(water.river_points):
            half_widths = water.river_points[:, 2]
            half_step = river_spacing(self.terrain, self.ground.scale) / 2
            distances, nearest = KDTree(water.river_points[:, :2]).query(
                xy, distance_upper_bound=half_widths.max() + river_clearance + half_step
            )
            # With no point in reach, the distance is infinite and the index is one past the end.
            is_dry &= distances > np.hypot(
                half_widths[nearest % len(half_widths)] + river_clearance, half_step
            )
        return is_dry
