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
_HOUSE_EASTS = range(980, 1520, 45)
_HOUSE_NORTHS = 325, 360, 432
_HOUSE_SIZES = (10, 9), (24, 15)  # the smallest and the largest
_HOUSE_SCATTER = 7.0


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
    """Return the ground: three summits with ridges on them, above a level valley."""
    summits = sum(
        rise * np.exp(-((np.hypot(east - x, north - y) / width) ** _SUMMIT_ROUNDNESS))
        for x, y, rise, width in _SUMMITS
    )
    ridges = Survey(seed=2).true_height(east + SOUTH_WEST_CORNER[0], north + SOUTH_WEST_CORNER[1])
    upland = np.clip((north - _VALLEY_NORTH) / _FOOT_WIDTH, 0, 1)
    return _VALLEY_HEIGHT + upland * (2 - upland) * (summits + _RIDGE_FRACTION * (ridges - ridges.min()))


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
    random = np.random.default_rng(0)
    for north in _HOUSE_NORTHS:
        for east in _HOUSE_EASTS:
            middle = np.add((east, north), random.uniform(-_HOUSE_SCATTER, _HOUSE_SCATTER, 2))
            half_size = random.uniform(*_HOUSE_SIZES) / 2
            house = shapely.box(*(middle - half_size), *(middle + half_size))
            features.append((house, {"building": "yes", "building:levels": int(random.integers(2, 5))}))
    return features


def _through(waypoints: list[tuple[int, int]]) -> Any:
    """Return a smooth line through some points."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(waypoints, axis=0), axis=1)))
    spline = make_interp_spline(along, waypoints, k=2)
    return shapely.LineString(spline(np.linspace(0, along[-1], int(along[-1] / _POINT_SPACING))))
