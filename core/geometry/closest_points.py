"""Closest points and intersections of segments and triangles, for kernels.

The methods are in Ericson 2005, Real-Time Collision Detection, 5.1 and 5.3. A triangle's corners are a, b
and c, and a segment runs from its tail to its head.
"""

from ..runtime.kernels import inline
from .vectors import Vector, add_scaled, clamp, cross, dot, subtract

_NO_HIT = 2.0  # a fraction that lies beyond a segment's end
_TINY = 1e-60  # added to a divisor, so that a degenerate shape needs no branch
_HUGE = 1e300
_PARALLEL = 1e-12  # the squared sine of the angle under which lines count as parallel
_EDGE_TOLERANCE = 1e-9  # as a barycentric weight, so that nothing slips between two triangles


@inline
def barycentric(point: Vector, a: Vector, b: Vector, c: Vector) -> tuple[float, float]:
    """Return the barycentric weights of b and of c, for the point's projection onto the triangle's plane."""
    ab = subtract(b, a)
    ac = subtract(c, a)
    offset = subtract(point, a)
    normal = cross(ab, ac)
    scale = 1 / (dot(normal, normal) + _TINY)
    return dot(cross(offset, ac), normal) * scale, dot(cross(ab, offset), normal) * scale


@inline
def closest_on_segment(point: Vector, tail: Vector, head: Vector) -> Vector:
    """Return the point of the segment that is closest to `point`."""
    edge = subtract(head, tail)
    fraction = dot(subtract(point, tail), edge) / (dot(edge, edge) + _TINY)
    return add_scaled(tail, edge, clamp(fraction, 0.0, 1.0))


@inline
def closest_on_triangle(point: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    """Return the point of the triangle that is closest to `point`."""
    u, v = barycentric(point, a, b, c)
    if u >= 0 and v >= 0 and u + v <= 1:
        return add_scaled(add_scaled(a, subtract(b, a), u), subtract(c, a), v)
    closest = a
    min_distance_squared = _HUGE
    for tail, head in ((a, b), (b, c), (c, a)):
        on_edge = closest_on_segment(point, tail, head)
        distance_squared = dot(subtract(point, on_edge), subtract(point, on_edge))
        if distance_squared < min_distance_squared:
            closest = on_edge
            min_distance_squared = distance_squared
    return closest


@inline
def nearest_to_line(start: Vector, direction: Vector, other_start: Vector, other_direction: Vector) -> float:
    """Return the t at which `start + t * direction` is closest to the other line, or 0 if parallel."""
    normal = cross(direction, other_direction)
    tiny = _PARALLEL * dot(direction, direction) * dot(other_direction, other_direction) + _TINY
    return dot(cross(subtract(other_start, start), other_direction), normal) / (dot(normal, normal) + tiny)


@inline
def intersect_segment_triangle(start: Vector, end: Vector, a: Vector, b: Vector, c: Vector) -> float:
    """Return the fraction of the segment at which it crosses the triangle, or 2 if it does not."""
    normal = cross(subtract(b, a), subtract(c, a))
    start_height = dot(subtract(start, a), normal)
    end_height = dot(subtract(end, a), normal)
    if start_height * end_height >= 0:
        return _NO_HIT
    fraction = start_height / (start_height - end_height)
    u, v = barycentric(add_scaled(start, subtract(end, start), fraction), a, b, c)
    is_inside = u >= -_EDGE_TOLERANCE and v >= -_EDGE_TOLERANCE and u + v <= 1 + _EDGE_TOLERANCE
    return fraction if is_inside else _NO_HIT
