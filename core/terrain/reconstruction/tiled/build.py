"""Building one terrain from a survey on disk, with only a few tiles in memory at a time.

The points are sorted into tiles. A first pass, the overview, finds each tile's ground and its demand for
faces, which grows with its curvature. A sample of that ground gives a coarse mesh of the whole survey, whose
faces the tiles then refine. The rim is the edge of the scanned area, which the sample has in full.

The spill is the store of points on disk, and a tile's key is its column and row. A wave is a set of tiles
that do not touch, and so can be built at once. Of the faces, the `expected` number sets the grids'
resolution, and the `allowed` number is the budget. Notes are warnings for the user.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....formats.settings import CleanSettings
from ....geometry.point_cloud import GROUND, LOW_VEGETATION, PointCloud
from ....pointcloud.footprint import covered_area
from ....runtime import progress
from ....runtime.arrays import Floats, Integers
from ....runtime.errors import RidgeliftError
from ...regions import Region
from ...settings import TerrainSettings
from ...terrain_mesh import Terrain
from ..height_field.build import build_terrain, shortfall_notes
from ..height_field.decimation import DecimationTarget
from ..height_field.ground_points import FILTERED, STRAYS, ground_patches
from ..height_field.point_colors import drape
from . import pools
from .coarse_mesh import CoarseMesh
from .merge import TileMerger
from .meshing import build_tile
from .overview import OverviewSettings, overview_of
from .spill import Spill
from .tile_grid import TileGrid, TileKey

_COARSE_MESH_POINTS = 400_000  # in the sample that the coarse mesh is made from
_FILTER_CONTEXT = 30.0  # metres beyond a tile that the ground filter needs
_WAVES = (0, 0), (1, 1), (1, 0), (0, 1)  # column and row modulo 2, so that no two tiles of a wave touch
_SAMPLED = "So few faces were built from a sample of the points, and the error is of that sample"
_NO_RELIEF = "Relief is not added to a survey that is built in tiles"
_SMOOTHING_CONTEXT = 1.5  # smoothing radii beyond a tile
_AREA_SAMPLES = 100_000
_EXTENT_QUANTILES = [0.001, 0.999]  # which leave strays out of the survey's extent
_MIN_AREA = 1e-6  # m²
_RIM_CELLS_ACROSS_SURVEY = 400  # at most
_MAX_RIM_CELLS_ACROSS_TILE = 1000
_MIN_RIM_CELL_SPACINGS = 3  # of the points
_MIN_REFINEMENT = 3  # times the coarse mesh's faces. A smaller budget is met from the sample alone.
_BASE_DEMAND = 0.02  # of the mean, which even a flat tile has
_BORDER_RESERVE = 8  # faces held back for each square root of a tile's own
_NEARLY_ALL = 0.97  # of the budget


@dataclass(frozen=True)
class Tiling:
    """A survey on disk, the pool that builds its tiles, and the settings to build them by."""

    spill: Spill
    pool: pools.Pool
    cleaning: CleanSettings
    settings: TerrainSettings
    regions: Sequence[Region]

    def build(self, tile_points: int) -> Terrain:
        """Return the whole terrain, built in tiles of about this many points."""
        if self.spill.count < 3:
            raise RidgeliftError(
                f"a terrain needs at least 3 usable points, and the scan has {self.spill.count}"
            )
        with progress.stage("Sorting into tiles", 0, 0.15), pools.threads() as local:
            overview_settings, colored = self._overview_settings(tile_points)
            self.spill.sort(overview_settings.tile_grid, local)
        with progress.stage("Finding the ground", 0.15, 0.35):
            sample, demands, ground_points, notes = self._overview(overview_settings)
        with progress.stage("Laying out", 0.35, 0.4):
            patches, stray_notes = ground_patches([sample])
            coarse_mesh = CoarseMesh.of(patches, overview_settings.tile_grid)
        expected, allowed = self.settings.faces_for(ground_points)
        with progress.stage("Building tiles", 0.4, 0.97):
            if allowed < _MIN_REFINEMENT * len(coarse_mesh.faces):
                terrain = build_terrain([sample], replace(self.settings, faces=allowed), self.regions)
                notes.append(_SAMPLED)
            else:
                del sample, patches
                terrain = self._build_tiles(
                    coarse_mesh, overview_settings.tile_grid, demands, expected, allowed
                )
                terrain = replace(terrain, ground_points=ground_points, notes=tuple(stray_notes))
                notes += shortfall_notes(terrain, self.settings, self.regions, int(_NEARLY_ALL * allowed))
                notes += [_NO_RELIEF] if self.settings.relief else []
        with progress.stage("Draping colours", 0.97, 1):
            picture = drape(colored, terrain.vertices)
        return replace(terrain, ground_points=ground_points, picture=picture, notes=(*notes, *terrain.notes))

    def _overview_settings(self, tile_points: int) -> tuple[OverviewSettings, list[tuple[Floats, Integers]]]:
        """Return what every tile's overview needs, and a sample's positions and colours if it has any.

        This empties the spill's sample, and so can be called only once.
        """
        sample = self.spill.take_sample()
        count = self.spill.count
        context = max(
            _FILTER_CONTEXT if self.spill.has_raw_points else 0.0,
            _SMOOTHING_CONTEXT * self.settings.smoothing,
        )
        tile_grid = TileGrid.of(sample.positions, count / tile_points, context)
        positions = sample.positions[:: len(sample.positions) // _AREA_SAMPLES + 1, :2]
        low, high = np.quantile(positions, _EXTENT_QUANTILES, axis=0)
        positions = positions[((positions >= low) & (positions <= high)).all(axis=1)]
        area = max(covered_area(positions, low, high), _MIN_AREA) if (high > low).all() else _MIN_AREA
        expected_faces, _ = self.settings.faces_for(count)
        face_width = np.sqrt(2 * area / min(expected_faces, count))
        rim_cell_size = max(
            np.sqrt(area) / _RIM_CELLS_ACROSS_SURVEY,
            _MIN_RIM_CELL_SPACINGS * np.sqrt(area / count),
            tile_grid.side / _MAX_RIM_CELLS_ACROSS_TILE,
        )
        overview_settings = OverviewSettings(
            tile_grid, self.cleaning, self.regions, _COARSE_MESH_POINTS / count, face_width, rim_cell_size
        )
        return overview_settings, [] if sample.colors is None else [(sample.positions, sample.colors)]

    def _overview(
        self, overview_settings: OverviewSettings
    ) -> tuple[PointCloud, dict[TileKey, float], int, list[str]]:
        """Return a classified sample, each tile's demand for faces, the count of ground points and notes.

        Each tile's mask of ground points is saved in the spill.
        """
        keys = sorted(self.spill.tiles)
        overviews = []
        calls = ((key, self.spill.points_of(key), overview_settings) for key in keys)
        for key, overview in zip(keys, self.pool.map(overview_of, calls), strict=True):
            self.spill.save_ground_mask(key, overview.is_ground)
            overviews.append(replace(overview, is_ground=overview.is_ground[:0].copy()))  # The mask is freed.
            progress.advance(len(overviews) / len(keys))
        positions = np.vstack([tile.ground for tile in overviews] + [tile.others for tile in overviews])
        is_ground = np.arange(len(positions)) < sum(len(tile.ground) for tile in overviews)
        # Any class that is not ground would do for the others.
        classes = np.where(is_ground, GROUND, LOW_VEGETATION).astype(np.uint8)
        sample = PointCloud(positions, classes)
        notes = [FILTERED] if self.spill.has_raw_points else []
        if strays := sum(tile.strays for tile in overviews):
            notes.append(STRAYS.format(strays))
        demands = {key: tile.face_demand for key, tile in zip(keys, overviews, strict=True)}
        return sample, demands, sum(tile.ground_points for tile in overviews), notes

    def _build_tiles(
        self,
        coarse_mesh: CoarseMesh,
        tile_grid: TileGrid,
        demands: dict[TileKey, float],
        expected: int,
        allowed: int,
    ) -> Terrain:
        """Return the coarse mesh, refined tile by tile in four waves.

        The faces are shared by the tiles' demands. What one wave leaves of the budget goes to the next.
        """
        merger = TileMerger(coarse_mesh)
        waiting = coarse_mesh.tiles(tile_grid)
        spent = 0
        count = len(waiting)
        base_demand = _BASE_DEMAND * sum(demands.values()) / len(coarse_mesh.faces) + 1e-30
        fractions = {key: demands.get(key, 0) + base_demand * len(faces) for key, faces in waiting.items()}
        total = sum(fractions.values())
        fractions = {key: fraction / total for key, fraction in fractions.items()}
        for wave in _WAVES:
            # A tile starts from its coarse faces, with the vertices that finished neighbours have added.
            starts = {key: merger.start_of(faces) for key, faces in waiting.items()}
            spare = max(allowed - spent - sum(len(start.faces) for start in starts.values()), 0)
            faces_per_fraction = spare / max(sum(fractions[key] for key in waiting), 1e-30)
            keys = [key for key in waiting if (key[0] % 2, key[1] % 2) == wave]
            # The vertices on a tile's border cost its later neighbours faces.
            reserve = _BORDER_RESERVE if len(keys) < len(waiting) else 0
            added = {key: fractions[key] * faces_per_fraction for key in keys}
            budgets = {key: max(int(added[key] - reserve * added[key] ** 0.5), 0) for key in keys}
            # This is a generator, so that a tile's points are read only when it is about to be built.
            calls = (
                (
                    starts[key],
                    self.spill.ground_of(key),
                    coarse_mesh.gap_points_near(key, tile_grid),
                    coarse_mesh.spacing,
                    self._target(len(starts[key].faces) + budgets[key]),
                    len(starts[key].faces) + fractions[key] * expected,
                    self.settings.smoothing,
                    fractions[key],
                )
                for key in keys
            )
            for key, piece in zip(keys, self.pool.map(build_tile, calls), strict=True):
                merger.add(starts[key], piece)
                spent += len(piece.terrain.faces)
                del waiting[key]
                progress.advance(1 - len(waiting) / count)
        return merger.whole()

    def _target(self, faces: int) -> DecimationTarget:
        return DecimationTarget(faces, self.settings.max_error, self.regions)
