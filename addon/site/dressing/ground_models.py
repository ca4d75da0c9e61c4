"""The standard models of boulders, long grass and undergrowth, and their materials."""

from math import radians
from typing import Any

import bpy
import numpy as np

from ....core.formats.models import linear_to_srgb
from ....core.site.undergrowth.catalog import MODELS, shape_of
from ....core.site.undergrowth.rocks import SNOW
from ...scene import attributes, haze, records
from ...scene.node_groups import Graph
from ...scene.nodes import Socket, new_material

COLLECTION, MODEL = "ground models", "ground model"  # kinds of record
_DETAIL_NAMES = "", "Reduced", "Proxy"
_CREASES = {"Stone": radians(28), "Dead Wood": radians(75)}  # Edges that bend more are sharp.
_SOLID_COLORS = {"Foliage": "5C7238", "Dead Wood": "5E5040", "Stone": "86827C"}  # sRGB

# Four numbers are a Map Range, from two values to two factors. Noise is in the model's own metres.
_LEAF_BRIGHTNESS = 0.0, 1.0, 0.72, 1.25  # from each instance's random number
_DRY_TINT, _DRY_FRACTION = (1.35, 1.08, 0.9, 1.0), 0.45
_SHUFFLE = 37.0  # A random number times this has a fraction that is unrelated to it.
_TRANSMITTANCE = 0.7, 0.75, 0.4  # of a leaf, over its reflectance
_GRAINS = {"Stone": (9.0, 9.0, 15.0), "Dead Wood": (7.0, 45.0, 30.0)}  # frequencies along X, Y and Z
_GRAIN_BRIGHTNESS = 0.3, 0.7, 0.55, 1.4
_RELIEF = 0.035  # from black to white in the grain
_LICHEN_NOISE = {"Scale": 5.0, "Detail": 3.0, "Roughness": 0.7}
# Each lichen has its albedo, and the range of one channel of that noise over which it sets in.
_LICHENS = (
    ((0.42, 0.43, 0.38, 1), 0.58, 0.61),
    ((0.23, 0.24, 0.1, 1), 0.61, 0.63),
    ((0.05, 0.05, 0.045, 1), 0.57, 0.66),
)
_BARE_BLUES, _SNOWY_BLUES = (
    (0.03, 0.1),
    (0.42, 0.5),
)  # of the vertex colour: from moss to rock, and on to snow


def collection_of(group: str, season: str, detail: int) -> Any:
    """Return the file's collection of a group's models, whose names sort by kind. It is made if need be."""
    detail = min(detail, len(_DETAIL_NAMES) - 1)
    suffix = f"{season.title()} {_DETAIL_NAMES[detail]}".strip()
    name = f"Ridgelift {group} {suffix}"
    named = (
        each for each in bpy.data.collections if records.has(each) and records.read(each).get("name") == name
    )
    collection = records.find(named, COLLECTION) or bpy.data.collections.new(name)
    if collection.objects:  # A script that deletes every object leaves it empty.
        return collection
    records.write(collection, COLLECTION, name=name)
    for number, (stem, model) in enumerate(MODELS[group].items(), 1):
        vertices, faces, colors = shape_of(group, stem, season, detail)
        mesh: Any = bpy.data.meshes.new(f"{number:02} {stem} {suffix}")  # The number keeps them in order.
        attributes.set_geometry(mesh, vertices, faces)
        attributes.write_colors(
            mesh, np.column_stack([linear_to_srgb(colors.clip(0, 1)), np.ones(len(colors))])
        )
        if model.material in _CREASES:
            mesh.set_sharp_from_angle(angle=_CREASES[model.material])
        mesh.materials.append(_material(model.material))
        target = bpy.data.objects.new(mesh.name, mesh)
        records.write(target, MODEL, name=stem)
        collection.objects.link(target)
    return collection


def _material(name: str) -> Any:
    """Return the file's material of this name in the catalog. It is made if need be."""
    kind = f"undergrowth {name.lower()}"
    if material := records.find(bpy.data.materials, kind):
        return material
    material, builder = new_material(f"Ridgelift {kind.title()}", kind, _SOLID_COLORS[name])
    material.use_fake_user = True  # Another season would leave it unused, and unsaved.
    nodes = Graph(builder.tree)
    color = nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0]
    random = nodes.add("ShaderNodeObjectInfo")["Random"]
    if name == "Foliage":
        _finish_foliage(nodes, color, random)
    else:
        _finish_solid(nodes, color, random, name)
    return material


def _finish_foliage(nodes: Graph, color: Socket, random: Socket) -> None:
    """End a translucent material, which is lighter, darker or drier from one instance to the next."""
    dryness = nodes.step(nodes.math("FRACT", nodes.times(random, _SHUFFLE)), 1 - _DRY_FRACTION, 1)
    color = nodes.scaled(
        nodes.mix(dryness, color, _DRY_TINT, "MULTIPLY"), nodes.remap(random, *_LEAF_BRIGHTNESS)
    )
    reflected = nodes.add("ShaderNodeBsdfDiffuse", {0: color})[0]  # Any gloss turns chalky against the sun.
    transmitted = nodes.add(
        "ShaderNodeBsdfTranslucent", {0: nodes.vector("MULTIPLY", color, _TRANSMITTANCE)}
    )[0]
    leaf = nodes.add("ShaderNodeAddShader", {0: reflected, 1: transmitted})[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": nodes.call(haze.group(), {0: leaf})[0]})
    nodes.arrange()


def _finish_solid(nodes: Graph, color: Socket, random: Socket, name: str) -> None:
    """End a material with a rough grain. Bare stone has lichen, and white stone is smooth snow."""
    position = nodes.vector("ADD", nodes.add("ShaderNodeTexCoord")["Object"], nodes.times(random, _SHUFFLE))
    stretched = nodes.vector("MULTIPLY", position, _GRAINS[name])
    grain = nodes.add("ShaderNodeTexNoise", {0: stretched, "Scale": 1.0, "Detail": 5.0, "Roughness": 0.8})[0]
    blue, bump = nodes.z_of(color), {"Height": grain, "Distance": _in_world(nodes, _RELIEF)}
    if name == "Stone":
        is_bare = nodes.step(blue, *_BARE_BLUES)
        channels = nodes.split(nodes.add("ShaderNodeTexNoise", {0: position, **_LICHEN_NOISE})["Color"])
        for channel, (albedo, start, end) in zip(channels, _LICHENS, strict=True):
            color = nodes.mix(nodes.times(nodes.step(channel, start, end), is_bare), color, albedo)
    color = nodes.scaled(color, nodes.remap(grain, *_GRAIN_BRIGHTNESS))
    if name == "Stone":
        color = nodes.mix(nodes.step(blue, *_SNOWY_BLUES), color, (*SNOW, 1))
        bump["Strength"] = nodes.remap(blue, *_SNOWY_BLUES, 1.0, 0.1)
    nodes.finish_matte(
        {"Base Color": color, "Normal": nodes.add("ShaderNodeBump", bump)[0]}, through=haze.group()
    )


def _in_world(nodes: Graph, length: float) -> Socket:
    """Return a length in the model's own space as one in the world's units."""
    vector = nodes.add(
        "ShaderNodeVectorTransform", {0: (0, 0, length)}, convert_from="OBJECT", convert_to="WORLD"
    )
    return nodes.vector("LENGTH", vector[0])
