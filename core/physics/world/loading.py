"""The kernels that pass rigid bodies to the soft solver as proxies, and the soft bodies' forces back.

A proxy is four nodes with a rigid body's mass and inertia, and an articulation is the proxies of one ragdoll
or prop. `bodies` and `actors` are the rigid solver's records, and `arrays` are the soft solver's.
"""

from typing import NamedTuple

from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Integers, Records
from ...runtime.kernels import inline, kernel
from ..rigid.contacts import BAUMGARTE, knock_down_if_hard
from ..rigid.state import SCENE
from ..soft.collide_rigid import update_pose
from ..soft.contacts import CONTACT_MARGIN
from ..soft.proxies import (
    PROXY_NODES,
    TETRAHEDRON,
    Articulation,
    Proxy,
    ProxyArrays,
    add_proxy_point,
    twist_of,
)
from ..soft.state import SoftArrays, effective_inverse_mass, interpolate, span

_KINEMATIC_MASS = 1e4  # times its own, for a body that nothing can push
_WAKING_SPEED = 0.01  # bounding radii a second
_NEAR_FACTOR = 2.0  # on how far the two sides can go in an interval, since they may speed up
_RESTING_GAP = 0.03  # bounding radii
_MAX_PILE = 3  # bodies
_MIN_PILE_COSINE = 0.8  # between the normals under and on a body that bears another
_HYSTERESIS_SPEED = 0.1  # m/s, below which internal friction fades out
_MAX_HYSTERESIS = 0.3  # the fraction of a speed that it may take away in an interval
_TOUCHING_ACCELERATION = 0.5  # m/s² of a body, from soft bodies
_KNOCKDOWN_ACCELERATION = 20.0  # m/s² of its whole actor. A flag that it runs into gives far less.


class MujocoState(NamedTuple):
    """Views of the arrays of mjModel and mjData that have these names."""

    body_mass: Floats
    xipos: Floats
    ximat: Floats
    subtree_com: Floats
    body_rootid: Integers
    qvel: Floats
    qacc_smooth: Floats


@kernel
def load_proxies(
    arrays: SoftArrays, rigid: ProxyArrays, bodies: Records, state: MujocoState, horizon: float
) -> float:
    """Put each proxy where its body is, with the acceleration that it has before any contact.

    Those that may reach a soft body within `horizon` seconds are marked as near. Return their top speed.
    """
    rigid.elapsed[0] = 0.0
    top_speed = 0.0
    for articulation in rigid.articulations:
        articulation.is_near = articulation.is_tied
        articulation.is_airborne = 1
        speed = 0.0
        for index in range(*span(articulation.proxies)):
            proxy, body, sphere = rigid.proxies[index], bodies[index], rigid.spheres[index]
            proxy.is_present = not body.state.is_stowed
            proxy.is_kinematic = body.state.is_kinematic
            articulation.is_airborne &= not (
                proxy.is_kinematic or body.control.is_pinned or body.state.is_severed
            )
            _place_nodes(arrays, rigid, proxy, state, body.model.mujoco_id)
            update_pose(arrays, proxy, _NEAR_FACTOR * horizon)
            is_moving = proxy.is_present and proxy.speed > _WAKING_SPEED * proxy.bounding_radius
            store_vector(sphere.position, load_vector(proxy.centre))
            store_vector(sphere.velocity, (proxy.speed, 0.0, 0.0))
            sphere.radius = proxy.bounding_radius if is_moving else -1e300
            if proxy.is_present:
                speed = max(speed, proxy.speed)
                articulation.is_near |= _may_reach_soft_body(arrays, proxy, is_moving, horizon)
        store_vector(articulation.start_centre, _mass_weighted_mean(rigid, articulation, arrays.positions))
        store_vector(articulation.start_velocity, _mass_weighted_mean(rigid, articulation, arrays.velocities))
        top_speed = max(top_speed, speed * articulation.is_near)
    return top_speed


@inline
def _mass_weighted_mean(rigid: ProxyArrays, articulation: Articulation, values: Floats) -> Vector:
    """Return the position or velocity of an articulation's centre of mass, given those of the nodes."""
    total, mass = ZERO, 0.0
    for index in range(*span(articulation.proxies)):
        proxy = rigid.proxies[index]
        for node in range(proxy.first_node, proxy.first_node + PROXY_NODES):
            total = add_scaled(total, load_row(values, node), proxy.node_mass)
            mass += proxy.node_mass
    return scaled(total, 1 / mass)


