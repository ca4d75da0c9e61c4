"""Sampling the Motion, Strength and Pinned settings of a character or a prop, which can all be keyed.

A ragdoll has a rigid body for some of the armature's bones. Body 0 is the root, and the only body of a prop.
A performer is a character or a prop in a bake, with its ragdoll and its sampled poses, and its `target` is
the Blender object. An `Actor` is the same thing as the simulation takes it. Links are the bones that a bake
keys. A pin holds a body in place, or to whatever carries the pin.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....core.physics.rigid.actor import ANIMATED, Actor
from ....core.physics.skeleton.settings import PREFIX, BulkSettings, MotionSettings, SurfaceSettings
from ....core.runtime.arrays import Floats, Mask
from ..skeleton import attachments, rigify
from . import bake_actions, chains
from .simulated_objects import SimulatedObject

_ROOT = 0
_MAX_SMOOTH_ACCELERATION = 20  # m/s²


class _FrameSettings(NamedTuple):
    strengths: Floats  # of each body: 0 (limp) to 1 (follows its animation), or ANIMATED
    stay: float  # how firmly the root keeps to its animated path
    pinned: Mask
    overridden: Mask  # the bodies whose Motion a bone sets, in place of the character's


class ActorSampler:
    """Reads one object's settings at each frame, and then makes the simulation's input for that object."""

    def __init__(self, performer: SimulatedObject, all_performers: Sequence[SimulatedObject]) -> None:
        """Find the performer's bones and pins, and which of `all_performers` carry those pins or hold it."""
        self._performer = performer
        self._target = performer.target
        self._frames: list[_FrameSettings] = []
        ragdoll = performer.ragdoll
        bodies = range(len(ragdoll.bodies))
        bones = self._target.pose.bones if performer.is_character else {}
        self._bones = [bones.get(ragdoll.name_of(body)) for body in bodies]
        self._motion_bones = [_bones_that_set_motion(performer, body) for body in bodies]
        self._pins = [
            (_body_of(performer, bone.name), bone)  # A pin on a finger holds its hand.
            for bone in bones.values()
            if bone.is_property_set("ridgelift_pinned")
        ]
        # A body is pinned either to another simulated body, or to an object whose matrices are sampled.
        self._grips: dict[int, tuple[int, int]] = {}
        self._carriers: dict[int, tuple[Any, list[Floats]]] = {}
        targets = [other.target for other in all_performers]
        for body, bone in self._pins:
            if not (carrier := bone.ridgelift_pin_to):
                continue
            # A holder is the simulated object that moves the carrier, and the name of its bone or "".
            holder = (carrier, "") if carrier in targets else attachments.holder_of(carrier, targets)
            if holder:
                index = targets.index(holder[0])
                self._grips[body] = index, _body_of(all_performers[index], holder[1])
            else:
                self._carriers[body] = carrier, []
        holder = None if performer.is_character else attachments.holder_of(self._target, targets)
        self._held_by = targets.index(holder[0]) if holder else None

    def sample(self) -> None:
        """Record the settings, and the positions of the objects that carry pins, at the current frame."""
        target = self._target
        overrides = self._motion_overrides()
        strengths = np.zeros(len(overrides))
        for body, (override, bone) in enumerate(zip(overrides, self._bones, strict=True)):
            motion = override or target.ridgelift_motion
            if motion == "FOLLOW":
                strengths[body] = target.ridgelift_strength * (bone.ridgelift_strength if bone else 1)
            elif motion == "ANIMATED":
                strengths[body] = ANIMATED
        pinned = np.zeros(len(overrides), bool)
        for body, bone in self._pins:
            pinned[body] |= bone.ridgelift_pinned
        for carrier, matrices in self._carriers.values():
            matrices.append(self._performer.in_metres(np.array(carrier.matrix_world)))
        overridden = np.array([override is not None for override in overrides])
        self._frames.append(_FrameSettings(strengths, target.ridgelift_stay, pinned, overridden))

    def _motion_overrides(self) -> list[str | None]:
        """Return the Motion that each body gets from its bones or inherits from its parent, or None."""
        overrides: list[str | None] = []
        for index, body in enumerate(self._performer.ragdoll.bodies):
            inherited = None if index == _ROOT else overrides[body.parent]
            motions = (bone.ridgelift_motion for bone in self._motion_bones[index])
            overrides.append(next((motion for motion in motions if motion != "PARENT"), inherited))
        return overrides

    def actor(self, start: int, fps: float) -> Actor:
        """Return the simulation's input. The poses must have been sampled from a frame before `start`.

        `start` is the bake's first frame.
        """
        performer = self._performer
        # The links' world matrices, (frames, links, 4, 4). `source` is what played before an earlier bake.
        animation = performer.links_in(performer.source or performer.samples, start - 1)
        animation = chains.with_present_body(performer, animation, start - 1)
        # The lead is the pose a frame before the start, at it and a frame after.
        if bake_actions.has_keys_before(self._target, start):
            lead = performer.links_in(performer.samples[:3], start - 1)  # It carries on from its bake.
            lead = _with_present_velocity(lead, fps)
        else:
            lead = animation[:3]
        hits = bake_actions.hits_before(self._target, start)  # the frames of earlier knockdowns
        return Actor(
            name=performer.name,
            ragdoll=performer.ragdoll,
            animation=animation[1:],
            lead=lead,
            strengths=np.array([frame.strengths for frame in self._frames]),
            stay=np.array([frame.stay for frame in self._frames]),
            pinned=np.array([frame.pinned for frame in self._frames]),
            carriers={body: np.array(matrices) for body, (_, matrices) in self._carriers.items()},
            grips=self._grips,
            held_by=self._held_by,
            time_since_knockdown=(start - hits[-1]) / fps if hits else None,
            motion=MotionSettings.taken_from(self._target, PREFIX),
            bulk=BulkSettings.taken_from(self._target, PREFIX),
            surface=SurfaceSettings.taken_from(self._target, PREFIX),
            overridden=np.array([frame.overridden for frame in self._frames]),
        )


