"""Reading any scan into metres in one system: whole, or a batch at a time."""

import importlib
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..formats.crs import Placement, height_unit, is_same_system, parsed, states_heights, unit_of
from ..formats.prj import with_prj
from ..formats.settings import READERS, SAME_SITE, SUFFIXES, ScanSettings, SurveyOrigin
from ..formats.source import Declared, NoPoints, Source
from ..formats.up_axis import check_upright
from ..formats.voids import is_void_point
from ..geometry.point_cloud import PointCloud, join_clouds
from ..runtime import progress
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError, about
from .selection import selected

MOST_IN_MEMORY = 500_000_000
BATCH = 1_000_000
_FARTHEST = 1e9  # metres
_SITE_SAMPLE = 1000
_SHORE_HEIGHT = 5.0  # metres; land beside the sea comes down to this somewhere


@dataclass
class Reading:
    """The files of one job. They land in the system of `survey`, or else in the first that one declares."""

    paths: Sequence[Path]
    settings: ScanSettings
    survey: SurveyOrigin | None = None
    crs: str | None = field(init=False)  # WKT of the system that the points read so far are in
    sources: dict[int, Source] = field(init=False)  # by the file's number, without the empty files

    def __post_init__(self) -> None:
        """Check every header before any points are read."""
        self.crs = None
        self.sources = {}
        self.height_units: dict[int, float] = {}  # metres in the unit of each file that has been read
        self._notes: dict[int, list[str]] = defaultdict(list)
        self._sites: list[tuple[Declared, Floats]] = []  # the frame and middle of each file that is placed
        for number, path in enumerate(self.paths):
            with _causes_named(path), self._unless_empty(number):
                self.sources[number] = _source_of(path, self.settings)
        self._check_some(bool(self.sources))

    @property
    def count(self) -> int:
        return sum(source.count for source in self.sources.values())

    @property
    def _target(self) -> str | None:
        return self.crs or (self.survey.crs if self.survey else None)

    @property
    def notes(self) -> list[str]:
        """Return what had to be assumed or left out so far, each with its file's name."""
        return [f"{self.paths[number].name}: {note}" for number, own in self._notes.items() for note in own]

    def batches(self, size: int = BATCH) -> Iterator[tuple[int, PointCloud]]:
        """Yield points with their file's number. They are cropped and chosen by class, but not cleaned."""
        kept = 0
        for number, batch in self._without_blank_tiles(self._all_batches(size)):
            batch = batch.where(selected(batch, self.settings))
            kept += len(batch.positions)
            if len(batch.positions):
                yield number, batch
        self._check_some(bool(self.sources))
        if not kept:
            with about(*self.paths):
                raise RidgeliftError(
                    "no point is within the crop, which is in survey metres, and the classes"
                )

    def _without_blank_tiles(
        self, batches: Iterator[tuple[int, PointCloud]]
    ) -> Iterator[tuple[int, PointCloud]]:
        """Yield the batches, less any tile of zeros that cannot be the sea because no other comes near it."""
        zero_tiles, lowest = [], np.inf
        for number, batch in batches:
            heights = batch.positions[:, 2]
            if len(self.paths) == 1 or self.settings.keep_heights:
                yield number, batch
            elif lowest > _SHORE_HEIGHT and not heights.any():
                zero_tiles.append((number, batch))
            else:
                lowest = min(lowest, heights.min()) if lowest > _SHORE_HEIGHT else lowest
                yield number, batch
        if _SHORE_HEIGHT < lowest < np.inf:
            for number in dict(zero_tiles):
                self._notes[number].append("its heights of 0 are far below the other tiles, and are left out")
        else:
            yield from zero_tiles

    def _all_batches(self, size: int) -> Iterator[tuple[int, PointCloud]]:
        done, total = 0, self.count
        # A file that has lost its system comes last, so that it can take that of its neighbours.
        for number, source in sorted(self.sources.items(), key=lambda item: item[1].declared.is_blank):
            path, batches = self.paths[number], self._placed(number, size)
            while True:
                share, batch = min(size, source.count) / total, None
                reading = progress.stage(f"Reading {path.name}", done / total, done / total + share)
                with reading, _causes_named(path), self._unless_empty(number):
                    batch = next(batches, None)
                if batch is None:
                    break
                done = min(done + len(batch.positions), total)
                yield number, batch

    def clouds(self) -> dict[int, PointCloud]:
        """Return each file's points by its number, except for files with no point to keep."""
        is_whole = not (self.settings.crop or self.settings.classes)
        is_thinned = self.settings.spacing and all(source.part for source in self.sources.values())
        if is_whole and not is_thinned:
            self._check_room(self.count)
        found, count = [], 0
        for number, batch in self.batches(50_000_000 if is_whole else BATCH):
            found.append((number, batch))
            self._check_room(count := count + len(batch.positions))
        return self.gathered(found)

    def gathered(self, batches: list[tuple[int, PointCloud]]) -> dict[int, PointCloud]:
        """Return the batches joined by file and cleaned. The first cloud carries the notes."""
        clouds: dict[int, PointCloud] = {}
        for number in sorted({number for number, _ in batches}):
            cloud = join_clouds([batch for own, batch in batches if own == number])
            if self.settings.spacing or self.settings.outliers:
                from .cleaning import clean  # Only this needs numba.

                with progress.stage("Cleaning", 1, 1):
                    cloud = cloud.where(clean(cloud.positions, cloud.classes, self.settings))
            clouds[number] = replace(cloud, notes=() if clouds else tuple(self.notes))
        return clouds

    @contextmanager
    def _unless_empty(self, number: int) -> Iterator[None]:
        """Pass over a file that turns out to have no points."""
        try:
            yield
        except NoPoints:
            self.sources.pop(number, None)
            self._notes[number].append("it has no points, and is passed over")

    def _check_some(self, has_points: bool) -> None:
        if not has_points:
            with about(*self.paths):
                raise NoPoints

    def _check_room(self, count: int) -> None:
        if count > MOST_IN_MEMORY:
            with about(*self.paths):
                raise RidgeliftError(
                    f"there are {count:,} points, and the limit is {MOST_IN_MEMORY:,} at once;"
                    " crop them, or build a terrain straight from the files"
                )

    def _placed(self, number: int, size: int) -> Iterator[PointCloud]:
        """Yield a file's points in survey metres."""
        source, settings, placement = self.sources[number], self.settings, None
        batches, (read, lost, withheld) = source.batches(size), (0, 0, 0)
        if source.part is not None and source.bounds is not None and (settings.crop or settings.spacing):
            placement = self._placement(number, source.bounds)
            box = None
            if settings.crop:
                corners = np.vstack(settings.outlines)
                box = placement.box_in_file(np.array([corners.min(axis=0), corners.max(axis=0)]))
            box = source.bounds[:, :2] if box is None else box
            batches = source.part(box, settings.spacing / placement.metres_per_unit[0])
        for batch in batches:
            read += len(batch.positions)
            lost, batch = lost + len(batch.positions), _finite(batch)
            if source.may_list_voids and not settings.keep_heights:
                batch = batch.where(~is_void_point(batch.positions[:, 2]))
            if len(batch.positions):
                placement = placement or self._placement(number, batch.positions)
                placement.move(batch.positions)
                batch = batch if placement.target is placement.source else _finite(batch)
                lost, withheld = lost - len(batch.positions), withheld + np.count_nonzero(batch.withheld)
                yield replace(batch, crs=placement.wkt)
        if not placement:
            raise NoPoints
        if 0 < read == lost:
            raise RidgeliftError("none of its points has a usable place")
        notes = self._notes[number]
        notes += [*placement.notes, *source.notes]
        notes += [f"{lost:,} points have no usable coordinates, and are left out"] * bool(lost)
        notes += [f"{withheld:,} withheld points are neither drawn nor used"] * bool(withheld)
        self.crs = self.crs or placement.wkt

    def _placement(self, number: int, positions: Floats) -> Placement:
        """Return a file's placement, given some of its points."""
        source, settings = self.sources[number], self.settings
        declared = source.declared
        if declared.is_blank and not settings.crs.strip() and settings.units == "AUTO":
            declared = self._frame_of_neighbours(declared, positions)
        if declared != source.declared:
            self._notes[number].append("it names no coordinate system, so that of its neighbours is used")
        if not states_heights(declared) and (stating := self._tile_that_states_heights(number)):
            declared = replace(declared, vertical=height_unit(stating, ScanSettings()))
            self._notes[number].append("it names no unit for its heights, so that of its neighbours is used")
        placement = Placement.of(declared, positions, settings, self._target)
        self.height_units[number] = float(placement.metres_per_unit[2])
        if settings.up == "AUTO" and not placement.source and source.may_have_y_up:
            check_upright(positions)
        if not declared.is_blank and any(each.declared.is_blank for each in self.sources.values()):
            self._sites.append((declared, _middle_of(positions, placement)))
        return placement

    def _tile_that_states_heights(self, number: int) -> Declared | None:
        """Return the frame of another tile in the same format and system, if one has unusual heights."""
        suffix, system = self.paths[number].suffix, self.sources[number].declared.crs
        for declared in self._unusual_frames.get(suffix, ()):
            if is_same_system(declared.crs, system):
                return declared
        return None

    @cached_property
    def _unusual_frames(self) -> dict[str, set[Declared]]:
        """Return, for each file ending, the frames whose heights are not in the unit of their X and Y."""
        frames = {(self.paths[number].suffix, each.declared) for number, each in self.sources.items()}
        found: dict[str, set[Declared]] = defaultdict(set)
        for suffix, declared in frames if len(frames) > 1 else ():
            if states_heights(declared) and height_unit(declared, ScanSettings()) != unit_of(
                parsed(declared.crs)
            ):
                found[suffix].add(declared)
        return found

    def _frame_of_neighbours(self, blank: Declared, positions: Floats) -> Declared:
        """Return the frame of another file, or of the scene, in which these points land beside it."""
        sites = self._sites.copy()
        if self.survey and self.survey.crs:
            sites.append(
                (Declared(self.survey.crs, vertical=self.survey.height_unit), np.array(self.survey.origin))
            )
        for declared, site in sites:
            for candidate in (replace(declared, vertical=blank.vertical or declared.vertical), blank):
                with suppress(RidgeliftError):
                    placement = Placement.of(candidate, positions, self.settings, self._target)
                    if np.hypot(*(_middle_of(positions, placement) - site)[:2]) < SAME_SITE:
                        return candidate
        if self._sites:
            raise RidgeliftError(
                "it names no coordinate system, and in that of the other files it lies far from them;"
                " set System or Units"
            )
        return blank


def read_scans(paths: Sequence[Path], settings: ScanSettings) -> list[PointCloud]:
    """Return the points of each file that has any to keep."""
    return list(Reading(paths, settings).clouds().values())


def _middle_of(positions: Floats, placement: Placement) -> Floats:
    """Return the median of some of a file's points, in survey metres."""
    sample = positions[:: len(positions) // _SITE_SAMPLE + 1].copy()
    placement.move(sample)
    return np.median(sample, axis=0)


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
        reader = "dem"
    if not reader:
        raise RidgeliftError(f"it is not a kind of file that can be read: {' '.join(SUFFIXES)}")
    source: Source = importlib.import_module(f"..formats.{reader}", __package__).source_of(path, settings)
    return replace(source, declared=with_prj(source.declared, path))
