"""The switches that change a running simulation: ice, masses, a pinned leg and breakable joints.

An actor is a character or a loose prop, and is made of rigid bodies. A body's role is its anatomical name,
such as "Head". The simulation's `models` has a row of constants for each body, and `firsts` has the index of
each actor's first body.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ...physics.collision.broadphase import FRICTION
from ...physics.rigid.model import update_inertias
from ...physics.rigid.simulation import RigidSimulation
from ...physics.rigid.state import STANDARD_GRAVITY
from .settings import SwitchSettings

_ICE_FRICTION = 0.05
# A joint breaks at these multiples of the character's weight and of the weight that hangs on it, added up.
_BREAKING_WEIGHTS = 5.5, 70.0
# By choice of Masses: the factor, and the roles of the bodies that get it if not all do
_MASS_FACTORS = {"LIGHT": 0.5, "HEAVY": 2.0, "HEAD": 4.0, "LEG": 3.0, "PROPS": 10.0}
_HEAVY_ROLES = {"HEAD": ("Head",), "LEG": ("Left Shin", "Left Foot")}


class Switches:
    """The switches of one simulation. It keeps the original values, so that each can be turned off again."""

    def __init__(
        self,
        simulation: RigidSimulation,
        scene_actor_count: int,
        breakable_bodies: Mapping[int, Sequence[int]],
    ) -> None:
        """The scene's own actors come first in the simulation. `breakable_bodies` are listed by actor."""
        rigid_model = simulation.rigid_model
        self._simulation = simulation
        self._settings = SwitchSettings()
        self._frictions = simulation.colliders.surfaces[:, FRICTION].copy()
        self._masses = simulation.models["mass"].copy()
        self._breaking_forces = simulation.breaking_forces.copy()
        self._roles = np.array([body.role for actor in rigid_model.actors for body in actor.ragdoll.bodies])
        self._is_character = ~rigid_model.is_prop[simulation.models["actor"]]
        self._is_scene_prop = ~self._is_character & (simulation.models["actor"] < scene_actor_count)
        self._breakable = [
            rigid_model.firsts[actor] + body for actor, bodies in breakable_bodies.items() for body in bodies
        ]

    def apply(self, settings: SwitchSettings) -> None:
        """Bring the simulation into line with these settings."""
        last = self._settings
        self._settings = settings
        self._simulation.colliders.surfaces[:, FRICTION] = _ICE_FRICTION if settings.ice else self._frictions
        if settings.masses != last.masses:
            self._set_masses(settings.masses)
        if settings.pinned_leg != last.pinned_leg:
            self._pin_left_feet(settings.pinned_leg)
        self._set_breaking_forces(settings.breakable)

    def _set_masses(self, choice: str) -> None:
        """Scale the original masses of the bodies that this choice names, and restore the others."""
        simulation = self._simulation
        if choice in _HEAVY_ROLES:
            is_scaled = np.isin(self._roles, _HEAVY_ROLES[choice])
        else:
            is_scaled = self._is_scene_prop if choice == "PROPS" else self._is_character
        with simulation.rebuilding():
            simulation.models["mass"] = self._masses * np.where(is_scaled, _MASS_FACTORS.get(choice, 1), 1)
            for index, actor in enumerate(simulation.rigid_model.actors):
                update_inertias(simulation.models[simulation.rigid_model.span_of(index)], actor)

    def _pin_left_feet(self, is_pinned: bool) -> None:
        """Pin every left foot where it now is, or free it."""
        for foot in np.flatnonzero(self._roles == "Left Foot").tolist():
            control = self._simulation.controls[foot]
            control["is_pinned"] = is_pinned
            control["pin_compliance"] = 0
            control["pin_positions"] = self._simulation.centre_of(foot)

    def _set_breaking_forces(self, is_breakable: bool) -> None:
        """Set the force at which each joint breaks. A force of 0 means that it never does."""
        models = self._simulation.models
        forces = self._simulation.breaking_forces
        forces[:] = self._breaking_forces
        if is_breakable:
            actor_masses = np.bincount(models["actor"], models["mass"])[models["actor"]]
            loads = np.dot(_BREAKING_WEIGHTS, (actor_masses, models["subtree_mass"]))
            forces[self._breakable] = STANDARD_GRAVITY * loads[self._breakable]
        forces[models["parent"] < 0] = 0
