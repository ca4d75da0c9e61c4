"""Filling in a contact, whatever it is with."""

from ...geometry.vectors import ZERO, Vector, clamp, dot, length, store_vector
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline
from .cage import tetrahedron_at
from .state import SoftState, blend, lightness_of

NEAR = 0.15  # cells within which a contact is kept, however slowly it closes
_SLACK, _RECOVERY = 0.03, 30.0  # cells, and a second
_HARSH = 0.08  # cells


@inline
def add_probe(contact: Record, probe: Record) -> None:
    for slot in range(4):
        _add_node(contact, probe.nodes[slot], probe.weights[slot])


@inline
def add_place(contact: Record, cell: Record, own: Vector, sign: float) -> None:
    corners, weights = tetrahedron_at(own)
    for slot in range(4):
        _add_node(contact, cell.corners[corners[slot]], sign * weights[slot])


@inline
def _add_node(contact: Record, node: int, weight: float) -> None:
    if abs(weight) > 1e-5:
        contact.nodes[contact.count], contact.weights[contact.count] = node, weight
        contact.count += 1


@inline
def begin(contacts: Records, count: int) -> Record:
    """The next free one. Past the end, the last is written over, and the caller searches again with more."""
    contact = contacts[min(count, len(contacts) - 1)]
    contact.count = 0
    return contact


@inline
def finish(
    jellies: SoftState,
    contact: Record,
    body: Record,
    normal: Vector,
    gap: float,
    velocity: Vector,
    friction: float,
    is_exact: bool,
) -> None:
    store_vector(contact.normal, normal)
    store_vector(contact.velocity, velocity)
    store_vector(contact.start, blend(jellies.positions, contact, contact.count))
    store_vector(contact.anchor, ZERO)
    contact.mass = 1 / lightness_of(jellies.lightness, contact, contact.count)
    # A gap that is measured through a cage jumps a little from cell to cell. Undoing that would shake a pile.
    slack = 0.0 if is_exact else _SLACK * body.cell
    contact.gap, contact.parting = gap, clamp(_RECOVERY * (-gap - slack), 0.0, body.parting)
    contact.harsh = _HARSH * body.cell
    # What starts out inside something has to be able to slide out.
    contact.friction = min(friction, body.friction) if gap > -NEAR * body.cell else 0.0


@inline
def may_close(body: Record, gap: float, normal: Vector, velocity: Vector, seconds: float) -> bool:
    return gap < NEAR * body.cell + seconds * max(-dot(velocity, normal), 0.3 * length(velocity))
