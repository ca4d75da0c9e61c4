"""The one reader of the scene, which plays it once and returns the world as arrays.

The current frame, the objects' actions and their soft bakes are put back afterwards. A performer is a
character or a prop as it was read, and its `target` is the Blender object. An actor is the same thing as the
simulation takes it. A part notes how a soft body was read. Notes are warnings for the user.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Actor
from ....core.physics.soft import loops
from ....core.physics.soft.body import Cloth, Deformable, Rope
from ....core.physics.world.settings import WorldBakeSettings
from ....core.physics.world.setup import WorldSetup
from ....core.runtime.errors import RidgeliftError
from ...runtime.transaction import Transaction
from ...scene.animated_colliders import ColliderSampler, restoring_frame
from ..rigid import bake_actions, bone_controls, channels, restarts, sampling
from ..rigid.goals import GoalSampler
from ..rigid.simulated_objects import SimulatedObject
from ..soft import fastening, followers, originals, resuming, site_nets
from ..soft.reading import Part, SoftSampler
from . import carrying_on, ties
from .selections import Selection, needs_second_pass
from .surroundings import SurroundingsSampler

_MIN_INDENTER_RADIUS = 0.015  # m. No cage is made finer for the sake of gravel.


@dataclass
class SceneReading:
    """A world, and what writing its bake needs. It holds no Blender data, which may change during a bake."""

    setup: WorldSetup
    frames: range  # that are keyed
    performers: list[SimulatedObject]  # in the order of the actors
    parts: list[Part]  # in the order of the soft bodies
    notes: list[str]
    deferred: list[int]  # the session_uids of the soft bodies that a second pass bakes on the new motion
    earlier_start: int | None  # the first frame of the bake that this one carries on from


def read(
    context: Any,
    selection: Selection,
    settings: WorldBakeSettings,
    from_here: bool | None = False,
    speed: float | None = None,
    is_live: bool = False,
) -> SceneReading:
    """Return the world in which the selection is simulated.

    `from_here` says whether bakes that began before Start are carried on or dropped. If it is None, one that
    began at the scene's first frame is carried on. A `speed` in m/s overrides the walkers' own. In a world
    that `is_live`, rigid bodies start as they are shown, and soft bodies from their originals.

    Earlier rigid bakes are first updated, for good, with renamed bones and with the user's unkeyed moves.
    """
    scene = context.scene
    frames = sampling.frames_of(scene, settings)
    selection = _without_nets(selection)
    with followers.unbaked(context, selection.characters, selection.soft_bodies):
        # A soft bake has replaced the skin to which a ragdoll is fitted.
        performers = SimulatedObject.all_of(context, list(selection.characters), list(selection.props))
    targets = [performer.target for performer in performers]
    for performer, target in zip(performers, targets, strict=True):
        channels.check_breakable(target, performer.ragdoll)
    carried_on = [*selection.soft_bodies, *filter(site_nets.is_net, followers.of(context, targets))]
    earlier_start, soft_start = None, frames.start
    if not is_live:
        earlier_start, soft_start = carrying_on.decide(
            scene, performers, carried_on, frames.start, from_here, settings
        )
    bake_actions.follow_renames(targets)
    restarts.adopt(context, performers, frames.start)

    retimed = [performer.target for performer in performers if performer.is_retimed]
    rewound = [*followers.of(context, selection.characters), *selection.soft_bodies]
    with ExitStack() as stack:
        if retimed or rewound or carried_on:
            stack.enter_context(restoring_frame(scene))
        pasts = resuming.read(context, carried_on, soft_start, frames.start)
        changes = stack.enter_context(Transaction())  # It is never committed.
        originals.undo_bakes(changes, rewound)
        for target in retimed:  # It drops its earlier bake, and plays the animation from before that.
            stack.enter_context(bake_actions.rewound(target))
        deferred = {body for body in selection.soft_bodies if needs_second_pass(body, targets)}
        soft = SoftSampler(
            context,
            changes,
            [body for body in selection.soft_bodies if body not in deferred],
            soft_start,
            pasts,
        )
        goals = {
            targets.index(walker): GoalSampler(context, walker, targets, speed)
            for walker in selection.walkers
        }
        setup, notes = _play(context, performers, goals, soft, frames, settings, is_live)
    deferred_uids = [body.session_uid for body in selection.soft_bodies if body in deferred]
    return SceneReading(setup, frames, performers, soft.parts, notes, deferred_uids, earlier_start)


def _without_nets(selection: Selection) -> Selection:
    """Return a selection without any bakes of a piste's nets, whose spans the simulation itself chooses."""
    nets = list(filter(site_nets.is_net, selection.soft_bodies))
    if nets and len(nets) == len(selection.objects):
        raise RidgeliftError(f"{nets[0].name} is baked with what falls into it: select that")
    return replace(selection, soft_bodies=[each for each in selection.soft_bodies if each not in nets])


