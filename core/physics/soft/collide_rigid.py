"""Contacts of soft bodies with rigid bodies, which are proxies in the soft solver.

Probes are the points of a soft body's surface that are tested for collisions, and a patch is the probes of
one cell of its cage. A proxy's shape is a convex core, grown all round by a radius.
"""

from ...geometry.bvh import empty_box, enclose, overlap, store_box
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
    store_row,
    store_vector,
    subtract,
    weighted_sum,
)
from ...runtime.arrays import Records
from ...runtime.kernels import inline, kernel
from ..rigid.state import STANDARD_GRAVITY
from .contacts import CONTACT_MARGIN, add_cell_point, add_probe, finish_contact, may_close, next_contact
from .locating import clamp_to_cell, distance_outside_cell, interpolate_in_cell, nearest_surface, to_local
from .piercing import add_pierced_point
from .proxies import (
    PROXY_NODES,
    TETRAHEDRON,
    Proxy,
    ProxyArrays,
    add_proxy_point,
    to_principal_axes,
    value_at,
)
from .sleeping import MAX_ACTIVITY
from .state import Body, Contact, Probe, SoftArrays, span

_BOX_FACTOR = 1.05  # on its bounding radius, so that a resting ball's box meets the cell under it
_ON_FACE = 1e-9  # of a proxy's bounding radius
_VIEWPOINT_DEPTH = 0.25  # cells inside a body, from where the normal of a corner that presses on it is taken
_SURFACE_REACH = 0.1  # cells outside a cell, within which the surface counts as passing through it
_MAX_CELL_COSINE = -0.3  # A proxy has to face the surface in a cell,
_MAX_PROBE_COSINE = 0.5  # and must not push a probe outwards, which it could do only from inside the body.
_MIN_SUPPORT_COSINE = 0.5  # between a contact's normal and that of the ground, if the ground bears it
_RESOLVED_CONTACT_RADIUS = 0.5  # cells, from which a cage gives the whole of a dent
_HERTZ_FACTOR = 0.75  # in the cube of a ball's contact radius
_TOLERANCE_FACTOR = 0.25  # on that of other contacts, since one pass moves a proxy only part of the way


@inline
def update_pose(arrays: SoftArrays, proxy: Proxy, duration: float) -> None:
    """Set a proxy's centre, axes, speed and box from its nodes. The box covers `duration` seconds."""
    centre = velocity = x = y = ZERO
    for slot in range(PROXY_NODES):
        position = load_row(arrays.positions, proxy.first_node + slot)
        centre = add_scaled(centre, position, 1 / PROXY_NODES)
        velocity = add_scaled(velocity, load_row(arrays.velocities, proxy.first_node + slot), 1 / PROXY_NODES)
        x = add_scaled(x, position, TETRAHEDRON[slot][0])
        y = add_scaled(y, position, TETRAHEDRON[slot][1])
    x = normalized(x)
    z = normalized(cross(x, y))
    store_vector(proxy.centre, centre)
    for row, axis in enumerate((x, cross(z, x), z)):
        store_row(proxy.axes, row, axis)
    spin = 0.0  # m/s at the bounding sphere
    for row in range(3):
        point = add_scaled(centre, load_row(proxy.axes, row), proxy.bounding_radius)
        spin = max(spin, length(subtract(value_at(arrays.velocities, proxy, point), velocity)))
    proxy.speed = length(velocity) + spin
    swept = enclose(enclose(empty_box(), centre), add_scaled(centre, velocity, duration))
    store_box(proxy.box, swept, _BOX_FACTOR * proxy.bounding_radius)


