"""A ski jump's points for distance, style, wind and gate, by the rules of the FIS, the sport's federation.

A hill's K point, `k` or the certificate's `w`, is the distance in metres that earns the base points. Its hill
size, `HS`, is the distance to the end of the landing area. `jumper` is a `Jumper` record that has landed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, radians, sin

import numpy as np

from ...site.hill.certificate import Certificate
from .state import Landing

# The points for a metre, on hills from each K point upwards.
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
_BASE_POINTS, _FLYING_HILL_BASE_POINTS = 60, 120
_FLYING_HILL_K = 165
_TAIL_WIND_RATIO = 1.21  # A tail wind earns this much more than a head wind costs.
_LOWER_GATE_PAYS_FROM = 0.95  # of the hill size
_ROUNDING_SLACK = 1e-9

# For a hill with no official factors: the lines that those of 13 hills lie along, in metres of jump.
_WIND_METRES_PER_K, _WIND_METRES_OFFSET, _MIN_WIND_METRES_PER_K = 0.079, 3.9, 0.03  # for 1 m/s
_GATE_METRES_PER_K = 0.06  # for 1 m of the in-run's height

# The judges take points off a perfect mark.
_JUDGES = 5
_PERFECT_MARK = 20
_JUDGES_DEVIATION = 0.3
_MIN_FLIGHT_DEDUCTION, _MAX_WOBBLE_DEDUCTION = 0.5, 4.5
_TORSO_DEGREES_PER_POINT = 5  # of its mean error in flight
_LANDING_DEDUCTIONS = {Landing.TELEMARK: 0.4, Landing.TWO_FOOTED: 2.9, Landing.FALL: 10.0}
_MAX_IMPACT_DEDUCTION = 1.0  # It is a point for each metre of a drop with the same impact.


@dataclass(frozen=True)
class Score:
    """A jump's result, as a scoreboard shows it."""

    distance: float  # metres, rounded down to a half
    marks: tuple[float, ...]  # each judge's, out of 20
    distance_points: float
    style_points: float
    wind_points: float
    gate_points: float

    @property
    def total(self) -> float:
        """The sum of the points, which is never negative."""
        total = self.distance_points + self.style_points + self.wind_points + self.gate_points
        return max(_round_to_tenths(total), 0.0)


def _round_to_tenths(points: float) -> float:
    """Return the points to one decimal, with halves rounded away from zero."""
    tenths = floor(abs(points) * 10 + 0.5 + _ROUNDING_SLACK)
    return float(np.sign(points) * tenths / 10) + 0.0  # Adding zero turns -0.0 into 0.0.


def metre_value(k: float) -> float:
    """Return the points for each metre of distance on a hill with this K point."""
    return _METRE_VALUES[max(least_k for least_k in _METRE_VALUES if least_k <= k)]


def score_from_measurements(
    k: float,
    distance: float,
    marks: Sequence[float],
    wind: float,
    wind_factor: float,
    gate_points: float,
    tail_ratio: float = _TAIL_WIND_RATIO,
) -> Score:
    """Return the score for a distance in metres and a head wind in m/s, at `wind_factor` points for each.

    The highest and the lowest of the judges' marks do not count. A head wind costs points, and a tail wind
    earns `tail_ratio` times as many.
    """
    distance = floor(2 * distance + _ROUNDING_SLACK) / 2
    base_points = _FLYING_HILL_BASE_POINTS if k >= _FLYING_HILL_K else _BASE_POINTS
    return Score(
        distance,
        tuple(marks),
        distance_points=_round_to_tenths(base_points + metre_value(k) * (distance - k)),
        style_points=_round_to_tenths(sum(sorted(marks)[1:-1])),
        wind_points=_round_to_tenths(-wind * wind_factor * (tail_ratio if wind < 0 else 1)),
        gate_points=_round_to_tenths(gate_points),
    )


def _judges_marks(jumper: np.void) -> list[float]:
    """Return each judge's mark, in half points, from the torso's steadiness and the landing.

    The judges differ at random, but the distance is the seed, so the same jump always gets the same marks.
    """
    # `wobble` is the torso's error in degrees, integrated over the flight.
    mean_torso_error = jumper["wobble"] / max(jumper["landed_at"] - jumper["took_off_at"], 1)
    flight = _MIN_FLIGHT_DEDUCTION + min(mean_torso_error / _TORSO_DEGREES_PER_POINT, _MAX_WOBBLE_DEDUCTION)
    landing = _LANDING_DEDUCTIONS[Landing(jumper["landing"])]
    deductions = flight + landing + min(jumper["landing_height"], _MAX_IMPACT_DEDUCTION)
    random = np.random.default_rng(round(100 * float(jumper["distance"])))
    marks = _PERFECT_MARK - deductions + random.normal(0, _JUDGES_DEVIATION, _JUDGES)
    return np.clip(np.round(2 * marks) / 2, 0, _PERFECT_MARK).tolist()


def score(certificate: Certificate, jumper: np.void, gate: float, jury_gate: int) -> Score:
    """Return the score of a simulated jump from this start gate.

    Gate points make up for an in-run that is longer or shorter than from the jury's gate. A lower gate is
    the coach's choice, and earns its points only if the jump comes near the hill size.
    """
    k = certificate.w
    wind_metres = max(_WIND_METRES_PER_K * k - _WIND_METRES_OFFSET, _MIN_WIND_METRES_PER_K * k)
    wind_factor = certificate.wind_factor or metre_value(k) * wind_metres
    inrun_sine = sin(radians(certificate.gamma))
    gate_factor = certificate.gate_factor or metre_value(k) * _GATE_METRES_PER_K * k * inrun_sine
    shortening = certificate.gate_length(jury_gate) - certificate.gate_length(gate)
    is_forfeit = shortening > 0 and jumper["distance"] < _LOWER_GATE_PAYS_FROM * certificate.HS
    gate_points = 0.0 if is_forfeit else gate_factor * shortening
    return score_from_measurements(
        k, float(jumper["distance"]), _judges_marks(jumper), float(jumper["wind"]), wind_factor, gate_points
    )
