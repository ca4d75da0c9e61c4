"""A standing leg's torques, which bear the body and keep the pelvis upright."""

from math import sqrt

from ...geometry.quaternions import (
    heading_of,
    load_quaternion,
    rotate,
    rotation_between,
    to_rotation_vector,
    wrap_angle,
)
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    ZERO,
    Vector,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    load_vector,
    scaled,
    subtract,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from . import gains
from .gains import gain
from .leg_ik import AHEAD, bend_for, bend_knee, longest_of
from .pd_control import add_torque, lack_of, servo
from .state import END, LOWER, STEPPING, UPPER
from .state_estimation import bearing, sole_at, stride_of


@inline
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
    strut = subtract(
        load_vector(walker.centre), pressure if walker.state == STEPPING else load_vector(walker.pressure)
    )
    strut = (strut[0], strut[1], max(walker.centre[2] - pressure[2], 0.5 * walker.height))
    force = scaled(
        strut, share * (weight + gain(walker, gains.THRUST) * walker.mass * walker.hips[2]) / strut[2]
    )
    # A foot that bears nothing would be flung away, so then the hip only holds it over its place.
    footing = min(walker.borne / gains.FOOTING, 1.0) * foot.is_touching
    footing = gains.LEAST_FOOTING + (1 - gains.LEAST_FOOTING) * footing
    for index in range(3):
        torque = cross(force, subtract(pressure, load_vector(bodies[leg[index]].place)))
        add_torque(parts[leg[index]], scaled(torque, 1.0 if index == LOWER else footing))

    inertia, rate = 0.09 * walker.mass * walker.height**2, gain(walker, gains.PELVIS_RATE) / root
    lack = lack_of(pelvis, load_quaternion(parts[walker.pelvis].aim), ZERO, rate)
    # A foot spins on the spot the more easily, the nearer to its heel or toe the weight is.
    own = bearing(bodies, parts, leg[END])
    off_middle = dot(subtract(pressure, sole_at(walker, bodies, parts, side, 0.0)), rotate(own, FORWARD))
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
        spun = wrap_angle(heading_of(rotate(own, FORWARD)) - walker.planted)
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
    damping, to_foot = 2 * share * rate * inertia, subtract(load_vector(foot.place), load_vector(thigh.place))
    lack = scaled(
        lack,
        -min(gain(walker, gains.PELVIS_TORQUE) * weight * walker.size / (damping * length(lack) + 1e-9), 1.0)
        * footing,
    )
    slip = subtract(load_vector(walker.ground_velocity), load_vector(foot.velocity))
    lack = add_scaled(lack, cross(to_foot, slip), (1 - footing) / dot(to_foot, to_foot))
    servo(thigh, parts[leg[UPPER]], lack, damping, 2 * weight * walker.size, step, armature, forces)

    rise = walker.hips[0] - bodies[walker.legs[walker.stance, UPPER]].place[2]
    span = add_scaled(
        subtract(load_vector(thigh.place), load_vector(foot.place)),
        UP,
        rise + gains.REACH_FOR_GROUND * walker.size * (1 - footing),
    )
    sliding = (walker.velocity[0], walker.velocity[1], walker.hips[1])
    bend, then = (
        bend_for(shin, foot, length(span)),
        bend_for(shin, foot, length(add_scaled(span, sliding, AHEAD))),
    )
    rate = gain(walker, gains.KNEE_RATE) / root
    damping = 2 * rate * 0.02 * walker.mass * walker.size**2
    bend_knee(
        thigh,
        shin,
        parts[leg[LOWER]],
        bend,
        (then - bend) / AHEAD,
        rate,
        damping,
        weight * walker.size,
        gain(walker, gains.BUCKLING)
        * abs(
            dot(
                cross(force, subtract(pressure, load_vector(shin.place))),
                rotate(load_quaternion(shin.turn), RIGHT),
            )
        )
        + gains.LEAST_BUCKLING * weight * walker.size,
        step,
        armature,
        forces,
    )

    tilt = to_rotation_vector(rotation_between(rotate(own, UP), load_vector(walker.stance_up)))
    # The heel rises when the leg is too short.
    short = length(span) - gain(walker, gains.EXTENSION) * longest_of(walker, bodies, side)
    across = rotate(own, RIGHT)
    if stride_of(walker) > 0.2 and walker.phase > gain(walker, gains.PUSH_PHASE):
        tilt = add_scaled(
            tilt,
            across,
            min(-dot(tilt, across), 0.0)
            - gain(walker, gains.PUSH_OFF) * max(short, 0.0) / walker.sole_half[1],
        )
    lack = subtract(scaled(tilt, gain(walker, gains.ANKLE_RATE) / root), load_vector(foot.spin))
    lack = add_scaled(
        lack, UP, -0.5 * lack[2] - dot(rotate(load_quaternion(foot.turn), (0.0, 0.0, foot.angles[1])), UP) * 8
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