@inline
def _place_nodes(arrays: SoftArrays, rigid: ProxyArrays, proxy: Proxy, state: MujocoState, body: int) -> None:
    """Give a proxy's nodes the mass and motion of MuJoCo's `body`, and clear the proxy's impulses."""
    origin = load_row(state.subtree_com, state.body_rootid[body])
    angular_velocity, velocity = twist_of(rigid, proxy, state.qvel)
    angular_acceleration, acceleration = twist_of(rigid, proxy, state.qacc_smooth)
    proxy.node_mass = state.body_mass[body] / PROXY_NODES * (_KINEMATIC_MASS if proxy.is_kinematic else 1.0)
    proxy.impact_speed = proxy.loss_factor = 0.0
    store_vector(proxy.origin, origin)
    store_vector(proxy.support, ZERO)
    store_vector(proxy.impulse, ZERO)
    store_vector(proxy.angular_impulse, ZERO)
    for slot in range(PROXY_NODES):
        x, y, z = TETRAHEDRON[slot]
        local = x * proxy.spread[0], y * proxy.spread[1], z * proxy.spread[2]
        matrix = state.ximat[body]
        offset = (
            dot(load_vector(matrix), local),
            dot(load_vector(matrix[3:]), local),
            dot(load_vector(matrix[6:]), local),
        )
        arm = add(subtract(load_row(state.xipos, body), origin), offset)
        node = proxy.first_node + slot
        store_row(proxy.arms, slot, arm)
        store_row(arrays.positions, node, add(origin, arm))
        store_row(arrays.velocities, node, add(velocity, cross(angular_velocity, arm)))
        store_row(arrays.accelerations, node, add(acceleration, cross(angular_acceleration, arm)))
        arrays.inverse_masses[node] = 1 / proxy.node_mass


@inline
def _may_reach_soft_body(arrays: SoftArrays, proxy: Proxy, is_moving: bool, horizon: float) -> bool:
    """Return whether a proxy's box meets a soft body's, once that is grown by what the body may travel."""
    for body in arrays.bodies:
        if body.state.is_asleep and not is_moving:
            continue
        reach = CONTACT_MARGIN * body.cell_size + _NEAR_FACTOR * horizon * body.state.top_speed
        is_apart = False
        for axis in range(3):
            is_apart |= proxy.box[axis] - reach > body.state.box[axis + 3]
            is_apart |= proxy.box[axis + 3] + reach < body.state.box[axis]
        if not is_apart:
            return True
    return False


@kernel
def load_contacts(arrays: SoftArrays, rigid: ProxyArrays, contacts: Records, dt: float) -> None:
    """Give the near proxies the rigid solver's `contacts`, so that a floor bears what presses on them.

    An articulation that touches a near one becomes near too. `dt` is the rigid solver's step in seconds.
    """
    has_spread = True
    while has_spread:
        has_spread = False
        for contact in contacts:
            if contact.first != SCENE and not contact.is_inactive:
                one = rigid.articulations[rigid.proxies[contact.first].articulation]
                other = rigid.articulations[rigid.proxies[contact.second].articulation]
                has_spread |= one.is_near != other.is_near
                one.is_near = other.is_near = one.is_near | other.is_near
    count = 0
    for contact in contacts:
        if contact.is_inactive or not rigid.articulations[rigid.proxies[contact.second].articulation].is_near:
            continue
        own = rigid.proxies[contact.second].articulation
        other = own if contact.first == SCENE else rigid.proxies[contact.first].articulation
        if contact.first == SCENE or other != own:
            rigid.articulations[own].is_airborne = rigid.articulations[other].is_airborne = 0
        copy = rigid.contacts[count]
        count += 1
        copy.count = 0
        add_proxy_point(copy, rigid.proxies[contact.second], load_vector(contact.position), 1.0)
        if contact.first != SCENE:
            add_proxy_point(copy, rigid.proxies[contact.first], load_vector(contact.position), -1.0)
        copy.effective_mass = 1 / effective_inverse_mass(arrays.inverse_masses, copy, copy.count)
        copy.gap = contact.gap
        copy.friction = contact.friction
        copy.depenetration_speed = clamp(-BAUMGARTE * contact.gap / dt, 0.0, contact.depenetration_speed)
        store_vector(copy.normal, load_vector(contact.normal))
        store_vector(copy.collider_velocity, load_vector(contact.surface_velocity))
        store_vector(copy.start, interpolate(arrays.positions, copy, copy.count))
        store_vector(copy.anchor, ZERO)
    rigid.contact_count[0] = count
    _find_supports(rigid, contacts)


