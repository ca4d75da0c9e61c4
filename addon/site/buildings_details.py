"""The details of a terrain's buildings, as two children of the terrain that follow every edit of those.

"Facades" has a point for each window, door, balcony and beam, on which Geometry Nodes instance a piece of a
kit. "Roofs" is one mesh of decks and snow. Both have a record of the kind "building details", and neither
collides or is exported.
"""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.site.building import facades, roof_trim
from ...core.site.building.shells import Shells
from ..scene import attributes, records
from . import buildings_kit, buildings_materials, derived, frames
from .buildings_shading import FACADE, GROUND, SEED, STOREYS
from .dressing import inputs

KIND = "building details"
_MATRIX_DECIMALS = 2  # so that moving the whole terrain, with its rounding errors, changes nothing


def follow(scene: Any) -> None:
    """Bring the details of the scene's buildings up to date."""
    towns, parts = defaultdict(list), defaultdict(dict)  # type: ignore[var-annotated]
    for target in scene.objects:
        if target.library:
            continue
        if records.is_a(target, KIND):
            if parts[target.parent].setdefault(records.read(target)["part"], target) != target:
                records.erase(target)  # The user has duplicated it.
        elif SEED in target:
            has_details = _wants_details(target)
            if target[SEED][1] != has_details:
                target[SEED][1] = float(has_details)
                target.update_tag()
            if has_details and not _is_hidden(target):
                towns[target.parent].append(target)
    for terrain in {*towns, *parts}:
        if not towns[terrain]:
            derived.remove(parts[terrain].values())
        elif all(each.mode == "OBJECT" for each in (*towns[terrain], *parts[terrain].values())):
            _update(terrain, towns[terrain], parts[terrain])


def _wants_details(target: Any) -> bool:
    """Return whether an object is a terrain's building that is still shaped and shaded as details need."""
    if not (records.is_a(target, "building") and target.parent and records.read(target).get("details")):
        return False
    if target.modifiers or target.animation_data or not buildings_materials.are_standard(target):
        return False
    return all(name in target.data.attributes for name in (FACADE, GROUND, STOREYS, "material_index"))


def _is_hidden(building: Any) -> bool:
    return bool(building.hide_render or building.hide_viewport)


def _update(terrain: Any, buildings: list[Any], parts: dict[str, Any]) -> None:
    """Write a terrain's two objects again, unless its buildings and its season are as they were."""
    buildings.sort(key=lambda each: (each[SEED][0], each.name))
    site_to_world = frames.site_to_world(terrain)
    matrices = np.linalg.pinv(site_to_world) @ np.array([each.matrix_world for each in buildings])
    positions = [attributes.read(each.data, "position") for each in buildings]
    dressing = inputs.settings_of(terrain)
    snow_depth = dressing.snow_depth if dressing and dressing.season == "WINTER" else 0.0
    sources = [(records.read(each)["digest"], len(each.data.loops)) for each in buildings]
    stamp = digest(matrices.round(_MATRIX_DECIMALS) + 0, np.vstack(positions), str(sources), snow_depth)
    if len(parts) < 2 or not all(derived.is_current(part, stamp) for part in parts.values()):
        shells = _shells(buildings, positions, matrices)
        for name in ("Facades", "Roofs"):
            parts[name] = parts.get(name) or _add(terrain, name)
            derived.mark_current(derived.own_mesh(parts[name]), stamp)
        buildings_kit.write_points(
            parts["Facades"], facades.place_pieces(shells, snow_depth > 0), shells.seeds
        )
        _write_roofs(parts["Roofs"].data, roof_trim.roof_trim(shells, snow_depth), shells.seeds)
    to_terrain = Matrix(np.linalg.pinv(frames.to_site(terrain)).tolist())
    for part in parts.values():
        if not np.allclose(part.matrix_local, np.array(to_terrain), atol=1e-6):
            part.matrix_parent_inverse, part.matrix_basis = to_terrain, Matrix()


def _add(terrain: Any, name: str) -> Any:
    """Return one of the two objects, new and empty."""
    part = derived.add(terrain, name, bpy.data.meshes.new(name), KIND, part=name)
    part.ridgelift.collides = "NEVER"
    part.hide_select = True  # A click then reaches the building.
    return part


def _shells(buildings: list[Any], positions: list[Floats], matrices: Floats) -> Shells:
    """Return the buildings' meshes, joined in the site's frame."""
    columns, start = [], 0
    for number, (building, local, matrix) in enumerate(zip(buildings, positions, matrices, strict=True)):
        mesh = building.data
        loops, polygons = attributes.triangle_loops(mesh), attributes.triangle_polygons(mesh)
        if np.linalg.det(matrix) < 0:  # A mirrored building would be inside out.
            loops = loops[:, ::-1]
        columns.append(
            (
                transform_points(matrix, local),
                attributes.read(mesh, GROUND),
                attributes.read(mesh, ".corner_vert")[loops] + start,
                np.full(len(loops), number),
                attributes.read(mesh, "material_index")[polygons] == buildings_materials.ROOF_SLOT,
                attributes.read(mesh, FACADE)[loops],
                attributes.read(mesh, STOREYS)[polygons],
                [building[SEED][0]],
                [buildings_materials.is_chalet(building)],
            )
        )
        start += len(local)
    return Shells(*map(np.concatenate, zip(*columns, strict=True)))


def _write_roofs(mesh: Any, trim: roof_trim.Trim, seeds: Floats) -> None:
    """Make a mesh the roofs' trim. Only its snow is shaded smooth."""
    attributes.set_geometry(mesh, trim.vertices, trim.faces)
    for name in roof_trim.MATERIALS[len(mesh.materials) :]:
        mesh.materials.append(buildings_materials.named(name))
    attributes.write(mesh, "material_index", "INT", trim.materials, "FACE")
    attributes.write(
        mesh, "sharp_face", "BOOLEAN", trim.materials != roof_trim.MATERIALS.index("Snow"), "FACE"
    )
    attributes.write(mesh, SEED, "FLOAT", seeds[trim.owners], "FACE")
