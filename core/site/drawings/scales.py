"""Round scales and intervals, and the mapping from metres to the paper."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np
import shapely  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats
from .primitives import Layer, Point, Polyline

MM_PER_METRE = 1000
SCALES = [
    round(digits * 10**power) for power in range(2, 8) for digits in (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5)
]
_INTERVALS = [digit * 10.0**power for power in range(-1, 8) for digit in (1, 2, 5)]
_SIMPLIFY_TOLERANCE = 0.04  # mm on the paper, which is well within the thinnest pen


@dataclass(frozen=True)
class Viewport:
    """The mapping of a plan or a section onto the paper."""

    origin: Point  # metres
    paper_origin: Point  # where that lies on the paper
    scale: int
    exaggeration: float = 1  # of Y

    @property
    def mm_per_metre(self) -> Floats:
        """The length of a metre on the paper, along X and Y."""
        return np.array([1, self.exaggeration]) * MM_PER_METRE / self.scale

    def to_paper(self, points: ArrayLike) -> Floats:
        """Return where (..., 2) points lie on the paper."""
        return (np.asarray(points, float) - self.origin) * self.mm_per_metre + self.paper_origin

    def from_paper(self, points: ArrayLike) -> Floats:
        """Return the metres of (..., 2) points on the paper."""
        return (np.asarray(points, float) - self.paper_origin) / self.mm_per_metre + self.origin

    def point(self, x: float, y: float) -> Point:
        """Return where one point lies on the paper."""
        paper_x, paper_y = self.to_paper((x, y)).tolist()
        return paper_x, paper_y

    def polyline(self, layer: Layer, points: Floats, elevation: float = 0.0) -> Polyline:
        """Return a line on the paper, without the points that would not show."""
        return Polyline(layer, simplified(self.to_paper(points)), elevation)


def scale_to_fit(metres: ArrayLike, millimetres: ArrayLike) -> int:
    """Return the largest round scale at which each of these lengths fits its room on the paper."""
    needed = np.max(np.divide(metres, millimetres)) * MM_PER_METRE
    return next((scale for scale in SCALES if scale >= needed), SCALES[-1])


def round_interval(minimum: float) -> float:
    """Return the least of 0.1, 0.2, 0.5, 1, 2, 5, 10 and so on that is no less than `minimum`."""
    return next((interval for interval in _INTERVALS if interval >= minimum), _INTERVALS[-1])


def multiples(interval: float, low: float, high: float) -> list[float]:
    """Return the multiples of an interval from `low` to `high`."""
    return [round(count * interval, 6) for count in range(ceil(low / interval), floor(high / interval) + 1)]


def simplified(points: Floats) -> Floats:
    """Return a line on the paper with fewer points, by the Douglas-Peucker algorithm."""
    coarse = shapely.simplify(shapely.linestrings(points), _SIMPLIFY_TOLERANCE, preserve_topology=False)
    return shapely.get_coordinates(coarse)


def clipped(points: Floats, low: Point, high: Point) -> list[Floats]:
    """Return the parts of a line that lie in a rectangle."""
    parts = shapely.get_parts(shapely.clip_by_rect(shapely.linestrings(points), *low, *high))
    return [shapely.get_coordinates(part) for part in parts]
