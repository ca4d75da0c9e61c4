"""A scan written again with its ground classified: what `ridgelift ground` does."""

import copy
from pathlib import Path

import laspy
import numpy as np
import pyproj

from ..formats import las
from ..formats.crs import unit_of
from ..formats.settings import FileSettings, ScanSettings
from ..formats.source import COLOURS
from ..geometry.point_cloud import GROUND, PointCloud, bounds_of
from ..runtime import progress
from ..runtime.arrays import Integers
from ..runtime.errors import RidgeliftError
from ..runtime.files import replacing
from .classification import classes_of
from .reading import Reading


def write_ground(path: Path, output: Path, settings: FileSettings) -> tuple[str, tuple[str, ...]]:
    reading = Reading([path], ScanSettings(**vars(settings)))
    with progress.stage("", 0, 0.25):
        (cloud,) = reading.clouds().values()
    with progress.stage("Finding the ground", 0.25, 0.8):
        classes = classes_of(cloud)
    with progress.stage(f"Writing {output.name}", 0.8, 1), replacing(output) as draft:
        with path.open("rb") as file:
            is_las = file.read(4) == b"LASF"
        if is_las and len(classes) != reading.count:
            raise RidgeliftError(f"{path}: some of its points have no usable coordinates")
        if is_las:
            _copy(path, draft, classes)
        else:
            _write_new(cloud, draft, classes)
    return f"{np.count_nonzero(classes == GROUND):,} of {len(classes):,} points are ground", cloud.notes


def _copy(path: Path, output: Path, classes: Integers) -> None:
    """Every other field and record stays as it was. A COPC's index would not, so it is dropped."""
    with las.opened(path, laspy.DecompressionSelection.all()) as reader:
        reader.read_evlrs()
        header, done = reader.header, 0
        for records in filter(None, (header.vlrs, header.evlrs)):
            records[:] = [each for each in records if each.user_id != "copc"]
        written = copy.deepcopy(header)
        written.version = max(written.version, laspy.header.Version(1, 1))
        with laspy.open(output, "w", header=written, do_compress=output.suffix.lower() == ".laz") as writer:
            for points in las.records(reader, len(classes)):
                points.classification = classes[done : (done := done + len(points))]
                writer.write_points(points)
            if header.evlrs:
                writer.write_evlrs(header.evlrs)


def _write_new(cloud: PointCloud, output: Path, classes: Integers) -> None:
    positions = cloud.positions / unit_of(cloud.crs)
    low, high = bounds_of(positions)
    header = laspy.LasHeader(version="1.4", point_format=6 if cloud.colours is None else 7)
    header.offsets, header.scales = (
        np.floor(low),
        np.maximum(10 ** np.ceil(np.log10((high - low + 1) / 2e9)), 1e-4),
    )
    if cloud.crs:
        header.add_crs(pyproj.CRS.from_wkt(cloud.crs).to_2d())
    data = laspy.LasData(header)
    data.x, data.y, data.z = positions.T
    data.classification = classes
    if cloud.intensity is not None:
        data.intensity = cloud.intensity
    for name, channel in () if cloud.colours is None else zip(COLOURS, cloud.colours.T, strict=True):
        data[name] = channel.astype(np.uint16) * 257
    data.write(output)
