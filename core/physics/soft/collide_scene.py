"""Contacts of soft bodies with the scene's triangles, among which are the walls of any water.

A body is simulated as a cage of hexahedral cells. Probes are the points of its surface that are tested for
collisions, and a patch is the probes of one cell. A cell's local coordinates run from 0 to 1 along its edges.
Lattice coordinates measure the whole undeformed cage, in cells.

Triangles have no inside. So each probe remembers a safe position that is outside every collider, and the
segment from there tells which side of a triangle it belongs on.

`triangles` is (count, 8, 3), from the broadphase. Each has three corners, the normal, the corners'
velocities, and metadata. `surfaces` has a row of material properties for each collider. `static` and `moving`
are the BVHs of all the scene's triangles.
"""

from ...geometry.bvh import centre_and_half_size
from ...geometry.closest_points import closest_on_segment, closest_on_triangle, intersect_segment_triangle
from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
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
    transform_by,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import (
    METADATA,
    NORMAL,
    MovingTriangles,
    corners_in,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from .contacts import CONTACT_MARGIN, add_cell_point, add_probe, finish_contact, may_close, next_contact
from .locating import (
    clamp_to_cell,
    distance_outside_cell,
    interpolate_in_cell,
    nearest_surface,
    signed_distance_at,
    to_local,
    to_local_affine,
)
from .piercing import PIERCED_DEPTH, add_pierced_point
from .state import Body, Contact, Probe, SoftArrays, span

# Columns.
_SURFACE_INDEX = 0  # of a triangle's metadata: its row in `surfaces`
_MAX_SPEED = 1  # of a triangle's metadata, in m/s
_FRICTION = 0  # of `surfaces`
_DISTANCE = 3  # of `closest`, after the closest point

_FEW_TRIANGLES = 12  # Up to this many around a body are quicker tested than searched for by each patch.
_FAR = 1e300  # the distance of a triangle that is ruled out
_NEARLY_FAR = 1e299
_NO_HIT = 1.5  # a fraction of a segment that is beyond its end

# Probes against faces.
_SKIN = 0.002  # cells that a probe keeps off a collider
_SAFE_CLEARANCE = 0.05  # cells that its safe position keeps off
_SEGMENT_OVERSHOOT = 0.01  # skins, so that a probe exactly on a triangle counts as through it
_NORMAL_BIAS = 1e-9  # skins, so that such a probe takes the triangle's normal
_MAX_CROSSINGS = 4
_MAX_PLANES = 3
_MAX_START_DISTANCE = 0.3  # cells from a body, within which a collider counts as passing through it

# Cells against edges. Lengths are in cells.
_EDGE_SEARCH_RADIUS = 2.5  # from the cell's centre
_EDGE_SAMPLE_SPACING = 0.4
_MAX_EDGE_DISTANCE = 1.5  # from the body's surface
_OUTSIDE_CELL_PENALTY = 0.5  # It favours the points of an edge that are in this cell.
_EDGE_CONTACT_REACH = 0.3  # outside the cell
_VIEWPOINT_DEPTH = 0.25
_CUTTING_TIME = 0.1  # s after its last dent
_MAX_EDGE_COSINE = 0.95  # between a contact's normal and its triangle's; a seam in a floor has more
_MAX_NORMAL_COSINE = -0.3  # The collider has to face the body's surface.


@inline
def _find_triangles_in(
    static: SceneBvh,
    moving: MovingTriangles,
    frame_fraction: float,
    frame_time: float,
    box: Floats,
    triangles: Floats,
) -> int:
    """Write the triangles near a bounding box to `triangles`, and return how many there are."""
    centre, half_size = centre_and_half_size(box)
    return find_triangles(static, moving, frame_fraction, frame_time, centre, half_size, triangles)


@kernel
def find_contacts(
    arrays: SoftArrays,
    static: SceneBvh,
    moving: MovingTriangles,
    surfaces: Floats,
    frame_fraction: float,
    frame_time: float,
    duration: float,
    triangles: Floats,
    closest: Floats,
    safe_positions: Floats,
    contacts: Records,
    count: int,
) -> int:
    """Write contacts with the scene after the `count` in use, and return the new count.

    The search is made `frame_fraction` into a frame of `frame_time` seconds, and looks `duration` seconds
    ahead. `triangles` and `closest` are scratch space. `safe_positions` gets each probe's next safe position.
    """
    for body in arrays.bodies:
        if body.state.is_asleep:
            continue
        first_contact = count
        around_body = _find_triangles_in(
            static, moving, frame_fraction, frame_time, body.state.box, triangles[: _FEW_TRIANGLES + 1]
        )
        body.state.time_since_dent += duration
        was_pierced, body.state.is_pierced = body.state.is_pierced, 0
        for index in range(*span(body.patches)):
            patch = arrays.patches[index]
            nearby = around_body
            if around_body > _FEW_TRIANGLES:
                nearby = _find_triangles_in(static, moving, frame_fraction, frame_time, patch.box, triangles)
            for probe_index in range(*span(patch.probes)):
                probe = arrays.probes[probe_index]
                store_vector(safe_positions[probe_index], load_vector(probe.position))
                if nearby and not probe.is_pinned:
                    count = _collide_probe(
                        arrays,
                        body,
                        probe,
                        triangles[:nearby],
                        closest,
                        surfaces,
                        duration,
                        safe_positions[probe_index],
                        contacts,
                        count,
                    )
            if nearby and patch.cell >= 0 and not body.state.is_sunk:
                for side in range(-1, 2):
                    contact = next_contact(contacts, count)
                    count += _collide_edges(
                        arrays, body, patch.cell, side, triangles[:nearby], surfaces, duration, contact
                    )
        if (was_pierced or body.state.is_pierced) and not body.is_pinned:
            for cell in range(*span(body.cells)):
                box = arrays.cell_boxes[cell]
                nearby = _find_triangles_in(static, moving, frame_fraction, frame_time, box, triangles)
                for side in range(-1, 2):
                    count += _expel_edge(
                        arrays, body, cell, side, triangles[:nearby], next_contact(contacts, count)
                    )
        if body.state.is_sunk:  # It started inside a collider, and may be out by now.
            body.state.is_sunk = 0
            for contact in contacts[first_contact:count]:
                body.state.is_sunk |= contact.gap < -CONTACT_MARGIN * body.cell_size
    return count


@inline
def _position_outside(probe: Probe, triangles: Floats, skin: float) -> Vector:
    """Return a probe's position, projected back through the triangles between it and its safe position.

    The result keeps `skin` metres off those triangles. If they are too many, it is the safe position.
    """
    safe = load_vector(probe.safe_position)
    position = load_vector(probe.position)
    for _ in range(_MAX_CROSSINGS):
        end = add_scaled(position, normalized(subtract(position, safe)), _SEGMENT_OVERSHOOT * skin)
        crossed, _ = first_intersection(triangles, len(triangles), safe, end)
        if crossed < 0:
            return position
        corner = load_row(triangles[crossed], 0)
        normal = load_row(triangles[crossed], NORMAL)
        normal = scaled(normal, 1.0 if dot(subtract(safe, corner), normal) > 0 else -1.0)
        position = add_scaled(position, normal, skin - dot(subtract(position, corner), normal))
    return safe


@inline
def _collide_probe(
    arrays: SoftArrays,
    body: Body,
    probe: Probe,
    triangles: Floats,
    closest: Floats,
    surfaces: Floats,
    duration: float,
    safe_position: Floats,
    contacts: Records,
    count: int,
) -> int:
    """Write a probe's contacts with up to three planes and its next `safe_position`. Return the new count.

    The planes are taken nearest first, and each rules out the triangles whose closest points are behind it.
    A row of `closest` is a triangle's closest point and then its distance.
    """
    skin = _SKIN * body.cell_size
    velocity = load_vector(probe.velocity)
    position = _position_outside(probe, triangles, skin)
    for index in range(len(triangles)):
        a, b, c = corners_in(triangles, index)
        # Even a collider that the probe outruns counts, since the safe position has to keep ahead of it.
        reach = (
            probe.radius
            + CONTACT_MARGIN * body.cell_size
            + duration * (length(velocity) + triangles[index, METADATA, _MAX_SPEED])
        )
        closest[index, _DISTANCE] = _FAR
        if abs(dot(subtract(position, a), load_row(triangles[index], NORMAL))) < reach:
            store_row(closest, index, closest_on_triangle(position, a, b, c))
            closest[index, _DISTANCE] = length(subtract(position, load_row(closest, index)))
    store_vector(safe_position, position)
    for plane in range(_MAX_PLANES):
        best = 0
        for index in range(len(triangles)):
            best = index if closest[index, _DISTANCE] < closest[best, _DISTANCE] else best
        if closest[best, _DISTANCE] > _NEARLY_FAR:
            break
        point = load_row(closest, best)
        collider_velocity = velocity_on(triangles, best, load_row(closest, best))
        normal = normalized(
            add_scaled(subtract(position, point), load_row(triangles[best], NORMAL), _NORMAL_BIAS * skin)
        )
        for index in range(len(triangles)):
            if dot(subtract(load_row(closest, index), point), normal) < skin:
                closest[index, _DISTANCE] = _FAR
        gap = dot(subtract(load_vector(probe.position), point), normal) - skin - probe.radius
        if may_close(body, gap, normal, subtract(velocity, collider_velocity), duration):
            contact = next_contact(contacts, count)
            add_probe(contact, probe)
            friction = surfaces[int(triangles[best, METADATA, _SURFACE_INDEX]), _FRICTION]
            finish_contact(arrays, contact, body, normal, gap, collider_velocity, friction, is_gap_exact=True)
            count += 1
        # The safe position moves with a collider that it touches, and has to be outside where that will be.
        carried = add_scaled(
            load_vector(safe_position),
            collider_velocity,
            duration if plane == 0 and gap < CONTACT_MARGIN * body.cell_size else 0.0,
        )
        deficit = _SAFE_CLEARANCE * body.cell_size - dot(
            subtract(carried, add_scaled(point, collider_velocity, duration)), normal
        )
        store_vector(safe_position, add_scaled(carried, normal, max(deficit, 0.0)))
    return count


@inline
def _deepest_edge_point(
    arrays: SoftArrays, body: Body, cell: int, side: int, triangles: Floats
) -> tuple[float, Vector, int]:
    """Return the signed distance in cells of the edges' deepest point in a cell, that point, and its face.

    A `side` of 0 tests each edge where it is nearest to the cell's centre, and -1 and 1 test it a little to
    either side. With no edge near, the distance is _MAX_EDGE_DISTANCE.
    """
    shape = arrays.cell_shapes[cell]
    least = _MAX_EDGE_DISTANCE
    collider_point = ZERO
    triangle = 0
    for index in range(len(triangles)):
        for corner in range(3):
            start = load_row(triangles[index], corner)
            end = load_row(triangles[index], (corner + 1) % 3)
            point = closest_on_segment(load_vector(shape.centre), start, end)
            if length(subtract(point, load_vector(shape.centre))) < _EDGE_SEARCH_RADIUS * body.cell_size:
                direction = normalized(subtract(end, start))
                shifted = add_scaled(point, direction, _EDGE_SAMPLE_SPACING * side * body.cell_size)
                point = closest_on_segment(shifted, start, end)
                local = to_local_affine(shape, point)
                distance = signed_distance_at(arrays, body, add(load_vector(shape.origin), local))[0]
                distance += _OUTSIDE_CELL_PENALTY * max(distance_outside_cell(local), 0.0)
                if distance < least:
                    least = distance
                    collider_point = point
                    triangle = index
    return least, collider_point, triangle


@inline
def _expel_edge(
    arrays: SoftArrays, body: Body, cell: int, side: int, triangles: Floats, contact: Contact
) -> int:
    """Fill in `contact` to move an edge in a cell towards the surface and return 1, or return 0."""
    distance, point, triangle = _deepest_edge_point(arrays, body, cell, side, triangles)
    if distance > -PIERCED_DEPTH:
        return 0
    gap, normal = add_pierced_point(arrays, body, cell, point, contact)
    if not gap:
        return 0
    body.state.is_pierced = 1
    body.state.time_since_dent = 0.0
    velocity = velocity_on(triangles, triangle, point)
    finish_contact(arrays, contact, body, normal, gap, velocity, 0.0, is_gap_exact=True)
    contact.friction = body.friction
    return 1


@inline
def _collide_edges(
    arrays: SoftArrays,
    body: Body,
    cell: int,
    side: int,
    triangles: Floats,
    surfaces: Floats,
    duration: float,
    contact: Contact,
) -> int:
    """Fill in `contact` where a triangle's edge is deepest in a cell and return 1, or return 0 for none.

    Without this, a step or a spike would pass between the probes.
    """
    least, collider_point, _ = _deepest_edge_point(arrays, body, cell, side, triangles)
    # A seam in a floor gets inside a crushed body too, but only an edge that has dented it can cut it.
    body.state.is_pierced |= least < -PIERCED_DEPTH and body.state.time_since_dent < _CUTTING_TIME
    if least == _MAX_EDGE_DISTANCE:
        return 0
    # The signed distance is in cells, and `outward` is the body's normal in the world.
    distance, local, outward = nearest_surface(arrays, body, cell, to_local(arrays, cell, collider_point))
    if distance_outside_cell(local) > _EDGE_CONTACT_REACH:
        return 0

    # The normal points to a viewpoint within the body, so that a seam in a floor is just more floor.
    local = clamp_to_cell(local, 0.0)
    position = interpolate_in_cell(arrays, arrays.positions, cell, local)
    best = 0
    least = _FAR
    viewpoint = add_scaled(
        position, outward, min(distance, 0.0) * body.cell_size - _VIEWPOINT_DEPTH * body.cell_size
    )
    for index in range(len(triangles)):
        a, b, c = corners_in(triangles, index)
        point = closest_on_triangle(viewpoint, a, b, c)
        if length(subtract(viewpoint, point)) < least:
            best = index
            least = length(subtract(viewpoint, point))
            collider_point = point
    normal = normalized(subtract(viewpoint, collider_point))
    collider_velocity = velocity_on(triangles, best, collider_point)
    gap = dot(subtract(position, collider_point), normal)
    velocity = subtract(interpolate_in_cell(arrays, arrays.velocities, cell, local), collider_velocity)
    if dot(normal, outward) > _MAX_NORMAL_COSINE or not may_close(body, gap, normal, velocity, duration):
        return 0
    if abs(dot(normal, load_row(triangles[best], NORMAL))) < _MAX_EDGE_COSINE and not body.is_pinned:
        body.state.time_since_dent = 0.0
    add_cell_point(contact, arrays.cells[cell], local, 1.0)
    friction = surfaces[int(triangles[best, METADATA, _SURFACE_INDEX]), _FRICTION]
    finish_contact(arrays, contact, body, normal, gap, collider_velocity, friction, is_gap_exact=True)
    return 1


@kernel
def set_initial_safe_positions(
    arrays: SoftArrays,
    static: SceneBvh,
    moving: MovingTriangles,
    viewpoints: Floats,
    to_lattice: Floats,
    triangles: Floats,
) -> None:
    """Decide which side of a collider a body belongs on, if it starts with the collider passing through it.

    Each connected piece of a body has a viewpoint that is taken to be outside. A probe that a collider hides
    from there gets a safe position in front of that collider. `to_lattice` is a (3, 4) matrix for each body.
    """
    for body_index in range(len(arrays.bodies)):
        body = arrays.bodies[body_index]
        if body.cells[0] == body.cells[1]:
            continue
        # The search is at the very start of a frame, taken to be one second long.
        nearby = _find_triangles_in(static, moving, 0.0, 1.0, body.state.box, triangles)
        for index in range(*span(body.patches)):
            viewpoint = load_row(viewpoints, arrays.patches[index].piece)
            for probe_index in range(*span(arrays.patches[index].probes)):
                probe = arrays.probes[probe_index]
                first_hit = _NO_HIT
                end = add_scaled(
                    load_vector(probe.position),
                    normalized(subtract(load_vector(probe.position), viewpoint)),
                    _SKIN * body.cell_size,
                )
                for triangle in range(nearby):
                    a, b, c = corners_in(triangles, triangle)
                    fraction = intersect_segment_triangle(viewpoint, end, a, b, c)
                    point = lerp(viewpoint, end, fraction)
                    if fraction < first_hit:
                        lattice_position = transform_by(to_lattice, body_index, point, 1.0)
                        if signed_distance_at(arrays, body, lattice_position)[0] < _MAX_START_DISTANCE:
                            first_hit = fraction
                            back = normalized(subtract(viewpoint, point))
                            safe = add_scaled(point, back, _SAFE_CLEARANCE * body.cell_size)
                            store_vector(probe.safe_position, safe)
