"""Generated low-polygon models: a red-tailed hawk, a drone, and the wing that the player sees.

They are in metres and in body axes: X right, Y forward and Z up. The numbers are coordinates that were chosen
for their looks, and colours are hexadecimal sRGB. `ModelBuilder.tube` joins rings, each of which is X, Y, Z
and a radius, and `ModelBuilder.grid` joins rows of points. Colours and bones broadcast over their vertices.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...geometry.rigged_models import ModelBuilder, RiggedMesh, Skeleton
from ...runtime.arrays import Floats

TRUNK, HEAD, TAIL, LEGS, LEFT_WING, LEFT_TIP, RIGHT_WING, RIGHT_TIP = range(8)  # the hawk's bones
_SHOULDER, _WRIST, _WING_END = np.array([(0.045, 0.06, 0.025), (0.27, 0.1, 0.025), (0.6, 0.03, 0.025)])
_MIRROR = np.array([-1, 1, 1])
# Each bone's name, parent, head and tail.
_BONES = (
    ("Body", -1, (0, 0, 0), (0, 0.13, 0.01)),
    ("Head", TRUNK, (0, 0.13, 0.01), (0, 0.25, 0.01)),
    ("Tail", TRUNK, (0, -0.14, 0), (0, -0.33, 0)),
    ("Legs", TRUNK, (0, -0.04, -0.04), (0, -0.2, -0.04)),
    ("Wing.L", TRUNK, _SHOULDER * _MIRROR, _WRIST * _MIRROR),
    ("Wingtip.L", LEFT_WING, _WRIST * _MIRROR, _WING_END * _MIRROR),
    ("Wing.R", TRUNK, _SHOULDER, _WRIST),
    ("Wingtip.R", RIGHT_WING, _WRIST, _WING_END),
)
_NAMES, _PARENTS, _HEADS, _TAILS = zip(*_BONES, strict=True)
SKELETON = Skeleton(_NAMES, np.array(_PARENTS), np.array(_HEADS), np.array(_TAILS))

_BROWN, _DARK, _TAWNY, _CREAM, _RUST, _YELLOW = "5E4029", "2B1E16", "96703F", "E9DCC2", "B84A1E", "E3B23C"
_BARRED = [_DARK, _BROWN, _TAWNY, _BROWN, _TAWNY, _BROWN, _BROWN, _TAWNY]  # along a flight feather
# A feather's rows: the fraction of its length from the root, and of its greatest width.
_FEATHER_OUTLINE = np.array(
    [(0, 0.4), (0.3, 0.9), (0.5, 1), (0.62, 1), (0.74, 0.95), (0.86, 0.8), (0.95, 0.5), (1, 0.05)]
)
# The player's wing is usually stretched by this span and chord. Feathers are shaped to look right after that.
_WING_STRETCH = np.array([2.6, 1])


@cache
def hawk() -> RiggedMesh:
    """Return a red-tailed hawk with its wings spread, which `SKELETON` moves."""
    builder = ModelBuilder()
    _add_body(builder)
    _add_tail(builder)
    for sign, wing, tip in ((-1, LEFT_WING, LEFT_TIP), (1, RIGHT_WING, RIGHT_TIP)):
        _add_wing(builder, sign, wing, tip)
        _add_leg(builder, sign)
        _add_eye(builder, sign)
    return builder.model()


def _add_body(builder: ModelBuilder) -> None:
    """Add the trunk, the head and the beak."""
    # Each ring's Y, Z and radius, its bone, and the colours of its back, flanks and belly.
    sections = (
        ((-0.18, 0, 0.016), TRUNK, (_BROWN, _CREAM, _CREAM)),
        ((-0.1, -0.004, 0.045), TRUNK, (_BROWN, _CREAM, _CREAM)),
        ((-0.01, -0.01, 0.064), TRUNK, (_BROWN, _TAWNY, _TAWNY)),
        ((0.08, -0.004, 0.06), TRUNK, (_BROWN, _CREAM, _CREAM)),
        ((0.145, 0.01, 0.039), HEAD, (_TAWNY, _TAWNY, _CREAM)),
        ((0.19, 0.016, 0.037), HEAD, (_BROWN, _BROWN, _CREAM)),
        ((0.226, 0.012, 0.02), HEAD, (_BROWN, _BROWN, _TAWNY)),
    )
    rings = [(0, *ring) for ring, _, _ in sections]
    bones = [[bone] for _, bone, _ in sections]
    colors = [[back, back, flank, belly, flank, back] for _, _, (back, flank, belly) in sections]
    builder.tube(rings, colors, bones, sides=6)
    beak = [(0, 0.22, 0.012, 0.02), (0, 0.25, 0.01, 0.01), (0, 0.262, -0.012, 0.001)]
    builder.tube(beak, [[_YELLOW], [_DARK], [_DARK]], HEAD, sides=4)


def _add_tail(builder: ModelBuilder) -> None:
    """Add the upper and lower faces of a fan."""
    angles = np.radians(np.linspace(-26, 26, 5))
    for z, colors in ((0.004, [_BROWN, _RUST, _RUST]), (-0.004, [_CREAM, "E0A985", _RUST])):
        arcs = [
            np.column_stack([radius * np.sin(angles), -0.08 - radius * np.cos(angles), z + 0 * angles])
            for radius in (0.06, 0.17, 0.27)
        ]
        builder.grid(arcs, np.reshape(colors, (3, 1)), TAIL)


def _add_wing(builder: ModelBuilder, sign: int, wing_bone: int, tip_bone: int) -> None:
    """Add a wing's upper and lower faces, and five feathers at its tip. `sign` is -1 left or 1 right."""
    # Each rib's X, and the Y of its leading and trailing edges.
    ribs = [
        (0.04, 0.095, -0.115),
        (0.15, 0.11, -0.135),
        (0.27, 0.128, -0.115),
        (0.37, 0.118, -0.09),
        (0.46, 0.1, -0.045),
    ]
    bones = [[TRUNK], [wing_bone], [wing_bone], [tip_bone], [tip_bone]]
    aerofoil = (0, 0), (0.25, 1), (0.75, 0.5), (1, 0)  # fractions of the chord, and of the camber
    for camber, colors in (
        (0.016, [_BROWN, _TAWNY, _BROWN, _DARK]),
        (0.002, [_BROWN, _CREAM, _CREAM, _BROWN]),
    ):
        rows = [
            [(sign * x, front + along * (back - front), 0.025 + rise * camber) for along, rise in aerofoil]
            for x, front, back in ribs
        ]
        builder.grid(rows, colors, bones)
    for feather, length in enumerate((0.13, 0.158, 0.15, 0.125, 0.09)):
        front = 0.1 - 0.029 * feather
        angle = np.radians(4 - 13 * feather)
        base = np.array([(0.455, front, 0.026), (0.455, front - 0.031, 0.026)])
        narrowed = base.mean(axis=0) + 0.45 * (base - base.mean(axis=0))
        end = narrowed + length * np.array([np.cos(angle), np.sin(angle), 0.14])
        builder.grid(np.array([base, end]) * (sign, 1, 1), [[_BROWN], [_DARK]], tip_bone)


