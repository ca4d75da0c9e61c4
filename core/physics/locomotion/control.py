"""The kernel that drives every walker's joints, once in each step of the simulation."""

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
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from ..rigid.state import SCENE, velocity_at
from . import gains, gait
from .footholds import within_sole
from .gain_scheduling import take_heed
from .ground_sensing import look_down
from .hip_height import plan_height
from .pd_control import turn_to
from .stance_leg import bear
from .state import END, FALLEN, FALLING, GIVE, STANDING, STEPPING
from .state_estimation import GroundProbe, bearing, sole_at, weigh
from .swing_leg import swing
from .upper_body import PUNCH_TIME, aim_trunk, carry

_DAZING = 1.5  # m/s, at which a blow to the head starts to tell


@kernel
def control(
    walkers: Records,
    parts: Records,
    bodies: Records,
    actors: Records,
    clocks: Records,
    ground: GroundProbe,
    contacts: Records,
    armature: Floats,
    forces: Floats,
    pushes: Floats,
) -> None:
    clock = clocks[0]
    step, gravity = clock.step, max(-clock.gravity[2], 0.5)
    for walker in walkers:
        actor = actors[walker.actor]
        walker.since += step
        # MuJoCo keeps an applied torque until it is cleared, so Assist's last one would outlive a fall.
        store_vector(pushes[bodies[walker.pelvis].number, 3:], ZERO)
        if walker.state != FALLEN:
            take_heed(walker, bodies, parts, step)
        weigh(walker, actor, bodies, parts, gravity, step)
        if walker.state == FALLEN:
            continue
        _feel_contacts(walker, bodies, contacts, step)
        gait.watch_for_a_fall(walker, actor, bodies, parts)
        if walker.state < FALLING:
            actor.propped_for = 0.0  # It stands by its own strength, so its feet keep their grip.
            gait.follow_wishes(walker, bodies, parts, step)
            stance = (
                gait.stand(walker, bodies, parts)
                if walker.state == STANDING
                else gait.land(walker, bodies, parts)
            )
            if stance >= 0:
                gait.begin_step(walker, bodies, parts, stance)
            if walker.state == STEPPING:
                gait.swing_on(walker, bodies, parts, gravity, step)
            look_down(walker, bodies, parts, ground, clock.frame)
            plan_height(walker, bodies, parts, gravity, step)
        if walker.punch >= 0:
            walker.punch = (
                walker.punch + step / (PUNCH_TIME * sqrt(walker.size)) if walker.punch < 1 else -1.0
            )

        weight = walker.mass * gravity
        for index in range(actor.first, actor.last):
            lever = add_scaled(
                load_vector(parts[index].moment), load_vector(bodies[index].place), -parts[index].load
            )
            store_vector(
                parts[index].torque,
                cross(load_vector(clock.gravity), lever) if walker.state < FALLING else ZERO,
            )
        aim_trunk(walker, actor, bodies, parts)
        carry(
            walker,
            actor,
            bodies,
            parts,
            weight * (0.25 if walker.state == FALLING else 1.0),
            step,
            armature,
            forces,
        )
        if walker.state < FALLING:
            _drive_legs(walker, bodies, parts, weight, step, armature, forces)
            _assist(walker, bodies, parts, pushes)


@inline
def _drive_legs(
    walker: Record,
    bodies: Records,
    parts: Records,
    weight: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> None:
    reaction, right, pressure = ZERO, 1.0 * walker.stance, load_vector(walker.pressure)
    if walker.state == STEPPING:
        reaction = swing(walker, bodies, parts, weight, step, armature, forces)
    else:
        right = gait.right_share(walker, bodies, parts)
    middle = lerp(sole_at(walker, bodies, parts, 0, 0.0), sole_at(walker, bodies, parts, 1, 0.0), right)
    for side in range(2):
        share = right if side else 1 - right
        if share > 0:
            foot = bearing(bodies, parts, walker.legs[side, END])
            offset = rotate(inverse(foot), (pressure[0] - middle[0], pressure[1] - middle[1], 0.0))
            own = add(
                sole_at(walker, bodies, parts, side, 0.0), rotate(foot, within_sole(walker, offset, 0.95))
            )
            bear(walker, bodies, parts, side, own, share, reaction, weight, step, armature, forces)


@inline
def _feel_contacts(walker: Record, bodies: Records, contacts: Records, step: float) -> None:
    """Its own limbs slide past each other, and a blow to the head dazes it for a few seconds."""
    walker.daze *= exp(-step / 4)
    for contact in contacts:
        if contact.first == SCENE or contact.is_limit or contact.is_idle:
            continue
        first, second = bodies[contact.first], bodies[contact.second]
        if first.actor == second.actor == walker.actor:
            gap = (
                contact.gap
                + GIVE * min(first.radius + second.radius, first.bound, second.bound)
                + gains.LIMB_OVERLAP * walker.size
            )
            contact.friction, contact.parting = (
                0.0,
                -gap / step if gap > 0 else min(-0.3 * gap / step, contact.escape),
            )
        elif walker.head == contact.first or walker.head == contact.second:
            place = load_vector(contact.place)
            closing = dot(
                subtract(velocity_at(first, place), velocity_at(second, place)), load_vector(contact.normal)
            )
            other = second if walker.head == contact.first else first
            if contact.gap < closing * step:
                heft = min(other.mass * (3 if other.parent >= 0 else 1) / (0.02 * walker.mass), 2.0)
                walker.daze += 0.12 * heft * max(closing / sqrt(walker.size) - _DAZING, 0.0)


@inline
def _assist(walker: Record, bodies: Records, parts: Records, pushes: Floats) -> None:
    """The only force from outside, and only if asked for."""
    if walker.assist > 0:
        pelvis, rate = bodies[walker.pelvis], walker.assist * 14 / sqrt(walker.size)
        lack = subtract(scaled(direction_of(walker.heading), walker.speed), load_vector(walker.velocity))
        store_row(
            pushes,
            pelvis.number,
            add_scaled(load_row(pushes, pelvis.number), (lack[0], lack[1], 0.0), 0.5 * rate * walker.mass),
        )
        righting = turn_to(load_quaternion(parts[walker.pelvis].aim), pelvis)
        store_vector(
            pushes[pelvis.number, 3:], scaled(righting, 0.05 * rate**2 * walker.mass * walker.height**2)
        )
