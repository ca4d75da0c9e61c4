"""The XPBD substeps between two collision searches, with one solver pass each (Macklin and others 2019).

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. A piece is a connected part of
a cage, or a tentacle. Edges join the nodes of a cloth, a rope or a tentacle, and links root and stiffen a
tentacle. A probe is a point of the surface, as a weighted sum of four nodes, and a pin holds a probe to a
moving target.
"""

from math import exp, isfinite

from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    scaled,
    store_row,
    store_vector,
    subtract,
    weighted_sum,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from .edges import solve_edge
from .neo_hookean import cofactors, contract, solve_cell, yield_plastically
from .proxies import (
    PROXY_NODES,
    ProxyArrays,
    integrate_proxies,
    project_proxies,
    sum_impulses,
    update_proxy_velocities,
)
from .state import (
    Body,
    Contact,
    Link,
    Piece,
    Pin,
    SoftArrays,
    apply_impulse,
    effective_inverse_mass,
    interpolate,
    push_node,
    span,
)
from .water import contraction_at

_LINK_NODES = 5  # in a link's weighted sum
_MAX_PASSES = 4  # over contacts and rigid pins, in a substep
_SLACK_RECOVERY = 15.0  # 1/s
_PIN_DAMPING_RATIO = 0.4
_INERTIA_REGULARIZATION = 1e-9  # A straight tentacle has no inertia about its own axis.


@kernel
def run_substeps(
    arrays: SoftArrays,
    rigid: ProxyArrays,
    fresh_contacts: Records,
    contacts: Records,
    pins: Records,
    scratch: Floats,
    dt: float,
    first: int,
    last: int,
    count: int,
) -> None:
    """Run the substeps from `first` up to `last`, for the bodies that cross the interval in `count` of `dt`.

    `contacts` were found at the start of the interval, and `fresh_contacts` just now. `scratch` is
    (2, nodes, 3).
    """
    positions = arrays.positions
    velocities = arrays.velocities
    previous = scratch[0]
    predicted = scratch[1]
    is_tied = False
    for articulation in rigid.articulations:
        is_tied |= articulation.is_tied > 0
    pin_passes = 1
    for pin in pins:
        if arrays.probes[pin.probe].weights[0] < 1:  # A jelly's pins share nodes, and undo each other too.
            pin_passes = _MAX_PASSES
        if pin.carrier and not (first or pin.angular_frequency):
            slack = interpolate(positions, arrays.probes[pin.probe], 4)
            for slot in range(PROXY_NODES):
                slack = add_scaled(slack, load_row(positions, pin.carrier + slot), -pin.carrier_weights[slot])
            store_vector(pin.slack, slack)
    for substep in range(first + 1, last + 1):
        for body in arrays.bodies:
            if body.state.substeps != count:
                continue
            if body.cells[1] > body.cells[0]:
                _integrate(arrays, body, previous, predicted, dt)
            else:
                _integrate_freely(arrays, body, previous, dt)
            for index in range(*span(body.links)):
                _solve_link(positions, arrays.inverse_masses, arrays.links[index], dt)
            buckling_strain = body.buckling_strain
            for edge in arrays.edges[body.edges[0] : body.edges[1]]:
                solve_edge(positions, edge, buckling_strain)
        integrate_proxies(rigid, positions, velocities, arrays.accelerations, previous, dt)
        # Under a heavy load, contacts that share a node undo each other and need more than one pass.
        for _ in range(_MAX_PASSES):
            is_converged = True
            for contact in fresh_contacts:
                depth = _solve_contact(positions, arrays.inverse_masses, contact, (substep - first) * dt)
                is_converged &= depth < contact.tolerance
            for contact in contacts:
                depth = _solve_contact(positions, arrays.inverse_masses, contact, substep * dt)
                is_converged &= depth < contact.tolerance
            if len(contacts) or not is_tied:
                _settle_proxies(arrays, rigid, dt)
            if is_converged:
                break
        if rigid.contact_count[0]:
            for contact in contacts:
                if contact.grounded_count:
                    _push_off_grounded(positions, arrays.inverse_masses, contact, substep * dt)
        for repeat in range(pin_passes):  # A spring acts only once.
            for pin in pins:
                if not (repeat and pin.angular_frequency):
                    _solve_pin(arrays, pin, previous, dt, substep / count, 1 / count)
            if is_tied:
                _settle_proxies(arrays, rigid, dt)
        update_proxy_velocities(rigid, positions, velocities, previous, dt)
        for body in arrays.bodies:
            if body.state.substeps != count:
                continue
            for node in range(*span(body.nodes)):
                displacement = subtract(load_row(positions, node), load_row(previous, node))
                store_row(velocities, node, scaled(displacement, 1 / dt))


