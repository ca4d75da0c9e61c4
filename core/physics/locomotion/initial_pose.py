"""Standing a character up where it is, facing the way that it does."""

from dataclasses import replace

import numpy as np

from ...geometry.transforms import Z, decompose
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError, about
from ..collision.collider import StaticCollider
from ..rigid.actor import Actor
from ..skeleton.ragdoll import Ragdoll
from . import biped
from .pathfinding import heights
from .state_estimation import NO_GROUND, GroundProbe

_FURTHEST_DROP = 6.0  # of its size
_FLOOR = 1e4  # half its width, in its sizes


def upright(actor: Actor) -> Actor:
    """Ready to walk, and in the standing pose with its soles at the height that they would be unposed."""
    with about(actor.name):
        doll, links = biped.ready(actor.ragdoll), actor.lead[1]
        turn, scale = decompose(links[0])
        if scale < 0:
            raise RidgeliftError("it cannot walk with a negative scale: apply its scale first")
        overridden = np.broadcast_to(actor.overridden, actor.strengths.shape)
        strengths = actor.strengths * overridden
        _check_legs(actor.ragdoll, strengths)
    right, _, _ = (turn @ decompose(doll.rest[0])[0].T @ biped.axes_of(doll)).T
    pose = biped.standing(
        doll, float(scale / decompose(doll.rest[0])[1]), np.arctan2(right[1], right[0]), np.zeros(3)
    )
    pose[:, :3, 3] += links[0, :3, 3] - pose[0, :3, 3]
    _pose_as_animated(pose, actor, strengths[0] > 0)
    added = range(len(actor.ragdoll.names), len(doll.names))
    parents = [doll.parents[link] for link in added]
    feet = actor.animation[:, parents] @ np.linalg.inv(doll.rest[parents]) @ doll.rest[added]
    shins = [body.parent for body in doll.bodies[len(actor.ragdoll.bodies) :]]
    return replace(
        actor,
        ragdoll=doll,
        animation=np.concatenate([actor.animation, feet], axis=1),
        lead=np.array([pose] * 3),
        strengths=np.hstack([strengths, strengths[:, shins]]),
        overridden=np.hstack([overridden, overridden[:, shins]]),
        pinned=np.pad(actor.pinned, ((0, 0), (0, len(added)))),
        felled_for=None,
    )


def _check_legs(doll: Ragdoll, strengths: Floats) -> None:
    """Refuse a leg that is told both to walk and to play its animation."""
    for body in biped.leg_bodies(doll):
        if strengths[:, body].any():
            raise RidgeliftError(
                f"it cannot walk while its bone {doll.name_of(body)!r} plays its animation:"
                " set Motion to As Parent on that bone and those above it"
            )


def _pose_as_animated(pose: Floats, actor: Actor, is_animated: Mask) -> None:
    """Give the marked bodies, in `pose`, the joint angles that they have at the start of the bake."""
    doll, start, standing = actor.ragdoll, actor.lead[1], pose.copy()
    animated = np.array(doll.body_links)[is_animated]
    for link, parent in list(enumerate(doll.parents))[1:] if len(animated) else ():
        source = start if link in animated else standing
        pose[link] = pose[parent] @ np.linalg.inv(source[parent]) @ source[link]


def rise_onto(ground: GroundProbe, actor: Actor, pose: Floats) -> float | None:
    """How far it must go up for its soles to rest on the ground, if there is any."""
    soles = biped.sole_corners(actor.ragdoll, pose)
    under = soles.copy()
    heights(ground, under, 0.55 * actor.size, _FURTHEST_DROP * actor.size)
    rises = (under - soles)[under[:, 2] != NO_GROUND, 2]
    return float(rises.max()) + 0.001 * actor.size if len(rises) else None


def raised(actor: Actor, rise: float) -> Actor:
    lead = actor.lead.copy()
    lead[..., :3, 3] += rise * Z
    return replace(actor, lead=lead)


def floor_under(actor: Actor) -> StaticCollider:
    soles = biped.sole_corners(actor.ragdoll, actor.lead[1])
    corners = soles.min(axis=0) + _FLOOR * actor.size * np.array(
        [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    )
    return StaticCollider(corners, np.array([(0, 1, 2), (0, 2, 3)]), np.eye(4)[None])
