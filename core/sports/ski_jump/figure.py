"""The generated low-polygon ski jumper: a skeleton, and a mesh in which each vertex follows one bone.

At rest the figure stands upright on skis. Coordinates are metres from the hips: X is right, Y is forward and
Z is up. The numbers in the tables of rings and sections are the model's shape, and affect nothing else.

`ModelBuilder.grid` joins rows of points, and `ModelBuilder.tube` joins rings, each of which is X, Y, Z and a
radius. Colours and bones broadcast over their vertices.
"""

from functools import cache

import numpy as np

from ...geometry.rigged_models import ModelBuilder, RiggedMesh, Skeleton

# Bone indices. A limb's is LEFT or RIGHT, plus THIGH, SHIN, SKI or ARM.
HIPS, TORSO, HEAD = range(3)
THIGH, SHIN, SKI, ARM = range(4)
LEFT, RIGHT = 3, 7

THIGH_LENGTH, SHIN_LENGTH, TORSO_LENGTH = 0.45, 0.43, 0.52
ANKLE_HEIGHT = 0.11  # above the snow
HIP_HALF_WIDTH = 0.1
SKI_THICKNESS = 0.02
_SHOULDER_HALF_WIDTH = 0.22
_KNEE_Z = -THIGH_LENGTH
_ANKLE_Z = -THIGH_LENGTH - SHIN_LENGTH
_SNOW_Z = _ANKLE_Z - ANKLE_HEIGHT
_BODY_HEIGHT = 1.77
_SKI_LENGTH_RATIO = 1.45  # to the body's height
_SKI_FRONT_FRACTION = 0.57  # of a ski's length that is ahead of the foot
_LIMB_SIDES, _BOOT_SIDES = 10, 6

# Colours, in sRGB
_SUIT, _DARK_SUIT = "D9381E", "A82712"
_BIB = "F2F2F2"
_BLACK = "1C1C20"
_SKIN = "DDB196"
_HELMET = "1F4FB8"
_YELLOW = "FFD21F"

# An elliptical cross-section of the body: its Z, half width, half depth, colour and bone.
_Ring = tuple[float, float, float, str, int]


def _skeleton() -> Skeleton:
    """Return the bones, from a table of each one's name, parent, head and tail."""
    bones: list[tuple[str, int, tuple[float, ...], tuple[float, ...]]] = [
        ("Hips", -1, (0, 0, 0), (0, 0, 0.08)),
        ("Torso", HIPS, (0, 0, 0), (0, 0, TORSO_LENGTH)),
        ("Head", TORSO, (0, 0, TORSO_LENGTH), (0, 0, TORSO_LENGTH + 0.26)),
    ]
    for suffix, side, sign in (("L", LEFT, -1), ("R", RIGHT, 1)):
        hip_x, shoulder_x = sign * HIP_HALF_WIDTH, sign * _SHOULDER_HALF_WIDTH
        bones += [
            (f"Thigh.{suffix}", HIPS, (hip_x, 0, 0), (hip_x, 0, _KNEE_Z)),
            (f"Shin.{suffix}", side + THIGH, (hip_x, 0, _KNEE_Z), (hip_x, 0, _ANKLE_Z)),
            # A ski is not a child of the shin, since it comes off in a fall.
            (f"Ski.{suffix}", HIPS, (hip_x, 0, _ANKLE_Z), (hip_x, 0.5, _ANKLE_Z)),
            (f"Arm.{suffix}", TORSO, (shoulder_x, 0, 0.46), (shoulder_x, 0, -0.18)),
        ]
    names, parents, heads, tails = zip(*bones, strict=True)
    return Skeleton(names, np.array(parents), np.array(heads, float), np.array(tails, float))


SKELETON = _skeleton()


@cache
def jumper(with_body: bool = True) -> RiggedMesh:
    """Return the figure's mesh. Without the body it is the skis and boots, for a first-person view."""
    builder = ModelBuilder()
    for side, sign in ((LEFT, -1), (RIGHT, 1)):
        _add_ski(builder, sign * HIP_HALF_WIDTH, side + SKI)
        _add_boot(builder, sign * HIP_HALF_WIDTH, side + SKI)
        if with_body:
            _add_leg(builder, sign * HIP_HALF_WIDTH, side + THIGH, side + SHIN)
            _add_arm(builder, sign * _SHOULDER_HALF_WIDTH, side + ARM)
    if with_body:
        _add_trunk(builder)
        _add_head(builder)
    return builder.model()


def ski() -> RiggedMesh:
    """Return the mesh of one ski, with its origin where the figure's ankle would be."""
    builder = ModelBuilder()
    _add_ski(builder, x=0, bone=0)
    model = builder.model()
    return model._replace(vertices=model.vertices - np.array((0, 0, _ANKLE_Z), np.float32))


def _add_loft(builder: ModelBuilder, rings: list[_Ring], x: float = 0, y: float = 0) -> None:
    """Add a surface through these rings, which run upwards along the vertical line at X and Y."""
    angles = np.linspace(0, 2 * np.pi, _LIMB_SIDES, endpoint=False)
    grid, colors, bones = [], [], []
    for z, half_width, half_depth, color, bone in rings:
        ring_x, ring_y = x + half_width * np.sin(angles), y + half_depth * np.cos(angles)
        grid.append(np.column_stack([ring_x, ring_y, np.full(_LIMB_SIDES, z)]))
        colors.append([color])
        bones.append([bone])
    builder.grid(grid, colors, bones, closed=True)


