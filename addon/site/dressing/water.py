"""A terrain's rivers, lakes and sea, as one object."""

from typing import Any

import bpy

from ....core.runtime.arrays import Floats, Integers
from ...scene import attributes, haze, objects, records
from ...scene.nodes import new_material, srgb

_COLOUR = "1F5160"


def fill(holder: Any, vertices: Floats, quads: Integers, scale: float) -> None:
    water = records.find(holder.children, "water surface")
    if not water and len(quads):
        water = objects.add_child(holder, f"{holder.parent.name} Water", bpy.data.meshes.new("Water"))
        records.write(water, "water surface")
        water.data.materials.append(records.find(bpy.data.materials, "water surface") or _new_material(scale))
    if water:
        attributes.set_geometry(water.data, vertices, quads)
        water.data.shade_smooth()


def _new_material(scale: float) -> bpy.types.Material:
    material, nodes = new_material("Ridgelift Water", "water surface", _COLOUR)
    material.roughness = 0.1
    ripples = nodes.add(
        "ShaderNodeTexNoise", {"Vector": nodes.add("ShaderNodeTexCoord")["Object"], "Scale": 0.4 / scale}
    )
    bumps = nodes.add("ShaderNodeBump", {"Height": ripples[0], "Distance": 0.06 * scale})[0]
    finish = {"Base Color": srgb(_COLOUR), "Roughness": 0.1, "Specular IOR Level": 0.3, "Normal": bumps}
    nodes.finish_matte(finish, haze.group())
    return material
