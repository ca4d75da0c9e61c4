"""Three models of a ski jumper's lift and drag.

Each gives a lift area and a drag area in square metres: the force divided by the dynamic pressure. `attack`
is the angle between the skis and the oncoming air, and `torso` is the body's pitch above level. Angles are
in degrees.

`BEST_TORSO` is the pitch that flies furthest. `ramp(value, a, b)` runs from 0 at a to 1 at b, and is clamped.
"""

from math import cos, exp, radians, sin

from ...geometry.vectors import clamp, ramp
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from .settings import BEST_TORSO

# The posture model has three numbers that are fitted to official results, and are the same for every hill:
# factors on the wind tunnel's lift and drag, and the fraction of lift that the ground effect adds.
# `python dev.py bench jump` fits them.
FITTED = 0.925, 0.938, 0.171
_LIFT_SCALE, _DRAG_SCALE, _GROUND_EFFECT = range(3)
# A sharper ground effect fits the official medians better, but lets a poor jump skim further than a good one.
_GROUND_EFFECT_DECAY = 8.0  # metres of height
_GROUND_EFFECT_FLOOR = 2.0  # metres, below which it grows no more
_TAKE_OFF_DRAG_AREA = 0.3
_UPRIGHT_DRAG_AREA = 0.75
_UPRIGHT_LIFT_LOSS = 0.6  # a fraction
_NO_LIFT_BELOW_BEST = 65  # degrees of torso

# The angle of attack rises from its least to its greatest between two angles of descent.
_MIN_ATTACK, _ATTACK_RANGE = 20, 20
_SHALLOW_DESCENT, _STEEP_DESCENT = 10.0, 38.0
_ATTACK_PER_RAISED_TORSO, _ATTACK_PER_LOWERED_TORSO = 0.5, 1.0

_PLATE_AREA, _PLATE_MIN_DRAG_AREA = 1.2, 0.15
_MIN_MEASURED_ATTACK, _MAX_MEASURED_ATTACK = 15.0, 50.0

_SEA_LEVEL_PRESSURE = 101325  # Pa
_LAPSE_PER_METRE = 2.25577e-5
_BAROMETRIC_EXPONENT = 5.25588
_AIR_GAS_CONSTANT = 287.05  # J/(kg K)
_WINTER_TEMPERATURE = 270.15  # K


def air_density(altitude: float) -> float:
    """Return the density in kg/m³ at this altitude in metres, at the standard pressure and -3 °C."""
    pressure = _SEA_LEVEL_PRESSURE * (1 - _LAPSE_PER_METRE * altitude) ** _BAROMETRIC_EXPONENT
    return pressure / (_AIR_GAS_CONSTANT * _WINTER_TEMPERATURE)


@inline
def flat_plate_areas(attack: float) -> tuple[float, float]:
    """Return the lift and drag areas of a flat plate (Marasovic 2003)."""
    sine = sin(radians(attack))
    lift = _PLATE_AREA * sine**2 * cos(radians(attack))
    drag = _PLATE_MIN_DRAG_AREA + _PLATE_AREA * abs(sine) ** 3
    return lift, drag


@inline
def wind_tunnel_areas(attack: float) -> tuple[float, float]:
    """Return the lift and drag areas from quadratic fits to measurements of a jumper with skis in a V."""
    angle = clamp(attack, _MIN_MEASURED_ATTACK, _MAX_MEASURED_ATTACK)
    lift = -0.43903 + 0.060743 * angle - 7.192e-4 * angle**2
    drag = -0.032061 + 0.01232 * angle + 2.283e-4 * angle**2
    return lift, drag


@inline
def angle_of_attack(torso: float, descent: float) -> float:
    """Return the angle of attack, where `descent` is how far below level the jumper moves through the air.

    The skis meet the air more steeply as the path steepens, which favours lift late in the flight.
    """
    at_best_torso = _MIN_ATTACK + _ATTACK_RANGE * ramp(descent, _SHALLOW_DESCENT, _STEEP_DESCENT)
    gain = _ATTACK_PER_RAISED_TORSO if torso >= BEST_TORSO else _ATTACK_PER_LOWERED_TORSO
    return at_best_torso + gain * (torso - BEST_TORSO)


@inline
def lift_fraction(torso: float) -> float:
    """Return the fraction of the lift that is left when a body that is too flat lies in the skis' wake."""
    return ramp(torso, BEST_TORSO - _NO_LIFT_BELOW_BEST, BEST_TORSO)


@inline
def posture_areas(
    attack: float, opened: float, upright: float, height: float, fitted: Floats
) -> tuple[float, float]:
    """Return the wind tunnel's lift and drag areas, corrected for the posture and the ground effect.

    `opened` is how far the skis have formed a V, and `upright` how far the body has risen for the landing,
    both from 0 to 1. `height` is metres above the slope, and `fitted` is laid out like `FITTED`.
    """
    lift, drag = wind_tunnel_areas(attack)
    lift *= (
        opened
        * fitted[_LIFT_SCALE]
        * (1 + fitted[_GROUND_EFFECT] * exp(-max(height, _GROUND_EFFECT_FLOOR) / _GROUND_EFFECT_DECAY))
    )
    drag = _TAKE_OFF_DRAG_AREA + opened * (fitted[_DRAG_SCALE] * drag - _TAKE_OFF_DRAG_AREA)
    return lift * (1 - _UPRIGHT_LIFT_LOSS * upright), drag + upright * (_UPRIGHT_DRAG_AREA - drag)
