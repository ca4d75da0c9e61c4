"""The kernels that run in each step, between MuJoCo's kinematics and its solver.

`begin_step` runs before MuJoCo's collision detection, and `prepare_solve` after it. `bodies`, `actors` and
`clocks` are arrays of `Body`, `ActorState` and one `Clock`. An actor is a ragdoll or a prop, and its vigour
is the fraction of its strength that a knockdown has left.

Its Froude scale is the square root of its size over a person's, and multiplies speeds and times. A pin is an
equality constraint that holds a body to a target.
"""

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
from ...runtime.arrays import Floats, Integers, Records
from ...runtime.kernels import inline, kernel
from ..air import AIR_DENSITY
from ..collision.broadphase import MovingTriangles
from ..collision.scene_bvh import SceneBvh
from .actor import ANIMATED
from .collide_scene import collide_with_scene
from .contact_candidates import Hulls
from .contacts import GETTING_UP_TIME, fill_body_contact, prepare_contact
from .joints import add_limit_contacts, set_joint_forces, update_joint_state
from .sagging import remaining_grip, update_sagging
from .state import NEVER_HIT, SCENE, ActorState, Body, Clock, to_world, velocity_at

_HALF_AIR_DENSITY = 0.5 * AIR_DENSITY
_QUIET_SPEED = 0.6  # m/s of a person's fastest point
# A body that follows its animation loses grip, or its feet would stick where a hit left them.
_GRIP_LOSS, _MAX_GRIP_LOSS = 1.5, 0.9  # times its gravity compensation, and at most
_PIN_CORRECTION = 0.3  # the fraction of a pin's error that is undone in a step
_MAX_PIN_SPEED = 2  # m/s for a person, at which that is done


class MujocoArrays(NamedTuple):
    """Views of the arrays of mjModel and mjData that have these names, and two tables of our own."""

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
    geom_of_body: Integers  # The last, which SCENE indexes, stands for the scene.


@kernel
def read_states(bodies: Records, actors: Records, arrays: MujocoArrays) -> None:
    """Copy every body's pose and velocity from MuJoCo, and measure each actor's top speed."""
    for actor in actors:
        _read_actor(bodies, actor, arrays)


@inline
def _read_actor(bodies: Records, actor: ActorState, arrays: MujocoArrays) -> None:
    """Copy one actor's poses and velocities from MuJoCo, and measure its top speed.

    This is inlined because a call between kernels runs other code once cached, which rounds differently.
    """
    actor.top_speed = 0.0
    for body in bodies[actor.first_body : actor.end_body]:
        model, state = body.model, body.state
        position = load_row(arrays.xpos, model.mujoco_id)
        # cvel is an angular velocity, and then the velocity at the centre of mass of the whole tree.
        angular_velocity = load_row(arrays.cvel, model.mujoco_id)
        offset = subtract(position, load_row(arrays.subtree_com, arrays.body_rootid[model.mujoco_id]))
        store_vector(state.position, position)
        store_quaternion(state.rotation, load_quaternion(arrays.xquat[model.mujoco_id]))
        store_vector(state.angular_velocity, angular_velocity)
        velocity = add(load_vector(arrays.cvel[model.mujoco_id, 3:]), cross(angular_velocity, offset))
        store_vector(state.velocity, velocity)
        speed = length(velocity_at(body, to_world(body, load_vector(model.centre))))
        actor.top_speed = max(actor.top_speed, speed + length(angular_velocity) * model.bounding_radius)


@kernel
def begin_step(
    bodies: Records,
    actors: Records,
    clocks: Records,
    arrays: MujocoArrays,
    hulls: Hulls,
    static: SceneBvh,
    moving: MovingTriangles,
    body_contacts: Records,
) -> None:
    """Update the actors' and bodies' states, and list each body's contacts with the scene and its limits.

    `body_contacts` has a row for each body, of which `contact_count` are filled. `hulls` are the bodies'
    convex hulls, and `static` and `moving` are the scene's triangles.
    """
    clock = clocks[0]
    for actor in actors:
        _read_actor(bodies, actor, arrays)
        getting_up_for = clock.time - actor.hit_time - actor.recovery_time
        if actor.hit_time == NEVER_HIT:
            actor.vigour = 1.0
        else:
            actor.vigour = ramp(getting_up_for, 0.0, GETTING_UP_TIME) if actor.recovery_time else 0.0
        is_lively = actor.has_moving_joint and actor.top_speed > _QUIET_SPEED * actor.froude_scale
        actor.quiet_time = 0.0 if is_lively else actor.quiet_time + clock.dt
        # A limp ragdoll that is propped up on its limbs loses grip and is tipped, so that it falls.
        update_sagging(actor, bodies, clock.dt)
        actor.has_moving_joint = actor.is_untangling = 0
        for index in range(actor.first_body, actor.end_body):
            body = bodies[index]
            model, control, state = body.model, body.control, body.state
            grip = 1 + model.extra_grip
            grip_loss = min(_GRIP_LOSS * control.gravity_compensation * actor.vigour, _MAX_GRIP_LOSS)
            state.friction_scale = grip - grip_loss
            state.friction_scale *= remaining_grip(body, actor, bodies[actor.first_body])
            state.contact_count = collide_with_scene(
                bodies, index, actor.top_speed, clock, hulls, static, moving, body_contacts[index], 0
            )
            state.is_near = state.contact_count > 0
            state.is_touching = state.touches_soft_body
            if model.parent >= 0:
                update_joint_state(body, actor.vigour, clock, arrays.qpos)
                state.was_jammed |= bodies[model.parent].state.was_jammed
                actor.is_untangling |= state.is_returning
                state.contact_count = add_limit_contacts(
                    bodies, index, actor, clock.dt, body_contacts[index], state.contact_count
                )


