"""What a walker measures: the ground under a point, where its feet are, and how it is falling.

A walker's axes are right, forward and up, and its neutral pose is standing upright. Side 0 is the left and 1
the right. `segments` has the controller's record of each of the `bodies`. Numbers are for a person: lengths
grow with `size`, and speeds with its square root.

`walker` is the controller's record of a biped, and an `actor` is the simulation's record of the same ragdoll.
Its stance foot bears the weight. A body's origin is its joint. Sneak is a style, from 0 to 1.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from ...geometry.quaternions import (
    Quaternion,
    direction_of,
    heading_of,
    inverse,
    load_quaternion,
    multiply,
    rotate,
)
from ...geometry.vectors import (
    FORWARD,
    UP,
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    scaled,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from ..collision.broadphase import (
    MAX_NEARBY,
    NORMAL,
    MovingTriangles,
    SceneColliders,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from ..rigid.state import ActorState, to_world, velocity_at
from . import gains
from .gains import scheduled
from .state import END, Walker

NO_GROUND = -1e9  # the height that is reported where there is none
_RAY_HALF_WIDTH = 1e-4  # m
_MID_FRAME = 0.5  # the fraction of the frame at which moving colliders are probed
_BRISK_SPEED = 1.3  # m/s
_MIN_RELATIVE_SPEED, _MAX_RELATIVE_SPEED = -0.4, 1.2
_SNEAK_CROUCH = 0.12  # m, by which sneaking lowers the centre of mass
_GYRATION = 0.25  # a body's moment of inertia over its mass times its bounding radius squared
_MAX_GROUND_LOAD = 1.5  # times the walker's weight
_MAX_PUSH_SPEED = 3  # m/s


class GroundProbe(NamedTuple):
    """The scene's colliders, ready for vertical ray casts."""

    static: SceneBvh
    moving: MovingTriangles
    nearby: Floats  # scratch space for the triangles that a query finds


def ground_of(colliders: SceneColliders) -> GroundProbe:
    """Return a probe of all the colliders."""
    # A triangle takes 8 rows of scratch space: its corners, its normal, their velocities and its collider.
    return GroundProbe(colliders.footing or colliders.static, colliders.moving, np.empty((MAX_NEARBY, 8, 3)))


def static_ground_of(colliders: SceneColliders) -> GroundProbe:
    """Return a probe of the static colliders alone."""
    return ground_of(colliders)._replace(moving=SceneColliders.of([]).moving)


@inline
def ground_under(
    ground: GroundProbe, point: Vector, above: float, below: float, frame_dt: float
) -> tuple[float, Vector, Vector]:
    """Return the height, upward normal and velocity of the first surface that a downward ray hits.

    The ray runs from `above` metres over the point to `below` metres under it. A miss gives NO_GROUND.
    `frame_dt` is the seconds in a frame, which gives moving colliders their velocities.
    """
    start = add_scaled(point, UP, above)
    end = add_scaled(point, UP, -below)
    box_centre = add_scaled(point, UP, (above - below) / 2)
    box_half = (_RAY_HALF_WIDTH, _RAY_HALF_WIDTH, (above + below) / 2)
    count = find_triangles(
        ground.static, ground.moving, _MID_FRAME, frame_dt, box_centre, box_half, ground.nearby
    )
    triangle, fraction = first_intersection(ground.nearby, count, start, end)
    if triangle < 0:
        return NO_GROUND, UP, ZERO
    hit = add_scaled(start, UP, -fraction * (above + below))
    normal = load_row(ground.nearby[triangle], NORMAL)
    return hit[2], scaled(normal, 1.0 if normal[2] > 0 else -1.0), velocity_on(ground.nearby, triangle, hit)


@inline
def rotation_from_neutral(bodies: Records, segments: Records, index: int) -> Quaternion:
    """Return how a body is rotated from the neutral pose. That takes the walker's axes to the world's."""
    return multiply(
        load_quaternion(bodies[index].state.rotation),
        inverse(load_quaternion(segments[index].model.neutral_rotation)),
    )


@inline
def body_heading(bodies: Records, segments: Records, index: int) -> float:
    """Return the way that a body faces, in radians anticlockwise from +Y."""
    return heading_of(rotate(rotation_from_neutral(bodies, segments, index), FORWARD))


@inline
def sole_offset(walker: Walker, side: int, along: float) -> Vector:
    """Return the vector from an ankle to a point of its sole, in the walker's axes.

    `along` is -1 at the heel, 0 in the middle and 1 at the toe.
    """
    model = walker.model
    return (
        model.sole_centre[0] * (1 - 2 * side),
        model.sole_centre[1] + along * model.sole_half_length,
        model.sole_centre[2],
    )


@inline
def sole_position(walker: Walker, bodies: Records, segments: Records, side: int, along: float) -> Vector:
    """Return the world position of a point of a sole. `along` is -1 at the heel and 1 at the toe."""
    foot = walker.model.legs[side, END]
    ankle = load_vector(bodies[foot].state.position)
    return add(ankle, rotate(rotation_from_neutral(bodies, segments, foot), sole_offset(walker, side, along)))


