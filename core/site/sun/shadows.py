"""Counting the hours for which the sun reaches each part of a terrain, past the terrain's own shadows.

For each position of the sun, parallel rays sweep across a grid of heights, away from it. Each carries the
height of the shadow that the ground behind it casts, so the work is linear in the number of nodes.
"""

from math import ceil, floor

import numpy as np

from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...runtime import progress
from ...runtime.arrays import Floats, Mask
from ...runtime.kernels import kernel
from . import clock, position
from .results import SunHours, SurveyPosition
from .settings import DaySettings

_MIN_NODES, _MAX_NODES = 256, 1024  # along the grid's longer side
_NODES_PER_FACE = 2.5
_STEPS_PER_HOUR = 12
_NO_SHADOW = -1e6  # metres
_MAX_CLEARANCE = 1.0  # metres. More would let one lit ray outweigh a shaded neighbour.
_MIN_LEVEL_PART = 1e-6  # of a direction, which keeps a sun at the zenith from dividing by zero


def hours_of_sun(ground: Mesh, survey: SurveyPosition, settings: DaySettings) -> SunHours:
    """Return the hours of direct sun under a clear sky on the top of a mesh, which is in its site's frame."""
    place = position.locate_site(survey, settings)
    day = clock.day_at(place, settings.date)
    directions = position.sun_path(place, day, 24 * _STEPS_PER_HOUR)
    nodes = int(np.clip(np.sqrt(_NODES_PER_FACE * len(ground.faces)), _MIN_NODES, _MAX_NODES))
    field = HeightField.of(ground.vertices, ground.faces, nodes)
    with progress.stage("Casting shadows", 0, 1):
        hours = count_lit(field, directions) / np.float32(_STEPS_PER_HOUR)
    return SunHours(hours, field.low, field.high, day, daylight=len(directions) / _STEPS_PER_HOUR)


def count_lit(field: HeightField, directions: Floats) -> Floats:
    """Return for each node how many of the (n, 3) directions to the sun light it."""
    heights = field.heights - field.heights.min()
    is_ground = np.ones(heights.shape, bool) if field.is_known is None else field.is_known
    counts = np.zeros(heights.shape, np.float32)
    # These are the rows and the columns that a ray crosses for each metre that it falls.
    travel = -directions[:, 1::-1] / field.cell_sizes[::-1] / directions[:, 2:]
    travel[np.abs(travel).max(axis=1) < _MIN_LEVEL_PART] = _MIN_LEVEL_PART
    axes = np.abs(travel).argmax(axis=1)
    done = 0
    for axis, sign in ((0, 1), (0, -1), (1, 1), (1, -1)):
        # In these views of the grids, the rays go from each row to the next.
        turned_heights, turned_ground, turned_counts = (
            grid.swapaxes(0, axis)[::sign] for grid in (heights, is_ground, counts)
        )
        grids = np.ascontiguousarray(turned_heights), np.ascontiguousarray(turned_ground)
        per_row, per_column = np.gradient(grids[0])
        lit = np.zeros(turned_counts.shape, np.float32)
        for cells in travel[(axes == axis) & (sign * travel[:, axis] > 0)]:
            drop = 1 / abs(cells[axis])
            shift = cells[1 - axis] * drop
            shadows = np.full(sum(lit.shape) + 2, _NO_SHADOW)
            _sweep(*grids, per_row, per_column, shift, drop, shadows, np.empty(lit.shape[1] + 2), lit)
            done += 1
            progress.advance(done / len(directions))
        turned_counts += lit
    return counts


@kernel
def _sweep(
    heights: Floats,
    is_ground: Mask,
    rise_per_row: Floats,
    rise_per_column: Floats,
    shift: float,
    drop: float,
    shadows: Floats,
    clearances: Floats,
    lit: Floats,
) -> None:
    """Add 1 to each node of `lit` that faces the sun and lies above the shadow.

    From one row to the next, a ray moves by `shift` columns, which is at most 1, and falls by `drop` metres.
    Only ground casts a shadow. `shadows` holds each ray's highest shadow so far, as the
    height that it would have at the first row. `clearances` is room for the ground's height above the shadow,
    on the rays that cross one row.
    """
    rows, columns = heights.shape
    first_ray = ceil(max(shift, 0.0) * rows)
    for row in range(rows):
        whole_shift = floor(row * shift)
        fraction = row * shift - whole_shift
        # A ray crosses this row between each two columns, and beyond the first and the last.
        for gap in range(columns + 1):
            left, right = max(gap - 1, 0), min(gap, columns - 1)
            ray = first_ray - whole_shift + gap
            shadow = shadows[ray] - row * drop
            height = heights[row, left] + fraction * (heights[row, right] - heights[row, left])
            clearances[gap] = max(min(height - shadow, _MAX_CLEARANCE), -_MAX_CLEARANCE)
            if left < right and is_ground[row, left] and is_ground[row, right]:
                shadows[ray] = max(shadow, height) + row * drop
        for column in range(columns):
            clearance = fraction * clearances[column] + (1 - fraction) * clearances[column + 1]
            faces_sun = rise_per_row[row, column] + shift * rise_per_column[row, column] + drop > 0
            lit[row, column] += faces_sun & (clearance >= 0)
