"""Choosing how a resort is dressed. Its tree line is estimated, since a map seldom has all of its forests."""

from dataclasses import replace

import numpy as np

from ...terrain.settings import LOOK_PRESETS, DressSettings
from .results import DrapedMap, MapTarget

# The tree line's usual height in metres at each latitude. It is only a guide: coasts are lower.
_LATITUDES = -55, -45, -35, -25, 30, 39, 43, 47, 61, 70
_TREE_LINES = 400, 1200, 1900, 3500, 3800, 3300, 2200, 2050, 1000, 400
_HIGH_FOREST_QUANTILE = 0.9  # Forests are often drawn roughly, and reach above their trees.
_UNKNOWN_WOODED_FRACTION = 0.8
_AREA_PER_TREE = 45.0  # m² below the tree line
_VIEWPORT_TRIANGLES = 2_000_000  # A resort's ground and structures alone use most of the usual budget.


def winter_look(
    target: MapTarget, draped: DrapedMap, latitude: float | None, max_trees: int
) -> DressSettings:
    """Return the settings of Deep Winter, with a tree line and a number of trees that suit this terrain."""
    _, winter = LOOK_PRESETS["WINTER"]
    wooded = _UNKNOWN_WOODED_FRACTION if latitude is None else _wooded_fraction(target, draped, latitude)
    wooded_area = wooded * np.ptp(target.ground.vertices[:, :2], axis=0).prod()
    return replace(
        winter,
        trees=min(max_trees, int(wooded_area / _AREA_PER_TREE)),
        tree_line=wooded,
        snow=min(winter.snow, 1 - wooded),  # No tree grows above the summer's snow line either.
        sky=False,  # The light is added afterwards, on the side that the runs face.
        budget=_VIEWPORT_TRIANGLES,
    )


def _wooded_fraction(target: MapTarget, draped: DrapedMap, latitude: float) -> float:
    """Return the fraction of a terrain below its latitude's tree line, or below its high forests."""
    height = np.interp(latitude, _LATITUDES, _TREE_LINES) - target.to_survey[2, 3]
    if rings := [
        ring for curve in draped.curves if curve.identity.kind == "FOREST" for ring in curve.splines
    ]:
        height = max(height, np.quantile(np.vstack(rings)[:, 2], _HIGH_FOREST_QUANTILE))
    return float((target.ground.vertices[:, 2] <= height).mean())
