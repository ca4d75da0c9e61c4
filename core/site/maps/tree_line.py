"""Estimating a resort's tree line, since a map seldom has all of its forests."""

import numpy as np

from .results import DrapedMap, MapTarget

# The tree line's usual height in metres at each latitude. It is only a guide: coasts are lower.
_LATITUDES = -55, -45, -35, -25, 30, 39, 43, 47, 61, 70
_TREE_LINES = 400, 1200, 1900, 3500, 3800, 3300, 2300, 2050, 1000, 400
_UNKNOWN_FRACTION = 0.8


def wooded_fraction(target: MapTarget, draped: DrapedMap, latitude: float | None) -> float:
    """Return the fraction of a terrain below its latitude's tree line, or below its highest forest."""
    if latitude is None:
        return _UNKNOWN_FRACTION
    usual = np.interp(latitude, _LATITUDES, _TREE_LINES) - target.to_survey[2, 3]
    forests = [curve for curve in draped.curves if curve.identity.kind == "FOREST"]
    height = max([usual, *(spline[:, 2].max() for curve in forests for spline in curve.splines)])
    return float((target.ground.vertices[:, 2] <= height).mean())
