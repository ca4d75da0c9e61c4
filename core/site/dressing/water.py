"""A terrain's lakes, sea and rivers, found from its drainage, as one mesh of quads.

Sizes in metres are those of the real landscape, and are multiplied by the scale of a shrunken one.

A height field's grids are (rows, columns) of nodes, from its `low` corner in the south-west. Its `is_known`
marks the nodes that the mesh covers, or is None if it covers all. `sample` interpolates a grid at positions.
A `Flow` gives each node's `receivers` (the flat index of the node that it drains to) and `areas` (how many
cells drain through it). Its `filled` raises each depression to the level at which it spills.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...geometry.height_field import HeightField
from ...geometry.polylines import resample_evenly
from ...geometry.quad_mesh import QuadMesh, grid_mesh, join_meshes
from ...runtime.arrays import Floats, Mask
from ...runtime.digests import Digested
from ...terrain.hydrology.drainage import Flow
from ..cache import cached
from ..earthworks.grading import GroundFunction, Works, grade

_NO_WATER = -1e9  # the level over dry ground
_EMPTY_MESH = QuadMesh(np.empty((0, 3)), np.empty((0, 4), int))

_MIN_LAKE_DEPTH = 4.0  # metres
_MIN_LAKE_AREA = 2e4  # m²
_LAKE_BELOW_SILL = 0.5  # metres

_ISLAND_BORDER = 0.9  # A terrain with more of its border under the sea than this is an island.
_ISLAND_SEA_WIDTH = 12  # in widths of the terrain

_MIN_CATCHMENT = 2.5e6  # m² that a river drains,
_MIN_CATCHMENT_CELLS = 150  # and cells, however large they are
_MIN_REACH_CELLS = 5
_MOUTH_DEPTH = 0.3  # metres of still water, at which a river ends
# A river's width is a power of its catchment's area.
_WIDTH_AT_1_KM2 = 3.0  # metres
_WIDTH_EXPONENT = 0.45
_SPRING_CATCHMENT = 2e-6 * _MIN_CATCHMENT  # km². A river that starts with less tapers at its start,
_SPRING_WIDTH = 0.1  # to this fraction.
_RIVER_SPACING = 22  # metres between its points
_RIVER_SMOOTHING = 1.5  # cells
_RIVER_DEPTH = 0.7  # metres from the bed to the surface
_MAX_BED_CHANGE = 0.3  # metres of cut or fill, beyond which a river goes into a culvert
_MEANDER_AMPLITUDE, _MEANDER_WAVELENGTH = 38, 420  # metres
_MIN_MEANDER_CELLS = 5  # in a wavelength
_MEANDER_GRADIENTS = 0.12, 0.02  # Meanders grow from none to full between these.
_MEANDER_BLUR = 2  # cells, of that gradient
_MEANDER_OCTAVES = 2
_MEANDER_GAIN = 0.3  # on the amplitude, from one octave to the next


@dataclass(frozen=True)
class WaterBodies(Digested):
    """The surface of all of a terrain's water, and what is needed to keep plants out of it."""

    still: QuadMesh  # the lakes and the sea
    rivers: QuadMesh
    levels: Floats  # the height of the lake or sea over each node, or far below the ground
    river_points: Floats  # (points, 3) along the centre lines: X, Y and half the width

    def mesh_among(self, works: Sequence[Works], natural: GroundFunction) -> QuadMesh:
        """Return all the water, less the stretches of river that run in culverts under pistes and hills."""
        vertices, quads = self.rivers
        xy = np.vstack([vertices, vertices[quads].mean(axis=1)])[:, :2]
        beds = np.column_stack([xy, natural(*xy.T)])
        graded = grade(works, beds)
        is_covered = (graded.distances <= 0) | (graded.depths > _MAX_BED_CHANGE)
        is_open = ~(is_covered[quads].any(axis=1) | is_covered[len(vertices) :])
        return join_meshes(self.still, QuadMesh(vertices, quads[is_open]))

    def floods(self, terrain: HeightField, box: Floats) -> bool:
        """Return whether a lake or the sea reaches into a box, given by its low and high X and Y."""
        return bool((self.levels[_nodes_in(terrain, box)] > _NO_WATER).any())


