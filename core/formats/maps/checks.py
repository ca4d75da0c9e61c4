"""Checking a map file before GDAL opens it, since GDAL may read part of a damaged file and say nothing."""

import re
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from xml.parsers import expat

from ...runtime.errors import RidgeliftError

_BLOCK_BYTES = 1 << 20
_SHAPEFILE_CODE = 9994
_VIRTUAL_TABLES = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE TABLE%'"
# A virtual table of any other kind may read another file.
_SPATIAL_INDEX = re.compile(r'(?i)CREATE VIRTUAL TABLE ("[^"]+"|\[[^]]+]|\w+) USING rtree\s*\([\w\s,]+\)')


def xml_elements(path: Path, root: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each element's name and attributes. Raise an error unless it is whole XML with this root."""
    found: list[tuple[str, dict[str, str]]] = []

    def refuse_entity(*_: object) -> None:
        raise RidgeliftError("it declares XML entities, which a map has no need of")

    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: found.append((name, attributes))
    parser.EntityDeclHandler = refuse_entity
    has_root = False
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                parser.Parse(block)
                if found and not has_root and found[0][0].rpartition(":")[2] != root:
                    raise RidgeliftError(f"it is not {root.upper()}: it begins with <{found[0][0][:40]}>")
                has_root |= bool(found)
                yield from found
                found.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error


def check_xml(path: Path, root: str) -> None:
    """Raise an error unless the file is whole XML, whose outermost element has this name."""
    for _ in xml_elements(path, root):
        pass


def check_shapefile(path: Path) -> None:
    """Raise an error if a .shp, or the .dbf beside it, is shorter than its header says."""
    with path.open("rb") as file:
        code, words = struct.unpack(">i20xi", file.read(28))
    if code != _SHAPEFILE_CODE:
        raise RidgeliftError("it is not a shapefile")
    _check_size(path, 2 * words)
    if (table := path.with_suffix(".dbf")).exists():
        with table.open("rb") as file:
            row_count, header_bytes, row_bytes = struct.unpack("<4xIHH", file.read(12))
        _check_size(table, header_bytes + row_count * row_bytes)


def _check_size(path: Path, expected: int) -> None:
    """Raise an error if a file has fewer bytes than expected."""
    if (size := path.stat().st_size) < expected:
        raise RidgeliftError(
            f"its {path.suffix} file is truncated: it has {size:,} of its {expected:,} bytes"
        )


def check_geopackage(path: Path) -> None:
    """Raise an error if a GeoPackage's database is damaged, or has a table that is read from another file."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            tables = database.execute(_VIRTUAL_TABLES).fetchall()
    except sqlite3.Error as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error
    for name, definition in tables:
        if not _SPATIAL_INDEX.fullmatch(definition):
            raise RidgeliftError(
                f"its table {name} takes its rows from elsewhere: export it as a plain layer"
            )