def _add_leg(builder: ModelBuilder, sign: int) -> None:
    sections = (-0.04, 0.02), (-0.13, 0.007), (-0.2, 0.006), (-0.215, 0.016)
    rings = [(sign * 0.024, y, -0.052, radius) for y, radius in sections]
    builder.tube(rings, [[_CREAM], [_YELLOW], [_YELLOW], [_DARK]], LEGS, sides=3)


def _add_eye(builder: ModelBuilder, sign: int) -> None:
    quad = [
        [(sign * (0.0325 - 0.45 * y), 0.2 + y, 0.023 + z) for y in (-0.006, 0.006)] for z in (-0.005, 0.005)
    ]
    builder.grid(quad, "0A0806", HEAD)


@cache
def drone() -> RiggedMesh:
    """Return a quadcopter: a hull, and four arms that end in rotor guards. The bone TRUNK moves all of it."""
    builder = ModelBuilder()
    hull = [(0, y, 0, radius) for y, radius in ((-0.4, 0.001), (-0.25, 0.18), (0.25, 0.18), (0.45, 0.001))]
    builder.tube(hull, ["FFB02E", "FF8A00", "C96400", "8F4700", "C96400", "FF8A00"], TRUNK, sides=6)
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    for x, y in ((-0.55, -0.55), (-0.55, 0.55), (0.55, -0.55), (0.55, 0.55)):
        builder.tube([(0, 0, 0, 0.05), (x, y, 0.05, 0.04)], "30363D", TRUNK, sides=3)
        guard = [
            np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles), z + 0 * angles])
            for radius, z in ((0.02, 0.08), (0.33, 0.1), (0.33, 0.0))
        ]
        builder.grid(guard, [["30363D"], ["F2F4F7"], ["FF8A00"]], closed=True)
    return builder.model()


