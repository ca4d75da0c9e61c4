"""Distance haze, as a node group that is mixed into a material. Unlike a volume, it costs nothing to render.

Scenes share materials, so the haze's density and colours are custom properties of each scene, which the
group's Attribute nodes read. The group is found again by its record (a custom property of Ridgelift's), of
the kind "haze".
"""

from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.sky.daylight import Daylight
from . import records
from .node_groups import Graph
from .nodes import Socket, srgb

_EXTINCTION_DISTANCE = 75_000.0  # metres in which contrast falls by a factor of e, at a thickness of 1
_ONE_OVER_E = 0.368
_BRIGHTNESS = 0.85
_PLAIN_COLOR = "A3C0E8"  # sRGB, under a world that is not Ridgelift's
_DENSITY, _COLOR = "ridgelift_haze", "ridgelift_air"
# What thin haze lacks of that colour, the glow round the sun, and the direction to the sun over its width.
_BLUENESS, _GLOW, _SUN = "ridgelift_air_blueness", "ridgelift_air_glow", "ridgelift_air_sun"
_PLAIN_GROUP_NODES = 11  # in a group that has only a density and a colour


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
    elif "has_glow" not in records.read(tree) and len(tree.nodes) == _PLAIN_GROUP_NODES:
        _build_nodes(tree)
    return tree


def scene_value(nodes: Graph, name: str, output: str = "Vector") -> Socket:
    """Return a custom property of the scene that is being rendered. One that it lacks is zero."""
    return nodes.attribute(name, "VIEW_LAYER")[output]


def glow_fraction(nodes: Graph, incoming: Socket, sun: Socket) -> Socket:
    """Return how much of the glow comes along a ray, from 1 at the sun to nearly 0 opposite it.

    `incoming` points to the eye. `sun` is the direction to the sun, divided by the glow's width.
    """
    away = nodes.math("ADD", nodes.vector("LENGTH", sun), nodes.vector("DOT_PRODUCT", incoming, sun))
    return nodes.math("DIVIDE", 1.0, nodes.math("ADD", away, 1.0))


def _build_nodes(tree: Any) -> None:
    """Fill the group with nodes that fade camera rays to the horizon's colour, by the Beer-Lambert law."""
    records.write(tree, "haze", has_glow=True)
    tree.nodes.clear()
    nodes = Graph(tree)
    distance = nodes.add("ShaderNodeCameraData")["View Distance"]
    optical_depth = nodes.math("MULTIPLY", distance, scene_value(nodes, _DENSITY, "Fac"))
    clarity = nodes.math("POWER", _ONE_OVER_E, optical_depth)
    is_seen = nodes.add("ShaderNodeLightPath")["Is Camera Ray"]
    opacity = nodes.math("MULTIPLY", nodes.math("SUBTRACT", 1.0, clarity), is_seen)
    glow = glow_fraction(nodes, nodes.add("ShaderNodeNewGeometry")["Incoming"], scene_value(nodes, _SUN))
    color = nodes.vector("MULTIPLY_ADD", scene_value(nodes, _GLOW), glow, scene_value(nodes, _COLOR))
    color = nodes.vector("MULTIPLY_ADD", scene_value(nodes, _BLUENESS), clarity, color)
    air = nodes.add("ShaderNodeEmission", {"Color": color, "Strength": _BRIGHTNESS})[0]
    surface = nodes.add("NodeGroupInput")[0]
    mixed = nodes.add("ShaderNodeMixShader", {0: opacity, 1: surface, 2: air})[0]
    nodes.add("NodeGroupOutput", {0: mixed})
    nodes.arrange()


def _upgrade(tree: Any) -> None:
    """Move the density and colour from an old group's nodes to the scenes, unless the user replaced those."""
    if "Density" in tree.nodes and "Air" in tree.nodes:
        for scene in bpy.data.scenes:
            if not scene.library:
                scene[_DENSITY] = tree.nodes["Density"].outputs[0].default_value
                scene[_COLOR] = tree.nodes["Air"].inputs["Color"].default_value[:3]
        _build_nodes(tree)


def set_thickness(scene: Any, thickness: float, units_per_metre: float) -> None:
    """Set a scene's haze, as a multiple of a clear day's. It gets a plain colour if it has none yet."""
    group()  # An old group is upgraded first, or that would later overwrite these values.
    scene[_DENSITY] = thickness / (_EXTINCTION_DISTANCE * units_per_metre)
    if _COLOR not in scene:
        scene[_COLOR] = srgb(_PLAIN_COLOR)[:3]
    scene.update_tag()


def match_sky(scene: Any, light: Daylight, sun: Floats) -> None:
    """Give a scene's haze the colours of the sky's horizon. `sun` is the unit vector to the sun."""
    if records.find(bpy.data.node_groups, "haze"):
        group()  # An old group is upgraded first, or that would later overwrite the colour.
    _, low_sky, horizon = light.base_colors / _BRIGHTNESS
    scene[_COLOR] = horizon.tolist()
    scene[_BLUENESS] = (np.sqrt(low_sky * horizon) - horizon).tolist()
    scene[_GLOW] = (light.glow_color / _BRIGHTNESS).tolist()
    scene[_SUN] = (sun / light.glow_width).tolist()
    scene.update_tag()


def match_other_world(scene: Any) -> None:
    """Give a scene's haze, if it has any, a plain daytime colour, for a world that is not the sky's."""
    if _COLOR in scene:
        for name in (_BLUENESS, _GLOW, _SUN):
            scene.pop(name, None)
        scene[_COLOR] = srgb(_PLAIN_COLOR)[:3]
