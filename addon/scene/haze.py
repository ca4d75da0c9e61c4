"""Distance haze, mixed into a material. Unlike a volume, it costs nothing to render."""

from typing import Any

import bpy

from . import records
from .nodes import Nodes, srgb

_DEPTH = 75_000.0  # metres in which about two thirds of the contrast is lost
_DAY, _NIGHT = "A3C0E8", "1A2340"


def group() -> Any:
    found: Any = records.find(bpy.data.node_groups, "haze")
    if not found:
        found = bpy.data.node_groups.new("Ridgelift Haze", "ShaderNodeTree")
        records.write(found, "haze", is_night=False)
        interface: Any = found.interface
        for side in ("INPUT", "OUTPUT"):
            interface.new_socket("Shader", in_out=side, socket_type="NodeSocketShader")
        nodes = Nodes(found)
        density = nodes.add("ShaderNodeValue", name="Density", label="Density")[0]
        depth = nodes.math("MULTIPLY", nodes.add("ShaderNodeCameraData")["View Distance"], density)
        share = nodes.math("SUBTRACT", 1.0, nodes.math("POWER", 0.368, depth))
        share = nodes.math("MULTIPLY", share, nodes.add("ShaderNodeLightPath")["Is Camera Ray"])
        air = nodes.add("ShaderNodeEmission", {"Color": srgb(_DAY), "Strength": 0.85}, name="Air")[0]
        nodes.add(
            "NodeGroupOutput",
            {0: nodes.add("ShaderNodeMixShader", {0: share, 1: nodes.add("NodeGroupInput")[0], 2: air})[0]},
        )
        nodes.arrange()
    return found


def set_thickness(factor: float, units: float) -> None:
    if node := group().nodes.get("Density"):
        node.outputs[0].default_value = factor / (_DEPTH * units)


def set_night(is_night: bool) -> None:
    found = records.find(bpy.data.node_groups, "haze")
    if found and bool(records.read(found)["is_night"]) != is_night and "Air" in found.nodes:
        records.read(found)["is_night"] = is_night
        found.nodes["Air"].inputs["Color"].default_value = srgb(_NIGHT if is_night else _DAY)


def make_unlit(material: Any) -> None:
    """Or Cycles would take every face for a lamp."""
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"
