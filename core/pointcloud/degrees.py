"""Crops that are given in longitude and latitude."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyproj

from ..formats.crs import horizontal_axis_unit, parse_crs
from ..formats.settings import NULL_ISLAND, CleanSettings
from ..runtime.arrays import Floats

SettingsWithCrop = TypeVar("SettingsWithCrop", bound=CleanSettings)

_MAX_DEGREES = 360, 90
_MAX_SPAN_DEGREES = 2  # A wider crop that fits the scan as metres is taken as metres.
_POINTS_ALONG_BOX_EDGE = 16  # A parallel is a curve in most projections.


def with_crop_in_metres(settings: SettingsWithCrop, crs: str | None, positions: Floats) -> SettingsWithCrop:
    """Return the settings with a crop in degrees changed to survey metres, and otherwise as they are.

    `positions` are some of the scan's, in the survey metres of `crs`. Numbers that could be degrees are taken
    as metres only if the scan has no system, or itself lies so near to that system's origin.
    """
    outlines = [np.array(outline) for outline in settings.outlines]
    system = parse_crs(crs)
    if (
        not outlines
        or not system
        or not system.geodetic_crs
        or (np.abs(np.vstack(outlines)) > _MAX_DEGREES).any()
    ):
        return settings
    low, high = positions[:, :2].min(axis=0), positions[:, :2].max(axis=0)
    corners = np.vstack(outlines)
    fits_as_metres = (low <= corners.max(axis=0)).all() and (high >= corners.min(axis=0)).all()
    if system.equals(NULL_ISLAND) or (fits_as_metres and np.ptp(corners, axis=0).min() > _MAX_SPAN_DEGREES):
        return settings
    try:
        to_survey = pyproj.Transformer.from_crs("EPSG:4326", system.to_2d(), always_xy=True)
    except pyproj.exceptions.ProjError:  # It is on another planet.
        to_survey = pyproj.Transformer.from_crs(system.geodetic_crs, system.to_2d(), always_xy=True)
    polygons = []
    for outline in outlines:
        steps = _POINTS_ALONG_BOX_EDGE if len(outline) == 4 else 1
        ring = np.linspace(outline, np.roll(outline, -1, axis=0), steps, endpoint=False, axis=1).reshape(
            -1, 2
        )
        polygons.append(np.column_stack(to_survey.transform(*ring.T)) * horizontal_axis_unit(system))
    if not np.isfinite(np.vstack(polygons)).all():
        return settings
    return replace(settings, crop=";".join(",".join(map(str, each.ravel().tolist())) for each in polygons))


def nothing_kept_message(settings: CleanSettings, crs: str | None) -> str:
    """Return the message for a scan in this system that has no point within the crop and the classes."""
    if not settings.crop or (np.abs(np.vstack(settings.outlines)) > _MAX_DEGREES).any():
        return "no point is within the crop, which is in survey metres, and the classes"
    if crs:
        return "no point is within the crop and the classes; in degrees, it is west,south,east,north"
    return "no point is within the crop, which is in survey metres, and the classes; for degrees, set System"
