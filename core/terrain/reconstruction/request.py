"""A request to build a terrain from files. Blender's process makes these, so this imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...formats.settings import ScanSettings, SurveyOrigin
from ..regions import Region
from ..settings import StreamSettings, TerrainSettings

TILES_IN_MEMORY = 4  # A scan with more points than this many tiles is built in tiles.


@dataclass(frozen=True)
class TerrainRequest:
    """The files to read, and every choice about how they become a terrain."""

    paths: Sequence[Path]
    reading: ScanSettings
    settings: TerrainSettings
    streaming: StreamSettings  # the size of a tile
    scratch: Path  # a folder with room for 17 bytes a point
    regions: Sequence[Region] = ()  # areas that get more faces
    survey: SurveyOrigin | None = None  # the scene's origin and coordinate system, if it has them
    scheduler: str | None = None  # the address of a Dask cluster
