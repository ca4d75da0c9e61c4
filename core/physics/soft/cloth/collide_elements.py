"""Contacts of the edges and faces of cloth and ropes with the scene.

The nodes collide as probes, as a jelly's do. These contacts keep a rail or a corner from
passing between them. A fabric is a cloth, a rope or a net, and its elements are triangles or segments.
`triangles` are the scene's, as the broadphase writes them.
"""

from ....geometry.bvh import (
    centre_and_half_size,
    empty_box,
    enclose,
    overlap,
    store_box,
)
from ....geometry.closest_points import (
    barycentric,
    closest_on_triangle,
    intersect_segment_triangle,
)
from ....geometry.vectors import (
    ZERO,
    Triple,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    lerp,
    load_row,
    normalized,
    perpendicular,
    scaled,
    subtract,
    weighted_sum,
)
from ....runtime.arrays import Floats, Integers, Records
from ....runtime.kernels import inline, kernel
from ...collision.broadphase import (
    COLLIDER,
    FRICTION,
    METADATA,
    NORMAL,
    TOP_SPEED,
    VELOCITIES,
    MovingTriangles,
    corners_in,
    find_triangles,
    velocity_on,
)
from ...collision.scene_bvh import SceneBvh
from ..contacts import CONTACT_MARGIN, finish_contact, may_close, next_contact
from ..state import Body, Contact, SoftArrays, span
from .element_contacts import (
    CLEAR,
    END_MARGIN,
    FACE_COSINE,
    HELD,
    has_buried_node,
    on_edge,
    start_contact,
)
from .state import (
    OWNS_EDGE,
    ClothArrays,
    Element,
    Fabric,
    closest_between_segments,
    corners_of,
    extent_along,
    refit_elements,
)

_MAX_PIERCING = 0.5  # edges by which a corner that is through a face is pushed back
_MIN_RIDGE = 0.3  # the length of the sum of two normals, below which they are the sides of a plate
_LEAVES_PER_SEARCH = 4
_FEW_TRIANGLES = 4
_ON_SURFACE = 0.02  # radii


