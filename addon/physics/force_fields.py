"""Reading Blender's Wind, Turbulence, Force and Vortex fields, which move the air."""

from typing import Any

import numpy as np

from ...core.physics import force_fields
from ...core.physics.force_fields import FALLOFFS, KINDS, SHAPES, UNLIMITED, FieldState, ForceField
from ...core.runtime.arrays import Records
from ..scene import coordinates, visibility

_SIDES = {"POSITIVE": 1, "NEGATIVE": -1, "BOTH": 0}


class FieldSampler:
    """Reads every visible force field at each frame."""

    def __init__(self, context: Any) -> None:
        self._units = coordinates.units_per_metre(context.scene)
        found = (
            target
            for target in context.view_layer.objects
            if target.field and target.field.type in KINDS and visibility.can_show(context, target)
        )
        self._switches = {
            target: visibility.keyed_switches(target) for target in sorted(found, key=lambda each: each.name)
        }
        self.objects = list(self._switches)
        self._states: dict[Any, list[Records]] = {target: [] for target in self._switches}

    def sample(self) -> None:
        """Record the fields at the current frame."""
        for target, states in self._states.items():
            state = _state_of(target, self._units)
            if visibility.is_hidden(target, self._switches[target]):
                state["speed"] = 0
            states.append(state)

    def fields(self) -> list[ForceField]:
        """Return the fields, with a state for each frame that was sampled."""
        return [
            ForceField(target.name, np.concatenate(states, dtype=FieldState.dtype))
            for target, states in self._states.items()
        ]


def _state_of(target: Any, units: float) -> Records:
    """Return one `FieldState` of an object's field as it is now. `units` are the scene's units in a metre."""
    field = target.field
    state = np.zeros(1, FieldState.dtype)
    matrix = target.matrix_world
    if field.type not in KINDS or not field.apply_to_location or not np.isfinite(matrix).all():
        return state
    state["kind"] = KINDS.index(field.type)
    state["shape"] = SHAPES.index(field.shape) if field.shape in SHAPES else force_fields.POINT
    state["falloff"] = FALLOFFS.index(field.falloff_type)
    state["side"] = _SIDES[field.z_direction]
    state["seed"] = field.seed
    state["position"] = matrix.translation / units
    state["axis"] = matrix.col[2].xyz.normalized()
    state["speed"] = force_fields.speed_of(field.strength)
    state["noise"] = field.noise
    state["size"] = (field.size or 1) / units
    state["along"]["power"] = field.falloff_power
    state["along"]["limits"] = (
        field.distance_min / units if field.use_min_distance else 0,
        field.distance_max / units if field.use_max_distance else UNLIMITED,
    )
    scale = 1 if field.falloff_type == "CONE" else 1 / units  # A cone's limits are in degrees.
    state["across"]["power"] = field.radial_falloff
    state["across"]["limits"] = (
        field.radial_min * scale if field.use_radial_min else 0,
        field.radial_max * scale if field.use_radial_max else UNLIMITED,
    )
    return state
