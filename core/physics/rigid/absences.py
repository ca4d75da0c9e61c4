"""Props that are keyed to appear or vanish, and take no part in a simulation while they are hidden."""

from typing import NamedTuple

from ...runtime.arrays import Floats, Mask
from .actor import ANIMATED
from .projectiles import stow
from .simulation import RigidSimulation


class RootState(NamedTuple):
    position: Floats
    rotation: Floats  # a quaternion
    velocity: Floats
    angular_velocity: Floats  # in its own axes


class Absence:
    """A prop first appears where its animation has it. If it vanishes, it later goes on as it left off."""

    def __init__(self, simulation: RigidSimulation, body: int, hidden: Mask) -> None:
        self._simulation, self.body, self.hidden = simulation, body, hidden
        self._paused: RootState | None = None

    def serve(self, frame: int, animated: RootState) -> None:
        """Take the prop out or put it back. Call it at each frame, once its strength has been set."""
        simulation, record = self._simulation, self._simulation.bodies[self.body]
        if record["strength"] == ANIMATED:
            self._paused = None
        elif frame and self.hidden[frame] and not record["is_stowed"]:
            motion = simulation.velocity_of(self.body).copy()
            self._paused = RootState(record["place"].copy(), record["turn"].copy(), motion[:3], motion[3:])
        state = self._paused or animated
        if self.hidden[frame]:
            record["stowed_at"], record["strength"] = state.position, 0
            stow(simulation, self.body, state.rotation)
        elif record["is_stowed"]:
            record["is_stowed"] = 0
            simulation.put(self.body, *state)
