"""The narrow phase against the scene: points where a body comes near a triangle, of which a few are kept.

A body's shape is a convex core, grown by a radius all round. A capsule's core is a segment. A candidate is a
pair of nearest points on the core and on a triangle, and its gap is their distance less that radius. `count`
is the number of candidates so far, and `triangle` is an index into `hulls.near`.
"""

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
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import inline
from ..collision.broadphase import NORMAL, corners_in, velocity_on
from .state import Body, to_world, velocity_at

# A candidate has four rows: the nearest points on the core and on the scene, the direction from the second
# to the first, and three scalars. The candidate of the lowest rank is taken first.
ON_BODY, ON_SCENE, DIRECTION, SCALARS = range(4)
GAP, TRIANGLE, RANK = range(3)
DISCARDED = 1e30  # a rank
# The last column of `corners`, `world_corners` and `faces` in `Hulls`
RADIUS = IS_BEHIND = PLANE_DISTANCE = 3

# As fractions of a body's bounding radius:
_EDGE_PENALTY, _FACE_PENALTY = 0.002, 0.004  # added to the gap for the rank, so that corners come first
_MAX_CORNER_PENALTY = 1e-3  # A candidate with less than this is a corner's.
_CORNER_SPACING, _EDGE_SPACING = 0.25, 0.7  # the least distance from a contact that is already taken
_FACE_TOLERANCE = 1e-6
_PLANE_TOLERANCE = 1e-4

_PLANE_SLOPE = 0.03  # Points that rise less steeply than this from a contact are in its plane.
_PARALLEL_COSINE = 0.98
_MIN_CORE_DISTANCE = 0.01  # of a body's radius

# How a body moves against a triangle in the step, and how much further it might go in any direction, in m.
_Sweep = tuple[Vector, float]


class Hulls(NamedTuple):
    """The cores of all bodies, each in its own axes, and scratch space for the kernels."""

    corners: Floats  # (corners, 4): x, y, z and the radius
    edges: Integers  # (edges, 2): rows of `corners`
    faces: Floats  # (faces, 4): the normal, and the plane's distance along it
    surfaces: Floats  # (colliders, 2): the friction and restitution of each of the scene's colliders
    world_corners: Floats  # (corners, 4): x, y, z, and 1 for a corner that is behind a surface
    near: Floats  # the triangles that the broad phase found near one body
    candidates: Floats  # (any, 4, 3), for one body


@inline
def lower_corner(low: Vector, point: Vector, radius: float) -> Vector:
    """Return the low corner of a bounding box, once it has taken in a sphere."""
    return min(low[0], point[0] - radius), min(low[1], point[1] - radius), min(low[2], point[2] - radius)


@inline
def upper_corner(high: Vector, point: Vector, radius: float) -> Vector:
    """Return the high corner of a bounding box, once it has taken in a sphere."""
    return max(high[0], point[0] + radius), max(high[1], point[1] + radius), max(high[2], point[2] + radius)


@inline
def _is_near_box(point: Vector, low: Vector, high: Vector, reach: float) -> bool:
    """Return whether a point is within `reach` of the box between two corners."""
    offset = subtract(point, upper_corner(low, lower_corner(high, point, 0.0), 0.0))
    return dot(offset, offset) < reach * reach


@inline
def list_candidates(
    body: Body,
    hulls: Hulls,
    triangle_count: int,
    centre: Vector,
    margin: float,
    dt: float,
    corners_only: bool,
) -> int:
    """Fill `hulls.candidates` from the first `triangle_count` of `hulls.near`. Return how many there are.

    The body's corners are tested against triangles, its edges against edges, and its faces against vertices.
    A pair counts if it comes within `margin` metres in the step. `centre` is the body's centre of mass, in
    the world. With `corners_only`, edges and faces are left out. The body's rows of `hulls.world_corners`
    must be up to date.
    """
    model = body.model
    count = 0
    world_corners = hulls.world_corners
    for triangle in range(triangle_count):
        a, b, c = corners_in(hulls.near, triangle)
        normal = load_row(hulls.near[triangle], NORMAL)
        is_moving = triangle >= body.state.static_triangle_count
        surface_velocity = velocity_on(hulls.near, triangle, centre) if is_moving else ZERO
        travel = scaled(subtract(velocity_at(body, centre), surface_velocity), dt)
        # A body that slides along comes no nearer for its speed.
        reach = margin + abs(dot(travel, normal))
        if abs(dot(subtract(centre, a), normal)) > model.bounding_radius + reach:
            continue
        low = lower_corner(lower_corner(a, b, 0.0), c, 0.0)
        high = upper_corner(upper_corner(a, b, 0.0), c, 0.0)
        is_above = is_below = True
        for corner in range(model.first_corner, model.end_corner):
            point = load_row(world_corners, corner)
            radius = hulls.corners[corner, RADIUS]
            height = dot(subtract(point, a), normal)
            is_above &= height > radius + reach
            is_below &= height < -radius - reach
            if (
                not world_corners[corner, IS_BEHIND]
                and abs(height) < radius + reach
                and _is_near_box(point, low, high, radius + margin + length(travel))
            ):
                on_scene = closest_on_triangle(point, a, b, c)
                count = _add(hulls, count, point, on_scene, radius, (travel, margin), triangle, 0.0)
        if is_above or is_below or corners_only:
            continue
        reach = margin + length(travel)
        for tail, head in ((a, b), (b, c), (c, a)):
            distance = length(subtract(closest_on_segment(centre, tail, head), centre))
            if distance < model.bounding_radius + reach:
                count = _add_edges(body, hulls, count, tail, head, (travel, margin), triangle)
                has_faces = model.end_face > model.first_face
                if has_faces and length(subtract(tail, centre)) < model.bounding_radius + reach:
                    count = _add_face(body, hulls, count, tail, (travel, margin), triangle)
    return count


