"""The places where a body's core comes near a triangle, of which a few become contacts."""

from typing import NamedTuple

from ...geometry.closest_points import closest_on_segment, closest_on_triangle, nearest_to_line
from ...geometry.quaternions import inverse, load_quaternion, rotate
from ...geometry.vectors import (
    ZERO,
    Vector,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_row,
    subtract,
)
from ...runtime.arrays import Floats, Integers, Record
from ...runtime.kernels import inline
from ..collision.broadphase import NORMAL, corners_in, velocity_on
from .state import in_world, velocity_at

ON_BODY, ON_SCENE, AWAY, FACTS = range(4)  # A candidate's rows. The last is its gap, triangle and rank.
SPENT = 1e30
_Room = tuple[Vector, float]  # How far a body goes in the step, and how much further it might.


class Hulls(NamedTuple):
    """All the bodies' cores, in their own axes, and room to work in."""

    corners: Floats  # X, Y, Z and the radius
    edges: Integers
    faces: Floats  # the normal, and the distance along it
    surfaces: Floats  # the friction and bounce of each of the scene's shapes
    placed: Floats  # the corners in the world, and 1 for one that is behind a surface
    near: Floats
    candidates: Floats


@inline
def lowest(a: Vector, b: Vector, room: float) -> Vector:
    return min(a[0], b[0] - room), min(a[1], b[1] - room), min(a[2], b[2] - room)


@inline
def highest(a: Vector, b: Vector, room: float) -> Vector:
    return max(a[0], b[0] + room), max(a[1], b[1] + room), max(a[2], b[2] + room)


@inline
def _is_within(place: Vector, low: Vector, high: Vector, reach: float) -> bool:
    offset = subtract(place, highest(low, lowest(high, place, 0.0), 0.0))
    return dot(offset, offset) < reach * reach


@inline
def list_candidates(
    body: Record, hulls: Hulls, found: int, centre: Vector, spare: float, step: float, is_caught: bool
) -> int:
    """Corners against triangles, edges against edges, and the scene's points against faces."""
    count, placed = 0, hulls.placed
    for triangle in range(found):
        (a, b, c), normal = corners_in(hulls.near, triangle), load_row(hulls.near[triangle], NORMAL)
        surface = velocity_on(hulls.near, triangle, centre) if triangle >= body.still_found else ZERO
        travel = scaled(subtract(velocity_at(body, centre), surface), step)
        # A body that slides along comes no nearer for its speed.
        room = spare + abs(dot(travel, normal))
        if abs(dot(subtract(centre, a), normal)) > body.bound + room:
            continue
        low, high = lowest(lowest(a, b, 0.0), c, 0.0), highest(highest(a, b, 0.0), c, 0.0)
        is_above = is_below = True
        for corner in range(body.first_corner, body.last_corner):
            place, radius = load_row(placed, corner), hulls.corners[corner, 3]
            height = dot(subtract(place, a), normal)
            is_above &= height > radius + room
            is_below &= height < -radius - room
            if (
                not placed[corner, 3]
                and abs(height) < radius + room
                and _is_within(place, low, high, radius + spare + length(travel))
            ):
                count = _offer(
                    hulls,
                    count,
                    place,
                    closest_on_triangle(place, a, b, c),
                    radius,
                    (travel, spare),
                    triangle,
                    0.0,
                )
        if is_above or is_below or is_caught:
            continue
        room = spare + length(travel)
        for tail, head in ((a, b), (b, c), (c, a)):
            if length(subtract(closest_on_segment(centre, tail, head), centre)) < body.bound + room:
                count = _offer_edge(body, hulls, count, tail, head, (travel, spare), triangle)
                if body.last_face > body.first_face and length(subtract(tail, centre)) < body.bound + room:
                    count = _offer_point(body, hulls, count, tail, (travel, spare), triangle)
    return count


