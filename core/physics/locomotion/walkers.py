"""Putting some of a rigid-body simulation's actors under the walking controller.

An actor is a ragdoll or a prop, and a walker is a biped one under the controller. Its neutral pose is
standing upright with the arms down. `records` has the controller's state for each walker, which includes its
fixed measurements (`models`) and the speed, heading and style that are asked of it (`commands`). `segments`
has the controller's record of each body.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.rotation_arrays import to_matrices
from ...geometry.transforms import Y, Z
from ...runtime.arrays import Mask, Records
from ..rigid.simulation import RigidSimulation
from .control import control
from .state import END, FALLING, LEFT, NO_PUNCH, PERSON_HIP_HEIGHT, STANDING, UPPER, Segment, Walker
from .state_estimation import ground_of
from .walker_model import describe_segments, measure_walker

_SOLE_EXTRA_GRIP = 0.7  # A sole grips better, by this fraction, than the cloth that friction is given for.
# What a walker forgets when it is stood up. A push velocity left from lying down would disturb it at once.
_CLEARED_FIELDS = (
    *("speed", "speed_trim", "since", "hip_speed", "hip_acceleration", "guard"),
    *("daze", "disturbance", "difficulty", "roughness", "push_velocity"),
)


class Walkers:
    """The walkers of a simulation, which drives them in every time step. Set `commands` before each frame."""

    def __init__(self, simulation: RigidSimulation, actors: Sequence[int]) -> None:
        """`actors` are the indices of the actors that walk, each of which is standing in its neutral pose.

        This gives their feet more grip, and adds the controller to the simulation's step callbacks.
        """
        self.simulation = simulation
        self.ground = ground_of(simulation.colliders)
        self.records: Records = np.zeros(len(actors), Walker.dtype)
        self.models: Records = self.records["model"]  # a view, as is the next
        self.commands: Records = self.records["command"]
        self.segments: Records = np.zeros(len(simulation.bodies), Segment.dtype)
        for index, actor_index in enumerate(actors):
            actor = simulation.rigid_model.actors[actor_index]
            bodies = simulation.rigid_model.span_of(actor_index)  # a slice
            self.models[index] = measure_walker(actor, actor_index, simulation.models[bodies], bodies.start)
            describe_segments(self.segments["model"][bodies], actor)
        simulation.models["extra_grip"][self.models["legs"][..., END]] = _SOLE_EXTRA_GRIP
        self.commands["width"] = 1
        self.stand_up(range(len(actors)))
        simulation.step_callbacks.append(self._control)

    def stand_up(self, indices: Sequence[int]) -> None:
        """Restart the controllers of these walkers, whose bodies have just been put in the neutral pose."""
        for index in indices:
            walker, model = self.records[index], self.models[index]
            pelvis, hip = self.simulation.states[[model["pelvis"], model["legs"][LEFT, UPPER]]]
            neutral = to_matrices(self.segments["model"]["neutral_rotation"][model["pelvis"]])
            forward_x, forward_y, _ = to_matrices(pelvis["rotation"]) @ neutral.T @ Y
            for name in _CLEARED_FIELDS:
                walker[name] = 0
            walker["state"] = STANDING
            walker["heading"] = walker["command"]["heading"] = np.arctan2(-forward_x, forward_y)
            walker["centre"] = pelvis["position"]
            walker["hip_height"] = hip["position"][2]
            walker["ground_height"] = hip["position"][2] - PERSON_HIP_HEIGHT * model["size"]
            walker["stance_normal"] = Z
            walker["punch"] = NO_PUNCH

    @property
    def are_up(self) -> Mask:
        """Which walkers are on their feet."""
        return self.records["state"] < FALLING

    def _control(self, contacts: Records) -> None:
        """Set the walkers' joint torques for one time step. This also loosens their self-contacts."""
        simulation = self.simulation
        arrays = simulation.arrays
        control(
            self.records,
            self.segments,
            simulation.bodies,
            simulation.actors,
            simulation.clock,
            self.ground,
            contacts,
            arrays.dof_armature,
            arrays.qfrc_applied,
            arrays.xfrc_applied,
        )
