"""A level's land cover on a grid: the dressing's masks, and the weights of an engine's terrain layers."""

from collections.abc import Sequence

import numpy as np

from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers, Mask
from ..dressing.paint import painted
from ..dressing.results import MASKS
from .level import Ground
from .rasterizing import interpolated, top_of

LAYERS = "grass", "forest", "rock", "scree", "snow", "piste", "water"
_FULL = 255
_FLUSH = 0.05  # metres by which a piste or water may lie under the surface and still count as it


def mask_grids(ground: Ground, grid: HeightField) -> Floats:
    """Return the cover masks as (masks, rows, columns), in the order of `MASKS`. Bare ground is all grass."""
    if ground.masks is not None:
        masks = interpolated(grid, ground, ground.masks)
        for name, paint in ground.paint.items():
            mask = masks[MASKS.index(name)]
            nodes = grid.positions_of(np.indices(mask.shape, float).reshape(2, -1)[::-1].T)
            mask[:] = painted(mask.ravel(), nodes, [paint]).reshape(mask.shape)
        return masks
    masks = np.zeros((len(MASKS), *grid.heights.shape), np.float32)
    masks[MASKS.index("grass")] = 1
    return masks


def is_under(meshes: Sequence[Mesh], meshed: HeightField) -> Mask | None:
    """Return the nodes of a level's relief, without its detail, that these meshes cover, if there are any."""
    return top_of(meshed, meshes) > meshed.heights - _FLUSH if meshes else None


def splat_weights(masks: Floats, is_piste: Mask | None = None, is_water: Mask | None = None) -> Integers:
    """Return (layers, rows, columns) weights in the order of `LAYERS`, which sum to 255 at each node."""
    snow, rock, grass, scree, forest = (np.clip(mask, 0, 1) for mask in masks)
    # Scree is a part of the rock and forest a fraction of the grass. Paint need not keep the sum at 1.
    total = snow + np.maximum(rock, scree) + grass
    is_bare = total < 1 / _FULL
    grass[is_bare] = 1
    total[is_bare] += 1
    scale = _FULL / total
    weights = np.zeros((len(LAYERS), *total.shape), np.uint8)
    # Rounding the running sums, and not each weight, keeps the sum exact.
    running, rounded = np.zeros_like(total), np.zeros_like(weights[0])
    for index, weight in enumerate(
        (grass * (1 - forest), grass * forest, np.maximum(rock - scree, 0), scree)
    ):
        running += weight
        below, rounded = rounded, (running * scale + 0.5).astype(np.uint8)
        weights[index] = rounded - below
    weights[LAYERS.index("snow")] = _FULL - rounded
    for name, is_covered in (("water", is_water), ("piste", is_piste)):
        if is_covered is not None:
            weights *= ~is_covered
            weights[LAYERS.index(name), is_covered] = _FULL
    return weights
