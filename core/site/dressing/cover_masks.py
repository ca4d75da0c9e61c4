"""Land cover from a terrain's shape: masks of snow, rock, grass, scree and forest.

The rules follow nature, and their numbers are chosen by eye. Slopes are in degrees throughout.

A height field's grids are (rows, columns) of nodes, from its `low` corner in the south-west. Its `is_known`
marks the nodes that the mesh covers, or is None if it covers all. `sample` interpolates a grid at positions.
A `Flow` gives each node's `receivers` (the flat index of the node that it drains to) and `areas` (how many
cells drain through it), and an `order` of the nodes from upstream to downstream.
`smoothstep(x, a, b)` goes from 0 at a to 1 at b, either of which may be the larger.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.easing import smoothstep
from ...geometry.height_field import HeightField
from ...geometry.resampling import averaged, blurred, noise
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ...terrain.hydrology.drainage import Flow
from ...terrain.settings import DressSettings
from ..cache import cached

# Terrain attributes. Blurs are in cells.
_HOLLOW_BLUR = 2.5
_SHADE_BLUR = 2
_WETNESS_BLUR = 1
_HOLLOW_DEPTH = 0.3  # cell sizes below the blurred ground, at which a hollow is distinct
_SHADE_GAIN = 2  # on the gradient towards the north
_WET_LOG_AREAS = 1.2, 4  # Ground goes from dry to wet between these logarithms of the cells that it drains.
_NOISE_NODES = 1400  # The finest octave needs no larger grid.
_NOISE_WAVES = 9, 30  # across the terrain, of the coarse and the fine noise
_NOISE_OCTAVES = 4
_NOISE_GAIN = 0.7  # on the amplitude, from one octave to the next
_QUANTILE_SAMPLES = 50_000
_OUT_OF_REACH = 9  # height ranges from the mean, for a snow line or tree line that no ground crosses

# Snow. Each of these four acts like an extra height, as a fraction of the height range.
_COLD_IN_HOLLOWS = 0.045
_COLD_IN_SHADE = 0.04
_COLD_WHEN_WET = 0.02
_COLD_NOISE = 0.012
_SNOW_BLEND = 0.06  # of the height range
_SLIDE_START, _SLIDE_END = 7, 13  # Snow slides off between these degrees below and above the rock slope.
_HOLD_IN_HOLLOWS, _HOLD_BY_ICE = 9, 11  # degrees by which it can lie steeper
_ICE_HEIGHT = 0.2  # of the height range above the snow line, where ice has its full hold
_USUAL_DEPTH = 0.6  # metres
_HOLD_PER_DOUBLING = 3  # degrees by which snow lies steeper, for each doubling of that depth
_THIN_COVER, _CLOSED_DEPTH = 0.45, 0.25  # A dusting's mask, and the metres at which it reaches 1.
_SCOURED_CONCAVITIES, _MAX_SCOUR = (-0.25, -0.9), 0.42  # The wind strips spurs above the tree line.
_ON_LEDGES = 0.24  # the snow's mask on a cliff in winter
_SPRING_COVER = 0.4  # of the land that is bare in summer, at the usual depth
_SPRING_SHADE = 0.3  # of the height range. The thaw climbs this much higher on a south face.

# Rock. These degrees make a slope count as steeper or gentler than it is.
_SOIL_HOLD = 3
_SOIL_HOLD_IN_HOLLOWS = 3
_BARREN_STEEPENING = 22
_SLOPE_NOISE = 1.5
_ROCK_BLEND = 10  # degrees
_BARREN_MARGIN = 0.1  # of the height range above the snow line, where the soil is thinnest

# Scree.
_CLIFF_BLEND = 12  # degrees above the rock slope, at which a cliff sheds the most
_RUNOUT = 170.0  # metres below a cliff, in which its debris thins by a factor of e
_DEBRIS_BLUR = 1.2  # cells
_DEBRIS_WHEN_BARREN, _DEBRIS_IN_HOLLOWS = 0.55, 0.1
_SCREE_DEBRIS = 0.3, 0.6  # Scree goes from none to full between these amounts of debris.
_REPOSE_START, _REPOSE_END = 1, 9  # It comes to rest between these degrees below the rock slope,
_SCREE_SLOPES = 14, 24  # and is overgrown on slopes gentler than these.
_SHINGLE_TOP, _SHINGLE_FULL, _SHINGLE_NOISE = 7, 2, 2  # metres above the sea

# Forest.
_ALL_WOODED = 0.99  # A Tree Line above this covers lowland too.
_LOWLAND_TREE_LINE = 0.6  # On lowland, a Tree Line of this much already covers everything.
_SOIL_START, _SOIL_END = 3, 5  # Soil is deep enough between these degrees above and below the rock slope.
# These four are fractions of the height range.
_TREE_LINE_NOISE, _SHELTER_IN_HOLLOWS = 0.025, 0.02
_FOREST_START, _FOREST_END = 0.02, 0.06  # above and below the tree line
_FARMED_SLOPE, _AVALANCHE_SLOPE = 9, 22
_CLEARING_NOISE = 0.6
_WILDNESS = -0.1, 0.5  # Land goes from cleared to wooded between these scores.


@dataclass(frozen=True)
class _Attributes:
    """What the rules read of a terrain. Each grid has the shape of its heights."""

    heights: Floats
    land_heights: Floats  # of the nodes that are known, and above the sea
    height_range: float  # of those nodes
    slopes: Floats
    concavity: Floats  # from -1 on a spur to 1 in a hollow
    shade: Floats  # from -1 on a south face to 1 on a north face
    wetness: Floats  # from 0 on a ridge to 1 in a stream bed
    coarse_noise: Floats
    fine_noise: Floats

    def height_exceeded_by(self, fraction: float) -> float:
        """Return the height that has this fraction of the land above it. For 0 and 1, it is far off."""
        land = self.land_heights
        if 0 < fraction < 1:
            return float(np.quantile(land.ravel()[:: land.size // _QUANTILE_SAMPLES + 1], 1 - fraction))
        return float(land.mean() + _OUT_OF_REACH * self.height_range * (-1 if fraction else 1))


def by_height_and_slope(
    heights: Floats, slopes: Floats, snow_line: float, blend: float = 400, rock_slope: float = 45
) -> Floats:
    """Return masks of snow, rock and grass, stacked, which sum to 1.

    Snow fades in over `blend` metres about the snow line. Below it, steep ground is rock and the rest is
    grass (Soiffer and Cheng, Bird-like Flight in Virtual Reality).
    """
    snow = np.clip(0.5 + (heights - snow_line) / blend, 0, 1)
    gentle = np.clip(0.5 + (rock_slope - slopes) / _ROCK_BLEND, 0, 1)
    return np.array([snow, (1 - snow) * (1 - gentle), (1 - snow) * gentle])


def land_cover(
    terrain: HeightField,
    flow: Flow,
    settings: DressSettings,
    is_mountain: bool,
    scale: float,
    sea_level: float | None,
) -> Floats:
    """Return masks of snow, rock, grass, scree and forest, from 0 to 1, as (5, rows, columns).

    This refines `by_height_and_slope`: snow lasts in gullies and on north faces and slides off cliffs, scree
    lies under cliffs, and forest grows below the tree line. `scale` is below 1 for a shrunken landscape.
    """
    land = _attributes_of(terrain, flow, sea_level)
    summer_snow = settings.snow if is_mountain else 0.0
    if is_mountain or settings.tree_line > _ALL_WOODED:
        tree_line = land.height_exceeded_by(1 - settings.tree_line)
    else:
        tree_line = land.height_exceeded_by(max(_LOWLAND_TREE_LINE - settings.tree_line, 0))

    # Soil thins from the tree line towards the summer's snow, and on spurs, so that rock shows sooner.
    barren_height = (
        max(land.height_exceeded_by(settings.snow), tree_line) + _BARREN_MARGIN * land.height_range
    )
    barren = smoothstep(land.heights, tree_line, barren_height)
    if not summer_snow:
        barren = np.zeros_like(barren)
    effective_slopes = (
        land.slopes
        - _SOIL_HOLD
        + _BARREN_STEEPENING * barren
        - _SOIL_HOLD_IN_HOLLOWS * land.concavity
        + _SLOPE_NOISE * land.fine_noise
    )
    summer = _snow_rock_and_grass(land, effective_slopes, land.height_exceeded_by(summer_snow), settings)
    snow, rock, grass = summer
    if settings.season == "WINTER":
        snow, rock, grass = _in_winter(land, effective_slopes, barren, settings)
    elif settings.season == "SPRING" and is_mountain:
        snow, rock, grass = _in_spring(land, effective_slopes, settings)

    debris = _rockfall(land, flow, settings.rock_slope, np.exp(-terrain.cell_size / (_RUNOUT * scale)))
    scree = _scree(land, debris, barren, settings.rock_slope)
    if sea_level is not None:
        scree = np.maximum(scree, _shingle(land, sea_level, scale))
    rock = rock + grass * scree
    grass = grass * (1 - scree)

    soil = smoothstep(effective_slopes, settings.rock_slope + _SOIL_START, settings.rock_slope - _SOIL_END)
    forest = soil * (1 - scree) * _below_tree_line(land, tree_line) * _uncleared(land)
    forest *= 1 - summer[0]  # The same trees stand in every season.
    return np.array([snow, rock, grass, scree * (1 - snow), forest], np.float32)


def _attributes_of(terrain: HeightField, flow: Flow, sea_level: float | None) -> _Attributes:
    """Return the slopes, curvature, aspect, wetness and noise of a height field."""
    heights = terrain.heights
    land = heights if terrain.is_known is None or not terrain.is_known.any() else heights[terrain.is_known]
    if sea_level is not None and land.max() > sea_level:
        land = land[land > sea_level]
    north, east = np.gradient(heights, np.float32(terrain.cell_size))
    coarse_noise, fine_noise = _noise_grids(heights.shape)
    return _Attributes(
        heights=heights,
        land_heights=land,
        height_range=float(np.ptp(land)) + 1e-3,
        slopes=np.degrees(np.arctan(np.hypot(east, north))),
        concavity=np.tanh((blurred(heights, _HOLLOW_BLUR) - heights) / (_HOLLOW_DEPTH * terrain.cell_size)),
        shade=np.tanh(-_SHADE_GAIN * blurred(north, _SHADE_BLUR)),
        wetness=smoothstep(blurred(np.log(flow.areas), _WETNESS_BLUR), *_WET_LOG_AREAS),
        coarse_noise=coarse_noise,
        fine_noise=fine_noise,
    )


@cached
def _noise_grids(shape: tuple[int, ...]) -> list[Floats]:
    """Return the coarse and the fine fractal noise, which are made on a smaller grid and enlarged."""
    random = np.random.default_rng(0)
    reduction = -(-max(shape) // _NOISE_NODES)  # rounded up
    small = tuple(max(size // reduction, 2) for size in shape)
    return [
        averaged(noise(random, small, max(small) / waves, _NOISE_OCTAVES, _NOISE_GAIN), shape)
        for waves in _NOISE_WAVES
    ]


def _snow_rock_and_grass(
    land: _Attributes, effective_slopes: Floats, snow_line: float, settings: DressSettings, hold: float = 0
) -> tuple[Floats, Floats, Floats]:
    """Return those three masks, with cold places counted as higher, and no snow on what is too steep.

    `hold` is the degrees by which snow can lie steeper than usual.
    """
    rock_slope = settings.rock_slope
    effective_heights = land.heights + land.height_range * (
        _COLD_IN_HOLLOWS * land.concavity
        + _COLD_IN_SHADE * land.shade
        + _COLD_WHEN_WET * land.wetness
        + _COLD_NOISE * land.coarse_noise
    )
    snow, rock, grass = by_height_and_slope(
        effective_heights, effective_slopes, snow_line, _SNOW_BLEND * land.height_range, rock_slope
    )
    # Snow slides off steep ground and bares the rock, but hollows hold it, as does ice far above the line.
    ice = np.clip((effective_heights - snow_line) / (_ICE_HEIGHT * land.height_range), 0, 1)
    sliding_slopes = land.slopes - hold - _HOLD_IN_HOLLOWS * land.concavity - _HOLD_BY_ICE * ice
    slid = snow * smoothstep(sliding_slopes, rock_slope - _SLIDE_START, rock_slope + _SLIDE_END)
    return snow - slid, rock + slid, grass


def _in_winter(
    land: _Attributes, effective_slopes: Floats, barren: Floats, settings: DressSettings
) -> tuple[Floats, Floats, Floats]:
    """Return masks of snow, rock and grass. Deep snow hides steeper rock, and the wind bares high spurs."""
    depth = settings.snow_depth
    hold = _HOLD_PER_DOUBLING * float(np.log2(depth / _USUAL_DEPTH))
    snow, rock, grass = _snow_rock_and_grass(
        land, effective_slopes, land.height_exceeded_by(1), settings, hold
    )
    scour = _MAX_SCOUR * min(_USUAL_DEPTH / depth, 1) * smoothstep(land.concavity, *_SCOURED_CONCAVITIES)
    scoured = snow * barren * scour
    showing = (snow - scoured) * (1 - _THIN_COVER) * max(1 - depth / _CLOSED_DEPTH, 0)
    lodged: Floats = _ON_LEDGES * rock
    bared: Floats = scoured - lodged
    return snow - bared - showing, rock + bared, grass + showing


def _in_spring(
    land: _Attributes, effective_slopes: Floats, settings: DressSettings
) -> tuple[Floats, Floats, Floats]:
    """Return masks of snow, rock and grass in the thaw, which clears sunny slopes long before shady ones."""
    cover = 1 - (1 - settings.snow) * (1 - _SPRING_COVER) ** np.sqrt(settings.snow_depth / _USUAL_DEPTH)
    thawing = replace(land, heights=land.heights + _SPRING_SHADE * land.height_range * land.shade)
    return _snow_rock_and_grass(thawing, effective_slopes, land.height_exceeded_by(cover), settings)


def _rockfall(land: _Attributes, flow: Flow, rock_slope: float, decay: float) -> Floats:
    """Return how much debris, from 0 to 1, reaches each node. It thins by `decay` for each cell downhill."""
    debris = smoothstep(land.slopes, rock_slope, rock_slope + _CLIFF_BLEND).astype(np.float32)
    _carry_downhill(flow.receivers, flow.order, decay, debris.ravel())
    return debris


@kernel
def _carry_downhill(receivers: Integers, order: Integers, decay: float, debris: Floats) -> None:
    """Pass each cell's debris, thinned, to the cell that it drains to, unless that has more already."""
    for cell in order:
        debris[receivers[cell]] = max(debris[receivers[cell]], decay * debris[cell])


