"""What a scene gives to be collided with."""

from dataclasses import dataclass, replace
from typing import Self

from ..arrays import Floats, Integers


@dataclass(frozen=True)
class Shape:
    """A mesh, and where each copy of it stands."""

    vertices: Floats
    faces: Integers
    matrices: Floats  # (copies, 4, 4), to the world in metres
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0


@dataclass(frozen=True)
class Mover:
    """A mesh that is animated. Either of its series may have one entry, which then holds for every frame."""

    vertices: Floats  # (frames, vertices, 3)
    faces: Integers
    matrices: Floats  # (frames, 4, 4)
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0

    def from_frame(self, frame: int) -> Self:
        vertices, matrices = (each[min(frame, len(each) - 1) :] for each in (self.vertices, self.matrices))
        return replace(self, vertices=vertices, matrices=matrices)

    def places_at(self, frame: int) -> Floats:
        vertices, matrix = (series[min(frame, len(series) - 1)] for series in (self.vertices, self.matrices))
        return vertices @ matrix[:3, :3].T + matrix[:3, 3]
