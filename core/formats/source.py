"""What the reader of each format returns, and the helpers that the readers share.

A reader's `source_of(path, settings)` checks the file's header and returns a `Source`. Its points are in
the file's own units and coordinate system; `conversion.py` brings them to metres.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError

MAX_POINTS_IN_FILE = 3_000_000_000
COLOR_CHANNELS = "red", "green", "blue"
# A broken download can leave a file at its full size, with zeros. Real points never have this many in a row.
ZERO_RUN = bytes(2048)
_MAX_UINT16 = 65535
_MIN_INTENSITY_RANGE = 1e-30  # It prevents a division by zero.


@dataclass(frozen=True)
class DeclaredFrame:
    """What a file says about its coordinate system and its units. It may be incomplete or wrong."""

    crs: str | None = None  # any text that pyproj reads
    horizontal_unit: float | None = None  # metres in a unit of X and Y; it outranks the unit of `crs`
    vertical_unit: float | None = None  # metres in a unit of Z, which is negative for depths
    vertical_crs: str | None = None  # the vertical system, if it is given apart from `crs`
    names_depths: bool = False  # whether the Z values are called depths, whichever their sign
    is_projected: bool = False  # If so, a `crs` in degrees gives only the datum of an unnamed projection.

    @property
    def is_blank(self) -> bool:
        """Whether the file names neither a system nor a horizontal unit."""
        return not (self.crs or self.horizontal_unit)


class NoPoints(RidgeliftError):
    """The error for an undamaged file that holds no points, such as a tile at the edge of a survey."""

    def __init__(self) -> None:
        super().__init__("the file has no points")


@dataclass(frozen=True)
class Source:
    """A file whose header has been checked, and whose points can be read on demand."""

    count: int  # the number of points, which is an estimate for a text file
    batches: Callable[[int], Iterator[PointCloud]]  # It yields the points in batches of about the given size.
    declared: DeclaredFrame = field(default_factory=DeclaredFrame)
    notes: list[str] = field(default_factory=list)  # remarks for the user; reading the points may add more
    may_list_voids: bool = False  # whether it may be a grid that was saved as points, with its nodata cells
    may_have_y_up: bool = False  # whether its format leaves the up axis open
    # Only a file with a spatial index has these two. `query(box, spacing)` yields its points within a
    # (2, 2) box of the lowest and highest X and Y, in at least the detail of that spacing.
    bounds: Floats | None = None  # (2, 3) the lowest and highest coordinates
    query: Callable[[Floats, float], Iterator[PointCloud]] | None = None

    def __post_init__(self) -> None:
        check_count(self.count)


def check_count(count: int) -> None:
    """Raise an error if a header counts no points, or more than can be read."""
    if count > MAX_POINTS_IN_FILE:
        raise RidgeliftError(f"its header counts {count:,} points, and the limit is {MAX_POINTS_IN_FILE:,}")
    if count <= 0:
        raise NoPoints


def truncated_error(present: int, count: int) -> RidgeliftError:
    """Return the error for a file that holds fewer points than its header counts."""
    return RidgeliftError(f"the file is truncated: it holds {present:,} of its {count:,} points")


def zero_filled_error() -> RidgeliftError:
    """Return the error for a file in which zeros have replaced some of the points."""
    return RidgeliftError("the file is truncated or damaged: it has zeros where some of its points should be")


def cloud_from_columns(columns: Mapping[str, NDArray[Any]]) -> PointCloud:
    """Return a cloud from the columns x, y and z, and any of red, green, blue, intensity and class."""
    positions = np.stack([columns[axis] for axis in "xyz"], axis=1, dtype=float)
    classes = np.nan_to_num(columns.get("class", np.zeros(len(positions), np.uint8)))
    intensity = colors = None
    if "intensity" in columns:
        intensity = _sixteen_bit_intensity(np.nan_to_num(columns["intensity"]))
    if all(name in columns for name in COLOR_CHANNELS):
        colors = eight_bit_colors(np.column_stack([_unsigned(columns[name]) for name in COLOR_CHANNELS]))
    return PointCloud(
        positions, np.clip(classes, 0, 255.0).astype(np.uint8), intensity=intensity, colors=colors
    )


def eight_bit_colors(colors: NDArray[Any]) -> Integers | None:
    """Return (n, 3) colours as bytes, or None if all are black, as they are in many files with no colour.

    The brightest value tells the scale: floats may count to 1, and 16-bit fields often hold 8-bit values.
    """
    brightest = colors.max(initial=0)
    if not brightest > 0:
        return None
    if colors.dtype.kind == "f" and brightest <= 1:
        return np.rint(255 * colors).astype(np.uint8)
    return (colors // 256 if brightest > 255 else colors).astype(np.uint8)


def _unsigned(channel: NDArray[Any]) -> NDArray[Any]:
    """Return a colour channel with signed bytes taken as unsigned ones, and NaN as 0."""
    return channel.view(np.uint8) if channel.dtype == np.int8 else np.nan_to_num(channel)


def _sixteen_bit_intensity(intensity: NDArray[Any]) -> Integers:
    """Return intensities as uint16, stretched over that whole range if they are on another scale.

    Some scanners count from 0 to 1, some from -2048 to 2047, and some in decibels.
    """
    low, high = float(intensity.min(initial=0)), float(intensity.max(initial=0))
    if low < 0 or not 1 < high < _MAX_UINT16 + 1:
        intensity = (intensity - low) * (_MAX_UINT16 / max(high - low, _MIN_INTENSITY_RANGE))
    return intensity.astype(np.uint16)
