"""Seamless loops: the simulation runs on past the end, and the clip's start fades in from that."""

from ...geometry.keyframes import fade_in
from ...runtime.arrays import Floats


def overrun(frames: int, loop: bool) -> int:
    """How many more frames are simulated."""
    return frames // 2 + 1 if loop else 0


def crossfaded(series: Floats, frames: int) -> Floats:
    start, beyond = series[:frames].copy(), series[frames:]
    start[: len(beyond)] = beyond + ((start[: len(beyond)] - beyond).T * fade_in(len(beyond))).T
    return start
