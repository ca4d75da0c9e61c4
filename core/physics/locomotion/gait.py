"""Standing, stepping and falling, and what makes one give way to another."""

from math import asin, hypot, sqrt

from ...geometry.quaternions import direction_of, heading_of, rotate, wrap_angle
from ...geometry.vectors import (
    FORWARD,
    UP,
    ZERO,
    Vector,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    lerp,
    load_vector,
    ramp,
    scaled,
    store_vector,
    subtract,
)
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline
from ..rigid.state import UNHIT
from . import gains
from .footholds import plan_step, step_time, step_width, way_round
from .gains import gain
from .state import BACKWARDS, END, FALLEN, FALLING, STANDING, STEPPING, UPPER
from .state_estimation import bearing, heading_at, slope_of, sole_at

_TURNING, _SPEEDING = 1.5, 1.2  # rad/s and m/s²
_BRACING = 1.0  # seconds


@inline
def enter(walker: Record, state: int) -> None:
    walker.state, walker.since = state, 0.0


@inline
def follow_wishes(walker: Record, bodies: Records, parts: Records, step: float) -> None:
    """Abrupt changes would topple it."""
    root = sqrt(walker.size)
    if walker.state == STEPPING:
        slope = abs(slope_of(walker))
        most = walker.fastest * (1 - 0.62 * walker.sneak) * (1 - gains.SLOWING * max(slope - 0.12, 0.0))
        most -= walker.wariness * max(most - walker.careful, 0.0)
        wanted = clamp(walker.wanted_speed, -BACKWARDS * most, most)
        speed = walker.speed + clamp(wanted - walker.speed, -1.5 * _SPEEDING * step, _SPEEDING * step)
        walker.trim *= min((abs(speed) + 0.2 * root) / (abs(walker.speed) + 0.2 * root), 1.0)
        walker.speed = speed
        planted = heading_at(bodies, parts, walker.legs[walker.stance, END])
        most = _TURNING * step / max(root, abs(walker.speed))
        turn = clamp(wrap_angle(walker.wanted_heading - walker.heading) * 4 * step / root, -most, most)
        walker.heading = planted + clamp(wrap_angle(walker.heading + turn - planted), -0.6, 0.6)


@inline
def watch_for_a_fall(walker: Record, actor: Record, bodies: Records, parts: Records) -> None:
    lowest = min(sole_at(walker, bodies, parts, 0, 0.0)[2], sole_at(walker, bodies, parts, 1, 0.0)[2])
    is_down = (
        walker.centre[2] - lowest < 0.6 * walker.height
        or rotate(bearing(bodies, parts, walker.chest), UP)[2] < 0.35
    )
    is_lame = False
    for foot in walker.legs[:, END]:
        is_lame |= bodies[foot].is_severed > 0 or parts[foot].is_overridden > 0
    is_adrift = walker.state == STEPPING and walker.since > 3 * step_time(walker)
    if walker.state < FALLING and (
        is_down or is_lame or is_adrift or walker.daze > 1 or actor.hit_at != UNHIT
    ):
        enter(walker, FALLING)
    elif walker.state == FALLING and walker.since > _BRACING * sqrt(walker.size):
        enter(walker, FALLEN)


@inline
def stand(walker: Record, bodies: Records, parts: Records) -> int:
    """Press so as to bring the capture point between the feet; or over one of them, to set off.

    Returns the foot to stand on if it is time to step, or else -1.
    """
    left, right = sole_at(walker, bodies, parts, 0, 0.0), sole_at(walker, bodies, parts, 1, 0.0)
    across, capture = subtract(right, left), load_vector(walker.capture)
    share = clamp(_share_along(capture, left, right), 0.0, 1.0)
    nearest, turn = lerp(left, right, share), wrap_angle(walker.wanted_heading - walker.heading)
    ahead = dot(subtract(capture, nearest), direction_of(walker.heading))
    aside = dot(subtract(capture, nearest), cross(direction_of(walker.heading), UP))
    is_restless = abs(walker.wanted_speed) > 0.03 * sqrt(walker.size) or abs(turn) > 0.25
    rest = lerp(left, right, (0.1 + 0.8 * walker.stance) if is_restless else 0.5)
    rest = add_scaled(rest, direction_of(walker.heading), -0.15 * walker.sole_half[1])
    store_vector(walker.pressure, add_scaled(capture, subtract(capture, rest), 2.0))
    if abs(ahead) > 1.05 * walker.sole_half[1] or abs(aside) > 0.7 * walker.sole_half[0] + 0.02 * walker.size:
        return int(share < 0.5) if abs(aside) > abs(ahead) else int(share > 0.5)
    if length(across) > 2.5 * step_width(walker) and walker.since > 0.3:
        return int(share > 0.5)
    if not is_restless:
        walker.since = min(walker.since, 0.4)
    elif abs(share - walker.stance) < 0.27 or walker.since > 0.4 + 0.5 * sqrt(walker.size):
        return walker.stance
    return -1


@inline
def _share_along(place: Vector, start: Vector, end: Vector) -> float:
    x, y, _ = subtract(end, start)
    return dot(subtract(place, start), (x, y, 0.0)) / (x * x + y * y + 1e-12)


