"""A simulation as the motion of bones."""

from collections.abc import Collection, Sequence

import numpy as np

from ...geometry.rotation_arrays import to_matrices
from ...runtime import progress
from ...runtime.arrays import Floats, Records
from ..collision.collider import StaticCollider
from ..skeleton.ragdoll import of_prop
from ..skeleton.settings import BakeSettings
from ..skeleton.shapes import SIGNS
from .actor import Actor, Environment
from .animated import AnimatedSimulation
from .blending import lift_out_of_ground
from .posing import Pose, simulated
from .state import SHOWN


def bake_ragdolls(
    actors: Sequence[Actor], stage: Environment, settings: BakeSettings
) -> tuple[tuple[list[Floats], list[list[float]]], list[str]]:
    """Each actor's links in the world, (frames, links, 4, 4), and the frames at which a hit felled it."""
    with progress.stage("Building colliders", 0, 0.15):
        play = AnimatedSimulation(actors, stage)
    return (motions_of(play, settings), play.hits), play.notes


def motions_of(play: AnimatedSimulation, settings: BakeSettings, fresh: Collection[int] = ()) -> list[Floats]:
    """Play it through. The `fresh` actors start in another pose, and fade in from their animation."""
    bodies, actors = play.rigid_model.bodies, play.rigid_model.actors
    states = np.empty((len(actors[0].animation), len(bodies)), SHOWN)
    with progress.stage("Simulating", 0.15, 0.95):
        for frame in play.frames():
            states[frame] = play.simulation.shown()
            if not frame % 12:
                progress.advance(frame / len(states))
    clips = []
    for number, actor in enumerate(actors):
        # A bake that carries on from an earlier one has nothing to fade from.
        is_fresh = number in fresh or np.allclose(actor.lead[1], actor.animation[0], atol=1e-4 * actor.size)
        own = states[:, play.rigid_model.span_of(number)]
        blend_in, frames = settings.blend_in * is_fresh, np.arange(len(states))
        clips.append(motion := motion_of(actor, own, blend_in, settings.blend_out))
        for blend in (frames[:blend_in][::-1], frames[len(frames) - settings.blend_out :]):
            if len(blend) > 1:
                lift_out_of_ground(play, number, motion, own["parent"][blend[0]] < 0, blend)
    return clips


def motion_of(actor: Actor, states: Records, blend_in: int = 0, blend_out: int = 0) -> Floats:
    """`states` are by frame and body."""
    wanted, start = Pose.of(actor.animation, actor), Pose.of(actor.lead[1:2], actor)
    turns = to_matrices(states["turn"]) @ actor.joint_frames.swapaxes(1, 2)
    pose = simulated(actor, wanted, start, states["place"], turns, states["strength"], states["parent"] < 0)
    return pose.faded(wanted, blend_in, blend_out).in_world(actor)


def warm_up_ragdolls() -> None:
    """Load the libraries and the kernels."""
    box = Actor.limp("", of_prop("", "BOX", SIGNS), np.tile(np.eye(4), (3, 1, 1, 1)), 3)
    bake_ragdolls(
        [box],
        Environment(1, 240, [StaticCollider(SIGNS - 9, np.array([[0, 1, 2]]), np.eye(4)[None])]),
        BakeSettings(),
    )
