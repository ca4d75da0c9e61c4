"""Building low-polygon models that bones move."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats, Integers

# A bone's pose is a row: a quaternion about its head and then these, all in its parent's axes.
SCALE, TRANSLATION, POSE_WIDTH = 4, 5, 8


class Skeleton(NamedTuple):
    """The first bone is the root, with its head at the origin, and parents come before their children."""

    names: tuple[str, ...]
    parents: Integers
    heads: Floats
    tails: Floats


class Model(NamedTuple):
    vertices: Floats
    faces: Integers
    colours: Floats  # sRGB and alpha, a vertex
    bones: Integers  # the one that moves each vertex


@dataclass
class ModelBuilder:
    vertices: list[Floats] = field(default_factory=list)
    quads: list[Integers] = field(default_factory=list)
    colours: list[str] = field(default_factory=list)
    bones: list[int] = field(default_factory=list)

    def grid(self, grid: ArrayLike, colours: ArrayLike, bones: ArrayLike = 0, closed: bool = False) -> None:
        """A grid of places, with colours and bones that broadcast over it. A closed one's rows are rings."""
        places = np.array(grid, float)
        shape = places.shape[:2]
        numbers = len(self.colours) + np.arange(shape[0] * shape[1]).reshape(shape)
        numbers = np.hstack([numbers, numbers[:, :1]]) if closed else numbers
        a, b, c, d = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
        self.quads.append(np.stack([a, d, c, b], axis=-1).reshape(-1, 4))
        self.vertices.append(places.reshape(-1, 3))
        self.colours += np.broadcast_to(colours, shape).ravel().tolist()
        self.bones += np.broadcast_to(bones, shape).ravel().tolist()

    def tube(
        self, rings: Sequence[Sequence[float] | Floats], colours: ArrayLike, bones: ArrayLike, sides: int
    ) -> None:
        """Along Y. Each ring is X, Y, Z and a radius, and starts at the top."""
        turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        circle = np.column_stack([np.sin(turn), 0 * turn, np.cos(turn)])
        self.grid([ring[:3] + ring[3] * circle for ring in rings], colours, bones, closed=True)

    def model(self) -> Model:
        colours = np.array([(*bytes.fromhex(code), 255) for code in self.colours], np.float32) / 255
        faces = np.vstack(self.quads)[:, [0, 2, 3, 0, 1, 2]].reshape(-1, 3).astype(np.int32)
        return Model(
            np.vstack(self.vertices).astype(np.float32), faces, colours, np.array(self.bones, np.int32)
        )
