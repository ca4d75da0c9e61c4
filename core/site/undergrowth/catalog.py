"""The catalog of models of boulders, long grass and undergrowth. A plant's `kind` is an index into a group.

Each has three levels of detail. Those of undergrowth are at their real sizes, in metres.
"""

import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from . import dead_wood, herbs, rocks
from .herbs import PALETTES, Palette
from .shapes import Random, Shape

_FULLNESS = 1.0, 0.25, 0.04  # at each level of detail


class Model(NamedTuple):
    """How to make one model."""

    material: Literal["Foliage", "Dead Wood", "Stone"]
    build: Callable[[Random, Palette, float], Shape]


BOULDERS = {
    "Boulder A": Model("Stone", rocks.boulder),
    "Boulder B": Model("Stone", rocks.boulder),
    "Boulder C": Model("Stone", rocks.boulder),
    "Mossy Boulder": Model("Stone", partial(rocks.boulder, coat="moss")),
    "Capped Boulder": Model("Stone", partial(rocks.boulder, coat="snow")),
}
BARE_BOULDERS, MOSSY_BOULDERS, CAPPED_BOULDERS = (0, 1, 2), (3,), (4,)  # kinds
GRASS = {
    "Meadow Grass": Model("Foliage", partial(herbs.grass, count=90, radius=0.16, height=0.5, stalks=4)),
    "Hair Grass": Model("Foliage", partial(herbs.grass, count=60, radius=0.1, height=0.6, stalks=14)),
}
UNDERGROWTH = {
    "Turf": Model("Foliage", partial(herbs.grass, count=150, radius=0.28, height=0.2)),
    "Clover": Model("Foliage", partial(herbs.ground_herbs, count=50, leaf=0.026, height=0.1)),
    "Buttercups": Model(
        "Foliage", partial(herbs.flowers, color=(0.75, 0.55, 0.02), petal=0.014, cup=0.5, height=0.36)
    ),
    "Daisies": Model(
        "Foliage", partial(herbs.flowers, color=(0.78, 0.78, 0.72), petal=0.019, cup=0.0, height=0.4)
    ),
    "Bellflowers": Model(
        "Foliage", partial(herbs.flowers, color=(0.22, 0.13, 0.5), petal=0.02, cup=1.2, height=0.32)
    ),
    "Fern": Model("Foliage", herbs.fern),
    "Bilberry": Model("Foliage", partial(herbs.bush, radius=0.2, height=0.27, leaf=0.036, count=300)),
    "Shrub": Model("Foliage", partial(herbs.bush, radius=0.2, height=1.4, leaf=0.075, count=800)),
    "Log": Model("Dead Wood", dead_wood.log),
    "Stump": Model("Dead Wood", dead_wood.stump),
    "Branch": Model("Dead Wood", dead_wood.branch),
    "Litter": Model("Dead Wood", dead_wood.litter),
    "Rubble": Model("Stone", rocks.rubble),
    "Roots": Model("Dead Wood", dead_wood.roots),
    "Moss": Model("Foliage", herbs.moss),
}
MODELS = {"Boulders": BOULDERS, "Grass": GRASS, "Undergrowth": UNDERGROWTH}  # by group


@cache
def shape_of(group: str, name: str, season: str, detail: int) -> Shape:
    """Return a model's triangles in a season, at a level of detail from 0, the fullest, to 2."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    return MODELS[group][name].build(random, PALETTES[season], _FULLNESS[detail])
