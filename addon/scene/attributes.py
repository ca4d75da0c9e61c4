"""Between numpy arrays and a mesh's attributes."""

import zlib
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import kdtree
from numpy.typing import ArrayLike, NDArray

# For each type: the field, its width, and the dtype that Blender copies without converting.
_LAYOUTS: dict[str, tuple[str, int, type]] = {
    "BOOLEAN": ("value", 1, np.bool_),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "INT32_2D": ("value", 2, np.int32),
    "INT16_2D": ("value", 2, np.int32),
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color_srgb", 4, np.float32),
    "QUATERNION": ("value", 4, np.float32),
}


def is_numeric(attribute: Any) -> bool:
    return attribute.data_type in _LAYOUTS


def write(mesh: bpy.types.Mesh, name: str, data_type: Any, values: ArrayLike, domain: Any = "POINT") -> None:
    attribute: Any = mesh.attributes.get(name) or mesh.attributes.new(name, data_type, domain)
    field, _, dtype = _LAYOUTS[data_type]
    attribute.data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def write_colours(mesh: bpy.types.Mesh, colours: ArrayLike) -> None:
    """In sRGB, as the ones that it shows and renders."""
    write(mesh, "Colour", "BYTE_COLOR", colours)
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Colour"


def opaque(colours: NDArray[Any]) -> NDArray[np.float32]:
    """8-bit RGB as Blender takes it."""
    shades = np.ones((*colours.shape[:-1], 4), np.float32)
    np.divide(colours, np.float32(255), out=shades[..., :3])
    return shades


def read_colours(mesh: bpy.types.Mesh, name: str) -> NDArray[np.uint8] | None:
    stored: Any = mesh.attributes.get(name)
    if not stored or (stored.data_type, stored.domain) != ("BYTE_COLOR", "POINT"):
        return None
    shades = read(mesh, name)
    shades *= 255
    return shades.round(out=shades).astype(np.uint8)[:, :3].copy()


def set_geometry(mesh: bpy.types.Mesh, vertices: NDArray[Any], faces: NDArray[Any] | None = None) -> None:
    """Replace it, keeping the materials. The faces all have the same number of corners."""
    mesh.clear_geometry()
    mesh.vertices.add(len(vertices))
    write(mesh, "position", "FLOAT_VECTOR", vertices)
    if faces is not None and len(faces):
        mesh.loops.add(faces.size)
        mesh.polygons.add(len(faces))
        write(mesh, ".corner_vert", "INT", faces, "CORNER")
        mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
    mesh.update(calc_edges=True)


def read(mesh: bpy.types.Mesh, name: str) -> NDArray[Any]:
    attribute: Any = mesh.attributes[name]
    field, width, dtype = _LAYOUTS[attribute.data_type]
    values: NDArray[Any] = np.empty(len(attribute.data) * width, dtype)
    attribute.data.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def triangle_loops(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """The three face corners of each triangle that the faces are drawn as."""
    loops = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", loops.ravel())
    return loops


def checksum(mesh: bpy.types.Mesh, counts: Callable[[str], bool]) -> int:
    """Of the shape and the attributes whose names count; not of what is selected or hidden."""
    names = sorted(each.name for each in mesh.attributes if is_numeric(each) and each.name[0] != ".")
    found = 0
    for name in (name for name in (*names, ".corner_vert") if counts(name) and name in mesh.attributes):
        values = read(mesh, name)
        if values.any():  # Edit Mode adds and drops attributes that hold only zeros.
            found = zlib.crc32(values.tobytes(), zlib.crc32(name.encode(), found))
    return found


def triangle_polygons(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """The face that each triangle is part of."""
    polygons = np.empty(len(mesh.loop_triangles), np.int32)
    mesh.loop_triangle_polygons.foreach_get("value", polygons)
    return polygons


def triangles(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """Their vertices."""
    loops = triangle_loops(mesh)
    return read(mesh, ".corner_vert")[loops] if len(loops) else loops


def nearest(places: list[Any], wanted: list[Any]) -> list[int]:
    """For each of the wanted places, the index of the nearest of the others."""
    tree: Any = kdtree.KDTree(len(places))
    for index, place in enumerate(places):
        tree.insert(place, index)
    tree.balance()
    return [tree.find(place)[1] for place in wanted]
