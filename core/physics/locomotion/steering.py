"""Steering behaviours (Reynolds 1999): the speed and heading that follow a path, chase a target or box.

A heading is an angle anticlockwise from +Y, and distances are measured in plan. A path is the line that the
user drew, and a route is a way round obstacles that the router found. Both have a point about every cell.
Numbers are for a person: lengths grow with the walker's size, and times and speeds with its square root.

A walker is a biped under the walking controller, and its command is the speed and heading that it is asked
for. A cell is the spacing of the router's grid. In boxing, its `guard` is how far its fists are raised, from
0 to 1. The standoff is the distance that it keeps from a target.
"""

from dataclasses import dataclass
from math import atan2, cos, hypot, inf, pi, remainder, sqrt, tau

import numpy as np

from ...geometry.vectors import Vector
from ...runtime.arrays import Floats
from .pathfinding import CELL_SIZE, Router

# Following a path
_LOOKAHEAD = 1.0  # m along it, to the point that the walker heads for
_REJOIN_DISTANCES = 2.0, 4.0, 8.0, 16.0  # m along it, at which a detour may end
_SKIP_PENALTY = 0.05  # m added to a point's distance for each metre of path that going to it would skip
_PATH_TOLERANCE = 0.2  # m
_ARRIVAL_DISTANCE = 0.25  # m from its end

# Chasing
_STANDOFF = 0.6  # m from a target that it does not box
_RANGE_ENTRY = 0.3  # of the next, within which a target comes into range
_RANGE_EXIT = 0.35  # m beyond its standoff that a target must get, to be chased again
_MAX_FLEEING_SPEED = 0.4  # m/s. A target in range that leaves faster is chased again at once.
_CROWDING_SPEED = 0.3  # m/s, by which it lets a target that is too near draw away
_FALLEN_STANDOFF = 3.5  # m from a rival who has fallen

# Boxing
_PUNCH_LUNGE = 0.04  # m that the trunk adds to the arm's reach
_GUARD_RISE_RATE, _GUARD_FALL_RATE = 6, 2  # 1/s
_GUARD_SLOWDOWN = 0.6  # of its speed
_FOOTWORK_GAIN = 1.5  # m/s for each metre of error in its distance
_FOOTWORK_DEADBAND = 0.07  # m
_MIN_FOOTWORK_SPEED, _MAX_FOOTWORK_SPEED = -0.3, 0.35  # m/s
_MAX_PUNCH_ANGLE = 0.4  # rad from its heading
_MAX_PUNCH_EXCESS = 0.15  # m beyond its reach
_MEAN_REST = 0.45  # s between punches
_GOLDEN_RATIO = 0.618  # Its multiples are spread evenly, modulo 1.

# Routes
_SIGHT_DISTANCE = 30  # m, up to which the straight way is checked
_REPLAN_TIME = 0.7  # s between searches
_STUCK_REPLAN_FACTOR = 5  # on that, after a search that failed
_MAX_GOAL_DRIFT = 3  # m that the goal may move before the route is searched again
_MIN_DETOUR_POINTS, _MIN_DETOUR_LOOKAHEADS = 4, 4  # A route that is longer than both is worth keeping to.
_PROGRESS_WINDOW = 12  # points of a route, among which the walker is looked for
_MAX_ROUTE_ERROR = 3  # cells from its route, at which it has lost it
_NEAREST_WAYPOINT, _FURTHEST_WAYPOINT = 2, 6  # points ahead on the route

_BRAKING_GAIN = 0.7  # m/s for each metre that is left
_MIN_APPROACH_SPEED = 0.3  # m/s


@dataclass(frozen=True)
class ChaseTarget:
    """Something that a walker chases, at one moment."""

    position: Floats  # m: the point that a punch goes for
    velocity: Floats  # m/s
    radius: float = 0.0  # m
    is_up: bool = True  # False for a rival who has fallen


