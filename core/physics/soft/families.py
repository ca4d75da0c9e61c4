"""Families: meshes that are parts of one thing, such as a character's body and eyes, and move as one.

A soft body is simulated, and a wobbler only trails its own animation on springs. Paint is a mesh's vertex
weights, by the name of their group.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.transforms import transform_points
from ...runtime.errors import about
from ..collision.collider import MovingCollider
from .body import Cloth, PaintedMesh, Rope, SoftBody, Wobbler


def group_indices(meshes: Sequence[PaintedMesh]) -> list[list[int]]:
    """Return the indices of each family's members. A family is all jellies, or all wobblers."""
    groups: dict[object, list[int]] = {}
    for index, mesh in enumerate(meshes):
        key = (mesh.family, type(mesh)) if mesh.family and not isinstance(mesh, Cloth | Rope) else index
        groups.setdefault(key, []).append(index)
    return list(groups.values())


def merge(members: Sequence[SoftBody]) -> SoftBody:
    """Return one body that has the vertices of all the members in order, and the settings of the largest."""
    if len(members) == 1:
        return members[0]
    largest = max(members, key=_diagonal)
    names = dict.fromkeys(name for member in members for name in member.paint)
    paint = {name: np.concatenate([member.weights_of(name) for member in members]) for name in names}
    # Only pins follow the animation after the first frame.
    frames = max(len(member.mesh.matrices) for member in members) if "Pin" in paint else 1
    positions = np.array(
        [np.vstack([member.mesh.positions_at(frame) for member in members]) for frame in range(frames)]
    )
    offsets = np.cumsum([0, *(len(member.positions) for member in members)])
    faces = np.vstack([member.mesh.faces + offset for member, offset in zip(members, offsets, strict=False)])
    to_local = np.linalg.pinv(largest.mesh.matrices[0])
    mesh = MovingCollider(
        transform_points(to_local, positions),
        faces,
        largest.mesh.matrices[:1],
        largest.name,
        largest.mesh.friction,
    )
    earlier = np.vstack([member.previous_positions for member in members])
    pasts = [member.past for member in members if member.past is not None]
    return replace(largest, mesh=mesh, paint=paint, earlier=earlier, past=np.hstack(pasts) if pasts else None)


def with_family_bounds(members: Sequence[Wobbler]) -> list[Wobbler]:
    """Return copies of the wobblers that hold their common bounding box in the world.

    A wobble's greatest offset, and its fading towards the base, are measured against that box.
    """
    for member in members:
        with about(member.name):
            member.check()
    positions = np.vstack([member.positions for member in members])
    bounds = np.array([positions.min(axis=0), positions.max(axis=0)])
    return [replace(member, family_bounds=bounds) for member in members]


def _diagonal(mesh: PaintedMesh) -> float:
    """Return the length of the diagonal of a mesh's bounding box."""
    return float(np.linalg.norm(np.ptp(mesh.positions, axis=0)))
