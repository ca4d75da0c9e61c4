"""Synthetic airborne LIDAR surveys whose true ground is known, for the demo, tests and benchmarks.

The ground is a sum of octaves of ridged noise. Lengths are metres, and `x` and `y` are survey coordinates.
"""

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

SOUTH_WEST_CORNER = (412_000.0, 5_093_000.0)
_EPSG_CODE = 32632  # UTM zone 32N
_BASE_HEIGHT = 1500.0

# The noise. Each octave has twice the wavelength of the one before it.
_LATTICE_SIZE = 256  # cells, after which it repeats
_NOISE_GAIN = 1.6  # This brings it to about -1..1.
_OCTAVES = 7
_SHORTEST_WAVELENGTH = 9.0
_ROTATION_PER_OCTAVE = 0.9  # radians, so that the lattices do not line up
_SEEDS_PER_SURVEY = 16

# Ground with no peak.
_SMALLEST_AMPLITUDE = 0.6
_AMPLITUDE_PER_OCTAVE = 2.05

# Ground with a peak. Its position and width are fractions of the survey's size, and heights of its own.
_GAIN_PER_FINER_OCTAVE = 0.49
_MIN_ROUGHNESS = 0.25
_ROUGHNESS_PER_SIGNAL = 1.1
_SUMMIT_NORTH = 0.68
_MASSIF_RADIUS = 0.4
_MASSIF_EAST_STRETCH = 1.4
_MASSIF_HEIGHT = 0.55
_LOWLAND_RELIEF = 0.06
_MASSIF_RELIEF = 0.22

# The forest.
_RETURNS_PER_TREE = 40
_TREE_MARGIN = 4  # from the survey's edge
_TREE_LINE_DEVIATION = 12
_TREE_HEIGHT_RANGE = 9, 22
_CROWN_RADIUS = 0.17  # These two are fractions of the tree's height.
_CROWN_DEPTH = 0.75

# The file.
_LAS_SCALE = 0.001
_HIGH_VEGETATION = 5  # the ASPRS class
_GROUND_INTENSITY = 1800
_TREE_INTENSITY = 700
_INTENSITY_DEVIATION = 90


@dataclass(frozen=True)
class Survey:
    """A survey of a square of ridged mountainside."""

    size: float = 1000.0  # the length of a side
    ground_points: int = 2_000_000
    noise: float = 0.03  # the standard deviation of the measured heights
    peak: float = 0.0  # the height of a summit that rises out of the ridges
    trees: int = 0
    seed: int = 0

    def true_height(self, x: Floats, y: Floats) -> Floats:
        """Return the height of the ground, without measurement noise."""
        east, north = x - SOUTH_WEST_CORNER[0], y - SOUTH_WEST_CORNER[1]
        ridges = [self._ridged_noise(east, north, octave) for octave in range(_OCTAVES)]
        if not self.peak:
            amplitudes = _SMALLEST_AMPLITUDE * _AMPLITUDE_PER_OCTAVE ** np.arange(_OCTAVES)
            return np.tensordot(amplitudes, ridges, axes=1).astype(float) + _BASE_HEIGHT
        relief = _ridged_multifractal(ridges)
        east_of_summit = (east / self.size - 0.5) / _MASSIF_EAST_STRETCH
        from_summit = np.hypot(east_of_summit, north / self.size - _SUMMIT_NORTH)
        massif = np.exp(-((from_summit / _MASSIF_RADIUS) ** 2))
        relief_amplitude = _LOWLAND_RELIEF + _MASSIF_RELIEF * massif
        return _BASE_HEIGHT + self.peak * (_MASSIF_HEIGHT * massif + relief_amplitude * relief)

    def write(self, path: Path) -> None:
        """Save the survey as LAS or LAZ, with its points in scan lines that run east and west in turn."""
        random = np.random.default_rng(self.seed)
        ground = self._on_ground(random.uniform(0, self.size, (self.ground_points, 2)))
        ground[:, 2] += random.normal(0, self.noise, len(ground))
        points = np.concatenate([ground, self._forest(random)])
        is_ground = np.arange(len(points)) < len(ground)
        scan_line = np.floor(points[:, 1] * np.sqrt(self.ground_points) / self.size)
        along_line = np.where(scan_line % 2, -points[:, 0], points[:, 0])
        order = np.lexsort((along_line, scan_line))

        header = laspy.LasHeader(version="1.4", point_format=6)
        header.scales = np.full(3, _LAS_SCALE)
        header.offsets = np.array([*SOUTH_WEST_CORNER, 0])
        header.add_crs(pyproj.CRS.from_epsg(_EPSG_CODE))
        las = laspy.LasData(header)
        las.x, las.y, las.z = points[order].T
        las.classification = np.where(is_ground, GROUND, _HIGH_VEGETATION)[order]
        mean_intensity = np.where(is_ground, _GROUND_INTENSITY, _TREE_INTENSITY)
        las.intensity = random.normal(mean_intensity, _INTENSITY_DEVIATION)[order].astype(np.uint16)
        las.write(path)

    def _ridged_noise(self, east: Floats, north: Floats, octave: int) -> Floats:
        """Return one octave of noise, folded so that it has sharp crests of height 1."""
        wavelength = _SHORTEST_WAVELENGTH * 2**octave
        angle = _ROTATION_PER_OCTAVE * octave
        along = (east * np.cos(angle) + north * np.sin(angle)) / wavelength
        across = (north * np.cos(angle) - east * np.sin(angle)) / wavelength
        return 1 - np.abs(_gradient_noise(along, across, _SEEDS_PER_SURVEY * self.seed + octave))

    def _on_ground(self, offsets: Floats) -> Floats:
        """Return the (n, 3) points of the true ground at (n, 2) offsets from the south-west corner."""
        x, y = (offsets + SOUTH_WEST_CORNER).T
        return np.column_stack([x, y, self.true_height(x, y)])

    def _forest(self, random: np.random.Generator) -> Floats:
        """Return points on the conical crowns of trees, which stand on the lower half of the ground."""
        if not self.trees:
            return np.empty((0, 3))
        sites = self._on_ground(random.uniform(_TREE_MARGIN, self.size - _TREE_MARGIN, (2 * self.trees, 2)))
        lowest_first = np.argsort(sites[:, 2] + random.normal(0, _TREE_LINE_DEVIATION, len(sites)))
        trunks = sites[lowest_first[: self.trees]]
        heights = np.repeat(random.uniform(*_TREE_HEIGHT_RANGE, self.trees), _RETURNS_PER_TREE)
        depth = np.sqrt(random.uniform(0, 1, len(heights)))  # from 0 at the crown's tip to 1 at its base
        bearing = random.uniform(0, 2 * np.pi, len(heights))
        radius = _CROWN_RADIUS * heights * depth
        crowns = [radius * np.cos(bearing), radius * np.sin(bearing), heights * (1 - _CROWN_DEPTH * depth)]
        return np.repeat(trunks, _RETURNS_PER_TREE, axis=0) + np.column_stack(crowns)