@inline
def distance_to_proxy(rigid: ProxyArrays, proxy: Proxy, point: Vector, reach: float) -> tuple[float, Vector]:
    """Return the signed distance from a proxy's surface to a point, and the outward normal there.

    A distance beyond `reach` may be too short, but is still beyond it.
    """
    local = to_principal_axes(proxy, point)
    if length(local) - proxy.bounding_radius > reach:
        return length(local) - proxy.bounding_radius, normalized(subtract(point, load_vector(proxy.centre)))
    height = -1e300  # over the core's highest face
    normal = ZERO
    first, last = span(proxy.faces)
    for face in range(first, last):
        if dot(load_row(rigid.faces, face), local) - rigid.faces[face, 3] > height:
            normal = load_row(rigid.faces, face)
            height = dot(normal, local) - rigid.faces[face, 3]
    distance = height - proxy.radius if last > first else 1e300
    if last > first and height > 0 and distance < reach:
        foot = add_scaled(local, normal, -height)
        for face in range(first, last):
            if (
                dot(load_row(rigid.faces, face), foot) - rigid.faces[face, 3]
                > _ON_FACE * proxy.bounding_radius
            ):
                distance = 1e300  # It is nearest to an edge or a corner.
    if distance == 1e300 or proxy.is_compound:
        first, last = span(proxy.edges)
        for edge in range(first - 1, last):  # A sphere has no edges, so the first corner is tested too.
            tail = head = span(proxy.corners)[0]
            if edge >= first:
                tail, head = rigid.edges[edge, 0], rigid.edges[edge, 1]
            start, end = load_row(rigid.corners, tail), load_row(rigid.corners, head)
            along = subtract(end, start)
            fraction = clamp(dot(subtract(local, start), along) / (dot(along, along) + 1e-300), 0.0, 1.0)
            offset = subtract(local, lerp(start, end, fraction))
            radius = rigid.corners[tail, 3] + fraction * (rigid.corners[head, 3] - rigid.corners[tail, 3])
            if length(offset) - radius < distance:
                distance = length(offset) - radius
                normal = normalized(offset)
    axes = load_row(proxy.axes, 0), load_row(proxy.axes, 1), load_row(proxy.axes, 2)
    return distance, weighted_sum(axes, normal)


@inline
def _unresolved_dent(body: Body, proxy: Proxy) -> float:
    """Return the part of a resting ball's dent, in metres, that is too narrow for a jelly's cells to show.

    The whole dent is Hertz's. A cage gives too little of it where the contact is smaller than a cell.
    """
    if proxy.faces[1] > proxy.faces[0] or not body.contact_modulus:
        return 0.0
    weight = PROXY_NODES * proxy.node_mass * STANDARD_GRAVITY
    contact_radius = (_HERTZ_FACTOR * weight * proxy.radius / body.contact_modulus) ** (1 / 3)
    resolved = contact_radius / (_RESOLVED_CONTACT_RADIUS * body.cell_size)
    return float(contact_radius**2 / proxy.radius * max(1 - resolved, 0.0))


@inline
def finish_proxy_contact(
    arrays: SoftArrays,
    contact: Contact,
    body: Body,
    proxy: Proxy,
    point: Vector,
    velocity: Vector,
    normal: Vector,
    gap: float,
    duration: float,
) -> int:
    """Finish the contact of a soft body's point with a proxy, and return 1. Return 0 if it cannot close.

    The point's nodes are in `contact` already. `normal` points out of the proxy, and `gap` is in metres.
    """
    surface_point = add_scaled(point, normal, -gap)
    relative = subtract(velocity, value_at(arrays.velocities, proxy, surface_point))
    if not may_close(body, gap, normal, relative, duration):
        return 0
    add_proxy_point(contact, proxy, surface_point, -1.0)
    gap += _unresolved_dent(body, proxy)
    finish_contact(arrays, contact, body, normal, gap, ZERO, proxy.friction, is_gap_exact=True)
    contact.grounded_count = PROXY_NODES * (dot(normal, load_vector(proxy.support)) > _MIN_SUPPORT_COSINE)
    contact.tolerance *= _TOLERANCE_FACTOR
    if gap < -dot(relative, normal) * duration:
        proxy.impact_speed = max(proxy.impact_speed, -dot(relative, normal))
    body.state.activity = MAX_ACTIVITY  # If it slept, it would bear nothing.
    body.state.time_since_dent = 0.0
    proxy.soft_nodes[0], proxy.soft_nodes[1] = body.nodes[0], body.nodes[1]
    proxy.loss_factor = body.loss_factor
    return 1


