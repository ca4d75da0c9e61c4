"""A square of ground, seen from above, on which leaves, blades and stones are laid with a depth buffer.

It wraps round at its edges. Lengths are in metres, and colours are linear RGB albedos.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from . import fields

Span = tuple[float, float]  # the least and the most of a random amount
Palette = Sequence[tuple[float, float, float]]

_BRIGHTNESS_SPREAD = 0.22  # the deviation of the logarithm, from one thing to the next
_SAMPLES_PER_PIXEL = 1.4  # along and across a stroke, so that it has no gaps
_FACETS_PER_STONE = 9
_STONE_ELONGATIONS = 1.0, 1.9
_STONE_TILT = 0.25  # the deviation of the gradient of a stone's top


class Stroke(NamedTuple):
    """The shape of one kind of needle, blade, twig or leaf."""

    lengths: Span
    width: float  # at the longest length
    lifts: Span  # of its foot, above the soil
    rise: float = 0.0  # from its foot to its tip
    bend: float = 0.0  # the deviation of its tip from a straight line, over its length
    fullness: float = 0.0  # 0 has parallel sides, and 1 is a pointed oval


class Canvas:
    """The heights and the colours of a texture that is being made."""

    def __init__(self, seed: int, size: int, width: float) -> None:
        self.random = np.random.default_rng(seed)
        self.size = size
        self.pixel = width / size
        self.soil: Floats = np.zeros((size, size), np.float32)  # the heights that things lie on
        self.heights: Floats = self.soil.copy()
        self.colors: Floats = np.ones((size, size, 3), np.float32)

    def noise(self, waves: Span, falloff: float = 1, stretch: float = 1) -> Floats:
        """Return new noise of the canvas's size. See `fields.noise`."""
        return fields.noise(self.random, self.size, waves, falloff, stretch)

    def spread_soil(self, heights: Floats, color: Any) -> None:
        """Start again with bare soil of this shape and colour."""
        self.soil, self.heights = heights, heights.copy()
        self.colors[:] = color

    def places(self, count: int, density: Floats | None = None) -> Floats:
        """Return random places as complex numbers of pixels, each kept with the chance in `density`."""
        places = self.random.uniform(0, self.size, (count, 2)) @ (1, 1j)
        return places if density is None else places[self.random.random(count) < self.at(density, places)]

    def at(self, grid: Floats, places: Floats) -> Floats:
        """Return a grid's values at some places."""
        return grid.ravel()[self._indices(places)]

    def strokes(self, places: Floats, shape: Stroke, palette: Palette, angles: Floats | None = None) -> None:
        """Lay a stroke from each place, at random angles unless they are given. Each is a shallow ridge."""
        count = len(places)
        longest, widest = shape.lengths[1] / self.pixel, shape.width / self.pixel
        along = np.linspace(0, 1, int(_SAMPLES_PER_PIXEL * longest) + 2)[:, None]
        columns = int(_SAMPLES_PER_PIXEL * widest) + 1
        across = (np.arange(columns) + 0.5) / columns - 0.5
        outline = np.sin(np.pi * along**0.8).clip(0) ** shape.fullness
        each = count, 1, 1
        angles = self.random.uniform(0, 2 * np.pi, count) if angles is None else angles
        sizes = self.random.uniform(*shape.lengths, each) / shape.lengths[1]
        bends = self.random.normal(0, shape.bend, each)
        offsets = longest * (along + 1j * bends * along**2) + 1j * widest * outline * across
        feet = self.at(self.soil, places) + self.random.uniform(*shape.lifts, count)
        curl = shape.width * across * (self.random.normal(0, 0.4, each) - np.abs(across))
        heights = feet.reshape(each) + sizes * shape.rise * along * (2 - along) + curl
        points = places.reshape(each) + sizes * np.exp(1j * angles).reshape(each) * offsets
        self._lay(points, heights, self._tints(count, palette))

    def stones(self, places: Floats, radii: Span, palette: Palette, lift: float, is_worn: bool) -> None:
        """Lay a stone at each place: a convex polyhedron, or a pebble if water has worn it."""
        count, reach = len(places), int(radii[1] / self.pixel) + 1
        each = count, 1, 1
        window = np.arange(-reach, reach + 1) + 1j * np.arange(-reach, reach + 1)[:, None]
        radius = self.random.uniform(*radii, each)
        turned = window * np.exp(2j * np.pi * self.random.random(each)) * self.pixel / radius
        x = turned.real.astype(np.float32)
        y = (turned.imag * self.random.uniform(*_STONE_ELONGATIONS, each)).astype(np.float32)
        if is_worn:
            egg = 1 + self.random.uniform(0, 0.3, each) * x
            tops = 0.6 * np.sqrt(np.maximum(1 - x * x - (y * egg) ** 2, 0))
        else:
            tilt_x, tilt_y = self.random.normal(0, _STONE_TILT, (2, *each))
            tops = 0.55 + tilt_x * x + tilt_y * y
            for facet in range(_FACETS_PER_STONE):
                angle = 2 * np.pi * (facet + self.random.uniform(-0.6, 0.6, each)) / _FACETS_PER_STONE
                inside = self.random.uniform(0.5, 0.95, each) - np.cos(angle) * x - np.sin(angle) * y
                tops = np.minimum(tops, inside * self.random.uniform(0.9, 4, each))
        feet = self.at(self.soil, places).reshape(each) + self.random.uniform(0, lift, each)
        heights = np.where(tops > 0, feet + radius * tops, -np.inf)
        self._lay(places.reshape(each) + window, heights, self._tints(count, palette))

    def occlude(self, distance: float, depth: float) -> None:
        """Darken what lies below its surroundings within a distance, by a factor of e for each `depth`."""
        below = fields.blurred(self.heights, distance / self.pixel) - self.heights
        self.colors *= np.exp(-np.maximum(below, 0) / depth)[..., None]

    def _tints(self, count: int, palette: Palette) -> Floats:
        """Return a colour for each of some things: one of the palette's, lighter or darker."""
        brightness = self.random.lognormal(0, _BRIGHTNESS_SPREAD, (count, 1))
        return np.array(palette)[self.random.integers(len(palette), size=count)] * brightness

    def _indices(self, places: Any) -> Any:
        """Return the flat index of the pixel at each place."""
        rows, columns = (np.floor(axis).astype(int) % self.size for axis in (places.imag, places.real))
        return rows * self.size + columns

    def _lay(self, points: Floats, heights: Floats, tints: Floats) -> None:
        """Draw the (things, rows, columns) points that are the highest in their pixels."""
        indices, heights = self._indices(points), heights.astype(np.float32)
        np.maximum.at(self.heights.reshape(-1), indices.ravel(), heights.ravel())
        is_top = self.heights.ravel()[indices] == heights
        self.colors.reshape(-1, 3)[indices[is_top]] = tints[np.nonzero(is_top)[0]]
