"""Sampling the scene's cannons. A cannon's shots are the loose props that are its children.

A cannon is an object that fires along its Y axis, and a loose prop is a mesh that is simulated as one rigid
body.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ....core.physics.rigid.actor import Cannon
from ....core.runtime.arrays import Floats
from ...scene import coordinates
from .. import toys


class CannonSampler:
    """Reads one cannon's aim and rate of fire at each frame."""

    def __init__(self, scene: Any, cannon: Any, shots: list[int]) -> None:
        """`cannon` is the Blender object, and `shots` are its props' indices among the simulated objects."""
        self.target = cannon
        self._scene = scene
        self._shots = shots
        self._muzzles: list[Floats] = []
        self._intervals: list[float] = []

    @classmethod
    def all_of(cls, context: Any, simulated: Sequence[Any]) -> list[Self]:
        """Return a sampler for each visible cannon that has shots among the simulated objects."""
        samplers = []
        for cannon in toys.in_scene(context, "CANNON"):
            shots = [
                index for index, shot in enumerate(simulated) if shot.parent == cannon and shot.type == "MESH"
            ]
            if shots:
                samplers.append(cls(context.scene, cannon, shots))
        return samplers

    def sample(self) -> None:
        """Record the cannon at the current frame."""
        self._muzzles.append(coordinates.in_metres(self._scene, self.target.matrix_world))
        self._intervals.append(self.target.ridgelift_cannon_interval)

    def cannon(self) -> Cannon:
        """Return the simulation's input, with a row for each frame that was recorded."""
        return Cannon(
            muzzles=np.array(self._muzzles),
            intervals=np.array(self._intervals),
            power=self.target.ridgelift_cannon_power,
            spread=np.radians(self.target.ridgelift_cannon_spread),
            shots=self._shots,
        )
