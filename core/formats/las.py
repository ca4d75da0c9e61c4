"""Reading LAS, LAZ and COPC files."""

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
from .geokeys import declared_by
from .settings import FileSettings
from .source import COLOURS, ZERO_RUN, Source, check_count, eight_bit, truncated, zero_filled

_BATCH, _BLOCK = 1_000_000, 20_000
_RECORD_HEADER_BYTES, _EXTENDED_HEADER_BYTES = 54, 60
_POINTWISE_COMPRESSOR = b"\x01\x00"
_BACKEND = laspy.LazBackend.LazrsParallel
_Field = laspy.DecompressionSelection
_FIELDS = _Field.base() | _Field.Z | _Field.CLASSIFICATION | _Field.FLAGS | _Field.INTENSITY | _Field.RGB
_PROBE_STRIDE = 16  # A run of zeros covers more records than this.


@contextmanager
def opened(path: Path, fields: laspy.DecompressionSelection = _FIELDS) -> Iterator[laspy.LasReader]:
    with (
        _causes_named(),
        laspy.open(path, laz_backend=_BACKEND, read_evlrs=False, decompression_selection=fields) as reader,
    ):
        yield reader


@contextmanager
def _causes_named() -> Iterator[None]:
    try:
        yield
    except laspy.errors.PointFormatNotSupported as error:
        raise RidgeliftError(f"its header is damaged: there is no point format {error}") from error
    except (laspy.LaspyException, lazrs.LazrsError) as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error


def source_of(path: Path, _settings: FileSettings) -> Source:
    size = path.stat().st_size
    _check_start(path, size)
    with opened(path) as reader:
        header = reader.header
        count, notes = _checked_count(header, size)
        if header.are_points_compressed:
            _check_chunk_table(path, header, size)
        else:
            _check_last_points(path, header, count)
        _read_extended_records(reader, size)
    if not (np.isfinite([header.scales, header.offsets]).all() and header.scales.all()):
        raise RidgeliftError("its header is damaged: the coordinate scale or offset is not usable")
    source = Source(count, partial(_batches, path, count), declared_by(header), notes)
    if header.vlrs.get("CopcInfoVlr"):
        return replace(source, bounds=np.array([header.mins, header.maxs]), part=partial(_part, path, count))
    return source


def _batches(path: Path, count: int, size: int) -> Iterator[PointCloud]:
    with opened(path) as reader:
        for first in range(0, count, size):
            yield _cloud(reader.header, min(size, count - first), records(reader, min(size, count - first)))


def _part(path: Path, count: int, box: Floats, spacing: float) -> Iterator[PointCloud]:
    """Only the nodes of a COPC octree that meet the box, down to half the spacing. A strip at a time."""
    with _causes_named(), laspy.CopcReader.open(path, decompression_selection=_FIELDS) as reader:
        header = reader.header
        west, south = np.maximum(box[0], header.mins[:2]) - header.scales[:2]
        east, north = np.minimum(box[1], header.maxs[:2]) + header.scales[:2]
        if west >= east or south >= north:
            return
        area = (east - west) * (north - south)
        expected = min(count * area / max(np.prod((header.maxs - header.mins)[:2]), 1e-9), count)
        expected = min(expected, 8 * area / spacing**2) if spacing else expected
        lines = np.linspace(south, north, int(expected / 20_000_000) + 2)
        for below, above in pairwise(lines):
            strip = laspy.copc.Bounds(np.array([west, below]), np.array([east, above]))
            points = reader.query(strip, resolution=spacing / 2 or None)
            cloud = _cloud(header, len(points), [points])
            yield cloud.where((cloud.positions[:, 1] >= below) & (cloud.positions[:, 1] < above))


