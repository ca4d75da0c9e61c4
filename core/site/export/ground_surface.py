"""The terrain as one surface to draw, with a colour texture and a normal map that are projected from above.

Every level of detail has the same smooth normals, so that one normal map serves them all.
"""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import ndimage

from ...formats.models import Material, Surface, Texture, srgb_to_linear
from ...formats.png import as_png
from ...formats.textures import pixels_of
from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh, vertex_normals
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError
from ...terrain.mountains import details
from . import relief
from .cover import mask_grids
from .cover_colors import cover_picture
from .level import Bake, Cover, Drape, Ground, Level
from .rasterizing import blank_grid, interpolated

_NODES_PER_VERTEX = 3  # along a side of the normal map, for a terrain that has no grid of its own
_MIN_NORMAL_NODES = 129
_NORMAL_BLUR = 2  # widths of a face
_LOG_TAIL = 200  # characters


def ground_surface(level: Level, pixels: int) -> Surface:
    """Return the whole ground with its material, whose colour texture is this many pixels across."""
    ground = level.ground
    vertices, faces = ground
    has_picture = isinstance(ground.look, Cover | Drape | Bake) and not ground.is_solid
    colors = None
    if ground.colors is not None and (ground.look is None or ground.is_solid):
        colors = srgb_to_linear(np.arange(256) / 255)[ground.colors]
    color = ground.look.color if isinstance(ground.look, Material) and colors is None else (1, 1, 1, 1)
    if ground.is_solid:
        return Surface(
            vertices, faces, Material("Terrain", color), vertex_normals(vertices, faces), colors=colors
        )
    for_mesh = int(np.clip(_NODES_PER_VERTEX * np.sqrt(len(vertices)), _MIN_NORMAL_NODES, relief.MESH_NODES))
    meshed = relief.meshed_relief(level, relief.shape_of(level, relief.own_nodes(level) or for_mesh))
    fine = relief.with_detail(level, meshed)
    face_width = np.sqrt(fine.heights.size / len(faces))
    smooth = details.normals_of(resampling.blurred(fine.heights, _NORMAL_BLUR * face_width), fine.cell_size)
    with ThreadPoolExecutor(1) as pool:
        normal_map = pool.submit(_normal_map, fine, smooth)
        picture = Texture(as_png(_picture(ground, meshed, fine, pixels))) if has_picture else None
    material = Material("Terrain", color, color_texture=picture, normal_texture=Texture(normal_map.result()))
    normals = np.stack([fine.sample(vertices, axis) for axis in smooth])
    normals /= np.linalg.norm(normals, axis=0)
    tangents = np.column_stack([*_east_tangents(normals), np.ones(len(vertices))])
    uvs = (vertices[:, :2] - fine.low) / (fine.high - fine.low)
    return Surface(vertices, faces, material, normals.T.copy(), uvs, colors, tangents)


def _picture(ground: Ground, meshed: HeightField, fine: HeightField, pixels: int) -> Integers:
    """Return the ground's colours as a square 8-bit sRGB picture that spans it."""
    half_pixel = (fine.high - fine.low) / pixels / 2
    centres = blank_grid(fine.low + half_pixel, fine.high - half_pixel, (pixels, pixels))
    if isinstance(ground.look, Cover):
        return cover_picture(ground.look, mask_grids(ground, centres), meshed, fine)
    if isinstance(ground.look, Drape):
        return _draped(ground, ground.look, centres)
    assert isinstance(ground.look, Bake)
    return _baked(ground.look)


def _draped(ground: Ground, drape: Drape, grid: HeightField) -> Integers:
    """Return the colours that a draped picture has at the grid's nodes."""
    corners = Mesh(
        ground.vertices.take(ground.faces.ravel(), axis=0), np.arange(ground.faces.size).reshape(-1, 3)
    )
    u, v = interpolated(grid, corners, drape.uvs.reshape(-1, 2))
    source = pixels_of(drape.texture)
    rows, columns, _ = source.shape
    positions = np.stack([v * rows - 0.5, u * columns - 0.5])
    mode = "grid-wrap" if drape.texture.repeats else "nearest"
    sample = partial(ndimage.map_coordinates, coordinates=positions, order=1, mode=mode)
    with ThreadPoolExecutor() as pool:
        planes = list(pool.map(sample, source.transpose(2, 0, 1)[:3]))
    return np.stack(planes).transpose(1, 2, 0)


def _baked(bake: Bake) -> Integers:
    """Return the picture that another Blender bakes. That one quits if this process ends."""
    pipe, variables = subprocess.PIPE, {**os.environ, **bake.variables}
    with subprocess.Popen(
        bake.command, env=variables, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
    ) as blender:
        assert blender.stdout
        log = blender.stdout.read().decode(errors="replace")
    if not bake.output.exists():
        raise RidgeliftError(f"Cycles could not bake its material: {' '.join(log[-_LOG_TAIL:].split())}")
    return np.load(bake.output)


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
