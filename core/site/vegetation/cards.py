"""Cards: a few quads with a picture of a bough or a tree, which stand in for it when it is far away.

The pictures are rasterised by splatting points from the full model. Each card is cut closely to its picture,
since a ray that passes through a hole uses up one of Cycles' transparent bounces.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...formats.models import linear_to_srgb, srgb_to_linear
from ...geometry.quad_mesh import QuadMesh, grid_mesh
from ...runtime.arrays import Floats
from .parts import BARK, FOLIAGE, SNOW, Part, joined, part_of
from .pictures import Atlas, Picture, Random, Tile

SNOW_ALBEDO = 0.84, 0.86, 0.89
_SAMPLES_PER_QUAD = 70
_FORESHORTENING = 0.75  # the mean fraction of a face's area that a view of it sees
_FACING = 0.45  # of the area of wood or snow, some of which faces away
_COVERAGES = 0.15, 0.75  # A pixel is opaque if more of it is covered than a random fraction between these.
_BARE_COVERAGE, _BARE_SHADE = 0.45, 0.85
_SNOW_BLUE = 0.8  # the sRGB above which a point is snow, which light gets further into
_SNOW_SHADING = 0.25  # the power of the shade that it takes
_OCCLUSION_RADIUS = 5  # pixels, within which what lies in front darkens what lies behind
# A card cannot shade itself as a crown does, so its picture is darker. These are factors on the light of what
# lies in front and of what lies deepest, and the fractions of the model's depth between which they apply.
_BOUGH_SHADES, _TREE_SHADES, _SHADED_DEPTHS = (1.0, 0.6), (0.8, 0.18), (0.03, 0.3)
_CROWN_LEVELS = 4, 40, 80  # percentiles of a tree's points, at whose heights its card has corners
_MEASURED = 20_000  # points, which are enough to find an outline
_OUTLIERS = 0.1  # the percentage of the points that a picture may crop on each side
_BOUGH_SHAPE, _SIDE_SHAPE, _TOP_SHAPE = (96, 48), (256, 96), (48, 48)  # rows and columns of the pictures
TREE_ROWS = _SIDE_SHAPE[0]


class Splats(NamedTuple):
    """Points on the opaque surface of a model, in random order."""

    positions: Floats
    colors: Floats  # sRGB
    areas: Floats  # the square metres that each stands for


class _View(NamedTuple):
    """A picture of a model on the atlas."""

    axes: list[int]  # the model's axes that run across the picture and up it
    low: Floats  # the picture's corners on those axes
    high: Floats
    tile: Tile

    def card(self, mesh: QuadMesh) -> Part:
        """Return a mesh with the picture projected onto it."""
        fractions = (mesh.vertices[:, self.axes] - self.low) / (self.high - self.low)
        return part_of(mesh, self.tile.uvs(fractions)[mesh.quads], FOLIAGE)


def splats_of(part: Part, foliage: Picture, bark: Picture, random: Random) -> Splats:
    """Return points that are spread evenly over a part, with the colours of its textures."""
    corners = part.vertices[part.quads]
    areas = np.linalg.norm(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]), axis=1) / 2
    areas[part.materials != FOLIAGE] *= _FACING
    count = _SAMPLES_PER_QUAD * len(areas)
    faces = np.searchsorted(areas.cumsum(), random.uniform(0, 0.9999 * areas.sum(), count))
    u, v = random.random((2, count))
    weights = np.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], axis=1)[:, None]
    values = (weights @ np.dstack([corners, part.uvs, part.tints[part.quads]])[faces])[:, 0]
    positions, uvs, colors = values[:, :3], values[:, 3:5], values[:, 5:]
    is_opaque = np.ones(count, bool)
    for material, texture in ((FOLIAGE, foliage), (BARK, bark)):
        is_its = part.materials[faces] == material
        column, row = (uvs[is_its] % 1 * texture.is_opaque.shape[::-1]).astype(int).T
        colors[is_its] *= texture.colors[row, column]
        is_opaque[is_its] = texture.is_opaque[row, column]
    colors[part.materials[faces] == SNOW] = linear_to_srgb(np.array(SNOW_ALBEDO))
    return Splats(positions[is_opaque], colors[is_opaque], np.full(is_opaque.sum(), areas.sum() / count))


def bough_cards(splats: Splats, atlas: Atlas, random: Random) -> Part:
    """Return a ridged card with a bough's picture from above, and an upright one with that from the side."""
    top = _rasterized(splats, [1, 0], _BOUGH_SHAPE, _BOUGH_SHADES, atlas, random)
    side = _rasterized(splats, [2, 0], _BOUGH_SHAPE, _BOUGH_SHADES, atlas, random)
    x, y, z = splats.positions.T
    stations = top.low[1] + np.array([0, 0.5, 1]) * (top.high[1] - top.low[1])
    roof = _outline(splats, top, stations)
    # The least-squares surface through the points is a parabola along the bough, which drops to each side.
    fit, *_ = np.linalg.lstsq(np.column_stack([x**0, x, x**2, np.abs(y)]), z, rcond=None)
    roof = np.stack([roof[:, 0], roof.mean(axis=1), roof[:, 1]], axis=1)
    x, y, _ = roof.transpose(2, 0, 1)
    roof[..., 2] = fit[0] + fit[1] * x + fit[2] * x**2 + (min(fit[3], 0) - 0.25) * np.abs(y) + 0.1 * y.std()
    return joined([top.card(grid_mesh(roof)), side.card(grid_mesh(_outline(splats, side, stations)))])


