"""Models that bones move, and a builder for low-polygon ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats, Integers, Mask
from .lofting import Surface
from .mesh import vertex_normals

# A bone's pose is a row: a quaternion about its head, a scale and a translation, in its parent's axes.
SCALE = 4
TRANSLATION = 5
POSE_WIDTH = 8
MAX_INFLUENCES = 4  # bones on one vertex, which is what game engines take
_AMBIENT, _DIRECT = 0.72, 0.28  # factors on an sRGB colour, in the light that is baked into a model


class Skeleton(NamedTuple):
    """Bones at rest. The root comes first, and parents precede children."""

    names: tuple[str, ...]
    parents: Integers  # (bones,) the index of each bone's parent
    heads: Floats  # (bones, 3) the joint that each bone turns about, in the model's axes
    tails: Floats  # (bones, 3) its other end


class Finish(NamedTuple):
    """A material, by the inputs of a principled BSDF."""

    name: str
    color: str  # hexadecimal sRGB
    roughness: float
    metallic: float = 0
    wrinkle_size: float = 0  # metres across the wrinkles or grain that shading adds; 0 is smooth


class Influences(NamedTuple):
    """The bones that move each vertex, strongest first, as (vertices, influences) arrays."""

    bones: Integers
    weights: Floats  # Each row sums to 1.

    @classmethod
    def strongest(cls, weights: Floats) -> "Influences":
        """Return each vertex's strongest bones, given (vertices, bones) weights."""
        bones = np.argsort(-weights, axis=1, kind="stable")[:, :MAX_INFLUENCES].astype(np.int32)
        kept = np.take_along_axis(weights, bones, axis=1)
        return cls(bones, (kept / kept.sum(axis=1, keepdims=True)).astype(np.float32))


class RiggedMesh(NamedTuple):
    """A triangle mesh in which each vertex has a colour, and one bone or a blend of several."""

    vertices: Floats
    faces: Integers
    colors: Floats  # sRGB and alpha, for each vertex. With finishes, it multiplies theirs.
    bones: Integers  # the one that moves each vertex most
    blend: Influences | None = None
    finishes: tuple[Finish, ...] = ()
    face_finishes: Integers | None = None  # indices into those

    @classmethod
    def of_surface(cls, surface: Surface, palette: Mapping[int, Finish]) -> "RiggedMesh":
        """Return a surface's faces and their vertices, on bone 0. `palette` has the finish of each paint."""
        used, faces = np.unique(surface.faces.ravel(), return_inverse=True)
        paints, face_paints = np.unique(surface.paints, return_inverse=True)
        finishes = tuple(dict.fromkeys(palette[paint] for paint in paints.tolist()))
        slots = np.array([finishes.index(palette[paint]) for paint in paints.tolist()], np.int32)
        return cls(
            surface.vertices[used].astype(np.float32),
            faces.reshape(-1, 3).astype(np.int32),
            np.insert(surface.tints[used].clip(0, 1), 3, 1, axis=1).astype(np.float32),
            np.zeros(len(used), np.int32),
            finishes=finishes,
            face_finishes=slots[face_paints],
        )

    @property
    def influences(self) -> Influences:
        """Its blend, or else each vertex's one bone with a weight of 1."""
        return self.blend or Influences(self.bones[:, None], np.ones((len(self.bones), 1), np.float32))

    def weighted(self, weights: Floats) -> "RiggedMesh":
        """Return the mesh bound to each vertex's strongest bones, given (vertices, bones) weights."""
        blend = Influences.strongest(weights)
        return self._replace(bones=blend.bones[:, 0].copy(), blend=blend)

    def part(self, is_kept: Mask) -> "RiggedMesh":
        """Return the marked vertices, and the faces that have no others."""
        is_whole = is_kept[self.faces].all(axis=1)
        return RiggedMesh(
            self.vertices[is_kept],
            (np.cumsum(is_kept, dtype=np.int32) - 1)[self.faces[is_whole]],
            self.colors[is_kept],
            self.bones[is_kept],
            Influences._make(column[is_kept] for column in self.influences),
            self.finishes,
            None if self.face_finishes is None else self.face_finishes[is_whole],
        )

    def joined(self, other: "RiggedMesh") -> "RiggedMesh":
        """Return one mesh of this and another. Both must have finishes, and as many influences."""
        assert self.face_finishes is not None
        finishes = tuple(dict.fromkeys(self.finishes + other.finishes))
        slots = np.array([finishes.index(finish) for finish in other.finishes], np.int32)
        return RiggedMesh(
            np.vstack([self.vertices, other.vertices]),
            np.vstack([self.faces, other.faces + len(self.vertices)]),
            np.vstack([self.colors, other.colors]),
            np.append(self.bones, other.bones),
            Influences._make(map(np.vstack, zip(self.influences, other.influences, strict=True))),
            finishes,
            np.append(self.face_finishes, slots[other.face_finishes]),
        )

    def deformed(self, matrices: Floats) -> "RiggedMesh":
        """Return the mesh after linear blend skinning, by a 4 x 4 matrix for each bone."""
        bones, weights = self.influences
        blended = np.einsum("vi,vijk->vjk", weights, matrices[bones, :3])
        vertices = np.einsum("vjk,vk->vj", blended[..., :3], self.vertices) + blended[..., 3]
        return self._replace(vertices=vertices.astype(np.float32))

    def whole_colors(self) -> Floats:
        """Return each vertex's sRGB and alpha, times the colour of the finish of one of its faces."""
        colors = self.colors.copy()
        if self.face_finishes is not None:
            palette = np.array([list(bytes.fromhex(finish.color)) for finish in self.finishes]) / 255
            slots = np.zeros(len(colors), int)
            slots[self.faces] = self.face_finishes[:, None]
            colors[:, :3] *= palette[slots]
        return colors

    def lit_colors(self, light: Floats) -> Floats:
        """Return the whole colours for drawing with no lighting, as if lit from this direction."""
        colors = self.whole_colors()
        facing = vertex_normals(self.vertices, self.faces) @ light / np.linalg.norm(light)
        colors[:, :3] *= _AMBIENT + _DIRECT * facing[:, None]
        return colors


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
