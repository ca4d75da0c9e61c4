"""The directions that a building's walls keep to.

A *heading* is an angle in radians from the X axis. It stands for all four directions at right angles to it.
"""

import numpy as np

from ...runtime.arrays import Floats

_SAME_HEADING = np.radians(8)
_MIN_LENGTH = 12.0  # metres of wall, which a second or later heading needs
_MAX_HEADINGS = 4
_MIN_PITCH = 0.15  # A roof with this gradient shows which way its house faces.
_MIN_ASPECTS = 20  # points on such roofs, which are enough to correct a heading


def turn_to(headings: Floats | float, angles: Floats | float) -> Floats:
    """Return the smallest turns that align angles with headings, each within 45° either way."""
    return (np.subtract(headings, angles) + np.pi / 4) % (np.pi / 2) - np.pi / 4


def aspects_of(planes: Floats) -> Floats:
    """Return the heading of the slope of each plane that is pitched. A plane is z = ax + by + c."""
    pitched = planes[np.hypot(planes[:, 0], planes[:, 1]) > _MIN_PITCH]
    return np.arctan2(pitched[:, 1], pitched[:, 0])


def aligned(headings: Floats, aspects: Floats) -> Floats:
    """Return walls' headings, each turned to the roof points' aspects near it, which are better measured."""
    near = [turns[np.abs(turns) < _SAME_HEADING] for turns in turn_to(aspects, headings[:, None])]
    return headings + [np.median(turns) if len(turns) >= _MIN_ASPECTS else 0 for turns in near]


def main_headings(walls: Floats) -> Floats:
    """Return the headings of the (n, 2) vectors along some walls, with the commonest first.

    Long walls count for more than their length, since their directions are the best known.
    """
    angles, lengths = np.arctan2(walls[:, 1], walls[:, 0]), np.hypot(*walls.T)
    headings: list[float] = []
    while len(angles) and len(headings) < _MAX_HEADINGS:
        turns = turn_to(angles, angles[:, None])
        weights = (np.abs(turns) < _SAME_HEADING) * lengths**2
        best = weights.sum(axis=1).argmax()
        if headings and lengths[weights[best] > 0].sum() < _MIN_LENGTH:
            break
        headings.append(angles[best] + weights[best] @ turns[best] / weights[best].sum())
        is_left = np.abs(turns[best]) > 2 * _SAME_HEADING
        angles, lengths = angles[is_left], lengths[is_left]
    return np.array(headings)
