"""Soft bodies that step live, in the scene's own objects."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...core.physics.soft.simulation import SoftSimulation
from ...core.physics.soft.skin import Skins
from ..physics.soft import meshes, originals, reading
from ..runtime.transaction import Transaction
from ..scene import attributes


class ShownJellies(ExitStack):
    """Each object shows a copy of its mesh until this is closed."""

    def __init__(
        self, context: Any, targets: Sequence[Any], parts: Sequence[reading.Part], simulation: SoftSimulation
    ) -> None:
        super().__init__()
        self._skins = Skins(simulation.discretizations, simulation.jellies.bodies["nodes"])
        changes = self.enter_context(Transaction())
        originals.step_back(changes, targets)
        self._meshes = [changes.track_new(meshes.applied(context, each)) for each in targets]
        for target, mesh, part in zip(targets, self._meshes, parts, strict=True):
            meshes.cut(mesh, part.cuts)
            meshes.switch_off(changes, target)
            changes.set(target, data=mesh)
        self._shown = [np.zeros(0, np.float32)] * len(targets)

    def show(self, simulation: SoftSimulation) -> None:
        """One that has not moved costs Blender nothing."""
        for number, places in enumerate(self._skins.at(simulation.jellies.positions)):
            if not (
                simulation.jellies.bodies["is_asleep"][number] and np.array_equal(places, self._shown[number])
            ):
                attributes.write(self._meshes[number], "position", "FLOAT_VECTOR", places)
                self._meshes[number].update_tag()
                self._shown[number] = places.copy()
