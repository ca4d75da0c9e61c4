"""Names for the array types that the core passes around."""

import inspect
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Records = NDArray[Any]  # with named fields
Record = Any  # One of them. Kernels read its fields as attributes.
Float2 = Annotated[
    Floats, 2
]  # Fields of a `Struct`. Any other shape is written as Annotated[Floats, (2, 3)].
Float3 = Annotated[Floats, 3]
Float4 = Annotated[Floats, 4]


class Struct:
    """The type of one element of a structured array, whose fields kernels read as attributes.

    A subclass annotates each field as `float`, `int`, a fixed-size array or another `Struct`, and gets the
    matching `dtype`. It is never instantiated: `np.zeros(count, Body.dtype)` makes the records.
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls, real: type = np.float64) -> None:
        fields = {name: _field_kind(kind) for name, kind in inspect.get_annotations(cls).items()}
        cls.dtype = record_dtype(real, **fields)


def _field_kind(annotation: Any) -> Any:
    """Return what `record_dtype` takes for a field with this annotation."""
    if annotation in (float, int):
        return annotation
    return get_args(annotation)[1] if get_args(annotation) else annotation.dtype


def record_dtype(real: type = np.float64, **fields: Any) -> np.dtype[np.void]:
    """Return a structured dtype whose fields are each `float`, `int`, a dtype, or a float array's shape."""
    kinds = {float: real, int: np.int32} | {
        each: each for each in fields.values() if isinstance(each, np.dtype)
    }
    return np.dtype([(name, kinds.get(kind, (real, kind))) for name, kind in fields.items()], align=True)


def vertex_normals(vertices: Floats, faces: Integers) -> Floats:
    """Return each vertex's unit normal, with the faces around it weighted by their areas."""
    crossed = np.cross(*(vertices[faces[:, corner]] - vertices[faces[:, 0]] for corner in (1, 2)))
    normals = np.column_stack(
        [np.bincount(faces.ravel(), np.repeat(each, 3), len(vertices)) for each in crossed.T]
    )
    normals[~normals.any(axis=1), 2] = 1
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)
