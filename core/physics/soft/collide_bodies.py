"""Contacts between bodies, and within one: a probe is looked up in the other's distances at rest.

After McAdams and others 2011.
"""

from ...geometry.bvh import centre_and_half_size, items_of, next_overlap, overlap, skip_subtree
from ...geometry.vectors import ZERO, add, add_scaled, dot, length, load_vector, normalized, subtract
from ...runtime.arrays import Integers, Record, Records
from ...runtime.kernels import inline, kernel
from .contacts import add_place, add_probe, begin, finish, may_close
from .locating import beyond, place_of, pulled_back, roughly_in, surface_near
from .state import SoftState, span

_INSET = 0.3
_DEEP = 0.45  # cells, beyond which the nearest way out is no guide


@kernel
def between_bodies(jellies: SoftState, seconds: float, found: Integers, contacts: Records) -> int:
    count, bodies = 0, jellies.bodies
    for number in range(len(bodies)):
        body = bodies[number]
        for other_number in range(0 if body.is_asleep else len(bodies)):
            other, is_own = bodies[other_number], other_number == number
            if not overlap(body.box, other.box) or (is_own and not body.can_fold):
                continue
            for index in range(*span(body.patches)):
                patch = jellies.patches[index]
                near = (
                    _cells_near(jellies, other, patch, is_own, found) if overlap(patch.box, other.box) else 0
                )
                for at in range(*span(patch.probes)) if near else range(0, 0):
                    probe = jellies.probes[at]
                    if not _may_reach(probe, other, seconds):
                        continue
                    cell = _nearest(jellies, probe, found[:near])
                    count += _meet(
                        jellies, patch, probe, other, cell, is_own, body.cell, seconds, begin(contacts, count)
                    )
    return count


@inline
def _may_reach(probe: Record, other: Record, seconds: float) -> bool:
    is_apart = False
    for axis in range(3):
        start, end = probe.place[axis], probe.place[axis] + seconds * probe.velocity[axis]
        is_apart |= min(start, end) - probe.radius > other.box[axis + 3]
        is_apart |= max(start, end) + probe.radius < other.box[axis]
    return not is_apart


@inline
def _cells_near(jellies: SoftState, other: Record, patch: Record, is_own: bool, found: Integers) -> int:
    boxes, (first, last), count = jellies.boxes[other.boxes[0] : other.boxes[1]], span(other.cells), 0
    middle, half = centre_and_half_size(patch.box)
    leaf = next_overlap(boxes, 1, middle, half)
    while leaf:
        low, high = items_of(boxes, leaf, last - first)
        for cell in range(first + low, first + high):
            if overlap(jellies.cell_boxes[cell], patch.box) and not (
                is_own and patch.cell >= 0 and _are_joined(jellies, cell, patch.cell)
            ):
                found[count] = cell
                count += 1
        leaf = next_overlap(boxes, skip_subtree(leaf), middle, half)
    return count


@inline
def _are_joined(jellies: SoftState, cell: int, other: int) -> bool:
    x, y, z = subtract(load_vector(jellies.forms[cell].origin), load_vector(jellies.forms[other].origin))
    if max(abs(x), abs(y), abs(z)) > 1:
        return False
    corner, opposite = (x < 0) + 2 * (y < 0) + 4 * (z < 0), (x > 0) + 2 * (y > 0) + 4 * (z > 0)
    return jellies.cells[cell].corners[corner] == jellies.cells[other].corners[opposite]


@inline
def _nearest(jellies: SoftState, probe: Record, cells: Integers) -> int:
    nearest, least = cells[0], 1e300
    for cell in cells:
        offset = subtract(load_vector(jellies.forms[cell].centre), load_vector(probe.place))
        if dot(offset, offset) < least:
            nearest, least = cell, dot(offset, offset)
    return nearest


@inline
def _meet(
    jellies: SoftState,
    patch: Record,
    probe: Record,
    other: Record,
    cell: int,
    is_own: bool,
    size: float,
    seconds: float,
    contact: Record,
) -> int:
    place, form = load_vector(probe.place), jellies.forms[cell]
    if is_own:
        own = roughly_in(form, place)
        apart = subtract(add(load_vector(form.origin), own), load_vector(probe.home))
        if beyond(own) > 0.25 or (not probe.is_sided and length(apart) < 1):
            return 0
    # Seen from a little inside, an edge that lands on an edge is over a face, and does not slip off.
    inset = _INSET * probe.is_sided
    own = pulled_back(
        jellies, cell, add_scaled(place, load_vector(probe.normal), -inset * min(size, other.cell))
    )
    distance, nearest, normal = surface_near(jellies, other, cell, own)
    distance -= inset
    if distance < -_DEEP and not is_own:
        if beyond(own) > 0.4:
            return 0
        apart = subtract(
            load_vector(jellies.pieces[patch.piece].centre), load_vector(jellies.pieces[form.piece].centre)
        )
        tie = 1e-3 * other.cell * (1 if patch.piece > form.piece else -1)
        nearest, normal, gap = own, normalized(add(apart, (0.0, 0.0, tie))), distance * other.cell
    elif probe.is_sided and dot(normal, load_vector(probe.normal)) > -0.25:
        return 0  # Where two bodies' sides are flush, the nearest way out is sideways, and wrong.
    else:
        gap = dot(subtract(place, place_of(jellies, jellies.positions, cell, nearest)), normal) - probe.radius
    velocity = subtract(load_vector(probe.velocity), place_of(jellies, jellies.velocities, cell, nearest))
    if not may_close(other, gap, normal, velocity, seconds):
        return 0
    add_probe(contact, probe)
    add_place(contact, jellies.cells[cell], nearest, -1.0)
    finish(jellies, contact, other, normal, gap, ZERO, probe.friction, False)
    return 1
