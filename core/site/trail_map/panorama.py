"""Painting the mountain: sky, snow, rock and woods, under a low winter sun.

The ground's colours are worked out from above, and then looked up for each pixel through a depth buffer.
Pictures are (rows, columns, 3) in sRGB from 0 to 1, with the top row first.
"""

from collections.abc import Sequence
from math import cos, radians, sin, tan

import numpy as np
from scipy import ndimage

from ...geometry.easing import smoothstep
from ...geometry.filters import rows_of
from ...geometry.grid import bilinear
from ...geometry.mesh import Mesh
from ...geometry.resampling import blurred, noise
from ...runtime.arrays import Floats
from ...runtime.kernels import in_parallel, kernel
from ...runtime.progress import advance
from ..export.rasterizing import blank_grid, top_of
from . import woods
from .colors import HAZE, mix, rgb
from .landscape import Landscape, nodes_of
from .runs import Run
from .sky import sky
from .sources import Resort
from .view import NEAR

_SUNLIT_SNOW, _SHADED_SNOW = rgb("#fffdf6"), rgb("#93b0de")
_SUNLIT_ROCK, _SHADED_ROCK = rgb("#ada295"), rgb("#4c5570")
_FOREST_FLOOR = rgb("#bccfdc")
_SUN_ELEVATION, _SUN_BEARING = radians(27), radians(20)  # The bearing is from the left, towards the eye.
_SHADOW_STEPS = 1, 2, 3, 5, 7, 10, 14, 19, 25, 33, 43, 56, 72, 92, 120  # cells towards the sun
_SHADOW_DARKNESS = 0.55
_ROUGHNESS = 0.065  # the gradient of the drifts and gullies that are added to the snow
_ROCK_GRADIENTS = 0.42, 0.95  # at which rock begins to show, and is bare
_CRAG_SIZE, _CRAG_SQUASH = 4.0, 0.6  # mm across, and the width of a crag over its height
_CRAG_TILE, _CRAG_WAVELENGTH = 768, 24  # cells of noise
_CRAG_THRESHOLD, _CRAG_SPREAD, _CRAG_EDGE = 2.2, 3.2, 0.4  # in standard deviations of that noise
_SKY_DEPTH = 2.0**40  # metres
_GROOMED_GLOW = 0.45  # of the shade that a run is spared
_FRAME_MARGIN = 60.0  # mm round the picture, within which a face is drawn


def paint(landscape: Landscape, resort: Resort, runs: Sequence[Run], tree_line: float, width: int) -> Floats:
    """Return the picture, this many pixels wide. `tree_line` is an altitude, or 0 for the terrain's own."""
    view = landscape.view
    pixels_per_mm = width / view.width
    depths = _depth_buffer(landscape, width, max(round(view.height * pixels_per_mm), 2))
    advance(0.3)
    clearings = woods.clearings_of(landscape, resort, runs)
    forest = woods.forest_of(landscape, resort, runs, tree_line)
    light = _sunlight(landscape)
    picture = sky(depths < _SKY_DEPTH, has_ranges=landscape.has_apron)
    texture = _ground_texture(landscape, light, forest, clearings)
    crags = noise(np.random.default_rng(2), (_CRAG_TILE, _CRAG_TILE), _CRAG_WAVELENGTH, octaves=4, gain=0.7)
    facets = np.gradient(crags, axis=1)
    crags = np.dstack([crags, facets / facets.std()])
    crag_step = _CRAG_WAVELENGTH / (_CRAG_SIZE * pixels_per_mm)
    rays = _rays_in_cells(landscape, pixels_per_mm)
    in_parallel(_paint_ground, depths.size, picture, depths, rays, texture, crags, crag_step)
    advance(0.6)
    woods.paint_trees(picture, depths, landscape, forest, clearings, light)
    return picture


def _rays_in_cells(landscape: Landscape, pixels_per_mm: float) -> Floats:
    """Return four X and Y, in cells of the relief, that take a pixel and its depth back to the ground.

    They are the eye, the first pixel's ray at a depth of 1, and that ray's change with each column and row.
    """
    view, grid = landscape.view, landscape.relief
    steps = view.axes[:2, :2] / (view.focal_length * pixels_per_mm)
    first = view.axes[2, :2] + (0.5 - view.centre * pixels_per_mm) @ steps
    return np.vstack([view.eye[:2] - grid.low, first, steps]) / grid.cell_sizes


def _depth_buffer(landscape: Landscape, width: int, height: int) -> Floats:
    """Return the depth of the ground at each pixel, or `_SKY_DEPTH` for the sky."""
    view = landscape.view
    projected = view.project(nodes_of(landscape.relief))
    is_drawn = projected[:, 2] > NEAR
    if not landscape.has_apron:
        is_drawn &= landscape.beyond.ravel() == 0
    numbers = np.arange(len(projected), dtype=np.int32).reshape(landscape.beyond.shape)
    quads = np.stack([numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]]).reshape(4, -1)
    quads = quads[:, is_drawn[quads].all(axis=0) & view.frames(projected, _FRAME_MARGIN)[quads].any(axis=0)]
    # The inverse of the depth is linear across a face on the paper, and is greatest for the nearest face.
    projected[:, 2] = 1 / np.maximum(projected[:, 2], NEAR)
    pixel = view.width / width
    grid = blank_grid(np.full(2, pixel / 2), (np.array([width, height]) - 0.5) * pixel, (height, width))
    nearness = top_of(grid, [Mesh(projected, np.hstack([quads[[0, 1, 2]], quads[[0, 2, 3]]]).T)])
    return np.fmin(1 / nearness, np.float32(_SKY_DEPTH))


