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


def read(mesh: bpy.types.Mesh, name: str) -> NDArray[Any]:
    attribute: Any = mesh.attributes[name]
    field, width, dtype = _LAYOUTS[attribute.data_type]
    values: NDArray[Any] = np.empty(len(attribute.data) * width, dtype)
    attribute.data.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values
