"""Finding the way out for a ragdoll or prop that is released inside the ground or a solid.

A point is taken to be buried if a ray that is cast up from it meets the back of a face. A body's free point
is a position known to be outside the colliders, towards which its contacts push it. An actor is a ragdoll or
a prop, and its root is its first body. `models` and `states` are the simulation's records of each body's
build and motion.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Vector, dot, lerp, load_row, scaled, subtract
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ..collision.broadphase import (
    COLLIDER,
    METADATA,
    NO_INTERSECTION,
    NORMAL,
    MovingTriangles,
    find_triangles,
    first_intersection,
)
from ..collision.scene_bvh import SceneBvh
from .simulation import RigidSimulation
from .state import PERSON_SIZE

_RAY_LENGTH = 20_000.0  # m
_EXITS = np.array([(0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], float)  # directions to try
_UP = _EXITS[0]
# As fractions of the actor's size:
_MIN_ROOM = 0.3  # A closed mesh that is nearer than this to the actor's root is a solid, and not a room.
_CLEARANCE = 0.02


class _RayHit(NamedTuple):
    distance: float  # m; infinite for a miss
    collider: int
    is_back_face: bool


def free_buried(simulation: RigidSimulation, roots: Integers, centres: Floats) -> list[str]:
    """Start each of the `roots` that is buried on its way out. Return notes for the user.

    Its free point is put outside, so that its contacts draw it there. One that is further in than its own
    size is moved at once. `centres` are those of all bodies. They are centres of mass in the world, (bodies,
    3).
    """
    models, states = simulation.models, simulation.states
    notes = []
    for root in roots:
        centre = centres[root]
        size = PERSON_SIZE * models["scale"][root]
        in_actor = models["actor"] == models["actor"][root]
        top = (centres[in_actor, 2] - centre[2] + models["radius"][in_actor]).max()
        if not (way_out := _way_out(simulation, centre, top, size)):
            continue
        distance, direction = way_out
        states["free_point"][root] = centre + direction * (distance + _CLEARANCE * size)
        if distance > size:
            bottom = (centres[in_actor, 2] - models["bounding_radius"][in_actor] - centre[2]).min()
            lift = direction * (distance - bottom)
            simulation.data.qpos[models["qpos_address"][root] + np.arange(3)] += lift
            states["free_point"][root] = centre + lift
            simulation.update_states()
            name = simulation.rigid_model.actors[models["actor"][root]].name
            notes.append(f"{name} started {distance:.1f} m under the ground, and was put on top")
    return notes


def _way_out(
    simulation: RigidSimulation, centre: Floats, top: float, size: float
) -> tuple[float, Floats] | None:
    """Return the distance and direction to the open, or None if an actor with this root is not buried.

    `top` is how far the actor reaches above the root's centre. `size` is the actor's, in metres.
    """
    above = _cast_ray(simulation, centre, _UP)
    if not above.is_back_face:
        return None
    below = _cast_ray(simulation, centre, -_UP)
    is_enclosed = below.is_back_face and below.collider == above.collider
    exits = [(above.distance, _UP)]
    if is_enclosed:
        hits = [(_cast_ray(simulation, centre, direction), direction) for direction in _EXITS]
        exits = [(hit.distance, direction) for hit, direction in hits if hit.is_back_face]
    is_cramped = is_enclosed and min(distance for distance, _ in exits) < _MIN_ROOM * size
    fits = not (top > above.distance or is_cramped)
    # Wholly inside a closed mesh, it is in a room. Over a floor that faces up, it is under a roof.
    if fits and np.isfinite(below.distance) and (is_enclosed or not below.is_back_face):
        return None
    return min(exits, key=lambda way_out: _exit_cost(*way_out))


def _exit_cost(distance: float, direction: Floats) -> float:
    """Return the distance of a way out that leads up, or twice that of one that leads sideways."""
    return distance * (2 - direction[2])


def _cast_ray(simulation: RigidSimulation, start: Floats, direction: Floats) -> _RayHit:
    """Return the first of the scene's surfaces along a ray."""
    colliders = simulation.colliders
    end = start + _RAY_LENGTH * direction
    fraction, collider, is_back_face = _first_surface(
        colliders.static, colliders.moving, simulation.hulls.near, tuple(start), tuple(end)
    )
    return _RayHit(fraction * _RAY_LENGTH if fraction < NO_INTERSECTION else np.inf, collider, is_back_face)


@kernel
def _first_surface(
    static: SceneBvh, moving: MovingTriangles, near: Floats, start: Vector, end: Vector
) -> tuple[float, int, bool]:
    """Return how far along a segment it first hits (2 if never), the collider, and whether from behind.

    `near` is scratch space for the triangles. Moving ones are taken at the start of their frame.
    """
    along = subtract(end, start)
    box_centre = lerp(start, end, 0.5)
    box_half = scaled((abs(along[0]), abs(along[1]), abs(along[2])), 0.5)
    triangle_count = find_triangles(static, moving, 0.0, 1.0, box_centre, box_half, near)
    hit, fraction = first_intersection(near, triangle_count, start, end)
    if hit < 0:
        return fraction, -1, False
    return fraction, int(near[hit, METADATA, COLLIDER]), dot(load_row(near[hit], NORMAL), along) > 0
