"""The colours and symbols by which each part of the world grades its runs, from OpenStreetMap's wiki."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyproj
import shapely

from ...formats.crs import horizontal_axis_unit, parse_crs
from ...formats.settings import NULL_ISLAND
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats

GREEN, BLUE, RED, BLACK, ORANGE = "#00843a", "#0b58c4", "#d8141e", "#111111", "#e86a00"


@dataclass(frozen=True)
class Sign:
    """How a grade is shown."""

    color: str
    symbol: str  # "circle", "square", "diamond", "double diamond" or "oval"
    meaning: str


@dataclass(frozen=True)
class Region:
    """The conventions of one part of the world."""

    signs: Mapping[str, Sign]  # by difficulty, from the easiest
    lift_color: str  # It is one that no run has.


def _region(lift_color: str, *signs: Sign) -> Region:
    """Return the region that has these signs for novice, easy, intermediate, advanced and expert runs."""
    difficulties = "NOVICE", "EASY", "INTERMEDIATE", "ADVANCED", "EXPERT", "FREERIDE"
    freeride = Sign(ORANGE, "oval", "Freeride")
    return Region(dict(zip(difficulties, (*signs, freeride), strict=True)), lift_color)


REGIONS = {
    "EUROPE": _region(
        "#5b2182",
        Sign(GREEN, "circle", "Beginner"),
        Sign(BLUE, "circle", "Easy"),
        Sign(RED, "circle", "Intermediate"),
        *[Sign(BLACK, "circle", "Difficult")] * 2,
    ),
    "NORTH_AMERICA": _region(
        "#b5122b",
        *[Sign(GREEN, "circle", "Easier")] * 2,
        Sign(BLUE, "square", "More difficult"),
        Sign(BLACK, "diamond", "Most difficult"),
        Sign(BLACK, "double diamond", "Experts only"),
    ),
    "JAPAN": _region(
        "#5b2182",
        *[Sign(GREEN, "circle", "Beginner")] * 2,
        Sign(RED, "circle", "Intermediate"),
        *[Sign(BLACK, "circle", "Advanced")] * 2,
    ),
}
_AREAS = (  # in degrees of longitude and latitude
    ("NORTH_AMERICA", shapely.box(-170, 13, -50, 75)),
    ("NORTH_AMERICA", shapely.box(110, -50, 180, -9)),  # Australia and New Zealand
    ("JAPAN", shapely.Polygon([(128, 30), (129, 34), (139, 42), (141, 45.7), (146, 44.5), (143, 30)])),
)


def region_at(longitude: float, latitude: float) -> str:
    """Return the key in `REGIONS` for a place. The rest of the world signs its runs as Europe does."""
    return next((name for name, area in _AREAS if shapely.contains_xy(area, longitude, latitude)), "EUROPE")


def region_of(ground: Mesh, to_survey: Floats | None, crs: str | None) -> str:
    """Return the key in `REGIONS` for a terrain. One that is nowhere on the globe is signed as in Europe."""
    system = parse_crs(crs)
    if not system or to_survey is None or crs == NULL_ISLAND:
        return "EUROPE"
    position = to_survey[:2] @ (*ground.vertices.mean(axis=0), 1)
    try:
        to_degrees = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:  # It is a local grid.
        return "EUROPE"
    return region_at(*to_degrees.transform(*position / horizontal_axis_unit(system)))
