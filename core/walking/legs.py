"""The legs' torques: one bears the body and keeps the pelvis upright, and the other follows its plan."""

from math import acos, asin, atan2, hypot, pi, sin, sqrt

from ..arrays import Floats, Record, Records
from ..kernels import inner
from ..rotations import (
    Turn,
    about,
    axis_times_angle,
    direction_of,
    heading_of,
    inverse,
    product,
    turn_of,
    turned,
    wrapped,
)
from ..vectors import (
    FORWARD,
    RIGHT,
    UP,
    ZERO,
    Vector,
    along,
    clamp,
    cross,
    dot,
    eased,
    length,
    minus,
    plus,
    ramp,
    scaled,
    unit,
    vector,
)
from . import gains
from .footholds import step_time
from .gains import gain
from .muscles import add_torque, lack_of, servo
from .senses import bearing, by_slope, on_sole, sole_at
from .state import END, LOWER, STEPPING, UPPER

_AHEAD = 0.01  # seconds, over which a plan's rates are taken


@inner
def _span(shin: Record, foot: Record) -> tuple[float, float, float]:
    """(a, b, c), where the square of the distance from hip to ankle is a + b cos(bend - c)."""
    a, b = turned(inverse(turn_of(shin.socket)), vector(shin.offset)), vector(foot.offset)
    cosine, sine = a[1] * b[1] + a[2] * b[2], a[2] * b[1] - a[1] * b[2]
    return dot(a, a) + dot(b, b) + 2 * a[0] * b[0], 2 * hypot(cosine, sine), atan2(sine, cosine)


@inner
def _bend_for(shin: Record, foot: Record, distance: float) -> float:
    mean, swing, straight = _span(shin, foot)
    return clamp(
        straight + acos(clamp((distance**2 - mean) / swing, -1.0, 0.995)),
        shin.limits[0, 0] + 0.05,
        shin.limits[0, 1],
    )


@inner
def _thigh_for(shin: Record, foot: Record, neutral: Turn, to_ankle: Vector) -> tuple[Turn, float]:
    """The thigh's turn nearest to `neutral`, and the knee's bend, that put the ankle there."""
    bend = _bend_for(shin, foot, length(to_ankle))
    own = plus(
        vector(shin.offset), turned(product(turn_of(shin.socket), about(RIGHT, bend)), vector(foot.offset))
    )
    return product(_between(turned(neutral, own), to_ankle), neutral), bend


@inner
def _between(a: Vector, b: Vector) -> Turn:
    return about(unit(cross(a, b)), atan2(length(cross(a, b)), dot(a, b)))


@inner
def stride_of(walker: Record) -> float:
    """1 in a brisk walk."""
    return clamp(walker.speed / (1.3 * sqrt(walker.size)), -0.4, 1.2)


