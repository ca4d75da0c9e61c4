"""Contacts between the bodies and the scene's own triangles, which MuJoCo could only take as convex hulls."""

from typing import NamedTuple

from ..arrays import Floats, Integers, Record, Records
from ..collide.nearest import crossing, nearest_to_line, on_segment, on_triangle
from ..collide.surroundings import (
    ABOUT,
    NORMAL,
    Moving,
    corners_in,
    moving_within,
    still_within,
    velocity_on,
)
from ..collide.world import World
from ..kernels import inner
from ..rotations import inverse, turn_of, turned
from ..vectors import (
    ZERO,
    Vector,
    along,
    between,
    clamp,
    cross,
    dot,
    length,
    minus,
    put,
    row,
    scaled,
    store,
    unit,
    vector,
)
from .state import SCENE, in_world, velocity_at

MOST_CONTACTS = 8  # a body
ESCAPE = 0.7  # m/s, which would lift a body 2.5 cm
_ON_BODY, _ON_SCENE, _AWAY, _FACTS = range(4)  # A candidate's rows. The last is its gap, triangle and rank.
_SPENT = 1e30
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


@inner
def touch_scene(
    bodies: Records,
    index: int,
    pace: float,
    clock: Record,
    hulls: Hulls,
    world: World,
    moving: Moving,
    contacts: Records,
    count: int,
) -> int:
    """Add a body's contacts, those that it may make within the step included. Its parent's come first."""
    body = bodies[index]
    centre = in_world(body, vector(body.centre))
    parent = bodies[max(body.parent, 0)]
    anchor = vector(body.haven) if body.parent < 0 else in_world(parent, vector(parent.centre))
    joint = centre if body.parent < 0 else vector(body.place)
    spare = (0.15 * pace + length(vector(body.spin)) * body.bound + 0.7 * body.scale**0.5) * clock.step
    middle, half = _box_round(
        body, hulls, anchor, joint, spare + length(velocity_at(body, centre)) * clock.step
    )
    found = body.still_found = still_within(world, middle, half, hulls.near)
    found = moving_within(moving, clock.share, clock.frame, middle, half, hulls.near, found)

    # A line from the open to each corner shows what has got through a surface, or started inside one.
    body.is_behind = 0
    if body.parent >= 0 and parent.is_behind:
        body.is_behind, body.wall_shape = 1, parent.wall_shape
        for line in range(3):
            store(body.wall, line, row(parent.wall, line))
    elif not _find_wall(body, hulls.near, found, anchor, joint):
        _find_wall(body, hulls.near, found, joint, centre)
    if not body.is_behind or body.is_scripted:
        put(body.haven, centre)
    first = count
    for corner in range(body.first_corner, body.last_corner):
        place, was_behind = row(hulls.placed, corner), body.is_behind
        hulls.placed[corner, 3] = was_behind or (found and _find_wall(body, hulls.near, found, centre, place))
        if hulls.placed[corner, 3] and count < first + MOST_CONTACTS:
            normal, radius = row(body.wall, 1), hulls.corners[corner, 3]
            gap = dot(minus(place, row(body.wall, 0)), normal) - radius
            _put(
                contacts[count],
                body,
                index,
                along(place, normal, -radius),
                normal,
                gap,
                row(body.wall, 2),
                hulls,
                body.wall_shape,
            )
            count += 1
        body.is_behind = was_behind
    if body.is_behind:
        return count
    candidates = _list_candidates(body, hulls, found, centre, spare, clock.step, count > first)
    return _choose(body, index, hulls, candidates, contacts, count, first + MOST_CONTACTS)


@inner
def _box_round(
    body: Record, hulls: Hulls, anchor: Vector, joint: Vector, margin: float
) -> tuple[Vector, Vector]:
    low, high = _least(anchor, joint, 0.0), _most(anchor, joint, 0.0)
    for corner in range(body.first_corner, body.last_corner):
        place = in_world(body, row(hulls.corners, corner))
        store(hulls.placed, corner, place)
        low = _least(low, place, hulls.corners[corner, 3] + margin)
        high = _most(high, place, hulls.corners[corner, 3] + margin)
    return between(low, high, 0.5), scaled(minus(high, low), 0.5)


@inner
def _least(a: Vector, b: Vector, room: float) -> Vector:
    return min(a[0], b[0] - room), min(a[1], b[1] - room), min(a[2], b[2] - room)


@inner
def _most(a: Vector, b: Vector, room: float) -> Vector:
    return max(a[0], b[0] + room), max(a[1], b[1] + room), max(a[2], b[2] + room)


