"""Adding a generated jellyfish to the scene, with the vertex groups and settings that make it swim."""

from typing import Any

import bpy
from numpy.typing import ArrayLike

from ....core.physics.soft.jellyfish import Jellyfish
from ....core.physics.soft.settings import SOFT_PREFIX, JellyfishSettings
from ...scene import attributes, coordinates, objects, records
from ...scene.nodes import new_material
from . import paint

_FRICTION = 0.1
_RENDER_SUBDIVISIONS = 2

_MATERIAL_KIND = "jellyfish"
_VIEWPORT_COLOR = "F7A8D0"
_FACING_BLEND = 0.45
_GLOSS = {"Roughness": 0.25, "Specular IOR Level": 0.4}
# Where the surface is seen face on, and where it is seen edge on.
_EMISSION_STRENGTHS = 0.5, 1.6
_ALPHAS = 0.3, 0.9


def add(context: Any, settings: JellyfishSettings, location: ArrayLike) -> Any:
    """Return a new jellyfish object at a location in the scene's units."""
    model = Jellyfish.of(settings)
    mesh = bpy.data.meshes.new("Jellyfish")
    attributes.set_geometry(mesh, model.vertices * coordinates.units_per_metre(context.scene), model.quads)
    attributes.write_colors(mesh, model.colors)
    mesh.shade_smooth()
    mesh.materials.append(records.find(bpy.data.materials, _MATERIAL_KIND) or _new_material())

    jellyfish: Any = objects.add(context, mesh.name, mesh)
    jellyfish.location = location
    jellyfish.ridgelift_friction = _FRICTION
    for name, weights in model.paint.items():  # Each becomes a vertex group.
        paint.write(jellyfish, name, weights)
    for name, value in model.values.items():  # These are its soft-body settings.
        setattr(jellyfish, SOFT_PREFIX + name, value)
    subdivision = jellyfish.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels = 0
    subdivision.render_levels = _RENDER_SUBDIVISIONS
    return jellyfish


def _new_material() -> bpy.types.Material:
    """Return a material in the vertex colours that is clear face on, and glows towards the outline."""
    material, nodes = new_material("Ridgelift Jellyfish", _MATERIAL_KIND, _VIEWPORT_COLOR)
    material.surface_render_method = "BLENDED"
    color = nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0]
    edge_on = nodes.add("ShaderNodeLayerWeight", {"Blend": _FACING_BLEND})["Facing"]
    strength = nodes.remap(edge_on, 0.0, 1.0, *_EMISSION_STRENGTHS)
    alpha = nodes.remap(edge_on, 0.0, 1.0, *_ALPHAS)
    nodes.finish_matte(
        {
            "Base Color": color,
            "Emission Color": color,
            "Emission Strength": strength,
            **_GLOSS,
            "Alpha": alpha,
        }
    )
    return material
