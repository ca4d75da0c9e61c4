"""What a scene gives to be collided with."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ...runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class StaticCollider:
    """A mesh, and where each copy of it stands."""

    vertices: Floats
    faces: Integers
    matrices: Floats  # (copies, 4, 4), to the world in metres
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0


@dataclass(frozen=True)
class MovingCollider:
    """A mesh that is animated. Its series begin at `start`, and their last entries hold from then on."""

    vertices: Floats  # (frames, vertices, 3)
    faces: Integers
    matrices: Floats  # (frames, 4, 4)
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0
    start: int = 0  # the frame at which it appears
    stop: int = sys.maxsize  # the frame at which it is gone
    # For frames in which it turns too far for straight lines: itself at even steps up to the next frame.
    subframes: Mapping[int, "MovingCollider"] = field(default_factory=dict)

    def exists_at(self, frame: int) -> bool:
        return self.start <= frame < self.stop

    def from_frame(self, frame: int) -> Self:
        """Return it with this frame as frame 0."""
        vertices, matrices = (each[self._row_of(each, frame) :] for each in (self.vertices, self.matrices))
        return replace(
            self,
            vertices=vertices,
            matrices=matrices,
            start=max(self.start - frame, 0),
            stop=self.stop - frame,
            subframes={at - frame: each for at, each in self.subframes.items()},
        )

    def positions_at(self, frame: int) -> Floats:
        vertices, matrix = (series[self._row_of(series, frame)] for series in (self.vertices, self.matrices))
        return vertices @ matrix[:3, :3].T + matrix[:3, 3]

    def positions_within(self, frame: int, fraction: float) -> Floats:
        """Return where its vertices are at this fraction of the way from a frame to the next."""
        if finer := self.subframes.get(frame):
            step, fraction = divmod(fraction * self.steps_in(frame), 1)
            return finer.positions_within(int(step), fraction)
        if fraction in (0, 1):
            return self.positions_at(frame + int(fraction))
        return (1 - fraction) * self.positions_at(frame) + fraction * self.positions_at(frame + 1)

    def steps_in(self, frame: int) -> int:
        """Return the number of straight lines that it takes from this frame to the next."""
        return len(self.subframes[frame].matrices) - 1 if frame in self.subframes else 1

    def _row_of(self, series: Floats, frame: int) -> int:
        return min(max(frame - self.start, 0), len(series) - 1)
