"""A block of earth under a terrain, so that it does not look like a floating sheet.

It is an object of its own, drawn by Geometry Nodes from the terrain's border: it follows every edit
and rebuild, and adds nothing to the terrain.
"""

from typing import Any

import bpy

from ..runtime import compat
from ..scene import objects, records
from ..scene.nodes import Nodes, new_material

_DEPTH = 0.025  # of the terrain's diagonal, below its lowest point


def add_under(context: bpy.types.Context, terrain: bpy.types.Object) -> None:
    plinth = records.find(terrain.children, "plinth")
    if not plinth:
        plinth = objects.add(context, f"{terrain.name} Base", bpy.data.meshes.new("Base"))
        records.write(plinth, "plinth")
        modifier: Any = plinth.modifiers.new("Base", "NODES")
        modifier.node_group = records.find(bpy.data.node_groups, "plinth") or _new_group()
        plinth.hide_select = True
        _attach(plinth, terrain)


def hand_over(context: bpy.types.Context, old: bpy.types.Object, new: bpy.types.Object) -> None:
    if plinth := records.find(old.children, "plinth"):
        if records.find(new.children, "plinth"):
            objects.set_hidden(context, plinth, True)
        else:
            _attach(plinth, new)


def _attach(plinth: Any, terrain: bpy.types.Object) -> None:
    plinth.parent = terrain
    for modifier in plinth.modifiers:
        if modifier.type == "NODES" and records.is_a(modifier.node_group, "plinth"):
            compat.set_modifier_input(modifier, "Terrain", terrain)


def _new_group() -> bpy.types.NodeTree:
    nodes = Nodes.for_modifier("Ridgelift Base", {"Terrain": "NodeSocketObject"})
    records.write(nodes.tree, "plinth")
    given = nodes.add("NodeGroupInput")
    terrain = nodes.add("GeometryNodeObjectInfo", {0: given["Terrain"]}, transform_space="RELATIVE")[
        "Geometry"
    ]
    box = nodes.add("GeometryNodeBoundBox", {0: terrain})
    diagonal = nodes.add("ShaderNodeVectorMath", {0: box["Min"], 1: box["Max"]}, operation="DISTANCE")[
        "Value"
    ]
    floor = nodes.math("MULTIPLY_ADD", diagonal, -_DEPTH, nodes.height_of(box["Min"]))
    drop = nodes.math("SUBTRACT", floor, nodes.height_of(nodes.add("GeometryNodeInputPosition")[0]))

    on_border = nodes.math("COMPARE", nodes.add("GeometryNodeInputMeshEdgeNeighbors")[0], 1.0, 0.1)
    walls = nodes.add(
        "GeometryNodeExtrudeMesh", {0: terrain, "Selection": on_border, "Offset Scale": 0.0}, mode="EDGES"
    )
    down = nodes.add("ShaderNodeCombineXYZ", {"Z": drop})[0]
    lowered = nodes.add(
        "GeometryNodeSetPosition", {0: walls["Mesh"], "Selection": walls["Top"], "Offset": down}
    )[0]
    sides = nodes.add(
        "GeometryNodeSeparateGeometry", {0: lowered, "Selection": walls["Side"]}, domain="FACE"
    )[0]
    nodes.finish_modifier(sides, _new_material())
    return nodes.tree


def _new_material() -> bpy.types.Material:
    material, nodes = new_material("Ridgelift Base", colour="45403A")
    place = nodes.add("ShaderNodeTexCoord")["Generated"]
    flattened = nodes.add("ShaderNodeVectorMath", {0: place, 1: (2, 2, 4)}, operation="MULTIPLY")[0]
    strata = nodes.add(
        "ShaderNodeTexNoise", {"Vector": flattened, "Scale": 2.0, "Detail": 6.0, "Roughness": 0.7}
    )[0]
    nodes.finish_matte({"Base Color": nodes.ramp(strata, [(0.3, "35312D"), (0.7, "524C45")])})
    return material
