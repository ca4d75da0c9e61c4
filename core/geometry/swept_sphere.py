"""When a moving sphere first touches a triangle (Ericson 2005, Real-Time Collision Detection, 5.5.6).

Times are fractions of the travel. A sphere that starts in contact touches at 0 if it is moving closer, and
not at all if it is moving away, so that it can always leave. Triangles have two sides.
"""

from math import sqrt

from ..runtime.kernels import inline
from .vectors import Vector, add_scaled, cross, dot, scaled, subtract

NEVER = 2.0


@inline
def touch_triangle(
    start: Vector, travel: Vector, radius: float, a: Vector, b: Vector, c: Vector
) -> tuple[float, Vector]:
    """The time, or NEVER, and a vector from the point of contact towards the sphere's centre."""
    normal = cross(subtract(b, a), subtract(c, a))
    size = sqrt(dot(normal, normal))
    if size > 1e-20:
        height = dot(subtract(start, a), normal) / size
        outward = scaled(normal, (1.0 if height >= 0 else -1.0) / size)
        closing = -dot(travel, outward)
        if abs(height) - radius > max(closing, 0.0):
            return NEVER, outward
        if closing > 1e-12:
            time = max(abs(height) - radius, 0.0) / closing
            centre = add_scaled(start, travel, time)
            if (
                min(
                    _side(a, b, centre, normal), min(_side(b, c, centre, normal), _side(c, a, centre, normal))
                )
                >= 0
            ):
                return time, outward

    soonest, away = NEVER, normal
    for tail, head in ((a, b), (b, c), (c, a)):
        offset, edge = subtract(start, tail), subtract(head, tail)
        time = _touch_point(offset, travel, radius)
        if time < soonest:
            soonest, away = time, add_scaled(offset, travel, time)
        # Seen along the edge, the edge is a point.
        per_length = 1 / (dot(edge, edge) + 1e-30)
        share, drift = dot(offset, edge) * per_length, dot(travel, edge) * per_length
        offset, across = add_scaled(offset, edge, -share), add_scaled(travel, edge, -drift)
        time = _touch_point(offset, across, radius)
        if time < soonest and 0 <= share + time * drift <= 1:
            soonest, away = time, add_scaled(offset, across, time)
    return soonest, away


@inline
def _side(tail: Vector, head: Vector, place: Vector, normal: Vector) -> float:
    return dot(cross(subtract(head, tail), subtract(place, tail)), normal)


@inline
def _touch_point(offset: Vector, travel: Vector, radius: float) -> float:
    closing, clearance = -dot(offset, travel), dot(offset, offset) - radius * radius
    discriminant = closing * closing - dot(travel, travel) * clearance
    if closing <= 1e-12 or discriminant < 0:
        return NEVER
    return max(clearance, 0.0) / (closing + sqrt(discriminant))
