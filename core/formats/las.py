"""Reading LAS files, their compressed form LAZ, and COPC, which is LAZ that is sorted into an octree.

A file has a header, then variable-length records (VLRs), then the points, and then any extended VLRs.
LAZ compresses the points in chunks, and lists the chunks in a table after them.
"""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import laspy
import lazrs
import numpy as np

from ..geometry.point_cloud import PointCloud
from ..runtime import progress
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from .geokeys import frame_of_header
from .settings import FileSettings
from .source import (
    COLOR_CHANNELS,
    ZERO_RUN,
    Source,
    check_count,
    eight_bit_colors,
    truncated_error,
    zero_filled_error,
)

SIGNATURE = b"LASF"
_HEADER_START = struct.Struct("<96xII")  # It ends with the offset of the points, and the number of VLRs.
_VLR_HEADER_BYTES = 54
_EXTENDED_VLR_HEADER_BYTES = 60
_POINTWISE_COMPRESSOR = b"\x01\x00"  # how the LASzip VLR begins in a file from LASzip 1
_CHUNK_TABLE_OFFSET = struct.Struct("<q")
_CHUNK_TABLE_HEADER = struct.Struct("<II")  # the version, and the number of chunks
_MIN_CHUNK_BYTES = 8

_BACKEND = laspy.LazBackend.LazrsParallel
_Field = laspy.DecompressionSelection
_FIELDS = _Field.base() | _Field.Z | _Field.CLASSIFICATION | _Field.FLAGS | _Field.INTENSITY | _Field.RGB
_RECORDS_PER_READ = 1_000_000  # enough for decompression to use every core
_RECORDS_PER_BLOCK = 20_000  # few enough to fit the processor's cache
_ZERO_PROBE_STRIDE = 16  # A run of zeros covers more records than this.
_COPC_POINTS_PER_STRIP = 20_000_000
_COPC_POINTS_PER_SQUARE_SPACING = 8  # the most that a query for a spacing is expected to return
_MIN_AREA = 1e-9  # It prevents a division by zero.


def source_of(path: Path, _settings: FileSettings) -> Source:
    """Return a LAS, LAZ or COPC file as a source of points, after checking it for damage.

    The source can also be queried by box if the file is COPC. Its points keep the file's own units.
    """
    file_size = path.stat().st_size
    _check_header_start(path, file_size)
    with open_reader(path) as reader:
        header = reader.header
        count, notes = _checked_count(header, file_size)
        if header.are_points_compressed:
            _check_chunk_table(path, header, file_size)
        else:
            _check_last_points(path, header, count)
        _read_extended_vlrs(reader, file_size)
    if not (np.isfinite([header.scales, header.offsets]).all() and header.scales.all()):
        raise RidgeliftError("its header is damaged: the coordinate scale or offset is not usable")
    source = Source(count, partial(_batches, path, count), frame_of_header(header), notes)
    if header.vlrs.get("CopcInfoVlr"):
        bounds = np.array([header.mins, header.maxs])
        return replace(source, bounds=bounds, query=partial(_query_copc, path, count))
    return source


@contextmanager
def open_reader(path: Path, fields: laspy.DecompressionSelection = _FIELDS) -> Iterator[laspy.LasReader]:
    """Yield laspy's reader, which decompresses only these fields and has not yet read the extended VLRs."""
    with (
        _laspy_errors(),
        laspy.open(path, laz_backend=_BACKEND, read_evlrs=False, decompression_selection=fields) as reader,
    ):
        yield reader


def read_records(reader: laspy.LasReader, count: int) -> Iterator[laspy.PackedPointRecord]:
    """Yield the next `count` point records in batches, and raise an error if any are missing or zeroed.

    It reports progress to the running job after each batch.
    """
    for start in range(0, count, _RECORDS_PER_READ):
        requested = min(_RECORDS_PER_READ, count - start)
        read_before = reader.points_read
        batch = reader.read_points(requested)
        if len(batch) < requested:
            raise truncated_error(read_before + len(batch), reader.header.point_count)
        may_have_zeros = not batch.array["X"][::_ZERO_PROBE_STRIDE].all()
        if may_have_zeros and ZERO_RUN in batch.array.tobytes():
            raise zero_filled_error()
        yield batch
        progress.advance((start + len(batch)) / count)


