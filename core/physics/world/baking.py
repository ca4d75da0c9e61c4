"""Baking a world: simulating everything in it together, and returning motions for bones and clips for meshes.

An actor is a character or a prop, and its links are the bones that a bake keys. A clip is the shape keys or
bones that play a soft body's motion.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...runtime import progress
from ..rigid.actor import Environment
from ..skeleton.settings import BakeSettings
from ..soft import loops
from ..soft.body import Deformable, Water, Wobbler
from ..soft.clips import Clip
from ..soft.settings import SoftBakeSettings
from .setup import WorldBake, WorldSetup
from .ties import follow_actors
from .world import World

if TYPE_CHECKING:
    from ..rigid.animated import AnimatedSimulation
    from ..soft.baking import SoftBake

# The progress bar's fractions at which the world is built, and at which it has been simulated
_BUILT, _SIMULATED = 0.12, 0.9
_WARM_UP_FPS = 240  # A short frame needs few substeps.


def bake_world(setup: WorldSetup, settings: BakeSettings, soft_settings: SoftBakeSettings) -> WorldBake:
    """Return the motion of everything in the setup.

    The actors' motions are as long as their animation, which for a loop includes the frames after its end.
    """
    result = WorldBake()
    soft: SoftBake | None = None
    bodies: Sequence[Deformable] = ()
    if setup.soft_bodies:
        from ..soft import baking as soft_baking  # The solvers are imported late, as in `World`.

        soft = soft_baking.SoftBake(setup.soft_bodies, setup.frames, setup.environment.fps, soft_settings)
        bodies = soft.simulated
    with progress.stage("Building the world", 0, _BUILT):
        animated = _animate(setup, result) if setup.actors else None
        environment = animated.environment if animated else setup.environment  # Walkers may add a floor.
        world = World(animated.simulation if animated else None, bodies, environment, setup.waters)
    frames = setup.frames + loops.overrun(setup.frames, soft_settings.loop)
    if animated:
        frames = len(setup.actors[0].animation)
    record = soft.recorder(world.soft, frames) if soft and world.soft else None

    with progress.stage("Simulating", _BUILT, _SIMULATED):
        if animated:
            from ..rigid.baking import simulate_motions

            motions = simulate_motions(animated, settings, reposed=list(setup.goals), on_frame=record)
            # Feet that were added for a walk have no bones to key.
            pairs = zip(motions, setup.actors, strict=True)
            result.motions = [motion[:, : len(actor.ragdoll.names)] for motion, actor in pairs]
            result.hits, result.notes = animated.hits, animated.notes
        elif record:
            for frame in range(1, frames):
                world.step()
                record(frame)
                progress.advance(frame / frames)
    if soft:
        with progress.stage("Storing", _SIMULATED, 1):
            starts = [actor.lead[1] for actor in setup.actors]
            result.clips, notes = soft.clips(lambda body: follow_actors(body, result.motions, starts))
        result.notes += notes
    return result


def _animate(setup: WorldSetup, result: WorldBake) -> "AnimatedSimulation":
    """Return the actors' simulation, which adds the walkers' footfalls and falls to `result` as it runs."""
    if not setup.goals:
        from ..rigid.animated import AnimatedSimulation

        return AnimatedSimulation(setup.actors, setup.environment)
    from ..locomotion.baking import WalkSimulation

    walk = WalkSimulation(setup.actors, setup.goals, setup.environment)
    result.footfalls, result.falls = walk.footfalls, walk.falls
    return walk


def bake_soft_bodies(
    bodies: Sequence[Deformable | Wobbler],
    environment: Environment,
    waters: Sequence[Water],
    frames: int,
    settings: SoftBakeSettings,
) -> tuple[list[Clip], list[str]]:
    """Return a clip for each body of a world that has no actors, and notes for the user."""
    setup = WorldSetup(environment, frames, soft_bodies=bodies, waters=waters)
    result = bake_world(setup, BakeSettings(), settings)
    return result.clips, result.notes


def warm_up_soft_bodies() -> None:
    """Load the libraries, and the kernels that every soft body needs."""
    from ..soft.baking import warm_up_body

    bake_soft_bodies([warm_up_body()], Environment(1, _WARM_UP_FPS), [], 2, SoftBakeSettings())
