"""The statistics of real mountain ranges: how many peaks they have, how high, and how prominent.

The presets' peak figures are computed from the divide trees of Argudo and others (2019, MIT licence), which
come from Jonathan de Ferranti's elevation maps and Andrew Kirmse's prominence program.
"""

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats

PERCENTS = 0, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99, 100
LEAST_PROMINENCE = 30.0  # metres that a summit must stand above its key saddle, to count as a peak


@dataclass(frozen=True)
class Range:
    """The peak statistics and the character of one mountain range. Heights are in metres above the sea."""

    label: str
    density: float  # peaks per km²
    heights: tuple[float, ...]  # of the peaks, at PERCENTS
    prominences: tuple[float, ...]  # at PERCENTS
    floor: float  # the height at which its rivers leave. Below 0, the sea comes in.
    steepest: float  # degrees, beyond which most slopes give way
    glacial: float  # from 0, for V-shaped valleys, to 1, for troughs with lakes
    rounded: float  # from 0, for sharp crests, to 1, for domes
    snow: float = 0.2  # the fraction of the ground that is under snow in summer
    tree_line: float = 0.55  # the fraction of the ground that lies below the tree line

    @property
    def alpine(self) -> float:
        """From 0 to 1, how far ice has carved it into broad basins between sharp crests."""
        return self.glacial * (1 - self.rounded)

    def heights_of(self, count: int) -> Floats:
        """Return the heights that this many of its peaks would have, lowest first."""
        return np.interp(_percentiles(count), PERCENTS, self.heights)

    def prominences_of(self, count: int) -> Floats:
        """Return the prominences that this many of its peaks would have, least first."""
        return np.exp(np.interp(_percentiles(count), PERCENTS, np.log(self.prominences)))


def _percentiles(count: int) -> Floats:
    """Return the percentile that each of this many sorted samples stands for."""
    return 100 * (np.arange(count) + 0.5) / max(count, 1)


RANGES = {
    "ALPS_MONTBLANC": Range(
        label="Alps, Mont Blanc",
        density=0.1809,
        heights=(688, 1711, 1989, 2326, 2466, 2586, 2712, 2822, 2947, 3179, 3495, 3710, 3947, 4057, 4798),
        prominences=(31, 33, 35, 40, 47, 55, 68, 86, 118, 169, 278, 475, 722, 1170, 1667),
        floor=650,
        steepest=37,
        glacial=0.8,
        rounded=0,
        snow=0.2,
        tree_line=0.55,
    ),
    "ALPS_DOLOMITES": Range(
        label="Alps, Dolomites",
        density=0.3072,
        heights=(290, 1512, 1754, 1992, 2170, 2291, 2396, 2492, 2605, 2729, 2877, 2968, 3070, 3175, 3333),
        prominences=(31, 33, 35, 40, 46, 56, 66, 85, 112, 158, 244, 388, 707, 1057, 1934),
        floor=650,
        steepest=37,
        glacial=0.6,
        rounded=0,
        snow=0.07,
        tree_line=0.65,
    ),
    "PYRENEES": Range(
        label="Pyrenees",
        density=0.2228,
        heights=(976, 1436, 1635, 2147, 2338, 2481, 2556, 2630, 2709, 2775, 2867, 2942, 3002, 3112, 3364),
        prominences=(31, 33, 35, 40, 47, 57, 68, 84, 103, 130, 171, 251, 439, 690, 1610),
        floor=700,
        steepest=33,
        glacial=0.4,
        rounded=0.1,
        snow=0.05,
        tree_line=0.62,
    ),
    "NORWAY": Range(
        label="Western Norway, fjords",
        density=0.1219,
        heights=(91, 625, 862, 1050, 1166, 1257, 1320, 1386, 1462, 1543, 1637, 1703, 1789, 1827, 1891),
        prominences=(31, 37, 40, 49, 64, 82, 103, 135, 187, 288, 499, 693, 1002, 1237, 1527),
        floor=-330,
        steepest=37,
        glacial=1.0,
        rounded=0.5,
        snow=0.14,
        tree_line=0.45,
    ),
    "HIMALAYA_EVEREST": Range(
        label="Himalaya, Everest",
        density=0.19,
        heights=(3096, 5033, 5329, 5547, 5705, 5829, 6023, 6185, 6372, 6548, 6807, 7198, 7730, 7875, 8837),
        prominences=(31, 33, 37, 46, 56, 69, 88, 111, 161, 216, 372, 593, 889, 1146, 2342),
        floor=3500,
        steepest=41,
        glacial=1.0,
        rounded=0,
        snow=0.62,
        tree_line=0.1,
    ),
    "ROCKIES": Range(
        label="Canadian Rockies",
        density=0.1789,
        heights=(1042, 2119, 2330, 2466, 2526, 2588, 2640, 2696, 2769, 2843, 2933, 3003, 3123, 3162, 3573),
        prominences=(31, 33, 37, 45, 56, 73, 94, 120, 162, 233, 364, 591, 837, 1190, 1704),
        floor=950,
        steepest=36,
        glacial=1.0,
        rounded=0,
        snow=0.16,
        tree_line=0.55,
    ),
    "APPALACHIANS": Range(
        label="Southern Appalachians",
        density=0.2729,
        heights=(443, 635, 676, 742, 800, 863, 949, 1032, 1113, 1207, 1321, 1414, 1516, 1554, 1662),
        prominences=(30, 32, 33, 36, 40, 46, 53, 61, 75, 97, 138, 196, 281, 344, 835),
        floor=400,
        steepest=27,
        glacial=0.0,
        rounded=0.35,
        snow=0,
        tree_line=1,
    ),
    "HIGHLANDS": Range(
        label="Scottish Highlands",
        density=0.1113,
        heights=(219, 386, 435, 514, 582, 648, 707, 752, 818, 895, 1015, 1102, 1193, 1242, 1309),
        prominences=(31, 33, 35, 40, 48, 57, 66, 78, 96, 124, 193, 280, 368, 448, 657),
        floor=110,
        steepest=20,
        glacial=0.8,
        rounded=1.0,
        snow=0,
        tree_line=0.3,
    ),
}