@inline
def _find_supports(rigid: ProxyArrays, contacts: Records) -> None:
    """Give each proxy that rests on the scene, or on a pile that does, the normal of what it rests on."""
    for _ in range(_MAX_PILE):
        for contact in contacts:
            upper, lower = rigid.proxies[contact.second], rigid.proxies[max(contact.first, 0)]
            if contact.is_limit or contact.is_inactive or contact.gap > _RESTING_GAP * upper.bounding_radius:
                continue
            normal = load_vector(contact.normal)
            if contact.first == SCENE or dot(load_vector(lower.support), normal) > _MIN_PILE_COSINE:
                store_vector(upper.support, normal)
            elif dot(load_vector(upper.support), normal) < -_MIN_PILE_COSINE:
                store_vector(lower.support, scaled(normal, -1.0))
    for proxy in rigid.proxies:
        if rigid.articulations[proxy.articulation].is_tied:  # Pushing its own flag away would pull it along.
            store_vector(proxy.support, ZERO)


@kernel
def unload_wrenches(
    arrays: SoftArrays, rigid: ProxyArrays, bodies: Records, actors: Records, time: float, wrenches: Floats
) -> bool:
    """Write each body's mean force and torque in the interval to `wrenches`, as rows of xfrc_applied.

    Return whether there are any. An actor that a soft body hits hard is knocked down at `time`.
    """
    duration = rigid.elapsed[0]
    is_any = False
    for index in range(len(bodies)):
        proxy, body = rigid.proxies[index], bodies[index]
        force = scaled(load_vector(proxy.impulse), 1 / duration)
        arm = ZERO  # from the proxy's origin to its centre of mass
        for slot in range(PROXY_NODES):
            arm = add_scaled(arm, load_row(proxy.arms, slot), 1 / PROXY_NODES)
        torque = subtract(scaled(load_vector(proxy.angular_impulse), 1 / duration), cross(arm, force))
        if proxy.loss_factor and length(force):
            force = add_scaled(force, _hysteresis(arrays, proxy), 1 / duration)
        is_free = 1.0 - proxy.is_kinematic
        store_row(wrenches, body.model.mujoco_id, scaled(force, is_free))
        store_vector(wrenches[body.model.mujoco_id, 3:], scaled(torque, is_free))
        is_any |= length(force) + length(torque) > 0
        body.state.touches_soft_body = length(force) > _TOUCHING_ACCELERATION * body.model.mass
        actor = actors[body.model.actor]
        if length(force) > _KNOCKDOWN_ACCELERATION * bodies[actor.first_body].model.subtree_mass:
            knock_down_if_hard(actor, proxy.impact_speed, time)
    return is_any


@inline
def _hysteresis(arrays: SoftArrays, proxy: Proxy) -> Vector:
    """Return the impulse that a jelly's internal friction adds on a proxy, and give the jelly the opposite.

    Its viscosity is set for its own quick wobble, and would hardly damp a heavy load that bobs on it.
    """
    mass = 0.0
    momentum = velocity = ZERO
    for node in range(*span(proxy.soft_nodes)):
        mass += arrays.nodes[node].mass
        momentum = add_scaled(momentum, load_row(arrays.velocities, node), arrays.nodes[node].mass)
    for node in range(proxy.first_node, proxy.first_node + PROXY_NODES):
        velocity = add_scaled(velocity, load_row(arrays.velocities, node), 1 / PROXY_NODES)
    direction = normalized(load_vector(proxy.impulse))
    speed = dot(add_scaled(velocity, momentum, -1 / mass), direction)  # at which they part
    friction = proxy.loss_factor * length(load_vector(proxy.impulse))
    reduced_mass = 1 / (1 / mass + 1 / (PROXY_NODES * proxy.node_mass))
    damping = min(friction / max(abs(speed), _HYSTERESIS_SPEED), _MAX_HYSTERESIS * reduced_mass)
    impulse = scaled(direction, -damping * speed)
    for node in range(*span(proxy.soft_nodes)):
        store_row(arrays.velocities, node, add_scaled(load_row(arrays.velocities, node), impulse, -1 / mass))
    return impulse


@kernel
def correct_drift(arrays: SoftArrays, rigid: ProxyArrays, bodies: Records, qpos: Floats, steps: int) -> None:
    """Shift each actor that only soft bodies bear, so that `steps` rigid steps end where its proxies did.

    The rigid solver moves a body at its final velocity for a whole step. That would take it away from a soft
    body that has just stopped it, and most of a bounce would be lost.
    """
    for articulation in rigid.articulations:
        first, last = span(articulation.proxies)
        is_touching = 0
        for index in range(first, last):
            is_touching |= bodies[index].state.touches_soft_body
        if is_touching and articulation.is_airborne:
            end_velocity = _mass_weighted_mean(rigid, articulation, arrays.velocities)
            velocity = lerp(load_vector(articulation.start_velocity), end_velocity, (steps + 1) / (2 * steps))
            stepped = add_scaled(load_vector(articulation.start_centre), velocity, rigid.elapsed[0])
            drift = subtract(_mass_weighted_mean(rigid, articulation, arrays.positions), stepped)
            root = qpos[bodies[first].model.qpos_address :]
            store_vector(root, add(load_vector(root), drift))