@kernel
def find_scene_contacts(
    arrays: SoftArrays,
    cloth: ClothArrays,
    static: SceneBvh,
    moving: MovingTriangles,
    surfaces: Floats,
    frame_fraction: float,
    frame_time: float,
    duration: float,
    triangles: Floats,
    near: Integers,
    near_boxes: Floats,
    contacts: Records,
    count: int,
) -> int:
    """Write contacts with the scene after the `count` in use, and return the new count.

    The search is made `frame_fraction` into a frame of `frame_time` seconds, and looks `duration` seconds
    ahead. It also refits the elements' boxes and marks the blocked edges. The `near` arrays are scratch.
    """
    for fabric in cloth.fabrics:
        body = arrays.bodies[fabric.body]
        if body.state.is_asleep:
            continue
        refit_elements(arrays, cloth, fabric, duration, fabric.radius + CONTACT_MARGIN * body.cell_size)
        boxes = cloth.boxes[fabric.boxes[0] : fabric.boxes[1]]
        first, last = span(fabric.elements)
        for index in range(first, last):
            cloth.elements[index].blocked = 0
        # A few triangles are tested against every element. More are searched for around a few at a time.
        groups = max(len(boxes) // (2 * _LEAVES_PER_SEARCH), 1)
        nearby = is_few = 0
        for group in range(-1, groups):
            if group < 0 or not is_few:
                centre, half_size = centre_and_half_size(boxes[1 if group < 0 else groups + group])
                nearby = find_triangles(
                    static, moving, frame_fraction, frame_time, centre, half_size, triangles
                )
                _store_boxes(triangles[:nearby], duration, near_boxes)
            if group < 0:
                is_few = nearby <= _FEW_TRIANGLES
                continue
            low, high = (last - first) * group // groups, (last - first) * (group + 1) // groups
            for index in range(first + low, first + high * (nearby > 0)):
                element = cloth.elements[index]
                kept = 0
                for triangle in range(nearby):
                    near[kept] = triangle
                    kept += overlap(cloth.element_boxes[index], near_boxes[triangle])
                if kept:
                    kept = _cull(arrays, element, fabric.radius, triangles, duration, near[:kept])
                for feature in range(4 * (kept > 0)):
                    if element.owns & (OWNS_EDGE << feature):
                        contact = next_contact(contacts, count)
                        is_found = _collide_feature(
                            arrays,
                            body,
                            fabric,
                            element,
                            feature,
                            triangles,
                            near[:kept],
                            surfaces,
                            duration,
                            contact,
                        )
                        count += is_found and not has_buried_node(cloth.is_buried, element)
    return count


@inline
def _store_boxes(triangles: Floats, duration: float, boxes: Floats) -> None:
    """Write a box around each triangle, and all that it may reach in `duration` seconds."""
    for index in range(len(triangles)):
        box = empty_box()
        for corner in corners_in(triangles, index):
            box = enclose(box, corner)
        store_box(boxes[index], box, duration * triangles[index, METADATA, TOP_SPEED])


@inline
def _cull(
    arrays: SoftArrays, element: Element, radius: float, triangles: Floats, duration: float, near: Integers
) -> int:
    """Keep those of the `near` triangles that neither's plane parts from an element, and return how many."""
    points = corners_of(arrays.positions, element)
    velocities = corners_of(arrays.velocities, element)
    up = normalized(cross(subtract(points[1], points[0]), subtract(points[2], points[0])))
    count = 0
    for index in near:
        corners = corners_in(triangles, index)
        is_apart = False
        for axis in (up, load_row(triangles[index], NORMAL)):
            own, other = extent_along(points, axis), extent_along(corners, axis)
            slowest, fastest = extent_along(velocities, axis)
            if triangles[index, METADATA, TOP_SPEED]:
                speeds = triangles[index, VELOCITIES:]
                low, high = extent_along(
                    (load_row(speeds, 0), load_row(speeds, 1), load_row(speeds, 2)), axis
                )
                slowest, fastest = slowest - high, fastest - low
            above = own[0] - other[1] + duration * min(slowest, 0.0)
            below = other[0] - own[1] - duration * max(fastest, 0.0)
            is_apart = max(above, below) > CLEAR * radius
            if is_apart:
                break
        near[count] = index
        count += not is_apart
    return count


@inline
def _collide_feature(
    arrays: SoftArrays,
    body: Body,
    fabric: Fabric,
    element: Element,
    feature: int,
    triangles: Floats,
    near: Integers,
    surfaces: Floats,
    duration: float,
    contact: Contact,
) -> bool:
    """Fill in `contact` for one of an element's three edges, or for its face. Return whether it may close."""
    points = corners_of(arrays.positions, element)
    if feature < 3:
        start, end = points[feature], points[(feature + 1) % 3]
        crossings, triangle, fraction, normal, distance = _crossing(
            start, end, fabric.radius, triangles, near
        )
        element.blocked |= (crossings > 0) << feature
        if not crossings:
            triangle, fraction, normal, distance = _nearest_edge(start, end, triangles, near)
        weights = on_edge(feature, fraction)
    else:
        triangle, weights, normal, distance = _nearest_corner(points, body.cell_size, triangles, near)
    if triangle < 0:
        return False
    collider_velocity = velocity_on(
        triangles, triangle, add_scaled(weighted_sum(points, weights), normal, -distance)
    )
    velocity = subtract(weighted_sum(corners_of(arrays.velocities, element), weights), collider_velocity)
    gap = distance - HELD * fabric.radius
    if not (
        may_close(body, gap, normal, velocity, duration) and start_contact(arrays, contact, element, weights)
    ):
        return False
    friction = surfaces[int(triangles[triangle, METADATA, COLLIDER]), FRICTION]
    finish_contact(arrays, contact, body, normal, gap, collider_velocity, friction, is_gap_exact=True)
    return True


@inline
def _crossing(
    start: Vector, end: Vector, radius: float, triangles: Floats, near: Integers
) -> tuple[int, int, float, Vector, float]:
    """Return how many triangles an edge crosses, and the way out if it cuts through a ridge.

    That is a triangle or -1, a fraction of the edge, a normal, and a negative distance.
    """
    count, entry, leaving = 0, 0, 0
    low, high = 2.0, -1.0
    for index in near:
        a, b, c = corners_in(triangles, index)
        fraction = intersect_segment_triangle(start, end, a, b, c)
        rise = abs(dot(subtract(end, start), load_row(triangles[index], NORMAL)))
        if fraction <= 1 and rise * min(fraction, 1 - fraction) > _ON_SURFACE * radius:
            count += 1
            entry, low = (index, fraction) if fraction < low else (entry, low)
            leaving, high = (index, fraction) if fraction > high else (leaving, high)
    along = normalized(subtract(end, start))
    first, second = load_row(triangles[entry], NORMAL), load_row(triangles[leaving], NORMAL)
    first = scaled(first, -1.0 if dot(first, along) > 0 else 1.0)
    second = scaled(second, 1.0 if dot(second, along) > 0 else -1.0)
    outward = add(first, second)
    if high - low < 1e-6 or length(outward) < _MIN_RIDGE:
        return count, -1, 0.0, ZERO, 0.0
    depth = (high - low) * length(subtract(end, start)) / 2
    return count, entry, (low + high) / 2, perpendicular(outward, along), -depth


@inline
def _nearest_edge(
    start: Vector, end: Vector, triangles: Floats, near: Integers
) -> tuple[int, float, Vector, float]:
    """Return the triangle whose edge is nearest to the middle part of an edge, or -1 if none is.

    Then come the fraction of the edge where that is, the normal, and the distance.
    """
    triangle, fraction, offset, least = -1, 0.0, ZERO, 1e300
    for index in near:
        for corner in range(3):
            tail, head = load_row(triangles[index], corner), load_row(triangles[index], (corner + 1) % 3)
            s, t = closest_between_segments(start, end, tail, head)
            between = subtract(lerp(start, end, s), lerp(tail, head, t))
            if dot(between, between) < least:
                triangle, fraction, offset, least = index, s, between, dot(between, between)
    is_inner = END_MARGIN < fraction < 1 - END_MARGIN
    return triangle if is_inner else -1, fraction, normalized(offset), length(offset)


@inline
def _nearest_corner(
    points: Triple, size: float, triangles: Floats, near: Integers
) -> tuple[int, Vector, Vector, float]:
    """Return the triangle whose corner is nearest over a face, or deepest through it, or -1 if none is.

    Then come the weights of the face's point there, the normal, and the signed distance.
    """
    a, b, c = points
    up = normalized(cross(subtract(b, a), subtract(c, a)))
    triangle, weights, normal, least = -1, ZERO, ZERO, 1e300
    for index in near:
        for corner in range(3):
            tip = load_row(triangles[index], corner)
            height = dot(subtract(tip, a), up)
            u, v = barycentric(tip, a, b, c)
            if min(u, v, 1 - u - v) * size < -2 * abs(height):
                continue
            closest = closest_on_triangle(tip, a, b, c)
            if abs(height) < FACE_COSINE * length(subtract(closest, tip)):
                continue
            distance = abs(height)
            base = load_row(triangles[index], (corner + 1) % 3)
            if distance < min(_MAX_PIERCING * size, abs(dot(subtract(base, a), up)) / 2):
                distance *= -1.0 if intersect_segment_triangle(tip, base, a, b, c) <= 1 else 1.0
            if distance < least:
                u, v = barycentric(closest, a, b, c)
                triangle, weights, least = index, (1 - u - v, u, v), distance
                normal = scaled(up, -1.0 if height * distance > 0 else 1.0)
    return triangle, weights, normal, least
