"""Giving a mesh the animation that it has once the props and bones that it follows have been baked.

An actor is a character or a prop, and its links are the bones that a bake keys. A tie holds some of a mesh's
vertices to a link, and a mesh's carrier is the link that its object is parented to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...geometry.transforms import transform_points
from ...runtime.arrays import Floats
from ..soft.body import Deformable, PaintedMesh, SoftBody

Mesh = TypeVar("Mesh", bound=Deformable)


def shift_of(body: PaintedMesh, starts: Sequence[Floats], stances: Mapping[int, Floats]) -> Floats | None:
    """Return the matrix by which a body moves as its walker takes up its stance, or None if it stays.

    By actor, `starts` has the links' world matrices with which the mesh was read, and `stances` those in
    which the walkers start. The body goes with the link that holds most of it, unless it is held elsewhere.
    """
    if not body.ties or body.start or body.family or any(tie.actor not in stances for tie in body.ties):
        return None
    if np.count_nonzero(body.weights_of("Pin")) > sum(len(tie.vertices) for tie in body.ties):
        return None
    if isinstance(body, SoftBody) and not body.carrier:  # Its clip may be bones, which rest where it starts.
        return None
    _, actor, link = max(body.ties, key=lambda tie: len(tie.vertices))
    return stances[actor][link] @ np.linalg.inv(starts[actor][link])


def shifted(body: Mesh, shift: Floats | None) -> Mesh:
    """Return the body moved as a whole by a matrix, if there is one."""
    if shift is None:
        return body
    earlier = None if body.earlier is None else transform_points(shift, body.earlier)
    return replace(body, mesh=replace(body.mesh, matrices=shift @ body.mesh.matrices), earlier=earlier)


def follow_actors(
    body: Mesh, motions: Sequence[Floats], starts: Sequence[Floats], shift: Floats | None = None
) -> Mesh:
    """Return the body with its object moved by its carrier, and its tied vertices by their links.

    By actor, `motions` has the links' baked world matrices at each frame, and `starts` those with which the
    mesh was read. `shift` is the matrix by which it has been `shifted` since.
    """
    if not (body.ties or body.carrier):
        return body
    if shift is not None:
        as_read = shifted(body, np.linalg.inv(shift))
        return replace(body, followed=follow_actors(as_read, motions, starts).followed)
    start = body.start  # Before that frame, it keeps the animation that it was read with.
    frames = np.arange(start + len(motions[0]))
    matrices = body.mesh.matrices.take(frames, axis=0, mode="clip")
    if body.carrier:
        actor, link = body.carrier
        matrices[start:] = motions[actor][:, link] @ np.linalg.inv(starts[actor][link]) @ matrices[start]
    vertices = body.mesh.vertices
    if body.ties:
        vertices = vertices.take(frames, axis=0, mode="clip")
        for tie in body.ties:
            moves = motions[tie.actor][:, tie.link] @ np.linalg.inv(starts[tie.actor][tie.link])
            to_local = np.linalg.pinv(matrices[start:]) @ moves
            points = body.start_positions[tie.vertices]
            moved = points @ to_local[:, :3, :3].swapaxes(1, 2) + to_local[:, None, :3, 3]
            vertices[start:, tie.vertices] = moved
    return replace(body, followed=replace(body.mesh, vertices=vertices, matrices=matrices))
