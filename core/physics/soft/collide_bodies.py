"""Contacts between soft bodies, and of a body with itself.

A probe is mapped into the rest shape of the other body, and looked up in that shape's signed distance field
(McAdams and others 2011).

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Probes are the points of its
surface that are tested for collisions, and a patch is the probes of one cell. A piece is a connected part of
a cage. A cell's local coordinates run from 0 to 1 along its edges. A box is an axis-aligned bounding box,
stored as its lowest corner and then its highest.
"""

from ...geometry.bvh import centre_and_half_size, items_of, next_overlap, overlap, skip_subtree
from ...geometry.vectors import ZERO, add, add_scaled, dot, length, load_vector, normalized, subtract
from ...runtime.arrays import Integers, Records
from ...runtime.kernels import inline, kernel
from .contacts import add_cell_point, add_probe, finish_contact, may_close, next_contact
from .locating import distance_outside_cell, interpolate_in_cell, nearest_surface, to_local, to_local_affine
from .state import Body, Contact, Patch, Probe, SoftArrays, span

# These are in cells.
_PROBE_INSET = 0.3  # how far inside its own body a probe is looked up
_SELF_CONTACT_REACH = 0.25  # outside a cell of its own body
_DEEP_OVERLAP = 0.45  # Deeper than this, the nearest surface is a poor guide to the way out.
_DEEP_CONTACT_REACH = 0.4  # outside the cell
_TIE_BREAK = 1e-3  # It separates pieces whose centres coincide.

_MAX_NORMAL_COSINE = -0.25  # Two surfaces touch only if they face each other.


@kernel
def find_contacts(arrays: SoftArrays, duration: float, candidates: Integers, contacts: Records) -> int:
    """Write the contacts that may close within `duration` seconds, and return how many there are.

    `candidates` is scratch space with room for every cell.
    """
    count = 0
    bodies = arrays.bodies
    for body_index in range(len(bodies)):
        body = bodies[body_index]
        if body.state.is_asleep:
            continue
        for other_index in range(len(bodies)):
            other = bodies[other_index]
            is_self = other_index == body_index
            if not overlap(body.state.box, other.state.box) or (is_self and not body.collides_with_self):
                continue
            if other.cells[0] == other.cells[1]:  # Cloth and ropes have no inside.
                continue
            for index in range(*span(body.patches)):
                patch = arrays.patches[index]
                if not overlap(patch.box, other.state.box):
                    continue
                candidate_count = _find_overlapping_cells(arrays, other, patch, is_self, candidates)
                if not candidate_count:
                    continue
                for probe_index in range(*span(patch.probes)):
                    probe = arrays.probes[probe_index]
                    if not _may_reach(probe, other, duration):
                        continue
                    cell = _nearest_cell(arrays, probe, candidates[:candidate_count])
                    contact = next_contact(contacts, count)
                    count += _collide_probe(
                        arrays, patch, probe, other, cell, is_self, body.cell_size, duration, contact
                    )
    return count


@inline
def _may_reach(probe: Probe, other: Body, duration: float) -> bool:
    """Return whether the box around a probe's path overlaps a body's box."""
    is_apart = False
    for axis in range(3):
        start = probe.position[axis]
        end = probe.position[axis] + duration * probe.velocity[axis]
        is_apart |= min(start, end) - probe.radius > other.state.box[axis + 3]
        is_apart |= max(start, end) + probe.radius < other.state.box[axis]
    return not is_apart


@inline
def _find_overlapping_cells(
    arrays: SoftArrays, other: Body, patch: Patch, is_self: bool, candidates: Integers
) -> int:
    """Write the cells of `other` whose boxes overlap a patch's to `candidates`, and return how many.

    Within one body, the cells that are joined to the patch's own are left out.
    """
    boxes = arrays.bvh_boxes[other.bvh_boxes[0] : other.bvh_boxes[1]]
    first, last = span(other.cells)
    count = 0
    centre, half_size = centre_and_half_size(patch.box)
    # Walk the BVH from its root, node 1. A leaf of 0 means that there are no more.
    leaf = next_overlap(boxes, 1, centre, half_size)
    while leaf:
        low, high = items_of(boxes, leaf, last - first)
        for cell in range(first + low, first + high):
            if overlap(arrays.cell_boxes[cell], patch.box) and not (
                is_self and patch.cell >= 0 and _are_joined(arrays, cell, patch.cell)
            ):
                candidates[count] = cell
                count += 1
        leaf = next_overlap(boxes, skip_subtree(leaf), centre, half_size)
    return count


