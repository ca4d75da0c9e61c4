"""A generated jumper on skis, standing, in body axes: X right, Y forward and Z up from the hips."""

from functools import cache

import numpy as np

from ...geometry.rigged_models import Model, ModelBuilder, Skeleton
from ...runtime.arrays import Floats

HIPS, TORSO, HEAD = range(3)
THIGH, SHIN, SKI, ARM = range(4)  # Add to LEFT or RIGHT.
LEFT, RIGHT = 3, 7
THIGH_LENGTH, SHIN_LENGTH, TORSO_LENGTH, ANKLE, HIP_WIDTH = 0.45, 0.43, 0.52, 0.11, 0.1
_HEIGHT, SKI_THICKNESS = 1.77, 0.02
_KNEE, _FOOT = -THIGH_LENGTH, -THIGH_LENGTH - SHIN_LENGTH
_SUIT, _SHADE, _BIB, _BLACK, _SKIN, _HELMET, _SKI = (
    "D9381E",
    "A82712",
    "F2F2F2",
    "1C1C20",
    "DDB196",
    "1F4FB8",
    "FFD21F",
)


def _skeleton() -> Skeleton:
    bones: list[tuple[str, int, tuple[float, ...], tuple[float, ...]]] = [
        ("Hips", -1, (0, 0, 0), (0, 0, 0.08)),
        ("Torso", HIPS, (0, 0, 0), (0, 0, TORSO_LENGTH)),
        ("Head", TORSO, (0, 0, TORSO_LENGTH), (0, 0, TORSO_LENGTH + 0.26)),
    ]
    for side, first, sign in (("L", LEFT, -1), ("R", RIGHT, 1)):
        x = sign * HIP_WIDTH
        bones += [
            (f"Thigh.{side}", HIPS, (x, 0, 0), (x, 0, _KNEE)),
            (f"Shin.{side}", first + THIGH, (x, 0, _KNEE), (x, 0, _FOOT)),
            (f"Ski.{side}", HIPS, (x, 0, _FOOT), (x, 0.5, _FOOT)),  # Not on the shin, since a fall frees it.
            (f"Arm.{side}", TORSO, (sign * 0.22, 0, 0.46), (sign * 0.22, 0, -0.18)),
        ]
    names, parents, heads, tails = zip(*bones, strict=True)
    return Skeleton(names, np.array(parents), np.array(heads, float), np.array(tails, float))


SKELETON = _skeleton()


def _limb(
    made: ModelBuilder, x: float, rings: list[tuple[float, float, float, str, int]], y: float = 0
) -> None:
    """Each ring is Z, the half width and half depth, a colour and a bone. They run upwards."""
    turn = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    grid: list[Floats] = [
        np.column_stack([x + wide * np.sin(turn), y + deep * np.cos(turn), z + 0 * turn])
        for z, wide, deep, *_ in rings
    ]
    made.grid(grid, [[ring[3]] for ring in rings], [[ring[4]] for ring in rings], closed=True)


@cache
def jumper(with_body: bool = True) -> Model:
    """Without the body, it is what the jumper sees of himself or herself: the skis."""
    made = ModelBuilder()
    for first, sign in ((LEFT, -1), (RIGHT, 1)):
        _add_ski(made, sign * HIP_WIDTH, first + SKI)
        _add_boot(made, sign * HIP_WIDTH, first + SKI)
        if with_body:
            _add_limbs(made, first, sign)
    if with_body:
        trunk = [
            (-0.09, 0.01, 0.01, _SHADE, HIPS),
            (-0.05, 0.17, 0.115, _SHADE, HIPS),
            (0.1, 0.16, 0.11, _SUIT, TORSO),
            (0.17, 0.155, 0.11, _SUIT, TORSO),
        ]
        trunk += [
            (0.171, 0.16, 0.115, _BIB, TORSO),
            (0.42, 0.19, 0.12, _BIB, TORSO),
            (0.421, 0.19, 0.12, _SUIT, TORSO),
            (0.5, 0.17, 0.09, _SUIT, TORSO),
            (0.54, 0.055, 0.055, _BLACK, TORSO),
        ]
        _limb(made, 0, trunk)
        head = [
            (0.53, 0.045, 0.045, _SKIN),
            (0.58, 0.07, 0.085, _SKIN),
            (0.635, 0.085, 0.1, _SKIN),
            (0.636, 0.098, 0.118, _BLACK),
            (0.68, 0.102, 0.122, _BLACK),
        ]
        head += [
            (0.681, 0.106, 0.124, _HELMET),
            (0.74, 0.09, 0.105, _HELMET),
            (0.78, 0.05, 0.06, _HELMET),
            (0.79, 0.001, 0.001, _HELMET),
        ]
        _limb(made, 0, [(*ring, HEAD) for ring in head], 0.01)
    return made.model()


