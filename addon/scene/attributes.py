"""Copying a mesh's geometry and attributes to and from numpy arrays.

Blender's own attributes include "position", and ".corner_vert", the vertex index of each face corner.
A name that begins with a dot is hidden from the user.
"""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import kdtree
from numpy.typing import ArrayLike, NDArray


class _Layout(NamedTuple):
    """How `foreach_get` and `foreach_set` reach one type of attribute."""

    field: str
    width: int  # numbers in each element
    dtype: type  # which Blender copies without converting


_LAYOUTS = {
    "BOOLEAN": _Layout("value", 1, np.bool_),
    "INT": _Layout("value", 1, np.int32),
    "INT8": _Layout("value", 1, np.int32),
    "INT32_2D": _Layout("value", 2, np.int32),
    "INT16_2D": _Layout("value", 2, np.int32),
    "FLOAT": _Layout("value", 1, np.float32),
    "FLOAT2": _Layout("vector", 2, np.float32),
    "FLOAT_VECTOR": _Layout("vector", 3, np.float32),
    "FLOAT_COLOR": _Layout("color", 4, np.float32),
    "BYTE_COLOR": _Layout("color_srgb", 4, np.float32),
    "QUATERNION": _Layout("value", 4, np.float32),
}


def is_numeric(attribute: Any) -> bool:
    """Return whether `read` and `write` support the attribute's type."""
    return attribute.data_type in _LAYOUTS


def read(mesh: bpy.types.Mesh, name: str) -> NDArray[Any]:
    """Return an attribute's values, as (elements,) for a scalar or else (elements, width)."""
    attribute: Any = mesh.attributes[name]
    field, width, dtype = _LAYOUTS[attribute.data_type]
    values: NDArray[Any] = np.empty(len(attribute.data) * width, dtype)
    attribute.data.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def write(mesh: bpy.types.Mesh, name: str, data_type: Any, values: ArrayLike, domain: Any = "POINT") -> None:
    """Set all of an attribute's values, and create the attribute if the mesh lacks it."""
    attribute: Any = mesh.attributes.get(name) or mesh.attributes.new(name, data_type, domain)
    layout = _LAYOUTS[data_type]
    attribute.data.foreach_set(layout.field, np.ascontiguousarray(values, layout.dtype).ravel())


def read_colors(mesh: bpy.types.Mesh, name: str) -> NDArray[np.uint8] | None:
    """Return each vertex's 8-bit sRGB colour, or None if there is no byte colour attribute of this name."""
    attribute: Any = mesh.attributes.get(name)
    if not attribute or (attribute.data_type, attribute.domain) != ("BYTE_COLOR", "POINT"):
        return None
    rgba = read(mesh, name)
    rgba *= 255
    return rgba.round(out=rgba).astype(np.uint8)[:, :3].copy()


def write_colors(mesh: bpy.types.Mesh, colors: ArrayLike) -> None:
    """Give each vertex an sRGB colour, as RGBA from 0 to 1, in the attribute that is shown and rendered."""
    write(mesh, "Colour", "BYTE_COLOR", colors)
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Colour"


def to_rgba(colors: NDArray[Any]) -> NDArray[np.float32]:
    """Return 8-bit RGB colours as RGBA from 0 to 1, with an alpha of 1."""
    rgba = np.ones((*colors.shape[:-1], 4), np.float32)
    np.divide(colors, np.float32(255), out=rgba[..., :3])
    return rgba


def set_geometry(mesh: bpy.types.Mesh, vertices: NDArray[Any], faces: NDArray[Any] | None = None) -> None:
    """Replace the mesh's geometry, and keep its materials. `faces` is (faces, corners) of vertex indices."""
    mesh.clear_geometry()
    mesh.vertices.add(len(vertices))
    write(mesh, "position", "FLOAT_VECTOR", vertices)
    if faces is not None and len(faces):
        mesh.loops.add(faces.size)
        mesh.polygons.add(len(faces))
        write(mesh, ".corner_vert", "INT", faces, "CORNER")
        mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
    mesh.update(calc_edges=True)


def triangle_count(mesh: bpy.types.Mesh) -> int:
    """Return how many triangles the faces are drawn as, without triangulating them."""
    return len(mesh.loops) - 2 * len(mesh.polygons)


def _is_triangulated(mesh: bpy.types.Mesh) -> bool:
    return triangle_count(mesh) == len(mesh.polygons)


def triangles(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """Return the three vertex indices of each triangle that the faces are drawn as."""
    if mesh.polygons and _is_triangulated(mesh):
        return read(mesh, ".corner_vert").reshape(-1, 3)
    loops = triangle_loops(mesh)
    return read(mesh, ".corner_vert")[loops] if len(loops) else loops


def triangle_loops(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """Return the three face corner indices of each triangle that the faces are drawn as."""
    if _is_triangulated(mesh):
        return np.arange(len(mesh.loops), dtype=np.int32).reshape(-1, 3)
    loops = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", loops.ravel())
    return loops


def triangle_polygons(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """Return the index of the face that each triangle is part of."""
    if _is_triangulated(mesh):
        return np.arange(len(mesh.polygons), dtype=np.int32)
    polygons = np.empty(len(mesh.loop_triangles), np.int32)
    mesh.loop_triangle_polygons.foreach_get("value", polygons)
    return polygons


def checksum(mesh: bpy.types.Mesh, is_included: Callable[[str], bool]) -> int:
    """Return a CRC-32 of the topology and of the attributes whose names pass the test.

    Selecting or hiding parts of the mesh does not change it.
    """
    names = sorted(
        attribute.name
        for attribute in mesh.attributes
        if is_numeric(attribute) and not attribute.name.startswith(".")
    )
    crc = 0
    for name in (*names, ".corner_vert"):
        if is_included(name) and name in mesh.attributes:
            values = read(mesh, name)
            if values.any():  # Edit Mode adds and drops attributes that hold only zeros.
                crc = zlib.crc32(values.data, zlib.crc32(name.encode(), crc))
    return crc


def nearest(positions: list[Any], queries: list[Any]) -> list[int]:
    """Return, for each query point, the index of the nearest of the positions."""
    tree: Any = kdtree.KDTree(len(positions))
    for index, position in enumerate(positions):
        tree.insert(position, index)
    tree.balance()
    return [index for _, index, _ in map(tree.find, queries)]
