"""A magic carpet: a conveyor belt that lies on the ground. Lengths are in metres."""

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.pieces import rail
from . import models
from .layout import Lift
from .motion import even_phases, interpolated, lengths_along, pose_times, rotations_along
from .results import Carriers, Track

_HEIGHT = 0.18  # of the belt above the highest ground across it
_DEPTH = 0.7  # of its frame, most of which is buried
_RETURN_DROP = 0.2  # The ribs go back down inside the frame, this far below the belt.
_KERB_WIDTH, _KERB_HEIGHT = 0.24, 0.04


def _belt_line(lift: Lift) -> Floats:
    """Return the middle of the belt's surface, from the bottom to the top."""
    return np.column_stack([lift.ground[:, :2], lift.profile.ground + _HEIGHT])[::-1]


def carpet_pieces(lift: Lift) -> dict[str, Floats]:
    """Return the boxes of the belt and of the kerbs beside it, under the name of each part."""
    width = lift.design.gauge
    middle = _belt_line(lift) - (0, 0, _DEPTH / 2)
    to_kerb = np.pad(lift.to_left[::-1], ((0, 0), (0, 1))) * (width + _KERB_WIDTH) / width
    kerbs = np.array([middle - to_kerb, middle + to_kerb]) + (0, 0, _KERB_HEIGHT)
    return {"Belt": rail(middle, width, _DEPTH), "Kerbs": rail(kerbs, _KERB_WIDTH, _DEPTH)}


def ribs_of(lift: Lift) -> Carriers:
    """Return the ribs, which ride up on the belt and return under it."""
    design = lift.design
    line = _belt_line(lift)
    rotations = rotations_along(np.gradient(line, axis=0))
    # A tilted box reaches higher above its middle than half of its depth.
    line[:, 2] += _DEPTH / 2 * (1 / np.cos(rotations[:, 1]) - 1)
    up = np.column_stack([line, rotations])
    path = np.vstack([up, up[::-1] - (0, 0, _RETURN_DROP, 0, 0, 0), up[:1]])
    times = lengths_along(path) / design.speed
    period = float(times[-1])
    poses = interpolated(pose_times(period, design.speed), times, path)
    track = Track(poses[:, :3], poses[:, 3:], period, even_phases(period, design.interval))
    return Carriers("Ribs", models.rib(design.gauge), (track,))
