"""The aerodynamics of a bird's wing: lift, stall and drag, and the forces of flapping. Units are SI."""

from math import atan2, cos, pi, radians, sin
from typing import NamedTuple

from ...runtime.kernels import kernel

GRAVITY = 9.81  # m/s²
AIR_DENSITY = 1.225  # kg/m³
# The greatest lift coefficient and the profile drag are a Harris' hawk's (Tucker and Heine 1990).
MAX_LIFT, _MIN_LIFT = 1.6, -0.6
_PROFILE_DRAG = 0.026
LIFT_SLOPE = 4.8  # of the lift coefficient, per radian
ZERO_LIFT_ANGLE = -0.09  # rad
_STALL_WIDTH = radians(10)
_FLAT_PLATE_LIFT, _FLAT_PLATE_DRAG = 0.9, 1.8  # the greatest coefficients of a stalled wing
# Pennycuick's model. A body's frontal area in m² is a power of its mass in kg.
_INDUCED_DRAG_FACTOR = 1.1
_BODY_DRAG = 0.2
_BODY_AREA_FACTOR, _BODY_AREA_EXPONENT = 0.00813, 0.666
_STRIPS = 8  # blade elements in each wing


class Airframe(NamedTuple):
    """The size of a bird."""

    mass: float  # kg
    span: float  # m from tip to tip
    area: float  # m² of both wings


RED_TAILED_HAWK = Airframe(mass=1.1, span=1.22, area=0.23)


@kernel
def coefficients(angle_of_attack: float, aspect_ratio: float) -> tuple[float, float]:
    """Return the lift and drag coefficients. Beyond a stall they blend into those of a flat plate.

    The angle of attack is in radians.
    """
    linear_lift = LIFT_SLOPE * (angle_of_attack - ZERO_LIFT_ANGLE)
    lift = min(max(linear_lift, _MIN_LIFT), MAX_LIFT)
    drag = _INDUCED_DRAG_FACTOR * lift**2 / (pi * aspect_ratio)
    stall = min(abs(linear_lift - lift) / LIFT_SLOPE / _STALL_WIDTH, 1.0)
    lift += stall * (_FLAT_PLATE_LIFT * sin(2 * angle_of_attack) - lift)
    drag += stall * (_FLAT_PLATE_DRAG * sin(angle_of_attack) ** 2 - drag)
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
    """Return the lift across the flight path and the net thrust along it in N, and the flapping power in W.

    This is quasi-steady blade-element theory, with the wings raised by `flap_angle` and rising at `flap_rate`
    in rad/s. `spread` scales span and area alike. A flapping wing twists away half of its inflow angle.
    """
    span, area = spread * bird.span, spread * bird.area
    lift = power = 0.0
    area_scale = bird.mass**_BODY_AREA_EXPONENT
    thrust = -0.5 * AIR_DENSITY * airspeed**2 * _BODY_DRAG * _BODY_AREA_FACTOR * area_scale
    for strip in range(_STRIPS):
        up_speed = flap_rate * (strip + 0.5) * span / (2 * _STRIPS)
        inflow = atan2(-up_speed, airspeed)
        lift_coefficient, drag_coefficient = coefficients(angle_of_attack + 0.5 * inflow, span**2 / area)
        dynamic_force = 0.5 * AIR_DENSITY * (airspeed**2 + up_speed**2) * area / _STRIPS
        normal_force = dynamic_force * (lift_coefficient * cos(inflow) + drag_coefficient * sin(inflow))
        lift += normal_force * cos(flap_angle)
        thrust += dynamic_force * (lift_coefficient * sin(inflow) - drag_coefficient * cos(inflow))
        power -= normal_force * up_speed
    return lift, thrust, power
