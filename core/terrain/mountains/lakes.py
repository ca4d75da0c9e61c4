"""The basins that ice leaves in valley floors."""

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats, Mask

_AREA_PER_LAKE = 5e7  # m², in a fully glacial range
_DEPTH = 0.022  # of the relief
_MARGIN = 12  # cells along the border that have no lakes
_MIN_ALTITUDE = 10  # metres above the sea
_FLAT_SLOPE = 0.01  # rise over run. It is added to each slope, so that level ground has finite odds.
_FLATNESS_EXPONENT = 1.5
# Each lake gets a random size from 0.25 to 1.
_BASE_RADIUS = 200  # metres
_RADIUS_PER_SIZE = 900  # metres
_BASE_DEPTH_FACTOR = 0.4  # added to its size, as a factor on its depth
_OUTER_EDGE = 1.9  # radii, at which a basin has faded out
_INNER_EDGE = 0.2  # radii, within which it has its full depth
_MAX_BANK = 4  # depths above or below its centre, at which a basin has faded out
_MIN_LAKE_DEPTH = 3  # metres


def basin_depths(
    heights: Floats,
    cell_size: float,
    floors: Floats,
    abundance: float,
    relief: float,
    random: np.random.Generator,
) -> Floats:
    """Return how many metres to lower each cell, to make lake basins in the flattest valley floors.

    `floors` is 1 on valley floors, and `abundance` is a factor on the number of lakes. `relief` is the
    height of the range's peaks above its lowest valley, in metres.
    """
    depths = np.zeros_like(heights)
    is_inner = np.zeros(heights.shape, bool)
    is_inner[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = True
    steepness = (_FLAT_SLOPE + resampling.slopes(heights, cell_size)) ** _FLATNESS_EXPONENT
    odds = (floors * is_inner * (heights > _MIN_ALTITUDE) / steepness).ravel().astype(float)
    count = round(abundance * heights.size * cell_size**2 / _AREA_PER_LAKE)
    if not count or not odds.any():
        return depths
    rows, columns = np.ogrid[: heights.shape[0], : heights.shape[1]]
    for centre in random.choice(len(odds), count, p=odds / odds.sum()):
        row, column = divmod(centre, heights.shape[1])
        size = random.uniform(0.5, 1) ** 2
        radius = (_BASE_RADIUS + _RADIUS_PER_SIZE * size) / cell_size
        depth = _DEPTH * relief * (_BASE_DEPTH_FACTOR + size)
        window = tuple(
            slice(max(int(index - 2 * radius), 0), int(index + 2 * radius)) for index in (row, column)
        )
        distances = np.hypot(rows[window[0]] - row, columns[:, window[1]] - column) / radius
        height_differences = np.abs(heights[window] - heights[row, column]) / depth
        radial_fade = smoothstep(distances, _OUTER_EDGE, _INNER_EDGE)
        bank_fade = smoothstep(height_differences, _MAX_BANK, 0)
        depths[window] = np.maximum(depths[window], depth * radial_fade * bank_fade)
    return depths


def under_water(depths: Floats, basins: Floats) -> Mask:
    """Return a mask of the lakes, which are the pits in the dug basins that are deep enough.

    `depths` is the depth of water if every pit were full, and `basins` is how far each cell was dug.
    """
    is_hollow = (depths > 0) & (basins > 0)
    labels, count = ndimage.label(is_hollow, np.ones((3, 3)))
    is_lake = np.zeros(count + 1, bool)
    is_lake[labels[is_hollow][depths[is_hollow] > _MIN_LAKE_DEPTH]] = True
    is_hollow[is_hollow] = is_lake[labels[is_hollow]]
    return is_hollow