def _with_present_velocity(lead: Floats, fps: float) -> Floats:
    """Return three poses whose first is shifted so that the root's step to the second is its true velocity.

    A step gives the velocity of half a frame earlier, by which a falling body would be too slow.
    """
    before, now, after = lead[:, _ROOT, :3, 3]
    change = after - 2 * now + before
    if (
        np.linalg.norm(change) * fps**2 > _MAX_SMOOTH_ACCELERATION
        or np.array_equal(after, now)
        or np.array_equal(before, now)
    ):
        return lead  # It hit something, or its bake ended, or it was still.
    shifted = lead.copy()
    shifted[0, :, :3, 3] -= change / 2
    return shifted


def _bones_that_set_motion(performer: SimulatedObject, body: int) -> list[Any]:
    """Return a body's pose bone, and then the bones above it that have no body, such as a collarbone."""
    if not performer.is_character:
        return []
    ragdoll = performer.ragdoll
    pose_bones = performer.target.pose.bones
    link = ragdoll.bodies[body].link
    bones = [pose_bones[ragdoll.names[link]]]
    if body == _ROOT:
        return [*bones, *bones[0].parent_recursive]
    while (link := ragdoll.parents[link]) not in ragdoll.body_links:
        bones.append(pose_bones[ragdoll.names[link]])
    return bones


def _body_of(performer: SimulatedObject, bone_name: str) -> int:
    """Return the body that a bone is part of, or the root if there is no such bone."""
    is_bone = performer.is_character and bone_name in performer.target.data.bones
    return bodies_of(performer, [bone_name])[0] if is_bone else _ROOT


def bodies_of(performer: SimulatedObject, bone_names: Sequence[str]) -> list[int]:
    """Return for each bone its own body, or that of its nearest ancestor with one, or else the root."""
    target = performer.target
    ragdoll = performer.ragdoll
    bodies = {ragdoll.name_of(body): body for body in range(len(ragdoll.bodies))}
    # Rigify's controls and deforming bones are not under the skeleton bones that they go with.
    skeleton_bones = (
        rigify.skeleton_bones_by_control(target) | rigify.skeleton_bones_by_deformer(target)
        if rigify.is_generated(target)
        else {}
    )

    def nearest_body(bone: Any) -> int:
        names = (ancestor.name for ancestor in (bone, *bone.parent_recursive))
        return next((bodies[name] for name in names if name in bodies), _ROOT)

    return [nearest_body(target.data.bones[skeleton_bones.get(name, name)]) for name in bone_names]
