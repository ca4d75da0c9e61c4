"""The toys' meshes, in metres. Those that have a front face +Y.

Each builder adds one toy to a `ModelBuilder`. The numbers in it are that model's vertex coordinates, and
colours are hexadecimal sRGB.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.rigged_models import ModelBuilder, RiggedMesh
from ...geometry.transforms import X, Y, Z, matrices_from_rotation_vectors

PLATFORM_RADIUS = 3.0
PLATFORM_HEIGHT = 0.9
WHEEL_RADIUS = 0.6  # of the cannon, whose origin is on its axle
CRATE_SIDE = 0.36
BALL_RADIUS = 0.25
APPLE_RADIUS = 0.16
SHOT_MASS = 3.0  # kg

_WHITE, _BLUE, _DARK_BROWN, _BRASS = "F4F1EA", "3D8BD9", "4A3220", "E0A526"
_RUBBLE_COLORS = "F2547D", "FFD23F", "3BCEAC", "8F6BFF", "FF8C42"
_GOLDEN_ANGLE = 2.4  # rad
_UPRIGHT = matrices_from_rotation_vectors(X * np.pi / 2)  # takes Y to Z


def _lathe(
    builder: ModelBuilder,
    profile: ArrayLike,
    colors: ArrayLike,
    matrix: ArrayLike,
    offset: ArrayLike = 0,
    sides: int = 16,
) -> None:
    """Add a surface of revolution about Y, which is then transformed by a 3 x 3 matrix and an offset.

    Each row of the profile is a Y and a radius. `colors` has one for each band between rows, or just one.
    """
    rows = np.array(profile, float)
    first = len(builder.vertices)
    for band, color in enumerate(np.broadcast_to(colors, len(rows) - 1)):
        rings = [np.array([0, y, 0, radius]) for y, radius in rows[band : band + 2]]
        builder.tube(rings, color, bones=0, sides=sides)
    builder.vertices[first:] = [points @ np.transpose(matrix) + offset for points in builder.vertices[first:]]


def _sphere_profile(radius: float, bands: int = 10) -> ArrayLike:
    """Return the half circle that `_lathe` makes a sphere from."""
    angles = np.linspace(0, np.pi, bands + 1)
    return radius * np.column_stack([-np.cos(angles), np.sin(angles)])


def _ramp(builder: ModelBuilder) -> None:
    """Add a flat-topped hump: three stripes along Y, and a wall on either side."""
    outline = (-2.4, 0), (-0.5, 0.45), (0.5, 0.45), (2.4, 0)  # Y and Z
    stripes = (-0.9, -0.78, _WHITE), (-0.78, 0.78, _BLUE), (0.78, 0.9, _WHITE)
    for left, right, color in stripes:
        builder.grid([[(right, y, z), (left, y, z)] for y, z in outline], color)
    for x in (-0.9, 0.9):
        winding = -1 if x > 0 else 1  # Both walls face outwards.
        builder.grid([[(x, y, z), (x, y, -0.1)][::winding] for y, z in outline], "27598C")


def _stairs(builder: ModelBuilder) -> None:
    """Add ten steps up from the origin, and a landing."""
    step_count = 10
    tread_depth = 0.3
    riser_height = 0.18
    half_width = 1.0
    back = 4.0
    stripes = (-half_width, -0.6, _WHITE), (-0.6, 0.6, "2E7F8F"), (0.6, half_width, _WHITE)
    for step in range(step_count):
        front = tread_depth * step
        top = riser_height * (step + 1)
        plan = [(-half_width, front), (-half_width, back), (half_width, back), (half_width, front)]
        builder.grid([[(x, y, z) for x, y in plan] for z in (top - riser_height, top)], "D9D2C4", closed=True)
        tread_back = back if step == step_count - 1 else front + tread_depth
        for left, right, color in stripes:
            builder.grid([[(right, y, top), (left, y, top)] for y in (front, tread_back)], color)


def _rubble(builder: ModelBuilder) -> None:
    """Add 26 flat stones of random sizes, spread evenly in a sunflower spiral."""
    random = np.random.default_rng(3)
    for index in range(26):
        radius, height = random.uniform((0.12, 0.03), (0.2, 0.065))
        position = 0.22 * index**0.5 * matrices_from_rotation_vectors(_GOLDEN_ANGLE * index * Z) @ X
        profile = (-0.05, radius), (0.4 * height, radius), (height, 0.7 * radius), (height, 0)
        _lathe(builder, profile, _RUBBLE_COLORS[index % len(_RUBBLE_COLORS)], _UPRIGHT, position, sides=8)


def _cannon(builder: ModelBuilder) -> None:
    """Add a barrel along Y, and a wheel on either side."""
    barrel = [(-0.5, 0), (-0.46, 0.17), (-0.3, 0.27), (0.7, 0.22), (0.72, 0.27), (0.84, 0.27), (0.84, 0.18)]
    bore = [(0.3, 0.18), (0.3, 0)]
    _lathe(builder, barrel + bore, ["39424E"] * 3 + [_BRASS] * 3 + ["111418"] * 2, np.eye(3))
    half_wheel = (-0.1, 0), (-0.1, 0.12), (-0.03, 0.12), (-0.03, 0.5), (-0.06, 0.5), (-0.06, WHEEL_RADIUS)
    wheel = [*half_wheel, *((-y, radius) for y, radius in half_wheel[::-1])]
    colors = [_BRASS] * 2 + ["C8402E"] + [_DARK_BROWN] * 5 + ["C8402E"] + [_BRASS] * 2
    sideways = matrices_from_rotation_vectors(Z * np.pi / 2)
    for side in (-1, 1):
        _lathe(builder, wheel, colors, sideways, 0.36 * side * X, sides=20)


def _banana(builder: ModelBuilder) -> None:
    """Add a tube along Y that is bent into a parabola, with dark tips."""
    ys = np.linspace(-0.17, 0.17, 9)
    radii = 0, 0.012, 0.036, 0.047, 0.05, 0.047, 0.036, 0.016, 0
    rings = [np.array([0, y, 2.2 * y * y - 0.03, radius]) for y, radius in zip(ys, radii, strict=True)]
    builder.tube(rings, [[_DARK_BROWN], *[["FFD91A"]] * 7, [_DARK_BROWN]], bones=0, sides=7)


def _platform(builder: ModelBuilder) -> None:
    """Add a disc whose top is at the origin, with a white rim round rings of green."""
    rings = [(0, radius) for radius in np.linspace(PLATFORM_RADIUS - 0.15, 0, 6)]
    profile = (-0.15, 0), (-0.15, PLATFORM_RADIUS), (0, PLATFORM_RADIUS), *rings
    colors = ["6B4A2B", "6B4A2B", _WHITE, *["5DA84E", "74BD62"] * 2, "5DA84E"]
    _lathe(builder, profile, colors, _UPRIGHT, sides=28)


def _apple(builder: ModelBuilder) -> None:
    """Add a slightly flattened sphere with a stalk."""
    _lathe(builder, _sphere_profile(APPLE_RADIUS), "D92121", _UPRIGHT * [[1], [1], [0.9]])
    stalk = (0.8 * APPLE_RADIUS, 0.012), (1.4 * APPLE_RADIUS, 0.016), (1.4 * APPLE_RADIUS, 0)
    _lathe(builder, stalk, _DARK_BROWN, _UPRIGHT, sides=5)


def _ball(builder: ModelBuilder) -> None:
    """Add a sphere with five stripes."""
    colors = np.repeat([_BLUE, _WHITE, "E2572B", _WHITE, _BLUE], 2)
    _lathe(builder, _sphere_profile(BALL_RADIUS), colors, np.eye(3))


def _crate(builder: ModelBuilder) -> None:
    """Add a cube, each of whose faces is a light panel in a dark frame."""
    lines = CRATE_SIDE / 2 * np.array([-1, -0.76, -0.75, 0.75, 0.76, 1])
    is_inner = np.abs(lines) < 0.755 * CRATE_SIDE / 2
    colors = np.where(np.outer(is_inner, is_inner), "D2A263", "8A5F30")
    top = np.array([[(x, y, CRATE_SIDE / 2) for x in lines[::-1]] for y in lines])
    for quarter_turns in (0 * X, X, 2 * X, 3 * X, Y, 3 * Y):
        builder.grid(top @ matrices_from_rotation_vectors(quarter_turns * np.pi / 2).T, colors)


_BUILDERS: dict[str, Callable[[ModelBuilder], None]] = {
    "RAMP": _ramp,
    "STAIRS": _stairs,
    "RUBBLE": _rubble,
    "CANNON": _cannon,
    "SHOT": _banana,
    "PLATFORM": _platform,
    "APPLE": _apple,
    "BALL": _ball,
    "CRATE": _crate,
}


def model(kind: str) -> RiggedMesh:
    """Return the coloured mesh of a kind of toy, such as "RAMP"."""
    builder = ModelBuilder()
    _BUILDERS[kind](builder)
    return builder.model()