def _sunlight(landscape: Landscape) -> Floats:
    """Return how brightly each node is lit, from 0 to 1: Lambert's shading, with soft cast shadows."""
    heights, cell_size = landscape.shape.heights, landscape.shape.cell_size
    right = landscape.view.axes[0, :2] / max(float(np.linalg.norm(landscape.view.axes[0, :2])), 1e-9)
    to_sun = -cos(_SUN_BEARING) * right + sin(_SUN_BEARING) * np.array([right[1], -right[0]])
    drifts = noise(np.random.default_rng(1), heights.shape, 36, octaves=4, gain=0.45)
    drifts *= _ROUGHNESS / np.gradient(drifts)[0].std()
    north, east = np.gradient(heights / np.float32(cell_size) + drifts)
    facing = sin(_SUN_ELEVATION) - cos(_SUN_ELEVATION) * (east * to_sun[0] + north * to_sun[1])
    light = smoothstep(facing / np.sqrt(1 + east**2 + north**2), -0.2, 0.8)
    rise = np.full_like(heights, -np.inf)
    for step in _SHADOW_STEPS:
        ahead = ndimage.shift(heights, -np.round(step * to_sun[::-1]), order=0, mode="nearest")
        np.maximum(rise, (ahead - heights) / (step * cell_size), out=rise)
    shadow = blurred(smoothstep(rise / tan(_SUN_ELEVATION), 0.85, 1.15), 1)
    return light * (1 - _SHADOW_DARKNESS * shadow)


def _ground_texture(
    landscape: Landscape, light: Floats, forest: Floats, clearings: woods.Clearings
) -> Floats:
    """Return six grids: the snow's red, green and blue, its rockiness from 0 to 1, its light and its haze."""
    openness = blurred(clearings.on_grid(landscape.relief).astype(np.float32), 0.7)
    snow = mix(_SHADED_SNOW, _SUNLIT_SNOW, light + (1 - light) * _GROOMED_GLOW * openness)
    snow = mix(snow, _FOREST_FLOOR * snow, forest * (1 - openness))
    gradients = np.hypot(*np.gradient(landscape.heights, landscape.relief.cell_size))
    rockiness = smoothstep(gradients, *_ROCK_GRADIENTS) * (1 - openness) * (1 - forest / 2)
    haze = landscape.haze_at(nodes_of(landscape.relief)).reshape(light.shape)
    return np.array([*np.moveaxis(snow, 2, 0), rockiness * (landscape.beyond == 0), light, haze], np.float32)


@kernel
def _paint_ground(
    start: int,
    stop: int,
    picture: Floats,
    depths: Floats,
    rays: Floats,
    texture: Floats,
    crags: Floats,
    crag_step: float,
) -> None:
    """Colour the ground's pixels in a band of rows, from `_rays_in_cells` and `_ground_texture`.

    `crags` is a tile of noise and of its slope to the left, of which a pixel spans `crag_step` cells. Rock
    breaks through the snow where that noise is high enough for the ground's rockiness.
    """
    rockiness, light, haze = texture[3], texture[4], texture[5]
    red, green, blue = texture[0], texture[1], texture[2]
    first_row, end_row = rows_of(start, stop, depths)
    for row in range(first_row, end_row):
        for column in range(depths.shape[1]):
            depth = depths[row, column]
            if depth > _SKY_DEPTH / 2:
                continue
            x = rays[0, 0] + depth * (rays[1, 0] + column * rays[2, 0] + row * rays[3, 0])
            y = rays[0, 1] + depth * (rays[1, 1] + column * rays[2, 1] + row * rays[3, 1])
            x = min(max(x, 0.0), light.shape[1] - 1.001)
            y = min(max(y, 0.0), light.shape[0] - 1.001)
            crag = int(row * crag_step * _CRAG_SQUASH) % _CRAG_TILE, int(column * crag_step) % _CRAG_TILE
            rocky = bilinear(rockiness, x, y)
            exposure = crags[crag[0], crag[1], 0] + _CRAG_SPREAD * rocky - _CRAG_THRESHOLD
            bareness = min(max(exposure / _CRAG_EDGE, 0.0), rocky / _CRAG_EDGE, 1.0)
            lit = min(max(0.7 * bilinear(light, x, y) + 0.28 * crags[crag[0], crag[1], 1], 0.0), 1.0)
            veil = bilinear(haze, x, y)
            snow = bilinear(red, x, y), bilinear(green, x, y), bilinear(blue, x, y)
            for channel in range(3):
                rock = _SHADED_ROCK[channel] + (_SUNLIT_ROCK[channel] - _SHADED_ROCK[channel]) * lit
                color = snow[channel] + (rock - snow[channel]) * bareness
                picture[row, column, channel] = color + (HAZE[channel] - color) * veil
