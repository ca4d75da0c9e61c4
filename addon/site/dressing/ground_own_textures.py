"""Putting the user's own PBR texture set in a layer of the ground cover, in place of the generated one.

Like any layer it gives a factor about 1. So the cover's colours for that layer become the set's mean colour,
which exports and the headset then show too.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....core.formats.models import srgb_to_linear
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.site.ground_textures import texture_sets
from ....core.site.ground_textures.texture_sets import COLOR, DIRECTX_NORMAL, HEIGHT, NORMAL, ROUGHNESS
from ...scene import records
from ...scene.node_groups import Graph, new_group
from ...scene.nodes import Socket
from . import cover_material, ground_layers

KIND = "own layer"  # of the group's record
_TURF_TINTS = {"Grass": (1.0, 1.0, 1.0), "Dry Grass": (1.25, 1.12, 1.0), "Forest": (0.7, 0.7, 0.7)}
_MEAN_PIXELS, _MIN_MEAN = 16, 1e-3


def set_name(material: Any, layer: str) -> str:
    """Return the name of the colour image of the user's set in a layer, or "" if it has none."""
    node = cover_material.layer_node(material, layer)
    image = node and records.is_a(node.node_tree, KIND) and records.read(node.node_tree).get("colors")
    return image.name if image else ""


def put(material: Any, layer: str, path: Path, width: float) -> None:
    """Give a layer the set that an image belongs to. It repeats after `width` metres."""
    node = _layer_node(material, layer)
    images = {kind: _loaded(file, kind) for kind, file in _chosen(texture_sets.maps_of(path)).items()}
    mean = _mean_color(images[COLOR])
    build = partial(_build, layer, images, width, mean)
    tree = new_group(f"{layer} Textures", ground_layers.INPUTS, ground_layers.OUTPUTS, build)
    clear(material, layer)
    inputs, palette = cover_material.cover_node(material).inputs, _palette(material)
    before = {name: inputs[name].default_value[:] for name in _tints(layer)}
    changed = {name: color for name, color in before.items() if not np.allclose(color, palette[name])}
    records.write(tree, KIND, width=width, colors=images[COLOR], earlier_colors=changed)
    if HEIGHT in images:
        records.update(tree, heights=images[HEIGHT])
    node.node_tree = tree
    for name, factors in _tints(layer).items():
        inputs[name].default_value = (*(mean * factors), 1.0)


def clear(material: Any, layer: str) -> None:
    """Give a layer that has the user's set its generated textures back, and the colours that it had."""
    node = _layer_node(material, layer)
    if records.is_a(node.node_tree, KIND):
        colors = _palette(material) | records.read(node.node_tree)["earlier_colors"].to_dict()
        for name in _tints(layer):
            cover_material.cover_node(material).inputs[name].default_value = colors[name]
        node.node_tree = ground_layers.group(layer, cover_material.season_of(material))


def copy(source: Any, target: Any) -> None:
    """Give a new ground cover material the user's sets that another has."""
    for layer in ground_layers.LAYERS:
        if set_name(source, layer) and (cover := cover_material.cover_node(source)):
            _layer_node(target, layer).node_tree = _layer_node(source, layer).node_tree
            for name in _tints(layer):
                cover_material.cover_node(target).inputs[name].default_value = cover.inputs[
                    name
                ].default_value


def _layer_node(material: Any, layer: str) -> Any:
    """Return a layer's node, or raise an error if the user has removed it."""
    if not (node := cover_material.layer_node(material, layer)):
        raise RidgeliftError(
            f"{material.name} has no node named {layer}: remove the material and dress again"
        )
    return node


def _palette(material: Any) -> dict[str, Any]:
    """Return the generated colours for the material's season."""
    return cover_material.palette_of(cover_material.season_of(material))


def _tints(layer: str) -> dict[str, tuple[float, float, float]]:
    """Return the cover's colours that tint a layer, each with its factors on the set's mean colour."""
    return _TURF_TINTS if layer == "Turf" else {layer: (1.0, 1.0, 1.0)}


def _chosen(maps: dict[str, Path]) -> dict[str, Path]:
    """Return the maps with no more than one normal map, which is OpenGL's if there are both."""
    return {kind: path for kind, path in maps.items() if kind != DIRECTX_NORMAL or NORMAL not in maps}


def _loaded(path: Path, kind: str) -> Any:
    """Return the image that refers to a file, or raise an error if Blender cannot read that."""
    try:
        image: Any = bpy.data.images.load(str(path), check_existing=True)
    except RuntimeError as error:
        raise RidgeliftError(f"{path.name} could not be opened") from error
    if bpy.data.filepath and bpy.context.preferences.filepaths.use_relative_paths:
        with suppress(ValueError):  # It is on another drive.
            image.filepath = bpy.path.relpath(str(path))
    if kind != COLOR:
        image.colorspace_settings.is_data = True
    if not min(image.size):
        raise RidgeliftError(f"{path.name} could not be read as an image")
    return image


def _mean_color(image: Any) -> Floats:
    """Return an image's mean as linear RGB."""
    small = image.copy()
    small.scale(_MEAN_PIXELS, _MEAN_PIXELS)
    colors = np.reshape(small.pixels[:], (_MEAN_PIXELS**2, -1))[:, :3]
    colors = colors if small.is_float else srgb_to_linear(colors)
    bpy.data.images.remove(small)
    return np.maximum(colors.mean(axis=0), _MIN_MEAN)


def _build(
    layer: str, images: dict[str, Any], width: float, mean: Floats, nodes: Graph, inputs: Any
) -> tuple[Socket, ...]:
    """Return a layer's Colour, Surface and Roughness.

    EEVEE has about thirty images for a material. So only the relief reads the height map, and where two
    layers meet, the brighter parts count as the higher.
    """
    aspect = images[COLOR].size[0] / images[COLOR].size[1]
    uv = nodes.vector("MULTIPLY", inputs["Vector"], (1 / width, aspect / width, 1))
    color = nodes.vector("DIVIDE", nodes.sample(images[COLOR], uv), tuple(mean))
    height = nodes.step(nodes.vector("DOT_PRODUCT", color, (1 / 3,) * 3), 0, 2)
    surface = nodes.combine(0.0, 0.0, height)
    for kind, up in ((NORMAL, 1), (DIRECTX_NORMAL, -1)):
        if kind in images:
            tilt = nodes.vector("MULTIPLY_ADD", nodes.sample(images[kind], uv), (2, 2 * up, 0), (-1, -up, 0))
            surface = nodes.vector("ADD", surface, tilt)
    is_mapped = ROUGHNESS in images
    return (
        color,
        surface,
        nodes.sample(images[ROUGHNESS], uv) if is_mapped else ground_layers.ROUGHNESS[layer],
    )
