"""Choosing the features of a map that a site can have, and giving each its kind, name and identifier."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ...formats.crs import horizontal_axis_unit, is_angular, parse_crs
from ...formats.maps.features import WGS_84, Feature, Layer
from ...formats.maps.osm import Box
from ...formats.maps.reading import read_layers
from ...runtime.digests import digest
from ...runtime.errors import RidgeliftError
from . import tags
from .settings import ImportSettings

NOTHING_TO_IMPORT = "it has no runs, lifts, roads, water, forests, buildings or lines to import"
POINT, LINE, AREA = 0, 1, 2  # shapely's dimensions
_AREA_KINDS = "LAKE", "FOREST", "BUILDING"
_BUILDING_LAYER = re.compile(r"(?i)building|footprint|house|b[aâ]ti|geb(ä|ae)ude|pand|edifici")
_MAX_HOUSE_AREA = 1000.0  # m². Untagged outlines are buildings if their median is smaller,
_MIN_HOUSE_COUNT = 3  # and there are at least this many.
_METRES_PER_DEGREE = 111_320.0
_MAX_COORDINATE = 1e9


@dataclass(frozen=True)
class Shape:
    """A feature of a map that has a use in a site."""

    kind: str  # a key of `KINDS`; or for a point, "PYLON" or "PLACE"
    geometry: Any  # shapely's: points, lines or polygons, but not a mixture
    crs: pyproj.CRS | None  # of the geometry
    tags: dict[str, str]
    identifier: str
    name: str
    file: str

    @property
    def is_area(self) -> bool:
        """Whether it is an outline, and not a line or a point."""
        return bool(shapely.get_dimensions(self.geometry) == AREA)


def read_shapes(
    paths: Sequence[Path], settings: ImportSettings, box: Box | None = None, is_ski_only: bool = False
) -> tuple[list[Shape], list[str]]:
    """Return the shapes in these files, and the credits for them. The last two are as for `read_layers`."""
    if settings.map_crs.strip() and not parse_crs(settings.map_crs):
        raise RidgeliftError(f"there is no system {settings.map_crs!r}; give one as EPSG:2154")
    shapes: list[Shape] = []
    credits = set()
    for path in paths:
        in_file = []
        for layer in read_layers(path, box, is_ski_only):
            in_file += _shapes_in(layer, path, settings)
            credits.add(layer.credit)
        shapes += _with_unique_identifiers(_without_doubled_routes(in_file))
    once_each = {(shape.identifier, shape.kind): shape for shape in shapes}  # Two files may overlap.
    return list(once_each.values()), sorted(credits - {""})


def parts_of(geometry: Any, dimension: int) -> list[Any]:
    """Return the single points, lines or polygons in a geometry, however deeply they are nested."""
    if hasattr(geometry, "geoms"):
        return [part for member in geometry.geoms for part in parts_of(member, dimension)]
    return [geometry] if shapely.get_dimensions(geometry) == dimension and not geometry.is_empty else []


def _shapes_in(layer: Layer, path: Path, settings: ImportSettings) -> Iterator[Shape]:
    """Yield the layer's useful features."""
    geometries = [feature.geometry for feature in layer.features]
    coordinates = shapely.get_coordinates(geometries) if geometries else np.zeros((0, 2))
    if not len(coordinates):
        return
    if not (np.abs(coordinates) < _MAX_COORDINATE).all():
        raise RidgeliftError(f"{path}: the file is damaged: some of its coordinates are no place on Earth")
    crs = parse_crs(settings.map_crs.strip() or layer.crs)
    may_be_degrees = (np.median(np.abs(coordinates), axis=0) <= (360, 90)).all()
    if not crs or not crs.geodetic_crs or is_angular(crs):
        crs = (crs if crs and crs.geodetic_crs else parse_crs(WGS_84)) if may_be_degrees else None
    untagged_area_kind = settings.untagged
    if settings.untagged == "AUTO":
        untagged_area_kind = "BUILDING" if _has_footprints(layer, path, crs) else "LINE"
    for feature in layer.features:
        for kind, geometry in _uses_of(feature, settings.untagged, untagged_area_kind):
            identifier = feature.osm_id or f"shape/{digest(shapely.get_coordinates(geometry))[:16]}"
            name = tags.name_of(feature.tags, kind)
            yield Shape(kind, geometry, crs, feature.tags, identifier, name, path.name)