def _scree(land: _Attributes, debris: Floats, barren: Floats, rock_slope: float) -> Floats:
    """Return the mask of ground that has enough debris, and a slope on which it lies loose."""
    at_rest = smoothstep(land.slopes, rock_slope - _REPOSE_START, rock_slope - _REPOSE_END)
    lying = at_rest * smoothstep(land.slopes, *_SCREE_SLOPES)
    supply = (
        blurred(debris, _DEBRIS_BLUR) + _DEBRIS_WHEN_BARREN * barren + _DEBRIS_IN_HOLLOWS * land.concavity
    )
    return smoothstep(supply, *_SCREE_DEBRIS) * lying


def _shingle(land: _Attributes, sea_level: float, scale: float) -> Floats:
    """Return the mask of a stony beach along the shore."""
    heights = land.heights + _SHINGLE_NOISE * scale * land.fine_noise
    return smoothstep(heights, sea_level + _SHINGLE_TOP * scale, sea_level + _SHINGLE_FULL * scale)


def _below_tree_line(land: _Attributes, tree_line: float) -> Floats:
    """Return the mask of ground that is low enough for trees, which climb higher in hollows."""
    span = land.height_range
    heights = land.heights + span * (
        _TREE_LINE_NOISE * land.fine_noise - _SHELTER_IN_HOLLOWS * land.concavity
    )
    return smoothstep(heights, tree_line + _FOREST_START * span, tree_line - _FOREST_END * span)


def _uncleared(land: _Attributes) -> Floats:
    """Return a mask that is 0 where farmers have cleared level ground, and avalanches steep gullies."""
    unfarmed = (np.minimum(land.slopes, _AVALANCHE_SLOPE) - _FARMED_SLOPE) / _FARMED_SLOPE
    avalanches = land.wetness * (land.slopes > _AVALANCHE_SLOPE)
    return smoothstep(
        land.coarse_noise + _CLEARING_NOISE * land.fine_noise + unfarmed - avalanches, *_WILDNESS
    )
