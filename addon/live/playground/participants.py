"""What of a scene takes part in the playground. The scene is left as it was."""

from dataclasses import dataclass
from typing import Any, Self

from ....core.physics.locomotion import biped
from ....core.physics.skeleton.settings import BakeSettings
from ....core.physics.soft.body import SoftBody
from ....core.runtime.errors import RidgeliftError
from ....core.session.playground.setup import Yard
from ...physics import toys
from ...physics.rigid import cannons, channels, goals, performers, sampling
from ...physics.rigid.performers import SimulatedObject
from ...physics.soft import reading
from ...runtime.overrides import all_overridden
from ...scene import colliders, timeline


@dataclass
class Participants:
    performers: list[SimulatedObject]
    jellies: list[reading.Part]
    pieces: list[int]  # the session_uids of the toys and of any apple
    yard: Yard

    @classmethod
    def of(cls, context: Any) -> Self:
        rigs, props, jellies = characters(context), performers.loose_props(context), soft_bodies(context)
        cast, now = SimulatedObject.all_of(context, rigs, props), context.scene.frame_current
        walkers = {at: each for at, each in enumerate(rigs) if _can_walk(cast[at])}
        dispatchers = {at: goals.GoalSampler(context, each, [*rigs, *props]) for at, each in walkers.items()}
        armed = [each.target for each in cannons.CannonSampler.all_of(context, [*rigs, *props])]
        movable = [
            each for each in toys.in_scene(context, *toys.MOVABLE) if toys.kind_of(each) != "CANNON"
        ] + armed
        movable = [each for each in movable if not each.library and len(each.data.polygons)]
        with all_overridden([each.ridgelift for each in movable], "collides", "ALWAYS"):
            shapes = [
                (toys.kind_of(each), colliders.gather(context, {each.session_uid})[0]) for each in movable
            ]
        with all_overridden([each.ridgelift for each in (*movable, *jellies)], "collides", "NEVER"):
            span, notes = BakeSettings(now or -1, now + 1 or 1), [each.note for each in dispatchers.values()]
            shot = sampling.gather(context, cast, span, notes, needs_floor=False)
            shown = timeline.animation_frame(context.scene, now)
            soft = (
                reading.gather(context, jellies, range(shown, shown + 1), subdivide=True) if jellies else None
            )
        platforms = [each for each in movable if toys.kind_of(each) == "PLATFORM"][:1]
        apples = [
            each for platform in platforms for each in platform.children if toys.kind_of(each) == "APPLE"
        ]
        if platforms and not apples:
            raise RidgeliftError(f"{platforms[0].name} has lost its apple: add the Apple Game again")
        yard = Yard(
            shot.actors,
            {at: each.goal() for at, each in dispatchers.items()},
            shot.environment,
            shapes,
            [each for each in soft.bodies if isinstance(each, SoftBody)] if soft else [],
            soft.waters if soft else [],
            {at: _parting(each, cast[at]) for at, each in enumerate(rigs)},
        )
        return cls(
            cast, soft.parts if soft else [], [each.session_uid for each in (*movable, *apples[:1])], yard
        )


def characters(context: Any) -> list[Any]:
    """Every visible armature that deforms a mesh."""
    return performers.rigs_among(
        each for each in context.view_layer.objects if each.type == "MESH" and each.visible_get()
    )


def soft_bodies(context: Any) -> list[Any]:
    """Those that have been baked, or have a soft-body setting of their own."""
    marked = (each for each in context.view_layer.objects if reading.is_marked(each) and each.visible_get())
    loose = (each for each in marked if each.ridgelift_soft_kind == "JELLY" and each.ridgelift_prop == "NONE")
    return sorted((each for each in loose if not performers.rigs_among([each])), key=lambda each: each.name)


def _can_walk(performer: SimulatedObject) -> bool:
    try:
        biped.check(performer.ragdoll)
    except RidgeliftError:
        return False
    return not performer.target.matrix_world.is_negative


def _parting(armature: Any, performer: SimulatedObject) -> list[int]:
    """The limbs that a key can move off their parents."""
    controls = channels.controls_of(armature, performer.ragdoll)
    fixed = {link for name, link in controls.items() if armature.data.bones[name].use_connect}
    limbs = "Thigh", "Shin", "Arm", "Forearm", "Head"
    return [
        at
        for at, body in enumerate(performer.ragdoll.bodies)
        if at and body.link not in fixed and (body.role.endswith(limbs) or performer.ragdoll.axes is None)
    ]
