"""Seamless loops of rigid motion: the simulation runs on past the end, and the start fades in from that.

An actor is a character or a prop. Its motion is the world matrices of its keyed bones, (frames, links, 4, 4).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...runtime.arrays import Floats
from .actor import Actor
from .posing import Pose

_FAR_DRIFT = 2  # of an actor's sizes, between the start and the end of a loop


def with_repeated_animation(actor: Actor, frames: int) -> Actor:
    """Return the actor with its animation starting again after `frames`, if only its chains are simulated.

    The fade then closes the loop of its chains, and leaves the rest of it as it was animated.
    """
    if not actor.swings_only_chains(actor.strengths):
        return actor
    return replace(actor, animation=actor.animation[np.arange(len(actor.animation)) % frames])


def looped(actor: Actor, motion: Floats, frames: int) -> Floats:
    """Return the motion with its start faded in from what follows its first `frames` frames.

    The fade is of each joint's rotation, so bones keep their lengths.
    """
    overrun = len(motion) - frames
    start = Pose.of(motion[:overrun], actor).blend_ends(Pose.of(motion[frames:], actor), overrun, 0)
    return np.concatenate([start.in_world(actor), motion[overrun:]])


def notes_on_loops(actors: Sequence[Actor], motions: Sequence[Floats], frames: int) -> Iterator[str]:
    """Yield a warning if some actors end far from their starts."""
    far = [
        actor.name
        for actor, motion in zip(actors, motions, strict=True)
        if np.linalg.norm(motion[frames, 0, :3, 3] - motion[0, 0, :3, 3]) > _FAR_DRIFT * actor.size
    ]
    if far:
        others = f", like {len(far) - 1} more" if len(far) > 1 else ""
        yield f"{far[0]} ends far from its start{others}, so its loop begins by gliding back"
