"""Generating mountain ranges."""

from os import PathLike
from typing import Any

import numpy as np

from ..formats.settings import NULL_ISLAND
from ..geometry import height_field
from ..runtime.files import check_output
from ..runtime.process import without_gis_variables
from ..site.export.settings import GEOTIFF_SUFFIXES, HEIGHTMAP_SUFFIXES
from ..terrain.mountains.build import generate_range
from ..terrain.mountains.settings import Direction, RangeSettings
from .arguments import as_path, settings_from


class HeightField(height_field.HeightField):
    """Heights in metres above the sea, on a square grid whose south row comes first."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write a GeoTIFF, or a .png, .r16 or .exr with a .json beside it that gives its size and range."""
        path = as_path(path)
        check_output(path, (*GEOTIFF_SUFFIXES, *HEIGHTMAP_SUFFIXES))
        with without_gis_variables():  # Another program's PROJ or GDAL data would break the bundled ones.
            from ..site.export.heightmaps import write_height_geotiff, write_heightmap

            if path.suffix.lower() in HEIGHTMAP_SUFFIXES:
                write_heightmap(path, self)
            else:
                # Generated terrain has no real location, so it is put at latitude and longitude 0.
                write_height_geotiff(path, self, origin=np.zeros(3), crs=NULL_ISLAND)


def generate_mountains(**settings: Any) -> HeightField:
    """Return a mountain range that is centred on the origin. The same seed gives the same range.

    The keywords are those of Add Mountains: `range`, `size`, `resolution`, `seed`, `coast` and `lakes`.
    """
    # The field's heights are measured from `datum`, which is an altitude in metres.
    field, datum, _ = generate_range(settings_from(settings, RangeSettings), Direction(), scale=1.0)
    return HeightField(field.heights + np.float32(datum), field.low, field.high)
