"""The members of a crowd: the figure in varied clothes and poses, standing or seated."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from ...runtime.arrays import Floats
from ..rigged_models import Finish, RiggedMesh
from ..transforms import Z, compose, matrices_from_rotation_vectors, rotation_between
from .detail import Detail
from .figure import figure
from .outfits import WINTER_CLOTHES, Cut, Paint, Palette
from .skeleton import SIDES, SKELETON, joint

STANDING_COUNT, SEATED_COUNT = 18, 6  # how many different people there are

Direction = tuple[float, float, float]
Limb = tuple[Direction, Direction]  # of its two long bones, on the left side

_HANGING: Limb = (0.17, 0.04, -1), (0.06, -0.25, -1)
_IN_POCKET: Limb = (0.25, 0.28, -1), (-0.42, -0.62, -0.8)
_CHEERING: Limb = (0.7, -0.25, 0.75), (0.12, -0.15, 1)
_WAVING: Limb = (0.85, -0.4, 0.2), (0.1, -0.2, 1)
_CLAPPING: Limb = (0.15, -0.4, -1), (-0.6, -0.65, 0.5)
_FILMING: Limb = (0.1, -0.9, -0.45), (-0.45, -0.5, 0.85)
_ON_LAP: Limb = (0.12, -0.15, -1), (-0.3, -0.85, -0.45)
_STRAIGHT: Limb = (0.03, 0, -1), (0.03, 0.04, -1)
_AT_EASE: Limb = (0.12, -0.16, -1), (0.1, 0.02, -1)
_SITTING: Limb = (0.12, -1, -0.04), (0, 0.05, -1)
_STANDING_ARMS = (  # the left and the right
    (_IN_POCKET, _IN_POCKET),
    (_HANGING, _HANGING),
    (_CHEERING, _CHEERING),
    (_CLAPPING, _CLAPPING),
    (_IN_POCKET, _WAVING),
    (_FILMING, _FILMING),
    (_IN_POCKET, _HANGING),
)
_MAX_HEAD_TURN, _MAX_CHEST_TURN = 0.5, 0.2  # radians
_HIP_ABOVE_SEAT = 0.1

# Most winter coats are dark.
_DARK = "222327"
_COATS = (
    _DARK,
    "A82621",
    "22355C",
    "C9C6BE",
    _DARK,
    "2B62A6",
    "4A5238",
    "D09A22",
    "5A5E66",
    "22355C",
    "C8551F",
)
_TROUSERS = _DARK, "22355C", _DARK, "5A5E66"
_HATS = "A82621", _DARK, "C9C6BE", "22355C", "5A5E66"
_SKINS = "C4957A", "D0A58E", "C4957A", "B58562", "D0A58E", "C4957A", "77503A"


@cache
def person(number: int, is_seated: bool, detail: Detail = Detail.LOW) -> RiggedMesh:
    """Return one of a crowd, who faces -Y. The origin is on the ground, or on the seat under the hips.

    The `number` chooses the clothes and the pose. Half of those who sit wear helmets, as skiers on a lift do.
    """
    arms = (_ON_LAP, _ON_LAP) if is_seated else _STANDING_ARMS[number % len(_STANDING_ARMS)]
    legs = (_SITTING, _SITTING) if is_seated else (_STRAIGHT, _AT_EASE)[:: (-1) ** number]
    directions = {}
    for (suffix, sign), arm, leg in zip(SIDES.items(), arms, legs, strict=True):
        for name, direction in zip(("Upper Arm", "Forearm", "Thigh", "Shin"), (*arm, *leg), strict=True):
            directions[name + suffix] = np.multiply(direction, (sign, 1, 1))
    chest, head = np.random.default_rng(number).uniform(-1, 1, 2) * (_MAX_CHEST_TURN, _MAX_HEAD_TURN)
    matrices = _posed_bones(directions, {"Chest": chest, "Head": head})
    if is_seated:
        matrices[:, 2, 3] -= joint("Thigh.L")[2] - _HIP_ABOVE_SEAT
    cut = Cut(has_helmet=is_seated and number % 2 == 0)
    return figure(cut, _palette(number), detail).deformed(matrices)


def _palette(number: int) -> Palette:
    """Return a person's finishes. They are few and plain, so that a crowd needs few materials."""

    def cloth(colors: tuple[str, ...]) -> Finish:
        return Finish("Crowd Cloth", colors[number % len(colors)], roughness=0.7)

    return dict.fromkeys(Paint, cloth((_DARK,))) | {
        Paint.JACKET: cloth(_COATS),
        Paint.PANEL: cloth(_COATS),
        Paint.TROUSERS: cloth(_TROUSERS),
        Paint.HAT: cloth(_HATS),
        Paint.SKIN: WINTER_CLOTHES[Paint.SKIN]._replace(color=_SKINS[number % len(_SKINS)]),
        Paint.EYE: WINTER_CLOTHES[Paint.EYE],
        Paint.LENS: WINTER_CLOTHES[Paint.LENS],
    }


def _posed_bones(directions: Mapping[str, Floats], turns: Mapping[str, float]) -> Floats:
    """Return the 4 x 4 matrix that takes each bone from rest to a pose, by forward kinematics.

    By name, some bones are given directions in the figure's axes, and some a turn about Z in radians.
    """
    matrices = np.tile(np.eye(4), (len(SKELETON.names), 1, 1))
    for bone, (name, parent, head, tail) in list(enumerate(zip(*SKELETON, strict=True)))[1:]:
        above = matrices[parent]
        rotation = np.eye(3)
        if name in directions:
            rotation = rotation_between(tail - head, above[:3, :3].T @ directions[name])
        elif name in turns:
            rotation = matrices_from_rotation_vectors(Z * turns[name])
        matrices[bone] = above @ compose(rotation, head - rotation @ head)
    return matrices
