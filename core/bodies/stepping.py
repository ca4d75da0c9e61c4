"""The two kernels of a step: one finds forces and contacts, and the other hands the contacts to MuJoCo.

A contact is given to the solver as the speed at which it may close in this step (Stewart and Trinkle 1996).
So bodies stop at a surface and not inside it, and an overlap is undone slowly, however deep it is.
"""

from typing import NamedTuple

from ..arrays import Floats, Integers, Record, Records
from ..collide.surroundings import Moving
from ..collide.world import World
from ..kernels import inner, kernel
from ..rotations import put_turn, turn_of
from ..vectors import (
    ZERO,
    along,
    between,
    cross,
    dot,
    length,
    minus,
    plus,
    put,
    ramp,
    row,
    scaled,
    square_to,
    store,
    vector,
)
from .actor import ANIMATED
from .joints import drive, measure, touch_limits
from .state import SCENE, in_world, velocity_at
from .touching import ESCAPE, Hulls, touch_scene

HARDNESS = 0.997  # MuJoCo's impedance
_AIR = 0.5 * 1.2  # half its density, for a drag coefficient of one
_COULOMB = 0.9  # The share of the lift in sliding that is taken out. All of it would let a body sink.
_GETTING_UP = 1.5  # seconds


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
    _sense(bodies, actors, engine)


@inner
def _sense(bodies: Records, actors: Records, engine: Engine) -> None:
    """Inlined: a call between kernels runs other code once cached, which rounds differently."""
    for actor in actors:
        actor.pace = 0.0
    for body in bodies:
        number, actor = body.number, actors[body.actor]
        place, spin = row(engine.xpos, number), row(engine.cvel, number)
        offset = minus(place, row(engine.subtree_com, engine.body_rootid[number]))
        put(body.place, place)
        put_turn(body.turn, turn_of(engine.xquat[number]))
        put(body.spin, spin)
        put(body.velocity, plus(vector(engine.cvel[number, 3:]), cross(spin, offset)))
        speed = length(velocity_at(body, in_world(body, vector(body.centre))))
        actor.pace = max(actor.pace, speed + length(spin) * body.bound)


@kernel
def prepare(
    bodies: Records,
    actors: Records,
    clocks: Records,
    engine: Engine,
    hulls: Hulls,
    world: World,
    moving: Moving,
    contacts: Records,
    geoms: Integers,
    gaps: Floats,
    places: Floats,
    frames: Floats,
) -> int:
    """Set the forces, and list the contacts: MuJoCo's own, given by the last four, and then ours."""
    clock = clocks[0]
    _sense(bodies, actors, engine)
    for actor in actors:
        since = clock.time - actor.hit_at - actor.recovery
        actor.vigour = 1.0 if actor.hit_at < 0 else ramp(since, 0.0, _GETTING_UP) if actor.recovery else 0.0
        actor.quiet_for, actor.is_stirring = 0.0 if actor.is_stirring else actor.quiet_for + clock.step, 0
        actor.is_untangling = 0
    _mark_scripted(bodies, actors)
    count = len(gaps)
    for index in range(count):
        _take(
            contacts[index],
            bodies,
            engine.body_of_geom[geoms[index, 0]],
            engine.body_of_geom[geoms[index, 1]],
            gaps[index],
        )
        put(contacts[index].place, row(places, index))
        put(contacts[index].normal, row(frames, index))
    for index in range(len(bodies)):
        body = bodies[index]
        actor, body.is_touching = actors[body.actor], 0
        count = touch_scene(bodies, index, actor.pace, clock, hulls, world, moving, contacts, count)
        if body.parent >= 0:
            measure(body, actor.vigour, clock.share, engine.qpos)
            actor.is_untangling |= body.is_returning
            count = touch_limits(bodies, index, actor, clock.step, contacts, count)

    for index in range(count):
        _judge(contacts[index], bodies, actors, clock)
    _mark_scripted(bodies, actors)  # A hit may have freed some.
    kept = len(gaps)
    for index in range(count):
        contact = contacts[index]
        contact.is_idle |= bodies[contact.second].is_scripted and (
            contact.first == SCENE or bodies[contact.first].is_scripted
        )
        if index >= len(gaps) and not contact.is_idle:
            contacts[kept] = contact
            kept += 1
    for body in bodies:
        drive(
            body,
            actors[body.actor],
            clock,
            engine.qpos,
            engine.qvel,
            engine.dof_armature,
            engine.qfrc_applied,
        )
        _load(body, actors[body.actor].vigour, clock, engine)
    return kept


@inner
def _mark_scripted(bodies: Records, actors: Records) -> None:
    for body in bodies:
        is_exact = body.strength == ANIMATED and actors[body.actor].vigour == 1
        body.is_scripted = is_exact and (body.parent < 0 or bodies[body.parent].is_scripted)


@inner
def _take(contact: Record, bodies: Records, first: int, second: int, distance: float) -> None:
    one, other = bodies[first], bodies[second]
    contact.first, contact.second, contact.is_limit = first, second, 0
    contact.gap = distance - one.rounding - other.rounding
    contact.friction, contact.bounce = min(one.friction, other.friction), max(one.bounce, other.bounce)
    contact.escape = ESCAPE * min(one.scale, other.scale) ** 0.5 * (0.4 if one.actor == other.actor else 1.0)
    put(contact.surface, ZERO)


