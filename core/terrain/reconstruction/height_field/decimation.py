"""Approximating a grid of heights with few, well-placed triangles.

This is greedy insertion (Garland and Heckbert 1995) in rounds: the worst faces each get a vertex, and then
vertices move and edges flip to follow ridges and gullies. Last, the heights are refitted to the points.

A `Misfit` holds each face's error. Moves and flips lower the squared error plus `shape_weight` times a cost
for faces that are far from equilateral. Its `worst` has a row for each face: the barycentric weights of the
second and third corners where the error is greatest, and that error. Its `weight` is a face's area on a grid.

Pins are border vertices whose heights a neighbouring tile has fixed. Regions are areas that get more faces.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....geometry.grid import BinnedPoints, Grid, sample
from ....geometry.triangulation import Triangulation, doubled_areas, edge_lengths
from ....runtime import progress
from ....runtime.arrays import Floats, Integers
from ...regions import Region, detail_of
from .fitting import move_vertices, refit_heights
from .misfit import Misfit
from .support import Support

BESIDE_EDGE = np.array([[0.4, 0.2], [0.4, 0.4], [0.2, 0.4]])  # barycentric weights of a point near each edge

# Fitting to the grid.
_SPLIT_FRACTION = 0.2  # of the faces, in each round
_SPLIT_MARGIN = 0.2  # the least barycentric weight of a new vertex
_CORNER_WEIGHT = 0.6  # A point with a greater barycentric weight than this is at that corner.
_SHAPE_WEIGHT = 0.02  # of a face's mean squared error, which is enough to keep slivers out
_NEGLIGIBLE_ERROR = 1e-4  # metres. A face with less error needs no more vertices.
_MIN_AREA = 0.02  # cells². The grid holds no finer detail.
_URGENT = 1e20  # a squared error that has a face split before any other
_SAMPLES_ACROSS_FACE = 3
_MAX_SAMPLE_STEP = 3  # cells
_POLISH_WORK = 400_000  # faces times rounds, since a small mesh can afford more rounds
_MIN_POLISH_ROUNDS = 3
_MAX_POLISH_ROUNDS = 30

# Fitting to the points.
_OVERSHOOT = 4  # median errors by which a vertex may leave the range of the points round it
_MAX_BOUND_ROUNDS = 80
_POINT_SPLIT_MARGIN = 0.01  # the least barycentric weight of a vertex that is put on a point
_POINT_SHAPE_FACTOR = 100  # Round such a vertex, flips mostly mend the shape.
_MIN_WIDTH = 1e-5  # of a face that may be split, over the grid's longer side


@dataclass(frozen=True)
class DecimationTarget:
    """When to stop refining: at this many faces, or within `max_error` metres, whichever comes first."""

    faces: int
    max_error: float = 0.0
    regions: Sequence[Region] = ()


class Decimator:
    """A triangulation that is refined in place to fit `heights`. Its X and Y are in the cells of `grid`."""

    def __init__(self, mesh: Triangulation, heights: Floats, grid: Grid, target: DecimationTarget) -> None:
        self.mesh = mesh
        self.heights = heights
        self.grid = grid
        self.target = target
        self.shape_weight = 0.0

    def fit_to_grid(self, max_faces: int, fraction: float = 1.0) -> None:
        """Refine the mesh against the grid up to `max_faces`, and then polish it by moves and flips alone.

        `fraction` is its part of a larger mesh, and so of the time for polishing.
        """
        mesh = self.mesh
        first_count = self.mesh.face_count
        while True:
            misfit = self._measure()
            # No flip can mend a sliver on the border, and its own error is too small to get it split.
            slivers, split_weights = mesh.border_slivers()
            misfit.squared[slivers] = _URGENT
            misfit.worst[slivers, :2] = split_weights
            chosen = self._worst_faces(misfit, max_faces)
            if not len(chosen):
                break
            move_vertices(mesh, misfit, self.shape_weight)
            added = slice(len(mesh.vertices), None)
            mesh.split(chosen, self._split_points(chosen, misfit), margin=_SPLIT_MARGIN)
            mesh.vertices[added, 2] = sample(self.heights, mesh.vertices[added])
            mesh.sort()
            mesh.flip(self.heights, self.shape_weight)
            progress.advance(0.7 * (mesh.face_count - first_count) / (max_faces - first_count))
        rounds = int(
            np.clip(fraction * _POLISH_WORK // mesh.face_count, _MIN_POLISH_ROUNDS, _MAX_POLISH_ROUNDS)
        )
        for polished in range(rounds):
            move_vertices(mesh, self._measure() if polished else misfit, self.shape_weight)
            mesh.flip(self.heights, self.shape_weight)
            progress.advance(0.7 + 0.3 * (polished + 1) / rounds)
        mesh.restore_pins()

    def fit_to_points(self, binned: BinnedPoints, support: Support) -> None:
        """Refit the heights to the points, then make a vertex of each that still breaks the error bound.

        `binned` has the points, sorted by grid cell. `support` has the range of heights that they make
        plausible.
        """
        mesh = self.mesh
        misfit = Misfit.from_points(mesh, binned)
        refit_heights(mesh, misfit)
        support.limit_vertices(mesh.vertices, margin=_OVERSHOOT * float(np.median(misfit.worst_residuals)))
        mesh.restore_pins()
        for _ in range(_MAX_BOUND_ROUNDS if self.target.max_error else 0):
            misfit = Misfit.from_points(mesh, binned)
            excess = misfit.worst_residuals * self._detail() / self.target.max_error
            candidates = self._divisible(np.flatnonzero(excess > 1))
            chosen = self._largest(excess, candidates, fraction=1.0, max_faces=self.target.faces)
            if not len(chosen):
                break
            first_added = len(mesh.vertices)
            mesh.split(chosen, misfit.worst[chosen], margin=_POINT_SPLIT_MARGIN)
            mesh.flip(self.heights, _POINT_SHAPE_FACTOR * self.shape_weight, from_vertex=first_added)

    def _measure(self) -> Misfit:
        """Return the mesh's error from the grid, and set `shape_weight` in proportion to it."""
        # A coarse mesh needs few samples: what they miss, a later round finds.
        face_width = np.sqrt(self.heights.size / self.mesh.face_count)
        step = float(np.clip(face_width / _SAMPLES_ACROSS_FACE, 1, _MAX_SAMPLE_STEP))
        misfit = Misfit.from_heights(self.mesh, self.heights, 1.0 if self.target.max_error else step)
        self.shape_weight = _SHAPE_WEIGHT * float(
            max(misfit.squared.mean(), _NEGLIGIBLE_ERROR**2 * misfit.weight.mean())
        )
        return misfit

    def _worst_faces(self, misfit: Misfit, max_faces: int) -> Integers:
        """Return the faces to split in this round."""
        detail = self._detail()
        candidates = np.flatnonzero(
            misfit.worst_residuals * detail > max(self.target.max_error, _NEGLIGIBLE_ERROR)
        )
        candidates = candidates[misfit.weight[candidates] > _MIN_AREA]
        # Squared error goes with the cube of a face's area.
        return self._largest(misfit.curvature_error * detail**3, candidates, _SPLIT_FRACTION, max_faces)

    def _split_points(self, faces: Integers, misfit: Misfit) -> Floats:
        """Return where to split each face, as `Triangulation.split` takes it.

        That is its point of greatest error. At a corner, that only shows that the corner's height is a
        compromise, so such a face is split beside its longest edge.
        """
        points = misfit.worst[faces]
        weight_b, weight_c, _ = points.T
        at_corner = np.maximum(np.maximum(weight_b, weight_c), 1 - weight_b - weight_c) > _CORNER_WEIGHT
        at_corner &= misfit.squared[faces] < _URGENT
        longest = edge_lengths(self.mesh.vertices, self.mesh.faces[faces[at_corner]]).argmax(axis=1)
        points[at_corner, :2] = BESIDE_EDGE[longest]
        return points

    def _largest(self, priority: Floats, candidates: Integers, fraction: float, max_faces: int) -> Integers:
        """Return the candidate faces of highest priority, in the order of their indices.

        They are at most this fraction of all faces, and few enough to keep within `max_faces` when each split
        adds two.
        """
        count = min(int(fraction * self.mesh.face_count) + 1, (max_faces - self.mesh.face_count) // 2)
        if count < len(candidates):
            candidates = candidates[np.argpartition(-priority[candidates], max(count, 0))[: max(count, 0)]]
        return np.sort(candidates)

    def _divisible(self, faces: Integers) -> Integers:
        """Return the faces that are wide enough for their parts to keep their orientation in float32."""
        positions = self.mesh.vertices
        corners = self.mesh.faces[faces]
        width = doubled_areas(positions, corners) / edge_lengths(positions, corners).max(axis=1)
        return faces[width > _MIN_WIDTH * max(self.heights.shape)]

    def _detail(self) -> Floats | float:
        """Return the factor by which the regions raise each face's density, which is 1 outside them."""
        if not self.target.regions:
            return 1.0
        return detail_of(self.grid.to_survey(self.mesh.vertices)[self.mesh.faces], self.target.regions)
