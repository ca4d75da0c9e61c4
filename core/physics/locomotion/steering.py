"""What a walker asks of its legs, to follow a line, chase a target or fight."""

from dataclasses import dataclass
from math import atan2, cos, hypot, inf, remainder, sqrt, tau

import numpy as np

from ...runtime.arrays import Floats, Record
from .pathfinding import CELL, Place, Router

# For a person, in metres and seconds
_PROXY = 1.0  # It heads for a place this far along its line.
_DETOUR = 2.0, 4.0, 8.0, 16.0  # how far along a line it looks for a way back to it
_RETHINK = 0.7
_ESCAPE = 0.35  # how much further than its range a target must get, to be chased again
_RESPECT = 3.5  # It stops this far from one that has fallen.
_REST = 0.45  # between punches


@dataclass(frozen=True)
class Quarry:
    place: Floats  # what a punch goes for
    velocity: Floats
    radius: float = 0.0
    is_up: bool = True


class Guide:
    def __init__(self, walker: Record, router: Router) -> None:
        self._walker, self._router, self._size = walker, router, float(walker["size"])
        self._route, self._route_age, self._route_goal = np.zeros((0, 3)), inf, np.zeros(3)
        self._along, self._rested, self._is_close = 0, 0.0, False
        self.is_stuck = False

    @property
    def place(self) -> Place:
        x, y, _ = self._walker["centre"].tolist()
        return x, y, float(self._walker["ground_height"])

    def go(self, heading: float, speed: float) -> None:
        """Backwards at a speed below zero. It slows for a sharp turn."""
        walker = self._walker
        astray = remainder(heading - walker["heading"], tau)
        walker["wanted_heading"], walker["wanted_speed"] = heading, speed * max(cos(astray), 0.0) ** 2

    def stop(self) -> None:
        self._walker["wanted_heading"], self._walker["wanted_speed"] = self._walker["heading"], 0

    def follow(self, line: Floats, speed: float, seconds: float) -> None:
        """`line` has a point about every cell. Only its plan counts."""
        self._drop_guard(seconds)
        ahead = line[self._along : self._along + int(2 * _DETOUR[-1] / CELL), :2] - self.place[:2]
        distances = np.hypot(*ahead.T) / self._size
        # A later bend that passes close by must not cut it short, except on a detour.
        window = len(distances) if len(self._route) else int(2 * _PROXY / CELL)
        self._along += int((distances + 0.05 * CELL * np.arange(len(distances)))[:window].argmin())
        proxy, *beyond = (
            line[min(self._along + int(each / CELL), len(line) - 1)] for each in (_PROXY, *_DETOUR)
        )
        left = self._gap(line[-1]) if self._along + _PROXY / CELL >= len(line) else inf
        if left < 0.25 * self._size or (self._is_close and left < _PROXY * self._size):
            self._is_close = True
            self.stop()
            return
        left = min(left, self._gap(line[-1]) + (len(line) - self._along) * CELL * self._size / 2)
        self._make_for([proxy, *beyond], 0.2 * self._size, self._braked(speed, left), seconds)

    def chase(self, quarry: Quarry, speed: float, punches: bool, seconds: float) -> None:
        """By pursuit (Reynolds 1999): it aims at where the target will be."""
        walker, gap = self._walker, self._gap(quarry.place)
        is_fighting = punches and quarry.is_up
        if not quarry.is_up and gap < _RESPECT * self._size:
            self._drop_guard(seconds)
            self.stop()
            return
        reach = quarry.radius + (walker["arm_reach"] + 0.04 * self._size if is_fighting else 0.6 * self._size)
        self._is_close = gap < reach + self._size * _ESCAPE * (1 if self._is_close else 0.3)
        wanted = float(is_fighting and gap < reach + self._size)
        walker["guard"] += (wanted - walker["guard"]) * min(6 * seconds, 1)
        fleeing = quarry.velocity[:2] @ (quarry.place[:2] - self.place[:2]) / (gap + 1e-9)
        if self._is_close and fleeing < 0.4 * sqrt(self._size):
            slack = (gap - reach) / self._size
            closing = (
                min(max(1.5 * slack, -0.3), 0.35) * sqrt(self._size) * (abs(slack) > 0.07 and is_fighting)
            )
            self.go(self._heading_to(quarry.place), closing * (speed != 0))
            if is_fighting:
                self._box(quarry, slack, seconds)
        else:
            speed *= 1 - 0.6 * walker["guard"]
            pace = hypot(*quarry.velocity[:2])
            aim = quarry.place + quarry.velocity * gap / (abs(speed) + pace + 1e-6)
            self._make_for(
                [aim],
                reach,
                self._braked(speed, gap - reach, fleeing - 0.3 * sqrt(self._size) * (gap < reach)),
                seconds,
            )

    def _drop_guard(self, seconds: float) -> None:
        self._walker["guard"] *= 1 - min(2 * seconds, 1)

    def _box(self, quarry: Quarry, slack: float, seconds: float) -> None:
        walker = self._walker
        self._rested = 0.0 if walker["punch"] >= 0 else self._rested + seconds
        walker["punch_at"] = quarry.place
        is_facing = abs(remainder(self._heading_to(quarry.place) - walker["heading"], tau)) < 0.4
        # Rests of different lengths, or two fighters would mirror each other for ever.
        rest = _REST * sqrt(self._size) * (0.5 + (0.618 * (walker["punches"] + 3 * walker["actor"])) % 1)
        if is_facing and slack < 0.15 and self._rested > rest:
            walker["punch"], walker["fist"] = 0, 1 - walker["fist"]
            walker["punches"] += 1

    def _make_for(self, goals: list[Floats], near_enough: float, speed: float, seconds: float) -> None:
        """Straight for the first goal, or by a route to the first that has one."""
        place, router, aim = self.place, self._router, goals[0]
        self._route_age += seconds
        far = goals[:2][-1]  # It needs room to turn.
        share = min(self._gap(far) - near_enough, 30 * self._size) / (self._gap(far) + 1e-9)
        if router.is_clear(place, place + max(share, 0) * (far - place)) and not self._is_round_a_corner(aim):
            self._route, self.is_stuck = self._route[:0], False
        else:
            if (found := self._next_on_route()) is None or np.linalg.norm(
                aim - self._route_goal
            ) > 3 * self._size:
                self._rethink(goals, near_enough)
                found = self._next_on_route()
            if found is None:
                self.go(self._heading_to(aim) if self.is_stuck else self._walker["heading"], 0)
                return
            aim = found
            speed = self._braked(speed, self._gap(self._route[-1]) if self.is_stuck else inf)
        self.go(self._heading_to(aim) + tau / 2 * (speed < 0), speed)

    def _is_round_a_corner(self, aim: Floats) -> bool:
        """A route once begun is kept while it leads away from the goal."""
        return len(self._route) > 4 and self._gap(aim) < _PROXY * self._size < self._gap(self._route[-1]) / 4

    def _rethink(self, goals: list[Floats], near_enough: float) -> None:
        if self._route_age < _RETHINK * (1 + 4 * self.is_stuck):
            return
        self._route_age, self._route_goal = 0.0, goals[0]
        near_enough = max(near_enough, CELL * self._size)
        for goal in goals[len(goals) > 1 :]:
            self._route = self._router.route(self.place, goal, near_enough)
            self.is_stuck = hypot(*(goal - self._route[-1])[:2]) > near_enough
            if not self.is_stuck:
                break

    def _next_on_route(self) -> Floats | None:
        """The furthest of its next few places that is in plain view."""
        if not len(self._route):
            return None
        nearest = np.hypot(*(self._route[:12, :2] - self.place[:2]).T)
        self._route = self._route[nearest.argmin() :]
        if len(self._route) < 2 or nearest.min() > 3 * CELL * self._size:
            self._route = self._route[:0]
            return None
        ahead = self._route[2:7][::-1]
        in_view = (each for each in ahead if self._router.is_clear(self.place, each))
        return next(in_view, self._route[:3][-1])

    def _braked(self, speed: float, distance: float, base: float = 0.0) -> float:
        most = max(base, 0.0) + max(0.7 * distance / sqrt(self._size), 0.3 * sqrt(self._size))
        return min(max(speed, -most), most)

    def _gap(self, place: Floats) -> float:
        return hypot(*(place[:2] - self.place[:2]))

    def _heading_to(self, place: Floats) -> float:
        x, y = place[:2] - self.place[:2]
        return atan2(-x, y)