def find_water(
    terrain: HeightField,
    flow: Flow,
    natural: GroundFunction,
    scale: float,
    sea_level: float | None,
    dry_boxes: Sequence[Floats] = (),
) -> WaterBodies:
    """Return lakes in the terrain's depressions, the sea, and rivers wherever enough land drains.

    `natural` gives the heights of the mesh that `terrain` was made from. A depression that reaches into one
    of the `dry_boxes`, each a low and a high X and Y, gets no lake.
    """
    heights = terrain.heights
    is_known = np.ones(heights.shape, bool) if terrain.is_known is None else terrain.is_known
    is_allowed = is_known.copy()
    for box in dry_boxes:
        is_allowed[_nodes_in(terrain, box)] = False
    meshes, levels = _lakes(terrain, flow, scale, sea_level, is_allowed)
    if sea_level is not None and heights.min() < sea_level:
        levels = np.maximum(levels, sea_level)
        meshes.append(_sea(terrain, sea_level))
    min_cells = max(_MIN_CATCHMENT * (scale / terrain.cell_size) ** 2, _MIN_CATCHMENT_CELLS)
    is_river = is_known & (flow.areas > min_cells) & (levels < heights + _MOUTH_DEPTH * scale)
    rivers, river_points = _rivers(terrain, flow, natural, scale, is_river)
    return WaterBodies(
        join_meshes(_EMPTY_MESH, *meshes), join_meshes(_EMPTY_MESH, *rivers), levels, river_points
    )


def river_spacing(terrain: HeightField, scale: float) -> float:
    """Return the distance in metres from one point of a river to the next."""
    return max(_RIVER_SPACING * scale, terrain.cell_size / 2)


def _nodes_in(terrain: HeightField, box: Floats) -> tuple[slice, slice]:
    """Return the rows and the columns of the nodes that cover a box, given by its low and high X and Y."""
    (west, south), (east, north) = np.maximum(terrain.in_cells(box), 0).astype(int)
    return slice(south, north + 2), slice(west, east + 2)


def _lakes(
    terrain: HeightField, flow: Flow, scale: float, sea_level: float | None, is_allowed: Mask
) -> tuple[list[QuadMesh], Floats]:
    """Return a mesh for each depression that is deep and wide enough, and the water level over each node."""
    heights = terrain.heights
    filled = flow.filled(heights)
    is_depression = (filled > heights) & (True if terrain.is_known is None else terrain.is_known)
    is_above_sea = filled > (-np.inf if sea_level is None else sea_level)
    labels, _ = ndimage.label(is_depression & is_above_sea, np.ones((3, 3)))
    is_large = np.bincount(labels.ravel()) * terrain.cell_size**2 > _MIN_LAKE_AREA * scale**2
    deep_labels = np.unique(labels[filled - heights > _MIN_LAKE_DEPTH * scale])
    lake_labels = np.setdiff1d(deep_labels[is_large[deep_labels] & (deep_labels > 0)], labels[~is_allowed])
    boxes = ndimage.find_objects(labels)
    meshes = []
    levels = np.full_like(heights, _NO_WATER)
    for label in lake_labels:
        box = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in boxes[label - 1])
        is_lake = labels[box] == label
        level = float(filled[box][is_lake].min()) - _LAKE_BELOW_SILL * scale
        is_lake &= heights[box] < level
        # The surface runs on for a cell under the banks, so that its edge is hidden.
        levels[box][ndimage.binary_dilation(is_lake, np.ones((3, 3)))] = level
        meshes.append(_lake_mesh(terrain, is_lake, box, level))
    return meshes, levels


def _lake_mesh(terrain: HeightField, is_lake: Mask, box: tuple[slice, ...], level: float) -> QuadMesh:
    """Return one level quad for each run of wet cells along a row. `is_lake` covers the nodes of `box`."""
    is_wet = is_lake[1:, 1:] | is_lake[:-1, 1:] | is_lake[1:, :-1] | is_lake[:-1, :-1]
    rows, run_ends = np.nonzero(np.diff(np.pad(is_wet, ((0, 0), (1, 1)))))
    x = run_ends.reshape(-1, 2)[:, [0, 1, 1, 0]] + box[1].start
    y = rows[::2, None] + (0, 0, 1, 1) + box[0].start
    xy = terrain.positions_of(np.column_stack([x.ravel(), y.ravel()]))
    return QuadMesh(np.column_stack([xy, np.full(len(xy), level)]), np.arange(len(xy)).reshape(-1, 4))


def _sea(terrain: HeightField, sea_level: float) -> QuadMesh:
    """Return one quad as large as the terrain, or one that reaches the horizon around an island."""
    borders = (*terrain.heights[[0, -1]], *terrain.heights.T[[0, -1]])
    is_island = np.mean([(border < sea_level).mean() for border in borders]) > _ISLAND_BORDER
    width = _ISLAND_SEA_WIDTH if is_island else 1
    corners = np.meshgrid(*np.transpose([terrain.low, terrain.high]), indexing="ij")
    x, y = ((axis - axis.mean()) * width + axis.mean() for axis in corners)
    return grid_mesh(np.dstack([x, y, 0 * corners[0] + sea_level]))