@inner
def _planned_foot(walker: Record, ahead: float) -> tuple[Vector, Turn]:
    """The ankle's place, and the foot's bearing. The heel rises first, and lands first."""
    side, size, period = 1 - walker.stance, walker.size, step_time(walker)
    phase = walker.phase + ahead * (
        max(1 - walker.phase, 0.0) / walker.left if walker.left > 0.01 else 1 / period
    )
    stride, up = stride_of(walker), vector(walker.foothold_up)
    heading = walker.lifted[2] + wrapped(walker.heading - walker.lifted[2]) * eased(
        phase, gain(walker, gains.LIFT_PHASE), 0.7
    )
    slope = asin(-dot(up, direction_of(heading)))
    rolled = (
        min(walker.lifted[1], slope - gain(walker, gains.HEEL_OFF) * max(stride, 0.0))
        if stride > 0
        else walker.lifted[1]
    )
    pitch = walker.lifted[1] + (rolled - walker.lifted[1]) * eased(phase, -0.05, 0.27)
    pitch += (slope + gain(walker, gains.HEEL_STRIKE) * stride * (1 - 1.6 * walker.sneak) - pitch) * eased(
        phase, 0.3, 0.9
    )
    bank = asin(dot(up, cross(direction_of(heading), UP))) * eased(phase, 0.0, 0.6)
    turn = product(product(about(UP, heading), about(RIGHT, pitch)), about(FORWARD, bank))

    start, end = walker.lifted[0], walker.foothold[2] + walker.sole_half[1] * sin(slope)
    lift = size * (gain(walker, gains.LIFT) + 0.2 * walker.march + 0.02 * walker.sneak)
    lift += walker.hurdle
    climbed = eased(phase, 0.05, gains.CLIMB_PHASE) if end > start else eased(phase, gains.DROP_PHASE, 1.0)
    height = (
        start
        + (end - start) * climbed
        + lift
        * (
            eased(phase, 0.5 * gain(walker, gains.LIFT_PHASE), gain(walker, gains.TOP_PHASE))
            - ramp(phase, 0.45, gain(walker, gains.LAND_PHASE)) ** 2
        )
    )
    height -= (
        gain(walker, gains.DESCENT) * sqrt(size) * period * max(phase - gain(walker, gains.LAND_PHASE), 0.0)
    )
    height -= gains.LATE_DESCENT * sqrt(size) * period * max(phase - 1, 0.0)
    height += 2 * walker.sole_half[1] * max(sin(pitch) - sin(slope), 0.0)
    toe = along(
        along(vector(walker.foot), vector(walker.foot_velocity), ahead), vector(walker.ground_velocity), ahead
    )
    return minus((toe[0], toe[1], height), turned(turn, on_sole(walker, side, 1.0))), turn