@inline
def right_share(walker: Record, bodies: Records, parts: Records) -> float:
    """Of its weight, when it stands."""
    left, right = sole_at(walker, bodies, parts, 0, 0.0), sole_at(walker, bodies, parts, 1, 0.0)
    return clamp(_share_along(load_vector(walker.pressure), left, right), 0.03, 0.97)


@inline
def begin_step(walker: Record, bodies: Records, parts: Records, stance: int) -> None:
    swing = 1 - stance
    toe, pointing = (
        sole_at(walker, bodies, parts, swing, 1.0),
        rotate(bearing(bodies, parts, walker.legs[swing, END]), FORWARD),
    )
    enter(walker, STEPPING)
    walker.stance, walker.phase, walker.left = stance, 0.0, step_time(walker)
    floor = min(
        toe[2], sole_at(walker, bodies, parts, swing, -1.0)[2] + 2 * walker.sole_half[1] * slope_of(walker)
    )
    walker.planted = heading_at(bodies, parts, walker.legs[stance, END])
    walker.hurdle = walker.dodge = 0.0
    store_vector(walker.foot, toe)
    store_vector(walker.foot_velocity, ZERO)
    store_vector(walker.foothold, sole_at(walker, bodies, parts, swing, 0.0))
    store_vector(walker.lifted, (floor, asin(clamp(pointing[2], -1.0, 1.0)), heading_of(pointing)))
    store_vector(walker.began_at, load_vector(walker.centre))
    hip = bodies[walker.legs[stance, UPPER]]
    walker.hips[0], walker.hips[1] = hip.place[2], walker.velocity[2]


@inline
def land(walker: Record, bodies: Records, parts: Records) -> int:
    """Returns the foot to stand on if the step is over and another follows, or else -1."""
    swing, period = 1 - walker.stance, step_time(walker)
    foot = bodies[walker.legs[swing, END]]
    sole = sole_at(walker, bodies, parts, swing, 0.0)
    is_there = hypot(sole[0] - walker.foothold[0], sole[1] - walker.foothold[1]) < 0.12 * walker.size
    if not foot.is_touching or walker.phase < (0.7 if is_there else 0.92):
        return -1
    walker.steps += 1
    other, up = sole_at(walker, bodies, parts, walker.stance, 0.0), load_vector(walker.stance_up)
    tilt = length(subtract(load_vector(walker.foothold_up), up))
    ledge = abs(dot(subtract(load_vector(walker.foothold), other), up)) / walker.size
    walker.wariness = max(0.93 * walker.wariness, ramp(tilt + ledge, 0.05, 0.12))
    store_vector(walker.stance_up, load_vector(walker.foothold_up))
    forward, brisk = direction_of(walker.heading), sqrt(walker.size)
    if walker.since > 0.65 * period:
        made = dot(subtract(load_vector(walker.centre), load_vector(walker.began_at)), forward) / walker.since
        change = gains.LEARNING * clamp(walker.speed - made, -0.2 * brisk, 0.2 * brisk)
        walker.trim = clamp(walker.trim + change, -0.6 * brisk, gains.MOST_TRIM * brisk)
    is_settled = (
        abs(dot(subtract(sole, other), forward)) < 0.14 * walker.size
        and length(load_vector(walker.velocity)) < 0.4 * brisk
    )
    is_settled &= 0 < _share_along(load_vector(walker.capture), sole, other) < 1 and length(
        subtract(sole, other)
    ) < 2 * step_width(walker)
    is_settled &= (
        abs(dot(subtract(load_vector(walker.capture), lerp(sole, other, 0.5)), forward))
        < 0.8 * walker.sole_half[1]
    )
    if (
        is_settled
        and abs(walker.wanted_speed) + abs(walker.speed) < 0.03 * brisk
        and abs(wrap_angle(walker.wanted_heading - walker.heading)) < 0.1
    ):
        enter(walker, STANDING)
        walker.trim, walker.stance = 0.0, swing
        return -1
    return swing


@inline
def swing_on(walker: Record, bodies: Records, parts: Records, gravity: float, step: float) -> None:
    """The toe's plan. It is steered to arrive at rest just in time, however the goal changes."""
    plan_step(walker, bodies, parts, gravity, step)
    goal = way_round(walker, sole_at(walker, bodies, parts, walker.stance, 0.0))
    place, velocity = load_vector(walker.foot), load_vector(walker.foot_velocity)
    if walker.phase > gain(walker, gains.LIFT_PHASE):
        left = max(walker.left - 0.02 * sqrt(walker.size), 3 * step, 0.04 * sqrt(walker.size))
        pull = add_scaled(scaled(subtract(goal, place), 6 / left**2), velocity, -4 / left)
        pull = scaled(
            pull, min(gain(walker, gains.FOOT_ACCELERATION) / (hypot(pull[0], pull[1]) + 1e-9), 1.0)
        )
        velocity = add_scaled(velocity, (pull[0], pull[1], 0.0), step)
    drift = load_vector(walker.ground_velocity)
    store_vector(walker.foot_velocity, velocity)
    store_vector(walker.foot, add_scaled(add_scaled(place, velocity, step), drift, step))
    store_vector(walker.began_at, add_scaled(load_vector(walker.began_at), drift, step))
    walker.lifted[0] += drift[2] * step
