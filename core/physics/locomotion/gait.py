"""The gait's state machine: a walker is STANDING, STEPPING, FALLING or FALLEN.

Side 0 is the left and 1 the right. In a step the stance leg bears the weight, the swing foot travels to its
foothold, and the phase goes from 0 to 1. The capture point is where the walker would have to stand to stop.
Numbers are for a person: lengths grow with `size`, and times and speeds with its square root, `froude`.

`walker` is the controller's record of a biped, and `segments` has its record of each of the `bodies`. Its
`command` is what it is asked to do, and `since` is the seconds since its state or step began. The centre of
pressure is where it means to press on the ground. The speed trim is added to the planned speed, so that the
real one comes out right. `scheduled` gives a gain's present value.
"""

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
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from ..rigid.state import NEVER_HIT, ActorState
from . import gains
from .footholds import plan_step, step_period, step_width, toe_waypoint
from .gains import scheduled
from .state import (
    END,
    FALLEN,
    FALLING,
    HEEL,
    LEFT,
    MIDSOLE,
    REVERSE_SPEED,
    RIGHT,
    STANDING,
    STEPPING,
    TOE,
    UPPER,
    Walker,
)
from .state_estimation import body_heading, ground_slope, rotation_from_neutral, sole_position

NO_NEW_STEP = -1  # in place of a stance side

# Following the command
_SNEAK_SLOWDOWN = 0.62  # of the top speed
_FREE_SLOPE = 0.12  # the sine of the steepest slope that costs no speed
_ACCELERATION = 1.2  # m/s²
_BRAKING_FACTOR = 1.5  # times that
_TRIM_FADE_SPEED = 0.2  # m/s added to both speeds, as the speed trim shrinks in proportion to a falling speed
_MAX_TURN_RATE = 1.5  # rad/s, up to 1 m/s
_TURN_GAIN = 4  # rad/s for each radian of error
_MAX_TURN_PER_STEP = 0.6  # rad from the stance foot

# Falling
_MIN_COM_HEIGHT = 0.6  # of the standing height of the centre of mass
_MIN_CHEST_COSINE = 0.35  # of its tilt from the vertical
_MAX_STEP_PERIODS = 3
_BRACING_TIME = 1.0  # s

# Standing
_MIN_SPEED = 0.03  # m/s; anything slower means standing still
_MAX_STANDING_TURN = 0.25  # rad of error in heading that is not worth a step
_SHIFT_START, _SHIFT_RANGE = 0.1, 0.8  # To set off, the weight goes 0.1 or 0.9 of the way to the right foot.
_SHIFT_TOLERANCE = 0.27  # of that way, from the stance foot, at which the step begins
_IDLE_TIME = 0.4  # s, at which an idle walker's clock stops
_MAX_SHIFT_TIME = 0.5  # s after that, at which it sets off wherever its weight is
_HEEL_BIAS = 0.15  # half lengths of the sole, by which the weight rests behind the middle
_STANDING_PRESSURE_GAIN = 2.0  # m beyond the capture point for each metre of its error
_MAX_LEAN_AHEAD = 1.05  # half lengths of the sole, from the line between the feet to the capture point
_MAX_LEAN_ASIDE, _LEAN_ASIDE_MARGIN = 0.7, 0.02  # half widths of the sole, and metres more
_MAX_STRADDLE, _STRADDLE_TIME = 2.5, 0.3  # step widths between the feet, and s for which that is put up with
_MIN_FOOT_LOAD, _MAX_FOOT_LOAD = 0.03, 0.97  # of the weight

# Landing
_FOOTHOLD_TOLERANCE = 0.12  # m
_EARLY_LANDING_PHASE, _LANDING_PHASE = 0.7, 0.92  # from which a touch counts, at the foothold and elsewhere
_SMOOTH_GROUND, _ROUGH_GROUND = 0.05, 0.12  # the change of normal (rad) plus the ledge (m) in one step
_ROUGHNESS_KEPT = 0.93  # from one step to the next
_MIN_MEASURED_PERIODS = 0.65  # A shorter step is a stumble, and says nothing about the speed.
_MAX_SPEED_ERROR = 0.2  # m/s
_MIN_SPEED_TRIM = -0.6  # m/s

# Stopping
_MAX_STOP_STAGGER = 0.14  # m by which one foot is ahead of the other
_MAX_STOP_SPEED = 0.4  # m/s
_MAX_STOP_STRADDLE = 2  # step widths
_MAX_STOP_LEAN = 0.8  # half lengths of the sole that the capture point is ahead or behind
_MAX_STOP_TURN = 0.1  # rad

