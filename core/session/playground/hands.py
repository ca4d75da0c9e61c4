"""A player's hands."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...geometry.transforms import Z, norm
from ...runtime.arrays import Floats

_SMOOTHING, _THROW_SMOOTHING = 0.025, 0.05  # seconds
_LEAP = 500.0  # of its radii a second, beyond which a hand has jumped and not moved


@dataclass(frozen=True)
class Gesture:
    """A hand in the world, in metres. It points along its Y."""

    place: Floats
    axes: Floats
    trigger: bool = False
    squeeze: bool = False
    radius: float = 0.06


class Grip(Protocol):
    def hold(self, hand: "Hand", seconds: float) -> None: ...

    def let_go(self, hand: "Hand") -> None: ...


class Hand:
    def __init__(self) -> None:
        self.gesture: Gesture | None = None
        self.place, self.velocity, self.spin, self.axes = np.zeros(3), np.zeros(3), np.zeros(3), np.eye(3)
        self.grip: Grip | None = None
        self.pulls = self.squeezes = False  # just now
        self.buzz = self.idle_for = 0.0

    def follow(self, gesture: Gesture | None, seconds: float) -> None:
        """One that is lost stays where it was, and keeps its hold."""
        last, self.pulls, self.squeezes = self.gesture, False, False
        self.idle_for = 0.0 if self.grip else self.idle_for + seconds
        if not gesture:
            self.velocity, self.spin = 0 * Z, 0 * Z
            return
        self.gesture = gesture
        self.pulls = gesture.trigger and not (last and last.trigger)
        self.squeezes = gesture.squeeze and not (last and last.squeeze)
        if not last or self.pulls or norm(gesture.place - last.place) > _LEAP * gesture.radius * seconds:
            self.place, self.velocity, self.spin = gesture.place, 0 * Z, 0 * Z
        else:
            move = (gesture.place - self.place) * min(seconds / _SMOOTHING, 1)
            share, turn = min(seconds / _THROW_SMOOTHING, 1), gesture.axes @ self.axes.T
            self.place, self.velocity = (
                self.place + move,
                self.velocity + (move / seconds - self.velocity) * share,
            )
            self.spin = (
                self.spin + ((turn - turn.T)[(2, 0, 1), (1, 2, 0)] / (2 * seconds) - self.spin) * share
            )
        self.axes = gesture.axes
        if not gesture.trigger:
            self.let_go()

    def let_go(self) -> None:
        if self.grip:
            self.grip.let_go(self)
        self.grip = None
