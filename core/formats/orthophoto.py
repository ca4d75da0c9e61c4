"""Resampling an orthophoto, which is a georeferenced aerial picture, into a texture for a terrain."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.errors import RidgeliftError, about
from .rasters import PICTURE_DRIVERS, is_raster_error, open_raster, palette_of

_MIN_SIDE = 4  # pixels
_MAX_SIDE = 8192
_UNCOVERED_GREY = 110  # of 255
_MIN_COVERAGE = 0.95  # A photo that covers a smaller fraction of the terrain's box gets a note.
_PLACEHOLDER_CRS = "EPSG:3857"  # Warping needs a system, and if neither side has one, any in metres will do.
_WHITE_QUANTILE = 0.999
_WHITE_SAMPLE_PIXELS = 100_000
_MIN_WHITE = 1e-9  # It prevents a division by zero.


def check_photo(path: Path) -> None:
    """Raise an error unless the file is a georeferenced picture that can be opened."""
    with _open_photo(path):
        pass


def drape_orthophoto(path: Path, vertices: Floats, crs: str | None) -> tuple[Integers, list[str]]:
    """Return the part of a photo that lies over the vertices' bounding box, and notes for the user.

    The vertices are in survey metres, in the system whose WKT is `crs`. The pixels are (rows, columns, 3)
    bytes with the south row first, at the photo's own resolution unless that would be too large.
    """
    with _open_photo(path) as photo:
        terrain_crs = rasterio.CRS.from_wkt(crs) if crs else None
        photo_crs = photo.crs or terrain_crs or rasterio.CRS.from_string(_PLACEHOLDER_CRS)
        target_crs = terrain_crs if crs else photo_crs
        pixels, is_covered = _warp(photo, photo_crs, target_crs, vertices)
    if pixels.dtype != np.uint8:
        pixels = _stretch_to_bytes(pixels, is_covered)
    pixels[~is_covered] = _UNCOVERED_GREY
    notes = []
    if is_covered.mean() < _MIN_COVERAGE:
        notes.append(f"{path.name} covers {is_covered.mean():.0%} of the terrain's box")
    return np.ascontiguousarray(pixels[::-1]), notes


@contextmanager
def _open_photo(path: Path) -> Iterator[rasterio.DatasetReader]:
    """Yield the open photo. Errors while it is open become errors for the user that name the file."""
    with about(path):
        if not path.is_file():
            raise RidgeliftError("there is no such file")
        if path.suffix.lower() not in PICTURE_DRIVERS:
            raise RidgeliftError(f"a photo's name must end in {' or '.join(PICTURE_DRIVERS)}")
        try:
            with open_raster(path, PICTURE_DRIVERS[path.suffix.lower()]) as photo:
                if photo.transform.is_identity:
                    raise RidgeliftError(
                        "it does not say where it lies; use a GeoTIFF, or put its world file beside it"
                    )
                yield photo
        except Exception as error:
            if not is_raster_error(error):
                raise
            raise RidgeliftError("it is truncated or damaged, or not a picture") from error


def _warp(
    photo: rasterio.DatasetReader, photo_crs: rasterio.CRS, target_crs: rasterio.CRS, vertices: Floats
) -> tuple[NDArray[Any], Mask]:
    """Return RGB pixels over the vertices' box, with the north row first, and those that the photo covers."""
    if not target_crs.is_projected:
        raise RidgeliftError("it is in degrees, and the scan names no coordinate system; set System")
    _, metres_per_unit = target_crs.linear_units_factor
    low, high = (corner / metres_per_unit for corner in bounds_of(vertices[:, :2]))
    with WarpedVRT(photo, src_crs=photo_crs, crs=target_crs) as whole:
        full_size = np.maximum((high - low) / min(whole.res), 1)
    reduction = min(1, _MAX_SIDE / full_size.max())
    width, height = np.maximum(full_size * reduction, _MIN_SIDE).round().astype(int).tolist()
    has_palette = photo.colorinterp[0].name == "palette"
    with WarpedVRT(
        photo,
        src_crs=photo_crs,
        crs=target_crs,
        transform=rasterio.transform.from_bounds(*low, *high, width, height),
        width=width,
        height=height,
        resampling=Resampling.nearest if has_palette else Resampling.bilinear,
        add_alpha=all(band.name != "alpha" for band in photo.colorinterp),
    ) as warped:
        bands = warped.read([1, 2, 3] if photo.count > 2 else [1, 1, 1])
        alpha_band = [band.name for band in warped.colorinterp].index("alpha") + 1
        is_covered = warped.read(alpha_band) > 0
    if not is_covered.any():
        raise RidgeliftError("it covers no part of the terrain")
    pixels = palette_of(photo)[bands[0], :3] if has_palette else np.moveaxis(bands, 0, 2)
    return pixels, is_covered


def _stretch_to_bytes(pixels: NDArray[Any], is_covered: Mask) -> Integers:
    """Return pixels such as a camera's 12 bits, or reflectances, as bytes in which the brightest is white."""
    stride = is_covered.sum() // _WHITE_SAMPLE_PIXELS + 1
    white = np.nanquantile(pixels[is_covered][::stride], _WHITE_QUANTILE)
    gain = np.float32(255 / max(white, _MIN_WHITE))
    return np.clip(np.nan_to_num(pixels) * gain, 0, 255).astype(np.uint8)
