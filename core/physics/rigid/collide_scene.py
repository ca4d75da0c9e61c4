"""Contacts between the bodies and the scene's triangles, which MuJoCo could only take as convex hulls.

A body's shape is a convex core whose corners have radii. `near` holds the triangles that the broad phase
found near one body, with the static ones first. A body's free point is a position known to be outside the
colliders, and its wall is the surface that it has passed through, if any.

`hulls` has every body's corners, each collider's friction and restitution, and scratch arrays such as `near`.
An actor is a character or a prop, made of bodies. Its `scale` is its size over a person's, and speeds grow
with the square root of that (Froude similarity).
"""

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
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from ..collision.broadphase import (
    COLLIDER,
    FRICTION,
    METADATA,
    NORMAL,
    RESTITUTION,
    MovingTriangles,
    corners_in,
    find_moving_triangles,
    find_static_triangles,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from .contact_candidates import (
    DIRECTION,
    DISCARDED,
    GAP,
    IS_BEHIND,
    ON_BODY,
    ON_SCENE,
    RADIUS,
    RANK,
    SCALARS,
    TRIANGLE,
    Hulls,
    list_candidates,
    lower_corner,
    reduce_against,
    upper_corner,
)
from .state import SCENE, WALL_NORMAL, WALL_POINT, WALL_VELOCITY, Body, Clock, Contact, to_world, velocity_at

MAX_CONTACTS = 8  # between one body and the scene
DEPENETRATION_SPEED = 0.7  # m/s, which would lift a body 2.5 cm
# Contacts are looked for as far as a body could go if it were struck within the step.
_SPARE_SPEED = 0.7  # m/s
_SPARE_PER_TOP_SPEED = 0.15  # and this fraction of the speed of its actor's fastest point


@inline
def collide_with_scene(
    bodies: Records,
    index: int,
    top_speed: float,
    clock: Clock,
    hulls: Hulls,
    static: SceneBvh,
    moving: MovingTriangles,
    contacts: Records,
    count: int,
) -> int:
    """Append a body's contacts with the scene to the first `count` of `contacts`. Return the new count.

    They include speculative ones, which it may only make within the step. Call this for a parent before its
    children. Tunnelling is found by following a chain of segments from a point that is known to be in the
    open, through the joint and the centre, to each corner: a corner beyond a surface is pushed back out.

    `top_speed` is the speed of the fastest point of the body's actor. The body's free point and wall are
    updated, and the scratch arrays in `hulls` are overwritten.
    """
    body: Body = bodies[index]
    model, state = body.model, body.state
    centre = to_world(body, load_vector(model.centre))
    parent = bodies[max(model.parent, 0)]
    free_point = (
        load_vector(state.free_point)
        if model.parent < 0
        else to_world(parent, load_vector(parent.model.centre))
    )
    joint = centre if model.parent < 0 else load_vector(state.position)
    margin = (
        _SPARE_PER_TOP_SPEED * top_speed
        + length(load_vector(state.angular_velocity)) * model.bounding_radius
        + _SPARE_SPEED * model.scale**0.5
    ) * clock.dt
    box_centre, box_half = _transform_corners(
        body, hulls, free_point, joint, margin + length(velocity_at(body, centre)) * clock.dt
    )
    state.static_triangle_count = static_count = find_static_triangles(
        static, box_centre, box_half, hulls.near
    )
    triangle_count = find_moving_triangles(
        moving, clock.frame_fraction, clock.frame_dt, box_centre, box_half, hulls.near, static_count
    )

    # The whole body is behind a surface if its parent is, or if one lies on the way to its centre.
    state.is_behind = 0
    if model.parent >= 0 and parent.state.is_behind:
        state.is_behind = 1
        state.wall_collider = parent.state.wall_collider
        for row in range(3):  # the wall's point, normal and velocity
            store_row(state.wall, row, load_row(parent.state.wall, row))
    # Only a root's free point is from the last step, and so has an age.
    elif not _find_wall(body, hulls.near, triangle_count, free_point, joint, clock.dt * (model.parent < 0)):
        _find_wall(body, hulls.near, triangle_count, joint, centre, 0.0)
    if not state.is_behind or state.is_kinematic:
        store_vector(state.free_point, centre)
    else:
        carried = add_scaled(load_vector(state.free_point), load_row(state.wall, WALL_VELOCITY), clock.dt)
        store_vector(state.free_point, carried)

    # Corners behind a surface get contacts with it, up to the maximum. `_find_wall` marks the whole body
    # as behind, so that mark is put back after each corner.
    first = count
    for corner in range(model.first_corner, model.end_corner):
        point = load_row(hulls.world_corners, corner)
        was_behind = state.is_behind
        hulls.world_corners[corner, IS_BEHIND] = was_behind or (
            triangle_count and _find_wall(body, hulls.near, triangle_count, centre, point, 0.0)
        )
        if hulls.world_corners[corner, IS_BEHIND] and count < first + MAX_CONTACTS:
            normal = load_row(state.wall, WALL_NORMAL)
            radius = hulls.corners[corner, RADIUS]
            gap = dot(subtract(point, load_row(state.wall, WALL_POINT)), normal) - radius
            position = add_scaled(point, normal, -radius)
            velocity = load_row(state.wall, WALL_VELOCITY)
            _fill(contacts[count], body, index, position, normal, gap, velocity, hulls, state.wall_collider)
            count += 1
        state.is_behind = was_behind
    if state.is_behind:
        return count
    # If a corner has tunnelled, only the other corners are tested, and not the edges and faces.
    # It fills `hulls.candidates` with the pairs of points that may touch within the step.
    candidate_count = list_candidates(body, hulls, triangle_count, centre, margin, clock.dt, count > first)
    return _choose_contacts(body, index, hulls, candidate_count, contacts, count, first + MAX_CONTACTS)


@inline
def _transform_corners(
    body: Body, hulls: Hulls, free_point: Vector, joint: Vector, margin: float
) -> tuple[Vector, Vector]:
    """Fill in the body's world corners. Return the centre and half size of a box that holds them.

    The box has `margin` metres to spare round each corner, and also holds `free_point` and `joint`.
    """
    low, high = lower_corner(free_point, joint, 0.0), upper_corner(free_point, joint, 0.0)
    for corner in range(body.model.first_corner, body.model.end_corner):
        point = to_world(body, load_row(hulls.corners, corner))
        store_row(hulls.world_corners, corner, point)
        low = lower_corner(low, point, hulls.corners[corner, RADIUS] + margin)
        high = upper_corner(high, point, hulls.corners[corner, RADIUS] + margin)
    return lerp(low, high, 0.5), scaled(subtract(high, low), 0.5)


@inline
def _find_wall(
    body: Body, near: Floats, triangle_count: int, origin: Vector, end: Vector, age: float
) -> bool:
    """Return whether a segment crosses a triangle. If so, make the first the body's wall, facing `origin`.

    An origin that is `age` seconds old is first carried along with each moving triangle.
    """
    state = body.state
    nearest = 1.0
    hit = -1
    seen_from = origin
    for triangle in range(triangle_count):
        a, b, c = corners_in(near, triangle)
        normal = load_row(near[triangle], NORMAL)
        is_carried = age > 0 and triangle >= state.static_triangle_count
        start = add_scaled(origin, velocity_on(near, triangle, origin), age) if is_carried else origin
        if dot(subtract(start, a), normal) * dot(subtract(end, a), normal) > 0:
            continue
        fraction = intersect_segment_triangle(start, end, a, b, c)
        if fraction < nearest:
            nearest = fraction
            hit = triangle
            seen_from = start
    if hit >= 0:
        point = lerp(seen_from, end, nearest)
        normal = load_row(near[hit], NORMAL)
        store_row(state.wall, WALL_POINT, point)
        side = 1.0 if dot(subtract(seen_from, end), normal) > 0 else -1.0
        store_row(state.wall, WALL_NORMAL, scaled(normal, side))
        store_row(state.wall, WALL_VELOCITY, velocity_on(near, hit, point))
        state.is_behind = 1
        state.wall_collider = int(near[hit, METADATA, COLLIDER])
    return hit >= 0


@inline
def _choose_contacts(
    body: Body, index: int, hulls: Hulls, candidate_count: int, contacts: Records, count: int, max_count: int
) -> int:
    """Append the best candidates to `contacts`, nearest first. Return the new count.

    Each one that is taken rules out those beside it. It also gives its normal to those in its plane, so that
    the internal edges of a flat surface do not trip a sliding body.

    A candidate is a pair of nearest points on the body's core and on a triangle, with their direction, gap
    and rank. The lowest rank is the best. `contacts` has `count` rows in use, and may have up to `max_count`.
    """
    while count < max_count:
        best = -1
        best_rank = DISCARDED
        for candidate in range(candidate_count):
            if hulls.candidates[candidate, SCALARS, RANK] < best_rank:
                best = candidate
                best_rank = hulls.candidates[candidate, SCALARS, RANK]
        if best < 0:
            break
        chosen = hulls.candidates[best]
        on_core = load_row(chosen, ON_BODY)
        on_scene = load_row(chosen, ON_SCENE)
        normal = load_row(chosen, DIRECTION)
        gap = chosen[SCALARS, GAP]
        triangle = int(chosen[SCALARS, TRIANGLE])
        velocity = velocity_on(hulls.near, triangle, on_scene)
        collider = int(hulls.near[triangle, METADATA, COLLIDER])
        # The contact is on the body's surface, which is its radius out from the core.
        position = add_scaled(on_core, normal, gap - dot(subtract(on_core, on_scene), normal))
        _fill(contacts[count], body, index, position, normal, gap, velocity, hulls, collider)
        count += 1
        chosen[SCALARS, RANK] = DISCARDED
        for candidate in range(candidate_count):
            if hulls.candidates[candidate, SCALARS, RANK] < DISCARDED:
                reduce_against(
                    hulls.candidates[candidate], on_core, on_scene, normal, gap, body.model.bounding_radius
                )
    return count


@inline
def _fill(
    contact: Contact,
    body: Body,
    index: int,
    position: Vector,
    normal: Vector,
    gap: float,
    surface_velocity: Vector,
    hulls: Hulls,
    collider: int,
) -> None:
    """Fill in a contact between a collider and the body, whose index is `index`.

    The normal points out of the collider, and `gap` is in metres and negative in an overlap. Vectors are in
    world axes.
    """
    contact.first, contact.second = SCENE, index
    contact.gap = gap
    contact.is_limit = 0
    store_vector(contact.position, position)
    store_vector(contact.normal, normal)
    store_vector(contact.surface_velocity, surface_velocity)
    contact.friction = (
        min(body.model.friction, hulls.surfaces[collider, FRICTION]) * body.state.friction_scale
    )
    contact.restitution = max(body.model.restitution, hulls.surfaces[collider, RESTITUTION])
    contact.depenetration_speed = DEPENETRATION_SPEED * body.model.scale**0.5