def _reaches(flow: Flow, is_river: Mask) -> list[list[int]]:
    """Return each river's cells, from its source to its mouth or to the larger river that it joins."""
    cells = np.flatnonzero(is_river)
    cells = cells[np.argsort(flow.areas.flat[cells], kind="stable")]
    downstream = dict(zip(cells.tolist(), flow.receivers[cells].tolist(), strict=True))
    # The cells are sorted by catchment, so the largest inflow is the last to be written.
    main_inflow = {below: above for above, below in downstream.items() if above != below}
    reaches = []
    for source in (cell for cell in downstream if cell not in main_inflow):
        reach = [source]
        while (
            reach[-1] in downstream
            and downstream[reach[-1]] != reach[-1]
            and (len(reach) < 2 or main_inflow[reach[-1]] == reach[-2])
        ):
            reach.append(downstream[reach[-1]])
        if len(reach) >= _MIN_REACH_CELLS:
            reaches.append(reach)
    return reaches


def _rivers(
    terrain: HeightField, flow: Flow, natural: GroundFunction, scale: float, is_river: Mask
) -> tuple[list[QuadMesh], Floats]:
    """Return a strip of quads for each river, and the X, Y and half width of all their points."""
    reaches = _reaches(flow, is_river)
    if not reaches:
        return [], np.empty((0, 3))
    meanders = _meanders(terrain, scale)
    rivers = [_cross_sections(_centre_line(terrain, flow, reach, meanders, scale)) for reach in reaches]
    sections = np.clip(np.vstack(rivers), terrain.low, terrain.high)
    xy = sections.reshape(-1, 2)
    beds = natural(*xy.T)
    beds = np.where(np.isnan(beds), terrain.sample(xy), beds).reshape(-1, 3)
    # An edge follows its bank, but no more than a metre above the middle of the bed.
    edge_heights = np.minimum(beds[:, ::2], beds[:, 1:2] + scale) + _RIVER_DEPTH * scale
    edges = np.dstack([sections[:, ::2], edge_heights])
    strips = np.split(edges, np.cumsum([len(river) for river in rivers])[:-1])
    half_widths = np.linalg.norm(sections[:, 0] - sections[:, 1], axis=1)
    return [grid_mesh(strip) for strip in strips], np.column_stack([sections[:, 1], half_widths])


def _meanders(terrain: HeightField, scale: float) -> list[Floats]:
    """Return grids of offsets along X and Y. Without them, a river on level ground would follow the grid."""
    gradients = resampling.blurred(resampling.slopes(terrain.heights, terrain.cell_size), _MEANDER_BLUR)
    amplitudes = _MEANDER_AMPLITUDE * scale * smoothstep(gradients, *_MEANDER_GRADIENTS)
    wavelength = max(_MEANDER_WAVELENGTH * scale / terrain.cell_size, _MIN_MEANDER_CELLS)
    return [amplitudes * noise for noise in _meander_noise(terrain.heights.shape, wavelength)]


@cached
def _meander_noise(shape: tuple[int, ...], wavelength: float) -> list[Floats]:
    random = np.random.default_rng(1)
    return [resampling.noise(random, shape, wavelength, _MEANDER_OCTAVES, _MEANDER_GAIN) for _ in "XY"]


def _centre_line(
    terrain: HeightField, flow: Flow, reach: list[int], meanders: list[Floats], scale: float
) -> Floats:
    """Return evenly spaced points along a smoothed river, as X, Y and half its width."""
    rows, columns = np.divmod(reach, terrain.heights.shape[1])
    cells = np.column_stack([columns, rows]).astype(float)
    cells[1:-1] = ndimage.gaussian_filter1d(cells, _RIVER_SMOOTHING, axis=0, mode="nearest")[1:-1]
    xy = terrain.positions_of(cells)
    xy += np.column_stack([terrain.sample(xy, offsets) for offsets in meanders])
    # The last cell belongs to the river that this one joins, and would make its mouth as wide.
    catchment_cells = np.minimum(flow.areas.flat[reach], flow.areas.flat[reach[-2]])
    catchment_km2 = catchment_cells * (terrain.cell_size / scale) ** 2 / 1e6
    half_widths = _WIDTH_AT_1_KM2 * scale * catchment_km2**_WIDTH_EXPONENT / 2
    line = resample_evenly(np.column_stack([xy, half_widths]), river_spacing(terrain, scale))
    if catchment_km2[0] < _SPRING_CATCHMENT:
        line[0, 2] *= _SPRING_WIDTH
    return line


def _cross_sections(line: Floats) -> Floats:
    """Return the X and Y of the right bank, the middle and the left bank at each point, as (points, 3, 2)."""
    xy = line[:, :2]
    tangents = np.gradient(xy, axis=0)
    lengths = np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-9
    to_left = tangents[:, ::-1] * (-1, 1) * line[:, 2:] / lengths
    return np.stack([xy - to_left, xy, xy + to_left], axis=1)