@inline
def _settle_proxies(arrays: SoftArrays, rigid: ProxyArrays, dt: float) -> None:
    """Sum what soft bodies have done to the proxies, and then enforce their own contacts and joints."""
    sum_impulses(rigid, arrays.positions, dt)
    for contact in rigid.contacts[: rigid.contact_count[0]]:
        _solve_contact(arrays.positions, arrays.inverse_masses, contact, rigid.elapsed[0])
    project_proxies(rigid, arrays.positions)


@inline
def _integrate_freely(arrays: SoftArrays, body: Body, previous: Floats, dt: float) -> None:
    """Move a body's nodes by their velocities and accelerations. `previous` gets their start."""
    for node in range(*span(body.nodes)):
        position = load_row(arrays.positions, node)
        velocity = add_scaled(load_row(arrays.velocities, node), load_row(arrays.accelerations, node), dt)
        store_row(previous, node, position)
        store_row(arrays.positions, node, add_scaled(position, velocity, dt))


@inline
def _integrate(arrays: SoftArrays, body: Body, previous: Floats, predicted: Floats, dt: float) -> None:
    """Move a body's nodes by their velocities and by its cells' elasticity. `previous` gets their start.

    Kelvin-Voigt damping costs nothing extra: the cells are solved where the nodes will be `viscosity` seconds
    after the substep, leaving out rigid rotation, and the correction is then scaled back. `predicted` is
    scratch space for those positions.
    """
    positions = arrays.positions
    velocities = arrays.velocities
    viscosity = body.viscosity
    if body.yield_strain:
        for index in range(*span(body.cells)):
            cell = arrays.cells[index]
            shape = arrays.cell_shapes[index]
            yield_plastically(positions, cell, shape, body.yield_strain, body.keeps_volume > 0)
    for index in range(*span(body.pieces)):
        piece = arrays.pieces[index]
        angular_velocity = load_vector(piece.angular_velocity)
        centre = load_vector(piece.centre)
        for node in range(*span(piece.nodes)):
            position = load_row(positions, node)
            velocity = add_scaled(load_row(velocities, node), load_row(arrays.accelerations, node), dt)
            store_row(previous, node, position)
            store_row(velocities, node, velocity)
            unrotated = subtract(velocity, cross(angular_velocity, subtract(position, centre)))
            prediction = add_scaled(add_scaled(position, velocity, dt), unrotated, viscosity)
            store_row(positions, node, prediction)
            store_row(predicted, node, prediction)
    inverse_dt_squared = 1 / (dt * (dt + viscosity))
    fraction = dt / (dt + viscosity)
    for index in range(*span(body.cells)):
        solve_cell(positions, arrays.inverse_masses, arrays.cells[index], inverse_dt_squared)
    for node in range(*span(body.nodes)):
        unconstrained = add_scaled(load_row(previous, node), load_row(velocities, node), dt)
        correction = subtract(load_row(positions, node), load_row(predicted, node))
        store_row(positions, node, add_scaled(unconstrained, correction, fraction))


