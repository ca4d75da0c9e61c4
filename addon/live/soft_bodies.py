"""Showing a live soft-body simulation in the scene's own objects.

A soft body is a jelly, a cloth or a rope. Its skin is its visible mesh, which follows the simulated nodes.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...core.physics.soft.simulation import SoftSimulation
from ...core.physics.soft.skin import LiveSkins
from ..physics.soft import modifiers, originals, reading, stand_ins, subdivision
from ..runtime.transaction import Transaction
from ..scene import attributes


class ShownSoftBodies(ExitStack):
    """Gives each object a copy of its mesh to deform, and puts the original back when it is closed."""

    def __init__(
        self, context: Any, targets: Sequence[Any], parts: Sequence[reading.Part], simulation: SoftSimulation
    ) -> None:
        """Swap in the copies, with any earlier bakes undone and the objects' modifiers switched off.

        `targets` are the objects, in the order of the simulation's bodies. Each of `parts` says how that
        object's mesh was divided for the simulation. A curve gets a mesh object for as long as this is open.
        """
        super().__init__()
        self._skins = LiveSkins(simulation.discretizations, simulation.arrays.bodies["nodes"])
        transaction = self.enter_context(Transaction())  # It is never committed, so closing undoes it.
        originals.undo_bakes(transaction, targets)
        frame = context.scene.frame_current
        self.targets = targets = [stand_ins.prepared(context, transaction, each, frame) for each in targets]
        self._centre_lines = [part.centre_line for part in parts]
        self._meshes = [transaction.track_new(modifiers.applied_copy(context, target)) for target in targets]
        for target, mesh, part in zip(targets, self._meshes, parts, strict=True):
            subdivision.cut(mesh, part.cuts)
            if part.remodelling:
                part.remodelling.apply(mesh)
            modifiers.switch_off(transaction, target)
            transaction.set(target, data=mesh)
        self._last_written = [np.zeros(0, np.float32)] * len(targets)

    def show(self, simulation: SoftSimulation) -> None:
        """Write the current shapes to the meshes, except those that are asleep and already up to date."""
        is_asleep = simulation.arrays.bodies["state"]["is_asleep"]
        for index, positions in enumerate(self._skins.deform(simulation.arrays.positions)):
            if not (is_asleep[index] and np.array_equal(positions, self._last_written[index])):
                hidden = self._centre_lines[index]
                shown = np.delete(positions, hidden, axis=0) if hidden else positions
                attributes.write(self._meshes[index], "position", "FLOAT_VECTOR", shown)
                self._meshes[index].update_tag()
                self._last_written[index] = positions.copy()
