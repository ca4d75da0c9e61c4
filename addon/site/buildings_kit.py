"""The kit of windows, doors and beams as a collection, and the points and Geometry Nodes that instance it."""

from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.building import facades, kit
from ..scene import attributes, records
from ..scene.node_groups import Graph, ensure_group
from ..scene.nodes import Socket
from . import buildings_materials
from .buildings_shading import SEED

_PIECE, _VIEWPORT_PIECE, _POSE = "piece", "viewport_piece", "pose"  # attributes of the points
_GEOMETRY = {"Geometry": "NodeSocketGeometry"}


def write_points(target: Any, placements: facades.Placements, seeds: Floats) -> None:
    """Give an object a vertex for each placed piece, and the modifier that draws them."""
    mesh = target.data
    attributes.set_geometry(mesh, placements.positions)
    attributes.write(mesh, _PIECE, "INT8", placements.pieces)
    attributes.write(mesh, _VIEWPORT_PIECE, "INT8", facades.viewport_pieces(placements))
    attributes.write(mesh, _POSE, "FLOAT_VECTOR", placements.poses)
    attributes.write(mesh, SEED, "FLOAT", seeds[placements.owners])
    if not target.modifiers:
        group = ensure_group("facades", _GEOMETRY, _GEOMETRY, _instance_pieces, "GeometryNodeTree")
        group.is_modifier = True
        target.modifiers.new("Facades", "NODES").node_group = group


def _instance_pieces(nodes: Graph, inputs: Any) -> tuple[Socket]:
    """Return an instance of its piece on each point, or in the viewport of its stand-in."""
    choices = {
        "Switch": nodes.add("GeometryNodeIsViewport")[0],
        "False": nodes.named_attribute(_PIECE, "INT"),
        "True": nodes.named_attribute(_VIEWPORT_PIECE, "INT"),
    }
    piece = nodes.add("GeometryNodeSwitch", choices, input_type="INT")[0]
    tilt, stretch, turn = nodes.split(nodes.named_attribute(_POSE, "FLOAT_VECTOR"))
    instancing = {
        "Points": inputs["Geometry"],
        "Selection": nodes.math("GREATER_THAN", piece, facades.HIDDEN),
        "Instance": nodes.children_of(_collection()),
        "Pick Instance": True,
        "Instance Index": piece,
        "Rotation": nodes.combine(tilt, 0.0, turn),
        "Scale": nodes.combine(stretch, 1.0, 1.0),
    }
    return (nodes.add("GeometryNodeInstanceOnPoints", instancing)[0],)


def _collection() -> Any:
    """Return a new collection of the kit, which is in no scene. Its names sort in the kit's order."""
    collection = bpy.data.collections.new("Ridgelift Building Kit")
    records.write(collection, "building kit")
    for number, (name, piece) in enumerate(kit.pieces().items()):
        mesh = bpy.data.meshes.new(f"Kit {number:02} {name}")
        corners = np.reshape(piece.quads, (-1, 3))
        attributes.set_geometry(mesh, corners, np.arange(len(corners)).reshape(-1, 4))
        mesh.shade_flat()
        used, slots = np.unique(piece.materials, return_inverse=True)
        for index in used:
            mesh.materials.append(buildings_materials.named(kit.MATERIALS[index]))
        attributes.write(mesh, "material_index", "INT", slots, "FACE")
        collection.objects.link(bpy.data.objects.new(mesh.name, mesh))
    return collection
