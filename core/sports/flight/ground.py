"""A scene seen from above: its heights, its ridge lift, its summits, and sites for thermals.

`heights` are in metres at the nodes of a `Grid`, whose rows run along +Y. NaN means that there is no surface.

Ridge lift is the updraft where the wind blows up a slope, and a thermal is a column of rising air. A
`SceneBvh` has two levels of boxes: `copy_boxes` over the instances of meshes, and `boxes` over each mesh's
triangles. `shape_of_copy` is each instance's mesh.
"""

from itertools import product

import numpy as np
from scipy import ndimage

from ...geometry.grid import Grid
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Floats, Mask
from ...runtime.kernels import in_parallel, kernel
from .air import RIDGE_HEIGHTS, GroundHeights

# The grid
_MIN_NODES, _MAX_NODES = 256, 512  # along the longer side
_TARGET_CELL_SIZE = 30.0  # m
_MIN_WIDTH = 300.0  # m
_MIN_DETAILED_FACES = 100  # A mesh with fewer is taken for a backdrop.
_RAY_RADIUS = 1e-3  # m

# Summits
_MAX_SUMMITS = 32
_MAX_PERCH_RELIEF = 1.5  # cell sizes of height, among 3 x 3 nodes
_SUMMITS_ACROSS = 8  # A summit is the highest in a window of one such part of the grid's rows.
_TIE_BREAK = 1e-3  # m of noise, which makes one node the highest of a plain
_NO_SURFACE = -1e9  # m

# Thermals. Allen (2006) counts 0.6 times the area, over the mixed layer's depth and a thermal's radius.
_ALLEN_DENSITY = 0.6
_ALLEN_DEPTH, _ALLEN_RADIUS = 1401, 79.4  # m
_MIN_THERMALS, _MAX_THERMALS = 3, 200
_CANDIDATES = 6  # for each thermal


def sample_heights(colliders: SceneBvh, low: Floats, high: Floats, nodes: int) -> tuple[Grid, Floats]:
    """Return a grid over a box, with about `nodes` along its longer side, and the top surface's heights."""
    grid = Grid.covering(low, high, float((high - low)[:2].max()) / nodes)
    heights = np.full(grid.shape, np.nan)
    scene_low, scene_high = colliders.copy_boxes[1].reshape(2, 3)  # Node 1 is the root of the tree.
    bottom = float(scene_low[2]) - 1
    top = float(scene_high[2]) + 1
    in_parallel(_cast_rays_down, heights.size, colliders, grid.corner, grid.cell_size, bottom, top, heights)
    return grid, heights


@kernel
def _cast_rays_down(
    start: int,
    stop: int,
    colliders: SceneBvh,
    corner: tuple[float, float],
    cell_size: float,
    bottom: float,
    top: float,
    heights: Floats,
) -> None:
    """Write the height of the first hit from `top` to `bottom`, for the nodes from `start` to `stop`."""
    for node in range(start, stop):
        row, column = divmod(node, heights.shape[1])
        origin = corner[0] + cell_size * column, corner[1] + cell_size * row, top
        fraction, _, hit = sweep_sphere(colliders, origin, (0.0, 0.0, bottom - top), _RAY_RADIUS)
        if hit != MISSED:
            heights[row, column] = top + fraction * (bottom - top)


def survey(colliders: SceneBvh) -> tuple[Grid, Floats]:
    """Return a grid over the detailed part of a scene, and the heights of the top surface on it."""
    low, high = _detailed_bounds(colliders)
    padding = np.maximum(_MIN_WIDTH - (high - low), 0) / 2
    nodes = int(np.clip((high - low)[:2].max() / _TARGET_CELL_SIZE, _MIN_NODES, _MAX_NODES))
    return sample_heights(colliders, low - padding, high + padding, nodes)


def _detailed_bounds(colliders: SceneBvh) -> tuple[Floats, Floats]:
    """Return the lowest and highest corners of a box round the instances of meshes with many faces.

    A vast, plain sea is left out, because it would make the cells coarse. If all are plain, all count.
    """
    first_boxes, first_faces = colliders.spans.T  # of each mesh
    face_counts = np.diff(first_faces)[colliders.shape_of_copy]
    is_detailed = face_counts >= _MIN_DETAILED_FACES
    if not is_detailed.any():
        is_detailed = face_counts > 0
    # The root of each mesh's tree is a box in the mesh's own frame: the lowest X, Y and Z, then the highest.
    boxes = colliders.boxes[first_boxes[colliders.shape_of_copy[is_detailed]] + 1]
    local_corners = boxes[:, list(product((0, 3), (1, 4), (2, 5)))]
    matrices = colliders.to_world[is_detailed]
    corners = (local_corners @ matrices[:, :, :3].swapaxes(1, 2) + matrices[:, None, :, 3]).reshape(-1, 3)
    if not len(corners):
        return np.zeros(3), np.zeros(3)
    return corners.min(axis=0), corners.max(axis=0)


