"""Routes round obstacles and steep ground, by weighted A* (Hart et al. 1968) on a grid that is probed lazily.

Each cell's ground is looked for near its neighbour's, so a route can pass under a roof or over a bridge.
Lengths are for a person, and are multiplied by the walker's `size`. Besides the scene's colliders, a route
avoids `obstacles`, which are rows of x, y, z and a radius.

A walker is a biped, and its `size` is the height of its hips over a person's. `ground` has the scene's
colliders, ready for ray casts. NO_GROUND is a very low height, which stands for none.
"""

from heapq import heappop, heappush
from math import ceil, hypot, radians, sqrt, tan
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import UP, Vector, add_scaled, length, lerp, load_row, subtract
from ...runtime.arrays import Floats
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import find_triangles
from .state_estimation import NO_GROUND, GroundProbe, ground_under

CELL_SIZE = 0.3  # m
_MAX_GRADIENT = tan(radians(27))
_GRADIENT_TOLERANCE = 0.03  # m of rise on top of that
_MAX_STEP_HEIGHT = 0.125  # m
_EDGE_DISTANCE = 0.2  # m that are kept from a drop or a kerb
_EDGE_TOLERANCE = 0.04  # m on top of the step height, at that distance
_PROBE_COUNT = 5  # at the point, and at the edge distance along +X, -X, +Y and -Y
# The box that must be free of colliders, in metres
_BODY_HALF_WIDTH, _KNEE_HEIGHT, _HEAD_HEIGHT = 0.36, 0.42, 1.75
_RADIUS = 3  # the column of `obstacles`
_CELL_ROUNDING = 0.45  # cells taken off the length of a walk, so that a diagonal needs only one probe
_HEURISTIC_WEIGHT = 1.3  # Above 1, the search is quicker and the route may be a little longer.
_NEIGHBOURS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]

_Cell = tuple[int, int]  # counted from the start, along X and Y


class _Node(NamedTuple):
    """The best way that is known to a cell."""

    cost: float  # its length, in cells
    position: Vector  # on the ground
    previous: _Cell | None


@inline
def _standable_height(
    ground: GroundProbe, obstacles: Floats, size: float, start: Vector, x: float, y: float
) -> float:
    """Return the ground's height at (x, y), or NO_GROUND if a walker cannot step there from `start`."""
    max_rise = max(
        _MAX_STEP_HEIGHT * size,
        _MAX_GRADIENT * hypot(x - start[0], y - start[1]) + _GRADIENT_TOLERANCE * size,
    )
    position = (x, y, start[2])
    mean_gradient = 0.0
    # The first probe is compared with the start, and the others with the first.
    for probe in range(_PROBE_COUNT):
        distance = _EDGE_DISTANCE * size * (probe > 0) * (2 * (probe & 1) - 1)
        offset = (distance, 0.0, 0.0) if probe < 3 else (0.0, distance, 0.0)
        point = add_scaled(position, offset, 1.0)
        # The ray runs from knee height above the point to as far below it. The 1.0 is a frame's length in
        # seconds, which only the unused velocity needs.
        height, normal, _ = ground_under(ground, point, _KNEE_HEIGHT * size, _KNEE_HEIGHT * size, 1.0)
        if abs(height - position[2]) > max_rise:
            return NO_GROUND
        position = (x, y, position[2] if probe else height)
        max_rise = (_MAX_STEP_HEIGHT + _EDGE_TOLERANCE) * size
        mean_gradient += sqrt(max(1 - normal[2] ** 2, 0.0)) / (normal[2] + 1e-9) / _PROBE_COUNT
    # A walker that is already inside an obstacle may move away from it.
    for row in range(len(obstacles)):
        distance = length(subtract(load_row(obstacles, row), position))
        is_inside = distance < obstacles[row, _RADIUS] + _BODY_HALF_WIDTH * size
        if is_inside and distance < length(subtract(load_row(obstacles, row), start)):
            return NO_GROUND
    box_centre = add_scaled(position, UP, (_HEAD_HEIGHT + _KNEE_HEIGHT) * size / 2)
    box_half = _BODY_HALF_WIDTH * size, _BODY_HALF_WIDTH * size, (_HEAD_HEIGHT - _KNEE_HEIGHT) * size / 2
    # This counts the triangles near the box, with moving ones as they are at the start of the frame.
    blocking = find_triangles(ground.static, ground.moving, 0.0, 1.0, box_centre, box_half, ground.nearby)
    return NO_GROUND if blocking or mean_gradient > _MAX_GRADIENT else position[2]


