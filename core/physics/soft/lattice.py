"""The grid of cells around a mesh, from which the cage that simulates it is cut.

The size of the cells follows the mesh's shape, and not its number of vertices.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...geometry.transforms import axes_along, compose, transform_points
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError

_MIN_LENGTH = 1e-3  # m
_MAX_LENGTH = 1e4  # m
_MIN_AREA = 1e-9  # of the squared length

# Cells through the thickness, which fall from the first number to the second between these body counts.
_BODY_COUNTS = 4, 32
_CELLS_ACROSS_BOX = 6, 3
_CELLS_ACROSS_OTHERS = 7, 5
_MAX_SURFACE_CELLS = 500
_MAX_CELLS_ALONG = 48
_CELLS_PER_INDENTER_RADIUS = 2.0
_MAX_DENTED_CELLS = 3000  # in all the bodies, up to which cells are made smaller to show dents
_ROUND_UP = 0.01  # cells, so that a tie rounds the same way on every axis
_MIN_CELL_EDGE = 0.6  # of the cell size that is aimed at

_MAX_THICKNESS = 2.5  # times the shortest side
_COMPACT_THICKNESS = 0.7  # of the longest side
_BOX_ALIGNED_AREA = 0.95  # A mesh is a box if this much of its area faces along the axes,
_BOX_FILL = 0.85  # and it fills this much of its bounds.

# Choosing the axes.
_AXIS_SAMPLES = 5000  # vertices
_EXTENT_PADDING = 0.02  # of the longest, so that flat boxes have volumes to compare
_CLEARLY_SMALLER = 0.8  # of the volume of the box on the object's own axes


@dataclass(frozen=True)
class Lattice:
    """An oriented box, divided into equal cells that are nearly cubes."""

    matrix: Floats  # from lattice coordinates, in cells, to the world
    counts: Integers  # of cells along each axis
    is_compact: bool  # The mesh is too thick to fold onto itself.

    @classmethod
    def around(
        cls,
        vertices: Floats,
        faces: Integers,
        axes: Floats,
        cells: int,
        body_count: int,
        indenter_radius: float = 0,
    ) -> Self:
        """Return the lattice around a mesh in the world, on the object's `axes` unless others fit better.

        `cells` is the number along the longest side. With 0 it follows from the mesh's thickness and from how
        many bodies are simulated. It then also resolves the dent of a rigid body of `indenter_radius`.
        """
        used = vertices[np.bincount(faces.ravel(), minlength=len(vertices)) > 0]
        a, b, c = (vertices[faces[:, corner]] for corner in range(3))
        normals = np.cross(b - a, c - a) / 2
        areas = np.linalg.norm(normals, axis=1)
        if not areas.sum() > _MIN_AREA * np.ptp(used, axis=0).max() ** 2:
            raise RidgeliftError("its faces have no area")
        largest = areas.argmax()
        edges = (b[largest] - a[largest], c[largest] - b[largest], a[largest] - c[largest])
        axes = _tightest_axes(used, [axes, *(axes_along(edge, normals[largest]) for edge in edges)])
        low = (used @ axes).min(axis=0)
        high = (used @ axes).max(axis=0)
        extent = high - low
        if not _MIN_LENGTH <= extent.max() <= _MAX_LENGTH:
            raise RidgeliftError(f"it is {extent.max():.3g} m long, and a jelly can be from 1 mm to 10 km")

        # Taken without signs, this volume is not upset by holes or flipped faces.
        centre = areas @ (a + b + c) / (3 * areas.sum())
        volume = np.abs(((a - centre) * normals).sum(axis=1)).sum() / 3
        # Six volumes over the area is the side of a cube, and the diameter of a sphere.
        thickness = min(6 * volume / areas.sum(), _MAX_THICKNESS * extent.min())
        aligned_area = np.abs(normals @ axes).max(axis=1).sum()
        is_box = aligned_area > _BOX_ALIGNED_AREA * areas.sum() and volume > _BOX_FILL * extent.prod()
        cells_across = np.interp(
            body_count, _BODY_COUNTS, _CELLS_ACROSS_BOX if is_box else _CELLS_ACROSS_OTHERS
        )
        automatic_size = max(
            thickness / np.rint(cells_across),
            np.sqrt(areas.sum() / _MAX_SURFACE_CELLS),
            extent.max() / _MAX_CELLS_ALONG,
        )
        if indenter_radius:
            affordable = np.cbrt(
                np.maximum(volume, areas.sum() * automatic_size / 4) * body_count / _MAX_DENTED_CELLS
            )
            automatic_size = min(
                automatic_size, max(indenter_radius / _CELLS_PER_INDENTER_RADIUS, affordable)
            )
        cell_size = extent.max() / cells if cells else automatic_size

        counts = np.maximum(np.rint(extent / cell_size + _ROUND_UP), 1).astype(int)
        cell_edges = np.maximum(extent / counts, _MIN_CELL_EDGE * cell_size)
        origin = axes @ (low + high - cell_edges * counts) / 2
        is_compact = bool(thickness > _COMPACT_THICKNESS * extent.max())
        return cls(compose(axes * cell_edges, origin), counts, is_compact)

    @cached_property
    def cell_edges(self) -> Floats:
        """The lengths of a cell's three edges, in metres."""
        return np.linalg.norm(self.matrix[:3, :3], axis=0)

    @cached_property
    def cell_size(self) -> float:
        """The edge of a cube with a cell's volume, in metres."""
        return float(np.cbrt(self.cell_edges.prod()))

    @cached_property
    def length(self) -> float:
        """The longest side of the whole box, in metres."""
        return float((self.counts * self.cell_edges).max())

    def coordinates_of(self, positions: Floats) -> Floats:
        """Return world positions as lattice coordinates."""
        return transform_points(np.linalg.inv(self.matrix), positions)

    def planes(self) -> list[tuple[Floats, Floats]]:
        """Return a point and a normal, in the world, for each plane between two layers of cells."""
        edges = self.matrix[:3, :3].T
        origin = self.matrix[:3, 3]
        return [
            (origin + layer * edge, edge)
            for edge, count in zip(edges, self.counts, strict=True)
            for layer in range(1, count)
        ]


def _tightest_axes(positions: Floats, choices: list[Floats]) -> Floats:
    """Return the first choice of axes, unless another gives a bounding box that is clearly smaller."""
    extents = np.ptp(positions[:: len(positions) // _AXIS_SAMPLES + 1] @ np.array(choices), axis=1)
    volumes = (extents + _EXTENT_PADDING * extents.max()).prod(axis=1)
    return choices[volumes.argmin() if volumes.min() < _CLEARLY_SMALLER * volumes[0] else 0]
