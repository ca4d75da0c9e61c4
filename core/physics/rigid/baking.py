"""Baking a rigid-body simulation to the motion of bones.

An actor is a ragdoll or a prop, and its links are the bones that a bake keys. A snapshot is a body's
position, rotation, parent and strength (how firmly it follows its animation) at one frame. An actor's
`lead[1]` is its pose at the start.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from ...geometry.rotation_arrays import to_matrices
from ...runtime import progress
from ...runtime.arrays import Floats, Records
from ..collision.collider import StaticCollider
from ..skeleton.ragdoll import of_prop
from ..skeleton.settings import BakeSettings
from ..skeleton.shapes import CUBE_CORNERS
from .actor import Actor, Environment
from .animated import AnimatedSimulation
from .blending import lift_out_of_ground
from .chains.baking import swing_chains
from .posing import Pose, simulated_pose
from .state import BodySnapshot

BUILT, _SIMULATED = 0.15, 0.95  # how full the progress bar is after each stage
_FRAMES_PER_REPORT = 12
_SAME_POSE = 1e-4  # of an actor's size


def bake_ragdolls(
    actors: Sequence[Actor], environment: Environment, settings: BakeSettings
) -> tuple[tuple[list[Floats], list[list[float]]], list[str]]:
    """Return ((motions, hits), notes).

    For each actor, the motion is its links' world matrices, (frames, links, 4, 4), and the hits are the
    frames at which it was knocked down. The notes are for the user.
    """
    with progress.stage("Building colliders", 0, BUILT):
        animated = AnimatedSimulation(actors, environment)
    return (simulate_motions(animated, settings), animated.hits), animated.notes


def simulate_motions(
    animated: AnimatedSimulation,
    settings: BakeSettings,
    reposed: Collection[int] = (),
    on_frame: Callable[[int], None] | None = None,
) -> list[Floats]:
    """Run the simulation to its end, and return each actor's world matrices, (frames, links, 4, 4).

    The `reposed` actors start in another pose than their animation's, and still blend in from it. `on_frame`
    is called with each frame's index, once the simulation has reached that frame.
    """
    actors = animated.rigid_model.actors
    snapshots = np.empty((len(actors[0].animation), len(animated.rigid_model.bodies)), BodySnapshot.dtype)
    with progress.stage("Simulating", BUILT, _SIMULATED):
        for frame in animated.frames():
            snapshots[frame] = animated.simulation.shown()  # a snapshot of each body
            if on_frame:
                on_frame(frame)
            if not frame % _FRAMES_PER_REPORT:
                progress.advance(frame / len(snapshots))
    frames = np.arange(len(snapshots))
    motions = []
    for index, actor in enumerate(actors):
        # A bake that carries on from an earlier one has nothing to blend in from.
        is_fresh = index in reposed or np.allclose(
            actor.lead[1], actor.animation[0], atol=_SAME_POSE * actor.size
        )
        blend_in = settings.blend_in if is_fresh else 0
        bodies = snapshots[:, animated.rigid_model.span_of(index)]
        motion = motion_of(actor, bodies, blend_in, settings.blend_out)
        # The frames of each blend run from the simulation's end to the animation's. `motion` is raised in
        # place.
        for blend in (frames[:blend_in][::-1], frames[len(frames) - settings.blend_out :]):
            if len(blend) > 1:
                lift_out_of_ground(animated, index, motion, bodies["parent"][blend[0]] < 0, blend)
        motions.append(motion)
    if any(actor.ragdoll.chains for actor in actors):
        by_actor = [snapshots[:, animated.rigid_model.span_of(index)] for index in range(len(actors))]
        with progress.stage("Swinging bone chains", _SIMULATED, 1):
            swing_chains(
                actors,
                motions,
                by_actor,
                animated.environment,
                animated.simulation.colliders,
                settings,
                reposed,
            )
    return motions


def motion_of(actor: Actor, snapshots: Records, blend_in: int = 0, blend_out: int = 0) -> Floats:
    """Return the links' world matrices, (frames, links, 4, 4), given a `BodySnapshot` by frame and body.

    The first `blend_in` and the last `blend_out` frames are blended with the actor's animation.
    """
    animation = Pose.of(actor.animation, actor)  # A `Pose` has each link's transform in its parent.
    start = Pose.of(actor.lead[1:2], actor)
    rotations = to_matrices(snapshots["rotation"]) @ actor.joint_frames.swapaxes(1, 2)
    is_root = snapshots["parent"] < 0
    pose = simulated_pose(
        actor, animation, start, snapshots["position"], rotations, snapshots["strength"], is_root
    )
    return pose.blend_ends(animation, blend_in, blend_out).in_world(actor)


def warm_up_ragdolls() -> None:
    """Load the libraries and the kernels, by baking three frames of a box far from a triangle."""
    box = Actor.limp("", of_prop("", "BOX", CUBE_CORNERS), lead=np.tile(np.eye(4), (3, 1, 1, 1)), frames=3)
    far_corners = CUBE_CORNERS - 9
    triangle = StaticCollider(far_corners, np.array([[0, 1, 2]]), np.eye(4)[None])
    bake_ragdolls([box], Environment(first_frame=1, fps=240, static_colliders=[triangle]), BakeSettings())
