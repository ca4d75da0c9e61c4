"""Distance haze, as a node group that is mixed into a material. Unlike a volume, it costs nothing to render.

Scenes share materials, so the haze's density and colour are custom properties of each scene, which the
group's Attribute nodes read. The group is found again by its record (a custom property of Ridgelift's), of
the kind "haze".
"""

from typing import Any

import bpy

from . import records
from .nodes import Nodes, srgb

_EXTINCTION_DISTANCE = 75_000.0  # metres in which contrast falls by a factor of e, at a thickness of 1
_ONE_OVER_E = 0.368
_BRIGHTNESS = 0.85
_DAY_COLOR, _NIGHT_COLOR = "A3C0E8", "1A2340"  # sRGB
_DENSITY_PROPERTY, _COLOR_PROPERTY = "ridgelift_haze", "ridgelift_air"


def group() -> Any:
    """Return the file's haze group, which takes a shader and gives one. It is made or upgraded if need be."""
    tree: Any = records.find(bpy.data.node_groups, "haze")
    if not tree:
        tree = bpy.data.node_groups.new("Ridgelift Haze", "ShaderNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Shader", in_out=side, socket_type="NodeSocketShader")
        _build_nodes(tree)
    elif "is_night" in records.read(tree):  # Only a group from 0.6 or earlier has this field.
        _upgrade(tree)
    return tree


def _build_nodes(tree: Any) -> None:
    """Fill the group with nodes that fade camera rays to the haze's colour, by the Beer-Lambert law."""
    records.write(tree, "haze")
    tree.nodes.clear()
    nodes = Nodes(tree)
    density, color = (
        nodes.add("ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=name)
        for name in (_DENSITY_PROPERTY, _COLOR_PROPERTY)
    )
    optical_depth = nodes.math("MULTIPLY", nodes.add("ShaderNodeCameraData")["View Distance"], density["Fac"])
    opacity = nodes.math("SUBTRACT", 1.0, nodes.math("POWER", _ONE_OVER_E, optical_depth))
    opacity = nodes.math("MULTIPLY", opacity, nodes.add("ShaderNodeLightPath")["Is Camera Ray"])
    air = nodes.add("ShaderNodeEmission", {"Color": color["Color"], "Strength": _BRIGHTNESS})[0]
    surface = nodes.add("NodeGroupInput")[0]
    mixed = nodes.add("ShaderNodeMixShader", {0: opacity, 1: surface, 2: air})[0]
    nodes.add("NodeGroupOutput", {0: mixed})
    nodes.arrange()


def _upgrade(tree: Any) -> None:
    """Move the density and colour from an old group's nodes to the scenes, unless the user replaced those."""
    if "Density" in tree.nodes and "Air" in tree.nodes:
        for scene in bpy.data.scenes:
            if not scene.library:
                scene[_DENSITY_PROPERTY] = tree.nodes["Density"].outputs[0].default_value
                scene[_COLOR_PROPERTY] = tree.nodes["Air"].inputs["Color"].default_value[:3]
        _build_nodes(tree)


def set_thickness(scene: Any, thickness: float, units_per_metre: float) -> None:
    """Set a scene's haze, as a multiple of a clear day's. It gets the day's colour if it has none yet."""
    group()  # An old group is upgraded first, or that would later overwrite these values.
    color = list(scene.get(_COLOR_PROPERTY, srgb(_DAY_COLOR)[:3]))
    scene[_DENSITY_PROPERTY] = thickness / (_EXTINCTION_DISTANCE * units_per_metre)
    scene[_COLOR_PROPERTY] = color
    scene.update_tag()


def set_night(scene: Any, is_night: bool) -> None:
    """Give a scene's haze the colour of night or of day."""
    if records.find(bpy.data.node_groups, "haze"):
        group()  # An old group is upgraded first, or that would later overwrite the colour.
    if is_night or _COLOR_PROPERTY in scene:
        scene[_COLOR_PROPERTY] = srgb(_NIGHT_COLOR if is_night else _DAY_COLOR)[:3]
        scene.update_tag()
