"""Spilling a survey's points to disk: first in batches as they are read, and then sorted into tiles.

A point's kind says whether it is ground, water or something else. RAW is the kind of points that were never
classified, and are left to the ground filter.

An anchor is a nearby position in whole metres, from which points are stored as offsets. A tile's key is its
column and row, and its margin is the band beyond its square in which it also has the points.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ....geometry.point_cloud import PointCloud, join_clouds, rows_where
from ....pointcloud.unclassified import UnclassifiedArea
from ....runtime import progress
from ....runtime.arrays import Floats, Integers, Records
from ..height_field.ground_points import RAW, count_land, is_raw, kinds_of, mark_raw, unclassified_area
from .pools import Pool
from .tile_grid import TileGrid, TileKey

# One point on disk. It is packed into 13 bytes, which an aligned `Struct` would not be.
_POINT = np.dtype([("offset", "f4", 3), ("kind", "u1")])
_SAMPLE_POINTS = 1_500_000  # Up to twice this many are kept in memory as a sample.
_ANCHOR_SAMPLES = 1000  # about how many points give a batch's median


@dataclass(frozen=True)
class PackedPoints:
    """Points as float32 offsets from an anchor, with their kinds, which is how they are stored and sent."""

    anchor: Floats
    records: Records

    @classmethod
    def of(cls, positions: Floats, kinds: Integers, anchor: Floats) -> Self:
        """Return the (n, 3) positions, packed. `kinds` are those of `ground_points.kinds_of`."""
        records = np.empty(len(kinds), _POINT)
        for axis in range(3):
            np.subtract(positions[:, axis], anchor[axis], out=records["offset"][:, axis], casting="same_kind")
        records["kind"] = kinds
        return cls(anchor, records)

    @property
    def positions(self) -> Floats:
        """The (n, 3) positions in survey metres, unpacked to float64."""
        positions = np.empty((len(self.records), 3))
        for axis in range(3):
            np.add(self.records["offset"][:, axis], self.anchor[axis], out=positions[:, axis], dtype=float)
        return positions

    @property
    def kinds(self) -> Integers:
        return np.ascontiguousarray(self.records["kind"])


class Spill:
    """A survey in a scratch folder.

    Call `add` for every batch, then `take_sample` and `sort`, and then read the tiles.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.count = 0
        self.tiles: Counter[TileKey] = Counter()  # the number of points in each
        self._batches: list[tuple[int, Floats]] = []  # each one's file and anchor
        # The numbers of ground points and of all points in each file.
        self._ground: Counter[int] = Counter()
        self._points: Counter[int] = Counter()
        self._sample: list[PointCloud] = []
        self._unclassified: UnclassifiedArea | None = None
        self._stride = 1
        self._random = np.random.default_rng(0)

    def add(self, file: int, cloud: PointCloud) -> None:
        """Write out a batch of points from the file with this number, and keep a sample of them."""
        self._ground[file] += count_land(cloud)
        self._points[file] += len(cloud.classes)
        usable = cloud.usable()
        if not len(positions := rows_where(usable, cloud.positions)):
            return
        anchor = np.floor(np.median(positions[:: len(positions) // _ANCHOR_SAMPLES + 1], axis=0))
        packed = PackedPoints.of(
            positions, rows_where(usable, kinds_of(cloud, is_unclassified=False)), anchor
        )
        self._path(len(self._batches)).write_bytes(packed.records.data)
        self._batches.append((file, anchor))
        self.count += len(positions)
        if self.count > 2 * _SAMPLE_POINTS * self._stride:
            self._sample = [self._subsample(part, 2) for part in self._sample]
            self._stride *= 2
        self._sample.append(self._subsample(cloud, self._stride))

    def _subsample(self, cloud: PointCloud, stride: int) -> PointCloud:
        """Return one in `stride` of the usable points.

        They are chosen at random, since every nth point of a raster or a scan line makes stripes.
        """
        is_chosen = self._random.integers(0, stride, len(cloud.classes), np.uint16) == 0
        return cloud.where(is_chosen & cloud.usable())

    def take_sample(self) -> PointCloud:
        """Return the sample and forget it, so this can be called only once.

        The part of the survey that was never classified is found from it, and kept for `sort`.
        """
        sample = join_clouds(self._sample)
        self._sample = []
        self._unclassified = unclassified_area(sample.positions, kinds_of(sample, is_unclassified=False))
        return sample

    @property
    def has_raw_points(self) -> bool:
        """Whether any part of the survey needs the ground filter."""
        return bool(self._unclassified) or any(map(self._is_raw, self._points))

    def sort(self, tile_grid: TileGrid, pool: Pool) -> None:
        """Move the points from their batches into one file for each tile."""
        self._tile_grid = tile_grid
        calls = ((number,) for number in range(len(self._batches)))
        for number, parts in enumerate(pool.map(self._split, calls)):
            for key, records in parts:
                with self._path(key).open("ab") as file:
                    file.write(records.data)
                self.tiles[key] += len(records)
            progress.advance((number + 1) / len(self._batches))

    def points_of(self, key: TileKey) -> PackedPoints:
        """Return a tile's points, with those of its margin."""
        records = np.fromfile(self._path(key), _POINT) if key in self.tiles else np.empty(0, _POINT)
        return PackedPoints(self._anchor_of(key), records)

    def save_ground_mask(self, key: TileKey, bits: Integers) -> None:
        """Store which of a tile's points are ground, as packed bits."""
        self._path((key, "ground")).write_bytes(bits.data)

    def ground_of(self, key: TileKey) -> PackedPoints:
        """Return the points of a tile that its stored mask marks as ground."""
        packed = self.points_of(key)
        if not len(packed.records):
            return packed
        is_ground = np.unpackbits(
            np.fromfile(self._path((key, "ground")), np.uint8), count=len(packed.records)
        )
        return PackedPoints(packed.anchor, _take_rows(packed.records, np.flatnonzero(is_ground)))

    def _split(self, number: int) -> list[tuple[TileKey, Records]]:
        """Return a batch's points by tile, as offsets from each tile's anchor, and delete its file."""
        file, anchor = self._batches[number]
        packed = PackedPoints(anchor, np.fromfile(self._path(number), _POINT))
        parts = []
        self._path(number).unlink()
        if self._is_raw(file):
            packed.records["kind"] = RAW
        positions = packed.positions
        # Unknown points in the unclassified part of the survey become RAW, in place.
        mark_raw(positions, packed.records["kind"], self._unclassified)
        for key, rows in self._tile_grid.groups(positions):
            records = _take_rows(packed.records, rows)
            for axis, shift in enumerate((anchor - self._anchor_of(key)).tolist()):
                records["offset"][:, axis] += shift
            parts.append((key, records))
        return parts

    def _anchor_of(self, key: TileKey) -> Floats:
        """Return the centre of a tile in whole metres, at the height of the first batch's anchor."""
        _, first_anchor = self._batches[0]
        return np.append(np.floor(self._tile_grid.corner_of(key) + self._tile_grid.side / 2), first_anchor[2])

    def _is_raw(self, file: int) -> bool:
        """Return whether a file has so few ground points that it cannot have been classified."""
        return is_raw(self._ground[file], self._points[file])

    def _path(self, name: object) -> Path:
        """Return the file for a batch's number, a tile's key, or (key, "ground") for a tile's ground mask."""
        return self.folder / str(name)


def _take_rows(records: Records, rows: Integers) -> Records:
    """Return these rows, copied as plain bytes, which is ten times faster than field by field."""
    return records.view(f"V{_POINT.itemsize}").take(rows).view(_POINT)