@inline
def _offer_edge(
    body: Record, hulls: Hulls, count: int, tail: Vector, head: Vector, room: _Room, triangle: int
) -> int:
    for edge in range(body.first_edge, body.last_edge):
        one, other = hulls.edges[edge, 0], hulls.edges[edge, 1]
        start, run = (
            load_row(hulls.placed, one),
            subtract(load_row(hulls.placed, other), load_row(hulls.placed, one)),
        )
        normal = cross(run, subtract(head, tail))
        reach = max(hulls.corners[one, 3], hulls.corners[other, 3]) + room[1]
        apart = abs(dot(subtract(start, tail), normal)) - abs(dot(room[0], normal))
        if apart > 0 and apart**2 > reach**2 * dot(normal, normal):
            continue
        on_scene = lerp(tail, head, clamp(nearest_to_line(tail, subtract(head, tail), start, run), 0.0, 1.0))
        share = dot(subtract(on_scene, start), run) / (dot(run, run) + 1e-60)
        if 0 < share < 1:
            radius = hulls.corners[one, 3] + share * (hulls.corners[other, 3] - hulls.corners[one, 3])
            count = _offer(
                hulls,
                count,
                add_scaled(start, run, share),
                on_scene,
                radius,
                room,
                triangle,
                0.002 * body.bound,
            )
    return count


@inline
def _offer(
    hulls: Hulls,
    count: int,
    core: Vector,
    on_scene: Vector,
    radius: float,
    room: _Room,
    triangle: int,
    handicap: float,
) -> int:
    gap, away = length(subtract(core, on_scene)) - radius, normalized(subtract(core, on_scene))
    if gap > room[1] + max(-dot(room[0], away), 0.0) or gap <= -radius or count == len(hulls.candidates):
        return count
    candidate = hulls.candidates[count]
    for index, values in enumerate((core, on_scene, away, (gap, 1.0 * triangle, gap + handicap))):
        store_row(candidate, index, values)
    return count + 1


@inline
def _offer_point(body: Record, hulls: Hulls, count: int, point: Vector, room: _Room, triangle: int) -> int:
    """A peak under the middle of a face, which no corner or edge would feel."""
    own = rotate(inverse(load_quaternion(body.turn)), subtract(point, load_vector(body.place)))
    height, nearest = -1e300, 0
    for face in range(body.first_face, body.last_face):
        above = dot(own, load_row(hulls.faces, face)) - hulls.faces[face, 3]
        if above > height:
            height, nearest = above, face
    foot = add_scaled(own, load_row(hulls.faces, nearest), -height)
    for face in range(body.first_face, body.last_face):
        if dot(foot, load_row(hulls.faces, face)) - hulls.faces[face, 3] > 1e-6 * body.bound:
            return count
    # Once inside the core, it is measured from a little deeper still.
    deeper = max(0.01 * body.radius - height, 0.0)
    core = in_world(body, add_scaled(foot, load_row(hulls.faces, nearest), -deeper))
    return _offer(hulls, count, core, point, body.radius + deeper, room, triangle, 0.004 * body.bound)


@inline
def overshadow(other: Floats, core: Vector, on_scene: Vector, away: Vector, gap: float, bound: float) -> None:
    """A corner, whose rank is its gap, may be nearer than an edge's point."""
    apart = subtract(load_row(other, ON_SCENE), on_scene)
    height, level = dot(apart, away), 0.03 * length(apart) + 1e-4 * bound
    if (
        length(subtract(load_row(other, ON_BODY), core))
        < (0.25 if other[FACTS, 2] - other[FACTS, 0] < 1e-3 * bound else 0.7) * bound
    ):
        if height < level or dot(load_row(other, AWAY), away) > 0.98:
            other[FACTS, 2] = SPENT
    elif abs(height) < level:
        # A seam in the same plane would trip a sliding body, so it takes the plane's normal.
        offset = subtract(load_row(other, ON_BODY), load_row(other, ON_SCENE))
        flat_gap = other[FACTS, 0] + dot(offset, away) - dot(offset, load_row(other, AWAY))
        if flat_gap > gap - level:
            store_row(other, AWAY, away)
            other[FACTS, 2] += flat_gap - other[FACTS, 0]
            other[FACTS, 0] = flat_gap
