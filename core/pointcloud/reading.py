"""Reading scans and elevation models of any format, whole or a batch of points at a time.

Points arrive in survey metres: east, north and up in one projected system. Each file is known by its index
in the list of paths. A note is a remark for the user on what had to be assumed or left out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.conversion import Conversion
from ..formats.settings import ScanSettings, SurveyOrigin
from ..formats.source import NoPoints, Source
from ..formats.voids import is_void_point
from ..geometry.point_cloud import PointCloud, join_clouds
from ..runtime import progress
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError, about
from .degrees import nothing_kept_message, with_crop_in_metres
from .georeferencing import Georeferencer
from .selection import select_points
from .sources import open_source, read_errors

BATCH_POINTS = 1_000_000  # points
_UNCROPPED_BATCH = 50_000_000  # Where every point is kept, larger batches save joining them.
_MAX_POINTS_IN_MEMORY = 500_000_000
_MAX_COORDINATE = 1e9  # A larger one is damage, or stands for no data.
_SHORE_HEIGHT = 5.0  # metres; land beside the sea comes down to this somewhere

IndexedBatches = Iterator[tuple[int, PointCloud]]  # batches of points, each after the index of its file


def read_scans(paths: Sequence[Path], settings: ScanSettings) -> list[PointCloud]:
    """Return a cloud for each file that has any points to keep."""
    return list(ScanReader(paths, settings).clouds().values())


class ScanReader:
    """The reading of one job's files. Every header is checked at once, and points are read on demand.

    The points are converted to the system of `survey`, which is where a scene lies, or else to the first
    system that a file declares.
    """

    def __init__(
        self, paths: Sequence[Path], settings: ScanSettings, survey: SurveyOrigin | None = None
    ) -> None:
        self.paths = paths
        self.settings = settings
        self.crs: str | None = None  # WKT of the system that the points read so far are in
        self.height_units: dict[int, float] = {}  # metres in the unit of the heights of each file read so far
        self._settings_by_crs: dict[str | None, ScanSettings] = {}
        self._scene_crs = survey.crs if survey else None
        self._sources: dict[int, Source] = {}  # without the files that are known to be empty
        self._notes: dict[int, list[str]] = defaultdict(list)
        for index, path in enumerate(paths):
            with read_errors(path), self._skipping_if_empty(index):
                self._sources[index] = open_source(path, settings)
        self._check_not_all_empty()
        self._georeferencer = Georeferencer(paths, self._sources, settings, survey)

    @property
    def count(self) -> int:
        """The number of points in the files, before any are left out. For text, it is an estimate."""
        return sum(source.count for source in self._sources.values())

    @property
    def notes(self) -> list[str]:
        """The notes so far, each after its file's name."""
        return [f"{self.paths[index].name}: {note}" for index, notes in self._notes.items() for note in notes]

    def batches(self, size: int = BATCH_POINTS) -> IndexedBatches:
        """Yield batches of the points within the crop and the classes, unthinned and with their outliers."""
        has_points = False
        for index, batch in self._without_blank_tiles(self._all_batches(size)):
            batch = batch.where(select_points(batch, self._in_metres(batch.crs, batch.positions)))
            if len(batch.positions):
                has_points = True
                yield index, batch
        self._check_not_all_empty()
        if not has_points:
            with about(*self.paths):
                raise RidgeliftError(nothing_kept_message(self.settings, self.crs))

    def _in_metres(self, crs: str | None, positions: Floats) -> ScanSettings:
        """Return the settings with their crop in survey metres, given some points and their system."""
        if crs not in self._settings_by_crs and len(positions):
            self._settings_by_crs[crs] = with_crop_in_metres(self.settings, crs, positions)
        return self._settings_by_crs.get(crs, self.settings)

    def clouds(self) -> dict[int, PointCloud]:
        """Return each file's cleaned points by its index, except for files with no point to keep."""
        is_uncropped = not (self.settings.crop or self.settings.classes)
        is_read_coarsely = self.settings.spacing and all(source.query for source in self._sources.values())
        if is_uncropped and not is_read_coarsely:
            self._check_fits_memory(self.count)
        batches = []
        count = 0
        for index, batch in self.batches(_UNCROPPED_BATCH if is_uncropped else BATCH_POINTS):
            batches.append((index, batch))
            count += len(batch.positions)
            self._check_fits_memory(count)
        return self.gathered(batches)

    def gathered(self, batches: list[tuple[int, PointCloud]]) -> dict[int, PointCloud]:
        """Return the batches joined by file, thinned and without outliers. The first cloud has the notes."""
        clouds: dict[int, PointCloud] = {}
        for index in sorted({index for index, _ in batches}):
            cloud = join_clouds([batch for file_index, batch in batches if file_index == index])
            if self.settings.spacing or self.settings.outliers:
                from .cleaning import clean  # Only this needs numba.

                with progress.stage("Cleaning", 1, 1):
                    cloud = cloud.where(clean(cloud.positions, cloud.classes, self.settings))
            clouds[index] = replace(cloud, notes=() if clouds else tuple(self.notes))
        return clouds

    def _without_blank_tiles(self, batches: IndexedBatches) -> IndexedBatches:
        """Yield the batches, less any whose heights are all 0 while the other files stay far above the sea.

        Such batches are held back to the end, unless an earlier one has already come down to a shore.
        """
        if len(self.paths) == 1 or self.settings.keep_heights:
            yield from batches
            return
        held_back = []
        lowest = np.inf
        for index, batch in batches:
            if lowest > _SHORE_HEIGHT:
                heights = batch.positions[:, 2]
                if not heights.any():
                    held_back.append((index, batch))
                    continue
                lowest = min(lowest, heights.min())
            yield index, batch
        if _SHORE_HEIGHT < lowest < np.inf:
            for index in dict(held_back):
                self._notes[index].append("its heights of 0 are far below the other tiles, and are left out")
        else:
            yield from held_back

    def _all_batches(self, size: int) -> IndexedBatches:
        """Yield every file's points in survey metres, and report the progress."""
        total = self.count
        done = 0
        # A file that has lost its system comes last, so that it can take that of its neighbours.
        for index in sorted(self._sources, key=lambda index: self._sources[index].declared.is_blank):
            path = self.paths[index]
            batch_fraction = min(size, self._sources[index].count) / total
            batches = self._converted_batches(index, size)
            while True:
                # The stage and the error handlers must not stay open while the caller has a batch.
                stage = progress.stage(f"Reading {path.name}", done / total, done / total + batch_fraction)
                batch = None
                with stage, read_errors(path), self._skipping_if_empty(index):
                    batch = next(batches, None)
                if batch is None:
                    break
                done = min(done + len(batch.positions), total)
                yield index, batch

    def _converted_batches(self, index: int, size: int) -> Iterator[PointCloud]:
        """Yield one file's points in survey metres, less those with unusable coordinates or void heights.

        At the end, this adds the file's notes, and sets `crs` if no earlier file has.
        """
        source = self._sources[index]
        conversion = None
        batches = source.batches(size)
        # A file with a spatial index has a `query`, which reads only a box, at a given spacing.
        if source.query and source.bounds is not None and (self.settings.crop or self.settings.spacing):
            conversion = self._conversion_for(index, source.bounds)
            spacing_in_file = self.settings.spacing / conversion.metres_per_unit[0]
            batches = source.query(self._box_to_read(conversion, source.bounds), spacing_in_file)
        read_count = usable_count = withheld_count = 0
        for batch in batches:
            read_count += len(batch.positions)
            batch = _with_finite_positions(batch)
            if source.may_list_voids and not self.settings.keep_heights:
                batch = batch.where(~is_void_point(batch.positions[:, 2]))
            if not len(batch.positions):
                continue
            conversion = conversion or self._conversion_for(index, batch.positions)
            conversion.apply(batch.positions)  # in place
            if conversion.target_crs is not conversion.source_crs:
                batch = _with_finite_positions(batch)
            usable_count += len(batch.positions)
            withheld_count += np.count_nonzero(batch.withheld)
            yield replace(batch, crs=conversion.target_wkt)
        if not conversion:
            raise NoPoints
        if read_count and not usable_count:
            raise RidgeliftError("none of its points has a usable place")

        notes = self._notes[index]
        notes += [*conversion.notes, *source.notes]
        if lost_count := read_count - usable_count:
            notes.append(f"{lost_count:,} points have no usable coordinates, and are left out")
        if withheld_count:
            notes.append(f"{withheld_count:,} withheld points are neither drawn nor used")
        self.crs = self.crs or conversion.target_wkt

    def _conversion_for(self, index: int, positions: Floats) -> Conversion:
        """Return a file's conversion to survey metres, given some of its points, and keep its height unit."""
        conversion, notes = self._georeferencer.conversion_for(index, positions, self.crs or self._scene_crs)
        for note in notes:
            self._notes[index].append(note)
        self.height_units[index] = float(conversion.metres_per_unit[2])
        return conversion

    def _box_to_read(self, conversion: Conversion, file_bounds: Floats) -> Floats:
        """Return the lowest and highest X and Y, in a file's coordinates, that the crop may keep."""
        box = None
        if self.settings.crop:
            in_survey = file_bounds.astype(float)
            conversion.apply(in_survey)
            corners = np.vstack(self._in_metres(conversion.target_wkt, in_survey).outlines)
            box = conversion.box_in_file(np.array([corners.min(axis=0), corners.max(axis=0)]))
        return file_bounds[:, :2] if box is None else box

    @contextmanager
    def _skipping_if_empty(self, index: int) -> Iterator[None]:
        """Drop a file from the job, with a note, if it turns out to have no points."""
        try:
            yield
        except NoPoints:
            self._sources.pop(index, None)
            self._notes[index].append("it has no points, and is passed over")

    def _check_not_all_empty(self) -> None:
        if not self._sources:
            with about(*self.paths):
                raise NoPoints

    def _check_fits_memory(self, count: int) -> None:
        if count > _MAX_POINTS_IN_MEMORY:
            with about(*self.paths):
                raise RidgeliftError(
                    f"there are {count:,} points, and the limit is {_MAX_POINTS_IN_MEMORY:,} at once;"
                    " crop them, or build a terrain straight from the files"
                )


def _with_finite_positions(cloud: PointCloud) -> PointCloud:
    """Return the cloud without the points that have a coordinate which is NaN, infinite or absurdly large."""
    if cloud.positions.min(initial=0) > -_MAX_COORDINATE and cloud.positions.max(initial=0) < _MAX_COORDINATE:
        return cloud
    return cloud.where((np.abs(cloud.positions) < _MAX_COORDINATE).all(axis=1))
