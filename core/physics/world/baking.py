"""Baking a world: simulating everything in it together, and returning motions for bones and clips for meshes.

An actor is a character or a prop, and its links are the bones that a bake keys. A clip is the shape keys or
bones that play a soft body's motion.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...runtime import progress
from ..locomotion.goals import Goal
from ..rigid.actor import Environment
from ..soft import loops
from ..soft.body import Deformable
from .reaching import bake_with_nets
from .settings import WorldBakeSettings
from .setup import WorldBake, WorldSetup
from .ties import follow_actors, shift_of, shifted
from .world import World

if TYPE_CHECKING:
    from ..rigid.animated import AnimatedSimulation
    from ..soft.baking import SoftBake

# The progress bar's fractions at which the world is built, and at which it has been simulated
_BUILT, _SIMULATED = 0.12, 0.9
_WARM_UP_FPS = 240  # A short frame needs few substeps.


def bake_world(setup: WorldSetup, settings: WorldBakeSettings) -> WorldBake:
    """Return the motion of everything in the setup.

    The actors' motions are as long as their animation, which for a loop includes the frames after its end.
    """
    if setup.nets:
        return bake_with_nets(setup, lambda with_spans: bake_world(replace(with_spans, nets=()), settings))
    result = WorldBake()
    if settings.loop and setup.actors:
        from ..rigid.loops import with_repeated_animation

        actors = [
            actor if index in setup.goals else with_repeated_animation(actor, setup.frames)
            for index, actor in enumerate(setup.actors)
        ]
        setup = replace(setup, actors=actors)
    with progress.stage("Building the world", 0, _BUILT):
        animated = _animate(setup, result) if setup.actors else None
        starts = [actor.lead[1] for actor in setup.actors]
        stances = (
            {index: animated.rigid_model.actors[index].lead[1] for index in setup.goals} if animated else {}
        )
        soft: SoftBake | None = None
        if setup.soft_bodies:
            from ..soft import baking as soft_baking  # The solvers are imported late, as in `World`.

            placed = [
                shifted(body, shift_of(body, starts, stances)) if isinstance(body, Deformable) else body
                for body in setup.soft_bodies
            ]
            soft = soft_baking.SoftBake(placed, setup.frames, setup.environment.fps, settings)
        bodies = soft.simulated if soft else ()
        environment = animated.environment if animated else setup.environment  # Walkers may add a floor.
        world = World(animated.simulation if animated else None, bodies, environment, setup.waters)
    frames = setup.frames + loops.overrun(setup.frames, settings.loop)
    if animated:
        frames = len(setup.actors[0].animation)
    record = soft.recorder(world.soft, frames) if soft and world.soft else None

    with progress.stage("Simulating", _BUILT, _SIMULATED):
        if animated:
            from ..rigid.baking import simulate_motions

            blends = replace(settings, blend_out=0) if settings.loop else settings  # A loop has no end.
            motions = simulate_motions(animated, blends, reposed=list(setup.goals), on_frame=record)
            # Feet that were added for a walk have no bones to key.
            pairs = zip(motions, setup.actors, strict=True)
            result.motions = [motion[:, : len(actor.ragdoll.names)] for motion, actor in pairs]
            result.hits, result.notes = animated.hits, animated.notes
        elif record:
            for frame in range(1, frames):
                world.step()
                record(frame)
                progress.advance(frame / frames)
    simulated = result.motions
    if settings.loop and animated:
        from ..rigid.loops import looped, notes_on_loops

        result.notes += notes_on_loops(setup.actors, simulated, setup.frames)
        result.motions = [looped(*pair, setup.frames) for pair in zip(setup.actors, simulated, strict=True)]
    if soft:
        with progress.stage("Storing", _SIMULATED, 1):
            result.clips, notes = soft.clips(
                lambda body: follow_actors(body, simulated, starts, shift_of(body, starts, stances)),
                lambda body: follow_actors(body, result.motions, starts, shift_of(body, starts, stances)),
            )
        result.notes += notes
    return result


def _animate(setup: WorldSetup, result: WorldBake) -> "AnimatedSimulation":
    """Return the actors' simulation, which adds the walkers' footfalls and falls to `result` as it runs."""
    if not setup.goals:
        from ..rigid.animated import AnimatedSimulation

        return AnimatedSimulation(setup.actors, setup.environment)
    from ..locomotion.baking import WalkSimulation

    walk = WalkSimulation(setup.actors, setup.goals, setup.environment, setup.soft_bodies)
    result.footfalls, result.falls = walk.footfalls, walk.falls
    return walk


def warm_up_soft_bodies() -> None:
    """Load the libraries, and the kernels that every soft body needs."""
    from ..soft.baking import warm_up_body

    bake_world(WorldSetup(Environment(1, _WARM_UP_FPS), 2, soft_bodies=[warm_up_body()]), WorldBakeSettings())


def warm_up_walks() -> None:
    """Load the libraries and the kernels, by baking three frames of the mannequin on a path."""
    from ..locomotion import mannequin

    goal = Goal(line=np.eye(3) * 9)  # three points, 9 m out along each axis
    setup = WorldSetup(Environment(1, _WARM_UP_FPS), 3, [mannequin.actor(frames=3)], {0: goal})
    bake_world(setup, WorldBakeSettings())
