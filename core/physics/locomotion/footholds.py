"""Where and when the swinging foot lands, and where the standing one presses.

Between steps the body falls as an inverted pendulum, whose capture point runs away from the centre of
pressure. A step is put where the next fall will again be the usual one (Coros 2010, Khadiv 2020).
"""

from math import exp, hypot, sqrt

from ...geometry.quaternions import from_axis_angle, inverse, rotate
from ...geometry.vectors import (
    UP,
    Vector,
    add,
    add_scaled,
    clamp,
    load_vector,
    scaled,
    store_vector,
    subtract,
)
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline
from . import gains
from .gains import gain
from .state import END, UPPER
from .state_estimation import bearing, by_slope, pace_of, slope_of, sole_at

_TIMINGS = 1.0, 0.92, 1.1, 0.82, 1.25, 0.7, 0.58, 0.46, 0.35  # factors on the time that is left


@inline
def step_time(walker: Record) -> float:
    hurry = min(abs(walker.speed) / sqrt(walker.size), 2.2)
    usual = (
        gain(walker, gains.STEP_TIME)
        - gains.QUICKENING * hurry
        - by_slope(walker, gains.QUICKENING_UP, gains.QUICKENING_DOWN)
    )
    usual = min(usual * (1 + 0.2 * walker.sneak + 0.1 * walker.swagger), gains.LONGEST_STEP / (hurry + 1e-6))
    return usual * sqrt(walker.size)


@inline
def step_width(walker: Record) -> float:
    usual = max(
        gain(walker, gains.STEP_WIDTH) * walker.size, 1.15 * walker.clearance, 0.75 * walker.hip_width
    )
    return max(usual * walker.width * (1 + 0.6 * walker.swagger), 1.02 * walker.clearance)


@inline
def within_sole(walker: Record, offset: Vector, share: float) -> Vector:
    x, y = share * walker.sole_half[0], share * walker.sole_half[1]
    return clamp(offset[0], -x, x), clamp(offset[1], -y, y), 0.0


