"""The job that dresses a terrain: it finds the water, then the land cover, and then places the plants.

`ground` is the mesh as Blender gave it, and `terrain` is the height field that is rasterised from it.
"""

import numpy as np

from ...geometry.height_field import HeightField
from ...runtime import progress
from ...runtime.arrays import Floats
from ...terrain.hydrology.drainage import Flow
from ...terrain.settings import DressSettings
from .cover_masks import land_cover
from .planting import Planter
from .results import MASKS, DressingInput, DressingResult, Plants
from .viewpoints import find_viewpoint
from .water import find_water

_MIN_NODES, _MAX_NODES = 129, 1025  # along the longer side of the working grid
_NODES_PER_VERTEX = 2.2  # along a side
_MIN_PLANTED_WIDTH = 30.0  # metres. Anything smaller is taken for a scale model.


def dress_terrain(ground: DressingInput, settings: DressSettings, is_mountain: bool) -> DressingResult:
    """Return a mesh's cover masks, water and plants, which are worked out on a height field of its top."""
    nodes = int(np.clip(_NODES_PER_VERTEX * np.sqrt(len(ground.vertices)), _MIN_NODES, _MAX_NODES))
    with progress.stage("Following the water", 0, 0.4):
        terrain = HeightField.of(ground.vertices, ground.faces, nodes)
        flow = Flow.over(terrain.heights, 1)
        water = find_water(terrain, flow, ground) if settings.water else None
    with progress.stage("Laying snow and rock", 0.4, 0.6):
        masks = land_cover(terrain, flow, settings, is_mountain, ground.scale, ground.sea_level)
        vertices = ground.base_mesh[0] if ground.base_mesh else ground.vertices
        vertex_masks = np.column_stack([terrain.sample(vertices, mask) for mask in masks]).astype(np.float32)
        if ground.painted is not None:
            _apply_paint(terrain, ground, ground.painted, vertex_masks, masks)
    with progress.stage("Planting", 0.6, 1):
        planter = Planter(
            ground, terrain, masks, water, np.random.default_rng(0), settings.season == "WINTER"
        )
        viewpoint = find_viewpoint(terrain, planter.mask("forest"), water, ground.sun_azimuth, planter.random)
        plants = _plant(planter, settings, eye=viewpoint[0])
    water_mesh = water.mesh if water else (np.empty((0, 3)), np.empty((0, 4), int))
    return DressingResult(vertex_masks, water_mesh, plants, viewpoint)


def _plant(planter: Planter, settings: DressSettings, eye: Floats) -> dict[str, Plants]:
    """Return the groups of plants that the settings ask for. `eye` is the position of the viewpoint."""
    plants = {}
    is_large = (planter.terrain.high - planter.terrain.low).max() > _MIN_PLANTED_WIDTH
    if is_large and settings.trees:
        plants["Trees"] = planter.trees(settings.trees, eye)
    if is_large and settings.undergrowth:
        centre = planter.ground.grass_centre
        plants["Boulders"] = planter.boulders()
        plants["Grass"] = planter.grass(eye if centre is None else centre)
    return plants


def _apply_paint(
    terrain: HeightField, ground: DressingInput, painted: Floats, vertex_masks: Floats, masks: Floats
) -> None:
    """Draw the user's vertex paint into the grids of `masks`, so that the plants follow it.

    `painted` and `vertex_masks` are (vertices, masks): the paint or NaN, and the computed values.
    """
    forest, grass = MASKS.index("forest"), MASKS.index("grass")
    vertices, faces = ground.base_mesh or (ground.vertices, ground.faces)
    values = np.where(np.isnan(painted), vertex_masks, painted)
    # Painting grass away takes its forest with it.
    grass_left = np.minimum(values[:, grass] / (vertex_masks[:, grass] + 1e-6), 1)
    values[:, forest] *= np.where(np.isnan(painted[:, grass]), 1, grass_left)
    for mask in np.flatnonzero((values != vertex_masks).any(axis=0)):
        masks[mask] = terrain.rasterized(np.column_stack([vertices[:, :2], values[:, mask]]), faces).heights
