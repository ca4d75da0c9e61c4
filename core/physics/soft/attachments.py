"""Meshes that are parts of one thing, such as a character's body and eyes, and have to move as one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.transforms import transform_points
from ...runtime.errors import about
from ..collision.collider import MovingCollider
from .body import Painted, SoftBody, Wobbler


def of(bodies: Sequence[Painted]) -> list[list[int]]:
    """The numbers of each family's members. Jellies and wobblers do not mix."""
    found: dict[object, list[int]] = {}
    for number, each in enumerate(bodies):
        found.setdefault((each.family, type(each)) if each.family else number, []).append(number)
    return list(found.values())


def united(members: Sequence[SoftBody]) -> SoftBody:
    """One mesh with all their vertices in turn, and the settings of the largest."""
    if len(members) == 1:
        return members[0]
    largest = max(members, key=_size)
    paint = {
        name: np.concatenate([each.painted(name) for each in members])
        for one in members
        for name in one.paint
    }
    frames = max(len(each.mesh.matrices) for each in members) if "Pin" in paint else 1
    inward, firsts = (
        np.linalg.pinv(largest.mesh.matrices[0]),
        np.cumsum([0, *(len(each.places) for each in members)]),
    )
    places = np.array(
        [np.vstack([each.mesh.positions_at(frame) for each in members]) for frame in range(frames)]
    )
    faces = np.vstack([each.mesh.faces + first for each, first in zip(members, firsts, strict=False)])
    mesh = MovingCollider(
        transform_points(inward, places),
        faces,
        largest.mesh.matrices[:1],
        largest.name,
        largest.mesh.friction,
    )
    return replace(largest, mesh=mesh, paint=paint, earlier=np.vstack([each.before for each in members]))


def in_step(members: Sequence[Wobbler]) -> list[Wobbler]:
    """They fade out, and reach as far, as the whole would."""
    for each in members:
        with about(each.name):
            each.check()
    places = np.vstack([each.places for each in members])
    return [replace(each, bounds=np.array([places.min(axis=0), places.max(axis=0)])) for each in members]


def _size(body: Painted) -> float:
    return float(np.linalg.norm(np.ptp(body.places, axis=0)))
