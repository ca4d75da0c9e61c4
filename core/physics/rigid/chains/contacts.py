"""Finding the contacts of a chain's probes with the bodies and the scene, once for each interval.

Contacts are speculative: they include the surfaces that a probe may only reach within the interval.
"""

from math import copysign

from ....geometry.closest_points import closest_on_triangle
from ....geometry.quaternions import inverse, load_quaternion, rotate
from ....geometry.vectors import (
    ZERO,
    Vector,
    add,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    normalized,
    ramp,
    scaled,
    store_vector,
    subtract,
)
from ....runtime.arrays import Floats
from ....runtime.kernels import inline
from ...collision.broadphase import (
    COLLIDER,
    FRICTION,
    METADATA,
    NORMAL,
    TOP_SPEED,
    MovingTriangles,
    corners_in,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ...collision.scene_bvh import SceneBvh
from .state import ChainArrays, Obstacle, Strand, point_on, pose_of

_MAX_TRIANGLE_CONTACTS = 3  # of one probe
_SPEED_MARGIN = 1.5  # times a probe's speed, for what it may gain within the interval
_SPARE_SPEED = 1.0  # m/s more
_MAX_RISE = 0.6  # m off a surface for each metre of chain, where its first head is in or near that surface
_OWN_FRICTION = 0.2  # on its own character, or hair would stay caught on a shoulder
_COPLANAR_GAP = 1e-4  # of the chain's length: a triangle that is no further in front of a contact is hidden


@inline
def signed_distance(obstacle: Obstacle, planes: Floats, point: Vector) -> tuple[float, Vector]:
    """Return a point's distance from an obstacle, negative inside, and the way out. All is in its axes."""
    half = obstacle.half
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    deepest = max(x, y, z)
    if deepest > 0:
        way = max(x, 0.0), max(y, 0.0), max(z, 0.0)
        distance = length(way)
    else:
        way = 1.0 * (x == deepest), 1.0 * (y == deepest), 1.0 * (z == deepest)
        distance = deepest
    normal = normalized((copysign(way[0], point[0]), copysign(way[1], point[1]), copysign(way[2], point[2])))
    taper = ramp(point[1], -half[1], half[1] + 1e-12)
    distance -= obstacle.radii[0] + taper * (obstacle.radii[1] - obstacle.radii[0])
    for plane in range(obstacle.first_plane, obstacle.end_plane):
        height = dot(load_row(planes, plane), point) + planes[plane, 3]
        if height > distance:
            distance, normal = height, load_row(planes, plane)
    return distance, normal


@inline
def _probe_motion(arrays: ChainArrays, index: int) -> tuple[Vector, Vector]:
    """Return a probe's position and velocity."""
    probe = arrays.probes[index]
    segment = arrays.segments[probe.segment]
    centre, rotation = pose_of(segment)
    arm = rotate(rotation, load_vector(probe.arm))
    return add(centre, arm), add(
        load_vector(segment.velocity), cross(load_vector(segment.angular_velocity), arm)
    )


@inline
def _append(
    arrays: ChainArrays,
    strand: Strand,
    count: int,
    probe: int,
    position: Vector,
    normal: Vector,
    gap: float,
    velocity: Vector,
    friction: float,
) -> int:
    """Add a contact to the first `count`, if there is room. Return the new count."""
    if count == len(arrays.contacts):
        return count
    # A probe near the first head cannot get far from a surface that this head is in.
    head = load_vector(arrays.segments[strand.first_segment].target_head)
    reachable = dot(subtract(head, position), normal) + _MAX_RISE * arrays.probes[probe].arc
    contact = arrays.contacts[count]
    contact.probe = probe
    contact.distance = gap + arrays.probes[probe].radius
    contact.gap = max(gap, min(-reachable, 0.0))
    contact.friction = min(friction, strand.friction)
    store_vector(contact.start, position)
    store_vector(contact.normal, normal)
    store_vector(contact.velocity, velocity)
    return count + 1


@inline
def find_body_contacts(arrays: ChainArrays, strand: Strand, duration: float) -> int:
    """Fill `arrays.contacts` with those of a chain and the obstacles. Return how many there are."""
    head = load_vector(arrays.segments[strand.first_segment].target_head)
    count = 0
    for index in range(len(arrays.obstacles)):
        obstacle = arrays.obstacles[index]
        centre, next_centre = load_vector(obstacle.position), load_vector(obstacle.next_position)
        bound = obstacle.bounding_radius + length(subtract(next_centre, centre))
        if not obstacle.is_solid or length(subtract(centre, head)) > bound + _SPEED_MARGIN * strand.length:
            continue
        rotation, next_rotation = load_quaternion(obstacle.rotation), load_quaternion(obstacle.next_rotation)
        is_own = strand.first_own <= index < strand.end_own
        friction = _OWN_FRICTION if is_own else obstacle.friction
        for probe in range(strand.first_probe, strand.end_probe):
            position, velocity = _probe_motion(arrays, probe)
            local = rotate(inverse(rotation), subtract(position, centre))
            carried = scaled(subtract(add(next_centre, rotate(next_rotation, local)), position), 1 / duration)
            margin = duration * (_SPEED_MARGIN * length(subtract(velocity, carried)) + _SPARE_SPEED)
            radius = (
                arrays.clearances[probe, index - strand.first_own] if is_own else arrays.probes[probe].radius
            )
            if length(local) > obstacle.bounding_radius + radius + margin:
                continue
            distance, normal = signed_distance(obstacle, arrays.planes, local)
            if distance - radius < margin:
                normal = rotate(rotation, normal)
                count = _append(
                    arrays,
                    strand,
                    count,
                    probe,
                    position,
                    normal,
                    distance - radius,
                    carried,
                    friction,
                )
    return count


@inline
def find_scene_contacts(
    arrays: ChainArrays,
    strand: Strand,
    static: SceneBvh,
    moving: MovingTriangles,
    frame_fraction: float,
    frame_dt: float,
    duration: float,
    count: int,
) -> int:
    """Append a chain's contacts with the scene to the first `count`. Return the new count.

    The way from the bearer's centre along the probes starts in the open. A probe that it reaches through the
    front of a triangle has tunnelled, and is pushed back. The way may leave a collider, as a rope's does
    from the beam that it is fixed in.
    """
    near = arrays.near
    free = load_vector(arrays.segments[strand.first_segment].target_head)
    if strand.bearer >= 0:
        free = load_vector(arrays.obstacles[strand.bearer].position)
    current, triangles = -1, 0
    for index in range(strand.first_probe, strand.end_probe):
        probe = arrays.probes[index]
        position, velocity = _probe_motion(arrays, index)
        if probe.segment != current:
            segment = arrays.segments[probe.segment]
            if segment.parent != current:  # It starts another branch.
                free = point_on(segment, scaled(load_vector(segment.centre), -1.0))
            current = probe.segment
            half_length = length(load_vector(segment.centre))
            speed = length(load_vector(segment.velocity))
            speed += half_length * length(load_vector(segment.angular_velocity))
            reach = half_length + probe.radius + duration * (_SPEED_MARGIN * speed + _SPARE_SPEED)
            x, y, z = scaled(subtract(load_vector(segment.position), free), 0.5)
            half = abs(x) + reach, abs(y) + reach, abs(z) + reach
            triangles = find_triangles(
                static, moving, frame_fraction, frame_dt, add(free, (x, y, z)), half, near
            )
        wall, fraction = first_intersection(near, triangles, free, position)
        if wall >= 0 and dot(subtract(position, free), load_row(near[wall], NORMAL)) < 0:
            point, normal = lerp(free, position, fraction), load_row(near[wall], NORMAL)
            gap = dot(subtract(position, point), normal) - probe.radius
            count = _append(
                arrays, strand, count, index, position, normal, gap, velocity_on(near, wall, point), 0.0
            )
        else:
            free = position
            count = _add_nearest_triangles(
                arrays, strand, count, index, position, velocity, triangles, duration
            )
    return count


@inline
def _add_nearest_triangles(
    arrays: ChainArrays,
    strand: Strand,
    count: int,
    probe: int,
    position: Vector,
    velocity: Vector,
    triangles: int,
    duration: float,
) -> int:
    """Append a probe's contacts with the first `triangles` of `arrays.near`. Return the new count.

    The nearest comes first, and rules out what is behind its plane, so that inner edges trip nothing.
    """
    near = arrays.near
    radius = arrays.probes[probe].radius
    reach = radius + duration * (_SPEED_MARGIN * length(velocity) + _SPARE_SPEED)
    first = count
    for _ in range(_MAX_TRIANGLE_CONTACTS):
        best, least, best_point = -1, 1e300, ZERO
        for triangle in range(triangles):
            limit = min(least, reach + duration * near[triangle, METADATA, TOP_SPEED])
            a, b, c = corners_in(near, triangle)
            if abs(dot(subtract(position, a), load_row(near[triangle], NORMAL))) >= limit:
                continue
            point = closest_on_triangle(position, a, b, c)
            offset = subtract(point, position)
            is_open = 0 < length(offset) < limit
            for slot in range(count - first):
                contact = arrays.contacts[first + slot]
                height = dot(offset, load_vector(contact.normal)) + contact.distance
                is_open &= height > _COPLANAR_GAP * strand.length
            if is_open:
                best, least, best_point = triangle, length(offset), point
        if best < 0:
            break
        normal = scaled(subtract(position, best_point), 1 / least)
        friction = arrays.surfaces[int(near[best, METADATA, COLLIDER]), FRICTION]
        carried = velocity_on(near, best, best_point)
        count = _append(arrays, strand, count, probe, position, normal, least - radius, carried, friction)
    return count
