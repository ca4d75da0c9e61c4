"""What a user can choose when a scan is read."""

import math
import re
from dataclasses import dataclass

from ..runtime.errors import RidgeliftError
from ..runtime.settings import Settings, setting

# The module that reads each kind of file.
READERS = {
    "las": (".las", ".laz"),
    "ply_pcd": (".ply", ".pcd"),
    "e57": (".e57",),
    "text": (".xyz", ".csv", ".tsv", ".txt", ".pts", ".asc"),
    "dem": (".tif", ".tiff", ".hgt"),
}
SUFFIXES = tuple(suffix for suffixes in READERS.values() for suffix in suffixes)
PHOTOS = ".tif", ".tiff", ".jp2", ".jpg", ".jpeg", ".png"
METRES_PER_UNIT = {"METRES": 1.0, "FEET": 0.3048, "US_FEET": 1200 / 3937}
_UNITS = {"AUTO": "From File", "METRES": "Metres", "FEET": "Feet", "US_FEET": "US Survey Feet"}
# A made-up range is nowhere, so it is put in metres about latitude and longitude 0.
NULL_ISLAND = "+proj=tmerc +datum=WGS84 +units=m"
SAME_SITE = 100_000  # metres within which two scans belong in one scene


@dataclass(frozen=True)
class SurveyOrigin:
    """Where a scene lies, for reading more files into it."""

    origin: tuple[float, ...]  # the survey coordinates of the world's origin, in metres
    crs: str | None  # WKT
    height_unit: float | None = None  # metres in that of the scene's first file


class FileSettings(Settings):
    units: str = setting(
        "AUTO",
        "Units",
        "The unit of the file's coordinates, for files that declare none or the wrong one",
        choices=_UNITS,
    )
    height_units: str = setting("AUTO", "Height Units", "The same for heights alone", choices=_UNITS)
    crs: str = setting(
        "", "System", "The file's coordinate system, such as EPSG:2154, if it declares none or the wrong one"
    )
    columns: str = setting("", "Columns", "Names for those of a text file, such as id,y,x,z")
    up: str = setting(
        "AUTO",
        "Up Axis",
        "The file's axis that points up. Automatic takes Z, and asks if a scan seems to lie on its side",
        choices={"AUTO": "Automatic", "Z": "Z", "Y": "Y", "Y_DOWN": "Minus Y"},
    )
    keep_heights: bool = setting(
        False, "Keep All Heights", "Take even spikes, and values that seem to stand for no data, as ground"
    )


class CleanSettings(Settings):
    crop: str = setting(
        "",
        "Crop",
        "A box to keep, as west,south,east,north in survey metres. More pairs of X and Y are an outline",
    )
    classes: str = setting("", "Classes", "The only ones to keep, such as 2,9")
    spacing: float = setting(
        0.0, "Spacing", "Thin the points so that no two are nearer. 0 keeps all", maximum=1000, unit="m"
    )
    outliers: bool = setting(False, "Remove Outliers", "Drop points that lie alone, off any surface")

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.outlines, self.kept_classes

    @property
    def outlines(self) -> list[list[tuple[float, float]]]:
        """Semicolons part several. One inside another is a hole."""
        found = []
        for part in filter(str.strip, self.crop.split(";")):
            numbers = _numbers_in(part, "Crop")
            corners = list(zip(numbers[::2], numbers[1::2], strict=False))
            if len(numbers) % 2 or min(len(set(numbers[::2])), len(set(numbers[1::2]))) < 2:
                raise RidgeliftError(f"Crop must be west,south,east,north or an outline, not {part[:60]!r}")
            (west, south), (east, north), *more = corners
            found.append(corners if more else [(west, south), (east, south), (east, north), (west, north)])
        return found

    @property
    def kept_classes(self) -> list[int]:
        numbers = _numbers_in(self.classes, "Classes")
        if any(number % 1 or not 0 <= number <= 255 for number in numbers):
            raise RidgeliftError(f"Classes must be whole numbers from 0 to 255, not {self.classes!r}")
        return [int(number) for number in numbers]


class ScanSettings(CleanSettings, FileSettings):
    pass


def _numbers_in(text: str, label: str) -> list[float]:
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;]+", text)]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise RidgeliftError(f"{label} must be numbers with commas between them, not {text[:60]!r}")
    return numbers


class DisplaySettings(Settings):
    colour_by: str = setting(
        "AUTO",
        "Colour By",
        "What the points' colour shows. Automatic is RGB where the scan has it, else height",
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
        "The most points to draw. The terrain is always built from all of them",
        minimum=1000,
        maximum=100_000_000,
    )
