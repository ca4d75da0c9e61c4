"""Keeping a body out of the ground while it blends between a simulation and its animation.

A blend between two poses that are both clear of the ground can swing a limb through it, or cut through a
hill. The body is raised, frame by frame, by as much as its deepest point needs.

A motion is the world matrices of an actor's links (its keyed bones), (frames, links, 4, 4). Depths are
measured at probe spheres on the bodies' corners and edges. An actor is a ragdoll or a prop. A body's core is
a convex hull whose corners have radii.
"""

from collections.abc import Iterator

import numpy as np

from ...geometry.closest_points import intersect_segment_triangle
from ...geometry.keyframes import fade_in
from ...geometry.transforms import Z, decompose, norm
from ...geometry.vectors import Vector, add_scaled, dot, length, lerp, load_row, subtract
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import (
    NORMAL,
    MovingTriangles,
    corners_in,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from .animated import AnimatedSimulation

_MAX_STEP_UP = 0.2  # the highest step that a point is lifted onto, as a fraction of the actor's size
_MAX_SLOPE = 2.0  # rise over run, up which a point is lifted as it travels
_MIN_SLOPE_COSINE = 0.5  # A sphere keeps its distance from slopes of up to 60°.
_MAX_LIFT_SPEED = 1.5  # m/s for a person. A lift that is needed at once is begun earlier.


def lift_out_of_ground(
    animated: AnimatedSimulation, index: int, motion: Floats, is_root: Mask, frames: Integers
) -> None:
    """Raise the links of actor `index` in `motion`, in place, over one blend.

    `frames` run from the simulation's end of the blend to the animation's. `is_root` marks the bodies that
    hang on no other: a limb that has broken off is raised by itself.
    """
    rigid_model = animated.rigid_model
    actor = rigid_model.actors[index]
    gravity = np.array(animated.environment.gravity, float)
    up = -gravity / norm(gravity) if gravity.any() else Z
    centres, radii, links = _probe_spheres(animated, index, motion[frames])
    pieces = _piece_of_links(actor.ragdoll.parents, np.array(actor.ragdoll.body_links)[is_root])
    scale = rigid_model.bodies["model"]["scale"][rigid_model.firsts[index]]
    lift_per_frame = _MAX_LIFT_SPEED * np.sqrt(scale) / animated.environment.fps
    step_up = _MAX_STEP_UP * actor.size
    for piece in np.unique(pieces[links]):
        in_piece = pieces[links] == piece
        needed = np.array(list(_lifts(animated, frames, centres[:, in_piece], radii[in_piece], up, step_up)))
        # The animation is the user's: as far as it ends in the ground, so may the blend.
        needed = np.maximum(needed - needed[-1] * (1 - fade_in(len(frames))[::-1]), 0)
        frames_apart = np.abs(frames[:, None] - frames)
        lifts = (needed - lift_per_frame * frames_apart).max(axis=1)
        lifts[-1] = 0
        motion[frames[:, None], np.flatnonzero(pieces == piece), :3, 3] += lifts[:, None, None] * up


def _probe_spheres(
    animated: AnimatedSimulation, index: int, motion: Floats
) -> tuple[Floats, Floats, Integers]:
    """Return the centres by frame, the radii and the links of spheres on the bodies' corners and edges.

    The centres are (frames, spheres, 3), in the world, for actor `index` in this `motion`.
    """
    actor = animated.rigid_model.actors[index]
    cores = animated.rigid_model.cores[animated.rigid_model.span_of(index)]
    centres, radii, links = [], [], []
    for core, link, joint_frame in zip(cores, actor.ragdoll.body_links, actor.joint_frames, strict=True):
        spheres = np.vstack([core.corners, core.corners[core.edges].mean(axis=1)])
        rotations = decompose(motion[:, link])[0] @ joint_frame
        centres.append(spheres[:, :3] @ rotations.swapaxes(1, 2) + motion[:, link, None, :3, 3])
        radii.append(spheres[:, 3])
        links.append(np.full(len(spheres), link))
    return np.concatenate(centres, axis=1), np.concatenate(radii), np.concatenate(links)


def _piece_of_links(parents: tuple[int, ...], root_links: Integers) -> Integers:
    """Return for each link the top link of the part that it is joined to.

    `root_links` has the actor's root, and then the first link of each limb that has broken off.
    """
    pieces = np.zeros(len(parents), int)
    for link in range(1, len(parents)):
        pieces[link] = link if link in root_links[1:] else pieces[parents[link]]
    return pieces


def _lifts(
    animated: AnimatedSimulation, frames: Integers, centres: Floats, radii: Floats, up: Floats, step_up: float
) -> Iterator[float]:
    """Yield how far the spheres must rise at each frame. They are followed from the first, which is clear.

    `centres` are (frames, spheres, 3), and `step_up` is the highest step that one is lifted onto, in metres.
    This moves the simulation's colliders to each of the frames.
    """
    colliders = animated.simulation.colliders
    near = animated.simulation.hulls.near  # scratch space for triangles
    is_backward = frames[0] > frames[-1]
    frame_fraction = 0.0 if is_backward else 1.0
    elapsed = -1.0 if is_backward else 1.0
    before = centres[0].copy()
    for frame, now in zip(frames, centres, strict=True):
        colliders.set_frame(frame if is_backward else max(frame - 1, 0))
        scene = colliders.static, colliders.moving
        lift = _deepest(*scene, near, frame_fraction, elapsed, before, now.copy(), radii, tuple(up), step_up)
        before = now + lift * up
        yield lift


@kernel
def _deepest(
    static: SceneBvh,
    moving: MovingTriangles,
    near: Floats,
    frame_fraction: float,
    elapsed: float,
    before: Floats,
    now: Floats,
    radii: Floats,
    up: Vector,
    step_up: float,
) -> float:
    """Return how far the deepest sphere is in the ground.

    The spheres are at `now`, and were in the open at `before`, `elapsed` frames ago. A ray is cast down
    through each. `near` is scratch for the triangles near it. Moving colliders are taken at `frame_fraction`
    of their frame. `step_up` is the highest step that a sphere is lifted onto, in metres.
    """
    deepest = 0.0
    for index in range(len(radii)):
        start = load_row(before, index)
        centre = load_row(now, index)
        radius = radii[index]
        drop = dot(subtract(start, centre), up)
        headroom = (
            max(drop, 0.0) + step_up + _MAX_SLOPE * length(add_scaled(subtract(start, centre), up, -drop))
        )
        top = add_scaled(centre, up, headroom)
        bottom = add_scaled(centre, up, -radius / _MIN_SLOPE_COSINE)
        reach = 0.5 * length(subtract(top, bottom)) + length(subtract(start, centre))
        box_centre = lerp(top, bottom, 0.5)
        triangle_count = find_triangles(
            static, moving, frame_fraction, 1.0, box_centre, (reach, reach, reach), near
        )
        # A point that has passed through nothing may be under a table, and is not lifted onto it.
        top = top if _has_crossed(near, triangle_count, start, centre, elapsed) else centre
        hit, fraction = first_intersection(near, triangle_count, top, bottom)
        if hit >= 0:
            cosine = max(abs(dot(load_row(near[hit], NORMAL), up)), _MIN_SLOPE_COSINE)
            deepest = max(deepest, dot(subtract(lerp(top, bottom, fraction), centre), up) + radius / cosine)
    return deepest


@inline
def _has_crossed(near: Floats, triangle_count: int, start: Vector, end: Vector, elapsed: float) -> bool:
    """Return whether a point has passed through any of the triangles, allowing for their own motion.

    It was at `start` `elapsed` frames ago. The triangles' velocities in `near` are in metres per frame.
    """
    for triangle in range(triangle_count):
        a, b, c = corners_in(near, triangle)
        carried = add_scaled(start, velocity_on(near, triangle, start), elapsed)
        if intersect_segment_triangle(carried, end, a, b, c) <= 1:
            return True
    return False
