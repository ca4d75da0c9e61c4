"""A damped spring from each vertex to where its animation has it (Srikanth and Cheng, Jelly Physics)."""

from math import ceil, cos, exp, pi, sqrt

import numpy as np

from ...runtime.arrays import Floats
from ...runtime.kernels import kernel
from . import loops
from .body import Wobbler
from .clips import Modes
from .settings import WobbleSettings

_STEPS_A_SWING = 60
_TOLERANCE = 5e-4  # of its size


def lags(targets: Floats, before: Floats, settings: WobbleSettings, fps: float, steps: int = 0) -> Floats:
    """By frame, from each target to its spring's end. They start together, as they moved from `before`."""
    steps = steps or ceil(_STEPS_A_SWING * settings.frequency / fps)
    angle = 2 * pi * settings.frequency / (fps * steps)
    # These give the recurrence an oscillator's own decay and period, at any step.
    kept = exp(-2 * settings.ratio * angle)
    pull = (1 + kept - 2 * sqrt(kept) * cos(angle * sqrt(1 - settings.ratio**2))) / kept
    flat = np.ascontiguousarray(targets.reshape(len(targets), -1), float)
    found, velocities = np.zeros_like(flat), (flat[0] - before.ravel()) / steps
    _follow(flat, velocities, steps, pull, kept, 1.0 - settings.trail, found)
    return found.reshape(targets.shape)


@kernel
def _follow(
    targets: Floats, velocities: Floats, steps: int, pull: float, kept: float, carried: float, lags: Floats
) -> None:
    for frame in range(1, len(targets)):
        last, now, lag = targets[frame - 1], targets[frame], lags[frame]
        for index in range(len(lag)):
            lag[index] = lags[frame - 1, index]
        for _ in range(steps):
            for index in range(len(lag)):
                stride = (now[index] - last[index]) / steps
                stretch = (1 - carried) * stride - lag[index]
                velocity = carried * stride + (velocities[index] - carried * stride + pull * stretch) * kept
                velocities[index] = velocity
                lag[index] += velocity - stride


def bake(wobbler: Wobbler, frames: int, overrun: int, fps: float) -> Modes:
    mesh, settings, places, count = wobbler.mesh, wobbler.settings, wobbler.places, frames + overrun
    bounds = places if wobbler.bounds is None else wobbler.bounds
    size, freedom = np.ptp(bounds, axis=0).max() + 1e-30, 1 - wobbler.painted("Pin")
    if settings.hold_base and "Pin" not in wobbler.paint:
        freedom = 1 - (bounds[:, 2].max() - places[:, 2]) / max(np.ptp(bounds[:, 2]), 1e-3 * size)
    linear = np.broadcast_to(mesh.matrices[:, :3, :3], (count, 3, 3))
    inward, reach = np.linalg.pinv(linear).swapaxes(1, 2), settings.reach * size + 1e-30

    def offsets_of(some: slice) -> Floats:
        targets = mesh.vertices[:, some] @ linear.swapaxes(1, 2) + mesh.matrices[:, None, :3, 3]
        lag = loops.crossfaded(lags(targets, wobbler.before[some], settings, fps), frames)
        far = np.linalg.norm(lag, axis=2, keepdims=True) / reach + 1e-9
        own = lag * np.tanh(far) / far * freedom[some, None] @ inward[:frames]
        if wobbler.is_applied:
            return own + mesh.vertices[:frames, some] - mesh.vertices[0, some]
        return own if wobbler.bends is None else _unbent(own, wobbler.bends[:frames, some])

    own_size = np.ptp(mesh.vertices[0], axis=0).max()
    return Modes.of(offsets_of, frames, len(places), _TOLERANCE * own_size)


def _unbent(offsets: Floats, bends: Floats) -> Floats:
    """Skin that a joint has pinched flat cannot be solved for exactly, and must not be flung out."""
    a, b, c = np.moveaxis(bends, -2, 0)
    volumes, sizes = (
        (a * np.cross(b, c)).sum(axis=-1, keepdims=True),
        (bends**2).sum(axis=(-1, -2))[..., None] / 3,
    )
    solved = np.stack(
        [(offsets * np.cross(*pair)).sum(axis=-1) for pair in ((b, c), (c, a), (a, b))], axis=-1
    )
    return solved * volumes / (np.maximum(volumes**2, 0.1 * sizes**3) + 1e-30)
