"""The catalog of tree models. A plant's `kind` is an index into it, so new models are added at the end.

Every model is a metre tall with its foot at the origin, and its instances are scaled to their heights.
"""

from typing import Literal, NamedTuple

Species = Literal["Spruce", "Fir", "Pine", "Larch", "Birch", "Beech"]
# A mature tree grew in the open, and has branches nearly to the ground. One from a forest has a bare lower
# trunk. A stunted one is flagged: the wind has left it few branches but those on its +X side.
Form = Literal["MATURE", "FOREST", "YOUNG", "DEAD", "STUNTED"]

# The levels of detail. A proxy has four triangles, and is only for the viewport's furthest trees.
FULL, REDUCED, CARD, PROXY = DETAILS = 0, 1, 2, 3


class TreeModel(NamedTuple):
    """One model of a tree, with its dimensions in metres at the size for which it is grown."""

    name: str
    species: Species
    form: Form
    height: float
    crown_radius: float
    crown_base: float  # the height of its lowest living branch
    trunk_radius: float  # at breast height


TREES = (
    TreeModel("Spruce", "Spruce", "MATURE", 24, 3.9, 1.8, 0.29),
    TreeModel("Pine", "Pine", "MATURE", 18, 4.2, 6.5, 0.27),
    TreeModel("Larch", "Larch", "MATURE", 23, 4.0, 3.5, 0.28),
    TreeModel("Beech", "Beech", "MATURE", 22, 6.8, 3.5, 0.38),
    TreeModel("Birch", "Birch", "MATURE", 17, 3.5, 4.0, 0.16),
    TreeModel("Fir", "Fir", "MATURE", 25, 4.0, 3.0, 0.31),
    TreeModel("Forest Spruce", "Spruce", "FOREST", 27, 3.3, 10.0, 0.24),
    TreeModel("Narrow Spruce", "Spruce", "MATURE", 20, 2.5, 1.5, 0.21),
    TreeModel("Young Spruce", "Spruce", "YOUNG", 5, 1.45, 0.3, 0.05),
    TreeModel("Stunted Spruce", "Spruce", "STUNTED", 5, 1.7, 0.3, 0.09),
    TreeModel("Dead Spruce", "Spruce", "DEAD", 19, 2.3, 3.0, 0.21),
    TreeModel("Forest Fir", "Fir", "FOREST", 28, 3.5, 13.0, 0.27),
    TreeModel("Young Fir", "Fir", "YOUNG", 3, 1.1, 0.3, 0.03),
    TreeModel("Forest Pine", "Pine", "FOREST", 24, 3.2, 15.0, 0.21),
    TreeModel("Stunted Pine", "Pine", "STUNTED", 4, 2.1, 0.4, 0.11),
    TreeModel("Dead Pine", "Pine", "DEAD", 13, 2.8, 4.5, 0.22),
    TreeModel("Young Larch", "Larch", "YOUNG", 7, 1.7, 0.7, 0.06),
    TreeModel("Forest Beech", "Beech", "FOREST", 26, 4.8, 11.0, 0.25),
    TreeModel("Young Beech", "Beech", "YOUNG", 5, 1.7, 1.0, 0.04),
    TreeModel("Young Birch", "Birch", "YOUNG", 7, 1.5, 1.6, 0.05),
)


def kinds_of(species: str, form: str) -> list[int]:
    """Return the kinds of the models of this species and form. There may be none."""
    return [kind for kind, tree in enumerate(TREES) if (tree.species, tree.form) == (species, form)]
