"""Choosing the reader for a map file, and turning its failures into errors for the user.

GDAL is given a copy in a temporary folder. It then sees no other files, and no signs in the name that it
would take for an archive or an address.
"""

import shutil
import struct
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...runtime.errors import RidgeliftError, about
from ..settings import MAP_SUFFIXES
from . import checks, ogr
from .features import OSM_CREDIT, Layer
from .geojson import read_geojson
from .osm import Box, read_osm

_SIDE_FILES = {".shp": (".shx", ".dbf", ".prj", ".cpg"), ".gpkg": (".gpkg-wal",)}
_ARCHIVES = ".kmz", ".zip"
_GPX_LAYERS = "routes", "tracks"
_MAX_UNPACKED_BYTES = 2_000_000_000
_MAX_CAUSE_CHARACTERS = 200


def read_layers(path: Path, box: Box | None = None, is_ski_only: bool = False) -> list[Layer]:
    """Return a map file's layers. An error names the file and the cause.

    From OpenStreetMap, `box` leaves out what lies beyond these degrees, and `is_ski_only` all but runs,
    lifts, ski areas and places. Other formats are read whole.
    """
    with about(path), TemporaryDirectory(prefix="ridgelift-", ignore_cleanup_errors=True) as folder:
        try:
            paths = _unpack(path, Path(folder)) if path.suffix.lower() in _ARCHIVES else [path]
            layers = []
            for number, each in enumerate(paths):
                layers += _read_file(each, Path(folder, f"copy {number}"), box, is_ski_only)
        except OSError as error:
            raise RidgeliftError(error.strerror or str(error)) from error
        except (LookupError, ValueError, TypeError, RuntimeError, struct.error) as error:
            cause = " ".join(str(error).split())[:_MAX_CAUSE_CHARACTERS]
            raise RidgeliftError(f"the file is truncated or damaged ({cause})") from error
    return [_with_credit(layer) for layer in layers]


def _read_file(path: Path, folder: Path, box: Box | None, is_ski_only: bool) -> list[Layer]:
    """Return the layers of a file that is not an archive. `folder` is made for its copy."""
    suffix = ".osm" if path.suffix.lower() == ".xml" else path.suffix.lower()
    if suffix not in MAP_SUFFIXES:
        raise RidgeliftError(f"it is not a kind of map that can be read: {' '.join(MAP_SUFFIXES)}")
    if not path.stat().st_size:
        raise RidgeliftError("the file is empty")
    if suffix in (".geojson", ".json"):
        return [read_geojson(path)]
    copy = _copy(path, folder / f"map{suffix}")
    if suffix in (".osm", ".pbf"):
        return [read_osm(copy, box, is_ski_only)]
    if suffix == ".shp":
        checks.check_shapefile(copy)
        return [replace(ogr.read_layer(copy, copy.stem), name=path.stem)]
    if suffix == ".gpkg":
        checks.check_geopackage(copy)
    else:
        checks.check_xml(copy, root=suffix[1:])
    return [
        ogr.read_layer(copy, name) for name in (_GPX_LAYERS if suffix == ".gpx" else ogr.layer_names(copy))
    ]


def _copy(path: Path, copy: Path) -> Path:
    """Copy a file and its side files, such as a shapefile's table, to a new folder, and return the copy."""
    copy.parent.mkdir()
    shutil.copyfile(path, copy)
    for suffix in _SIDE_FILES.get(copy.suffix, ()):
        for side_file in (path.with_suffix(suffix), path.with_suffix(suffix.upper())):
            if side_file.is_file():
                shutil.copyfile(side_file, copy.with_suffix(suffix))
    return copy


def _unpack(path: Path, folder: Path) -> list[Path]:
    """Unpack the maps in a zip archive, with their side files, into a folder, and return the maps."""
    maps = {".kml"} if path.suffix.lower() == ".kmz" else set(MAP_SUFFIXES) - {*_ARCHIVES, ".xml", ".json"}
    wanted = (*maps, *_SIDE_FILES[".shp"])
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(wanted) and not member.filename.startswith("__MACOSX")
            ]
            if sum(member.file_size for member in members) > _MAX_UNPACKED_BYTES:
                raise RidgeliftError(
                    "it is too large to unpack: unpack it yourself, and import what you need"
                )
            unpacked = [Path(archive.extract(member, folder / "unpacked")) for member in members]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error
    return [each for each in unpacked if each.suffix.lower() in maps]


def _with_credit(layer: Layer) -> Layer:
    """Return the layer, with OpenStreetMap's credit if it has none but has that project's ids or ski tags."""
    is_from_osm = any(
        each.osm_id or {"piste_type", "aerialway"} & each.tags.keys() for each in layer.features
    )
    return replace(layer, credit=OSM_CREDIT) if is_from_osm and not layer.credit else layer