@inline
def _solve_link(positions: Floats, inverse_masses: Floats, link: Link, dt: float) -> None:
    """Move a link's nodes by one XPBD projection towards its rest length."""
    offset = interpolate(positions, link, _LINK_NODES)
    distance = length(offset) + 1e-30
    multiplier = (link.rest_length - distance) / (
        effective_inverse_mass(inverse_masses, link, _LINK_NODES) + link.compliance / dt**2
    )
    apply_impulse(positions, inverse_masses, link, _LINK_NODES, scaled(offset, multiplier / distance))


@inline
def _measure_contact(positions: Floats, contact: Contact, elapsed: float) -> tuple[Vector, float]:
    """Return how a contact's two sides have moved apart in `elapsed` seconds, and how deep it is now."""
    moved = subtract(interpolate(positions, contact, contact.count), load_vector(contact.start))
    moved = add_scaled(moved, load_vector(contact.collider_velocity), -elapsed)
    allowed = max(contact.gap, -contact.depenetration_speed * elapsed)
    return moved, -dot(moved, load_vector(contact.normal)) - allowed


@inline
def _push_off_grounded(positions: Floats, inverse_masses: Floats, contact: Contact, elapsed: float) -> None:
    """Undo what is left of a contact's depth by moving only the soft body (Guendelman and others 2003).

    A light prop cannot pass the weight of a heavy jelly on to the floor in a few passes, and would sink in.
    """
    depth = _measure_contact(positions, contact, elapsed)[1]
    if depth > 0:
        count = contact.count - contact.grounded_count
        impulse = depth / effective_inverse_mass(inverse_masses, contact, count)
        apply_impulse(positions, inverse_masses, contact, count, scaled(load_vector(contact.normal), impulse))


@inline
def _solve_contact(positions: Floats, inverse_masses: Floats, contact: Contact, elapsed: float) -> float:
    """Project a contact with Coulomb friction, `elapsed` seconds after it was found, and return its depth."""
    normal = load_vector(contact.normal)
    moved, depth = _measure_contact(positions, contact, elapsed)
    if depth <= 0:
        store_vector(contact.anchor, moved)
        return depth
    slip = subtract(moved, load_vector(contact.anchor))
    slip = add_scaled(slip, normal, -dot(slip, normal))
    stopped_fraction = min(contact.friction * depth / (length(slip) + 1e-30), 1.0)
    store_vector(contact.anchor, add_scaled(moved, slip, -stopped_fraction))
    impulse = scaled(add_scaled(scaled(normal, depth), slip, -stopped_fraction), contact.effective_mass)
    apply_impulse(positions, inverse_masses, contact, contact.count, impulse)
    return depth


@inline
def _solve_pin(
    arrays: SoftArrays, pin: Pin, previous: Floats, dt: float, fraction: float, fraction_per_substep: float
) -> None:
    """Pull a probe to its target, which is `fraction` of the way along its path, rigidly or by a spring.

    The target moves by `fraction_per_substep` of its path in each substep. `previous` has the nodes'
    positions at the start of this one. A pin that is tied to a rigid body has a point of that as its
    target, and pulls it back.
    """
    probe = arrays.probes[pin.probe]
    position = interpolate(arrays.positions, probe, 4)
    inverse_mass = effective_inverse_mass(arrays.inverse_masses, probe, 4)
    path = subtract(load_vector(pin.end), load_vector(pin.start))
    target = add_scaled(load_vector(pin.start), path, fraction)
    travel = scaled(path, fraction_per_substep)
    carrier_nodes = PROXY_NODES if pin.carrier else 0
    if pin.carrier:
        # The rigid solver leaves a body a little off its proxy. To undo that at once would add energy.
        elapsed = dt * fraction / fraction_per_substep
        target, travel = scaled(load_vector(pin.slack), max(1 - _SLACK_RECOVERY * elapsed, 0.0)), ZERO
    for slot in range(carrier_nodes):
        node, weight = pin.carrier + slot, pin.carrier_weights[slot]
        target = add_scaled(target, load_row(arrays.positions, node), weight)
        travel = add_scaled(
            travel, subtract(load_row(arrays.positions, node), load_row(previous, node)), weight
        )
        inverse_mass += weight**2 * arrays.inverse_masses[node]
    error = subtract(target, position)
    if pin.angular_frequency:
        damping = 2 * _PIN_DAMPING_RATIO / (pin.angular_frequency * dt)
        # How much further the target has moved in this substep than the probe has.
        relative_motion = add(subtract(interpolate(previous, probe, 4), position), travel)
        error = add_scaled(error, relative_motion, damping)
        inverse_mass = (1 + damping) * inverse_mass + 1 / (pin.mass * (pin.angular_frequency * dt) ** 2)
    impulse = scaled(error, 1 / inverse_mass)
    apply_impulse(arrays.positions, arrays.inverse_masses, probe, 4, impulse)
    for slot in range(carrier_nodes):
        push_node(
            arrays.positions, arrays.inverse_masses, pin.carrier + slot, impulse, -pin.carrier_weights[slot]
        )


