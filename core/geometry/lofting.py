"""Modelling smooth, branching surfaces by lofting, in plain numpy.

A loft is a grid of points whose rows are rings. It is built along Z, with its front towards -Y, and an angle
round it runs from the front towards +X. A loop is the vertex indices of an open edge, in the order in which
another loft continues the surface from it. A paint is an integer that says what a face is made of.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats, Integers, Mask
from .mesh import vertex_normals
from .transforms import transform_points

# A profile has a row for each ring: its Z, half its width, the Y of its front and back, and its centre's X.
STATION, HALF_WIDTH, FRONT, BACK, CENTRE = range(5)
Table = Sequence[Sequence[float]]

_STEPS_PER_ROW = 12  # at which a table is interpolated, to measure its length
_TAUBIN_STEPS = 0.6, -0.55  # The second undoes the shrinking of the first.
_STROKE_SPACING = 0.009  # metres


def rows_at(rows: Floats, positions: Floats, along: Floats | None = None) -> Floats:
    """Return rows interpolated linearly at these fractional indices, or at these values of `along`."""
    along = np.arange(len(rows), dtype=float) if along is None else along
    return np.column_stack([np.interp(positions, along, column) for column in rows.T])


def distances_along(points: Floats) -> Floats:
    """Return the length of a polyline up to each of its points."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def profile(table: Table, spacing: float, corners: Sequence[int] = ()) -> Floats:
    """Return rings about `spacing` apart on a monotone cubic through the table's rows.

    The first and last rows are among them, and so are those with the indices `corners`.
    """
    rows = np.array(table, float)
    chords = np.diff(rows, axis=0)
    before, after = chords[:-1], chords[1:]
    harmonic_means = np.divide(2 * before * after, before + after, out=0 * after, where=before * after > 0)
    slopes = np.vstack([chords[0], harmonic_means, chords[-1]])
    t = np.linspace(0, 1, _STEPS_PER_ROW, endpoint=False)[:, None, None]
    bends = t * (1 - t) * ((1 - t) * (slopes[:-1] - chords) - t * (slopes[1:] - chords))
    curve = np.vstack([*(rows[:-1] + t * chords + bends).swapaxes(0, 1), rows[-1]])
    steps = np.diff(curve, axis=0)
    lengths = np.append(0, np.hypot(steps[:, STATION], np.abs(steps[:, HALF_WIDTH:]).max(axis=1)).cumsum())
    stops = lengths[_STEPS_PER_ROW * np.array([0, *corners, len(rows) - 1])]
    spans = [np.linspace(a, b, max(round((b - a) / spacing), 1), endpoint=False) for a, b in pairwise(stops)]
    return rows_at(curve, np.concatenate([*spans, stops[-1:]]), lengths)


def even_angles(count: int) -> Floats:
    """Return this many angles, evenly round a ring from its front."""
    return np.linspace(0, 2 * np.pi, count, endpoint=False)


def matching_angles(points: Floats) -> Floats:
    """Return even angles for a ring that continues from these points without a twist."""
    x, y = (points - points.mean(axis=0))[:, :2].T
    directions = -y + 1j * x
    angles = even_angles(len(points)) * np.sign((np.roll(directions, -1) * directions.conj()).imag.sum())
    return angles + np.angle((directions * np.exp(-1j * angles)).sum())


def superellipse(angles: Floats, exponent: float = 2) -> Floats:
    """Return (angles, 2) points round a unit outline. It is a circle for 2, and squarer above that."""
    circle = np.column_stack([np.sin(angles), -np.cos(angles)])
    return circle / np.linalg.norm(circle, exponent, axis=1, keepdims=True)


def rings(rows: Floats, outline: Floats) -> Floats:
    """Return the (rows, outline's points, 3) grid in which a unit outline is fitted to a profile's rows."""
    z, half_width, front, back, centre = rows.T[..., None]
    x = centre + half_width * outline[:, 0]
    y = (front + back + (back - front) * outline[:, 1]) / 2
    return np.stack([x, y, z + 0 * x], axis=-1)


def stroke(path: ArrayLike, width: float) -> Floats:
    """Return the (points, 2, 2) edges of a line of this width along a polyline in a plane."""
    corners = np.array(path, float)
    lengths = distances_along(corners)
    points = rows_at(corners, np.linspace(0, lengths[-1], 2 + int(lengths[-1] / _STROKE_SPACING)), lengths)
    across = np.gradient(points, axis=0)[:, ::-1] * (1, -1)
    across *= width / 2 / np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([points - across, points + across], axis=1)


def perimeter(block: Integers) -> Integers:
    """Return the loop round a hole in a loft, given the block of its vertex indices that the hole spans."""
    return np.concatenate([block[0, :-1], block[:-1, -1], block[-1, :0:-1], block[:0:-1, 0]])


