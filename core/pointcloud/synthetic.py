"""Made-up airborne surveys whose true ground is known, for the demo, tests and benchmarks."""

from dataclasses import dataclass
from pathlib import Path

import laspy
import numpy as np
import pyproj

from ..formats.settings import ScanSettings, SurveyOrigin
from ..geometry.point_cloud import GROUND, AnchoredCloud
from ..runtime import progress
from ..runtime.arrays import Floats
from ..runtime.files import replacing
from .anchoring import read_anchored

SOUTH_WEST_CORNER = (412_000.0, 5_093_000.0)  # in UTM zone 32N
_HIGH_VEGETATION = 5
_LATTICE = 256


def _gradient_noise(x: Floats, y: Floats, seed: int) -> Floats:
    """Perlin's (2002) noise on a unit lattice, roughly within -1..1."""
    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, (_LATTICE, _LATTICE))
    slope_x, slope_y = np.cos(angles), np.sin(angles)
    column, row = np.floor(x).astype(int), np.floor(y).astype(int)
    total = np.zeros_like(x)
    for right, up in ((0, 0), (1, 0), (0, 1), (1, 1)):
        dx, dy = x - column - right, y - row - up
        corner = (row + up) % _LATTICE, (column + right) % _LATTICE
        total += _fade(dx) * _fade(dy) * (slope_x[corner] * dx + slope_y[corner] * dy)
    return 1.6 * total


def _fade(offset: Floats) -> Floats:
    near = 1 - np.abs(offset)
    return near**3 * (near * (6 * near - 15) + 10)


@dataclass(frozen=True)
class Survey:
    """A square of ridged mountainside. Lengths are metres."""

    size: float = 1000.0
    ground_points: int = 2_000_000
    noise: float = 0.03
    peak: float = 0.0  # height of a summit that rises out of the ridges
    trees: int = 0
    seed: int = 0

    def true_height(self, x: Floats, y: Floats) -> Floats:
        """The ground at survey coordinates: seven octaves of ridges, the shortest 9 m long."""
        east, north = x - SOUTH_WEST_CORNER[0], y - SOUTH_WEST_CORNER[1]
        crests = [self._crests(east, north, octave) for octave in range(7)]
        if not self.peak:
            return np.tensordot(0.6 * 2.05 ** np.arange(7), crests, 1).astype(float) + 1500.0
        # Musgrave's ridged multifractal: crests are rougher than the valleys between them.
        relief, roughness = np.zeros_like(east), np.ones_like(east)
        for octave in reversed(range(7)):
            signal = roughness * crests[octave] ** 2
            relief += signal * 0.49 ** (6 - octave)
            roughness = np.clip(0.25 + 1.1 * signal, 0, 1)
        from_summit = np.hypot((east / self.size - 0.5) / 1.4, north / self.size - 0.68)
        massif = np.exp(-((from_summit / 0.4) ** 2))
        return 1500 + self.peak * (0.55 * massif + (0.06 + 0.22 * massif) * relief)

    def _crests(self, east: Floats, north: Floats, octave: int) -> Floats:
        wavelength, turn = 9.0 * 2**octave, 0.9 * octave
        along = (east * np.cos(turn) + north * np.sin(turn)) / wavelength
        across = (north * np.cos(turn) - east * np.sin(turn)) / wavelength
        return 1 - np.abs(_gradient_noise(along, across, 16 * self.seed + octave))

    def write(self, path: Path) -> None:
        """Save as LAS or LAZ, in flight-line order as a scanner would."""
        random = np.random.default_rng(self.seed)
        ground = self._on_ground(random.uniform(0, self.size, (self.ground_points, 2)))
        ground[:, 2] += random.normal(0, self.noise, len(ground))
        points = np.concatenate([ground, self._forest(random)])
        is_ground = np.arange(len(points)) < len(ground)
        line = np.floor(points[:, 1] * np.sqrt(self.ground_points) / self.size)
        order = np.lexsort((np.where(line % 2, -points[:, 0], points[:, 0]), line))

        header = laspy.LasHeader(version="1.4", point_format=6)
        header.scales, header.offsets = np.full(3, 0.001), np.array([*SOUTH_WEST_CORNER, 0])
        header.add_crs(pyproj.CRS.from_epsg(32632))
        las = laspy.LasData(header)
        las.x, las.y, las.z = points[order].T
        las.classification = np.where(is_ground, GROUND, _HIGH_VEGETATION)[order]
        las.intensity = random.normal(np.where(is_ground, 1800, 700), 90)[order].astype(np.uint16)
        las.write(path)

    def _on_ground(self, offsets: Floats) -> Floats:
        x, y = (offsets + SOUTH_WEST_CORNER).T
        return np.column_stack([x, y, self.true_height(x, y)])

    def _forest(self, random: np.random.Generator, returns_per_tree: int = 40) -> Floats:
        """Returns from conical crowns, standing on the lower half of the ground."""
        if not self.trees:
            return np.empty((0, 3))
        sites = self._on_ground(random.uniform(4, self.size - 4, (2 * self.trees, 2)))
        trunks = sites[np.argsort(sites[:, 2] + random.normal(0, 12, len(sites)))[: self.trees]]
        heights = np.repeat(random.uniform(9, 22, self.trees), returns_per_tree)
        depth = np.sqrt(random.uniform(0, 1, len(heights)))
        bearing, radius = random.uniform(0, 2 * np.pi, len(heights)), 0.17 * heights * depth
        crowns = [radius * np.cos(bearing), radius * np.sin(bearing), heights * (1 - 0.75 * depth)]
        return np.repeat(trunks, returns_per_tree, axis=0) + np.column_stack(crowns)


def read_sample(path: Path, survey: SurveyOrigin | None) -> dict[int, AnchoredCloud]:
    """A wooded mountain, by way of a file at `path`, which is then removed."""
    with progress.stage("Making up a survey", 0, 0), replacing(path) as draft:
        Survey(size=1400, ground_points=500_000, peak=520, trees=9000, seed=3).write(draft)
    found = read_anchored([path], ScanSettings(), survey)
    path.unlink()
    return found
