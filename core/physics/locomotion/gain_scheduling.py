"""Gain scheduling: the controller's gains change with how hard the going is, and after a push.

The two scheduling variables, `difficulty` and `disturbance`, go from 0 to 1. Numbers are for a person: for
other sizes, lengths grow with `size`, and times and speeds with its square root, `froude`.

`walker` is the controller's record of a biped, and `segments` has its record of each of the `bodies`. The
stance foot bears the weight, and the foothold is where the other will land. The capture point is where the
walker would have to stand to stop. `ramp` goes from 0 to 1 as its first argument goes between the other two.
"""

from math import exp, sqrt

from ...geometry.quaternions import wrap_angle
from ...geometry.vectors import clamp, dot, length, load_vector, ramp, subtract
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from .state import MIDSOLE, STEPPING, Walker
from .state_estimation import body_heading, ground_slope, sole_position

# Difficulty goes from 0 to 1 between each pair.
_EASY_SLOPE, _HARD_SLOPE = 0.1, 0.35  # sines
_EASY_SPEED, _HARD_SPEED = 1.2, 1.7  # m/s
_EASY_TWIST, _HARD_TWIST = 0.43, 0.73  # rad between the pelvis and the heading
_EASY_LEDGE, _HARD_LEDGE = 0.047, 0.087  # m between the foothold and the plane of the stance foot
_FOOTHOLD_KNOWN_PHASE = 0.2  # of a step
_DIFFICULTY_FALL_RATE, _DIFFICULTY_RISE_RATE = 0.8, 8  # 1/s

_MIN_PUSH_SPEED = 0.69  # m/s of unexplained motion of the capture point. A push of 300 N gives 1.3.
_PUSH_SPEED_RANGE = 0.4  # m/s more, at which the disturbance is 1
_JOLT_SPEED = 0.3  # m/s of that motion that a fast walker's own footfalls cause
_SMOOTH_SPEED, _JOLTING_SPEED = 1.0, 1.8  # m/s of walking, between which they begin to
_STEEP_DISTURBANCE_CUT = 0.46  # a fraction. The long steps of a disturbed walker would slip on a slope.
_DISTURBANCE_RISE_RATE = 25  # 1/s
_DISTURBANCE_DECAY_TIME = 0.85  # s


@inline
def update_schedule(walker: Walker, bodies: Records, segments: Records, dt: float) -> None:
    """Update the walker's difficulty and disturbance.

    Difficulty follows the worst of slope, speed, twisted hips, uneven ground and disturbance. Disturbance
    comes from a push. Both rise quickly and fall slowly.
    """
    froude = sqrt(walker.model.size)
    steepness = ramp(abs(ground_slope(walker)), _EASY_SLOPE, _HARD_SLOPE)
    twist = wrap_angle(body_heading(bodies, segments, walker.model.pelvis) - walker.heading)
    difficulty = max(
        steepness,
        ramp(walker.speed / froude, _EASY_SPEED, _HARD_SPEED),
        ramp(abs(twist), _EASY_TWIST, _HARD_TWIST),
    )
    if walker.state == STEPPING and walker.phase > _FOOTHOLD_KNOWN_PHASE:
        to_foothold = subtract(
            load_vector(walker.foothold), sole_position(walker, bodies, segments, walker.stance, MIDSOLE)
        )
        ledge = abs(dot(to_foothold, load_vector(walker.stance_normal))) / walker.model.size
        difficulty = max(difficulty, ramp(ledge, _EASY_LEDGE, _HARD_LEDGE))
    difficulty = max(difficulty, walker.disturbance, walker.roughness)
    walker.difficulty += clamp(
        difficulty - walker.difficulty,
        -_DIFFICULTY_FALL_RATE * dt / froude,
        _DIFFICULTY_RISE_RATE * dt / froude,
    )

    push_speed = length(load_vector(walker.push_velocity)) / froude
    push_speed -= _JOLT_SPEED * ramp(walker.speed / froude, _SMOOTH_SPEED, _JOLTING_SPEED)
    disturbance = ramp(push_speed, _MIN_PUSH_SPEED, _MIN_PUSH_SPEED + _PUSH_SPEED_RANGE)
    disturbance *= 1 - _STEEP_DISTURBANCE_CUT * steepness
    disturbance = min(disturbance, walker.disturbance + _DISTURBANCE_RISE_RATE * dt)
    walker.disturbance = max(walker.disturbance * exp(-dt / (_DISTURBANCE_DECAY_TIME * froude)), disturbance)