class Surface:
    """A triangle mesh that is being modelled, with a paint for each face and a tint for each vertex."""

    def __init__(self) -> None:
        self.vertices = np.empty((0, 3))
        self.tints = np.empty((0, 3))  # sRGB factors on the colour of the paint
        self.faces = np.empty((0, 3), int)
        self.paints = np.empty(0, int)

    def add_vertices(self, points: Floats) -> Integers:
        """Add (..., 3) points, and return their indices in the same shape."""
        indices = len(self.vertices) + np.arange(points.size // 3).reshape(points.shape[:-1])
        self.vertices = np.vstack([self.vertices, points.reshape(-1, 3)])
        self.tints = np.vstack([self.tints, np.ones((indices.size, 3))])
        return indices

    def _add_faces(self, faces: Integers, paints: ArrayLike) -> None:
        self.faces = np.vstack([self.faces, faces])
        self.paints = np.append(self.paints, np.broadcast_to(paints, len(faces)))

    def add_sheet(self, grid: Integers, paints: ArrayLike, holes: Mask | bool = False) -> None:
        """Join a grid of vertex indices with faces. `paints` and `holes` broadcast to its cells."""
        quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1)
        is_kept = ~np.broadcast_to(holes, quads.shape[:2])
        triangles = quads[is_kept][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        self._add_faces(triangles, np.broadcast_to(paints, is_kept.shape)[is_kept].repeat(2))

    def loft(
        self, points: Floats, paints: ArrayLike, start: Integers | None = None, holes: Mask | bool = False
    ) -> Integers:
        """Add a grid of rings, and return its vertex indices. The loop `start`, if any, is the first row.

        The last row is a loop, and without `start` so is the first in reverse. `paints` and `holes` broadcast
        to the cells, each of which has the row and column of its first corner.
        """
        grid = self.add_vertices(points)
        grid = grid if start is None else np.vstack([start, grid])
        self.add_sheet(np.hstack([grid, grid[:, :1]]), paints, holes)
        return grid

    def turn_in(self, loop: Integers, paint: int, factor: float, offset: ArrayLike = 0) -> Integers:
        """Continue a loop to a copy that is scaled about its middle and moved, and return the new loop."""
        points = self.vertices[loop]
        middle = points.mean(axis=0)
        return self.loft((middle + factor * (points - middle) + offset)[None], paint, loop)[-1]

    def cap(self, loop: Integers, paint: int) -> None:
        """Close a loop with a fan of triangles."""
        middle = self.add_vertices(self.vertices[loop].mean(axis=0, keepdims=True))
        self._add_faces(np.column_stack([loop, np.roll(loop, -1), middle.repeat(len(loop))]), paint)

    def relax(self, indices: Integers, iterations: int) -> None:
        """Smooth these vertices without shrinking the surface, by Taubin's method."""
        is_free = np.zeros(len(self.vertices), bool)
        is_free[indices] = True
        edges = self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        starts, ends = edges[is_free[edges[:, 0]]].T
        moved, rows, counts = np.unique(starts, return_inverse=True, return_counts=True)
        for step in _TAUBIN_STEPS * iterations:
            sums = np.column_stack([np.bincount(rows, axis) for axis in self.vertices[ends].T])
            self.vertices[moved] += step * (sums / counts[:, None] - self.vertices[moved])

    def displace(self, indices: Integers, heights: ArrayLike) -> None:
        """Move these vertices outwards along their normals."""
        normals = vertex_normals(self.vertices, self.faces)[indices]
        self.vertices[indices] += normals * np.asarray(heights)[..., None]

    def decal(self, grid: Floats, paint: int, lift: float, side: int = -1, tint: ArrayLike = 1) -> None:
        """Add a sheet that lies `lift` off the surface.

        `grid` is (rows, columns, 2) of X and Z. It is projected along Y onto the front, or with a `side` of 1
        onto the back, and all of it must meet the surface.
        """
        points = grid.reshape(-1, 2)
        x, y, z = self.vertices.T
        corners = (x + 1j * z)[self.faces.T]
        is_near = np.ones(len(self.faces), bool)
        for axis, low, high in zip((corners.real, corners.imag), points.min(0), points.max(0), strict=True):
            is_near &= (axis.max(axis=0) >= low) & (axis.min(axis=0) <= high)
        a, b, c = corners[:, None, is_near] - (points @ (1, 1j))[:, None]
        areas = -side * np.array([b.conj() * c, c.conj() * a, a.conj() * b]).imag  # (3, points, faces)
        is_hit = (areas > -1e-12).all(axis=0) & (areas.sum(axis=0) > 1e-12)
        depths = (areas * y[self.faces[is_near].T][:, None]).sum(0) / np.where(is_hit, areas.sum(0), 1)
        outermost = np.where(is_hit, side * depths, -np.inf).max(axis=1)
        lifted = np.insert(points, 1, side * (outermost + lift), axis=1)
        indices = self.add_vertices(lifted.reshape(*grid.shape[:2], 3))
        along_row, along_column = np.diff(grid, axis=1).mean((0, 1)), np.diff(grid, axis=0).mean((0, 1))
        faces_front = np.linalg.det([along_row, along_column]) > 0
        self.add_sheet(indices if faces_front == (side < 0) else indices[::-1], paint)
        self.tints[indices] = tint

    def merge(self, other: "Surface", matrix: Floats) -> None:
        """Add a copy of another surface, transformed by a 4 x 4 matrix that may mirror it."""
        indices = self.add_vertices(transform_points(matrix, other.vertices))
        self.tints[indices] = other.tints
        self._add_faces(indices[other.faces[:, :: 1 if np.linalg.det(matrix) > 0 else -1]], other.paints)
