"""The apple game: tilt a round platform so that its rider, a ball or a walker, reaches each apple.

Methods take a rider's world position. Lengths here are in the platform's own axes, whose origin is the centre
of its top, so they are metres on a platform of the usual size.
"""

import numpy as np

from ...geometry.transforms import norm, transform_points
from ...runtime.arrays import Floats
from .models import APPLE_RADIUS, PLATFORM_RADIUS
from .toys import Toy

_REACH = 0.5  # from a rider to an apple that it collects
_MIN_SPACING = 1.2  # between one apple and the next
_SPAWN_RADIUS = 0.62 * PLATFORM_RADIUS  # within which apples appear
# A rider whose centre is this far below the platform, or from its axis, has fallen off.
_FALLEN_DEPTH = 0.3
_FALLEN_RADIUS = 1.2 * PLATFORM_RADIUS


class AppleGame:
    """The score, and where the apple is. Apples appear in the same order in every game."""

    def __init__(self, platform: Toy) -> None:
        self.platform = platform
        self.score = 0
        self.best = 0
        self._random = np.random.default_rng(0)
        self._apple_position = np.zeros(3)  # in the platform's axes
        self._spawn()

    @property
    def apple(self) -> Floats:
        """The apple's world matrix."""
        matrix = self.platform.matrix.copy()
        matrix[:3, 3] = transform_points(matrix, self._apple_position)
        return matrix

    def is_on_platform(self, position: Floats) -> bool:
        """Return whether a position is over the platform, and no higher above it than its radius."""
        local = self._to_platform(position)
        return bool(norm(local[:2]) < PLATFORM_RADIUS and -_FALLEN_DEPTH < local[2] < PLATFORM_RADIUS)

    def has_fallen_off(self, position: Floats) -> bool:
        """Return whether a rider here is below the platform, or well beyond its edge."""
        local = self._to_platform(position)
        return bool(local[2] < -_FALLEN_DEPTH or norm(local[:2]) > _FALLEN_RADIUS)

    def collect(self, position: Floats) -> bool:
        """Return whether a rider here reaches the apple. If so, score it and put out the next."""
        is_reached = norm((self._to_platform(position) - self._apple_position)[:2]) < _REACH
        if is_reached:
            self.score += 1
            self.best = max(self.best, self.score)
            self._spawn()
        return is_reached

    def _to_platform(self, position: Floats) -> Floats:
        return transform_points(np.linalg.inv(self.platform.matrix), position)

    def _spawn(self) -> None:
        """Move the apple to a random point of the platform that is not close to where it was."""
        last = self._apple_position
        while norm((self._apple_position - last)[:2]) < _MIN_SPACING:
            radius = _SPAWN_RADIUS * self._random.uniform() ** 0.5
            angle = self._random.uniform(0, 2 * np.pi)
            self._apple_position = np.array([radius * np.cos(angle), radius * np.sin(angle), APPLE_RADIUS])
