"""A terrain's rivers, lakes and sea, as one mesh object under the empty that holds its dressing."""

from typing import Any

import bpy

from ....core.geometry.quad_mesh import QuadMesh
from ....core.runtime.digests import digest
from ...scene import attributes, haze, records
from ...scene.nodes import new_material, srgb
from .. import derived

_COLOR = "1F5160"  # sRGB
_ROUGHNESS = 0.1
_SPECULAR = 0.3
_RIPPLES_PER_METRE = 0.4
_RIPPLE_HEIGHT = 0.06  # metres


def update(holder: Any, surface: QuadMesh, scale: float) -> None:
    """Replace the water's mesh, adding its object if need be. `scale` is below 1 for a shrunken landscape."""
    water = records.find(holder.children, "water surface")
    if not water and len(surface.quads):
        water = derived.add(holder, "Water", bpy.data.meshes.new("Water"), "water surface")
        water.name = f"{holder.parent.name} Water"
        water.data.materials.append(material(scale))
    if water and not derived.is_current(water, digest(surface)):
        attributes.set_geometry(derived.own_mesh(water), *surface)
        water.data.shade_smooth()
        derived.mark_current(water.data, digest(surface))


def material(scale: float = 1.0) -> bpy.types.Material:
    """Return the file's water material. It is made if need be, with ripples of this scale."""
    return records.find(bpy.data.materials, "water surface") or _new_material(scale)


def _new_material(scale: float) -> bpy.types.Material:
    """Return an opaque, glossy material, with noise as its ripples."""
    material, nodes = new_material("Ridgelift Water", "water surface", _COLOR)
    material.roughness = _ROUGHNESS
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    ripples = nodes.add("ShaderNodeTexNoise", {"Vector": position, "Scale": _RIPPLES_PER_METRE / scale})[0]
    normal = nodes.add("ShaderNodeBump", {"Height": ripples, "Distance": _RIPPLE_HEIGHT * scale})[0]
    surface = {
        "Base Color": srgb(_COLOR),
        "Roughness": _ROUGHNESS,
        "Specular IOR Level": _SPECULAR,
        "Normal": normal,
    }
    nodes.finish_matte(surface, through=haze.group())
    return material
