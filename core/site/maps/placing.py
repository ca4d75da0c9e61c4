"""Bringing a map's shapes into a site's frame, and explaining a map that misses its terrain.

*Survey* coordinates are the terrain's eastings and northings in metres, whatever the unit of its system.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyproj
import shapely
from shapely.affinity import affine_transform, translate
from shapely.ops import nearest_points

from ...formats.crs import horizontal_axis_unit, is_angular, parse_crs
from ...formats.maps.features import WGS_84
from ...formats.maps.osm import Box
from ...formats.projections import true_scale_system
from ...formats.settings import NULL_ISLAND
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .selection import Shape

DEGREES = pyproj.CRS(WGS_84)
_COMPASS = "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"
_BOX_MARGIN_DEGREES = 0.01


def projected(shapes: Sequence[Shape], system: pyproj.CRS | None) -> list[Shape]:
    """Return the shapes in a system's metres, or its degrees, less any that it cannot hold.

    A shape with no system of its own is taken to be in that one.
    """
    geometries = np.array([shape.geometry for shape in shapes], object)
    systems = {id(shape.crs): shape.crs for shape in shapes}  # Comparing two systems is slow.
    for source in systems.values():
        is_in_it = np.array([shape.crs is source for shape in shapes])
        points = shapely.get_coordinates(geometries[is_in_it])
        if source and system and source is not system:
            try:
                transformer = pyproj.Transformer.from_crs(source.to_2d(), system.to_2d(), always_xy=True)
            except pyproj.exceptions.ProjError as error:
                raise RidgeliftError(f"it cannot be brought from {source.name} to {system.name}") from error
            points = np.column_stack(transformer.transform(*points.T))
        geometries[is_in_it] = shapely.set_coordinates(
            geometries[is_in_it], points * horizontal_axis_unit(system)
        )
    return [
        replace(shape, geometry=geometry, crs=system)
        for shape, geometry in zip(shapes, geometries, strict=True)
        if np.isfinite(geometry.bounds).all()
    ]


def transformed(geometry: Any, matrix: Floats) -> Any:
    """Return a geometry under the part of a 4 by 4 matrix that acts on X and Y."""
    return affine_transform(geometry, [*matrix[:2, :2].ravel(), *matrix[:2, 3]])


def box_in_degrees(outline: Any, crs: str | None) -> Box | None:
    """Return a box that holds an outline in survey coordinates, or None if that has no place on Earth."""
    if not (system := parse_crs(crs)) or not system.geodetic_crs:
        return None
    try:
        transformer = pyproj.Transformer.from_crs(system.to_2d(), DEGREES, always_xy=True)
        bounds = transformer.transform_bounds(*np.divide(outline.bounds, horizontal_axis_unit(system)))
    except pyproj.exceptions.ProjError:
        return None
    west, south, east, north = np.add(bounds, _BOX_MARGIN_DEGREES * np.array([-1, -1, 1, 1]))
    return (west, south, east, north) if west < east and np.isfinite(bounds).all() else None


def in_survey(shapes: list[Shape], outline: Any, name: str, crs: str | None) -> tuple[list[Shape], list[str]]:
    """Return the shapes in the terrain's survey coordinates, and notes on what had to be assumed.

    `outline`, `name` and `crs` are the terrain's. It is an error if no line or area touches it.
    """
    if system := parse_crs(crs):
        placed = projected(shapes, system)
        if not touches(placed, outline):
            raise RidgeliftError(_how_far_off(shapes, placed, outline, name, system))
        is_assumed = any(not shape.crs for shape in shapes)
        return placed, [f"The map names no coordinate system, so {system.name} is assumed"] * is_assumed
    for system in likely_systems(shapes):
        if touches(placed := projected(shapes, system), outline):
            note = f"{name} has no coordinate system, so it is taken to be in {system and system.name}"
            return placed, [note] if system else []
    placed = projected(shapes, next(likely_systems(shapes)))
    raise RidgeliftError(
        f"{name} has no coordinate system, and by its coordinates alone the map lies"
        f" {_offset_in_plan(placed, outline)} of it. Import its scan again with System set,"
        " or switch on Centre on Terrain"
    )


def centred(shapes: list[Shape], outline: Any) -> list[Shape]:
    """Return the shapes in metres, with the middle of their runs and lifts, if any, on the outline's."""
    system = next((shape.crs for shape in shapes if shape.crs), None)
    placed = projected(shapes, system and true_scale_system(system, middle_of(shapes[:1])))
    ski_shapes = [shape for shape in placed if shape.kind in ("RUN", "LIFT")]
    offset = shapely.get_coordinates(outline.envelope.centroid)[0] - middle_of(ski_shapes or placed)
    return [replace(shape, geometry=translate(shape.geometry, *offset)) for shape in placed]


