"""A generated jellyfish as an object, painted and ready to bake."""

from typing import Any

import bpy
from numpy.typing import ArrayLike

from ....core.physics.soft.jellyfish import Jellyfish
from ....core.physics.soft.settings import SOFT, JellyfishSettings
from ...scene import attributes, coordinates, objects, records
from ...scene.nodes import new_material
from . import paint


def add(context: Any, settings: JellyfishSettings, place: ArrayLike) -> Any:
    made, mesh = Jellyfish.of(settings), bpy.data.meshes.new("Jellyfish")
    attributes.set_geometry(mesh, made.vertices * coordinates.units_per_metre(context.scene), made.quads)
    attributes.write_colours(mesh, made.colours)
    mesh.shade_smooth()
    mesh.materials.append(_material())
    added: Any = objects.add(context, mesh.name, mesh)
    added.location, added.ridgelift_friction = place, 0.1
    for name, weights in made.paint.items():
        paint.write(added, name, weights)
    for name, value in made.values.items():
        setattr(added, SOFT + name, value)
    smoothing = added.modifiers.new("Subdivision", "SUBSURF")
    smoothing.levels, smoothing.render_levels = 0, 2
    return added


def _material() -> bpy.types.Material:
    if not (material := records.find(bpy.data.materials, "jellyfish")):
        material, nodes = new_material("Ridgelift Jellyfish", "jellyfish", "F7A8D0")
        material.surface_render_method = "BLENDED"
        colour = nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0]
        # It is clear face on, and glows where more of it is looked through.
        edge = nodes.add("ShaderNodeLayerWeight", {"Blend": 0.45})["Facing"]
        glow = {"Emission Color": colour, "Emission Strength": nodes.remap(edge, 0.0, 1.0, 0.5, 1.6)}
        sheen = {"Roughness": 0.25, "Specular IOR Level": 0.4, "Alpha": nodes.remap(edge, 0.0, 1.0, 0.3, 0.9)}
        nodes.finish_matte({"Base Color": colour} | glow | sheen)
    return material
