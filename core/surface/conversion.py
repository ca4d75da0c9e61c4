"""What `ridgelift mesh` does: scan files in, a terrain file out."""

from collections.abc import Sequence
from pathlib import Path

from .. import progress
from ..errors import about
from ..scan.las import read_scans
from ..scan.settings import ScanSettings
from .regions import Region
from .settings import TerrainSettings


def convert(
    paths: Sequence[Path],
    output: Path,
    reading: ScanSettings,
    settings: TerrainSettings,
    regions: Sequence[Region],
) -> tuple[str, tuple[str, ...]]:
    """Returns the terrain's summary, and notes on the files and the terrain."""
    with progress.stage("", 0, 0.25):
        clouds = read_scans(paths, reading)
    # Late, so that a bad file is refused without waiting for numba.
    from .export import write_terrain
    from .terrain import build_terrain

    with progress.stage("", 0.25, 0.97), about(*paths):
        terrain = build_terrain(clouds, settings, regions)
    with progress.stage(f"Writing {output.name}", 0.97, 1):
        write_terrain(terrain, output)
    return terrain.summary, (*(note for cloud in clouds for note in cloud.notes), *terrain.notes)
