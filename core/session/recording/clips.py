"""Resampling a recorded flight at a scene's frame rate, to animate a camera or the hawk's rig.

Flyer 0 is the player, and 1 and up are the AI hawks. Quaternions have W first. A recording has a row for each
step, at `RATE` a second: `body` is the player's flyer, and `player` is the view. `flock` has the hawks, once
in `FLOCK_INTERVAL` steps. A body's `place` is its world position in metres.
"""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ...geometry.rigged_models import SCALE
from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError
from ...sports.flight.models import TRUNK
from ...sports.flight.posing import pose_hawks
from ...sports.flight.state import RATE
from . import flight_file
from .flight_file import FLOCK_INTERVAL, Recording
from .playback import interpolate_bodies

_CAMERA_TO_BODY = Rotation.from_euler("x", 90, degrees=True)  # A camera looks along -Z, and a body along +Y.
_EPSILON = 1e-9  # steps, so that a frame which falls on the last step is included
_SMOOTHING_TIME = 0.15  # s, the standard deviation of the filter that steadies a hawk's view


def hawk_clip(path: Path, flyer: int, fps: float) -> Floats:
    """Return a flyer's pose as (frames, bones, 8). A row is W, X, Y, Z, a scale and a translation.

    The bones are in the order of the hawk model's skeleton. Each is in its parent's axes, and the trunk,
    which has no parent, is in the world's.
    """
    _, bodies = _bodies_at_frames(flight_file.read(path), flyer, fps)
    return pose_hawks(bodies)


def camera_clip(path: Path, flyer: int, fps: float) -> tuple[Floats, Floats]:
    """Return a camera's positions and quaternions: what the player saw, or the view along a hawk's path."""
    flight = flight_file.read(path)
    steps, bodies = _bodies_at_frames(flight, flyer, fps)
    positions, rotations = _hawk_view(bodies, fps) if flyer else _player_view(flight, steps, bodies)
    return positions, rotations.as_quat(scalar_first=True)


def _bodies_at_frames(flight: Recording, flyer: int, fps: float) -> tuple[Floats, Records]:
    """Return each frame's fractional row of the recording, and the flyer's `Body` at that moment."""
    if flyer > flight.rules.hawks:
        raise RidgeliftError(
            f"{flight.path}: it has {flight.rules.hawks} AI hawks, so none is number {flyer}"
        )
    steps = np.arange(0, max(len(flight.body) - 1, _EPSILON) + _EPSILON, RATE / fps)
    if loop := flight.loop:  # It waits at its start until the frame of the scene at which it began.
        steps = np.append(np.zeros(round(loop.time_at(0) * fps / loop.fps)), steps)
    if flyer:  # The flock's rows count the steps that are complete, from 1.
        return steps, interpolate_bodies(flight.flock[:, flyer - 1], (steps + 1) / FLOCK_INTERVAL)
    return steps, interpolate_bodies(flight.body, steps)


def _hawk_view(bodies: Records, fps: float) -> tuple[Floats, Rotation]:
    """Return the positions and steadied rotations of a camera on a hawk's trunk. This changes `bodies`."""
    for name in ("forward", "up"):
        bodies[name] = gaussian_filter1d(bodies[name], _SMOOTHING_TIME * fps, axis=0, mode="nearest")
    bodies["controls"] = bodies["grounded"] = 0  # so that the trunk does not pitch to flare or to perch
    # A bone's quaternion is in the columns before its scale.
    trunk_quaternions = pose_hawks(bodies)[:, TRUNK, :SCALE]
    return bodies["place"], Rotation.from_quat(trunk_quaternions, scalar_first=True) * _CAMERA_TO_BODY


def _player_view(flight: Recording, steps: Floats, bodies: Records) -> tuple[Floats, Rotation]:
    """Return the positions and rotations of the player's head in the world."""
    player = flight.player[np.round(steps).astype(int)]
    angles = [
        np.interp(steps, range(len(flight.player)), np.unwrap(flight.player[name]))
        for name in ("heading", "tilt", "pitch")
    ]
    to_world = Rotation.from_euler("ZYX", np.column_stack(angles))
    positions = bodies["place"] + to_world.apply(player["head"].copy())
    return positions, to_world * Rotation.from_quat(player["gaze"].copy(), scalar_first=True)
