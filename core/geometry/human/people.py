"""The members of a crowd: the figure in varied clothes and poses, as spectators, walkers or skiers."""

from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache

import numpy as np

from ...runtime.arrays import Floats
from ..lofting import Surface
from ..rigged_models import Finish, RiggedMesh
from ..transforms import (
    X,
    Y,
    Z,
    compose,
    matrices_from_rotation_vectors,
    normalized,
    rotation_between,
    transform_points,
)
from . import gear
from .detail import Detail
from .figure import figure
from .outfits import WINTER_CLOTHES, Cut, Paint, Palette
from .skeleton import SIDES, SKELETON, joint


class Role(Enum):
    """A kind of person: how many different ones there are, and the detail at which a render shows them."""

    SPECTATOR = 18, Detail.LOW
    SKIER = 7, Detail.FULL  # who stands on skis, in a queue
    WALKER = 4, Detail.FULL  # in a street
    WINTER_WALKER = 5, Detail.FULL  # likewise, of whom some carry skis
    RIDER = 6, Detail.REDUCED  # who sits on a lift

    def __init__(self, variety: int, detail: Detail) -> None:
        self.variety = variety
        self.detail = detail


Direction = tuple[float, float, float]
Limb = tuple[Direction, Direction]  # of its two long bones, on the left side

_HANGING: Limb = (0.17, 0.04, -1), (0.06, -0.25, -1)
_IN_POCKET: Limb = (0.25, 0.28, -1), (-0.42, -0.62, -0.8)
_CHEERING: Limb = (0.7, -0.25, 0.75), (0.12, -0.15, 1)
_WAVING: Limb = (0.85, -0.4, 0.2), (0.1, -0.2, 1)
_CLAPPING: Limb = (0.15, -0.4, -1), (-0.6, -0.65, 0.5)
_FILMING: Limb = (0.1, -0.9, -0.45), (-0.45, -0.5, 0.85)
_ON_LAP: Limb = (0.2, -0.25, -1), (-0.25, -0.9, -0.1)
_ON_POLE: Limb = (0.3, 0.05, -1), (0.05, -1, -0.12)
_PROPPED: Limb = (0.25, -0.35, -1), (-0.45, -0.9, 0.1)
_TRAILING: Limb = (0.3, 0.2, -1), (0.12, -0.8, -0.75)
_LEANING: Limb = (0.3, -0.5, -1), (-0.5, -0.75, 0.55)  # on the top of a pole
_SWUNG_AHEAD: Limb = (0.2, -0.2, -1), (-0.12, -0.8, -1)
_SWUNG_BACK: Limb = (0.26, 0.38, -1), (0.1, -0.1, -1)
_ON_STRAP: Limb = (0.3, 0.1, -1), (-0.4, -0.55, 0.7)
_ON_SKIS: Limb = (0.3, -0.6, -0.75), (-0.25, -0.8, 0.6)  # which lie on the shoulder
_STRAIGHT: Limb = (-0.03, 0, -1), (-0.02, 0.04, -1)
_AT_EASE: Limb = (0.14, -0.2, -1), (0.12, 0.06, -1)
_LEADING: Limb = (0.0, -0.38, -1), (-0.04, -0.26, -1)
_FOLLOWING: Limb = (0.02, 0.16, -1), (-0.03, 0.75, -1)
_BEARING: Limb = (-0.02, -0.24, -1), (-0.04, -0.02, -1)
_LIFTING: Limb = (0.04, 0.08, -1), (-0.02, 1.0, -1)
_FLEXED: Limb = (0.03, -0.3, -1), (0.03, 0.26, -1)  # as ski boots hold it
_STRIDING: Limb = (0.1, -0.4, -1), (0.08, 0.0, -1)
_BRACED: Limb = (0.22, -0.18, -1), (0.16, 0.2, -1)
_SITTING: Limb = (0.12, -1, -0.04), (0, 0.05, -1)
_FOOT_PITCHES = {_LEADING: -0.22, _FOLLOWING: 0.42, _LIFTING: 0.8}  # radians, with the heel up
_ARMS = {  # the left and the right
    Role.SPECTATOR: (
        (_IN_POCKET, _IN_POCKET),
        (_HANGING, _HANGING),
        (_CHEERING, _CHEERING),
        (_CLAPPING, _CLAPPING),
        (_IN_POCKET, _WAVING),
        (_FILMING, _FILMING),
        (_IN_POCKET, _HANGING),
    ),
    Role.SKIER: (
        (_ON_POLE, _TRAILING),
        (_PROPPED, _LEANING),
        (_TRAILING, _ON_POLE),
        (_LEANING, _LEANING),
        (_SWUNG_BACK, _PROPPED),
    ),
    Role.WALKER: (
        (_SWUNG_BACK, _SWUNG_AHEAD),
        (_ON_STRAP, _SWUNG_BACK),
        (_IN_POCKET, _IN_POCKET),
        (_SWUNG_AHEAD, _IN_POCKET),
    ),
    Role.WINTER_WALKER: (
        (_SWUNG_BACK, _ON_SKIS),
        (_ON_STRAP, _SWUNG_BACK),
        (_SWUNG_BACK, _ON_SKIS),
        (_SWUNG_AHEAD, _ON_SKIS),
        (_IN_POCKET, _IN_POCKET),
    ),
    Role.RIDER: ((_ON_LAP, _ON_LAP),),
}
_GAITS = (_LEADING, _FOLLOWING), (_LIFTING, _BEARING), (_BEARING, _LIFTING), (_FOLLOWING, _LEADING)
_LEGS = {
    Role.SPECTATOR: ((_STRAIGHT, _AT_EASE), (_AT_EASE, _STRAIGHT)),
    Role.WALKER: _GAITS,
    Role.WINTER_WALKER: _GAITS,
    Role.SKIER: ((_FLEXED, _STRIDING), (_BRACED, _FLEXED), (_STRIDING, _BRACED), (_FLEXED, _BRACED)),
    Role.RIDER: ((_SITTING, _SITTING),),
}
_LIMB_BONES = "Upper Arm", "Forearm", "Thigh", "Shin"
_MAX_HEAD_TURN, _MAX_CHEST_TURN = 0.9, 0.5  # radians
_MAX_SWAY = 0.2  # the gradient of a back, sideways
_MAX_TOE_OUT, _HEAD_TILTS = 0.16, ((-0.15, -0.3), (0.15, 0.0))  # radians; and the least and most gradients
_SHOULDER_TOP, _SKI_GRIP = (-0.16, 0.0, 1.54), 0.55  # where carried skis lie; from the fist to their bindings
_SLOUCHES = 0.05, 0.55  # the least and the greatest gradient of a skier's back
_SLOUCH_SHARES = {"Spine": 0.6, "Chest": 1.0, "Neck": 1.2, "Head": 0.4}
_HIP_ABOVE_SEAT = 0.1
_FIST = 0.65, 0, 0.985  # its middle, on the left at rest
_POLE_SPLAY = 0.25  # outwards, for each metre that a pole's tip trails
_CARRIED_POLE = -0.1, -0.75, -0.65  # its direction on a lift

