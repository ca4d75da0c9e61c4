"""Telling the frames in which a collider does not go in straight lines: it spins fast, or it jumps."""

from math import ceil, dist, inf, pi, radians
from typing import Any

import numpy as np
from mathutils import Quaternion, Vector

from ...core.runtime.arrays import Floats, Integers

_STRAIGHT_TURN = radians(30)  # Up to this turn in a frame, straight lines shrink it by less than 4%.
_TURN_PER_STEP = radians(15)
_MOST_STEPS = 48
_SHORTEST_JUMP = 1.0  # metres. Shorter steps, as in animation on twos, push what is in their way.
_EDGES = 200  # that are watched on a mesh that deforms
_TURNING_PART = 0.1  # of those edges, which must turn fast for the mesh to count as spinning


class MotionGauge:
    """Measures an object's turn and travel from one frame to the next."""

    def __init__(self, target: Any, units: float) -> None:
        self._target, self._units, self._chain = target, units, [target]
        while self._chain[-1].parent:
            self._chain.append(self._chain[-1].parent)
        self._position, self._rotation, self._eulers = Vector(), Quaternion(), list[Any]()
        self._turn = self._travel = self._earlier_travel = 0.0
        self._winding = inf  # the last frame's change of Euler angles

    def note(self, vertices: list[Floats], faces: Integers, is_new: bool) -> None:
        """Take in the present frame. `vertices` are those of the last two frames, if it deforms."""
        position, rotation, _ = self._target.matrix_world.decompose()
        eulers = [each.rotation_euler[:] for each in self._chain]
        if is_new:
            self._turn, self._travel, self._winding = 0.0, 0.0, inf
        else:
            self._earlier_travel, self._travel = (
                self._travel,
                (position - self._position).length / self._units,
            )
            angle = rotation.rotation_difference(self._rotation).angle
            self._turn = self._with_whole_turns(min(angle, 2 * pi - angle), eulers)
            if len(vertices) == 2:
                self._turn += _turn_of_edges(vertices[0], vertices[1], faces)
        self._position, self._rotation, self._eulers = position, rotation, eulers

    def _with_whole_turns(self, angle: float, eulers: list[Any]) -> float:
        """Return the turn, given the least angle. Only Euler angles show a turn of more than 180°."""
        earlier = self._winding
        self._winding = max(map(dist, eulers, self._eulers))
        if self._winding <= pi:
            return angle
        # Baked and imported angles wrap round now and then, and their subframes spin the wrong way.
        return self._winding if earlier > self._winding / 2 else 0.0

    def has_jumped(self) -> bool:
        """Return whether it suddenly went far."""
        return self._travel > max(_SHORTEST_JUMP, 2 * self._earlier_travel)

    def steps_wanted(self) -> int:
        """Return into how many steps the last frame should be cut."""
        if self._turn > _STRAIGHT_TURN:
            return min(ceil(self._turn / _TURN_PER_STEP), _MOST_STEPS)
        return 2 if self.has_jumped() else 1


def _turn_of_edges(before: Floats, after: Floats, faces: Integers) -> float:
    """Return the angle through which the fastest part of a deforming mesh has turned."""
    tails, heads, _ = faces[:: len(faces) // _EDGES + 1].T
    old, new = before[heads] - before[tails], after[heads] - after[tails]
    angles = np.arctan2(np.linalg.norm(np.cross(old, new), axis=1), (old * new).sum(axis=1))
    return float(np.sort(np.nan_to_num(angles))[int((1 - _TURNING_PART) * len(angles))])