def _cloud(header: laspy.LasHeader, count: int, batches: Iterable[laspy.PackedPointRecord]) -> PointCloud:
    has_colour, done = "red" in header.point_format.dimension_names, 0
    positions, colours = np.empty((count, 3)), np.zeros((count if has_colour else 0, 3), np.uint16)
    classes, withheld, intensity = (np.empty(count, kind) for kind in (np.uint8, bool, np.uint16))
    # Blocks fit the cache.
    for points in (
        batch[start : start + _BLOCK] for batch in batches for start in range(0, len(batch), _BLOCK)
    ):
        rows = slice(done, done := done + len(points))
        for axis, name in enumerate("XYZ"):
            np.add(points.array[name] * header.scales[axis], header.offsets[axis], out=positions[rows, axis])
        classes[rows], withheld[rows] = points.classification, points.withheld
        intensity[rows] = points.array["intensity"]
        for channel, name in enumerate(COLOURS if has_colour else ()):
            colours[rows, channel] = points.array[name]
    return PointCloud(positions, classes, withheld, intensity, eight_bit(colours))


def records(reader: laspy.LasReader, count: int) -> Iterator[laspy.PackedPointRecord]:
    """Enough at once to fill the cores."""
    for first in range(0, count, _BATCH):
        before, batch = reader.points_read, reader.read_points(min(_BATCH, count - first))
        if len(batch) < min(_BATCH, count - first):
            raise truncated(before + len(batch), reader.header.point_count)
        if not batch.array["X"][::_PROBE_STRIDE].all() and ZERO_RUN in batch.array.tobytes():
            raise zero_filled()
        yield batch
        progress.advance((first + len(batch)) / count)


def _check_start(path: Path, size: int) -> None:
    """Refuse what laspy would misname, or spend minutes on."""
    with path.open("rb") as file:
        start = file.read(104)
    if not start.startswith(b"LASF"):
        raise RidgeliftError("this is not a LAS or LAZ file")
    points_at, records = struct.unpack_from("<II", start.ljust(104, b"\xff"), 96)
    if points_at > size:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    if records * _RECORD_HEADER_BYTES > points_at:
        raise RidgeliftError(f"its header is damaged: it lists {records:,} records that do not fit in it")


def _checked_count(header: laspy.LasHeader, size: int) -> tuple[int, list[str]]:
    count, notes = header.point_count, []
    check_count(count)
    if header.are_points_compressed:
        if any(vlr.record_data.startswith(_POINTWISE_COMPRESSOR) for vlr in header.vlrs.get("LasZipVlr")):
            raise RidgeliftError("it uses the compression of LASzip 1; save it again with a newer LASzip")
    else:
        present, spare_bytes = divmod(size - header.offset_to_point_data, header.point_format.size)
        if 0 < present == count - 1 and not spare_bytes:  # Some writers count one too many.
            notes.append(f"its header counts {count:,} points, but it holds {present:,}")
            count = present
        elif present < count:
            raise truncated(present, count)
    return count, notes


def _check_last_points(path: Path, header: laspy.LasHeader, count: int) -> None:
    """Refuse a file that a broken download left at its full size, with zeros for its end."""
    length = 2 * header.point_format.size  # One point may truly lie at the offset, with no attributes.
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data + count * header.point_format.size - length)
        if count > 2 and not any(file.read(length)):
            raise zero_filled()


def _check_chunk_table(path: Path, header: laspy.LasHeader, size: int) -> None:
    """lazrs trusts the table's sizes, and aborts the process if it cannot allocate them."""
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        (table_at,) = struct.unpack("<q", file.read(8))
        if table_at == -1:  # A writer that could not seek puts the place at the very end.
            file.seek(size - 8)
            (table_at,) = struct.unpack("<q", file.read(8))
        if not 0 < table_at <= size - 8:
            raise RidgeliftError("the file is truncated: it ends before its points do")
        file.seek(table_at)
        _, chunks = struct.unpack("<II", file.read(8))
        file.seek(header.offset_to_point_data)
        layout = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
        if not chunks:
            raise zero_filled()
        if chunks > size // 8 or sum(length for _, length in lazrs.read_chunk_table(file, layout)) > size:
            raise RidgeliftError("the file is damaged: its table of compressed chunks does not fit it")


def _read_extended_records(reader: laspy.LasReader, size: int) -> None:
    """They follow the points, and may hold the coordinate system."""
    count, start = reader.header.number_of_evlrs, reader.header.start_of_first_evlr
    if count and not reader.header.offset_to_point_data <= start <= size - count * _EXTENDED_HEADER_BYTES:
        raise RidgeliftError("the file is truncated or damaged: its extended records are not in it")
    if count:
        reader.read_evlrs()
