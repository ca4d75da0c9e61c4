"""The ground before and after grading along a line, and the areas between the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.height_field import mesh_heights_at
from ...runtime.arrays import Floats, Mask
from .earthworks import Earthworks

MIN_DEPTH = 0.02  # metres. Ground that has moved by less counts as untouched.


@dataclass(frozen=True)
class Profile:
    """Levels along a line, in metres. Both levels are NaN where either surface is missing."""

    distances: Floats  # increasing: chainages on a long section, and offsets on a cross section
    existing: Floats
    design: Floats

    @property
    def depths(self) -> Floats:
        """The height of the design above the existing ground: positive in fill, and negative in cut."""
        return self.design - self.existing

    @property
    def is_known(self) -> Mask:
        """Whether each sample is on the terrain."""
        return np.isfinite(self.design)

    def level_range(self) -> tuple[float, float]:
        """Return the lowest and highest level of either surface."""
        return float(np.nanmin([self.existing, self.design])), float(np.nanmax([self.existing, self.design]))

    def levels_at(self, distance: float) -> tuple[float, float]:
        """Return the existing and the design level at a distance."""
        existing, design = (np.interp(distance, self.distances, z) for z in (self.existing, self.design))
        return float(existing), float(design)

    def between(self, start: float, end: float) -> Self:
        """Return the samples from one distance to another."""
        kept = (self.distances >= start) & (self.distances <= end)
        return type(self)(self.distances[kept], self.existing[kept], self.design[kept])

    def areas(self) -> tuple[float, float]:
        """Return the square metres of cut and of fill, by the trapezoidal rule."""
        depths = np.maximum([-self.depths, self.depths], 0)
        cut, fill = np.nansum((depths[:, 1:] + depths[:, :-1]) / 2 * np.diff(self.distances), axis=1)
        return float(cut), float(fill)

    def greatest(self, sign: int) -> float | None:
        """Return the distance of the deepest cut (sign -1) or fill (sign 1), or None if there is none."""
        depths = np.nan_to_num(sign * self.depths)
        return float(self.distances[depths.argmax()]) if depths.max() >= MIN_DEPTH else None


def sample_profiles(earthworks: Earthworks, lines: Sequence[tuple[Floats, Floats]]) -> list[Profile]:
    """Return a profile for each pair of (n,) distances and (n, 2) positions, in one pass over each mesh."""
    if not lines:
        return []
    positions = np.concatenate([points for _, points in lines])
    meshes = earthworks.natural, earthworks.graded
    levels = np.array([mesh_heights_at(mesh.vertices, mesh.faces, positions) for mesh in meshes])
    levels[:, np.isnan(levels).any(axis=0)] = np.nan
    parts = np.split(levels, np.cumsum([len(points) for _, points in lines])[:-1], axis=1)
    return [Profile(distances, *part) for (distances, _), part in zip(lines, parts, strict=True)]


def runs_of(mask: Mask, min_length: int = 2) -> list[slice]:
    """Return each unbroken run of true values that is at least this long."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in changes.tolist() if stop - start >= min_length]
