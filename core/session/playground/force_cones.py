"""A cone of force that grows from a hand, after Guggiari 2017. It pushes each body once."""

import numpy as np

from ...runtime.arrays import Floats, Mask
from .settings import ConeSettings

PUSH_TIME = 0.2  # s. A push is the impulse that the cone's force would give in this time.
PERSON_MASS = 70.0  # kg
_EPSILON = 1e-9  # m, against division by zero at the apex


class Cone:
    """A cone in the world, in metres. Its force is greatest on its axis, and falls to nothing at its side."""

    def __init__(
        self, apex: Floats, direction: Floats, settings: ConeSettings, scale: float, body_count: int
    ) -> None:
        """`direction` is a unit vector, and `scale` is the player's size over a person's."""
        self.apex = apex
        self.direction = direction
        self.settings = settings
        self.length = 0.0
        self.widening = float(np.tan(np.radians(settings.width)))  # its radius for each metre of length
        self._scale = scale
        self._can_be_hit: Mask = np.ones(body_count, bool)

    @property
    def progress(self) -> float:
        """The fraction of its full length that it has reached."""
        return self.length / (self.settings.length * self._scale)

    def grow(self, centres: Floats, radii: Floats, dt: float) -> Floats:
        """Grow for `dt` seconds. Return the change of velocity that it would give a person at each body.

        The bodies are given as bounding spheres. The result is (bodies, 3), and is zero for all but those
        that the cone has just reached.
        """
        self.length += self.settings.speed * self._scale * dt
        outward = centres - self.apex
        ahead = outward @ self.direction
        distances = np.linalg.norm(outward, axis=1) + _EPSILON
        from_axis = np.sqrt(np.maximum(distances**2 - ahead**2, 0)) - radii
        off_axis = from_axis / (self.widening * np.abs(ahead) + _EPSILON)  # 1 at the cone's side
        is_hit = self._can_be_hit & (ahead > -radii) & (ahead - radii < self.length) & (off_axis < 1)
        self._can_be_hit &= ~is_hit
        fading = 1 - self.settings.fade * min(self.progress, 1)
        weights = is_hit * (1 - off_axis.clip(0, 1) ** 2) * fading
        return outward * (weights / distances * self.settings.force * PUSH_TIME / PERSON_MASS)[:, None]
