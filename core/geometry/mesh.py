"""The triangle mesh that terrains, exports and the library share.

Blender's own process unpickles meshes, so this module loads nothing heavier than numpy.
"""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError
from .validation import as_colors, as_numbers, as_positions


@dataclass(frozen=True)
class Mesh:
    """An indexed triangle mesh with Z up. It unpacks as `vertices, faces`."""

    vertices: Floats  # (n, 3), in metres unless its maker says otherwise
    faces: Integers  # (m, 3) indices of vertices, anticlockwise from above or outside
    _: KW_ONLY
    colors: Integers | None = None  # (n, 3) sRGB, uint8
    crs: str | None = None  # the coordinate system, as WKT
    notes: tuple[str, ...] = ()  # what had to be assumed or left out to make it

    def __post_init__(self) -> None:
        object.__setattr__(self, "vertices", as_numbers(self.vertices, "vertices"))
        object.__setattr__(self, "faces", as_numbers(self.faces, "faces"))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.vertices, self.faces))

    def validated(self) -> Self:
        """Return the mesh with float64 vertices and int32 faces, or raise an error that names its fault."""
        vertices = as_positions(self.vertices, "vertices")
        faces = self.faces
        if not faces.size:
            raise RidgeliftError("the mesh has no faces")
        if faces.ndim != 2 or faces.shape[1] != 3:
            raise RidgeliftError(f"faces must be rows of three vertex indices, not of shape {faces.shape}")
        if faces.dtype.kind not in "iu" or faces.min() < 0 or faces.max() >= len(vertices):
            raise RidgeliftError(f"faces must be integers from 0 to {len(vertices) - 1:,}, the last vertex")
        colors = as_colors(self.colors, len(vertices))
        return replace(self, vertices=vertices, faces=np.ascontiguousarray(faces, np.int32), colors=colors)


def concatenate_meshes(meshes: Sequence[Mesh]) -> Mesh:
    """Return one mesh with only the vertices and faces of all these, in order and not welded."""
    offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])]).tolist()
    faces = [mesh.faces + offset for mesh, offset in zip(meshes, offsets, strict=True)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def vertex_normals(vertices: Floats, faces: Integers) -> Floats:
    """Return a unit normal for each vertex, with its faces weighted by area. An unused vertex points up."""
    face_normals = np.cross(*(vertices[faces[:, corner]] - vertices[faces[:, 0]] for corner in (1, 2)))
    normals = np.column_stack(
        [np.bincount(faces.ravel(), np.repeat(component, 3), len(vertices)) for component in face_normals.T]
    )
    normals[~normals.any(axis=1), 2] = 1
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)
