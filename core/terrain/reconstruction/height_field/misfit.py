"""How far each face of a triangulation is from the reconstructed heights, or from the points.

X and Y are in grid cells, and Z is in metres. A face's corners are a, b and c. In the kernels, (x, y, z) is
corner a, and (bx, by, bz) and (cx, cy, cz) are the sides from it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....geometry.grid import BinnedPoints, bilinear
from ....geometry.triangulation import Triangulation, corner_and_sides
from ....runtime.arrays import Floats, Integers
from ....runtime.kernels import in_parallel, inline, kernel

# Dunavant's (1985) six-point rule, exact to degree four: two barycentric weights and a fraction of the area.
_QUADRATURE = np.array(
    [
        (*weights, fraction)
        for near, fraction in ((0.445948490915965, 0.223381589678011), (0.091576213509771, 0.109951743655322))
        for weights in ((near, near), (near, 1 - 2 * near), (1 - 2 * near, near))
    ]
)
# The columns of a misfit's table. Those with three values give their first.
WEIGHT = 0
SQUARED = 1
CORNER_RESIDUALS = 2
WORST = 5
# Only from points:
EDGE_PRODUCTS = 8  # for each edge, the sum of the products of its ends' barycentric weights
CORNER_WEIGHTS = 11  # for each corner, the sum of its barycentric weights
_HEIGHT_COLUMNS = 8
_POINT_COLUMNS = 14
_SAMPLES = len(_QUADRATURE)  # in each piece of a face
_ROUND_UP = 0.6  # added to the number of cuts along a side, before it is truncated


@dataclass(frozen=True)
class Misfit:
    """Sums of the residual over each face. The residual is the target's height above the face, in metres.

    The table has a row for each face, and the columns that this module's constants name.
    """

    table: Floats

    @classmethod
    def from_heights(cls, mesh: Triangulation, heights: Floats, step: float) -> Self:
        """Return the misfit to a grid, integrated over each face with samples about `step` cells apart."""
        table = np.empty((mesh.face_count, _HEIGHT_COLUMNS), np.float32)
        in_parallel(_from_heights, len(table), mesh.vertices, mesh.faces, heights, step, table)
        return cls(table)

    @classmethod
    def from_points(cls, mesh: Triangulation, binned: BinnedPoints) -> Self:
        """Return the misfit to the points that lie above or below each face."""
        table = np.empty((mesh.face_count, _POINT_COLUMNS), np.float32)
        arguments = mesh.vertices, mesh.faces, binned.points, binned.starts, binned.grid.shape[1], table
        in_parallel(_from_points, len(table), *arguments)
        return cls(table)

    @property
    def weight(self) -> Floats:
        """Each face's area in cells² for a misfit to heights, or else its number of points."""
        return self.table[:, WEIGHT]

    @property
    def squared(self) -> Floats:
        """The sum of the squared residuals."""
        return self.table[:, SQUARED]

    @property
    def corner_residuals(self) -> Floats:
        """The (faces, 3) sums of the residuals, weighted by each corner's barycentric weight."""
        return self.table[:, CORNER_RESIDUALS : CORNER_RESIDUALS + 3]

    @property
    def worst(self) -> Floats:
        """Each face's largest residual, as the barycentric weights of b and c there, and its value."""
        return self.table[:, WORST : WORST + 3]

    @property
    def worst_residuals(self) -> Floats:
        """The size of each face's largest residual."""
        return np.abs(self.worst[:, 2])

    @property
    def curvature_error(self) -> Floats:
        """From heights only: the squared error that no tilt or lift of the face could remove."""
        a, b, c = self.corner_residuals.T
        # This subtracts the projection onto linear functions, by the inverse of a triangle's mass matrix.
        return self.squared - 3 * (4 * (a * a + b * b + c * c) - (a + b + c) ** 2) / self.weight

    @property
    def rms(self) -> float:
        """The root mean square residual over the whole mesh."""
        return float(np.sqrt(self.squared.sum(dtype=float) / max(self.weight.sum(dtype=float), 1e-30)))

    def at_vertices(self, mesh: Triangulation) -> Floats:
        """Return the RMS residual on the faces round each vertex."""
        squared = np.bincount(mesh.corners, np.repeat(self.squared, 3))
        weight = np.bincount(mesh.corners, np.repeat(self.weight, 3))
        return np.sqrt(squared / np.maximum(weight, 1e-30)).astype(np.float32)


