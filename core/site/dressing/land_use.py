"""Outlines of the ground that undergrowth keeps off: verges, stream beds, and what is built on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ...runtime.arrays import Floats
from ..cache import cached
from ..earthworks.grading import Works
from ..lift.layout import LiftLine
from ..resort.areas import Area, Clearing
from ..resort.strips import Strip
from ..undergrowth.layers import BARE, MOWN, STONY

_VERGE = 5.0  # metres beside a piste, a road or a lift, where only turf grows
_STREAM_BANK = 0.9  # metres of stones beside a stream
_STATION_RADIUS = 9.0  # metres
_TOLERANCE = 0.4  # metres, to which an outline is simplified
_ARC_SEGMENTS = 3  # in a quarter of a circle


def land_uses(works: Sequence[Works], streams: Sequence[Strip]) -> list[Floats]:
    """Return open rings of points round these works and streams. Their Z is `MOWN`, `STONY` or `BARE`."""
    rings = [ring for each in works for ring in _rings_round(each)]
    return rings + [ring for stream in streams for ring in _bed_of(stream)]


@cached
def _rings_round(works: Works) -> list[Floats]:
    if isinstance(works, Strip):
        return _rings(shapely.LineString(works.centres[:, :2]), works.half_width + _VERGE, MOWN)
    if isinstance(works, Area):
        return _rings(shapely.MultiPolygon(list(map(shapely.Polygon, works.rings))), _VERGE, MOWN)
    if isinstance(works, LiftLine):
        line = _rings(shapely.LineString(works.points), works.design.gauge / 2 + _VERGE, MOWN)
        return line + _rings(shapely.MultiPoint(works.points[[0, -1]]), _STATION_RADIUS, BARE)
    if isinstance(works, Clearing):
        footprints = shapely.MultiPolygon(list(map(shapely.Polygon, works.rings)))
        return _rings(footprints, works.clearing, MOWN) + _rings(footprints, 0, BARE)
    return []


@cached
def _bed_of(stream: Strip) -> list[Floats]:
    return _rings(shapely.LineString(stream.centres[:, :2]), stream.half_width + _STREAM_BANK, STONY)


def _rings(shapes: Any, margin: float, use: int) -> list[Floats]:
    """Return the outer rings of some shapes, each widened by a margin, at the height that marks their use."""
    areas = shapely.buffer(shapely.get_parts(shapes), margin, quad_segs=_ARC_SEGMENTS)
    outlines = shapely.get_exterior_ring(shapely.get_parts(shapely.simplify(areas, _TOLERANCE)))
    rings = (shapely.get_coordinates(outline)[:-1] for outline in outlines)
    return [np.column_stack([ring, np.full(len(ring), use)]) for ring in rings if len(ring)]