def ski() -> Model:
    """One, with its origin where the figure's ankle would be."""
    made = ModelBuilder()
    _add_ski(made, 0, 0)
    model = made.model()
    return model._replace(vertices=model.vertices - np.array((0, 0, _FOOT), np.float32))


def _add_limbs(made: ModelBuilder, first: int, sign: int) -> None:
    shin, thigh, arm = first + SHIN, first + THIGH, first + ARM
    leg = [
        (_FOOT - 0.05, 0.001, 0.001, _BLACK, shin),
        (_FOOT - 0.04, 0.052, 0.09, _BLACK, shin),
        (_FOOT + 0.12, 0.055, 0.065, _BLACK, shin),
        (_FOOT + 0.121, 0.06, 0.07, _SHADE, shin),
    ]
    leg += [
        (_KNEE - 0.14, 0.068, 0.075, _SUIT, shin),
        (_KNEE - 0.03, 0.066, 0.07, _SUIT, shin),
        (_KNEE + 0.03, 0.07, 0.075, _SUIT, thigh),
        (-0.1, 0.092, 0.105, _SUIT, thigh),
        (0.04, 0.06, 0.08, _SHADE, thigh),
    ]
    _limb(made, sign * HIP_WIDTH, leg)
    sleeve = [
        (-0.26, 0.005, 0.02, _BLACK),
        (-0.2, 0.022, 0.048, _BLACK),
        (-0.11, 0.03, 0.035, _BLACK),
        (-0.109, 0.038, 0.04, _SHADE),
        (0.18, 0.05, 0.052, _SUIT),
        (0.46, 0.06, 0.065, _SUIT),
        (0.51, 0.001, 0.001, _SUIT),
    ]
    _limb(made, sign * 0.22, [(*ring, arm) for ring in sleeve])


def _add_ski(made: ModelBuilder, x: float, bone: int) -> None:
    """It is 11 cm wide and 145% of the jumper's height, with 57% of that ahead of the foot."""
    tip, sole = 0.57 * 1.45 * _HEIGHT, _FOOT - ANKLE
    stations = [
        (tip - 1.45 * _HEIGHT, 0.05, 0.01, _BLACK),
        (-0.8, 0.055, 0, _SKI),
        (0.9, 0.055, 0, _SKI),
        (0.901, 0.055, 0, _BLACK),
        (1.1, 0.055, 0, _BLACK),
        (1.101, 0.055, 0, _SKI),
        (tip - 0.12, 0.055, 0.02, _SKI),
        (tip - 0.03, 0.04, 0.06, _SKI),
        (tip, 0.005, 0.085, _SKI),
    ]
    section = (-1, SKI_THICKNESS), (1, SKI_THICKNESS), (1, 0.002), (-1, 0.002)
    made.grid(
        [[(x + side * half, y, sole + rise + up) for side, up in section] for y, half, rise, _ in stations],
        [[each[3]] for each in stations],
        bone,
        closed=True,
    )


def _add_boot(made: ModelBuilder, x: float, bone: int) -> None:
    boot = [
        (x, y, _FOOT - ANKLE + z, radius)
        for y, z, radius in (
            (-0.11, 0.06, 0.001),
            (-0.09, 0.06, 0.048),
            (0.1, 0.055, 0.045),
            (0.18, 0.04, 0.02),
            (0.19, 0.04, 0.001),
        )
    ]
    made.tube(boot, _BLACK, bone, 6)
