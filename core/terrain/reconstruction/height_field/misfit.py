"""How far each face of a triangulation is from the reconstructed heights, or from the points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....geometry.grid import BinnedPoints, bilinear
from ....geometry.triangulation import Triangulation, corner_and_sides
from ....runtime.arrays import Floats, Integers
from ....runtime.kernels import in_parallel, kernel

# Dunavant's (1985) six-point rule, exact to degree four: two barycentric weights and a share of the area.
_RULE = np.array(
    [
        (*place, share)
        for near, share in ((0.445948490915965, 0.223381589678011), (0.091576213509771, 0.109951743655322))
        for place in ((near, near), (near, 1 - 2 * near), (1 - 2 * near, near))
    ]
)


@dataclass(frozen=True)
class Misfit:
    """Sums over each face. A miss is the height of the target above the face, in metres.

    Columns 0 to 7 are the properties below. From points, 8 to 10 hold for each edge the sum of the
    products of its ends' barycentric weights, and 11 to 13 the sum of each corner's weights.
    """

    table: Floats

    @classmethod
    def from_heights(cls, mesh: Triangulation, heights: Floats, step: float) -> Self:
        """Integrate over the area, in cells², with samples about `step` cells apart."""
        table = np.empty((mesh.face_count, 8), np.float32)
        in_parallel(_from_heights, len(table), mesh.vertices, mesh.faces, heights, step, table)
        return cls(table)

    @classmethod
    def from_points(cls, mesh: Triangulation, binned: BinnedPoints) -> Self:
        """Sum over the points above and below each face."""
        table = np.empty((mesh.face_count, 14), np.float32)
        arguments = mesh.vertices, mesh.faces, binned.points, binned.starts, binned.grid.shape[1], table
        in_parallel(_from_points, len(table), *arguments)
        return cls(table)

    @property
    def weight(self) -> Floats:
        """The area, or the number of points."""
        return self.table[:, 0]

    @property
    def squared(self) -> Floats:
        return self.table[:, 1]

    @property
    def pulls(self) -> Floats:
        """The misses, shared among the three corners."""
        return self.table[:, 2:5]

    @property
    def worst(self) -> Floats:
        """The largest miss: the barycentric weights of the second and third corner there, and the miss."""
        return self.table[:, 5:8]

    @property
    def curved(self) -> Floats:
        """From heights only: the squared error that no tilt or lift of the face could remove."""
        a, b, c = self.pulls.T
        return self.squared - 3 * (4 * (a * a + b * b + c * c) - (a + b + c) ** 2) / self.weight

    @property
    def rms(self) -> float:
        return float(np.sqrt(self.squared.sum(dtype=float) / max(self.weight.sum(dtype=float), 1e-30)))

    def at_vertices(self, mesh: Triangulation) -> Floats:
        """The RMS miss on the faces round each vertex."""
        squared, weight = (
            np.bincount(mesh.corners, np.repeat(each, 3)) for each in (self.squared, self.weight)
        )
        return np.sqrt(squared / np.maximum(weight, 1e-30)).astype(np.float32)


@kernel
def _from_heights(
    start: int, stop: int, vertices: Floats, faces: Integers, heights: Floats, step: float, table: Floats
) -> None:
    for face in range(start, stop):
        (x, y, z), (bx, by, bz), (cx, cy, cz) = corner_and_sides(vertices, faces, face)
        area = 0.5 * (bx * cy - by * cx)
        cuts = int(np.sqrt(abs(area) / 6) / step + 0.6) or 1
        size = 1 / cuts
        squared = total = on_b = on_c = worst = worst_b = worst_c = 0.0
        for i in range(cuts):
            for j in range(cuts):
                # Small triangles that point the other way are folded in from beyond the far edge.
                if i + j < cuts:
                    from_b, from_c, side = i * size, j * size, size
                else:
                    from_b, from_c, side = 1 - i * size, 1 - j * size, -size
                for k in range(6):
                    at_b, at_c = from_b + side * _RULE[k, 0], from_c + side * _RULE[k, 1]
                    target = bilinear(heights, x + at_b * bx + at_c * cx, y + at_b * by + at_c * cy)
                    miss = target - (z + at_b * bz + at_c * cz)
                    share = _RULE[k, 2] * miss
                    squared += share * miss
                    total += share
                    on_b += share * at_b
                    on_c += share * at_c
                    if abs(miss) > abs(worst):
                        worst, worst_b, worst_c = miss, at_b, at_c
        part = area * size * size
        table[face, 0], table[face, 1] = area, part * squared
        table[face, 2], table[face, 3], table[face, 4] = (
            part * (total - on_b - on_c),
            part * on_b,
            part * on_c,
        )
        table[face, 5], table[face, 6], table[face, 7] = worst_b, worst_c, worst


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
    for face in range(start, stop):
        (x, y, z), (bx, by, bz), (cx, cy, cz) = corner_and_sides(vertices, faces, face)
        per_area = 1 / (bx * cy - by * cx)
        west, east = int(x + min(0.0, min(bx, cx))), int(x + max(0.0, max(bx, cx)))
        count = squared = total = on_b = on_c = ab = bc = ca = near_b = near_c = worst = worst_b = worst_c = (
            0.0
        )
        for row in range(int(y + min(0.0, min(by, cy))), int(y + max(0.0, max(by, cy))) + 1):
            for i in range(
                np.uint32(starts[row * columns + west]), np.uint32(starts[row * columns + east + 1])
            ):
                px, py = points[i, 0] - x, points[i, 1] - y
                at_b, at_c = (px * cy - py * cx) * per_area, (py * bx - px * by) * per_area
                at_a = 1 - at_b - at_c
                # Multiplying by nought is faster than a branch that cannot be predicted.
                inside = 1.0 * ((at_a >= 0) & (at_b >= 0) & (at_c >= 0))
                miss = inside * (points[i, 2] - (z + at_b * bz + at_c * cz))
                count += inside
                squared += miss * miss
                total += miss
                on_b += miss * at_b
                on_c += miss * at_c
                ab += inside * at_a * at_b
                bc += inside * at_b * at_c
                ca += inside * at_c * at_a
                near_b += inside * at_b
                near_c += inside * at_c
                if abs(miss) > abs(worst):
                    worst, worst_b, worst_c = miss, at_b, at_c
        table[face, 0], table[face, 1] = count, squared
        table[face, 2], table[face, 3], table[face, 4] = total - on_b - on_c, on_b, on_c
        table[face, 5], table[face, 6], table[face, 7] = worst_b, worst_c, worst
        table[face, 8], table[face, 9], table[face, 10] = ab, bc, ca
        table[face, 11], table[face, 12], table[face, 13] = count - near_b - near_c, near_b, near_c
