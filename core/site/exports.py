"""Terrains for game engines and GIS: a GeoTIFF, a 16-bit heightmap with masks, or tiles in a glTF."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.geotiff import write_geotiff
from ..formats.gltf import Gltf, y_up
from ..formats.rasters import as_bytes, as_png, read_map
from ..formats.settings import NULL_ISLAND
from ..geometry import resampling
from ..geometry.height_field import HeightField
from ..runtime.arrays import Floats, Integers
from ..runtime.files import replacing
from ..terrain import lod_tiles
from ..terrain.export import write_mesh
from ..terrain.hydrology.drainage import Flow
from ..terrain.mountains import details
from ..terrain.mountains.build import range_of
from ..terrain.mountains.landscape import TerrainExport
from ..terrain.mountains.ranges import RANGES
from ..terrain.mountains.settings import Direction, OutputSettings, RangeSettings
from ..terrain.settings import DressSettings
from .dressing import cover_masks
from .dressing.results import COLOURS, MASKS
from .hill.inlays import Inlay

_LEVELS = 4, 16  # how many times fewer faces each coarser level has
_NODES = 2049


def write_range(
    path: Path, settings: RangeSettings, output: OutputSettings, where: Path | None, height: Path | None
) -> tuple[str, list[str]]:
    direction = Direction(read_map(where) if where else None, read_map(height) if height else None)
    relief, datum, has_sea = range_of(settings, direction, output.scale)
    if path.suffix.lower() != ".glb":
        relief.heights[:] += datum * output.scale
    if path.suffix.lower() in (".tif", ".tiff"):
        write_height_geotiff(path, relief, np.zeros(3), NULL_ISLAND)
    else:
        climate = RANGES[settings.range]
        look = DressSettings(snow=climate.snow, tree_line=climate.tree_line)
        layers = cover_masks.refined(
            relief, Flow.over(relief.heights, 1), look, True, output.scale, 0 if has_sea else None
        )
        if path.suffix.lower() == ".png":
            write_heightmap(path, relief, layers)
        else:
            mesh = lod_tiles.mesh_of(relief, output.faces, output.tiles)
            _write_glb(path, relief, TerrainExport(*mesh, picture=_picture_of(layers)))
    heights = f"from {relief.heights.min():,.0f} to {relief.heights.max():,.0f} m"
    return f"{settings.resolution} by {settings.resolution}, {heights}", []


def write_scenery(path: Path, scenery: TerrainExport) -> None:
    if path.suffix.lower() in (".ply", ".glb" if scenery.is_solid else ""):
        write_mesh(path, scenery.vertices + scenery.origin, scenery.faces, scenery.colours)
        return
    relief = details.restored(scenery.vertices, scenery.faces, scenery.detail, _NODES)
    if path.suffix.lower() == ".glb":
        _write_glb(path, relief, scenery)
    elif path.suffix.lower() == ".png":
        columns = () if scenery.masks is None else scenery.masks.T
        layers = [
            relief.rasterized(np.column_stack([scenery.vertices[:, :2], each]), scenery.faces).heights
            for each in columns
        ]
        write_heightmap(path, replace(relief, heights=relief.heights + np.float32(scenery.origin[2])), layers)
    else:
        write_height_geotiff(path, relief, np.array(scenery.origin), scenery.crs)


def write_height_geotiff(path: Path, relief: HeightField, origin: Floats, crs: str | None) -> None:
    heights = relief.heights + np.float32(origin[2])
    if relief.is_known is not None:
        heights[~relief.is_known] = np.nan
    with replacing(path) as draft:
        write_geotiff(draft, heights, relief.low + origin[:2], relief.cell_sizes, crs)


def write_heightmap(path: Path, relief: HeightField, layers: Sequence[Floats] | Floats) -> None:
    lowest, highest = float(relief.heights.min()), float(relief.heights.max())
    facts = {"version": 1, "size": (relief.high - relief.low).tolist(), "black": lowest, "white": highest}
    heights = np.rint((relief.heights - lowest) / max(highest - lowest, 1e-9) * 65535).astype(np.uint16)
    pictures = {path: heights} | {
        path.with_stem(f"{path.stem}_{name}"): as_bytes(each)
        for name, each in zip(MASKS, layers, strict=False)
    }
    with ThreadPoolExecutor() as pool:
        files = dict(zip(pictures, pool.map(as_png, pictures.values()), strict=True))
    files[path.with_suffix(".json")] = json.dumps(facts).encode()
    with ExitStack() as drafts:
        for each, data in files.items():
            drafts.enter_context(replacing(each)).write_bytes(data)


def _picture_of(layers: Floats) -> Integers:
    snow, rock, grass, scree, forest = layers
    shares = {
        "Snow": snow,
        "Rock": rock - scree,
        "Scree": scree,
        "Grass": grass * (1 - forest),
        "Forest": grass * forest,
    }
    colours = np.array([list(bytes.fromhex(COLOURS[name])) for name in shares], np.float32) / 255
    return as_bytes(np.tensordot(colours.T, list(shares.values()), 1).transpose(1, 2, 0))


def _write_glb(path: Path, relief: HeightField, scenery: TerrainExport) -> None:
    """Every level has the same smooth normals, so that one normal map serves them all."""
    gltf, spacing = Gltf(), np.sqrt(relief.heights.size / len(scenery.faces))
    smooth = details.normals_of(resampling.blurred(relief.heights, 2 * spacing), relief.cell_size)
    with ThreadPoolExecutor() as pool:  # Compressing a picture takes one core, and long.
        bumps = pool.submit(_bumps, relief, smooth)
        picture = b"" if scenery.picture is None else as_png(scenery.picture)
        meshes = _tiles_of(relief, scenery)
        ground = gltf.material("Terrain", picture=picture, normals=bumps.result())

    def added(vertices: Floats, faces: Integers) -> int:
        normals = np.column_stack([relief.sample(vertices, axis) for axis in smooth])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        uvs = (vertices[:, :2] - relief.low) / (relief.high - relief.low) * (1, -1) + (0, 1)
        across = np.column_stack([y_up(_tangents_of(normals.T).T), np.ones(len(normals))])
        return gltf.mesh(vertices, faces, ground, NORMAL=y_up(normals), TANGENT=across, TEXCOORD_0=uvs)

    shown, solid = [], []
    for number, levels in meshes.items():
        coarser = [gltf.node(f"Tile_{number}_LOD{at}", added(*each)) for at, each in enumerate(levels[1:], 1)]
        shown.append(gltf.node(f"Tile_{number}_LOD0", added(*levels[0]), coarser))
        solid.append(gltf.node(f"Tile_{number}-colonly", gltf.mesh(*levels[min(1, len(levels) - 1)])))
    for prop in scenery.props:
        mesh = gltf.mesh(
            prop.vertices,
            prop.faces,
            gltf.material(prop.name, prop.colour, prop.roughness),
            **({} if prop.colours is None else {"COLOR_0": prop.colours}),
        )
        shown.append(
            gltf.node(prop.name, mesh)
            if prop.instances is None
            else gltf.instances(prop.name, mesh, *prop.instances)
        )
        if prop.is_ground:
            solid.append(gltf.node(f"{prop.name}-colonly", gltf.mesh(prop.vertices, prop.faces)))
    with replacing(path) as draft:
        draft.write_bytes(gltf.as_bytes({"Scene": shown, "Collision": solid}, scenery.origin))


def _bumps(relief: HeightField, smooth: Floats) -> bytes:
    """The fine normals, in the smooth ones' own axes."""
    fine, (x, _, z) = details.normals_of(relief.heights, relief.cell_size), _tangents_of(smooth)
    north = smooth[1] * z * fine[0] + (smooth[2] * x - smooth[0] * z) * fine[1] - smooth[1] * x * fine[2]
    return details.as_picture(x * fine[0] + z * fine[2], north, np.einsum("arc,arc->rc", fine, smooth))


