"""A wooden figure of 1.75 m, for a scene that has no character. It faces -Y, and lengths are in metres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.rigged_models import ModelBuilder, RiggedMesh, Skeleton
from ...geometry.transforms import X, Y, axes_along, compose, norm
from ...runtime.arrays import Floats
from ..rigid.actor import Actor
from ..skeleton.ragdoll import of_rig
from ..skeleton.rig import NO_BONE, Rig


class _Bone(NamedTuple):
    """A bone, and the tube that is its skin."""

    parent: str
    head: ArrayLike
    tail: ArrayLike
    color: str
    depth: float  # the tube's, over its width
    radii: tuple[float, ...]  # from head to tail


_WOOD, _DARK, _VEST = "DDB27C", "6B4A2B", "E2572B"
_TRUNK = {
    "Hips": _Bone("", (0, 0, 0.93), (0, 0, 1.07), _WOOD, 0.7, (0.14, 0.155, 0.145, 0.12)),
    "Spine": _Bone("Hips", (0, 0, 1.07), (0, 0, 1.22), _DARK, 0.75, (0.11, 0.12, 0.12, 0.12)),
    "Chest": _Bone("Spine", (0, 0, 1.22), (0, 0, 1.45), _VEST, 0.66, (0.135, 0.16, 0.172, 0.14)),
    "Neck": _Bone("Chest", (0, 0, 1.45), (0, 0, 1.56), _DARK, 1.0, (0.05, 0.045, 0.045, 0.045)),
    "Head": _Bone("Neck", (0, 0, 1.56), (0, 0, 1.72), _WOOD, 1.2, (0.05, 0.076, 0.082, 0.06)),
}
_LEFT_LIMBS = {
    "Thigh": _Bone("Hips", (0.09, 0, 0.92), (0.09, -0.01, 0.5), _WOOD, 1, (0.07, 0.078, 0.066, 0.05)),
    "Shin": _Bone("Thigh", (0.09, -0.01, 0.5), (0.09, 0.01, 0.085), _WOOD, 1, (0.046, 0.056, 0.044, 0.032)),
    "Foot": _Bone("Shin", (0.09, 0.01, 0.085), (0.09, -0.17, 0.03), _DARK, 0.8, (0.04, 0.047, 0.048, 0.036)),
    "Upper Arm": _Bone("Chest", (0.2, 0, 1.41), (0.42, 0.01, 1.22), _WOOD, 1, (0.05, 0.049, 0.043, 0.036)),
    "Forearm": _Bone("Upper Arm", (0.42, 0.01, 1.22), (0.62, 0, 1.05), _WOOD, 1, (0.036, 0.04, 0.033, 0.026)),
    "Hand": _Bone("Forearm", (0.62, 0, 1.05), (0.7, 0, 0.98), _DARK, 1, (0.024, 0.038, 0.04, 0.03)),
}
# A foot's tube lies flat, unlike its bone. These are added to the bone's head and tail.
_FOOT_OFFSETS = np.array([(0, 0.045, -0.047), (0, 0, 0.007)])
_RING_VERTICES = 14
# The rings that round off a tube: how far each is beyond the end, and its radius, both in radii of the end
_HEAD_CAP = (0.8, 0.0), (0.55, 0.7)
_TAIL_CAP = (0.4, 0.7), (0.55, 0.0)
_MAX_CAP_RADIUS = 0.06  # A wider end bulges no further than one of this radius.


def _limbs(suffix: str, sign: int) -> dict[str, _Bone]:
    """Return the bones of one side, by name. `sign` is 1 for the left and -1 for its mirror image."""
    return {
        name + suffix: bone._replace(
            parent=bone.parent + suffix if bone.parent in _LEFT_LIMBS else bone.parent,
            head=np.multiply(bone.head, (sign, 1, 1)),
            tail=np.multiply(bone.tail, (sign, 1, 1)),
        )
        for name, bone in _LEFT_LIMBS.items()
    }


_BONES = _TRUNK | _limbs(".L", 1) | _limbs(".R", -1)
SKELETON = Skeleton(
    tuple(_BONES),
    np.array([list(_BONES).index(bone.parent) if bone.parent else NO_BONE for bone in _BONES.values()]),
    np.array([bone.head for bone in _BONES.values()], float),
    np.array([bone.tail for bone in _BONES.values()], float),
)


def model() -> RiggedMesh:
    """Return the mannequin's mesh, which is a rigid tube on each bone of SKELETON."""
    builder = ModelBuilder()
    for index, (name, bone) in enumerate(_BONES.items()):
        builder.grid(_tube(bone, is_foot=name.startswith("Foot")), bone.color, index, closed=True)
    return builder.model()


def _tube(bone: _Bone, *, is_foot: bool) -> list[Floats]:
    """Return the rings of vertices round a bone, from a rounded cap at its head to one at its tail."""
    ends = np.array([bone.head, bone.tail], float)
    if is_foot:
        head, tail = ends + _FOOT_OFFSETS
        sole_normal, along, across = axes_along(tail - head, X).T
        front = -sole_normal
    else:
        head, tail = ends
        across, along, front = axes_along(tail - head, -Y).T
    angles = np.linspace(0, 2 * np.pi, _RING_VERTICES, endpoint=False)
    ring = np.outer(np.sin(angles), across) + bone.depth * np.outer(np.cos(angles), front)
    head_radius, tail_radius = bone.radii[0], bone.radii[-1]
    head_bulge, tail_bulge = min(head_radius, _MAX_CAP_RADIUS), min(tail_radius, _MAX_CAP_RADIUS)
    sections = [
        *((head - along * head_bulge * beyond, head_radius * factor) for beyond, factor in _HEAD_CAP),
        *zip(np.linspace(head, tail, len(bone.radii)), bone.radii, strict=True),
        *((tail + along * tail_bulge * beyond, tail_radius * factor) for beyond, factor in _TAIL_CAP),
    ]
    return [centre + radius * ring for centre, radius in sections]


def actor(frames: int) -> Actor:
    """Return the mannequin as a limp actor at the origin, for a simulation of this many frames.

    An actor is a ragdoll with its animation and settings, which a simulation takes as input.
    """
    mesh = model()
    bone_vectors = SKELETON.tails - SKELETON.heads
    every_bone = np.ones(len(_BONES), bool)
    rig = Rig(
        names=SKELETON.names,
        parents=SKELETON.parents,
        rest=compose(np.array([axes_along(vector, -Y) for vector in bone_vectors]), SKELETON.heads),
        lengths=np.array([norm(vector) for vector in bone_vectors]),
        deforms=every_bone,
        is_control=~every_bone,
        rides=~every_bone,  # No bone must be keyed though it has no body.
        skin=mesh.vertices,
        owners=mesh.bones,  # each vertex's bone
        is_weighted=every_bone,
    )
    ragdoll = of_rig(rig, edits={})
    # The three poses are at the frame before the start, at it and after it, so it starts at rest.
    return Actor.limp("Mannequin", ragdoll, np.array([ragdoll.rest] * 3), frames)
