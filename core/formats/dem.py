"""Reading elevation models as ground points, one at the centre of each cell that has a height."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from ..geometry.point_cloud import GROUND, HIGH_NOISE, LOW_NOISE, PointCloud
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from . import spikes, voids
from .crs import height_unit, parsed, unit_of
from .prj import with_prj
from .projections import is_angular
from .rasters import FAULTS, opened
from .settings import FileSettings
from .source import Declared, Source, check_count
from .units import unit_named

_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT"}
_HEIGHT_BANDS = "elevation height dtm dem dsm z depth idw mean median min max".split()  # noqa: SIM905 (best first)
_ERROR_BANDS = {"uncertainty", "error", "stdev", "std", "sigma", "accuracy", "quality", "mask", "count"}
_CLASS_OF_SPIKE = np.array([GROUND, HIGH_NOISE, LOW_NOISE], np.uint8)  # indexed by 0, 1 and -1
_KEEP = "; Keep All Heights would keep them"
_MARGIN_ROWS = max(spikes.RADIUS, voids.FRINGE_CELLS + 1)
_CELLS_AT_ONCE = 8_000_000
_LARGEST_VALUE = 2e9  # Beyond it lie only the limits of the sample types, which stand for no data.
_NUMERALS = b"0123456789.,+-eE \t\r\n\x1a"
_WORD = re.compile(rb"(?i)(?<!\S)(?!-?nan\b|null\b)\S{0,20}[^\s\d.,+e\x1a-]\S{0,20}")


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


def source_of(path: Path, settings: FileSettings) -> Source:
    """Return the grid's cells as points. Voids are left out, and spikes are classed as noise."""
    with _grid_in(path) as grid:
        count, notes = grid.width * grid.height, []
        check_count(count)
        band = _height_band(grid)
        if grid.count > 1:
            notes.append(
                f"its heights are taken from band {band} ({grid.descriptions[band - 1] or 'unnamed'})"
            )
        if grid.driver == "AAIGrid":
            _check_cells(path, count)
        transform = grid.transform
        if transform.is_identity:
            transform = rasterio.Affine(1, 0, 0, 0, -1, grid.height)
            notes.append("it has no place or cell size, so each cell is taken as one unit wide")
        scale, offset = grid.scales[band - 1], grid.offsets[band - 1]
        # An ASCII grid's system is its .prj, of which GDAL drops the heights' unit.
        crs = grid.crs.to_wkt() if grid.crs and grid.driver != "AAIGrid" else None
        unit = unit_named(grid.units[band - 1] or "")
        names_depths = "depth" in _words_in(grid.descriptions[band - 1])
        declared = with_prj(Declared(crs, vertical=unit, names_depths=names_depths), path)
    cell_size = _cell_size(transform, settings.crs.strip() or declared.crs)
    metres_per_value = abs(scale * height_unit(declared, settings))

    def batches(size: int) -> Iterator[PointCloud]:
        void_count, spike_count = 0, 0
        with _grid_in(path) as grid:
            overview = _overview(grid, band)
            ranges = [] if settings.keep_heights else voids.void_ranges(overview, metres_per_value, cell_size)
            for top, values, own in _strips(grid, band, size, overview):
                is_void = voids.find_voids(values, ranges, metres_per_value, cell_size)
                values[is_void] = np.nan
                has_height = ~np.isnan(values[own])
                rows, columns = np.array(np.nonzero(has_height)) + [[top + 0.5], [0.5]]
                positions = np.empty((len(rows), 3))
                positions[:, 0] = transform.a * columns + transform.b * rows + transform.c
                positions[:, 1] = transform.d * columns + transform.e * rows + transform.f
                positions[:, 2] = values[own][has_height].astype(float) * scale + offset
                classes = np.full(len(rows), GROUND, np.uint8)
                if not settings.keep_heights:
                    found = spikes.find_spikes(values * metres_per_value, cell_size)[own]
                    classes = _CLASS_OF_SPIKE[found[has_height]] if found.any() else classes
                    spike_count += np.count_nonzero(found)
                void_count += np.count_nonzero(is_void[own])
                yield PointCloud(positions, classes, np.zeros(len(rows), bool))
        if void_count:
            notes.append(
                f"{void_count:,} cells hold a value that seems to mean no data, and are left out{_KEEP}"
            )
        if spike_count:
            notes.append(f"{spike_count:,} cells are spikes or pits, and are classed as noise{_KEEP}")

    return Source(count, batches, declared, notes)


def _height_band(grid: Any) -> int:
    """Return the number of the band that holds the heights, by its name or else the first."""
    words = [() if _ERROR_BANDS.intersection(own) else own for own in map(_words_in, grid.descriptions)]
    named = (band for name in _HEIGHT_BANDS for band, own in enumerate(words, 1) if name in own)
    band = next(named, None)
    kind = grid.colorinterp[0].name
    is_picture = kind == "palette" or (
        grid.count > 2 and (kind == "red" or grid.dtypes[0].startswith("uint"))
    )
    if is_picture and not band:
        raise RidgeliftError("it is a picture, not heights; to colour a terrain, drape it as a photo")
    return band or 1


def _words_in(description: str | None) -> list[str]:
    return re.findall("[a-z]+", (description or "").lower())


def _cell_size(transform: Any, crs: str | None) -> float:
    """Return about how many metres a cell is across."""
    size, system = abs(transform.determinant) ** 0.5, parsed(crs)
    is_in_degrees = system and is_angular(system) and abs(transform.f) <= 360
    if system and system.ellipsoid and is_in_degrees:
        return float(np.radians(size) * system.ellipsoid.semi_major_metre)
    return size * unit_of(system)


def _values(grid: Any, band: int, **region: object) -> Floats:
    """Return a band's stored values, with NaN where the file or custom says that there are none."""
    stored = grid.read(band, masked=True, **region)
    values = stored.data.astype(np.result_type(stored.dtype, np.float32))
    values[stored.mask | ~(np.abs(values) < _LARGEST_VALUE)] = np.nan
    return values


def _overview(grid: Any, band: int) -> Floats:
    """Return all of a band's values, or evenly spread ones if they are too many to hold."""
    stride = int(np.ceil(np.sqrt(grid.width * grid.height / _CELLS_AT_ONCE)))
    return _values(grid, band, out_shape=(-(-grid.height // stride), -(-grid.width // stride)))


def _strips(grid: Any, band: int, size: int, overview: Floats) -> Iterator[tuple[int, Floats, slice]]:
    """Yield each strip's first row, its values with a margin of rows, and the slice without that margin."""
    step = max(min(size, _CELLS_AT_ONCE) // grid.width, 1)
    for top in range(0, grid.height, step):
        first, last = max(top - _MARGIN_ROWS, 0), min(top + step + _MARGIN_ROWS, grid.height)
        if overview.shape == grid.shape:
            values = overview[first:last].copy()
        else:
            values = _values(grid, band, window=((first, last), (0, grid.width)))
        yield top, values, slice(top - first, top - first + step)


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