@inline
def ground_slope(walker: Walker) -> float:
    """Return the sine of the ground's slope along the walker's heading, which is positive uphill."""
    return -dot(load_vector(walker.stance_normal), direction_of(walker.heading))


@inline
def slope_term(walker: Walker, uphill: float, downhill: float) -> float:
    """Return the magnitude of the ground's slope, times one factor uphill and the other downhill."""
    return ground_slope(walker) * (uphill if ground_slope(walker) > 0 else -downhill)


@inline
def relative_speed(walker: Walker) -> float:
    """Return the walker's speed over that of a brisk walk, within limits. It is negative in reverse."""
    return clamp(
        walker.speed / (_BRISK_SPEED * sqrt(walker.model.size)), _MIN_RELATIVE_SPEED, _MAX_RELATIVE_SPEED
    )


@inline
def pendulum_frequency(walker: Walker, gravity: float) -> float:
    """Return the natural frequency of the walker as a linear inverted pendulum, in 1/s."""
    height = walker.model.com_height - _SNEAK_CROUCH * walker.model.size * walker.command.sneak
    return sqrt(gravity / height)


@inline
def estimate_balance(
    walker: Walker, actor: ActorState, bodies: Records, segments: Records, gravity: float, dt: float
) -> None:
    """Update the walker's centre of mass, velocity, ground load, capture point and push velocity.

    The capture point is where the walker would have to stand to come to rest. It counts angular momentum too
    (Gong and Grizzle 2021), so that a swinging leg does not disturb it. Each segment's subtree mass and
    moment are updated on the way. The ground load is the fraction of its weight that the ground bears.
    """
    origin = load_vector(bodies[actor.first_body].state.position)
    momentum = angular_momentum = ZERO
    for index in range(actor.first_body, actor.end_body):
        body = bodies[index]
        centre = to_world(body, load_vector(body.model.centre))
        mass = body.model.mass * (not body.state.is_severed)
        body_momentum = scaled(velocity_at(body, centre), mass)
        momentum = add(momentum, body_momentum)
        angular_momentum = add_scaled(
            add(angular_momentum, cross(subtract(centre, origin), body_momentum)),
            load_vector(body.state.angular_velocity),
            _GYRATION * mass * segments[index].model.bounding_radius ** 2,
        )
        store_vector(segments[index].subtree_moment, scaled(centre, mass))
        segments[index].subtree_mass = mass
    # Children come after their parents, so one backward pass sums every subtree.
    for index in range(actor.end_body - 1, actor.first_body, -1):
        if bodies[index].model.parent >= 0:
            parent = segments[bodies[index].model.parent]
            moment = add(load_vector(parent.subtree_moment), load_vector(segments[index].subtree_moment))
            store_vector(parent.subtree_moment, moment)
            parent.subtree_mass += segments[index].subtree_mass
    walker.mass = segments[actor.first_body].subtree_mass
    centre = scaled(load_vector(segments[actor.first_body].subtree_moment), 1 / walker.mass)
    angular_momentum = subtract(angular_momentum, cross(subtract(centre, origin), momentum))

    velocity = subtract(scaled(momentum, 1 / walker.mass), load_vector(walker.ground_velocity))
    falling_velocity = add_scaled(
        velocity,
        cross(angular_momentum, UP),
        scheduled(walker, gains.ANGULAR_MOMENTUM_WEIGHT) / (walker.mass * walker.model.com_height),
    )
    load = clamp(1 + (velocity[2] - walker.velocity[2]) / (gravity * dt), 0.0, _MAX_GROUND_LOAD)
    walker.ground_load += (load - walker.ground_load) * min(gains.LOAD_FILTER_RATE * dt, 1.0)
    store_vector(walker.centre, centre)
    store_vector(walker.velocity, velocity)
    frequency = pendulum_frequency(walker, gravity)
    previous = load_vector(walker.capture_point)
    store_vector(walker.capture_point, add_scaled(centre, falling_velocity, 1 / frequency))

    # A pendulum's capture point runs away from the centre of pressure. Any other motion of it is a push.
    capture_velocity = add_scaled(
        scaled(subtract(load_vector(walker.capture_point), previous), 1 / dt),
        load_vector(walker.ground_velocity),
        -1.0,
    )
    x, y, _ = add_scaled(
        capture_velocity, subtract(previous, load_vector(walker.centre_of_pressure)), -frequency
    )
    push = (x, y, 0.0)
    push = scaled(push, min(1.0, _MAX_PUSH_SPEED * sqrt(walker.model.size) / (length(push) + 1e-9)))
    filtered = lerp(load_vector(walker.push_velocity), push, min(gains.PUSH_FILTER_RATE * dt, 1.0))
    store_vector(walker.push_velocity, filtered)
