"""Reading a file's layers with GDAL's vector drivers (OGR), through pyogrio.

GDAL chooses a driver by a file's content, and some drivers, such as VRT, open the files and hosts that the
content names. So all but the few that maps need are removed from pyogrio's own copy of GDAL.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio import errors, raw
from pyogrio._ogr import _register_drivers

from ...runtime.errors import RidgeliftError
from .features import Feature, Layer, tags_from

DRIVERS = {"OSM", "LIBKML", "GPX", "ESRI Shapefile", "GPKG", "MEM"}


@cache
def restrict_drivers() -> None:
    """Leave GDAL with only the drivers in `DRIVERS`, and stop them from following links."""
    pyogrio.set_gdal_config_options(
        {
            "OGR_SKIP": ",".join(set(pyogrio.list_drivers()) - DRIVERS),
            "LIBKML_EXTERNAL_STYLE": "NO",
            "LIBKML_RESOLVE_STYLE": "NO",
            "SHAPE_RESTORE_SHX": "YES",  # It is only an index, and is written beside a temporary copy.
        }
    )
    _register_drivers()  # GDAL reads OGR_SKIP only here, and pyogrio cannot choose a driver when it opens.
    if others := set(pyogrio.list_drivers()) - DRIVERS:
        raise RidgeliftError(f"maps cannot be read safely, since GDAL keeps its driver {min(others)}")


@contextmanager
def _gdal(path: Path) -> Iterator[None]:
    """Restrict GDAL for the code inside, and turn its errors about this file into errors for the user."""
    restrict_drivers()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (errors.DataSourceError, errors.DataLayerError) as error:
        cause = str(error).replace(str(path), "it").partition("; It might help")[0].strip(" .")
        if "not recognized" in cause:
            cause = f"it is not a valid {path.suffix} file"
        raise RidgeliftError(f"the file is truncated or damaged ({cause})") from error


def layer_names(path: Path) -> list[str]:
    """Return the names of a file's layers that have shapes."""
    with _gdal(path):
        return [name for name, geometry_type in pyogrio.list_layers(path) if geometry_type]


def read_rows(path: Path, layer: str, **options: Any) -> tuple[str | None, list[tuple[Any, dict[str, Any]]]]:
    """Return a layer's coordinate system, and the shape and the attributes of each feature that has a shape.

    `options` are pyogrio's, such as `bbox`, or the driver's own.
    """
    with _gdal(path):
        meta, _, wkb, columns = raw.read(path, layer=layer, force_2d=True, datetime_as_string=True, **options)
    rows = []
    for geometry, *values in zip(shapely.from_wkb(wkb, on_invalid="fix"), *columns, strict=True):
        if geometry is not None:
            plain = (each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in values)
            rows.append((geometry, dict(zip(meta["fields"], plain, strict=True))))
    return meta["crs"], rows


def read_layer(path: Path, name: str) -> Layer:
    """Return one layer of a file, with its attributes as tags."""
    crs, rows = read_rows(path, name)
    return Layer(name, crs, [Feature(geometry, tags_from(properties)) for geometry, properties in rows])
