"""Keeping a body out of the ground while it blends between a simulation and its animation.

A blend between two poses that are both clear of the ground can swing a limb through it, or cut through a
hill. The body is raised, frame by frame, by as much as its deepest point needs.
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

_STEP_UP = 0.2  # the highest step that a point is lifted onto, as a fraction of the actor's size
_STEEPEST = 2.0  # the slope up which a point is lifted as it travels
_LEAST_FACING = 0.5  # A sphere keeps its distance from slopes of up to 60°.
_FASTEST_LIFT = 1.5  # m/s for a person. A lift that is needed at once is begun earlier.


def lift_out_of_ground(
    play: AnimatedSimulation, actor: int, motion: Floats, is_free: Mask, frames: Integers
) -> None:
    """Raise the actor's links in `motion` over one blend, whose frames run from simulation to animation.

    `is_free` tells the bodies that hang on no other. A limb that has broken off is raised by itself.
    """
    doll, gravity = play.rigid_model.actors[actor].ragdoll, np.array(play.environment.gravity, float)
    up = -gravity / norm(gravity) if gravity.any() else Z
    points, radii, owners = _spheres(play, actor, motion[frames])
    pieces = _piece_of_links(doll.parents, np.array(doll.body_links)[is_free])
    rate = (
        _FASTEST_LIFT
        * np.sqrt(play.rigid_model.bodies["scale"][play.rigid_model.firsts[actor]])
        / play.environment.fps
    )
    step_up = _STEP_UP * play.rigid_model.actors[actor].size
    for piece in np.unique(pieces[owners]):
        own = pieces[owners] == piece
        needed = np.array(list(_lifts(play, frames, points[:, own], radii[own], up, step_up)))
        # The animation is the user's: as far as it ends in the ground, so may the blend.
        needed = np.maximum(needed - needed[-1] * (1 - fade_in(len(frames))[::-1]), 0)
        apart = np.abs(frames[:, None] - frames)
        lifts = (needed - rate * apart).max(axis=1)
        lifts[-1] = 0
        motion[frames[:, None], np.flatnonzero(pieces == piece), :3, 3] += lifts[:, None, None] * up


def _spheres(play: AnimatedSimulation, actor: int, motion: Floats) -> tuple[Floats, Floats, Integers]:
    """Return the centres by frame, the radii and the links of spheres on the bodies' corners and edges."""
    doll, plugs = play.rigid_model.actors[actor].ragdoll, play.rigid_model.actors[actor].joint_frames
    points, radii, links = [], [], []
    for (corners, edges, _), link, plug in zip(
        play.rigid_model.cores[play.rigid_model.span_of(actor)], doll.body_links, plugs, strict=True
    ):
        spheres = np.vstack([corners, corners[edges].mean(axis=1)])
        rotations = decompose(motion[:, link])[0] @ plug
        points.append(spheres[:, :3] @ rotations.swapaxes(1, 2) + motion[:, link, None, :3, 3])
        radii.append(spheres[:, 3])
        links.append(np.full(len(spheres), link))
    return np.concatenate(points, axis=1), np.concatenate(radii), np.concatenate(links)


def _piece_of_links(parents: tuple[int, ...], free_links: Integers) -> Integers:
    """Return for each link the top link of the part that it is joined to."""
    pieces = np.zeros(len(parents), int)
    for link in range(1, len(parents)):
        pieces[link] = link if link in free_links[1:] else pieces[parents[link]]
    return pieces


def _lifts(
    play: AnimatedSimulation, frames: Integers, points: Floats, radii: Floats, up: Floats, step_up: float
) -> Iterator[float]:
    """Yield how far the spheres must rise at each frame. They are followed from the first, which is clear."""
    around, near = play.simulation.colliders, play.simulation.hulls.near
    is_backward, before = frames[0] > frames[-1], points[0].copy()
    for frame, now in zip(frames, points, strict=True):
        around.set_frame(frame if is_backward else max(frame - 1, 0))
        share, elapsed = (0.0, -1.0) if is_backward else (1.0, 1.0)
        lift = _deepest(
            around.static, around.moving, near, share, elapsed, before, now.copy(), radii, tuple(up), step_up
        )
        before = now + lift * up
        yield lift


@kernel
def _deepest(
    world: SceneBvh,
    moving: MovingTriangles,
    near: Floats,
    share: float,
    elapsed: float,
    before: Floats,
    now: Floats,
    radii: Floats,
    up: Vector,
    step_up: float,
) -> float:
    """Return how far the deepest sphere is in the ground. They were in the open `elapsed` frames ago."""
    deepest = 0.0
    for index in range(len(radii)):
        start, centre, radius = load_row(before, index), load_row(now, index), radii[index]
        drop = dot(subtract(start, centre), up)
        headroom = (
            max(drop, 0.0) + step_up + _STEEPEST * length(add_scaled(subtract(start, centre), up, -drop))
        )
        top, bottom = add_scaled(centre, up, headroom), add_scaled(centre, up, -radius / _LEAST_FACING)
        reach = 0.5 * length(subtract(top, bottom)) + length(subtract(start, centre))
        found = find_triangles(world, moving, share, 1.0, lerp(top, bottom, 0.5), (reach, reach, reach), near)
        # A point that has passed through nothing may be under a table, and is not lifted onto it.
        top = top if _has_crossed(near, found, start, centre, elapsed) else centre
        hit, fraction = first_intersection(near, found, top, bottom)
        if hit >= 0:
            facing = max(abs(dot(load_row(near[hit], NORMAL), up)), _LEAST_FACING)
            deepest = max(deepest, dot(subtract(lerp(top, bottom, fraction), centre), up) + radius / facing)
    return deepest


@inline
def _has_crossed(near: Floats, found: int, start: Vector, end: Vector, elapsed: float) -> bool:
    for triangle in range(found):
        a, b, c = corners_in(near, triangle)
        carried = add_scaled(start, velocity_on(near, triangle, start), elapsed)
        if intersect_segment_triangle(carried, end, a, b, c) <= 1:
            return True
    return False
