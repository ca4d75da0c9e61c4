"""From heights on a grid to few, well-placed triangles.

Greedy refinement (Garland and Heckbert 1995) in rounds: the worst faces each get a vertex, then
vertices slide and edges turn to follow ridges and gullies. Last, heights are refitted to the points.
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

_SPLIT_SHARE = 0.2  # of the faces, each round
_SHAPE_WEIGHT = 0.02  # of a face's mean squared error: enough to keep slivers out
_POLISH_WORK = 400_000  # faces x rounds: a small mesh can afford more rounds
_EXACT = 1e-4  # metres: a face that misses by less needs no more vertices
_SMALLEST_AREA = 0.02  # cells²: the grid knows nothing finer
_URGENT = 1e20  # a squared error that puts a face first in line
_MOST_BOUND_ROUNDS = 80
BESIDE_EDGE = np.array([[0.4, 0.2], [0.4, 0.4], [0.2, 0.4]])  # barycentric, for each edge


@dataclass(frozen=True)
class DecimationTarget:
    """Refinement ends at whichever is reached first."""

    faces: int
    max_error: float = 0.0
    regions: Sequence[Region] = ()


class Decimator:
    def __init__(self, mesh: Triangulation, heights: Floats, grid: Grid, goal: DecimationTarget) -> None:
        self.mesh, self.heights, self.grid, self.goal = mesh, heights, grid, goal
        self.shape_weight = 0.0

    def follow_heights(self, most_faces: int, share: float = 1.0) -> None:
        """Refine and polish the mesh against the grid. `share` is its part of a larger mesh."""
        mesh, first_count = self.mesh, self.mesh.face_count
        while True:
            misfit = self._measure()
            # No flip can mend a sliver on the border, and its own error is too small to get it split.
            crowded, feet = mesh.crowded_border()
            misfit.squared[crowded], misfit.worst[crowded, :2] = _URGENT, feet
            chosen = self._worst_faces(misfit, most_faces)
            if not len(chosen):
                break
            move_vertices(mesh, misfit, self.shape_weight)
            added = slice(len(mesh.vertices), None)
            mesh.split(chosen, self._places(chosen, misfit), margin=0.2)
            mesh.vertices[added, 2] = sample(self.heights, mesh.vertices[added])
            mesh.sort()
            mesh.flip(self.heights, self.shape_weight)
            progress.advance(0.7 * (mesh.face_count - first_count) / (most_faces - first_count))
        rounds = int(np.clip(share * _POLISH_WORK // mesh.face_count, 3, 30))
        for polished in range(rounds):
            move_vertices(mesh, self._measure() if polished else misfit, self.shape_weight)
            mesh.flip(self.heights, self.shape_weight)
            progress.advance(0.7 + 0.3 * (polished + 1) / rounds)
        mesh.restore_pins()

    def follow_points(self, binned: BinnedPoints, support: Support) -> None:
        """Refit the heights to the points, then make a vertex of each that still breaks the error bound."""
        mesh = self.mesh
        misfit = Misfit.from_points(mesh, binned)
        refit_heights(mesh, misfit)
        support.limit_vertices(mesh.vertices, slack=4 * float(np.median(np.abs(misfit.worst[:, 2]))))
        mesh.restore_pins()
        for _ in range(_MOST_BOUND_ROUNDS if self.goal.max_error else 0):
            misfit = Misfit.from_points(mesh, binned)
            excess = np.abs(misfit.worst[:, 2]) * self._detail() / self.goal.max_error
            chosen = self._largest(excess, self._divisible(np.flatnonzero(excess > 1)), 1.0, self.goal.faces)
            if not len(chosen):
                break
            first_added = len(mesh.vertices)
            mesh.split(chosen, misfit.worst[chosen], margin=0.01)
            mesh.flip(self.heights, 100 * self.shape_weight, first_added)

    def _measure(self) -> Misfit:
        # A coarse mesh needs few samples: what they miss, a later round finds.
        step = float(np.clip(np.sqrt(self.heights.size / self.mesh.face_count) / 3, 1, 3))
        misfit = Misfit.from_heights(self.mesh, self.heights, 1.0 if self.goal.max_error else step)
        self.shape_weight = _SHAPE_WEIGHT * float(
            max(misfit.squared.mean(), _EXACT**2 * misfit.weight.mean())
        )
        return misfit

    def _worst_faces(self, misfit: Misfit, most_faces: int) -> Integers:
        detail = self._detail()
        wanting = np.flatnonzero(np.abs(misfit.worst[:, 2]) * detail > max(self.goal.max_error, _EXACT))
        wanting = wanting[misfit.weight[wanting] > _SMALLEST_AREA]
        # Squared error goes with the cube of a face's area.
        return self._largest(misfit.curved * detail**3, wanting, _SPLIT_SHARE, most_faces)

    def _places(self, faces: Integers, misfit: Misfit) -> Floats:
        """The worst place in each face; or by its longest edge, if the worst is at a corner and only says
        that the corner's height is a compromise."""
        places = misfit.worst[faces]
        at_corner = np.maximum(np.maximum(places[:, 0], places[:, 1]), 1 - places[:, 0] - places[:, 1]) > 0.6
        at_corner &= misfit.squared[faces] < _URGENT
        longest = edge_lengths(self.mesh.vertices, self.mesh.faces[faces[at_corner]]).argmax(axis=1)
        places[at_corner, :2] = BESIDE_EDGE[longest]
        return places

    def _largest(self, priority: Floats, among: Integers, share: float, most_faces: int) -> Integers:
        """The faces to split this round, each of which adds at most two."""
        count = min(int(share * self.mesh.face_count) + 1, (most_faces - self.mesh.face_count) // 2)
        if count < len(among):
            among = among[np.argpartition(-priority[among], max(count, 0))[: max(count, 0)]]
        return np.sort(among)

    def _divisible(self, faces: Integers) -> Integers:
        """Those wide enough that their parts would keep their orientation in float32."""
        places, corners = self.mesh.vertices, self.mesh.faces[faces]
        width = doubled_areas(places, corners) / edge_lengths(places, corners).max(axis=1)
        return faces[width > 1e-5 * max(self.heights.shape)]

    def _detail(self) -> Floats | float:
        if not self.goal.regions:
            return 1.0
        return detail_of(self.grid.to_survey(self.mesh.vertices)[self.mesh.faces], self.goal.regions)
