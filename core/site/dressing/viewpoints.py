"""Where to stand for a view: an open, sunny valley floor, with a summit that towers over it."""

import numpy as np

from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats
from ...terrain.overview import SUN_HEIGHT
from .planting import Planting

_EYE = 1.8  # metres
_TOWERING = 0.27  # radians


def best(planting: Planting) -> Floats:
    """The eye, and the summit."""
    relief, random, sun = planting.relief, planting.random, planting.ground.sun
    size, middle = relief.high - relief.low, (relief.low + relief.high) / 2
    eyes, tops = random.uniform(middle - 0.45 * size, middle + 0.45 * size, (2, 6000, 2))
    tops, sunward = tops[np.argsort(relief.sample(tops))[-120::4]], np.array([np.cos(sun), np.sin(sun)])
    unfit = relief.sample(
        eyes,
        resampling.blurred(
            resampling.slopes(relief.heights, relief.cell_size) + 0.15 * planting.mask("forest"), 3
        ),
    )
    unfit += (relief.sample(eyes) - relief.heights.min()) / (np.ptp(relief.heights) + 1e-6)
    unfit += (
        _angles(relief, eyes, np.tile(sunward * size.max() / 4, (len(eyes), 1, 1))).max(axis=(1, 2))
        > 0.85 * SUN_HEIGHT
    )
    if relief.is_known is not None:
        unfit += 9 * relief.sample(eyes, ~relief.is_known * 1.0)
    if planting.waters:
        unfit += 9 * relief.sample(eyes, 1.0 * (planting.waters.levels > relief.heights - 1))
    chosen = np.argsort(unfit)[:120]
    ways = tops - eyes[chosen, None]
    angles = _angles(relief, eyes[chosen], ways)
    hidden, blocked = angles.max(axis=2) - angles[..., -1], np.abs(angles[..., :16]).max(axis=2)
    backlit = ways @ sunward / (np.linalg.norm(ways, axis=2) + 1e-9)
    faults = (
        np.abs(angles[..., -1] - _TOWERING)
        + blocked
        + 2 * hidden
        + 0.1 * np.abs(backlit + 0.3)
        + 0.5 * unfit[chosen, None]
    )
    eye, top = np.unravel_index(faults.argmin(), faults.shape)
    ends = np.array([eyes[chosen[eye]], tops[top]])
    return np.column_stack([ends, relief.sample(ends) + (_EYE, 0)])


def _angles(relief: HeightField, eyes: Floats, ways: Floats) -> Floats:
    """(eyes, ways, steps): how far above the level the ground is seen along each."""
    shares = np.linspace(0.02, 1, 40)
    lines = eyes[:, None, None] + ways[:, :, None] * shares[:, None]
    rises = relief.sample(lines.reshape(-1, 2)).reshape(lines.shape[:3]) - relief.sample(eyes)[:, None, None]
    return np.arctan2(rises, np.linalg.norm(ways, axis=2)[..., None] * shares + 1e-9)