def tree_cards(splats: Splats, is_bare: bool, atlas: Atlas, random: Random) -> tuple[Part, Part]:
    """Return a tree's card and its proxy, which both show its picture on two crossed planes.

    The card is cut to the crown, and unless the tree is bare it has a roof with the picture from above.
    """
    if is_bare:  # Twigs are much thinner than a pixel, and both planes show them all.
        splats = splats._replace(areas=splats.areas * _BARE_COVERAGE, colors=splats.colors * _BARE_SHADE)
    side = _rasterized(splats, [0, 2], _SIDE_SHAPE, _TREE_SHADES, atlas, random)
    (_, foot), (_, tip) = side.low, side.high
    lowest, middle, upper = np.percentile(splats.positions[:, 2], _CROWN_LEVELS)

    def crossed(*stations: float) -> Part:
        """Return the planes, which meet along the trunk even if it leans."""
        plane = side.card(grid_mesh(_outline(splats, side, np.array(stations))))
        x, _, z = plane.vertices.T
        centre = np.interp(z, (foot, upper), (0, (side.low[0] + side.high[0]) / 2))
        return joined([plane, plane._replace(vertices=np.column_stack([centre, x - centre, z]))])

    card = crossed(foot, lowest, upper, tip)
    if not is_bare:
        top = _rasterized(splats, [0, 1], _TOP_SHAPE, _TREE_SHADES, atlas, random)
        card = joined([card, _roof(top, middle, (2 * middle + upper) / 3)])
    return card, crossed(foot, tip)


def _roof(top: _View, eaves: float, peak: float) -> Part:
    """Return a low, octagonal pyramid between these heights, with a picture from above."""
    square = np.moveaxis(np.mgrid[-1:2, -1:2], 0, 2)
    distances = np.linalg.norm(square, axis=2)
    xy = (top.low + top.high + square / np.maximum(distances, 1)[..., None] * (top.high - top.low)) / 2
    return top.card(grid_mesh(np.dstack([xy, np.where(distances > 0, eaves, peak)])))


def _rasterized(
    splats: Splats,
    axes: list[int],
    shape: tuple[int, int],
    shades: tuple[float, float],
    atlas: Atlas,
    random: Random,
) -> _View:
    """Draw the points with a depth buffer and ambient occlusion, along the third axis, onto the atlas."""
    flat, depths = splats.positions[:, axes], splats.positions[:, 3 - sum(axes)]
    low, high = np.percentile(flat[:_MEASURED], (_OUTLIERS, 100 - _OUTLIERS), axis=0)
    if axes[1] == 2:  # A tree keeps its foot and its tip.
        low[1], high[1] = flat[:, 1].min(), flat[:, 1].max()
    pixel = (high - low) / shape[::-1]
    column, row = np.floor((flat - low) / pixel).astype(int).T
    inside = np.flatnonzero((column >= 0) & (column < shape[1]) & (row >= 0) & (row < shape[0]))
    cells, depths = (row * shape[1] + column)[inside], depths[inside]
    coverage = _FORESHORTENING * np.bincount(cells, splats.areas[inside], np.prod(shape)) / pixel.prod()
    nearest = np.full(np.prod(shape), depths.min())
    np.maximum.at(nearest, cells, depths)
    is_seen = depths == nearest[cells]
    colors = np.zeros((np.prod(shape), 3))
    colors[cells[is_seen]] = splats.colors[inside[is_seen]]
    front = np.pad(nearest.reshape(shape), _OCCLUSION_RADIUS, "edge")
    for axis in (0, 1):
        front = sliding_window_view(front, 2 * _OCCLUSION_RADIUS + 1, axis).max(axis=-1)
    behind = (front.ravel() - nearest) / np.ptp(depths)
    light = np.interp(behind, _SHADED_DEPTHS, shades) ** np.where(colors[:, 2] > _SNOW_BLUE, _SNOW_SHADING, 1)
    colors = linear_to_srgb(srgb_to_linear(colors) * light[:, None])
    is_opaque = coverage > random.uniform(*_COVERAGES, len(coverage))
    tile = atlas.add(Picture(colors.reshape(*shape, 3), is_opaque.reshape(shape)))
    return _View(axes, low, high, tile)


def _outline(splats: Splats, view: _View, stations: Floats) -> Floats:
    """Return the (stations, 2, 3) corners of a strip of quads that encloses nearly all of a picture."""
    across, up = splats.positions[:_MEASURED, view.axes].T
    bands = np.searchsorted(stations[1:-1], up)
    corners = np.zeros((len(stations), 2, 3))
    corners[..., view.axes[1]] = stations[:, None]
    for edge, sign in enumerate((-1, 1)):
        nearness = np.abs(up - stations[:, None])
        is_near = nearness <= np.percentile(nearness, 2, axis=1, keepdims=True)
        extents = np.where(is_near, sign * across, -np.inf).max(axis=1)
        excess = sign * across - np.interp(up, stations, extents)
        growth = [np.percentile(excess[bands == band], 99.7).clip(0) for band in range(len(stations) - 1)]
        extents += np.maximum([0, *growth], [*growth, 0])
        corners[:, edge, view.axes[0]] = np.clip(sign * extents, view.low[0], view.high[0])
    return corners
