"""Projecting the mountain onto the paper, and finding what it hides.

Positions on the paper are millimetres from its top left corner, with Y down.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Mask
from .sources import Camera

NEAR = 1.0  # metres from the eye, within which nothing is drawn
_FIRST_STEP = 1.5  # cells from a point to the first sample of its line of sight


@dataclass(frozen=True)
class View:
    """A perspective projection onto a picture."""

    eye: Floats
    axes: Floats  # (3, 3): the unit vectors to the right, downwards and forwards
    focal_length: float  # mm
    centre: Floats  # where the line of sight meets the paper
    width: float  # of the picture, in mm
    height: float

    @classmethod
    def through(cls, camera: Camera, width: float) -> Self:
        """Return the view that shows exactly a camera's frame, on paper of this width."""
        across, down = camera.frame[1] - camera.frame[0]
        focal_length = width / across
        centre = -camera.frame[0] * focal_length
        return cls(camera.eye, camera.axes, focal_length, centre, width, down * focal_length)

    def project(self, points: Floats) -> Floats:
        """Return each point's X and Y on the paper, and its depth in metres."""
        projected = np.einsum("ij,kj->ik", points - self.eye, self.axes)  # BLAS is slower at this shape.
        projected[:, :2] *= self.focal_length / np.maximum(projected[:, 2:], NEAR)
        projected[:, :2] += self.centre
        return projected

    def frames(self, projected: Floats, margin: float = 0.0) -> Mask:
        """Return which projected points are in the picture, or within a margin round it."""
        x, y, depths = projected.T
        is_across = (x >= -margin) & (x <= self.width + margin)
        return is_across & (y >= -margin) & (y <= self.height + margin) & (depths > NEAR)


def is_in_sight(relief: HeightField, eye: Floats, points: Floats, samples: int) -> Mask:
    """Return which points the relief does not hide from the eye.

    Each line of sight is sampled this many times, most densely near its point.
    """
    rays = eye - points
    distances = np.linalg.norm(rays, axis=1)
    reach = np.minimum(distances, np.linalg.norm(relief.high - relief.low))
    first = _FIRST_STEP * relief.cell_size
    is_seen = np.ones(len(points), bool)
    for fraction in np.linspace(0, 1, samples, endpoint=False) ** 2:
        along = np.minimum(first + fraction * reach, distances)
        positions = points + rays * (along / distances)[:, None]
        is_beyond = ((positions[:, :2] < relief.low) | (positions[:, :2] > relief.high)).any(axis=1)
        is_seen &= is_beyond | (relief.sample(positions) < positions[:, 2])
    return is_seen
