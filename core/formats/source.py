"""What each format's reader gives: the file's own account of itself, and its points in its own units."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError

MOST_IN_A_FILE = 3_000_000_000
COLOURS = "red", "green", "blue"
ZERO_RUN = bytes(2048)  # Real points never have so many zeros in a row.


@dataclass(frozen=True)
class Declared:
    """What a file says about its coordinates. `crs.Placement` decides what to believe."""

    crs: str | None = None  # anything that pyproj reads
    horizontal: float | None = None  # metres in a unit, which outrank the system's
    vertical: float | None = None  # negative for depths
    vertical_crs: str | None = None  # where it is given apart from `crs`
    names_depths: bool = False  # Its heights are called depths, whichever their sign.
    is_projected: bool = False  # so that a system in degrees is only its datum

    @property
    def is_blank(self) -> bool:
        return not (self.crs or self.horizontal)


class NoPoints(RidgeliftError):
    """A sound file that holds nothing, as the tiles at the edge of a survey may."""

    def __init__(self) -> None:
        super().__init__("the file has no points")


@dataclass(frozen=True)
class Source:
    count: int  # of text, an estimate
    batches: Callable[[int], Iterator[PointCloud]]  # of about that many points at most
    declared: Declared = field(default_factory=Declared)
    notes: list[str] = field(default_factory=list)  # which reading may add to
    may_list_voids: bool = False  # It may be a grid that was saved as points, voids and all.
    may_have_y_up: bool = False  # Its format does not fix which axis is up.
    # Of an indexed file: the corners of its box, and its points in a box at about a spacing.
    bounds: Floats | None = None
    part: Callable[[Floats, float], Iterator[PointCloud]] | None = None

    def __post_init__(self) -> None:
        check_count(self.count)


def check_count(count: int) -> None:
    if count > MOST_IN_A_FILE:
        raise RidgeliftError(f"its header counts {count:,} points, and the limit is {MOST_IN_A_FILE:,}")
    if count <= 0:
        raise NoPoints


def truncated(present: int, count: int) -> RidgeliftError:
    return RidgeliftError(f"the file is truncated: it holds {present:,} of its {count:,} points")


def zero_filled() -> RidgeliftError:
    return RidgeliftError("the file is truncated or damaged: it has zeros where some of its points should be")


def cloud_of(columns: Mapping[str, Any]) -> PointCloud:
    """From x, y and z, and any of red, green, blue, intensity and class."""
    positions = np.stack([columns[axis] for axis in "xyz"], axis=1, dtype=float)
    classes = np.nan_to_num(columns.get("class", np.zeros(len(positions), np.uint8)))
    has_colours = all(name in columns for name in COLOURS)
    return PointCloud(
        positions,
        np.clip(classes, 0, 255.0).astype(np.uint8),
        np.zeros(len(positions), bool),
        _sixteen_bit(np.nan_to_num(columns["intensity"])) if "intensity" in columns else None,
        eight_bit(np.column_stack([_unsigned(columns[name]) for name in COLOURS])) if has_colours else None,
    )


def eight_bit(colours: Any) -> Integers | None:
    """Many files hold 8-bit values in 16-bit fields, many hold only zeros, and some count to 1."""
    brightest = colours.max(initial=0)
    if not brightest > 0:
        return None
    if colours.dtype.kind == "f" and brightest <= 1:
        return np.rint(255 * colours).astype(np.uint8)
    return (colours // 256 if brightest > 255 else colours).astype(np.uint8)


def _unsigned(channel: Any) -> Any:
    return channel.view(np.uint8) if channel.dtype == np.int8 else np.nan_to_num(channel)


def _sixteen_bit(intensity: Any) -> Integers:
    """Scanners count from 0 to 1, from -2048 to 2047, or in decibels."""
    low, high = float(intensity.min(initial=0)), float(intensity.max(initial=0))
    if low < 0 or not 1 < high < 65536:
        intensity = (intensity - low) * (65535 / max(high - low, 1e-30))
    return intensity.astype(np.uint16)
