"""The scene's cannons, frame by frame. A cannon's shots are the loose props that are its children."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ....core.physics.rigid.actor import Cannon
from ....core.runtime.arrays import Floats
from ...scene import coordinates
from .. import toys


class CannonSampler:
    def __init__(self, scene: Any, cannon: Any, shots: list[int]) -> None:
        self._scene, self.target, self._shots = scene, cannon, shots
        self._muzzles: list[Floats] = []
        self._intervals: list[float] = []

    @classmethod
    def all_of(cls, context: Any, cast: Sequence[Any]) -> list[Self]:
        shots = {
            cannon: [
                number for number, each in enumerate(cast) if each.parent == cannon and each.type == "MESH"
            ]
            for cannon in toys.in_scene(context, "CANNON")
        }
        return [cls(context.scene, cannon, own) for cannon, own in shots.items() if own]

    def note(self) -> None:
        self._muzzles.append(coordinates.in_metres(self._scene, self.target.matrix_world))
        self._intervals.append(self.target.ridgelift_cannon_interval)

    def cannon(self) -> Cannon:
        power, spread = self.target.ridgelift_cannon_power, np.radians(self.target.ridgelift_cannon_spread)
        return Cannon(np.array(self._muzzles), np.array(self._intervals), power, spread, self._shots)
