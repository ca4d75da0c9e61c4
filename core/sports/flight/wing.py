"""A bird's wing: lift, stall and drag, and the forces of flapping by blade elements."""

from math import atan2, cos, pi, radians, sin
from typing import NamedTuple

from ...runtime.kernels import kernel

GRAVITY = 9.81
AIR_DENSITY = 1.225
MOST_LIFT, _LEAST_LIFT = 1.6, -0.6  # coefficients; Tucker and Heine 1990, as is the profile drag
_PROFILE_DRAG = 0.026
LIFT_SLOPE, ZERO_LIFT_ANGLE = 4.8, -0.09
_STALL_WIDTH = radians(10)
_INDUCED_FACTOR, _BODY_DRAG = 1.1, 0.2  # Pennycuick's
_STRIPS = 8  # a wing


class Airframe(NamedTuple):
    mass: float
    span: float
    area: float


RED_TAILED_HAWK = Airframe(mass=1.1, span=1.22, area=0.23)


@kernel
def coefficients(angle_of_attack: float, aspect_ratio: float) -> tuple[float, float]:
    """Of lift and drag. Over the ten degrees beyond a stall, the wing turns into a flat plate."""
    unstalled = LIFT_SLOPE * (angle_of_attack - ZERO_LIFT_ANGLE)
    lift = min(max(unstalled, _LEAST_LIFT), MOST_LIFT)
    drag = _INDUCED_FACTOR * lift**2 / (pi * aspect_ratio)
    stalled = min(abs(unstalled - lift) / LIFT_SLOPE / _STALL_WIDTH, 1.0)
    lift += stalled * (0.9 * sin(2 * angle_of_attack) - lift)
    drag += stalled * (1.8 * sin(angle_of_attack) ** 2 - drag)
    return lift, _PROFILE_DRAG + drag


@kernel
def forces(
    bird: Airframe,
    airspeed: float,
    angle_of_attack: float,
    spread: float,
    flap_angle: float,
    flap_rate: float,
) -> tuple[float, float, float]:
    """Lift across the flight path, net thrust along it, and the power that flapping takes.

    `spread` scales span and area alike. A wing that moves through the air twists away half of the inflow.
    """
    span, area = spread * bird.span, spread * bird.area
    lift = power = 0.0
    thrust = -0.5 * AIR_DENSITY * airspeed**2 * _BODY_DRAG * 0.00813 * bird.mass**0.666
    for strip in range(_STRIPS):
        rising = flap_rate * (strip + 0.5) * span / (2 * _STRIPS)
        inflow = atan2(-rising, airspeed)
        across, against = coefficients(angle_of_attack + 0.5 * inflow, span**2 / area)
        load = 0.5 * AIR_DENSITY * (airspeed**2 + rising**2) * area / _STRIPS
        normal = load * (across * cos(inflow) + against * sin(inflow))
        lift += normal * cos(flap_angle)
        thrust += load * (across * sin(inflow) - against * cos(inflow))
        power -= normal * rising
    return lift, thrust, power
