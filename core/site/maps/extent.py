"""Taking a crop from a map: the box round one ski area, or else round all that the map has.

*Survey* coordinates are the elevation model's eastings and northings, in metres.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...formats.settings import ScanSettings, SurveyOrigin
from ...pointcloud.reading import ScanReader
from ...runtime import progress
from ...runtime.errors import RidgeliftError, about
from . import placing, ski_areas
from .results import KINDS, MapExtent
from .selection import NOTHING_TO_IMPORT, Shape, read_shapes
from .settings import AreaSettings, ImportSettings

_HULL_POINTS = 5000  # of each batch, which are enough to find where a scan lies


def terrain_for_map(
    map_paths: Sequence[Path],
    importing: ImportSettings,
    choice: AreaSettings,
    scan_paths: Sequence[Path],
    reading: ScanSettings,
    survey: SurveyOrigin | None,
) -> MapExtent:
    """Return the part of an elevation model or a scan that the terrain for a map is to be built from.

    `survey` is where the scene lies, if it has a place already. It is an error if the map misses the model.
    """
    with progress.stage("Reading the map", 0, 0.5):
        shapes = _shapes_that_matter(map_paths, importing)
    with progress.stage("", 0.5, 1):
        hull, crs = _hull_of(ScanReader(scan_paths, replace(reading, crop=""), survey))
    with about(*map_paths):
        placed, _ = placing.in_survey(shapes, hull, scan_paths[0].name, crs)
        # Far from the model its projection is distorted, so only what it reaches is clustered.
        reach = hull.buffer(choice.margin)
        placed = [shape for shape in placed if reach.intersects(shape.geometry)]
        clusters = [each for each in ski_areas.find_clusters(placed) if hull.intersects(each.geometry)]
        name, notes = map_paths[0].name.partition(".")[0], []
        wanted = shapely.GeometryCollection([shape.geometry for shape in placed if shape.kind in KINDS])
        if clusters:
            chosen = ski_areas.choose(clusters, choice.area) if choice.area.strip() else clusters[0]
            wanted = chosen.geometry
            name = chosen.area.name if len(clusters) > 1 or chosen.names[1] else name
            if len(clusters) > 1 and not choice.area.strip():
                others = ski_areas.listed(clusters[1:])
                notes.append(f"The largest ski area is taken, {chosen.area.label}. Set Ski Area for {others}")
    bounds = np.add(wanted.bounds, choice.margin * np.array([-1, -1, 1, 1])).round()
    box = placing.box_in_degrees(wanted, crs)
    latitude = float(box[1] + box[3]) / 2 if box else None
    return MapExtent(
        ",".join(map(str, bounds.tolist())), name, latitude, [each.area for each in clusters], notes
    )


def _shapes_that_matter(paths: Sequence[Path], settings: ImportSettings) -> list[Shape]:
    """Return the map's runs, lifts and places, or all of its shapes if it has no runs or lifts."""
    shapes, _ = read_shapes(paths, settings, is_ski_only=True)
    if not any(shape.kind in ("RUN", "LIFT") for shape in shapes):
        shapes, _ = read_shapes(paths, settings)
    if not any(shape.kind in KINDS for shape in shapes):
        with about(*paths):
            raise RidgeliftError(NOTHING_TO_IMPORT)
    return shapes


def _hull_of(reader: ScanReader) -> tuple[Any, str | None]:
    """Return the convex hull of a sample of the files' points in survey coordinates, and their system."""
    corners = []
    for _, batch in reader.batches():
        plan = batch.positions[:, :2]
        extremes = np.concatenate([plan.argmin(axis=0), plan.argmax(axis=0)])
        sample = np.vstack([plan[extremes], plan[:: len(plan) // _HULL_POINTS + 1]])
        corners.append(shapely.multipoints(sample).convex_hull)
    return shapely.GeometryCollection(corners).convex_hull, reader.crs
