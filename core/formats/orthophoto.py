"""An orthophoto as a terrain's picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError, about
from .rasters import DRIVERS, FAULTS, opened, palette_of

_LONGEST_SIDE = 8192
_UNCOVERED = 110  # grey
_ANY_SYSTEM = "EPSG:3857"


@contextmanager
def _photo_in(path: Path) -> Iterator[Any]:
    with about(path):
        if not path.is_file():
            raise RidgeliftError("there is no such file")
        if path.suffix.lower() not in DRIVERS:
            raise RidgeliftError(f"a photo's name must end in {' or '.join(DRIVERS)}")
        try:
            with opened(path, DRIVERS[path.suffix.lower()]) as photo:
                if photo.transform.is_identity:
                    raise RidgeliftError(
                        "it does not say where it lies; use a GeoTIFF, or put its world file beside it"
                    )
                yield photo
        except FAULTS as error:
            raise RidgeliftError("it is truncated or damaged, or not a picture") from error


def check(path: Path) -> None:
    with _photo_in(path):
        pass


def drape_orthophoto(path: Path, vertices: Floats, crs: str | None) -> tuple[Integers, list[str]]:
    """Over the box of these vertices, which are in survey metres, at the photo's own fineness. Also notes."""
    with _photo_in(path) as photo:
        own = photo.crs or (crs and rasterio.CRS.from_wkt(crs)) or rasterio.CRS.from_string(_ANY_SYSTEM)
        target = rasterio.CRS.from_wkt(crs) if crs else own
        if not target.is_projected:
            raise RidgeliftError("it is in degrees, and the scan names no coordinate system; set System")
        low, high = (each / target.linear_units_factor[1] for each in bounds_of(vertices[:, :2]))
        with WarpedVRT(photo, src_crs=own, crs=target) as whole:
            size = np.maximum((high - low) / min(whole.res), 1)
        width, height = np.maximum(size * min(1, _LONGEST_SIDE / size.max()), 4).round().astype(int).tolist()
        has_table = photo.colorinterp[0].name == "palette"
        with WarpedVRT(
            photo,
            src_crs=own,
            crs=target,
            transform=rasterio.transform.from_bounds(*low, *high, width, height),
            width=width,
            height=height,
            resampling=Resampling.nearest if has_table else Resampling.bilinear,
            add_alpha=all(each.name != "alpha" for each in photo.colorinterp),
        ) as warped:
            pixels = warped.read([1, 2, 3] if photo.count > 2 else [1, 1, 1])
            is_covered = warped.read([each.name for each in warped.colorinterp].index("alpha") + 1) > 0
        if not is_covered.any():
            raise RidgeliftError("it covers no part of the terrain")
        pixels = np.moveaxis(pixels, 0, 2)
        if has_table:
            pixels = palette_of(photo)[pixels[..., 0], :3]
    if pixels.dtype != np.uint8:  # A camera's 12 bits, or reflectances.
        brightest = np.nanquantile(pixels[is_covered][:: is_covered.sum() // 100_000 + 1], 0.999)
        pixels = np.clip(np.nan_to_num(pixels) * np.float32(255 / max(brightest, 1e-9)), 0, 255).astype(
            np.uint8
        )
    pixels[~is_covered] = _UNCOVERED
    notes = [f"{path.name} covers {is_covered.mean():.0%} of the terrain's box"] * bool(
        is_covered.mean() < 0.95
    )
    return np.ascontiguousarray(pixels[::-1]), notes
