"""Reading points from PLY files and from PCD files, the format of the Point Cloud Library.

Both have a text header that lists the columns, and then the points as text or as binary records. plyfile
and pypcd4 parse the headers. They are not used for text points, which they would round to the float32 that
most headers declare: survey coordinates would then fall in stripes.

A column's role is what it holds, such as "x", "red" or "class". `roles` gives the column's index for each.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Records
from ..runtime.errors import RidgeliftError
from . import text_columns
from .settings import FileSettings
from .source import (
    COLOR_CHANNELS,
    ZERO_RUN,
    NoPoints,
    Source,
    check_count,
    cloud_from_columns,
    truncated_error,
    zero_filled_error,
)
from .text_dialects import Dialect
from .text_table import Table

_MAX_HEADER_BYTES = 1_000_000
_MIN_FACE_BYTES = 7  # a count of one byte, and three indices of two
_MAX_COMPRESSION_RATIO = 100
_PRECISION_SAMPLE_POINTS = 10_000
_MAX_ROUNDING = 0.02  # Coordinates that are stored in coarser steps get a note.
_PACKED_COLOR = "packed"  # the role of a column that holds red, green and blue in one number
_PACKED_SHIFTS = 16, 8, 0  # the lowest bit of each of them
_NON_ASCII_TO_QUESTION_MARKS = bytes(range(128)) + b"?" * 128  # a table for `bytes.translate`


@dataclass(frozen=True)
class _Header:
    """What the header of a file of either format says."""

    text: bytes  # the whole header, after which the points begin
    dtype: np.dtype[Any]  # of one point, with a field for each column
    count: int  # of points
    encoding: str  # "ascii", "binary" or "binary_compressed"
    min_later_bytes: int = 0  # the least that a binary mesh's faces take, after its points

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()


def source_of(path: Path, _settings: FileSettings) -> Source:
    """Return a PLY or PCD file as a source of points. A mesh gives its vertices."""
    is_ply = path.suffix.lower() == ".ply"
    with path.open("rb") as file:
        start = file.read(_MAX_HEADER_BYTES)
    header = _ply_header(start) if is_ply else _pcd_header(start)
    roles = _roles_of(header.names)
    check_count(header.count)
    _check_length(path, header)
    if is_ply and header.encoding == "binary":
        _check_last_points(path, header)
    packed_dtype = header.dtype[roles[_PACKED_COLOR]] if _PACKED_COLOR in roles else None
    notes: list[str] = []

    def batches(size: int) -> Iterator[PointCloud]:
        """Yield the points, and note if the file's number type has rounded them."""
        if header.encoding == "ascii":
            yield _cloud(_read_text_columns(path, header, roles), packed_dtype)
            return
        for records in _read_records(path, header, size):
            columns = {role: records[header.names[index]] for role, index in roles.items()}
            rounding = max(_rounding_step(columns["x"]), _rounding_step(columns["y"]))
            if columns["x"].dtype.kind == "f" and rounding > _MAX_ROUNDING:
                notes[:] = [f"it was saved in single precision, which has rounded its points to {rounding:g}"]
            yield _cloud(columns, packed_dtype)

    return Source(header.count, batches, notes=notes, may_list_voids=True, may_have_y_up=True)


def _roles_of(names: tuple[str, ...]) -> dict[str, int]:
    """Return the index of the column that holds each thing that we read, such as "x", "red" or "class"."""
    roles = text_columns.roles_from_names(names)
    if packed := [index for index, name in enumerate(names) if name in ("rgb", "rgba")]:
        roles[_PACKED_COLOR] = packed[0]
    if not text_columns.has_xyz(roles):
        raise RidgeliftError(f"its points have no x, y and z, only {', '.join(names):.80}")
    return roles


