"""Inlays: surfaces that are set into a terrain, such as a piste or a scan, with banks up to their edges."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from .earthworks import cut_and_fill
from .grading import FAR, Banks

_REACH = 90.0  # metres from the edge, within which the banks end
_MIN_AREA = 0.5  # square metres within a border
_MIN_BANK_STRETCH, _TINY_LENGTH = 1e-6, 1e-9  # These prevent divisions by zero.
_EDGE_SAMPLES = 400
_BATCH_SIZE = 20_000  # points


@dataclass(frozen=True)
class Inlay:
    """One such surface. It implements `grading.Works`: something that a terrain is cut and filled to meet."""

    edge: Floats  # (n, 3): a closed polyline, anticlockwise, in world metres
    cell: ClassVar[float] = 4.0  # metres between the vertices of its banks

    @classmethod
    def all_of(cls, vertices: Floats, triangles: Integers) -> list[Self]:
        """Return an inlay for each outer border of a mesh. Holes in it are ignored."""
        a, b, c = vertices[triangles.T, :2]
        faces_down = ((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]).sum() < 0
        tails = triangles.ravel().astype(np.int64)
        heads = np.roll(triangles, 1 if faces_down else -1, axis=1).ravel().astype(np.int64)
        # A half-edge is on the border if no half-edge runs the other way. Each is packed into one integer.
        is_border = ~np.isin(tails << 32 | heads, heads << 32 | tails)
        next_vertex = dict(zip(tails[is_border].tolist(), heads[is_border].tolist(), strict=True))
        inlays = []
        while next_vertex:
            loop = [next(iter(next_vertex))]
            while loop[-1] in next_vertex:
                loop.append(next_vertex.pop(loop[-1]))
            x, y = (vertices[loop, :2] - vertices[loop[0], :2]).T
            signed_area = (x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2  # negative for a hole
            if signed_area > _MIN_AREA:
                inlays.append(cls(vertices[loop[:-1]]))
        return inlays

    def bounds(self) -> Floats:
        """Return the least and the greatest X and Y that the banks can reach."""
        return np.array([self.edge[:, :2].min(axis=0) - _REACH, self.edge[:, :2].max(axis=0) + _REACH])

    def outline(self) -> Floats:
        """Return the edge, within which the surface replaces the ground."""
        return self.edge

    def banks(self, points: Floats) -> Banks:
        """Return the cut and fill at these points, towards the height of the nearest part of the edge.

        The result has a function from the points' heights to their new ones, and their horizontal distances
        to the surface and to the works, which for an inlay are the same.
        """
        low, high = self.bounds()
        is_near = ((low < points[:, :2]) & (points[:, :2] < high)).all(axis=1)
        distances = np.full(len(points), FAR)
        levels = np.zeros(len(points))
        distances[is_near], levels[is_near] = signed_distances(self.edge, points[is_near, :2])
        distances = np.maximum(distances, 0)
        # The banks steepen without limit towards their reach, so that they always end within it.
        stretched = distances / np.maximum(1 - (distances / _REACH) ** 2, _MIN_BANK_STRETCH)
        return Banks(
            grade=lambda z: cut_and_fill(z, levels, stretched),
            distance_to_surface=distances,
            distance_to_works=distances,
        )


def signed_distances(edge: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Return each point's signed distance to a polygon, and the height of the nearest point on the polygon.

    `edge` is (n, 3) and anticlockwise, and `points` is (m, 2). Distances are horizontal, and negative inside.
    """
    centre = edge[:, :2].mean(axis=0)
    starts = edge[:, :2] - centre
    vectors = np.roll(edge, -1, axis=0) - edge
    lengths = np.linalg.norm(vectors[:, :2], axis=1) + _TINY_LENGTH
    normals = vectors[:, 1::-1] * (1, -1) / lengths[:, None]
    corner_normals = normals + np.roll(normals, 1, axis=0)

    # Only the few segments round the nearest of some evenly spaced samples are tried for each point.
    ends = np.cumsum(lengths)
    along = np.linspace(0, ends[-1], _EDGE_SAMPLES, endpoint=False)
    sampled = np.searchsorted(ends, along, side="right")  # each sample's segment
    sample_fractions = 1 - (ends[sampled] - along) / lengths[sampled]
    samples = (starts[sampled] + vectors[sampled, :2] * sample_fractions[:, None]).astype(np.float32)
    window = int(np.diff(sampled, append=len(edge)).max())

    distances, heights = np.empty((2, len(points)))
    for first in range(0, len(points), _BATCH_SIZE):
        rows = slice(first, first + _BATCH_SIZE)
        batch = points[rows] - centre
        # The squared distances, less a term that is the same for every sample.
        nearest = ((samples**2).sum(axis=1) - 2 * batch.astype(np.float32) @ samples.T).argmin(axis=1)
        tried = (sampled[nearest, None] + np.arange(-window, window + 1)) % len(edge)
        offsets = batch[:, None] - starts[tried]
        fractions = np.clip((offsets * vectors[tried, :2]).sum(axis=2) / lengths[tried] ** 2, 0, 1)
        offsets -= fractions[..., None] * vectors[tried, :2]
        best = np.arange(len(batch)), (offsets**2).sum(axis=2).argmin(axis=1)
        segment, fraction, offset = tried[best], fractions[best], offsets[best]
        # The side is told by the nearest segment's normal, or at a corner by the sum of two.
        is_at_corner = (fraction % 1 == 0)[:, None]
        corner = (segment + (fraction == 1)) % len(edge)
        outward = np.where(is_at_corner, corner_normals[corner], normals[segment])
        distances[rows] = np.copysign(np.linalg.norm(offset, axis=1), (offset * outward).sum(axis=1))
        heights[rows] = edge[segment, 2] + fraction * vectors[segment, 2]
    return distances, heights
