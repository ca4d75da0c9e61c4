"""A finished terrain. Blender unpacks these, so this module imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class Terrain:
    vertices: Floats  # (n, 3) metres, in the scan's coordinates
    faces: Integers  # (m, 3), anticlockwise from above
    error: Floats  # RMS height miss of the ground points round each vertex; 0 where there are none
    confidence: Floats  # 1 where the ground was measured, towards 0 where a gap was filled
    ground_points: int
    points_covered: int  # those of them that the mesh reaches
    rms_error: float  # metres, over the points covered
    max_error: float
    picture: Integers | None = None  # sRGB (rows, columns, 3), south row first, spanning `planar_uvs`
    notes: tuple[str, ...] = ()
    is_solid: bool = False  # Full 3D: every point counts as ground, and errors are distances.
    colours: Integers | None = None  # sRGB, of each vertex

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        firsts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])]).tolist()
        counts = [piece.points_covered for piece in pieces]
        return cls(
            vertices=np.concatenate([piece.vertices for piece in pieces]),
            faces=np.concatenate([piece.faces + first for piece, first in zip(pieces, firsts, strict=True)]),
            error=np.concatenate([piece.error for piece in pieces]),
            confidence=np.concatenate([piece.confidence for piece in pieces]),
            ground_points=sum(piece.ground_points for piece in pieces),
            points_covered=sum(counts),
            rms_error=float(
                np.sqrt(np.dot([piece.rms_error**2 for piece in pieces], counts) / max(sum(counts), 1))
            ),
            max_error=max(piece.max_error for piece in pieces),
            notes=tuple(dict.fromkeys(note for piece in pieces for note in piece.notes)),
        )

    @property
    def summary(self) -> str:
        points = "points" if self.is_solid else "ground points"
        return (
            f"{len(self.faces):,} faces from {self.ground_points:,} {points}; "
            f"error {self.rms_error:.3f} m RMS, {self.max_error:.3f} m at worst"
        )


def planar_uvs(vertices: Floats) -> Floats:
    """X and Y, from 0 to 1 across the vertices' box."""
    low, high = vertices[:, :2].min(axis=0), vertices[:, :2].max(axis=0)
    return (vertices[:, :2] - low) / np.maximum(high - low, 1e-9)
