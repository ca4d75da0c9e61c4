"""The materials of trees: bark, each season's foliage, and the snow on their branches."""

from typing import Any

import bpy

from ....core.site.vegetation.cards import SNOW_ALBEDO
from ....core.site.vegetation.library import Library
from ...scene import haze, records
from ...scene.nodes import Nodes, Socket, new_material, srgb

# Four numbers are a Map Range, from two values to two others. Colours are sRGB.
_BARK_COLOR, _SNOW_COLOR = "5E5145", "ECEEF2"
_FOLIAGE_COLORS = {"SPRING": "47622F", "SUMMER": "3C5229", "AUTUMN": "4C4C26", "WINTER": "4A4C42"}
_BARK_BRIGHTNESS = 0.0, 1.0, 0.7, 1.15  # from each tree's random number
_BARK_RELIEF = 0.004  # of the tree's height, from black to white
_SNOW_RELIEF, _SNOW_NOISE = 0.005, {"Scale": 130.0, "Detail": 2.5}
_HUES, _BRIGHTNESSES = (0.0, 1.0, 0.482, 0.51), (0.0, 1.0, 0.75, 1.3)
_SHUFFLE = 37.0  # A random number times this has a fraction that is unrelated to it.
_NOT_SNOW = 0.12, 0.3, 1.0, 0.0  # from the blue of the foliage's texture, in which only snow has much
_OPACITY = 0.35, 0.5  # between these values of the texture's alpha
_TRANSMITTANCE = 0.75, 0.8, 0.5, 1.0  # of a leaf, over its reflectance
_WINTER_TRANSMITTANCE = 0.4, 0.42, 0.44, 1.0  # of frosted needles
_MATTE = {"Specular IOR Level": 0.0}  # Any sheen turns a backlit card white.
_RUFFLES_PER_ATLAS, _RUFFLE = 190.0, 3.0  # the scale and the strength of the noise in foliage's normals
_LAST_TRANSPARENT_BOUNCE = 6.5  # Cycles ends a ray in black at its eighth, by default.


def materials_of(season: str, library: Library) -> list[Any]:
    """Return the file's bark, foliage and, in winter, snow. They are made if need be."""
    materials = [
        records.find(bpy.data.materials, "bark") or _new_bark(library.bark),
        records.find(bpy.data.materials, f"foliage {season}") or _new_foliage(season, library.foliage),
    ]
    if season == "WINTER":
        materials.append(records.find(bpy.data.materials, "tree snow") or _new_snow())
    for material in materials:
        material.use_fake_user = True  # Another season would leave it unused, and unsaved.
    return materials


def _texture(nodes: Nodes, name: str, picture: bytes) -> Any:
    """Return the outputs of an Image Texture node with a packed picture, which Solid shading shows."""
    image: Any = bpy.data.images.new(name, 1, 1, alpha=True)
    image.pack(data=picture, data_len=len(picture))
    image.source = "FILE"
    outputs = nodes.add("ShaderNodeTexImage", image=image)
    nodes.tree.nodes.active = outputs[0].node
    return outputs


def _tinted(nodes: Nodes, color: Socket) -> Socket:
    """Return a colour times the mesh's vertex colours."""
    return nodes.mix(1.0, color, nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0], "MULTIPLY")


def _bump(nodes: Nodes, height: Socket, relief: float) -> Socket:
    """Return the normal of bumps whose depth is a fraction of the tree's height, at any Unit Scale."""
    depth = nodes.add(
        "ShaderNodeVectorTransform", {0: (0, 0, relief)}, convert_from="OBJECT", convert_to="WORLD"
    )[0]
    distance = nodes.add("ShaderNodeVectorMath", {0: depth}, operation="LENGTH")["Value"]
    return nodes.add("ShaderNodeBump", {"Height": height, "Distance": distance})[0]


def _new_bark(picture: bytes) -> Any:
    """Return a material whose picture gives both the colour and the relief."""
    material, nodes = new_material("Ridgelift Bark", "bark", _BARK_COLOR)
    texture = _texture(nodes, "Ridgelift Bark", picture)[0]
    brightness = nodes.remap(nodes.add("ShaderNodeObjectInfo")["Random"], *_BARK_BRIGHTNESS)
    color = nodes.mix(1.0, _tinted(nodes, texture), brightness, "MULTIPLY")
    normal = _bump(nodes, texture, _BARK_RELIEF)
    nodes.finish_matte({"Base Color": color, "Normal": normal}, through=haze.group())
    return material


