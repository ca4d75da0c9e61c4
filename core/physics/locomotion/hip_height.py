"""The height that the hips are to have."""

from math import pi, sin, sqrt

from ...geometry.quaternions import from_axis_angle, rotate
from ...geometry.vectors import UP, Vector, add_scaled, clamp, load_vector, subtract
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline
from . import gains
from .footholds import step_time
from .gains import gain
from .leg_ik import longest_of
from .state import END, STEPPING, UPPER
from .state_estimation import by_slope, on_sole, sole_at, stride_of


@inline
def _hips_over(ankle: Vector, hip: Vector, reach: float) -> float:
    x, y, _ = subtract(hip, ankle)
    return ankle[2] + sqrt(max(reach**2 - x * x - y * y, 0.4 * reach**2))


@inline
def plan_height(walker: Record, bodies: Records, parts: Records, gravity: float, step: float) -> None:
    """The hips rise over the standing leg, and are low enough in time for both legs to reach the ground."""
    root, velocity = sqrt(walker.size), load_vector(walker.velocity)
    own, other = walker.legs[walker.stance], walker.legs[1 - walker.stance]
    hip, ankle, far_hip = (
        load_vector(bodies[own[UPPER]].place),
        load_vector(bodies[own[END]].place),
        load_vector(bodies[other[UPPER]].place),
    )
    longest = longest_of(walker, bodies, walker.stance)
    reach = longest * (
        gain(walker, gains.EXTENSION)
        - 0.12 * walker.sneak
        - 0.02 * walker.guard
        - by_slope(walker, gains.CROUCH_UP, gains.CROUCH_DOWN)
    )
    if walker.state == STEPPING:
        period, lead, facing = (
            step_time(walker),
            2 * root / gain(walker, gains.HEIGHT_RATE),
            from_axis_angle(UP, walker.heading),
        )
        ankle = subtract(
            sole_at(walker, bodies, parts, walker.stance, 1.0),
            rotate(facing, on_sole(walker, walker.stance, 1.0)),
        )
        ankle = add_scaled(
            ankle, UP, 2 * walker.sole_half[1] * by_slope(walker, gains.ANKLE_RISE_UP, gains.ANKLE_RISE_DOWN)
        )
        landing = subtract(
            load_vector(walker.foothold), rotate(facing, on_sole(walker, 1 - walker.stance, 0.0))
        )
        heel = gain(walker, gains.HEEL_RISE) * walker.size * max(stride_of(walker), 0.0)
        low = min(
            _hips_over(ankle, add_scaled(hip, velocity, walker.left), reach + heel),
            _hips_over(landing, add_scaled(far_hip, velocity, walker.left), reach),
        )
        climb, phase = landing[2] - ankle[2], min(walker.phase + lead / period, 1.3)
        bob = min(ankle[2] + reach - (low - climb / 2), gain(walker, gains.BOB) * gravity * period**2)
        goal = (
            low + climb * (phase - 1) + max(bob, 0.0) * abs(sin(pi * phase)) ** gain(walker, gains.BOB_SHAPE)
        )
        goal = min(
            goal,
            _hips_over(ankle, add_scaled(hip, velocity, min(lead, walker.left)), reach + heel * phase)
            + max(climb, 0.0) * max(phase - 1, 0.0),
        )
    else:
        goal = min(
            _hips_over(ankle, hip, reach),
            _hips_over(load_vector(bodies[other[END]].place), far_hip, reach) + hip[2] - far_hip[2],
        )
    rate = gain(walker, gains.HEIGHT_RATE) / root
    walker.hips[2] = clamp(
        rate**2 * (goal - walker.hips[0]) - 2 * rate * walker.hips[1],
        -gain(walker, gains.MOST_SINKING) * gravity,
        gains.MOST_RISING * gravity,
    )
    walker.hips[1] += step * walker.hips[2]
    actual = bodies[walker.legs[walker.stance, UPPER]].place[2]
    moved = walker.hips[0] + step * (walker.hips[1] + walker.ground_velocity[2])
    walker.hips[0] = clamp(moved, actual - 0.04 * walker.size, actual + 0.04 * walker.size)
