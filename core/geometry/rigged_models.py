"""Building low-polygon models that bones move."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats, Integers

# A bone's pose is a row: a quaternion about its head, a scale and a translation, in its parent's axes.
SCALE = 4
TRANSLATION = 5
POSE_WIDTH = 8


class Skeleton(NamedTuple):
    """Bones at rest. The root comes first, with its head at the origin, and parents precede children."""

    names: tuple[str, ...]
    parents: Integers  # (bones,) the index of each bone's parent
    heads: Floats  # (bones, 3) the joint that each bone turns about, in the model's axes
    tails: Floats  # (bones, 3) its other end


class RiggedMesh(NamedTuple):
    """A triangle mesh in which each vertex has a colour and one bone."""

    vertices: Floats
    faces: Integers
    colors: Floats  # sRGB and alpha, for each vertex
    bones: Integers  # the one that moves each vertex


@dataclass
class ModelBuilder:
    """Collects grids and tubes into a `RiggedMesh`. Colours are hexadecimal sRGB, such as "ff8800"."""

    vertices: list[Floats] = field(default_factory=list)
    quads: list[Integers] = field(default_factory=list)
    colors: list[str] = field(default_factory=list)
    bones: list[int] = field(default_factory=list)

    def grid(self, grid: ArrayLike, colors: ArrayLike, bones: ArrayLike = 0, closed: bool = False) -> None:
        """Add a (rows, columns, 3) grid of points as quads.

        `colors` and the indices `bones` broadcast to (rows, columns). In a `closed` grid, each row is a ring.
        """
        positions = np.array(grid, float)
        shape = positions.shape[:2]
        indices = len(self.colors) + np.arange(shape[0] * shape[1]).reshape(shape)
        indices = np.hstack([indices, indices[:, :1]]) if closed else indices
        corners = [indices[:-1, :-1], indices[1:, :-1], indices[1:, 1:], indices[:-1, 1:]]
        self.quads.append(np.stack(corners, axis=-1).reshape(-1, 4))
        self.vertices.append(positions.reshape(-1, 3))
        self.colors += np.broadcast_to(colors, shape).ravel().tolist()
        self.bones += np.broadcast_to(bones, shape).ravel().tolist()

    def tube(
        self, rings: Sequence[Sequence[float] | Floats], colors: ArrayLike, bones: ArrayLike, sides: int
    ) -> None:
        """Add a tube along Y with this many sides.

        Each ring is its centre's X, Y and Z and a radius, and its first vertex is at the top. `colors` and
        `bones` broadcast to (rings, sides).
        """
        angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        circle = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
        self.grid([ring[:3] + ring[3] * circle for ring in rings], colors, bones, closed=True)

    def model(self) -> RiggedMesh:
        """Return all that has been added, as triangles."""
        colors = np.array([(*bytes.fromhex(code), 255) for code in self.colors], np.float32) / 255
        faces = np.vstack(self.quads)[:, [0, 2, 3, 0, 1, 2]].reshape(-1, 3).astype(np.int32)
        return RiggedMesh(
            np.vstack(self.vertices).astype(np.float32), faces, colors, np.array(self.bones, np.int32)
        )
