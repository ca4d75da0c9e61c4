"""Loose props that hang on a walker's bone, such as a sword in a hand.

A prop's animation is sampled before the walk exists, so it cannot tell where the hand will be. The walk is
therefore simulated without these props, and Blender's own parenting carries them. If one is let go, a
second simulation drops it among the other actors, which play back their results from the first.

A performer is a character or a prop in a bake, whose `target` is the Blender object, and an actor is the same
thing as the simulation takes it. Its links are its keyed bones, and a motion is their world matrices,
(frames, links, 4, 4). Its `lead` is its pose a frame before the start, at it and a frame after. A body's
strength is 0 if it is limp, and ANIMATED if it plays its animation exactly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ....core import tasks
from ....core.physics.rigid.actor import ANIMATED, Actor
from ....core.physics.skeleton.settings import MotionSettings
from ....core.physics.soft.body import Tie
from ....core.physics.world.settings import WorldBakeSettings
from ....core.physics.world.setup import WorldSetup
from ....core.runtime.arrays import Floats
from ...runtime import jobs
from ..skeleton import attachments
from . import bake_actions, bone_controls
from .simulated_objects import SimulatedObject

_GRIP_TOLERANCE = 0.1  # A prop that is further from its place on the bone, in its own sizes, was dropped.


class CarriedProps:
    """The props that walkers hold at the start of a bake. All indices are into `performers`."""

    def __init__(self, performers: Sequence[SimulatedObject], setup: WorldSetup) -> None:
        """`setup` has an actor for each performer."""
        self._performers = performers
        self._setup = setup
        self._grips: dict[int, tuple[int, int]] = {}  # for each prop, the walker and the link that hold it
        for index, prop in enumerate(setup.actors):
            if prop.held_by is None or prop.held_by not in setup.goals or not prop.strengths[0].any():
                continue
            walker = performers[prop.held_by]
            # The name of the walker's bone that moves the prop, or ""
            _, bone = attachments.holder_of(performers[index].target, [walker.target]) or (None, "")
            if bone not in walker.target.data.bones:
                continue
            (body,) = bone_controls.bodies_of(walker, [bone])
            link = walker.ragdoll.bodies[body].link
            if _is_still_held(prop, setup.actors[prop.held_by], link):
                self._grips[index] = prop.held_by, link

    def setup_without(self) -> WorldSetup:
        """Return the world for the walk itself, in which the carried props are hidden.

        A soft body that is tied or parented to one of them follows the walker's link instead.
        """
        environment = self._setup.environment
        carried = {index: np.ones(len(self._setup.actors[index].animation), bool) for index in self._grips}
        environment = replace(environment, hidden={**environment.hidden, **carried})
        bodies = [
            replace(
                body,
                ties=[Tie(tie.vertices, *self._mover(tie.actor, tie.link)) for tie in body.ties],
                carrier=body.carrier and self._mover(*body.carrier),
            )
            if carried
            else body
            for body in self._setup.soft_bodies
        ]
        return replace(self._setup, environment=environment, soft_bodies=bodies)

    def _mover(self, actor: int, link: int) -> tuple[int, int]:
        """Return the walker and the link that hold a carried prop, or else the same actor and link."""
        return self._grips.get(actor, (actor, link))

    def add_to(
        self, motions: Sequence[Floats], falls: Mapping[int, int], settings: WorldBakeSettings
    ) -> dict[int, Floats]:
        """Return the motions to key, by index, given the walk's motions and when walkers fell.

        A prop that is held throughout is left out, unless it has earlier keys that must be continued. `falls`
        has frames that are counted from 0. If a prop is dropped, this waits for a second simulation in the
        worker process.
        """
        carried = {index: self._following_walk(index, motions, falls) for index in self._grips}
        result = dict(enumerate(motions)) | {index: prop.animation for index, prop in carried.items()}
        dropped = [index for index, prop in carried.items() if (prop.strengths != ANIMATED).any()]
        if dropped:
            actors = [
                carried[index] if index in carried else _played_back(actor, motions[index])
                for index, actor in enumerate(self._setup.actors)
            ]
            environment = replace(self._setup.environment, cannons=())
            setup = WorldSetup(environment, self._setup.frames, actors)
            simulated = jobs.Job(tasks.bake_world, setup, settings).result().motions
            result |= {index: simulated[index] for index in dropped}
        for index in carried.keys() - dropped:
            if not bake_actions.has_keys_before(
                self._performers[index].target, self._setup.environment.first_frame
            ):
                del result[index]
        return result

    def _following_walk(self, index: int, motions: Sequence[Floats], falls: Mapping[int, int]) -> Actor:
        """Return a prop whose animation goes with the walker's bone, and which is limp after a fall."""
        holder, link = self._grips[index]
        prop, walker = self._setup.actors[index], self._setup.actors[holder]
        shift = motions[holder][:, link] @ np.linalg.inv(walker.animation[:, link])
        animation = shift[:, None] @ prop.animation
        strengths = prop.strengths.copy()
        if holder in falls:
            strengths[falls[holder] :] = 0
        return replace(
            prop, animation=animation, lead=animation[[0, 0, 1]], strengths=strengths, held_by=None
        )


def _is_still_held(prop: Actor, walker: Actor, link: int) -> bool:
    """Return whether the prop starts where its animation has it on the link, and was not dropped before."""
    shown = np.linalg.inv(walker.lead[1, link]) @ prop.lead[1, 0]
    animated = np.linalg.inv(walker.animation[0, link]) @ prop.animation[0, 0]
    offset = walker.lead[1, link] @ (shown - animated)[:, 3]
    return bool(np.linalg.norm(offset) < _GRIP_TOLERANCE * prop.size)


def _played_back(actor: Actor, motion: Floats) -> Actor:
    """Return an actor that plays this motion exactly, whatever hits it."""
    return replace(
        actor,
        animation=motion,
        lead=motion[[0, 0, 1]],
        strengths=np.full_like(actor.strengths, ANIMATED),
        pinned=np.zeros_like(actor.pinned),
        carriers={},
        grips={},
        held_by=None,
        time_since_knockdown=None,
        motion=MotionSettings(),
    )
