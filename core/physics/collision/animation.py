"""A scene's animated colliders over its frame range, which a live session plays in a loop.

Blender's own process imports this, so it needs only numpy. Lengths are in metres.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...runtime.arrays import Floats, Integers
from .collider import MovingCollider


class Loop(NamedTuple):
    """The frames that a session plays again and again. Seconds count from the session's start."""

    first: int  # the scene's first frame
    length: int  # in frames
    fps: float
    start: int  # the scene's frame at which the session starts

    def time_at(self, seconds: float) -> float:
        """Return how many frames have passed since the loop last began."""
        return (self.start - self.first + seconds * self.fps) % self.length

    def frame_at(self, seconds: float) -> int:
        """Return the scene's frame that is nearest to this time."""
        return self.first + int(self.time_at(seconds) + 0.5) % self.length

    def interval_before(self, seconds: float, dt: float) -> tuple[float, float]:
        """Return the times at both ends of a step of `dt` seconds, cut short where the loop began again."""
        end = self.time_at(seconds)
        return max(end - dt * self.fps, 0.0), end


@dataclass(frozen=True)
class CirculatingCollider:
    """Copies of a mesh that follow each other round one closed track, as the chairs of a lift do."""

    vertices: Floats  # (vertices, 3)
    faces: Integers  # (triangles, 3)
    matrices: Floats  # (poses, 4, 4), to the world at even steps through a round trip, with both its ends
    period: float  # the frames in a round trip
    phases: Floats  # (copies,): the fraction of the trip that each has made at the loop's first frame
    name: str = ""
    friction: float = 0.6
    bounce: float = 0.0  # the coefficient of restitution


@dataclass(frozen=True)
class SceneAnimation:
    """The colliders that move during a loop. A mover's frame 0 is the loop's first."""

    loop: Loop
    colliders: Sequence[MovingCollider | CirculatingCollider] = ()

    @property
    def names(self) -> list[str]:
        return [collider.name for collider in self.colliders]
