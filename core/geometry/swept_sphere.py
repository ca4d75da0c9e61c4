"""When a moving sphere first touches a triangle (Ericson 2005, Real-Time Collision Detection, 5.5.6).

Times are fractions of the travel. A sphere that starts in contact touches at 0 if it is moving closer, and
not at all if it is moving away, so that it can always leave. Triangles have two sides.
"""

from math import sqrt

from ..runtime.kernels import inner
from .vectors import Vector, along, cross, dot, minus, scaled

NEVER = 2.0


@inner
def touch_triangle(
    start: Vector, travel: Vector, radius: float, a: Vector, b: Vector, c: Vector
) -> tuple[float, Vector]:
    """The time, or NEVER, and a vector from the point of contact towards the sphere's centre."""
    normal = cross(minus(b, a), minus(c, a))
    size = sqrt(dot(normal, normal))
    if size > 1e-20:
        height = dot(minus(start, a), normal) / size
        outward = scaled(normal, (1.0 if height >= 0 else -1.0) / size)
        closing = -dot(travel, outward)
        if abs(height) - radius > max(closing, 0.0):
            return NEVER, outward
        if closing > 1e-12:
            time = max(abs(height) - radius, 0.0) / closing
            centre = along(start, travel, time)
            if (
                min(
                    _side(a, b, centre, normal), min(_side(b, c, centre, normal), _side(c, a, centre, normal))
                )
                >= 0
            ):
                return time, outward

    soonest, away = NEVER, normal
    for tail, head in ((a, b), (b, c), (c, a)):
        offset, edge = minus(start, tail), minus(head, tail)
        time = _touch_point(offset, travel, radius)
        if time < soonest:
            soonest, away = time, along(offset, travel, time)
        # Seen along the edge, the edge is a point.
        per_length = 1 / (dot(edge, edge) + 1e-30)
        share, drift = dot(offset, edge) * per_length, dot(travel, edge) * per_length
        offset, across = along(offset, edge, -share), along(travel, edge, -drift)
        time = _touch_point(offset, across, radius)
        if time < soonest and 0 <= share + time * drift <= 1:
            soonest, away = time, along(offset, across, time)
    return soonest, away


@inner
def _side(tail: Vector, head: Vector, place: Vector, normal: Vector) -> float:
    return dot(cross(minus(head, tail), minus(place, tail)), normal)


@inner
def _touch_point(offset: Vector, travel: Vector, radius: float) -> float:
    closing, clearance = -dot(offset, travel), dot(offset, offset) - radius * radius
    discriminant = closing * closing - dot(travel, travel) * clearance
    if closing <= 1e-12 or discriminant < 0:
        return NEVER
    return max(clearance, 0.0) / (closing + sqrt(discriminant))
