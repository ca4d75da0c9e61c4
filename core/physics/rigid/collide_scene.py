"""Contacts between the bodies and the scene's own triangles, which MuJoCo could only take as convex hulls."""

from ...geometry.closest_points import intersect_segment_triangle
from ...geometry.vectors import (
    Vector,
    add_scaled,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    scaled,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from ..collision.broadphase import (
    METADATA,
    NORMAL,
    MovingTriangles,
    corners_in,
    find_moving_triangles,
    find_static_triangles,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from .contact_candidates import (
    AWAY,
    FACTS,
    ON_BODY,
    ON_SCENE,
    SPENT,
    Hulls,
    highest,
    list_candidates,
    lowest,
    overshadow,
)
from .state import SCENE, in_world, velocity_at

MOST_CONTACTS = 8  # a body
ESCAPE = 0.7  # m/s, which would lift a body 2.5 cm


@inline
def touch_scene(
    bodies: Records,
    index: int,
    pace: float,
    clock: Record,
    hulls: Hulls,
    world: SceneBvh,
    moving: MovingTriangles,
    contacts: Records,
    count: int,
) -> int:
    """Add a body's contacts, those that it may make within the step included. Its parent's come first."""
    body = bodies[index]
    centre = in_world(body, load_vector(body.centre))
    parent = bodies[max(body.parent, 0)]
    anchor = load_vector(body.haven) if body.parent < 0 else in_world(parent, load_vector(parent.centre))
    joint = centre if body.parent < 0 else load_vector(body.place)
    spare = (0.15 * pace + length(load_vector(body.spin)) * body.bound + 0.7 * body.scale**0.5) * clock.step
    middle, half = _box_round(
        body, hulls, anchor, joint, spare + length(velocity_at(body, centre)) * clock.step
    )
    found = body.still_found = find_static_triangles(world, middle, half, hulls.near)
    found = find_moving_triangles(moving, clock.share, clock.frame, middle, half, hulls.near, found)

    # A line from the open to each corner shows what has got through a surface, or started inside one.
    body.is_behind = 0
    if body.parent >= 0 and parent.is_behind:
        body.is_behind, body.wall_shape = 1, parent.wall_shape
        for line in range(3):
            store_row(body.wall, line, load_row(parent.wall, line))
    elif not _find_wall(body, hulls.near, found, anchor, joint, clock.step * (body.parent < 0)):
        _find_wall(body, hulls.near, found, joint, centre, 0.0)
    if not body.is_behind or body.is_scripted:
        store_vector(body.haven, centre)
    else:
        store_vector(body.haven, add_scaled(load_vector(body.haven), load_row(body.wall, 2), clock.step))
    first = count
    for corner in range(body.first_corner, body.last_corner):
        place, was_behind = load_row(hulls.placed, corner), body.is_behind
        hulls.placed[corner, 3] = was_behind or (
            found and _find_wall(body, hulls.near, found, centre, place, 0.0)
        )
        if hulls.placed[corner, 3] and count < first + MOST_CONTACTS:
            normal, radius = load_row(body.wall, 1), hulls.corners[corner, 3]
            gap = dot(subtract(place, load_row(body.wall, 0)), normal) - radius
            _put(
                contacts[count],
                body,
                index,
                add_scaled(place, normal, -radius),
                normal,
                gap,
                load_row(body.wall, 2),
                hulls,
                body.wall_shape,
            )
            count += 1
        body.is_behind = was_behind
    if body.is_behind:
        return count
    candidates = list_candidates(body, hulls, found, centre, spare, clock.step, count > first)
    return _choose(body, index, hulls, candidates, contacts, count, first + MOST_CONTACTS)


@inline
def _box_round(
    body: Record, hulls: Hulls, anchor: Vector, joint: Vector, margin: float
) -> tuple[Vector, Vector]:
    low, high = lowest(anchor, joint, 0.0), highest(anchor, joint, 0.0)
    for corner in range(body.first_corner, body.last_corner):
        place = in_world(body, load_row(hulls.corners, corner))
        store_row(hulls.placed, corner, place)
        low = lowest(low, place, hulls.corners[corner, 3] + margin)
        high = highest(high, place, hulls.corners[corner, 3] + margin)
    return lerp(low, high, 0.5), scaled(subtract(high, low), 0.5)


@inline
def _find_wall(body: Record, near: Floats, found: int, origin: Vector, end: Vector, age: float) -> bool:
    """Note the first surface on the way, facing the origin. One from `age` ago moves with each surface."""
    soonest, hit, seen_from = 1.0, -1, origin
    for triangle in range(found):
        (a, b, c), normal = corners_in(near, triangle), load_row(near[triangle], NORMAL)
        is_carried = age > 0 and triangle >= body.still_found
        start = add_scaled(origin, velocity_on(near, triangle, origin), age) if is_carried else origin
        if dot(subtract(start, a), normal) * dot(subtract(end, a), normal) > 0:
            continue
        share = intersect_segment_triangle(start, end, a, b, c)
        if share < soonest:
            soonest, hit, seen_from = share, triangle, start
    if hit >= 0:
        place, normal = lerp(seen_from, end, soonest), load_row(near[hit], NORMAL)
        store_row(body.wall, 0, place)
        store_row(body.wall, 1, scaled(normal, 1.0 if dot(subtract(seen_from, end), normal) > 0 else -1.0))
        store_row(body.wall, 2, velocity_on(near, hit, place))
        body.is_behind, body.wall_shape = 1, int(near[hit, METADATA, 0])
    return hit >= 0


@inline
def _choose(
    body: Record, index: int, hulls: Hulls, candidates: int, contacts: Records, count: int, most: int
) -> int:
    """The nearest first. Each rules out those beside it, and the seams of the surface that it lies on."""
    while count < most:
        best, least = -1, SPENT
        for each in range(candidates):
            if hulls.candidates[each, FACTS, 2] < least:
                best, least = each, hulls.candidates[each, FACTS, 2]
        if best < 0:
            break
        chosen = hulls.candidates[best]
        core, on_scene, away = load_row(chosen, ON_BODY), load_row(chosen, ON_SCENE), load_row(chosen, AWAY)
        gap, triangle = chosen[FACTS, 0], int(chosen[FACTS, 1])
        surface, shape = velocity_on(hulls.near, triangle, on_scene), int(hulls.near[triangle, METADATA, 0])
        place = add_scaled(core, away, gap - dot(subtract(core, on_scene), away))
        _put(contacts[count], body, index, place, away, gap, surface, hulls, shape)
        count += 1
        chosen[FACTS, 2] = SPENT
        for each in range(candidates):
            if hulls.candidates[each, FACTS, 2] < SPENT:
                overshadow(hulls.candidates[each], core, on_scene, away, gap, body.bound)
    return count


@inline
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
    store_vector(contact.place, place)
    store_vector(contact.normal, normal)
    store_vector(contact.surface, surface)
    contact.friction = min(body.friction, hulls.surfaces[shape, 0]) * body.traction
    contact.bounce, contact.escape = max(body.bounce, hulls.surfaces[shape, 1]), ESCAPE * body.scale**0.5
