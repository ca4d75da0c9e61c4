"""Models of grass, flowers, ferns and shrubs at their real sizes, in metres, with linear RGB albedos.

`fullness` is the fraction of its blades or leaves that a model has. With fewer, each is larger.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from . import shapes
from .shapes import UP, Random, Shape, along, arcs, headings, in_disc, unit, varied

Color = tuple[float, float, float]


class Palette(NamedTuple):
    """The colours of one season. Each pair is a plant's usual colour, and the one that it varies towards."""

    grass: tuple[Color, Color]
    straw_fraction: float  # of the blades of grass
    herb: tuple[Color, Color]
    fern: tuple[Color, Color]
    bush: tuple[Color, Color]


_STRAW = (0.30, 0.24, 0.11), (0.19, 0.13, 0.06)
_STEM, _TWIG = (0.07, 0.11, 0.03), (0.075, 0.055, 0.04)
_WILTED = (0.17, 0.085, 0.03), (0.22, 0.15, 0.04)
PALETTES = {
    "SPRING": Palette(
        ((0.10, 0.17, 0.03), (0.15, 0.21, 0.04)),
        0.2,
        ((0.08, 0.16, 0.03), (0.13, 0.21, 0.04)),
        ((0.10, 0.19, 0.035), (0.15, 0.22, 0.04)),
        ((0.10, 0.18, 0.03), (0.16, 0.21, 0.04)),
    ),
    "SUMMER": Palette(
        ((0.085, 0.135, 0.03), (0.15, 0.18, 0.045)),
        0.13,
        ((0.055, 0.115, 0.03), (0.10, 0.16, 0.035)),
        ((0.07, 0.14, 0.035), (0.13, 0.18, 0.04)),
        ((0.06, 0.115, 0.028), (0.13, 0.16, 0.035)),
    ),
    "AUTUMN": Palette(
        ((0.13, 0.135, 0.04), (0.22, 0.17, 0.05)),
        0.45,
        ((0.08, 0.11, 0.03), (0.2, 0.15, 0.035)),
        _WILTED,
        ((0.2, 0.045, 0.025), (0.2, 0.15, 0.03)),
    ),
    "WINTER": Palette(((0.13, 0.12, 0.05), (0.2, 0.16, 0.07)), 0.8, _WILTED, _WILTED, _WILTED),
}
_ROOT_SHADE, _TIP_SHADE = 0.6, 1.15  # factors on a blade's colour
_ROOT_DEPTH = 0.02
_FEWEST = 3  # parts, however low the fullness


def _count(full: int, fullness: float) -> int:
    return max(round(full * fullness), _FEWEST)