_SAMPLE_SURVEY = Survey(size=1400, ground_points=500_000, peak=520, trees=9000, seed=3)


def read_sample(path: Path, survey: SurveyOrigin | None) -> dict[int, AnchoredCloud]:
    """Return the sample scan of a wooded mountain, by writing it to `path`, reading it and deleting it.

    `survey` is where the scene lies on the map, if it has scans already. The result's one key is 0, the
    file's index, and its cloud's positions are offsets from an anchor near them.
    """
    with progress.stage("Making up a survey", 0, 0), replacing(path) as draft:
        _SAMPLE_SURVEY.write(draft)
    clouds = read_anchored([path], ScanSettings(), survey)
    path.unlink()
    return clouds


def _ridged_multifractal(ridges: list[Floats]) -> Floats:
    """Return Musgrave's ridged multifractal of octaves that are listed with the finest first.

    Each octave is weighted by the coarser one, so that crests are rougher than the valleys between them.
    """
    relief = np.zeros_like(ridges[0])
    roughness = np.ones_like(ridges[0])
    for level, ridge in enumerate(reversed(ridges)):
        signal = roughness * ridge**2
        relief += signal * _GAIN_PER_FINER_OCTAVE**level
        roughness = np.clip(_MIN_ROUGHNESS + _ROUGHNESS_PER_SIGNAL * signal, 0, 1)
    return relief


def _gradient_noise(x: Floats, y: Floats, seed: int) -> Floats:
    """Return Perlin's (2002) gradient noise on a unit lattice."""
    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, (_LATTICE_SIZE, _LATTICE_SIZE))
    gradient_x, gradient_y = np.cos(angles), np.sin(angles)
    column, row = np.floor(x).astype(int), np.floor(y).astype(int)
    total = np.zeros_like(x)
    for right, up in ((0, 0), (1, 0), (0, 1), (1, 1)):
        dx, dy = x - column - right, y - row - up
        corner = (row + up) % _LATTICE_SIZE, (column + right) % _LATTICE_SIZE
        total += _fade(dx) * _fade(dy) * (gradient_x[corner] * dx + gradient_y[corner] * dy)
    return _NOISE_GAIN * total


def _fade(offset: Floats) -> Floats:
    """Return the weight of a lattice corner at this offset, by Perlin's quintic 6t^5 - 15t^4 + 10t^3."""
    t = 1 - np.abs(offset)
    return t**3 * (t * (6 * t - 15) + 10)
