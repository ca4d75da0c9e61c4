"""The jobs that export a terrain from a Blender scene, or a newly generated range, by the file's suffix."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...formats.models import srgb_to_linear
from ...formats.rasters import read_brightness
from ...formats.settings import NULL_ISLAND
from ...geometry.mesh import concatenate_meshes
from ...runtime import progress
from ...runtime.errors import about
from ...terrain import lod_tiles
from ...terrain.export import write_mesh
from ...terrain.hydrology.drainage import Flow
from ...terrain.mountains import details
from ...terrain.mountains.build import generate_range
from ...terrain.mountains.ranges import RANGES
from ...terrain.mountains.settings import Direction, OutputSettings, RangeSettings
from ...terrain.settings import DressSettings
from ..dressing.cover_masks import land_cover
from ..dressing.results import COLORS
from . import relief
from .cover import is_under, mask_grids, splat_weights
from .glb import write_glb
from .godot import write_tscn
from .ground_surface import ground_surface
from .heightmaps import write_height_geotiff, write_heightmap
from .level import Cover, Ground, Level
from .props import prepared
from .settings import GEOTIFF_SUFFIXES, HEIGHTMAP_SUFFIXES, MODEL_SUFFIXES, ExportSettings
from .tiles import tiles_of

_INLAY_GREY = 245  # the sRGB of pistes and the like, in a .ply that has colours
_PATTERNS_ACROSS = 8  # The largest patches of a range's colours fit at least this many times across it,
_MAX_PATTERN_SIZE = 700  # and are at most this many real metres wide.
_MIN_TEXTURE, _MAX_TEXTURE = 64, 8192  # pixels across its colour texture, which has one for each cell


def write_level(path: Path, level: Level, settings: ExportSettings) -> str:
    """Write a terrain and what stands on it, in the format of the path's suffix. Return a summary."""
    suffix = path.suffix.lower()
    ground = level.ground
    with about(level.name):
        ground.validated()
    if suffix in MODEL_SUFFIXES:
        return _write_model(path, level, settings)
    if suffix == ".ply":
        vertices, faces = concatenate_meshes([ground, *level.groomed, *level.set_into])
        colors = ground.colors
        if colors is not None:
            colors = np.pad(colors, ((0, len(vertices) - len(colors)), (0, 0)), constant_values=_INLAY_GREY)
        write_mesh(path, vertices + level.origin, faces, colors)
        return f"{len(faces):,} faces"
    engine = (
        "UNITY"
        if suffix == ".r16" and settings.engine == "ANY" and not settings.resolution
        else settings.engine
    )
    nodes = relief.nodes_for(level, settings.resolution, engine)
    is_square = suffix in HEIGHTMAP_SUFFIXES and (settings.resolution or engine != "ANY")
    with progress.stage("Sampling heights", 0, 0.3):
        meshed = relief.meshed_relief(level, (nodes, nodes) if is_square else relief.shape_of(level, nodes))
        fine = relief.with_detail(level, meshed)
    with progress.stage("Writing", 0.3, 1):
        if suffix in GEOTIFF_SUFFIXES:
            write_height_geotiff(path, fine, np.array(level.origin), level.crs)
        elif ground.masks is None and not (level.groomed or level.water):
            write_heightmap(path, fine, level.origin, plants=level.props)
        else:
            masks = mask_grids(ground, meshed)
            weights = splat_weights(masks, is_under(level.groomed, meshed), is_under(level.water, meshed))
            write_heightmap(
                path, fine, level.origin, None if ground.masks is None else masks, weights, level.props
            )
    rows, columns = fine.heights.shape
    return f"{columns} by {rows} samples"


def _write_model(path: Path, level: Level, settings: ExportSettings) -> str:
    """Write a .glb or a .tscn, and return a summary."""
    with (
        progress.stage("Making tiles and textures", 0, 0.8),
        about(level.name),
        ThreadPoolExecutor(1) as pool,
    ):
        tiling = pool.submit(tiles_of, level.ground, settings.collision_error)
        level = replace(level, props=prepared(level.props))
        surface = ground_surface(level, settings.texture)
        tiles = tiling.result()
    with progress.stage("Writing", 0.8, 1):
        write = write_glb if path.suffix.lower() == ".glb" else write_tscn
        write(path, level, surface, tiles)
    plants = sum(len(prop.matrices) for prop in level.props if prop.group)
    faces = sum(len(tile.collision.faces) for tile in tiles)
    collision = f"collision of {faces:,} faces within {settings.collision_error:g} m"
    return f"{len(tiles)} tiles, {plants:,} plants, and {collision}"


def write_range(
    path: Path, settings: RangeSettings, output: OutputSettings, where: Path | None, height: Path | None
) -> tuple[str, list[str]]:
    """Generate a mountain range and write it in the format of the path's suffix. Return a summary and notes.

    `where` and `height` are greyscale images that say where the mountains go, and how high they are.
    """
    direction = Direction(
        read_brightness(where) if where else None, read_brightness(height) if height else None
    )
    field, datum, has_sea = generate_range(settings, direction, output.scale)
    suffix = path.suffix.lower()
    if (
        suffix not in MODEL_SUFFIXES
    ):  # A raster holds heights above the sea, and a mesh stands on its lowest ground.
        field.heights[:] += datum * output.scale
    if suffix in GEOTIFF_SUFFIXES:
        write_height_geotiff(path, field, np.zeros(3), NULL_ISLAND)
    else:
        climate = RANGES[settings.range]
        look = DressSettings(snow=climate.snow, tree_line=climate.tree_line)
        flow = Flow.over(field.heights, 1)
        sea_level = 0 if has_sea else None
        masks = land_cover(field, flow, look, is_mountain=True, scale=output.scale, sea_level=sea_level)
        if suffix in HEIGHTMAP_SUFFIXES:
            is_sea = field.heights < (0 if has_sea else -np.inf)
            write_heightmap(path, field, masks=masks, weights=splat_weights(masks, is_water=is_sea))
        else:
            vertices, faces, _ = lod_tiles.mesh_in_tiles(field, output.faces, output.tiles)
            colors = {
                name: srgb_to_linear(np.array(list(bytes.fromhex(code))) / 255).tolist()
                for name, code in COLORS.items()
            }
            pattern_size = min(settings.size / _PATTERNS_ACROSS, _MAX_PATTERN_SIZE) * output.scale
            ground = Ground(
                vertices,
                faces,
                tiles=output.tiles,
                detail=details.encode_detail(field, vertices, faces),
                masks=np.column_stack([field.sample(vertices, mask) for mask in masks]),
                look=Cover(colors, pattern_size),
            )
            texture = int(np.clip(settings.resolution - 1, _MIN_TEXTURE, _MAX_TEXTURE))
            _write_model(path, Level(climate.label, ground), ExportSettings(texture=texture))
    heights = f"from {field.heights.min():,.0f} to {field.heights.max():,.0f} m"
    return f"{settings.resolution} by {settings.resolution}, {heights}", []
