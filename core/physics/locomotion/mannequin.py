"""A person of 1.75 m in winter clothes, for a scene that has no character. It faces -Y, in metres."""

from functools import cache

import numpy as np

from ...geometry.human.detail import Detail
from ...geometry.human.figure import figure
from ...geometry.human.outfits import WINTER_CLOTHES, Cut
from ...geometry.human.skeleton import SKELETON
from ...geometry.rigged_models import RiggedMesh
from ...geometry.transforms import Y, axes_along, compose, norm
from ...runtime.arrays import Floats, Integers
from ..rigid.actor import Actor
from ..skeleton.ragdoll import of_rig
from ..skeleton.rig import Rig, skin_points


@cache
def model() -> RiggedMesh:
    """Return the mannequin's mesh, which is skinned to the human figure's skeleton."""
    return figure(Cut(), WINTER_CLOTHES, Detail.FULL)


def actor(frames: int) -> Actor:
    """Return the mannequin as a limp actor at the origin, for a simulation of this many frames.

    An actor is a ragdoll with its animation and settings, which a simulation takes as input.
    """
    return actor_with_skin(*skin_points(model()), frames)


def actor_with_skin(skin: Floats, owners: Integers, frames: int) -> Actor:
    """Return an actor with the mannequin's skeleton, and these points of skin on the bones that own them."""
    bone_vectors = SKELETON.tails - SKELETON.heads
    every_bone = np.ones(len(SKELETON.names), bool)
    rig = Rig(
        names=SKELETON.names,
        parents=SKELETON.parents,
        rest=compose(np.array([axes_along(vector, -Y) for vector in bone_vectors]), SKELETON.heads),
        lengths=np.array([norm(vector) for vector in bone_vectors]),
        deforms=every_bone,
        is_control=~every_bone,
        rides=~every_bone,  # No bone must be keyed though it has no body.
        skin=skin,
        owners=owners,
        is_weighted=every_bone,
    )
    ragdoll = of_rig(rig, edits={})
    # The three poses are at the frame before the start, at it and after it, so it starts at rest.
    return Actor.limp("Mannequin", ragdoll, np.array([ragdoll.rest] * 3), frames)
