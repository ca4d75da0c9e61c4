"""The generated ski jumper: the human figure in a suit and on skis, bound to a simpler skeleton.

At rest the figure stands upright on skis. Coordinates are metres from the hips: X is right, Y is forward and
Z is up. A jumping boot is stiff, so it is part of the shin, and its binding holds only its toe.
"""

from functools import cache

import numpy as np

from ...geometry.human import skeleton as human
from ...geometry.human.detail import Detail
from ...geometry.human.figure import figure
from ...geometry.human.outfits import JUMP_SUIT, Cut
from ...geometry.rigged_models import RiggedMesh, Skeleton
from ...geometry.transforms import X, Z, compose, matrices_from_rotation_vectors, norm, rotation_between
from ...runtime.arrays import Floats
from .skis import SKI_THICKNESS, jumping_ski

# Bone indices. A limb's is LEFT or RIGHT, plus THIGH, SHIN, SKI or ARM.
HIPS, TORSO, HEAD = range(3)
THIGH, SHIN, SKI, ARM = range(4)
LEFT, RIGHT = 3, 7

THIGH_LENGTH, SHIN_LENGTH, TORSO_LENGTH = 0.45, 0.43, 0.52
ANKLE_HEIGHT = 0.11  # above the snow
HIP_HALF_WIDTH = 0.1
BOOT_LEAN = 72.0  # the shin's pitch in degrees when the sole is flat
TOE = 0.0, 0.2, SKI_THICKNESS - ANKLE_HEIGHT  # from the ankle, when the sole is flat
_SHOULDER_HALF_WIDTH, _SHOULDER_Z = 0.19, 0.47
_KNEE_Z = -THIGH_LENGTH
_ANKLE_Z = -THIGH_LENGTH - SHIN_LENGTH
_TRUNK_SCALE = 0.96  # A jumper is lighter than the average person.
_UPPER_ARM_DIRECTION, _FOREARM_DIRECTION = (0.13, -0.03, -1), (0.05, 0.1, -1)  # on the right
_SIDES = (".L", LEFT, -1), (".R", RIGHT, 1)  # the bones' suffix and first index, and the sign of X
# The bones that share the skin of each of the human figure's
_TRUNK_BONES = {"Hips": [HIPS], "Spine": [TORSO], "Chest": [TORSO], "Neck": [TORSO, HEAD], "Head": [HEAD]}
_LIMB_BONES = {"Thigh": THIGH, "Shin": SHIN, "Foot": SHIN, "Upper Arm": ARM, "Forearm": ARM, "Hand": ARM}
_BOOT_TOP_Z = _ANKLE_Z + 0.12


def _skeleton() -> Skeleton:
    """Return the bones, from a table of each one's name, parent, head and tail."""
    bones: list[tuple[str, int, tuple[float, ...], tuple[float, ...]]] = [
        ("Hips", -1, (0, 0, 0), (0, 0, 0.08)),
        ("Torso", HIPS, (0, 0, 0), (0, 0, TORSO_LENGTH)),
        ("Head", TORSO, (0, 0, TORSO_LENGTH), (0, 0, TORSO_LENGTH + 0.26)),
    ]
    for suffix, side, sign in _SIDES:
        hip_x, shoulder_x = sign * HIP_HALF_WIDTH, sign * _SHOULDER_HALF_WIDTH
        bones += [
            (f"Thigh{suffix}", HIPS, (hip_x, 0, 0), (hip_x, 0, _KNEE_Z)),
            (f"Shin{suffix}", side + THIGH, (hip_x, 0, _KNEE_Z), (hip_x, 0, _ANKLE_Z)),
            # A ski is not a child of the shin, since it comes off in a fall.
            (f"Ski{suffix}", HIPS, (hip_x, 0, _ANKLE_Z), (hip_x, 0.5, _ANKLE_Z)),
            (f"Arm{suffix}", TORSO, (shoulder_x, 0, _SHOULDER_Z), (shoulder_x, 0, -0.18)),
        ]
    names, parents, heads, tails = zip(*bones, strict=True)
    return Skeleton(names, np.array(parents), np.array(heads, float), np.array(tails, float))


