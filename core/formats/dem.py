"""Reading digital elevation models (GeoTIFF, SRTM and ESRI ASCII grids) as ground points.

Each cell that has a height gives a point at its centre. A void is a cell with no data, and a spike is a
narrow error that stands far above or below the cells around it. A large grid is read in strips of rows.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio

from ..geometry.point_cloud import GROUND, HIGH_NOISE, LOW_NOISE, PointCloud
from ..runtime.arrays import Floats, Mask
from ..runtime.errors import RidgeliftError
from . import spikes, voids
from .conversion import height_unit
from .crs import horizontal_axis_unit, is_angular, parse_crs
from .prj import with_prj
from .rasters import is_raster_error, open_raster
from .settings import FileSettings
from .source import DeclaredFrame, Source, check_count
from .units import unit_named

_ASCII_DRIVER = "AAIGrid"
_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT"}  # Any other ending is an ASCII grid's.
# Words in a band's name that mark it as heights, with the best first, and words that rule it out.
_HEIGHT_WORDS = "elevation height dtm dem dsm z depth idw mean median min max".split()  # noqa: SIM905
_NOT_HEIGHT_WORDS = {"uncertainty", "error", "stdev", "std", "sigma", "accuracy", "quality", "mask", "count"}
_CLASS_OF_SPIKE = np.array([GROUND, HIGH_NOISE, LOW_NOISE], np.uint8)  # indexed by 0, 1 (up) and -1 (down)
_HOW_TO_KEEP = "; Keep All Heights would keep them"
_MARGIN_ROWS = max(spikes.RADIUS, voids.FRINGE_CELLS + 1)  # how far those two filters look beyond a strip
_MAX_CELLS_AT_ONCE = 8_000_000
_MAX_VALUE = 2e9  # Beyond it lie only the limits of the sample types, which stand for no data.

_ASCII_HEADER_BYTES = 2000
_ASCII_BLOCK_BYTES = 4_000_000
_LAST_HEADER_KEYWORDS = b"nodata", b"cells", b"d", b"x", b"y"  # NODATA_value, cellsize, dx, xllcorner ...
_NUMERIC_BYTES = b"0123456789.,+-eE \t\r\n\x1a"
# A word that has a character which no number has, and that is neither "nan" nor "null".
_NOT_A_NUMBER = re.compile(rb"(?i)(?<!\S)(?!-?nan\b|null\b)\S{0,20}[^\s\d.,+e\x1a-]\S{0,20}")


def source_of(path: Path, settings: FileSettings) -> Source:
    """Return the grid's cells as a source of points. Voids are left out, and spikes are classed as noise."""
    notes = []
    with _open_grid(path) as grid:
        count = grid.width * grid.height
        check_count(count)
        band = _height_band(grid)
        if grid.dtypes[band - 1].startswith("complex"):
            raise RidgeliftError("it holds complex numbers, as a radar image does, and not heights")
        if grid.count > 1:
            band_name = grid.descriptions[band - 1] or "unnamed"
            notes.append(f"its heights are taken from band {band} ({band_name})")
        if grid.driver == _ASCII_DRIVER:
            _check_ascii_cells(path, count)
        transform = grid.transform
        if transform.is_identity:
            transform = rasterio.Affine(1, 0, 0, 0, -1, grid.height)
            notes.append("it has no place or cell size, so each cell is taken as one unit wide")
        scale, offset = grid.scales[band - 1], grid.offsets[band - 1]
        # A .prj beside the file supplies the coordinate system, if the grid names none.
        declared = with_prj(_declared_frame(grid, band), path)
    cell_size = _cell_size(transform, settings.crs.strip() or declared.crs)
    metres_per_value = abs(scale * height_unit(declared, settings))

    def batches(size: int) -> Iterator[PointCloud]:
        """Yield the points of each strip, and at the end note how many cells were voids or spikes."""
        void_count = spike_count = 0
        with _open_grid(path) as grid:
            overview = _overview(grid, band)
            ranges = [] if settings.keep_heights else voids.void_ranges(overview, metres_per_value, cell_size)
            for first_row, values, inner_rows in _strips(grid, band, size, overview):
                is_void = voids.find_voids(values, ranges, metres_per_value, cell_size)
                values[is_void] = np.nan
                void_count += np.count_nonzero(is_void[inner_rows])
                has_height = ~np.isnan(values[inner_rows])
                heights = values[inner_rows][has_height].astype(float) * scale + offset
                classes = np.full(len(heights), GROUND, np.uint8)
                if not settings.keep_heights:
                    spike_signs = spikes.find_spikes(values * metres_per_value, cell_size)[inner_rows]
                    if spike_signs.any():
                        classes = _CLASS_OF_SPIKE[spike_signs[has_height]]
                    spike_count += np.count_nonzero(spike_signs)
                yield PointCloud(_cell_centres(has_height, first_row, transform, heights), classes)
        if void_count:
            notes.append(
                f"{void_count:,} cells hold a value that seems to mean no data,"
                f" and are left out{_HOW_TO_KEEP}"
            )
        if spike_count:
            notes.append(f"{spike_count:,} cells are spikes or pits, and are classed as noise{_HOW_TO_KEEP}")

    return Source(count, batches, declared, notes)


