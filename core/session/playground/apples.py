"""The apple game: tilt the platform so that its rider reaches each apple."""

import numpy as np

from ...geometry.transforms import norm, transform_points
from ...runtime.arrays import Floats
from .models import APPLE, PLATFORM_RADIUS
from .toys import Toy

_REACH, _LEAST_WAY = 0.5, 1.2  # on a platform of the usual size
_BELOW = 0.3  # A rider whose middle is this far under it has fallen off.


class AppleGame:
    def __init__(self, platform: Toy) -> None:
        self.platform, self.score, self.best = platform, 0, 0
        self._random, self._place = np.random.default_rng(0), np.zeros(3)
        self._spawn()

    @property
    def apple(self) -> Floats:
        matrix = self.platform.matrix.copy()
        matrix[:3, 3] = transform_points(matrix, self._place)
        return matrix

    def on_it(self, place: Floats) -> Floats:
        return transform_points(np.linalg.inv(self.platform.matrix), place)

    def carries(self, place: Floats) -> bool:
        own = self.on_it(place)
        return bool(norm(own[:2]) < PLATFORM_RADIUS and -_BELOW < own[2] < PLATFORM_RADIUS)

    def has_dropped(self, place: Floats) -> bool:
        own = self.on_it(place)
        return bool(own[2] < -_BELOW or norm(own[:2]) > 1.2 * PLATFORM_RADIUS)

    def feeds(self, place: Floats) -> bool:
        """Whether a rider here gets the apple. Another then appears."""
        if is_reached := norm((self.on_it(place) - self._place)[:2]) < _REACH:
            self.score += 1
            self.best = max(self.best, self.score)
            self._spawn()
        return is_reached

    def _spawn(self) -> None:
        last = self._place
        while norm((self._place - last)[:2]) < _LEAST_WAY:
            radius, angle = (
                0.62 * PLATFORM_RADIUS * self._random.uniform() ** 0.5,
                self._random.uniform(0, 2 * np.pi),
            )
            self._place = np.array([radius * np.cos(angle), radius * np.sin(angle), APPLE])
