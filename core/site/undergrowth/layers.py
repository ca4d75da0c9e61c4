"""The layers of undergrowth: which model grows on which ground, how densely, and how far from the viewer.

A layer has one candidate in each square of its spacing. The fine layers end near the viewer, where coarser
ones of the same model go on. Lengths are in metres.
"""

from typing import Any, NamedTuple

MOWN, STONY, BARE = 1, 2, 3  # uses of the land. Where they overlap, the highest counts.


class Layer(NamedTuple):
    """One model, scattered round the viewer."""

    model: str  # its name in the catalog of trees, boulders, grass or undergrowth
    spacing: float
    reach: float
    chances: tuple[float, float, float]  # that a candidate grows on turf, in a wood and on scree
    sizes: tuple[float, float]  # the least and the most factor on the model. Most are small.
    height: float  # of the model, by which snow buries it
    cover: float = 1.0  # the fraction of the ground that its patches take
    patch_size: float = 8.0
    widening: float = 0.0  # the growth of its width for each metre from the viewer, which closes the sward
    pliancy: float = 0.0  # how far the wind bends it, where grass has 1
    is_upright: bool = False  # Otherwise its foot is laid along the slope.


_FLOWER: dict[str, Any] = {"sizes": (0.6, 1.2), "height": 0.35, "cover": 0.3, "pliancy": 0.7}
_SAPLING: dict[str, Any] = {"height": 1.0, "patch_size": 22.0, "pliancy": 0.08, "is_upright": True}
FLOWERS = "Buttercups", "Daisies", "Bellflowers"
LAYERS = (
    Layer("Turf", 0.29, 13, (1, 0.01, 0.02), (0.6, 1.3), 0.2, widening=0.03, pliancy=1),
    Layer("Turf", 0.62, 32, (0.9, 0.01, 0.02), (0.5, 1.8), 0.2, widening=0.03, pliancy=1),
    Layer("Turf", 1.6, 85, (1, 0, 0), (0.7, 1.4), 0.2, widening=0.045, pliancy=1),
    Layer("Meadow Grass", 0.7, 55, (0.7, 0.12, 0.04), (0.6, 1.5), 0.45, 0.4, 4, 0.015, 1),
    Layer("Hair Grass", 0.9, 50, (0.6, 0.3, 0.05), (0.6, 1.4), 0.6, 0.35, 6, 0.015, 1),
    Layer("Clover", 0.4, 15, (0.5, 0.5, 0), (0.7, 1.4), 0.1, 0.2, 3, pliancy=0.2),
    Layer("Buttercups", 0.6, 30, (0.7, 0, 0), patch_size=9, **_FLOWER),
    Layer("Daisies", 0.7, 30, (0.5, 0, 0.02), patch_size=6, **_FLOWER),
    Layer("Bellflowers", 0.7, 25, (0.4, 0.03, 0.03), patch_size=5, **_FLOWER),
    Layer("Bilberry", 0.42, 20, (0, 0.85, 0), (0.7, 2.0), 0.35, 0.28, 4.5, 0.01, 0.15),
    Layer("Bilberry", 0.8, 60, (0, 0.9, 0), (0.9, 1.5), 0.35, 0.28, 4.5, 0.015, 0.15),
    Layer("Fern", 0.95, 60, (0.02, 0.65, 0), (0.8, 1.8), 0.5, 0.4, 7, pliancy=0.4),
    Layer("Shrub", 3.5, 120, (0.01, 0.3, 0.02), (0.5, 1.5), 1.4, 0.35, 25, pliancy=0.2, is_upright=True),
    Layer("Young Spruce", 2.6, 130, (0, 0.3, 0), (0.5, 3.0), cover=0.2, **_SAPLING),
    Layer("Young Fir", 3.2, 90, (0, 0.22, 0), (0.4, 1.8), cover=0.3, **_SAPLING),
    Layer("Young Beech", 5.0, 110, (0, 0.3, 0), (1.2, 4.0), cover=0.25, **_SAPLING),
    Layer("Log", 7.0, 90, (0, 0.5, 0), (0.55, 1.4), 0.3),
    Layer("Stump", 6.5, 70, (0, 0.4, 0), (0.7, 1.4), 0.5),
    Layer("Branch", 1.5, 45, (0.03, 0.7, 0), (0.5, 1.5), 0.15),
    Layer("Litter", 0.5, 22, (0, 0.85, 0), (0.9, 1.6), 0.03),
    Layer("Mossy Boulder", 2.2, 55, (0, 0.45, 0), (0.2, 1.2), 0.4, 0.5, 14),
    Layer("Rubble", 0.45, 24, (0, 0, 0.9), (0.6, 1.5), 0.08),
    Layer("Rubble", 1.1, 65, (0, 0, 0.9), (1.3, 2.2), 0.08, 0.7, 10),
    Layer("Boulder A", 1.7, 80, (0.04, 0, 0.4), (0.2, 0.9), 0.4, 0.6, 12),
    Layer("Boulder B", 1.9, 80, (0.012, 0, 0.4), (0.2, 0.8), 0.4, 0.6, 12),
    Layer("Young Spruce", 6.0, 130, (0, 0.4, 0), (2.5, 7.0), cover=0.3, **_SAPLING),
    Layer("Roots", 2.4, 40, (0, 0.55, 0), (0.7, 1.5), 0.1),
    Layer("Moss", 0.7, 28, (0, 0.75, 0), (0.6, 1.7), 0.1, 0.4, 3.5),
)
