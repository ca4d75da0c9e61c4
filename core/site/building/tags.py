"""Reading a building's height, levels and roof from its OpenStreetMap tags, with defaults for a village."""

import re
from dataclasses import dataclass
from typing import Self

from .settings import BuildingSettings

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_LENGTH = re.compile(rf"\s*{_NUMBER}\s*(?:(ft|feet|')\s*(?:{_NUMBER}\s*\")?)?")
_FOOT, _INCH = 0.3048, 0.0254  # metres
_MIN_HEIGHT, _MAX_HEIGHT, _MAX_LEVELS = 1.0, 900.0, 200  # A tag outside these is a mistake.
_HUT_AREA = 45.0  # m². A smaller building has one level.
_FLAT_AREA = 2500.0  # m². A larger building has a flat roof.
_ONE_LEVEL = {
    "barn",
    "bungalow",
    "cabin",
    "carport",
    "garage",
    "garages",
    "hut",
    "kiosk",
    "roof",
    "service",
    "shed",
}
_EXTRA_LEVELS = {"apartments": 2, "hotel": 2, "church": 1}
_SHAPES = {
    "flat": "flat",
    "skillion": "skillion",
    "lean_to": "skillion",
    **dict.fromkeys(("hipped", "pyramidal", "mansard", "dome", "cone", "onion"), "hipped"),
}


@dataclass(frozen=True)
class Description:
    """What a map says of a building, or what is assumed."""

    height: float | None  # metres from the lowest ground to the top of the roof
    levels: float  # below the roof
    roof_shape: str  # "flat", "skillion", "hipped" or "gabled"

    @classmethod
    def of(cls, tags: dict[str, str], area: float, settings: BuildingSettings) -> Self:
        """Return the description of a building of this area. A tag that makes no sense is ignored."""
        kind = tags.get("building", "")
        height, levels = _metres(tags.get("height", "")), _metres(tags.get("building:levels", ""))
        if not 0 < levels <= _MAX_LEVELS:
            is_low = kind in _ONE_LEVEL or area < _HUT_AREA
            levels = 1 if is_low else settings.levels + _EXTRA_LEVELS.get(kind, 0)
        shape = tags.get("roof:shape") or ("flat" if area > _FLAT_AREA else "gabled")
        return cls(
            height if _MIN_HEIGHT <= height <= _MAX_HEIGHT else None,
            max(levels, 1),
            _SHAPES.get(shape, "gabled") if settings.roof_pitch else "flat",
        )


def _metres(text: str) -> float:
    """Return the number that a tag starts with, in metres if it is in feet and inches, or else 0."""
    if not (match := _LENGTH.match(str(text))):
        return 0.0
    number, inches = (float((match[group] or "0").replace(",", ".")) for group in (1, 3))
    return number * _FOOT + inches * _INCH if match[2] else number
