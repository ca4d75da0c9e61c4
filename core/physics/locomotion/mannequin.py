"""A wooden figure of 1.75 m, for a scene that has no character. It faces -Y."""

from typing import Any

import numpy as np

from ...geometry.rigged_models import Model, ModelBuilder, Skeleton
from ...geometry.transforms import X, Y, axes_along, compose, norm
from ..rigid.actor import Actor
from ..skeleton import ragdoll as dolls
from ..skeleton.rig import Rig

_WOOD, _JOINT, _VEST = "DDB27C", "6B4A2B", "E2572B"
# A bone's parent, head and tail, its colour, its depth over its width, and its radii from head to tail.
_TRUNK: dict[str, tuple[Any, ...]] = {
    "Hips": ("", (0, 0, 0.93), (0, 0, 1.07), _WOOD, 0.7, (0.14, 0.155, 0.145, 0.12)),
    "Spine": ("Hips", (0, 0, 1.07), (0, 0, 1.22), _JOINT, 0.75, (0.11, 0.12, 0.12, 0.12)),
    "Chest": ("Spine", (0, 0, 1.22), (0, 0, 1.45), _VEST, 0.66, (0.135, 0.16, 0.172, 0.14)),
    "Neck": ("Chest", (0, 0, 1.45), (0, 0, 1.56), _JOINT, 1.0, (0.05, 0.045, 0.045, 0.045)),
    "Head": ("Neck", (0, 0, 1.56), (0, 0, 1.72), _WOOD, 1.2, (0.05, 0.076, 0.082, 0.06)),
}
_LEFT = {
    "Thigh": ("Hips", (0.09, 0, 0.92), (0.09, -0.01, 0.5), _WOOD, 1.0, (0.07, 0.078, 0.066, 0.05)),
    "Shin": ("Thigh", (0.09, -0.01, 0.5), (0.09, 0.01, 0.085), _WOOD, 1.0, (0.046, 0.056, 0.044, 0.032)),
    "Foot": ("Shin", (0.09, 0.01, 0.085), (0.09, -0.17, 0.03), _JOINT, 0.8, (0.04, 0.047, 0.048, 0.036)),
    "Upper Arm": ("Chest", (0.2, 0, 1.41), (0.42, 0.01, 1.22), _WOOD, 1.0, (0.05, 0.049, 0.043, 0.036)),
    "Forearm": ("Upper Arm", (0.42, 0.01, 1.22), (0.62, 0, 1.05), _WOOD, 1.0, (0.036, 0.04, 0.033, 0.026)),
    "Hand": ("Forearm", (0.62, 0, 1.05), (0.7, 0, 0.98), _JOINT, 1.0, (0.024, 0.038, 0.04, 0.03)),
}
_SOLE = np.array([(0, 0.045, -0.047), (0, 0, 0.007)])  # A foot's shape lies flat, unlike its bone.
_SIDES = 14
_BONES: dict[str, tuple[Any, ...]] = _TRUNK | {
    f"{name}.{side}": (
        f"{parent}.{side}" if parent in _LEFT else parent,
        *(np.multiply(each, (sign, 1, 1)) for each in (head, tail)),
        *look,
    )
    for side, sign in (("L", 1), ("R", -1))
    for name, (parent, head, tail, *look) in _LEFT.items()
}
_PARENTS, _HEADS, _TAILS, *_ = zip(*_BONES.values(), strict=True)
SKELETON = Skeleton(
    tuple(_BONES),
    np.array([list(_BONES).index(each) if each else -1 for each in _PARENTS]),
    np.array(_HEADS, float),
    np.array(_TAILS, float),
)


def model() -> Model:
    made, turn = ModelBuilder(), np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    for bone, (name, (_, head, tail, colour, depth, radii)) in enumerate(_BONES.items()):
        head, tail = np.array([head, tail]) + _SOLE * name.startswith("Foot")
        across, way, front = axes_along(tail - head, X if name.startswith("Foot") else -Y).T
        across, front = (front, -across) if name.startswith("Foot") else (across, front)
        ring = np.outer(np.sin(turn), across) + depth * np.outer(np.cos(turn), front)
        first, last = (min(each, 0.06) for each in (radii[0], radii[-1]))
        stations = [
            *((head - way * first * out, radii[0] * girth) for out, girth in ((0.8, 0.0), (0.55, 0.7))),
            *zip(np.linspace(head, tail, len(radii)), radii, strict=True),
            *((tail + way * last * out, radii[-1] * girth) for out, girth in ((0.4, 0.7), (0.55, 0.0))),
        ]
        made.grid([centre + radius * ring for centre, radius in stations], colour, bone, closed=True)
    return made.model()


def actor(frames: int) -> Actor:
    """At the origin, and limp."""
    skin, runs, count = model(), SKELETON.tails - SKELETON.heads, len(_BONES)
    rest = compose(np.array([axes_along(run, -Y) for run in runs]), SKELETON.heads)
    yes, no, lengths = np.ones(count, bool), np.zeros(count, bool), np.array([norm(run) for run in runs])
    rig = Rig(SKELETON.names, SKELETON.parents, rest, lengths, yes, no, no, skin.vertices, skin.bones, yes)
    doll = dolls.of_rig(rig, {})
    return Actor.limp("Mannequin", doll, np.array([doll.rest] * 3), frames)
