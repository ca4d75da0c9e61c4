"""Step planning: where and when the swing foot lands, and where the stance foot presses.

Between steps the body falls as a linear inverted pendulum. Its capture point, where it would have to stand
to stop, runs away from the centre of pressure as exp(frequency * time). A step is put where the next fall
will again be the usual one (Coros et al. 2010), and its timing is adapted too (Khadiv et al. 2020).

Plans are in the step's axes: from the middle of the stance sole, with Y along the heading and X to the right.
Multiplying an X by `sign` makes it positive towards the swing leg. Phase goes from 0 to 1 through a step.
Numbers are for a person: lengths grow with `size`, and times and speeds with its square root.

`walker` is the controller's record of a biped, and `segments` has its record of each of the `bodies`.
`scheduled` gives a gain's present value. `slope_term` is the size of the ground's slope, times its first
factor uphill and its second downhill. Sneak and swagger are styles, from 0 to 1.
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
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from . import gains
from .gains import scheduled
from .state import END, MIDSOLE, UPPER, Walker
from .state_estimation import (
    ground_slope,
    pendulum_frequency,
    rotation_from_neutral,
    slope_term,
    sole_position,
)

_MAX_CADENCE_SPEED = 2.2  # m/s, above which steps get no quicker
_SNEAK_PERIOD, _SWAGGER_PERIOD = 0.2, 0.1  # the fractions by which these styles slow the steps
_SWAGGER_WIDTH = 0.6  # the fraction by which it widens them
_WIDTH_OVER_HIPS = 0.75  # the least usual step width, in hip widths
_WIDTH_OVER_SPACING, _MIN_WIDTH_OVER_SPACING = 1.15, 1.02  # usually and always, in spacings of passing feet
_ROLL_PER_LENGTH = 0.25  # the travel of the centre of pressure along the sole, over the step's length
_MAX_BACKWARD_ROLL = 0.5  # half lengths of the sole
_TIMINGS = 1.0, 0.92, 1.1, 0.82, 1.25, 0.7, 0.58, 0.46, 0.35  # factors on the usual time until landing
_MIN_REACH = 0.25  # m in plan, from the swing hip
_FOOT_SPEED_GRACE = 0.03  # s added to the time in which the foot must get to its foothold
# In spacings of passing feet: a foot that is nearer than the first to the stance leg detours to the second.
_BLOCKED_SPACING, _DETOUR_SPACING = 0.6, 1.3


@inline
def step_period(walker: Walker) -> float:
    """Return the duration of a usual step, in seconds. It is shorter at speed and on slopes."""
    speed = min(abs(walker.speed) / sqrt(walker.model.size), _MAX_CADENCE_SPEED)
    period = (
        scheduled(walker, gains.STEP_PERIOD)
        - gains.PERIOD_CUT_PER_SPEED * speed
        - slope_term(walker, gains.PERIOD_CUT_UPHILL, gains.PERIOD_CUT_DOWNHILL)
    )
    period *= 1 + _SNEAK_PERIOD * walker.command.sneak + _SWAGGER_PERIOD * walker.command.swagger
    return min(period, gains.MAX_STEP_LENGTH / (speed + 1e-6)) * sqrt(walker.model.size)


@inline
def step_width(walker: Walker) -> float:
    """Return the sideways distance between the soles in a usual step, in metres."""
    model, command = walker.model, walker.command
    usual = max(
        scheduled(walker, gains.STEP_WIDTH) * model.size,
        _WIDTH_OVER_SPACING * model.foot_spacing,
        _WIDTH_OVER_HIPS * model.hip_width,
    )
    styled = usual * command.width * (1 + _SWAGGER_WIDTH * command.swagger)
    return max(styled, _MIN_WIDTH_OVER_SPACING * model.foot_spacing)


@inline
def clamp_to_sole(walker: Walker, offset: Vector, fraction: float) -> Vector:
    """Return a level offset from the middle of a sole, limited to this fraction of its width and length."""
    max_x = fraction * walker.model.sole_half_width
    max_y = fraction * walker.model.sole_half_length
    return clamp(offset[0], -max_x, max_x), clamp(offset[1], -max_y, max_y), 0.0


@inline
def plan_step(walker: Walker, bodies: Records, segments: Records, gravity: float, dt: float) -> None:
    """Set the walker's centre of pressure, foothold and time to land, and advance its phase by `dt`.

    The foothold is where the middle of the swing sole is to land. Only its X and Y are set here, and they
    stay as they are just before the landing. `gravity` is in m/s², and is positive.
    """
    model = walker.model
    size = model.size
    sign = 1.0 - 2 * walker.stance
    to_world = from_axis_angle(UP, walker.heading)
    origin = sole_position(walker, bodies, segments, walker.stance, MIDSOLE)

    # The usual step. In it the centre of pressure rolls from heel to toe, and the capture point starts
    # `offset_x` and `offset_y` from that.
    frequency = pendulum_frequency(walker, gravity)  # 1/s
    period = step_period(walker)
    growth_per_step = exp(frequency * period)
    planned_speed = (
        scheduled(walker, gains.PLANNED_SPEED_FACTOR) * walker.speed
        + walker.speed_trim
        + slope_term(walker, gains.PLANNED_SPEED_UPHILL, gains.PLANNED_SPEED_DOWNHILL)
    )
    length = planned_speed * period
    width = step_width(walker)
    roll = clamp(
        _ROLL_PER_LENGTH * length,
        -_MAX_BACKWARD_ROLL * model.sole_half_length,
        scheduled(walker, gains.MAX_SOLE_ROLL) * model.sole_half_length,
    )
    offset_x = width / (growth_per_step + 1)
    offset_y = (length - roll) / (growth_per_step - 1)
    offset_y += gains.CAPTURE_LEAD_UPHILL * size * max(ground_slope(walker), 0.0)

    # How far the capture point is from where it would be in that step
    pressure_y = roll * (walker.phase - 0.5)
    roll_lead = roll / (period * frequency)  # A capture point this far ahead keeps pace with the roll.
    capture_x, capture_y, _ = rotate(inverse(to_world), subtract(load_vector(walker.capture_point), origin))
    growth_so_far = exp(frequency * period * walker.phase)
    error = (
        capture_x - sign * offset_x * growth_so_far,
        capture_y - pressure_y - roll_lead - offset_y * growth_so_far,
        0.0,
    )

    # The ankle strategy: pressing beyond the error pushes it back. The plan counts on only part of that.
    foot_to_world = rotation_from_neutral(bodies, segments, model.legs[walker.stance, END])
    world_to_foot = inverse(foot_to_world)
    pressure = add_scaled((0.0, pressure_y, 0.0), error, scheduled(walker, gains.PRESSURE_GAIN))
    in_sole = clamp_to_sole(walker, rotate(world_to_foot, rotate(to_world, pressure)), gains.USABLE_SOLE)
    store_vector(walker.centre_of_pressure, add(origin, rotate(foot_to_world, in_sole)))
    # The pivot is the point of the sole about which the body is then taken to fall.
    pivot = clamp_to_sole(walker, (error[0], error[1] + pressure_y, 0.0), gains.PLANNED_SOLE)
    pivot_x, pivot_y = sign * pivot[0], pivot[1]

    # The stepping strategy: each time of landing gives a foothold, and the one of least cost is taken.
    toe = rotate(inverse(to_world), subtract(load_vector(walker.toe_position), origin))
    sole_x = sign * toe[0]
    sole_y = toe[1] - model.sole_half_length
    swing_hip = bodies[model.legs[1 - walker.stance, UPPER]].state
    hip_x, hip_y, _ = rotate(inverse(to_world), subtract(load_vector(swing_hip.position), origin))
    velocity_x, velocity_y, _ = rotate(inverse(to_world), load_vector(walker.velocity))
    hip_over_ankle = swing_hip.position[2] - walker.foothold[2] + model.sole_centre[2]
    push_x, push_y, _ = rotate(
        inverse(to_world), scaled(load_vector(walker.push_velocity), gains.PUSH_HORIZON)
    )
    usual_time = max(1 - walker.phase, 0.0) * period
    best_cost = 1e30
    best_x = best_y = 0.0
    for timing in _TIMINGS:
        time = max(timing * usual_time, min(gains.MIN_STEP_TIME * sqrt(size) - walker.since, usual_time))
        # The ideal foothold is the usual offset from where the capture point will then be.
        growth = exp(frequency * time)
        ideal_x = pivot_x + (sign * (capture_x + push_x) - pivot_x) * growth + offset_x
        ideal_y = (
            pivot_y
            + roll * (time / period + 0.5)
            + (capture_y + push_y - pivot_y - roll_lead) * growth
            - offset_y
        )
        # The leg reaches only as far as the hips can sink in the time.
        lowest_hip = (
            hip_over_ankle
            + min(walker.velocity[2], 0.0) * time
            - scheduled(walker, gains.PLANNED_SINKING) * gravity * time**2 / 2
            - gains.REACH_SLACK * size
        )
        reach = sqrt(max(model.leg_length**2 - lowest_hip**2, 0.0))
        reach = clamp(reach, _MIN_REACH * size, gains.MAX_REACH * size)
        under_hip_x = sign * (hip_x + velocity_x * time)
        under_hip_y = hip_y + velocity_y * time + model.sole_centre[1]
        reachable = min(reach / (hypot(ideal_x - under_hip_x, ideal_y - under_hip_y) + 1e-9), 1.0)
        x = under_hip_x + reachable * (ideal_x - under_hip_x)
        y = under_hip_y + reachable * (ideal_y - under_hip_y)
        is_crossover = x < model.foot_spacing - gains.CROSSOVER_DISTANCE * size
        if not is_crossover:
            x = max(x, model.foot_spacing)
        foot_speed = hypot(x - sole_x, y - sole_y) / (time + _FOOT_SPEED_GRACE) / sqrt(size)
        excess_speed = max(foot_speed - scheduled(walker, gains.MAX_FOOT_SPEED), 0.0)
        cost = ((x - width) ** 2 + gains.COST_OF_LENGTH * (y - length) ** 2) / size**2
        cost += gains.COST_OF_CROSSOVER * is_crossover
        cost += gains.COST_OF_MISSING * ((x - ideal_x) ** 2 + (y - ideal_y) ** 2) / size**2
        cost += (
            scheduled(walker, gains.COST_OF_RETIMING) * ((usual_time - time) / period) ** 2
            + gains.COST_OF_FOOT_SPEED * excess_speed**2
        )
        if cost < best_cost:
            best_cost = cost
            best_x, best_y = x, y
            walker.time_to_land = time

    # The phase runs at whatever rate takes it to 1 at the landing.
    walker.phase += dt * (
        max(1 - walker.phase, 0.0) / walker.time_to_land if walker.time_to_land > dt else 1 / period
    )
    if walker.time_to_land > gains.COMMIT_TIME * sqrt(size):
        foothold = add(origin, rotate(to_world, (sign * best_x, best_y + walker.foothold_shift, 0.0)))
        walker.foothold[0], walker.foothold[1] = foothold[0], foothold[1]


@inline
def toe_waypoint(walker: Walker, stance_sole: Vector) -> Vector:
    """Return the world position for which the swing toe heads: its foothold, or round the stance leg.

    `stance_sole` is the world position of the middle of the stance sole.
    """
    model = walker.model
    to_world = from_axis_angle(UP, walker.heading)
    sign = 1.0 - 2 * walker.stance
    half_length = model.sole_half_length
    x, y, _ = rotate(inverse(to_world), subtract(load_vector(walker.foothold), stance_sole))
    toe_x, toe_y, _ = rotate(inverse(to_world), subtract(load_vector(walker.toe_position), stance_sole))
    x, toe_x = sign * x, sign * toe_x
    must_pass_stance_leg = (toe_y - half_length) * y < 0
    if must_pass_stance_leg and toe_x < _BLOCKED_SPACING * model.foot_spacing:
        x, y = max(x, _DETOUR_SPACING * model.foot_spacing), 0.0
    elif must_pass_stance_leg:
        x = max(x, model.foot_spacing)
    return add(stance_sole, rotate(to_world, (sign * x, y + half_length, 0.0)))