_DARK, _NAVY, _GREY, _WHITE, _RED, _YELLOW = "222327", "22355C", "5A5E66", "C9C6BE", "B3231D", "D6A01E"
_COATS = _DARK, _RED, _NAVY, _DARK, _WHITE, "2B62A6", "4A5238", _DARK, _GREY, _RED, _YELLOW
_TROUSERS = _DARK, _NAVY, _DARK, _GREY
_HATS = _RED, _DARK, _WHITE, _NAVY, _GREY
_FLAGS = _RED, "1F58B0"
_SKINS = "C4957A", "D0A58E", "C4957A", "B58562", "D0A58E", "C4957A", "77503A"
# A skier's jacket, its shoulders and sleeves, the trousers, the helmet and the skis
_SKI_WEAR = (
    ("9A2A20", "6E1C18", _DARK, _WHITE, _WHITE),
    ("1F7480", "1C5B66", "7A6A4F", _DARK, "8FB52B"),
    ("B98224", "3C4048", _NAVY, _DARK, _RED),
    ("2B62A6", _NAVY, _GREY, _WHITE, _YELLOW),
    ("59663F", "59663F", _DARK, _DARK, _DARK),
    ("B4B2AB", "3C4048", "A8481C", _GREY, _YELLOW),
    ("7A2E52", "4E2036", _DARK, _WHITE, "1F58B0"),
)


