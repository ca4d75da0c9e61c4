"""Reading what stands on a terrain as props: models, each with the matrices of its instances."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ....core.formats.models import Surface
from ....core.runtime.arrays import Floats, Integers
from ....core.site.export.level import Prop
from ....core.site.vegetation.catalog import FULL
from ...scene import attributes, coordinates, scatters
from ..dressing import models as tree_models
from . import members
from .materials import Materials, Shading

_TEXTURES = "color_texture", "normal_texture", "emission_texture", "roughness_texture", "metallic_texture"


def model_props(context: Any, terrain: Any, origin: Floats, materials: Materials) -> Iterator[Prop]:
    """Yield each mesh that the terrain's models show, with the instances of it that each one has."""
    owners = {
        each.session_uid: each for each in members.models_of(context.scene, terrain) if not each.hide_render
    }
    found: dict[tuple[int, int], tuple[list[Surface], list[Any]]] = {}
    for instance in context.evaluated_depsgraph_get().object_instances if owners else ():
        uid = (instance.parent or instance.object).original.session_uid
        if uid in owners and instance.show_self and (source := instance.object).type == "MESH":
            key = uid, source.data.as_pointer()
            if key not in found:
                found[key] = surfaces_of(source, materials), []
            found[key][1].append(instance.matrix_world.copy())
    for (uid, _), (surfaces, world_matrices) in sorted(
        found.items(), key=lambda item: owners[item[0][0]].name
    ):
        if surfaces:
            matrices = coordinates.in_metres(context.scene, world_matrices)
            matrices[:, :3, 3] -= origin
            yield Prop(
                owners[uid].name, surfaces, matrices, "mesh" if members.collides(owners[uid]) else "none"
            )


def plant_props(
    context: Any, terrain: Any, origin: Floats, materials: Materials | None, detail: int = FULL
) -> Iterator[Prop]:
    """Yield each model of the terrain's plants, with the instances that a render would show.

    They are worked out from the scatters' points as their modifiers do, since the viewport shows fewer.
    Without `materials`, the props have no surfaces. `detail` is the finest level of the standard trees.
    """
    is_winter = members.is_winter(terrain)
    for scatter, group in members.scatters_of(terrain).items():
        if scatter.hide_render:
            continue
        models = scatters.models_of(scatter)
        to_level = coordinates.in_metres(context.scene, scatter.matrix_world)
        to_level[:3, 3] -= origin
        for index, matrices in scatters.instances_of(scatter):
            model = models[index]
            if model.type == "MESH" and model.evaluated_get(context.evaluated_depsgraph_get()).data.polygons:
                surfaces, *coarser = _levels_of(context, model, detail, materials)
                tree = tree_models.tree_of(model)
                yield Prop(
                    name=model.name,
                    surfaces=surfaces,
                    coarser=coarser,
                    trunk_radius=tree.trunk_radius / tree.height if tree else 0.0,
                    matrices=(to_level @ matrices).astype(np.float32),
                    collider="trunk" if members.collides(scatter) else "none",
                    group=group,
                    has_snow=is_winter and any(map(members.takes_snow, model.data.materials)),
                )


def _levels_of(context: Any, model: Any, finest: int, materials: Materials | None) -> list[list[Surface]]:
    """Return the surfaces of a plant's model at each level of detail. Without materials it has none."""
    if not materials:
        return [[]]
    depsgraph = context.evaluated_depsgraph_get()
    # A tree that no scatter shows is not evaluated, and so has no faces.
    levels = (
        surfaces_of(each.evaluated_get(depsgraph), materials) for each in tree_models.levels_of(model, finest)
    )
    return list(filter(None, levels)) or [surfaces_of(model.evaluated_get(depsgraph), materials)]


def surfaces_of(source: Any, materials: Materials) -> list[Surface]:
    """Return an object's triangles in its own space, by material, with a vertex for each corner."""
    mesh = source.data
    if not mesh.polygons:
        return []
    loops = attributes.triangle_loops(mesh)
    slots = [slot.material for slot in source.material_slots] or list(mesh.materials) or [None]
    slot_of_face = np.zeros(len(loops), int)
    if "material_index" in mesh.attributes:
        slot_of_face = attributes.read(mesh, "material_index")[attributes.triangle_polygons(mesh)].clip(
            0, len(slots) - 1
        )
    positions, corner_vertices = attributes.read(mesh, "position"), attributes.read(mesh, ".corner_vert")
    normals = np.empty((len(mesh.loops), 3), np.float32)
    mesh.corner_normals.foreach_get("vector", normals.ravel())
    surfaces = []
    for slot in np.unique(slot_of_face):
        corners = loops[slot_of_face == slot].ravel()
        shading = materials.shading_of(slots[slot])
        uvs = corner_uvs(mesh, shading.uv_map, shading.uv_matrix)
        colors = _corner_colors(mesh, shading, corner_vertices)
        material = shading.material
        if uvs is None and any(getattr(material, name) for name in _TEXTURES):
            material = replace(material, **dict.fromkeys(_TEXTURES))
        whole = Surface(positions[corner_vertices], loops, material, normals, uvs, colors)
        surfaces.append(whole.subset(corners, np.arange(len(corners)).reshape(-1, 3)))
    return surfaces


def corner_uvs(mesh: Any, name: str, matrix: Floats) -> Floats | None:
    """Return each corner's UV from the named map or the rendered one, times a 2 x 3 matrix, or None."""
    layer = mesh.uv_layers.get(name) or next((each for each in mesh.uv_layers if each.active_render), None)
    layer = layer or next(iter(mesh.uv_layers), None)
    return (
        np.nan_to_num(attributes.read(mesh, layer.name) @ matrix[:, :2].T + matrix[:, 2]) if layer else None
    )


def _corner_colors(mesh: Any, shading: Shading, corner_vertices: Integers) -> Floats | None:
    """Return each corner's linear RGB, or None if the material reads no colours that the mesh has."""
    if shading.color_attribute is None:
        return None
    attribute = mesh.color_attributes.get(shading.color_attribute or mesh.color_attributes.default_color_name)
    if not attribute:
        return None
    colors = np.empty((len(attribute.data), 4), np.float32)
    attribute.data.foreach_get("color", colors.ravel())
    return colors[corner_vertices, :3] if attribute.domain == "POINT" else colors[:, :3]
