"""A graded piste, with marker poles that are coloured by its steepness, and nets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...geometry.polylines import resample_evenly
from ...geometry.quad_mesh import QuadMesh, grid_mesh
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..hill import pieces
from ..hill.earthworks import GroundFunction
from ..hill.inlays import offsets_from
from ..hill.pieces import BALL, CYLINDER, xyz
from .settings import PisteSettings

COLUMNS = 7
_ROW, _POLES = 4.0, 6  # metres, and the rows from one pole to the next
_JUNCTION, _OVERLAP = 45.0, 0.04  # metres over which it comes to meet another, and lies above it
_MOST_TILT = 0.1  # across it
_LONGEST = 20_000.0
# The Alpine grades (ÖNORM S 4611), each up to a gradient. Green is the French one for beginners.
GRADES = {"Green": 0.15, "Blue": 0.25, "Red": 0.4, "Black": np.inf}


def smoothed(values: Floats, rows: float) -> Floats:
    """Along the first axis. The ends stay where they are."""
    margin = min(int(3 * rows) + 1, len(values) - 1)
    weights = np.exp(-0.5 * (np.arange(-margin, margin + 1) / rows) ** 2)
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.apply_along_axis(np.convolve, 0, padded, weights / weights.sum(), "valid")


def checked_length(line: Floats, least: float) -> None:
    length = np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1).sum()
    if not least <= length <= _LONGEST:
        raise RidgeliftError(
            f"it is {length:,.0f} m long, and has to be from {least:,.0f} to {_LONGEST:,.0f} m"
        )


def checked(line: Floats, ground: GroundFunction, least: float) -> Floats:
    """The line in plan, evenly and from the top."""
    checked_length(line, least)
    plan = resample_evenly(line[:, :2], _ROW)
    if np.isnan(heights := ground(*plan.T)).any():
        raise RidgeliftError("it leaves the terrain")
    return plan if heights[0] >= heights[-1] else plan[::-1]


@dataclass(frozen=True)
class Piste:
    grid: Floats  # rows from the top, and columns from the skier's right
    gradients: Floats
    drops: Floats  # (rows, 2): how far the ground falls beside each edge

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: PisteSettings) -> Self:
        half, plan = settings.width / 2, checked(line, ground, 2 * settings.width)
        for _ in range(12):
            plan = resample_evenly(smoothed(plan, 0.8 * half / _ROW), _ROW)
            ahead = np.gradient(plan[:, 0] + 1j * plan[:, 1])
            if (np.abs(np.angle(ahead[1:] / ahead[:-1])) * half < 0.8 * np.abs(ahead[1:])).all():
                break
        else:
            raise RidgeliftError("it turns too tightly for its width")
        _refuse_crossing(plan, settings.width)
        across = np.array([-half - 12, *np.linspace(-half, half, COLUMNS), half + 12])
        level = (plan[:, 0] + 1j * plan[:, 1])[:, None] + 1j * (ahead / np.abs(ahead))[:, None] * across
        natural = ground(level.real, level.imag)
        if np.isnan(natural[:, 1:-1]).any():
            raise RidgeliftError("it runs too near the terrain's edge")
        rows, inner = settings.grading / 2 / _ROW, natural[:, 1:-1]
        middle = smoothed(inner.mean(axis=1), rows)
        tilt = smoothed(
            np.clip(0.4 * (inner[:, -1] - inner[:, 0]) / settings.width, -_MOST_TILT, _MOST_TILT), 2 * rows
        )
        heights = middle[:, None] + tilt[:, None] * across[1:-1]
        gradients = smoothed(-np.gradient(middle) / np.abs(ahead), 20 / _ROW)
        return cls(
            xyz(level.real[:, 1:-1], level.imag[:, 1:-1], heights),
            gradients,
            heights[:, [0, -1]] - natural[:, [0, -1]],
        )

    @property
    def sheet(self) -> QuadMesh:
        return grid_mesh(self.grid)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.grid[:, 3], axis=0), axis=1).sum())

    def _outside(self, places: Floats) -> Floats:
        edge = np.vstack([self.grid[:, 0], self.grid[::-1, -1]])
        return offsets_from(edge, places.reshape(-1, 3)[:, :2])[0].reshape(places.shape[:-1])

    def _heights_at(self, places: Floats) -> Floats:
        """Its surface, carried on past its edges."""
        middles, flat = self.grid[:, 3], places.reshape(-1, 3)[:, :2]
        rows = np.array([np.linalg.norm(middles[:, :2] - each, axis=1).argmin() for each in flat], int)
        normals = np.cross(np.gradient(middles, axis=0), self.grid[:, -1] - self.grid[:, 0])[rows]
        rises = -((flat - middles[rows, :2]) * normals[:, :2]).sum(axis=1) / normals[:, 2]
        return (middles[rows, 2] + rises).reshape(places.shape[:-1])

    def meeting(self, others: Sequence[Self]) -> Self:
        """Where it crosses or joins one, it takes that one's surface."""
        grid = self.grid.copy()
        for other in others:
            shares = np.clip(1 - other._outside(grid) / _JUNCTION, 0, 1)
            is_near = shares > 0
            rises = other._heights_at(grid[is_near]) + _OVERLAP - grid[is_near, 2]
            grid[is_near, 2] += rises * (shares**2 * (3 - 2 * shares))[is_near]
        return replace(self, grid=grid)

    def furniture(self, has_nets: bool, others: Sequence[Self] = ()) -> dict[str, Floats]:
        edges = np.asarray(0.85 * self.grid[:, [0, -1]] + 0.15 * self.grid[:, [1, -2]], float)
        is_clear = np.all(
            [np.ones(edges.shape[:2], bool), *(each._outside(edges) > 4 for each in others)], axis=0
        )
        grades, found = np.searchsorted(list(GRADES.values()), self.gradients), {}
        for number, name in enumerate(GRADES):
            if len(feet := edges[::_POLES][(is_clear & (grades[:, None] == number))[::_POLES]]):
                marks = pieces.placed(feet + (0, 0, 2.3), (0.55, 0.55, 0.55), shape=BALL)
                found[f"{name} Markers"] = np.vstack([pieces.upright(feet, 2.2, 0.09, shape=CYLINDER), marks])
        is_exposed = (is_clear & (smoothed(np.nan_to_num(self.drops), 3) > 5))[:-1]
        if has_nets and is_exposed.any():
            starts, ends = edges[:-1][is_exposed], edges[1:][is_exposed]
            strands = [
                pieces.beams(starts + (0, 0, up), ends + (0, 0, up), 0.02, 0.07)
                for up in np.linspace(0.2, 1.6, 7)
            ]
            meshes = [
                pieces.upright(starts + share * (ends - starts), 1.65, 0.05 if share else 0.1)
                for share in np.arange(6) / 6
            ]
            found["Nets"] = np.vstack(strands + meshes)
        return found


def _refuse_crossing(plan: Floats, width: float) -> None:
    step = max(int(width / 2 / _ROW), 1)
    places, along = plan[::step, 0] + 1j * plan[::step, 1], np.arange(0, len(plan), step) * _ROW
    if ((np.abs(places - places[:, None]) < width) & (np.abs(along - along[:, None]) > 2 * width)).any():
        raise RidgeliftError("it runs into itself: keep its turns further apart than its width")