@kernel
def prepare_solve(
    bodies: Records,
    actors: Records,
    clocks: Records,
    arrays: MujocoArrays,
    body_contacts: Records,
    contacts: Records,
    geom: Integers,
    dist: Floats,
    pos: Floats,
    frame: Floats,
) -> int:
    """Set the step's forces, and fill `contacts`. Return how many there are.

    First come all that MuJoCo found between bodies, whose fields are the last four arguments. Then come
    those of `body_contacts` that are active.
    """
    clock = clocks[0]
    count = len(dist)
    for index in range(count):
        first, second = arrays.body_of_geom[geom[index, 0]], arrays.body_of_geom[geom[index, 1]]
        fill_body_contact(contacts[index], bodies, first, second, dist[index])
        store_vector(contacts[index].position, load_row(pos, index))
        store_vector(contacts[index].normal, load_row(frame, index))
    for index in range(len(bodies)):
        for slot in range(bodies[index].state.contact_count):
            contacts[count] = body_contacts[index, slot]
            count += 1
    for index in range(count):
        # This sets `is_inactive` and the separation speed, and knocks down an actor that is hit hard.
        prepare_contact(contacts[index], bodies, actors, clock)

    # Forces come after the contacts, since a hit may have made an actor limp.
    for body in bodies:
        actor = actors[body.model.actor]
        is_exact = body.control.strength == ANIMATED and actor.vigour == 1
        body.state.is_kinematic = is_exact and (
            body.model.parent < 0 or bodies[body.model.parent].state.is_kinematic
        )
        set_joint_forces(
            body, actor, clock, arrays.qpos, arrays.qvel, arrays.dof_armature, arrays.qfrc_applied
        )
        _set_external_forces(body, actor.vigour, clock, arrays)

    # MuJoCo's own contacts keep their rows. Of ours, the inactive ones are dropped.
    kept = len(dist)
    for index in range(count):
        contact = contacts[index]
        is_first_fixed = contact.first == SCENE or bodies[contact.first].state.is_kinematic
        contact.is_inactive |= is_first_fixed and bodies[contact.second].state.is_kinematic
        if index >= len(dist) and not contact.is_inactive:
            contacts[kept] = contact
            kept += 1
    return kept


@inline
def _set_external_forces(body: Body, vigour: float, clock: Clock, arrays: MujocoArrays) -> None:
    """Write a body's air drag, pushes and gravity compensation to MuJoCo, and move its pin's target."""
    model, control = body.model, body.control
    centre = to_world(body, load_vector(model.centre))
    airflow = subtract(load_vector(control.wind), velocity_at(body, centre))
    # The cap keeps explicit drag stable on a very light body.
    drag = min(_HALF_AIR_DENSITY * model.drag_area * length(airflow), 0.5 * model.mass / clock.dt)
    force = add_scaled(load_vector(control.force), load_vector(control.impulse), 1 / clock.frame_dt)
    force = add_scaled(force, airflow, drag)
    store_row(
        arrays.xfrc_applied,
        model.mujoco_id,
        add_scaled(force, load_vector(clock.gravity), -model.mass * control.gravity_compensation * vigour),
    )
    if control.is_pinned and control.pin_body >= 0:
        store_vector(arrays.eq_data[model.pin_id, 3:], load_vector(control.pin_anchor))
    elif control.is_pinned:
        # It is pinned to the world, on a path from the start of this frame to its end.
        path = control.pin_positions
        error = subtract(lerp(load_row(path, 0), load_row(path, 1), clock.frame_fraction), centre)
        max_fraction = _MAX_PIN_SPEED * model.scale**0.5 * clock.dt / (length(error) + 1e-30)
        correction = scaled(error, min(_PIN_CORRECTION, max_fraction))
        travel = add_scaled(
            correction, subtract(load_row(path, 1), load_row(path, 0)), clock.dt / clock.frame_dt
        )
        store_vector(arrays.eq_data[model.pin_id, 3:], add(centre, travel))
