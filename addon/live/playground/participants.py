"""Finding the objects that take part in the playground, and reading them without changing the scene.

A performer is a character or a loose prop, which is a rigid object that is free to move. An actor is a
performer as the simulation's arrays. A walker is a character that can walk to a goal. A jelly is a soft body,
and a toy is a ready-made object such as a ramp. A ragdoll's links are its bones, of which some have a rigid
body.
"""

from dataclasses import dataclass
from typing import Any, Self

from ....core.physics.collision.animation import Loop
from ....core.physics.locomotion import biped
from ....core.physics.soft.body import Deformable
from ....core.physics.world.settings import WorldBakeSettings
from ....core.runtime.errors import RidgeliftError
from ....core.session.playground.setup import PlaygroundSetup
from ...physics import toys
from ...physics.rigid import cannons, channels, selection
from ...physics.rigid.simulated_objects import SimulatedObject
from ...physics.skeleton import attachments
from ...physics.soft import reading, site_nets, stand_ins
from ...physics.world.reading import read
from ...physics.world.selections import Selection
from ...runtime.overrides import all_overridden
from ...scene import colliders
from ..animation import SampledAnimation


@dataclass
class Participants:
    """The objects that move, in the order in which `setup` describes them to the simulation."""

    performers: list[SimulatedObject]
    soft_parts: list[reading.Part]
    pieces: list[int]  # the session_uids of the toys and of any apple
    setup: PlaygroundSetup
    notes: list[str]  # warnings for the user

    @classmethod
    def of(cls, context: Any, loop: Loop | None = None) -> Self:
        """Return the view layer's participants at the current frame. Other objects play through any loop."""
        rigs = characters(context)
        props = selection.loose_props(context)
        soft = soft_bodies(context)
        frame = context.scene.frame_current
        movable = _movable_toys(context, [*rigs, *props])
        # Each toy's own shape is read first. Toys are then left out of the fixed scenery.
        with all_overridden([each.ridgelift for each in movable], "collides", "ALWAYS"):
            shapes = [
                (toys.kind_of(each), colliders.gather(context, {each.session_uid})[0]) for each in movable
            ]
        played = _with_followers(
            context,
            [
                *rigs,
                *props,
                *soft,
                *map(stand_ins.settings_owner, soft),
                *movable,
                *toys.in_scene(context, "SHOT"),
            ],
        )
        sampled = SampledAnimation.of(context, loop, left_out=played)
        animated = [each for each in context.view_layer.objects if each.session_uid in sampled.uids]
        with all_overridden([each.ridgelift for each in (*movable, *animated)], "collides", "NEVER"):
            # These are the first and last frames to sample. A 0 would stand for the scene's own.
            span = WorldBakeSettings(frame or -1, frame + 1 or 1)
            scene = read(context, Selection(rigs, rigs, props, soft), span, is_live=True)
        world, simulated = scene.setup, scene.performers
        setup = PlaygroundSetup(
            world.actors,
            {index: goal for index, goal in world.goals.items() if _can_walk(simulated[index])},
            world.environment,
            shapes,
            [each for each in world.soft_bodies if isinstance(each, Deformable)],
            world.waters,
            {index: _breakable_bodies(each, simulated[index]) for index, each in enumerate(rigs)},
            sampled.animation,
        )
        pieces = [each.session_uid for each in (*movable, *_apples(movable))]
        return cls(simulated, scene.parts, pieces, setup, sampled.notes)


def characters(context: Any) -> list[Any]:
    """Return every armature that deforms a visible mesh."""
    return selection.rigs_among(
        each for each in context.view_layer.objects if each.type == "MESH" and each.visible_get()
    )


def soft_bodies(context: Any) -> list[Any]:
    """Return the visible jellies, cloths and ropes, sorted by name. A baked curve's mesh takes its place.

    A mesh or a curve counts once it has been baked as a soft body, or has a soft-body setting of its own.
    """
    marked = {
        stand_ins.holder_of(each)
        for each in context.view_layer.objects
        if reading.is_marked(each) and each.visible_get()
    }
    return sorted(filter(_can_be_soft, marked), key=lambda each: each.name)


def _can_be_soft(target: Any) -> bool:
    """Return whether a marked object is played with, and is no wobble, prop, skin or part of a site."""
    source = stand_ins.source_of(target) or target
    if source.type == "MESH" and (stand_ins.is_source(source) or site_nets.is_net(source)):
        return False
    kind = reading.kind_of(target)
    is_skin = kind == "JELLY" and selection.rigs_among([target])
    return kind != "WOBBLE" and target.ridgelift_prop == "NONE" and not is_skin


def _with_followers(context: Any, targets: list[Any]) -> set[Any]:
    """Return some objects, and all those that they move."""
    return set(context.view_layer.objects).difference(attachments.apart_from(context, targets))


def _movable_toys(context: Any, bodies: list[Any]) -> list[Any]:
    """Return the toys that a hand can move, with the cannons last. A cannon's shots are among `bodies`."""
    others = [each for each in toys.in_scene(context, *toys.MOVABLE) if toys.kind_of(each) != "CANNON"]
    cannon_objects = [each.target for each in cannons.CannonSampler.all_of(context, bodies)]
    return [each for each in others + cannon_objects if not each.library and len(each.data.polygons)]


def _apples(movable: list[Any]) -> list[Any]:
    """Return a list with the apple of the first Apple Game among the toys, or an empty one."""
    platform = next((each for each in movable if toys.kind_of(each) == "PLATFORM"), None)
    if not platform:
        return []
    apples = [each for each in platform.children if toys.kind_of(each) == "APPLE"]
    if not apples:
        raise RidgeliftError(f"{platform.name} has lost its apple: add the Apple Game again")
    return apples[:1]


def _can_walk(performer: SimulatedObject) -> bool:
    """Return whether a character's ragdoll passes the checks for a biped, and its object is not mirrored."""
    try:
        biped.check(performer.ragdoll)
    except RidgeliftError:
        return False
    return not performer.target.matrix_world.is_negative


def _breakable_bodies(armature: Any, performer: SimulatedObject) -> list[int]:
    """Return the indices of the limbs that may come off: those whose bones are not Connected."""
    # For each bone that a bake keys, this has the index of the link that it poses.
    controls = channels.controls_of(armature, performer.ragdoll)
    fixed = {link for name, link in controls.items() if armature.data.bones[name].use_connect}
    # Body 0 is the root. A ragdoll with no `axes` is not a humanoid, and may lose any other body.
    limbs = "Thigh", "Shin", "Arm", "Forearm", "Head"
    return [
        index
        for index, body in enumerate(performer.ragdoll.bodies)
        if index and body.link not in fixed and (body.role.endswith(limbs) or performer.ragdoll.axes is None)
    ]
