"""Writing terrains for GIS and game engines: a GeoTIFF, a 16-bit heightmap with masks, or a tiled glTF.

Cover masks are grids from 0 to 1, of snow, rock, grass, scree and forest. In a glTF, each tile has up to
three levels of detail, and a node whose name ends in "-colonly" is a collision mesh, as Godot expects.
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.geotiff import write_geotiff
from ..formats.gltf import Gltf, y_up
from ..formats.rasters import as_png, read_brightness, to_uint8
from ..formats.settings import NULL_ISLAND
from ..geometry import resampling
from ..geometry.height_field import HeightField
from ..geometry.mesh import Mesh
from ..runtime.arrays import Floats, Integers
from ..runtime.files import replacing
from ..terrain import lod_tiles
from ..terrain.export import write_mesh
from ..terrain.hydrology.drainage import Flow
from ..terrain.mountains import details
from ..terrain.mountains.build import generate_range
from ..terrain.mountains.landscape import Prop, TerrainExport
from ..terrain.mountains.ranges import RANGES
from ..terrain.mountains.settings import Direction, OutputSettings, RangeSettings
from ..terrain.settings import DressSettings
from .dressing.cover_masks import land_cover
from .dressing.results import COLORS, MASKS
from .earthworks.inlays import inlays_of

_GRID_NODES = 2049  # along the longer side, for a mesh that has no grid of its own
_WHITE = 65535  # in a 16-bit heightmap
_LOD_REDUCTIONS = 4, 16  # how many times fewer faces each coarser level of detail has
_TILE_FRACTION = 0.05  # A tile is decimated with the effort for this fraction of a whole mesh.
_BORDER_TOLERANCE = 0.01  # cells by which a tile's border may miss its rectangle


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
    if suffix != ".glb":  # A raster holds heights above the sea, and a mesh stands on its lowest ground.
        field.heights[:] += datum * output.scale
    if suffix in (".tif", ".tiff"):
        write_height_geotiff(path, field, np.zeros(3), NULL_ISLAND)
    else:
        climate = RANGES[settings.range]
        look = DressSettings(snow=climate.snow, tree_line=climate.tree_line)
        flow = Flow.over(field.heights, 1)
        sea_level = 0 if has_sea else None
        masks = land_cover(field, flow, look, is_mountain=True, scale=output.scale, sea_level=sea_level)
        if suffix == ".png":
            write_heightmap(path, field, masks)
        else:
            mesh = lod_tiles.mesh_in_tiles(field, output.faces, output.tiles)
            _write_glb(path, field, TerrainExport(*mesh, picture=_color_map(masks)))
    heights = f"from {field.heights.min():,.0f} to {field.heights.max():,.0f} m"
    return f"{settings.resolution} by {settings.resolution}, {heights}", []


def write_terrain_export(path: Path, terrain: TerrainExport) -> None:
    """Write a terrain from a Blender scene, in the format of the path's suffix."""
    suffix = path.suffix.lower()
    if suffix == ".ply" or (suffix == ".glb" and terrain.is_solid):
        write_mesh(path, terrain.vertices + terrain.origin, terrain.faces, terrain.colors)
        return
    field = details.decode_detail(terrain.vertices, terrain.faces, terrain.detail, _GRID_NODES)
    if suffix == ".glb":
        _write_glb(path, field, terrain)
    elif suffix == ".png":
        vertex_masks = () if terrain.masks is None else terrain.masks.T
        masks = [
            field.rasterized(np.column_stack([terrain.vertices[:, :2], mask]), terrain.faces).heights
            for mask in vertex_masks
        ]
        write_heightmap(path, replace(field, heights=field.heights + np.float32(terrain.origin[2])), masks)
    else:
        write_height_geotiff(path, field, np.array(terrain.origin), terrain.crs)


