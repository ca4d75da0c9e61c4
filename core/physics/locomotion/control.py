"""The kernel that drives every walker's joints, once in each time step of the simulation.

A walker is STANDING, STEPPING, FALLING or FALLEN, in that order. Side 0 is the left and 1 the right.
`segments` has the controller's record of each of the `bodies`. The arrays that are named after MuJoCo's are
views of them: `dof_armature` and `qfrc_applied` have each joint's added inertia and torque, and a row of
`xfrc_applied` has the force and then the torque on a body. Numbers are for a person: lengths grow with
`size`, and times and speeds with its square root.

A walker is a biped ragdoll, and is one of the `actors`, which are all the ragdolls and props. In a step, the
stance leg bears the weight and the swing leg travels. `weight` is in newtons. The centre of pressure is where
the walker means to press on the ground.
"""

from math import exp, sqrt

from ...geometry.quaternions import direction_of, inverse, load_quaternion, rotate
from ...geometry.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    lerp,
    load_row,
    load_vector,
    scaled,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from ..rigid.state import SCENE, velocity_at
from . import gains, gait
from .footholds import clamp_to_sole
from .gain_scheduling import update_schedule
from .ground_sensing import sense_ground
from .hip_height import plan_hip_height
from .pd_control import rotation_error
from .stance_leg import drive_stance_leg
from .state import (
    END,
    FALLEN,
    FALLING,
    LEFT,
    MIDSOLE,
    NO_PUNCH,
    RIGHT,
    SELF_OVERLAP,
    STANDING,
    STEPPING,
    Walker,
)
from .state_estimation import GroundProbe, estimate_balance, rotation_from_neutral, sole_position
from .swing_leg import drive_swing_leg
from .upper_body import PUNCH_TIME, drive_upper_body, set_target_rotations

_MIN_GRAVITY = 0.5  # m/s²
_FALLING_STRENGTH = 0.25  # of the upper body's usual torque limit
_PRESSED_SOLE = 0.95  # the fraction of a sole's width and length within which a leg may press
_OVERLAP_CORRECTION = 0.3  # the fraction of an overlap between its own limbs that is undone in a time step

# Blows to the head. A daze of 1 fells the walker.
_DAZE_DECAY_TIME = 4  # s
_HARMLESS_SPEED = 1.5  # m/s
_DAZE_PER_SPEED = 0.12  # for each m/s above that, from the reference mass
_REFERENCE_MASS = 0.02  # of the walker's
_MAX_RELATIVE_MASS = 2.0  # times the reference mass
_LIMB_MASS_FACTOR = 3  # A fist has an arm behind it.

# Assist, at full strength
_ASSIST_FREQUENCY = 14  # rad/s, of the spring that rights the pelvis
_ASSIST_INERTIA = 0.05  # that the spring is made for, over mass times the centre of mass's height squared
_ASSIST_DRAG = 0.5  # the rate at which an error in velocity decays, over that frequency


@kernel
def control(
    walkers: Records,
    segments: Records,
    bodies: Records,
    actors: Records,
    clocks: Records,
    ground: GroundProbe,
    contacts: Records,
    dof_armature: Floats,
    qfrc_applied: Floats,
    xfrc_applied: Floats,
) -> None:
    """Estimate each walker's balance, advance its gait, and set its joint torques for this time step.

    `clocks` has one record, with the time step and gravity. This changes the walkers, their segments, the
    contacts between their own limbs, and the three arrays of MuJoCo's.
    """
    clock = clocks[0]
    dt = clock.dt
    gravity = max(-clock.gravity[2], _MIN_GRAVITY)
    for walker in walkers:
        actor = actors[walker.model.actor]
        walker.since += dt
        # MuJoCo keeps an applied torque until it is cleared, so Assist's last one would outlive a fall.
        store_vector(xfrc_applied[bodies[walker.model.pelvis].model.mujoco_id, 3:], ZERO)
        if walker.state != FALLEN:
            update_schedule(walker, bodies, segments, dt)  # It sets how the gains are blended.
        estimate_balance(walker, actor, bodies, segments, gravity, dt)
        if walker.state == FALLEN:
            continue
        _handle_contacts(walker, bodies, contacts, dt)
        gait.detect_fall(walker, actor, bodies, segments)
        if walker.state < FALLING:
            actor.propped_time = 0.0  # A limp ragdoll that stays up loses its grip, and a walker must not.
            gait.follow_command(walker, bodies, segments, dt)
            # Either call gives the stance side of a step that is to start now, or NO_NEW_STEP.
            if walker.state == STANDING:
                new_stance = gait.balance_standing(walker, bodies, segments)
            else:
                new_stance = gait.detect_landing(walker, bodies, segments)
            if new_stance > gait.NO_NEW_STEP:
                gait.begin_step(walker, bodies, segments, new_stance)
            if walker.state == STEPPING:
                gait.advance_step(walker, bodies, segments, gravity, dt)
            sense_ground(walker, bodies, segments, ground, clock.frame_dt)
            plan_hip_height(walker, bodies, segments, gravity, dt)
        # `punch` runs from 0 to 1 in the course of a punch, and is negative between punches.
        if walker.punch >= 0:
            walker.punch = (
                walker.punch + dt / (PUNCH_TIME * sqrt(walker.model.size)) if walker.punch < 1 else NO_PUNCH
            )

        # Gravity compensation: each joint holds up all that hangs on it.
        weight = walker.mass * gravity
        for index in range(actor.first_body, actor.end_body):
            segment = segments[index]
            moment_about_joint = add_scaled(
                load_vector(segment.subtree_moment),
                load_vector(bodies[index].state.position),
                -segment.subtree_mass,
            )
            torque = cross(load_vector(clock.gravity), moment_about_joint) if walker.state < FALLING else ZERO
            store_vector(segment.torque, torque)
        set_target_rotations(walker, actor, bodies, segments)
        strength = _FALLING_STRENGTH if walker.state == FALLING else 1.0
        drive_upper_body(walker, actor, bodies, segments, weight * strength, dt, dof_armature, qfrc_applied)
        if walker.state < FALLING:
            _drive_legs(walker, bodies, segments, weight, dt, dof_armature, qfrc_applied)
            _assist(walker, bodies, segments, xfrc_applied)


