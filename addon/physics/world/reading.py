"""The one reader of the scene, which plays it once and returns the world as arrays.

The current frame, the objects' actions and their soft bakes are put back afterwards. A performer is a
character or a prop as it was read, and its `target` is the Blender object. An actor is the same thing as the
simulation takes it. A part notes how a soft body was read. Notes are warnings for the user.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Actor, Environment
from ....core.physics.soft import loops
from ....core.physics.soft.body import Cloth, Deformable, Rope
from ....core.physics.world.settings import WorldBakeSettings
from ....core.physics.world.setup import WorldSetup
from ....core.runtime.errors import RidgeliftError
from ....core.sports.flight.settings import wind_of
from ...runtime.transaction import Transaction
from ...scene import timeline, visibility
from ...scene.animated_colliders import ColliderSampler, restoring_frame
from ..force_fields import FieldSampler
from ..rigid import bake_actions, bone_controls, channels, restarts, retiming, sampling
from ..rigid.cannons import CannonSampler
from ..rigid.goals import GoalSampler
from ..rigid.pushes import PushSampler
from ..rigid.simulated_objects import SimulatedObject
from ..skeleton import attachments
from ..soft import fastening, followers, originals, resuming, site_nets
from ..soft.reading import Part, SoftSampler
from . import ties
from .selections import Selection, is_rider

_MIN_INDENTER_RADIUS = 0.015  # m. No cage is made finer for the sake of gravel.


@dataclass
class SceneReading:
    """A world, and what writing its bake needs. It holds no Blender data, which may change during a bake."""

    setup: WorldSetup
    frames: range  # that are keyed
    performers: list[SimulatedObject]  # in the order of the actors
    parts: list[Part]  # in the order of the soft bodies
    notes: list[str]
    riders: list[int]  # the session_uids of the soft bodies that are baked afterwards, on the new motion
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
        earlier_start, soft_start = _carry_on(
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
        riders = {body for body in selection.soft_bodies if is_rider(body, targets)}
        soft = SoftSampler(
            context,
            changes,
            [body for body in selection.soft_bodies if body not in riders],
            soft_start,
            pasts,
        )
        goals = {
            targets.index(walker): GoalSampler(context, walker, targets, speed)
            for walker in selection.walkers
        }
        setup, notes = _play(context, performers, goals, soft, frames, settings, is_live)
    rider_uids = [body.session_uid for body in selection.soft_bodies if body in riders]
    return SceneReading(setup, frames, performers, soft.parts, notes, rider_uids, earlier_start)


def _without_nets(selection: Selection) -> Selection:
    """Return a selection without any bakes of a piste's nets, whose spans the simulation itself chooses."""
    nets = list(filter(site_nets.is_net, selection.soft_bodies))
    if nets and len(nets) == len(selection.objects):
        raise RidgeliftError(f"{nets[0].name} is baked with what falls into it: select that")
    return replace(selection, soft_bodies=[each for each in selection.soft_bodies if each not in nets])


def _carry_on(
    scene: Any,
    performers: Sequence[SimulatedObject],
    soft_bodies: Sequence[Any],
    start: int,
    from_here: bool | None,
    settings: WorldBakeSettings,
) -> tuple[int | None, int]:
    """Return the first frame of the earlier bakes if they are carried on, and that of the new soft clips.

    Performers whose earlier bakes are dropped are marked as retimed.
    """
    if settings.loop and from_here is None:
        from_here = False
    earlier_start = retiming.retime_or_carry_on(scene, performers, start, from_here)
    soft_start = min(resuming.first_frames(soft_bodies), default=start)
    if from_here is None:
        is_dropped = any(performer.is_retimed for performer in performers)
        from_here = earlier_start is not None or (
            not is_dropped and soft_start <= timeline.first_frame(scene)
        )
    if not from_here or soft_start >= start:
        soft_start = start
    elif earlier_start is None or soft_start < earlier_start:
        earlier_start = soft_start
    if settings.loop and earlier_start is not None:
        raise RidgeliftError("a loop changes its first frames, so it cannot go on from a bake: turn off Loop")
    return earlier_start, soft_start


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
    surroundings = _SurroundingsSampler(context, targets)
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
        for body, target in zip(bodies, soft.targets, strict=True):
            body.carrier = _carrier_of(target, performers, targets)
            if performers and isinstance(body, Deformable):
                ties.tie(context, target, body, performers, posed, targets)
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


def _carrier_of(
    body: Any, performers: Sequence[SimulatedObject], targets: list[Any]
) -> tuple[int, int] | None:
    """Return the actor and the link that move a soft body's object, or None if no simulated thing does."""
    holder, bone = attachments.holder_of(body, targets, by_modifiers=False) or (None, "")
    if not holder:
        return None
    index = targets.index(holder)
    performer = performers[index]
    if not performer.is_character:
        return index, 0
    if bone not in holder.data.bones:
        return None  # A bake keys the bones, and leaves the armature's object where it is.
    (rigid_body,) = bone_controls.bodies_of(performer, [bone])
    return index, performer.ragdoll.bodies[rigid_body].link


class _SurroundingsSampler:
    """Reads the wind, force fields, pushes and cannons at each frame, and which props are hidden."""

    def __init__(self, context: Any, targets: list[Any]) -> None:
        """`targets` are the simulated characters and props."""
        self._scene = context.scene
        self._targets = targets
        self._pushes = PushSampler(context)
        self._fields = FieldSampler(context)
        self._cannons = CannonSampler.all_of(context, targets)
        self._winds: list[tuple[float, float, float]] = []
        props = (target for target in targets if target.type != "ARMATURE")
        # Of the objects whose visibility is keyed: the keyed properties, and if they hide it at each frame.
        self._switches = {
            target: keyed
            for target in (*props, *self._pushes.arrows)
            if (keyed := visibility.keyed_switches(target))
        }
        self._hidden: dict[Any, list[bool]] = {target: [] for target in self._switches}

    @property
    def is_animated(self) -> bool:
        """Whether any of it may change from frame to frame."""
        return bool(self._scene.animation_data or self._pushes.arrows or self._fields.objects)

    def sample(self) -> None:
        """Record all of it at the current frame."""
        values = self._scene.ridgelift
        self._winds.append((*wind_of(values.wind_speed, values.wind_from), 0))
        self._fields.sample()
        self._pushes.sample()
        for cannon in self._cannons:
            cannon.sample()
        for target, flags in self._hidden.items():
            flags.append(visibility.is_hidden(target, self._switches[target]))

    def added_to(self, environment: Environment) -> Environment:
        """Return the environment with all that was recorded."""
        hidden = self._hidden
        return replace(
            environment,
            pushes=self._pushes.pushes(hidden),
            winds=np.array(self._winds, float),
            fields=self._fields.fields(),
            cannons=[cannon.cannon() for cannon in self._cannons],
            hidden={
                index: np.array(hidden[each]) for index, each in enumerate(self._targets) if each in hidden
            },
        )
