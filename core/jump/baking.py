"""A jump as animation."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ..arrays import Floats
from ..figures import SCALE, SHIFT
from ..hill.frames import out_of_frame
from ..hill.profile import Profile
from . import solving
from .outcome import Outcome
from .posture import pose_jumpers
from .settings import JumpSettings
from .state import Track

_SETTLING = 1.0  # seconds at the gate


def bake(
    profile: Profile, settings: JumpSettings, origin: Floats, heading: float, fps: float
) -> tuple[Any, list[str]]:
    """At each frame, in the world: the jumper's poses, and the places and quaternions of two cameras."""
    outcome, parts = Outcome.of(profile, settings), int(np.ceil(60 / fps))
    states = solving.trace(profile, settings, outcome.gate, 1 / (fps * parts))[::parts]
    states = states[np.r_[np.zeros(round(_SETTLING * fps), int), : len(states)]]
    poses, joints = pose_jumpers(states, Track.of(profile))
    hips = np.column_stack([joints[:, 2, 1], 0 * states["x"], joints[:, 2, 2]])
    turn = Rotation.from_euler("z", heading - np.pi / 2) * Rotation.from_quat(
        poses[:, 0, :SCALE], scalar_first=True
    )
    poses[:, 0, :SCALE], poses[:, 0, SHIFT:] = (
        turn.as_quat(scalar_first=True),
        out_of_frame(hips, origin, heading),
    )

    def camera(offsets: Floats) -> tuple[Floats, Floats]:
        """It goes with the jumper, at an offset that changes smoothly."""
        offsets = gaussian_filter1d(offsets, 0.5 * fps, axis=0, mode="nearest")
        pitch, yaw = (
            np.arctan2(np.hypot(*offsets[:, :2].T), offsets[:, 2]),
            np.arctan2(offsets[:, 0], -offsets[:, 1]),
        )
        view = Rotation.from_euler("xz", np.column_stack([pitch, yaw + heading]))
        return out_of_frame(hips + offsets, origin, heading), view.as_quat(scalar_first=True)

    x = states["x"]
    slopes = np.where(
        x < 0,
        np.interp(-x, -profile.inrun[:, 0], profile.inrun_slope),
        np.interp(x, profile.x, profile.slope),
    )
    behind = np.interp(states["time"], (0, 2.5), (2.2, 4.5))[:, None]
    follow = camera(behind * np.column_stack([-np.cos(slopes + 0.33), 0 * x, np.sin(slopes + 0.33)]))
    aside = np.interp(x, (-5, 40), (5.5, min(7, profile.half_width(40) + 1)))
    side = camera(np.column_stack([0.8 + 0 * x, -aside, np.interp(x, (-10, 10), (2.6, 0.8))]))
    return (poses, follow, side, outcome.facts()), outcome.notes