@cache
def person(number: int, role: Role, detail: Detail) -> RiggedMesh:
    """Return one of a crowd, who faces -Y. The origin is on the ground, or on the seat under the hips.

    The `number` chooses the clothes and the pose. A proxy carries nothing.
    """
    arms = _ARMS[role][number % len(_ARMS[role])]
    matrices = _pose(number, role, arms)
    is_skier, is_walker = role in (Role.SKIER, Role.RIDER), _LEGS[role] is _GAITS
    palette = _spectators_palette(number) if role is Role.SPECTATOR else _skiers_palette(number, is_walker)
    cut = Cut(has_helmet=is_skier, is_baggy=is_skier or (is_walker and arms[0] != _IN_POCKET))
    body = figure(cut, palette, detail).deformed(matrices)._replace(blend=None)
    carried = Surface()
    for thing, matrix in _carried(number, role, arms, matrices) if detail is not Detail.PROXY else ():
        carried.merge(thing, matrix)
    whole = body.joined(RiggedMesh.of_surface(carried, palette)) if len(carried.faces) else body
    if is_walker:  # A heel or a toe is the lowest point.
        whole.vertices[:, 2] -= body.vertices[:, 2].min()
    return whole


def _pose(number: int, role: Role, arms: tuple[Limb, Limb]) -> Floats:
    """Return the 4 x 4 matrix of each of a person's bones."""
    random = np.random.default_rng(number)
    chest, head = random.uniform(-1, 1, 2) * (_MAX_CHEST_TURN, _MAX_HEAD_TURN)
    slouch = random.uniform(*_SLOUCHES) * (1 if role is Role.SKIER else 0.3)
    sway = random.uniform(-1, 1) * _MAX_SWAY * {Role.SKIER: 1, Role.RIDER: 0}.get(role, 0.4)
    directions = {
        name: np.array([sway * share, -slouch * share, 1]) for name, share in _SLOUCH_SHARES.items()
    }
    directions["Head"][:2] += random.uniform(*_HEAD_TILTS)
    legs = _LEGS[role][number % len(_LEGS[role])]
    if _LEGS[role] is _GAITS:  # The shoulders turn against the stride.
        chest = 0.4 * (legs[1][0][1] - legs[0][0][1])
    for (suffix, sign), arm, leg in zip(SIDES.items(), arms, legs, strict=True):
        for name, direction in zip(_LIMB_BONES, (*arm, *leg), strict=True):
            directions[name + suffix] = np.multiply(direction, (sign, 1, 1))
    matrices = _posed_bones(directions, {"Chest": chest, "Head": head})
    feet = [SKELETON.names.index("Foot" + suffix) for suffix in SIDES]
    for foot, sign, leg in zip(feet, SIDES.values(), legs, strict=True):
        ankle, toe_out = SKELETON.heads[foot], sign * random.uniform(0, _MAX_TOE_OUT)
        turn = matrices_from_rotation_vectors(X * _FOOT_PITCHES.get(leg, 0) + Z * toe_out)
        matrices[foot] = compose(turn, transform_points(matrices[foot], ankle[None])[0] - turn @ ankle)
    if role is Role.RIDER:
        matrices[:, 2, 3] -= joint("Thigh.L")[2] - _HIP_ABOVE_SEAT
    else:
        matrices[:, 2, 3] += gear.SKI_STANDING_HEIGHT * (role is Role.SKIER) - matrices[feet, 2, 3].min()
    return matrices


def _carried(
    number: int, role: Role, arms: tuple[Limb, Limb], matrices: Floats
) -> Iterator[tuple[Surface, Floats]]:
    """Yield what a person carries, each with the matrix that places it."""
    chest = matrices[SKELETON.names.index("Chest")]
    if role in (Role.SKIER, Role.RIDER):
        yield from _ski_gear(role, matrices)
    if arms[0] == _ON_STRAP or (role is Role.SKIER and number % 3 == 1):
        yield gear.rucksack(Detail.REDUCED), chest
    if arms[1] == _WAVING:
        yield gear.flag(_fist(matrices, ".R")), np.eye(4)
    if arms[1] == _ON_SKIS:
        fist = _fist(matrices, ".R")
        along = normalized(transform_points(chest, np.array([_SHOULDER_TOP]))[0] - fist)
        for roll in (-np.pi / 2, np.pi / 2):  # They lie base to base.
            turn = rotation_between(Y, along) @ matrices_from_rotation_vectors(Y * roll)
            yield gear.alpine_ski(), compose(turn, fist + _SKI_GRIP * along)
        for splay in (0.0, 0.08):
            yield gear.ski_pole(_fist(matrices, ".L"), (0.1 + splay, 0.8 + splay, -0.55)), np.eye(4)


