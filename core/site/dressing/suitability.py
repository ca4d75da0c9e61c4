"""Applying scatter rules: how well each place suits a species, and which species grows there.

A plant's fate depends only on its own position and identifier, and on its neighbours within its spacing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...geometry.grid import sample
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers, Mask
from ...terrain.hydrology.drainage import Flow
from .rules import ScatterRule

_WETNESS_BLUR = 1  # cells
_WET_LOG_AREAS = 1.2, 4  # Ground goes from dry to wet between these logarithms of the cells that it drains.
_BELT_STEPS = np.linspace(0, 1, 17)
_BELT_SAMPLES = 20_000
_BELT_BLEND = 0.12  # to each side of a belt's limit
_FULL_ASPECT_GRADIENT = 0.1  # Gentler ground counts as partly facing no way.
_FULL_FACING = 0.5  # the cosine of the angle from a species' aspect, within which it thrives
_MAX_GAPS = 0.8  # the fraction of the ground that lies between clumps, at a Clumping of 1
_CLUMP_BLEND = 0.3  # standard deviations of the noise
_NOISE_NODES, _NOISE_WAVELENGTH = 512, 8  # cells
_NOISE_SHIFT = np.array([137.3, 59.7])  # cells, from one seed's part of the noise to the next one's


class Places(NamedTuple):
    """What the rules read of the ground at some positions."""

    xy: Floats
    heights: Floats
    belts: Floats  # the fraction of the woods that lies lower
    gradients: Floats  # (places, 2): the rise over the run towards the east and the north
    wetness: Floats


@dataclass(frozen=True)
class Conditions:
    """A terrain's growing conditions, as grids on its height field."""

    terrain: HeightField
    gradients: tuple[Floats, Floats]  # towards the east and the north
    wetness: Floats
    belt_heights: Floats  # the quantiles of the woods' heights at `_BELT_STEPS`

    @classmethod
    def of(cls, terrain: HeightField, wetness: Floats, forest: Floats) -> Self:
        """Return the conditions of a terrain with this wetness and this forest mask."""
        stride = terrain.heights.size // _BELT_SAMPLES + 1
        heights, forest = (grid.ravel()[::stride] for grid in (terrain.heights, forest))
        north, east = np.gradient(terrain.heights, np.float32(terrain.cell_size))
        belt_heights = np.quantile(heights[forest >= forest.max() / 2], _BELT_STEPS)
        return cls(terrain, (east, north), wetness, belt_heights)

    def at(self, xy: Floats) -> Places:
        """Return the conditions at some positions."""
        heights, wetness, east, north = (
            self.terrain.sample(xy, grid).astype(np.float32)
            for grid in (self.terrain.heights, self.wetness, *self.gradients)
        )
        belts = np.interp(heights, self.belt_heights, _BELT_STEPS).astype(np.float32)
        return Places(xy, heights, belts, np.column_stack([east, north]), wetness.clip(0, 1))


def wetness_of(flow: Flow) -> Floats:
    """Return a grid that goes from 0 on a ridge to 1 in a stream bed."""
    return smoothstep(resampling.blurred(np.log(flow.areas), _WETNESS_BLUR), *_WET_LOG_AREAS)


def abundances(rules: Sequence[ScatterRule], places: Places, seed: int) -> Floats:
    """Return how common each species is at each place, as (species, places). A sum of 1 fills the ground."""
    steepness = np.hypot(*places.gradients.T)
    slopes = np.degrees(np.arctan(steepness))
    downhill = -places.gradients / np.maximum(steepness, _FULL_ASPECT_GRADIENT)[:, None]
    result = np.empty((len(rules), len(slopes)), np.float32)
    for number, (rule, row) in enumerate(zip(rules, result, strict=True)):
        is_within = (places.heights >= rule.min_height) & (places.heights <= rule.max_height)
        is_within &= (slopes >= rule.min_slope) & (slopes <= rule.max_slope)
        is_within &= (places.wetness >= rule.min_wetness) & (places.wetness <= rule.max_wetness)
        row[:] = rule.abundance * is_within
        if rule.min_belt > 0:
            row *= smoothstep(places.belts, rule.min_belt - _BELT_BLEND, rule.min_belt + _BELT_BLEND)
        if rule.max_belt < 1:
            row *= smoothstep(places.belts, rule.max_belt + _BELT_BLEND, rule.max_belt - _BELT_BLEND)
        if rule.aspect_strength:
            bearing = np.radians(rule.aspect)
            facing = downhill @ np.array([np.sin(bearing), np.cos(bearing)], np.float32)
            row *= 1 - rule.aspect_strength * smoothstep(facing, _FULL_FACING, 0)
        if rule.clumping:
            edge = ndtri(_MAX_GAPS * rule.clumping)
            noise = patches(places.xy, rule.clump_size, seed * len(rules) + number)
            row *= smoothstep(noise, edge - _CLUMP_BLEND, edge + _CLUMP_BLEND)
    return result


def choose_species(abundance: Floats, fractions: Floats) -> Integers:
    """Return a species for each column of `abundance` by a random fraction, or -1 where none grows."""
    totals = np.cumsum(abundance, axis=0)
    species = (totals <= fractions * np.maximum(totals[-1], 1)).sum(axis=0)
    return np.where(species < len(abundance), species, -1)


def spaced(xy: Floats, ranks: Floats, spacing: float) -> Mask:
    """Return the points that have none of a lower rank within the spacing (Matérn's hard-core process II)."""
    is_kept = np.ones(len(xy), bool)
    tree = KDTree(xy, balanced_tree=False, compact_nodes=False)
    first, second = tree.query_pairs(spacing, output_type="ndarray").T
    is_kept[np.where(ranks[first] > ranks[second], first, second)] = False
    return is_kept


def patches(xy: Floats, wavelength: float, seed: int) -> Floats:
    """Return smooth noise with a standard deviation of 1 at some positions. `wavelength` is in metres."""
    last = _NOISE_NODES - 2
    cells = xy * (_NOISE_WAVELENGTH / wavelength) + seed * _NOISE_SHIFT
    cells -= 2 * last * np.floor(cells / (2 * last))  # The grid is mirrored at its edges, without end.
    return sample(_noise(), np.abs(cells - last))


@cache
def _noise() -> Floats:
    grid = resampling.noise(np.random.default_rng(0), (_NOISE_NODES,) * 2, _NOISE_WAVELENGTH, 2)
    return grid / grid.std()
