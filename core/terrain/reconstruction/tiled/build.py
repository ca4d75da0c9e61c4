"""From a survey on disk to one terrain, with only a few tiles in memory at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....formats.settings import CleanSettings
from ....geometry.point_cloud import GROUND, LOW_VEGETATION, PointCloud
from ....pointcloud.footprint import covered_area
from ....runtime import progress
from ....runtime.errors import RidgeliftError
from ...regions import Region
from ...settings import TerrainSettings
from ...terrain_mesh import Terrain
from ..height_field.build import build_terrain, shortfalls
from ..height_field.decimation import DecimationTarget
from ..height_field.ground_points import FILTERED, STRAYS, ground_patches
from ..height_field.point_colors import drape
from . import pools
from .coarse_mesh import Layout
from .merge import Quilt
from .meshing import piece_of
from .overview import Brief, overview_of
from .spill import Spill
from .tile_grid import Key, Lattice

_LAYOUT_POINTS = 400_000
_FILTER_CONTEXT = 30.0  # metres
_WAVES = (0, 0), (1, 1), (1, 0), (0, 1)  # Tiles whose columns and rows are alike in being odd never touch.
_SAMPLED = "So few faces were built from a sample of the points, and the error is of that sample"


@dataclass(frozen=True)
class Tiling:
    spill: Spill
    pool: pools.Pool
    cleaning: CleanSettings
    settings: TerrainSettings
    regions: Sequence[Region]

    def build(self, tile_points: int) -> Terrain:
        if self.spill.count < 3:
            raise RidgeliftError(
                f"a terrain needs at least 3 usable points, and the scan has {self.spill.count}"
            )
        with progress.stage("Sorting into tiles", 0, 0.15), pools.threads() as local:
            brief, coloured = self._brief(tile_points)
            self.spill.sort(brief.lattice, local)
        with progress.stage("Finding the ground", 0.15, 0.35):
            sample, needs, ground_points, notes = self._overview(brief)
        with progress.stage("Laying out", 0.35, 0.4):
            patches, strays = ground_patches([sample])
            layout = Layout.of(patches, brief.lattice)
        expected, allowed = self.settings.faces_for(ground_points)
        with progress.stage("Building tiles", 0.4, 0.97):
            if allowed < 3 * len(layout.faces):
                terrain = build_terrain([sample], replace(self.settings, faces=allowed), self.regions)
                notes.append(_SAMPLED)
            else:
                del sample, patches
                terrain = self._tiles(layout, brief.lattice, needs, expected, allowed)
                terrain = replace(terrain, ground_points=ground_points, notes=tuple(strays))
                notes += shortfalls(terrain, self.settings, self.regions, int(0.97 * allowed))
        with progress.stage("Draping colours", 0.97, 1):
            picture = drape([(coloured.positions, coloured.colours)], terrain.vertices) if coloured else None  # type: ignore[list-item]
        return replace(terrain, ground_points=ground_points, picture=picture, notes=(*notes, *terrain.notes))

    def _brief(self, tile_points: int) -> tuple[Brief, PointCloud | None]:
        sample, count = self.spill.take_sample(), self.spill.count
        context = max(_FILTER_CONTEXT * self.spill.has_raw_points, 1.5 * self.settings.smoothing)
        lattice = Lattice.of(sample.positions, count / tile_points, context)
        places = sample.positions[:: len(sample.positions) // 100_000 + 1, :2]
        low, high = np.quantile(places, [0.001, 0.999], axis=0)
        places = places[((places >= low) & (places <= high)).all(axis=1)]
        area = max(covered_area(places, low, high), 1e-6) if (high > low).all() else 1e-6
        face_width = np.sqrt(2 * area / min(self.settings.faces_for(count)[0], count))
        rim_cell = max(np.sqrt(area) / 400, 3 * np.sqrt(area / count), lattice.side / 1000)
        brief = Brief(lattice, self.cleaning, self.regions, _LAYOUT_POINTS / count, face_width, rim_cell)
        return brief, None if sample.colours is None else sample

    def _overview(self, brief: Brief) -> tuple[PointCloud, dict[Key, float], int, list[str]]:
        """A classified sample, each tile's need for faces, the number of ground points, and notes."""
        keys, found = sorted(self.spill.tiles), []
        calls = ((key, self.spill.points_of(key), brief) for key in keys)
        for key, overview in zip(keys, self.pool.map(overview_of, calls), strict=True):
            self.spill.keep_mask(key, overview.is_ground)
            found.append(replace(overview, is_ground=overview.is_ground[:0].copy()))
            progress.advance(len(found) / len(keys))
        positions = np.vstack([each.ground for each in found] + [each.others for each in found])
        is_ground = np.arange(len(positions)) < sum(len(each.ground) for each in found)
        notes, strays = [FILTERED] * self.spill.has_raw_points, sum(each.strays for each in found)
        return (
            PointCloud(
                positions,
                np.where(is_ground, GROUND, LOW_VEGETATION).astype(np.uint8),
                np.zeros(len(positions), bool),
            ),
            {key: each.need for key, each in zip(keys, found, strict=True)},
            sum(each.ground_points for each in found),
            notes + [STRAYS.format(strays)] * bool(strays),
        )

    def _tiles(
        self, layout: Layout, lattice: Lattice, needs: dict[Key, float], expected: int, allowed: int
    ) -> Terrain:
        """What one wave leaves of the budget goes to the next."""
        quilt, waiting, spent = Quilt(layout), layout.tiles(lattice), 0
        count = len(waiting)
        floor = 0.02 * sum(needs.values()) / len(layout.faces) + 1e-30
        shares = {key: needs.get(key, 0) + floor * len(faces) for key, faces in waiting.items()}
        shares = {key: share / total for total in [sum(shares.values())] for key, share in shares.items()}
        for wave in _WAVES:
            starts = {key: quilt.start_of(faces) for key, faces in waiting.items()}
            spare = max(allowed - spent - sum(len(each.faces) for each in starts.values()), 0)
            per_share = spare / max(sum(shares[key] for key in waiting), 1e-30)
            keys = [key for key in waiting if (key[0] % 2, key[1] % 2) == wave]
            # A tile's border costs its later neighbours faces.
            held = 8 * (len(keys) < len(waiting))
            calls = (
                (
                    starts[key],
                    self.spill.ground_of(key),
                    layout.fillers[lattice.is_within(key, layout.fillers, 2 * lattice.margin)],
                    layout.spacing,
                    DecimationTarget(
                        len(starts[key].faces) + max(int(more - held * more**0.5), 0),
                        self.settings.max_error,
                        self.regions,
                    ),
                    len(starts[key].faces) + shares[key] * expected,
                    self.settings.smoothing,
                    shares[key],
                )
                for key, more in ((key, shares[key] * per_share) for key in keys)
            )
            for key, piece in zip(keys, self.pool.map(piece_of, calls), strict=True):
                quilt.add(starts[key], piece)
                spent += len(piece.terrain.faces)
                del waiting[key]
                progress.advance(1 - len(waiting) / count)
        return quilt.whole()