# The swing toe
_ARRIVAL_LEAD = 0.02  # s before the landing, at which it should be over the foothold
_MIN_ARRIVAL_TIME, _MIN_ARRIVAL_DTS = 0.04, 3  # s and time steps, which keep its feedback stable


@inline
def enter_state(walker: Walker, state: int) -> None:
    """Put the walker in a state, and restart the clock of that state."""
    walker.state = state
    walker.since = 0.0


@inline
def follow_command(walker: Walker, bodies: Records, segments: Records, dt: float) -> None:
    """Move the walker's speed and heading towards those commanded, no faster than it can follow."""
    model, command = walker.model, walker.command
    froude = sqrt(model.size)
    if walker.state == STEPPING:
        slope = abs(ground_slope(walker))
        top_speed = model.top_speed * (1 - _SNEAK_SLOWDOWN * command.sneak)
        top_speed *= 1 - gains.SLOPE_SLOWDOWN * max(slope - _FREE_SLOPE, 0.0)
        top_speed -= walker.roughness * max(top_speed - model.rough_top_speed, 0.0)
        wanted = clamp(command.speed, -REVERSE_SPEED * top_speed, top_speed)
        speed = walker.speed + clamp(
            wanted - walker.speed, -_BRAKING_FACTOR * _ACCELERATION * dt, _ACCELERATION * dt
        )
        walker.speed_trim *= min(
            (abs(speed) + _TRIM_FADE_SPEED * froude) / (abs(walker.speed) + _TRIM_FADE_SPEED * froude), 1.0
        )
        walker.speed = speed

        foot_heading = body_heading(bodies, segments, model.legs[walker.stance, END])
        max_change = _MAX_TURN_RATE * dt / max(froude, abs(walker.speed))
        change = wrap_angle(command.heading - walker.heading) * _TURN_GAIN * dt / froude
        change = clamp(change, -max_change, max_change)
        from_foot = wrap_angle(walker.heading + change - foot_heading)
        walker.heading = foot_heading + clamp(from_foot, -_MAX_TURN_PER_STEP, _MAX_TURN_PER_STEP)


@inline
def detect_fall(walker: Walker, actor: ActorState, bodies: Records, segments: Records) -> None:
    """Enter FALLING if the walker can no longer stay up, and FALLEN a little later.

    It also falls if blows to the head have raised its `daze` above 1, or an impact has knocked down its
    ragdoll, whose state is `actor`.
    """
    model = walker.model
    lowest_sole = min(
        sole_position(walker, bodies, segments, LEFT, MIDSOLE)[2],
        sole_position(walker, bodies, segments, RIGHT, MIDSOLE)[2],
    )
    is_down = (
        walker.centre[2] - lowest_sole < _MIN_COM_HEIGHT * model.com_height
        or rotate(rotation_from_neutral(bodies, segments, model.chest), UP)[2] < _MIN_CHEST_COSINE
    )
    has_lost_a_leg = False
    for foot in model.legs[:, END]:
        has_lost_a_leg |= bodies[foot].state.is_severed > 0 or segments[foot].is_overridden > 0
    is_step_overdue = walker.state == STEPPING and walker.since > _MAX_STEP_PERIODS * step_period(walker)
    if walker.state < FALLING and (
        is_down or has_lost_a_leg or is_step_overdue or walker.daze > 1 or actor.hit_time != NEVER_HIT
    ):
        enter_state(walker, FALLING)
    elif walker.state == FALLING and walker.since > _BRACING_TIME * sqrt(model.size):
        enter_state(walker, FALLEN)


