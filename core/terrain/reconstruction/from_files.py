"""Scan files to a terrain: in memory, or in tiles when they are large."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ...geometry.point_cloud import PointCloud
from ...pointcloud.reading import BATCH, Reading
from ...runtime import progress
from ...runtime.errors import RidgeliftError, about
from ...runtime.files import scratch_folder
from ..terrain_mesh import Terrain
from .request import TILES_IN_MEMORY, TerrainRequest
from .tiled import pools

if TYPE_CHECKING:
    from .tiled.spill import Spill


def convert_to_mesh(order: TerrainRequest, output: Path, photo: Path | None) -> tuple[str, tuple[str, ...]]:
    """Returns the terrain's summary, and notes on the files and the terrain."""
    if photo:
        from ...formats import orthophoto

        orthophoto.check(photo)
    with progress.stage("", 0, 0.97):
        terrain, crs = build_from_files(order)
    from ..export import write_terrain

    with progress.stage(f"Writing {output.name}", 0.97, 1):
        if photo:
            picture, notes = orthophoto.drape_orthophoto(photo, terrain.vertices, crs)
            terrain = replace(terrain, picture=picture, colours=None, notes=(*terrain.notes, *notes))
        write_terrain(terrain, output, is_textured=bool(photo))
    return terrain.summary, terrain.notes


def count_points(order: TerrainRequest) -> tuple[int, tuple[str, ...]]:
    return Reading(order.paths, order.reading).count, ()


def build_from_files(order: TerrainRequest) -> tuple[Terrain, str | None]:
    """In survey coordinates, with their system. The path depends on the points alone, not on the machines."""
    settings = order.reading
    if order.settings.method != "TERRAIN" and settings.up == "AUTO":
        settings = replace(settings, up="Z")  # A surface in full 3D may well be a wall.
    reading = Reading(order.paths, settings, order.survey)
    most = TILES_IN_MEMORY * order.streaming.tile_points if order.settings.method == "TERRAIN" else None
    with ExitStack() as stack:
        pool = stack.enter_context(pools.cluster(order.scheduler)) if order.scheduler else None
        with progress.stage("", 0, 0.25):
            if most is None or (reading.count <= most and not order.reading.crop):
                clouds, spill = reading.clouds(), None
            else:
                clouds, spill = _held_or_spilled(reading, most, order.scratch, stack)
        # Late, so that a bad file is refused without waiting for numba.
        from .height_field.build import reconstructed

        with progress.stage("", 0.25, 1), about(*order.paths), _room_named(order.scratch):
            if spill:
                from .tiled.build import Tiling

                pool = pool or stack.enter_context(pools.threads())
                tiling = Tiling(spill, pool, order.reading, order.settings, order.regions)
                terrain = tiling.build(order.streaming.tile_points)
            else:
                call = list(clouds.values()), order.settings, order.regions
                terrain = next(pool.map(reconstructed, [call])) if pool else reconstructed(*call)
    return replace(terrain, notes=(*reading.notes, *terrain.notes)), reading.crs


def _held_or_spilled(
    reading: Reading, most: float, scratch: Path, stack: ExitStack
) -> tuple[dict[int, PointCloud], "Spill | None"]:
    batches, held = reading.batches(min(BATCH, int(most))), []
    for batch in batches:
        held.append(batch)
        if sum(len(cloud.classes) for _, cloud in held) > most:
            break
    else:
        return reading.gathered(held), None
    from .tiled.spill import Spill

    with _room_named(scratch):
        spill = Spill(stack.enter_context(scratch_folder(scratch)))
        for batch in chain((held.pop(0) for _ in range(len(held))), batches):
            spill.add(*batch)
    return {}, spill


@contextmanager
def _room_named(scratch: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RidgeliftError(f"the tiles cannot be kept in {scratch}: {error.strerror or error}") from error
