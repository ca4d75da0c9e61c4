"""The new heights of the ground round the hills and other works on it, in world metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from ...runtime.arrays import Floats, Mask
from .earthworks import Heights, graded, outside
from .frames import into_frame, out_of_frame
from .profile import Profile
from .surface import outline

_UNCHANGED = 0.02


class Works(Protocol):
    """Something that the ground is cut and filled to meet. Places are in the world."""

    cell: ClassVar[float]  # metres between the vertices of its banks

    def bounds(self) -> Floats:
        """Of as far as its banks can reach."""

    def outline(self) -> Floats | None:
        """Of the surface that takes the ground's place, anticlockwise."""

    def banks(self, places: Floats) -> "Banks": ...


class Banks(NamedTuple):
    graded: Callable[[Floats], Floats]  # the heights that the places get, from those that they have
    to_surface: Floats
    to_works: Floats


@dataclass(frozen=True)
class Site:
    profile: Profile
    origin: Floats
    heading: float
    shapes_landing: bool
    cell: ClassVar[float] = 2.0

    def bounds(self) -> Floats:
        margin = 60 + 0.3 * self.profile.certificate.w
        x, y = (self.profile.inrun[-1, 0] - 30, self.profile.x[-1] + margin), (-margin, margin)
        corners = out_of_frame(np.array([(a, b, 0) for a in x for b in y]), self.origin, self.heading)
        return np.array([corners.min(axis=0), corners.max(axis=0)])[:, :2]

    def outline(self) -> Floats | None:
        return out_of_frame(outline(self.profile), self.origin, self.heading) if self.shapes_landing else None

    def banks(self, places: Floats) -> Banks:
        profile, level = self.profile, self.origin[2]
        x, y, _ = into_frame(
            np.column_stack([places[:, :2], np.zeros(len(places))]), self.origin, self.heading
        ).T
        to_slope = outside(profile, x, y) + 1e6 * (not self.shapes_landing)
        to_hill = np.minimum(to_slope, np.hypot(x - np.clip(x, profile.inrun[-1, 0], 0), y))
        return Banks(
            lambda z: graded(profile, x, y, z - level, self.shapes_landing) + level, to_slope, to_hill
        )


def regraded(sites: Sequence[Works], places: Floats) -> tuple[Floats, Floats]:
    """Each place's new height, and how far it is from a surface. The nearest works have the last word."""
    z, banks = places[:, 2], [site.banks(places) for site in sites]
    nearest = np.argmin([each.to_works for each in banks], axis=0)
    for is_last in (False, True)[: len(sites)]:
        for number, each in enumerate(banks):
            z = np.where(nearest == number, each.graded(z), z) if is_last else each.graded(z)
    return z, np.min([each.to_surface for each in banks], axis=0)


def changed_nodes(sites: Sequence[Works], natural: Heights) -> tuple[Mask, Floats]:
    """Which of the grid's nodes lie in the works, and where those are that a new mesh needs."""
    x, y = (
        first + natural.cell * np.arange(count)
        for first, count in zip(natural.corner, natural.heights.shape, strict=True)
    )
    nodes = np.stack([*np.meshgrid(x, y, indexing="ij"), natural.heights], axis=-1).reshape(-1, 3)
    z, away = regraded(sites, nodes)
    changed = ((np.abs(z - nodes[:, 2]) > _UNCHANGED) | (away < natural.cell)).reshape(natural.heights.shape)
    for axis in (0, 1):
        changed = changed | np.roll(changed, 1, axis) | np.roll(changed, -1, axis)
    return changed, nodes[changed.ravel() & (away > 0.4 * natural.cell), :2]


def overlapping(changed: Mask, natural: Heights, low: Floats, high: Floats) -> Mask:
    """Which of these boxes take in a changed node, or a cell beside one."""
    sums = np.pad(changed.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    (i, j), (k, m) = (
        np.clip(np.floor((corner - natural.corner) / natural.cell) + extra, 0, changed.shape).astype(int).T
        for corner, extra in ((low, 0), (high, 2))
    )
    return sums[k, m] - sums[i, m] - sums[k, j] + sums[i, j] > 0
