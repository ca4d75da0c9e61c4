"""Sampling where a walker is to go: its gait settings, and its path or its target.

A walker is the armature of a character that walks, and its gait is its speed, step width and style. Its
opponent is a target that is itself simulated, and so has no position to sample.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.geometry.transforms import transform_points
from ....core.physics.locomotion.goals import Goal, gait_of
from ....core.physics.locomotion.settings import WALK_PREFIX, GaitSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...scene import coordinates, curves
from ..skeleton import attachments

_SPEED_COLUMN = 0  # in a row of gait settings


class GoalSampler:
    """Reads one walker's gait settings, and the position of its target, at each frame."""

    def __init__(
        self, context: Any, walker: Any, simulated: Sequence[Any], speed: float | None = None
    ) -> None:
        """`simulated` are the bake's objects, in the simulation's order.

        A `speed` in m/s holds in place of the walker's own setting and its keys.
        """
        self._scene = context.scene
        self._walker = walker
        self._speed = speed
        self._target = walker.ridgelift_walk_target
        path = walker.ridgelift_walk_path
        self._path = _polyline_of(context, path) if path and not self._target else None
        self._opponent = self._simulated_target(simulated)
        self._gaits: list[Floats] = []
        self._target_positions: list[Floats] = []

    def _simulated_target(self, simulated: Sequence[Any]) -> int | None:
        """Return the index of the simulated object that is the target or carries it, or None."""
        target = self._target
        if not target:
            return None
        holder = target
        if target not in simulated:
            holder, _ = attachments.holder_of(target, simulated) or (None, "")
        if holder == self._walker:
            raise RidgeliftError(
                f"{self._walker.name} carries its own target, {target.name}, so it cannot reach it"
            )
        return simulated.index(holder) if holder else None

    def sample(self) -> None:
        """Record the gait and the target at the current frame."""
        self._gaits.append(gait_of(GaitSettings.taken_from(self._walker, WALK_PREFIX)))
        if self._target and self._opponent is None:
            self._target_positions.append(self._target_points().mean(axis=0))

    def _target_points(self) -> Floats:
        """Return the corners of the target's bounding box, or the head of a character's highest bone.

        They are (points, 3), in world metres.
        """
        target = self._target
        matrix = coordinates.in_metres(self._scene, target.matrix_world)
        if target.type != "ARMATURE" or not target.pose.bones:
            return transform_points(matrix, np.array(target.bound_box))
        heads = transform_points(matrix, np.array([bone.head for bone in target.pose.bones]))
        return heads[heads[:, 2].argmax(), None]

    def goal(self) -> Goal:
        """Return the simulation's input, with a row for each frame that was recorded."""
        gaits = np.array(self._gaits)
        if self._speed is not None:
            gaits[:, _SPEED_COLUMN] = self._speed
        positions = None
        radius = 0.0
        if self._target_positions:
            positions = np.array(self._target_positions)
            radius = float(np.ptp(self._target_points()[:, :2], axis=0).min()) / 2
        return Goal(
            gait=gaits,
            line=self._path,
            target=positions,
            target_radius=radius,
            rival=self._opponent,
            punches=self._walker.ridgelift_walk_punches,
        )


def _polyline_of(context: Any, path: Any) -> Floats:
    """Return the points of a curve's only spline, in world metres. A cyclic one ends where it began."""
    context.view_layer.update()
    lines = curves.lines_of(context, path)
    if len(lines) > 1:
        raise RidgeliftError(
            f"{path.name} has {len(lines)} splines, and a path must be one: join or delete the rest"
        )
    line = lines[0]
    return np.vstack([line, line[:1]]) if path.data.splines[0].use_cyclic_u else line
