"""Finishing the action of a walk: its name, its footfall markers, and the looping of a cycle.

A target is the character's armature object, and a bake is the action that a simulation was keyed into. Its
record is the custom property that says what it was made from. A `motion` is the simulated world matrices of
the keyed bones in metres, (frames, bones, 4, 4).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Actor
from ....core.physics.skeleton.settings import BakeSettings
from ....core.runtime.arrays import Floats
from ...runtime import compat
from ...scene import records
from . import bake_actions, channels, keying, sampling
from .simulated_objects import SimulatedObject

Footfalls = Sequence[tuple[int, int]]  # Each is a frame from the bake's start, and 0 (left) or 1 (right).

_CYCLE = "Walk Cycle"
_MARKER_NAMES = "Left Foot", "Right Foot"
_MAX_WALKING_ERROR = 0.1  # of its size. A character whose bones are further from their animation has fallen.


def finish_walk(target: Any, footfalls: Footfalls, frames: range, kind: str = bake_actions.WALK) -> None:
    """Make the target's new bake the animation that later bakes start from, and mark each footfall.

    The action is named after the target and `kind`.
    """
    bake_actions.settle(target, f"{target.name} {kind}")
    action = bake_actions.action_of(target)
    for marker in _footfall_markers(action, frames.start):
        action.pose_markers.remove(marker)
    for frame, side in footfalls:
        action.pose_markers.new(_MARKER_NAMES[side]).frame = frames.start + frame


def update_footfalls(target: Any, actor: Actor, motion: Floats, frames: range, blends_out: bool) -> None:
    """Keep a walk's footfall markers in a ragdoll bake of it only where the character still walks.

    `actor` holds the walk as it was animated, and how strongly each body followed it. Markers after `frames`
    are kept if the bake `blends_out` into the walk again.
    """
    action = bake_actions.action_of(target)
    walk = bake_actions.record_of(target).get("source")  # the action that the bake started from
    if not records.has(walk):  # Ridgelift did not make it, so it is no walk.
        return
    distances = np.linalg.norm((motion - actor.animation)[..., :3, 3], axis=2).mean(axis=1)
    is_walking = actor.strengths.any(axis=1) & (distances < _MAX_WALKING_ERROR * actor.size)
    for marker in _footfall_markers(action, frames.start + 1):
        action.pose_markers.remove(marker)
    for marker in _footfall_markers(walk, frames.start + 1):
        if is_walking[marker.frame - frames.start] if marker.frame in frames else blends_out:
            action.pose_markers.new(marker.name).frame = marker.frame


def _footfall_markers(action: Any, first_frame: int) -> list[Any]:
    return [
        marker
        for marker in action.pose_markers
        if marker.name in _MARKER_NAMES and marker.frame >= first_frame
    ]


def write_cycle(
    context: Any,
    performer: SimulatedObject,
    motion: Floats,
    footfalls: Footfalls,
    first_frame: int,
    settings: BakeSettings,
    preview: bool,
) -> None:
    """Key a walk on the spot that repeats for ever, and goes wherever the armature object is animated to.

    `performer` is the character. Its samples of the existing animation are replaced.
    """
    target = performer.target
    frames = range(first_frame, first_frame + len(motion))
    # Play the scene to read the object's matrices, from one frame before the cycle.
    with sampling.scrubbing(context, [target]):
        (performer.samples,) = sampling.played(context, [performer], range(first_frame - 1, frames.stop))
    performer.outside = {}  # No earlier animation is kept before or after the cycle.
    world = performer.in_metres(np.array(performer.samples[1:].objects))
    moved_motion = (world @ np.linalg.inv(world[0]))[:, None] @ motion
    keying.write(context, [performer], [moved_motion], frames, settings, preview)
    finish_walk(target, footfalls, frames, _CYCLE)

    action = bake_actions.action_of(target)
    action.use_frame_range = True
    action.use_cyclic = True
    action.frame_start, action.frame_end = frames[0], frames[-1]
    baked_paths = set(channels.paths_of(target, performer.ragdoll))
    for curve in compat.fcurves_of(target):
        if curve.data_path not in baked_paths:
            continue
        for key in reversed([key for key in curve.keyframe_points if key.co.x < first_frame]):
            curve.keyframe_points.remove(key, fast=True)
        curve.modifiers.new("CYCLES")
        curve.update()
    bake_actions.finish(target, _CYCLE)
