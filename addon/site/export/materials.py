"""Reading a material's Principled BSDF, and the pictures that feed it, as a game engine's material."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ....core.formats.models import JPEG_SIGNATURE, Material, Texture, linear_to_srgb
from ....core.formats.png import PNG_SIGNATURE
from ....core.runtime.arrays import Floats
from ...scene import records

_CHANNELS = {"Red": 0, "Green": 1, "Blue": 2, "Alpha": 3}
_WHITE = 1.0, 1.0, 1.0


class Shading(NamedTuple):
    """A material, with what it reads from a mesh."""

    material: Material
    uv_map: str  # the name of the UV map of its textures, or "" for the one that renders use
    uv_matrix: Floats  # 2 x 3, which its Mapping node applies to them
    color_attribute: str | None  # the name of its vertex colours, "" for the default ones, or None


class Materials:
    """The materials of one export. Each material and each image is read once."""

    def __init__(self) -> None:
        self._shadings: dict[Any, Shading] = {}
        self._textures: dict[tuple[Any, bool], Texture | None] = {}

    def shading_of(self, material: Any) -> Shading:
        """Return what an engine can show of a material, which may be None."""
        material = material and material.original
        if material not in self._shadings:
            self._shadings[material] = self._read(material)
        return self._shadings[material]

    def texture_of(self, node: Any) -> Texture | None:
        """Return the picture of an Image Texture node, or None if there is no node or its file is missing."""
        if not node:
            return None
        key = node.image, node.extension == "REPEAT"
        if key not in self._textures:
            content = _file_of(node.image) or _pixels_of(node.image)
            self._textures[key] = None if content is None else Texture(content, repeats=key[1])
        return self._textures[key]

    def _read(self, material: Any) -> Shading:
        """Return a material's shading. A colour that nodes compute is taken from its viewport colour."""
        shader = next((node for node in upstream(surface_input(material)) if _is_principled(node)), None)
        if not shader:
            plain = Material("Default")
            if material:
                plain = Material(material.name, _fractions(material.diffuse_color), material.roughness)
            return Shading(plain, *mapping_of(None), color_attribute=None if material else "")
        inputs = shader.inputs
        names = "Base Color", "Normal", "Emission Color", "Roughness", "Metallic", "Alpha"
        images = {name: _first(inputs[name], "TEX_IMAGE") for name in names}
        images["Alpha"] = images["Alpha"] or _cutout_image(material)
        if not _first(inputs["Normal"], "NORMAL_MAP"):  # Its picture is one of heights.
            images["Normal"] = None
        textures = {name: self.texture_of(node) for name, node in images.items()}
        colors = next(filter(_reads_vertex_colors, upstream(inputs["Base Color"])), None)
        color = inputs["Base Color"].default_value
        if inputs["Base Color"].is_linked:
            color = (
                _tint(inputs["Base Color"]) if textures["Base Color"] or colors else material.diffuse_color
            )
        strength = 0 if inputs["Emission Strength"].is_linked else inputs["Emission Strength"].default_value
        emission = _WHITE if textures["Emission Color"] else inputs["Emission Color"].default_value[:3]
        alpha = 1 if inputs["Alpha"].is_linked else inputs["Alpha"].default_value

        def factor(name: str) -> float:
            return 1.0 if textures[name] else _fractions([inputs[name].default_value])[0]

        def channel(name: str) -> tuple[Texture, int] | None:
            texture = textures[name]
            return (texture, _CHANNELS.get(source_of(inputs[name]).name, 0)) if texture else None

        converted = Material(
            name=material.name,
            color=_fractions([*color[:3], alpha]),
            roughness=factor("Roughness"),
            metallic=factor("Metallic"),
            emission=_fractions(np.multiply(emission, strength)),
            color_texture=textures["Base Color"],
            normal_texture=textures["Normal"],
            emission_texture=textures["Emission Color"] if strength else None,
            roughness_texture=channel("Roughness"),
            metallic_texture=channel("Metallic"),
            is_cutout=bool(textures["Alpha"]) and textures["Alpha"] is textures["Base Color"],
        )
        name = colors and (colors.layer_name if colors.type == "VERTEX_COLOR" else colors.attribute_name)
        return Shading(converted, *mapping_of(next(filter(None, images.values()), None)), name)


