"""A scene seen from above: its heights, the lift that wind gets from them, and its summits."""

import numpy as np
from scipy import ndimage

from ...geometry.grid import Grid
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Floats, Mask
from ...runtime.kernels import in_parallel, kernel
from .air import RIDGE_HEIGHTS, GroundHeights

_NODES = 256  # along the longer side, and up to twice that where a cell would be over `_CELL`
_CELL, _LEAST_WIDTH = 30.0, 300.0
_BACKDROP_FACES = 100


def heights_over(world: SceneBvh, low: Floats, high: Floats, nodes: int) -> tuple[Grid, Floats]:
    """The highest surface at each node of a grid over the box, or NaN where there is none."""
    grid = Grid.covering(low, high, float((high - low)[:2].max()) / nodes)
    heights, (bottom, top) = np.full(grid.shape, np.nan), world.copy_boxes[1, [2, 5]]
    drop = grid.corner, grid.cell_size, float(bottom) - 1, float(top) + 1
    in_parallel(_drop_rays, heights.size, world, *drop, heights)
    return grid, heights


@kernel
def _drop_rays(
    start: int,
    stop: int,
    world: SceneBvh,
    corner: tuple[float, float],
    cell: float,
    bottom: float,
    top: float,
    heights: Floats,
) -> None:
    for node in range(start, stop):
        row, column = divmod(node, heights.shape[1])
        above = corner[0] + cell * column, corner[1] + cell * row, top
        free, _, hit = sweep_sphere(world, above, (0.0, 0.0, bottom - top), 1e-3)
        if hit != MISSED:
            heights[row, column] = top + free * (bottom - top)


def survey(world: SceneBvh) -> tuple[Grid, Floats]:
    """Heights over the part of the scene that has detail: a vast, plain sea would make the cells coarse."""
    faces = np.diff(world.spans[:, 1])[world.shape_of_copy]
    detailed = faces >= _BACKDROP_FACES if (faces >= _BACKDROP_FACES).any() else faces > 0
    boxes = world.boxes[world.spans[world.shape_of_copy[detailed], 0] + 1]
    corners = boxes[:, [[x, y, z] for x in (0, 3) for y in (1, 4) for z in (2, 5)]]
    matrices = world.to_world[detailed]
    places = (corners @ matrices[:, :, :3].swapaxes(1, 2) + matrices[:, None, :, 3]).reshape(-1, 3)
    low, high = (places.min(axis=0), places.max(axis=0)) if len(places) else np.zeros((2, 3))
    spare = np.maximum(_LEAST_WIDTH - (high - low), 0) / 2
    nodes = int(np.clip((high - low)[:2].max() / _CELL, _NODES, 2 * _NODES))
    return heights_over(world, low - spare, high + spare, nodes)


def ground_of(grid: Grid, heights: Floats, otherwise: float = 0.0) -> GroundHeights:
    """Gaps take the nearest height, and a scene with no surface is level at `otherwise`."""
    gaps = np.isnan(heights)
    if gaps.all():
        heights = np.full_like(heights, otherwise)
    elif gaps.any():
        heights = heights[tuple(ndimage.distance_transform_edt(gaps, None, False, True))]
    lift = np.array([ridge_lift(heights, grid.cell_size, height) for height in RIDGE_HEIGHTS], np.float32)
    return GroundHeights(grid.corner, grid.cell_size, heights.astype(np.float32), lift)


def ridge_lift(heights: Floats, cell: float, height: float) -> Floats:
    """The updraft at `height` over the ground, from 1 m/s of wind to the east, and from 1 to the north.

    Brandes and Ombalski (2004), with the blur and the fading with height of Thedin et al. (2023).
    """
    sigma = min(0.8 * height + 16, 300) / cell
    # Three box filters are close to a Gaussian, at a cost that does not grow with its width.
    slopes = np.array(np.gradient(heights, cell)[::-1])
    for axis in (1, 2) * 3:
        slopes = ndimage.uniform_filter1d(slopes, 2 * round(sigma) + 1, axis, mode="nearest")
    cosine = 1 / np.sqrt(1 + (slopes**2).sum(axis=0))
    fading = (0.00004 * height**2 + 0.0028 * height + 0.8) * 0.35 ** (0.095 - cosine) - 0.09
    return slopes * cosine / fading


def _places_of(grid: Grid, heights: Floats, chosen: Mask) -> Floats:
    rows, columns = np.nonzero(chosen)
    return np.column_stack([grid.to_survey(np.column_stack([columns, rows])), heights[rows, columns]])


def summits(grid: Grid, heights: Floats, most: int = 32) -> Floats:
    """The highest places that are level enough to land on, each the best for some way round."""
    known = np.nan_to_num(heights, nan=-1e9)
    rough = ndimage.maximum_filter(known, 3) - ndimage.minimum_filter(known, 3)
    # A little noise makes one node the highest of a plain.
    fit = np.where((rough < 1.5 * grid.cell_size) & (known > -1e9), known, -np.inf)
    fit += np.random.default_rng(0).uniform(0, 1e-3, fit.shape)
    is_highest = (fit == ndimage.maximum_filter(fit, len(fit) // 8 + 1)) & np.isfinite(fit)
    places = _places_of(grid, heights, is_highest)
    return places[np.argsort(-places[:, 2])[:most]]


def thermal_sites(grid: Grid, heights: Floats, count: int, seed: int) -> Floats:
    """Feet for thermals: spread out, and more often on high ground. 0 takes Allen's (2006) number."""
    places = _places_of(grid, heights, np.isfinite(heights))
    if not len(places):
        return places
    count = count or int(np.clip(0.6 * len(places) * grid.cell_size**2 / (1401 * 79.4), 3, 200))
    random, odds = np.random.default_rng(seed), 1 + np.argsort(np.argsort(places[:, 2])) / len(places) * 2
    sites = np.empty((0, 3))
    for tries in places[random.choice(len(places), (count, 6), p=odds / odds.sum())]:
        room = np.linalg.norm(tries[:, None, :2] - sites[:, :2], axis=2).min(axis=1, initial=np.inf)
        sites = np.vstack([sites, tries[room.argmax()]])
    return sites
