"""What a LAS header declares about its frame, in GeoTIFF keys, in WKT, or in both."""

from dataclasses import replace

import laspy

from .crs import is_same_system, parsed
from .source import Declared
from .units import unit_with_code

_MODEL_TYPE, _GEOGRAPHIC_SYSTEM, _PROJECTED_SYSTEM, _HORIZONTAL_UNIT = 1024, 2048, 3072, 3076
_VERTICAL_SYSTEM, _VERTICAL_UNIT = 4096, 4099
_PROJECTED_MODEL = 1
_FIRST_WKT_FORMAT = 6  # From this point format on, the specification allows only WKT.


def declared_by(header: laspy.LasHeader) -> Declared:
    """Return the header's frame. Where its WKT and its keys disagree, its WKT bit says which is current."""
    records = [*header.vlrs, *(header.evlrs or ())]
    texts = (each.string for each in records if isinstance(each, laspy.vlrs.known.WktCoordinateSystemVlr))
    wkt = next(filter(None, (text.strip("\0'\" ") for text in texts)), None)
    directories = (each for each in records if isinstance(each, laspy.vlrs.known.GeoKeyDirectoryVlr))
    keyed = _declared_by_keys({key.id: key.value_offset for each in directories for key in each.geo_keys})
    by_wkt, by_keys = parsed(wkt), parsed(keyed.crs)
    if not by_wkt:
        return replace(keyed, crs=keyed.crs or wkt)
    has_same_system = is_same_system(wkt, keyed.crs)
    if header.global_encoding.wkt or header.point_format.id >= _FIRST_WKT_FORMAT:
        # Keys for the same system are not stale, and may know the heights' unit where the WKT does not.
        knows_heights = has_same_system and len(by_wkt.axis_info) == 2
        return replace(keyed, crs=wkt, horizontal=None) if knows_heights else Declared(wkt)
    names_projection = by_keys and by_keys.is_projected
    return keyed if names_projection and not has_same_system else replace(keyed, crs=wkt)


def _declared_by_keys(keys: dict[int, int]) -> Declared:
    codes = (f"EPSG:{keys[key]}" for key in (_PROJECTED_SYSTEM, _GEOGRAPHIC_SYSTEM) if key in keys)
    # Old files put a datum's code in the vertical key, which may now be that of an unrelated system.
    vertical = parsed(f"EPSG:{keys[_VERTICAL_SYSTEM]}") if _VERTICAL_SYSTEM in keys else None
    return Declared(
        crs=next(filter(parsed, codes), None),
        horizontal=unit_with_code(keys.get(_HORIZONTAL_UNIT)),
        vertical=unit_with_code(keys.get(_VERTICAL_UNIT)),
        vertical_crs=vertical.srs if vertical and vertical.is_vertical else None,
        is_projected=keys.get(_MODEL_TYPE) == _PROJECTED_MODEL,
    )