@inline
def balance_standing(walker: Walker, bodies: Records, segments: Records) -> int:
    """Return the stance side if it is time for a standing walker to step, or else NO_NEW_STEP.

    This also sets the centre of pressure, so as to bring the capture point between the feet, or over one of
    them if the walker is about to set off.
    """
    model = walker.model
    left = sole_position(walker, bodies, segments, LEFT, MIDSOLE)
    right = sole_position(walker, bodies, segments, RIGHT, MIDSOLE)
    straddle = subtract(right, left)
    capture_point = load_vector(walker.capture_point)
    # 0 at the left foot, and 1 at the right
    rightness = clamp(_fraction_along(capture_point, left, right), 0.0, 1.0)
    nearest = lerp(left, right, rightness)
    heading_error = wrap_angle(walker.command.heading - walker.heading)
    lean_ahead = dot(subtract(capture_point, nearest), direction_of(walker.heading))
    lean_aside = dot(subtract(capture_point, nearest), cross(direction_of(walker.heading), UP))
    is_setting_off = (
        abs(walker.command.speed) > _MIN_SPEED * sqrt(model.size) or abs(heading_error) > _MAX_STANDING_TURN
    )
    target = lerp(left, right, (_SHIFT_START + _SHIFT_RANGE * walker.stance) if is_setting_off else 0.5)
    target = add_scaled(target, direction_of(walker.heading), -_HEEL_BIAS * model.sole_half_length)
    pressure = add_scaled(capture_point, subtract(capture_point, target), _STANDING_PRESSURE_GAIN)
    store_vector(walker.centre_of_pressure, pressure)

    if (
        abs(lean_ahead) > _MAX_LEAN_AHEAD * model.sole_half_length
        or abs(lean_aside) > _MAX_LEAN_ASIDE * model.sole_half_width + _LEAN_ASIDE_MARGIN * model.size
    ):
        # A sideways fall is caught by the foot on that side, and any other by the less loaded foot.
        return int(rightness < 0.5) if abs(lean_aside) > abs(lean_ahead) else int(rightness > 0.5)
    if length(straddle) > _MAX_STRADDLE * step_width(walker) and walker.since > _STRADDLE_TIME:
        return int(rightness > 0.5)
    if not is_setting_off:
        walker.since = min(walker.since, _IDLE_TIME)
    elif abs(
        rightness - walker.stance
    ) < _SHIFT_TOLERANCE or walker.since > _IDLE_TIME + _MAX_SHIFT_TIME * sqrt(model.size):
        return walker.stance
    return NO_NEW_STEP


@inline
def _fraction_along(point: Vector, start: Vector, end: Vector) -> float:
    """Return how far a point is along a line, in plan: 0 at `start` and 1 at `end`."""
    x, y, _ = subtract(end, start)
    return dot(subtract(point, start), (x, y, 0.0)) / (x * x + y * y + 1e-12)


@inline
def right_foot_load(walker: Walker, bodies: Records, segments: Records) -> float:
    """Return the fraction of a standing walker's weight that is to be on its right foot."""
    left = sole_position(walker, bodies, segments, LEFT, MIDSOLE)
    right = sole_position(walker, bodies, segments, RIGHT, MIDSOLE)
    fraction = _fraction_along(load_vector(walker.centre_of_pressure), left, right)
    return clamp(fraction, _MIN_FOOT_LOAD, _MAX_FOOT_LOAD)


@inline
def begin_step(walker: Walker, bodies: Records, segments: Records, stance: int) -> None:
    """Start a step on this stance side. The plans for the swing foot and the hips begin where they are."""
    model = walker.model
    swing = 1 - stance
    toe = sole_position(walker, bodies, segments, swing, TOE)
    foot_direction = rotate(rotation_from_neutral(bodies, segments, model.legs[swing, END]), FORWARD)
    enter_state(walker, STEPPING)
    walker.time_to_land = step_period(walker)
    walker.stance = stance
    walker.phase = 0.0
    # If the toe is already raised, the ground under it is judged from the heel.
    ground_at_toe = min(
        toe[2],
        sole_position(walker, bodies, segments, swing, HEEL)[2]
        + 2 * model.sole_half_length * ground_slope(walker),
    )
    walker.stance_heading = body_heading(bodies, segments, model.legs[stance, END])
    walker.obstacle_height = walker.foothold_shift = 0.0
    store_vector(walker.toe_position, toe)
    store_vector(walker.toe_velocity, ZERO)
    store_vector(walker.foothold, sole_position(walker, bodies, segments, swing, MIDSOLE))
    walker.liftoff_height = ground_at_toe
    walker.liftoff_pitch = asin(clamp(foot_direction[2], -1.0, 1.0))
    walker.liftoff_heading = heading_of(foot_direction)
    store_vector(walker.step_start, load_vector(walker.centre))
    walker.hip_height = bodies[model.legs[stance, UPPER]].state.position[2]
    walker.hip_speed = walker.velocity[2]


