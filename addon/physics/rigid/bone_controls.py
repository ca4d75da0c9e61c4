"""What the user asks of a performer's bodies, frame by frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import ANIMATED, Actor
from ....core.physics.skeleton.settings import PREFIX, BulkSettings, MotionSettings, SurfaceSettings
from ....core.runtime.arrays import Floats
from ..skeleton import attachments, rigify
from . import takes
from .performers import SimulatedObject


class Director:
    def __init__(self, performer: SimulatedObject, cast: Sequence[SimulatedObject]) -> None:
        self._performer, self._target, doll = performer, performer.target, performer.ragdoll
        targets = [each.target for each in cast]
        bones = self._target.pose.bones if performer.shown_by else {}
        self._bones = [bones.get(doll.name_of(body)) for body in range(len(doll.bodies))]
        self._lineages = [_lineage(performer, body) for body in range(len(doll.bodies))]
        self._rows: list[tuple[Floats, float, Floats, list[bool]]] = []
        # A pin on a finger holds its hand.
        self._pins = [
            (_body_of(performer, each.name), each)
            for each in bones.values()
            if each.is_property_set("ridgelift_pinned")
        ]
        self._carriers: dict[int, tuple[Any, list[Floats]]] = {}
        self._grips: dict[int, tuple[int, int]] = {}
        for body, bone in self._pins:
            carrier = bone.ridgelift_pin_to
            if holder := carrier and (
                (carrier, "") if carrier in targets else attachments.holder_of(carrier, targets)
            ):
                number = targets.index(holder[0])
                self._grips[body] = number, _body_of(cast[number], holder[1])
            elif carrier:
                self._carriers[body] = carrier, []
        holder = None if performer.shown_by else attachments.holder_of(self._target, targets)
        self._held_by = targets.index(holder[0]) if holder else None

    def note(self) -> None:
        """At the present frame."""
        target, bodies = self._target, self._performer.ragdoll.bodies
        overrides: list[str | None] = []
        strengths, pinned = np.zeros((2, len(bodies)))
        for index, (body, bone) in enumerate(zip(bodies, self._bones, strict=True)):
            chosen = (each.ridgelift_motion for each in self._lineages[index])
            inherited = overrides[body.parent] if index else None
            overrides.append(next((each for each in chosen if each != "PARENT"), inherited))
            motion = overrides[-1] or target.ridgelift_motion
            if motion == "FOLLOW":
                strengths[index] = target.ridgelift_strength * (bone.ridgelift_strength if bone else 1)
            elif motion == "ANIMATED":
                strengths[index] = ANIMATED
        for index, bone in self._pins:
            pinned[index] += bone.ridgelift_pinned
        for carrier, series in self._carriers.values():
            series.append(self._performer.in_metres(np.array(carrier.matrix_world)))
        self._rows.append(
            (strengths, target.ridgelift_stay, pinned, [each is not None for each in overrides])
        )

    def actor(self, start: int, fps: float) -> Actor:
        """The performer's samples begin a frame before `start`, and the notes at it."""
        performer, record = self._performer, takes.record_of(self._target)
        animation = performer.links_in(performer.source or performer.samples, start - 1)
        carries_on = record and record["start"] < start
        strengths, stay, pinned, overridden = map(np.array, zip(*self._rows, strict=True))
        hits = takes.hits_before(self._target, start)
        return Actor(
            performer.name,
            performer.ragdoll,
            animation[1:],
            performer.links_in(performer.samples[:3], start - 1) if carries_on else animation[:3],
            strengths,
            stay,
            pinned > 0,
            {body: np.array(series) for body, (_, series) in self._carriers.items()},
            self._grips,
            self._held_by,
            (start - hits[-1]) / fps if hits else None,
            MotionSettings.taken_from(self._target, PREFIX),
            BulkSettings.taken_from(self._target, PREFIX),
            SurfaceSettings.taken_from(self._target, PREFIX),
            overridden,
        )


def _lineage(performer: SimulatedObject, body: int) -> list[Any]:
    """Return a body's pose bone, and then the bones above it that have no body, such as a collarbone."""
    if not performer.shown_by:
        return []
    doll, bones = performer.ragdoll, performer.target.pose.bones
    link = doll.bodies[body].link
    lineage = [bones[doll.names[link]]]
    if not body:
        return [*lineage, *lineage[0].parent_recursive]
    while (link := doll.parents[link]) not in doll.body_links:
        lineage.append(bones[doll.names[link]])
    return lineage


def _body_of(performer: SimulatedObject, bone_name: str) -> int:
    is_bone = performer.shown_by and bone_name in performer.target.data.bones
    return bodies_of(performer, [bone_name])[0] if is_bone else 0


def bodies_of(performer: SimulatedObject, names: Sequence[str]) -> list[int]:
    """The one that each bone is part of, or else the root."""
    target, doll = performer.target, performer.ragdoll
    bodies = {doll.name_of(body): body for body in range(len(doll.bodies))}
    movers = rigify.steered(target) | rigify.movers(target) if rigify.made(target) else {}
    bones = (target.data.bones[movers.get(name, name)] for name in names)
    return [
        next((bodies[each.name] for each in (bone, *bone.parent_recursive) if each.name in bodies), 0)
        for bone in bones
    ]
