"""Planning the height of a walker's hips, which the stance knee then follows.

In a step the stance leg bears the weight, the swing foot travels to its foothold, and the phase goes from
0 to 1. Numbers are for a person: lengths grow with `size`, and times with its square root, `froude`.

`walker` is the controller's record of a biped, and `segments` has its record of each of the `bodies`. A leg's
UPPER body starts at the hip, and its END at the ankle. `scheduled` gives a gain's present value. `slope_term`
is the size of the ground's slope, times its first factor uphill and its second downhill.
"""

from math import pi, sin, sqrt

from ...geometry.quaternions import from_axis_angle, rotate
from ...geometry.vectors import UP, Vector, add_scaled, clamp, load_vector, subtract
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from . import gains
from .footholds import step_period
from .gains import scheduled
from .leg_ik import straight_leg_length
from .state import END, MIDSOLE, STEPPING, TOE, UPPER, Walker
from .state_estimation import relative_speed, slope_term, sole_offset, sole_position

_SNEAK_CROUCH, _GUARD_CROUCH = 0.12, 0.02  # fractions of the leg's length
_MIN_SQUARED_COSINE = 0.4  # of a leg's angle from the vertical, however far away its ankle is
_MAX_PHASE = 1.3  # up to which a late step's plan is extrapolated
_MAX_HEIGHT_ERROR = 0.04  # m between the plan and the real hip


@inline
def _hip_height_over(ankle: Vector, hip: Vector, leg_length: float) -> float:
    """Return the Z at which a hip, where it is in plan, is `leg_length` from the ankle."""
    x, y, _ = subtract(hip, ankle)
    return ankle[2] + sqrt(max(leg_length**2 - x * x - y * y, _MIN_SQUARED_COSINE * leg_length**2))


@inline
def plan_hip_height(walker: Walker, bodies: Records, segments: Records, gravity: float, dt: float) -> None:
    """Advance the hips' planned height, speed and acceleration by `dt`.

    They follow a target as a critically damped spring. In a step, the target rises over the stance leg, and
    comes down in time for both legs to reach the ground.
    """
    model = walker.model
    froude = sqrt(model.size)
    velocity = load_vector(walker.velocity)
    stance_leg, swing_leg = model.legs[walker.stance], model.legs[1 - walker.stance]
    hip = load_vector(bodies[stance_leg[UPPER]].state.position)
    ankle = load_vector(bodies[stance_leg[END]].state.position)
    swing_hip = load_vector(bodies[swing_leg[UPPER]].state.position)
    leg_length = straight_leg_length(walker, bodies, walker.stance) * (
        scheduled(walker, gains.LEG_EXTENSION)
        - _SNEAK_CROUCH * walker.command.sneak
        - _GUARD_CROUCH * walker.guard
        - slope_term(walker, gains.CROUCH_UPHILL, gains.CROUCH_DOWNHILL)
    )
    if walker.state == STEPPING:
        period = step_period(walker)
        spring_lag = 2 * froude / scheduled(walker, gains.HEIGHT_FREQUENCY)  # The target is this far ahead.
        to_world = from_axis_angle(UP, walker.heading)
        # The stance ankle is taken to be where it would be with the heel down.
        toe = sole_position(walker, bodies, segments, walker.stance, TOE)
        ankle = subtract(toe, rotate(to_world, sole_offset(walker, walker.stance, TOE)))
        sole_length = 2 * model.sole_half_length
        ankle_rise = sole_length * slope_term(walker, gains.ANKLE_RISE_UPHILL, gains.ANKLE_RISE_DOWNHILL)
        ankle = add_scaled(ankle, UP, ankle_rise)
        landed_ankle = subtract(
            load_vector(walker.foothold), rotate(to_world, sole_offset(walker, 1 - walker.stance, MIDSOLE))
        )
        heel_rise = scheduled(walker, gains.HEEL_RISE) * model.size * max(relative_speed(walker), 0.0)
        landing_height = min(
            _hip_height_over(ankle, add_scaled(hip, velocity, walker.time_to_land), leg_length + heel_rise),
            _hip_height_over(landed_ankle, add_scaled(swing_hip, velocity, walker.time_to_land), leg_length),
        )
        # The target climbs steadily to that height, with a bob in mid-step on top.
        climb = landed_ankle[2] - ankle[2]
        phase = min(walker.phase + spring_lag / period, _MAX_PHASE)
        bob = min(
            ankle[2] + leg_length - (landing_height - climb / 2),
            scheduled(walker, gains.MAX_BOB) * gravity * period**2,
        )
        target = landing_height + climb * (phase - 1)
        target += max(bob, 0.0) * abs(sin(pi * phase)) ** scheduled(walker, gains.BOB_EXPONENT)
        # It is never higher than the stance leg reaches.
        coming_hip = add_scaled(hip, velocity, min(spring_lag, walker.time_to_land))
        highest = _hip_height_over(ankle, coming_hip, leg_length + heel_rise * phase)
        target = min(target, highest + max(climb, 0.0) * max(phase - 1, 0.0))
    else:
        over_stance_foot = _hip_height_over(ankle, hip, leg_length)
        other_ankle = load_vector(bodies[swing_leg[END]].state.position)
        target = min(
            over_stance_foot, _hip_height_over(other_ankle, swing_hip, leg_length) + hip[2] - swing_hip[2]
        )

    frequency = scheduled(walker, gains.HEIGHT_FREQUENCY) / froude
    walker.hip_acceleration = clamp(
        frequency**2 * (target - walker.hip_height) - 2 * frequency * walker.hip_speed,
        -scheduled(walker, gains.MAX_SINKING) * gravity,
        gains.MAX_RISING * gravity,
    )
    walker.hip_speed += dt * walker.hip_acceleration
    actual = bodies[model.legs[walker.stance, UPPER]].state.position[2]
    planned = walker.hip_height + dt * (walker.hip_speed + walker.ground_velocity[2])
    walker.hip_height = clamp(
        planned, actual - _MAX_HEIGHT_ERROR * model.size, actual + _MAX_HEIGHT_ERROR * model.size
    )
