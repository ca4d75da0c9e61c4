"""Choosing where a lift's towers stand and how tall they are, so that its sagging rope clears the ground.

The line is a row of samples, and a *support* is the index of one at which the rope is held, by a tower or a
station. A *top* is the rope's Z at a support. *Free* ground is clear of pistes. Lengths are in metres.
"""

from bisect import bisect, insort
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...runtime.arrays import Floats, Mask
from .designs import Design

_MIN_SAG, _MAX_SAG = 0.01, 0.03  # of a span's length
_MIN_SPAN_SAMPLES = 4  # between a tower that is added beside a piste and the next
_MODEST_RAISE = 0.4  # of the design's greatest. A tower is always raised by this much rather than add one.
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Profile:
    """A lift's line from the side. Each array has a value for each sample."""

    distances: Floats  # in plan, from the top station
    ground: Floats  # the Z of the highest ground under the ropes
    lowest_rope: Floats  # the Z that the rope must not hang below
    usual_tops: Floats  # of a tower that stands here
    is_free: Mask
    is_station: Mask  # Here the rope's height is fixed.


def sag_of(spans: Floats, design: Design) -> Floats:
    """Return how far the rope hangs below its chord at the middle of each span: wL²/8T, within limits."""
    return spans * np.clip(design.sag * spans, _MIN_SAG, _MAX_SAG)


def rope_heights(profile: Profile, tops: Floats, supports: list[int], design: Design, at: Floats) -> Floats:
    """Return the rope's Z at these distances. It hangs in a parabola over each span, but not in a station."""
    ends = profile.distances[supports]
    sags = sag_of(np.diff(ends), design)
    sags[[0, -1]] = 0
    spans = (np.searchsorted(ends, at, side="right") - 1).clip(0, len(sags) - 1)
    fractions = (at - ends[spans]) / np.diff(ends)[spans]
    return np.interp(at, ends, tops[supports]) - 4 * sags[spans] * fractions * (1 - fractions)


def spaced_supports(profile: Profile, given: list[int], span: float, longest_kept: float) -> list[int]:
    """Return the given supports, and towers up to `span` apart in each gap that exceeds `longest_kept`."""
    supports = set(given)
    for first, last in pairwise(given):
        gap = profile.distances[last] - profile.distances[first]
        if gap > longest_kept:
            added = _spaced_towers(profile.is_free[first : last + 1], int(np.ceil(gap / span)))
            supports.update(first + each for each in added)
    return sorted(supports)


def held_down(profile: Profile, supports: list[int], design: Design) -> list[int]:
    """Return the supports, and a tower in each hollow over which a surface lift's rope would be too high."""
    supports = list(supports)
    while True:
        heights = rope_heights(profile, profile.usual_tops, supports, design, profile.distances)
        excess = np.where(profile.is_station, 0, heights - profile.ground - design.max_height)
        excess[supports] = 0
        if excess.max() <= 0:
            return supports
        insort(supports, int(excess.argmax()))


def clear_the_ground(
    profile: Profile, supports: list[int], design: Design, prefers_raising: bool
) -> tuple[list[int], Floats]:
    """Return the supports that keep the rope clear of the ground, and the top at each sample that is one.

    Wherever the rope is lowest, the towers at either side are raised, or else one is added. They are raised
    only a little, unless `prefers_raising` or the new one would have to stand on a piste.
    """
    supports, tops = list(supports), profile.usual_tops.copy()
    while True:
        shortfalls = profile.lowest_rope - rope_heights(profile, tops, supports, design, profile.distances)
        worst = int(shortfalls.argmax())
        if shortfalls[worst] < _TOLERANCE:
            return supports, tops
        after = bisect(supports, worst)
        pair = supports[after - 1 : after + 1]
        site = worst if profile.is_free[worst] else _nearest_free(profile.is_free, worst, *pair)
        max_raise = design.max_raise * (1 if prefers_raising or site is None else _MODEST_RAISE)
        room = np.where(profile.is_station[pair], 0, profile.usual_tops[pair] + max_raise - tops[pair])
        fraction = np.interp(profile.distances[worst], profile.distances[pair], (0, 1))
        raises = _shared_raise(shortfalls[worst], np.array([1 - fraction, fraction]), room.clip(0))
        if raises is None:
            supports.insert(after, worst if site is None else site)
            tops[pair] = profile.usual_tops[pair]
        else:
            tops[pair] += raises


def _shared_raise(shortfall: float, weights: Floats, room: Floats) -> Floats | None:
    """Return the raises of two towers that lift a point between them by `shortfall`, or None if none do.

    The point rises by each raise times its weight. The nearer tower does more, and neither exceeds its room.
    """
    if weights @ room < shortfall:
        return None
    raises = np.minimum(shortfall * weights / (weights @ weights), room)
    for tower in range(2):
        raises[tower] = min(raises[tower] + (shortfall - weights @ raises) / weights[tower], room[tower])
    return raises


def _spaced_towers(is_free: Mask, spans: int) -> list[int]:
    """Return the first and last samples, and those of towers between, about evenly spaced on free ground.

    A tower moves by up to half a span to reach free ground. Another is then added if its span is too long.
    """
    last = len(is_free) - 1
    span = last / spans
    towers = {0, last}
    for even in np.rint(span * np.arange(1, spans)).astype(int).tolist():
        margin = int(span / 2) + _MIN_SPAN_SAMPLES // 2
        limits = max(even - margin, 0), min(even + margin, last)
        moved = None if is_free[even] else _nearest_free(is_free, even, *limits)
        towers.add(even if moved is None else moved)
    for first, second in pairwise(sorted(towers)):
        if second - first > np.ceil(span):
            towers.add(_nearest_free(is_free, (first + second) // 2, first, second) or first)
    return sorted(towers)


def _nearest_free(is_free: Mask, wanted: int, first: int, second: int) -> int | None:
    """Return the free sample nearest to the wanted one, well between the first and the second, or None."""
    free = np.flatnonzero(is_free)
    free = free[(free >= first + _MIN_SPAN_SAMPLES) & (free <= second - _MIN_SPAN_SAMPLES)]
    return int(free[np.abs(free - wanted).argmin()]) if len(free) else None
