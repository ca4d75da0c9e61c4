"""A player's hands: the input from a controller or the mouse, and the smoothed motion that it gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...geometry.transforms import norm
from ...runtime.arrays import Floats

# The time constants of two low-pass filters, in seconds
_POSITION_SMOOTHING = 0.025
_VELOCITY_SMOOTHING = 0.05
_JUMP_SPEED = 500.0  # hand radii a second. A faster move, such as a teleport, gives no velocity.


@dataclass(frozen=True)
class Gesture:
    """One hand's input for one step: its pose in the world, and the buttons that are down."""

    position: Floats  # m
    axes: Floats  # a rotation matrix. The hand points along its Y.
    trigger: bool = False
    squeeze: bool = False  # the grip button
    radius: float = 0.06  # m

    @property
    def scale(self) -> float:
        """The player's size over a person's. It is more than 1 when the scene is shrunk onto a table."""
        return self.radius / Gesture.radius


class Grip(Protocol):
    """A hand's hold on something."""

    def hold(self, hand: "Hand", dt: float) -> None:
        """Make the held thing follow the hand through the next step, of `dt` seconds."""

    def release(self, hand: "Hand") -> None:
        """Let go of the held thing."""


class Hand:
    """The state of one hand, in world axes and SI units."""

    def __init__(self) -> None:
        self.gesture: Gesture | None = None  # the latest, or None if it has never been tracked
        self.position: Floats = np.zeros(3)
        self.axes: Floats = np.eye(3)
        self.velocity: Floats = np.zeros(3)
        self.angular_velocity: Floats = np.zeros(3)
        self.grip: Grip | None = None
        # Whether each button went down in this step
        self.trigger_pressed = False
        self.squeeze_pressed = False
        self.buzz = 0.0  # 0 to 1: a vibration that its controller has yet to play
        self.idle_time = 0.0  # s since it last held or hit anything

    def update(self, gesture: Gesture | None, dt: float) -> None:
        """Take in one step's input. With none, as when tracking is lost, it stays put and keeps its grip."""
        last = self.gesture
        self.trigger_pressed = self.squeeze_pressed = False
        self.idle_time = 0.0 if self.grip else self.idle_time + dt
        if not gesture:
            self._stop()
            return
        self.gesture = gesture
        self.trigger_pressed = gesture.trigger and not (last and last.trigger)
        self.squeeze_pressed = gesture.squeeze and not (last and last.squeeze)
        has_jumped = not last or norm(gesture.position - last.position) > _JUMP_SPEED * gesture.radius * dt
        if has_jumped or self.trigger_pressed:
            self.position = gesture.position
            self._stop()
        else:
            self._move_towards(gesture, dt)
        self.axes = gesture.axes
        if not gesture.trigger:
            self.release()

    def release(self) -> None:
        """Let go of whatever it holds."""
        if self.grip:
            self.grip.release(self)
        self.grip = None

    def _stop(self) -> None:
        self.velocity = np.zeros(3)
        self.angular_velocity = np.zeros(3)

    def _move_towards(self, gesture: Gesture, dt: float) -> None:
        """Filter the position towards the gesture's, and the velocities towards those of this step."""
        move = (gesture.position - self.position) * min(dt / _POSITION_SMOOTHING, 1)
        self.position = self.position + move
        weight = min(dt / _VELOCITY_SMOOTHING, 1)
        self.velocity = self.velocity + (move / dt - self.velocity) * weight
        # The antisymmetric part of a small rotation's matrix holds its rotation vector.
        rotation = gesture.axes @ self.axes.T
        angular_velocity = (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)] / (2 * dt)
        self.angular_velocity = self.angular_velocity + (angular_velocity - self.angular_velocity) * weight