def _tangents_of(normals: Floats) -> Floats:
    """Eastward along the surface. The axes come first."""
    east = np.stack([normals[2], np.zeros_like(normals[1]), -normals[0]])
    return east / np.hypot(normals[0], normals[2])


def _tiles_of(relief: HeightField, scenery: TerrainExport) -> dict[int, list[lod_tiles.Mesh]]:
    """Finest first. One that is not a plain rectangle, as where a hill is cut in, has only itself."""
    owners, found = np.zeros(len(scenery.faces), int) if scenery.tiles is None else scenery.tiles, {}
    for number in np.unique(owners).tolist():
        used, faces = np.unique(scenery.faces[owners == number], return_inverse=True)
        found[number] = [(vertices := scenery.vertices[used], faces := faces.reshape(-1, 3))]
        borders = Inlay.all_of(vertices, faces)
        if len(borders) == 1 and len(faces) == 2 * len(vertices) - len(edge := borders[0].edge) - 2:
            ring = np.column_stack([relief.in_cells(edge), edge[:, 2]])
            corners = np.array([ring[:, :2].min(axis=0), ring[:, :2].max(axis=0)])
            if np.abs(ring[:, None, :2] - np.rint(corners)).min(axis=(1, 2)).max() < 0.01:
                for fewer in _LEVELS:
                    cells, triangles = lod_tiles.filled(relief.heights, ring, len(faces) // fewer, 0.05)
                    found[number].append(
                        (np.column_stack([relief.positions_of(cells), cells[:, 2]]), triangles)
                    )
    return found
