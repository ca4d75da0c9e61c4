"""Placing names along their lines so that none overlaps another.

The placement is greedy, by least cost among many candidates (Imhof 1975; Christensen, Marks and Shieber
1995). A name lies beside its line or on it. Where there is no room, it stands apart with a leader line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import ndimage

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Integers

# Lengths are in mm. A cost of 1 is that of covering a millimetre of another line.
_CELLS_PER_MM = 3
_MARGIN = 0.3  # round a label
_EDGE = 2.0  # of the picture, which labels keep out of
_STEP = 1.5  # between candidates along a line
_MAX_STATIONS = 60  # on one line
_LINE_GAP = 0.55  # from the middle of a line to a label beside it
_BEND_COST = 5.0  # for each mm by which the line strays from the label's axis
_OVERHANG_COST = 0.55  # for each mm by which a label is longer than its line
_STEEPNESS_COST, _OFF_CENTRE_COST, _ON_LINE_COST = 1.5, 2.5, 3.0
_CROWDING_COST = (
    0.35  # for each mm of other lines that run close beside a label, and might be taken for its own
)
_CROWDING_RADIUS = 1.2
_LEADER_COST, _LEADER_LENGTH_COST, _LEADER_CROSSING_COST = 14.0, 0.55, 14.0
_LEADER_LENGTHS = 3, 6, 10, 15, 22, 32, 45
_LEADER_DIRECTIONS, _LEADER_ANCHORS, _LEADER_SAMPLES = 12, 5, 24
_BATCH = 64  # candidates that are tested at once


@dataclass(frozen=True)
class Placement:
    """Where a label's centre goes."""

    position: Floats
    angle: float  # degrees clockwise, from -90 to 90
    leader: Floats | None  # (2, 2): from its line to the label's edge


class Labeller:
    """It places labels in a picture one by one, and keeps grids of the lines and labels that are there."""

    def __init__(self, width: float, height: float, lines: Sequence[Floats]) -> None:
        self._is_taken = np.ones((ceil(width * _CELLS_PER_MM), ceil(height * _CELLS_PER_MM)), bool)
        edge = round(_EDGE * _CELLS_PER_MM)
        self._is_taken[edge:-edge, edge:-edge] = False
        self._ink = np.zeros(self._is_taken.shape, np.float32)  # mm of line in each cell
        for line in lines:
            self._add_ink(line, 1)
        self._crowding = ndimage.gaussian_filter(self._ink, _CROWDING_RADIUS * _CELLS_PER_MM)

    def reserve(self, position: Floats, size: Sequence[float], angle: float = 0.0) -> None:
        """Keep later labels off a box with this centre, width and height."""
        self._is_taken[self._cells(_box_points(position[None], np.radians([angle]), size, 2))] = True

    def is_free(self, position: Floats, size: Sequence[float]) -> bool:
        """Return whether an upright box with this centre, width and height touches no label."""
        return not self._is_taken[self._cells(_box_points(position[None], np.zeros(1), size, 1))].any()

    def place(self, lines: Sequence[Floats], size: Sequence[float], is_on_line: bool) -> Placement | None:
        """Return the best place for a label of this width and height, and take it. There may be none.

        `is_on_line` says that it should lie on its line, and not beside it.
        """
        for line in lines:  # A label may cover its own line.
            self._add_ink(line, -1)
        candidates = np.concatenate(
            [*(_along(line, size, is_on_line) for line in lines), _apart(max(lines, key=len), size)]
        )
        best = self._cheapest(candidates[np.argsort(candidates[:, 0], kind="stable")], size)
        for line in lines:
            self._add_ink(line, 1)
        if best is None:
            return None
        position, angle, leader = best[1:3], float(np.degrees(best[3])), best[4:].reshape(2, 2)
        self.reserve(position, size, angle)
        if np.isnan(leader).any():
            return Placement(position, angle, None)
        self._is_taken[self._cells(resample_evenly(leader, 1 / _CELLS_PER_MM))] = True
        return Placement(position, angle, leader)

    def _cheapest(self, candidates: Floats, size: Sequence[float]) -> Floats | None:
        """Return the candidate with room that costs least with what it covers. They are sorted by cost."""
        best, least = None, np.inf
        for start in range(0, len(candidates), _BATCH):
            batch = candidates[start : start + _BATCH]
            if batch[0, 0] >= least:
                break
            cells = self._cells(_box_points(batch[:, 1:3], batch[:, 3], size, 1))
            covered = self._ink[cells] + _CROWDING_COST * self._crowding[cells]
            costs = batch[:, 0] + covered.sum(axis=1)
            has_leader = np.isfinite(batch[:, 4])
            leaders = self._cells(np.linspace(batch[has_leader, 4:6], batch[has_leader, 6:], _LEADER_SAMPLES))
            costs[has_leader] += _LEADER_CROSSING_COST * self._is_taken[leaders].any(axis=0)
            costs[self._is_taken[cells].any(axis=1)] = np.inf
            if costs.min() < least:
                best, least = batch[costs.argmin()], costs.min()
        return best

    def _add_ink(self, line: Floats, sign: int) -> None:
        np.add.at(self._ink, self._cells(resample_evenly(line, 1 / _CELLS_PER_MM)), sign / _CELLS_PER_MM)

    def _cells(self, points: Floats) -> tuple[Integers, Integers]:
        """Return the indices of the cells under the points, or of the nearest cells."""
        columns, rows = self._is_taken.shape
        cells = (points * _CELLS_PER_MM).astype(np.int32)
        return cells[..., 0].clip(0, columns - 1), cells[..., 1].clip(0, rows - 1)


