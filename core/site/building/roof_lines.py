"""Finding the lines in plan along which one roof plane gives way to another.

At a *ridge*, which may also be a hip or a valley, two planes intersect. At a *step*, a wall joins them. A
*link* is an edge of the points' Delaunay triangulation whose ends lie on different planes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay, QhullError

from ...runtime.arrays import Floats, Integers
from .directions import aspects_of, turn_to
from .segmentation import RoofPoints, heights_on

_MAX_LINK_SPACINGS = 12.0
_MIN_LINKS = 5  # across a line
_MIN_RIDGE_SHARE = 0.25  # of the links between two planes
_MIN_FOLD = 0.1  # the least difference between two planes' gradients at a ridge
_SAME_HEADING = np.radians(6)
_OVERSHOOT = 0.01  # metres, by which a cut passes the one that it ends on, so that they surely cross


class Line(NamedTuple):
    """The part of the line x nx + y ny = offset that has been seen, from `start` to `end` along it."""

    nx: float
    ny: float
    offset: float
    start: float
    end: float

    def at(self, along: float) -> tuple[float, float]:
        """Return the position at a distance along the line."""
        return self.nx * self.offset - self.ny * along, self.ny * self.offset + self.nx * along

    def beside(self, other: "Line", along: float) -> float:
        """Return the signed distance from another line to a position on this one."""
        x, y = self.at(along)
        return other.nx * x + other.ny * y - other.offset

    def split(self, other: "Line", margin: float) -> Iterator[tuple[bool, "Line"]]:
        """Yield the parts that reach beyond a margin from another line, each after the side that it is on."""
        first, last = self.beside(other, self.start), self.beside(other, self.end)
        if first * last >= 0:
            if abs(first + last) > margin:
                yield first + last > 0, self
            return
        crossing = self.start + (self.end - self.start) * first / (first - last)
        if abs(first) > margin:
            yield first > 0, Line(*self[:3], self.start, crossing)
        if abs(last) > margin:
            yield last > 0, Line(*self[:3], crossing, self.end)


def roof_cuts(roof: RoofPoints, headings: Floats, radius: float) -> Floats:
    """Return (n, 2, 2) segments that cut the plan, within a radius of its origin, into cells of one plane.

    They are a binary space partition by the ridges and steps, with the longest first.
    """
    lines = []
    for first, second, links in _links(roof):
        lines += _lines_between(roof.planes[first], roof.planes[second], links, headings, roof.spacing)
    cuts = []
    cells: list[tuple[list[Line], list[tuple[Line, bool]]]] = [(lines, [])]  # with the cuts that bound each
    while cells:
        lines, bounds = cells.pop()
        if not lines:
            continue
        longest = max(lines, key=lambda line: line.end - line.start)
        cut = Line(*longest[:3], -radius, radius)
        for bound, side in bounds:
            cut = dict(cut.split(bound, 0.0)).get(side, cut)
        cuts.append((cut.at(cut.start - _OVERSHOOT), cut.at(cut.end + _OVERSHOOT)))
        sides: tuple[list[Line], list[Line]] = [], []
        for line in lines:
            for side, part in line.split(longest, roof.spacing / 2):
                sides[side].append(part)
        cells += [(sides[side], [*bounds, (longest, side)]) for side in (False, True)]
    return np.reshape(cuts, (-1, 2, 2))


def _links(roof: RoofPoints) -> Iterator[tuple[int, int, Floats]]:
    """Yield each pair of neighboring planes, and the (n, 2, 2) links from the first to the second."""
    if len(roof.planes) < 2:
        return
    try:
        starts, neighbors = Delaunay(roof.positions[:, :2]).vertex_neighbor_vertices
    except QhullError:  # The points are in a row.
        return
    edges: Integers = np.column_stack([np.repeat(np.arange(len(starts) - 1), np.diff(starts)), neighbors])
    edges = edges[roof.labels[edges[:, 0]] < roof.labels[edges[:, 1]]]
    links = roof.positions[edges, :2]
    is_short = np.hypot(*(links[:, 1] - links[:, 0]).T) < _MAX_LINK_SPACINGS * roof.spacing
    links, pairs = links[is_short], roof.labels[edges[is_short]] @ [len(roof.planes), 1]
    order = np.argsort(pairs, kind="stable")
    for pair, start, count in zip(
        *np.unique(pairs[order], return_index=True, return_counts=True), strict=True
    ):
        if count >= _MIN_LINKS:
            yield *divmod(pair, len(roof.planes)), links[order[start : start + count]]


def _lines_between(
    first: Floats, second: Floats, links: Floats, headings: Floats, spacing: float
) -> list[Line]:
    """Return the ridge between two planes if they have one, and then the steps that cross the other links."""
    lines = []
    fold = np.hypot(*(first - second)[:2])
    if fold > _MIN_FOLD:
        ridge = (first - second) / fold
        is_across = _comes_within(heights_on(ridge, links), spacing)
        if is_across.sum() >= max(_MIN_LINKS, _MIN_RIDGE_SHARE * len(links)):
            lines.append(_line_across(links[is_across], ridge[:2], -ridge[2]))
            links = links[~is_across]
    if len(links) < _MIN_LINKS:
        return lines
    aspects = aspects_of(np.array([first, second]))
    aspects = aspects[np.abs(turn_to(headings, aspects[:, None])).min(axis=1) > _SAME_HEADING]
    angles = np.add.outer([*headings, *aspects], [0, np.pi / 2]).ravel()
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    while len(links) >= _MIN_LINKS:
        count, normal, offset = _best_step(links, normals)
        if count < _MIN_LINKS:
            break
        is_across = _comes_within(links @ normal - offset, spacing)
        lines.append(_line_across(links[is_across], normal, offset))
        links = links[~is_across]
    return lines


def _comes_within(distances: Floats, margin: float) -> Floats:
    """Return which links come within a margin of a line, given the (n, 2) distances of their ends."""
    return (distances.min(axis=1) < margin) & (distances.max(axis=1) > -margin)


def _best_step(links: Floats, normals: Floats) -> tuple[int, Floats, float]:
    """Return the most links that a line with one of these normals crosses one way, its normal and offset."""
    offsets = normals @ np.vstack([links[:, 0], links[:, 1]]).T
    order = offsets.argsort(axis=1)
    crossed = np.abs(np.where(order < len(links), 1, -1).cumsum(axis=1))
    row, column = np.unravel_index(crossed.argmax(), crossed.shape)
    return crossed[row, column], normals[row], offsets[row, order[row, column : column + 2]].mean()


def _line_across(links: Floats, normal: Floats, offset: float) -> Line:
    """Return the part of a line that these links span."""
    along = links @ [-normal[1], normal[0]]
    return Line(float(normal[0]), float(normal[1]), float(offset), float(along.min()), float(along.max()))
