"""Units and coordinate systems: from the numbers in a file to metres in one projected system."""

from dataclasses import dataclass

import laspy
import numpy as np
import pyproj

from ..arrays import Floats
from ..errors import RidgeliftError

METRES_PER_UNIT = {"METRES": 1.0, "FEET": 0.3048, "US_FEET": 1200 / 3937}
_EPSG_UNITS = {9001: "METRES", 9002: "FEET", 9003: "US_FEET"}
_MODEL_TYPE_KEY, _HORIZONTAL_UNIT_KEY, _VERTICAL_UNIT_KEY = 1024, 3076, 4099
_PROJECTED_MODEL = 1


@dataclass(frozen=True)
class Reference:
    """What a file's numbers mean."""

    crs: pyproj.CRS | None
    metres_per_unit: tuple[float, float, float]  # 1 for axes in degrees
    notes: tuple[str, ...] = ()


def reference_of(header: laspy.LasHeader, units: str) -> Reference:
    """Read a LAS header's system and units. Unit keys outrank the unit that an EPSG code implies."""
    keys = {
        key.id: key.value_offset
        for directory in header.vlrs.get("GeoKeyDirectoryVlr")
        for key in directory.geo_keys
    }
    notes = []
    try:
        crs = header.parse_crs()
    except pyproj.exceptions.CRSError:
        crs = None
        notes.append("its coordinate system cannot be read")
    if crs and crs.is_geographic and (keys.get(_MODEL_TYPE_KEY) == _PROJECTED_MODEL or units != "AUTO"):
        crs = None  # Only the datum of a projection that has no code.
    if units != "AUTO":
        metres = METRES_PER_UNIT[units]
        return Reference(crs, (metres, metres, metres), tuple(notes))

    if crs and crs.is_geographic:
        horizontal: float | None = 1.0
    else:
        horizontal = _keyed_unit(keys, _HORIZONTAL_UNIT_KEY) or (_unit_of(crs) if crs else None)
    if horizontal is None:
        if _looks_like_degrees(header):
            raise RidgeliftError("its coordinates look like degrees, but it names no coordinate system")
        horizontal = 1.0
        notes.append("it names no unit, so metres are assumed; set Units if it is in feet")
    vertical = _keyed_unit(keys, _VERTICAL_UNIT_KEY) or _vertical_unit(crs) or horizontal
    return Reference(crs, (horizontal, horizontal, vertical), tuple(notes))


def _looks_like_degrees(header: laspy.LasHeader) -> bool:
    extent = header.maxs - header.mins
    on_the_globe = (np.abs([header.mins[:2], header.maxs[:2]]) <= (180, 90)).all()
    return bool(on_the_globe and header.scales[:2].max() <= 1e-5 and extent[2] > 30 * extent[:2].max() > 0)


def _keyed_unit(keys: dict[int, int], key: int) -> float | None:
    name = _EPSG_UNITS.get(keys.get(key, 0))
    return METRES_PER_UNIT[name] if name else None


def _unit_of(crs: pyproj.CRS) -> float:
    return 1.0 if crs.is_geographic else float(crs.axis_info[0].unit_conversion_factor)


def _vertical_unit(crs: pyproj.CRS | None) -> float | None:
    axes = crs.axis_info if crs else []
    return next((float(axis.unit_conversion_factor) for axis in axes if axis.direction == "up"), None)


def project(positions: Floats, source: pyproj.CRS | None, target_wkt: str | None) -> str | None:
    """Move `positions` into the target system in place, and return the WKT of the system they are in.

    Without a target, degrees go to their UTM zone and anything else stays. Heights never change.
    """
    if source is None:
        return None
    if source.is_geocentric:
        raise RidgeliftError("its coordinates are Earth-centred; export it in a projected system")
    if source.is_geographic and (np.abs(positions[:, :2]).max(axis=0) > (360, 90)).any():
        raise RidgeliftError(
            "it declares degrees, but its coordinates cannot be; set Units to their real unit"
        )
    if target_wkt:
        target = pyproj.CRS.from_wkt(target_wkt)
    else:
        target = _utm_zone_at(*positions[0, :2]) if source.is_geographic else source
    if target is not source and not target.to_2d().equals(source.to_2d(), ignore_axis_order=True):
        try:
            transformer = pyproj.Transformer.from_crs(source.to_2d(), target.to_2d(), always_xy=True)
            x, y = positions[:, :2].T / _unit_of(source)
            x, y = transformer.transform(x, y, errcheck=True)
        except pyproj.exceptions.ProjError as error:
            raise RidgeliftError(
                f"its points cannot be brought from {source.name} to {target.name}"
            ) from error
        positions[:, 0], positions[:, 1] = x * _unit_of(target), y * _unit_of(target)
    return target.to_wkt()


def _utm_zone_at(longitude: float, latitude: float) -> pyproj.CRS:
    zone = int((longitude + 180) // 6) % 60 + 1
    return pyproj.CRS.from_epsg((32600 if latitude >= 0 else 32700) + zone)


def short_name(wkt: str) -> str:
    """An authority code such as EPSG:2193 where the system has one, else its name."""
    crs = pyproj.CRS.from_wkt(wkt)
    code = crs.to_2d().to_authority()
    return ":".join(code) if code else crs.name
