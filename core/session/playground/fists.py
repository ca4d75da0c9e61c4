"""A hand that swings fast is solid, for one blow. A slow one passes through, to take hold."""

from collections.abc import Sequence

import numpy as np

from ...geometry.transforms import Z, norm
from ...physics.rigid.projectiles import stow
from ...physics.rigid.simulation import RigidSimulation
from .hands import Gesture, Hand

_SWING, _HARDEST = 1.5, 9.0  # m/s
_RECOVERY = 0.35  # seconds after a blow, or after letting go


class Fists:
    def __init__(self, simulation: RigidSimulation, actors: Sequence[int]) -> None:
        self._simulation, self._bodies = simulation, simulation.rigid_model.firsts[list(actors)].tolist()
        self._velocities = np.zeros((2, 3))
        for body in self._bodies:
            stow(simulation, body)

    def follow(self, hands: Sequence[Hand], seconds: float) -> None:
        simulation = self._simulation
        for hand, body, velocity in zip(hands, self._bodies, self._velocities, strict=True):
            record, speed = simulation.bodies[body], norm(hand.velocity)
            if (
                not record["is_stowed"]
                and (slowed := norm(simulation.velocity_of(body)[:3] - velocity)) > 0.3
            ):
                hand.buzz, hand.idle_for = min(0.4 + slowed / 3, 1), 0.0
            size = hand.gesture.radius / Gesture.radius if hand.gesture else 1
            if speed > _SWING * size**0.5 and hand.idle_for > _RECOVERY:
                velocity[:], record["is_stowed"] = hand.velocity * min(_HARDEST / speed, 1), 0
                simulation.put(body, hand.place, np.eye(4)[0], velocity, 0 * Z)
            elif not record["is_stowed"]:
                stow(simulation, body)