@inner
def _is_alert(actor: Record, time: float) -> bool:
    """Not while it is getting up, or its own feet would fell it again."""
    return actor.hit_at < 0 or (
        actor.recovery > 0 and time > actor.hit_at + actor.recovery + 1.5 * _GETTING_UP
    )


@inner
def _judge(contact: Record, bodies: Records, actors: Records, clock: Record) -> None:
    body, other, step = bodies[contact.second], bodies[max(contact.first, 0)], clock.step
    place, normal, gap = vector(contact.place), vector(contact.normal), contact.gap
    is_scene = contact.first == SCENE
    velocity = minus(
        velocity_at(body, place), vector(contact.surface) if is_scene else velocity_at(other, place)
    )
    closing, brisk = -dot(velocity, normal), body.scale**0.5
    slip = along(velocity, normal, closing)
    is_hit = gap < closing * step
    # A blow elsewhere can set it closing within the step.
    spare = (
        brisk
        + (0.5 if contact.is_limit else 0.25) * actors[body.actor].pace
        + 0.5 * length(vector(contact.surface))
    )
    contact.is_idle = gap > (closing + spare + contact.friction * length(slip) * (1 - _COULOMB)) * step
    contact.is_idle |= (
        not (is_scene or contact.is_limit) and body.actor == other.actor and actors[body.actor].is_untangling
    )
    contact.parting = -gap / step if gap > 0 else min(-0.3 * gap / step, contact.escape)
    if is_hit and contact.bounce and closing > 0.3 * brisk:
        contact.parting = max(contact.parting, contact.bounce * closing)
    # MuJoCo's convex friction would lift a sliding body by this much (De Saxcé and Feng 1998).
    sliding = max(length(slip) - 3 * contact.friction * max(closing, 0.0) * is_hit - 0.1 * brisk, 0.0)
    contact.parting -= _COULOMB * contact.friction * sliding
    put(contact.slip, square_to(slip, normal))
    if not contact.is_limit and (is_scene or other.actor != body.actor):
        for each in (body, body if is_scene else other):
            actor = actors[each.actor]
            each.is_touching |= gap < 0.001 * each.scale
            if is_hit and 0 < actor.hardest_hit < closing and _is_alert(actor, clock.time):
                actor.hit_at, actor.vigour = clock.time, 0.0


@inner
def _load(body: Record, vigour: float, clock: Record, engine: Engine) -> None:
    """Air, pushes, pins, and the share of its weight that following takes off it."""
    centre = in_world(body, vector(body.centre))
    air = minus(vector(clock.wind), velocity_at(body, centre))
    drag = min(_AIR * body.frontage * length(air), 0.5 * body.mass / clock.step)
    force = along(vector(body.push), air, drag)
    store(
        engine.xfrc_applied,
        body.number,
        along(force, vector(clock.gravity), -body.mass * body.support * vigour),
    )
    if body.pinned:
        error = minus(between(row(body.pin, 0), row(body.pin, 1), clock.share), centre)
        closing = scaled(error, min(0.3, 2 * body.scale**0.5 * clock.step / (length(error) + 1e-30)))
        travel = along(closing, minus(row(body.pin, 1), row(body.pin, 0)), clock.step / clock.frame)
        put(engine.eq_data[body.pin_number, 3:], plus(centre, travel))


@kernel
def hand_over(
    contacts: Records,
    bodies: Records,
    geom_of_body: Integers,
    step: float,
    geoms: Integers,
    gaps: Floats,
    places: Floats,
    frames: Floats,
    dimensions: Integers,
    excluded: Integers,
    margins: Floats,
    frictions: Floats,
    springs: Floats,
    impedances: Floats,
    surfaces: Floats,
) -> None:
    for index in range(len(gaps)):
        contact = contacts[index]
        normal, slip = vector(contact.normal), vector(contact.slip)
        geoms[index, 0], geoms[index, 1] = geom_of_body[contact.first], geom_of_body[contact.second]
        gaps[index], margins[index], excluded[index] = -contact.parting * step, 0.0, contact.is_idle
        dimensions[index] = 3 if contact.friction > 1e-4 else 1
        store(places, index, vector(contact.place))
        for axis, direction in enumerate((normal, slip, cross(normal, slip))):
            put(frames[index, 3 * axis :], direction)
        frictions[index, 0] = frictions[index, 1] = max(contact.friction, 1e-4)
        surface = vector(contact.surface)
        surfaces[index, 0], surfaces[index, 1] = -dot(surface, slip), -dot(surface, cross(normal, slip))
        gaps[index] -= dot(surface, normal) * step
        # Bodies that start deep in each other may be jammed there, and must give way to the limits.
        is_between_bodies = contact.first != SCENE and not contact.is_limit
        depth = -contact.gap / bodies[contact.second].scale if is_between_bodies else 0.0
        hardness = HARDNESS - 0.6 * ramp(depth, 0.01, 0.05) ** 2
        impedances[index, 0] = impedances[index, 1] = hardness
        springs[index, 0], springs[index, 1] = -hardness / step**2, -hardness / step