@inner
def _is_within(place: Vector, low: Vector, high: Vector, reach: float) -> bool:
    offset = minus(place, _most(low, _least(high, place, 0.0), 0.0))
    return dot(offset, offset) < reach * reach


@inner
def _find_wall(body: Record, near: Floats, found: int, start: Vector, end: Vector) -> bool:
    """Note the first surface on the way, facing the start."""
    soonest, hit = 1.0, -1
    for triangle in range(found):
        (a, b, c), normal = corners_in(near, triangle), row(near[triangle], NORMAL)
        if dot(minus(start, a), normal) * dot(minus(end, a), normal) > 0:
            continue
        share = crossing(start, end, a, b, c)
        if share < soonest:
            soonest, hit = share, triangle
    if hit >= 0:
        place, normal = between(start, end, soonest), row(near[hit], NORMAL)
        store(body.wall, 0, place)
        store(body.wall, 1, scaled(normal, 1.0 if dot(minus(start, end), normal) > 0 else -1.0))
        store(body.wall, 2, velocity_on(near, hit, place))
        body.is_behind, body.wall_shape = 1, int(near[hit, ABOUT, 0])
    return hit >= 0


@inner
def _list_candidates(
    body: Record, hulls: Hulls, found: int, centre: Vector, spare: float, step: float, is_caught: bool
) -> int:
    """Corners against triangles, edges against edges, and the scene's points against faces."""
    count, placed = 0, hulls.placed
    for triangle in range(found):
        (a, b, c), normal = corners_in(hulls.near, triangle), row(hulls.near[triangle], NORMAL)
        surface = velocity_on(hulls.near, triangle, centre) if triangle >= body.still_found else ZERO
        travel = scaled(minus(velocity_at(body, centre), surface), step)
        # A body that slides along comes no nearer for its speed.
        room = spare + abs(dot(travel, normal))
        if abs(dot(minus(centre, a), normal)) > body.bound + room:
            continue
        low, high = _least(_least(a, b, 0.0), c, 0.0), _most(_most(a, b, 0.0), c, 0.0)
        is_above = is_below = True
        for corner in range(body.first_corner, body.last_corner):
            place, radius = row(placed, corner), hulls.corners[corner, 3]
            height = dot(minus(place, a), normal)
            is_above &= height > radius + room
            is_below &= height < -radius - room
            if (
                not placed[corner, 3]
                and abs(height) < radius + room
                and _is_within(place, low, high, radius + spare + length(travel))
            ):
                count = _offer(
                    hulls, count, place, on_triangle(place, a, b, c), radius, (travel, spare), triangle, 0.0
                )
        if is_above or is_below or is_caught:
            continue
        room = spare + length(travel)
        for tail, head in ((a, b), (b, c), (c, a)):
            if length(minus(on_segment(centre, tail, head), centre)) < body.bound + room:
                count = _offer_edge(body, hulls, count, tail, head, (travel, spare), triangle)
                if body.last_face > body.first_face and length(minus(tail, centre)) < body.bound + room:
                    count = _offer_point(body, hulls, count, tail, (travel, spare), triangle)
    return count


@inner
def _offer_edge(
    body: Record, hulls: Hulls, count: int, tail: Vector, head: Vector, room: _Room, triangle: int
) -> int:
    for edge in range(body.first_edge, body.last_edge):
        one, other = hulls.edges[edge, 0], hulls.edges[edge, 1]
        start, run = row(hulls.placed, one), minus(row(hulls.placed, other), row(hulls.placed, one))
        normal = cross(run, minus(head, tail))
        reach = max(hulls.corners[one, 3], hulls.corners[other, 3]) + room[1]
        apart = abs(dot(minus(start, tail), normal)) - abs(dot(room[0], normal))
        if apart > 0 and apart**2 > reach**2 * dot(normal, normal):
            continue
        on_scene = between(tail, head, clamp(nearest_to_line(tail, minus(head, tail), start, run), 0.0, 1.0))
        share = dot(minus(on_scene, start), run) / (dot(run, run) + 1e-60)
        if 0 < share < 1:
            radius = hulls.corners[one, 3] + share * (hulls.corners[other, 3] - hulls.corners[one, 3])
            count = _offer(
                hulls, count, along(start, run, share), on_scene, radius, room, triangle, 0.002 * body.bound
            )
    return count


