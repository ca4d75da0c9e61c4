"""The materials of the roads, streams and lakes that are built along curves."""

from typing import Any

import bpy

from ..scene import haze, records
from ..scene.nodes import new_material, srgb
from .dressing import water

_ASPHALT = "4A4B4E"  # sRGB
_GRAIN = {"Scale": 0.7, "Detail": 6}
_GRAIN_BRIGHTNESS = 0.3, 0.7, 0.8, 1.25  # a Map Range: from two values of the noise, to two factors


def assign(target: Any, kind: str) -> None:
    """Give an object the material for a "ROAD", a "STREAM" or a "LAKE", unless it has one of the user's."""
    materials = target.data.materials
    if kind == "FOREST" or (materials and not records.is_a(materials[0], "road", "water surface")):
        return
    wanted = (records.find(bpy.data.materials, "road") or _new_road()) if kind == "ROAD" else water.material()
    if not materials:
        materials.append(wanted)
    elif materials[0] != wanted:
        materials[0] = wanted


def _new_road() -> bpy.types.Material:
    material, nodes = new_material("Ridgelift Road", "road", _ASPHALT)
    grain = nodes.add("ShaderNodeTexNoise", {"Vector": nodes.add("ShaderNodeTexCoord")["Object"], **_GRAIN})[
        0
    ]
    color = nodes.mix(1.0, srgb(_ASPHALT), nodes.remap(grain, *_GRAIN_BRIGHTNESS), "MULTIPLY")
    nodes.finish_matte({"Base Color": color}, through=haze.group())
    return material
