"""A decimated mesh that looks like its original."""

from typing import Any

import bpy
import numpy as np

from ...core.geometry.mesh_mapping import MeshMapping
from ...core.runtime.arrays import Floats, Integers
from ..scene import attributes, objects

_OWN = "position", "custom_normal"


def copy_of(context: Any, original: Any, vertices: Floats, faces: Integers, sources: MeshMapping) -> Any:
    """Every attribute is read where the old surface is nearest."""
    old, mesh = (
        original.evaluated_get(context.evaluated_depsgraph_get()).data,
        bpy.data.meshes.new(original.name),
    )
    attributes.set_geometry(mesh, vertices, faces)
    loops, polygons = attributes.triangle_loops(old), attributes.triangle_polygons(old)
    nearest = {
        "POINT": (attributes.triangles(old)[sources.of_vertices], sources.vertex_weights),
        "CORNER": (loops[sources.of_corners], sources.corner_weights),
        "FACE": (polygons[sources.of_faces, None], np.ones((len(faces), 1))),
    }
    for each in old.attributes:
        if (
            each.domain in nearest
            and attributes.is_numeric(each)
            and each.name[0] != "."
            and each.name not in _OWN
        ):
            values, (rows, shares) = attributes.read(old, each.name), nearest[each.domain]
            if values.dtype.kind == "f":
                values = np.einsum("nc...,nc->n...", values[rows], shares)
            else:
                values = values[rows[np.arange(len(rows)), shares.argmax(axis=1)]]
            attributes.write(mesh, each.name, each.data_type, values, each.domain)
    for name in ("active_color_name", "default_color_name"):
        if shown := getattr(old.color_attributes, name):
            setattr(mesh.color_attributes, name, shown)
    if mesh.uv_layers:
        mesh.uv_layers.active_index = old.uv_layers.active_index
        for layer in mesh.uv_layers:
            layer.active_render = old.uv_layers[layer.name].active_render
    for slot in original.material_slots:
        mesh.materials.append(slot.material)
    copy = objects.add(context, f"{original.name} Decimated", mesh)
    copy.matrix_world = original.matrix_world
    return copy
