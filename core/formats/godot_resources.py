"""Meshes and materials as the resources of a Godot scene.

An ArrayMesh stores its arrays as the graphics card takes them, in the layout that Godot has had since 4.2.
Writing that directly avoids Godot's importer, whose compression and own levels of detail would crack tiles.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers
from .models import Material, Surface, Texture, linear_to_srgb, v_down, y_up
from .png import PNG_SIGNATURE
from .rasters import to_uint8
from .textures import file_of
from .tscn import Tscn, call, packed_bytes, packed_floats

# These are Godot's: the bits of a surface's format, and the values of some enums.
_HAS_VERTICES, _HAS_NORMALS, _HAS_TANGENTS, _HAS_COLORS, _HAS_UVS, _HAS_INDICES = 1, 2, 4, 8, 16, 1 << 12
_LAYOUT_VERSION_2 = 1 << 35
_TRIANGLES = 3
_ALPHA_BLEND, _ALPHA_SCISSOR = 1, 2
_CULL_DISABLED = 2
_EMISSION_MULTIPLY = 1
_ANISOTROPIC = 5
_MAX_SHORT_INDEXED = 1 << 16  # vertices
_MIN_TANGENT_CODE = 1 / 32767  # keeps the bitangent's sign from being lost at zero

_MATTE_ROUGHNESS, _MATTE_SPECULAR = 0.85, 0.1  # A surface as rough as ground or foliage has next to no sheen.


class Resources:
    """The meshes, shapes, materials and textures of one scene. Each material and texture is added once."""

    def __init__(self, scene: Tscn, stem: str) -> None:
        """The names of the texture files begin with `stem`."""
        self.files: dict[str, bytes] = {}  # the textures, by name, which belong beside the scene
        self._scene = scene
        self._stem = stem
        self._references: dict[Any, bytes] = {}

    def mesh(
        self,
        name: str,
        surfaces: Sequence[Surface],
        bounds: Floats | None = None,
        distant: tuple[float, Integers] | None = None,
    ) -> bytes:
        """Return a reference to a new ArrayMesh.

        `bounds` are points whose box stands in for the mesh's own. `distant` is a level of detail for a mesh
        of one surface: its error in metres, and its faces.
        """
        entries = [self._surface(surface, bounds) for surface in surfaces]
        if distant:
            error, faces = distant
            entries[0]["lods"] = [error, _index_data(faces, len(surfaces[0].vertices))]
        return self._scene.resource("ArrayMesh", {"resource_name": name, "_surfaces": entries})

    def shape(self, vertices: Floats, faces: Integers) -> bytes:
        """Return a reference to a new collision shape of these triangles, which is solid from both sides."""
        data = packed_floats("PackedVector3Array", y_up(vertices).take(faces[:, ::-1], axis=0))
        return self._scene.resource("ConcavePolygonShape3D", {"data": data, "backface_collision": True})

    def _surface(self, surface: Surface, bounds: Floats | None) -> dict[str, Any]:
        """Return the dictionary that an ArrayMesh stores for a surface, which must have normals."""
        assert surface.normals is not None
        count = len(surface.vertices)
        tangents = np.tile([1.0, 0, 0, 1], (count, 1)) if surface.tangents is None else surface.tangents
        tangent_codes = _octahedral(y_up(tangents))
        halved = np.maximum(tangent_codes[:, 1], _MIN_TANGENT_CODE) / 2
        tangent_codes[:, 1] = 0.5 + halved * tangents[:, 3]
        directions = np.rint(65535 * np.hstack([_octahedral(y_up(surface.normals)), tangent_codes]))
        vertex_data = y_up(surface.vertices).astype("<f4").tobytes() + directions.astype("<u2").tobytes()
        layout = _LAYOUT_VERSION_2 | _HAS_VERTICES | _HAS_NORMALS | _HAS_TANGENTS | _HAS_INDICES
        attributes = []
        if surface.colors is not None:
            layout |= _HAS_COLORS
            attributes.append(
                to_uint8(np.column_stack([linear_to_srgb(surface.colors[:, :3]), np.ones(count)]))
            )
        if surface.uvs is not None:
            layout |= _HAS_UVS
            attributes.append(v_down(surface.uvs).astype("<f4").view(np.uint8))
        entry = {
            "aabb": aabb(surface.vertices if bounds is None else bounds),
            "format": layout,
            "primitive": _TRIANGLES,
            "vertex_count": count,
            "vertex_data": packed_bytes(vertex_data),
            "index_count": surface.faces.size,
            "index_data": _index_data(surface.faces, count),
        }
        if attributes:
            entry["attribute_data"] = packed_bytes(np.hstack(attributes).tobytes())
        if surface.material:
            entry["material"] = self._material(surface.material, has_colors=surface.colors is not None)
        return entry

    def _material(self, material: Material, has_colors: bool) -> bytes:
        """Return a reference to a double-sided StandardMaterial3D, which is added if it is new."""
        if (material, has_colors) in self._references:
            return self._references[material, has_colors]
        properties = {
            "resource_name": material.name,
            "cull_mode": _CULL_DISABLED,
            "albedo_color": _color(material.color, material.color[3]),
            "roughness": float(material.roughness),
            "metallic": float(material.metallic),
            "texture_filter": _ANISOTROPIC,
        }
        if material.roughness > _MATTE_ROUGHNESS and not material.roughness_texture:
            properties["metallic_specular"] = _MATTE_SPECULAR
        if has_colors:
            properties |= {"vertex_color_use_as_albedo": True, "vertex_color_is_srgb": True}
        if material.is_cutout or material.color[3] < 1:
            properties["transparency"] = _ALPHA_SCISSOR if material.is_cutout else _ALPHA_BLEND
        if material.color_texture:
            properties["albedo_texture"] = self._texture(material.color_texture)
            properties["texture_repeat"] = material.color_texture.repeats
        if material.normal_texture:
            properties |= {"normal_enabled": True, "normal_texture": self._texture(material.normal_texture)}
        if any(material.emission):
            properties |= {"emission_enabled": True, "emission": _color(material.emission)}
        if material.emission_texture:
            properties["emission_operator"] = _EMISSION_MULTIPLY
            properties["emission_texture"] = self._texture(material.emission_texture)
        for key, source in (
            ("roughness", material.roughness_texture),
            ("metallic", material.metallic_texture),
        ):
            if source:
                texture, channel = source
                properties |= {f"{key}_texture": self._texture(texture), f"{key}_texture_channel": channel}
        self._references[material, has_colors] = self._scene.resource("StandardMaterial3D", properties)
        return self._references[material, has_colors]

    def _texture(self, texture: Texture) -> bytes:
        """Return a reference to a texture's file, which is added to `files` if it is new."""
        if texture not in self._references:
            data = file_of(texture)
            suffix = ".png" if data.startswith(PNG_SIGNATURE) else ".jpg"
            name = f"{self._stem}_texture_{len(self.files) + 1}{suffix}"
            self.files[name] = data
            self._references[texture] = self._scene.external("Texture2D", name)
        return self._references[texture]


def aabb(points: Floats) -> bytes:
    """Return the axis-aligned bounding box of points that have Z up."""
    low, high = bounds_of(y_up(points))
    return call("AABB", *low.tolist(), *(high - low).tolist())


def _color(linear: Sequence[float], alpha: float = 1.0) -> bytes:
    """Return Godot's Color, which is sRGB, for a linear one."""
    return call("Color", *linear_to_srgb(np.array(linear[:3], float)).tolist(), alpha)


def _index_data(faces: Integers, vertex_count: int) -> bytes:
    """Return triangles as an index buffer. Godot's front faces run clockwise."""
    return packed_bytes(
        faces[:, ::-1].astype("<u2" if vertex_count <= _MAX_SHORT_INDEXED else "<u4").tobytes()
    )


def _octahedral(directions: Floats) -> Floats:
    """Return each direction as two numbers from 0 to 1, by the octahedral map (Cigolle and others 2014)."""
    x, y, z = directions.T
    flat = directions[:, :2] / (np.abs(x) + np.abs(y) + np.abs(z))[:, None]
    folded = (1 - np.abs(flat[:, ::-1])) * np.where(flat >= 0, 1, -1)
    return np.where(z[:, None] >= 0, flat, folded) / 2 + 0.5
