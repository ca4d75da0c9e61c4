"""Level lakes, the sea, and rivers that run between them, as one mesh of quads."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.height_field import HeightField, mesh_heights_at
from ...geometry.polylines import resample_evenly
from ...geometry.quad_mesh import QuadMesh, grid_mesh, join_meshes
from ...runtime.arrays import Floats, Mask
from ...terrain.hydrology.drainage import Flow
from .results import DressingInput

_LEAST_DEPTH, _LEAST_AREA = 4.0, 2e4  # of a lake, in metres and m²
_RIVER = 2.5e6  # m² drained
_FEWEST_CELLS = 150  # that a river drains, however wide they are
_WIDTH = 3.0  # metres, where 1 km² is drained
_NOTHING = QuadMesh(np.empty((0, 3)), np.empty((0, 4), int))


@dataclass(frozen=True)
class Waters:
    sheet: QuadMesh
    levels: Floats  # of the still water over each node, or far below
    banks: Floats  # points along the rivers: X, Y and half the width

    @classmethod
    def of(cls, relief: HeightField, flow: Flow, ground: DressingInput) -> Self:
        heights, scale = relief.heights, ground.scale
        filled, levels, sheets = flow.filled(heights), np.full_like(heights, -1e9), [_NOTHING]
        is_hollow = (filled > heights) & (True if relief.is_known is None else relief.is_known)
        labels, _ = ndimage.label(
            is_hollow & (filled > (-np.inf if ground.sea is None else ground.sea)), np.ones((3, 3))
        )
        is_large = np.bincount(labels.ravel()) * relief.cell_size**2 > _LEAST_AREA * scale**2
        deep, boxes = np.unique(labels[filled - heights > _LEAST_DEPTH * scale]), ndimage.find_objects(labels)
        is_open = np.ones(heights.shape, bool) if relief.is_known is None else relief.is_known.copy()
        for (west, south), (east, north) in (
            np.maximum(relief.in_cells(each), 0).astype(int) for each in ground.dry
        ):
            is_open[south : north + 2, west : east + 2] = False
        for label in np.setdiff1d(deep[is_large[deep] & (deep > 0)], labels[~is_open]):
            box = tuple(slice(max(each.start - 1, 0), each.stop + 1) for each in boxes[label - 1])
            is_lake = labels[box] == label
            # It stands a little under its sill, and runs on a cell under its banks.
            level = float(filled[box][is_lake].min()) - 0.5 * scale
            is_lake &= heights[box] < level
            levels[box][ndimage.binary_dilation(is_lake, np.ones((3, 3)))] = level
            sheets.append(_level_sheet(relief, is_lake, box, level))
        if ground.sea is not None and heights.min() < ground.sea:
            levels = np.maximum(levels, ground.sea)
            x, y = np.meshgrid(*np.transpose([relief.low, relief.high]), indexing="ij")
            is_island = (
                np.mean([(each < ground.sea).mean() for each in (*heights[[0, -1]], *heights.T[[0, -1]])])
                > 0.9
            )
            sheets.append(
                grid_mesh(
                    np.dstack(
                        [(each - each.mean()) * (12 if is_island else 1) + each.mean() for each in (x, y)]
                        + [0 * x + ground.sea]
                    )
                )
            )
        is_river = is_open & (flow.areas > max(_RIVER * (scale / relief.cell_size) ** 2, _FEWEST_CELLS))
        rivers, banks = _rivers(relief, flow, ground, is_river & (levels < heights + 0.3 * scale))
        return cls(join_meshes(*sheets, *rivers), levels, banks)


def step_along(relief: HeightField, scale: float) -> float:
    """From one point of a river to the next."""
    return max(22 * scale, relief.cell_size / 2)


def _level_sheet(relief: HeightField, is_lake: Mask, box: tuple[slice, ...], level: float) -> QuadMesh:
    """A quad for each run of cells along a row."""
    is_wet = is_lake[1:, 1:] | is_lake[:-1, 1:] | is_lake[1:, :-1] | is_lake[:-1, :-1]
    rows, ends = np.nonzero(np.diff(np.pad(is_wet, ((0, 0), (1, 1)))))
    x, y = ends.reshape(-1, 2)[:, [0, 1, 1, 0]] + box[1].start, rows[::2, None] + (0, 0, 1, 1) + box[0].start
    places = relief.positions_of(np.column_stack([x.ravel(), y.ravel()]))
    return QuadMesh(
        np.column_stack([places, np.full(len(places), level)]), np.arange(len(places)).reshape(-1, 4)
    )


def _reaches(flow: Flow, is_river: Mask) -> list[list[int]]:
    """From each source down to the stream that it joins. The largest go furthest."""
    cells = np.flatnonzero(is_river)
    cells = cells[np.argsort(flow.areas.flat[cells], kind="stable")]
    onward = dict(zip(cells.tolist(), flow.receivers[cells].tolist(), strict=True))
    main, found = {below: above for above, below in onward.items() if above != below}, []
    for source in (each for each in onward if each not in main):
        reach = [source]
        while (
            reach[-1] in onward
            and onward[reach[-1]] != reach[-1]
            and (len(reach) < 2 or main[reach[-1]] == reach[-2])
        ):
            reach.append(onward[reach[-1]])
        found += [reach] * (len(reach) > 4)
    return found


def _rivers(
    relief: HeightField, flow: Flow, ground: DressingInput, is_river: Mask
) -> tuple[list[QuadMesh], Floats]:
    if not (reaches := _reaches(flow, is_river)):
        return [], np.empty((0, 3))
    scale, shape, random = ground.scale, relief.heights.shape, np.random.default_rng(1)
    # On a level floor the way down follows the grid, where a river would wander.
    swing = (
        38
        * scale
        * resampling.smoothstep(
            resampling.blurred(resampling.slopes(relief.heights, relief.cell_size), 2), 0.12, 0.02
        )
    )
    wander = [
        swing * resampling.noise(random, shape, max(420 * scale / relief.cell_size, 5), 2, 0.3)
        for _ in range(2)
    ]
    lines = []
    for reach in reaches:
        cells = np.column_stack(np.divmod(reach, shape[1])[::-1]).astype(float)
        cells[1:-1] = ndimage.gaussian_filter1d(cells, 1.5, axis=0, mode="nearest")[1:-1]
        places = relief.positions_of(cells)
        places += np.column_stack([relief.sample(places, each) for each in wander])
        drained = (
            np.minimum(flow.areas.flat[reach], flow.areas.flat[reach[-2]])
            * (relief.cell_size / scale) ** 2
            / 1e6
        )
        line = resample_evenly(
            np.column_stack([places, _WIDTH * scale * drained**0.45 / 2]), step_along(relief, scale)
        )
        line[0, 2] *= 0.1 if drained[0] < 2e-6 * _RIVER else 1
        ahead = np.gradient(line[:, :2], axis=0)
        left = ahead[:, ::-1] * (-1, 1) * line[:, 2:] / (np.linalg.norm(ahead, axis=1, keepdims=True) + 1e-9)
        lines.append(np.stack([line[:, :2] - left, line[:, :2], line[:, :2] + left], axis=1))
    points = np.clip(np.vstack(lines), relief.low, relief.high)
    beds = mesh_heights_at(ground.vertices, ground.faces, points.reshape(-1, 2))
    beds = np.where(np.isnan(beds), relief.sample(points.reshape(-1, 2)), beds).reshape(-1, 3)
    edges = np.dstack([points[:, ::2], np.minimum(beds[:, ::2], beds[:, 1:2] + scale) + 0.7 * scale])
    banks = np.column_stack([points[:, 1], np.linalg.norm(points[:, 0] - points[:, 1], axis=1)])
    return [grid_mesh(each) for each in np.split(edges, np.cumsum([len(each) for each in lines])[:-1])], banks