@kernel
def damp_and_pulse(arrays: SoftArrays, duration: float, time: float) -> int:
    """Damp the bodies over `duration` seconds, and give those that swim their rest shape at `time`.

    Return the index of a body whose motion is no longer finite, or -1.
    """
    for body_index in range(len(arrays.bodies)):
        body = arrays.bodies[body_index]
        if body.state.is_asleep:
            continue
        for index in range(*span(body.pieces)):
            _damp_deformation(arrays, arrays.pieces[index], exp(-body.damping_rate * duration))
            if not isfinite(length(load_vector(arrays.pieces[index].angular_velocity))):
                return body_index
        for index in range(*span(body.cells)):
            cell = arrays.cells[index]
            shape = arrays.cell_shapes[index]
            if shape.pulse:
                axis = load_vector(body.swim_axis)
                # A swimmer's cells narrow about its axis, by a fraction that rises and falls in each pulse.
                contract(cell, shape, axis, shape.pulse * contraction_at(body.pulse_rate * time))
    return -1


@inline
def _damp_deformation(arrays: SoftArrays, piece: Piece, kept_fraction: float) -> None:
    """Fit a rigid motion to a piece and damp only what differs from it, so that throws and spins last.

    `kept_fraction` of that difference is left. The piece's `centre` and `angular_velocity` are updated too.
    """
    positions = arrays.positions
    velocities = arrays.velocities
    total_weight = 0.0
    centre = ZERO
    mean_velocity = ZERO
    for node in range(*span(piece.nodes)):
        weight = arrays.nodes[node].fit_weight
        total_weight += weight
        centre = add_scaled(centre, load_row(positions, node), weight)
        mean_velocity = add_scaled(mean_velocity, load_row(velocities, node), weight)
    centre = scaled(centre, 1 / total_weight)
    mean_velocity = scaled(mean_velocity, 1 / total_weight)

    angular_momentum = ZERO
    x = y = z = ZERO  # the rows of the negated second moment
    for node in range(*span(piece.nodes)):
        arm = subtract(load_row(positions, node), centre)
        moment = scaled(arm, arrays.nodes[node].fit_weight)
        angular_momentum = add(angular_momentum, cross(moment, load_row(velocities, node)))
        x = add_scaled(x, arm, -moment[0])
        y = add_scaled(y, arm, -moment[1])
        z = add_scaled(z, arm, -moment[2])
    trace = -(1 + _INERTIA_REGULARIZATION) * (x[0] + y[1] + z[2])
    inertia = add(x, (trace, 0.0, 0.0)), add(y, (0.0, trace, 0.0)), add(z, (0.0, 0.0, trace))
    adjugate = cofactors(inertia)
    angular_velocity = scaled(weighted_sum(adjugate, angular_momentum), 1 / dot(inertia[0], adjugate[0]))
    store_vector(piece.centre, centre)
    store_vector(piece.angular_velocity, angular_velocity)

    for node in range(*span(piece.nodes)):
        arm = subtract(load_row(positions, node), centre)
        rigid = add(mean_velocity, cross(angular_velocity, arm))
        if arrays.inverse_masses[node]:
            store_row(velocities, node, lerp(rigid, load_row(velocities, node), kept_fraction))
