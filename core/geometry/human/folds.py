"""The relief of cloth on a loft: folds, the baffles of a quilted jacket, and seams. Heights are in metres."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from ..lofting import rows_at

_FOLD_WIDTHS = 0.013, 0.022  # half the width of a fold's ridge
_ROWS_PER_BAFFLE = 4
_SEAM_PINCH = 0.42  # rows, by which the rings beside a baffle's seam are drawn towards it
_BAFFLE_ROUNDNESS = 0.8  # an exponent on the sine that is its cross-section


class Folds(NamedTuple):
    """A patch of folds, such as those behind a knee."""

    stations: tuple[float, float]  # between which they lie, along the loft
    angles: tuple[float, float]  # the same round it, in degrees from the front
    number: int
    slant: float  # degrees from running round the loft. They lean alternately each way, so cloth zigzags.
    half_length: float
    height: float


def fold_heights(
    stations: Floats, angles: Floats, radius: float, patches: Iterable[Folds], seed: int
) -> Floats:
    """Return the (stations, angles) heights of random folds, each a tapering ridge between two troughs."""
    random = np.random.default_rng(seed)
    heights = np.zeros((len(stations), len(angles)))
    for patch in patches:
        for index, station in enumerate(np.linspace(*patch.stations, patch.number)):
            up = stations[:, None] - station
            around = radius * np.angle(np.exp(1j * (angles - np.radians(random.uniform(*patch.angles)))))
            slant = np.radians(patch.slant) * (-1) ** index * random.uniform(0.7, 1.15)
            along = (around * np.cos(slant) + up * np.sin(slant)) / patch.half_length
            across = (up * np.cos(slant) - around * np.sin(slant)) / random.uniform(*_FOLD_WIDTHS)
            ridge = 2 * np.exp(-(across**2)) - np.exp(-(across**2) / 4)
            heights += patch.height * random.uniform(0.9, 1.5) * ridge * np.exp(-(along**2))
    return heights


def quilted(rows: Floats) -> tuple[Floats, Floats]:
    """Return a profile with its rings crowded at the seams of baffles, and each ring's puff from 0 to 1."""
    indices = np.arange(len(rows), dtype=float)
    indices[:-1] -= _SEAM_PINCH * np.sin(2 * np.pi * indices[:-1] / _ROWS_PER_BAFFLE)
    return rows_at(rows, indices), np.abs(np.sin(np.pi * indices / _ROWS_PER_BAFFLE)) ** _BAFFLE_ROUNDNESS


def seams(angles: Floats, degrees: Iterable[float]) -> Floats:
    """Return 1 for the column of a loft that is nearest to each of these angles, and 0 for the rest."""
    nearest = [np.cos(angles - np.radians(each)).argmax() for each in degrees]
    return np.isin(range(len(angles)), nearest).astype(float)
