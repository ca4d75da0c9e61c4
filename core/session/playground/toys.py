"""Things that only a hand moves: a ramp, rubble, a cannon and a platform."""

from dataclasses import dataclass, field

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

_FASTEST, _FASTEST_TILT = 3.0, 0.3  # m/s, and slope a second. What rides on it must keep up.
STEEPEST = 0.2


@dataclass(frozen=True)
class Carried(MovingCollider):
    """Its two matrices take turns to be that of the next frame."""

    def places_at(self, frame: int) -> Floats:
        return transform_points(self.matrices[frame % 2], self.vertices[0])


@dataclass(eq=False)
class Toy:
    kind: str
    shape: StaticCollider  # with one matrix
    matrix: Floats = field(init=False)
    goal: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.matrix, self.goal = self.shape.matrices[0].copy(), self.shape.matrices[0].copy()
        shape, pair = self.shape, np.array([self.matrix] * 2)
        self.mover = Carried(
            shape.vertices[None], shape.faces, pair, shape.name, shape.friction, shape.bounce
        )
        self._box = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
        self.scale = abs(float(decompose(self.matrix)[1]))
        self.slope, self.wanted_slope = np.zeros(2), np.zeros(2)  # a platform's

    def gap(self, place: Floats) -> float:
        own = transform_points(np.linalg.inv(self.matrix), place)
        return self.scale * norm(own - own.clip(*self._box))

    def move(self, frame: int, seconds: float) -> None:
        """To where it will be at the end of this frame."""
        if self.kind == "PLATFORM" and (self.slope != self.wanted_slope).any():
            wanted = self.wanted_slope * min(STEEPEST / (norm(self.wanted_slope) + 1e-12), 1)
            self.slope = self.slope + _capped(8.0 * (wanted - self.slope), _FASTEST_TILT) * seconds
            tilt = rotation_between(Z, normalized(np.append(-self.slope, 1)))
            self.matrix[:3, :3] = tilt @ self.shape.matrices[0, :3, :3]
        elif self.kind != "PLATFORM" and (self.goal != self.matrix).any():
            self.matrix[:3, 3] += _capped(self.goal[:3, 3] - self.matrix[:3, 3], _FASTEST * seconds * 4)
            self.matrix[:3, :3] = self.goal[:3, :3]
        self.mover.matrices[(frame + 1) % 2] = self.matrix

    def carry(self, start: Floats, turn: Floats, shift: Floats) -> None:
        """From the matrix `start`, along the ground. Only a cannon also tips."""
        heading = np.arctan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])
        self.goal[:3, :3] = (
            turn if self.kind == "CANNON" else matrices_from_rotation_vectors(heading * Z)
        ) @ start[:3, :3]
        self.goal[:2, 3] = start[:2, 3] + shift[:2]


def _capped(vector: Floats, most: float) -> Floats:
    return vector * min(most / (norm(vector) + 1e-12), 1)
