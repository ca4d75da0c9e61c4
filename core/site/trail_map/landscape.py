"""The mountain as a painter of panoramas shapes it.

With no camera, heights are exaggerated, the ground is continued past the terrain's edges into a mist, and it
curves away behind the resort so that there is a skyline (Patterson 2000, "A View From On High"). From a
camera, the ground keeps its shape.
"""

from dataclasses import dataclass, replace
from math import asin, tan

import numpy as np
from scipy import ndimage

from ...geometry.easing import smoothstep
from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...geometry.resampling import blurred
from ...runtime.arrays import Floats
from ..export.rasterizing import blank_grid, top_of
from .framing import best_view, width_of
from .sources import Camera
from .view import View

_NODES = 900  # along the longer side of the grid
_REACH = 1.15  # widths of the resort, from its middle to the edges of the grid
_FACET_BLUR = 0.35  # of the length of the mesh's edges, which hides its triangles
_SAMPLED_FACES = 5000
_WANTED_RELIEF, _MAX_EXAGGERATION = 0.3, 1.7  # The first is the resort's height over its width.
_APRON_BLUR = 0.025  # widths of the resort
_APRON_SINKING = 0.25  # widths of the resort, over which the continued ground sinks to the valley's level
_SKYLINE_DISTANCE = 0.3  # widths of the resort, behind its last run
_SKYLINE_TRIES, _SKYLINE_SHRINKING = 8, 0.65
_MAX_HAZE, _MAX_MIST = 0.7, 0.62
_MIST_DISTANCE = 70.0  # mm at the runs' scale, over which the ground fades outside the terrain
_SKYLINE_STRIDE = 37  # nodes between those that are tested
_MAX_HEADROOM = 50.0  # mm by which the picture may grow upwards, for a skyline that is still too high
_SKY_HEIGHT = 14.0  # mm at the top of the picture, which the ground should leave clear


@dataclass(frozen=True)
class Landscape:
    """The ground that is painted, and the view of it. Its grids have the same nodes."""

    view: View
    relief: HeightField  # as it is drawn
    shape: HeightField  # as it is lit, which is without the curve of the horizon
    heights: Floats  # as they really are
    beyond: Floats  # metres outside the terrain
    scale: float  # mm of paper for a metre, at the runs
    has_apron: bool  # whether the ground is continued past the terrain's edges

    def haze_at(self, positions: Floats) -> Floats:
        """Return how far the air veils these points, which it does most outside the terrain."""
        depths = self.view.project(positions)[:, 2]
        distant = _MAX_HAZE * smoothstep(depths * self.scale - self.view.focal_length, 0, self.view.width)
        outside = self.relief.sample(positions, self.beyond) * self.scale
        mist = _MAX_MIST * smoothstep(outside, 0, _MIST_DISTANCE)
        return distant + mist - distant * mist

    def draped(self, points: Floats, lift: float = 0.0) -> Floats:
        """Return the points at this height over the ground as it is drawn."""
        return np.column_stack([points[:, :2], self.relief.sample(points) + lift])


def landscape_of(ground: Mesh, lines: list[Floats], camera: Camera | None, paper_width: float) -> Landscape:
    """Return the landscape round a resort's lines, which lie on the ground and lead downhill."""
    points = np.concatenate(lines)
    width = width_of(points)
    if camera:
        low, high = ground.vertices[:, :2].min(axis=0), ground.vertices[:, :2].max(axis=0)
    else:
        middle = (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
        low, high = middle - _REACH * width, middle + _REACH * width
    field, beyond = _gridded(ground, low, high, width, points[:, 2].min())
    if camera:
        view = View.through(camera, paper_width)
        relief = shape = field
    else:
        exaggeration = np.clip(_WANTED_RELIEF * width / max(np.ptp(points[:, 2]), 1), 1, _MAX_EXAGGERATION)
        shape = replace(field, heights=field.heights * np.float32(exaggeration))
        raised = [np.column_stack([line[:, :2], shape.sample(line)]) for line in lines]
        view = best_view(shape, raised, paper_width)
        relief = _curved_away(shape, view, points, width)
        headroom = float(
            np.clip(_SKY_HEIGHT - _skyline_top(view, nodes_of(relief)[::_SKYLINE_STRIDE]), 0, _MAX_HEADROOM)
        )
        view = replace(view, centre=view.centre + (0, headroom), height=view.height + headroom)
    depths = view.project(np.column_stack([points[:, :2], relief.sample(points)]))[:, 2]
    scale = view.focal_length / float(np.median(np.abs(depths)))
    return Landscape(view, relief, shape, field.heights, beyond, scale, has_apron=not camera)


def nodes_of(grid: HeightField) -> Floats:
    """Return the X, Y and height of a grid's nodes, row by row."""
    rows, columns = grid.heights.shape
    x, y = np.meshgrid(*map(np.linspace, grid.low, grid.high, (columns, rows)))
    return np.column_stack([x.ravel(), y.ravel(), grid.heights.ravel()])


def _gridded(
    ground: Mesh, low: Floats, high: Floats, width: float, valley: float
) -> tuple[HeightField, Floats]:
    """Return the smoothed ground in a box, and each node's distance outside the terrain."""
    grid = blank_grid(low, high, np.ceil(_NODES * (high - low) / (high - low).max()).astype(int)[::-1] + 1)
    heights = top_of(grid, [ground])
    cells, nearest = ndimage.distance_transform_edt(np.isnan(heights), return_indices=True)
    beyond = (cells * grid.cell_size).astype(np.float32)
    heights = heights[tuple(nearest)]
    if beyond.any():
        smooth = blurred(heights, _APRON_BLUR * width / grid.cell_size)
        heights += (smooth - heights) * np.minimum(beyond / (_APRON_BLUR * width), 1)
        heights -= np.maximum(heights - valley, 0) * (1 - np.exp(-beyond / (_APRON_SINKING * width)))
    corners = ground.vertices[ground.faces[:: len(ground.faces) // _SAMPLED_FACES + 1], :2]
    edge = np.median(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2))
    blur = min(_FACET_BLUR * edge, _APRON_BLUR * width) / grid.cell_size
    return replace(grid, heights=blurred(heights.astype(np.float32), blur)), beyond


def _skyline_top(view: View, points: Floats) -> float:
    """Return how many mm below the top of the picture the highest of the points appears."""
    x, y, _ = view.project(points).T
    return float(y[(x > 0) & (x < view.width)].min(initial=view.height))


def _curved_away(shape: HeightField, view: View, points: Floats, width: float) -> HeightField:
    """Return the ground with a parabolic fall behind the points, which is tight enough to leave some sky."""
    forwards = view.axes[2, :2] / np.linalg.norm(view.axes[2, :2])
    nodes = nodes_of(shape)
    behind = np.maximum(nodes[:, :2] @ forwards - (points[:, :2] @ forwards).max(), 0)
    sight_slope = tan(asin(-view.axes[2, 2]))
    sample = slice(None, None, _SKYLINE_STRIDE)
    for distance in _SKYLINE_DISTANCE * width * _SKYLINE_SHRINKING ** np.arange(_SKYLINE_TRIES):
        falls = sight_slope * behind**2 / (2 * distance)
        if _skyline_top(view, nodes[sample] - np.outer(falls[sample], (0, 0, 1))) > _SKY_HEIGHT:
            break
    return replace(shape, heights=shape.heights - falls.reshape(shape.heights.shape).astype(np.float32))