@cache
def feathered_wing() -> RiggedMesh:
    """Return the wing that the player sees on each arm, built of separate feathers.

    X runs from 0 to 1 along the span, and Y from 0 to 1 back along the chord. Z is up, in chords.
    """
    builder = ModelBuilder()
    random = np.random.default_rng(1)
    _add_flight_feathers(builder, random)
    _add_coverts(builder, random)
    _add_leading_edge(builder)
    return builder.model()


def _leading_edge(x: float) -> float:
    """Return the Y of the leading edge, which runs forward from the shoulder to the wrist at X = 0.5."""
    return 0.42 * max(1 - x / 0.5, 0) ** 2


def _add_flight_feathers(builder: ModelBuilder, random: np.random.Generator) -> None:
    """Add the secondaries, which point back from the arm, and the primaries, which fan from the wrist."""
    for x in np.linspace(0.03, 0.58, 14):
        root = np.array([x, _leading_edge(x) + 0.1])
        tip = np.array([x * 1.1, 1.0])
        _add_feather(builder, random, root, tip, half_width=0.07, z=0, colors=_BARRED)
    dark_tipped = [*_BARRED[:5], _BROWN, _DARK, _DARK]
    for fraction in np.linspace(0, 1, 9):
        angle = np.radians(78 * (1 - fraction))
        root = np.array([0.59 + 0.04 * fraction, 0.12 - 0.08 * fraction])
        tip = np.array([0.6 + 0.4 * np.cos(angle), 0.06 + 0.95 * np.sin(angle)])
        _add_feather(builder, random, root, tip, half_width=0.062, z=0, colors=dark_tipped)


def _add_coverts(builder: ModelBuilder, random: np.random.Generator) -> None:
    """Add four layers of ever shorter feathers over the roots of the flight feathers."""
    colors = [_BROWN] * 5 + [_TAWNY, _TAWNY, "CDB080"]
    extents = (0.16, 0.56), (0.08, 0.36), (0.03, 0.22), (0.0, 0.11)  # fractions of the local chord
    for layer, (start, end) in enumerate(extents, 1):
        half_width = 0.066 - 0.008 * layer
        for x in np.linspace(0.02, 0.7, 17 + 4 * layer):
            chord = 1 - _leading_edge(x)
            fan = 1.6 * max(x - 0.5, 0)  # Beyond the wrist they turn outwards.
            angle = 0.15 + 3.2 * fan
            length = (end - start) * chord * random.uniform(0.88, 1.12)
            root = np.array([x, _leading_edge(x) + start * chord * (1 - 2 * fan)])
            tip = root + length * np.array([np.sin(angle), np.cos(angle)]) / _WING_STRETCH
            _add_feather(builder, random, root, tip, half_width, z=0.011 * layer, colors=colors)


def _add_leading_edge(builder: ModelBuilder) -> None:
    """Add a rounded strip along the front of the wing, which tapers towards the tip."""
    profile = (0.06, 0.012), (0.0, 0.026), (-0.025, 0), (0.02, -0.04)
    rows = []
    for x in np.linspace(0, 0.78, 14):
        taper = min(7 * (0.79 - x), 1)
        rows.append([(x, _leading_edge(x) + y * taper, 0.03 + z * taper) for y, z in profile])
    builder.grid(rows, [_BROWN, "7C5A34", _BROWN, _DARK])


def _add_feather(
    builder: ModelBuilder,
    random: np.random.Generator,
    root: Floats,
    tip: Floats,
    half_width: float,
    z: float,
    colors: Sequence[str],
) -> None:
    """Add a feather between two points in X and Y. `colors` has one for each row of `_FEATHER_OUTLINE`."""
    shaft = (tip - root) * _WING_STRETCH
    across = np.array([shaft[1], -shaft[0]]) * half_width / np.hypot(*shaft)
    # It is tilted across its width, so that each vane lies over its neighbour's.
    rows = [
        [
            (*(root + (along * shaft + side * width * across) / _WING_STRETCH), z - 0.004 * side)
            for side in (-1, -0.1, 0, 1)
        ]
        for along, width in _FEATHER_OUTLINE
    ]
    brightness = random.uniform(0.88, 1.12)
    tones = 1.2, 1, 0.7, 0.8  # across the feather, with a dark line at the shaft
    builder.grid(rows, [[_scale_color(color, brightness * tone) for tone in tones] for color in colors])


def _scale_color(color: str, factor: float) -> str:
    return bytes(min(round(factor * channel), 255) for channel in bytes.fromhex(color)).hex()
