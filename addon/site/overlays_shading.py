"""Deciding what an overlay shows: its classes, its contours, and its site's north and sea level."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.errors import RidgeliftError
from ...core.site.sun import legends
from ...core.site.sun.legends import Legend
from ...core.site.sun.settings import OverlaySettings
from ..scene import coordinates, records
from ..terrain import landscapes
from . import frames, sun

_MIN_INTERVAL = 0.01  # metres


@dataclass(frozen=True)
class Shading:
    """All that decides an overlay's material, apart from the image of its hours of sun."""

    kind: str  # one of OVERLAYS
    legend: Legend
    compass: list[list[float]]  # the X and Y of east and of north in the site's frame, for the aspect
    height_row: tuple[float, ...]  # its dot product with (X, Y, Z, 1) is the height above sea level
    interval: float  # metres between contours, or 0 for none
    width: float  # of the terrain, in metres
    units_per_metre: float
    opacity: float


def shading_of(scene: Any, record: Any, settings: OverlaySettings) -> Shading:
    """Return what the material of the overlay with this record should show."""
    terrain, kind = record["terrain"], record["overlay"]
    corners = transform_points(frames.to_site(terrain), np.array(terrain.bound_box))
    height_row = sun.survey_position_of(scene, terrain).to_survey[2]
    if (landscape := landscapes.record_of(terrain)).get("is_range"):
        height_row = height_row + np.array([0, 0, 0, landscape["datum"] * landscape["scale"]])
    heights = corners @ height_row[:3] + height_row[3]
    if not np.isfinite(heights).all():
        raise RidgeliftError(f"{terrain.name}: some of its coordinates are not numbers")
    interval = max(settings.interval or legends.contour_interval(np.ptp(heights)), _MIN_INTERVAL)
    if kind == "SUN_HOURS":
        if not record.get("hours"):
            raise RidgeliftError("the image of its hours of sun has been deleted")
        hours = records.read(record["hours"])
        legend = legends.hours_legend(hours["day"], hours["daylight"])
    elif kind == "CONTOURS":
        legend = legends.height_legend(heights.min(), heights.max(), interval)
    else:
        legend = legends.slope_legend() if kind == "SLOPE" else legends.aspect_legend()
    has_lines = settings.with_contours or kind == "CONTOURS"
    if has_lines:
        legend = replace(legend, extras=[*legend.extras, legends.contour_row(interval)])
    return Shading(
        kind,
        legend,
        np.reshape(record.get("compass", ()), (-1, 2)).tolist(),
        tuple(height_row.tolist()),
        interval if has_lines else 0,
        width=round(np.ptp(corners[:, :2], axis=0).max()) or 1,
        units_per_metre=coordinates.units_per_metre(scene),
        opacity=settings.opacity,
    )
