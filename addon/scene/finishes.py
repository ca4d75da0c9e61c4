"""Writing a generated model into a mesh, with its colours and materials.

`units` is the number of scene units in a metre. A material is made once, and is then the user's to change.
"""

from typing import Any

import bpy
import numpy as np

from ...core.geometry.rigged_models import Finish, RiggedMesh
from ...core.geometry.surface_sampling import doubled_areas
from ...core.runtime.arrays import Floats
from . import attributes, haze, records
from .nodes import Nodes, Socket, new_material, srgb

_TINT = "Tint"  # the colour attribute that multiplies finishes. The active one is for Solid shading.
_MAX_MATERIALS = 6  # of a model with no finishes
_WRINKLE_DEPTH = 0.14  # of a wrinkle's size
_WRINKLE_DISTORTION = 1.1
_SPECULAR_LEVEL = 0.35


def fill_mesh(mesh: Any, model: RiggedMesh, units: float) -> None:
    """Give a new mesh the model's faces and vertex colours. One with finishes is shaded smooth."""
    attributes.set_geometry(mesh, model.vertices * units, model.faces)
    attributes.write_colors(mesh, model.whole_colors())
    if model.face_finishes is None:
        _assign_vertex_color_materials(mesh, model)
        mesh.shade_flat()
        return
    for finish in model.finishes:
        mesh.materials.append(_finish_material(finish, units))
    attributes.write(mesh, _TINT, "BYTE_COLOR", model.colors)
    mesh.color_attributes.default_color_name = _TINT
    attributes.write(mesh, "material_index", "INT", model.face_finishes, "FACE")
    # Generated coordinates stay on a skin as it bends. This puts them in metres.
    mesh.use_auto_texspace = False
    mesh.texspace_size = [units / 2] * 3


def _assign_vertex_color_materials(mesh: Any, model: RiggedMesh) -> None:
    """Give a mesh a material for each of a model's few colours, or else one for the colour that covers most.

    Solid shading shows only the materials' own colours while it shows a terrain's textures.
    """
    colors, color_of_face = np.unique(model.colors[model.faces[:, 0], :3], axis=0, return_inverse=True)
    order = np.argsort(-np.bincount(color_of_face.ravel(), doubled_areas(model.vertices, model.faces)))
    has_few = len(colors) <= _MAX_MATERIALS
    for color in colors[order if has_few else order[:1]]:
        mesh.materials.append(_vertex_color_material(color))
    if has_few:
        attributes.write(mesh, "material_index", "INT", order.argsort()[color_of_face.ravel()], "FACE")


def _vertex_color_material(color: Floats) -> bpy.types.Material:
    """Return a material that renders vertex colours, and has this sRGB colour in Solid shading."""
    code = np.rint(255 * color).astype(np.uint8).tobytes().hex()
    if not (material := records.find(bpy.data.materials, f"figure {code}")):
        material, nodes = new_material("Ridgelift Figure", f"figure {code}", code)
        nodes.finish_matte({"Base Color": nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0]})
    return material


def _finish_material(finish: Finish, units: float) -> bpy.types.Material:
    """Return the material of a finish, whose colour is multiplied by the vertices'."""
    kind = f"finish {finish.name} {finish.color}"
    if material := records.find(bpy.data.materials, kind):
        return material
    material, nodes = new_material(f"Figure {finish.name}", kind, finish.color)
    material.roughness, material.metallic = finish.roughness, finish.metallic
    tint = nodes.add("ShaderNodeVertexColor", layer_name=_TINT)[0]
    color = nodes.mix(1.0, tint, srgb(finish.color), "MULTIPLY")
    inputs = {
        "Base Color": color,
        "Roughness": finish.roughness,
        "Metallic": finish.metallic,
        "Specular IOR Level": _SPECULAR_LEVEL,
    }
    if finish.wrinkle_size:
        inputs["Normal"] = _wrinkles(nodes, finish.wrinkle_size, units)
    nodes.finish_matte(inputs, through=haze.group())
    color.links[0].to_socket.default_value = srgb(finish.color)  # FBX takes this, and ignores the link.
    return material


def _wrinkles(nodes: Nodes, size: float, units: float) -> Socket:
    """Return the normal of a surface with wrinkles that are this many metres across."""
    position = nodes.add("ShaderNodeTexCoord")["Generated"]
    inputs = {"Vector": position, "Scale": 1 / size, "Detail": 1.0, "Distortion": _WRINKLE_DISTORTION}
    # Folding the noise about its mean makes sharp creases between soft ridges.
    height = nodes.math("ABSOLUTE", nodes.math("SUBTRACT", nodes.add("ShaderNodeTexNoise", inputs)[0], 0.5))
    return nodes.add("ShaderNodeBump", {"Height": height, "Distance": _WRINKLE_DEPTH * size * units})[0]