@kernel
def find_contacts(
    arrays: SoftArrays, rigid: ProxyArrays, duration: float, contacts: Records, count: int
) -> int:
    """Write the contacts with proxies after the `count` in use, and return the new count.

    The search looks `duration` seconds ahead.
    """
    for proxy in rigid.proxies:
        if not (proxy.is_present and rigid.articulations[proxy.articulation].is_near):
            continue
        update_pose(arrays, proxy, duration)
        for body in arrays.bodies:
            if body.state.is_asleep or not overlap(body.state.box, proxy.box):
                continue
            for index in range(*span(body.patches)):
                patch = arrays.patches[index]
                if not overlap(patch.box, proxy.box):
                    continue
                for probe_index in range(*span(patch.probes)):
                    probe = arrays.probes[probe_index]
                    if not probe.is_pinned:
                        contact = next_contact(contacts, count)
                        count += _collide_probe(arrays, rigid, body, probe, proxy, duration, contact)
            for cell in range(*span(body.cells)):
                if overlap(arrays.cell_boxes[cell], proxy.box):
                    contact = next_contact(contacts, count)
                    count += _collide_cell(arrays, rigid, body, cell, proxy, duration, contact)
                    count += _expel(arrays, rigid, body, cell, proxy, duration, next_contact(contacts, count))
    return count


@inline
def _collide_probe(
    arrays: SoftArrays,
    rigid: ProxyArrays,
    body: Body,
    probe: Probe,
    proxy: Proxy,
    duration: float,
    contact: Contact,
) -> int:
    """Fill in `contact` and return 1 if a probe may touch a proxy, or else return 0."""
    position, velocity = load_vector(probe.position), load_vector(probe.velocity)
    reach = probe.radius + CONTACT_MARGIN * body.cell_size + duration * (length(velocity) + proxy.speed)
    distance, normal = distance_to_proxy(rigid, proxy, position, reach)
    if distance > reach or (probe.has_outside and dot(normal, load_vector(probe.normal)) > _MAX_PROBE_COSINE):
        return 0
    add_probe(contact, probe)
    point = add_scaled(position, normal, -probe.radius)
    return finish_proxy_contact(
        arrays, contact, body, proxy, point, velocity, normal, distance - probe.radius, duration
    )


@inline
def _collide_cell(
    arrays: SoftArrays,
    rigid: ProxyArrays,
    body: Body,
    cell: int,
    proxy: Proxy,
    duration: float,
    contact: Contact,
) -> int:
    """Fill in `contact` where a proxy is nearest to the surface in a cell and return 1, or return 0.

    Without this, a small ball or a box's corner would pass between the probes.
    """
    depth = _VIEWPOINT_DEPTH * body.cell_size
    local = 0.5, 0.5, 0.5
    point = outward = velocity = normal = ZERO
    gap = 0.0
    # The nearest points of the two surfaces are found by turns, starting from the middle of the cell.
    for turn in range(2):
        _, local, outward = nearest_surface(arrays, body, cell, local)
        if not turn and distance_outside_cell(local) > _SURFACE_REACH:
            return 0
        local = clamp_to_cell(local, 0.0)
        point = interpolate_in_cell(arrays, arrays.positions, cell, local)
        velocity = interpolate_in_cell(arrays, arrays.velocities, cell, local)
        reach = (2 - turn) * body.cell_size + duration * (length(velocity) + proxy.speed)
        viewpoint = add_scaled(point, outward, -depth)
        distance, normal = distance_to_proxy(rigid, proxy, viewpoint, reach)
        if distance > reach:
            return 0
        witness = add_scaled(viewpoint, normal, -distance)
        gap = dot(subtract(point, witness), normal)
        if not turn:  # A rounded shape reaches deepest straight from its core.
            local = to_local(arrays, cell, add_scaled(witness, add(normal, outward), -proxy.radius))
    if dot(normal, outward) > _MAX_CELL_COSINE:
        return 0
    add_cell_point(contact, arrays.cells[cell], local, 1.0)
    return finish_proxy_contact(arrays, contact, body, proxy, point, velocity, normal, gap, duration)


@inline
def _expel(
    arrays: SoftArrays,
    rigid: ProxyArrays,
    body: Body,
    cell: int,
    proxy: Proxy,
    duration: float,
    contact: Contact,
) -> int:
    """Fill in `contact` to move a proxy that is in a cell towards the surface and return 1, or return 0."""
    centre = load_vector(arrays.cell_shapes[cell].centre)
    distance, outward = distance_to_proxy(rigid, proxy, centre, body.cell_size)
    if distance > body.cell_size:
        return 0
    point = add_scaled(centre, outward, -max(distance, 0.0))
    gap, normal = add_pierced_point(arrays, body, cell, point, contact)
    if not gap:
        return 0
    on_proxy = add_scaled(point, normal, gap)  # from which the gap leads back to the point
    velocity = value_at(arrays.velocities, proxy, point)
    return finish_proxy_contact(arrays, contact, body, proxy, on_proxy, velocity, normal, gap, duration)
