"""Toys: a ramp, rubble, a cannon and a platform, which hands move and the simulation does not.

A hand sets a toy's target, and the toy goes there at a limited speed, so that what rides on it can keep up.
A platform stays in place and tilts. Its slope is (dz/dx, dz/dy).
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.transforms import (
    Z,
    decompose,
    matrices_from_rotation_vectors,
    norm,
    normalized,
    rotation_between,
    transform_points,
)
from ...physics.collision.collider import MovingCollider, StaticCollider
from ...runtime.arrays import Floats

MAX_SLOPE = 0.2
_MAX_SPEED = 12.0  # m/s
_TILT_GAIN = 8.0  # 1/s: a platform's rate of tilting, over how far it is from its target slope
_MAX_TILT_RATE = 0.3  # of slope, a second


@dataclass(frozen=True)
class ToyCollider(MovingCollider):
    """A collider that is moved live. Of its two matrices, even frames use the first and odd the second."""

    def positions_at(self, frame: int) -> Floats:
        """Return its vertices' world positions at the current frame or the next."""
        return transform_points(self.matrices[frame % 2], self.vertices[0])


class Toy:
    """One toy. Its kind is "PLATFORM", "CANNON" or that of an obstacle, and its matrices are in metres."""

    def __init__(self, kind: str, mesh: StaticCollider) -> None:
        """`mesh` has one matrix, at which the toy starts."""
        self.kind = kind
        self.matrix: Floats = mesh.matrices[0].copy()
        self.target_matrix: Floats = self.matrix.copy()
        self.slope: Floats = np.zeros(2)
        self.target_slope: Floats = np.zeros(2)
        self.scale = abs(float(decompose(self.matrix)[1]))
        matrices = np.array([self.matrix] * 2)
        self.collider = ToyCollider(
            mesh.vertices[None], mesh.faces, matrices, mesh.name, mesh.friction, mesh.bounce
        )
        self._start_axes = mesh.matrices[0, :3, :3]
        self._bounds = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)

    def distance_to(self, position: Floats) -> float:
        """Return the distance from a world position to the toy's bounding box, which is 0 inside it."""
        local = transform_points(np.linalg.inv(self.matrix), position)
        return self.scale * norm(local - local.clip(*self._bounds))

    def move(self, frame: int, dt: float) -> None:
        """Go towards the target for `dt` seconds, and make the collider arrive there by the next frame."""
        if self.kind == "PLATFORM" and (self.slope != self.target_slope).any():
            error = clamp_length(self.target_slope, MAX_SLOPE) - self.slope
            self.slope = self.slope + clamp_length(_TILT_GAIN * error, _MAX_TILT_RATE) * dt
            tilt = rotation_between(Z, normalized(np.append(-self.slope, 1)))
            self.matrix[:3, :3] = tilt @ self._start_axes
        elif self.kind != "PLATFORM" and (self.target_matrix != self.matrix).any():
            self.matrix[:3, 3] += clamp_length(
                self.target_matrix[:3, 3] - self.matrix[:3, 3], _MAX_SPEED * dt
            )
            self.matrix[:3, :3] = self.target_matrix[:3, :3]
        self.collider.matrices[(frame + 1) % 2] = self.matrix

    def drag(self, start: Floats, rotation: Floats, shift: Floats) -> None:
        """Set the target to the matrix `start`, rotated about its origin and shifted in X and Y.

        A cannon takes the whole of the rotation matrix. Other toys stay level, and turn only about Z.
        """
        if self.kind != "CANNON":
            heading = np.arctan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])
            rotation = matrices_from_rotation_vectors(heading * Z)
        self.target_matrix[:3, :3] = rotation @ start[:3, :3]
        self.target_matrix[:2, 3] = start[:2, 3] + shift[:2]


def clamp_length(vector: Floats, max_length: float) -> Floats:
    """Return the vector, shortened to `max_length` if it is longer."""
    return vector * min(max_length / (norm(vector) + 1e-12), 1)
