"""Reading points from PLY and PCD files.

Their libraries would round text to the float32 that most headers declare, which puts a survey in stripes.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Records
from ..runtime.errors import RidgeliftError
from . import text_columns
from .settings import FileSettings
from .source import COLOURS, ZERO_RUN, NoPoints, Source, check_count, cloud_of, truncated, zero_filled
from .text import Table
from .text_dialects import Dialect

_LONGEST_HEADER = 1_000_000


@dataclass(frozen=True)
class _Header:
    text: bytes
    dtype: np.dtype[Any]
    count: int
    encoding: str  # "ascii", "binary" or "binary_compressed"
    later_bytes: int = 0  # the least that must follow the points


def source_of(path: Path, _settings: FileSettings) -> Source:
    with path.open("rb") as file:
        start = file.read(_LONGEST_HEADER)
    header = (_ply_header if path.suffix.lower() == ".ply" else _pcd_header)(start)
    names, count, room = header.dtype.names or (), header.count, path.stat().st_size - len(header.text)
    roles = text_columns.named(names)
    if packed := [at for at, name in enumerate(names) if name in ("rgb", "rgba")]:
        roles["packed"] = packed[0]
    if not text_columns.has_places(roles):
        raise RidgeliftError(f"its points have no x, y and z, only {', '.join(names)[:80]}")
    check_count(count)
    row_bytes = {"ascii": len(names), "binary": header.dtype.itemsize}.get(header.encoding)
    if row_bytes and room < count * row_bytes:
        raise truncated(room // row_bytes, count)
    if header.encoding == "binary" and room < count * header.dtype.itemsize + header.later_bytes:
        raise RidgeliftError("the file is truncated: it ends before its faces do")
    if header.encoding == "binary" and path.suffix.lower() == ".ply":
        _check_last_points(path, header)
    notes: list[str] = []

    def batches(size: int) -> Iterator[PointCloud]:
        if header.encoding == "ascii":
            table = Table(
                Dialect(None, "."), len(header.text.splitlines()), len(names), roles, count, stops=True
            )
            found = dict(zip(roles, np.concatenate(list(table.blocks(path))).T, strict=True))
            yield _cloud(found, header.dtype[roles.get("packed", 0)])
            return
        for rows in _records(path, header, size):
            found = {role: rows[names[at]] for role, at in roles.items()}
            step = max(float(np.spacing(np.nanmax(np.abs(found[axis][:10_000]), initial=0))) for axis in "xy")
            if found["x"].dtype.kind == "f" and step > 0.02:
                notes[:] = [f"it was saved in single precision, which has rounded its points to {step:g}"]
            yield _cloud(found, header.dtype[roles.get("packed", 0)])

    return Source(count, batches, notes=notes, may_list_voids=True, may_have_y_up=True)


def _check_last_points(path: Path, header: _Header) -> None:
    """Refuse a file that a broken download left at its full size, with zeros for its end."""
    length = header.count * header.dtype.itemsize
    with path.open("rb") as file:
        file.seek(len(header.text) + max(length - len(ZERO_RUN), 0))
        if length > len(ZERO_RUN) and file.read(len(ZERO_RUN)) == ZERO_RUN:
            raise zero_filled()


def _cloud(found: dict[str, Any], packing: np.dtype[Any]) -> PointCloud:
    """PCD holds a colour's bytes in one number, which may be declared a float."""
    if (packed := found.get("packed")) is not None:
        is_whole = packing.kind != "f" or (packed.dtype == float and not (packed % 1).any() and packed.any())
        bits = packed.astype(np.int64) if is_whole else packed.astype(np.float32).view(np.uint32)
        found |= {name: (bits >> shift) & 255 for name, shift in zip(COLOURS, (16, 8, 0), strict=True)}
    return cloud_of(found)


def _records(path: Path, header: _Header, size: int) -> Iterator[Records]:
    with path.open("rb") as file:
        file.seek(len(header.text))
        if header.encoding == "binary":
            for first in range(0, header.count, size):
                yield np.fromfile(file, header.dtype, min(size, header.count - first))
            return
        packed, unpacked = np.fromfile(file, "<u4", 2).tolist()
        if packed > path.stat().st_size - file.tell():
            raise RidgeliftError("the file is truncated: it ends before its points do")
        if not header.count * header.dtype.itemsize <= unpacked <= 100 * packed:
            raise RidgeliftError("its header is damaged: its points do not fit the compressed data")
    import pypcd4

    yield pypcd4.PointCloud.from_path(path).pc_data


def _ply_header(start: bytes) -> _Header:
    import plyfile

    if not start.startswith(b"ply"):
        raise RidgeliftError("this is not a PLY file")
    if b"end_header" not in start:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    # Comments hold people's names, in any encoding.
    stream = io.BytesIO(start.translate(bytes(range(128)) + b"?" * 128))
    try:
        data = plyfile.PlyData._parse_header(stream)  # Its public reader takes minutes over a mesh's faces.
    except plyfile.PlyParseError as error:
        raise RidgeliftError(f"its header is damaged ({error})") from error
    points, *later = [each for each in data.elements if each.count] or [None]
    if points is None:
        raise NoPoints
    if points.name != "vertex":
        raise RidgeliftError("its vertices do not come first")
    if points.dtype().hasobject:
        raise RidgeliftError("its vertices have lists among their properties, which cannot be read")
    least = sum(each.count * (7 if each.name == "face" else 1) for each in later)
    encoding = "ascii" if data.text else "binary"
    return _Header(start[: stream.tell()], points.dtype(data.byte_order), points.count, encoding, least)


def _pcd_header(start: bytes) -> _Header:
    import pypcd4

    if b"FIELDS" not in start:
        raise RidgeliftError("this is not a PCD file, or it is truncated")
    if not (end := start.find(b"\n", start.find(b"\nDATA") + 1) + 1) or b"\nDATA" not in start:
        raise RidgeliftError("the file is truncated: it ends inside its header")
    facts = pypcd4.MetaData.parse_header(start[:end].decode(errors="replace").splitlines())
    return _Header(start[:end], facts.build_dtype(), facts.points, facts.data.value)
