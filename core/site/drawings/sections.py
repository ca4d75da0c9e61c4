"""Measuring each feature's long section and cross sections.

Chainage is the distance in plan along the centre line, from its top. An offset is the distance from the
centre line, and is positive to the right of someone who looks towards greater chainage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .earthworks import Earthworks, Feature
from .profiles import MIN_DEPTH, Profile, runs_of, sample_profiles
from .scales import multiples, round_interval

# Metres
_MAX_BANK_WIDTH = 120.0
_OFFSET_SPACING = 0.1
_MIN_UNTOUCHED_WIDTH = 1.0  # A bank has ended where this much ground is untouched.
_MIN_LENGTH = 0.1
_TANGENT_REACH = 1.0  # either way along the centre line
_MIN_SECTION_INTERVAL = 10.0

_LONG_SECTION_SAMPLES = 4001
_MAX_REGULAR_SECTIONS = 10
_MIN_SECTION_GAP = 0.03  # of the length: between two cross sections, or between one and an end


@dataclass(frozen=True)
class Alignment:
    """A centre line with the chainage of each of its points."""

    points: Floats
    chainages: Floats

    @classmethod
    def of(cls, feature: Feature) -> Self:
        """Return a feature's alignment, or raise an error that names the feature if it has no length."""
        points = np.asarray(feature.centre_line, float)
        chainages = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
        if not _MIN_LENGTH <= chainages[-1] < np.inf:
            raise RidgeliftError(f"{feature.name}: its centre line has no length to draw sections along")
        return cls(points, chainages)

    @property
    def length(self) -> float:
        """The length in plan."""
        return float(self.chainages[-1])

    def position_at(self, chainages: ArrayLike) -> Floats:
        """Return the (..., 2) positions at these chainages."""
        at = np.asarray(chainages, float)
        return np.stack([np.interp(at, self.chainages, axis) for axis in self.points.T], axis=-1)

    def right_at(self, chainage: float) -> Floats:
        """Return the unit vector towards positive offsets."""
        east, north = self.position_at(chainage + _TANGENT_REACH) - self.position_at(
            chainage - _TANGENT_REACH
        )
        heading = np.arctan2(north, east)
        return np.array([np.sin(heading), -np.cos(heading)])


@dataclass(frozen=True)
class CrossSection:
    """The ground at right angles to a centre line."""

    chainage: float
    profile: Profile  # to well beyond the banks
    edges: tuple[float, float] | None  # the offsets of the finished surface's edges, if there is one here
    daylights: tuple[float, float]  # the offsets at which the banks meet the existing ground

    def areas(self) -> tuple[float, float]:
        """Return the square metres of cut and of fill between the daylight points."""
        return self.profile.between(*self.daylights).areas()


@dataclass(frozen=True)
class Sections:
    """All that is measured of one feature."""

    feature: Feature
    alignment: Alignment
    long_section: Profile
    cross_sections: list[CrossSection]
    end_daylights: list[Floats]  # where the banks beyond the line's ends meet the existing ground


def measure_sections(earthworks: Earthworks) -> list[Sections]:
    """Return the sections of each feature. None is cut where the centre line is off the terrain."""
    features = earthworks.features
    alignments = [Alignment.of(feature) for feature in features]
    long_sections = sample_profiles(earthworks, [_along(alignment) for alignment in alignments])
    stations = [_stations(profile) for profile in long_sections]
    lines = []
    for feature, alignment, chainages in zip(features, alignments, stations, strict=True):
        lines += [_across(feature, alignment, chainage) for chainage in chainages]
    profiles = iter(sample_profiles(earthworks, lines))
    end_daylights = _end_daylights(earthworks, alignments)
    measured = []
    for index, (feature, alignment) in enumerate(zip(features, alignments, strict=True)):
        cuts = [_cross_section(feature, alignment, chainage, next(profiles)) for chainage in stations[index]]
        on_terrain = [cut for cut in cuts if np.isfinite(cut.profile.levels_at(0)).all()]
        measured.append(Sections(feature, alignment, long_sections[index], on_terrain, end_daylights[index]))
    return measured


