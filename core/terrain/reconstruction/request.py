"""A terrain that is asked for from files. Blender makes these, so this imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...formats.settings import ScanSettings, SurveyOrigin
from ..regions import Region
from ..settings import StreamSettings, TerrainSettings

TILES_IN_MEMORY = 4


@dataclass(frozen=True)
class TerrainRequest:
    paths: Sequence[Path]
    reading: ScanSettings
    settings: TerrainSettings
    streaming: StreamSettings
    scratch: Path  # a folder with room for 17 bytes a point
    regions: Sequence[Region] = ()
    survey: SurveyOrigin | None = None
    scheduler: str | None = None
