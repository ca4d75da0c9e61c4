"""A terrain that was built from a scan. Blender's process unpickles it, so this imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry.mesh import Mesh, concatenate_meshes
from ..runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class Terrain(Mesh):
    """A mesh that was reconstructed from a scan, with how well it fits the points."""

    error: Floats  # RMS height error of the ground points round each vertex; 0 where there are none
    confidence: Floats  # 1 where the ground was measured, towards 0 where a gap was filled
    ground_points: int
    points_covered: int  # those of them that the mesh reaches
    rms_error: float  # metres, over the points covered
    max_error: float  # metres
    picture: Integers | None = None  # sRGB (rows, columns, 3), south row first, spanning `planar_uvs`
    is_solid: bool = False  # Full 3D: every point counts as ground, and errors are distances.

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """Return the pieces as one terrain, without welding them. Pictures and colours are dropped."""
        vertices, faces = concatenate_meshes(pieces)
        counts = [piece.points_covered for piece in pieces]
        squared_error = np.dot([piece.rms_error**2 for piece in pieces], counts)
        return cls(
            vertices=vertices,
            faces=faces,
            error=np.concatenate([piece.error for piece in pieces]),
            confidence=np.concatenate([piece.confidence for piece in pieces]),
            ground_points=sum(piece.ground_points for piece in pieces),
            points_covered=sum(counts),
            rms_error=float(np.sqrt(squared_error / max(sum(counts), 1))),
            max_error=max(piece.max_error for piece in pieces),
            notes=tuple(dict.fromkeys(note for piece in pieces for note in piece.notes)),
        )

    @property
    def summary(self) -> str:
        """One line for the user, with the counts and the error."""
        points = "points" if self.is_solid else "ground points"
        return (
            f"{len(self.faces):,} faces from {self.ground_points:,} {points}; "
            f"error {self.rms_error:.3f} m RMS, {self.max_error:.3f} m at worst"
        )


def planar_uvs(vertices: Floats) -> Floats:
    """Return UVs projected from above, from 0 to 1 across the vertices' bounding box."""
    low = vertices[:, :2].min(axis=0)
    high = vertices[:, :2].max(axis=0)
    return (vertices[:, :2] - low) / np.maximum(high - low, 1e-9)
