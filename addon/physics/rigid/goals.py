"""What the user asks of a walker, frame by frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.geometry.transforms import transform_points
from ....core.physics.locomotion.goals import Goal, gait_of
from ....core.physics.locomotion.settings import WALK, GaitSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...scene import coordinates, curves
from ..skeleton import attachments


class GoalSampler:
    def __init__(self, context: Any, walker: Any, cast: Sequence[Any], speed: float | None = None) -> None:
        """`speed` holds in place of its own."""
        self._scene, self._walker, self._speed = context.scene, walker, speed
        self._target, path = walker.ridgelift_walk_target, walker.ridgelift_walk_path
        self._line, self._rival = _line_of(context, path) if path and not self._target else None, None
        self._gaits: list[Floats] = []
        self._places: list[Floats] = []
        if target := self._target:
            holder = target if target in cast else (attachments.holder_of(target, cast) or (None,))[0]
            if holder == walker:
                raise RidgeliftError(
                    f"{walker.name} carries its own target, {target.name}, so it cannot reach it"
                )
            self._rival = cast.index(holder) if holder else None

    def note(self) -> None:
        """At the present frame."""
        self._gaits.append(gait_of(GaitSettings.taken_from(self._walker, WALK)))
        if self._target and self._rival is None:
            self._places.append(self._corners().mean(axis=0))

    def _corners(self) -> Floats:
        """Of the target's box; or for a character, the head of its highest bone."""
        target = self._target
        matrix = coordinates.in_metres(self._scene, target.matrix_world)
        if target.type != "ARMATURE" or not target.pose.bones:
            return transform_points(matrix, np.array(target.bound_box))
        heads = transform_points(matrix, np.array([each.head for each in target.pose.bones]))
        return heads[heads[:, 2].argmax(), None]

    def goal(self) -> Goal:
        gaits, places = np.array(self._gaits), np.array(self._places) if self._places else None
        if self._speed is not None:
            gaits[:, 0] = self._speed
        radius = 0.0 if places is None else float(np.ptp(self._corners()[:, :2], axis=0).min()) / 2
        return Goal(gaits, self._line, places, radius, self._rival, self._walker.ridgelift_walk_punches)


def _line_of(context: Any, path: Any) -> Floats:
    context.view_layer.update()
    lines = curves.lines_of(context, path)
    if len(lines) > 1:
        raise RidgeliftError(
            f"{path.name} has {len(lines)} splines, and a path must be one: join or delete the rest"
        )
    return np.vstack([lines[0], lines[0][: path.data.splines[0].use_cyclic_u]])
