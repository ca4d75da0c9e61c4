"""Reading the coordinate system and units of a LAS file, which has them as GeoTIFF keys, as WKT, or both."""

from dataclasses import replace

import laspy
from laspy.vlrs.known import GeoKeyDirectoryVlr, WktCoordinateSystemVlr

from .crs import is_same_system, parse_crs
from .source import DeclaredFrame
from .units import unit_with_code

# The numbers of GeoTIFF's keys. The value of each but the first is an EPSG code.
_MODEL_TYPE_KEY = 1024
_GEOGRAPHIC_CRS_KEY = 2048
_PROJECTED_CRS_KEY = 3072
_HORIZONTAL_UNIT_KEY = 3076
_VERTICAL_CRS_KEY = 4096
_VERTICAL_UNIT_KEY = 4099
_PROJECTED_MODEL_TYPE = 1
_FIRST_WKT_POINT_FORMAT = 6  # From this point format on, the specification allows only WKT.


def frame_of_header(header: laspy.LasHeader) -> DeclaredFrame:
    """Return what a header declares. Where its WKT and its keys disagree, its WKT bit decides."""
    wkt = None
    keys: dict[int, int] = {}
    for record in (*header.vlrs, *(header.evlrs or ())):
        if isinstance(record, WktCoordinateSystemVlr):
            wkt = wkt or record.string.strip("\0'\" ") or None
        elif isinstance(record, GeoKeyDirectoryVlr):
            keys |= {key.id: key.value_offset for key in record.geo_keys}
    from_keys = _frame_of_keys(keys)
    wkt_system = parse_crs(wkt)
    if not wkt_system:
        return replace(from_keys, crs=from_keys.crs or wkt)

    do_agree = is_same_system(wkt, from_keys.crs)
    if header.global_encoding.wkt or header.point_format.id >= _FIRST_WKT_POINT_FORMAT:
        # Keys for the same system are not stale, and may give the heights' unit where the WKT does not.
        if do_agree and len(wkt_system.axis_info) == 2:
            return replace(from_keys, crs=wkt, horizontal_unit=None)
        return DeclaredFrame(wkt)
    key_system = parse_crs(from_keys.crs)
    if key_system and key_system.is_projected and not do_agree:
        return from_keys
    return replace(from_keys, crs=wkt)


def _frame_of_keys(keys: dict[int, int]) -> DeclaredFrame:
    """Return what GeoTIFF keys declare, given their values by number. Unknown codes are ignored."""
    codes = (f"EPSG:{keys[key]}" for key in (_PROJECTED_CRS_KEY, _GEOGRAPHIC_CRS_KEY) if key in keys)
    # Old files put a datum's code in the vertical key, which may now be that of an unrelated system.
    vertical = parse_crs(f"EPSG:{keys[_VERTICAL_CRS_KEY]}") if _VERTICAL_CRS_KEY in keys else None
    return DeclaredFrame(
        crs=next(filter(parse_crs, codes), None),
        horizontal_unit=unit_with_code(keys.get(_HORIZONTAL_UNIT_KEY)),
        vertical_unit=unit_with_code(keys.get(_VERTICAL_UNIT_KEY)),
        vertical_crs=vertical.srs if vertical and vertical.is_vertical else None,
        is_projected=keys.get(_MODEL_TYPE_KEY) == _PROJECTED_MODEL_TYPE,
    )
