"""Contacts of a jelly's cells with the edges of the scene's triangles, such as a step's or a rail's.

A cell's local coordinates run from 0 to 1 along its edges. `triangles` are as the broadphase writes them, and
`surfaces` has a row of material properties for each collider.
"""

from ...geometry.closest_points import closest_on_segment, closest_on_triangle
from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    dot,
    length,
    load_row,
    load_vector,
    normalized,
    subtract,
)
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from ..collision.broadphase import (
    COLLIDER,
    FRICTION,
    METADATA,
    NORMAL,
    corners_in,
    velocity_on,
)
from .contacts import add_cell_point, finish_contact, may_close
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
from .state import Body, Contact, SoftArrays

# Lengths are in cells.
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
def expel_edge(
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
def collide_edges(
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
    least = 1e300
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
    friction = surfaces[int(triangles[best, METADATA, COLLIDER]), FRICTION]
    finish_contact(arrays, contact, body, normal, gap, collider_velocity, friction, is_gap_exact=True)
    return 1
