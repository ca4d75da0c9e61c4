"""A body's shape: a core, rounded off by a radius."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.transforms import Y, axes_along, matrices_from_rotation_vectors, norm, principal_axes
from ...runtime.arrays import Floats
from .settings import BoneSettings

SIGNS = np.array(list(product((-1.0, 1.0), repeat=3)))
# The faces between them: -X, +X, -Y, +Y, -Z and +Z.
SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_ROUNDINGS = np.array([0.25, 0.6, 0.9])
_COVERED = 0.75  # The share of the skin that a round shape holds before it is grown.


@dataclass(frozen=True)
class BodyShape:
    """A capsule runs along Y and may taper. A sphere is a capsule of no length."""

    kind: str  # "CAPSULE", "SPHERE", "BOX" or "HULL"
    centre: Floats
    axes: Floats
    half: Floats  # of the core
    radii: tuple[float, float]  # at -Y and +Y
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))  # a hull's, in its own axes

    @property
    def radius(self) -> float:
        return sum(self.radii) / 2

    @property
    def extent(self) -> Floats:
        return self.half + self.radius

    @property
    def vertices(self) -> Floats:
        """A hull's points, in its body's axes."""
        return self.centre + self.points @ self.axes.T

    @property
    def volume(self) -> float:
        """Steiner's formula for a rounded box, which a capsule is too."""
        x, y, z = 2 * self.half
        r = self.radius
        return x * y * z + 2 * r * (x * y + y * z + z * x) + np.pi * r * r * (x + y + z + 4 * r / 3)

    def distances(self, points: Floats) -> Floats:
        """Negative inside."""
        own = (points - self.centre) @ self.axes
        beyond = np.abs(own) - self.half
        radius = np.interp(own[:, 1], (-self.half[1], self.half[1] + 1e-12), self.radii)
        return np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0) - radius

    def scaled(self, scale: float) -> Self:
        """A negative scale is a mirror image."""
        size = abs(scale)
        radii = self.radii if scale > 0 else self.radii[::-1]
        return replace(
            self,
            centre=self.centre * scale,
            half=self.half * size,
            radii=(radii[0] * size, radii[1] * size),
            points=self.points * scale,
        )

    def edited(self, edits: BoneSettings) -> Self:
        x, y, z = edits.size
        if self.kind == "BOX":
            radius = self.radius * min(edits.size)
            half, radii = self.extent * edits.size - radius, (radius, radius)
        else:
            half = self.half * y
            radii = (self.radii[0] * x, self.radii[1] * (z if self.kind == "CAPSULE" else x))
        about_x, about_y, about_z = matrices_from_rotation_vectors(np.diag(np.radians(edits.turn)))
        centre = self.centre + self.axes @ (2 * self.extent * edits.shift)
        return replace(
            self, centre=centre, axes=self.axes @ about_z @ about_y @ about_x, half=half, radii=radii
        )


def fitted(kind: str, skin: Floats, axes: Floats, give: float) -> BodyShape:
    """`axes` are the limb's own. Skin may stick out by `give`. "AUTO" takes the closest shape."""
    tried = axes, principal_axes(skin)
    options = [(_sphere(skin, axes), 1.0)] if kind in ("SPHERE", "AUTO") else []
    # The limb's own axes, and round shapes, look tidier and win near ties.
    for each, handicap in zip(tried, (1, 1.6), strict=True):
        if kind in ("BOX", "AUTO"):
            options += [
                (box, sharp * handicap)
                for box, sharp in zip(_boxes(skin, each), (2.4, 1.5, 1.3), strict=True)
            ]
        if kind in ("CAPSULE", "AUTO"):
            options.append((_capsule(skin, each), handicap))
    scored = []
    for solid, handicap in options:
        distances = solid.distances(skin)
        # The rims of a limb's skin lie in its neighbours.
        is_hidden = (kind == "CAPSULE") & (np.abs((skin - solid.centre) @ solid.axes[:, 1]) > solid.half[1])
        # A stray strand of hair should not swell a whole head.
        growth = float(
            np.clip(_quantile(np.where(is_hidden, 0, distances), 0.998) - give, 0, 0.3 * solid.extent.min())
        )
        grown = replace(solid, radii=(solid.radii[0] + growth, solid.radii[1] + growth))
        uncovered = max(distances[~is_hidden].max(initial=0) - growth - give, 0)
        scored.append((((distances - growth) ** 2).mean() * handicap + 2 * uncovered**2, grown))
    return min(scored, key=lambda pair: pair[0])[1]


