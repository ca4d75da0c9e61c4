"""The pieces of a site's parts, such as flags and spans of netting, that a physics bake has replaced.

The bake is a mesh object of its own, which *stands in* for them. It is a child of the part, and its mesh
lists their positions. A rebuild never changes it: the pieces at those positions are only hidden again.
A piece is hidden by negating its `level`.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core.geometry.centre_lines import nearest_points
from ...core.geometry.quad_mesh import QuadMesh
from ...core.runtime.arrays import Floats, Integers, Mask
from ...core.site.modelling.model import COARSE
from ..runtime import compat
from ..scene import attributes, records
from . import derived, parts

STAND_IN = "stand-in"
_POSITIONS = "ridgelift_replaces"  # a custom property of its mesh
_SAME_PIECE = 0.5  # m; a piece that a rebuild has moved by less is still the one that was replaced


class Pieces(NamedTuple):
    """One of a part's models as a render shows it, and where its copies stand, in the part's axes."""

    model: QuadMesh
    materials: list[Any]
    material_indices: Integers  # by quad
    rows: Floats  # a position, Euler angles and a scale for each copy


def is_part(target: Any, *names: str) -> bool:
    """Return whether an object is a local part of a site with one of these names, and has any pieces."""
    if not records.is_a(target, "hill part") or records.read(target)["part"] not in names:
        return False
    return not target.library and bool(target.data.polygons) and "level" in target.data.attributes


def pieces_of(part: Any) -> list[Pieces]:
    """Return the pieces of each model that the viewport shows, whether or not they have been replaced."""
    mesh = part.data
    levels, shapes, models, details = (
        attributes.read(mesh, name) for name in ("level", "shape", "model", "detail")
    )
    rows = np.hstack([attributes.read(mesh, name) for name in ("position", "turn", "size")]).astype(float)
    quads = attributes.read(mesh, ".corner_vert").reshape(-1, 4)
    slots = attributes.read(mesh, "material_index") if "material_index" in mesh.attributes else 0 * models
    slots = np.where(attributes.read(mesh, "is_own"), 0, slots + 1)
    materials = [own_material(part), *mesh.materials]
    found = []
    for shape in np.unique(shapes[np.abs(levels) > 1]):
        is_shown = (models == shape) & (details != COARSE)
        used, corners = np.unique(quads[is_shown], return_inverse=True)
        model = QuadMesh(rows[used, :3], corners.reshape(-1, 4))
        found.append(Pieces(model, materials, slots[is_shown], rows[(shapes == shape) & (levels != 0)]))
    return found


def positions_of(stand_in: Any) -> Floats:
    """Return the positions of the pieces that an object replaces, in their part's axes."""
    return np.reshape(list(stand_in.data.get(_POSITIONS, ())), (-1, 3))


def set_positions(mesh: Any, positions: Any) -> None:
    """Have a stand-in's mesh list the positions of the pieces that it replaces."""
    mesh[_POSITIONS] = np.ravel(positions).tolist()


def own_material(part: Any) -> Any:
    """Return the material of a part's faces that have no other finish, or None."""
    modifier = parts.modifier_of(part, parts.GROUP_KIND)
    return modifier and compat.modifier_input(modifier, "Material")


def are_among(positions: Floats, others: Floats) -> Mask:
    """Return whether each piece's position is one of the others."""
    if not (len(positions) and len(others)):
        return np.zeros(len(positions), bool)
    return np.linalg.norm(positions - others[nearest_points(positions, others)], axis=1) < _SAME_PIECE


def follow_stand_ins(scene: Any) -> None:
    """Hide the pieces that have a stand-in, and show those whose stand-in has gone."""
    replaced: dict[Any, list[Floats]] = {}
    for target in scene.objects:
        if records.is_a(target, STAND_IN) and records.is_a(target.parent, "hill part"):
            replaced.setdefault(target.parent, []).append(positions_of(target))
        elif records.is_a(target, "hill part") and records.read(target).get("has_replaced"):
            replaced.setdefault(target, [])
    for part, positions in replaced.items():
        if part.library or "level" not in part.data.attributes:
            continue
        levels = attributes.read(part.data, "level")
        wanted = np.abs(levels)
        pieces = np.flatnonzero(levels)
        is_replaced = are_among(
            attributes.read(part.data, "position")[pieces], np.vstack([np.empty((0, 3)), *positions])
        )
        wanted[pieces[is_replaced]] *= -1
        if (wanted != levels).any():
            attributes.write(derived.own_mesh(part), "level", "INT8", wanted)
            part.data.update()
        records.read(part)["has_replaced"] = bool(positions)
