"""Painting the mountain: sky, snow, rock, lakes and woods, under a low winter sun.

The ground's colours are worked out from above, and then looked up for each pixel through a depth buffer.
Pictures are (rows, columns, 3) in sRGB from 0 to 1, with the top row first.
"""

from collections.abc import Sequence
from math import cos, radians, sin, tan

import numpy as np
import shapely
from scipy import ndimage

from ...geometry.mesh import Mesh
from ...geometry.resampling import blurred, noise, smoothstep
from ...runtime.arrays import Floats
from ...runtime.progress import advance
from ..export.rasterizing import blank_grid, top_of
from . import woods
from .colors import mix, rgb
from .landscape import Landscape, nodes_of
from .runs import Run, enclosed_by
from .sources import Resort
from .view import NEAR, PAPER_WIDTH

_SUNLIT_SNOW, _SHADED_SNOW = rgb("#fffdf6"), rgb("#93b0de")
_SUNLIT_ROCK, _SHADED_ROCK = rgb("#a8988a"), rgb("#4c5570")
_FOREST_FLOOR, _LAKE, _SHORE = rgb("#7f9fb4"), rgb("#62aedb"), rgb("#c9e8f7")
_ZENITH, _HORIZON, _HAZE, _MIST = rgb("#3f86d2"), rgb("#dcedfb"), rgb("#c9dcf3"), rgb("#f1f6fc")
_SUN_ELEVATION, _SUN_BEARING = radians(27), radians(20)  # The bearing is from the left, towards the eye.
_SHADOW_STEPS = 1, 2, 3, 5, 7, 10, 14, 19, 25, 33, 43, 56, 72, 92, 120  # cells towards the sun
_SHADOW_DARKNESS = 0.55
_ROUGHNESS = 0.09  # the gradient of the drifts and gullies that are added to the snow
_ROCK_GRADIENTS = 0.62, 0.85  # at which rock begins to show, and is bare
_ROCK_SCATTER = 0.14  # of that gradient
_MAX_HAZE, _HAZE_DISTANCE = 0.6, 260.0  # The distance is in mm at the runs' scale, from the middle run.
_MIST_DISTANCE = 85.0  # mm at the runs' scale, over which the ground fades outside the terrain
_FRAME_MARGIN = 60.0  # mm round the picture, within which a face is drawn


def paint(landscape: Landscape, resort: Resort, runs: Sequence[Run], tree_line: float, width: int) -> Floats:
    """Return the picture, this many pixels wide. `tree_line` is an altitude, or 0 for the terrain's own."""
    view = landscape.view
    pixels_per_mm = width / PAPER_WIDTH
    depths = _depth_buffer(landscape, width, max(round(view.height * pixels_per_mm), 2))
    advance(0.3)
    rows, columns = np.nonzero(np.isfinite(depths))
    positions = view.unproject(
        (np.column_stack([columns, rows]) + 0.5) / pixels_per_mm, depths[rows, columns]
    )
    lakes = shapely.union_all([enclosed_by(lake.lines) for lake in resort.land_of("LAKE")])
    clearings = woods.clearings_of(landscape, resort, runs, lakes)
    forest = woods.forest_of(landscape, resort, runs, tree_line)
    light = _sunlight(landscape)
    colors = _ground_colors(landscape, light, forest, clearings)
    ground = np.column_stack([landscape.relief.sample(positions, colors[..., each]) for each in range(3)])
    _paint_lakes(ground, positions, lakes, landscape.scale)
    picture = _sky(*depths.shape)
    picture[rows, columns] = ground
    advance(0.6)
    woods.paint_trees(picture, depths, landscape, forest, clearings, light)
    distances = depths[rows, columns] * landscape.scale - view.focal_length
    haze = _MAX_HAZE * smoothstep(distances, 0, _HAZE_DISTANCE)
    mist = smoothstep(
        landscape.relief.sample(positions, landscape.beyond) * landscape.scale, 0, _MIST_DISTANCE
    )
    picture[rows, columns] = mix(mix(picture[rows, columns], _HAZE, haze), _MIST, 0.8 * mist)
    return picture


