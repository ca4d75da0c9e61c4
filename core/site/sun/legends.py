"""The classes and colours of each overlay, which its material and its legend both draw from.

Colours are sRGB in hexadecimal. Blender's process uses this, so it imports nothing heavy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from math import ceil, floor, radians, tan
from typing import NamedTuple

import numpy as np

FLAT_SLOPE = 2  # degrees, below which ground faces no way
FLAT_COLOR = "B4B4B4"
LINE_COLOR = "3A2410"
LINES_PER_INDEX = 5  # Every fifth contour is heavier.
_SLOPE_BOUNDS = 0, 5, 10, 15, 20, 25, 30, 35, 45  # degrees
_SLOPE_COLORS = "E6F096", "6EC846", "129A48", "1BA3E0", "1440D0", "FFD500", "FF7A00", "E0100C", "5A0A78"
_ASPECTS = {
    "North": "1440D0",
    "North-east": "1BB4E0",
    "East": "14A83C",
    "South-east": "B4DC14",
    "South": "FFC800",
    "South-west": "FF6400",
    "West": "D80C3C",
    "North-west": "8214C8",
}
_SUN_RAMP = "14104A", "50129B", "B01E8C", "F04632", "FF9600", "FFE632"
_HEIGHT_RAMP = "2E9147", "8CC850", "F0DC64", "E0963C", "B4643C", "F5F0EB"
_MAX_CLASSES = 12
_MAX_AUTOMATIC_LINES = 50
_MIN_AUTOMATIC_EXPONENT = -1  # of ten, in metres


class Band(NamedTuple):
    """One class of an overlay, which runs from its `start` to the next one's."""

    start: float
    color: str
    label: str


@dataclass(frozen=True)
class Legend:
    """An overlay's title and its classes, in rising order."""

    title: str
    bands: Sequence[Band]
    extras: Sequence[tuple[str, str]] = ()  # the colour and the label of each symbol that is not a class

    @property
    def rows(self) -> list[tuple[str, str]]:
        """The colour and the label of every row."""
        return [*((band.color, band.label) for band in self.bands), *self.extras]


def slope_legend() -> Legend:
    """Return the classes of slope in degrees, labelled with the gradient too."""

    def percent(degrees: float) -> int:
        return round(100 * tan(radians(degrees)))

    labels = [f"{low} to {high}° (under {percent(high)}%)" for low, high in pairwise(_SLOPE_BOUNDS)]
    labels.append(f"Over {_SLOPE_BOUNDS[-1]}°")
    return Legend("Slope", list(map(Band, _SLOPE_BOUNDS, _SLOPE_COLORS, labels)))


def aspect_legend() -> Legend:
    """Return the eight ways that ground can face, in degrees clockwise from true north."""
    width = 360 / len(_ASPECTS)
    bands = [Band((index - 0.5) * width, _ASPECTS[name], name) for index, name in enumerate(_ASPECTS)]
    return Legend("Aspect", bands, [(FLAT_COLOR, f"Flat (under {FLAT_SLOPE}°)")])


def hours_legend(day: str, daylight: float) -> Legend:
    """Return classes of whole hours, which reach the `daylight` hours between sunrise and sunset."""
    step = max(ceil(daylight / _MAX_CLASSES), 1)
    return Legend(f"Hours of sun, {day}", _even_bands(0, daylight, step, _SUN_RAMP, "h"))


def height_legend(lowest: float, highest: float, interval: float) -> Legend:
    """Return bands of height in metres, which change at heavy contours."""
    step = LINES_PER_INDEX * interval
    step *= max(ceil((highest - lowest) / step / _MAX_CLASSES), 1)
    return Legend("Height", _even_bands(lowest, highest, step, _HEIGHT_RAMP, "m"))


def contour_row(interval: float) -> tuple[str, str]:
    """Return the legend's colour and label for contour lines."""
    return LINE_COLOR, f"Lines {interval:g} m, heavy {LINES_PER_INDEX * interval:g} m"


def contour_interval(relief: float) -> float:
    """Return the least round number of metres that gives a legible number of contours over this relief."""
    steps = (digit * 10.0**exponent for exponent in count(_MIN_AUTOMATIC_EXPONENT) for digit in (1, 2, 5))
    return next(step for step in steps if relief <= _MAX_AUTOMATIC_LINES * step)


def _even_bands(lowest: float, highest: float, step: float, ramp: Sequence[str], unit: str) -> list[Band]:
    """Return bands between multiples of `step` that cover a range, with colours spread along a ramp."""
    first = floor(lowest / step)
    starts = step * np.arange(first, max(ceil(highest / step), first + 1))
    channels = np.array([list(bytes.fromhex(color)) for color in ramp]).T
    positions = np.linspace(0, len(ramp) - 1, len(starts))
    colors = np.column_stack([np.interp(positions, range(len(ramp)), channel) for channel in channels])
    return [
        Band(start, color.tobytes().hex().upper(), f"{start:,g} to {start + step:,g} {unit}")
        for start, color in zip(starts.tolist(), colors.round().astype(np.uint8), strict=True)
    ]
