"""The collision shape of a body: a core, grown all round by a radius.

The core of a sphere is a point, of a capsule a segment, and of a box a smaller box.
"""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np

from ...geometry.transforms import matrices_from_rotation_vectors
from ...runtime.arrays import Floats
from .settings import BoneSettings

CUBE_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))  # the corners of a cube, (8, 3)
# The cube's faces, as indices into CUBE_CORNERS: -X, +X, -Y, +Y, -Z and +Z
CUBE_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


@dataclass(frozen=True)
class BodyShape:
    """A shape, placed in its body's axes. A capsule runs along the shape's Y, and may taper."""

    kind: str  # "CAPSULE", "SPHERE", "BOX" or "HULL"
    centre: Floats
    axes: Floats  # the shape's X, Y and Z, as columns
    half: Floats  # half the core's size along each of them
    radii: tuple[float, float]  # at -Y and at +Y
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))  # a hull's, in the shape's axes

    @property
    def radius(self) -> float:
        """The mean of its two radii."""
        return sum(self.radii) / 2

    @property
    def extent(self) -> Floats:
        """Half its whole size along each of its axes."""
        return self.half + self.radius

    @property
    def vertices(self) -> Floats:
        """A hull's points, in its body's axes."""
        return self.centre + self.points @ self.axes.T

    @property
    def volume(self) -> float:
        """Its volume by Steiner's formula for a rounded box, which a capsule and a sphere are too."""
        x, y, z = 2 * self.half
        r = self.radius
        return x * y * z + 2 * r * (x * y + y * z + z * x) + np.pi * r * r * (x + y + z + 4 * r / 3)

    def distances(self, points: Floats) -> Floats:
        """Return the signed distance from its surface, negative inside, of points in its body's axes."""
        local = (points - self.centre) @ self.axes
        beyond = np.abs(local) - self.half
        from_core = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)
        return from_core - np.interp(local[:, 1], (-self.half[1], self.half[1] + 1e-12), self.radii)

    def scaled(self, scale: float) -> Self:
        """Return the shape scaled about its body's origin. A negative scale gives a mirror image."""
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
        """Return the shape with a bone's Size, Shift and Turn applied. Turn is XYZ Euler angles.

        Size is three factors, Shift is in multiples of the shape's whole size, and Turn is in degrees.
        """
        if self.kind == "BOX":
            radius = self.radius * min(edits.size)
            half = self.extent * edits.size - radius
            radii = radius, radius
        else:
            first_factor, length_factor, second_factor = edits.size
            if self.kind != "CAPSULE":
                second_factor = first_factor
            half = self.half * length_factor
            radii = self.radii[0] * first_factor, self.radii[1] * second_factor
        about_x, about_y, about_z = matrices_from_rotation_vectors(np.diag(np.radians(edits.turn)))
        centre = self.centre + self.axes @ (2 * self.extent * edits.shift)
        return replace(
            self, centre=centre, axes=self.axes @ about_z @ about_y @ about_x, half=half, radii=radii
        )
