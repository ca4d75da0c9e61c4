"""The walkers of a simulation."""

from collections.abc import Sequence

import numpy as np

from ...geometry.rotation_arrays import to_matrices
from ...geometry.transforms import Y
from ...runtime.arrays import Mask, Records
from ..rigid.simulation import RigidSimulation
from . import biped
from .control import control
from .state import FALLING, HIP_HEIGHT, PART, STANDING, WALKER
from .state_estimation import ground_of


class Walkers:
    """Their actors are in the standing pose. Set what is asked of `records` before each frame."""

    def __init__(self, simulation: RigidSimulation, actors: Sequence[int]) -> None:
        self.simulation, self.ground, cast = (
            simulation,
            ground_of(simulation.colliders),
            simulation.rigid_model,
        )
        self.records: Records = np.zeros(len(actors), WALKER)
        self.parts: Records = np.zeros(len(cast.bodies), PART)
        for walker, number in zip(self.records, actors, strict=True):
            own, walker["actor"] = cast.span_of(number), number
            biped.describe(walker, self.parts[own], cast.actors[number], cast.bodies[own], own.start)
        self.stand_up(range(len(actors)))
        simulation.controls.append(self._control)

    def stand_up(self, numbers: Sequence[int]) -> None:
        """Those that have just been put in the standing pose."""
        for walker in (self.records[each] for each in numbers):
            pelvis, hip = self.simulation.bodies[[walker["pelvis"], walker["legs"][0, 0]]]
            x, y, _ = to_matrices(pelvis["turn"]) @ to_matrices(self.parts["neutral"][walker["pelvis"]]).T @ Y
            walker["heading"] = walker["wanted_heading"] = np.arctan2(-x, y)
            walker["state"], walker["hips"], walker["stance_up"] = (
                STANDING,
                (hip["place"][2], 0, 0),
                (0, 0, 1),
            )
            walker["speed"] = walker["trim"] = walker["daze"] = walker["since"] = 0
            # Lying away from its last foothold feels like a shove, which would alarm it again at once.
            walker["alarm"] = walker["effort"] = walker["wariness"] = walker["shove"] = walker["guard"] = 0
            walker["centre"] = pelvis["place"]
            walker["ground_height"], walker["punch"] = hip["place"][2] - HIP_HEIGHT * walker["size"], -1

    @property
    def are_up(self) -> Mask:
        return self.records["state"] < FALLING

    def _control(self, contacts: Records) -> None:
        simulation, engine = self.simulation, self.simulation.engine
        control(
            self.records,
            self.parts,
            simulation.bodies,
            simulation.actors,
            simulation.clock,
            self.ground,
            contacts,
            engine.dof_armature,
            engine.qfrc_applied,
            engine.xfrc_applied,
        )
