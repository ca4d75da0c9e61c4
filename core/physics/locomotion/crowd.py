"""Steering several walkers to their goals, among the rest of a simulation's actors.

`index` counts the walkers, which are only some of the actors. A heading is an angle anticlockwise from +Y.
Lengths are for a person, and are multiplied by the walker's `size`.

An actor is a ragdoll or a prop, and its root is its first body. A walker's command is the speed, heading and
style that its controller is asked for. Its rival is an actor that it chases.
"""

from collections.abc import Mapping

import numpy as np

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ..rigid.simulation import RigidSimulation
from .goals import GAIT_COLUMNS, Goal
from .pathfinding import CELL_SIZE, Router
from .state import FALLING
from .steering import ChaseTarget, Steering
from .walkers import Walkers

_STYLE_RATE = 4  # 1/s, at which a walker's style follows its keys
_CROSS_TRACK_GAIN = 0.35  # rad for each metre that a walker with no path has strayed from a straight line
_MAX_CROSS_TRACK_TURN = 0.3  # rad

# Joining a path
_LOOP_POINTS = 10_000  # to which the laps of a closed path are repeated
_START_TOLERANCE = 8  # points by which a path's start may be further off than its nearest point
_FAR_END = 0.9  # A walker that is beyond this fraction of a path walks it in reverse.

# Other actors as obstacles
_CHARACTER_RADIUS = 0.4  # m
_MIN_OBSTACLE_RADIUS = 0.2  # m. A smaller prop is kicked aside.
_MAX_OBSTACLE_HEIGHT = 3  # m above or below the walker


class Crowd(Walkers):
    """A crowd of walkers, each with a goal. Call `steer` before each frame.

    The base class has three arrays of records, by walker: the controller's state in `records` (where `centre`
    is the centre of mass), the fixed measurements in `models`, and the `commands`.
    """

    def __init__(self, simulation: RigidSimulation, goals: Mapping[int, Goal], max_search_cells: int) -> None:
        """`goals` are by the index of the actor. A search for a route gives up after `max_search_cells`."""
        super().__init__(simulation, list(goals))
        self.goals = list(goals.values())  # each walker's goal
        self.routers = [Router(self.ground, size, max_search_cells) for size in self.models["size"]]
        self.steerings = [
            Steering(walker, router) for walker, router in zip(self.records, self.routers, strict=True)
        ]
        self._index_of_actor = {actor: index for index, actor in enumerate(goals)}
        self._start_positions = self.records["centre"][:, :2].copy()
        self._start_headings = self.records["heading"].copy()
        self._paths = [
            None if goal.line is None else _path_from(goal.line, centre, CELL_SIZE * size)
            for goal, centre, size in zip(
                self.goals, self.records["centre"], self.models["size"], strict=True
            )
        ]

    def steer(self, frame: int, dt: float) -> None:
        """Set every walker's command for the `dt` seconds after this frame, which is counted from 0."""
        for index in range(len(self.records)):
            self.steer_one(index, frame, dt)

    def steer_one(self, index: int, frame: int, dt: float) -> None:
        """Set one walker's command for the `dt` seconds after this frame, unless it has fallen."""
        if self.records["state"][index] >= FALLING:
            return
        goal = self.goals[index]
        command = self.commands[index]
        # A gait has a row of settings for each frame.
        speed, *styles = goal.gait[min(frame, len(goal.gait) - 1)].tolist()
        for name, value in zip(GAIT_COLUMNS[1:], styles, strict=True):
            command[name] += (value - command[name]) * min(_STYLE_RATE * dt, 1)
        path = self._paths[index]
        target = self._chase_target(goal, frame, dt)
        if target or path is not None:
            self.routers[index].obstacles = self._obstacles(index, goal.rival)
        if target:
            self.steerings[index].chase(target, speed, dt, punches=goal.punches)
        elif path is not None:
            self.steerings[index].follow(path, speed, dt)
        else:
            self._go_straight(index, speed)

    def _go_straight(self, index: int, speed: float) -> None:
        """Command a walker to keep to the straight line on which it started."""
        heading = self._start_headings[index]
        travel = self.records["centre"][index, :2] - self._start_positions[index]
        strayed_right = travel @ (np.cos(heading), np.sin(heading)) / self.models["size"][index]
        correction = np.clip(_CROSS_TRACK_GAIN * strayed_right, -_MAX_CROSS_TRACK_TURN, _MAX_CROSS_TRACK_TURN)
        self.commands["heading"][index] = heading + np.sign(speed) * correction
        self.commands["speed"][index] = speed

    def _chase_target(self, goal: Goal, frame: int, dt: float) -> ChaseTarget | None:
        """Return what a goal chases at this frame: a point, an actor's root, a walker's head, or None.

        `dt` is the length of a frame, in seconds.
        """
        if goal.target is not None:
            position, next_position = goal.target[np.minimum((frame, frame + 1), len(goal.target) - 1)]
            return ChaseTarget(position, (next_position - position) / dt, goal.target_radius)
        if goal.rival is None:
            return None
        simulation = self.simulation
        if goal.rival not in self._index_of_actor:
            root = simulation.rigid_model.firsts[goal.rival]  # the index of the actor's first body
            state = simulation.states[root]
            return ChaseTarget(
                state["position"], state["velocity"], simulation.models["bounding_radius"][root] / 2
            )
        rival = self.records[self._index_of_actor[goal.rival]]
        head = simulation.centre_of(rival["model"]["head"])
        return ChaseTarget(head, rival["velocity"], is_up=rival["state"] < FALLING)

    def _obstacles(self, index: int, rival: int | None) -> Floats:
        """Return the actors that a walker must go round, as rows of x, y, its own ground height and a radius.

        Its rival is not one of them.
        """
        walker, model = self.records[index], self.models[index]
        rigid_model = self.simulation.rigid_model
        roots = rigid_model.firsts[:-1]
        positions = self.simulation.states["position"][roots]
        character_radii = _CHARACTER_RADIUS * self.simulation.models["scale"][roots]
        radii = np.where(
            rigid_model.is_prop, self.simulation.models["bounding_radius"][roots], character_radii
        )
        is_obstacle = radii > _MIN_OBSTACLE_RADIUS * model["size"]
        is_obstacle &= abs(positions[:, 2] - walker["centre"][2]) < _MAX_OBSTACLE_HEIGHT * model["size"]
        is_obstacle[model["actor"]] = False
        if rival is not None:
            is_obstacle[rival] = False
        positions[:, 2] = walker["ground_height"]
        return np.column_stack([positions, radii])[is_obstacle]


def _path_from(line: Floats, position: Floats, spacing: float) -> Floats:
    """Return evenly spaced points along a line, in the order in which a walker at `position` takes them.

    It joins at the nearest point. A closed line is repeated, and an open one is reversed from its far end.
    """
    points = resample_evenly(line, spacing)
    distances = np.linalg.norm((points - position)[:, :2], axis=1)
    nearest = distances.argmin()
    if len(points) > 3 and np.allclose(line[0], line[-1]):
        lap = np.roll(points[:-1], -nearest, axis=0)
        return np.tile(lap, (_LOOP_POINTS // len(points) + 1, 1))
    if distances[0] < distances[nearest] + _START_TOLERANCE * spacing:
        return points
    return points[::-1] if nearest > _FAR_END * len(points) else points[nearest:]
