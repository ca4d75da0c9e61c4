"""Reading the coordinate system in the .prj beside a file: WKT, or the keyword lines that Arc/Info wrote."""

import re
from dataclasses import replace
from pathlib import Path

from ..runtime.files import open_text
from .source import DeclaredFrame
from .units import unit_named

_MAX_CHARACTERS = 100_000
_ONE_CELL_GRID = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


def with_prj(declared: DeclaredFrame, path: Path) -> DeclaredFrame:
    """Return what a file declares, completed from its .prj if it names no system itself."""
    prj = None if declared.crs else _find_prj(path)
    if not prj:
        return declared
    with open_text(prj) as file:
        text = file.read(_MAX_CHARACTERS).strip()
    if not text.lower().startswith("projection"):
        return replace(declared, crs=text or None)
    vertical_unit = declared.vertical_unit or _height_unit(text)
    return replace(declared, crs=_wkt_of_keywords(text), vertical_unit=vertical_unit)


def _find_prj(path: Path) -> Path | None:
    """Return the .prj of a file such as a.tif, which is a.prj or a.tif.prj, or None if it has none."""
    for ending in (".prj", ".PRJ"):
        for name in (path.stem, path.name):
            if (prj := path.with_name(name + ending)).is_file():
                return prj
    return None


def _wkt_of_keywords(text: str) -> str:
    """Return the WKT for Arc/Info's keywords, or the text itself if it names no system.

    GDAL reads this form only beside a grid, so the text is put beside a grid of one cell, in memory.
    """
    import rasterio

    with (
        rasterio.MemoryFile(_ONE_CELL_GRID, filename="grid.asc") as grid,
        rasterio.MemoryFile(text.encode(), dirname=Path(grid.name).parent.name, filename="grid.prj"),
        grid.open(driver="AAIGrid") as opened,
    ):
        return opened.crs.to_wkt() if opened.crs else text


def _height_unit(text: str) -> float | None:
    """Return the metres in the unit of Zunits, which is a name, NO, or the number of units in a metre."""
    match = re.search(r"^\s*zunits\s+(?:(\d+\.?\d*)|(\w+))", text, re.IGNORECASE | re.MULTILINE)
    if not match:
        return None
    units_per_metre, name = match.groups()
    if units_per_metre:
        return 1 / float(units_per_metre) if float(units_per_metre) else None
    return unit_named(name)
