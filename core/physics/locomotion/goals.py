"""What a walker is told to do.

A walker is a biped ragdoll under the walking controller, and an actor is any ragdoll or prop. A gait is its
speed, step width and style.
"""

from dataclasses import dataclass, field

import numpy as np

from ...runtime.arrays import Floats
from .settings import GaitSettings

GAIT_COLUMNS = tuple(GaitSettings.declared())  # the names in a row of a gait, of which speed is the first


def gait_of(settings: GaitSettings) -> Floats:
    """Return the settings as one row of numbers, in the order of GAIT_COLUMNS."""
    return np.array([getattr(settings, name) for name in GAIT_COLUMNS], float)


@dataclass(frozen=True)
class Goal:
    """How and where a walker goes. With no line, target or rival, it goes straight on.

    `gait` and `target` have a row for each frame, and their last row holds after that.
    """

    gait: Floats = field(default_factory=lambda: gait_of(GaitSettings())[None])  # (frames, GAIT_COLUMNS)
    line: Floats | None = None  # (points, 3), in metres: a path to follow
    target: Floats | None = None  # (frames, 3), in metres: a point to chase
    target_radius: float = 0.0  # m
    rival: int | None = None  # the index of an actor to chase, in place of a target
    punches: bool = False  # whether it punches what it chases
