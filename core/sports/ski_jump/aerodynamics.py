"""A jumper's lift and drag areas, in square metres, at an angle of attack in degrees."""

from math import cos, exp, radians, sin

from ...geometry.vectors import clamp, ramp
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from .settings import BEST_TORSO

# Ridgelift's model has three fitted numbers, the same for every hill. `python dev.py bench jump` fits them.
FITTED = 0.925, 0.938, 0.171  # lift and drag over the wind tunnel's, and the lift that the ground adds
# The ground effect fades over the first, in metres, and stops growing within the second. A sharper one fits
# the official medians better, but lets a worse jump skim further than a good one.
_CUSHION, _NEAREST = 8.0, 2.0
_OPENING_DRAG, _UPRIGHT_DRAG = 0.3, 0.75


def air_density(altitude: float) -> float:
    """The standard atmosphere's pressure, on a winter's day of -3 °C."""
    return 101325 * (1 - 2.25577e-5 * altitude) ** 5.25588 / (287.05 * 270.15)


@inline
def marasovic(attack: float) -> tuple[float, float]:
    """A flat plate (Marasovic 2003)."""
    sine = sin(radians(attack))
    return 1.2 * sine**2 * cos(radians(attack)), 0.15 + 1.2 * abs(sine) ** 3


@inline
def wind_tunnel(attack: float) -> tuple[float, float]:
    """A fit to V-style measurements, which holds from 15 to 50 degrees."""
    a = clamp(attack, 15.0, 50.0)
    return -0.43903 + 0.060743 * a - 7.192e-4 * a**2, -0.032061 + 0.01232 * a + 2.283e-4 * a**2


@inline
def attack_for(torso: float, descent: float) -> float:
    """The skis meet the air more steeply as the path falls away, which favours lift late in the flight."""
    best = 20 + 20 * ramp(descent, 10.0, 38.0)
    return best + (0.5 if torso >= BEST_TORSO else 1.0) * (torso - BEST_TORSO)


@inline
def lift_kept(torso: float) -> float:
    """A body that is flatter than the best hides behind its skis."""
    return ramp(torso, BEST_TORSO - 65, BEST_TORSO)


@inline
def in_posture(
    attack: float, opened: float, upright: float, height: float, fitted: Floats
) -> tuple[float, float]:
    """`opened` is how far the V has formed, and `upright` how far the landing has begun."""
    lift, drag = wind_tunnel(attack)
    lift *= opened * fitted[0] * (1 + fitted[2] * exp(-max(height, _NEAREST) / _CUSHION))
    drag = _OPENING_DRAG + opened * (fitted[1] * drag - _OPENING_DRAG)
    return lift * (1 - 0.6 * upright), drag + upright * (_UPRIGHT_DRAG - drag)
