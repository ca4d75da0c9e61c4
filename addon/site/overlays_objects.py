"""The two objects of an overlay: a skin over the ground, and a legend in front of the camera.

Each has an empty mesh, and a Geometry Nodes modifier that makes what is seen. Neither is a child of the
terrain, so exports leave them out. Only the camera sees them, and nothing collides with them.
"""

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.site.sun.legends import Legend
from ..scene import coordinates, objects, records
from ..scene.nodes import Nodes, Socket, new_material, srgb
from . import derived

SKIN, LEGEND = "overlay", "overlay legend"  # the kinds of their records
_LIFT = 0.1  # metres from the ground up to the skin
_RAYS = "shadow", "diffuse", "glossy", "transmission", "volume_scatter"
_SOLID_COLOR = "B4B4B4"  # in Solid shading, which shows no materials
_HIDDEN = "ridgelift_hidden_by_overlay"  # a custom property of an object
_COLOR_ATTRIBUTE = "legend_color"

# The legend's layout, in rows of text.
_ROWS_PER_PICTURE = 32  # along the picture's shorter side
_MARGIN = 0.6
_TEXT_SIZE = 0.95
_CHARACTER_WIDTH = 0.44
_SWATCH_WIDTH, _SWATCH_HEIGHT = 1.3, 0.8
_BASELINE = 0.15  # above the bottom of a swatch
_INK_DEPTH = 0.1  # in front of the paper
_PAPER_COLOR, _TEXT_COLOR = "FFFFFF", "000000"
_MIN_LEGEND_DISTANCE = 3.0  # metres from the camera. Nearer, single precision would make it ragged.


def add(context: Any, name: str, kind: str) -> Any:
    """Return a new object of an overlay, with a material and a modifier whose nodes are still to be made."""
    target: Any = objects.add(context, name, bpy.data.meshes.new(name))
    records.write(target, kind)
    material, _ = new_material(name, kind, _SOLID_COLOR)
    target.data.materials.append(material)
    target.modifiers.new(name, "NODES").node_group = Nodes.for_modifier(name, {}).tree
    target.hide_select = True
    target.ridgelift.collides = "NEVER"
    for ray in _RAYS:
        setattr(target, f"visible_{ray}", False)
    return target


def is_whole(target: Any) -> bool:
    """Return whether an overlay's object still has the material and the modifier that it was given."""
    has_nodes = target.modifiers and getattr(target.modifiers[0], "node_group", None)
    return bool(has_nodes) and records.is_a(target.active_material, SKIN, LEGEND)


def remove(target: Any) -> None:
    """Delete an overlay's object, if it is not None, with the data that only it uses."""
    if not target:
        return
    groups = [getattr(modifier, "node_group", None) for modifier in target.modifiers]
    blocks = [target.data, *groups, *target.data.materials, records.read(target).get("hours")]
    covered = _covered_by(target)
    bpy.data.objects.remove(target)
    for block in filter(None, blocks):  # In this order, each is freed by those before it.
        if not block.users:
            bpy.data.batch_remove([block])
    derived.purge(covered)


def cover(skin: Any, surfaces: Sequence[Any]) -> None:
    """Make the skin a copy of these objects' meshes, which Blender keeps up to date as they change."""
    covered = _covered_by(skin)
    if covered == set(surfaces):
        return
    nodes = _cleared_nodes(skin)
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for surface in surfaces:
        geometry = nodes.add("GeometryNodeObjectInfo", {0: surface}, transform_space="RELATIVE")["Geometry"]
        nodes.connect(joined.node.inputs[0], geometry)
    mesh = nodes.add("GeometryNodeSeparateComponents", {0: joined})["Mesh"]
    nodes.finish_modifier(_moved(nodes, mesh, (0, 0, _LIFT)), skin.active_material)
    derived.purge(covered)


def hide_plants(scene: Any, scatters: Collection[Any]) -> None:
    """Hide these objects of plants in views and renders, and show any others that this has hidden.

    Exports pay no heed to these two switches. Plants that the user has hidden stay so.
    """
    view_layer = bpy.context.view_layer
    for target in scene.objects:
        is_hidden = target in scatters
        if is_hidden == (_HIDDEN in target) or target.library or target.name not in view_layer.objects:
            continue
        if not is_hidden:
            del target[_HIDDEN]
        elif target.hide_get() or not target.modifiers[0].show_render:
            continue
        else:
            target[_HIDDEN] = True
        target.hide_set(is_hidden)
        for modifier in target.modifiers[:1]:
            modifier.show_render = not is_hidden