@inline
def _drive_legs(
    walker: Walker,
    bodies: Records,
    segments: Records,
    weight: float,
    dt: float,
    dof_armature: Floats,
    qfrc_applied: Floats,
) -> None:
    """Set both legs' torques. In a step one leg bears all the weight, and in standing they divide it."""
    swing_torque = ZERO
    right_load = 1.0 * walker.stance  # the fraction of the weight that is on the right foot
    pressure = load_vector(walker.centre_of_pressure)
    if walker.state == STEPPING:
        swing_torque = drive_swing_leg(walker, bodies, segments, weight, dt, dof_armature, qfrc_applied)
    else:
        right_load = gait.right_foot_load(walker, bodies, segments)
    # Each foot presses as far from its own middle as the centre of pressure is from their weighted middle.
    middle = lerp(
        sole_position(walker, bodies, segments, LEFT, MIDSOLE),
        sole_position(walker, bodies, segments, RIGHT, MIDSOLE),
        right_load,
    )
    for side in range(2):
        load = right_load if side else 1 - right_load
        if load > 0:
            foot_to_world = rotation_from_neutral(bodies, segments, walker.model.legs[side, END])
            offset = rotate(inverse(foot_to_world), (pressure[0] - middle[0], pressure[1] - middle[1], 0.0))
            foot_pressure = add(
                sole_position(walker, bodies, segments, side, MIDSOLE),
                rotate(foot_to_world, clamp_to_sole(walker, offset, _PRESSED_SOLE)),
            )
            drive_stance_leg(
                walker,
                bodies,
                segments,
                side,
                foot_pressure,
                load,
                swing_torque,
                weight,
                dt,
                dof_armature,
                qfrc_applied,
            )


@inline
def _handle_contacts(walker: Walker, bodies: Records, contacts: Records, dt: float) -> None:
    """Let the walker's own limbs overlap a little and slide, and daze the walker if its head is hit.

    The `contacts` between its own limbs lose their friction, and get a new `separation_speed`, which is the
    least that the solver must give them. A negative one lets a gap close.
    """
    model = walker.model
    walker.daze *= exp(-dt / _DAZE_DECAY_TIME)
    for contact in contacts:
        if contact.first == SCENE or contact.is_limit or contact.is_inactive:
            continue
        first, second = bodies[contact.first], bodies[contact.second]
        if first.model.actor == second.model.actor == model.actor:
            gap = contact.gap
            gap += SELF_OVERLAP * min(
                first.model.radius + second.model.radius,
                first.model.bounding_radius,
                second.model.bounding_radius,
            )
            gap += gains.LIMB_OVERLAP * model.size
            if gap > 0:
                separation_speed = -gap / dt
            else:
                separation_speed = min(-_OVERLAP_CORRECTION * gap / dt, contact.depenetration_speed)
            contact.friction = 0.0
            contact.separation_speed = separation_speed
        elif model.head == contact.first or model.head == contact.second:
            position = load_vector(contact.position)
            relative_velocity = subtract(velocity_at(first, position), velocity_at(second, position))
            closing_speed = dot(relative_velocity, load_vector(contact.normal))
            striker = second if model.head == contact.first else first
            if contact.gap < closing_speed * dt:
                mass = striker.model.mass * (_LIMB_MASS_FACTOR if striker.model.parent >= 0 else 1)
                relative_mass = min(mass / (_REFERENCE_MASS * walker.mass), _MAX_RELATIVE_MASS)
                walker.daze += (
                    _DAZE_PER_SPEED
                    * relative_mass
                    * max(closing_speed / sqrt(model.size) - _HARMLESS_SPEED, 0.0)
                )


@inline
def _assist(walker: Walker, bodies: Records, segments: Records, xfrc_applied: Floats) -> None:
    """Push the pelvis towards its planned velocity and rotation, if the Assist setting is above 0.

    This is the only force that the controller applies from outside the walker.
    """
    model = walker.model
    if walker.command.assist > 0:
        pelvis = bodies[model.pelvis]
        frequency = walker.command.assist * _ASSIST_FREQUENCY / sqrt(model.size)
        x, y, _ = subtract(scaled(direction_of(walker.heading), walker.speed), load_vector(walker.velocity))
        row = pelvis.model.mujoco_id
        force = add_scaled(load_row(xfrc_applied, row), (x, y, 0.0), _ASSIST_DRAG * frequency * walker.mass)
        store_row(xfrc_applied, row, force)
        error = rotation_error(load_quaternion(segments[model.pelvis].target_rotation), pelvis)
        torque = xfrc_applied[pelvis.model.mujoco_id, 3:]
        stiffness = _ASSIST_INERTIA * frequency**2 * walker.mass * model.com_height**2
        store_vector(torque, scaled(error, stiffness))
