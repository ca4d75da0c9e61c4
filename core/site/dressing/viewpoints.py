"""Choosing a viewpoint: an open, sunny valley floor, with a summit that towers over it.

An *eye* is a candidate position in plan, and `to_sun` is the horizontal unit vector towards the sun.

A height field's grids are (rows, columns) of nodes, from its `low` corner in the south-west. Its `is_known`
marks the nodes that the mesh covers, or is None if it covers all. `sample` interpolates a grid at positions.
"""

import numpy as np

from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats
from ...terrain.overview import SUN_ELEVATION
from .water import WaterBodies

_EYE_HEIGHT = 1.8  # metres
_CANDIDATES = 6000  # random positions for the eye, and as many for the summit
_SEARCH_REACH = 0.45  # of the terrain's size, from its centre
_SHORTLIST = 120  # the best eyes and the highest summits, which are tried in pairs
_SUMMIT_STRIDE = 4  # Only every fourth of the highest positions is tried.
_RAY_START = 0.02  # the fraction of a line of sight at which its samples begin
_RAY_SAMPLES = 40
_FOREGROUND_SAMPLES = 16

# The cost of a position for the eye. A gradient of 1, the full height range, and shadow each cost 1.
_FOREST_COST = 0.15
_OFF_LAND_COST = 9
_COST_BLUR = 3  # cells
_SHADOW_HORIZON = 0.85  # of the sun's elevation
_SHORE_HEIGHT = 1  # metres. Ground that is less high above water counts as water.

# The cost of a view, in radians.
_BEST_SUMMIT_ELEVATION = 0.27
_OCCLUSION_WEIGHT = 2
_LIGHT_WEIGHT = 0.1
_POSITION_WEIGHT = 0.5
_BEST_SUN_COSINE = -0.3  # The sun is to one side of the view, and a little behind the eye.


def find_viewpoint(
    terrain: HeightField,
    forest: Floats,
    water: WaterBodies | None,
    sun_azimuth: float,
    random: np.random.Generator,
) -> Floats:
    """Return the positions of the eye and of the summit, as (2, 3): the best of many random pairs."""
    reach = _SEARCH_REACH * (terrain.high - terrain.low)
    centre = (terrain.low + terrain.high) / 2
    eyes, summits = random.uniform(centre - reach, centre + reach, (2, _CANDIDATES, 2))
    summits = summits[np.argsort(terrain.sample(summits))[-_SHORTLIST::_SUMMIT_STRIDE]]
    to_sun = np.array([np.cos(sun_azimuth), np.sin(sun_azimuth)])
    eye_costs = _eye_costs(terrain, forest, water, to_sun, eyes)
    shortlist = np.argsort(eye_costs)[:_SHORTLIST]
    costs = (
        _view_costs(terrain, to_sun, eyes[shortlist], summits) + _POSITION_WEIGHT * eye_costs[shortlist, None]
    )
    eye, summit = np.unravel_index(costs.argmin(), costs.shape)
    xy = np.array([eyes[shortlist[eye]], summits[summit]])
    return np.column_stack([xy, terrain.sample(xy) + (_EYE_HEIGHT, 0)])


def _eye_costs(
    terrain: HeightField, forest: Floats, water: WaterBodies | None, to_sun: Floats, eyes: Floats
) -> Floats:
    """Return a cost for each position, which is low on level, open, low, sunlit and dry ground."""
    gradients = resampling.slopes(terrain.heights, terrain.cell_size)
    costs = terrain.sample(eyes, resampling.blurred(gradients + _FOREST_COST * forest, _COST_BLUR))
    costs += (terrain.sample(eyes) - terrain.heights.min()) / (np.ptp(terrain.heights) + 1e-6)
    sun_rays = np.tile(to_sun * (terrain.high - terrain.low).max() / 4, (len(eyes), 1, 1))
    costs += _elevation_angles(terrain, eyes, sun_rays).max(axis=(1, 2)) > _SHADOW_HORIZON * SUN_ELEVATION
    if terrain.is_known is not None:
        costs += _OFF_LAND_COST * terrain.sample(eyes, ~terrain.is_known * 1.0)
    if water:
        costs += _OFF_LAND_COST * terrain.sample(eyes, 1.0 * (water.levels > terrain.heights - _SHORE_HEIGHT))
    return costs


def _view_costs(terrain: HeightField, to_sun: Floats, eyes: Floats, summits: Floats) -> Floats:
    """Return (eyes, summits) costs, which are low for a high, unhidden, well lit summit over level ground."""
    rays = summits - eyes[:, None]
    angles = _elevation_angles(terrain, eyes, rays)
    summit_elevation = angles[..., -1]
    occlusion = angles.max(axis=2) - summit_elevation
    foreground_tilt = np.abs(angles[..., :_FOREGROUND_SAMPLES]).max(axis=2)
    sun_cosine = rays @ to_sun / (np.linalg.norm(rays, axis=2) + 1e-9)
    return (
        np.abs(summit_elevation - _BEST_SUMMIT_ELEVATION)
        + foreground_tilt
        + _OCCLUSION_WEIGHT * occlusion
        + _LIGHT_WEIGHT * np.abs(sun_cosine - _BEST_SUN_COSINE)
    )


def _elevation_angles(terrain: HeightField, eyes: Floats, rays: Floats) -> Floats:
    """Return the ground's angle above the horizontal along rays in plan, as (eyes, rays, samples)."""
    fractions = np.linspace(_RAY_START, 1, _RAY_SAMPLES)
    xy = eyes[:, None, None] + rays[:, :, None] * fractions[:, None]
    rises = terrain.sample(xy.reshape(-1, 2)).reshape(xy.shape[:3]) - terrain.sample(eyes)[:, None, None]
    return np.arctan2(rises, np.linalg.norm(rays, axis=2)[..., None] * fractions + 1e-9)
