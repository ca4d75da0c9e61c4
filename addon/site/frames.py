"""A site's frame: metres from its terrain's origin, with Z up, and turned about Z as the terrain is.

So moving or turning a terrain changes nothing within its site. The terrain's *anchor* is its local space as
it was when the site began. That outlasts Apply Transform and Set Origin, and stored positions are kept in it.
Matrices are 4 by 4 numpy arrays.
"""

from math import atan2
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.runtime.arrays import Floats
from ..scene import coordinates, landmarks
from . import site_records

_ROUNDING = 1e-6  # A matrix entry that is this near to a whole number is taken to be it.


def follow_applied_transform(terrain: Any) -> None:
    """Keep a terrain's anchor where it was, if its transform has been applied since the last call."""
    if terrain.mode == "EDIT":
        return
    record = site_records.ensure(terrain)
    if "landmarks" in record:
        to_old = landmarks.applied_transform(terrain, record["terrain_matrix"], record["landmarks"])
        if to_old is not None:
            record["anchor"] = (np.linalg.pinv(to_old) @ _anchor(terrain)).ravel().tolist()
    record["terrain_matrix"] = np.ravel(terrain.matrix_world).tolist()
    record["landmarks"] = landmarks.of(terrain.data).ravel().tolist()


def forget_anchor(terrain: Any) -> None:
    """Make the terrain's anchor its present local space, as for a newly built mesh."""
    for field in ("anchor", "landmarks"):
        site_records.read(terrain).pop(field, None)


def share_anchor(original: Any, copy: Any) -> None:
    """Give a terrain that was made from another, and that stands where it does, the same site frame."""
    anchor = np.linalg.solve(np.array(copy.matrix_world), anchor_to_world(original))
    site_records.ensure(copy)["anchor"] = anchor.ravel().tolist()


def _anchor(terrain: Any) -> Floats:
    """Return the matrix from the terrain's anchor to its local space."""
    return np.reshape(site_records.read(terrain).get("anchor", np.eye(4)), (4, 4))


def to_anchor(terrain: Any) -> Floats:
    """Return the matrix from the terrain's local space to its anchor."""
    return np.linalg.inv(_anchor(terrain))


def anchor_to_world(terrain: Any) -> Floats:
    """Return the matrix from the terrain's anchor to the world's units."""
    return np.array(terrain.matrix_world) @ _anchor(terrain)


def site_to_world(terrain: Any) -> Floats:
    """Return the matrix from the site's frame to the world's units."""
    anchored = anchor_to_world(terrain)
    heading = atan2(anchored[1, 0], anchored[0, 0])
    matrix = np.diag([*[coordinates.units_per_metre(bpy.context.scene)] * 3, 1])
    matrix[:2, :2] = matrix[0, 0] * np.array(
        [(np.cos(heading), -np.sin(heading)), (np.sin(heading), np.cos(heading))]
    )
    matrix[:3, 3] = anchored[:3, 3]
    return matrix


def anchor_to_site(terrain: Any) -> Floats:
    """Return the matrix from the terrain's anchor to the site's frame, which only scales and tilts."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.linalg.solve(site_to_world(terrain)[:3, :3], anchor_to_world(terrain)[:3, :3])
    return np.where(np.abs(matrix - matrix.round()) < _ROUNDING, matrix.round() + 0, matrix)


def to_site(terrain: Any, target: Any = None) -> Floats:
    """Return the matrix from an object's local space, by default the terrain's own, to the site's frame."""
    from_terrain = anchor_to_site(terrain) @ to_anchor(terrain)
    if target is None:
        return from_terrain
    if target.parent == terrain and target.parent_type == "OBJECT" and not target.constraints:
        # Unlike the world matrix, this product does not change by a bit when the terrain is moved.
        return from_terrain @ np.array(target.matrix_parent_inverse) @ np.array(target.matrix_basis)
    return np.linalg.solve(site_to_world(terrain), np.array(target.matrix_world))


def attach(child: Any, terrain: Any, origin: Any = (0, 0, 0)) -> None:
    """Make an object the terrain's child, with the site's axes, and its origin at this point of the site."""
    parent_inverse = Matrix(np.linalg.pinv(to_site(terrain)).tolist())
    basis = Matrix.Translation(origin)
    # Assigning equal values would still have Blender evaluate the object again.
    if (child.parent, child.matrix_parent_inverse, child.matrix_basis) != (terrain, parent_inverse, basis):
        child.parent = terrain
        child.matrix_parent_inverse = parent_inverse
        child.matrix_basis = basis


def set_parent(child: Any, parent: Any) -> None:
    """Give an object a parent, or None, without moving it. Its Location is then still in the world's axes."""
    matrix = child.matrix_world.copy()
    child.parent = parent
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe() if parent else Matrix()
    child.matrix_world = matrix
