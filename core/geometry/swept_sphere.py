"""When a moving sphere first touches a triangle (Ericson 2005, Real-Time Collision Detection, 5.5.6).

Times are fractions of the travel. A sphere that starts in contact touches at 0 if it is moving closer, and
not at all if it is moving away, so that it can always leave. Triangles have two sides.
"""

from math import sqrt

from ..runtime.kernels import inline
from .vectors import Vector, add_scaled, cross, dot, scaled, subtract

NEVER = 2.0  # a time after the end of the travel
_MIN_DOUBLED_AREA = 1e-20  # A smaller triangle has no normal, so only its edges and corners are tested.
_MIN_APPROACH = 1e-12  # With less, the sphere is not moving closer.
_TINY = 1e-30  # added to a divisor, so that an edge of no length needs no branch


@inline
def sweep_sphere_triangle(
    start: Vector, travel: Vector, radius: float, a: Vector, b: Vector, c: Vector
) -> tuple[float, Vector]:
    """Return the time of first contact, or NEVER, and a vector from the contact towards the sphere's centre.

    The centre moves from `start` to `start + travel`. The face is tested first, then each corner and edge.
    """
    normal = cross(subtract(b, a), subtract(c, a))
    doubled_area = sqrt(dot(normal, normal))
    if doubled_area > _MIN_DOUBLED_AREA:
        height = dot(subtract(start, a), normal) / doubled_area
        outward = scaled(normal, (1.0 if height >= 0 else -1.0) / doubled_area)
        approach = -dot(travel, outward)
        if abs(height) - radius > max(approach, 0.0):
            return NEVER, outward
        if approach > _MIN_APPROACH:
            time = max(abs(height) - radius, 0.0) / approach
            centre = add_scaled(start, travel, time)
            inside_ab = _edge_function(a, b, centre, normal)
            inside_bc = _edge_function(b, c, centre, normal)
            inside_ca = _edge_function(c, a, centre, normal)
            if min(inside_ab, min(inside_bc, inside_ca)) >= 0:
                return time, outward

    first_time = NEVER
    to_centre = normal
    for tail, head in ((a, b), (b, c), (c, a)):
        offset = subtract(start, tail)
        edge = subtract(head, tail)
        time = _touch_point(offset, travel, radius)
        if time < first_time:
            first_time = time
            to_centre = add_scaled(offset, travel, time)
        # Seen along the edge, the edge is a point, so the same test serves with that direction removed.
        inverse_length_squared = 1 / (dot(edge, edge) + _TINY)
        offset_along = dot(offset, edge) * inverse_length_squared
        travel_along = dot(travel, edge) * inverse_length_squared
        offset_across = add_scaled(offset, edge, -offset_along)
        travel_across = add_scaled(travel, edge, -travel_along)
        time = _touch_point(offset_across, travel_across, radius)
        if time < first_time and 0 <= offset_along + time * travel_along <= 1:
            first_time = time
            to_centre = add_scaled(offset_across, travel_across, time)
    return first_time, to_centre


@inline
def _edge_function(tail: Vector, head: Vector, point: Vector, normal: Vector) -> float:
    """Return a value that is positive on the triangle's side of its edge from `tail` to `head`."""
    return dot(cross(subtract(head, tail), subtract(point, tail)), normal)


@inline
def _touch_point(offset: Vector, travel: Vector, radius: float) -> float:
    """Return the time at which a sphere that starts at `offset` first touches the origin, or NEVER."""
    approach = -dot(offset, travel)
    clearance = dot(offset, offset) - radius * radius
    discriminant = approach * approach - dot(travel, travel) * clearance
    if approach <= _MIN_APPROACH or discriminant < 0:
        return NEVER
    return max(clearance, 0.0) / (approach + sqrt(discriminant))