def write_height_geotiff(path: Path, relief: HeightField, origin: Floats, crs: str | None) -> None:
    """Write a height field as a float GeoTIFF, moved by `origin`, with NaN where there is no ground."""
    heights = relief.heights + np.float32(origin[2])
    if relief.is_known is not None:
        heights[~relief.is_known] = np.nan
    with replacing(path) as draft:
        write_geotiff(draft, heights, relief.low + origin[:2], relief.cell_sizes, crs)


def write_heightmap(path: Path, relief: HeightField, layers: Sequence[Floats] | Floats) -> None:
    """Write a 16-bit PNG of the heights, and beside it a JSON file of its size and its range of heights.

    `layers` are cover masks in the order of `MASKS`, or none. Each is written as an 8-bit PNG.
    """
    lowest, highest = float(relief.heights.min()), float(relief.heights.max())
    metadata = {"version": 1, "size": (relief.high - relief.low).tolist(), "black": lowest, "white": highest}
    fractions = (relief.heights - lowest) / max(highest - lowest, 1e-9)
    images = {path: np.rint(fractions * _WHITE).astype(np.uint16)} | {
        path.with_stem(f"{path.stem}_{name}"): to_uint8(mask)
        for name, mask in zip(MASKS, layers, strict=False)
    }
    with ThreadPoolExecutor() as pool:
        files = dict(zip(images, pool.map(as_png, images.values()), strict=True))
    files[path.with_suffix(".json")] = json.dumps(metadata).encode()
    with ExitStack() as drafts:  # No file is replaced until all are written.
        for target, data in files.items():
            drafts.enter_context(replacing(target)).write_bytes(data)


def _color_map(masks: Floats) -> Integers:
    """Return an sRGB image that mixes the colours of the covers by their masks."""
    snow, rock, grass, scree, forest = masks
    weights = {
        "Snow": snow,
        "Rock": rock - scree,
        "Scree": scree,
        "Grass": grass * (1 - forest),
        "Forest": grass * forest,
    }
    colors = np.array([list(bytes.fromhex(COLORS[name])) for name in weights], np.float32) / 255
    return to_uint8(np.tensordot(colors.T, list(weights.values()), 1).transpose(1, 2, 0))


def _write_glb(path: Path, field: HeightField, terrain: TerrainExport) -> None:
    """Write the tiles and the props as one glTF scene, and their collision meshes as another."""
    gltf = Gltf()
    # Every level of detail has the same smooth normals, so that one normal map serves them all.
    cells_per_face = np.sqrt(field.heights.size / len(terrain.faces))
    smooth_normals = details.normals_of(
        resampling.blurred(field.heights, 2 * cells_per_face), field.cell_size
    )
    with ThreadPoolExecutor() as pool:  # Compressing an image is slow, and uses only one core.
        normal_map = pool.submit(_normal_map, field, smooth_normals)
        color_map = b"" if terrain.picture is None else as_png(terrain.picture)
        tiles = _tiles_of(field, terrain)
        material = gltf.material("Terrain", picture=color_map, normals=normal_map.result())

    def add_mesh(vertices: Floats, faces: Integers) -> int:
        """Add a piece of the terrain, with normals, tangents and UVs, and return its index."""
        normals = np.column_stack([field.sample(vertices, axis) for axis in smooth_normals])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        uvs = (vertices[:, :2] - field.low) / (field.high - field.low) * (1, -1) + (0, 1)
        tangents = np.column_stack([y_up(_east_tangents(normals.T).T), np.ones(len(normals))])
        return gltf.mesh(vertices, faces, material, NORMAL=y_up(normals), TANGENT=tangents, TEXCOORD_0=uvs)

    visible = []
    colliders = []
    for tile, lods in tiles.items():
        coarser = [
            gltf.node(f"Tile_{tile}_LOD{lod}", add_mesh(*mesh)) for lod, mesh in enumerate(lods[1:], 1)
        ]
        visible.append(gltf.node(f"Tile_{tile}_LOD0", add_mesh(*lods[0]), coarser))
        colliders.append(gltf.node(f"Tile_{tile}-colonly", gltf.mesh(*lods[min(1, len(lods) - 1)])))
    for prop in terrain.props:
        visible.append(_add_prop(gltf, prop))
        if prop.is_ground:
            colliders.append(gltf.node(f"{prop.name}-colonly", gltf.mesh(prop.vertices, prop.faces)))
    with replacing(path) as draft:
        draft.write_bytes(gltf.as_bytes({"Scene": visible, "Collision": colliders}, terrain.origin))


