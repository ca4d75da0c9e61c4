"""Turning contacts into constraints for MuJoCo's solver.

A contact is given to it as the speed at which it may close in this step (Stewart and Trinkle 1996). So bodies
stop at a surface and not inside it, and an overlap is undone slowly, however deep it is. A contact's normal
points from its first body to its second, and its gap is negative in an overlap.

The first body may be `SCENE`. A joint's limit is solved as a contact too, between the joint's two bodies, and
is marked `is_limit`. An actor is a character or a prop, made of bodies. Its `scale` is its size over a
person's. A knockdown makes it limp, by setting its `vigour` (the factor on its strength) to 0.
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
from ...runtime.arrays import Floats, Integers, Records
from ...runtime.kernels import inline, kernel
from .collide_scene import DEPENETRATION_SPEED
from .state import NEVER_HIT, SCENE, ActorState, Clock, Contact, velocity_at

# These are for scale 1. Lengths grow with the scale, and times and speeds with its square root.
IMPEDANCE = 0.997  # MuJoCo's measure of how hard a constraint is, from 0 to 1
BAUMGARTE = 0.3  # the fraction of an overlap that is undone in one step
GETTING_UP_TIME = 1.5  # s, over which strength returns after a knockdown
_IMMUNE_TIME = 1.5 * GETTING_UP_TIME  # s. Its own footfalls would knock it down again as it gets up.
_TOUCHING_GAP = 0.001  # m
_MIN_BOUNCE_SPEED = 0.3  # m/s
_MIN_FRICTION = 1e-4
_FRICTION_COEFFICIENTS = 5  # in an mjContact: two for sliding, one for spinning and two for rolling
# How fast a blow elsewhere may set a contact closing, over the speed of the actor's fastest point
_SPARE_PER_TOP_SPEED = 0.3

_SELF_DEPENETRATION = 0.4  # a factor on DEPENETRATION_SPEED between two limbs of one actor
_JAMMED_DEPTH = 0.002  # m, beyond which a limb that has been jammed passes through its own actor
_QUIET_START, _QUIET_END = 0.5, 1.5  # s of stillness, over which overlaps between bodies cease to be undone
_SOFT_START, _SOFT_END = 0.01, 0.05  # m of overlap between bodies, over which a contact softens
_MAX_SOFTENING = 0.6  # taken off the impedance
_IMPEDANCE_WIDTH, _IMPEDANCE_MIDPOINT, _IMPEDANCE_POWER = 0.001, 0.5, 2.0  # MuJoCo's defaults for solimp

_LIFT_CORRECTION = 0.9  # the fraction of the lift in sliding that is taken out; all would let a body sink
_MIN_SLIDING_SPEED = 0.1  # m/s
_IMPACT_BRAKING = 4  # An impact slows the sliding by about this * friction * the closing speed.


@inline
def fill_body_contact(contact: Contact, bodies: Records, first: int, second: int, distance: float) -> None:
    """Fill in a contact that MuJoCo found between two bodies, whose geoms are `distance` metres apart.

    Its position and normal are left as they are. A geom is smaller all round than its body, by its `margin`.
    """
    one, other = bodies[first].model, bodies[second].model
    contact.first, contact.second = first, second
    contact.is_limit = 0
    contact.gap = distance - one.margin - other.margin
    contact.friction = min(one.friction, other.friction)
    contact.restitution = max(one.restitution, other.restitution)
    contact.depenetration_speed = (
        DEPENETRATION_SPEED
        * min(one.scale, other.scale) ** 0.5
        * (_SELF_DEPENETRATION if one.actor == other.actor else 1.0)
    )
    store_vector(contact.surface_velocity, ZERO)


@inline
def knock_down_if_hard(actor: ActorState, closing_speed: float, time: float) -> None:
    """Make an actor limp if it is hit fast enough, unless it is down already or is still getting up."""
    is_up = actor.hit_time == NEVER_HIT or (
        actor.recovery_time > 0 and time > actor.hit_time + actor.recovery_time + _IMMUNE_TIME
    )
    if is_up and 0 < actor.knockdown_speed < closing_speed:
        actor.hit_time = time
        actor.vigour = 0.0


@inline
def prepare_contact(contact: Contact, bodies: Records, actors: Records, clock: Clock) -> None:
    """Set the contact's tangent, separation speed and whether it is active.

    Also mark its bodies as touching, and knock down an actor that is hit hard enough. The separation speed is
    the least that the solver must give it, and a negative one lets a gap close.
    """
    body = bodies[contact.second]
    other = bodies[max(contact.first, 0)]  # unused if the first is the scene
    dt = clock.dt
    position = load_vector(contact.position)
    normal = load_vector(contact.normal)
    gap = contact.gap
    is_scene = contact.first == SCENE
    velocity = subtract(
        velocity_at(body, position),
        load_vector(contact.surface_velocity) if is_scene else velocity_at(other, position),
    )
    closing_speed = -dot(velocity, normal)
    froude_scale = body.model.scale**0.5  # the factor on a person's speeds and times
    slip = add_scaled(velocity, normal, closing_speed)
    is_hit = gap < closing_speed * dt

    # It is left out of the solve if it cannot close in this step, or would keep an actor's limbs tangled.
    # An actor is untangling while a joint returns from far outside its limit, and a limb was jammed if it had
    # been caught behind another.
    spare_speed = (
        froude_scale  # times 1 m/s
        + _SPARE_PER_TOP_SPEED * actors[body.model.actor].top_speed
        + 0.5 * length(load_vector(contact.surface_velocity))
    )
    contact.is_inactive = not contact.is_limit and gap > (closing_speed + spare_speed) * dt
    if not (is_scene or contact.is_limit) and body.model.actor == other.model.actor:
        contact.is_inactive |= actors[body.model.actor].is_untangling or (
            gap < -_JAMMED_DEPTH * body.model.scale and (body.state.was_jammed or other.state.was_jammed)
        )

    if not (is_scene or contact.is_limit):  # Limbs that are jammed together would twitch for ever.
        quiet_time = min(actors[body.model.actor].quiet_time, actors[other.model.actor].quiet_time)
        contact.depenetration_speed *= 1 - ramp(quiet_time / froude_scale, _QUIET_START, _QUIET_END)
    contact.separation_speed = (
        -gap / dt if gap > 0 else min(-BAUMGARTE * gap / dt, contact.depenetration_speed)
    )
    if is_hit and contact.restitution and closing_speed > _MIN_BOUNCE_SPEED * froude_scale:
        contact.separation_speed = max(contact.separation_speed, contact.restitution * closing_speed)
    # MuJoCo's convex friction would lift a sliding body by friction times speed (De Saxcé and Feng 1998).
    sliding_speed = max(
        length(slip)
        - _IMPACT_BRAKING * contact.friction * max(closing_speed, 0.0) * is_hit
        - _MIN_SLIDING_SPEED * froude_scale,
        0.0,
    )
    contact.separation_speed -= _LIFT_CORRECTION * contact.friction * sliding_speed
    store_vector(contact.tangent, perpendicular(slip, normal))

    if not contact.is_limit and (is_scene or other.model.actor != body.model.actor):
        for touching in (body, body if is_scene else other):
            touching.state.is_touching |= gap < _TOUCHING_GAP * touching.model.scale
            if is_hit:
                knock_down_if_hard(actors[touching.model.actor], closing_speed, clock.time)


@kernel
def write_mujoco_contacts(
    contacts: Records,
    bodies: Records,
    geom_of_body: Integers,
    dt: float,
    geom: Integers,
    dist: Floats,
    pos: Floats,
    frame: Floats,
    dim: Integers,
    exclude: Integers,
    includemargin: Floats,
    friction: Floats,
    solref: Floats,
    solimp: Floats,
    surfacevel: Floats,
    solreffriction: Floats,
    adhesion: Floats,
    flex: Integers,
) -> None:
    """Copy `contacts` into MuJoCo's. The arrays from `geom` on are the fields of mjContact of those names.

    They are all written, since some rows are uninitialised memory. `geom_of_body` has one more entry than
    there are bodies, for `SCENE`, which is -1.
    """
    for index in range(len(dist)):
        contact = contacts[index]
        normal, tangent = load_vector(contact.normal), load_vector(contact.tangent)
        geom[index, 0], geom[index, 1] = geom_of_body[contact.first], geom_of_body[contact.second]
        dist[index] = -contact.separation_speed * dt
        includemargin[index] = 0.0
        exclude[index] = contact.is_inactive
        dim[index] = 3 if contact.friction > _MIN_FRICTION else 1  # 1 is frictionless.
        store_row(pos, index, load_vector(contact.position))
        for axis, direction in enumerate((normal, tangent, cross(normal, tangent))):
            store_vector(frame[index, 3 * axis :], direction)
        for axis in range(_FRICTION_COEFFICIENTS):
            friction[index, axis] = max(contact.friction, _MIN_FRICTION)
        solreffriction[index, 0] = solreffriction[index, 1] = adhesion[index] = surfacevel[index, 2] = 0.0
        flex[index, 0] = flex[index, 1] = -1
        surface_velocity = load_vector(contact.surface_velocity)
        surfacevel[index, 0] = -dot(surface_velocity, tangent)
        surfacevel[index, 1] = -dot(surface_velocity, cross(normal, tangent))
        dist[index] -= dot(surface_velocity, normal) * dt
        # Bodies that start deep in each other may be jammed there, and must give way to the limits.
        is_between_bodies = contact.first != SCENE and not contact.is_limit
        depth = -contact.gap / bodies[contact.second].model.scale if is_between_bodies else 0.0
        impedance = IMPEDANCE - _MAX_SOFTENING * ramp(depth, _SOFT_START, _SOFT_END) ** 2
        curve = impedance, impedance, _IMPEDANCE_WIDTH, _IMPEDANCE_MIDPOINT, _IMPEDANCE_POWER
        for column, value in enumerate(curve):
            solimp[index, column] = value
        # A negative solref is a stiffness and a damping. These undo `dist` in exactly one step.
        solref[index, 0] = -impedance / dt**2
        solref[index, 1] = -impedance / dt
