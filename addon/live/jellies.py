"""Soft bodies that step live, in the scene's own objects."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ...core.flight.state import RATE
from ...core.soft.body import Jelly
from ...core.soft.hands import Hand
from ...core.soft.simulation import Simulation
from ...core.soft.skin import Skins
from ..changes import Changes
from ..scene import attributes
from ..soft import meshes, originals, reading

__all__ = ["Hand", "LiveJellies"]


class LiveJellies(ExitStack):
    """Each object shows a copy of its mesh until this is closed. Animation stands still."""

    def __init__(self, context: Any, targets: Sequence[Any]) -> None:
        super().__init__()
        now, targets = (
            context.scene.frame_current,
            [each for each in targets if each.ridgelift_soft_kind == "JELLY"],
        )
        shot = reading.gather(context, targets, range(now, now + 1), subdivide=True)
        jellies = [replace(each, earlier=None) for each in shot.bodies if isinstance(each, Jelly)]
        self.simulation = Simulation(jellies, replace(shot.stage, fps=RATE), shot.waters)
        self._skins = Skins(self.simulation.casts, self.simulation.jellies.bodies["nodes"])
        changes = self.enter_context(Changes())
        originals.step_back(changes, targets)
        self._meshes = [changes.made(meshes.applied(context, each)) for each in targets]
        for target, mesh, part in zip(targets, self._meshes, shot.parts, strict=True):
            meshes.cut(mesh, part.cuts)
            meshes.switch_off(changes, target)
            changes.set(target, data=mesh)

    def step(self, hands: Sequence[Hand | None] = ()) -> None:
        """One of the live loop's steps. Hands are in the world, in metres."""
        self.simulation.step(hands)

    def show(self) -> None:
        for mesh, places in zip(self._meshes, self._skins.at(self.simulation.jellies.places), strict=True):
            attributes.write(mesh, "position", "FLOAT_VECTOR", places)
            mesh.update_tag()
