"""Simulating ski jumps.

A gate is a starting position on the in-run, and the table is the take-off ramp. A certificate lists a hill's
official dimensions.
"""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from ..runtime.arrays import Floats
from ..site.hill.profile import Profile
from ..site.hill.reading import find_hill
from ..sports.ski_jump import solving
from ..sports.ski_jump.outcome import Outcome
from ..sports.ski_jump.scoring import Score
from ..sports.ski_jump.settings import JumpSettings
from .arguments import settings_from

PATH_DT = 0.01  # seconds between the rows of a path


@dataclass(frozen=True)
class Jump:
    """One scored ski jump."""

    distance: float  # metres along the landing slope
    speed: float  # m/s at the edge of the table
    gate: int  # 1 is the lowest.
    landing: str
    score: Score  # Its `total` is the sum of its points.
    # The path has a row for every 0.01 s, from the gate to a stop.
    path: Floats  # (n, 3) metres from the table's edge, with +X downhill
    notes: tuple[str, ...]


def simulate_jump(hill: str | PathLike[str], **settings: Any) -> Jump:
    """Return a jump on a preset such as "granasen_hs140", a size such as "HS100", or a certificate's .toml.

    The keywords are the settings of Bake Jump, such as `wind`, `gate`, `speed` and `timing`.
    """
    jump_settings = settings_from(settings, JumpSettings)
    _, certificate = find_hill(str(hill))
    profile = Profile(certificate)  # the hill's shape along its centre line
    outcome = Outcome.of(profile, jump_settings)  # This simulates and scores the jump.
    facts = outcome.summary()
    states = solving.trace(profile, jump_settings, outcome.gate, PATH_DT)
    return Jump(
        distance=facts["distance"],
        speed=facts["speed"],
        gate=facts["gate"],
        landing=facts["landing"],
        score=outcome.score,
        path=np.column_stack([states["x"], np.zeros(len(states)), states["z"]]),
        notes=tuple(outcome.notes),
    )
