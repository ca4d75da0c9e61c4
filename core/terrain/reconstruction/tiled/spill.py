"""A survey on disk: first as it was read, and then by tile."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ....geometry.point_cloud import PointCloud, join_clouds, rows_where
from ....pointcloud.unclassified import UnclassifiedArea
from ....runtime import progress
from ....runtime.arrays import Floats, Integers, Records
from ..height_field.ground_points import RAW, count_land, is_raw, kinds_of, mark_raw, unclassified_area
from .pools import Pool
from .tile_grid import Key, Lattice

_POINT = np.dtype([("offset", "f4", 3), ("kind", "u1")])
_SAMPLE = 1_500_000


@dataclass(frozen=True)
class Packed:
    """Points as float32 offsets, which is how they are stored and sent."""

    anchor: Floats
    records: Records

    @classmethod
    def of(cls, positions: Floats, kinds: Integers, anchor: Floats) -> "Packed":
        records = np.empty(len(kinds), _POINT)
        for axis in range(3):
            np.subtract(positions[:, axis], anchor[axis], out=records["offset"][:, axis], casting="same_kind")
        records["kind"] = kinds
        return cls(anchor, records)

    @property
    def positions(self) -> Floats:
        positions = np.empty((len(self.records), 3))
        for axis in range(3):
            np.add(self.records["offset"][:, axis], self.anchor[axis], out=positions[:, axis], dtype=float)
        return positions

    @property
    def kinds(self) -> Integers:
        return np.ascontiguousarray(self.records["kind"])


class Spill:
    def __init__(self, folder: Path) -> None:
        self.folder, self.count = folder, 0
        self.tiles: Counter[Key] = Counter()
        self._batches: list[tuple[int, Floats]] = []  # each one's file and anchor
        self._ground: Counter[int] = Counter()
        self._points: Counter[int] = Counter()
        self._sample: list[PointCloud] = []
        self._unclassified: UnclassifiedArea | None = None
        self._stride, self._random = 1, np.random.default_rng(0)

    def add(self, file: int, cloud: PointCloud) -> None:
        self._ground[file] += count_land(cloud)
        self._points[file] += len(cloud.classes)
        usable = cloud.usable()
        if not len(positions := rows_where(usable, cloud.positions)):
            return
        anchor = np.floor(np.median(positions[:: len(positions) // 1000 + 1], axis=0))
        packed = Packed.of(positions, rows_where(usable, kinds_of(cloud, False)), anchor)
        self._path(len(self._batches)).write_bytes(packed.records.data)
        self._batches.append((file, anchor))
        self.count += len(positions)
        if self.count > 2 * _SAMPLE * self._stride:
            self._sample = [self._some_of(each, 2) for each in self._sample]
            self._stride *= 2
        self._sample.append(self._some_of(cloud, self._stride))

    def _some_of(self, cloud: PointCloud, stride: int) -> PointCloud:
        """By chance, since every nth point of a raster or a scan line falls in stripes."""
        return cloud.where(
            (self._random.integers(0, stride, len(cloud.classes), np.uint16) == 0) & cloud.usable()
        )

    def take_sample(self) -> PointCloud:
        """Return the sample, which also tells what part of the survey was never classified."""
        sample, self._sample = join_clouds(self._sample), []
        self._unclassified = unclassified_area(sample.positions, kinds_of(sample, False))
        return sample

    @property
    def has_raw_points(self) -> bool:
        return bool(self._unclassified) or any(map(self._is_raw, self._points))

    def sort(self, lattice: Lattice, pool: Pool) -> None:
        self._lattice = lattice
        for number, parts in enumerate(pool.map(self._split, ((at,) for at in range(len(self._batches))))):
            for key, records in parts:
                with self._path(key).open("ab") as file:
                    file.write(records.data)
                self.tiles[key] += len(records)
            progress.advance((number + 1) / len(self._batches))

    def points_of(self, key: Key) -> Packed:
        records = np.fromfile(self._path(key), _POINT) if key in self.tiles else np.empty(0, _POINT)
        return Packed(self._anchor_of(key), records)

    def keep_mask(self, key: Key, bits: Integers) -> None:
        self._path((key, "ground")).write_bytes(bits.data)

    def ground_of(self, key: Key) -> Packed:
        packed = self.points_of(key)
        if not len(packed.records):
            return packed
        is_ground = np.unpackbits(
            np.fromfile(self._path((key, "ground")), np.uint8), count=len(packed.records)
        )
        return Packed(packed.anchor, _rows(packed.records, np.flatnonzero(is_ground)))

    def _split(self, number: int) -> list[tuple[Key, Records]]:
        file, anchor = self._batches[number]
        packed, parts = Packed(anchor, np.fromfile(self._path(number), _POINT)), []
        self._path(number).unlink()
        if self._is_raw(file):
            packed.records["kind"] = RAW
        positions = packed.positions
        mark_raw(positions, packed.records["kind"], self._unclassified)
        for key, rows in self._lattice.groups(positions):
            records = _rows(packed.records, rows)
            for axis, shift in enumerate((anchor - self._anchor_of(key)).tolist()):
                records["offset"][:, axis] += shift
            parts.append((key, records))
        return parts

    def _anchor_of(self, key: Key) -> Floats:
        return np.append(
            np.floor(self._lattice.corner_of(key) + self._lattice.side / 2), self._batches[0][1][2]
        )

    def _is_raw(self, file: int) -> bool:
        return is_raw(self._ground[file], self._points[file])

    def _path(self, name: object) -> Path:
        return self.folder / str(name)


def _rows(records: Records, rows: Integers) -> Records:
    """numpy copies named fields one at a time, and plain bytes ten times faster."""
    return records.view(f"V{_POINT.itemsize}").take(rows).view(_POINT)