@inline
def _add_edges(
    body: Body, hulls: Hulls, count: int, tail: Vector, head: Vector, sweep: _Sweep, triangle: int
) -> int:
    """Add a candidate for each of the body's edges that passes near a triangle's edge. Return the count.

    The triangle's edge runs from `tail` to `head`, in the world.
    """
    travel, margin = sweep
    for edge in range(body.model.first_edge, body.model.end_edge):
        one, other = hulls.edges[edge, 0], hulls.edges[edge, 1]
        start = load_row(hulls.world_corners, one)
        along = subtract(load_row(hulls.world_corners, other), load_row(hulls.world_corners, one))
        normal = cross(along, subtract(head, tail))  # Its length is left in, to save a square root.
        reach = max(hulls.corners[one, RADIUS], hulls.corners[other, RADIUS]) + margin
        separation = abs(dot(subtract(start, tail), normal)) - abs(dot(travel, normal))
        if separation > 0 and separation**2 > reach**2 * dot(normal, normal):
            continue
        on_scene = lerp(
            tail, head, clamp(nearest_to_line(tail, subtract(head, tail), start, along), 0.0, 1.0)
        )
        fraction = dot(subtract(on_scene, start), along) / (dot(along, along) + 1e-60)
        if 0 < fraction < 1:
            radius = hulls.corners[one, RADIUS] + fraction * (
                hulls.corners[other, RADIUS] - hulls.corners[one, RADIUS]
            )
            on_core = add_scaled(start, along, fraction)
            penalty = _EDGE_PENALTY * body.model.bounding_radius
            count = _add(hulls, count, on_core, on_scene, radius, sweep, triangle, penalty)
    return count


@inline
def _add(
    hulls: Hulls,
    count: int,
    on_core: Vector,
    on_scene: Vector,
    radius: float,
    sweep: _Sweep,
    triangle: int,
    penalty: float,
) -> int:
    """Add a candidate if its gap could close within the step, and there is room. Return the new count.

    Its rank is its gap plus `penalty`.
    """
    travel, margin = sweep
    gap = length(subtract(on_core, on_scene)) - radius
    normal = normalized(subtract(on_core, on_scene))
    if gap > margin + max(-dot(travel, normal), 0.0) or gap <= -radius or count == len(hulls.candidates):
        return count
    candidate = hulls.candidates[count]
    for row, values in enumerate((on_core, on_scene, normal, (gap, 1.0 * triangle, gap + penalty))):
        store_row(candidate, row, values)
    return count + 1


@inline
def _add_face(body: Body, hulls: Hulls, count: int, vertex: Vector, sweep: _Sweep, triangle: int) -> int:
    """Add a candidate for a scene's vertex under a face, which corners and edges miss. Return the count."""
    model, state = body.model, body.state
    local = rotate(inverse(load_quaternion(state.rotation)), subtract(vertex, load_vector(state.position)))
    height = -1e300
    nearest = 0
    for face in range(model.first_face, model.end_face):
        above = dot(local, load_row(hulls.faces, face)) - hulls.faces[face, PLANE_DISTANCE]
        if above > height:
            height, nearest = above, face
    projected = add_scaled(local, load_row(hulls.faces, nearest), -height)
    for face in range(model.first_face, model.end_face):
        outside = dot(projected, load_row(hulls.faces, face)) - hulls.faces[face, PLANE_DISTANCE]
        if outside > _FACE_TOLERANCE * model.bounding_radius:
            return count
    # A vertex inside the core is measured from a little deeper still, so that the normal keeps its sense.
    deeper = max(_MIN_CORE_DISTANCE * model.radius - height, 0.0)
    on_core = to_world(body, add_scaled(projected, load_row(hulls.faces, nearest), -deeper))
    radius = model.radius + deeper
    return _add(hulls, count, on_core, vertex, radius, sweep, triangle, _FACE_PENALTY * model.bounding_radius)


@inline
def reduce_against(
    candidate: Floats, on_core: Vector, on_scene: Vector, normal: Vector, gap: float, bounding_radius: float
) -> None:
    """Discard a candidate that adds nothing to a chosen contact, which the other arguments describe.

    One that is further off but in the same plane takes the plane's normal: the seam between two triangles
    would otherwise trip a sliding body. The candidate, which is (4, 3), is changed in place.
    """
    apart = subtract(load_row(candidate, ON_SCENE), on_scene)
    height = dot(apart, normal)
    tolerance = _PLANE_SLOPE * length(apart) + _PLANE_TOLERANCE * bounding_radius
    distance = length(subtract(load_row(candidate, ON_BODY), on_core))
    is_corner = candidate[SCALARS, RANK] - candidate[SCALARS, GAP] < _MAX_CORNER_PENALTY * bounding_radius
    if distance < (_CORNER_SPACING if is_corner else _EDGE_SPACING) * bounding_radius:
        if height < tolerance or dot(load_row(candidate, DIRECTION), normal) > _PARALLEL_COSINE:
            candidate[SCALARS, RANK] = DISCARDED
    elif abs(height) < tolerance:
        offset = subtract(load_row(candidate, ON_BODY), load_row(candidate, ON_SCENE))
        flat_gap = candidate[SCALARS, GAP] + dot(offset, normal) - dot(offset, load_row(candidate, DIRECTION))
        if flat_gap > gap - tolerance:
            store_row(candidate, DIRECTION, normal)
            candidate[SCALARS, RANK] += flat_gap - candidate[SCALARS, GAP]
            candidate[SCALARS, GAP] = flat_gap
