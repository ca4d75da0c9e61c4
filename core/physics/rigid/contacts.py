"""What the solver is to make of each contact.

A contact is given to it as the speed at which it may close in this step (Stewart and Trinkle 1996). So bodies
stop at a surface and not inside it, and an overlap is undone slowly, however deep it is.
"""

from ...geometry.vectors import (
    ZERO,
    add_scaled,
    cross,
    dot,
    length,
    load_vector,
    perpendicular,
    ramp,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Integers, Record, Records
from ...runtime.kernels import inline, kernel
from .collide_scene import ESCAPE
from .state import SCENE, UNHIT, velocity_at

HARDNESS = 0.997  # MuJoCo's impedance
GETTING_UP = 1.5  # seconds
_COULOMB = 0.9  # The share of the lift in sliding that is taken out. All of it would let a body sink.


@inline
def between_bodies(contact: Record, bodies: Records, first: int, second: int, distance: float) -> None:
    one, other = bodies[first], bodies[second]
    contact.first, contact.second, contact.is_limit = first, second, 0
    contact.gap = distance - one.rounding - other.rounding
    contact.friction, contact.bounce = min(one.friction, other.friction), max(one.bounce, other.bounce)
    contact.escape = ESCAPE * min(one.scale, other.scale) ** 0.5 * (0.4 if one.actor == other.actor else 1.0)
    store_vector(contact.surface, ZERO)


@inline
def _is_alert(actor: Record, time: float) -> bool:
    """Not while it is getting up, or its own feet would fell it again."""
    return actor.hit_at == UNHIT or (
        actor.recovery > 0 and time > actor.hit_at + actor.recovery + 1.5 * GETTING_UP
    )


@inline
def judge(contact: Record, bodies: Records, actors: Records, clock: Record) -> None:
    body, other, step = bodies[contact.second], bodies[max(contact.first, 0)], clock.step
    place, normal, gap = load_vector(contact.place), load_vector(contact.normal), contact.gap
    is_scene = contact.first == SCENE
    velocity = subtract(
        velocity_at(body, place), load_vector(contact.surface) if is_scene else velocity_at(other, place)
    )
    closing, brisk = -dot(velocity, normal), body.scale**0.5
    slip = add_scaled(velocity, normal, closing)
    is_hit = gap < closing * step
    # A blow elsewhere can set it closing within the step.
    spare = brisk + 0.3 * actors[body.actor].pace + 0.5 * length(load_vector(contact.surface))
    contact.is_idle = not contact.is_limit and gap > (closing + spare) * step
    if not (is_scene or contact.is_limit) and body.actor == other.actor:
        contact.is_idle |= actors[body.actor].is_untangling or (
            gap < -0.002 * body.scale and (body.was_jammed or other.was_jammed)
        )
    if not (is_scene or contact.is_limit):  # Limbs that are jammed together would twitch for ever.
        contact.escape *= 1 - ramp(
            min(actors[body.actor].quiet_for, actors[other.actor].quiet_for) / brisk, 0.5, 1.5
        )
    contact.parting = -gap / step if gap > 0 else min(-0.3 * gap / step, contact.escape)
    if is_hit and contact.bounce and closing > 0.3 * brisk:
        contact.parting = max(contact.parting, contact.bounce * closing)
    # MuJoCo's convex friction would lift a sliding body by this much (De Saxcé and Feng 1998).
    sliding = max(length(slip) - 4 * contact.friction * max(closing, 0.0) * is_hit - 0.1 * brisk, 0.0)
    contact.parting -= _COULOMB * contact.friction * sliding
    store_vector(contact.slip, perpendicular(slip, normal))
    if not contact.is_limit and (is_scene or other.actor != body.actor):
        for each in (body, body if is_scene else other):
            actor = actors[each.actor]
            each.is_touching |= gap < 0.001 * each.scale
            if is_hit and 0 < actor.hardest_hit < closing and _is_alert(actor, clock.time):
                actor.hit_at, actor.vigour = clock.time, 0.0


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
    friction_springs: Floats,
    adhesions: Floats,
    flexes: Integers,
) -> None:
    """Fill in MuJoCo's contacts, some of which are fresh memory."""
    for index in range(len(gaps)):
        contact = contacts[index]
        normal, slip = load_vector(contact.normal), load_vector(contact.slip)
        geoms[index, 0], geoms[index, 1] = geom_of_body[contact.first], geom_of_body[contact.second]
        gaps[index], margins[index], excluded[index] = -contact.parting * step, 0.0, contact.is_idle
        dimensions[index] = 3 if contact.friction > 1e-4 else 1
        store_row(places, index, load_vector(contact.place))
        for axis, direction in enumerate((normal, slip, cross(normal, slip))):
            store_vector(frames[index, 3 * axis :], direction)
        for axis in range(5):
            frictions[index, axis] = max(contact.friction, 1e-4)
        friction_springs[index, 0] = friction_springs[index, 1] = adhesions[index] = surfaces[index, 2] = 0.0
        flexes[index, 0] = flexes[index, 1] = -1
        surface = load_vector(contact.surface)
        surfaces[index, 0], surfaces[index, 1] = -dot(surface, slip), -dot(surface, cross(normal, slip))
        gaps[index] -= dot(surface, normal) * step
        # Bodies that start deep in each other may be jammed there, and must give way to the limits.
        is_between_bodies = contact.first != SCENE and not contact.is_limit
        depth = -contact.gap / bodies[contact.second].scale if is_between_bodies else 0.0
        hardness = HARDNESS - 0.6 * ramp(depth, 0.01, 0.05) ** 2
        for column, value in enumerate((hardness, hardness, 0.001, 0.5, 2.0)):
            impedances[index, column] = value
        springs[index, 0], springs[index, 1] = -hardness / step**2, -hardness / step
