"""Painting a panorama's woods tree by tree, with clearings for the runs, lifts, roads and lakes.

Trees are drawn larger than life, so the clearings are widened to stay visible between them.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from rasterio import features, transform

from ...geometry.easing import smoothstep
from ...geometry.height_field import HeightField
from ...geometry.resampling import blurred, noise
from ...runtime.arrays import Floats, Mask
from ...runtime.kernels import kernel
from .colors import HAZE, mix, rgb
from .landscape import Landscape
from .runs import Run, enclosed_by
from .sources import Resort

# Sizes are in mm of paper at the runs.
_TREE_HEIGHT, _TREE_SPACING = 2.6, 1.25
_MIN_RUN_WIDTH, _LIFT_WIDTH, _MIN_ROAD_WIDTH, _YARD_WIDTH = 5.0, 2.2, 2.2, 1.5
_MAX_CANDIDATES = 1200  # along a side
_MAX_TREE_HEIGHT = 14.0
_TREE_LINE_DEPTH = 0.15  # of the resort's height, over which the woods thin out
_USUAL_TREE_LINE = 0.95  # of the way up the resort, where the terrain has no forests of its own
_MAPPED_TREE_LINE = 97  # the percentile of the heights of the site's forests
_HIGHEST_TREE_LINE = 2200.0  # metres above the sea, as in the Alps
_CLIFF_GRADIENTS = 0.7, 0.95  # between which the trees give out
_GLADE_DENSITY = 0.22
_SUNLIT_FIR, _SHADED_FIR = rgb("#4f8068"), rgb("#24485e")
_SUNLIT_BIRCH, _SHADED_BIRCH = rgb("#b4b3b4"), rgb("#7182a6")
_FROST = 0.92, 0.96, 1.0


class Clearings:
    """The places that are kept clear of trees, and the glades, where they are thinned."""

    def __init__(self, cleared: Sequence[shapely.Geometry], glades: Sequence[shapely.Geometry]) -> None:
        self.cleared, self.glades = cleared, glades

    def on_grid(self, grid: HeightField) -> Mask:
        """Return the nodes that are cleared."""
        return _covered(self.cleared, grid)

    def density_at(self, positions: Floats) -> Floats:
        """Return the fraction of the trees that is left at each position."""
        density = np.ones(len(positions))
        for areas, left in ((self.glades, _GLADE_DENSITY), (self.cleared, 0)):
            density[shapely.contains_xy(shapely.union_all(areas), *positions[:, :2].T)] = left
        return density


def clearings_of(landscape: Landscape, resort: Resort, runs: Sequence[Run]) -> Clearings:
    """Return the resort's clearings, each at least wide enough to be seen on the paper.

    An outlined run that is ungroomed or lies in a forest counts as a glade.
    """
    millimetre = 1 / landscape.scale

    def strip(line: Floats, width: float) -> shapely.Geometry:
        return shapely.LineString(line[:, :2]).simplify(millimetre / 4).buffer(width / 2, quad_segs=3)

    cleared = [enclosed_by(lake.lines).buffer(_YARD_WIDTH * millimetre) for lake in resort.land_of("LAKE")]
    glades: list[shapely.Geometry] = []
    forests = shapely.union_all([enclosed_by(forest.lines) for forest in resort.land_of("FOREST")])
    for piece in (piece for run in runs for piece in run.pieces):
        area = piece.area or strip(piece.line, max(piece.settings.width, _MIN_RUN_WIDTH * millimetre))
        is_wooded = piece.area is not None and (
            piece.settings.grooming != "GROOMED" or forests.intersection(area).area > area.area / 2
        )
        (glades if piece.settings.grooming == "GLADE" or is_wooded else cleared).append(area)
    cleared += [strip(lift.line, _LIFT_WIDTH * millimetre) for lift in resort.lifts]
    cleared += [
        shapely.multipoints(points).convex_hull.buffer(_YARD_WIDTH * millimetre)
        for points in (*resort.buildings, *resort.hills)
    ]
    for road in resort.land_of("ROAD"):
        cleared += [
            strip(line, max(road.settings.width, _MIN_ROAD_WIDTH * millimetre)) for line in road.lines
        ]
    return Clearings(cleared, glades)


def forest_of(landscape: Landscape, resort: Resort, runs: Sequence[Run], tree_line: float) -> Floats:
    """Return the density of the woods at each node, from 0 to 1.

    They grow in the site's forests, and up to the altitude `tree_line`. If that is 0, they grow where the
    terrain's dressing has them, and as high as its forests and glades reach, since maps leave many woods out.
    On a terrain with neither, they grow nearly to the top of the runs.
    """
    grid, heights = landscape.relief, landscape.heights
    mapped = _covered([enclosed_by(forest.lines) for forest in resort.land_of("FOREST")], grid)
    ragged = noise(np.random.default_rng(4), heights.shape, 20, octaves=4, gain=0.7)
    skied = np.concatenate([piece.line[:, 2] for run in runs for piece in run.pieces] or [heights.ravel()])
    depth = _TREE_LINE_DEPTH * np.ptp(skied) + 1
    if tree_line:
        top = tree_line - resort.datum
    elif mapped.any():
        top = np.percentile(heights[mapped], _MAPPED_TREE_LINE)
    elif resort.forest is None:
        top = min(skied.min() + _USUAL_TREE_LINE * np.ptp(skied), _HIGHEST_TREE_LINE - resort.datum)
    else:
        top = heights.min() - 2 * depth
    glades = [piece for run in runs for piece in run.pieces if piece.settings.grooming == "GLADE"]
    if glades and not tree_line:
        top = max(top, *(piece.line[0, 2] for piece in glades))
    natural = smoothstep(heights + ragged * depth / 3, top + depth / 2, top - depth / 2)
    if resort.forest is not None and not tree_line:
        vertices = np.column_stack([resort.ground.vertices[:, :2], resort.forest])
        dressed = grid.rasterized(vertices, resort.ground.faces).heights
        dressed += (blurred(dressed, 20) - dressed) * smoothstep(landscape.beyond * landscape.scale, 0, 10)
        natural = np.maximum(natural, smoothstep(dressed + 0.1 * ragged, 0.15, 0.6))
    gradients = np.hypot(*np.gradient(heights, grid.cell_size)) + 0.1 * ragged
    return np.maximum(natural, mapped) * (1 - smoothstep(gradients, *_CLIFF_GRADIENTS))


def paint_trees(
    picture: Floats, depths: Floats, landscape: Landscape, forest: Floats, clearings: Clearings, light: Floats
) -> None:
    """Paint the trees into a picture, from the back to the front. `depths` are those of its ground."""
    grid, view = landscape.relief, landscape.view
    random = np.random.default_rng(0)
    spacing = max(_TREE_SPACING / landscape.scale, (grid.high - grid.low).max() / _MAX_CANDIDATES)
    cells = (
        np.mgrid[grid.low[0] : grid.high[0] : spacing, grid.low[1] : grid.high[1] : spacing].reshape(2, -1).T
    )
    feet = landscape.draped(cells + spacing * random.random(cells.shape))
    feet = feet[view.frames(view.project(feet), _MAX_TREE_HEIGHT)]
    beyond = grid.sample(feet, landscape.beyond) * landscape.scale
    thinning = 1 - 0.7 * smoothstep(beyond, 0, 80) if landscape.has_apron else beyond == 0
    feet = feet[random.random(len(feet)) < grid.sample(feet, forest) * clearings.density_at(feet) * thinning]
    if not len(feet):
        return
    feet = feet[np.argsort(-view.project(feet)[:, 2])]
    projected = view.project(feet)
    metres = spacing * _TREE_HEIGHT / _TREE_SPACING
    sizes = metres * random.uniform(0.7, 1.2, len(feet)) * view.focal_length / projected[:, 2]
    # Birches and maples stand in patches, and mostly low down.
    altitudes = grid.sample(feet, landscape.heights)
    patches = grid.sample(feet, noise(np.random.default_rng(5), forest.shape, 25, octaves=4, gain=0.6))
    lowness = (altitudes.mean() - altitudes) / (altitudes.std() + 1)
    is_birch = patches + 0.7 * lowness + random.normal(0, 0.9, len(feet)) > 1.2
    lit = np.clip(grid.sample(feet, light) + random.normal(0, 0.12, len(feet)), 0, 1)
    colors = np.where(
        is_birch[:, None], mix(_SHADED_BIRCH, _SUNLIT_BIRCH, lit), mix(_SHADED_FIR, _SUNLIT_FIR, lit)
    )
    pixels_per_mm = picture.shape[1] / view.width
    trees = np.column_stack(
        [
            projected[:, :2] * pixels_per_mm,
            projected[:, 2] - 2 * metres,
            np.minimum(sizes, _MAX_TREE_HEIGHT) * pixels_per_mm,
            (0.25 + 0.5 * lit) * random.uniform(0.3, 1.3, len(feet)),
            landscape.haze_at(feet),
        ]
    )
    _draw_trees(picture, depths, trees, colors, is_birch)


def _covered(areas: Sequence[shapely.Geometry], grid: HeightField) -> Mask:
    """Return the nodes of a grid that lie in any of the areas."""
    if not (areas := [area for area in areas if not area.is_empty]):
        return np.zeros(grid.heights.shape, bool)
    (west, south), (across, up) = grid.low - grid.cell_sizes / 2, grid.cell_sizes
    to_site = transform.Affine(across, 0, west, 0, up, south)
    return np.asarray(features.rasterize(areas, grid.heights.shape, transform=to_site, dtype="uint8"), bool)


@kernel
def _draw_trees(picture: Floats, depths: Floats, trees: Floats, colors: Floats, is_birch: Mask) -> None:
    """Draw each tree where the ground is not in front of it, with frost on its left side.

    A row of `trees` is the column and row of its foot, its depth, its height in pixels, its frost and its
    haze. A fir is a cone of three tiers, and a birch is a translucent oval.
    """
    for tree in range(len(trees)):
        x, y, depth, height, frost, haze = trees[tree]
        for row in range(max(int(y - height), 0), min(int(y) + 1, picture.shape[0])):
            down = min(max((row + 0.5 - y) / height + 1, 0.0), 1.0)
            tier = down * 3 % 1
            if is_birch[tree]:
                half_width = 0.3 * height * np.sqrt(max(1 - ((down - 0.58) / 0.42) ** 2, 0.0))
            else:
                half_width = 0.27 * height * down * (0.75 + 0.35 * tier)
            for column in range(
                max(int(x - half_width - 1), 0), min(int(x + half_width + 2), picture.shape[1])
            ):
                offset = column + 0.5 - x
                coverage = min(half_width - abs(offset) + 0.5, 2 * half_width, 1.0)
                if coverage <= 0 or depths[row, column] < depth:
                    continue
                side = min(max(offset / (half_width + 0.5), -1.0), 1.0)
                shade = 1.12 - 0.25 * side - 0.3 * down
                whiteness = frost * max(0.35 - side, 0.0) * (1 - tier)
                if is_birch[tree]:
                    coverage *= 0.75
                    shade = 1.15 - 0.12 * side - 0.3 * down
                    whiteness = frost * max(1 - 1.3 * down - 0.4 * side, 0.0)
                for channel in range(3):
                    color = colors[tree, channel] * shade
                    color += (_FROST[channel] - color) * min(whiteness, 1.0)
                    color += (HAZE[channel] - color) * haze
                    picture[row, column, channel] += (color - picture[row, column, channel]) * coverage