@contextmanager
def _open_grid(path: Path) -> Iterator[rasterio.DatasetReader]:
    """Yield the open grid, and turn GDAL's errors while it is open into errors for the user."""
    driver = _DRIVERS.get(path.suffix.lower(), _ASCII_DRIVER)
    try:
        with open_raster(path, driver) as grid:
            yield grid
    except Exception as error:
        if not is_raster_error(error):
            raise
        if driver == "SRTMHGT":
            raise RidgeliftError(
                "the file is truncated, or not named for its corner as N44W072.hgt is"
            ) from error
        _, _, after_file_name = str(error.__cause__ or error).rpartition(path.name)
        cause = after_file_name.strip("' ,:")
        raise RidgeliftError(f"the file is truncated or damaged ({cause})") from error


def _declared_frame(grid: rasterio.DatasetReader, band: int) -> DeclaredFrame:
    """Return the grid's coordinate system, and what the band's unit and name say about its heights."""
    # An ASCII grid's system is left to our own reader of its .prj, since GDAL drops the heights' unit.
    has_crs = grid.crs and grid.driver != _ASCII_DRIVER
    return DeclaredFrame(
        crs=grid.crs.to_wkt() if has_crs else None,
        vertical_unit=unit_named(grid.units[band - 1] or ""),
        names_depths="depth" in _words_in(grid.descriptions[band - 1]),
    )


def _height_band(grid: rasterio.DatasetReader) -> int:
    """Return the number, from 1, of the band that is named for heights, or else 1 unless it is a picture."""
    band_words = [_words_in(description) for description in grid.descriptions]
    for height_word in _HEIGHT_WORDS:
        for band, words in enumerate(band_words, 1):
            if height_word in words and _NOT_HEIGHT_WORDS.isdisjoint(words):
                return band
    first_color = grid.colorinterp[0].name
    is_rgb = grid.count > 2 and (first_color == "red" or grid.dtypes[0].startswith("uint"))
    if is_rgb or first_color == "palette":
        raise RidgeliftError("it is a picture, not heights; to colour a terrain, drape it as a photo")
    return 1


def _words_in(description: str | None) -> list[str]:
    return re.findall("[a-z]+", (description or "").lower())


def _cell_size(transform: rasterio.Affine, crs: str | None) -> float:
    """Return the approximate width of a cell in metres, even for a grid in degrees."""
    size = abs(transform.determinant) ** 0.5
    system = parse_crs(crs)
    is_in_degrees = system and is_angular(system) and abs(transform.yoff) <= 360
    if system and system.ellipsoid and is_in_degrees:
        return float(np.radians(size) * system.ellipsoid.semi_major_metre)
    return size * horizontal_axis_unit(system)