def _quantile(values: Floats, share: ArrayLike) -> Any:
    """numpy's own takes ten times as long on so few."""
    return np.sort(values, axis=0)[np.rint(np.multiply(share, len(values) - 1)).astype(int)]


def _bounds(skin: Floats, axes: Floats) -> tuple[Floats, Floats]:
    low, high = _quantile(skin @ axes, (0.01, 0.99))
    return axes @ (low + high) / 2, np.maximum((high - low) / 2, 0.04 * norm(high - low))


def _boxes(skin: Floats, axes: Floats) -> list[BodyShape]:
    centre, extent = _bounds(skin, axes)
    return [
        BodyShape("BOX", centre, axes, extent - radius, (radius, radius))
        for radius in extent.min() * _ROUNDINGS
    ]


def _sphere(skin: Floats, axes: Floats) -> BodyShape:
    centre, _ = _bounds(skin, axes)
    radius = float(_quantile(np.linalg.norm(skin - centre, axis=1), _COVERED))
    return BodyShape("SPHERE", centre, axes, np.zeros(3), (radius, radius))


def _capsule(skin: Floats, axes: Floats) -> BodyShape:
    """Each half of the skin gives one end."""
    along = skin @ axes[:, 1]
    low, high = _quantile(along, (0.01, 0.99))
    ends, radii, middle = [], [], _quantile(along, 0.5)
    for half, extreme, inward in ((along <= middle, low, 1), (along >= middle, high, -1)):
        centre, _ = _bounds(skin[half], axes)
        radius = float(_quantile(np.linalg.norm((skin[half] - centre) @ axes[:, ::2], axis=1), _COVERED))
        radii.append(max(radius, 0.04 * (high - low)))
        inset = min(0.75 * radii[-1], 0.45 * (high - low))
        ends.append(centre + axes[:, 1] * (extreme + inward * inset - centre @ axes[:, 1]))
    run = ends[1] - ends[0]
    axes = axes if norm(run) < max(radii) else axes_along(run, axes[:, 2])
    return BodyShape("CAPSULE", (ends[0] + ends[1]) / 2, axes, Y * norm(run) / 2, (radii[0], radii[1]))


def around_mesh(kind: str, vertices: Floats) -> BodyShape:
    """A prop's shape, in its own axes. It fills the mesh's bounds, and has all but sharp edges."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    centre, extent = (low + high) / 2, np.maximum((high - low) / 2, 0.005 * norm(high - low))
    if kind == "SPHERE":
        return BodyShape(kind, centre, np.eye(3), np.zeros(3), (float(extent.max()),) * 2)
    if kind == "CAPSULE":
        across, _, longest = np.argsort(extent, kind="stable")
        radius = float(np.sort(extent)[1])
        axes = axes_along(np.eye(3)[longest], np.eye(3)[across])
        return BodyShape(
            kind, centre, axes, Y * max(extent[longest] - radius, 1e-3 * radius), (radius, radius)
        )
    radius = float(min(0.04 * extent.max(), 0.5 * extent.min()))
    points = _outermost(vertices - centre, extent) if kind == "HULL" else np.empty((0, 3))
    return BodyShape(kind, centre, np.eye(3), extent - radius, (radius, radius), points)


def hull_around(points: Floats, padding: float) -> BodyShape:
    """Return a convex hull of the points. `padding` gives a sheet or a wire some thickness."""
    axes = principal_axes(points)
    hull = around_mesh("HULL", ((points @ axes)[:, None] + padding * SIGNS).reshape(-1, 3))
    return replace(hull, centre=axes @ hull.centre, axes=axes)


def _outermost(vertices: Floats, extent: Floats) -> Floats:
    """The furthest in 98 directions, which bounds the hull's cost."""
    directions = np.array([each for each in product(range(-2, 3), repeat=3) if 2 in np.abs(each)]) / extent
    return vertices[np.unique([(vertices @ direction).argmax() for direction in directions])]