def legend_frame(scene: Any) -> list[float]:
    """Return the X, Y and Z of the picture's lower left corner in the camera's space, and a row's height."""
    camera = scene.camera.data
    corners = np.array(camera.view_frame(scene=scene))
    distance = max(2 * camera.clip_start, _MIN_LEGEND_DISTANCE * coordinates.units_per_metre(scene))
    if camera.type != "ORTHO":
        corners *= distance / -corners[0, 2]
    left, bottom, _ = corners.min(axis=0).tolist()
    return [left, bottom, -distance, float(np.ptp(corners[:, :2], axis=0).min()) / _ROWS_PER_PICTURE]


def draw_legend(target: Any, scene: Any, legend: Legend) -> None:
    """Make the object show a legend in the lower left corner of the scene's camera, and move with that."""
    target.constraints.clear()
    for kind in ("COPY_LOCATION", "COPY_ROTATION"):
        target.constraints.new(kind).target = scene.camera
    material = target.active_material
    material.node_tree.nodes.clear()
    shader = Nodes(material.node_tree)
    color = shader.add("ShaderNodeAttribute", attribute_name=_COLOR_ATTRIBUTE)["Color"]
    shader.add("ShaderNodeOutputMaterial", {"Surface": shader.add("ShaderNodeEmission", {"Color": color})[0]})
    shader.arrange()

    nodes = _cleared_nodes(target)
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for piece in _legend_pieces(nodes, legend):
        nodes.connect(joined.node.inputs[0], piece)
    left, bottom, depth, row = legend_frame(scene)
    corner = left + 2 * _MARGIN * row, bottom + 2 * _MARGIN * row, depth
    placed = nodes.add("GeometryNodeTransform", {0: joined, "Translation": corner, "Scale": (row,) * 3})[0]
    nodes.finish_modifier(placed, material)


def _legend_pieces(nodes: Nodes, legend: Legend) -> list[Socket]:
    """Return the meshes of a legend's paper, title, swatches and labels. The lowest swatch starts at 0, 0."""

    def colored(mesh: Socket, color: str) -> Socket:
        inputs = {0: mesh, "Name": _COLOR_ATTRIBUTE, "Value": srgb(color)}
        return nodes.add("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_COLOR")[0]

    def box(x: float, y: float, z: float, width: float, height: float, color: str) -> Socket:
        grid = nodes.add("GeometryNodeMeshGrid", {"Size X": width, "Size Y": height})[0]
        return colored(_moved(nodes, grid, (x + width / 2, y + height / 2, z)), color)

    def text(x: float, y: float, words: str) -> Socket:
        letters = nodes.add("GeometryNodeStringToCurves", {"String": words, "Size": _TEXT_SIZE})[0]
        filled = nodes.add("GeometryNodeFillCurve", {0: letters})[0]
        mesh = nodes.add("GeometryNodeRealizeInstances", {0: filled})[0]
        return colored(_moved(nodes, mesh, (x, y + _BASELINE, _INK_DEPTH)), _TEXT_COLOR)

    rows = legend.rows
    indent = _SWATCH_WIDTH + _MARGIN
    longest = max(len(label) for _, label in rows)
    width = max(indent + _CHARACTER_WIDTH * longest, _CHARACTER_WIDTH * len(legend.title))
    paper = box(-_MARGIN, -_MARGIN, 0, width + 2 * _MARGIN, len(rows) + 1 + 2 * _MARGIN, _PAPER_COLOR)
    pieces = [paper, text(0, len(rows) + _BASELINE, legend.title)]
    for y, (color, label) in enumerate(reversed(rows)):
        pieces += [box(0, y, _INK_DEPTH, _SWATCH_WIDTH, _SWATCH_HEIGHT, color), text(indent, y, label)]
    return pieces


def _moved(nodes: Nodes, geometry: Socket, offset: tuple[float, float, float]) -> Socket:
    return nodes.add("GeometryNodeTransform", {0: geometry, "Translation": offset})[0]


def _cleared_nodes(target: Any) -> Nodes:
    """Return a builder for the object's modifier, with no nodes in it."""
    tree = target.modifiers[0].node_group
    tree.nodes.clear()
    return Nodes(tree)


def _covered_by(target: Any) -> set[Any]:
    """Return the objects that a skin copies. It keeps them in the file, even when they have been deleted."""
    nodes = target.modifiers[0].node_group.nodes if is_whole(target) else ()
    return {node.inputs[0].default_value for node in nodes if node.type == "OBJECT_INFO"} - {None}
