"""A cone of force that grows from a hand, after Guggiari 2017. It pushes each body once."""

import numpy as np

from ...runtime.arrays import Floats, Mask
from .settings import ConeSettings

PUSH_TIME = 0.2  # seconds
PERSON_MASS = 70.0


class Cone:
    def __init__(self, apex: Floats, way: Floats, settings: ConeSettings, scale: float, things: int) -> None:
        """`scale` is the player's size over a person's."""
        self.apex, self.way, self.settings, self._scale = apex, way, settings, scale
        self.length, self.widening = 0.0, float(np.tan(np.radians(settings.width)))
        self._is_spared: Mask = np.ones(things, bool)

    @property
    def progress(self) -> float:
        return self.length / (self.settings.length * self._scale)

    def grow(self, places: Floats, radii: Floats, seconds: float) -> Floats:
        """The velocity that it gives to a person at each place that it has now reached."""
        self.length += self.settings.speed * self._scale * seconds
        outward = places - self.apex
        ahead, distances = outward @ self.way, np.linalg.norm(outward, axis=1) + 1e-9
        aside = (np.sqrt(np.maximum(distances**2 - ahead**2, 0)) - radii) / (
            self.widening * np.abs(ahead) + 1e-9
        )
        is_hit = self._is_spared & (ahead > -radii) & (ahead - radii < self.length) & (aside < 1)
        self._is_spared &= ~is_hit
        shares = is_hit * (1 - aside.clip(0, 1) ** 2) * (1 - self.settings.fade * min(self.progress, 1))
        return outward * (shares / distances * self.settings.force * PUSH_TIME / PERSON_MASS)[:, None]
