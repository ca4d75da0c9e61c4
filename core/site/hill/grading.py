"""Grading: the new heights of a terrain that is cut and filled for ski hills, pistes and other works.

Works may have a surface that replaces the ground, and have banks that slope from its edge to the natural
ground. Positions are in the world, in metres.

A ski hill has an in-run, the ramp down to its take-off table, and a landing slope below that. A `HeightGrid`
has its first node at `corner`, and its `heights` are indexed by X, then Y.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from ...runtime.arrays import Floats, Mask
from .earthworks import HeightGrid, distance_to_landing, graded_heights
from .frames import into_frame, out_of_frame
from .profile import Profile
from .surface import outline

FAR = 1e6  # metres: the distance to a surface that is absent or out of reach
_MIN_CHANGE = 0.02  # metres
_OUTLINE_CLEARANCE = 0.4  # cells between a new vertex and a surface's edge, which avoids slivers
# How far a hill's banks can reach, in metres.
_REACH = 60
_REACH_PER_K = 0.3  # more, for each metre of the certificate's w, the length of a usual jump
_REACH_BEHIND_INRUN = 30


class Banks(NamedTuple):
    """What some works do to the ground at a set of points."""

    grade: Callable[[Floats], Floats]  # takes the points' heights, and returns their new ones
    distance_to_surface: Floats  # horizontally, to the surface that replaces the ground
    distance_to_works: Floats  # to any part of the works, such as an in-run that stands above the ground


class Works(Protocol):
    """Something that the ground is cut and filled to meet."""

    cell: ClassVar[float]  # metres between the vertices of its banks

    def bounds(self) -> Floats:
        """Return the least and the greatest X and Y that its banks can reach, as a (2, 2) array."""

    def outline(self) -> Floats | None:
        """Return the anticlockwise (n, 3) edge of the surface that replaces the ground, if there is one."""

    def banks(self, points: Floats) -> Banks:
        """Return what it does to the ground at these points, of which only X and Y matter."""


@dataclass(frozen=True)
class HillWorks:
    """The `Works` of a ski hill."""

    profile: Profile  # the centre line, in the hill's frame, where +X is downhill from the origin
    origin: Floats  # the edge of the take-off table
    heading: float  # of downhill, in radians anticlockwise from +X
    shapes_landing: bool  # whether the landing slope replaces the ground, or only the in-run is cleared
    cell: ClassVar[float] = 2.0

    def bounds(self) -> Floats:
        """Return the least and the greatest X and Y of a rectangle round the hill and its banks."""
        reach = _REACH + _REACH_PER_K * self.profile.certificate.w
        ends = self.profile.inrun[-1, 0] - _REACH_BEHIND_INRUN, self.profile.x[-1] + reach
        local_corners = np.array([(x, y, 0) for x in ends for y in (-reach, reach)])
        corners = out_of_frame(local_corners, self.origin, self.heading)
        return np.array([corners.min(axis=0), corners.max(axis=0)])[:, :2]

    def outline(self) -> Floats | None:
        """Return the landing slope's edge, unless the ground there is left alone."""
        return out_of_frame(outline(self.profile), self.origin, self.heading) if self.shapes_landing else None

    def banks(self, points: Floats) -> Banks:
        """Return the cut and fill that meet the landing slope and clear the in-run, at these points."""
        flattened = np.column_stack([points[:, :2], np.zeros(len(points))])
        x, y, _ = into_frame(flattened, self.origin, self.heading).T
        to_landing = distance_to_landing(self.profile, x, y) + (0.0 if self.shapes_landing else FAR)
        to_inrun = np.hypot(x - np.clip(x, self.profile.inrun[-1, 0], 0), y)

        def grade(z: Floats) -> Floats:
            """Return the new world heights of the points, given their present ones."""
            level = self.origin[2]
            return graded_heights(self.profile, x, y, z - level, self.shapes_landing) + level

        return Banks(grade, to_landing, np.minimum(to_landing, to_inrun))


def regraded(works: Sequence[Works], points: Floats) -> tuple[Floats, Floats]:
    """Return each point's new height, and its distance to the nearest surface that replaces the ground."""
    all_banks = [site.banks(points) for site in works]
    z = points[:, 2]
    for banks in all_banks:
        z = banks.grade(z)
    if len(all_banks) > 1:  # Where banks overlap, those of the nearest works win.
        nearest = np.argmin([banks.distance_to_works for banks in all_banks], axis=0)
        for index, banks in enumerate(all_banks):
            z = np.where(nearest == index, banks.grade(z), z)
    return z, np.min([banks.distance_to_surface for banks in all_banks], axis=0)


def changed_nodes(works: Sequence[Works], natural: HeightGrid) -> tuple[Mask, Floats]:
    """Return which grid nodes the works change or adjoin, and the (n, 2) vertices to mesh them with."""
    x, y = (
        first + natural.cell_size * np.arange(count)
        for first, count in zip(natural.corner, natural.heights.shape, strict=True)
    )
    nodes = np.stack([*np.meshgrid(x, y, indexing="ij"), natural.heights], axis=-1).reshape(-1, 3)
    z, distances = regraded(works, nodes)
    changed = (np.abs(z - nodes[:, 2]) > _MIN_CHANGE) | (distances < natural.cell_size)
    changed = changed.reshape(natural.heights.shape)
    for axis in (0, 1):  # Dilate by one node.
        changed = changed | np.roll(changed, 1, axis) | np.roll(changed, -1, axis)
    return changed, nodes[changed.ravel() & (distances > _OUTLINE_CLEARANCE * natural.cell_size), :2]


def overlaps_changes(changed: Mask, grid: HeightGrid, low: Floats, high: Floats) -> Mask:
    """Return which boxes, given by their (n, 2) corners, touch a cell of the grid that has a changed node.

    The nodes in each box are counted with a summed-area table.
    """
    sums = np.pad(changed.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    first_nodes = np.floor((low - grid.corner) / grid.cell_size)
    past_last_nodes = np.floor((high - grid.corner) / grid.cell_size) + 2
    i0, j0 = np.clip(first_nodes, 0, changed.shape).astype(int).T
    i1, j1 = np.clip(past_last_nodes, 0, changed.shape).astype(int).T
    return sums[i1, j1] - sums[i0, j1] - sums[i1, j0] + sums[i0, j0] > 0