def touches(shapes: list[Shape], outline: Any) -> bool:
    """Return whether any line or area lies at least partly within the outline."""
    return any(shape.geometry.length and outline.intersects(shape.geometry) for shape in shapes)


def middle_of(shapes: list[Shape]) -> Floats:
    """Return the middle of the box round the shapes."""
    return np.reshape(shapely.total_bounds([shape.geometry for shape in shapes]), (2, 2)).mean(axis=0)


def likely_systems(shapes: list[Shape]) -> Iterator[pyproj.CRS | None]:
    """Yield the systems that a terrain with none may be in: the map's own, its UTM zone, and Null Island.

    The last is where generated mountains lie when they are exported.
    """
    first = next((shape for shape in shapes if shape.crs), shapes[0])
    if not first.crs or not is_angular(first.crs):
        yield first.crs
    if first.crs and (in_degrees := projected([first], DEGREES)):
        yield true_scale_system(DEGREES, middle_of(in_degrees))
        yield pyproj.CRS(NULL_ISLAND)


def _how_far_off(
    shapes: list[Shape], placed: list[Shape], outline: Any, name: str, system: pyproj.CRS
) -> str:
    """Return a message with the distance and the direction from the terrain to the nearest shape.

    `placed` are the shapes in survey coordinates. Far from the terrain those are distorted, so the distance
    is measured on the ellipsoid wherever both have a place on it.
    """
    if not all(shape.crs for shape in shapes):
        return (
            f"it names no coordinate system, and in that of {name} it lies"
            f" {_offset_in_plan(placed, outline)} of it; set Map System"
        )
    in_units = shapely.transform(outline.boundary, lambda points: points / horizontal_axis_unit(system))
    edge = projected([replace(shapes[0], geometry=in_units, crs=system)], DEGREES)
    in_degrees = [shape.geometry for shape in projected(shapes, DEGREES) if shape.geometry.length]
    if not edge or not in_degrees:
        return f"its coordinates are no place near {name}; set Map System"
    start, end = nearest_points(edge[0].geometry, shapely.GeometryCollection(in_degrees))
    bearing, _, distance = pyproj.Geod(ellps="WGS84").inv(start.x, start.y, end.x, end.y)
    if not np.isfinite(distance):
        return f"its coordinates are no place near {name}; set Map System"
    is_swapped = any(
        shapely.transform(each, np.fliplr).intersects(edge[0].geometry.envelope) for each in in_degrees
    )
    advice = "; its latitudes and longitudes seem to be swapped" if is_swapped else ""
    return f"it misses the terrain: it lies {_offset(distance, bearing)} of {name}{advice}"


def _offset_in_plan(placed: list[Shape], outline: Any) -> str:
    """Return how far the nearest shape is from an outline in the same metres, such as "12 km north"."""
    geometries = [shape.geometry for shape in placed if shape.geometry.length]
    if not geometries:
        return "far outside"
    start, end = nearest_points(outline, shapely.GeometryCollection(geometries))
    return _offset(start.distance(end), np.degrees(np.arctan2(end.x - start.x, end.y - start.y)))


def _offset(metres: float, bearing: float) -> str:
    """Return a distance and a bearing in degrees as words, such as "12 km north-east"."""
    distance = f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:,.{int(metres < 100_000)}f} km"
    return f"{distance} {_COMPASS[round(bearing / 360 * len(_COMPASS)) % len(_COMPASS)]}"
