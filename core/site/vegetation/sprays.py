"""Drawing sprays: the twigs with needles or leaves that are the pictures on foliage cards.

A spray fills a kite, whose root is at the middle of the picture's bottom edge. Positions are complex numbers
in metres, whose real part runs along the spray and whose imaginary part runs across it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Floats
from .pictures import Picture, Random, rgb
from .species import Spray

Points = NDArray[np.complexfloating[Any, Any]]

_SHAPE = 384, 256  # rows and columns of a picture
ASPECT = _SHAPE[1] / _SHAPE[0]  # a kite's width over its length
WIDEST = 0.45  # the fraction of its length at which a kite is widest
_SAMPLES_PER_PIXEL = 1.5  # along a stroke and across it
_WAVE_HEIGHT, _WAVES = 0.014, 9.0  # of the spray's length, and radians along it, by which all is bent
_SHOOT_ANGLES = 0.5, 0.8  # radians from the parent
_SHOOT_LENGTHS = 0.7, 1.0  # of the longest that fits
_SHOOT_RATIOS = 0.9, 0.5, 0.5  # for each order: a shoot's length over that of its parent beyond it
_TWIG_WIDTHS = 0.008, 0.005, 0.003, 0.002  # metres, for each order
_MIN_SHOOT = 0.04  # metres
_NEW_GROWTH = 0.07  # metres from a shoot's tip, over which its colour is the young one
_TWIG_COLOR, _SNOW_COLOR = "4A4036", "EBEEF3"
_CLUMP_SPACING, _CLUMP_SIZE = 0.006, 0.026  # metres, of the snow that shoots catch
_SNOW_FREE_TIP = 0.05  # metres of a shoot, at most, that stick out of it
_ROD = 1.0, 0.7  # a stroke's relative width at even steps along it
_NEEDLE = 1.0, 1.0, 0.5
_LEAF = 0.1, 0.7, 0.98, 1.0, 0.8, 0.45, 0.03
_CLUMP = 0.3, 1.0, 1.0, 0.3
_ROOT_SHADE = 0.55  # by which a needle is darker at its root than at its tip
_FOLD_SHADE = 0.07  # by which one half of a leaf is lighter, and the other darker


class _Shoots(NamedTuple):
    """Straight pieces of twig."""

    roots: Points
    spans: Points  # from the root to the tip

    def stations(self, spacing: float, random: Random) -> tuple[Points, Points, Floats, NDArray[Any]]:
        """Return points along the shoots, with their directions, distances from the tip, and shoots."""
        lengths = np.abs(self.spans)
        counts = np.maximum(lengths / spacing, 1).astype(int)
        owners = np.repeat(np.arange(len(counts)), counts)
        numbers = np.arange(len(owners)) - np.repeat(counts.cumsum() - counts, counts)
        fractions = (numbers + random.uniform(0.3, 1, len(owners))) / counts[owners]
        spans = self.spans[owners]
        points = self.roots[owners] + fractions * spans
        return points, spans / lengths[owners], (1 - fractions) * lengths[owners], owners


def spray_picture(spray: Spray, colors: tuple[str, str] | None, has_snow: bool, random: Random) -> Picture:
    """Return a spray with foliage of these old and young colours, or bare if there are none."""
    picture = Picture(np.zeros((*_SHAPE, 3), np.float32), np.zeros(_SHAPE, bool))
    margin = spray.leaf_length * 0.4 if colors else 0.0
    orders = [_Shoots(np.zeros(1, complex), np.array([spray.length - 2.6 * margin], complex))]
    for ratio in _SHOOT_RATIOS[: spray.orders]:
        orders.append(_side_shoots(orders[-1], spray, ratio, margin, random))
    for shoots, width in zip(orders, _TWIG_WIDTHS, strict=False):
        shades = random.uniform(0.8, 1.2, (len(shoots.roots), 1))
        _draw(picture, spray, shoots, width, _ROD, shades * rgb(_TWIG_COLOR))
    shoots = _Shoots(*map(np.concatenate, zip(*orders, strict=True)))
    if colors:
        _draw_foliage(picture, spray, shoots, colors, random)
    if has_snow:
        _draw_snow(picture, spray, shoots, random)
    return picture


def _side_shoots(parents: _Shoots, spray: Spray, ratio: float, margin: float, random: Random) -> _Shoots:
    """Return shoots on alternate sides of their parents, which end at least `margin` inside the kite."""
    roots, directions, beyond, _ = parents.stations(spray.shoot_spacing, random)
    sides = (-1) ** np.arange(len(roots))
    spans = ratio * beyond * directions * np.exp(1j * sides * random.uniform(*_SHOOT_ANGLES, len(roots)))
    tips = (roots[:, None] + spans[:, None] * np.linspace(0, 1, 16)) / spray.length
    half_widths = np.interp(tips.real, (0, WIDEST, 1), (0, ASPECT / 2, 0))
    spans *= (np.abs(tips.imag) < half_widths - margin / spray.length - _WAVE_HEIGHT).mean(axis=1)
    spans *= random.uniform(*_SHOOT_LENGTHS, len(roots))
    is_kept = np.abs(spans) > _MIN_SHOOT
    return _Shoots(roots[is_kept], spans[is_kept])


def _draw_foliage(
    picture: Picture, spray: Spray, shoots: _Shoots, colors: tuple[str, str], random: Random
) -> None:
    """Draw needles or leaves along the shoots, in the young colour towards their tips."""
    stations = shoots.stations(spray.leaf_spacing, random)
    roots, directions, beyond, owners = (np.repeat(each, spray.leaves_per_node) for each in stations)
    count = len(roots)
    angles = (-1) ** np.arange(count) * random.uniform(*spray.leaf_angles, count)
    spans = spray.leaf_length * random.uniform(0.7, 1.1, count) * directions * np.exp(1j * angles)
    youth = 0.6 * np.exp(-((beyond / _NEW_GROWTH) ** 2)) + random.uniform(0, 0.4, len(shoots.roots))[owners]
    youth += random.normal(0, 0.15, count)
    old, young = map(rgb, colors)
    tints = (old + youth[:, None] * (young - old)) * random.uniform(0.66, 1.3, (count, 1))
    order = random.permutation(count)
    profile = _LEAF if spray.leaf_width > _TWIG_WIDTHS[0] else _NEEDLE
    _draw(picture, spray, _Shoots(roots[order], spans[order]), spray.leaf_width, profile, tints[order])


def _draw_snow(picture: Picture, spray: Spray, shoots: _Shoots, random: Random) -> None:
    """Draw overlapping clumps of snow along the shoots, which needles fringe."""
    points, _, beyond, owners = shoots.stations(_CLUMP_SPACING, random)
    points = points[beyond > _SNOW_FREE_TIP * random.random(len(shoots.roots))[owners]]
    spans = _CLUMP_SIZE * np.exp(2j * np.pi * random.random(len(points))) * random.random(len(points)) ** 0.5
    colors = rgb(_SNOW_COLOR) * random.uniform(0.94, 1, (len(points), 1))
    _draw(picture, spray, _Shoots(points - spans / 3, spans), _CLUMP_SIZE / 2, _CLUMP, colors)


def _draw(
    picture: Picture, spray: Spray, strokes: _Shoots, width: float, profile: tuple[float, ...], colors: Floats
) -> None:
    """Draw strokes of this greatest width in metres, each over those before it."""
    rows, columns = _SHAPE
    lengths = np.abs(strokes.spans)[:, None, None]
    per_metre = _SAMPLES_PER_PIXEL * rows / spray.length
    along = np.linspace(0, 1, int(lengths.max(initial=0) * per_metre) + 2)[:, None]
    across = np.linspace(-0.5, 0.5, int(width * per_metre) + 1) if width * per_metre > 1 else np.zeros(1)
    widths = width * np.interp(along, np.linspace(0, 1, len(profile)), profile)
    points = strokes.roots[:, None, None] + strokes.spans[:, None, None] * (
        along + 1j * across * widths / lengths
    )
    points /= spray.length
    points += _WAVE_HEIGHT * (1j * np.sin(_WAVES * points.real) + np.sin(2 * _WAVES * points.imag))
    row = (points.real * rows).astype(int).clip(0, rows - 1)
    column = (points.imag * rows + columns / 2).astype(int).clip(0, columns - 1)
    shades = 1 + _FOLD_SHADE * np.sign(across)[:, None] * (profile is _LEAF)
    shades = shades + _ROOT_SHADE * (along[..., None] - 0.5) * (profile is _NEEDLE)
    picture.colors[row, column] = colors[:, None, None] * shades
    picture.is_opaque[row, column] = True
