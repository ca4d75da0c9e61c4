"""Reading the .prj beside a file: WKT, or the keyword lines that Arc/Info wrote."""

import re
from dataclasses import replace
from pathlib import Path

from ..runtime.files import open_text
from .source import Declared
from .units import unit_named

_LONGEST = 100_000  # characters
_ONE_CELL_GRID = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


def with_prj(declared: Declared, path: Path) -> Declared:
    """Return what a file declares, completed from its .prj if it names no system itself."""
    names = (name for ending in (".prj", ".PRJ") for name in (path.stem + ending, path.name + ending))
    prj = None if declared.crs else next(filter(Path.is_file, map(path.with_name, names)), None)
    if not prj:
        return declared
    with open_text(prj) as file:
        text = file.read(_LONGEST).strip()
    if not text.lower().startswith("projection"):
        return replace(declared, crs=text or None)
    return replace(declared, crs=_wkt_of_keywords(text), vertical=declared.vertical or _height_unit(text))


def _wkt_of_keywords(text: str) -> str:
    """Return the system as WKT, or the text if it names none. GDAL reads this form only beside a grid."""
    import rasterio

    with (
        rasterio.MemoryFile(_ONE_CELL_GRID, filename="grid.asc") as grid,
        rasterio.MemoryFile(text.encode(), dirname=Path(grid.name).parent.name, filename="grid.prj"),
        grid.open(driver="AAIGrid") as opened,
    ):
        return opened.crs.to_wkt() if opened.crs else text


def _height_unit(text: str) -> float | None:
    """Return the metres in the unit of Zunits, which is a name, NO, or the number of units in a metre."""
    found = re.search(r"^\s*zunits\s+(?:(\d+\.?\d*)|(\w+))", text, re.IGNORECASE | re.MULTILINE)
    if found and found[1]:
        return 1 / float(found[1]) if float(found[1]) else None
    return unit_named(found[2]) if found else None
