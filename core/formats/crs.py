"""Parsing and comparing coordinate reference systems, and finding the units of their axes, with pyproj."""

from functools import lru_cache

import pyproj


@lru_cache
def parse_crs(text: str | None) -> pyproj.CRS | None:
    """Return the system that WKT, an EPSG code or a PROJ string describes, or None if it describes none."""
    try:
        return pyproj.CRS.from_user_input(text.strip()) if text else None
    except pyproj.exceptions.CRSError:
        return None


def is_same_system(first: str | None, second: str | None) -> bool:
    """Return whether both texts describe the same horizontal system."""
    one, other = parse_crs(first), parse_crs(second)
    return bool(one and other and one.to_2d().equals(other.to_2d(), ignore_axis_order=True))


def is_angular(system: pyproj.CRS) -> bool:
    """Return whether the coordinates are angles. PROJ's `is_geographic` misses those of other planets."""
    return system.is_geographic or system.axis_info[0].unit_name == "degree"


def horizontal_axis_unit(crs: pyproj.CRS | str | None) -> float:
    """Return the metres in a system's horizontal unit, or 1 if that is an angle or there is no system."""
    system = pyproj.CRS.from_user_input(crs) if crs else None
    return float(system.axis_info[0].unit_conversion_factor) if system and not is_angular(system) else 1.0


def vertical_axis_unit(crs: pyproj.CRS | str | None) -> float | None:
    """Return the metres in the unit of a system's vertical axis, or None if it has none.

    The result is negative if the axis points down.
    """
    axes = pyproj.CRS.from_user_input(crs).axis_info if crs else []
    for axis in axes:
        if axis.direction in ("up", "down"):
            return float(axis.unit_conversion_factor) * (1 if axis.direction == "up" else -1)
    return None


def short_name(wkt: str) -> str:
    """Return an authority code such as EPSG:2193 if the system has one, and otherwise its name."""
    crs = pyproj.CRS.from_wkt(wkt)
    code = crs.to_2d().to_authority()
    return ":".join(code) if code else crs.name
