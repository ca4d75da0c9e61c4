"""What a walker is told to do."""

from dataclasses import dataclass, field

import numpy as np

from ...runtime.arrays import Floats
from .settings import GaitSettings

GAIT = tuple(GaitSettings.declared())


@dataclass(frozen=True)
class Goal:
    """Series have a row a frame, and their last row holds. With no line and no target it goes straight on."""

    gait: Floats = field(default_factory=lambda: gait_of(GaitSettings())[None])  # columns as in GAIT
    line: Floats | None = None
    target: Floats | None = None
    target_radius: float = 0.0
    rival: int | None = None  # an actor, in place of a target
    punches: bool = False


def gait_of(settings: GaitSettings) -> Floats:
    return np.array([getattr(settings, name) for name in GAIT], float)
