"""Walks as ordinary actions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Actor
from ....core.physics.skeleton.settings import BakeSettings
from ....core.runtime.arrays import Floats
from ...runtime import compat
from ...scene import records
from . import channels, keying, sampling, takes
from .performers import Samples, SimulatedObject

_FEET = "Left Foot", "Right Foot"
_STRAYED = 0.1  # A character whose bones are this many of its sizes from their animation has left its walk.


def name_walk(target: Any, footfalls: Sequence[tuple[int, int]], frames: range, kind: str = "Walk") -> None:
    """Its new bake becomes animation like any other, with a pose marker where each foot lands."""
    takes.make_original(target, f"{target.name} {kind}")
    markers = takes.action_of(target).pose_markers
    for old in [each for each in markers if each.name in _FEET and each.frame >= frames.start]:
        markers.remove(old)
    for frame, side in footfalls:
        markers.new(_FEET[side]).frame = frames.start + frame


def update_footfalls(target: Any, actor: Actor, motion: Floats, frames: range, blends_out: bool) -> None:
    """Keep a walk's footfall markers in a ragdoll bake of it only where the character still walks."""
    markers, source = takes.action_of(target).pose_markers, takes.record_of(target).get("source")
    if not records.has(source):
        return
    distances = np.linalg.norm((motion - actor.animation)[..., :3, 3], axis=2).mean(axis=1)
    is_walking = actor.strengths.any(axis=1) & (distances < _STRAYED * actor.size)
    for old in [each for each in markers if each.name in _FEET and each.frame > frames.start]:
        markers.remove(old)
    for step in (each for each in source.pose_markers if each.name in _FEET and each.frame > frames.start):
        if is_walking[step.frame - frames.start] if step.frame in frames else blends_out:
            markers.new(step.name).frame = step.frame


def write_cycle(
    context: Any, performer: SimulatedObject, cycle: Any, first: int, settings: BakeSettings
) -> None:
    """It repeats for ever, and goes wherever the armature is moved."""
    motion, footfalls, _ = cycle
    frames, target = range(first, first + len(motion)), performer.target
    with sampling.scrubbing(context, [target]):
        (performer.samples,) = sampling.played(context, [performer], range(first - 1, frames.stop))
    performer.outside = {}
    keying.write(context, [performer], [_carried(performer, performer.samples[1:], motion)], frames, settings)
    name_walk(target, footfalls, frames, "Walk Cycle")
    action, own = takes.action_of(target), set(channels.paths_of(target, performer.ragdoll))
    action.use_frame_range, action.use_cyclic = True, True
    action.frame_start, action.frame_end = frames[0], frames[-1]
    for curve in (each for each in compat.curves_of(target) if each.data_path in own):
        for point in [each for each in curve.keyframe_points if each.co.x < first][::-1]:
            curve.keyframe_points.remove(point, fast=True)
        curve.modifiers.new("CYCLES")
        curve.update()


def _carried(performer: SimulatedObject, samples: Samples, motion: Floats) -> Floats:
    objects = performer.in_metres(np.array(samples.objects))
    return (objects @ np.linalg.inv(objects[0]))[:, None] @ motion
