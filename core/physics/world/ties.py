"""Giving a mesh the animation that it has once the props and bones that it follows have been baked.

An actor is a character or a prop, and its links are the bones that a bake keys. A tie holds some of a mesh's
vertices to a link, and a mesh's carrier is the link that its object is parented to.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...runtime.arrays import Floats
from ..soft.body import Deformable

Mesh = TypeVar("Mesh", bound=Deformable)


def follow_actors(body: Mesh, motions: Sequence[Floats], starts: Sequence[Floats]) -> Mesh:
    """Return the body with its object moved by its carrier, and its tied vertices by their links.

    By actor, `motions` has the links' baked world matrices at each frame, and `starts` those with which the
    mesh was read.
    """
    if not (body.ties or body.carrier):
        return body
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
