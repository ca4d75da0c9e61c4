"""Modelling a terrain's buildings, from its scans' points and its maps' footprints."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from shapely import affinity

from ...geometry.mesh import Mesh
from ...runtime import progress
from ...runtime.arrays import Floats
from ...runtime.digests import digest
from .directions import main_headings
from .fitted_roofs import fit_roof
from .plots import Plot, lay_out_plots, note_neighbors, on_ground, unreserved
from .results import STOREY_HEIGHT, Building, BuildingSources
from .roof_plans import GRID, RoofPlan, ring_edges
from .segmentation import RoofPoints, find_planes, heights_on
from .settings import BuildingSettings
from .solids import Solid, extrude
from .tags import Description
from .village_roofs import village_roof

_BAY_WIDTH = 2.6  # metres of wall, at least, for each window
_FASCIA = 0.25  # metres: the thickness of a roof at its eaves
_MIN_EAVES = 0.05  # metres. Narrower ones are left out.
_MIN_HEADROOM = 2.0  # metres from the highest ground to the eaves, unless the map gives less
_MIN_WALL_SHARE = 0.55  # of a mapped height, which the roof leaves to the walls
_WINDOW_TOP = 0.85  # of its storey


def model_buildings(sources: BuildingSources, settings: BuildingSettings) -> list[Building]:
    """Return the buildings that stand on the ground. Roofs are fitted to points where there are any."""
    with progress.stage("Finding roofs", 0.0, 0.2):
        scan = find_planes(sources.points)
    with progress.stage("Tracing outlines", 0.2, 0.4):
        plots = on_ground(lay_out_plots(sources.footprints, scan, settings.min_area), sources.grounds)
        note_neighbors(plots, 2 * settings.eaves)
        plots = unreserved(plots, sources.reserved)
    buildings = []
    with progress.stage("Modelling buildings", 0.4, 1.0):
        for number, plot in enumerate(plots):
            progress.advance(number / len(plots))
            centre = np.reshape(plot.outline.bounds, (2, 2)).mean(axis=0).round(2)
            origin = np.append(centre, (plot.lowest + plot.highest) / 2)
            outline = affinity.translate(plot.outline, *-centre)
            if solid := _solid(plot, outline, origin, scan, settings):
                buildings.append(_building(plot, outline, origin, solid))
    return buildings


def _solid(
    plot: Plot, outline: Any, origin: Floats, scan: RoofPoints, settings: BuildingSettings
) -> Solid | None:
    """Return a plot's solid, or a flat-roofed one if slivers in its roof keep that from being closed.

    The solid and the outline are measured from the origin.
    """
    with suppress(shapely.errors.GEOSException):
        if len(plot.points):
            solid = _scanned_solid(plot, outline, origin, scan, settings)
        else:
            solid = _mapped_solid(plot, outline, settings)
        if solid:
            return solid
    described = Description.of(plot.tags, outline.area, settings)
    top = described.height or described.levels * STOREY_HEIGHT
    if len(plot.points):
        top = max(np.median(scan.positions[plot.points, 2]) - origin[2], 0)
    base = plot.lowest - origin[2] - settings.foundation
    with suppress(shapely.errors.GEOSException):
        return extrude(RoofPlan(np.array([outline]), np.array([(0, 0, top)])), base)
    return None


def _scanned_solid(
    plot: Plot, outline: Any, origin: Floats, scan: RoofPoints, settings: BuildingSettings
) -> Solid | None:
    """Return the solid under a plot's points."""
    positions = scan.positions[plot.points] - origin
    planes = np.column_stack([scan.planes[:, :2], heights_on(scan.planes, origin) - origin[2]])
    plan = fit_roof(outline, positions, scan.labels[plot.points], replace(scan, planes=planes))
    base = min(plot.lowest - origin[2], _corner_heights(plan).min()) - settings.foundation
    return extrude(plan, base)


def _mapped_solid(plot: Plot, outline: Any, settings: BuildingSettings) -> Solid | None:
    """Return the solid that a plot's tags describe, from half way between its lowest and highest ground."""
    described = Description.of(plot.tags, outline.area, settings)
    walls, _ = ring_edges([outline])
    heading = main_headings(walls[:, 1] - walls[:, 0])[0]
    axes = np.array([(np.cos(heading), np.sin(heading)), (-np.sin(heading), np.cos(heading))])
    walled = shapely.transform(outline, lambda corners: corners @ axes.T)
    has_eaves = plot.is_detached and described.roof_shape != "flat" and settings.eaves >= _MIN_EAVES
    roofed = walled.buffer(settings.eaves, join_style="mitre", mitre_limit=2) if has_eaves else walled
    plan = village_roof(roofed, described.roof_shape, np.tan(np.radians(settings.roof_pitch)))

    half_fall = (plot.highest - plot.lowest) / 2
    rise = max(_corner_heights(plan).max(), GRID)
    eaves = max(described.levels * STOREY_HEIGHT + _FASCIA, half_fall + _MIN_HEADROOM)
    planes = plan.planes.copy()
    if described.height:
        wall_height = max(described.height - rise, _MIN_WALL_SHARE * described.height)
        planes *= (described.height - wall_height) / rise
        eaves = max(wall_height - half_fall, half_fall + min(wall_height, _MIN_HEADROOM))
    planes[:, 2] += eaves
    plan = RoofPlan(plan.faces, planes)
    underside = _corner_heights(plan).min() - _FASCIA
    base = min(-half_fall, underside) - settings.foundation
    solid = extrude(plan, base, (walled, underside) if has_eaves else None)
    if solid:
        for positions in (solid.vertices[:, :2], solid.walls[:, :2], solid.walls[:, 2:4]):
            positions[:] = positions @ axes
    return solid


def _corner_heights(plan: RoofPlan) -> Floats:
    corners, faces = shapely.get_coordinates(plan.faces, return_index=True)
    return heights_on(plan.planes[faces], corners)


def _building(plot: Plot, outline: Any, origin: Floats, solid: Solid) -> Building:
    """Return a building, with a whole number of window bays along each of its walls."""
    starts, spans, tops = solid.walls[:, :2], solid.walls[:, 2:4] - solid.walls[:, :2], solid.walls[:, 4]
    feet = solid.walls[:, 5]  # Windows above a lower roof begin a new count of storeys.
    lengths = np.maximum(np.hypot(*spans.T), GRID)
    corners = solid.vertices[solid.faces]
    fractions = np.einsum("fci,fi->fc", corners[..., :2] - starts[:, None], spans / lengths[:, None] ** 2)
    bays = fractions * (lengths // _BAY_WIDTH)[:, None]
    ground = plot.ground - origin
    nearest = ((solid.vertices[:, None, :2] - ground[:, :2]) ** 2).sum(axis=2).argmin(axis=1)
    building = Building(
        plot.identifier,
        plot.name,
        origin,
        Mesh(solid.vertices.astype(np.float32), solid.faces.astype(np.int32)),
        shapely.get_coordinates(outline.exterior)[:-1],
        solid.is_roof,
        np.stack([bays, (corners[..., 2] - feet[:, None]) / STOREY_HEIGHT], axis=2).astype(np.float32),
        np.floor((tops - feet) / STOREY_HEIGHT + 1 - _WINDOW_TOP).astype(np.float32),
        (solid.vertices[:, 2] - ground[nearest, 2]).astype(np.float32),
        is_scanned=len(plot.points) > 0,
    )
    return replace(building, digest=digest(building))
