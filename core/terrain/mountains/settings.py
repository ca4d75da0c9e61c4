"""What a user can choose about a range, and about erosion."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...runtime.arrays import Floats
from ...runtime.settings import Settings, setting
from ..settings import MOST_FACES
from .ranges import RANGES, Range

EXPORTS = ".glb", ".tscn", ".tif", ".tiff", ".png", ".r16", ".exr"
# The tooltips of the objects and pictures that make up a `Direction`.
DIRECTIONS = {
    "where": "A picture that is white where mountains go, and black for lowland",
    "height": "A picture that is brighter where the mountains are higher",
    "ridge": "A curve that the main ridge follows",
    "like": "A terrain whose own peaks are measured, in place of the preset",
    "around": "A terrain or a ski hill that the range is made round, and joined to",
}


class RangeSettings(Settings):
    """What range to generate."""

    range: str = setting(
        "ALPS_MONTBLANC",
        "Range",
        "The real mountain range whose peak heights and prominences are imitated",
        choices={name: preset.label for name, preset in RANGES.items()},
    )
    size: float = setting(
        16_000.0, "Size", "The length of each side", minimum=2000, maximum=200_000, unit="m"
    )
    resolution: int = setting(
        2049, "Resolution", "The number of height samples along each side", minimum=33, maximum=8193
    )
    seed: int = setting(0, "Seed", "The same seed gives the same range", maximum=2**31 - 1)
    coast: str = setting(
        "NONE",
        "Coast",
        "Where the sea is",
        choices={"NONE": "None", "ISLAND": "One Island", "ISLANDS": "Islands"},
    )
    lakes: float = setting(
        1.0, "Lakes", "A factor on the number of lakes that the range's glaciers would leave", maximum=10
    )


class OutputSettings(Settings):
    """How a generated range becomes a mesh."""

    scale: float = setting(
        1.0, "World Scale", "At 0.1, a range of 41 km is 4.1 km across", minimum=0.0001, maximum=1
    )
    faces: int = setting(
        400_000,
        "Faces",
        "The number of triangles at the finest level of detail",
        minimum=2000,
        maximum=MOST_FACES,
    )
    tiles: int = setting(
        4,
        "Tiles",
        "The number of tiles along each side. Each is exported at three levels of detail",
        minimum=1,
        maximum=16,
    )


class ErosionSettings(Settings):
    """How an existing terrain is eroded."""

    strength: float = setting(1.0, "Strength", "How deep the gullies are cut", maximum=10)
    talus: float = setting(
        50.0, "Steepest", "The talus angle: steeper slopes collapse to it", minimum=10, maximum=89, unit="°"
    )
    detail: int = setting(
        1025,
        "Resolution",
        "The number of height samples along the terrain's longer side",
        minimum=65,
        maximum=4097,
    )
    seed: int = setting(0, "Seed", "Another seed starts the gullies in other places", maximum=2**31 - 1)


@dataclass(frozen=True)
class Direction:
    """The user's art direction for a range. Its maps hold values from 0 to 1, and span the range."""

    where: Floats | None = None  # 1 for mountains and 0 for lowland
    height: Floats | None = None  # greater where they are higher
    ridges: Sequence[Floats] = ()  # lines of X and Y, in metres from the centre
    measured: Range | None = None  # in place of the preset
