"""The playground's soft bodies. Hands and shots dent them, and those that float stay within reach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...physics.rigid.actor import Environment
from ...physics.soft import hands as soft
from ...physics.soft.body import SoftBody, Water
from ...physics.soft.simulation import SoftSimulation
from ...runtime.arrays import Floats, Records
from .grips import JellyGrip
from .hands import Hand

_REACH = 1.2  # metres from the player, beyond which one that floats drifts back
_DRIFT, _BRAKING = 0.5, 3.0  # m/s, and 1/s
_MOST_SHOTS = 3


class Aquarium:
    def __init__(self, jellies: Sequence[SoftBody], stage: Environment, waters: Sequence[Water]) -> None:
        self.simulation = SoftSimulation([replace(each, earlier=None) for each in jellies], stage, waters)
        self._jellies, self._seconds = self.simulation.jellies, 1 / stage.fps
        self._rest, self._floats = self._jellies.positions.copy(), bool(waters) or not any(stage.gravity)
        self._firsts, self._counts = (
            self._jellies.bodies["nodes"][:, 0],
            np.diff(self._jellies.bodies["nodes"])[:, 0],
        )
        self.radii = np.array([each.lattice.length / 2 for each in jellies])

    def step(self, hands: Sequence[Hand], shots: Records, head: Floats) -> None:
        touches = [
            soft.Hand(each.place, each.axes, each.gesture.radius, isinstance(each.grip, JellyGrip))
            if each.gesture
            else None
            for each in hands
        ]
        self.simulation.step([*touches, *(soft.Hand(place) for place in shots["place"][:_MOST_SHOTS].copy())])
        for hand in hands if not self.simulation.frame % 9 else ():
            if hand.gesture and self.gap(hand.place) < 1.2 * hand.gesture.radius:
                hand.buzz = max(hand.buzz, 0.15)
        if self._floats:
            inward = head - self.middles()
            distances = np.linalg.norm(inward, axis=1, keepdims=True) + 1e-9
            velocities = np.add.reduceat(self._jellies.velocities, self._firsts) / self._counts[:, None]
            lacks = inward / distances * _DRIFT - velocities
            self.push(lacks * (4 * (distances - _REACH)).clip(0, 1) * _BRAKING * self._seconds)

    def middles(self) -> Floats:
        return np.add.reduceat(self._jellies.positions, self._firsts) / self._counts[:, None]

    def gap(self, place: Floats) -> float:
        offsets = self._jellies.probes["position"] - place
        return float(
            np.sqrt(np.einsum("pi,pi->p", offsets, offsets).min())
            - self._jellies.bodies["cell_size"].min() / 2
        )

    def push(self, velocities: Floats) -> None:
        """Add one to each body."""
        self._jellies.velocities[:] += velocities.repeat(self._counts, axis=0)
        self._jellies.bodies["state"]["is_asleep"][velocities.any(axis=1)] = 0

    def moves(self) -> Floats:
        return (self._jellies.positions - self._rest).astype(np.float32)
