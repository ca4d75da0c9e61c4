"""The settings for reading, cleaning and drawing a scan, and the kinds of file that can be read.

Survey metres are east, north and up in the scan's projected coordinate system.
"""

import math
import re
from dataclasses import dataclass

from ..runtime.errors import RidgeliftError
from ..runtime.settings import Settings, setting

# The module of this package that reads each kind of file, with the endings of that kind.
READERS = {
    "las": (".las", ".laz"),
    "ply_pcd": (".ply", ".pcd"),
    "e57": (".e57",),
    "text": (".xyz", ".csv", ".tsv", ".txt", ".pts", ".asc"),
    "dem": (".tif", ".tiff", ".hgt"),
}
SUFFIXES = tuple(suffix for suffixes in READERS.values() for suffix in suffixes)
PHOTO_SUFFIXES = ".tif", ".tiff", ".jp2", ".jpg", ".jpeg", ".png"
MAP_SUFFIXES = ".osm", ".pbf", ".geojson", ".json", ".kml", ".kmz", ".gpx", ".shp", ".gpkg", ".zip", ".xml"
METRES_PER_UNIT = {"METRES": 1.0, "FEET": 0.3048, "US_FEET": 1200 / 3937}
_UNITS = {"AUTO": "From File", "METRES": "Metres", "FEET": "Feet", "US_FEET": "US Survey Feet"}
# The system of generated terrain, which has no real location: metres from latitude and longitude 0.
NULL_ISLAND = "+proj=tmerc +datum=WGS84 +units=m"
SAME_SITE_METRES = 100_000  # metres within which two scans belong in one scene


@dataclass(frozen=True)
class SurveyOrigin:
    """Where a scene lies on the map, so that more files can be read into it."""

    origin: tuple[float, ...]  # the survey coordinates of the world's origin, in metres
    crs: str | None  # WKT
    height_unit: float | None = None  # metres in the unit of the heights in the scene's first file


class FileSettings(Settings):
    """How to interpret a file. These outrank what the file itself declares."""

    units: str = setting(
        "AUTO",
        "Units",
        "The unit of the file's coordinates, for files that declare none or the wrong one",
        choices=_UNITS,
    )
    height_units: str = setting(
        "AUTO",
        "Height Units",
        "The unit of the file's heights, if it is not that of X and Y or is declared wrongly",
        choices=_UNITS,
    )
    crs: str = setting(
        "", "System", "The file's coordinate system, such as EPSG:2154, if it declares none or the wrong one"
    )
    columns: str = setting("", "Columns", "The names of a text file's columns, in order, such as id,y,x,z")
    up: str = setting(
        "AUTO",
        "Up Axis",
        "The file's axis that points up. Automatic takes Z, and refuses a scan that seems to lie on its side",
        choices={"AUTO": "Automatic", "Z": "Z", "Y": "Y", "Y_DOWN": "Minus Y"},
    )
    keep_heights: bool = setting(
        False, "Keep All Heights", "Treat spikes, and values that seem to stand for no data, as ground"
    )


class CleanSettings(Settings):
    """Which of a scan's points to keep."""

    crop: str = setting(
        "",
        "Crop",
        "A box to keep, as west,south,east,north in survey metres or in degrees."
        " Three or more X,Y pairs give a polygon",
    )
    classes: str = setting(
        "", "Classes", "The point classes to keep, such as 2,9. Leave it empty to keep all"
    )
    spacing: float = setting(
        0.0,
        "Spacing",
        "Thin the points so that no two are closer than this. 0 keeps all",
        maximum=1000,
        unit="m",
    )
    outliers: bool = setting(False, "Remove Outliers", "Remove isolated points that lie off any surface")

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.outlines, self.kept_classes  # Parsing them raises an error for a bad value.

    @property
    def outlines(self) -> list[list[tuple[float, float]]]:
        """The corners of the crop's polygons. Semicolons separate them, and one in another is a hole."""
        polygons = []
        for part in filter(str.strip, self.crop.split(";")):
            numbers = _numbers_in(part, "Crop")
            xs, ys = numbers[::2], numbers[1::2]
            if len(xs) != len(ys) or len(set(xs)) < 2 or len(set(ys)) < 2:
                raise RidgeliftError(f"Crop must be west,south,east,north or an outline, not {part[:60]!r}")
            corners = list(zip(xs, ys, strict=True))
            if len(corners) == 2:
                (west, south), (east, north) = corners
                corners = [(west, south), (east, south), (east, north), (west, north)]
            polygons.append(corners)
        return polygons

    @property
    def kept_classes(self) -> list[int]:
        """The numbers of the ASPRS classes to keep. An empty list stands for all."""
        numbers = _numbers_in(self.classes, "Classes")
        if any(number % 1 or not 0 <= number <= 255 for number in numbers):
            raise RidgeliftError(f"Classes must be whole numbers from 0 to 255, not {self.classes!r}")
        return [int(number) for number in numbers]


class ScanSettings(CleanSettings, FileSettings):
    """All the settings for reading a scan."""


def _numbers_in(text: str, label: str) -> list[float]:
    """Return the numbers in a setting's text, or raise an error that names the setting by its label."""
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;]+", text)]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise RidgeliftError(f"{label} must be numbers with commas between them, not {text[:60]!r}")
    return numbers


class DisplaySettings(Settings):
    """How a scan's points are drawn in the viewport."""

    colour_by: str = setting(
        "AUTO",
        "Colour By",
        "What the points' colours show. Automatic uses RGB if the scan has it, and otherwise height",
        choices={
            "AUTO": "Automatic",
            "RGB": "RGB",
            "HEIGHT": "Height",
            "INTENSITY": "Intensity",
            "CLASS": "Class",
        },
    )
    display_budget: int = setting(
        1_000_000,
        "Points Drawn",
        "The largest number of points to draw. The terrain is always built from all of them",
        minimum=1000,
        maximum=100_000_000,
    )
