"""The toys' meshes, in metres. Those that have a front face +Y."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.rigged_models import Model, ModelBuilder
from ...geometry.transforms import X, Y, Z, matrices_from_rotation_vectors

PLATFORM_RADIUS, PLATFORM_HEIGHT = 3.0, 0.9
WHEEL, CRATE, BALL, APPLE = 0.6, 0.36, 0.25, 0.16  # radii, but a crate's side
SHOT_MASS = 3.0
_CANDY = "F2547D", "FFD23F", "3BCEAC", "8F6BFF", "FF8C42"
_UPRIGHT = matrices_from_rotation_vectors(X * np.pi / 2)


def _turned(
    made: ModelBuilder,
    profile: ArrayLike,
    colours: ArrayLike,
    turn: ArrayLike,
    at: ArrayLike = 0,
    sides: int = 16,
) -> None:
    """As on a lathe about Y. A row of the profile is a place along it and a radius."""
    rows, first = np.array(profile, float), len(made.vertices)
    for band, colour in enumerate(np.broadcast_to(colours, len(rows) - 1)):
        made.tube([np.array([0, y, 0, radius]) for y, radius in rows[band : band + 2]], colour, 0, sides)
    made.vertices[first:] = [each @ np.transpose(turn) + at for each in made.vertices[first:]]


def _round(radius: float, bands: int = 10) -> ArrayLike:
    angles = np.linspace(0, np.pi, bands + 1)
    return radius * np.column_stack([-np.cos(angles), np.sin(angles)])


def _ramp(made: ModelBuilder) -> None:
    ridge = (-2.4, 0), (-0.5, 0.45), (0.5, 0.45), (2.4, 0)
    lanes = (-0.9, -0.78, "F4F1EA"), (-0.78, 0.78, "3D8BD9"), (0.78, 0.9, "F4F1EA")
    for left, right, colour in lanes:
        made.grid([[(right, y, z), (left, y, z)] for y, z in ridge], colour)
    for x in (-0.9, 0.9):
        made.grid([[(x, y, z), (x, y, -0.1)][:: -1 if x > 0 else 1] for y, z in ridge], "27598C")


def _stairs(made: ModelBuilder) -> None:
    """Ten steps up from the origin, and a landing."""
    going, rise, half = 0.3, 0.18, 1.0
    for step in range(10):
        front, back, top = going * step, 4.0, rise * (step + 1)
        plan = [(-half, front), (-half, back), (half, back), (half, front)]
        made.grid([[(x, y, z) for x, y in plan] for z in (top - rise, top)], "D9D2C4", closed=True)
        back = back if step == 9 else front + going
        lanes = (-half, -0.6, "F4F1EA"), (-0.6, 0.6, "2E7F8F"), (0.6, half, "F4F1EA")
        for left, right, colour in lanes:
            made.grid([[(right, y, top), (left, y, top)] for y in (front, back)], colour)


def _rubble(made: ModelBuilder) -> None:
    random = np.random.default_rng(3)
    for number in range(26):
        radius, height = random.uniform((0.12, 0.03), (0.2, 0.065))
        place = 0.22 * number**0.5 * matrices_from_rotation_vectors(2.4 * number * Z) @ X
        profile = (-0.05, radius), (0.4 * height, radius), (height, 0.7 * radius), (height, 0)
        _turned(made, profile, _CANDY[number % len(_CANDY)], _UPRIGHT, place, 8)


def _cannon(made: ModelBuilder) -> None:
    barrel = [(-0.5, 0), (-0.46, 0.17), (-0.3, 0.27), (0.7, 0.22), (0.72, 0.27), (0.84, 0.27), (0.84, 0.18)]
    _turned(
        made, [*barrel, (0.3, 0.18), (0.3, 0)], ["39424E"] * 3 + ["E0A526"] * 3 + ["111418"] * 2, np.eye(3)
    )
    wheel = (-0.1, 0), (-0.1, 0.12), (-0.03, 0.12), (-0.03, 0.5), (-0.06, 0.5), (-0.06, WHEEL)
    for side in (-1, 1):
        profile = [*wheel, *((-y, radius) for y, radius in wheel[::-1])]
        colours = ["E0A526"] * 2 + ["C8402E"] + ["4A3220"] * 5 + ["C8402E"] + ["E0A526"] * 2
        _turned(made, profile, colours, matrices_from_rotation_vectors(Z * np.pi / 2), 0.36 * side * X, 20)


def _banana(made: ModelBuilder) -> None:
    places, radii = np.linspace(-0.17, 0.17, 9), (0, 0.012, 0.036, 0.047, 0.05, 0.047, 0.036, 0.016, 0)
    rings = [np.array([0, y, 2.2 * y * y - 0.03, radius]) for y, radius in zip(places, radii, strict=True)]
    made.tube(rings, [["4A3220"], *[["FFD91A"]] * 7, ["4A3220"]], 0, 7)


def _platform(made: ModelBuilder) -> None:
    rings = [(0, radius) for radius in np.linspace(PLATFORM_RADIUS - 0.15, 0, 6)]
    profile = (-0.15, 0), (-0.15, PLATFORM_RADIUS), (0, PLATFORM_RADIUS), *rings
    _turned(
        made, profile, ["6B4A2B", "6B4A2B", "F4F1EA", *["5DA84E", "74BD62"] * 2, "5DA84E"], _UPRIGHT, 0, 28
    )


def _apple(made: ModelBuilder) -> None:
    _turned(made, _round(APPLE), "D92121", _UPRIGHT * [[1], [1], [0.9]])
    _turned(made, [(0.8 * APPLE, 0.012), (1.4 * APPLE, 0.016), (1.4 * APPLE, 0)], "4A3220", _UPRIGHT, 0, 5)


def _ball(made: ModelBuilder) -> None:
    _turned(made, _round(BALL), np.repeat(["3D8BD9", "F4F1EA", "E2572B", "F4F1EA", "3D8BD9"], 2), np.eye(3))


def _crate(made: ModelBuilder) -> None:
    lines = CRATE / 2 * np.array([-1, -0.76, -0.75, 0.75, 0.76, 1])
    is_panel = np.outer(*[np.abs(lines) < 0.755 * CRATE / 2] * 2)
    face = np.array([[(x, y, CRATE / 2) for x in lines[::-1]] for y in lines])
    for turn in (0 * X, X, 2 * X, 3 * X, Y, 3 * Y):
        made.grid(
            face @ matrices_from_rotation_vectors(turn * np.pi / 2).T, np.where(is_panel, "D2A263", "8A5F30")
        )


_MAKERS: dict[str, Callable[[ModelBuilder], None]] = {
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


def model(kind: str) -> Model:
    _MAKERS[kind](made := ModelBuilder())
    return made.model()
