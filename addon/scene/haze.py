"""Distance haze, mixed into a material. Unlike a volume, it costs nothing to render.

Scenes share materials, so the haze's density and colour are properties of each scene, which the nodes read.
"""

from typing import Any

import bpy

from . import records
from .nodes import Nodes, srgb

_DEPTH = 75_000.0  # metres in which about two thirds of the contrast is lost
_DAY, _NIGHT = "A3C0E8", "1A2340"
_DENSITY, _COLOUR = "ridgelift_haze", "ridgelift_air"


def group() -> Any:
    found: Any = records.find(bpy.data.node_groups, "haze")
    if not found:
        found = bpy.data.node_groups.new("Ridgelift Haze", "ShaderNodeTree")
        for side in ("INPUT", "OUTPUT"):
            found.interface.new_socket("Shader", in_out=side, socket_type="NodeSocketShader")
        _fill(found)
    elif "is_night" in records.read(found):
        _hand_to_scenes(found)
    return found


def _fill(tree: Any) -> None:
    records.write(tree, "haze")
    tree.nodes.clear()
    nodes = Nodes(tree)
    density, colour = (
        nodes.add("ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=name)
        for name in (_DENSITY, _COLOUR)
    )
    depth = nodes.math("MULTIPLY", nodes.add("ShaderNodeCameraData")["View Distance"], density["Fac"])
    share = nodes.math("SUBTRACT", 1.0, nodes.math("POWER", 0.368, depth))
    share = nodes.math("MULTIPLY", share, nodes.add("ShaderNodeLightPath")["Is Camera Ray"])
    air = nodes.add("ShaderNodeEmission", {"Color": colour["Color"], "Strength": 0.85})[0]
    mixed = nodes.add("ShaderNodeMixShader", {0: share, 1: nodes.add("NodeGroupInput")[0], 2: air})[0]
    nodes.add("NodeGroupOutput", {0: mixed})
    nodes.arrange()


def _hand_to_scenes(tree: Any) -> None:
    """Up to 0.6, the group itself held the values. One whose nodes the user has replaced is theirs."""
    if "Density" in tree.nodes and "Air" in tree.nodes:
        for scene in (each for each in bpy.data.scenes if not each.library):
            scene[_DENSITY] = tree.nodes["Density"].outputs[0].default_value
            scene[_COLOUR] = tree.nodes["Air"].inputs["Color"].default_value[:3]
        _fill(tree)


def set_thickness(scene: Any, factor: float, units: float) -> None:
    group()
    scene[_DENSITY], scene[_COLOUR] = factor / (_DEPTH * units), list(scene.get(_COLOUR, srgb(_DAY)[:3]))
    scene.update_tag()


def set_night(scene: Any, is_night: bool) -> None:
    if records.find(bpy.data.node_groups, "haze"):
        group()
    if is_night or _COLOUR in scene:
        scene[_COLOUR] = srgb(_NIGHT if is_night else _DAY)[:3]
        scene.update_tag()
