"""Setting a scan or a ski hill, called the inset, into a range, and bending the land to meet it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...geometry.height_field import HeightField, mesh_heights_at
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .landscape import Inset

_SITES = 6000  # that are tried
_MAX_SITE_OFFSET = 0.2  # from the range's centre, as a fraction of its width
_PROBES = 4000  # random positions in the inset's box
_MAX_SAMPLES = 100  # of the probes that hit it, at which each site is compared
_ALTITUDE_COST = 0.004  # metres of misfit for each metre of altitude
_SEA_COST = 1e6  # for a site that is partly under water
_BLEND_WIDTH = 0.7  # of the inset's width
_MIN_BLEND_CELLS = 12
_BLUR_DIVISORS = [32, 16, 8, 4]  # of the blend's width


def fit_around(field: HeightField, inset: Inset, sea: float | None) -> tuple[HeightField, Floats]:
    """Return the range, bent to meet the inset, and the position of its origin in the world.

    `sea` is the sea's level, if there is one. The inset is a mesh in world metres. Random sites in the range
    are tried, and the one whose ground is most like the inset's is moved under it.
    """
    low = inset.vertices[:, :2].min(axis=0)
    high = inset.vertices[:, :2].max(axis=0)
    size = field.high - field.low
    if ((high - low) > 0.5 * size).any():
        raise RidgeliftError(
            f"the range is too small to go round it: it needs to be {2 * (high - low).max():,.0f} m across"
        )
    random = np.random.default_rng(0)
    centre = (low + high) / 2
    samples = random.uniform(low, high, (_PROBES, 2))
    heights = mesh_heights_at(inset.vertices, inset.faces, samples)
    hits = np.flatnonzero(np.isfinite(heights))[:_MAX_SAMPLES]
    samples = samples[hits] - centre
    heights = heights[hits]
    if not len(heights):
        raise RidgeliftError("what the range is to go round has no surface, seen from above")
    sites = random.uniform(-_MAX_SITE_OFFSET, _MAX_SITE_OFFSET, (_SITES, 2)) * size
    ground = field.sample((sites[:, None] + samples).reshape(-1, 2)).reshape(_SITES, -1)
    costs = (ground - heights).std(axis=1) + _ALTITUDE_COST * ground.mean(axis=1)  # Low sites see more peaks.
    if sea is not None:
        costs += _SEA_COST * (ground.min(axis=1) < sea)
    best = costs.argmin()
    origin = np.array([*(centre - sites[best]), (heights - ground[best]).mean()])
    # These are the inset's heights on the range's grid. `is_known` marks the nodes that it covers.
    inset_field = field.rasterized(inset.vertices - origin, inset.faces)
    return _blend(field, inset_field, (high - low).max()), origin


def _blend(field: HeightField, inset_field: HeightField, inset_width: float) -> HeightField:
    """Return the range with the inset's heights where those are known, and a smooth blend round them."""
    is_outside = (
        np.ones(inset_field.heights.shape, bool) if inset_field.is_known is None else ~inset_field.is_known
    )
    if is_outside.all():
        return field
    distances, nearest = ndimage.distance_transform_edt(is_outside, return_indices=True)
    offsets = (inset_field.heights - field.heights)[tuple(nearest)]
    blend_cells = max(_BLEND_WIDTH * inset_width / field.cell_size, _MIN_BLEND_CELLS)
    # The further out, the more of the edge each cell averages its offset over.
    for width in blend_cells / np.array(_BLUR_DIVISORS):
        weights = smoothstep(distances, 0, 2 * width).astype(np.float32)
        offsets += weights * (resampling.blurred(offsets, width) - offsets)
    heights = field.heights + offsets * smoothstep(distances, blend_cells, 0)
    return replace(field, heights=heights.astype(np.float32))
