"""Noise made of plane facets with sharp edges, as broken rock and gullied ground are.

It is cellular noise (Worley 1996) whose cells are long, lopsided pyramids, each turned to the slope under it.
Unlike smooth noise, it has ribs and furrows that run on for many cells. Lengths are in metres.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.filters import rows_of
from ...runtime.arrays import Floats
from ...runtime.kernels import in_parallel, kernel

_MIN_WIDTH = 1.2  # cell sizes. A grid would show narrower pyramids as rows of dots.
_SIZE_DEVIATION = 0.38  # of its logarithm
_MAX_LOPSIDEDNESS = 0.4  # the fraction by which one side is wider and the other narrower
_BEND = 0.45  # half widths by which the ends stray to one side
_SLIGHT = 0.1  # Where they are wanted less than this, none are drawn.
_TINY = 1e-3  # in place of a sine of 0


@dataclass(frozen=True)
class Facets:
    """One scale of pyramids."""

    half_width: float
    elongation: float  # length over width
    overlap: float  # the mean number of pyramids over a point
    scatter: float  # the standard deviation of their headings, in radians
    relief: float  # height over half width. It is negative for pyramids that are cut into the ground.
    heading: float = 0.0  # radians from the fall line

    def over(
        self, guide: Floats, wanted: Floats, size: float, nodes: int, random: np.random.Generator
    ) -> Floats:
        """Return a square grid of the height of the highest pyramid at each of `nodes` along a side, or 0.

        The pyramids are long down the slope of `guide`, and stand only where `wanted` is more than slight.
        Both are grids of any resolution, `size` across.
        """
        result = np.zeros((nodes, nodes), np.float32)
        cell_size = size / (nodes - 1)
        if self.half_width < _MIN_WIDTH * cell_size:
            return result
        count = round(self.overlap * size**2 / (2 * self.elongation * self.half_width**2))
        north, east = random.random((2, count), np.float32)
        north.sort()  # This keeps to the cache.
        is_wanted = _sampled(wanted, north, east) > _SLIGHT
        north, east = north[is_wanted], east[is_wanted]
        step = max(self.half_width / size, 1 / (len(guide) - 1))
        headings = np.arctan2(
            _sampled(guide, north + step, east) - _sampled(guide, north - step, east),
            _sampled(guide, north, east + step) - _sampled(guide, north, east - step),
        )
        turns, bends, widths, lengths, heights = random.standard_normal((5, len(north)), np.float32)
        headings += self.heading + self.scatter * turns
        widths = self.half_width * np.exp(_SIZE_DEVIATION * widths)
        table = np.column_stack([
            east * (nodes - 1),
            north * (nodes - 1),
            np.cos(headings),
            np.sin(headings),
            widths / cell_size,
            widths / cell_size * self.elongation * np.exp(_SIZE_DEVIATION * lengths),
            widths * abs(self.relief) * np.exp(_SIZE_DEVIATION * heights),
            _BEND * bends,
            *_MAX_LOPSIDEDNESS * (2 * random.random((2, len(north)), np.float32) - 1),
        ]).astype(np.float32, copy=False)  # fmt: skip
        in_parallel(_draw_pyramids, result.size, table, result)
        return result if self.relief > 0 else np.negative(result, out=result)


def _sampled(grid: Floats, north: Floats, east: Floats) -> Floats:
    """Return a square grid's values at the nodes nearest to these fractions of its side."""
    rows, columns = ((np.clip(each, 0, 1) * (len(grid) - 1) + 0.5).astype(int) for each in (north, east))
    return grid[rows, columns]


@kernel
def _draw_pyramids(start: int, stop: int, table: Floats, result: Floats) -> None:
    """Raise each cell of `result` to the highest pyramid. The rows of `table` describe them, in cells."""
    first, last = rows_of(start, stop, result)
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(table)):
        x, y, cosine, sine = table[index, 0], table[index, 1], table[index, 2], table[index, 3]
        width, length, height, bend = table[index, 4], table[index, 5], table[index, 6], table[index, 7]
        skew_across, skew_along = table[index, 8], table[index, 9]
        long, wide = length / (one - abs(skew_along)), width / (one - abs(skew_across))
        sway = abs(bend) * width * (long / length) ** 2
        reach_y = max(abs(sine) * long + sway * abs(cosine), abs(cosine) * wide)
        if y + reach_y < first or y - reach_y > last:
            continue
        reach_x = max(abs(cosine) * long + sway * abs(sine), abs(sine) * wide)
        # Each row is searched only where it crosses a strip along the pyramid's axis.
        cosecant = one / (sine if abs(sine) > _TINY else np.float32(_TINY))
        strip = max(wide, sway) * abs(cosecant)
        per_length, per_width = one / length, one / width
        for row in range(max(int(y - reach_y), first), min(int(y + reach_y) + 1, last)):
            north = np.float32(row) - y
            axis = north * cosine * cosecant
            left = max(x + max(axis - strip, -reach_x), zero)
            right = min(max(x + min(axis + strip, reach_x) + one, zero), np.float32(result.shape[1]))
            for column in range(np.uint32(left), np.uint32(right)):
                east = np.float32(column) - x
                along = (east * cosine + north * sine) * per_length
                across = (north * cosine - east * sine) * per_width + bend * along * along
                fall = abs(across) + skew_across * across + abs(along) + skew_along * along
                result[row, column] = max(result[row, column], height * (one - fall))
