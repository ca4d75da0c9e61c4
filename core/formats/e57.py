"""Reading E57 files, with every station's scan in its pose."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..geometry.point_cloud import PointCloud
from ..runtime.errors import RidgeliftError
from .settings import FileSettings
from .source import COLOURS, Declared, Source, cloud_of

_MOST_POINTS = 500_000_000  # The library reads a file whole.


@contextmanager
def _panics_named() -> Iterator[None]:
    """The library meets a bad checksum with a Rust panic, which prints itself and is no `Exception`."""
    screen = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise RidgeliftError("the file is damaged: its points fail their checksums") from error
    finally:
        os.dup2(screen, 2)
        os.close(screen)


def source_of(path: Path, _settings: FileSettings) -> Source:
    try:
        import e57
    except ImportError as error:
        raise RidgeliftError(
            "E57 needs the Python package e57, which has no wheel for Intel Macs; elsewhere, pip install e57"
        ) from error
    with path.open("rb") as file:
        signature, length, xml_length = struct.unpack("<8s8xQ8xQ", file.read(40))
    if signature != b"ASTM-E57":
        raise RidgeliftError("this is not an E57 file")
    if max(length, xml_length) > (size := path.stat().st_size):
        raise RidgeliftError(f"the file is truncated: it holds {size:,} of its {length:,} bytes")
    with _panics_named():
        xml = e57.raw_xml(str(path))
    count = sum(map(int, re.findall(r'<points\b[^>]*recordCount="(\d+)"', xml)))
    if count > min(_MOST_POINTS, 8 * size):
        raise RidgeliftError(
            f"its header counts {count:,} points, and the limit is {_MOST_POINTS:,} or its size"
        )
    system = re.search(r"<coordinateMetadata[^>]*><!\[CDATA\[(.+?)\]\]>", xml, re.DOTALL)

    def batches(size: int) -> Iterator[PointCloud]:
        with _panics_named():
            scan = e57.read_points(str(path))
        found = dict(zip("xyz", scan.points.T, strict=True))
        found |= dict(zip(COLOURS, scan.color.T, strict=True)) | {"intensity": scan.intensity.ravel()}
        found = {name: values for name, values in found.items() if len(values) == len(found["x"])}
        for first in range(0, len(found["x"]), size):
            yield cloud_of({name: values[first : first + size] for name, values in found.items()})

    return Source(count, batches, Declared(system[1] if system else None, 1.0, 1.0))
