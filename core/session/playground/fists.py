"""Punching. A hand that swings fast is solid for one blow, and a slow one passes through things to grab them.

Each hand has a heavy sphere in the simulation, its fist. That is put at the hand while it swings, and is
otherwise stowed far below the scene. An actor is one character or prop in the simulation, and is made of
rigid bodies.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.transforms import Z, norm
from ...physics.rigid.projectiles import IDENTITY, stow
from ...physics.rigid.simulation import RigidSimulation
from .hands import Hand

_MIN_SWING_SPEED = 1.5  # m/s, for a player of a person's size
_MAX_FIST_SPEED = 9.0  # m/s
_RECOVERY_TIME = 0.35  # s after a blow or after letting go, before a hand can punch
_MIN_BLOW = 0.3  # m/s. A fist whose velocity changes by more in a step has hit something.
_MIN_BUZZ = 0.4  # the strength of the controller's vibration at a blow,
_BLOW_PER_BUZZ = 3  # which grows by 1 for this many m/s


class Fists:
    """The fists of both hands."""

    def __init__(self, simulation: RigidSimulation, actors: Sequence[int]) -> None:
        """`actors` are the indices of the two spheres among the simulation's actors."""
        self._simulation = simulation
        self._bodies = simulation.rigid_model.firsts[list(actors)].tolist()  # each one's only body
        self._velocities = np.zeros((2, 3))  # with which they began the last step
        for body in self._bodies:
            stow(simulation, body)

    def update(self, hands: Sequence[Hand]) -> None:
        """Make a hand buzz if its fist has just hit, and then move the fist to the hand or stow it."""
        simulation = self._simulation
        for hand, body, velocity in zip(hands, self._bodies, self._velocities, strict=True):
            state = simulation.states[body]
            # The first three numbers of `qvel` are the body's velocity.
            blow = 0 if state["is_stowed"] else norm(simulation.qvel_of(body)[:3] - velocity)
            if blow > _MIN_BLOW:
                hand.buzz = min(_MIN_BUZZ + blow / _BLOW_PER_BUZZ, 1)
                hand.idle_time = 0.0
            speed = norm(hand.velocity)
            scale = hand.gesture.scale if hand.gesture else 1
            if speed > _MIN_SWING_SPEED * scale**0.5 and hand.idle_time > _RECOVERY_TIME:
                velocity[:] = hand.velocity * min(_MAX_FIST_SPEED / speed, 1)
                state["is_stowed"] = 0
                simulation.teleport(body, hand.position, IDENTITY, velocity, 0 * Z)  # with no spin
            elif not state["is_stowed"]:
                stow(simulation, body)
