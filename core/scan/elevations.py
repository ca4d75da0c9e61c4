"""Reading elevation models as ground points, one at the centre of each cell that has a height."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from ..errors import RidgeliftError
from ..rasters import FAULTS, opened
from .cloud import GROUND, PointCloud
from .columns import declared_by
from .settings import FileSettings
from .source import Declared, Source, check_count

_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT"}
_VOIDS = -9999, 65535  # that files use without saying so
_NUMERALS = b"0123456789.,+-eE \t\r\n\x1a"
_WORD = re.compile(rb"(?i)(?<!\S)(?!-?nan\b|null\b)\S{0,20}[^\s\d.,+e\x1a-]\S{0,20}")
_DEEPEST, _HIGHEST = -32_000, 1e7


@contextmanager
def _grid_in(path: Path) -> Iterator[Any]:
    driver = _DRIVERS.get(path.suffix.lower(), "AAIGrid")
    try:
        with opened(path, driver) as grid:
            yield grid
    except FAULTS as error:
        if driver == "SRTMHGT":
            raise RidgeliftError(
                "the file is truncated, or not named for its corner as N44W072.hgt is"
            ) from error
        cause = str(error.__cause__ or error).rpartition(path.name)[2].strip("' ,:")
        raise RidgeliftError(f"the file is truncated or damaged ({cause})") from error


def source_of(path: Path, _settings: FileSettings) -> Source:
    with _grid_in(path) as grid:
        count, notes = grid.width * grid.height, []
        check_count(count)
        if grid.count > 2 or grid.colorinterp[0].name == "palette":
            raise RidgeliftError("it is a picture, not heights; to colour a terrain, drape it as a photo")
        if grid.driver == "AAIGrid":
            _check_cells(path, count)
        transform = grid.transform
        if transform.is_identity:
            transform = rasterio.Affine(1, 0, 0, 0, -1, grid.height)
            notes.append("it has no place or cell size, so each cell is taken as one unit wide")
        vertical = declared_by(["", grid.units[0] or ""], {"x": 0, "z": 1}).vertical
        declared = Declared(grid.crs.to_wkt() if grid.crs else None, vertical=vertical)

    def batches(size: int) -> Iterator[PointCloud]:
        with _grid_in(path) as grid:
            step = max(min(size, 8_000_000) // grid.width, 1)
            for top in range(0, grid.height, step):
                band = grid.read(
                    1, masked=True, window=((top, min(top + step, grid.height)), (0, grid.width))
                )
                is_height = ~band.mask & (band.data > _DEEPEST) & (band.data < _HIGHEST)
                is_height &= ~np.isin(band.data, _VOIDS)
                rows, columns = np.array(np.nonzero(is_height)) + [[top + 0.5], [0.5]]
                positions = np.empty((len(rows), 3))
                positions[:, 0] = transform.a * columns + transform.b * rows + transform.c
                positions[:, 1] = transform.d * columns + transform.e * rows + transform.f
                positions[:, 2] = band.data[is_height].astype(float) * grid.scales[0] + grid.offsets[0]
                yield PointCloud(positions, np.full(len(rows), GROUND, np.uint8), np.zeros(len(rows), bool))

    return Source(count, batches, declared, notes)


def _check_cells(path: Path, count: int) -> None:
    """GDAL reads any word as 0, and stops at the header's count however many cells there are."""
    with path.open("rb") as file:
        header = file.read(2000).splitlines(keepends=True)
        while header and not header[-1].strip().lower().startswith((b"nodata", b"cells", b"d", b"x", b"y")):
            header.pop()
        file.seek(sum(map(len, header)))
        present = 0
        while block := file.read(4_000_000) + file.readline():
            if block.translate(None, _NUMERALS) and (word := _WORD.search(block)):
                raise RidgeliftError(f"it has {word[0].decode(errors='replace')!r} where a number should be")
            is_blank = np.frombuffer(b" " + block, np.uint8) <= 32
            present += np.count_nonzero(is_blank[:-1] & ~is_blank[1:])
    if present != count:
        fault = "the file is truncated" if present < count else "its header is wrong"
        raise RidgeliftError(f"{fault}: it holds {present:,} cells, and its header counts {count:,}")