def _check_length(path: Path, header: _Header) -> None:
    """Raise an error if an uncompressed file is too short for what its header counts."""
    body_bytes = path.stat().st_size - len(header.text)
    min_point_bytes = {"ascii": len(header.names), "binary": header.dtype.itemsize}.get(header.encoding)
    if min_point_bytes and body_bytes < header.count * min_point_bytes:
        raise truncated_error(body_bytes // min_point_bytes, header.count)
    point_bytes = header.count * header.dtype.itemsize
    if header.encoding == "binary" and body_bytes < point_bytes + header.min_later_bytes:
        raise RidgeliftError("the file is truncated: it ends before its faces do")


def _check_last_points(path: Path, header: _Header) -> None:
    """Raise an error if a binary file's points end in a run of zeros, as after a broken download."""
    length = header.count * header.dtype.itemsize
    with path.open("rb") as file:
        file.seek(len(header.text) + max(length - len(ZERO_RUN), 0))
        if length > len(ZERO_RUN) and file.read(len(ZERO_RUN)) == ZERO_RUN:
            raise zero_filled_error()


def _rounding_step(coordinates: NDArray[Any]) -> float:
    """Return the gap between neighbouring numbers of the column's type, at the size of its first values."""
    largest = np.nanmax(np.abs(coordinates[:_PRECISION_SAMPLE_POINTS]), initial=0)
    return float(np.spacing(largest))


def _cloud(columns: dict[str, NDArray[Any]], packed_dtype: np.dtype[Any] | None) -> PointCloud:
    """Return a cloud from columns by role, with any packed colours split into channels.

    `packed_dtype` is the type that the header declares for those. A float usually holds the colour in its
    bits, but some text files declare a float and then write the integer.

    The three channels are added to `columns` in place.
    """
    if packed_dtype is not None:
        packed = columns[_PACKED_COLOR]
        is_integer_text = packed.dtype == float and not (packed % 1).any() and packed.any()
        if packed_dtype.kind != "f" or is_integer_text:
            bits = packed.astype(np.int64)
        else:
            bits = packed.astype(np.float32).view(np.uint32)
        for name, shift in zip(COLOR_CHANNELS, _PACKED_SHIFTS, strict=True):
            columns[name] = (bits >> shift) & 255
    return cloud_from_columns(columns)


def _read_text_columns(path: Path, header: _Header, roles: dict[str, int]) -> dict[str, NDArray[Any]]:
    """Return the values of all of a text file's points by role, in double precision."""
    table = Table(
        Dialect(delimiter=None, decimal_mark="."),
        header_lines=len(header.text.splitlines()),
        width=len(header.names),
        roles=roles,
        declared_rows=header.count,
        stops_at_declared_rows=True,
    )
    rows = np.concatenate(list(table.blocks(path)))
    return dict(zip(roles, rows.T, strict=True))


def _read_records(path: Path, header: _Header, size: int) -> Iterator[Records]:
    """Yield a binary file's points in arrays of up to `size`. A compressed PCD is read whole."""
    with path.open("rb") as file:
        file.seek(len(header.text))
        if header.encoding == "binary":
            for start in range(0, header.count, size):
                yield np.fromfile(file, header.dtype, min(size, header.count - start))
            return
        compressed_bytes, full_bytes = np.fromfile(file, "<u4", 2).tolist()
        if compressed_bytes > path.stat().st_size - file.tell():
            raise RidgeliftError("the file is truncated: it ends before its points do")
        point_bytes = header.count * header.dtype.itemsize
        if not point_bytes <= full_bytes <= _MAX_COMPRESSION_RATIO * compressed_bytes:
            raise RidgeliftError("its header is damaged: its points do not fit the compressed data")
    import pypcd4

    yield pypcd4.PointCloud.from_path(path).pc_data


def _ply_header(start: bytes) -> _Header:
    """Return the header of a PLY file, given the file's first bytes."""
    import plyfile

    if not start.startswith(b"ply"):
        raise RidgeliftError("this is not a PLY file")
    if b"end_header" not in start:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    newline = b"\r\n" if start.startswith(b"ply\r\n") else b"\r" if start.startswith(b"ply\r") else b"\n"
    before_end, end_line, _ = start.partition(newline + b"end_header" + newline)
    text = before_end + end_line
    empty_file, counts = _without_counts(text, newline)
    try:
        ply = plyfile.PlyData.read(io.BytesIO(empty_file), mmap=False)
    except plyfile.PlyParseError as error:
        raise RidgeliftError(f"its header is damaged ({error})") from error

    elements = [element for element in ply.elements if counts[element.name]]
    if not elements:
        raise NoPoints
    vertices, *later = elements
    if vertices.name != "vertex":
        raise RidgeliftError("its vertices do not come first")
    if vertices.dtype().hasobject:
        raise RidgeliftError("its vertices have lists among their properties, which cannot be read")
    min_later_bytes = sum(
        counts[element.name] * (_MIN_FACE_BYTES if element.name == "face" else 1) for element in later
    )
    encoding = "ascii" if ply.text else "binary"
    return _Header(text, vertices.dtype(ply.byte_order), counts["vertex"], encoding, min_later_bytes)


def _without_counts(header: bytes, newline: bytes) -> tuple[bytes, dict[str, int]]:
    """Return a PLY header in which each element's count is 0, and the true counts by element name.

    plyfile reads only whole files, and takes minutes over a mesh's faces, so it is given this empty one.
    It also accepts only ASCII, while comments hold people's names in any encoding.
    """
    lines = header.translate(_NON_ASCII_TO_QUESTION_MARKS).split(newline)
    counts = {}
    for index, line in enumerate(lines):
        match line.decode().split():
            case ["element", name, count]:
                with suppress(ValueError):  # plyfile will report this line.
                    counts[name] = int(count)
                    lines[index] = f"element {name} 0".encode()
    return newline.join(lines), counts


def _pcd_header(start: bytes) -> _Header:
    """Return the header of a PCD file, which ends with its DATA line, given the file's first bytes."""
    import pypcd4

    if b"FIELDS" not in start:
        raise RidgeliftError("this is not a PCD file, or it is truncated")
    before_data, data_keyword, rest = start.partition(b"\nDATA")
    encoding, newline, _ = rest.partition(b"\n")
    if not newline:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    text = before_data + data_keyword + encoding + newline
    metadata = pypcd4.MetaData.parse_header(text.decode(errors="replace").splitlines())
    return _Header(text, metadata.build_dtype(), metadata.points, metadata.data.value)
