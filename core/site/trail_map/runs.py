"""Gathering the pieces of each run, measuring them, and the table of runs.

A map often has one run as several lines and outlines with the same name. Each of those is a *piece*.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import atan, degrees

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from ...formats.csv_writer import as_csv
from ...geometry.height_field import MeshHeights
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from ..drawings.lettering import one_line
from ..export.side_files import RUN_COLUMNS
from ..resort.areas import is_ring, polygon_of
from ..resort.markers import difficulty_of
from ..resort.settings import PisteSettings
from .sources import RunSource

# Lengths are in metres.
_SPACING = 2.0  # between samples of the ground
_PITCH_LENGTH = 50.0  # over which the steepest pitch is measured
_MAX_GAP = 1000.0  # between pieces of one run. Those that lie further apart only share a name.


@dataclass(frozen=True)
class Piece:
    """One line or one outlined area of a run."""

    line: Floats  # (points, 3), evenly spaced on the ground from the top. An area's runs down its middle.
    area: shapely.Geometry | None
    difficulty: str  # never "AUTO"
    settings: PisteSettings

    @property
    def length(self) -> float:
        """The length as seen from above."""
        return _length_of(self.line[:, :2])


@dataclass(frozen=True)
class Run:
    """The pieces that have one name, or one curve with no name."""

    name: str
    pieces: Sequence[Piece]

    @property
    def course(self) -> list[Piece]:
        """The pieces that are skied along. An outline round the run's own line is not counted again."""
        lines = [piece for piece in self.pieces if piece.area is None]
        drawn = shapely.MultiLineString([piece.line for piece in lines])
        return lines + [
            piece
            for piece in self.pieces
            if piece.area is not None and piece.area.intersection(drawn).length < piece.length / 2
        ]

    @property
    def length(self) -> float:
        """The length as seen from above."""
        return sum(piece.length for piece in self.course)

    @property
    def hardest(self) -> Piece:
        """The piece with the highest grade, which is the run's own."""
        order = list(PisteSettings.declared()["difficulty"].choices)
        return max(self.pieces, key=lambda piece: (order.index(piece.difficulty), piece.length))


def runs_of(sources: Sequence[RunSource], ground: MeshHeights) -> list[Run]:
    """Return the runs in order of name, with the unnamed ones last. What is off the terrain is left out."""
    named: dict[str, list[Piece]] = {}
    unnamed = []
    for source in sources:
        if not (pieces := list(_pieces_of(source, ground))):
            continue
        if name := one_line(source.name).strip():
            named.setdefault(name, []).extend(pieces)
        else:
            unnamed.append(Run("", pieces))
    runs = [Run(name, group) for name in sorted(named, key=str.casefold) for group in _groups(named[name])]
    return runs + unnamed


def enclosed_by(rings: Sequence[Floats]) -> shapely.Geometry:
    """Return the area that lies inside an odd number of the rings, which may be empty."""
    try:
        return polygon_of(rings) if rings else shapely.Polygon()
    except RidgeliftError:  # Updating the site has already warned of it.
        return shapely.Polygon()


def stretches(points: Floats, is_kept: Mask) -> list[Floats]:
    """Return each unbroken stretch of two or more points that are kept."""
    starts, stops = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2).T
    return [points[start:stop] for start, stop in zip(starts, stops, strict=True) if stop - start > 1]


def steepest_gradient(line: Floats) -> float:
    """Return the greatest fall over run in any 50 m of an evenly spaced line, or in all of a shorter one."""
    spacing = _length_of(line[:, :2]) / (len(line) - 1)
    steps = int(np.clip(round(_PITCH_LENGTH / spacing), 1, len(line) - 1))
    return float(np.abs(line[steps:, 2] - line[:-steps, 2]).max() / (steps * spacing))


def run_table(runs: Sequence[Run], datum: float) -> bytes:
    """Return a CSV file with a row for each run. `datum` is the altitude of the site's origin."""
    rows: list[list[str | float]] = []
    for run in runs:
        lines = [piece.line for piece in run.course]
        heights = np.concatenate(lines)[:, 2] + datum
        gradient = max(map(steepest_gradient, lines))
        figures = (
            *(run.length, sum(map(_length_of, lines)), np.ptp(heights)),
            *(degrees(atan(gradient)), 100 * gradient, heights.max(), heights.min()),
        )
        rows.append([run.name, run.hardest.difficulty.lower(), *(round(float(each), 1) for each in figures)])
    return as_csv(RUN_COLUMNS.split(","), rows)


def _length_of(line: Floats) -> float:
    return float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum())


def _pieces_of(source: RunSource, ground: MeshHeights) -> Iterator[Piece]:
    """Yield the parts of a curve's lines and outlines that lie on the terrain."""
    areas = [
        area for area in shapely.get_parts(enclosed_by(list(filter(is_ring, source.lines)))) if area.area
    ]
    plans = [(line, None) for line in source.lines if not is_ring(line)]
    plans += [(_middle_of(area, ground), area) for area in areas]
    for plan, area in plans:
        points = resample_evenly(plan[:, :2], _SPACING)
        heights = ground(*points.T)
        for line in stretches(np.column_stack([points, heights]), np.isfinite(heights)):
            if not _length_of(line[:, :2]):
                continue
            difficulty = source.settings.difficulty
            if difficulty == "AUTO":
                difficulty = difficulty_of(steepest_gradient(line))
            yield Piece(line if line[0, 2] >= line[-1, 2] else line[::-1], area, difficulty, source.settings)


def _middle_of(area: shapely.Polygon, ground: MeshHeights) -> Floats:
    """Return a line down the middle of an area: the mean of its two sides, from the top to the bottom.

    Where an edge is level, its middle counts as the top or the bottom.
    """
    ring = resample_evenly(shapely.get_coordinates(area.exterior), _SPACING)[:-1]
    heights = ground(*ring.T)
    ring, heights = ring[np.isfinite(heights)], heights[np.isfinite(heights)]
    if not len(ring):
        return np.zeros((2, 2))
    top, bottom = (
        np.linalg.norm(ring - ring[np.isclose(heights, end)].mean(axis=0), axis=1).argmin()
        for end in (heights.max(), heights.min())
    )
    ring = np.roll(ring, -top, axis=0)
    bottom = (bottom - top) % len(ring) or len(ring) // 2
    sides = ring[: bottom + 1], np.vstack([ring[:1], ring[bottom:][::-1]])
    fractions = np.linspace(0, 1, len(ring))
    left, right = (side[(fractions * (len(side) - 1)).round().astype(int)] for side in sides)
    return shapely.get_coordinates(shapely.LineString((left + right) / 2).simplify(2 * _SPACING))


def _groups(pieces: list[Piece]) -> list[list[Piece]]:
    """Return the sets of pieces that are near enough to each other to be one run."""
    lines = np.array([shapely.LineString(piece.line).simplify(_SPACING) for piece in pieces])
    count, groups = connected_components(shapely.distance(lines[:, None].copy(), lines) < _MAX_GAP)
    return [[pieces[index] for index in np.flatnonzero(groups == group)] for group in range(count)]