def _add_trunk(builder: ModelBuilder) -> None:
    rings = [
        (-0.09, 0.01, 0.01, _DARK_SUIT, HIPS),
        (-0.05, 0.17, 0.115, _DARK_SUIT, HIPS),
        (0.1, 0.16, 0.11, _SUIT, TORSO),
        (0.17, 0.155, 0.11, _SUIT, TORSO),
        (0.171, 0.16, 0.115, _BIB, TORSO),
        (0.42, 0.19, 0.12, _BIB, TORSO),
        (0.421, 0.19, 0.12, _SUIT, TORSO),
        (0.5, 0.17, 0.09, _SUIT, TORSO),
        (0.54, 0.055, 0.055, _BLACK, TORSO),
    ]
    _add_loft(builder, rings)


def _add_head(builder: ModelBuilder) -> None:
    rings = [
        (0.53, 0.045, 0.045, _SKIN, HEAD),
        (0.58, 0.07, 0.085, _SKIN, HEAD),
        (0.635, 0.085, 0.1, _SKIN, HEAD),
        (0.636, 0.098, 0.118, _BLACK, HEAD),  # the goggles
        (0.68, 0.102, 0.122, _BLACK, HEAD),
        (0.681, 0.106, 0.124, _HELMET, HEAD),
        (0.74, 0.09, 0.105, _HELMET, HEAD),
        (0.78, 0.05, 0.06, _HELMET, HEAD),
        (0.79, 0.001, 0.001, _HELMET, HEAD),
    ]
    _add_loft(builder, rings, y=0.01)


def _add_leg(builder: ModelBuilder, x: float, thigh: int, shin: int) -> None:
    rings = [
        (_ANKLE_Z - 0.05, 0.001, 0.001, _BLACK, shin),
        (_ANKLE_Z - 0.04, 0.052, 0.09, _BLACK, shin),
        (_ANKLE_Z + 0.12, 0.055, 0.065, _BLACK, shin),
        (_ANKLE_Z + 0.121, 0.06, 0.07, _DARK_SUIT, shin),
        (_KNEE_Z - 0.14, 0.068, 0.075, _SUIT, shin),
        (_KNEE_Z - 0.03, 0.066, 0.07, _SUIT, shin),
        (_KNEE_Z + 0.03, 0.07, 0.075, _SUIT, thigh),
        (-0.1, 0.092, 0.105, _SUIT, thigh),
        (0.04, 0.06, 0.08, _DARK_SUIT, thigh),
    ]
    _add_loft(builder, rings, x)


def _add_arm(builder: ModelBuilder, x: float, bone: int) -> None:
    rings = [
        (-0.26, 0.005, 0.02, _BLACK, bone),  # the glove
        (-0.2, 0.022, 0.048, _BLACK, bone),
        (-0.11, 0.03, 0.035, _BLACK, bone),
        (-0.109, 0.038, 0.04, _DARK_SUIT, bone),
        (0.18, 0.05, 0.052, _SUIT, bone),
        (0.46, 0.06, 0.065, _SUIT, bone),
        (0.51, 0.001, 0.001, _SUIT, bone),
    ]
    _add_loft(builder, rings, x)


def _add_ski(builder: ModelBuilder, x: float, bone: int) -> None:
    """Add a ski with a rectangular cross-section, a black band and a raised tip."""
    tip_y = _SKI_FRONT_FRACTION * _SKI_LENGTH_RATIO * _BODY_HEIGHT
    tail_y = tip_y - _SKI_LENGTH_RATIO * _BODY_HEIGHT
    sections = [  # Y, half width, height above the snow and colour
        (tail_y, 0.05, 0.01, _BLACK),
        (-0.8, 0.055, 0, _YELLOW),
        (0.9, 0.055, 0, _YELLOW),
        (0.901, 0.055, 0, _BLACK),
        (1.1, 0.055, 0, _BLACK),
        (1.101, 0.055, 0, _YELLOW),
        (tip_y - 0.12, 0.055, 0.02, _YELLOW),
        (tip_y - 0.03, 0.04, 0.06, _YELLOW),
        (tip_y, 0.005, 0.085, _YELLOW),
    ]
    corners = (-1, SKI_THICKNESS), (1, SKI_THICKNESS), (1, 0.002), (-1, 0.002)  # the sign of X, and Z
    grid, colors = [], []
    for y, half_width, height, color in sections:
        grid.append([(x + sign * half_width, y, _SNOW_Z + height + z) for sign, z in corners])
        colors.append([color])
    builder.grid(grid, colors, bone, closed=True)


def _add_boot(builder: ModelBuilder, x: float, bone: int) -> None:
    sections = (  # Y, height above the snow and radius, from the heel to the toe
        (-0.11, 0.06, 0.001),
        (-0.09, 0.06, 0.048),
        (0.1, 0.055, 0.045),
        (0.18, 0.04, 0.02),
        (0.19, 0.04, 0.001),
    )
    rings = [(x, y, _SNOW_Z + height, radius) for y, height, radius in sections]
    builder.tube(rings, _BLACK, bone, sides=_BOOT_SIDES)
