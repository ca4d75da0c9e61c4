"""Taking back Apply Transform and Set Origin on ski hills and on the objects that are derived for a site.

Those rewrite an object's mesh and matrix without moving what is seen. But a hill's matrix is its placement,
and a derived mesh is written in its object's own axes, so both are put back as they were. Each such object's
record keeps its last world matrix and a few *landmark* vertices, by which the change is noticed.
"""

from typing import Any

import numpy as np
from mathutils import Matrix

from ..scene import landmarks, records
from . import derived, resort

_KINDS = "hill", "hill part", "piste", "lift", "land", "dressing", "plants", "water surface"
_TOLERANCE = 1e-3  # in a world matrix's entries


def remember(scene: Any) -> None:
    """Store the world matrix and the landmarks of each hill and derived object."""
    for target in _watched(scene):
        points = landmarks.of(target.data).ravel().tolist() if target.type == "MESH" else []
        records.read(target).update(
            {"last_matrix": np.ravel(target.matrix_world).tolist(), "landmarks": points}
        )


def take_back(context: Any) -> None:
    """Give each hill or derived object whose transform has been applied its earlier matrix and mesh."""
    watched = {target for target in _watched(context.scene) if "last_matrix" in records.read(target)}
    changed = {
        target for target in watched if not np.allclose(target.matrix_world, _last(target), atol=_TOLERANCE)
    }
    applied = {target for target in changed if _restore_mesh(target)}
    # One with no vertices of its own shows it by its children, which have stayed where they were.
    stayed = applied | (watched - changed)
    applied |= {
        target
        for target in changed
        if not len(records.read(target)["landmarks"]) and stayed & set(target.children)
    }
    if not applied:
        return
    worlds = {child: child.matrix_world.copy() for target in applied for child in target.children}
    worlds |= {target: Matrix(_last(target).tolist()) for target in applied}
    worlds |= {  # An emptied part has nothing to show it by.
        child: worlds[child.parent] for child in changed & set(worlds) - applied if child.parent in applied
    }
    for target in sorted(worlds, key=lambda each: len(each.children_recursive), reverse=True):
        if target.parent:
            is_part = records.is_a(target, *derived.KINDS)
            target.matrix_parent_inverse = Matrix() if is_part else target.parent.matrix_world.inverted_safe()
        target.matrix_world = worlds[target]
    context.view_layer.update()


def _watched(scene: Any) -> list[Any]:
    return [target for target in scene.objects if records.is_a(target, *_KINDS) and not target.library]


def _last(target: Any) -> Any:
    return np.reshape(records.read(target)["last_matrix"], (4, 4))


def _restore_mesh(target: Any) -> bool:
    """Return whether a mesh's transform has been applied.

    If so, its vertices are given their old positions.
    """
    if target.type != "MESH" or not target.data.vertices:
        return False
    to_old = landmarks.applied_transform(target, _last(target), records.read(target)["landmarks"])
    if to_old is None:
        return False
    target.data.transform(Matrix(to_old.tolist()))
    resort.accept_mesh(target)
    return True
