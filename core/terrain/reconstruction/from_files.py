"""Building a terrain from scan files: in memory, or in tiles when they are large.

A spill is a store of points on disk. Notes are warnings for the user, and `about` puts the files' names
before an error's message. The method "TERRAIN" builds a height field, and the others a surface in full 3D.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ...geometry.point_cloud import PointCloud
from ...pointcloud.reading import BATCH_POINTS, ScanReader
from ...runtime import progress
from ...runtime.errors import RidgeliftError, about
from ...runtime.files import scratch_folder
from ..terrain_mesh import Terrain
from .request import TILES_IN_MEMORY, TerrainRequest
from .tiled import pools

if TYPE_CHECKING:
    from .tiled.spill import Spill


def convert_to_mesh(request: TerrainRequest, output: Path, photo: Path | None) -> tuple[str, tuple[str, ...]]:
    """Write the terrain to `output`, with an orthophoto if one is given. Return its summary, and notes."""
    if photo:
        from ...formats import orthophoto

        orthophoto.check_photo(photo)
    with progress.stage("", 0, 0.97):
        terrain, crs = build_from_files(request)
    from ..export import write_terrain

    with progress.stage(f"Writing {output.name}", 0.97, 1):
        if photo:
            picture, notes = orthophoto.drape_orthophoto(photo, terrain.vertices, crs)
            terrain = replace(terrain, picture=picture, colors=None, notes=(*terrain.notes, *notes))
        write_terrain(terrain, output, is_textured=bool(photo))
    return terrain.summary, terrain.notes


def count_points(request: TerrainRequest) -> tuple[int, tuple[str, ...]]:
    """Return the number of points that the files declare, and no notes, since its runner expects a pair."""
    return ScanReader(request.paths, request.reading).count, ()


def build_from_files(request: TerrainRequest) -> tuple[Terrain, str | None]:
    """Return the terrain in survey coordinates, and their coordinate system.

    Whether it is built in tiles depends only on the points, so every machine gives the same result.
    """
    settings = request.reading
    if request.settings.method != "TERRAIN" and settings.up == "AUTO":
        settings = replace(settings, up="Z")  # A surface in full 3D may well be a wall.
    reading = ScanReader(request.paths, settings, request.survey)
    max_points = (
        TILES_IN_MEMORY * request.streaming.tile_points if request.settings.method == "TERRAIN" else None
    )
    with ExitStack() as stack:
        pool = stack.enter_context(pools.cluster(request.scheduler)) if request.scheduler else None
        with progress.stage("", 0, 0.25):
            if max_points is None or (reading.count <= max_points and not request.reading.crop):
                clouds = reading.clouds()
                spill = None
            else:
                clouds, spill = _read_or_spill(reading, max_points, request.scratch, stack)
        # Late, so that a bad file is refused without waiting for numba.
        from .height_field.build import reconstructed

        with progress.stage("", 0.25, 1), about(*request.paths), _scratch_errors(request.scratch):
            if spill:
                from .tiled.build import Tiling

                pool = pool or stack.enter_context(pools.threads())
                tiling = Tiling(spill, pool, request.reading, request.settings, request.regions)
                terrain = tiling.build(request.streaming.tile_points)
            else:
                arguments = list(clouds.values()), request.settings, request.regions
                terrain = next(pool.map(reconstructed, [arguments])) if pool else reconstructed(*arguments)
    return replace(terrain, notes=(*reading.notes, *terrain.notes)), reading.crs


def _read_or_spill(
    reading: ScanReader, max_points: float, scratch: Path, stack: ExitStack
) -> tuple[dict[int, PointCloud], "Spill | None"]:
    """Return the clouds and None if they have at most `max_points`, or else no clouds and a store on disk.

    The clouds are keyed by their file's number. The store is deleted when `stack` closes.
    """
    batches = reading.batches(min(BATCH_POINTS, int(max_points)))
    held = []
    for batch in batches:
        held.append(batch)
        if sum(len(cloud.classes) for _, cloud in held) > max_points:
            break
    else:
        return reading.gathered(held), None
    from .tiled.spill import Spill

    with _scratch_errors(scratch):
        spill = Spill(stack.enter_context(scratch_folder(scratch)))
        # Popping frees each held batch as soon as it is written.
        for batch in chain((held.pop(0) for _ in range(len(held))), batches):
            spill.add(*batch)
    return {}, spill


@contextmanager
def _scratch_errors(scratch: Path) -> Iterator[None]:
    """Turn a failure to write in the scratch folder into an error that names it."""
    try:
        yield
    except OSError as error:
        raise RidgeliftError(f"the tiles cannot be kept in {scratch}: {error.strerror or error}") from error
