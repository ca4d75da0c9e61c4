"""Writing a scan as LAS or LAZ with its ground classified, for `ridgelift ground`."""

import copy
from pathlib import Path

import laspy
import numpy as np
import pyproj

from ..formats import las
from ..formats.crs import horizontal_axis_unit
from ..formats.settings import FileSettings, ScanSettings
from ..formats.source import COLOR_CHANNELS
from ..geometry.point_cloud import GROUND, PointCloud, bounds_of
from ..runtime import progress
from ..runtime.arrays import Integers
from ..runtime.errors import RidgeliftError
from ..runtime.files import replacing
from .classification import classify_ground
from .reading import ScanReader

_OLDEST_WRITABLE_VERSION = laspy.header.Version(1, 1)
_POINT_FORMAT = 6
_POINT_FORMAT_WITH_COLOR = 7
_FINEST_SCALE = 1e-4  # LAS stores a coordinate as a 32-bit integer, which is multiplied by a scale.
_MAX_STORED_INTEGER = 2e9
_EIGHT_TO_SIXTEEN_BITS = 257  # 255 becomes 65535.


def write_ground(path: Path, output: Path, settings: FileSettings) -> tuple[str, tuple[str, ...]]:
    """Write a scan's points with new classes, and return a line that counts the ground, and any notes."""
    reading = ScanReader([path], ScanSettings(**vars(settings)))
    with progress.stage("", 0, 0.25):
        (cloud,) = reading.clouds().values()
    with progress.stage("Finding the ground", 0.25, 0.8):
        classes = classify_ground(cloud)
    with progress.stage(f"Writing {output.name}", 0.8, 1), replacing(output) as draft:
        with path.open("rb") as file:
            is_las = file.read(len(las.SIGNATURE)) == las.SIGNATURE
        if is_las and len(classes) != reading.count:
            raise RidgeliftError(f"{path}: some of its points have no usable coordinates")
        if is_las:
            _copy_las(path, draft, classes)
        else:
            _write_new_las(cloud, draft, classes)
    return f"{np.count_nonzero(classes == GROUND):,} of {len(classes):,} points are ground", cloud.notes


def _copy_las(path: Path, output: Path, classes: Integers) -> None:
    """Copy a LAS or LAZ file with only its classes changed. A COPC index would be wrong, and is dropped."""
    with las.open_reader(path, laspy.DecompressionSelection.all()) as reader:
        reader.read_evlrs()
        header = reader.header
        for records in filter(None, (header.vlrs, header.evlrs)):
            records[:] = [record for record in records if record.user_id != "copc"]
        new_header = copy.deepcopy(header)
        new_header.version = max(new_header.version, _OLDEST_WRITABLE_VERSION)
        is_laz = output.suffix.lower() == ".laz"
        with laspy.open(output, "w", header=new_header, do_compress=is_laz) as writer:
            done = 0
            for points in las.read_records(reader, len(classes)):
                points.classification = classes[done : done + len(points)]
                writer.write_points(points)
                done += len(points)
            if header.evlrs:
                writer.write_evlrs(header.evlrs)


def _write_new_las(cloud: PointCloud, output: Path, classes: Integers) -> None:
    """Write a cloud that came from another format as LAS 1.4, in the horizontal unit of its system."""
    positions = cloud.positions / horizontal_axis_unit(cloud.crs)
    low, high = bounds_of(positions)
    point_format = _POINT_FORMAT if cloud.colors is None else _POINT_FORMAT_WITH_COLOR
    header = laspy.LasHeader(version="1.4", point_format=point_format)
    header.offsets = np.floor(low)
    least_scales = (high - low + 1) / _MAX_STORED_INTEGER
    header.scales = np.maximum(10 ** np.ceil(np.log10(least_scales)), _FINEST_SCALE)  # powers of ten
    if cloud.crs:
        header.add_crs(pyproj.CRS.from_wkt(cloud.crs).to_2d())
    data = laspy.LasData(header)
    data.x, data.y, data.z = positions.T
    data.classification = classes
    if cloud.intensity is not None:
        data.intensity = cloud.intensity
    if cloud.colors is not None:
        for name, channel in zip(COLOR_CHANNELS, cloud.colors.T, strict=True):
            data[name] = channel.astype(np.uint16) * _EIGHT_TO_SIXTEEN_BITS
    data.write(output)
