"""Generated low-polygon models, in body axes and metres: a red-tailed hawk, a drone and a player's wing."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...geometry.rigged_models import Model, ModelBuilder, Skeleton
from ...runtime.arrays import Floats

TRUNK, HEAD, TAIL, LEGS, LEFT_WING, LEFT_TIP, RIGHT_WING, RIGHT_TIP = range(8)
_NAMES = "Body", "Head", "Tail", "Legs", "Wing.L", "Wingtip.L", "Wing.R", "Wingtip.R"
_PARENTS = np.array([-1, TRUNK, TRUNK, TRUNK, TRUNK, LEFT_WING, TRUNK, RIGHT_WING])
_SHOULDER, _WRIST, _WING_END = np.array([(0.045, 0.06, 0.025), (0.27, 0.1, 0.025), (0.6, 0.03, 0.025)])
_MIRROR = np.array([-1, 1, 1])
_HEADS = np.array(
    [
        (0, 0, 0),
        (0, 0.13, 0.01),
        (0, -0.14, 0),
        (0, -0.04, -0.04),
        _SHOULDER * _MIRROR,
        _WRIST * _MIRROR,
        _SHOULDER,
        _WRIST,
    ]
)
_TAILS = np.array(
    [
        (0, 0.13, 0.01),
        (0, 0.25, 0.01),
        (0, -0.33, 0),
        (0, -0.2, -0.04),
        _WRIST * _MIRROR,
        _WING_END * _MIRROR,
        _WRIST,
        _WING_END,
    ]
)
SKELETON = Skeleton(_NAMES, _PARENTS, _HEADS, _TAILS)
_BROWN, _DARK, _TAWNY, _CREAM, _RUST, _YELLOW = "5E4029", "2B1E16", "96703F", "E9DCC2", "B84A1E", "E3B23C"


def _plumage(back: str, flank: str, belly: str) -> list[str]:
    return [back, back, flank, belly, flank, back]


@cache
def hawk() -> Model:
    made = ModelBuilder()
    trunk = [
        (-0.18, 0, 0.016),
        (-0.1, -0.004, 0.045),
        (-0.01, -0.01, 0.064),
        (0.08, -0.004, 0.06),
        (0.145, 0.01, 0.039),
    ]
    head = [(0.19, 0.016, 0.037), (0.226, 0.012, 0.02)]
    barred = [_plumage(_BROWN, _CREAM, _CREAM)] * 2 + [
        _plumage(_BROWN, _TAWNY, _TAWNY),
        _plumage(_BROWN, _CREAM, _CREAM),
    ]
    made.tube(
        [(0, *ring) for ring in trunk + head],
        barred
        + [
            _plumage(_TAWNY, _TAWNY, _CREAM),
            _plumage(_BROWN, _BROWN, _CREAM),
            _plumage(_BROWN, _BROWN, _TAWNY),
        ],
        [[TRUNK]] * 4 + [[HEAD]] * 3,
        6,
    )
    beak = [(0, 0.22, 0.012, 0.02), (0, 0.25, 0.01, 0.01), (0, 0.262, -0.012, 0.001)]
    made.tube(beak, [[_YELLOW], [_DARK], [_DARK]], HEAD, 4)
    fan = np.radians(np.linspace(-26, 26, 5))
    for depth, colours in ((0.004, [_BROWN, _RUST, _RUST]), (-0.004, [_CREAM, "E0A985", _RUST])):
        rows = [
            np.column_stack([reach * np.sin(fan), -0.08 - reach * np.cos(fan), depth + 0 * fan])
            for reach in (0.06, 0.17, 0.27)
        ]
        made.grid(rows, np.reshape(colours, (3, 1)), TAIL)
    for sign, wing, tip in ((-1, LEFT_WING, LEFT_TIP), (1, RIGHT_WING, RIGHT_TIP)):
        _add_wing(made, sign, wing, tip)
        leg = [
            (sign * 0.024, y, -0.052, radius)
            for y, radius in ((-0.04, 0.02), (-0.13, 0.007), (-0.2, 0.006), (-0.215, 0.016))
        ]
        made.tube(leg, [[_CREAM], [_YELLOW], [_YELLOW], [_DARK]], LEGS, 3)
        eye = [
            [(sign * (0.0325 - 0.45 * y), 0.2 + y, 0.023 + z) for y in (-0.006, 0.006)]
            for z in (-0.005, 0.005)
        ]
        made.grid(eye, "0A0806", HEAD)
    return made.model()


def _add_wing(made: ModelBuilder, sign: int, wing: int, tip: int) -> None:
    # X, then the front and back edges' Y.
    stations = [
        (0.04, 0.095, -0.115),
        (0.15, 0.11, -0.135),
        (0.27, 0.128, -0.115),
        (0.37, 0.118, -0.09),
        (0.46, 0.1, -0.045),
    ]
    bones = [[TRUNK], [wing], [wing], [tip], [tip]]
    for camber, colours in (
        (0.016, [_BROWN, _TAWNY, _BROWN, _DARK]),
        (0.002, [_BROWN, _CREAM, _CREAM, _BROWN]),
    ):
        grid = [
            [
                (sign * x, front + share * (back - front), 0.025 + rise * camber)
                for share, rise in ((0, 0), (0.25, 1), (0.75, 0.5), (1, 0))
            ]
            for x, front, back in stations
        ]
        made.grid(grid, colours, bones)
    for finger, reach in enumerate((0.13, 0.158, 0.15, 0.125, 0.09)):
        front, way = 0.1 - 0.029 * finger, np.radians(4 - 13 * finger)
        base = np.array([(0.455, front, 0.026), (0.455, front - 0.031, 0.026)])
        end = (
            base.mean(axis=0)
            + 0.45 * (base - base.mean(axis=0))
            + reach * np.array([np.cos(way), np.sin(way), 0.14])
        )
        made.grid(np.array([base, end]) * (sign, 1, 1), [[_BROWN], [_DARK]], tip)


@cache
def drone() -> Model:
    made = ModelBuilder()
    hull = [(0, y, 0, radius) for y, radius in ((-0.4, 0.001), (-0.25, 0.18), (0.25, 0.18), (0.45, 0.001))]
    made.tube(hull, ["FFB02E", "FF8A00", "C96400", "8F4700", "C96400", "FF8A00"], TRUNK, 6)
    turn = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    for x, y in ((-0.55, -0.55), (-0.55, 0.55), (0.55, -0.55), (0.55, 0.55)):
        made.tube([(0, 0, 0, 0.05), (x, y, 0.05, 0.04)], "30363D", TRUNK, 3)
        guard = [
            np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn), z + 0 * turn])
            for radius, z in ((0.02, 0.08), (0.33, 0.1), (0.33, 0.0))
        ]
        made.grid(guard, [["30363D"], ["F2F4F7"], ["FF8A00"]], closed=True)
    return made.model()


@cache
def feathered_wing() -> Model:
    """X runs from 0 to 1 along the span, Y along the chord, and Z is up, in chords."""
    made, random = ModelBuilder(), np.random.default_rng(1)
    outline = np.array(
        [(0, 0.4), (0.3, 0.9), (0.5, 1), (0.62, 1), (0.74, 0.95), (0.86, 0.8), (0.95, 0.5), (1, 0.05)]
    )
    stretch = np.array([2.6, 1])  # The usual span over the chord, so that a feather has its own shape.

    def front(x: float) -> float:
        """The leading edge, which runs forward from the shoulder to the wrist."""
        return 0.42 * max(1 - x / 0.5, 0) ** 2

    def feather(root: Floats, tip: Floats, width: float, layer: float, colours: Sequence[str]) -> None:
        way, shade = (tip - root) * stretch, random.uniform(0.88, 1.12)
        across = np.array([way[1], -way[0]]) * width / np.hypot(*way)
        # Each vane lies over its neighbour's.
        grid = [
            [
                (*(root + (share * way + side * wide * across) / stretch), layer - 0.004 * side)
                for side in (-1, -0.1, 0, 1)
            ]
            for share, wide in outline
        ]
        made.grid(grid, [[_shaded(each, shade * tone) for tone in (1.2, 1, 0.7, 0.8)] for each in colours])

    barred = [_DARK, _BROWN, _TAWNY, _BROWN, _TAWNY, _BROWN, _BROWN, _TAWNY]
    for x in np.linspace(0.03, 0.58, 14):
        feather(np.array([x, front(x) + 0.1]), np.array([x * 1.1, 1.0]), 0.07, 0, barred)
    for share in np.linspace(0, 1, 9):
        angle = np.radians(78 * (1 - share))
        tip = np.array([0.6 + 0.4 * np.cos(angle), 0.06 + 0.95 * np.sin(angle)])
        feather(
            np.array([0.59 + 0.04 * share, 0.12 - 0.08 * share]),
            tip,
            0.062,
            0,
            [*barred[:5], _BROWN, _DARK, _DARK],
        )
    for row, (start, reach) in enumerate(((0.16, 0.56), (0.08, 0.36), (0.03, 0.22), (0.0, 0.11)), 1):
        for x in np.linspace(0.02, 0.7, 17 + 4 * row):
            room, fan = 1 - front(x), 1.6 * max(x - 0.5, 0)
            length = (reach - start) * room * random.uniform(0.88, 1.12)
            root = np.array([x, front(x) + start * room * (1 - 2 * fan)])
            tip = root + length * np.array([np.sin(0.15 + 3.2 * fan), np.cos(0.15 + 3.2 * fan)]) / stretch
            feather(root, tip, 0.066 - 0.008 * row, 0.011 * row, [_BROWN] * 5 + [_TAWNY, _TAWNY, "CDB080"])
    edge = [
        [
            (x, front(x) + y * taper, 0.03 + z * taper)
            for y, z in ((0.06, 0.012), (0.0, 0.026), (-0.025, 0), (0.02, -0.04))
        ]
        for x in np.linspace(0, 0.78, 14)
        for taper in [min(7 * (0.79 - x), 1)]
    ]
    made.grid(edge, [_BROWN, "7C5A34", _BROWN, _DARK])
    return made.model()


def _shaded(code: str, factor: float) -> str:
    return bytes(min(round(factor * byte), 255) for byte in bytes.fromhex(code)).hex()
