"""Nearest points, and crossings (Ericson 2005, Real-Time Collision Detection, 5.1 and 5.3)."""

from ..runtime.kernels import inline
from .vectors import Vector, add_scaled, clamp, cross, dot, subtract


@inline
def barycentric(place: Vector, a: Vector, b: Vector, c: Vector) -> tuple[float, float]:
    """Of b and of c, for the point of the triangle's plane that is nearest."""
    ab, ac, offset = subtract(b, a), subtract(c, a), subtract(place, a)
    normal = cross(ab, ac)
    per_area = 1 / (dot(normal, normal) + 1e-60)
    return dot(cross(offset, ac), normal) * per_area, dot(cross(ab, offset), normal) * per_area


@inline
def closest_on_segment(place: Vector, tail: Vector, head: Vector) -> Vector:
    edge = subtract(head, tail)
    return add_scaled(
        tail, edge, clamp(dot(subtract(place, tail), edge) / (dot(edge, edge) + 1e-60), 0.0, 1.0)
    )


@inline
def closest_on_triangle(place: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    u, v = barycentric(place, a, b, c)
    if u >= 0 and v >= 0 and u + v <= 1:
        return add_scaled(add_scaled(a, subtract(b, a), u), subtract(c, a), v)
    nearest, least = a, 1e300
    for tail, head in ((a, b), (b, c), (c, a)):
        point = closest_on_segment(place, tail, head)
        squared = dot(subtract(place, point), subtract(place, point))
        if squared < least:
            nearest, least = point, squared
    return nearest


@inline
def nearest_to_line(start: Vector, run: Vector, other_start: Vector, other_run: Vector) -> float:
    """How far along the first line it passes nearest to the other. Parallel lines give 0."""
    normal = cross(run, other_run)
    tiny = 1e-12 * dot(run, run) * dot(other_run, other_run) + 1e-60
    return dot(cross(subtract(other_start, start), other_run), normal) / (dot(normal, normal) + tiny)


@inline
def intersect_segment_triangle(start: Vector, end: Vector, a: Vector, b: Vector, c: Vector) -> float:
    """How far along a segment it passes through the triangle, or 2."""
    normal = cross(subtract(b, a), subtract(c, a))
    before, after = dot(subtract(start, a), normal), dot(subtract(end, a), normal)
    if before * after >= 0:
        return 2.0
    share = before / (before - after)
    u, v = barycentric(add_scaled(start, subtract(end, start), share), a, b, c)
    return share if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 else 2.0
