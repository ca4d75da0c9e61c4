"""The way round obstacles and steep ground: A* (Hart 1968) on a grid that is probed as it goes.

Each cell's ground is looked for near its neighbour's, so a route can pass under a roof or over a bridge.
"""

from heapq import heappop, heappush
from math import ceil, hypot, radians, sqrt, tan

import numpy as np

from ...geometry.vectors import UP, Vector, add_scaled, length, lerp, load_row, subtract
from ...runtime.arrays import Floats
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import find_triangles
from .state_estimation import NO_GROUND, GroundProbe, ground_under

CELL = 0.3  # for a person, as are all lengths here
_STEEPEST, _HIGHEST_STEP = tan(radians(27)), 0.125
_GIRTH, _KNEE, _CROWN = 0.36, 0.42, 1.75
_EDGE = 0.2  # kept from a drop or a kerb
_NEIGHBOURS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_GREED = 1.3

Place = tuple[float, float, float]


@inline
def _footing(ground: GroundProbe, discs: Floats, size: float, start: Vector, x: float, y: float) -> float:
    """The ground's height at a place near `start`, or NO_GROUND if it cannot step there and stand."""
    most = max(_HIGHEST_STEP * size, _STEEPEST * hypot(x - start[0], y - start[1]) + 0.03 * size)
    place, lean = (x, y, start[2]), 0.0
    for probe in range(5):
        aside = (_EDGE * size * (probe > 0) * (2 * (probe & 1) - 1), 0.0, 0.0)
        beside = add_scaled(place, aside if probe < 3 else (0.0, aside[0], 0.0), 1.0)
        height, up, _ = ground_under(ground, beside, _KNEE * size, _KNEE * size, 1.0)
        if abs(height - place[2]) > most:
            return NO_GROUND
        place, most = (x, y, place[2] if probe else height), (_HIGHEST_STEP + 0.04) * size
        lean += sqrt(max(1 - up[2] ** 2, 0.0)) / (up[2] + 1e-9) / 5
    for disc in range(len(discs)):
        gap = length(subtract(load_row(discs, disc), place))
        if gap < discs[disc, 3] + _GIRTH * size and gap < length(subtract(load_row(discs, disc), start)):
            return NO_GROUND
    middle = add_scaled(place, UP, (_CROWN + _KNEE) * size / 2)
    half = _GIRTH * size, _GIRTH * size, (_CROWN - _KNEE) * size / 2
    count = find_triangles(ground.world, ground.moving, 0.0, 1.0, middle, half, ground.near)
    return NO_GROUND if count or lean > _STEEPEST else place[2]


@kernel
def survey(ground: GroundProbe, discs: Floats, size: float, start: Vector, ends: Floats) -> None:
    """Walk straight to each of the `ends`, and set its height: NO_GROUND if that is not possible."""
    for end in ends:
        goal, place = (end[0], end[1], start[2]), start
        count = max(ceil(length(subtract(goal, start)) / (CELL * size) - 0.45), 1)
        for step in range(count):
            x, y, _ = lerp(start, goal, (step + 1) / count)
            place = x, y, _footing(ground, discs, size, place, x, y)
            if place[2] == NO_GROUND:
                break
        end[2] = place[2]


@kernel
def heights(ground: GroundProbe, places: Floats, above: float, below: float) -> None:
    """Put each place on the ground, or else at NO_GROUND."""
    for index in range(len(places)):
        places[index, 2] = ground_under(ground, load_row(places, index), above, below, 1.0)[0]


class Router:
    """`discs` are more things to keep off: rows of a place on the ground and a radius."""

    def __init__(self, ground: GroundProbe, size: float, most_cells: int) -> None:
        self._ground, self._size, self._most_cells = ground, size, most_cells
        self.discs: Floats = np.zeros((0, 4))

    def reached(self, start: Place, ends: Floats) -> Floats:
        ends = np.array(ends, float)
        survey(self._ground, self.discs, self._size, start, ends)
        return ends

    def is_clear(self, start: Place, end: Floats) -> bool:
        return bool(self.reached(start, end[None])[0, 2] != NO_GROUND)

    def route(self, start: Place, goal: Floats, near_enough: float) -> Floats:
        """Places from `start` to the goal, or to the nearest that can be reached."""
        cell, (x, y, _) = CELL * self._size, (goal - start) / (CELL * self._size)
        came: dict[tuple[int, int], tuple[float, Place, tuple[int, int] | None]] = {
            (0, 0): (0.0, start, None)
        }
        queue, done, best = [(0.0, (0, 0))], set[tuple[int, int]](), (0, 0)
        while queue and len(done) < self._most_cells and hypot(x - best[0], y - best[1]) * cell > near_enough:
            if (at := heappop(queue)[1]) in done:
                continue
            done.add(at)
            best = min(best, at, key=lambda each: hypot(x - each[0], y - each[1]))
            cost, place, _ = came[at]
            steps = [each for each in _NEIGHBOURS if (at[0] + each[0], at[1] + each[1]) not in done]
            ends = [(place[0] + cell * right, place[1] + cell * ahead, 0) for right, ahead in steps]
            for step, end in zip(steps, self.reached(place, np.reshape(ends, (-1, 3))).tolist(), strict=True):
                to = at[0] + step[0], at[1] + step[1]
                total = cost + hypot(*step, (end[2] - place[2]) / cell)
                if end[2] != NO_GROUND and (to not in came or total < came[to][0]):
                    came[to] = total, tuple(end), at
                    heappush(queue, (total + _GREED * hypot(x - to[0], y - to[1]), to))
        places, last = [], best
        while last is not None:
            _, place, last = came[last]  # type: ignore[assignment]
            places.append(place)
        return np.array(places[::-1])
