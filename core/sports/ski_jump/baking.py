"""Turning a simulated ski jump into animation: the jumper, the skis and two cameras, frame by frame.

In the hill's frame, the origin is the edge of the take-off table, +X is downhill and +Z is up. `origin` and
`heading` (radians anticlockwise from +X) place that frame in the world. Lengths are metres.

The figure is the generated jumper. A ragdoll's links are its bones, the hips first. The gate is where the
jumper starts. A `SkierAnimation` has the world matrices of the `links` and the `skis` in each frame.
"""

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
from ...runtime.arrays import Floats, Records
from ...site.hill.frames import into_frame, out_of_frame
from ...site.hill.profile import Profile
from . import solving
from .figure import HIPS
from .outcome import Outcome
from .posture import HIP_JOINT, pose_jumpers
from .settings import JumpSettings
from .skier_animation import SkierAnimation, bones_from_poses
from .state import Landing, Phase, Track

Trajectory = tuple[Floats, Floats]  # positions and quaternions in the world, by frame

_MIN_STEP_RATE = 60  # steps a second
_SECONDS_AT_GATE = 1.0
_MIN_FALL_SECONDS = 12.0
_LIMP_FRAMES_BEFORE_LANDING = 2  # so that the ragdoll meets the ground with the flight's velocity

_CAMERA_SMOOTHING_SECONDS = 0.5
_FOLLOW_DISTANCES = 2.2, 4.5  # at the gate, and after pulling back
_PULL_BACK_SECONDS = 2.5
_FOLLOW_ELEVATION = 0.33  # radians above the slope
# The side camera's offsets change between two values of the jumper's X.
_SIDE_LEAD = 0.8
_SIDE_NEAR_X, _SIDE_FAR_X = -5, 40
_SIDE_NEAR_DISTANCE, _SIDE_MAX_DISTANCE = 5.5, 7
_SIDE_HEIGHT_XS = (-10, 10)
_SIDE_HEIGHTS = (2.6, 0.8)


def bake_jump(
    profile: Profile,
    settings: JumpSettings,
    origin: Floats,
    heading: float,
    environment: Environment,
    humanoid: tuple[str, Ragdoll, float, BulkSettings] | None,
) -> tuple[tuple[Floats, Trajectory, Trajectory, Trajectory, dict[str, Any]], list[str]]:
    """Return a tuple of the jumper's motion, skis, follow camera, side camera and results, and any notes.

    `humanoid` is the name, ragdoll, scale and mass of the user's character. With one, the motion is the world
    matrices of its links. Without, it is the generated figure's poses. `environment` has the frame rate, and
    the colliders that a fall meets.
    """
    outcome = Outcome.of(profile, settings)  # This chooses the gate, and scores the jump.
    notes = outcome.notes
    fps = environment.fps
    states = _states_by_frame(profile, settings, outcome.gate, fps)
    poses = _poses_in_world(profile, states, origin, heading)
    bones = bones_from_poses(poses)  # (frames, bones, 4, 4), in the world
    if humanoid:
        skier = SkierAnimation.of_humanoid(*humanoid, bones)
    else:
        skier = SkierAnimation.of_figure(bones, settings.mass)

    has_fallen = states["landing"][-1] == Landing.FALL
    if has_fallen and (reason := missing_engine()):  # a message, if MuJoCo is not installed
        notes = [*notes, f"{reason}, so the fall is only posed"]
    elif has_fallen:
        landing_frame = int(np.argmax(states["phase"] > Phase.FLIGHT))
        limp_frame = max(landing_frame - _LIMP_FRAMES_BEFORE_LANDING, 1)
        frame_count = max(len(states) - limp_frame, round(_MIN_FALL_SECONDS * fps))
        skier, fall_notes = skier.with_fall(limp_frame, frame_count, environment)
        notes = notes + fall_notes
        if not humanoid:
            poses = skier.figure_poses()

    hips = into_frame(skier.links[:, 0, :3, 3], origin, heading)
    follow = _camera_trajectory(hips, _follow_offsets(profile, hips[:, 0], fps), origin, heading, fps)
    side = _camera_trajectory(hips, _side_offsets(profile, hips[:, 0]), origin, heading, fps)
    skis = skier.skis[..., :3, 3], to_quaternions(skier.skis[..., :3, :3])
    return (skier.links if humanoid else poses, skis, follow, side, outcome.summary()), notes