@inner
def swing(
    walker: Record,
    bodies: Records,
    parts: Records,
    weight: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> Vector:
    """Returns the hip's torque."""
    leg, rate, most = (
        walker.legs[1 - walker.stance],
        gain(walker, gains.SWING_RATE) / sqrt(walker.size),
        gain(walker, gains.SWING_TORQUE) * weight * walker.size,
    )
    thigh, shin, foot = bodies[leg[UPPER]], bodies[leg[LOWER]], bodies[leg[END]]
    (ankle, turn), (next_ankle, next_turn) = _planned_foot(walker, 0.0), _planned_foot(walker, _AHEAD)
    neutral = product(about(UP, heading_of(turned(turn, FORWARD))), turn_of(parts[leg[UPPER]].neutral))
    aim, bend = _thigh_for(shin, foot, neutral, minus(ankle, vector(thigh.place)))
    next_aim, next_bend = _thigh_for(
        shin, foot, neutral, minus(next_ankle, along(vector(thigh.place), vector(thigh.velocity), _AHEAD))
    )
    lack = lack_of(thigh, aim, _spin_between(aim, next_aim), rate)
    torque = servo(thigh, parts[leg[UPPER]], lack, 2 * rate * thigh.inertia, most, step, armature, forces)
    _bend_knee(
        thigh,
        shin,
        parts[leg[LOWER]],
        bend,
        (next_bend - bend) / _AHEAD,
        rate,
        3 * rate * shin.inertia,
        most,
        most,
        step,
        armature,
        forces,
    )
    lack = lack_of(
        foot, product(turn, turn_of(parts[leg[END]].neutral)), _spin_between(turn, next_turn), rate
    )
    servo(
        foot,
        parts[leg[END]],
        lack,
        3 * rate * (foot.inertia + foot.rotor),
        0.3 * most,
        step,
        armature,
        forces,
    )
    return torque


@inner
def _spin_between(now: Turn, then: Turn) -> Vector:
    return scaled(axis_times_angle(product(then, inverse(now))), 1 / _AHEAD)


@inner
def _bend_knee(
    thigh: Record,
    shin: Record,
    part: Record,
    bend: float,
    speed: float,
    rate: float,
    damping: float,
    most: float,
    most_bending: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> None:
    axis = turned(turn_of(shin.turn), RIGHT)
    wanted = clamp(speed, -rate / 2, rate / 2) + (bend - shin.angles[0]) * rate / 2
    lack = wanted - dot(minus(vector(shin.spin), vector(thigh.spin)), axis)
    servo(shin, part, scaled(axis, lack), damping, most_bending if lack > 0 else most, step, armature, forces)


@inner
def _longest(walker: Record, bodies: Records, side: int) -> float:
    mean, swing, _ = _span(bodies[walker.legs[side, LOWER]], bodies[walker.legs[side, END]])
    return sqrt(mean + swing)


@inner
def _hips_over(ankle: Vector, hip: Vector, reach: float) -> float:
    x, y, _ = minus(hip, ankle)
    return ankle[2] + sqrt(max(reach**2 - x * x - y * y, 0.4 * reach**2))


@inner
def plan_height(walker: Record, bodies: Records, parts: Records, gravity: float, step: float) -> None:
    """The hips rise over the standing leg, and are low enough in time for both legs to reach the ground."""
    root, velocity = sqrt(walker.size), vector(walker.velocity)
    own, other = walker.legs[walker.stance], walker.legs[1 - walker.stance]
    hip, ankle, far_hip = (
        vector(bodies[own[UPPER]].place),
        vector(bodies[own[END]].place),
        vector(bodies[other[UPPER]].place),
    )
    longest = _longest(walker, bodies, walker.stance)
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
            about(UP, walker.heading),
        )
        ankle = minus(
            sole_at(walker, bodies, parts, walker.stance, 1.0),
            turned(facing, on_sole(walker, walker.stance, 1.0)),
        )
        ankle = along(
            ankle, UP, 2 * walker.sole_half[1] * by_slope(walker, gains.ANKLE_RISE_UP, gains.ANKLE_RISE_DOWN)
        )
        landing = minus(vector(walker.foothold), turned(facing, on_sole(walker, 1 - walker.stance, 0.0)))
        heel = gain(walker, gains.HEEL_RISE) * walker.size * max(stride_of(walker), 0.0)
        low = min(
            _hips_over(ankle, along(hip, velocity, walker.left), reach + heel),
            _hips_over(landing, along(far_hip, velocity, walker.left), reach),
        )
        climb, phase = landing[2] - ankle[2], min(walker.phase + lead / period, 1.3)
        bob = min(ankle[2] + reach - (low - climb / 2), gain(walker, gains.BOB) * gravity * period**2)
        goal = (
            low + climb * (phase - 1) + max(bob, 0.0) * abs(sin(pi * phase)) ** gain(walker, gains.BOB_SHAPE)
        )
        goal = min(
            goal,
            _hips_over(ankle, along(hip, velocity, min(lead, walker.left)), reach + heel * phase)
            + max(climb, 0.0) * max(phase - 1, 0.0),
        )
    else:
        goal = min(
            _hips_over(ankle, hip, reach),
            _hips_over(vector(bodies[other[END]].place), far_hip, reach) + hip[2] - far_hip[2],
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


@inner
def bear(
    walker: Record,
    bodies: Records,
    parts: Records,
    side: int,
    pressure: Vector,
    share: float,
    reaction: Vector,
    weight: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> None:
    """The virtual force is what the ground gives a pendulum at the centre of pressure."""
    leg, root = walker.legs[side], sqrt(walker.size)
    thigh, shin, foot, pelvis = (
        bodies[leg[UPPER]],
        bodies[leg[LOWER]],
        bodies[leg[END]],
        bodies[walker.pelvis],
    )
    strut = minus(vector(walker.centre), pressure if walker.state == STEPPING else vector(walker.pressure))
    strut = (strut[0], strut[1], max(walker.centre[2] - pressure[2], 0.5 * walker.height))
    force = scaled(
        strut, share * (weight + gain(walker, gains.THRUST) * walker.mass * walker.hips[2]) / strut[2]
    )
    # A foot that bears nothing would be flung away, so then the hip only holds it over its place.
    footing = min(walker.borne / gains.FOOTING, 1.0) * foot.is_touching
    footing = gains.LEAST_FOOTING + (1 - gains.LEAST_FOOTING) * footing
    for index in range(3):
        torque = cross(force, minus(pressure, vector(bodies[leg[index]].place)))
        add_torque(parts[leg[index]], scaled(torque, 1.0 if index == LOWER else footing))

    inertia, rate = 0.09 * walker.mass * walker.height**2, gain(walker, gains.PELVIS_RATE) / root
    lack = lack_of(pelvis, turn_of(parts[walker.pelvis].aim), ZERO, rate)
    # A foot spins on the spot the more easily, the nearer to its heel or toe the weight is.
    own = bearing(bodies, parts, leg[END])
    off_middle = dot(minus(pressure, sole_at(walker, bodies, parts, side, 0.0)), turned(own, FORWARD))
    grip = walker.sole_half[0] * 0.5 + walker.sole_half[1] - off_middle**2 / walker.sole_half[1]
    twist = gain(walker, gains.YAW_GRIP) * weight * grip / (2 * rate * inertia)
    lack = (lack[0], lack[1], clamp(gain(walker, gains.YAW) * lack[2], -twist, twist))
    add_torque(
        parts[leg[UPPER]],
        scaled(
            (reaction[0], reaction[1], gain(walker, gains.YAW_REACTION) * reaction[2]),
            -gain(walker, gains.REACTION) * footing,
        ),
    )
    if walker.state == STEPPING:  # On a ridge it spins anyway, and the hip turns it back.
        spun = wrapped(heading_of(turned(own, FORWARD)) - walker.planted)
        add_torque(
            parts[leg[UPPER]],
            scaled(
                UP,
                -gains.UNSPINNING
                * weight
                * walker.size
                * (spun - clamp(spun, -gains.FREE_SPIN, gains.FREE_SPIN)),
            ),
        )
    damping, to_foot = 2 * share * rate * inertia, minus(vector(foot.place), vector(thigh.place))
    lack = scaled(
        lack,
        -min(gain(walker, gains.PELVIS_TORQUE) * weight * walker.size / (damping * length(lack) + 1e-9), 1.0)
        * footing,
    )
    slip = minus(vector(walker.ground_velocity), vector(foot.velocity))
    lack = along(lack, cross(to_foot, slip), (1 - footing) / dot(to_foot, to_foot))
    servo(thigh, parts[leg[UPPER]], lack, damping, 2 * weight * walker.size, step, armature, forces)

    rise = walker.hips[0] - bodies[walker.legs[walker.stance, UPPER]].place[2]
    span = along(
        minus(vector(thigh.place), vector(foot.place)),
        UP,
        rise + gains.REACH_FOR_GROUND * walker.size * (1 - footing),
    )
    sliding = (walker.velocity[0], walker.velocity[1], walker.hips[1])
    bend, then = (
        _bend_for(shin, foot, length(span)),
        _bend_for(shin, foot, length(along(span, sliding, _AHEAD))),
    )
    rate = gain(walker, gains.KNEE_RATE) / root
    damping = 2 * rate * 0.02 * walker.mass * walker.size**2
    _bend_knee(
        thigh,
        shin,
        parts[leg[LOWER]],
        bend,
        (then - bend) / _AHEAD,
        rate,
        damping,
        weight * walker.size,
        gain(walker, gains.BUCKLING)
        * abs(dot(cross(force, minus(pressure, vector(shin.place))), turned(turn_of(shin.turn), RIGHT)))
        + gains.LEAST_BUCKLING * weight * walker.size,
        step,
        armature,
        forces,
    )

    tilt = axis_times_angle(_between(turned(own, UP), vector(walker.stance_up)))
    # The heel rises when the leg is too short.
    short = length(span) - gain(walker, gains.EXTENSION) * _longest(walker, bodies, side)
    across = turned(own, RIGHT)
    if stride_of(walker) > 0.2 and walker.phase > gain(walker, gains.PUSH_PHASE):
        tilt = along(
            tilt,
            across,
            min(-dot(tilt, across), 0.0)
            - gain(walker, gains.PUSH_OFF) * max(short, 0.0) / walker.sole_half[1],
        )
    lack = minus(scaled(tilt, gain(walker, gains.ANKLE_RATE) / root), vector(foot.spin))
    lack = along(
        lack, UP, -0.5 * lack[2] - dot(turned(turn_of(foot.turn), (0.0, 0.0, foot.angles[1])), UP) * 8
    )
    servo(
        foot,
        parts[leg[END]],
        lack,
        gain(walker, gains.ANKLE_DAMPING) * weight * walker.size * root,
        0.3 * weight * walker.size,
        step,
        armature,
        forces,
    )
