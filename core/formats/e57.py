"""Reading E57 files, with the scan from each of the scanner's positions moved into the common frame."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..geometry.point_cloud import PointCloud
from ..runtime.errors import RidgeliftError
from .settings import FileSettings
from .source import COLOR_CHANNELS, DeclaredFrame, Source, cloud_from_columns

_MAX_POINTS = 500_000_000  # The library reads a file whole.
_MAX_POINTS_PER_BYTE = 8  # A point takes at least one bit.
_HEADER = struct.Struct("<8s8xQ8xQ")  # the signature, the file's length and the length of its XML section
_STDERR = 2


def source_of(path: Path, _settings: FileSettings) -> Source:
    """Return an E57 file as a source of points. The format is always in metres."""
    try:
        import e57
    except ImportError as error:
        raise RidgeliftError(
            "E57 needs the Python package e57, which has no wheel for Intel Macs; elsewhere, pip install e57"
        ) from error
    with path.open("rb") as file:
        signature, length, xml_length = _HEADER.unpack(file.read(_HEADER.size))
    if signature != b"ASTM-E57":
        raise RidgeliftError("this is not an E57 file")
    file_size = path.stat().st_size
    if max(length, xml_length) > file_size:
        raise RidgeliftError(f"the file is truncated: it holds {file_size:,} of its {length:,} bytes")
    with _panics_as_errors():
        xml = e57.raw_xml(str(path))
    count = sum(map(int, re.findall(r'<points\b[^>]*recordCount="(\d+)"', xml)))
    if count > min(_MAX_POINTS, _MAX_POINTS_PER_BYTE * file_size):
        raise RidgeliftError(
            f"its header counts {count:,} points, and the limit is {_MAX_POINTS:,} or its size"
        )
    crs_match = re.search(r"<coordinateMetadata[^>]*><!\[CDATA\[(.+?)\]\]>", xml, re.DOTALL)
    declared = DeclaredFrame(crs_match[1] if crs_match else None, horizontal_unit=1.0, vertical_unit=1.0)

    def batches(size: int) -> Iterator[PointCloud]:
        """Yield the points, with the attributes that all of them have."""
        with _panics_as_errors():
            scan = e57.read_points(str(path))
        columns = dict(zip("xyz", scan.points.T, strict=True))
        columns |= dict(zip(COLOR_CHANNELS, scan.color.T, strict=True))
        columns["intensity"] = scan.intensity.ravel()
        point_count = len(columns["x"])
        columns = {name: values for name, values in columns.items() if len(values) == point_count}
        for start in range(0, point_count, size):
            yield cloud_from_columns({name: values[start : start + size] for name, values in columns.items()})

    return Source(count, batches, declared)


@contextmanager
def _panics_as_errors() -> Iterator[None]:
    """Turn the Rust panic with which the library reports a bad checksum into an error for the user.

    A panic is not an `Exception`, and it prints itself, so standard error is muted meanwhile.
    """
    saved_stderr = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("w") as null_device:
            os.dup2(null_device.fileno(), _STDERR)
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise RidgeliftError("the file is damaged: its points fail their checksums") from error
    finally:
        os.dup2(saved_stderr, _STDERR)
        os.close(saved_stderr)