def surface_input(material: Any) -> Any:
    """Return the socket that takes a material's surface shader, past Ridgelift's haze, or None."""
    has_nodes = material and material.node_tree and (bpy.app.version >= (5, 0) or material.use_nodes)
    output = has_nodes and material.node_tree.get_output_node("CYCLES")
    if not output:
        return None
    source = source_of(output.inputs["Surface"])
    is_haze = source and source.node.type == "GROUP" and records.is_a(source.node.node_tree, "haze")
    return source.node.inputs[0] if is_haze else output.inputs["Surface"]


def source_of(socket: Any) -> Any:
    """Return the output socket that feeds an input, past any reroutes, or None."""
    links = [link for link in socket.links if not link.is_muted] if socket and socket.is_linked else []
    if not links:
        return None
    node = links[0].from_node
    return source_of(node.inputs[0]) if node.type == "REROUTE" else links[0].from_socket


def upstream(socket: Any) -> Iterator[Any]:
    """Yield the nodes that feed a socket, which may be None, the nearest first."""
    sockets, seen = [socket], set()
    for each in sockets:  # The list grows as it is walked.
        if (source := source_of(each)) and source.node not in seen:
            seen.add(source.node)
            sockets += source.node.inputs
            yield source.node


def mapping_of(image_node: Any) -> tuple[str, Floats]:
    """Return the name of the UV map that an Image Texture node reads, and the 2 x 3 matrix applied to it."""
    vector = image_node and image_node.inputs["Vector"]
    uv_map, mapping = _first(vector, "UVMAP"), _first(vector, "MAPPING")
    matrix = Matrix()
    if mapping:
        location, rotation, scale = (mapping.inputs[index].default_value for index in (1, 2, 3))
        matrix = Matrix.LocRotScale(location, Euler(rotation), scale)
        matrix = matrix.inverted_safe() if mapping.vector_type == "TEXTURE" else matrix
    return uv_map.uv_map if uv_map else "", np.array(matrix, np.float32)[:2, [0, 1, 3]]


def _cutout_image(material: Any) -> Any:
    """Return the Image Texture node by which a Mix Shader blends in a Transparent BSDF, or None."""
    for node in upstream(surface_input(material)):
        first = node.type == "MIX_SHADER" and source_of(node.inputs[1])
        if first and first.node.type == "BSDF_TRANSPARENT":
            return _first(node.inputs[0], "TEX_IMAGE")
    return None


def _is_principled(node: Any) -> bool:
    return bool(node.type == "BSDF_PRINCIPLED")


def _reads_vertex_colors(node: Any) -> bool:
    is_attribute = node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY"
    return bool(node.type == "VERTEX_COLOR" or (is_attribute and node.outputs["Color"].is_linked))


def _first(socket: Any, kind: str) -> Any:
    """Return the nearest node of this type that feeds a socket, or None. An image node needs an image."""
    return next(
        (node for node in upstream(socket) if node.type == kind and getattr(node, "image", True)), None
    )


def _tint(socket: Any) -> Any:
    """Return the constant colour by which a Mix node multiplies what feeds a socket, or else white."""
    node = source_of(socket).node
    if node.type != "MIX" or (node.data_type, node.blend_type) != ("RGBA", "MULTIPLY"):
        return _WHITE
    factor, *colors = (each for each in node.inputs if each.enabled)
    constants = [each.default_value[:3] for each in colors if not each.is_linked]
    return (
        1 + factor.default_value * (np.array(constants[0]) - 1)
        if constants and not factor.is_linked
        else _WHITE
    )


def _fractions(values: Any) -> tuple[float, ...]:
    """Return the values, limited to the range from 0 to 1."""
    return tuple(np.clip(np.array(values[:], float), 0, 1).tolist())


def _file_of(image: Any) -> bytes | None:
    """Return the bytes of the PNG or JPEG file that an unpainted image shows, or None if it has none."""
    data = b""
    if image.source == "FILE" and not image.is_dirty:
        with suppress(OSError):
            path = Path(bpy.path.abspath(image.filepath, library=image.library))
            data = image.packed_file.data if image.packed_file else path.read_bytes()
    return data if data.startswith((PNG_SIGNATURE, JPEG_SIGNATURE)) else None


def _pixels_of(image: Any) -> Any:
    """Return an image as 8-bit (rows, columns, channels), or None if it cannot be loaded."""
    columns, rows = image.size
    if not rows * columns:
        return None
    pixels = np.empty((rows, columns, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = linear_to_srgb(pixels[..., :3])
    return (pixels.clip(0, 1) * 255 + 0.5).astype(np.uint8)