def grass(
    random: Random,
    palette: Palette,
    fullness: float,
    count: int,
    radius: float,
    height: float,
    stalks: int = 0,
) -> Shape:
    """Return blades that arch out of tufts within a radius, and some `stalks` with seed heads above them."""
    count = _count(count, fullness)
    tufts = in_disc(random, count // 9 + 1, radius)
    towards = headings(random, count)
    roots = tufts[random.integers(len(tufts), size=count)] + towards * random.uniform(0, 0.035, (count, 1))
    leans, bends = random.uniform(0.05, 0.6, count), random.uniform(0.2, 1.9, count)
    points = 2 if fullness < 1 else 4 if stalks else 3
    paths = arcs(
        roots - _ROOT_DEPTH * UP, towards, height * random.uniform(0.45, 1.2, count), leans, bends, points
    )
    sides = unit(np.cross(towards, UP) + 0.5 * headings(random, count)) * random.uniform(
        0.0015, 0.003, (count, 1)
    )
    is_straw = random.random((count, 1, 1)) < palette.straw_fraction
    colors = np.where(is_straw, varied(random, count, *_STRAW), varied(random, count, *palette.grass))
    shape = shapes.blades(
        paths, sides / fullness, colors * np.linspace(_ROOT_SHADE, _TIP_SHADE, points)[:, None]
    )
    if not stalks or fullness < 1:
        return shape
    stems, tips, tangents = _stems(random, stalks, radius, 1.25 * height, varied(random, stalks, *_STRAW))
    heads = shapes.leaves(
        tips, 0.08 * tangents, headings(random, stalks), 0.13, varied(random, stalks, *_STRAW)
    )
    return shapes.joined(shape, stems, heads)


def _stems(
    random: Random, count: int, radius: float, height: float, colors: Floats | Color
) -> tuple[Shape, Floats, Floats]:
    """Return thin, nearly upright stems, with the positions and the directions of their tips."""
    lengths = height * random.uniform(0.6, 1, count)
    leans, bends = random.uniform(0, 0.3, (2, count))
    paths = arcs(in_disc(random, count, radius), headings(random, count), lengths, leans, bends, 4)
    stems = shapes.blades(paths, 0.0012 * headings(random, count), np.asarray(colors))
    return stems, paths[:, -1], unit(paths[:, -1] - paths[:, -2])


def flowers(
    random: Random, _palette: Palette, fullness: float, color: Color, petal: float, cup: float, height: float
) -> Shape:
    """Return flowers of five petals on thin stems. `petal` is a petal's length, and `cup` is its rise."""
    count = _count(9, fullness)
    stems, tips, tangents = _stems(random, count, 0.25, height, _STEM)
    axes = unit(tangents + random.normal(0, 0.3, (count, 3))).repeat(5, axis=0)
    angles = np.tile(np.linspace(0, 2 * np.pi, 5, endpoint=False), count)[:, None]
    across = unit(np.cross(axes, (1, 0, 0)))
    midribs = petal * unit(np.cos(angles) * across + np.sin(angles) * np.cross(axes, across) + cup * axes)
    petals = shapes.leaves(
        tips.repeat(5, axis=0), midribs, axes, 1.1, varied(random, 5 * count, color, color)
    )
    return shapes.joined(stems, petals)


def ground_herbs(
    random: Random, palette: Palette, fullness: float, count: int, leaf: float, height: float
) -> Shape:
    """Return a low carpet of round leaves in threes, like clover or wood sorrel."""
    count = _count(count, fullness)
    centres = in_disc(random, count, 0.3) + UP * height * random.uniform(0.3, 1, (count, 1))
    angles = (random.uniform(0, 2 * np.pi, (count, 1)) + np.arange(3) * 2 * np.pi / 3).ravel()
    midribs = np.column_stack([np.cos(angles), np.sin(angles), random.normal(0.1, 0.3, 3 * count)])
    midribs *= leaf / np.sqrt(fullness) * random.uniform(0.6, 1.2, (count, 1)).repeat(3, axis=0)
    normals = UP + random.normal(0, 0.25, (3 * count, 3))
    colors = varied(random, count, *palette.herb).repeat(3, axis=0)
    return shapes.leaves(centres.repeat(3, axis=0), midribs, normals, 0.95, colors)


def fern(random: Random, palette: Palette, fullness: float) -> Shape:
    """Return a shuttlecock of arching fronds, each with pairs of narrow pinnae that shorten to its tip."""
    fronds, pairs = (10, 22) if fullness == 1 else (6, 4)
    turns = np.arange(fronds) * 2.4 + random.normal(0, 0.3, fronds)
    towards = np.column_stack([np.cos(turns), np.sin(turns), np.zeros(fronds)])
    lengths = random.uniform(0.55, 0.95, fronds)
    paths = arcs(
        0.03 * towards, towards, lengths, random.uniform(0.2, 0.7, fronds), random.uniform(1, 1.6, fronds), 7
    )
    frond = np.arange(fronds).repeat(2 * pairs)
    fractions = np.tile(
        np.linspace(0.18 if fullness == 1 else 0.08, 0.98, 2 * pairs), fronds
    )  # A coarse one has no stalks.
    bases, tangents = along(paths, frond, fractions)
    across = unit(np.cross(towards, UP) + UP * random.normal(0, 0.25, (fronds, 1)))
    outwards = across[frond] * np.tile((-1, 1), fronds * pairs)[:, None]
    outline = 0.15 * lengths[frond] * (np.sin(np.pi * fractions**0.85) + 0.06)
    tips = bases + outline[:, None] * (
        outwards + 0.3 * tangents - random.uniform(0, 0.35, (len(frond), 1)) * UP
    )
    half_widths = tangents * (0.4 * lengths[frond] / pairs)[:, None]
    colors = varied(random, fronds, *palette.fern)
    corners = np.stack([bases - half_widths, bases + half_widths, tips], axis=1)
    pinnae = shapes.repeated(corners, [(0, 1, 2)], colors[frond] * [[0.9], [0.9], [1.2]])
    return (
        shapes.joined(pinnae, shapes.blades(paths, 0.0025 * across, colors * 0.7))
        if fullness == 1
        else pinnae
    )


def bush(
    random: Random, palette: Palette, fullness: float, radius: float, height: float, leaf: float, count: int
) -> Shape:
    """Return stems that rise within a radius, with shoots that bear `count` leaves, or none in winter."""
    stem_count, shoot_count = _count(11, fullness), _count(48, fullness)
    towards = headings(random, stem_count)
    lengths = height * random.uniform(0.55, 1, stem_count)
    leans, bends = random.uniform(0.05, 0.55, (2, stem_count))
    roots = towards * radius * np.sqrt(random.random((stem_count, 1))) - _ROOT_DEPTH * UP
    stems = arcs(roots, towards, lengths, leans, bends, 4 if fullness == 1 else 2)
    forks, _ = along(stems, np.arange(shoot_count) % stem_count, random.uniform(0.3, 1, shoot_count))
    lengths = height * random.uniform(0.2, 0.42, shoot_count)
    leans, bends = random.uniform(0.2, 1.1, shoot_count), random.uniform(-0.3, 0.5, shoot_count)
    shoots = arcs(forks, headings(random, shoot_count), lengths, leans, bends, 3 if fullness == 1 else 2)
    wood = [
        shapes.blades(paths, thickness * height * headings(random, len(paths)), np.array(_TWIG))
        for paths, thickness in ((stems, 0.006), (shoots, 0.003))
    ]
    if palette is PALETTES["WINTER"]:
        return shapes.joined(*wood)
    count = _count(count, fullness**1.3)
    shoot = random.integers(shoot_count, size=count)
    bases, tangents = along(shoots, shoot, random.uniform(0.15, 1, count))
    midribs = unit(headings(random, count) + 0.4 * tangents - 0.2 * UP) * random.uniform(
        0.7, 1.25, (count, 1)
    )
    colors = varied(random, shoot_count, *palette.bush)[shoot] * random.uniform(0.85, 1.15, (count, 1, 1))
    normals = UP + random.normal(0, 0.45, (count, 3))
    return shapes.joined(
        *wood, shapes.leaves(bases, midribs * leaf / np.sqrt(fullness), normals, 0.7, colors)
    )


def moss(random: Random, palette: Palette, fullness: float) -> Shape:
    """Return a few cushions of moss, each a dome of short shoots that are palest on its top."""
    count, cushions = _count(900, fullness**2), 5
    cushion = random.integers(cushions, size=count)
    radii = random.uniform(0.07, 0.17, (cushions, 1))[cushion]
    outwards = unit(random.normal(size=(count, 3)))
    outwards[:, 2] = np.abs(outwards[:, 2])
    bases = in_disc(random, cushions, 0.3)[cushion] + radii * outwards * (1, 1, 0.5)
    colors = varied(random, cushions, *palette.grass)[cushion] * (0.45 + 0.8 * outwards[:, 2:, None])
    shoots = unit(outwards + random.normal(0, 0.7, (count, 3))) * 0.035 / np.sqrt(fullness)
    return shapes.leaves(bases, shoots, outwards, 0.6, colors)