@kernel
def _trace_walks(ground: GroundProbe, obstacles: Floats, size: float, start: Vector, ends: Floats) -> None:
    """Set the Z of each of `ends` to that of the ground after a straight walk there, or to NO_GROUND."""
    for end in ends:
        level_end = (end[0], end[1], start[2])
        position = start
        count = max(ceil(length(subtract(level_end, start)) / (CELL_SIZE * size) - _CELL_ROUNDING), 1)
        for index in range(count):
            x, y, _ = lerp(start, level_end, (index + 1) / count)
            position = x, y, _standable_height(ground, obstacles, size, position, x, y)
            if position[2] == NO_GROUND:
                break
        end[2] = position[2]


@kernel
def project_onto_ground(ground: GroundProbe, points: Floats, above: float, below: float) -> None:
    """Set each point's Z to that of the highest ground from `above` it to `below` it, or to NO_GROUND."""
    for index in range(len(points)):
        points[index, 2] = ground_under(ground, load_row(points, index), above, below, 1.0)[0]


class Router:
    """The finder of one walker's routes. Keep its `obstacles` up to date."""

    def __init__(self, ground: GroundProbe, size: float, max_cells: int) -> None:
        """`size` is the walker's. A search gives up when it has visited `max_cells`."""
        self._ground = ground
        self._size = size
        self._max_cells = max_cells
        self.obstacles: Floats = np.zeros((0, 4))

    def _walk_ends(self, start: Vector, ends: Floats) -> Floats:
        """Return a copy of `ends`, (points, 3), with each on the ground.

        One that no straight walk from `start` reaches has a Z of NO_GROUND.
        """
        ends = np.array(ends, float)
        _trace_walks(self._ground, self.obstacles, self._size, start, ends)
        return ends

    def is_clear(self, start: Vector, end: Floats) -> bool:
        """Return whether the walker can go straight from `start`, which is on the ground, to `end`."""
        return bool(self._walk_ends(start, end[None])[0, 2] != NO_GROUND)

    def route(self, start: Vector, goal: Floats, tolerance: float) -> Floats:
        """Return points on the ground, a cell apart, from `start` to within `tolerance` metres of the goal.

        If the search cannot get there, they lead to the nearest point that it reached.
        """
        cell_size = CELL_SIZE * self._size
        goal_x, goal_y, _ = (goal - start) / cell_size

        def cells_to_goal(cell: _Cell) -> float:
            return hypot(goal_x - cell[0], goal_y - cell[1])

        nearest = (0, 0)
        nodes = {nearest: _Node(0.0, start, None)}
        queue = [(0.0, nearest)]
        visited: set[_Cell] = set()
        while queue and len(visited) < self._max_cells and cells_to_goal(nearest) * cell_size > tolerance:
            _, cell = heappop(queue)
            if cell in visited:
                continue
            visited.add(cell)
            nearest = min(nearest, cell, key=cells_to_goal)
            cost, (x, y, z), _ = nodes[cell]
            moves = [(dx, dy) for dx, dy in _NEIGHBOURS if (cell[0] + dx, cell[1] + dy) not in visited]
            ends = np.reshape([(x + cell_size * dx, y + cell_size * dy, 0) for dx, dy in moves], (-1, 3))
            for (dx, dy), end in zip(moves, self._walk_ends((x, y, z), ends).tolist(), strict=True):
                neighbour = cell[0] + dx, cell[1] + dy
                total = cost + hypot(dx, dy, (end[2] - z) / cell_size)
                if end[2] != NO_GROUND and (neighbour not in nodes or total < nodes[neighbour].cost):
                    nodes[neighbour] = _Node(total, tuple(end), cell)
                    heappush(queue, (total + _HEURISTIC_WEIGHT * cells_to_goal(neighbour), neighbour))
        backwards = [nodes[nearest]]
        while (previous := backwards[-1].previous) is not None:
            backwards.append(nodes[previous])
        return np.array([node.position for node in reversed(backwards)])
