"""Reading LAS and LAZ files."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import laspy
import lazrs
import numpy as np

from .. import progress
from ..arrays import Integers
from ..errors import RidgeliftError, about
from .cloud import PointCloud
from .crs import project, reference_of
from .settings import ScanSettings

MOST_POINTS = 500_000_000
_BATCH, _BLOCK = 1_000_000, 20_000
_RECORD_HEADER_BYTES, _EXTENDED_HEADER_BYTES = 54, 60
_POINTWISE_COMPRESSOR = b"\x01\x00"
_BACKEND = laspy.LazBackend.LazrsParallel
_Field = laspy.DecompressionSelection
_FIELDS = _Field.base() | _Field.Z | _Field.CLASSIFICATION | _Field.FLAGS | _Field.INTENSITY | _Field.RGB


def read_scans(paths: Sequence[Path], settings: ScanSettings, crs: str | None = None) -> list[PointCloud]:
    """Read files into metres in one system: `crs` (WKT), or else the first that a file declares."""
    clouds = []
    for index, path in enumerate(paths):
        reading = progress.stage(f"Reading {path.name}", index / len(paths), (index + 1) / len(paths))
        with reading, about(path), _causes_named():
            cloud = _read(path, settings, crs)
        clouds.append(replace(cloud, notes=tuple(f"{path.name}: {note}" for note in cloud.notes)))
        crs = crs or cloud.crs
    return clouds


@contextmanager
def _causes_named() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RidgeliftError(error.strerror or str(error)) from error
    except laspy.errors.PointFormatNotSupported as error:
        raise RidgeliftError(f"its header is damaged: there is no point format {error}") from error
    except (laspy.LaspyException, lazrs.LazrsError, LookupError, ValueError, struct.error) as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error


def _read(path: Path, settings: ScanSettings, crs: str | None) -> PointCloud:
    size = path.stat().st_size
    _check_start(path, size)
    with laspy.open(path, laz_backend=_BACKEND, read_evlrs=False, decompression_selection=_FIELDS) as reader:
        header = reader.header
        count, notes = _checked_count(header, size)
        if header.are_points_compressed:
            _check_chunk_table(path, header, size)
        _read_extended_records(reader, size)
        reference = reference_of(header, settings.units)
        scale, offset = header.scales * reference.metres_per_unit, header.offsets * reference.metres_per_unit
        if not (np.isfinite([scale, offset]).all() and scale.all()):
            raise RidgeliftError("its header is damaged: the coordinate scale or offset is not usable")
        has_colour = "red" in header.point_format.dimension_names

        positions, colours = np.empty((count, 3)), np.zeros((count if has_colour else 0, 3), np.uint16)
        classes, withheld, intensity = (np.empty(count, kind) for kind in (np.uint8, bool, np.uint16))
        for rows, points in _blocks(reader, count):
            for axis, name in enumerate("XYZ"):
                np.add(points.array[name] * scale[axis], offset[axis], out=positions[rows, axis])
            classes[rows], withheld[rows] = points.classification, points.withheld
            intensity[rows] = points.array["intensity"]
            for channel, name in enumerate(("red", "green", "blue") if has_colour else ()):
                colours[rows, channel] = points.array[name]

    if withheld.any():
        notes.append(f"{np.count_nonzero(withheld):,} withheld points are neither drawn nor used")
    crs = project(positions, reference.crs, crs)
    return PointCloud(
        positions, classes, withheld, intensity, _eight_bit(colours), crs, (*reference.notes, *notes)
    )


def _blocks(reader: laspy.LasReader, count: int) -> Iterator[tuple[slice, laspy.PackedPointRecord]]:
    """Decompress enough at once to fill the cores, and hand it out in blocks that fit the cache."""
    for first in range(0, count, _BATCH):
        batch = reader.read_points(min(_BATCH, count - first))
        if len(batch) < min(_BATCH, count - first):
            raise RidgeliftError(
                f"the file is truncated: it holds {first + len(batch):,} of its {count:,} points"
            )
        for start in range(0, len(batch), _BLOCK):
            block = batch[start : start + _BLOCK]
            yield slice(first + start, first + start + len(block)), block
        progress.advance((first + len(batch)) / count)


def _check_start(path: Path, size: int) -> None:
    """Refuse what laspy would misname, or spend minutes on."""
    with path.open("rb") as file:
        start = file.read(104)
    if not start:
        raise RidgeliftError("the file is empty")
    if not start.startswith(b"LASF"):
        raise RidgeliftError("this is not a LAS or LAZ file")
    points_at, records = struct.unpack_from("<II", start.ljust(104, b"\xff"), 96)
    if points_at > size:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    if records * _RECORD_HEADER_BYTES > points_at:
        raise RidgeliftError(f"its header is damaged: it lists {records:,} records that do not fit in it")


def _checked_count(header: laspy.LasHeader, size: int) -> tuple[int, list[str]]:
    count, notes = header.point_count, []
    if count > MOST_POINTS:
        raise RidgeliftError(f"its header counts {count:,} points, and the limit is {MOST_POINTS:,}")
    if header.are_points_compressed:
        if any(vlr.record_data.startswith(_POINTWISE_COMPRESSOR) for vlr in header.vlrs.get("LasZipVlr")):
            raise RidgeliftError("it uses the compression of LASzip 1; save it again with a newer LASzip")
    else:
        present, spare_bytes = divmod(size - header.offset_to_point_data, header.point_format.size)
        if 0 < present == count - 1 and not spare_bytes:  # Some writers count one too many.
            notes.append(f"its header counts {count:,} points, but it holds {present:,}")
            count = present
        elif present < count:
            raise RidgeliftError(f"the file is truncated: it holds {present:,} of its {count:,} points")
    if not count:
        raise RidgeliftError("the file has no points")
    return count, notes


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
        if chunks > size // 8 or sum(length for _, length in lazrs.read_chunk_table(file, layout)) > size:
            raise RidgeliftError("the file is damaged: its table of compressed chunks does not fit it")


def _read_extended_records(reader: laspy.LasReader, size: int) -> None:
    """They follow the points, and may hold the coordinate system."""
    count, start = reader.header.number_of_evlrs, reader.header.start_of_first_evlr
    if count and not reader.header.offset_to_point_data <= start <= size - count * _EXTENDED_HEADER_BYTES:
        raise RidgeliftError("the file is truncated or damaged: its extended records are not in it")
    if count:
        reader.read_evlrs()


def _eight_bit(colours: Integers) -> Integers | None:
    """Many files hold 8-bit values in the 16-bit fields, and many hold only zeros."""
    brightest = colours.max(initial=0)
    if not brightest:
        return None
    return (colours >> 8 if brightest > 255 else colours).astype(np.uint8)