@inline
def detect_landing(walker: Walker, bodies: Records, segments: Records) -> int:
    """Return the next stance side if the swing foot has landed and another step follows, or NO_NEW_STEP.

    A landing also updates the ground's roughness and the speed trim, and may end in STANDING.
    """
    model, command = walker.model, walker.command
    swing = 1 - walker.stance
    period = step_period(walker)
    foot = bodies[model.legs[swing, END]]
    sole = sole_position(walker, bodies, segments, swing, MIDSOLE)
    miss = hypot(sole[0] - walker.foothold[0], sole[1] - walker.foothold[1])
    is_at_foothold = miss < _FOOTHOLD_TOLERANCE * model.size
    if not foot.state.is_touching or walker.phase < (
        _EARLY_LANDING_PHASE if is_at_foothold else _LANDING_PHASE
    ):
        return NO_NEW_STEP
    walker.steps += 1

    stance_sole = sole_position(walker, bodies, segments, walker.stance, MIDSOLE)
    normal = load_vector(walker.stance_normal)
    tilt = length(subtract(load_vector(walker.foothold_normal), normal))
    ledge = abs(dot(subtract(load_vector(walker.foothold), stance_sole), normal)) / model.size
    walker.roughness = max(
        _ROUGHNESS_KEPT * walker.roughness, ramp(tilt + ledge, _SMOOTH_GROUND, _ROUGH_GROUND)
    )
    store_vector(walker.stance_normal, load_vector(walker.foothold_normal))

    # The trim is integral feedback on the speed of each step.
    forward = direction_of(walker.heading)
    froude = sqrt(model.size)
    if walker.since > _MIN_MEASURED_PERIODS * period:
        travel = dot(subtract(load_vector(walker.centre), load_vector(walker.step_start)), forward)
        measured_speed = travel / walker.since
        error = clamp(walker.speed - measured_speed, -_MAX_SPEED_ERROR * froude, _MAX_SPEED_ERROR * froude)
        change = gains.SPEED_TRIM_GAIN * error
        walker.speed_trim = clamp(
            walker.speed_trim + change, _MIN_SPEED_TRIM * froude, gains.MAX_SPEED_TRIM * froude
        )

    # It can stop if its feet are side by side, with the capture point between them.
    can_stop = (
        abs(dot(subtract(sole, stance_sole), forward)) < _MAX_STOP_STAGGER * model.size
        and length(load_vector(walker.velocity)) < _MAX_STOP_SPEED * froude
    )
    is_between_feet = 0 < _fraction_along(load_vector(walker.capture_point), sole, stance_sole) < 1
    can_stop &= is_between_feet and length(subtract(sole, stance_sole)) < _MAX_STOP_STRADDLE * step_width(
        walker
    )
    lean = dot(subtract(load_vector(walker.capture_point), lerp(sole, stance_sole, 0.5)), forward)
    can_stop &= abs(lean) < _MAX_STOP_LEAN * model.sole_half_length
    if (
        can_stop
        and abs(command.speed) + abs(walker.speed) < _MIN_SPEED * froude
        and abs(wrap_angle(command.heading - walker.heading)) < _MAX_STOP_TURN
    ):
        enter_state(walker, STANDING)
        walker.speed_trim = 0.0
        walker.stance = swing
        return NO_NEW_STEP
    return swing


@inline
def advance_step(walker: Walker, bodies: Records, segments: Records, gravity: float, dt: float) -> None:
    """Plan the step afresh, and move the swing toe's planned position on by `dt`, in plan.

    The toe follows the cubic that brings it to rest at its waypoint just in time, however that moves.
    """
    plan_step(walker, bodies, segments, gravity, dt)  # This sets the foothold, time to land and phase.
    # The waypoint is at the foothold, unless the toe must first go round the stance leg.
    waypoint = toe_waypoint(walker, sole_position(walker, bodies, segments, walker.stance, MIDSOLE))
    position = load_vector(walker.toe_position)
    velocity = load_vector(walker.toe_velocity)
    if walker.phase > scheduled(walker, gains.LIFTOFF_PHASE):
        time = max(
            walker.time_to_land - _ARRIVAL_LEAD * sqrt(walker.model.size),
            _MIN_ARRIVAL_DTS * dt,
            _MIN_ARRIVAL_TIME * sqrt(walker.model.size),
        )
        acceleration = add_scaled(scaled(subtract(waypoint, position), 6 / time**2), velocity, -4 / time)
        limit = scheduled(walker, gains.MAX_FOOT_ACCELERATION)
        acceleration = scaled(
            acceleration, min(limit / (hypot(acceleration[0], acceleration[1]) + 1e-9), 1.0)
        )
        velocity = add_scaled(velocity, (acceleration[0], acceleration[1], 0.0), dt)
    # The plan rides on moving ground.
    ground_velocity = load_vector(walker.ground_velocity)
    store_vector(walker.toe_velocity, velocity)
    store_vector(walker.toe_position, add_scaled(add_scaled(position, velocity, dt), ground_velocity, dt))
    store_vector(walker.step_start, add_scaled(load_vector(walker.step_start), ground_velocity, dt))
    walker.liftoff_height += ground_velocity[2] * dt
