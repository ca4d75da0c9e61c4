"""A jump as animation."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ...geometry.rigged_models import SCALE, TRANSLATION
from ...geometry.rotation_arrays import to_quaternions
from ...physics.rigid.actor import Environment
from ...physics.rigid.engine import missing_engine
from ...physics.skeleton.ragdoll import Ragdoll
from ...physics.skeleton.settings import BulkSettings
from ...runtime.arrays import Floats
from ...site.hill.frames import into_frame, out_of_frame
from ...site.hill.profile import Profile
from . import rider, solving
from .outcome import Outcome
from .posture import pose_jumpers
from .rider import Ride
from .settings import JumpSettings
from .state import Landing, Phase, Track

_SETTLING, _FALLING = 1.0, 12.0  # seconds at the gate, and at least after a fall


def bake_jump(
    profile: Profile,
    settings: JumpSettings,
    origin: Floats,
    heading: float,
    stage: Environment,
    humanoid: tuple[str, Ragdoll, float, BulkSettings] | None,
) -> tuple[Any, list[str]]:
    """By frame, in the world: the jumper, and the places and quaternions of the skis and of two cameras.

    `humanoid` is a name, a doll, its scale and its bulk. The jumper is its links, or else the figure's poses.
    """
    outcome, fps = Outcome.of(profile, settings), stage.fps
    parts, notes = int(np.ceil(60 / fps)), outcome.notes
    states = solving.trace(profile, settings, outcome.gate, 1 / (fps * parts))[::parts]
    states = states[np.r_[np.zeros(round(_SETTLING * fps), int), : len(states)]]
    poses, joints = pose_jumpers(states, Track.of(profile))
    turn = Rotation.from_euler("z", heading - np.pi / 2) * Rotation.from_quat(
        poses[:, 0, :SCALE], scalar_first=True
    )
    poses[:, 0, :SCALE] = turn.as_quat(scalar_first=True)
    poses[:, 0, TRANSLATION:] = out_of_frame(
        np.column_stack([joints[:, 2, 1], 0 * states["x"], joints[:, 2, 2]]), origin, heading
    )

    world = rider.bones_of(poses)
    ride = Ride.of_humanoid(*humanoid, world) if humanoid else Ride.generated(world, settings.mass)
    has_fallen = states["landing"][-1] == Landing.FALL
    if has_fallen and (reason := missing_engine()):
        notes = [*notes, f"{reason}, so the fall is only posed"]
    elif has_fallen:
        # Early enough that it is the ground that fells it.
        frame = max(int(np.argmax(states["phase"] > Phase.FLIGHT)) - 2, 1)
        ride, more = ride.falling(frame, max(len(states) - frame, round(_FALLING * fps)), stage)
        notes = notes + more
        if not humanoid:
            world = np.empty((len(ride.links), *world.shape[1:]))
            world[:, Ride.bones_in(ride.doll)], world[:, rider.SKIS] = ride.links, ride.skis
            poses = rider.poses_of(world)
    follow, side = _cameras(
        profile, into_frame(ride.links[:, 0, :3, 3], origin, heading), origin, heading, fps
    )
    skis = ride.skis[..., :3, 3], to_quaternions(ride.skis[..., :3, :3])
    return (ride.links if humanoid else poses, skis, follow, side, outcome.facts()), notes


def _cameras(
    profile: Profile, hips: Floats, origin: Floats, heading: float, fps: float
) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    def camera(offsets: Floats) -> tuple[Floats, Floats]:
        """It goes with the jumper, at an offset that changes smoothly."""
        offsets = gaussian_filter1d(offsets, 0.5 * fps, axis=0, mode="nearest")
        pitch = np.arctan2(np.hypot(*offsets[:, :2].T), offsets[:, 2])
        yaw = np.arctan2(offsets[:, 0], -offsets[:, 1])
        view = Rotation.from_euler("xz", np.column_stack([pitch, yaw + heading]))
        return out_of_frame(hips + offsets, origin, heading), view.as_quat(scalar_first=True)

    x = hips[:, 0]
    slopes = np.where(
        x < 0,
        np.interp(-x, -profile.inrun[:, 0], profile.inrun_slope),
        np.interp(x, profile.x, profile.slope),
    )
    behind = np.interp(np.arange(len(x)) / fps - _SETTLING, (0, 2.5), (2.2, 4.5))[:, None]
    follow = camera(behind * np.column_stack([-np.cos(slopes + 0.33), 0 * x, np.sin(slopes + 0.33)]))
    aside = np.interp(x, (-5, 40), (5.5, min(7, profile.half_width(40) + 1)))
    side = camera(np.column_stack([0.8 + 0 * x, -aside, np.interp(x, (-10, 10), (2.6, 0.8))]))
    return follow, side