def _fist(matrices: Floats, suffix: str) -> Floats:
    """Return the middle of a posed fist."""
    at_rest = np.multiply([_FIST], (SIDES[suffix], 1, 1))
    return transform_points(matrices[SKELETON.names.index("Hand" + suffix)], at_rest)[0]


def _ski_gear(role: Role, matrices: Floats) -> Iterator[tuple[Surface, Floats]]:
    """Yield a skier's skis and poles, each with the matrix that places it."""
    for suffix, sign in SIDES.items():
        under_boot = compose(np.eye(3), X * joint("Foot" + suffix) - Z * gear.SKI_STANDING_HEIGHT)
        yield gear.alpine_ski(), matrices[SKELETON.names.index("Foot" + suffix)] @ under_boot
        fist = _fist(matrices, suffix)
        trail = np.sqrt(max(gear.POLE_LENGTH**2 - fist[2] ** 2, 0))
        planted = sign * (_POLE_SPLAY * trail + 0.04), trail, -fist[2]
        direction = planted if role is Role.SKIER else np.multiply(_CARRIED_POLE, (sign, 1, 1))
        yield gear.ski_pole(fist, direction), np.eye(4)


def _face(number: int) -> Palette:
    """Return the finishes of a person's skin, eyes and goggles."""
    skin = WINTER_CLOTHES[Paint.SKIN]._replace(color=_SKINS[number % len(_SKINS)])
    return {Paint.SKIN: skin} | {paint: WINTER_CLOTHES[paint] for paint in (Paint.EYE, Paint.LENS)}


def _spectators_palette(number: int) -> Palette:
    """Return a spectator's finishes. They are few and plain, so that a crowd needs few materials."""
    choices = dict.fromkeys(Paint, (_DARK,)) | {
        Paint.JACKET: _COATS,
        Paint.PANEL: _COATS,
        Paint.TROUSERS: _TROUSERS,
        Paint.HAT: _HATS,
        Paint.FLAG: _FLAGS,
        Paint.BIB: (_WHITE,),
    }
    cloths: Palette = {
        paint: Finish("Crowd Cloth", each[number % len(each)], 0.7) for paint, each in choices.items()
    }
    return {**cloths, **_face(number)}


def _skiers_palette(number: int, has_hat: bool) -> Palette:
    """Return a skier's finishes: crumpled nylon, and glossy plastic. A hat is knitted."""
    jacket, shoulders, trousers, helmet, skis = _SKI_WEAR[number % len(_SKI_WEAR)]
    nylon = {Paint.JACKET: jacket, Paint.PANEL: shoulders, Paint.TROUSERS: trousers, Paint.FLAG: _GREY}
    nylon = dict.fromkeys(Paint, _DARK) | nylon | {Paint.BIB: _WHITE if number % 2 == 0 else jacket}
    plastic = {Paint.HAT: helmet, Paint.SKI: skis, Paint.BOOT: skis, Paint.METAL: _WHITE}
    if has_hat:
        nylon |= {Paint.HAT: _HATS[number % len(_HATS)], Paint.BOOT: _DARK, Paint.BIB: jacket}
        plastic = {Paint.SKI: skis, Paint.METAL: _WHITE}
    return {
        **{paint: Finish("Ski Wear", color, 0.58, wrinkle_size=0.07) for paint, color in nylon.items()},
        **{paint: Finish("Ski Gear", color, 0.3) for paint, color in plastic.items()},
        **_face(number),
    }


def _posed_bones(directions: Mapping[str, Floats], turns: Mapping[str, float]) -> Floats:
    """Return the 4 x 4 matrix that takes each bone from rest to a pose, by forward kinematics.

    By name, some bones are given directions in the figure's axes, and some a turn about Z in radians.
    """
    matrices = np.tile(np.eye(4), (len(SKELETON.names), 1, 1))
    for bone, (name, parent, head, tail) in list(enumerate(zip(*SKELETON, strict=True)))[1:]:
        above = matrices[parent]
        rotation = matrices_from_rotation_vectors(Z * turns.get(name, 0))
        if name in directions:
            rotation = rotation_between(tail - head, above[:3, :3].T @ directions[name]) @ rotation
        matrices[bone] = above @ compose(rotation, head - rotation @ head)
    return matrices
