"""Ice, masses, a pinned leg and breakable joints, changed while it plays."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...physics.rigid.model import weigh
from ...physics.rigid.simulation import RigidSimulation
from .settings import SwitchSettings

_ICE = 0.05
_BREAKS_AT = 5.5, 70.0  # times the character's weight, plus times that of all that hangs on the joint
# The bodies that each choice makes heavier, by the end of their roles, and by how much. A prop has no role.
_FACTORS = {"LIGHT": 0.5, "HEAVY": 2.0, "HEAD": 4.0, "LEG": 3.0, "PROPS": 10.0}
_PARTS = {"HEAD": ("Head",), "LEG": ("Left Shin", "Left Foot")}


class Switches:
    def __init__(
        self, simulation: RigidSimulation, players: int, parting: Mapping[int, Sequence[int]]
    ) -> None:
        """The first `players` actors are the scene's. `parting` are the bodies of each that can break off."""
        self._simulation, self._now, bodies, cast = (
            simulation,
            SwitchSettings(),
            simulation.bodies,
            simulation.rigid_model,
        )
        self._frictions = simulation.colliders.surfaces[:, 0].copy()
        self._masses, self._breaking = bodies["mass"].copy(), simulation.breaking.copy()
        self._roles = np.array([body.role for actor in cast.actors for body in actor.ragdoll.bodies])
        self._is_character = ~cast.is_prop[bodies["actor"]]
        self._is_prop = ~self._is_character & (bodies["actor"] < players)
        self._parting = [cast.firsts[actor] + body for actor, own in parting.items() for body in own]

    def set(self, wanted: SwitchSettings) -> None:
        simulation, bodies, last = self._simulation, self._simulation.bodies, self._now
        self._now = wanted
        simulation.colliders.surfaces[:, 0] = _ICE if wanted.ice else self._frictions
        if wanted.masses != last.masses:
            is_changed = self._is_prop if wanted.masses == "PROPS" else self._is_character
            if wanted.masses in _PARTS:
                is_changed = np.isin(self._roles, _PARTS[wanted.masses])
            with simulation.rebuilding():
                bodies["mass"] = self._masses * np.where(is_changed, _FACTORS.get(wanted.masses, 1), 1)
                for number, actor in enumerate(simulation.rigid_model.actors):
                    weigh(bodies[simulation.rigid_model.span_of(number)], actor)
        if wanted.pinned_leg != last.pinned_leg:
            for foot in np.flatnonzero(self._roles == "Left Foot"):
                record = bodies[foot]
                record["pinned"], record["pin_give"], record["pin"] = (
                    wanted.pinned_leg,
                    0,
                    simulation.centre_of(foot),
                )
        simulation.breaking[:] = self._breaking
        if wanted.breakable:
            masses = np.bincount(bodies["actor"], bodies["mass"])[bodies["actor"]], bodies["load"]
            simulation.breaking[self._parting] = 9.81 * np.dot(_BREAKS_AT, masses)[self._parting]
        simulation.breaking[bodies["parent"] < 0] = 0
