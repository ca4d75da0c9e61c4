"""The kernels of a step, between MuJoCo's kinematics and its solver."""

from typing import NamedTuple

from ...geometry.quaternions import load_quaternion, store_quaternion
from ...geometry.vectors import (
    add,
    add_scaled,
    cross,
    length,
    lerp,
    load_row,
    load_vector,
    ramp,
    scaled,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Integers, Record, Records
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import MovingTriangles
from ..collision.scene_bvh import SceneBvh
from .actor import ANIMATED
from .collide_scene import touch_scene
from .contact_candidates import Hulls
from .contacts import GETTING_UP, between_bodies, judge
from .joints import drive, measure, touch_limits
from .sagging import grip_of, update_sagging
from .state import SCENE, UNHIT, in_world, velocity_at

_AIR = 0.5 * 1.2  # half its density


class Engine(NamedTuple):
    """Views of MuJoCo's arrays."""

    qpos: Floats
    qvel: Floats
    xpos: Floats
    xquat: Floats
    cvel: Floats
    subtree_com: Floats
    body_rootid: Integers
    dof_armature: Floats
    qfrc_applied: Floats
    xfrc_applied: Floats
    eq_data: Floats
    body_of_geom: Integers
    geom_of_body: Integers


@kernel
def sense(bodies: Records, actors: Records, engine: Engine) -> None:
    for actor in actors:
        _sense(bodies, actor, engine)


@inline
def _sense(bodies: Records, actor: Record, engine: Engine) -> None:
    """Inlined: a call between kernels runs other code once cached, which rounds differently."""
    actor.pace = 0.0
    for body in bodies[actor.first : actor.last]:
        place, spin = load_row(engine.xpos, body.number), load_row(engine.cvel, body.number)
        offset = subtract(place, load_row(engine.subtree_com, engine.body_rootid[body.number]))
        store_vector(body.place, place)
        store_quaternion(body.turn, load_quaternion(engine.xquat[body.number]))
        store_vector(body.spin, spin)
        store_vector(body.velocity, add(load_vector(engine.cvel[body.number, 3:]), cross(spin, offset)))
        speed = length(velocity_at(body, in_world(body, load_vector(body.centre))))
        actor.pace = max(actor.pace, speed + length(spin) * body.bound)


@kernel
def feel(
    bodies: Records,
    actors: Records,
    clocks: Records,
    engine: Engine,
    hulls: Hulls,
    world: SceneBvh,
    moving: MovingTriangles,
    felt: Records,
) -> None:
    """List the contacts with the scene and with limits, a row of `felt` a body."""
    clock = clocks[0]
    for actor in actors:
        _sense(bodies, actor, engine)
        since = clock.time - actor.hit_at - actor.recovery
        actor.vigour = (
            1.0 if actor.hit_at == UNHIT else ramp(since, 0.0, GETTING_UP) if actor.recovery else 0.0
        )
        is_lively = actor.is_stirring and actor.pace > 0.6 * actor.brisk
        actor.quiet_for = 0.0 if is_lively else actor.quiet_for + clock.step
        update_sagging(actor, bodies, clock.step)
        actor.is_stirring = actor.is_untangling = 0
        for index in range(actor.first, actor.last):
            body = bodies[index]
            # Or a follower's feet would stick where a hit left them.
            body.traction = 1 + body.tread - min(1.5 * body.support * actor.vigour, 0.9)
            body.traction *= grip_of(body, actor, bodies[actor.first])
            body.felt = touch_scene(bodies, index, actor.pace, clock, hulls, world, moving, felt[index], 0)
            body.is_near, body.is_touching = body.felt > 0, 0
            if body.parent >= 0:
                measure(body, actor.vigour, clock, engine.qpos)
                body.was_jammed |= bodies[body.parent].was_jammed
                actor.is_untangling |= body.is_returning
                body.felt = touch_limits(bodies, index, actor, clock.step, felt[index], body.felt)


@kernel
def prepare(
    bodies: Records,
    actors: Records,
    clocks: Records,
    engine: Engine,
    felt: Records,
    contacts: Records,
    geoms: Integers,
    gaps: Floats,
    places: Floats,
    frames: Floats,
) -> int:
    """Set the forces, and list the contacts that count: MuJoCo's own, from the last four, and then ours."""
    clock, count = clocks[0], len(gaps)
    for index in range(count):
        first, second = engine.body_of_geom[geoms[index, 0]], engine.body_of_geom[geoms[index, 1]]
        between_bodies(contacts[index], bodies, first, second, gaps[index])
        store_vector(contacts[index].place, load_row(places, index))
        store_vector(contacts[index].normal, load_row(frames, index))
    for index in range(len(bodies)):
        for slot in range(bodies[index].felt):
            contacts[count] = felt[index, slot]
            count += 1
    for index in range(count):
        judge(contacts[index], bodies, actors, clock)

    for body in bodies:  # Only now, since a hit may have freed it.
        actor = actors[body.actor]
        is_exact = body.strength == ANIMATED and actor.vigour == 1
        body.is_scripted = is_exact and (body.parent < 0 or bodies[body.parent].is_scripted)
        drive(body, actor, clock, engine.qpos, engine.qvel, engine.dof_armature, engine.qfrc_applied)
        _load(body, actor.vigour, clock, engine)
    kept = len(gaps)
    for index in range(count):
        contact = contacts[index]
        is_first_fixed = contact.first == SCENE or bodies[contact.first].is_scripted
        contact.is_idle |= is_first_fixed and bodies[contact.second].is_scripted
        if index >= len(gaps) and not contact.is_idle:
            contacts[kept] = contact
            kept += 1
    return kept


@inline
def _load(body: Record, vigour: float, clock: Record, engine: Engine) -> None:
    """Air, pushes, pins, and the share of its weight that following takes off it."""
    centre = in_world(body, load_vector(body.centre))
    air = subtract(load_vector(clock.wind), velocity_at(body, centre))
    drag = min(_AIR * body.frontage * length(air), 0.5 * body.mass / clock.step)
    force = add_scaled(add_scaled(load_vector(body.push), load_vector(body.kick), 1 / clock.frame), air, drag)
    store_row(
        engine.xfrc_applied,
        body.number,
        add_scaled(force, load_vector(clock.gravity), -body.mass * body.support * vigour),
    )
    if body.pinned and body.grip >= 0:
        store_vector(engine.eq_data[body.pin_number, 3:], load_vector(body.grip_at))
    elif body.pinned:
        error = subtract(lerp(load_row(body.pin, 0), load_row(body.pin, 1), clock.share), centre)
        closing = scaled(error, min(0.3, 2 * body.scale**0.5 * clock.step / (length(error) + 1e-30)))
        travel = add_scaled(
            closing, subtract(load_row(body.pin, 1), load_row(body.pin, 0)), clock.step / clock.frame
        )
        store_vector(engine.eq_data[body.pin_number, 3:], add(centre, travel))