@contextmanager
def _laspy_errors() -> Iterator[None]:
    """Turn the errors of laspy and lazrs into errors for the user."""
    try:
        yield
    except laspy.errors.PointFormatNotSupported as error:
        raise RidgeliftError(f"its header is damaged: there is no point format {error}") from error
    except (laspy.LaspyException, lazrs.LazrsError) as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error


def _batches(path: Path, count: int, size: int) -> Iterator[PointCloud]:
    """Yield the file's `count` points in clouds of up to `size`."""
    with open_reader(path) as reader:
        for start in range(0, count, size):
            length = min(size, count - start)
            yield _cloud_from_records(reader.header, length, read_records(reader, length))


def _query_copc(path: Path, count: int, box: Floats, spacing: float) -> Iterator[PointCloud]:
    """Yield a COPC file's points within a box, in strips from south to north that each fit in memory.

    Only the octree's nodes that meet the box are read, down to half the spacing. A spacing of 0 reads
    every level. `count` is the number of points in the whole file.

    `box` is (2, 2), with the lowest X and Y and then the highest. It and `spacing` are in the file's units.
    """
    with _laspy_errors(), laspy.CopcReader.open(path, decompression_selection=_FIELDS) as reader:
        header = reader.header
        west, south = np.maximum(box[0], header.mins[:2]) - header.scales[:2]
        east, north = np.minimum(box[1], header.maxs[:2]) + header.scales[:2]
        if west >= east or south >= north:
            return
        area = (east - west) * (north - south)
        file_area = max(np.prod((header.maxs - header.mins)[:2]), _MIN_AREA)
        expected_points = min(count * area / file_area, count)
        if spacing:
            expected_points = min(expected_points, _COPC_POINTS_PER_SQUARE_SPACING * area / spacing**2)
        strip_count = int(expected_points / _COPC_POINTS_PER_STRIP) + 1
        for low_y, high_y in pairwise(np.linspace(south, north, strip_count + 1)):
            strip = laspy.copc.Bounds(np.array([west, low_y]), np.array([east, high_y]))
            records = reader.query(strip, resolution=spacing / 2 or None)
            cloud = _cloud_from_records(header, len(records), [records])
            y = cloud.positions[:, 1]
            yield cloud.where((y >= low_y) & (y < high_y))  # A point between two strips goes in only one.


def _cloud_from_records(
    header: laspy.LasHeader, count: int, batches: Iterable[laspy.PackedPointRecord]
) -> PointCloud:
    """Return one cloud from batches that hold `count` records in all, with the header's scale and offset."""
    has_color = "red" in header.point_format.dimension_names
    positions = np.empty((count, 3))
    classes = np.empty(count, np.uint8)
    withheld = np.empty(count, bool)
    intensity = np.empty(count, np.uint16)
    colors = np.zeros((count if has_color else 0, 3), np.uint16)
    done = 0
    for batch in batches:
        for start in range(0, len(batch), _RECORDS_PER_BLOCK):
            block = batch[start : start + _RECORDS_PER_BLOCK]
            rows = slice(done, done + len(block))
            done += len(block)
            for axis, name in enumerate("XYZ"):
                scaled = block.array[name] * header.scales[axis]
                np.add(scaled, header.offsets[axis], out=positions[rows, axis])
            classes[rows] = block.classification
            withheld[rows] = block.withheld
            intensity[rows] = block.array["intensity"]
            if has_color:
                for channel, name in enumerate(COLOR_CHANNELS):
                    colors[rows, channel] = block.array[name]
    return PointCloud(positions, classes, withheld, intensity, eight_bit_colors(colors))