@inline
def _are_joined(arrays: SoftArrays, cell: int, other: int) -> bool:
    """Return whether two cells of one body have a node in common."""
    x, y, z = subtract(
        load_vector(arrays.cell_shapes[cell].origin), load_vector(arrays.cell_shapes[other].origin)
    )
    if max(abs(x), abs(y), abs(z)) > 1:
        return False
    # Bits 0, 1 and 2 of a corner's index are its x, y and z.
    corner = (x < 0) + 2 * (y < 0) + 4 * (z < 0)
    opposite = (x > 0) + 2 * (y > 0) + 4 * (z > 0)
    return arrays.cells[cell].corners[corner] == arrays.cells[other].corners[opposite]


@inline
def _nearest_cell(arrays: SoftArrays, probe: Probe, cells: Integers) -> int:
    """Return the one of `cells` whose centre is nearest to a probe."""
    nearest = cells[0]
    least_squared = 1e300
    for cell in cells:
        offset = subtract(load_vector(arrays.cell_shapes[cell].centre), load_vector(probe.position))
        if dot(offset, offset) < least_squared:
            nearest = cell
            least_squared = dot(offset, offset)
    return nearest


@inline
def _collide_probe(
    arrays: SoftArrays,
    patch: Patch,
    probe: Probe,
    other: Body,
    cell: int,
    is_self: bool,
    own_cell_size: float,
    duration: float,
    contact: Contact,
) -> int:
    """Fill in `contact` and return 1 if a probe may touch the surface in a cell of `other`, else return 0.

    `is_self` says that `other` is the probe's own body, whose cells are `own_cell_size` metres wide. A probe
    without `has_outside` is on a sheet or a spike, and so has no usable normal.
    """
    position = load_vector(probe.position)
    shape = arrays.cell_shapes[cell]
    if is_self:
        local = to_local_affine(shape, position)
        rest_offset = subtract(add(load_vector(shape.origin), local), load_vector(probe.lattice_position))
        if distance_outside_cell(local) > _SELF_CONTACT_REACH or (
            not probe.has_outside and length(rest_offset) < 1
        ):
            return 0
    # Seen from a little inside, an edge that lands on an edge is over a face, and does not slip off.
    inset = _PROBE_INSET * probe.has_outside
    inner = add_scaled(position, load_vector(probe.normal), -inset * min(own_cell_size, other.cell_size))
    local = to_local(arrays, cell, inner)
    # The signed distance is in cells, the nearest point is local, and the normal is in the world.
    distance, nearest, normal = nearest_surface(arrays, other, cell, local)
    distance -= inset
    if distance < -_DEEP_OVERLAP and not is_self:
        if distance_outside_cell(local) > _DEEP_CONTACT_REACH:
            return 0
        # The two pieces are pushed apart along the line between their centres.
        separation = subtract(
            load_vector(arrays.pieces[patch.piece].centre), load_vector(arrays.pieces[shape.piece].centre)
        )
        tie_break = _TIE_BREAK * other.cell_size * (1 if patch.piece > shape.piece else -1)
        nearest = local
        normal = normalized(add(separation, (0.0, 0.0, tie_break)))
        gap = distance * other.cell_size
    elif probe.has_outside and dot(normal, load_vector(probe.normal)) > _MAX_NORMAL_COSINE:
        return 0  # Where two bodies' sides are flush, the nearest way out is sideways, and wrong.
    else:
        surface_point = interpolate_in_cell(arrays, arrays.positions, cell, nearest)
        gap = dot(subtract(position, surface_point), normal) - probe.radius
    relative_velocity = subtract(
        load_vector(probe.velocity), interpolate_in_cell(arrays, arrays.velocities, cell, nearest)
    )
    if not may_close(other, gap, normal, relative_velocity, duration):
        return 0
    # The contact pushes the probe along the normal, and the other body's point against it.
    add_probe(contact, probe)
    add_cell_point(contact, arrays.cells[cell], nearest, -1.0)
    finish_contact(arrays, contact, other, normal, gap, ZERO, probe.friction, is_gap_exact=False)
    return 1
