"""Sampling what acts on a world's bodies, apart from its colliders, while the scene is played."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Environment
from ....core.sports.flight.settings import wind_of
from ...scene import visibility
from ..force_fields import FieldSampler
from ..rigid.cannons import CannonSampler
from ..rigid.pushes import PushSampler


class SurroundingsSampler:
    """Reads the wind, force fields, pushes and cannons at each frame, and which props are hidden."""

    def __init__(self, context: Any, targets: list[Any]) -> None:
        """`targets` are the simulated characters and props."""
        self._scene = context.scene
        self._targets = targets
        self._pushes = PushSampler(context)
        self._fields = FieldSampler(context)
        self._cannons = CannonSampler.all_of(context, targets)
        self._winds: list[tuple[float, float, float]] = []
        props = (target for target in targets if target.type != "ARMATURE")
        # Of the objects whose visibility is keyed: the keyed properties, and if they hide it at each frame.
        self._switches = {
            target: keyed
            for target in (*props, *self._pushes.arrows)
            if (keyed := visibility.keyed_switches(target))
        }
        self._hidden: dict[Any, list[bool]] = {target: [] for target in self._switches}

    @property
    def is_animated(self) -> bool:
        """Whether any of it may change from frame to frame."""
        return bool(self._scene.animation_data or self._pushes.arrows or self._fields.objects)

    def sample(self) -> None:
        """Record all of it at the current frame."""
        values = self._scene.ridgelift
        self._winds.append((*wind_of(values.wind_speed, values.wind_from), 0))
        self._fields.sample()
        self._pushes.sample()
        for cannon in self._cannons:
            cannon.sample()
        for target, flags in self._hidden.items():
            flags.append(visibility.is_hidden(target, self._switches[target]))

    def added_to(self, environment: Environment) -> Environment:
        """Return the environment with all that was recorded."""
        hidden = self._hidden
        return replace(
            environment,
            pushes=self._pushes.pushes(hidden),
            winds=np.array(self._winds, float),
            fields=self._fields.fields(),
            cannons=[cannon.cannon() for cannon in self._cannons],
            hidden={
                index: np.array(hidden[each]) for index, each in enumerate(self._targets) if each in hidden
            },
        )
