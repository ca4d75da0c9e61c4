"""What the materials of the ground, pistes, roads and water share: how they end, and how they are swapped."""

from collections.abc import Callable
from typing import Any

import bpy

from ...scene import haze, records
from ...scene.node_groups import VECTOR, Graph, ensure_group
from ...scene.nodes import Socket, new_material

SOLID_NODE = "Solid View"  # the name of the image node that Solid shading shows
PISTE_SNOW = "piste snow"  # the kind of a record
_SEASONAL_KINDS = (
    PISTE_SNOW,
    "summer piste",
    "autumn piste",
    "asphalt road",
    "winter road",
    "open water",
    "lake ice",
)
_EARLIER_KINDS = "hill Piste", "road", "water surface"  # of the plain materials that older files have
_SPECULAR_PER_GLOSS = 0.75  # Rough ground shadows its own highlights, which the BSDF does not know.
_CRYSTALS_PER_METRE, _SPARKLING_FRACTION, _CRYSTAL_ROUGHNESS = 420.0, 0.05, 0.25
_SPARKLE_DISTANCE = 12.0  # metres


def ensure(kind: str, color: str, make_group: Callable[[], Any]) -> Any:
    """Return the file's material of this kind, which is made round a group if need be. See `finish`.

    `color` is its sRGB colour in Solid shading and in exports.
    """
    if not (material := records.find(bpy.data.materials, kind)):
        material, _ = new_material(f"Ridgelift {kind.title()}", kind, color)
        material.use_fake_user = True  # Another season would leave it unused, and unsaved.
        nodes = Graph(material.node_tree)
        finish(nodes, nodes.call(make_group()))
    return material


def finish(nodes: Graph, outputs: Any) -> None:
    """End a material with a group's Colour, Roughness and Normal. It sparkles by any output "Snow"."""
    inputs = {
        "Base Color": outputs["Colour"],
        "Roughness": outputs["Roughness"],
        "Normal": outputs["Normal"],
        "Specular IOR Level": outputs.get("Specular")
        or nodes.weighted_sum(_SPECULAR_PER_GLOSS, (outputs["Roughness"], -_SPECULAR_PER_GLOSS)),
    }
    if "Snow" in outputs:
        group = ensure_group("sparkle", {"Snow": 0.0}, {"Weight": 0.0, "Normal": VECTOR}, _sparkle)
        weight, normal = nodes.call(group, {0: outputs["Snow"]})
        inputs |= {"Coat Weight": weight, "Coat Normal": normal, "Coat Roughness": _CRYSTAL_ROUGHNESS}
    nodes.add("ShaderNodeTexImage", name=SOLID_NODE, label=SOLID_NODE)
    nodes.finish_matte(inputs, through=haze.group())
    keep_solid_color(nodes.tree)


def keep_solid_color(tree: Any) -> None:
    """Make the empty image node active, so that Solid shading shows the material's colour and no texture."""
    if node := tree.nodes.get(SOLID_NODE):
        tree.nodes.active = node


def assign(mesh: Any, make_material: Callable[[], Any], renews: bool) -> None:
    """Put a material in a mesh's first slot, unless the user's own is there.

    One from an older file is replaced only if this `renews`. What is replaced is kept in the file.
    """
    if not mesh.materials:
        mesh.materials.append(make_material())
        return
    is_ours = records.is_a(mesh.materials[0], *_SEASONAL_KINDS, *(_EARLIER_KINDS if renews else ()))
    if is_ours and mesh.materials[0] != (wanted := make_material()):
        mesh.materials[0].use_fake_user = True
        mesh.materials[0] = wanted


def metres_from_eye(nodes: Graph) -> Socket:
    """Return the distance to the camera, by the scene's Unit Scale."""
    metres_per_unit = nodes.attribute("unit_settings.scale_length", "VIEW_LAYER")["Fac"]
    return nodes.times(nodes.add("ShaderNodeCameraData")["View Distance"], metres_per_unit)


def tilted_normal(nodes: Graph, tilt: Socket) -> Socket:
    """Return the normal of a nearly level surface, tilted by a vector's X and Y."""
    normal = nodes.add("ShaderNodeNewGeometry")["Normal"]
    return nodes.vector("NORMALIZE", nodes.vector("MULTIPLY_ADD", tilt, (1, 1, 0), normal))


def _sparkle(nodes: Graph, inputs: Any) -> tuple[Socket, Socket]:
    """Return a coat's weight and normal, which make randomly tilted mirrors of some crystals near the eye."""
    geometry = nodes.add("ShaderNodeNewGeometry")
    metres_per_unit = nodes.attribute("unit_settings.scale_length", "VIEW_LAYER")["Fac"]
    crystal = nodes.vector(
        "FLOOR", nodes.scaled(geometry["Position"], nodes.times(metres_per_unit, _CRYSTALS_PER_METRE))
    )
    chance, direction = nodes.add("ShaderNodeTexWhiteNoise", {"Vector": crystal})
    fraction = nodes.times(nodes.step(metres_from_eye(nodes), _SPARKLE_DISTANCE, 0), _SPARKLING_FRACTION)
    # A mirror that sends the sun to the eye faces halfway between the two.
    to_light = nodes.vector("NORMALIZE", nodes.vector("MULTIPLY_ADD", direction, (2, 2, 0.8), (-1, -1, 0)))
    normal = nodes.vector("NORMALIZE", nodes.vector("ADD", to_light, geometry["Incoming"]))
    return nodes.times(nodes.math("LESS_THAN", chance, fraction), inputs["Snow"]), normal
