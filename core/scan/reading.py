"""Reading any scan into metres in one system: whole, or a batch at a time."""

import importlib
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .. import progress
from ..errors import RidgeliftError, about
from ..files import open_text
from .cloud import PointCloud, joined
from .crs import Placement
from .selection import selected
from .settings import READERS, SUFFIXES, ScanSettings
from .source import Source

MOST_IN_MEMORY = 500_000_000
BATCH = 1_000_000
_FARTHEST = 1e9  # metres


@dataclass
class Reading:
    """The files of one job. They land in `crs` (WKT), or else in the first system that one declares."""

    paths: Sequence[Path]
    settings: ScanSettings
    crs: str | None = None
    sources: list[Source] = field(init=False)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Every header is checked before any points are read."""
        self.sources = []
        for path in self.paths:
            with _causes_named(path):
                self.sources.append(_source_of(path, self.settings))

    @property
    def count(self) -> int:
        return sum(source.count for source in self.sources)

    def batches(self, size: int = BATCH) -> Iterator[tuple[int, PointCloud]]:
        """Each with its file's number. They are cropped and chosen by class, but not yet cleaned."""
        done, kept = 0, 0
        for number, path in enumerate(self.paths):
            batches = self._placed(number, size)
            while True:
                share = min(size, self.sources[number].count) / self.count
                reading = progress.stage(f"Reading {path.name}", done / self.count, done / self.count + share)
                with reading, _causes_named(path):
                    batch = next(batches, None)
                if batch is None:
                    break
                done = min(done + len(batch.positions), self.count)
                batch = batch.where(selected(batch, self.settings))
                kept += len(batch.positions)
                if len(batch.positions):
                    yield number, batch
        if not kept:
            with about(*self.paths):
                raise RidgeliftError(
                    "no point is within the crop, which is in survey metres, and the classes"
                )

    def clouds(self) -> dict[int, PointCloud]:
        """By each file's number, but for files with no point to keep."""
        is_whole = not (self.settings.crop or self.settings.classes)
        if is_whole and not (self.settings.spacing and all(source.part for source in self.sources)):
            self._check_room(self.count)
        found, count = [], 0
        for number, batch in self.batches(50_000_000 if is_whole else BATCH):
            found.append((number, batch))
            self._check_room(count := count + len(batch.positions))
        return self.gathered(found)

    def gathered(self, batches: list[tuple[int, PointCloud]]) -> dict[int, PointCloud]:
        clouds = {}
        for number in dict.fromkeys(number for number, _ in batches):
            cloud = joined([batch for own, batch in batches if own == number])
            if self.settings.spacing or self.settings.outliers:
                from .cleaning import clean  # Only this needs numba.

                with progress.stage("Cleaning", 1, 1):
                    cloud = cloud.where(clean(cloud.positions, cloud.classes, self.settings))
            prefix = f"{self.paths[number].name}: "
            clouds[number] = replace(cloud, notes=tuple(n for n in self.notes if n.startswith(prefix)))
        return clouds

    def _check_room(self, count: int) -> None:
        if count > MOST_IN_MEMORY:
            with about(*self.paths):
                raise RidgeliftError(
                    f"there are {count:,} points, and the limit is {MOST_IN_MEMORY:,} at once;"
                    " crop them, or build a terrain straight from the files"
                )

    def _placed(self, number: int, size: int) -> Iterator[PointCloud]:
        source, settings, placement = self.sources[number], self.settings, None
        batches, (read, lost, withheld) = source.batches(size), (0, 0, 0)
        if source.part is not None and source.bounds is not None and (settings.crop or settings.spacing):
            placement = Placement.of(source.declared, source.bounds, settings, self.crs)
            box = source.bounds[:, :2]
            if settings.crop:
                corners = np.vstack(settings.outlines)
                box = placement.box_in_file(np.array([corners.min(axis=0), corners.max(axis=0)]))
            batches = source.part(box, settings.spacing / placement.metres_per_unit[0])
        for batch in batches:
            read += len(batch.positions)
            lost, batch = lost + len(batch.positions), _finite(batch)
            if len(batch.positions):
                placement = placement or Placement.of(source.declared, batch.positions, settings, self.crs)
                placement.move(batch.positions)
                batch = batch if placement.target is placement.source else _finite(batch)
                lost, withheld = lost - len(batch.positions), withheld + np.count_nonzero(batch.withheld)
                yield replace(batch, crs=placement.wkt)
        if not placement or 0 < read == lost:
            raise RidgeliftError(
                "none of its points has a usable place" if read else "the file has no points"
            )
        notes = [*placement.notes, *source.notes]
        notes += [f"{lost:,} points have no usable coordinates, and are left out"] * bool(lost)
        notes += [f"{withheld:,} withheld points are neither drawn nor used"] * bool(withheld)
        self.notes += [f"{self.paths[number].name}: {note}" for note in notes]
        self.crs = self.crs or placement.wkt


def read_scans(paths: Sequence[Path], settings: ScanSettings, crs: str | None = None) -> list[PointCloud]:
    return list(Reading(paths, settings, crs).clouds().values())


def _finite(cloud: PointCloud) -> PointCloud:
    if cloud.positions.min(initial=0) > -_FARTHEST and cloud.positions.max(initial=0) < _FARTHEST:
        return cloud
    return cloud.where((np.abs(cloud.positions) < _FARTHEST).all(axis=1))


@contextmanager
def _causes_named(path: Path) -> Iterator[None]:
    with about(path):
        try:
            yield
        except OSError as error:
            raise RidgeliftError(error.strerror or str(error)) from error
        except (LookupError, ValueError, TypeError, RuntimeError, struct.error) as error:
            cause = " ".join(str(error).split())[:200]
            raise RidgeliftError(f"the file is truncated or damaged ({cause})") from error


def _source_of(path: Path, settings: ScanSettings) -> Source:
    with path.open("rb") as file:
        start = file.read(200)
    if not start:
        raise RidgeliftError("the file is empty")
    reader = next((name for name, suffixes in READERS.items() if path.suffix.lower() in suffixes), None)
    if start.startswith(b"LASF"):
        reader = "las"
    elif reader == "text" and b"ncols" in start.lower() and b"nrows" in start.lower():
        reader = "elevations"
    if not reader:
        raise RidgeliftError(f"it is not a kind of file that can be read: {' '.join(SUFFIXES)}")
    source: Source = importlib.import_module(f".{reader}", __package__).source_of(path, settings)
    if source.declared.crs is None and (beside := path.with_suffix(".prj")).is_file():
        with open_text(beside) as file:
            source = replace(source, declared=replace(source.declared, crs=file.read(100_000)))
    return source
