"""Checking arrays that come from a user's own code, before a kernel reads them with no bounds checks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError

_MAX_COORDINATE = 1e9  # metres. Only a no-data value lies farther out.


def as_numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return the values as an array of real numbers, with no copy if they are one. `name` is for errors."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise RidgeliftError(f"{name} must be numbers in rows of one length") from error
    if array.dtype.kind not in "biuf":
        raise RidgeliftError(f"{name} must be numbers, not values of type {array.dtype.name}")
    return array


def as_uint8(values: ArrayLike, name: str) -> Integers:
    """Return the values as uint8, or raise an error if any would change. `name` is for errors."""
    array = as_numbers(values, name)
    if array.dtype != np.uint8 and not ((array >= 0) & (array <= 255) & (array == array.round())).all():
        raise RidgeliftError(f"{name} must be whole numbers from 0 to 255")
    return array.astype(np.uint8, copy=False)


def as_colors(colors: ArrayLike | None, count: int) -> Integers | None:
    """Return `count` rows of red, green and blue as uint8, or None if there are no colours."""
    if colors is None:
        return None
    array = as_uint8(colors, "colors")
    if array.shape != (count, 3):
        raise RidgeliftError(f"colours must be {count:,} rows of R, G and B, not of shape {array.shape}")
    return array


def as_positions(positions: Floats, name: str) -> Floats:
    """Return the (n, 3) positions as kernels take them: contiguous, writable, finite and in float64."""
    check_rows_of_xyz(positions, name)
    positions = np.require(positions, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
    if not np.isfinite(positions).all():
        raise RidgeliftError(f"some coordinates of the {name} are not numbers")
    if max(positions.max(initial=0), -positions.min(initial=0)) > _MAX_COORDINATE:
        raise RidgeliftError(f"some coordinates of the {name} are beyond {_MAX_COORDINATE:,.0f} m")
    return positions


def check_rows_of_xyz(positions: Floats, name: str) -> None:
    """Raise an error unless the array's shape is (n, 3). `name` is for errors."""
    if positions.ndim != 2 or positions.shape[1] != 3:
        raise RidgeliftError(f"{name} must be numbers in rows of X, Y and Z, not of shape {positions.shape}")