def _depth_buffer(landscape: Landscape, width: int, height: int) -> Floats:
    """Return the depth of the ground at each pixel, or NaN for the sky."""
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
    pixel = PAPER_WIDTH / width
    grid = blank_grid(np.full(2, pixel / 2), (np.array([width, height]) - 0.5) * pixel, (height, width))
    return 1 / top_of(grid, [Mesh(projected, np.hstack([quads[[0, 1, 2]], quads[[0, 2, 3]]]).T)])


def _sunlight(landscape: Landscape) -> Floats:
    """Return how brightly each node is lit, from 0 to 1: Lambert's shading, with soft cast shadows."""
    heights, cell_size = landscape.shape.heights, landscape.shape.cell_size
    right = landscape.view.axes[0, :2] / max(np.linalg.norm(landscape.view.axes[0, :2]), 1e-9)
    to_sun = -cos(_SUN_BEARING) * right + sin(_SUN_BEARING) * np.array([right[1], -right[0]])
    drifts = noise(np.random.default_rng(1), heights.shape, 24, octaves=4, gain=0.55)
    drifts *= _ROUGHNESS / np.gradient(drifts)[0].std()
    north, east = np.gradient(heights / np.float32(cell_size) + drifts)
    facing = sin(_SUN_ELEVATION) - cos(_SUN_ELEVATION) * (east * to_sun[0] + north * to_sun[1])
    light = smoothstep(facing / np.sqrt(1 + east**2 + north**2), -0.15, 0.68)
    rise = np.full_like(heights, -np.inf)
    for step in _SHADOW_STEPS:
        ahead = ndimage.shift(heights, -np.round(step * to_sun[::-1]), order=0, mode="nearest")
        np.maximum(rise, (ahead - heights) / (step * cell_size), out=rise)
    shadow = blurred(smoothstep(rise / tan(_SUN_ELEVATION), 0.85, 1.15), 1)
    return light * (1 - _SHADOW_DARKNESS * shadow)


def _ground_colors(landscape: Landscape, light: Floats, forest: Floats, clearings: woods.Clearings) -> Floats:
    """Return the colour of each node: snow, with rock where it is steep and a shade under the trees."""
    is_open = clearings.on_grid(landscape.relief)
    openness = blurred(is_open.astype(np.float32), 0.7)
    colors = mix(_SHADED_SNOW, _SUNLIT_SNOW, light + (1 - light) * 0.35 * openness)
    gradients = np.hypot(*np.gradient(landscape.heights, landscape.relief.cell_size))
    gradients += _ROCK_SCATTER * noise(np.random.default_rng(2), light.shape, 8, octaves=4, gain=0.95)
    rock = smoothstep(gradients, *_ROCK_GRADIENTS) * (1 - openness) * (landscape.beyond == 0)
    colors = mix(colors, mix(_SHADED_ROCK, _SUNLIT_ROCK, light), 0.9 * rock)
    return mix(colors, _FOREST_FLOOR * colors, 0.5 * forest * (1 - openness))


def _paint_lakes(colors: Floats, positions: Floats, lakes: shapely.Geometry, scale: float) -> None:
    """Colour the pixels whose positions are in a lake, with a rim of ice half a millimetre wide."""
    for lake in shapely.get_parts(lakes):
        west, south, east, north = lake.bounds
        near = np.flatnonzero(np.abs(positions[:, 0] - (west + east) / 2) < (east - west) / 2)
        near = near[(positions[near, 1] > south) & (positions[near, 1] < north)]
        for water, color in ((lake, _SHORE), (lake.buffer(-0.5 / scale), _LAKE)):
            colors[near[shapely.contains_xy(water, *positions[near].T)]] = color


def _sky(height: int, width: int) -> Floats:
    """Return a blue sky that pales downwards, with streaks of high cloud."""
    fractions = np.linspace(0, 1, height, dtype=np.float32)
    sky = np.repeat(mix(_ZENITH, _HORIZON, smoothstep(fractions, -0.12, 0.3))[:, None], width, axis=1)
    top = sky[: height // 3]
    if len(top):
        streaks = noise(np.random.default_rng(3), (160, 240), 50, octaves=4)
        clouds = ndimage.zoom(streaks, np.divide(top.shape[:2], streaks.shape), order=1)
        top[:] = mix(
            top,
            _MIST,
            0.55 * smoothstep(clouds, 0, 2.2) * smoothstep(fractions[: len(top)], 1 / 3, 0.2)[:, None],
        )
    return sky