@inner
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
    gap, away = length(minus(core, on_scene)) - radius, unit(minus(core, on_scene))
    if gap > room[1] + max(-dot(room[0], away), 0.0) or gap <= -radius or count == len(hulls.candidates):
        return count
    candidate = hulls.candidates[count]
    for index, values in enumerate((core, on_scene, away, (gap, 1.0 * triangle, gap + handicap))):
        store(candidate, index, values)
    return count + 1


@inner
def _offer_point(body: Record, hulls: Hulls, count: int, point: Vector, room: _Room, triangle: int) -> int:
    """A peak under the middle of a face, which no corner or edge would feel."""
    own = turned(inverse(turn_of(body.turn)), minus(point, vector(body.place)))
    height, nearest = -1e300, 0
    for face in range(body.first_face, body.last_face):
        above = dot(own, row(hulls.faces, face)) - hulls.faces[face, 3]
        if above > height:
            height, nearest = above, face
    foot = along(own, row(hulls.faces, nearest), -height)
    for face in range(body.first_face, body.last_face):
        if dot(foot, row(hulls.faces, face)) - hulls.faces[face, 3] > 1e-6 * body.bound:
            return count
    # Once inside the core, it is measured from a little deeper still.
    deeper = max(0.01 * body.radius - height, 0.0)
    core = in_world(body, along(foot, row(hulls.faces, nearest), -deeper))
    return _offer(hulls, count, core, point, body.radius + deeper, room, triangle, 0.004 * body.bound)


@inner
def _choose(
    body: Record, index: int, hulls: Hulls, candidates: int, contacts: Records, count: int, most: int
) -> int:
    """The nearest first. Each rules out those beside it, and the seams of the surface that it lies on."""
    while count < most:
        best, least = -1, _SPENT
        for each in range(candidates):
            if hulls.candidates[each, _FACTS, 2] < least:
                best, least = each, hulls.candidates[each, _FACTS, 2]
        if best < 0:
            break
        chosen = hulls.candidates[best]
        core, on_scene, away = row(chosen, _ON_BODY), row(chosen, _ON_SCENE), row(chosen, _AWAY)
        gap, triangle = chosen[_FACTS, 0], int(chosen[_FACTS, 1])
        surface, shape = velocity_on(hulls.near, triangle, on_scene), int(hulls.near[triangle, ABOUT, 0])
        place = along(core, away, gap - dot(minus(core, on_scene), away))
        _put(contacts[count], body, index, place, away, gap, surface, hulls, shape)
        count += 1
        chosen[_FACTS, 2] = _SPENT
        for each in range(candidates):
            if hulls.candidates[each, _FACTS, 2] < _SPENT:
                _overshadow(hulls.candidates[each], core, on_scene, away, gap, body.bound)
    return count


@inner
def _overshadow(
    other: Floats, core: Vector, on_scene: Vector, away: Vector, gap: float, bound: float
) -> None:
    """A corner, whose rank is its gap, may be nearer than an edge's point."""
    apart = minus(row(other, _ON_SCENE), on_scene)
    height, level = dot(apart, away), 0.03 * length(apart) + 1e-4 * bound
    if (
        length(minus(row(other, _ON_BODY), core))
        < (0.25 if other[_FACTS, 2] - other[_FACTS, 0] < 1e-3 * bound else 0.7) * bound
    ):
        if height < level or dot(row(other, _AWAY), away) > 0.98:
            other[_FACTS, 2] = _SPENT
    elif abs(height) < level:
        # A seam in the same plane would trip a sliding body, so it takes the plane's normal.
        offset = minus(row(other, _ON_BODY), row(other, _ON_SCENE))
        flat_gap = other[_FACTS, 0] + dot(offset, away) - dot(offset, row(other, _AWAY))
        if flat_gap > gap - level:
            store(other, _AWAY, away)
            other[_FACTS, 2] += flat_gap - other[_FACTS, 0]
            other[_FACTS, 0] = flat_gap


@inner
def _put(
    contact: Record,
    body: Record,
    index: int,
    place: Vector,
    normal: Vector,
    gap: float,
    surface: Vector,
    hulls: Hulls,
    shape: int,
) -> None:
    contact.first, contact.second, contact.gap, contact.is_limit = SCENE, index, gap, 0
    put(contact.place, place)
    put(contact.normal, normal)
    put(contact.surface, surface)
    contact.friction = min(body.friction, hulls.surfaces[shape, 0]) * body.traction
    contact.bounce, contact.escape = max(body.bounce, hulls.surfaces[shape, 1]), ESCAPE * body.scale**0.5
