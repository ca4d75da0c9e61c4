"""Finding the way out for a doll that is let go inside the ground or a solid."""

import numpy as np

from ...geometry.vectors import Vector, dot, lerp, load_row, scaled, subtract
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ..collision.broadphase import METADATA, NORMAL, MovingTriangles, find_triangles, first_intersection
from ..collision.scene_bvh import SceneBvh
from .simulation import RigidSimulation
from .state import PERSON

_FAR = 20_000.0
_WAYS = np.array([(0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], float)


@kernel
def _look(
    world: SceneBvh, moving: MovingTriangles, near: Floats, start: Vector, end: Vector
) -> tuple[float, int, bool]:
    """How far along is the first surface (2 for none), its shape, and whether it is seen from behind."""
    run = subtract(end, start)
    middle, half = lerp(start, end, 0.5), scaled((abs(run[0]), abs(run[1]), abs(run[2])), 0.5)
    hit, share = first_intersection(
        near, find_triangles(world, moving, 0.0, 1.0, middle, half, near), start, end
    )
    if hit < 0:
        return share, -1, False
    return share, int(near[hit, METADATA, 0]), dot(load_row(near[hit], NORMAL), run) > 0


def free_buried(simulation: RigidSimulation, roots: Integers, centres: Floats) -> list[str]:
    """Give each buried root a haven outside, which draws it out. One far down is put there at once."""
    bodies, around, notes = simulation.bodies, simulation.colliders, []

    def look(start: Floats, way: Floats) -> tuple[float, int, bool]:
        share, shape, is_back = _look(
            around.static, around.moving, simulation.hulls.near, tuple(start), tuple(start + _FAR * way)
        )
        return (share * _FAR if share < 2 else np.inf), shape, is_back

    for root in roots:
        centre = centres[root]
        size = PERSON * bodies["scale"][root]
        own = bodies["actor"] == bodies["actor"][root]
        (depth, roof, is_under), (drop, floor, is_back) = look(centre, _WAYS[0]), look(centre, -_WAYS[0])
        ways_out = [
            (distance, way) for way in _WAYS for distance, _, is_inside in [look(centre, way)] if is_inside
        ]
        # Wholly inside a closed mesh is in a room. Over a floor that faces up is under a roof.
        is_enclosed = is_under and is_back and floor == roof
        heights = centres[own, 2] - centre[2] + bodies["radius"][own]
        is_through = heights.max() > depth or (is_enclosed and min(each for each, _ in ways_out) < 0.3 * size)
        if not is_under or (np.isfinite(drop) and not is_through and (is_enclosed or not is_back)):
            continue
        distance, way = min(
            ways_out if is_enclosed else [(depth, _WAYS[0])], key=lambda out: out[0] * (2 - out[1][2])
        )
        bodies["haven"][root] = centre + way * (distance + 0.02 * size)
        if distance > size:
            lift = way * (distance - (centres[own, 2] - bodies["bound"][own] - centre[2]).min())
            simulation.data.qpos[bodies["qpos"][root] + np.arange(3)] += lift
            bodies["haven"][root] = centre + lift
            simulation.sense()
            name = simulation.rigid_model.actors[bodies["actor"][root]].name
            notes.append(f"{name} started {distance:.1f} m under the ground, and was put on top")
    return notes
