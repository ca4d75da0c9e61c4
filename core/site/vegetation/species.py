"""How each species grows: its foliage, its boughs and its crown. Lengths are in metres, angles in degrees.

A *spray* is the twig on one foliage card. A *bough* is a branch that carries sprays on its *laterals*. Boughs
grow in whorls from the trunk of a conifer, and from the *limbs* of a pine or a broadleaf.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Spray(NamedTuple):
    """A twig with its needles or leaves."""

    length: float
    orders: int  # of side shoots
    shoot_spacing: float
    leaf_length: float = 0.0
    leaf_width: float = 0.0
    leaf_spacing: float = 1.0  # between nodes
    leaves_per_node: int = 1
    leaf_angles: tuple[float, float] = 0.0, 1.0  # the least and the most from the shoot, in radians


class Bough(NamedTuple):
    """The shape of a full-grown bough."""

    lengths: tuple[float, ...]  # of the variants that are grown, which are scaled to the lengths in between
    pitches: tuple[float, float, float]  # at its root, its middle and its tip
    bare: float  # the fraction of its length that has no laterals
    lateral_spacing: float
    lateral_length: float  # of the bough's
    lateral_pitch: float
    spray_spacing: float
    spray_pitch: float
    disorder: float  # the deviation of each spray's roll, and of twice its pitch
    hanging: float  # the fraction of the sprays under which another hangs
    is_open: bool  # whether the wood of its laterals shows


class Crown(NamedTuple):
    """How boughs or limbs leave the trunk."""

    outline: tuple[float, ...]  # the relative radius, at even steps from the crown's base to its top
    pitches: tuple[float, float]  # of the lowest, and of the highest
    limbs: int = 0  # of a grown tree. With none, it has whorls.


class Habit(NamedTuple):
    """All that sets one species apart."""

    spray: Spray
    bough: Bough
    crown: Crown
    colors: Mapping[str, tuple[str, str]]  # the sRGB of old and young foliage, in each season that has any
    bark: str  # its pattern
    bark_tints: tuple[str, str, str]  # sRGB that multiplies it at the foot, at a third, and in the crown


def _evergreen(old: str, young: str, flush: str, dormant: tuple[str, str]) -> dict[str, tuple[str, str]]:
    """Return each season's colours. New shoots are lighter in spring, and all needles are dull in winter."""
    return {"SPRING": (old, flush), "SUMMER": (old, young), "AUTUMN": (old, young), "WINTER": dormant}


BARE_TWIGS = Spray(0.7, 3, 0.03)
DEAD = "Dead"  # the habit of dead trees and dead branches, of any species

HABITS = {
    "Spruce": Habit(
        Spray(0.54, 2, 0.042, 0.015, 0.001, 0.003, 3, (0.25, 1.1)),
        Bough((3.0, 2.8, 1.5, 0.6), (-2, -14, 24), 0.2, 0.1, 0.27, -16, 0.19, -12, 42, 0.6, False),
        Crown((0.8, 1.0, 0.86, 0.7, 0.52, 0.3, 0.04), (-24, 38)),
        _evergreen("3A4C34", "5E7644", "7C9646", ("2F3B2A", "465438")),
        "scales",
        ("B9C0AA", "F0ECE8", "FFEEDD"),
    ),
    "Fir": Habit(
        Spray(0.56, 2, 0.044, 0.016, 0.0015, 0.003, 2, (0.8, 1.35)),
        Bough((2.9, 1.5, 0.6), (8, -4, 2), 0.22, 0.1, 0.33, -9, 0.16, -8, 36, 0.12, False),
        Crown((0.8, 1.0, 0.92, 0.8, 0.64, 0.44, 0.1), (-16, 26)),
        _evergreen("40563C", "5A744E", "6E924C", ("2B3A2C", "40523C")),
        "smooth",
        ("A0A690", "DCD6D0", "D0C8C0"),
    ),
    "Pine": Habit(
        Spray(0.48, 1, 0.05, 0.058, 0.001, 0.004, 3, (0.1, 0.9)),
        Bough((2.0, 0.9), (0, 4, 36), 0.35, 0.11, 0.36, 16, 0.11, 24, 60, 0.0, True),
        Crown((0.6, 0.95, 1.0, 0.92, 0.8, 0.6, 0.2), (-6, 50), 24),
        _evergreen("47583C", "687B50", "778C50", ("394532", "525E42")),
        "plates",
        ("A0B0BC", "BCC4CC", "FFE8C8"),
    ),
    "Larch": Habit(
        Spray(0.64, 2, 0.04, 0.022, 0.001, 0.019, 15, (0.0, 3.1)),
        Bough((2.9, 1.5, 0.6), (0, -14, 30), 0.15, 0.13, 0.24, -22, 0.22, -22, 45, 0.65, True),
        Crown((0.8, 1.0, 0.9, 0.76, 0.58, 0.36, 0.05), (-14, 32)),
        {"SPRING": ("62882F", "8AAE48"), "SUMMER": ("4A6332", "688141"), "AUTUMN": ("94752F", "C2A044")},
        "plates",
        ("A8ACB0", "C0BCC0", "B0ACA8"),
    ),
    "Birch": Habit(
        Spray(0.72, 2, 0.045, 0.055, 0.038, 0.04, 1, (0.4, 1.2)),
        Bough((2.0, 0.9), (26, 0, -55), 0.2, 0.15, 0.36, -14, 0.24, -40, 60, 0.7, True),
        Crown((0.6, 0.95, 1.0, 0.92, 0.76, 0.52, 0.12), (36, 68), 20),
        {"SPRING": ("6C922F", "92B248"), "SUMMER": ("4E6830", "6E883E"), "AUTUMN": ("8E8432", "C8AC40")},
        "paper",
        ("77726A", "FFFFFF", "DDD6CE"),
    ),
    "Beech": Habit(
        Spray(0.86, 2, 0.055, 0.08, 0.05, 0.046, 1, (0.5, 1.1)),
        Bough((2.6, 1.1), (14, 4, -14), 0.2, 0.17, 0.42, -2, 0.26, -12, 34, 0.1, True),
        Crown((0.65, 0.9, 1.0, 1.0, 0.93, 0.76, 0.35), (18, 66), 28),
        {"SPRING": ("62902C", "8AB23E"), "SUMMER": ("435E2B", "5F7B35"), "AUTUMN": ("7A5628", "A88436")},
        "smooth",
        ("A4B08E", "F0F0EC", "D8D8D4"),
    ),
    DEAD: Habit(
        BARE_TWIGS,
        Bough((1.9, 0.7), (-2, -18, -6), 0.25, 0.17, 0.26, -24, 0.3, -25, 50, 0.0, True),
        Crown((), (-22, 10)),
        {},
        "weathered",
        ("B0B0A0", "F0ECE8", "FFFFFF"),
    ),
}