class Steering:
    """The steering of one walker. Each public method sets the speed and heading of its command."""

    def __init__(self, walker: np.void, router: Router) -> None:
        """`walker` is its `Walker` record, which is read and written in place."""
        self._walker = walker
        self._command = walker["command"]
        self._size = float(walker["model"]["size"])
        self._froude = sqrt(self._size)  # the factor on a person's speeds and times
        self._router = router
        self._route: Floats = np.zeros((0, 3))  # what is left of it; empty while the way is clear
        self._route_age = inf  # s since the last search
        self._route_goal: Floats = np.zeros(3)
        self._path_index = 0  # of the point that it has reached
        self._rest_time = 0.0  # s since its last punch
        self._has_arrived = False  # at the end of its path, or in range of its target
        self.is_stuck = False  # The last search found no way to the goal.

    @property
    def position(self) -> Vector:
        """The point of the ground under the walker."""
        x, y, _ = self._walker["centre"].tolist()
        return x, y, float(self._walker["ground_height"])

    def go(self, heading: float, speed: float) -> None:
        """Turn to a heading and walk, backwards if the speed is negative. A sharp turn slows the walker."""
        error = remainder(heading - self._walker["heading"], tau)
        self._command["heading"] = heading
        self._command["speed"] = speed * max(cos(error), 0.0) ** 2

    def stop(self) -> None:
        """Come to a stand, facing the present way."""
        self._command["heading"] = self._walker["heading"]
        self._command["speed"] = 0

    def follow(self, path: Floats, speed: float, dt: float) -> None:
        """Follow a path for the next `dt` seconds, round anything that blocks it, and stop at its end.

        `path` is (points, 3), in metres, and `speed` is in m/s.
        """
        self._lower_guard(dt)
        self._advance_along(path)
        goals = [
            path[min(self._path_index + int(distance / CELL_SIZE), len(path) - 1)]
            for distance in (_LOOKAHEAD, *_REJOIN_DISTANCES)
        ]
        to_end = self._distance_to(path[-1])
        is_on_last_stretch = self._path_index + _LOOKAHEAD / CELL_SIZE >= len(path)
        arrival_distance = _LOOKAHEAD if self._has_arrived else _ARRIVAL_DISTANCE
        if is_on_last_stretch and to_end < arrival_distance * self._size:
            self._has_arrived = True
            self.stop()
            return
        # Half of the path that is left counts too, so that a bend that passes the end does not slow it.
        remaining = to_end
        if not is_on_last_stretch:
            remaining += (len(path) - self._path_index) * CELL_SIZE * self._size / 2
        self._head_for(goals, _PATH_TOLERANCE * self._size, self._braked(speed, remaining), dt)

    def _advance_along(self, path: Floats) -> None:
        """Move the index on to the nearest of the path's next points."""
        # A later bend that passes close by must not cut the path short, except on a detour.
        window = 2 * _REJOIN_DISTANCES[-1] if len(self._route) else 2 * _LOOKAHEAD
        offsets = path[self._path_index :][: int(window / CELL_SIZE), :2] - self.position[:2]
        distances = np.hypot(*offsets.T) / self._size
        self._path_index += int((distances + _SKIP_PENALTY * CELL_SIZE * np.arange(len(distances))).argmin())

    def chase(self, target: ChaseTarget, speed: float, dt: float, *, punches: bool) -> None:
        """Pursue a target for the next `dt` seconds, by heading for where it will be. In range, face it."""
        walker = self._walker
        distance = self._distance_to(target.position)
        if not target.is_up and distance < _FALLEN_STANDOFF * self._size:
            self._lower_guard(dt)
            self.stop()
            return
        is_boxing = punches and target.is_up
        if is_boxing:
            standoff = target.radius + (walker["model"]["arm_reach"] + _PUNCH_LUNGE * self._size)
        else:
            standoff = target.radius + _STANDOFF * self._size
        self._has_arrived = distance < standoff + self._size * _RANGE_EXIT * (
            1 if self._has_arrived else _RANGE_ENTRY
        )
        guard = float(is_boxing and distance < standoff + self._size)
        walker["guard"] += (guard - walker["guard"]) * min(_GUARD_RISE_RATE * dt, 1)
        fleeing_speed = target.velocity[:2] @ (target.position[:2] - self.position[:2]) / (distance + 1e-9)
        if self._has_arrived and fleeing_speed < _MAX_FLEEING_SPEED * self._froude:
            excess = (distance - standoff) / self._size
            needs_footwork = is_boxing and abs(excess) > _FOOTWORK_DEADBAND and speed != 0
            footwork = min(max(_FOOTWORK_GAIN * excess, _MIN_FOOTWORK_SPEED), _MAX_FOOTWORK_SPEED)
            self.go(self._heading_to(target.position), footwork * self._froude if needs_footwork else 0.0)
            if is_boxing:
                self._box(target, excess, dt)
        else:
            speed *= 1 - _GUARD_SLOWDOWN * walker["guard"]
            target_speed = hypot(*target.velocity[:2])
            intercept = target.position + target.velocity * distance / (abs(speed) + target_speed + 1e-6)
            if distance < standoff:
                fleeing_speed -= _CROWDING_SPEED * self._froude
            self._head_for([intercept], standoff, self._braked(speed, distance - standoff, fleeing_speed), dt)

    def _lower_guard(self, dt: float) -> None:
        """Let the fists sink for `dt` seconds."""
        self._walker["guard"] *= 1 - min(_GUARD_FALL_RATE * dt, 1)

    def _box(self, target: ChaseTarget, excess: float, dt: float) -> None:
        """Start a punch with the other fist, if the walker has rested and faces a target within reach.

        `excess` is how far beyond its reach the target is, in a person's metres.
        """
        walker = self._walker
        # `punch` runs from 0 to 1 in the course of a punch, and is negative between punches.
        self._rest_time = 0.0 if walker["punch"] >= 0 else self._rest_time + dt
        walker["punch_target"] = target.position
        is_facing = (
            abs(remainder(self._heading_to(target.position) - walker["heading"], tau)) < _MAX_PUNCH_ANGLE
        )
        # Rests differ in length, or two boxers would mirror each other for ever.
        variation = (_GOLDEN_RATIO * (walker["punch_count"] + 3 * walker["model"]["actor"])) % 1
        rest = _MEAN_REST * self._froude * (0.5 + variation)
        if is_facing and excess < _MAX_PUNCH_EXCESS and self._rest_time > rest:
            walker["punch"] = 0
            walker["fist"] = 1 - walker["fist"]
            walker["punch_count"] += 1

    def _head_for(self, goals: list[Floats], tolerance: float, speed: float, dt: float) -> None:
        """Go straight for the first goal if the way is clear, or else take a route, or else stand.

        Any further goals lie beyond the first, and a route leads to within `tolerance` metres of one.
        """
        self._route_age += dt
        waypoint = goals[0]
        # The way is checked as far as the second goal, since the walker needs room to turn.
        further = goals[1] if len(goals) > 1 else goals[0]
        if self._is_clear_towards(further, tolerance) and not self._is_on_detour(waypoint):
            self._route = self._route[:0]
            self.is_stuck = False
        else:
            on_route = self._next_waypoint()
            if on_route is None or np.linalg.norm(waypoint - self._route_goal) > _MAX_GOAL_DRIFT * self._size:
                self._replan(goals, tolerance)
                on_route = self._next_waypoint()
            if on_route is None:
                self.go(self._heading_to(waypoint) if self.is_stuck else self._walker["heading"], 0)
                return
            waypoint = on_route
            if self.is_stuck:
                speed = self._braked(speed, self._distance_to(self._route[-1]))
        self.go(self._heading_to(waypoint) + (pi if speed < 0 else 0.0), speed)

    def _is_clear_towards(self, goal: Floats, tolerance: float) -> bool:
        """Return whether nothing within sight blocks the straight way to `tolerance` metres from a goal."""
        position = self.position
        distance = self._distance_to(goal)
        fraction = min(distance - tolerance, _SIGHT_DISTANCE * self._size) / (distance + 1e-9)
        return self._router.is_clear(position, position + max(fraction, 0) * (goal - position))

    def _is_on_detour(self, goal: Floats) -> bool:
        """Return whether the walker is beside the goal, but on a long route that it should keep to."""
        if len(self._route) <= _MIN_DETOUR_POINTS:
            return False
        to_route_end = self._distance_to(self._route[-1])
        return self._distance_to(goal) < _LOOKAHEAD * self._size < to_route_end / _MIN_DETOUR_LOOKAHEADS

    def _replan(self, goals: list[Floats], tolerance: float) -> None:
        """Search for a route to the first goal that has one, unless the last search was too recent."""
        if self._route_age < _REPLAN_TIME * (_STUCK_REPLAN_FACTOR if self.is_stuck else 1):
            return
        self._route_age = 0.0
        self._route_goal = goals[0]
        tolerance = max(tolerance, CELL_SIZE * self._size)
        for goal in goals[1:] or goals:  # The first of several is too near to be past the obstacle.
            self._route = self._router.route(self.position, goal, tolerance)
            self.is_stuck = hypot(*(goal - self._route[-1])[:2]) > tolerance
            if not self.is_stuck:
                break

    def _next_waypoint(self) -> Floats | None:
        """Return the furthest of the route's next few points that is in plain view.

        The points behind the walker are dropped. The result is None if the route is used up, or lost.
        """
        if not len(self._route):
            return None
        distances = np.hypot(*(self._route[:_PROGRESS_WINDOW, :2] - self.position[:2]).T)
        self._route = self._route[distances.argmin() :]
        if len(self._route) < 2 or distances.min() > _MAX_ROUTE_ERROR * CELL_SIZE * self._size:
            self._route = self._route[:0]
            return None
        for point in self._route[_NEAREST_WAYPOINT : _FURTHEST_WAYPOINT + 1][::-1]:
            if self._router.is_clear(self.position, point):
                return point
        return self._route[min(_NEAREST_WAYPOINT, len(self._route) - 1)]

    def _braked(self, speed: float, distance: float, fleeing_speed: float = 0.0) -> float:
        """Return the speed, limited so as to arrive gently at a goal that is this far off, and may flee.

        `distance` is in metres, and `fleeing_speed` is the goal's speed away from the walker.
        """
        approach_speed = max(_BRAKING_GAIN * distance / self._froude, _MIN_APPROACH_SPEED * self._froude)
        limit = max(fleeing_speed, 0.0) + approach_speed
        return min(max(speed, -limit), limit)

    def _distance_to(self, point: Floats) -> float:
        """Return the metres from the walker to a point, in plan."""
        return hypot(*(point[:2] - self.position[:2]))

    def _heading_to(self, point: Floats) -> float:
        """Return the heading from the walker to a point."""
        x, y = point[:2] - self.position[:2]
        return atan2(-x, y)
