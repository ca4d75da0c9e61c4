"""Between numpy arrays and a mesh's attributes."""

from typing import Any

import bpy
import numpy as np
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
