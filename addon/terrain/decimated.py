"""Making an object of a decimated mesh, with its original's attributes, UV maps and materials."""

from typing import Any

import bpy
import numpy as np

from ...core.geometry.mesh_mapping import MeshMapping
from ...core.runtime.arrays import Floats, Integers
from ..scene import attributes, objects

_NOT_TRANSFERRED = "position", "custom_normal"


def copy_of(context: Any, original: Any, vertices: Floats, faces: Integers, mapping: MeshMapping) -> Any:
    """Return a new object with this geometry, which stands where the original does and looks like it.

    `mapping` gives the nearest triangle of the original, and barycentric weights in it, for each new element.

    `vertices` are in the original's local space.
    """
    old_mesh = original.evaluated_get(context.evaluated_depsgraph_get()).data
    mesh = bpy.data.meshes.new(original.name)
    attributes.set_geometry(mesh, vertices, faces)
    _transfer_attributes(old_mesh, mesh, mapping)
    _copy_active_layers(old_mesh, mesh)
    for slot in original.material_slots:
        mesh.materials.append(slot.material)
    copy = objects.add(context, f"{original.name} Decimated", mesh)
    copy.matrix_world = original.matrix_world
    return copy


def _transfer_attributes(old_mesh: Any, mesh: Any, mapping: MeshMapping) -> None:
    """Interpolate the float attributes onto the new mesh, and give the others their nearest value."""
    old_faces = attributes.triangle_polygons(old_mesh)[mapping.of_faces, None]
    # For each new element of a domain, these are the old elements to blend, and their weights.
    sources = {
        "POINT": (attributes.triangles(old_mesh)[mapping.of_vertices], mapping.vertex_weights),
        "CORNER": (attributes.triangle_loops(old_mesh)[mapping.of_corners], mapping.corner_weights),
        "FACE": (old_faces, np.ones((len(mesh.polygons), 1))),
    }
    for attribute in old_mesh.attributes:
        is_internal = attribute.name.startswith(".") or attribute.name in _NOT_TRANSFERRED
        if is_internal or attribute.domain not in sources or not attributes.is_numeric(attribute):
            continue
        old_values = attributes.read(old_mesh, attribute.name)
        indices, weights = sources[attribute.domain]
        if old_values.dtype.kind == "f":
            values = np.einsum("nc...,nc->n...", old_values[indices], weights)
        else:
            values = old_values[indices[np.arange(len(indices)), weights.argmax(axis=1)]]
        attributes.write(mesh, attribute.name, attribute.data_type, values, attribute.domain)


def _copy_active_layers(old_mesh: Any, mesh: Any) -> None:
    """Make the same colour attributes and UV maps active, for display and for rendering."""
    for role in ("active_color_name", "default_color_name"):
        if name := getattr(old_mesh.color_attributes, role):
            setattr(mesh.color_attributes, role, name)
    if mesh.uv_layers:
        mesh.uv_layers.active_index = old_mesh.uv_layers.active_index
        for layer in mesh.uv_layers:
            layer.active_render = old_mesh.uv_layers[layer.name].active_render