def _cell_centres(has_height: Mask, first_row: int, transform: rasterio.Affine, heights: Floats) -> Floats:
    """Return the (n, 3) positions, in the file's units, of the cells of a strip that have a height."""
    rows, columns = np.nonzero(has_height)
    v = rows + (first_row + 0.5)  # the centres, in cells from the grid's corner
    u = columns + 0.5
    positions = np.empty((len(rows), 3))
    positions[:, 0] = transform.a * u + transform.b * v + transform.c
    positions[:, 1] = transform.d * u + transform.e * v + transform.f
    positions[:, 2] = heights
    return positions


def _read_values(grid: rasterio.DatasetReader, band: int, **region: object) -> Floats:
    """Return a band's stored values, with NaN for declared voids and for absurdly large values.

    `region` is rasterio's `window` or `out_shape`.
    """
    stored = grid.read(band, masked=True, **region)
    values = stored.data.astype(np.result_type(stored.dtype, np.float32))
    values[stored.mask | ~(np.abs(values) < _MAX_VALUE)] = np.nan
    return values


def _overview(grid: rasterio.DatasetReader, band: int) -> Floats:
    """Return all of a band's values, or evenly spread ones if they are too many to hold."""
    stride = int(np.ceil(np.sqrt(grid.width * grid.height / _MAX_CELLS_AT_ONCE)))
    shape = math.ceil(grid.height / stride), math.ceil(grid.width / stride)
    return _read_values(grid, band, out_shape=shape)


def _strips(
    grid: rasterio.DatasetReader, band: int, max_cells: int, overview: Floats
) -> Iterator[tuple[int, Floats, slice]]:
    """Yield each strip's first row, its values with a margin of rows, and the slice without that margin.

    The values are (rows, columns), and the caller may change them. They are copied from `overview` if that
    holds the whole grid, and are otherwise read from the file.
    """
    strip_rows = max(min(max_cells, _MAX_CELLS_AT_ONCE) // grid.width, 1)
    for first_row in range(0, grid.height, strip_rows):
        start = max(first_row - _MARGIN_ROWS, 0)
        stop = min(first_row + strip_rows + _MARGIN_ROWS, grid.height)
        if overview.shape == grid.shape:
            values = overview[start:stop].copy()
        else:
            values = _read_values(grid, band, window=((start, stop), (0, grid.width)))
        yield first_row, values, slice(first_row - start, first_row - start + strip_rows)


def _check_ascii_cells(path: Path, count: int) -> None:
    """Raise an error unless an ASCII grid holds exactly `count` numbers after its header.

    GDAL reads any word as 0, and stops at the header's count however many cells there are.
    """
    with path.open("rb") as file:
        header = file.read(_ASCII_HEADER_BYTES).splitlines(keepends=True)
        while header and not header[-1].strip().lower().startswith(_LAST_HEADER_KEYWORDS):
            header.pop()
        file.seek(sum(map(len, header)))
        present = 0
        while block := file.read(_ASCII_BLOCK_BYTES) + file.readline():
            has_other_bytes = block.translate(None, delete=_NUMERIC_BYTES)  # This is faster than the search.
            if has_other_bytes and (word := _NOT_A_NUMBER.search(block)):
                raise RidgeliftError(f"it has {word[0].decode(errors='replace')!r} where a number should be")
            is_blank = np.frombuffer(b" " + block, np.uint8) <= ord(" ")
            present += np.count_nonzero(is_blank[:-1] & ~is_blank[1:])  # A number starts after each blank.
    if present != count:
        fault = "the file is truncated" if present < count else "its header is wrong"
        raise RidgeliftError(f"{fault}: it holds {present:,} cells, and its header counts {count:,}")
