"""Standing a character up where it is, facing the way that it does, and putting it on the ground.

A pose is the world matrices of an actor's links (its bones). `actor.lead[1]` is its pose at the first frame.
An actor is a ragdoll with its animation and settings. A body's strength is how firmly it follows that
animation, and is 0 if it is limp. Motion is the setting that chooses this, for the character or for one bone.
A body is `overridden` where its bone's Motion applies.
"""

from dataclasses import replace

import numpy as np

from ...geometry.transforms import Z, decompose
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError, about
from ..collision.collider import StaticCollider
from ..rigid.actor import Actor
from ..skeleton.ragdoll import Ragdoll
from .biped import legs_of, walking_axes
from .leg_setup import with_walking_legs
from .neutral_pose import sole_corners, standing_links
from .pathfinding import project_onto_ground
from .state_estimation import NO_GROUND, GroundProbe

# In multiples of the actor's size
GROUND_GAP = 0.001  # left between the soles and the ground
_MAX_RISE, _MAX_DROP = 0.55, 6.0  # how far above and below the soles ground is looked for
_FLOOR_HALF_WIDTH = 1e4


def upright(actor: Actor) -> Actor:
    """Return the actor fitted for walking, and standing upright with its root where it was.

    Only the bodies whose own bone sets a Motion keep their strength. The controller drives the others.
    """
    start = actor.lead[1]
    with about(actor.name):  # This puts the name before the message of any error.
        ragdoll = with_walking_legs(actor.ragdoll)  # It has flat soles, and a foot on each leg.
        root_rotation, root_scale = decompose(start[0])
        if root_scale < 0:
            raise RidgeliftError("it cannot walk with a negative scale: apply its scale first")
        overridden = np.broadcast_to(actor.overridden, actor.strengths.shape)
        strengths = actor.strengths * overridden
        _check_legs(actor.ragdoll, strengths)
    rest_rotation, rest_scale = decompose(ragdoll.rest[0])
    right, _, _ = (root_rotation @ rest_rotation.T @ walking_axes(ragdoll)).T
    heading = np.arctan2(right[1], right[0])
    pose = standing_links(ragdoll, float(root_scale / rest_scale), heading, np.zeros(3))
    pose[:, :3, 3] += start[0, :3, 3] - pose[0, :3, 3]
    _pose_as_animated(pose, actor, strengths[0] > 0)

    # Feet that were added go with their shins, in the animation and in the settings.
    added_links = range(len(actor.ragdoll.names), len(ragdoll.names))
    shin_links = [ragdoll.parents[link] for link in added_links]
    shins = [body.parent for body in ragdoll.bodies[len(actor.ragdoll.bodies) :]]
    feet = (
        actor.animation[:, shin_links] @ np.linalg.inv(ragdoll.rest[shin_links]) @ ragdoll.rest[added_links]
    )
    return replace(
        actor,
        ragdoll=ragdoll,
        animation=np.concatenate([actor.animation, feet], axis=1),
        lead=np.array([pose] * 3),
        strengths=np.hstack([strengths, strengths[:, shins]]),
        overridden=np.hstack([overridden, overridden[:, shins]]),
        pinned=np.pad(actor.pinned, ((0, 0), (0, len(added_links)))),
        time_since_knockdown=None,
    )


def _check_legs(ragdoll: Ragdoll, strengths: Floats) -> None:
    """Refuse a leg that is told both to walk and to play its animation. `strengths` is by frame and body."""
    for leg in legs_of(ragdoll):
        for body in leg:
            if body >= 0 and strengths[:, body].any():
                raise RidgeliftError(
                    f"it cannot walk while its bone {ragdoll.name_of(body)!r} plays its animation:"
                    " set Motion to As Parent on that bone and those above it"
                )


def _pose_as_animated(pose: Floats, actor: Actor, is_animated: Mask) -> None:
    """Give the marked bodies, in `pose`, the joint angles that they have at the start of the bake.

    `pose` is (links, 4, 4), and is changed in place. `is_animated` is by body.
    """
    if not is_animated.any():
        return
    standing = pose.copy()
    animated_links = np.array(actor.ragdoll.body_links)[is_animated]
    for link, parent in enumerate(actor.ragdoll.parents[1:], start=1):
        source = actor.lead[1] if link in animated_links else standing
        pose[link] = pose[parent] @ np.linalg.inv(source[parent]) @ source[link]


def rise_onto(ground: GroundProbe, actor: Actor, pose: Floats) -> float | None:
    """Return how many metres a standing pose must go up to rest on the ground, or None if there is none."""
    soles = sole_corners(actor.ragdoll, pose)
    on_ground = soles.copy()
    # This sets each point's Z to the ground's, or to NO_GROUND.
    project_onto_ground(ground, on_ground, _MAX_RISE * actor.size, _MAX_DROP * actor.size)
    rises = (on_ground - soles)[on_ground[:, 2] != NO_GROUND, 2]
    return float(rises.max()) + GROUND_GAP * actor.size if len(rises) else None


def raised(actor: Actor, rise: float) -> Actor:
    """Return the actor with its first pose moved up by this many metres."""
    lead = actor.lead.copy()
    lead[..., :3, 3] += rise * Z
    return replace(actor, lead=lead)


def floor_under(actor: Actor) -> StaticCollider:
    """Return a very large level square at the height of a standing actor's soles."""
    soles = sole_corners(actor.ragdoll, actor.lead[1])
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    corners = soles.min(axis=0) + _FLOOR_HALF_WIDTH * actor.size * square
    return StaticCollider(corners, np.array([(0, 1, 2), (0, 2, 3)]), np.eye(4)[None])
