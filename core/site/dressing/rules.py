"""Scatter rules: where each species of plant grows. Blender's own process imports this module."""

from collections.abc import Mapping

from ...runtime.errors import RidgeliftError
from ...runtime.settings import Settings, setting

_MAX_HEIGHT = 20_000  # metres
_RANGES = (
    ("min_belt", "max_belt"),
    ("min_height", "max_height"),
    ("min_slope", "max_slope"),
    ("min_wetness", "max_wetness"),
)


class ScatterRule(Settings):
    """Where one species grows, and how densely."""

    abundance: float = setting(
        1.0,
        "Abundance",
        "How common it is where it thrives. 1 fills the ground, and 0 plants none",
        maximum=5,
    )
    min_belt: float = setting(
        0.0, "Belt From", "Where it starts, from 0 at the lowest woods to 1 at the highest", maximum=1
    )
    max_belt: float = setting(
        1.0, "Belt To", "Where it ends, from 0 at the lowest woods to 1 at the highest", maximum=1
    )
    min_height: float = setting(
        -float(_MAX_HEIGHT),
        "Min Height",
        "None stands lower than this, from the terrain's origin",
        minimum=-_MAX_HEIGHT,
        maximum=_MAX_HEIGHT,
        unit="m",
    )
    max_height: float = setting(
        float(_MAX_HEIGHT),
        "Max Height",
        "None stands higher than this, from the terrain's origin",
        minimum=-_MAX_HEIGHT,
        maximum=_MAX_HEIGHT,
        unit="m",
    )
    min_slope: float = setting(0.0, "Min Slope", "None stands on gentler ground", maximum=90, unit="°")
    max_slope: float = setting(90.0, "Max Slope", "None stands on steeper ground", maximum=90, unit="°")
    aspect: float = setting(
        0.0, "Aspect", "The way that its favourite slopes face, clockwise from north", maximum=360, unit="°"
    )
    aspect_strength: float = setting(
        0.0, "Aspect Strength", "At 1, it grows only on slopes that face within 90° of its aspect", maximum=1
    )
    min_wetness: float = setting(
        0.0, "Min Wetness", "None stands on drier ground, from 0 on a ridge to 1 in a stream bed", maximum=1
    )
    max_wetness: float = setting(
        1.0, "Max Wetness", "None stands on wetter ground, from 0 on a ridge to 1 in a stream bed", maximum=1
    )
    spacing: float = setting(
        4.0, "Spacing", "The least distance between two of them", minimum=0.2, maximum=500, unit="m"
    )
    clumping: float = setting(
        0.0, "Clumping", "At 0 it is spread evenly, and at 1 it keeps to a fifth of the ground", maximum=1
    )
    clump_size: float = setting(
        90.0, "Clump Size", "The width of a clump and the gap beside it", minimum=1, maximum=5000, unit="m"
    )
    size: float = setting(1.0, "Size", "A factor on its natural size", minimum=0.05, maximum=10)


# The trees follow the belts of the Alps: beech and fir low down, spruce above, and larch at the tree line.
TREE_RULES = {
    "spruce": ScatterRule(min_belt=0.1, clumping=0.1),
    "pine": ScatterRule(0.6, aspect=180, aspect_strength=0.6, max_wetness=0.6, spacing=4.5, clumping=0.7),
    "larch": ScatterRule(1.2, min_belt=0.7, max_wetness=0.85, spacing=4.5, clumping=0.6, clump_size=160),
    "beech": ScatterRule(1.6, max_belt=0.22, max_slope=40, spacing=5, clumping=0.35, clump_size=200),
    "birch": ScatterRule(0.6, max_belt=0.6, clumping=0.9, clump_size=45),
    "fir": ScatterRule(0.6, max_belt=0.6, aspect_strength=0.4, clumping=0.5),
}
NATURAL_RULES = TREE_RULES | {
    "boulders": ScatterRule(max_slope=39, spacing=6, clumping=0.5, clump_size=70),
    "grass": ScatterRule(spacing=0.35, clumping=0.6, clump_size=18),
}


def check(rules: Mapping[str, ScatterRule]) -> None:
    """Raise an error if any rule has a range that ends before it starts."""
    declared = ScatterRule.declared()
    for species, rule in rules.items():
        for low, high in _RANGES:
            if getattr(rule, low) > getattr(rule, high):
                raise RidgeliftError(
                    f"in the rule for {species}, {declared[low].label} is above {declared[high].label}"
                )
