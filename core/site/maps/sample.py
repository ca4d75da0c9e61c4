"""A made-up ski resort, as the two files that a user would have: an elevation model and a map.

Positions are metres east and north of the model's south-west corner.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely
from scipy.interpolate import make_interp_spline
from shapely import affinity

from ...formats.geotiff import write_geotiff
from ...formats.maps.features import WGS_84
from ...pointcloud.synthetic import SOUTH_WEST_CORNER, Survey
from ...runtime.arrays import Floats
from ...runtime.files import replacing

_CRS = "EPSG:32632"
_SIZE = 2400.0
_CELL_SIZE = 30.0
_VALLEY_HEIGHT = 1560.0
_VALLEY_NORTH = 430.0  # The mountain rises from here, and the ridges fade in over `_FOOT_WIDTH`.
_FOOT_WIDTH = 700.0
_KNOLLS_NORTH, _KNOLL_RISE = 285.0, 55.0  # They rise southwards from here, except in a bay round the lake.
_BAY_EAST, _BAY_WIDTH, _BAY_DEPTH = 770.0, 260.0, 170.0
_SUMMIT_ROUNDNESS = 1.5  # 1 gives a cone, and 2 a dome.
_RIDGE_FRACTION = 1.1  # of the height of the synthetic survey's ridges
# Each summit's east, north, height over the valley, and width.
_SUMMITS = (1150, 1950, 680, 720), (1950, 1650, 280, 380), (400, 1750, 230, 330)
_POINT_SPACING = 30.0  # along a run

# Each run's name, difficulty and waypoints.
_RUNS = (
    ("Panorama", "easy", [(1150, 1830), (800, 1720), (560, 1400), (660, 1050), (860, 720), (1120, 520)]),
    ("Ibex", "advanced", [(1150, 1830), (1060, 1560), (1090, 1280), (1010, 980), (860, 720)]),
    ("Chamois", "intermediate", [(1150, 1830), (1330, 1600), (1290, 1280), (1380, 950), (1220, 530)]),
    ("Marmot", "intermediate", [(800, 1720), (870, 1420), (800, 1200), (660, 1050)]),
    ("High Road", "easy", [(1150, 1830), (1450, 1790), (1680, 1660), (1820, 1520)]),
    ("Larch", "intermediate", [(1820, 1520), (1880, 1220), (1740, 930), (1500, 600)]),
    ("Eagle", "expert", [(1820, 1520), (1620, 1330), (1530, 1100), (1380, 950)]),
    ("Village", "novice", [(1500, 600), (1370, 545), (1220, 530)]),
)
# Each lift's name, type, seats, and bottom and top stations.
_LIFTS = (
    ("Summit Gondola", "gondola", 8, [(1170, 490), (1195, 1860)]),
    ("Larch Chair", "chair_lift", 4, [(1480, 640), (1790, 1550)]),
    ("Marmot T-Bar", "t-bar", 2, [(700, 1020), (690, 1660)]),
)
_ROAD = [(0, 430), (500, 370), (1000, 400), (1500, 390), (1950, 450), (2400, 400)]
_SHORE = [(760, 335), (880, 320), (915, 250), (830, 225), (750, 190), (640, 230), (660, 305), (760, 335)]
# Each house's east and north, its length and width, its turn in degrees, and its levels. The village has
# grown round a square by the gondola, with hotels on the road, chalets behind them and barns further out.
_HOUSES = (
    (1128, 420, 24, 14, 4, 4), (1213, 419, 22, 13, -5, 4), (1118, 376, 19, 12, 8, 3),
    (1146, 378, 15, 11, 88, 3), (1176, 374, 26, 14, -3, 4), (1207, 377, 14, 11, 95, 3),
    (1233, 373, 17, 12, -9, 3), (1096, 422, 14, 11, 97, 3), (1070, 419, 12, 10, 80, 2),
    (1088, 379, 13, 10, 100, 2), (1060, 375, 15, 10, 14, 2), (1243, 417, 14, 11, 82, 3),
    (1269, 421, 13, 10, 101, 2), (1262, 372, 12, 10, 76, 2), (1290, 369, 16, 11, -12, 3),
    (1303, 414, 18, 12, -7, 3), (1036, 424, 11, 9, 108, 2), (1022, 377, 12, 9, 66, 2),
    (981, 372, 8, 5, 25, 1), (1338, 412, 12, 10, 72, 2), (1326, 364, 11, 9, 104, 2),
    (1384, 410, 13, 9, 12, 2), (1402, 360, 9, 6, -20, 1), (1452, 414, 11, 9, 84, 2),
    (1108, 347, 12, 10, 72, 2), (1137, 345, 13, 9, 18, 2), (1166, 340, 12, 10, 104, 3),
    (1199, 346, 14, 10, -16, 2), (1228, 339, 11, 9, 64, 2), (1152, 312, 11, 9, 40, 2),
    (1186, 306, 8, 5, 110, 1), (1266, 335, 12, 9, 28, 2), (1074, 339, 7, 5, -30, 1),
    (1106, 450, 12, 10, 78, 2), (1078, 452, 10, 8, 112, 2), (1256, 450, 12, 9, 96, 2),
)  # fmt: skip


def write_sample_map(elevation_path: Path, map_path: Path) -> None:
    """Write the resort's elevation model as a GeoTIFF, and its map as GeoJSON with OpenStreetMap's tags."""
    east, north = np.meshgrid(*[np.arange(0, _SIZE + 1, _CELL_SIZE)] * 2)
    with replacing(elevation_path) as draft:
        write_geotiff(draft, _heights(east, north), np.array(SOUTH_WEST_CORNER), np.full(2, _CELL_SIZE), _CRS)
    to_degrees = pyproj.Transformer.from_crs(_CRS, WGS_84, always_xy=True)

    def in_degrees(points: Floats) -> Floats:
        return np.column_stack(to_degrees.transform(*(points + SOUTH_WEST_CORNER).T))

    features = [
        {
            "type": "Feature",
            "properties": tags,
            "geometry": shapely.transform(shape, in_degrees).__geo_interface__,
        }
        for shape, tags in _features()
    ]
    document = {"type": "FeatureCollection", "attribution": "A made-up map", "features": features}
    with replacing(map_path) as draft:
        draft.write_text(json.dumps(document), encoding="utf-8")


def _heights(east: Floats, north: Floats) -> Floats:
    """Return the ground: three summits with ridges on them, above a level valley with knolls beyond it."""
    summits = sum(
        rise * np.exp(-((np.hypot(east - x, north - y) / width) ** _SUMMIT_ROUNDNESS))
        for x, y, rise, width in _SUMMITS
    )
    ridges = Survey(seed=2).true_height(east + SOUTH_WEST_CORNER[0], north + SOUTH_WEST_CORNER[1])
    upland = np.clip((north - _VALLEY_NORTH) / _FOOT_WIDTH, 0, 1)
    ridges = _RIDGE_FRACTION * (ridges - ridges.min())
    foot = _KNOLLS_NORTH - _BAY_DEPTH * np.exp(-(((east - _BAY_EAST) / _BAY_WIDTH) ** 2))
    knolls = np.clip((foot - north) / _FOOT_WIDTH, 0, 1) * (ridges + _KNOLL_RISE * (1.6 + np.sin(east / 70)))
    return _VALLEY_HEIGHT + upland * (2 - upland) * (summits + ridges) + knolls


def _features() -> list[tuple[Any, dict[str, Any]]]:
    """Return the shape and the tags of each feature."""
    features: list[tuple[Any, dict[str, Any]]] = [
        (_through(points), {"name": name, "piste:type": "downhill", "piste:difficulty": grade, "width": 40})
        for name, grade, points in _RUNS
    ]
    features += [
        (shapely.LineString(ends), {"name": name, "aerialway": lift_type, "aerialway:occupancy": seats})
        for name, lift_type, seats, ends in _LIFTS
    ]
    lake = shapely.Polygon(_through(_SHORE).coords)
    features.append((lake, {"name": "Mirror Lake", "natural": "water"}))
    features.append((_through(_ROAD), {"name": "Valley Road", "highway": "secondary"}))
    for east, north, length, width, turn, levels in _HOUSES:
        house = shapely.box(east - length / 2, north - width / 2, east + length / 2, north + width / 2)
        features.append((affinity.rotate(house, turn), {"building": "yes", "building:levels": levels}))
    return features


def _through(waypoints: list[tuple[int, int]]) -> Any:
    """Return a smooth line through some points."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(waypoints, axis=0), axis=1)))
    spline = make_interp_spline(along, waypoints, k=2)
    return shapely.LineString(spline(np.linspace(0, along[-1], int(along[-1] / _POINT_SPACING))))
