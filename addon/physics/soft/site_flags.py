"""A ski hill's flags and windsocks as cloth. They are instances, so a mesh stands in for them in a bake.

Each one's model streams along +X, from a hoist or a mouth at X = 0. `changes` logs each edit, and rolls
all of them back unless it is committed.
"""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ....core.geometry.centre_lines import nearest_points
from ....core.geometry.quad_mesh import QuadMesh, join_meshes
from ....core.geometry.surface_sampling import doubled_areas
from ....core.physics.soft.settings import CLOTH_PRESETS, SOFT_PREFIX, ClothSettings
from ....core.site.modelling.pieces import CENTRE, ROTATION, SIZE, rotate, xyz
from ....core.site.modelling.solids import loft
from ....core.sports.flight.settings import wind_of
from ...runtime.transaction import Transaction
from ...scene import attributes, records
from ...site import replaced_pieces
from . import paint

_FLAG: Any = CLOTH_PRESETS["FLAG"].settings
# By the name of its part, a flag's fabric, and the length in metres of its simulated edges
_FABRICS = {
    "Crowd Flags": (_FLAG, 0.3),
    "Flags": (replace(_FLAG, bending_length=12), 0.15),
}
_HOIST = 0.07  # m, within which a vertex is tied to the pole
_MIN_LENGTH = 0.5  # m. A model that is shorter along X is a pole.
_SOCK_RINGS, _SOCK_SIDES = 11, 8
_WELD_DECIMALS = 4


def are_flags(target: Any) -> bool:
    """Return whether an object is the part of a ski hill that has its flags, or its windsocks."""
    return replaced_pieces.is_part(target, *_FABRICS)


def of_hill(hill: Any) -> list[Any]:
    """Return the visible flags and windsocks of a ski hill. Any other object has none."""
    return (
        [each for each in hill.children if are_flags(each) and each.visible_get()]
        if records.is_a(hill, "hill")
        else []
    )


def fill(context: Any, changes: Transaction, part: Any, stand_in: Any) -> None:
    """Give a mesh object a part's flags, as cloth that is pinned to their poles and points down the wind."""
    values = context.scene.ridgelift
    wind = np.linalg.pinv(part.matrix_world)[:3, :2] @ wind_of(values.wind_speed, values.wind_from)
    meshes, pins, slots, positions = [], [], [], []
    name = records.read(part)["part"]
    all_pieces = replaced_pieces.pieces_of(part)
    for pieces in (each for each in all_pieces if each.model.vertices[:, 0].max() > _MIN_LENGTH):
        model = _sleeve(pieces.model) if name == "Flags" else _welded(pieces.model)
        faces = nearest_points(*(each.vertices[each.quads].mean(axis=1) for each in (model, pieces.model)))
        for row in pieces.rows:
            angles = xyz(0, 0, np.arctan2(wind[1], wind[0])) if values.wind_speed else row[ROTATION]
            meshes.append(QuadMesh(rotate(model.vertices * row[SIZE], angles) + row[CENTRE], model.quads))
            pins.append(model.vertices[:, 0] < _HOIST)
            slots.append(pieces.material_indices[faces])
            positions.append(row[CENTRE])
    flags = join_meshes(*meshes)
    mesh = changes.track_new(bpy.data.meshes.new(""), part.name)
    attributes.set_geometry(mesh, *flags)
    attributes.write(mesh, "material_index", "INT", np.concatenate(slots), "FACE")
    materials = all_pieces[0].materials
    for material in stand_in.data.materials if len(stand_in.data.materials) >= len(materials) else materials:
        mesh.materials.append(material)
    mesh.shade_smooth()
    changes.set(stand_in, data=mesh)
    paint.write(stand_in, "Pin", np.concatenate(pins).astype(float))
    replaced_pieces.set_positions(mesh, positions)

    fabric, spacing = _FABRICS[name]
    area = doubled_areas(flags.vertices, attributes.triangles(mesh)).sum() / 2
    resolution = min(round(area**0.5 / spacing), ClothSettings.declared()["cloth_resolution"].maximum)
    settings = replace(fabric, self_collision=False, cloth_resolution=resolution)
    for field in ClothSettings.declared():
        if not stand_in.is_property_set(SOFT_PREFIX + field):  # The user may have changed it since a bake.
            setattr(stand_in, SOFT_PREFIX + field, getattr(settings, field))
    # The resolution follows the number of flags, until the user sets another.
    earlier = records.read(stand_in).get("resolution", resolution)
    if stand_in.ridgelift_soft_cloth_resolution == earlier:
        changes.set(stand_in, ridgelift_soft_cloth_resolution=resolution)
    changes.callback(records.update, stand_in, resolution=earlier)
    records.update(stand_in, resolution=resolution)


def _welded(model: QuadMesh) -> QuadMesh:
    """Return a model with its stripes sewn together."""
    vertices, inverse = np.unique(model.vertices.round(_WELD_DECIMALS) + 0.0, axis=0, return_inverse=True)
    return QuadMesh(vertices, inverse.ravel()[model.quads])


def _sleeve(model: QuadMesh) -> QuadMesh:
    """Return one even cone in place of a windsock's stripes, which have different numbers of sides."""
    along, radii = model.vertices[:, 0], np.linalg.norm(model.vertices[:, 1:], axis=1)
    x = np.linspace(along.min(), along.max(), _SOCK_RINGS)[:, None]
    radius = np.polyval(np.polyfit(along, radii, 1), x)
    angles = np.linspace(0, 2 * np.pi, _SOCK_SIDES, endpoint=False)
    return loft(xyz(x, radius * np.cos(angles), radius * np.sin(angles)), has_caps=False).mesh
