"""A level's surface as a grid of heights: its ground, earthworks, pistes, ski hills and Set Into meshes."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...geometry.point_cloud import bounds_of
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from ...terrain.mountains import details
from .level import Level
from .rasterizing import blank_grid, fill_gaps, top_of

ENGINE_SIZES = {  # the samples along each side of the square heightmaps that each engine takes as they are
    "UNITY": (33, 65, 129, 257, 513, 1025, 2049, 4097),
    "UNREAL": (127, 253, 505, 1009, 2017, 4033, 8129),
}
MESH_NODES = 2049  # along the longer side, for a terrain that has no grid of its own
_MIN_NODES = 4
_MIN_ASPECT, _MIN_SIDE = 1e-3, 1e-6  # of the shorter side to the longer, and in metres
_MIN_EARTHWORK = 0.02  # metres of cut or fill, from which ground loses its natural detail
_DETAIL_FADE = 5  # cells, over which the detail comes back beside an earthwork


def extent_of(level: Level) -> tuple[Floats, Floats]:
    """Return the south-west and north-east corners of the ground, which every grid of the level spans."""
    low, high = bounds_of(level.ground.vertices[:, :2].astype(float))
    return low, np.maximum(high, low + _MIN_ASPECT * (high - low).max() + _MIN_SIDE)


def shape_of(level: Level, nodes: int) -> tuple[int, int]:
    """Return the rows and columns of a grid of square cells, with this many nodes along its longer side."""
    low, high = extent_of(level)
    columns, rows = np.rint((high - low) / (high - low).max() * (nodes - 1)).astype(int).tolist()
    return max(rows + 1, _MIN_NODES), max(columns + 1, _MIN_NODES)


def own_nodes(level: Level) -> int:
    """Return how many nodes along its longer side the grid had that the terrain was made from, or 0."""
    return max(details.shape_of(level.ground.detail)) if level.ground.detail else 0


def nodes_for(level: Level, resolution: int, engine: str) -> int:
    """Return the `resolution`, or else the terrain's own, as the nearest of the engine's sizes if any."""
    if 0 < resolution < _MIN_NODES:
        raise RidgeliftError(f"Resolution must be 0, or at least {_MIN_NODES}")
    nodes = resolution or own_nodes(level) or MESH_NODES
    return min(ENGINE_SIZES.get(engine, [nodes]), key=lambda size: abs(np.log(size / nodes)))


def meshed_relief(level: Level, shape: tuple[int, int]) -> HeightField:
    """Return the heights of the ground, and in its holes those of the surfaces that are set into it.

    So an in-run on its tower is left out, as a bridge would be. Beyond the outline is the nearest height.
    """
    grid = blank_grid(*extent_of(level), shape)
    heights = top_of(grid, [level.ground])
    if inlays := [*level.groomed, *level.set_into]:
        np.copyto(heights, top_of(grid, inlays), where=np.isnan(heights))
    is_gap = np.isnan(heights)
    fill_gaps(heights[None], is_gap)
    return replace(grid, heights=heights, is_known=~is_gap if is_gap.any() else None)


def _box_around(is_set: Mask, margin: int) -> tuple[slice, ...]:
    """Return the rows and columns that hold all the set nodes and a margin, or all of them if none is set."""
    lines = [np.flatnonzero(is_set.any(axis=axis)) for axis in (1, 0)]
    return tuple(slice(max(each[0] - margin, 0), each[-1] + margin + 1) for each in lines if len(each))


def with_detail(level: Level, meshed: HeightField) -> HeightField:
    """Return the relief with the detail that a generated terrain's mesh lacks, but not on its earthworks."""
    ground = level.ground
    if not ground.detail:
        return meshed
    detail = details.heights_of(ground.detail, meshed)
    if ground.natural:
        is_changed = np.abs(top_of(meshed, [ground.natural]) - meshed.heights) > _MIN_EARTHWORK
        is_changed |= np.isnan(top_of(meshed, [ground]))
        box = _box_around(is_changed, margin=2 * _DETAIL_FADE)
        widened = ndimage.maximum_filter(is_changed[box], _DETAIL_FADE).astype(np.float32)
        detail[box] *= np.where(is_changed[box], 0, 1 - resampling.blurred(widened, _DETAIL_FADE / 4))
    return replace(meshed, heights=meshed.heights + detail)