def _check_header_start(path: Path, file_size: int) -> None:
    """Raise an error for a header that laspy would give a misleading error for, or spend minutes on."""
    with path.open("rb") as file:
        start = file.read(_HEADER_START.size)
    if not start.startswith(SIGNATURE):
        raise RidgeliftError("this is not a LAS or LAZ file")
    # The padding gives a file that is too short an offset beyond its end.
    points_offset, vlr_count = _HEADER_START.unpack(start.ljust(_HEADER_START.size, b"\xff"))
    if points_offset > file_size:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    if vlr_count * _VLR_HEADER_BYTES > points_offset:
        raise RidgeliftError(f"its header is damaged: it lists {vlr_count:,} records that do not fit in it")


def _checked_count(header: laspy.LasHeader, file_size: int) -> tuple[int, list[str]]:
    """Return the number of points that can be read, and a note if the header counts one too many."""
    count = header.point_count
    check_count(count)
    if header.are_points_compressed:
        if any(vlr.record_data.startswith(_POINTWISE_COMPRESSOR) for vlr in header.vlrs.get("LasZipVlr")):
            raise RidgeliftError("it uses the compression of LASzip 1; save it again with a newer LASzip")
        return count, []
    present, spare_bytes = divmod(file_size - header.offset_to_point_data, header.point_format.size)
    if 0 < present == count - 1 and not spare_bytes:  # Some writers make this mistake.
        return present, [f"its header counts {count:,} points, but it holds {present:,}"]
    if present < count:
        raise truncated_error(present, count)
    return count, []


def _check_last_points(path: Path, header: laspy.LasHeader, count: int) -> None:
    """Raise an error if an uncompressed file's last two points are all zeros, as after a broken download."""
    length = 2 * header.point_format.size  # One point may truly lie at the offset, with no attributes.
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data + count * header.point_format.size - length)
        if count > 2 and not any(file.read(length)):
            raise zero_filled_error()


def _check_chunk_table(path: Path, header: laspy.LasHeader, file_size: int) -> None:
    """Raise an error if a LAZ file's chunk table is missing, or lists more than the file can hold.

    lazrs trusts the table's sizes, and aborts the process if it cannot allocate them.
    """
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        (table_offset,) = _CHUNK_TABLE_OFFSET.unpack(file.read(_CHUNK_TABLE_OFFSET.size))
        if table_offset == -1:  # A writer that could not seek puts the offset at the very end.
            file.seek(file_size - _CHUNK_TABLE_OFFSET.size)
            (table_offset,) = _CHUNK_TABLE_OFFSET.unpack(file.read(_CHUNK_TABLE_OFFSET.size))
        if not 0 < table_offset <= file_size - _CHUNK_TABLE_HEADER.size:
            raise RidgeliftError("the file is truncated: it ends before its points do")
        file.seek(table_offset)
        _, chunk_count = _CHUNK_TABLE_HEADER.unpack(file.read(_CHUNK_TABLE_HEADER.size))
        file.seek(header.offset_to_point_data)
        laszip_vlr = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
        if not chunk_count:
            raise zero_filled_error()
        if (
            chunk_count > file_size // _MIN_CHUNK_BYTES
            or sum(length for _, length in lazrs.read_chunk_table(file, laszip_vlr)) > file_size
        ):
            raise RidgeliftError("the file is damaged: its table of compressed chunks does not fit it")


def _read_extended_vlrs(reader: laspy.LasReader, file_size: int) -> None:
    """Read any extended VLRs into the reader's header, since they may hold the coordinate system."""
    header = reader.header
    if not header.number_of_evlrs:
        return
    latest_start = file_size - header.number_of_evlrs * _EXTENDED_VLR_HEADER_BYTES
    if not header.offset_to_point_data <= header.start_of_first_evlr <= latest_start:
        raise RidgeliftError("the file is truncated or damaged: its extended records are not in it")
    reader.read_evlrs()
