"""The box of cells that a cage is cut from. It follows a mesh's shape, and not its number of vertices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...geometry.transforms import axes_along, compose, transform_points
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError

# Cells through the thickness, for a few bodies and for a crowd.
_FEW_AND_MANY, _ACROSS_BOX, _ACROSS_OTHERS = (4, 32), (6, 3), (7, 5)
_MOST_ON_SURFACE, _MOST_ALONG = 500, 48
_SIZES = 1e-3, 1e4  # metres


@dataclass(frozen=True)
class Lattice:
    matrix: Floats  # from lattice coordinates, in cells, to the world
    counts: Integers
    is_compact: bool  # too stout to fold onto itself

    @classmethod
    def around(cls, vertices: Floats, faces: Integers, axes: Floats, cells: int, crowd: int) -> Self:
        used = vertices[np.bincount(faces.ravel(), minlength=len(vertices)) > 0]
        a, b, c = (vertices[faces[:, corner]] for corner in range(3))
        normals = np.cross(b - a, c - a) / 2
        areas = np.linalg.norm(normals, axis=1)
        if not areas.sum() > 1e-9 * np.ptp(used, axis=0).max() ** 2:
            raise RidgeliftError("its faces have no area")
        centre = areas @ (a + b + c) / (3 * areas.sum())
        largest = areas.argmax()
        edges = (b[largest] - a[largest], c[largest] - b[largest], a[largest] - c[largest])
        axes = _tightest(used, [axes, *(axes_along(edge, normals[largest]) for edge in edges)])
        low, high = (used @ axes).min(axis=0), (used @ axes).max(axis=0)
        extent = high - low
        if not _SIZES[0] <= extent.max() <= _SIZES[1]:
            raise RidgeliftError(f"it is {extent.max():.3g} m long, and a jelly can be from 1 mm to 10 km")

        # Taken without signs, this volume does not mind holes or flipped faces.
        volume = np.abs(((a - centre) * normals).sum(axis=1)).sum() / 3
        thickness = min(6 * volume / areas.sum(), 2.5 * extent.min())
        is_box = (
            np.abs(normals @ axes).max(axis=1).sum() > 0.95 * areas.sum() and volume > 0.85 * extent.prod()
        )
        size = max(
            thickness / np.rint(np.interp(crowd, _FEW_AND_MANY, _ACROSS_BOX if is_box else _ACROSS_OTHERS)),
            np.sqrt(areas.sum() / _MOST_ON_SURFACE),
            extent.max() / _MOST_ALONG,
        )
        size = extent.max() / cells if cells else size
        counts = np.maximum(np.rint(extent / size + 0.01), 1).astype(int)
        sizes = np.maximum(extent / counts, 0.6 * size)
        corner = axes @ (low + high - sizes * counts) / 2
        return cls(compose(axes * sizes, corner), counts, bool(thickness > 0.7 * extent.max()))

    @cached_property
    def sizes(self) -> Floats:
        """A cell's edges."""
        return np.linalg.norm(self.matrix[:3, :3], axis=0)

    @cached_property
    def cell(self) -> float:
        return float(np.cbrt(self.sizes.prod()))

    @cached_property
    def length(self) -> float:
        return float((self.counts * self.sizes).max())

    def coordinates_of(self, places: Floats) -> Floats:
        return transform_points(np.linalg.inv(self.matrix), places)

    def planes(self) -> list[tuple[Floats, Floats]]:
        """A point and a normal for each that parts the cells."""
        edges, corner = self.matrix[:3, :3].T, self.matrix[:3, 3]
        return [
            (corner + step * edge, edge)
            for edge, count in zip(edges, self.counts, strict=True)
            for step in range(1, count)
        ]


def _tightest(places: Floats, choices: list[Floats]) -> Floats:
    """The first axes, unless others give a box that is clearly smaller."""
    extents = np.ptp(places[:: len(places) // 5000 + 1] @ np.array(choices), axis=1)
    volumes = (extents + 0.02 * extents.max()).prod(axis=1)
    return choices[volumes.argmin() if volumes.min() < 0.8 * volumes[0] else 0]