def _add_prop(gltf: Gltf, prop: Prop) -> int:
    """Add a prop's material, mesh and node, and return the node's index."""
    material = gltf.material(prop.name, prop.color, prop.roughness)
    colors = {} if prop.colors is None else {"COLOR_0": prop.colors}
    mesh = gltf.mesh(prop.vertices, prop.faces, material, **colors)
    if prop.instances is None:
        return gltf.node(prop.name, mesh)
    return gltf.instances(prop.name, mesh, *prop.instances)


def _normal_map(field: HeightField, smooth: Floats) -> bytes:
    """Return a PNG of the field's normals in the tangent space of the `smooth` ones, (3, rows, columns)."""
    fine = details.normals_of(field.heights, field.cell_size)
    x, _, z = _east_tangents(smooth)
    along_tangent = x * fine[0] + z * fine[2]
    along_bitangent = (
        smooth[1] * z * fine[0] + (smooth[2] * x - smooth[0] * z) * fine[1] - smooth[1] * x * fine[2]
    )
    along_normal = np.einsum("arc,arc->rc", fine, smooth)
    return details.as_picture(along_tangent, along_bitangent, along_normal)


def _east_tangents(normals: Floats) -> Floats:
    """Return unit vectors that point east along the surface. The first axis of both arrays is X, Y and Z."""
    east = np.stack([normals[2], np.zeros_like(normals[1]), -normals[0]])
    return east / np.hypot(normals[0], normals[2])


def _tiles_of(field: HeightField, terrain: TerrainExport) -> dict[int, list[Mesh]]:
    """Return each tile's levels of detail, finest first, by the tile's number."""
    tile_of_face = np.zeros(len(terrain.faces), int) if terrain.tiles is None else terrain.tiles
    tiles = {}
    for tile in np.unique(tile_of_face).tolist():
        used, corners = np.unique(terrain.faces[tile_of_face == tile], return_inverse=True)
        vertices = terrain.vertices[used]
        faces = corners.reshape(-1, 3)
        tiles[tile] = [Mesh(vertices, faces), *_coarser_levels(field, vertices, faces)]
    return tiles


def _coarser_levels(field: HeightField, vertices: Floats, faces: Integers) -> list[Mesh]:
    """Return lighter meshes with a tile's border, or none unless it is a rectangle with no holes."""
    borders = inlays_of(Mesh(vertices, faces))  # Each has a loop of boundary vertices as its `edge`.
    # By Euler's formula, only a mesh with no holes has this number of triangles.
    if len(borders) != 1 or len(faces) != 2 * len(vertices) - len(borders[0].edge) - 1:
        return []
    border = np.column_stack([field.in_cells(borders[0].edge), borders[0].edge[:, 2]])
    corners = np.array([border[:, :2].min(axis=0), border[:, :2].max(axis=0)])
    is_rectangle = np.abs(border[:, None, :2] - np.rint(corners)).min(axis=(1, 2)).max() < _BORDER_TOLERANCE
    if not is_rectangle:
        return []
    levels = []
    for reduction in _LOD_REDUCTIONS:
        in_cells, triangles = lod_tiles.mesh_tile(
            field.heights, border, len(faces) // reduction, _TILE_FRACTION
        )
        levels.append(Mesh(np.column_stack([field.positions_of(in_cells), in_cells[:, 2]]), triangles))
    return levels
