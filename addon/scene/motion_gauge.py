"""Detecting the frames in which a collider spins fast or teleports, so that linear interpolation fails."""

from math import ceil, dist, inf, pi, radians
from typing import Any

import numpy as np
from mathutils import Quaternion, Vector

from ...core.runtime.arrays import Floats, Integers

_MAX_LINEAR_ANGLE = radians(30)  # in a frame. Up to this, interpolation shrinks a mesh by less than 4%.
_ANGLE_PER_SUBFRAME = radians(15)
_MAX_SUBFRAMES = 48
_MIN_JUMP = 1.0  # metres. Shorter steps, as in animation on twos, push whatever is in their way.
_SAMPLED_EDGES = 200  # of a mesh that deforms
_SPINNING_FRACTION = 0.1  # of those edges, which must rotate fast for the mesh to count as spinning


class MotionGauge:
    """Measures how far an object rotates and travels from one frame to the next."""

    def __init__(self, target: Any, units_per_metre: float) -> None:
        self._target = target
        self._units_per_metre = units_per_metre
        self._hierarchy = [target]  # the object, then its parent, and so on
        while self._hierarchy[-1].parent:
            self._hierarchy.append(self._hierarchy[-1].parent)
        # The pose at the latest frame.
        self._position = Vector()
        self._rotation = Quaternion()
        self._eulers: list[Any] = []  # of each object in the hierarchy
        # The motion that led to that frame.
        self._angle = 0.0  # radians
        self._distance = 0.0  # metres
        self._previous_distance = 0.0  # a frame earlier
        self._euler_change = inf  # radians: the largest in the hierarchy

    def update(self, vertices: list[Floats], faces: Integers, is_new: bool) -> None:
        """Measure the motion up to the current frame, which is none if the object has just appeared.

        `vertices` holds the mesh at the last two frames if it deforms, and otherwise only one.
        """
        position, rotation, _ = self._target.matrix_world.decompose()
        eulers = [member.rotation_euler[:] for member in self._hierarchy]
        if is_new:
            self._angle = self._distance = 0.0
            self._euler_change = inf
        else:
            self._previous_distance = self._distance
            self._distance = (position - self._position).length / self._units_per_metre
            angle = rotation.rotation_difference(self._rotation).angle
            self._angle = self._unwrapped(min(angle, 2 * pi - angle), eulers)
            if len(vertices) == 2:
                self._angle += _edge_rotation(vertices[0], vertices[1], faces)
        self._position = position
        self._rotation = rotation
        self._eulers = eulers

    def _unwrapped(self, shortest_angle: float, eulers: list[Any]) -> float:
        """Return the angle rotated in this frame. Only Euler angles can show one of more than 180°."""
        previous_change = self._euler_change
        self._euler_change = max(map(dist, eulers, self._eulers))
        if self._euler_change <= pi:
            return shortest_angle
        # A large change counts only if the one before was large too. Baked and imported angles wrap round
        # now and then, and the subframes of such a frame would spin the wrong way.
        return self._euler_change if previous_change > self._euler_change / 2 else 0.0

    def has_jumped(self) -> bool:
        """Return whether the object went far in this frame, and more than twice as far as in the last."""
        return self._distance > max(_MIN_JUMP, 2 * self._previous_distance)

    def subframes_needed(self) -> int:
        """Return into how many steps this frame should be divided. Two are enough to recognise a teleport."""
        if self._angle > _MAX_LINEAR_ANGLE:
            return min(ceil(self._angle / _ANGLE_PER_SUBFRAME), _MAX_SUBFRAMES)
        return 2 if self.has_jumped() else 1


def _edge_rotation(before: Floats, after: Floats, faces: Integers) -> float:
    """Return the angle through which the fastest edges of a deforming mesh have rotated."""
    tails, heads, _ = faces[:: len(faces) // _SAMPLED_EDGES + 1].T
    old_edges = before[heads] - before[tails]
    new_edges = after[heads] - after[tails]
    sines = np.linalg.norm(np.cross(old_edges, new_edges), axis=1)
    angles = np.arctan2(sines, (old_edges * new_edges).sum(axis=1))
    return float(np.sort(np.nan_to_num(angles))[int((1 - _SPINNING_FRACTION) * len(angles))])
