"""Building a contact record: `next_contact`, then its points, then `finish_contact`.

A contact acts on a weighted sum of nodes, which are the corners of the cells in a body's cage. A probe is a
point of a body's surface, given by four nodes and their weights. A cell's local coordinates run from 0 to 1
along its edges.
"""

from ...geometry.vectors import ZERO, Vector, clamp, dot, length, store_vector
from ...runtime.arrays import Records
from ...runtime.kernels import inline
from .cage import tetrahedron_at
from .state import Body, Cell, Contact, Probe, SoftArrays, effective_inverse_mass, interpolate

CONTACT_MARGIN = 0.15  # cells within which a contact is kept, however slowly it closes
_MIN_CLOSING_FRACTION = 0.3  # of its speed, with which a point is assumed to close in any direction
_PENETRATION_SLOP = 0.03  # cells of overlap between bodies that are left alone
_DEPENETRATION_RATE = 30.0  # 1/s
_SOLVER_TOLERANCE = 0.08  # cells
_MIN_NODE_WEIGHT = 1e-5


@inline
def next_contact(contacts: Records, count: int) -> Contact:
    """Return the record after the `count` in use, emptied of nodes.

    When the array is full its last record is overwritten, and the caller searches again with a larger one.
    """
    contact = contacts[min(count, len(contacts) - 1)]
    contact.count = contact.grounded_count = 0
    return contact


@inline
def add_probe(contact: Contact, probe: Probe) -> None:
    """Add a probe's nodes to a contact."""
    for slot in range(4):
        _add_node(contact, probe.nodes[slot], probe.weights[slot])


@inline
def add_cell_point(contact: Contact, cell: Cell, local: Vector, sign: float) -> None:
    """Add a point in a cell's local coordinates. A `sign` of -1 has it pushed against the normal."""
    corners, weights = tetrahedron_at(local)
    for slot in range(4):
        _add_node(contact, cell.corners[corners[slot]], sign * weights[slot])


@inline
def _add_node(contact: Contact, node: int, weight: float) -> None:
    if abs(weight) > _MIN_NODE_WEIGHT:
        contact.nodes[contact.count] = node
        contact.weights[contact.count] = weight
        contact.count += 1


@inline
def finish_contact(
    arrays: SoftArrays,
    contact: Contact,
    body: Body,
    normal: Vector,
    gap: float,
    collider_velocity: Vector,
    friction: float,
    is_gap_exact: bool,
) -> None:
    """Fill in a contact whose nodes have been added. Its tolerances follow the cell size of `body`.

    `gap` is in metres along `normal`, and negative for an overlap. It is exact if it was measured to a
    triangle or a sphere, and not through another body's cage.
    """
    store_vector(contact.normal, normal)
    store_vector(contact.collider_velocity, collider_velocity)
    store_vector(contact.start, interpolate(arrays.positions, contact, contact.count))
    store_vector(contact.anchor, ZERO)
    contact.effective_mass = 1 / effective_inverse_mass(arrays.inverse_masses, contact, contact.count)
    # A gap that is measured through a cage jumps a little from cell to cell. Undoing that would shake a pile.
    slop = 0.0 if is_gap_exact else _PENETRATION_SLOP * body.cell_size
    speed = clamp(_DEPENETRATION_RATE * (-gap - slop), 0.0, body.max_depenetration_speed)
    contact.gap = gap
    contact.depenetration_speed = speed
    contact.tolerance = _SOLVER_TOLERANCE * body.cell_size
    # A point that starts deep inside something has to be able to slide out.
    contact.friction = min(friction, body.friction) if gap > -CONTACT_MARGIN * body.cell_size else 0.0


@inline
def may_close(body: Body, gap: float, normal: Vector, velocity: Vector, duration: float) -> bool:
    """Return whether a gap may close within `duration` seconds, at this relative velocity."""
    return gap < CONTACT_MARGIN * body.cell_size + duration * max(
        -dot(velocity, normal), _MIN_CLOSING_FRACTION * length(velocity)
    )
