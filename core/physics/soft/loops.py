"""Seamless loops: the simulation runs on past the end, and the clip's start fades in from that."""

from ...geometry.keyframes import fade_in
from ...runtime.arrays import Floats


def overrun(frames: int, loop: bool) -> int:
    """Return how many frames are simulated past the end of a clip."""
    return frames // 2 + 1 if loop else 0


def crossfaded(series: Floats, frames: int) -> Floats:
    """Return the first `frames` rows of a series, with their start faded in from the rows after them."""
    looped = series[:frames].copy()
    extra = series[frames:]
    looped[: len(extra)] = extra + ((looped[: len(extra)] - extra).T * fade_in(len(extra))).T
    return looped
