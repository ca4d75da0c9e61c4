"""What a user can choose about a range, and about erosion."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...runtime.arrays import Floats
from ...runtime.settings import Settings, setting
from ..settings import MOST_FACES
from .ranges import RANGES, Range

EXPORTS = ".glb", ".tif", ".tiff", ".png"
DIRECTIONS = {
    "where": "A picture that is white where mountains go, and black for lowland",
    "height": "A picture that is brighter where they are higher",
    "ridge": "A curve that the main ridge follows",
    "like": "A terrain whose own peaks are measured, in place of the preset",
    "around": "A terrain or a ski hill that the range is made round, and joined to",
}


class RangeSettings(Settings):
    range: str = setting(
        "ALPS_MONTBLANC",
        "Range",
        "The real range whose peaks it has the statistics of",
        choices={name: each.label for name, each in RANGES.items()},
    )
    size: float = setting(16_000.0, "Size", "Along each side", minimum=2000, maximum=200_000, unit="m")
    resolution: int = setting(2049, "Resolution", "Heights along each side", minimum=33, maximum=8193)
    seed: int = setting(0, "Seed", "The same seed gives the same range", maximum=2**31 - 1)
    coast: str = setting(
        "NONE",
        "Coast",
        "Where the sea is",
        choices={"NONE": "None", "ISLAND": "One Island", "ISLANDS": "Islands"},
    )
    lakes: float = setting(
        1.0, "Lakes", "A factor on the number that the range's ice would leave", maximum=10
    )


class OutputSettings(Settings):
    scale: float = setting(
        1.0, "World Scale", "At 0.1, a range of 41 km is 4.1 km across", minimum=0.0001, maximum=1
    )
    faces: int = setting(400_000, "Faces", "Of the finest level of detail", minimum=2000, maximum=MOST_FACES)
    tiles: int = setting(
        4, "Tiles", "Along each side. Each is exported at three levels of detail", minimum=1, maximum=16
    )


class ErosionSettings(Settings):
    strength: float = setting(1.0, "Strength", "How deep the gullies are cut", maximum=10)
    talus: float = setting(50.0, "Steepest", "Slopes beyond this give way", minimum=10, maximum=89, unit="°")
    detail: int = setting(1025, "Resolution", "Heights along its longer side", minimum=65, maximum=4097)
    seed: int = setting(0, "Seed", "For where the gullies start", maximum=2**31 - 1)


@dataclass(frozen=True)
class Direction:
    """Art direction. Maps are from 0 to 1, and span the range."""

    where: Floats | None = None
    height: Floats | None = None
    ridges: Sequence[Floats] = ()  # lines of X and Y, in metres from the middle
    measured: Range | None = None  # in place of the preset
