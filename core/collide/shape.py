"""What a scene gives to be collided with."""

from dataclasses import dataclass

from ..arrays import Floats, Integers


@dataclass(frozen=True)
class Shape:
    """A mesh, and where each copy of it stands."""

    vertices: Floats
    faces: Integers
    matrices: Floats  # (copies, 4, 4), to the world in metres
    name: str = ""