SKELETON = _skeleton()


@cache
def jumper(detail: Detail = Detail.FULL, with_body: bool = True) -> RiggedMesh:
    """Return the figure's mesh. Without the body it is the skis and boots, for a first-person view."""
    body = figure(Cut(is_suit=True, has_helmet=True), JUMP_SUIT, detail).deformed(_fitted_bones())
    bones, weights = body.influences
    body = body.weighted(np.einsum("vi,vib->vb", weights, _shares_of_skin()[bones]))
    if not with_body:
        body = body.part(body.vertices[:, 2] < _BOOT_TOP_Z)
    one_ski = ski()
    for _, side, _ in _SIDES:
        on_its_bone = np.eye(len(SKELETON.names))[np.full(len(one_ski.vertices), side + SKI)]
        placed = one_ski._replace(vertices=one_ski.vertices + SKELETON.heads[side + SKI].astype(np.float32))
        body = body.joined(placed.weighted(on_its_bone))
    return body


@cache
def ski() -> RiggedMesh:
    """Return the mesh of one ski, with its origin where the figure's ankle would be."""
    return jumping_ski().deformed(compose(np.eye(3)[None], -ANKLE_HEIGHT * Z))


def _shares_of_skin() -> Floats:
    """Return how much of the weight of each of the human figure's bones goes to each of the jumper's."""
    targets = _TRUNK_BONES | {
        name + suffix: [side + bone] for name, bone in _LIMB_BONES.items() for suffix, side, _ in _SIDES
    }
    return np.array(
        [np.eye(len(SKELETON.names))[targets[name]].mean(axis=0) for name in human.SKELETON.names]
    )


def _fitted_bones() -> Floats:
    """Return the 4 x 4 matrix that takes each of the human figure's bones to the jumper's rest pose."""
    half_turn = np.diag([-1.0, -1.0, 1.0])
    vectors = dict(zip(human.SKELETON.names, human.SKELETON.tails - human.SKELETON.heads, strict=True))

    def moved(name: str, linear: Floats, head: Floats) -> Floats:
        """Return the matrix that turns a bone round, applies `linear`, and puts its head at `head`."""
        return compose(linear @ half_turn, head - linear @ half_turn @ human.joint(name))

    def aimed(name: str, direction: Floats) -> Floats:
        return rotation_between(half_turn @ vectors[name], direction)

    trunk = compose(_TRUNK_SCALE * half_turn, -_TRUNK_SCALE * human.joint("Thigh.L") * Z)
    matrices = dict.fromkeys(_TRUNK_BONES, trunk)
    toe_up = matrices_from_rotation_vectors(X * np.radians(90 - BOOT_LEAN))
    for suffix, side, sign in _SIDES:
        for name, bone, length in (("Thigh", THIGH, THIGH_LENGTH), ("Shin", SHIN, SHIN_LENGTH)):
            stretch = np.diag([_TRUNK_SCALE, _TRUNK_SCALE, length / norm(vectors[name + suffix])])
            matrices[name + suffix] = moved(
                name + suffix, stretch @ aimed(name + suffix, -Z), SKELETON.heads[side + bone]
            )
        matrices["Foot" + suffix] = moved("Foot" + suffix, toe_up, SKELETON.heads[side + SKI])
        head = SKELETON.heads[side + ARM]
        for name, direction in (("Upper Arm", _UPPER_ARM_DIRECTION), ("Forearm", _FOREARM_DIRECTION)):
            linear = _TRUNK_SCALE * aimed(name + suffix, np.multiply(direction, (sign, 1, 1)))
            matrices[name + suffix] = moved(name + suffix, linear, head)
            head = head + linear @ half_turn @ vectors[name + suffix]
        matrices["Hand" + suffix] = matrices["Forearm" + suffix]
    return np.array([matrices[name] for name in human.SKELETON.names])
