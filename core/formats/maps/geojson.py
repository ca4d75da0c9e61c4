"""Reading GeoJSON (RFC 7946), with shapely for its geometry.

GDAL is not used for this format, since it downloads a coordinate system that a file gives as a link.
"""

import json
import re
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from ...runtime.errors import RidgeliftError
from .features import OSM_CREDIT, WGS_84, Feature, Layer, tags_from

_OPENSKIMAP_CREDIT = f"{OSM_CREDIT}, OpenSkiMap.org"
_OPENSKIMAP_TYPES = "run", "lift", "skiArea"


def read_geojson(path: Path) -> Layer:
    """Return the file's features, which may be a collection, one feature or a bare geometry."""
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise RidgeliftError(
            f"the file is truncated or damaged ({error.msg}: line {error.lineno})"
        ) from error
    if isinstance(document, dict) and "elements" in document:
        raise RidgeliftError("it is Overpass's own JSON: export it as GeoJSON or as OSM XML")
    if not isinstance(document, dict) or document.get("type") in (None, "Topology"):
        raise RidgeliftError("it is JSON, but not GeoJSON")
    if document["type"] == "FeatureCollection":
        entries = document["features"]
    else:
        entries = [document if document["type"] == "Feature" else {"geometry": document}]
    features = []
    for number, entry in enumerate(entries, 1):
        try:
            features += [_feature_from(entry)] if entry.get("geometry") else []
        except (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise RidgeliftError(f"its feature {number} is damaged ({str(error).strip()})") from error
    is_openskimap = any(each.tags.get("type") in _OPENSKIMAP_TYPES and each.osm_id for each in features)
    credit = _OPENSKIMAP_CREDIT if is_openskimap else tags_from(document).get("attribution", "")
    if "openstreetmap" in str(document.get("copyright")).lower():
        credit = OSM_CREDIT
    return Layer(path.stem, _system_of(document), features, credit)


def _feature_from(entry: dict[str, Any]) -> Feature:
    """Return one GeoJSON feature. OpenSkiMap's gets the id that it has in OpenStreetMap, and its ski area."""
    properties = {"id": entry.get("id")} | (entry.get("properties") or {})
    if properties.get("type") in _OPENSKIMAP_TYPES:
        for source in properties.get("sources") or ():
            if source.get("type") == "openstreetmap":
                properties.setdefault("@id", source.get("id"))
        for area in properties.get("skiAreas") or ():
            if isinstance(area, dict):
                properties.setdefault("ski_area", area.get("properties", {}).get("name"))
    geometry = entry["geometry"]
    return Feature(shape(_in_plan(geometry)), tags_from(properties))


def _in_plan(geometry: dict[str, Any]) -> dict[str, Any]:
    """Return a GeoJSON geometry with only X and Y, since a file may give some points a height or a time."""

    def cut(values: list[Any]) -> list[Any]:
        return [cut(each) for each in values] if values and isinstance(values[0], list) else values[:2]

    if "geometries" in geometry:
        return geometry | {"geometries": [_in_plan(part) for part in geometry["geometries"]]}
    is_stub = geometry["type"] == "LineString" and len(geometry["coordinates"]) == 1
    return geometry | {"coordinates": [] if is_stub else cut(geometry["coordinates"])}


def _system_of(document: dict[str, Any]) -> str | None:
    """Return the system that a file names in the manner of 2008, or None if it gives none or only a link."""
    declared = json.dumps(document.get("crs"))
    if code := re.search(r'(EPSG|ESRI)(?::[\d.]*:|:|/0/|", "properties": {"code": "?)(\d+)', declared):
        return f"{code[1]}:{code[2]}"
    return WGS_84 if "CRS84" in declared else None