def _uses_of(feature: Feature, untagged_line_kind: str, untagged_area_kind: str) -> Iterator[tuple[str, Any]]:
    """Yield the kind and the geometry of a feature's lines, of its areas, or of a point that is of use."""
    if points := parts_of(feature.geometry, POINT):
        if feature.tags.get("aerialway") in ("pylon", "station"):
            yield "PYLON", points[0]
        elif "place" in feature.tags or tags.is_ski_area(feature.tags):
            yield "PLACE", points[0]
    if polygons := parts_of(feature.geometry, AREA):
        kind = tags.kind_of(feature, is_area=True)
        kind = untagged_area_kind if kind == tags.UNTAGGED else kind
        if kind:
            yield kind if kind in ("RUN", *_AREA_KINDS) else "LINE", shapely.MultiPolygon(polygons)
    if lines := parts_of(feature.geometry, LINE):
        is_ring = all(line.is_closed and len(line.coords) > 3 for line in lines)
        kind = tags.kind_of(feature, is_area=False) or (tags.kind_of(feature, True) if is_ring else None)
        if kind == tags.UNTAGGED:
            is_plain = untagged_line_kind == "AUTO" or (untagged_line_kind in _AREA_KINDS and not is_ring)
            kind = "LINE" if is_plain else untagged_line_kind
        if is_ring and kind in ("RUN", *_AREA_KINDS):
            yield kind, shapely.MultiPolygon([shapely.Polygon(line.coords) for line in lines])
        elif kind:
            yield kind, shapely.MultiLineString(lines)


def _has_footprints(layer: Layer, path: Path, crs: pyproj.CRS | None) -> bool:
    """Return whether a layer's untagged outlines are buildings, by its name or by their number and size."""
    if _BUILDING_LAYER.search(f"{layer.name} {path.stem}"):
        return True
    polygons = [part for feature in layer.features for part in parts_of(feature.geometry, AREA)]
    if len(polygons) < _MIN_HOUSE_COUNT:
        return False
    unit_area = horizontal_axis_unit(crs) ** 2
    if crs and is_angular(crs):
        unit_area = _METRES_PER_DEGREE**2 * np.cos(np.radians(polygons[0].bounds[1]))
    return bool(np.median(shapely.area(polygons)) * unit_area < _MAX_HOUSE_AREA)


def _without_doubled_routes(shapes: list[Shape]) -> list[Shape]:
    """Return the shapes, with each of OpenStreetMap's route relations cut to the ways that are not there too.

    A way with no name takes that of its route.
    """
    routes = [shape for shape in shapes if shape.tags.get("type") == "route" and not shape.is_area]
    others = [shape for shape in shapes if shape.tags.get("type") != "route" or shape.is_area]
    for route in routes:
        rest = route.geometry
        for index, way in enumerate(others):
            if way.kind == route.kind and route.geometry.covers(way.geometry):
                rest = rest.difference(way.geometry)
                others[index] = replace(way, name=way.name or route.name)
        if route.kind == "RUN" and rest.length:
            others.append(replace(route, geometry=shapely.line_merge(rest)))
    return others


def _with_unique_identifiers(shapes: list[Shape]) -> Iterator[Shape]:
    """Yield the shapes, with a number after each identifier that an earlier one has."""
    seen: Counter[str] = Counter()
    for shape in shapes:
        seen[shape.identifier] += 1
        count = seen[shape.identifier]
        yield shape if count == 1 else replace(shape, identifier=f"{shape.identifier}#{count}")
