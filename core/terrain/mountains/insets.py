"""Setting a scan or a ski hill into a range: find where it fits best, and bend the land to meet it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.height_field import HeightField, mesh_heights_at
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .landscape import Inset

_SITES = 6000


def set_round(relief: HeightField, inset: Inset, sea: float | None) -> tuple[HeightField, Floats]:
    """The range, and where in the world its origin goes."""
    (low, high), size = (
        (each(inset.vertices[:, :2], axis=0) for each in (np.min, np.max)),
        relief.high - relief.low,
    )
    if ((high - low) > 0.5 * size).any():
        raise RidgeliftError(
            f"the range is too small to go round it: it needs to be {2 * (high - low).max():,.0f} m across"
        )
    random, middle = np.random.default_rng(0), (low + high) / 2
    samples = random.uniform(low, high, (4000, 2))
    heights = mesh_heights_at(inset.vertices, inset.faces, samples)
    samples, heights = (each[np.isfinite(heights)][:100] for each in (samples - middle, heights))
    if not len(heights):
        raise RidgeliftError("what the range is to go round has no surface, seen from above")
    sites = random.uniform(-0.2, 0.2, (_SITES, 2)) * size
    ground = relief.sample((sites[:, None] + samples).reshape(-1, 2)).reshape(_SITES, -1)
    # A low site has the higher horizon.
    costs = (
        (ground - heights).std(axis=1)
        + 0.004 * ground.mean(axis=1)
        + (0 if sea is None else 1e6 * (ground.min(axis=1) < sea))
    )
    best = costs.argmin()
    origin = np.array([*(middle - sites[best]), (heights - ground[best]).mean()])

    own = relief.rasterized(inset.vertices - origin, inset.faces)
    is_outside = np.ones(own.heights.shape, bool) if own.is_known is None else ~own.is_known
    if is_outside.all():
        return relief, origin
    away, nearest = ndimage.distance_transform_edt(is_outside, return_indices=True)
    misses, reach = (
        (own.heights - relief.heights)[tuple(nearest)],
        max(0.7 * (high - low).max() / relief.cell_size, 12),
    )
    # The further out, the more of the edge each cell takes its miss from.
    for width in reach / np.array([32, 16, 8, 4]):
        misses += resampling.smoothstep(away, 0, 2 * width).astype(np.float32) * (
            resampling.blurred(misses, width) - misses
        )
    return replace(
        relief, heights=(relief.heights + misses * resampling.smoothstep(away, reach, 0)).astype(np.float32)
    ), origin