@kernel
def _from_heights(
    start: int, stop: int, vertices: Floats, faces: Integers, heights: Floats, step: float, table: Floats
) -> None:
    """Fill in the table by cutting each face into similar triangles, with the quadrature rule on each."""
    for face in range(start, stop):
        (x, y, z), (bx, by, bz), (cx, cy, cz) = corner_and_sides(vertices, faces, face)
        area = 0.5 * (bx * cy - by * cx)
        cuts = int(np.sqrt(abs(area) / _SAMPLES) / step + _ROUND_UP) or 1
        size = 1 / cuts
        squared = total = residual_b = residual_c = worst = worst_b = worst_c = 0.0
        for i in range(cuts):
            for j in range(cuts):
                # Small triangles that point the other way are folded in from beyond the far edge.
                if i + j < cuts:
                    from_b = i * size
                    from_c = j * size
                    side = size
                else:
                    from_b = 1 - i * size
                    from_c = 1 - j * size
                    side = -size
                for k in range(_SAMPLES):
                    weight_b = from_b + side * _QUADRATURE[k, 0]
                    weight_c = from_c + side * _QUADRATURE[k, 1]
                    target = bilinear(
                        heights, x + weight_b * bx + weight_c * cx, y + weight_b * by + weight_c * cy
                    )
                    residual = target - (z + weight_b * bz + weight_c * cz)
                    weighted = _QUADRATURE[k, 2] * residual
                    squared += weighted * residual
                    total += weighted
                    residual_b += weighted * weight_b
                    residual_c += weighted * weight_c
                    if abs(residual) > abs(worst):
                        worst, worst_b, worst_c = residual, weight_b, weight_c
        piece_area = area * size * size
        table[face, WEIGHT] = area
        table[face, SQUARED] = piece_area * squared
        _store(
            table,
            face,
            CORNER_RESIDUALS,
            piece_area * (total - residual_b - residual_c),
            piece_area * residual_b,
            piece_area * residual_c,
        )
        _store(table, face, WORST, worst_b, worst_c, worst)


@kernel
def _from_points(
    start: int,
    stop: int,
    vertices: Floats,
    faces: Integers,
    points: Floats,
    starts: Integers,
    columns: int,
    table: Floats,
) -> None:
    """Fill in the table from the points in each face's bounding box.

    `points` are sorted by cell, on a grid that is `columns` wide. Those of cell k begin at `starts[k]`.
    """
    for face in range(start, stop):
        (x, y, z), (bx, by, bz), (cx, cy, cz) = corner_and_sides(vertices, faces, face)
        inverse_area = 1 / (bx * cy - by * cx)
        west = int(x + min(0.0, min(bx, cx)))
        east = int(x + max(0.0, max(bx, cx)))
        count = squared = total = residual_b = residual_c = 0.0
        ab = bc = ca = sum_b = sum_c = 0.0
        worst = worst_b = worst_c = 0.0
        for row in range(int(y + min(0.0, min(by, cy))), int(y + max(0.0, max(by, cy))) + 1):
            for i in range(
                np.uint32(starts[row * columns + west]), np.uint32(starts[row * columns + east + 1])
            ):
                px, py = points[i, 0] - x, points[i, 1] - y
                weight_b = (px * cy - py * cx) * inverse_area
                weight_c = (py * bx - px * by) * inverse_area
                weight_a = 1 - weight_b - weight_c
                # Multiplying by zero is faster than a branch that cannot be predicted.
                inside = 1.0 * ((weight_a >= 0) & (weight_b >= 0) & (weight_c >= 0))
                residual = inside * (points[i, 2] - (z + weight_b * bz + weight_c * cz))
                count += inside
                squared += residual * residual
                total += residual
                residual_b += residual * weight_b
                residual_c += residual * weight_c
                ab += inside * weight_a * weight_b
                bc += inside * weight_b * weight_c
                ca += inside * weight_c * weight_a
                sum_b += inside * weight_b
                sum_c += inside * weight_c
                if abs(residual) > abs(worst):
                    worst, worst_b, worst_c = residual, weight_b, weight_c
        table[face, WEIGHT] = count
        table[face, SQUARED] = squared
        _store(table, face, CORNER_RESIDUALS, total - residual_b - residual_c, residual_b, residual_c)
        _store(table, face, WORST, worst_b, worst_c, worst)
        _store(table, face, EDGE_PRODUCTS, ab, bc, ca)
        _store(table, face, CORNER_WEIGHTS, count - sum_b - sum_c, sum_b, sum_c)


@inline
def _store(table: Floats, face: int, column: int, first: float, second: float, third: float) -> None:
    """Write three values into a face's row, from this column on."""
    table[face, column] = first
    table[face, column + 1] = second
    table[face, column + 2] = third
