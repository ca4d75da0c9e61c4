"""Laying map files on a terrain, as curves and the footprints of buildings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...geometry.height_field import MeshHeights
from ...runtime import progress
from ...runtime.errors import RidgeliftError, about
from ..lift.settings import LIFT_TYPES
from ..resort.regions import region_of
from . import draping, placing, tags
from .footprints import Footprint
from .overlaps import reconcile
from .results import KINDS, DrapedMap, Identity, MapCurve, MapTarget
from .selection import NOTHING_TO_IMPORT, Shape, read_shapes
from .settings import ImportSettings

_MIN_FOOTPRINT_FRACTION = 0.25  # A building is left out if less of it is on the terrain.
_MAX_CURVES = 20_000


def read_map(paths: Sequence[Path], target: MapTarget, settings: ImportSettings) -> DrapedMap:
    """Return what the files have on a terrain. It is an error if they have nothing there."""
    heights = MeshHeights(*target.ground)
    outline = draping.outline_of(target.ground, heights)
    shapely.prepare(outline)
    with progress.stage("Reading the map", 0.1, 0.7):
        shapes, credits, notes = _placed_shapes(
            paths, placing.transformed(outline, target.to_survey), target, settings
        )
    to_site = np.eye(4)
    to_site[:2, :2] = np.linalg.pinv(target.to_survey[:2, :2])
    to_site[:2, 3] = -to_site[:2, :2] @ target.to_survey[:2, 3]
    in_site = [placing.transformed(shape.geometry, to_site) for shape in shapes]
    pylons = shapely.STRtree(
        [point for shape, point in zip(shapes, in_site, strict=True) if shape.kind == "PYLON"]
    )
    curves: list[MapCurve] = []
    footprints: list[Footprint] = []
    cut_count = 0
    region = region_of(target.ground, target.to_survey, target.crs)
    with progress.stage("Laying it on the ground", 0.7, 1):
        for shape, geometry in zip(shapes, in_site, strict=True):
            if shape.kind not in KINDS or not outline.intersects(geometry):
                continue
            if shape.kind == "BUILDING":
                footprints += _footprints(shape, geometry, outline)
            elif curve := _curve(shape, geometry, outline, heights, pylons, settings):
                if shape.kind == "RUN" and region != "EUROPE":
                    curve.settings["region"] = region
                curves.append(curve)
                cut_count += shape.kind in ("RUN", "LIFT") and not outline.covers(geometry)
    with about(*paths):
        if not curves and not footprints:
            raise RidgeliftError(f"it only touches the edge of {target.name}")
        if len(curves) > _MAX_CURVES:
            raise RidgeliftError(f"it has {len(curves):,} features here, and the limit is {_MAX_CURVES:,}")
    if cut_count:
        notes.append(f"The terrain's edge cuts {cut_count} of the runs and lifts short")
    ski_count = sum(shape.kind in ("RUN", "LIFT") for shape in shapes)
    if beyond_count := ski_count - sum(curve.identity.kind in ("RUN", "LIFT") for curve in curves):
        notes.append(f"The terrain does not reach {beyond_count} of the map's runs and lifts")
    curves.sort(
        key=lambda curve: list(KINDS).index(curve.identity.kind)
    )  # Runs get the first choice of names.
    return DrapedMap(curves, *reconcile(footprints, target.footprints), credits, notes)


def _placed_shapes(
    paths: Sequence[Path], outline: Any, target: MapTarget, settings: ImportSettings
) -> tuple[list[Shape], list[str], list[str]]:
    """Return the wanted shapes in survey coordinates, their credits and notes. `outline` is the terrain's."""
    box = None if settings.centre else placing.box_in_degrees(outline, target.crs)
    for limit in dict.fromkeys((box, None)):  # The whole map is read only to say how far off it is.
        shapes, credits = read_shapes(paths, settings, limit)
        shapes = [shape for shape in shapes if settings.includes(shape.kind)]
        if any(shape.kind in KINDS for shape in shapes):
            break
    with about(*paths):
        if not any(shape.kind in KINDS for shape in shapes):
            raise RidgeliftError(NOTHING_TO_IMPORT)
        if settings.centre:
            return placing.centred(shapes, outline), credits, []
        placed, notes = placing.in_survey(shapes, outline, target.name, target.crs)
    return placed, credits, notes


def _footprints(shape: Shape, geometry: Any, outline: Any) -> list[Footprint]:
    """Return a footprint for each separate part of a building that is on the terrain."""
    polygons = draping.cut_polygons(geometry, outline)
    if sum(polygon.area for polygon in polygons) < _MIN_FOOTPRINT_FRACTION * geometry.area:
        return []
    return [
        Footprint(
            f"{shape.identifier}/{number}" if number else shape.identifier,
            shape.name,
            draping.rings_of(polygon),
            tags.footprint_tags(shape.tags),
            shape.file,
        )
        for number, polygon in enumerate(polygons)
    ]


def _curve(
    shape: Shape, geometry: Any, outline: Any, heights: MeshHeights, pylons: Any, settings: ImportSettings
) -> MapCurve | None:
    """Return a shape's curve from its geometry in the site's frame, or None if too little is left of it."""
    if shape.kind in ("ROAD", "STREAM") and geometry.length < draping.MIN_LENGTH:
        return None
    own_settings = tags.settings_for(shape.tags, shape.kind, settings.run_width)
    if shape.is_area:
        rings = [ring for each in draping.cut_polygons(geometry, outline) for ring in draping.rings_of(each)]
        splines = [draping.on_ground(ring, heights)[:-1] for ring in rings]
    elif shape.kind == "LIFT":
        lifts = [draping.lift_points(plan, pylons) for plan in draping.cut_lines(geometry, outline)]
        splines = [np.column_stack([plan, heights(*plan.T)]) for plan, _ in lifts]
        own_settings["towers_at_points"] = any(has_towers for _, has_towers in lifts)
    else:
        splines = [draping.on_ground(plan, heights) for plan in draping.cut_lines(geometry, outline)]
    splines = [spline[np.isfinite(spline[:, 2])] for spline in splines]
    if not (splines := [spline for spline in splines if len(spline) > 1]):
        return None
    middle = tuple(shapely.get_coordinates(shape.geometry.centroid)[0].tolist())
    identity = Identity(shape.identifier, shape.kind, shape.name, shape.file, middle, shape.geometry.length)
    label = shape.name or LIFT_TYPES.get(own_settings.get("lift_type", "")) or KINDS[shape.kind].title()
    if shape.kind == "LINE" and not shape.name and not shape.identifier.startswith(("way", "relation")):
        label = Path(shape.file).stem
    return MapCurve(identity, label, splines, shape.is_area, own_settings)