def _states_by_frame(profile: Profile, settings: JumpSettings, gate: float, fps: float) -> Records:
    """Return the `Jumper` record at each frame, beginning with a wait at the gate."""
    steps_per_frame = int(np.ceil(_MIN_STEP_RATE / fps))
    # The trace has the jumper's state after every step of this many seconds.
    states = solving.trace(profile, settings, gate, 1 / (fps * steps_per_frame))[::steps_per_frame]
    waiting = np.zeros(round(_SECONDS_AT_GATE * fps), int)
    return states[np.concatenate([waiting, np.arange(len(states))])]


def _poses_in_world(profile: Profile, states: Records, origin: Floats, heading: float) -> Floats:
    """Return the figure's (frames, bones, 8) poses, with the root bone moved into the world.

    A bone's row is a quaternion, a scale and a translation. The figure is posed with +Y downhill.
    """
    poses, joints = pose_jumpers(states, Track.of(profile))
    to_world = Rotation.from_euler("z", heading - np.pi / 2)
    hips_rotations = to_world * Rotation.from_quat(poses[:, HIPS, :SCALE], scalar_first=True)
    poses[:, HIPS, :SCALE] = hips_rotations.as_quat(scalar_first=True)
    _, downhill, up = joints[:, HIP_JOINT].T
    hips = np.column_stack([downhill, 0 * states["x"], up])
    poses[:, HIPS, TRANSLATION:] = out_of_frame(hips, origin, heading)
    return poses


def _follow_offsets(profile: Profile, x: Floats, fps: float) -> Floats:
    """Return the offsets from the hips, at this X in each frame, to a camera behind and above them."""
    inrun_slopes = np.interp(-x, -profile.inrun[:, 0], profile.inrun_slope)
    slopes = np.where(x < 0, inrun_slopes, np.interp(x, profile.x, profile.slope))
    elevations = slopes + _FOLLOW_ELEVATION
    times = np.arange(len(x)) / fps - _SECONDS_AT_GATE
    distances = np.interp(times, (0, _PULL_BACK_SECONDS), _FOLLOW_DISTANCES)
    return distances[:, None] * np.column_stack([-np.cos(elevations), 0 * x, np.sin(elevations)])


def _side_offsets(profile: Profile, x: Floats) -> Floats:
    """Return the offsets from the hips, at this X in each frame, to a camera on their right."""
    far_distance = min(_SIDE_MAX_DISTANCE, profile.half_width(_SIDE_FAR_X) + 1)  # near the slope's edge
    distances = np.interp(x, (_SIDE_NEAR_X, _SIDE_FAR_X), (_SIDE_NEAR_DISTANCE, far_distance))
    heights = np.interp(x, _SIDE_HEIGHT_XS, _SIDE_HEIGHTS)
    return np.column_stack([np.full(len(x), _SIDE_LEAD), -distances, heights])


def _camera_trajectory(
    hips: Floats, offsets: Floats, origin: Floats, heading: float, fps: float
) -> Trajectory:
    """Return the trajectory of a camera that looks at the hips from these offsets, after smoothing them.

    `hips` and `offsets` are (frames, 3), in the hill's frame.
    """
    offsets = gaussian_filter1d(offsets, _CAMERA_SMOOTHING_SECONDS * fps, axis=0, mode="nearest")
    x, y, z = offsets.T
    pitch = np.arctan2(np.hypot(x, y), z)
    yaw = np.arctan2(x, -y)
    rotations = Rotation.from_euler("xz", np.column_stack([pitch, yaw + heading]))
    return out_of_frame(hips + offsets, origin, heading), rotations.as_quat(scalar_first=True)
