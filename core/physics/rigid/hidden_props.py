"""Props that are keyed to appear or vanish, and take no part in a simulation while they are hidden.

A prop is one free body. MuJoCo cannot remove a body, so a hidden one is stowed: it waits far below the scene,
and is shown at `stowed_at`. Its strength is 0 if it is limp, and ANIMATED if it plays its animation exactly.
"""

from typing import NamedTuple

from ...runtime.arrays import Floats, Mask
from .actor import ANIMATED
from .projectiles import stow
from .simulation import RigidSimulation


class RootState(NamedTuple):
    """The pose and velocity of a free body."""

    position: Floats
    rotation: Floats  # a quaternion
    velocity: Floats
    angular_velocity: Floats  # in its own axes


class HiddenProp:
    """A prop that is hidden at some frames.

    It first appears where its animation has it. If it vanishes, it later goes on as it left off.
    """

    def __init__(self, simulation: RigidSimulation, body: int, hidden: Mask) -> None:
        self._simulation = simulation
        self.body = body
        self.hidden = hidden  # by frame
        self._paused: RootState | None = None

    def update(self, frame: int, animated: RootState) -> None:
        """Take the prop out or put it back. Call this at each frame, once its strength has been set.

        `animated` is its animation's pose and velocity at this frame, which is counted from 0.
        """
        simulation = self._simulation
        control = simulation.controls[self.body]
        state = simulation.states[self.body]
        if control["strength"] == ANIMATED:
            self._paused = None
        elif frame and self.hidden[frame] and not state["is_stowed"]:
            qvel = simulation.qvel_of(self.body).copy()  # its velocity, and then its angular velocity
            self._paused = RootState(state["position"].copy(), state["rotation"].copy(), qvel[:3], qvel[3:])
        root = self._paused or animated
        if self.hidden[frame]:
            state["stowed_at"] = root.position
            control["strength"] = 0
            stow(simulation, self.body, root.rotation)
        elif state["is_stowed"]:
            state["is_stowed"] = 0
            simulation.teleport(self.body, *root)