def _box_points(positions: Floats, angles: Floats, size: Sequence[float], density: int) -> Floats:
    """Return (boxes, points, 2) that cover boxes and their margins, with `density` points across a cell."""
    reaches = np.divide(size, 2) + _MARGIN
    along, across = np.meshgrid(*(np.linspace(-r, r, ceil(2 * r * _CELLS_PER_MM * density)) for r in reaches))
    points = np.outer(np.exp(1j * angles), along + 1j * across) + (positions @ (1, 1j))[:, None]
    return points.view(float).reshape(len(positions), -1, 2)


def _along(line: Floats, size: Sequence[float], is_on_line: bool) -> Floats:
    """Return candidates on a line and on both sides of it.

    A candidate is a row of its cost, its X, Y and angle in radians, and the two ends of its leader or NaN.
    """
    width, height = size
    points = resample_evenly(line, _STEP / 3) @ (1, 1j)
    length = np.abs(np.diff(points)).sum()
    span = int(np.clip(width / max(length, _STEP) * (len(points) - 1), 1, len(points) - 1))
    windows = np.lib.stride_tricks.sliding_window_view(points, span + 1)
    stride = max(3, len(windows) // _MAX_STATIONS)
    windows = windows[(len(windows) - 1) % stride // 2 :: stride]
    angles = (np.angle(windows[:, -1] - windows[:, 0]) + np.pi / 2) % np.pi - np.pi / 2
    middles = (windows[:, 0] + windows[:, -1]) / 2
    strays = ((windows - middles[:, None]) * np.exp(-1j * angles)[:, None]).imag
    overhang = np.maximum(width - np.abs(windows[:, -1] - windows[:, 0]), 0)
    costs = (
        _BEND_COST * strays.std(axis=1) + _OVERHANG_COST * overhang + _STEEPNESS_COST * np.sin(angles) ** 2
    )
    costs += _OFF_CENTRE_COST * np.linspace(-1, 1, len(windows) + 2)[1:-1] ** 2
    gap = height / 2 + _LINE_GAP
    sides = [
        (strays.mean(axis=1), 0 if is_on_line else _ON_LINE_COST + _OVERHANG_COST * overhang),
        (strays.min(axis=1) - gap, _ON_LINE_COST * is_on_line),
        (strays.max(axis=1) + gap, _ON_LINE_COST * is_on_line + 0.5),
    ]
    rows = []
    for offsets, extra in sides:
        centres = middles + 1j * offsets * np.exp(1j * angles)
        no_leaders = np.full((len(centres), 4), np.nan)
        rows.append(np.column_stack([costs + extra, centres.real, centres.imag, angles, no_leaders]))
    return np.concatenate(rows)


def _apart(line: Floats, size: Sequence[float]) -> Floats:
    """Return level candidates round a line, each with a leader, as rows like those of `_along`."""
    anchors = line[np.linspace(0, len(line) - 1, _LEADER_ANCHORS + 2).round().astype(int)[1:-1]]
    turns = np.linspace(0, 2 * np.pi, _LEADER_DIRECTIONS, endpoint=False)
    anchor, length, turn = (each.ravel() for each in np.meshgrid(range(len(anchors)), _LEADER_LENGTHS, turns))
    directions = np.column_stack([np.cos(turn), np.sin(turn)])
    ends = anchors[anchor] + directions * length[:, None]
    sides = np.sign(directions.round(6))
    sides[sides[:, 0] != 0, 1] = 0  # A leader meets the end of its label, unless it is vertical.
    costs = _LEADER_COST + _LEADER_LENGTH_COST * length
    return np.column_stack(
        [costs, ends + sides * np.divide(size, 2), np.zeros(len(ends)), anchors[anchor], ends]
    )
