"""A recorded flight at a scene's frame rate, for a camera or for the hawk's rig."""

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
from .flight_file import FLOCK_EVERY, Recording
from .playback import sampled

_CAMERA = Rotation.from_euler("x", 90, degrees=True)
_STEADYING = 0.15  # seconds


def _bodies(flight: Recording, flyer: int, fps: float) -> tuple[Floats, Records]:
    """Each frame's step, and the body then. Flyer 0 is the player."""
    if flyer > flight.rules.hawks:
        raise RidgeliftError(
            f"{flight.path}: it has {flight.rules.hawks} AI hawks, so none is number {flyer}"
        )
    steps = np.arange(0, max(len(flight.body) - 1, 1e-9) + 1e-9, RATE / fps)
    if flyer:
        return steps, sampled(flight.flock[:, flyer - 1], (steps + 1) / FLOCK_EVERY)
    return steps, sampled(flight.body, steps)


def hawk_clip(path: Path, flyer: int, fps: float) -> Floats:
    """Its pose at each frame."""
    return pose_hawks(_bodies(flight_file.read(path), flyer, fps)[1])


def camera_clip(path: Path, flyer: int, fps: float) -> tuple[Floats, Floats]:
    """At each frame, a place and a quaternion: what the player saw, or the way that a hawk flew."""
    flight = flight_file.read(path)
    steps, bodies = _bodies(flight, flyer, fps)
    if flyer:
        for name in ("forward", "up"):
            bodies[name] = gaussian_filter1d(bodies[name], _STEADYING * fps, axis=0, mode="nearest")
        bodies["controls"] = bodies["grounded"] = 0
        places, view = (
            bodies["place"],
            Rotation.from_quat(pose_hawks(bodies)[:, TRUNK, :SCALE], scalar_first=True) * _CAMERA,
        )
    else:
        player = flight.player[np.round(steps).astype(int)]
        angles = [
            np.interp(steps, range(len(flight.player)), np.unwrap(flight.player[name]))
            for name in ("heading", "tilt", "pitch")
        ]
        room = Rotation.from_euler("ZYX", np.column_stack(angles))
        places = bodies["place"] + room.apply(player["head"].copy())
        view = room * Rotation.from_quat(player["gaze"].copy(), scalar_first=True)
    return places, view.as_quat(scalar_first=True)