def _end_daylights(earthworks: Earthworks, alignments: Sequence[Alignment]) -> list[list[Floats]]:
    """Return, for each centre line, where the bank ends straight beyond each of its ends on the terrain."""
    distances = np.arange(0, _MAX_BANK_WIDTH, _OFFSET_SPACING)
    rays = []
    for alignment in alignments:
        for chainage, outwards in (0.0, -1), (alignment.length, 1):
            x, y = outwards * alignment.right_at(chainage)
            rays.append(alignment.position_at(chainage) + np.outer(distances, (-y, x)))
    found: list[list[Floats]] = [[] for _ in alignments]
    for index, profile in enumerate(sample_profiles(earthworks, [(distances, ray) for ray in rays])):
        if profile.is_known[0]:
            found[index // 2].append(rays[index][np.searchsorted(distances, _daylight(profile, 0.0, 1))])
    return found


def _along(alignment: Alignment) -> tuple[Floats, Floats]:
    """Return the chainages and positions of a long section's samples."""
    chainages = np.linspace(0, alignment.length, _LONG_SECTION_SAMPLES)
    return chainages, alignment.position_at(chainages)


def _across(feature: Feature, alignment: Alignment, chainage: float) -> tuple[Floats, Floats]:
    """Return the offsets and positions of a cross section's samples."""
    count = ceil((feature.half_width + _MAX_BANK_WIDTH) / _OFFSET_SPACING)
    offsets = np.arange(-count, count + 1) * _OFFSET_SPACING
    return offsets, alignment.position_at(chainage) + np.outer(offsets, alignment.right_at(chainage))


def _stations(long_section: Profile) -> list[float]:
    """Return the chainages of cross sections: at a round interval, and at the greatest cut and fill."""
    known = long_section.distances[long_section.is_known]
    if not len(known):
        return []
    length = known[-1] - known[0]
    gap = _MIN_SECTION_GAP * length
    first, last = known[0] + gap, known[-1] - gap
    interval = round_interval(max(length / _MAX_REGULAR_SECTIONS, _MIN_SECTION_INTERVAL))
    stations = multiples(interval, first, last) or [round(float(first + last) / 2, 1)]
    for deepest in long_section.greatest(-1), long_section.greatest(1):
        if deepest is not None:
            chainage = round(float(np.clip(deepest, first, last)), 1)
            if min(abs(chainage - station) for station in stations) > gap:
                stations.append(chainage)
    return sorted(stations)


def _cross_section(feature: Feature, alignment: Alignment, chainage: float, profile: Profile) -> CrossSection:
    """Return a cross section with the edges and daylight points found on its profile."""
    edges = _edges(feature, alignment.position_at(chainage), alignment.right_at(chainage))
    left, right = edges or (-feature.half_width, feature.half_width)
    return CrossSection(
        chainage, profile, edges, (_daylight(profile, left, -1), _daylight(profile, right, 1))
    )


def _edges(feature: Feature, centre: Floats, right: Floats) -> tuple[float, float] | None:
    """Return the nearest offset on each side at which an outline is crossed, or None outside the outlines."""
    if not feature.outlines:
        return -feature.half_width, feature.half_width
    crossings = np.concatenate([_crossings(ring - centre, right) for ring in feature.outlines])
    on_left, on_right = crossings[crossings < 0], crossings[crossings >= 0]
    if len(on_left) % 2 == 0:
        return None
    return float(on_left.max()), float(on_right.min())


def _crossings(ring: Floats, right: Floats) -> Floats:
    """Return the offsets at which a ring crosses the line through the origin along `right`."""
    offsets, ahead = ring @ right, ring @ (-right[1], right[0])
    starts = np.flatnonzero((ahead > 0) != np.roll(ahead > 0, -1))
    ends = (starts + 1) % len(ring)
    fractions = ahead[starts] / (ahead[starts] - ahead[ends])
    return offsets[starts] + fractions * (offsets[ends] - offsets[starts])


def _daylight(profile: Profile, edge: float, side: int) -> float:
    """Return the first offset beyond an edge at which the ground is untouched, or ends.

    A bank also ends where cut turns to fill or fill to cut, since a neighbour's bank begins there.
    """
    is_beyond = side * profile.distances >= side * edge
    offsets, depths = profile.distances[is_beyond][::side], profile.depths[is_beyond][::side]
    if not len(offsets):
        return edge
    is_untouched = np.abs(np.nan_to_num(depths)) < MIN_DEPTH
    min_samples = round(_MIN_UNTOUCHED_WIDTH / _OFFSET_SPACING)
    ends = [run.start for run in runs_of(is_untouched, min_samples)]
    on_bank = depths[min_samples:]
    ends += (min_samples + np.flatnonzero(on_bank * on_bank[:1] < 0)[:1]).tolist()
    index = min(ends, default=len(offsets) - 1)
    return float(offsets[index - 1 if index > 0 and np.isnan(depths[index]) else index])
