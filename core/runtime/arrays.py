"""Names for the array types that the core passes around, and typed records for its kernels."""

import inspect
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Records = NDArray[Any]  # a structured array, each of whose elements is a `Struct`

# The array fields of a `Struct`. Any other shape is written as Annotated[Floats, (2, 3)].
Float2 = Annotated[Floats, 2]
Float3 = Annotated[Floats, 3]
Float4 = Annotated[Floats, 4]


class Struct:
    """The type of one element of a structured array, whose fields kernels read as attributes.

    A subclass annotates each field as `float`, `int`, a fixed-size array or another `Struct`, and gets the
    matching `dtype`. It is never instantiated: `np.zeros(count, Body.dtype)` makes the records. The class
    keyword `real` sets the precision of its floats.
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls, real: type = np.float64) -> None:
        fields = [(name, _field_dtype(kind, real)) for name, kind in inspect.get_annotations(cls).items()]
        cls.dtype = np.dtype(fields, align=True)


def _field_dtype(annotation: Any, real: type) -> Any:
    """Return numpy's description of a field with this annotation."""
    if annotation in (float, int):
        return real if annotation is float else np.int32
    if not get_args(annotation):
        return annotation.dtype
    _, shape_or_dtype = get_args(annotation)
    return shape_or_dtype if isinstance(shape_or_dtype, np.dtype) else (real, shape_or_dtype)