@inline
def plan_step(walker: Record, bodies: Records, parts: Records, gravity: float, step: float) -> None:
    """In its own axes, from the middle of the standing sole. X is towards the swinging side."""
    size, sign = walker.size, 1.0 - 2 * walker.stance
    facing, origin = from_axis_angle(UP, walker.heading), sole_at(walker, bodies, parts, walker.stance, 0.0)
    pace, period = pace_of(walker, gravity), step_time(walker)
    growth, length, width = (
        exp(pace * period),
        (
            gain(walker, gains.EAGERNESS) * walker.speed
            + walker.trim
            + by_slope(walker, gains.EAGERNESS_UP, gains.EAGERNESS_DOWN)
        )
        * period,
        step_width(walker),
    )
    roll = clamp(
        0.25 * length, -0.5 * walker.sole_half[1], gain(walker, gains.ROLL) * walker.sole_half[1]
    )  # from heel to toe
    aside, ahead = (
        width / (growth + 1),
        (length - roll) / (growth - 1) + gains.LEAD_UP * size * max(slope_of(walker), 0.0),
    )
    rolled, lead = roll * (walker.phase - 0.5), roll / (period * pace)
    x, y, _ = rotate(inverse(facing), subtract(load_vector(walker.capture), origin))
    grown = exp(pace * period * walker.phase)
    error = (x - sign * aside * grown, y - rolled - lead - ahead * grown, 0.0)

    foot = bearing(bodies, parts, walker.legs[walker.stance, END])
    pressed = rotate(
        inverse(foot), rotate(facing, add_scaled((0.0, rolled, 0.0), error, gain(walker, gains.PRESSING)))
    )
    store_vector(walker.pressure, add(origin, rotate(foot, within_sole(walker, pressed, gains.EDGE))))
    helped = within_sole(walker, (error[0], error[1] + rolled, 0.0), gains.TRUST)
    help_x, help_y = sign * helped[0], helped[1]

    toe = rotate(inverse(facing), subtract(load_vector(walker.foot), origin))
    from_x, from_y = sign * toe[0], toe[1] - walker.sole_half[1]
    hip = bodies[walker.legs[1 - walker.stance, UPPER]]
    hip_x, hip_y, _ = rotate(inverse(facing), subtract(load_vector(hip.place), origin))
    drift_x, drift_y, _ = rotate(inverse(facing), load_vector(walker.velocity))
    above = hip.place[2] - walker.foothold[2] + walker.sole[2]
    shove_x, shove_y, _ = rotate(inverse(facing), scaled(load_vector(walker.shove), gains.FORESIGHT))
    usual, least = max(1 - walker.phase, 0.0) * period, 1e30
    best_x = best_y = 0.0
    for factor in _TIMINGS:
        left = max(factor * usual, min(gains.SHORTEST_TIME * sqrt(size) - walker.since, usual))
        fall = exp(pace * left)
        want_x = help_x + (sign * (x + shove_x) - help_x) * fall + aside
        want_y = help_y + roll * (left / period + 0.5) + (y + shove_y - help_y - lead) * fall - ahead
        # The leg reaches only as far as the hips can sink in the time.
        lowest = (
            above
            + min(walker.velocity[2], 0.0) * left
            - gain(walker, gains.SINKING) * gravity * left**2 / 2
            - gains.SLACK * size
        )
        reach = clamp(sqrt(max(walker.leg**2 - lowest**2, 0.0)), 0.25 * size, gains.REACH * size)
        under_x, under_y = sign * (hip_x + drift_x * left), hip_y + drift_y * left + walker.sole[1]
        share = min(reach / (hypot(want_x - under_x, want_y - under_y) + 1e-9), 1.0)
        to_x, to_y = under_x + share * (want_x - under_x), under_y + share * (want_y - under_y)
        is_across = to_x < walker.clearance - gains.CROSSING * size
        if not is_across:
            to_x = max(to_x, walker.clearance)
        rush = max(
            hypot(to_x - from_x, to_y - from_y) / (left + 0.03) / sqrt(size) - gain(walker, gains.FOOT_SPEED),
            0.0,
        )
        cost = (
            (to_x - width) ** 2 + gains.COST_OF_LENGTH * (to_y - length) ** 2
        ) / size**2 + gains.COST_OF_CROSSING * is_across
        cost += gains.COST_OF_MISSING * ((to_x - want_x) ** 2 + (to_y - want_y) ** 2) / size**2
        cost += (
            gain(walker, gains.COST_OF_HURRY) * ((usual - left) / period) ** 2 + gains.COST_OF_RUSH * rush**2
        )
        if cost < least:
            least, best_x, best_y, walker.left = cost, to_x, to_y, left
    walker.phase += step * (max(1 - walker.phase, 0.0) / walker.left if walker.left > step else 1 / period)
    if walker.left > gains.COMMITTED * sqrt(size):
        landing = add(origin, rotate(facing, (sign * best_x, best_y + walker.dodge, 0.0)))
        walker.foothold[0], walker.foothold[1] = landing[0], landing[1]


@inline
def way_round(walker: Record, origin: Vector) -> Vector:
    """Where the swinging toe heads for now, so as not to meet the standing leg."""
    facing, sign, half = from_axis_angle(UP, walker.heading), 1.0 - 2 * walker.stance, walker.sole_half[1]
    x, y, _ = rotate(inverse(facing), subtract(load_vector(walker.foothold), origin))
    from_x, from_y, _ = rotate(inverse(facing), subtract(load_vector(walker.foot), origin))
    x, from_x, is_passing = sign * x, sign * from_x, (from_y - half) * y < 0
    if is_passing and from_x < 0.6 * walker.clearance:
        x, y = max(x, 1.3 * walker.clearance), 0.0
    elif is_passing:
        x = max(x, walker.clearance)
    return add(origin, rotate(facing, (sign * x, y + half, 0.0)))
