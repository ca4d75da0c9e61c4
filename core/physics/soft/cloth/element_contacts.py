"""What all contacts of the edges and faces of cloth and ropes share: their points, and their margins.

A fabric is a cloth, a rope or a net, and its elements are triangles or segments.
"""

from ....geometry.closest_points import (
    barycentric,
    closest_on_segment,
    closest_on_triangle,
)
from ....geometry.vectors import (
    Triple,
    Vector,
    length,
    subtract,
)
from ....runtime.arrays import Integers
from ....runtime.kernels import inline
from ..state import Contact, SoftArrays
from .state import (
    MIN_FREE_WEIGHT,
    Element,
)

# An element is held closer to a collider than its nodes are, and its contact is kept until it is further off
# than it is held. Otherwise contacts would come and go on a cloth at rest, and shake it. Both are in radii.
HELD, CLEAR = 0.65, 0.85
END_MARGIN = 0.02  # of an edge. Closer to an end, the node's own contact does the work.
FACE_COSINE = 0.7  # between a face's normal and the direction to a corner that presses on it


@inline
def start_contact(arrays: SoftArrays, contact: Contact, element: Element, weights: Vector) -> bool:
    """Add a point of an element to a contact, and return whether its nodes can move it."""
    free_weight = 0.0
    for corner in range(3):
        if weights[corner] > 0:
            contact.nodes[contact.count], contact.weights[contact.count] = (
                element.nodes[corner],
                weights[corner],
            )
            contact.count += 1
            free_weight += weights[corner] * (arrays.inverse_masses[element.nodes[corner]] > 0)
    return free_weight >= MIN_FREE_WEIGHT


@inline
def on_edge(corner: int, fraction: float) -> Vector:
    """Return the weights of the point that is `fraction` of the way from a corner to the next."""
    rest = 1 - fraction
    return (
        (rest, fraction, 0.0)
        if corner == 0
        else (0.0, rest, fraction)
        if corner == 1
        else (fraction, 0.0, rest)
    )


@inline
def on_face(point: Vector, corners: Triple) -> Vector:
    """Return the weights of an element's point that is closest to `point`."""
    a, b, c = corners
    if b == c:
        return on_edge(
            0, length(subtract(closest_on_segment(point, a, b), a)) / (length(subtract(b, a)) + 1e-30)
        )
    u, v = barycentric(closest_on_triangle(point, a, b, c), a, b, c)
    return 1 - u - v, u, v


@inline
def has_buried_node(is_buried: Integers, element: Element) -> bool:
    """Return whether any of an element's nodes started inside something, and is not out yet."""
    return bool(is_buried[element.nodes[0]] | is_buried[element.nodes[1]] | is_buried[element.nodes[2]])
