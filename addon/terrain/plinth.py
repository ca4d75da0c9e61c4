"""A plinth: the block of earth under a terrain, so that it does not look like a floating sheet.

The interface calls it the Base. It is a child object, which Geometry Nodes draw from the terrain's border:
it follows every edit and rebuild, and adds nothing to the terrain.

A record is the custom property by which Ridgelift recognises what it made, here of the kind "plinth".
`nodes.add` takes a node's type and its inputs, by name or index, and returns its outputs.
"""

from typing import Any

import bpy

from ..runtime import compat
from ..scene import haze, objects, records
from ..scene.nodes import Nodes, new_material

_DEPTH = 0.025  # of the terrain's diagonal, below its lowest point
_BORDER = "border"  # an attribute
_COUNT_EPSILON = 0.1  # Math nodes compare counts as floats.

_SOLID_COLOR = "45403A"  # sRGB
_STRATA_COLORS = (0.3, "4A4642"), (0.7, "757068")  # a ramp over the noise
_STRATA_FREQUENCIES = 2, 2, 4  # along X, Y and Z
_STRATA_NOISE = {"Scale": 2.0, "Detail": 6.0, "Roughness": 0.7}


def add_under(terrain: bpy.types.Object) -> None:
    """Give the terrain a plinth, unless it has one."""
    if records.find(terrain.children, "plinth"):
        return
    plinth = objects.add_child(terrain, f"{terrain.name} Base", bpy.data.meshes.new("Base"))
    records.write(plinth, "plinth")
    modifier: Any = plinth.modifiers.new("Base", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "plinth") or _new_group()
    plinth.hide_select = True
    _attach(plinth, terrain)


def transfer(context: bpy.types.Context, old: bpy.types.Object, new: bpy.types.Object) -> None:
    """Move the old terrain's plinth to the new terrain, or hide it if that has its own."""
    if plinth := records.find(old.children, "plinth"):
        if records.find(new.children, "plinth"):
            objects.set_hidden(context, plinth, hidden=True)
        else:
            _attach(plinth, new)


def _attach(plinth: Any, terrain: bpy.types.Object) -> None:
    """Make the terrain the plinth's parent, and the input of its modifier."""
    plinth.parent = records.read(plinth)["owner"] = terrain
    for modifier in plinth.modifiers:
        if modifier.type == "NODES" and records.is_a(modifier.node_group, "plinth"):
            compat.set_modifier_input(modifier, "Terrain", terrain)


def _new_group() -> bpy.types.NodeTree:
    """Return a group that extrudes a terrain's border down to one level, and keeps only those walls."""
    nodes = Nodes.for_modifier("Ridgelift Base", {"Terrain": "NodeSocketObject"})
    records.write(nodes.tree, "plinth")
    inputs = nodes.add("NodeGroupInput")
    object_info = nodes.add("GeometryNodeObjectInfo", {0: inputs["Terrain"]}, transform_space="RELATIVE")
    terrain = object_info["Geometry"]
    box = nodes.add("GeometryNodeBoundBox", {0: terrain})
    diagonal = nodes.add("ShaderNodeVectorMath", {0: box["Min"], 1: box["Max"]}, operation="DISTANCE")
    floor_height = nodes.math("MULTIPLY_ADD", diagonal["Value"], -_DEPTH, nodes.z_of(box["Min"]))
    drop = nodes.math("SUBTRACT", floor_height, nodes.z_of(nodes.add("GeometryNodeInputPosition")[0]))

    faces_at_edge = nodes.add("GeometryNodeInputMeshEdgeNeighbors")[0]
    is_border = nodes.math("COMPARE", faces_at_edge, 1.0, _COUNT_EPSILON)
    # Extruding is slow on a large mesh, so only the faces along the border are kept for it.
    marked = nodes.add(
        "GeometryNodeStoreNamedAttribute",
        {0: terrain, "Name": _BORDER, "Value": is_border},
        data_type="BOOLEAN",
        domain="EDGE",
    )[0]
    is_border = nodes.named_attribute(_BORDER, "BOOLEAN")
    has_border = nodes.add("GeometryNodeFieldOnDomain", {0: nodes.named_attribute(_BORDER)}, domain="EDGE")[0]
    is_inner = nodes.math("LESS_THAN", has_border, _COUNT_EPSILON)
    rim = nodes.add("GeometryNodeDeleteGeometry", {0: marked, "Selection": is_inner}, domain="FACE")[0]
    extruded = nodes.add(
        "GeometryNodeExtrudeMesh", {0: rim, "Selection": is_border, "Offset Scale": 0.0}, mode="EDGES"
    )
    offset = nodes.add("ShaderNodeCombineXYZ", {"Z": drop})[0]
    lowered = nodes.add(
        "GeometryNodeSetPosition", {0: extruded["Mesh"], "Selection": extruded["Top"], "Offset": offset}
    )[0]
    walls = nodes.add(
        "GeometryNodeSeparateGeometry", {0: lowered, "Selection": extruded["Side"]}, domain="FACE"
    )[0]
    nodes.finish_modifier(walls, _new_material())
    return nodes.tree


def _new_material() -> bpy.types.Material:
    """Return a material of dark earth, with noise that is flattened into strata."""
    material, nodes = new_material("Ridgelift Base", color=_SOLID_COLOR)
    position = nodes.add("ShaderNodeTexCoord")["Generated"]
    flattened = nodes.add("ShaderNodeVectorMath", {0: position, 1: _STRATA_FREQUENCIES}, operation="MULTIPLY")
    strata = nodes.add("ShaderNodeTexNoise", {"Vector": flattened[0], **_STRATA_NOISE})[0]
    nodes.finish_matte({"Base Color": nodes.ramp(strata, _STRATA_COLORS)}, through=haze.group())
    return material
