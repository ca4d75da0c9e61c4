"""The walking gains as a table, as one vector of numbers, and as the text of gains.py.

A table has a tuple for each gain's name: one value, or three for a scheduled gain. The vector has all the
values in the table's order.
"""

import re
from itertools import chain

import numpy as np

from ridgelift.core.runtime.arrays import Floats

GainTable = dict[str, tuple[float, ...]]

_ASSIGNMENT = re.compile(r"^(?P<name>[A-Z][A-Z_]*) = (?P<values>[^#\n]*[^#\s])", re.MULTILINE)
_SIGNIFICANT_DIGITS = 3


def parse_gains(source: str) -> GainTable:
    """Return the gains that the text of gains.py assigns."""
    return {
        line["name"]: tuple(float(value) for value in line["values"].split(","))
        for line in _ASSIGNMENT.finditer(source)
    }


def format_gains(source: str, gains: GainTable) -> str:
    """Return the text of gains.py with these values in place of its own. Its comments are kept."""
    return _ASSIGNMENT.sub(
        lambda line: f"{line['name']} = {', '.join(map(str, gains[line['name']]))}", source
    )


def to_vector(gains: GainTable) -> Floats:
    """Return all the values, in order."""
    return np.array(list(chain.from_iterable(gains.values())))


def perturbed(gains: GainTable, changes: Floats) -> GainTable:
    """Return the gains after a vector of changes, each a fraction of its gain's greatest magnitude.

    A gain with no negative value gets none. Values are rounded, so that what is scored is what is printed.
    """
    ends = np.cumsum([len(values) for values in gains.values()])
    result = {}
    for (name, values), fractions in zip(gains.items(), np.split(changes, ends[:-1]), strict=True):
        changed = np.array(values) + np.abs(values).max() * fractions
        if min(values) >= 0:
            changed = np.maximum(changed, 0)
        result[name] = tuple(float(f"{value:.{_SIGNIFICANT_DIGITS}g}") for value in changed)
    return result
