"""Contacts with what has got inside a soft body.

A thin rail or limb crushes the cells at the surface, and may then slip through them. The cells behind bear
it, and move it back to the surface. A cell's local coordinates run from 0 to 1 along its edges.
"""

from ...geometry.vectors import ZERO, Vector, scaled
from ...runtime.kernels import inline
from .contacts import add_cell_point
from .locating import clamp_to_cell, distance_outside_cell, nearest_surface, to_local
from .state import Body, Contact, SoftArrays

PIERCED_DEPTH = 0.15  # cells under the surface
_REACH = 0.3  # cells outside a cell, within which it takes a point


@inline
def add_pierced_point(
    arrays: SoftArrays, body: Body, cell: int, point: Vector, contact: Contact
) -> tuple[float, Vector]:
    """Add a cell's material at a point to a contact, and return the negative gap and the inward normal.

    The gap is 0 if the point is not in the cell, or not well under the surface. It is also 0 in a pinned
    body, whose pins may hold it inside a collider, and would then tear it.
    """
    if body.is_pinned:
        return 0.0, ZERO
    local = to_local(arrays, cell, point)
    distance, _, outward = nearest_surface(arrays, body, cell, local)
    if distance > -PIERCED_DEPTH or distance_outside_cell(local) > _REACH:
        return 0.0, ZERO
    add_cell_point(contact, arrays.cells[cell], clamp_to_cell(local, 0.0), 1.0)
    return distance * body.cell_size, scaled(outward, -1.0)