def _new_snow() -> Any:
    material, nodes = new_material("Ridgelift Snow on Trees", "tree snow", _SNOW_COLOR)
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    lumps = nodes.add("ShaderNodeTexNoise", {"Vector": position, **_SNOW_NOISE})[0]
    inputs = {"Base Color": (*SNOW_ALBEDO, 1), "Normal": _bump(nodes, lumps, _SNOW_RELIEF)}
    nodes.finish_matte(inputs, through=haze.group())
    return material


def _ruffled(nodes: Nodes) -> Socket:
    """Return a normal that differs from needle to needle, so that a card does not shine as one sheet."""
    noise = {"Vector": nodes.add("ShaderNodeTexCoord")["UV"], "Scale": _RUFFLES_PER_ATLAS, "Detail": 0.0}
    random = nodes.add("ShaderNodeTexNoise", noise, noise_dimensions="2D")["Color"]
    tilt = nodes.add("ShaderNodeVectorMath", {0: random, 1: (0.5,) * 3}, operation="SUBTRACT")[0]
    tilted = {0: tilt, 1: (_RUFFLE,) * 3, 2: nodes.add("ShaderNodeNewGeometry")["Normal"]}
    return nodes.add("ShaderNodeVectorMath", tilted, operation="MULTIPLY_ADD")[0]


def _new_foliage(season: str, picture: bytes) -> Any:
    """Return a translucent, cut-out material, whose hue and brightness vary from tree to tree.

    A ray that is about to run out of transparent bounces finds the holes filled with the mean colour.
    """
    name = f"Ridgelift Foliage {season.title()}"
    material, nodes = new_material(name, f"foliage {season}", _FOLIAGE_COLORS[season])
    texture = _texture(nodes, name, picture)
    opacity = nodes.remap(texture["Alpha"], *_OPACITY)
    is_leaf = nodes.remap(nodes.z_of(texture["Color"]), *_NOT_SNOW)
    random = nodes.add("ShaderNodeObjectInfo")["Random"]
    variation = {
        "Hue": nodes.remap(random, *_HUES),
        "Value": nodes.remap(nodes.math("FRACT", nodes.math("MULTIPLY", random, _SHUFFLE)), *_BRIGHTNESSES),
        "Fac": is_leaf,
        "Color": _tinted(nodes, texture["Color"]),
    }
    color = nodes.add("ShaderNodeHueSaturation", variation)[0]
    color = nodes.mix(nodes.math("GREATER_THAN", opacity, 0.0), srgb(_FOLIAGE_COLORS[season]), color)
    reflected = nodes.add(
        "ShaderNodeBsdfPrincipled", {"Base Color": color, "Normal": _ruffled(nodes), **_MATTE}
    )[0]
    transmittance = nodes.mix(
        is_leaf, (0, 0, 0, 1), _WINTER_TRANSMITTANCE if season == "WINTER" else _TRANSMITTANCE
    )
    transmitted = nodes.add(
        "ShaderNodeBsdfTranslucent", {0: nodes.mix(1.0, color, transmittance, "MULTIPLY")}
    )
    leaf = nodes.add("ShaderNodeAddShader", {0: reflected, 1: transmitted[0]})[0]
    # The haze comes before the holes are cut, or it would show in them.
    hazy = nodes.add("ShaderNodeGroup", {0: leaf}, node_tree=haze.group())[0]
    bounces = nodes.add("ShaderNodeLightPath")["Transparent Depth"]
    opacity = nodes.math("MAXIMUM", opacity, nodes.math("GREATER_THAN", bounces, _LAST_TRANSPARENT_BOUNCE))
    hole = nodes.add("ShaderNodeBsdfTransparent")[0]
    surface = nodes.add("ShaderNodeMixShader", {0: opacity, 1: hole, 2: hazy})[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": surface})
    nodes.arrange()
    return material
