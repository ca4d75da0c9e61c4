"""Choosing a projection in which a site has its true size, with east along X and north along Y."""

from typing import Any

import numpy as np
import pyproj
from pyproj.crs import GeographicCRS, ProjectedCRS
from pyproj.crs.coordinate_operation import TransverseMercatorConversion

from ..runtime.arrays import Floats
from .crs import is_angular
from .settings import NULL_ISLAND

System = Any  # a pyproj.CRS that is known to have a datum and an ellipsoid, which pyproj types as optional

# National grids stay within this fraction. Web Mercator is beyond it even on the equator.
_MAX_SCALE_ERROR = 0.005
_AREA_MARGIN_DEGREES = 8  # Grids are often used somewhat beyond their official area.
_PROBE_METRES = 10.0  # the length of the lines with which the scale is measured
_PROBE_BEARINGS = 0, 45, 90, 135  # degrees
_EARTH_RADIUS = 6_378_137.0  # metres
_EARTH_RADIUS_TOLERANCE = 0.005  # This takes in every Earth ellipsoid and sphere, and leaves out Venus.
_UTM_LATITUDE_LIMIT = 84  # degrees
_UTM_ZONE_DEGREES = 6
_UTM_ZONES = 60
# A UTM zone's EPSG code is its number plus one of these. Zone 61 gives the polar stereographic system.
_UTM_NORTH = 32600
_UTM_SOUTH = 32700
_POLAR_ZONE = 61


def true_scale_system(system: System, site: Floats) -> pyproj.CRS:
    """Return `system` if it is true to scale and upright at the site, and else a system that is.

    `site` is in the system's own coordinates. On Earth the replacement is the site's UTM zone, and on
    another body it is a transverse Mercator through the site.
    """
    geographic = GeographicCRS(datum=system.geodetic_crs.datum)
    to_degrees = pyproj.Transformer.from_crs(system.to_2d(), geographic, always_xy=True)
    longitude, latitude = to_degrees.transform(*site[:2])
    if not is_angular(system):
        is_true_to_scale = _is_upright(system) and _scale_error(system, to_degrees, site) <= _MAX_SCALE_ERROR
        if is_true_to_scale or not _covers(system, longitude, latitude):
            return system
    if abs(system.ellipsoid.semi_major_metre / _EARTH_RADIUS - 1) > _EARTH_RADIUS_TOLERANCE:
        local = TransverseMercatorConversion(round(latitude, 1), round(longitude, 1))
        name = f"{system.ellipsoid.name} / local transverse Mercator"
        return pyproj.CRS(ProjectedCRS(local, name, geodetic_crs=geographic).to_wkt())
    longitude += _meridian_of(system)
    if abs(latitude) > _UTM_LATITUDE_LIMIT:
        zone = _POLAR_ZONE
    else:
        zone = int((longitude + 180) // _UTM_ZONE_DEGREES) % _UTM_ZONES + 1
    return pyproj.CRS.from_epsg((_UTM_NORTH if latitude >= 0 else _UTM_SOUTH) + zone)


def _is_upright(system: System) -> bool:
    """Return whether no axis is reversed. Both axes of a polar grid run north, or both south."""
    directions = {axis.direction for axis in system.axis_info[:2]}
    return len(directions) == 1 or not directions & {"west", "south"}


def _scale_error(system: System, to_degrees: pyproj.Transformer, site: Floats) -> float:
    """Return the fraction by which a length on the ground differs from that on the map, at worst."""
    bearings = np.radians(_PROBE_BEARINGS)
    step = _PROBE_METRES / system.axis_info[0].unit_conversion_factor
    starts = to_degrees.transform(np.full_like(bearings, site[0]), np.full_like(bearings, site[1]))
    ends = to_degrees.transform(site[0] + step * np.sin(bearings), site[1] + step * np.cos(bearings))
    _, _, lengths = system.get_geod().inv(*starts, *ends)
    return float(np.abs(lengths / _PROBE_METRES - 1).max())


def _covers(system: System, longitude: float, latitude: float) -> bool:
    """Return whether a position lies in or near the system's area of use.

    If it does not, the file probably has local coordinates under a wrong label, and must not be reprojected.
    """
    # NULL_ISLAND is the system of generated terrain, which has no real location.
    if not np.isfinite([longitude, latitude]).all() or system.equals(NULL_ISLAND):
        return False
    horizontal = system.to_2d()
    if horizontal.is_bound:
        horizontal = horizontal.source_crs
    area = horizontal.area_of_use
    if not area and (code := horizontal.to_authority()):  # WKT 1 has no area of use.
        area = pyproj.CRS.from_authority(*code).area_of_use
    if not area:
        return True
    width = area.east - area.west
    if width < 0:  # The area crosses the antimeridian.
        width += 360
    eastward = (longitude + _meridian_of(system) - area.west + _AREA_MARGIN_DEGREES) % 360
    is_within_latitudes = area.south - _AREA_MARGIN_DEGREES <= latitude <= area.north + _AREA_MARGIN_DEGREES
    return bool(is_within_latitudes and eastward <= width + 2 * _AREA_MARGIN_DEGREES)


def _meridian_of(system: System) -> float:
    """Return the longitude of the system's prime meridian, in degrees east of Greenwich."""
    meridian = system.prime_meridian
    return float(np.degrees(meridian.longitude * meridian.unit_conversion_factor))
