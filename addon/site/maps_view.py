"""Turning a new resort's camera and light towards its slopes, as a resort's own pictures are taken."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.site.maps.results import DrapedMap
from ...core.terrain.overview import TerrainOverview
from ..scene import lighting, objects, viewport
from . import frames

_MARGIN = 0.2  # of the ski area's size, which is shown round it


def face_slopes(context: Any, terrain: Any, draped: DrapedMap) -> None:
    """Frame the runs and the lifts from the side that they mostly fall to, and light that side.

    A camera that the user has moved is left alone, and so are their own sun and world.
    """
    to_world = frames.site_to_world(terrain)
    ground = objects.vertex_sample(terrain)
    overview = TerrainOverview.of(ground, areas=np.ones(len(ground)))
    ski_curves = [curve for curve in draped.curves if curve.identity.kind in ("RUN", "LIFT")]
    if lines := [transform_points(to_world, spline) for curve in ski_curves for spline in curve.splines]:
        overview = replace(overview, downhill=_mean_downhill(lines))
        points = np.vstack(lines)
        lighting.add_camera(context, overview, points + _MARGIN * (points - points.mean(axis=0)))
    above = *ground[:, :2].mean(axis=0), ground[:, 2].max() + overview.relief
    lighting.add_light(context, overview.downhill, above)
    viewport.show_materials(context, scene_light=True)


def _mean_downhill(lines: list[Floats]) -> float:
    """Return the direction in which some lines fall, whichever way they are drawn, in radians from X."""
    steps = np.vstack([np.diff(line, axis=0) for line in lines])
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    drops = -steps[:, 2]
    return float(np.arctan2(drops @ np.sin(headings), drops @ np.cos(headings)))
