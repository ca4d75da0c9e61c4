"""The materials of buildings. Each is made once, and is then the user's to change.

A wall's UV map counts window bays along it, and storeys up it. Each building picks its colours at random.
"""

from typing import Any

import bpy

from ..scene import haze, records
from ..scene.nodes import Nodes, Socket, new_material, srgb

FACADE = "Facade"  # the UV map
STOREYS = "storeys"  # an attribute: how many rows of windows a face has
WALL_SLOT, ROOF_SLOT = 0, 1

_PLASTER = "E6DFD0", "D9C9A8", "EDEAE3", "C9B8A3", "D8B99B", "BFC0BA"
_TIMBER = "6B4428", "4E3320", "8A5E36", "5E4A3A"
_ROOFING = "4A4E55", "7E4A38", "5B544E", "3A3D42", "8F5A42"
_SNOW, _GLASS, _FRAME = "F4F6FA", "24323F", "F2EFE8"
_COLORS = {"Plaster": _PLASTER[0], "Chalet": _TIMBER[2], "Roof": _ROOFING[0], "Snowy Roof": _SNOW}
_WINDOW_MIDDLE = 0.56  # of a storey
_GLASS_HALF_SIZE, _FRAME_HALF_SIZE = (0.18, 0.21), (0.21, 0.24)  # in bays and storeys
_MULLION_HALF_WIDTH = 0.01  # bays
_BOARDS, _BOARD_GAP, _GAP_SHADE = 12.0, 0.12, "909090"  # for each storey, and as a fraction of one
_SHUFFLE = 17.0  # This makes a second random number from an object's own.
_SNOW_HOLDS, _SNOW_SLIDES = 0.62, 0.5  # the Z of a roof's normal


def materials_for(is_scanned: bool, is_winter: bool) -> list[Any]:
    """Return a building's materials for its walls and its roof. One from a map alone is a chalet."""
    return [_material("Plaster" if is_scanned else "Chalet"), _roof(is_winter)]


def are_standard(target: Any) -> bool:
    """Return whether an object has just the materials that Ridgelift gives to buildings."""
    kinds = [f"building {name}" for name in _COLORS]
    return len(target.material_slots) == 2 and all(
        records.is_a(slot.material, *kinds) for slot in target.material_slots
    )


def follow_season(terrain: Any, is_winter: bool) -> None:
    """Put snow on the roofs of a terrain's buildings, or take it off. The user's own materials stay."""
    outdated = "building Roof" if is_winter else "building Snowy Roof"
    if not records.find(bpy.data.materials, outdated):
        return
    for child in terrain.children:
        if records.is_a(child, "building") and not child.data.library:
            for index, material in enumerate(child.data.materials):
                if records.is_a(material, outdated):
                    child.data.materials[index] = _roof(is_winter)


def _roof(is_winter: bool) -> Any:
    return _material("Snowy Roof" if is_winter else "Roof")


def _material(name: str) -> Any:
    """Return the material of this name, which is made if the file does not have it yet."""
    if not (material := records.find(bpy.data.materials, f"building {name}")):
        material, nodes = new_material(f"Building {name}", f"building {name}", _COLORS[name])
        inputs = _roof_inputs(nodes, name) if name.endswith("Roof") else _wall_inputs(nodes, name)
        nodes.finish_matte(inputs, through=haze.group())
    return material


def _one_of(nodes: Nodes, colors: tuple[str, ...], shuffle: float = 1.0) -> Socket:
    """Return one of the sRGB colours, chosen at random for each object."""
    random = nodes.math("FRACT", nodes.math("MULTIPLY", nodes.add("ShaderNodeObjectInfo")["Random"], shuffle))
    return nodes.ramp(random, [(index / len(colors), code) for index, code in enumerate(colors)], "CONSTANT")


def _roof_inputs(nodes: Nodes, name: str) -> dict[str, Socket]:
    """Return the Principled BSDF's inputs for a roof. Snow lies only where that is not too steep."""
    color = _one_of(nodes, _ROOFING, _SHUFFLE)
    if name == "Snowy Roof":
        upward = nodes.z_of(nodes.add("ShaderNodeNewGeometry")["Normal"])
        color = nodes.mix(nodes.remap(upward, _SNOW_SLIDES, _SNOW_HOLDS), color, srgb(_SNOW))
    return {"Base Color": color}


def _wall_inputs(nodes: Nodes, name: str) -> dict[str, Socket]:
    """Return the Principled BSDF's inputs for a wall with windows. A chalet's upper floors are boarded."""
    bays, storeys, _ = nodes.add("ShaderNodeSeparateXYZ", {0: nodes.add("ShaderNodeUVMap", uv_map=FACADE)[0]})
    color = _one_of(nodes, _PLASTER)
    if name == "Chalet":
        is_gap = nodes.math(
            "LESS_THAN", nodes.math("FRACT", nodes.math("MULTIPLY", storeys, _BOARDS)), _BOARD_GAP
        )
        boards = nodes.mix(is_gap, _one_of(nodes, _TIMBER, _SHUFFLE**2), srgb(_GAP_SHADE), "MULTIPLY")
        color = nodes.mix(nodes.math("GREATER_THAN", storeys, 1.0), color, boards)
    across, up = (
        nodes.math("ABSOLUTE", nodes.math("SUBTRACT", nodes.math("FRACT", value), middle))
        for value, middle in ((bays, 0.5), (storeys, _WINDOW_MIDDLE))
    )
    rows = nodes.add("ShaderNodeAttribute", attribute_name=STOREYS)["Fac"]
    has_windows = nodes.math(
        "MULTIPLY", nodes.math("GREATER_THAN", storeys, 0), nodes.math("LESS_THAN", storeys, rows)
    )

    def within(half_width: float, half_height: float) -> Socket:
        is_inside = nodes.math("LESS_THAN", across, half_width), nodes.math("LESS_THAN", up, half_height)
        return nodes.math("MULTIPLY", nodes.math("MULTIPLY", *is_inside), has_windows)

    is_glass = nodes.math(
        "MULTIPLY", within(*_GLASS_HALF_SIZE), nodes.math("GREATER_THAN", across, _MULLION_HALF_WIDTH)
    )
    framed = nodes.mix(within(*_FRAME_HALF_SIZE), color, srgb(_FRAME))
    return {
        "Base Color": nodes.mix(is_glass, framed, srgb(_GLASS)),
        "Roughness": nodes.remap(is_glass, 0.0, 1.0, 0.9, 0.15),
        "Specular IOR Level": nodes.remap(is_glass, 0.0, 1.0, 0.1, 0.5),
    }
