"""Any surface that is set into a terrain, such as a piste or a scan: the ground is banked up to its edge."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from .earthworks import banked
from .grading import Banks

_REACH = 90.0  # metres
_STATIONS, _AT_ONCE = 400, 20_000


@dataclass(frozen=True)
class Inlay:
    edge: Floats  # a closed line, anticlockwise
    cell: ClassVar[float] = 4.0

    @classmethod
    def all_of(cls, vertices: Floats, triangles: Integers) -> list[Self]:
        """One for each outer border of a mesh."""
        a, b, c = vertices[triangles.T, :2]
        is_flipped = ((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]).sum() < 0
        tails, heads = (
            each.ravel().astype(np.int64)
            for each in (triangles, np.roll(triangles, 1 if is_flipped else -1, 1))
        )
        is_border = ~np.isin(tails << 32 | heads, heads << 32 | tails)
        onward, found = dict(zip(tails[is_border].tolist(), heads[is_border].tolist(), strict=True)), []
        while onward:
            loop = [next(iter(onward))]
            while loop[-1] in onward:
                loop.append(onward.pop(loop[-1]))
            x, y = (vertices[loop, :2] - vertices[loop[0], :2]).T
            if x[:-1] @ y[1:] - y[:-1] @ x[1:] > 1:
                found.append(cls(vertices[loop[:-1]]))
        return found

    def bounds(self) -> Floats:
        return np.array([self.edge[:, :2].min(axis=0) - _REACH, self.edge[:, :2].max(axis=0) + _REACH])

    def outline(self) -> Floats:
        return self.edge

    def banks(self, places: Floats) -> Banks:
        (low, high), away, level = self.bounds(), np.full(len(places), 1e6), np.zeros(len(places))
        is_near = ((low < places[:, :2]) & (places[:, :2] < high)).all(axis=1)
        away[is_near], level[is_near] = offsets_from(self.edge, places[is_near, :2])
        away = np.maximum(away, 0)
        # The banks steepen without limit towards their reach, so that they always end within it.
        room = away / np.maximum(1 - (away / _REACH) ** 2, 1e-6)
        return Banks(lambda z: banked(z, level, room), away, away)


def offsets_from(edge: Floats, places: Floats) -> tuple[Floats, Floats]:
    """How far each place is outside a closed line, negative within, and the line's height nearest to it."""
    middle, runs = edge[:, :2].mean(axis=0), np.roll(edge, -1, axis=0) - edge
    starts, lengths = edge[:, :2] - middle, np.linalg.norm(runs[:, :2], axis=1) + 1e-9
    normals = runs[:, 1::-1] * (1, -1) / lengths[:, None]
    at_corners, ends = normals + np.roll(normals, 1, axis=0), np.cumsum(lengths)
    # The nearest of some stations says which few segments to try.
    along = np.linspace(0, ends[-1], _STATIONS, endpoint=False)
    segments = np.searchsorted(ends, along, side="right")
    stations = (
        starts[segments] + runs[segments, :2] * (1 - (ends[segments] - along) / lengths[segments])[:, None]
    ).astype(np.float32)
    spread = int(np.diff(segments, append=len(edge)).max())
    away, level = np.empty((2, len(places)))
    for first in range(0, len(places), _AT_ONCE):
        own, some = places[first : first + _AT_ONCE] - middle, slice(first, first + _AT_ONCE)
        nearest = ((stations**2).sum(axis=1) - 2 * own.astype(np.float32) @ stations.T).argmin(axis=1)
        tried = (segments[nearest, None] + np.arange(-spread, spread + 1)) % len(edge)
        offsets = own[:, None] - starts[tried]
        shares = np.clip((offsets * runs[tried, :2]).sum(axis=2) / lengths[tried] ** 2, 0, 1)
        offsets -= shares[..., None] * runs[tried, :2]
        best = np.arange(len(own)), (offsets**2).sum(axis=2).argmin(axis=1)
        segment, share, offset = tried[best], shares[best], offsets[best]
        is_corner = (share % 1 == 0)[:, None]
        outward = np.where(is_corner, at_corners[(segment + (share == 1)) % len(edge)], normals[segment])
        away[some] = np.copysign(np.linalg.norm(offset, axis=1), (offset * outward).sum(axis=1))
        level[some] = edge[segment, 2] + share * runs[segment, 2]
    return away, level
