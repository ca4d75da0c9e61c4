"""All that a terrain is dressed in."""

import numpy as np

from ...geometry.height_field import HeightField
from ...runtime import progress
from ...runtime.arrays import Floats
from ...terrain.hydrology.drainage import Flow
from ...terrain.settings import DressSettings
from . import cover_masks, viewpoints
from .planting import Planting
from .results import MASKS, Dress, DressingInput
from .water import Waters

_MOST_NODES = 1025
_LEAST_PLANTED = 30.0  # metres across. Anything smaller is taken for a model.


def dress_terrain(ground: DressingInput, settings: DressSettings, is_mountain: bool) -> Dress:
    vertices, nodes = ground.vertices, int(np.clip(2.2 * np.sqrt(len(ground.vertices)), 129, _MOST_NODES))
    with progress.stage("Following the water", 0, 0.4):
        relief = HeightField.of(vertices, ground.faces, nodes)
        flow = Flow.over(relief.heights, 1)
        waters = Waters.of(relief, flow, ground) if settings.water else None
    with progress.stage("Laying snow and rock", 0.4, 0.6):
        layers = cover_masks.refined(relief, flow, settings, is_mountain, ground.scale, ground.sea)
        at_vertices = np.column_stack(
            [relief.sample(ground.own[0] if ground.own else vertices, each) for each in layers]
        ).astype(np.float32)
        if ground.painted is not None:
            _painted(relief, ground, ground.painted, at_vertices, layers)
    with progress.stage("Planting", 0.6, 1):
        planting, plants = (
            Planting(ground, relief, layers, waters, np.random.default_rng(0), settings.season == "WINTER"),
            {},
        )
        viewpoint = viewpoints.best(planting)
        is_large = (relief.high - relief.low).max() > _LEAST_PLANTED
        if is_large and settings.trees:
            plants["Trees"] = planting.trees(settings.trees, viewpoint[0])
        if is_large and settings.undergrowth:
            plants["Boulders"] = planting.boulders()
            plants["Grass"] = planting.grass(viewpoint[0] if ground.focus is None else ground.focus)
    return Dress(
        at_vertices, waters.sheet if waters else (np.empty((0, 3)), np.empty((0, 4), int)), plants, viewpoint
    )


def _painted(
    relief: HeightField, ground: DressingInput, painted: Floats, dressed: Floats, layers: Floats
) -> None:
    """Painting grass away takes its forest with it."""
    forest, grass = MASKS.index("forest"), MASKS.index("grass")
    vertices, faces = ground.own or (ground.vertices, ground.faces)
    values = np.where(np.isnan(painted), dressed, painted)
    values[:, forest] *= np.where(
        np.isnan(painted[:, grass]), 1, np.minimum(values[:, grass] / (dressed[:, grass] + 1e-6), 1)
    )
    for mask in np.flatnonzero((values != dressed).any(axis=0)):
        layers[mask] = relief.rasterized(np.column_stack([vertices[:, :2], values[:, mask]]), faces).heights
