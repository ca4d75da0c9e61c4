"""Points, by the FIS rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, radians, sin

import numpy as np

from ...runtime.arrays import Record
from ...site.hill.certificate import Certificate
from .state import Landing

# Points for a metre, from each K on.
_METRE_VALUES = {
    0: 4.8,
    25: 4.4,
    30: 4.0,
    35: 3.6,
    40: 3.2,
    50: 2.8,
    60: 2.4,
    70: 2.2,
    80: 2.0,
    100: 1.8,
    165: 1.2,
}
_FLYING_HILL, _TAIL_RATIO, _EARNS_THE_GATE = 165, 1.21, 0.95


@dataclass(frozen=True)
class Score:
    distance: float  # as it is given out, to half a metre
    marks: tuple[float, ...]
    distance_points: float
    style_points: float
    wind_points: float
    gate_points: float

    @property
    def total(self) -> float:
        return max(
            _tenths(self.distance_points + self.style_points + self.wind_points + self.gate_points), 0.0
        )


def _tenths(points: float) -> float:
    """Halves round away from zero."""
    return float(np.sign(points) * floor(abs(points) * 10 + 0.5 + 1e-9) / 10) + 0.0


def metre_value(k: float) -> float:
    return _METRE_VALUES[max(each for each in _METRE_VALUES if each <= k)]


def points(
    k: float,
    distance: float,
    marks: Sequence[float],
    wind: float,
    wind_factor: float,
    gate_points: float,
    tail_ratio: float = _TAIL_RATIO,
) -> Score:
    distance = floor(2 * distance + 1e-9) / 2
    for_distance = (120 if k >= _FLYING_HILL else 60) + metre_value(k) * (distance - k)
    for_wind = -wind * wind_factor * (tail_ratio if wind < 0 else 1)
    parts = for_distance, sum(sorted(marks)[1:-1]), for_wind, gate_points
    return Score(distance, tuple(marks), *map(_tenths, parts))


def judges_marks(jumper: Record) -> list[float]:
    """Five judges see the same faults a little differently, and the same jump always gets the same marks."""
    flight = 0.5 + min(jumper["wobble"] / max(jumper["landed_at"] - jumper["took_off_at"], 1) / 5, 4.5)
    landing = {Landing.TELEMARK: 0.4, Landing.TWO_FOOTED: 2.9, Landing.FALL: 3.0 + 7.0}[
        Landing(jumper["landing"])
    ]
    faults = flight + landing + min(jumper["landing_height"], 1.0)
    opinions = np.random.default_rng(round(100 * float(jumper["distance"]))).normal(0, 0.3, 5)
    return np.clip(np.round(2 * (20 - faults + opinions)) / 2, 0, 20).tolist()


def score(c: Certificate, jumper: Record, gate: float, jury_gate: int) -> Score:
    """A gate below the jury's is the coach's choice, which pays only from 95% of the hill size on."""
    # Where a hill has no official factors: the lines that the official ones of 13 hills lie along.
    wind_factor = c.wind_factor or metre_value(c.w) * max(0.079 * c.w - 3.9, 0.03 * c.w)
    gate_factor = c.gate_factor or metre_value(c.w) * 0.06 * c.w * sin(radians(c.gamma))
    shorter = c.gate_length(jury_gate) - c.gate_length(gate)
    is_forfeit = shorter > 0 and jumper["distance"] < _EARNS_THE_GATE * c.HS
    for_gate = 0.0 if is_forfeit else gate_factor * shorter
    return points(
        c.w, float(jumper["distance"]), judges_marks(jumper), float(jumper["wind"]), wind_factor, for_gate
    )