def ground_of(grid: Grid, heights: Floats, default_height: float = 0.0) -> GroundHeights:
    """Return the heights with their gaps filled, and with the ridge lift at each of `RIDGE_HEIGHTS`.

    A gap takes the nearest height. A scene with no surface at all is level at `default_height`.
    """
    is_gap = np.isnan(heights)
    if is_gap.all():
        heights = np.full_like(heights, default_height)
    elif is_gap.any():
        nearest = ndimage.distance_transform_edt(is_gap, return_distances=False, return_indices=True)
        heights = heights[tuple(nearest)]
    lift = np.array([ridge_lift(heights, grid.cell_size, height) for height in RIDGE_HEIGHTS], np.float32)
    return GroundHeights(grid.corner, grid.cell_size, heights.astype(np.float32), lift)


def ridge_lift(heights: Floats, cell_size: float, height: float) -> Floats:
    """Return two grids of the updraft at `height` over the ground: in 1 m/s of wind to the east, and north.

    This is the model of Brandes and Ombalski (2004), with the blur and the fading with height of Thedin et
    al. (2023). The numbers are those of the second paper.
    """
    blur_cells = min(0.8 * height + 16, 300) / cell_size
    slopes = np.array(np.gradient(heights, cell_size)[::-1])
    # Three box filters are close to a Gaussian, at a cost that does not grow with its width.
    for axis in (1, 2) * 3:
        slopes = ndimage.uniform_filter1d(slopes, 2 * round(blur_cells) + 1, axis, mode="nearest")
    slope_cosine = 1 / np.sqrt(1 + (slopes**2).sum(axis=0))
    fading = (0.00004 * height**2 + 0.0028 * height + 0.8) * 0.35 ** (0.095 - slope_cosine) - 0.09
    return slopes * slope_cosine / fading


def _node_positions(grid: Grid, heights: Floats, is_chosen: Mask) -> Floats:
    """Return the (n, 3) world positions of the chosen nodes."""
    rows, columns = np.nonzero(is_chosen)
    return np.column_stack([grid.to_survey(np.column_stack([columns, rows])), heights[rows, columns]])


def find_summits(grid: Grid, heights: Floats) -> Floats:
    """Return the positions of local maxima among the nodes that are flat enough to land on, highest first."""
    filled = np.nan_to_num(heights, nan=_NO_SURFACE)
    relief = ndimage.maximum_filter(filled, 3) - ndimage.minimum_filter(filled, 3)
    is_level = (relief < _MAX_PERCH_RELIEF * grid.cell_size) & (filled > _NO_SURFACE)
    candidates = np.where(is_level, filled, -np.inf)
    candidates += np.random.default_rng(0).uniform(0, _TIE_BREAK, candidates.shape)
    local_maxima = ndimage.maximum_filter(candidates, len(candidates) // _SUMMITS_ACROSS + 1)
    summits = _node_positions(grid, heights, (candidates == local_maxima) & np.isfinite(candidates))
    return summits[np.argsort(-summits[:, 2])[:_MAX_SUMMITS]]


def thermal_sites(grid: Grid, heights: Floats, count: int, seed: int) -> Floats:
    """Return positions on the ground for `count` thermals. A count of 0 takes Allen's (2006) for the area.

    Each is the farthest from the earlier ones among a few random candidates (best-candidate sampling).
    The highest ground is three times as likely to be drawn as the lowest.
    """
    nodes = _node_positions(grid, heights, np.isfinite(heights))
    if not len(nodes):
        return nodes
    if not count:
        natural_count = _ALLEN_DENSITY * len(nodes) * grid.cell_size**2 / (_ALLEN_DEPTH * _ALLEN_RADIUS)
        count = int(np.clip(natural_count, _MIN_THERMALS, _MAX_THERMALS))
    height_ranks = np.argsort(np.argsort(nodes[:, 2]))
    weights = 1 + height_ranks / len(nodes) * 2
    draws = np.random.default_rng(seed).choice(len(nodes), (count, _CANDIDATES), p=weights / weights.sum())
    sites = np.empty((0, 3))
    for candidates in nodes[draws]:
        distances = np.linalg.norm(candidates[:, None, :2] - sites[:, :2], axis=2)
        sites = np.vstack([sites, candidates[distances.min(axis=1, initial=np.inf).argmax()]])
    return sites
