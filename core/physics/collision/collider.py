"""Colliders: the triangle meshes of a scene that simulated things collide with. Lengths are in metres."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ...runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class StaticCollider:
    """A mesh that does not move, and the matrices of its instances."""

    vertices: Floats  # (vertices, 3)
    faces: Integers  # (triangles, 3)
    matrices: Floats  # (instances, 4, 4), to the world
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0  # the coefficient of restitution


@dataclass(frozen=True)
class MovingCollider:
    """An animated mesh, whose vertices move in straight lines from one frame to the next.

    `vertices` and `matrices` have a row for each frame from `start` on. Either may end early, and its last
    row then holds.
    """

    vertices: Floats  # (frames, vertices, 3)
    faces: Integers  # (triangles, 3)
    matrices: Floats  # (frames, 4, 4), to the world
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0  # the coefficient of restitution
    start: int = 0  # the frame at which it appears
    stop: int = sys.maxsize  # the frame at which it is gone
    # By frame, where it rotates too far for straight lines: the same mesh at even steps up to the next frame
    subframes: Mapping[int, "MovingCollider"] = field(default_factory=dict)

    def exists_at(self, frame: int) -> bool:
        """Return whether it has appeared by this frame, and has not yet gone."""
        return self.start <= frame < self.stop

    def from_frame(self, frame: int) -> Self:
        """Return a copy in which this frame is frame 0."""
        return replace(
            self,
            vertices=self.vertices[self._row_of(self.vertices, frame) :],
            matrices=self.matrices[self._row_of(self.matrices, frame) :],
            start=max(self.start - frame, 0),
            stop=self.stop - frame,
            subframes={number - frame: finer for number, finer in self.subframes.items()},
        )

    def positions_at(self, frame: int) -> Floats:
        """Return its vertices' world positions at a frame, (vertices, 3)."""
        vertices = self.vertices[self._row_of(self.vertices, frame)]
        matrix = self.matrices[self._row_of(self.matrices, frame)]
        return vertices @ matrix[:3, :3].T + matrix[:3, 3]

    def positions_within(self, frame: int, fraction: float) -> Floats:
        """Return its vertices' world positions at this fraction of the way from a frame to the next."""
        if finer := self.subframes.get(frame):
            step, fraction = divmod(fraction * self.steps_in(frame), 1)
            return finer.positions_within(int(step), fraction)
        if fraction in (0, 1):
            return self.positions_at(frame + int(fraction))
        return (1 - fraction) * self.positions_at(frame) + fraction * self.positions_at(frame + 1)

    def steps_in(self, frame: int) -> int:
        """Return the number of straight steps in which it moves from this frame to the next."""
        return len(self.subframes[frame].matrices) - 1 if frame in self.subframes else 1

    def _row_of(self, series: Floats, frame: int) -> int:
        """Return the row of `vertices` or `matrices` that applies at a frame."""
        return min(max(frame - self.start, 0), len(series) - 1)
