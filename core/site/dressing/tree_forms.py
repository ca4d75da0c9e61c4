"""Choosing each tree's model and size, by its species and by where it stands.

Trees inside a stand have grown tall and bare, those at its edge keep their crowns to the ground, young ones
fill the gaps, a few are dead, and those at the tree line are stunted.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Integers
from ..vegetation.catalog import TREES, kinds_of
from .candidates import Identifiers, uniform
from .rules import TREE_RULES

_FORMS = "STUNTED", "DEAD", "YOUNG", "FOREST", "MATURE"
_STUNTED, _DEAD, _YOUNG, _FOREST, _MATURE = range(len(_FORMS))
_FORM, _VARIANT, _VIGOUR, _GIRTH = range(20, 24)  # streams of random numbers
_HEIGHTS = np.array([tree.height for tree in TREES])

# The chances of the forms. Each pair goes with a stand's inside and its edge, or with none and full exposure.
_DEAD_CHANCES = 0.03, 0.09
_YOUNG_CHANCES = 0.07, 0.3
_FOREST_CHANCES = 0.95, 0.2
# The least and the most factor on a model's usual height, for each form.
_VIGOURS = np.array([(0.55, 1.4), (0.65, 1.15), (0.7, 1.7), (0.75, 1.12), (0.62, 1.15)])
_STAND_IN_SIZE = 0.45  # of a mature model, for a species that has no young one
_AGE_EFFECT = 0.07  # on the height, of a standard deviation in the stand's age
_EXPOSURE_EFFECT = 0.4  # the fraction of their height that trees lose at the tree line
_GIRTHS = 0.88, 1.15  # the range of a random factor on a tree's width
_DOWNWIND_SPREAD = 0.12  # of a full turn, within which stunted trees are flagged towards the east

_MAX_YOUNG_HEIGHT, _MIN_FOREST_HEIGHT = 9.0, 22.0  # metres, of a scanned tree


class Stands(NamedTuple):
    """The surroundings of some trees."""

    openness: Floats  # from 0 inside a closed stand to 1 at its edge or in a gap
    exposure: Floats  # from 0 in shelter to 1 at the tree line
    ages: Floats  # in standard deviations from the mean


def grown(
    species: Integers, identifiers: Identifiers, stands: Stands, yaws: Floats
) -> tuple[Integers, Floats, Floats]:
    """Return the kinds, the scales and the yaws of trees. `species` are indices into `TREE_RULES`."""
    chances = (
        stands.exposure**2,
        np.interp(stands.exposure, (0, 1), _DEAD_CHANCES),
        np.interp(stands.openness, (0, 1), _YOUNG_CHANCES),
        np.interp(stands.openness, (0, 1), _FOREST_CHANCES),
    )
    # Each form takes its chance of what the earlier ones have left.
    remaining = np.cumprod(1 - np.array(chances), axis=0)
    forms = (uniform(identifiers, _FORM) < remaining).sum(axis=0)
    kinds, sizes = _models(species, forms, identifiers)
    least, most = _VIGOURS[forms].T
    heights = _HEIGHTS[kinds] * sizes * (least + (most - least) * uniform(identifiers, _VIGOUR))
    heights *= (1 + _AGE_EFFECT * stands.ages) * (
        1 - _EXPOSURE_EFFECT * stands.exposure * (forms != _STUNTED)
    )
    widths = heights * uniform(identifiers, _GIRTH, *_GIRTHS)
    yaws = np.where(forms == _STUNTED, _DOWNWIND_SPREAD * (yaws - np.pi), yaws)
    return kinds, np.column_stack([widths, widths, heights]), yaws


def kinds_by_height(species: Integers, identifiers: Identifiers, heights: Floats) -> Integers:
    """Return the kinds of trees whose heights are known: young, mature or forest-grown."""
    forms = np.array([_YOUNG, _MATURE, _FOREST])[
        np.digitize(heights, (_MAX_YOUNG_HEIGHT, _MIN_FOREST_HEIGHT))
    ]
    return _models(species, forms, identifiers)[0]


def _models(species: Integers, forms: Integers, identifiers: Identifiers) -> tuple[Integers, Floats]:
    """Return a kind for each species and form, and a factor on its size."""
    kinds, sizes = _table()
    variants = uniform(identifiers, _VARIANT, 0, kinds.shape[2]).astype(int)
    return kinds[species, forms, variants], sizes[species, forms]


@cache
def _table() -> tuple[Integers, Floats]:
    """Return the kinds by species, form and variant, and the factors on their sizes by species and form.

    Where the catalog lacks a form, a young model stands in for a stunted one, and a mature one for any other.
    """
    kinds = np.empty((len(TREE_RULES), len(_FORMS), len(TREES)), np.int32)
    sizes = np.ones(kinds.shape[:2])
    for species, form in np.ndindex(sizes.shape):
        name = list(TREE_RULES)[species].title()
        is_small = form in (_STUNTED, _YOUNG)
        found = kinds_of(name, _FORMS[form]) or (kinds_of(name, "YOUNG") if is_small else [])
        kinds[species, form] = np.resize(found or kinds_of(name, "MATURE"), len(TREES))
        sizes[species, form] = _STAND_IN_SIZE if is_small and not found else 1
    return kinds, sizes