def _play(
    context: Any,
    performers: list[SimulatedObject],
    goals: dict[int, GoalSampler],
    soft: SoftSampler,
    keyed: range,
    settings: WorldBakeSettings,
    is_live: bool,
) -> tuple[WorldSetup, list[str]]:
    """Return the world and notes, from one pass over the frames. This fills in the performers' samples."""
    scene = context.scene
    targets = [performer.target for performer in performers]
    # A loop is simulated past its end, and its start is faded in from there.
    frames = range(keyed.start, keyed.stop + loops.overrun(len(keyed), settings.loop))
    obstacles, notes = soft.obstacles(context, targets)
    surroundings = SurroundingsSampler(context, targets)
    with sampling.scrubbing(context, targets, spared=soft.targets):
        colliders = ColliderSampler.of(context, obstacles, frames)
        soft.begin(context, colliders)
        actor_samplers = [bone_controls.ActorSampler(performer, performers) for performer in performers]
        samplers: list[Any] = [*actor_samplers, *goals.values(), surroundings]
        is_changing = performers or colliders.tracked or soft.is_animated or surroundings.is_animated
        # For rigid bodies, the frame before gives the starting velocity.
        for frame in range(frames.start - bool(performers), frames.stop if is_changing else frames.start + 1):
            if frame != scene.frame_current:
                scene.frame_set(frame)
            for performer, target in zip(performers, targets, strict=True):
                performer.sample(target, performer.samples)
            if frame in frames:
                for sampler in samplers:
                    sampler.sample()
                soft.sample(context)
                colliders.sample(context)
        if performers:
            sampling.sample_around(context, performers, frames, settings)
        for performer in performers:
            # The samples are from the earlier bake, and are corrected for what the user has moved since.
            restarts.apply_to_samples(performer, frames.start)
        environment = surroundings.added_to(colliders.environment(scene, frames.start))
        actors = [sampler.actor(frames.start, environment.fps) for sampler in actor_samplers]
        holds_at_end = not (settings.loop or is_live)
        shots = {shot for cannon in environment.cannons for shot in cannon.shots}
        radius = _indenter_radius(
            each for index, each in enumerate(actors) if soft.targets and index not in shots
        )
        bodies = soft.bodies(context, settings.subdivide, holds_at_end, 0 if is_live else radius)
        posed = actors
        if any(body.start for body in bodies):  # Ties are found where the meshes are at rest.
            poses = (performer.links_now(context) for performer in performers)
            posed = [
                replace(actor, lead=np.array([pose] * 3)) for actor, pose in zip(actors, poses, strict=True)
            ]
        for body, target, part in zip(bodies, soft.targets, soft.parts, strict=True):
            body.carrier = ties.carrier_of(target, performers, targets)
            if performers and isinstance(body, Deformable):
                ties.tie(context, target, body, performers, posed, targets)
                part.tied_to = sorted({performers[tie.actor].uid for tie in body.ties})
            if isinstance(body, Cloth | Rope):
                notes += fastening.fasten(body, environment.static_colliders)
        nets = [
            site_nets.read(context, each, soft.pasts, targets)
            for each in obstacles
            if site_nets.collides(each)
        ]

    setup = WorldSetup(
        environment,
        len(keyed),
        actors,
        goals={index: sampler.goal() for index, sampler in goals.items()},
        soft_bodies=bodies,
        waters=soft.waters(),
        nets=[netting for netting in nets if len(netting.feet)],
    )
    notes += [note for performer in performers for note in performer.notes()]
    # Walkers get a floor of their own where there is none.
    tied = {tie.actor for body in bodies for tie in body.ties}
    animated = {index for index, actor in enumerate(actors) if actor.swings_only_chains(actor.strengths)}
    has_unpinned = any(isinstance(body, Deformable) and not body.weights_of("Pin").any() for body in bodies)
    will_fall = (len(performers) > len(tied | animated) and not goals) or (has_unpinned and not setup.waters)
    return setup, notes + colliders.notes(will_fall and any(environment.gravity))


def _indenter_radius(actors: Iterable[Actor]) -> float:
    """Return the radius in metres of the smallest prop or trunk that leaves a dent, or 0 if there is none."""
    radii = []
    for actor in actors:
        trunk = actor.shapes[np.argmax([body.mass_fraction for body in actor.ragdoll.bodies])]
        radii.append(float(np.median(trunk.extent)))  # A plank dents by its width, and not by its thickness.
    return min((radius for radius in radii if radius >= _MIN_INDENTER_RADIUS), default=0)
