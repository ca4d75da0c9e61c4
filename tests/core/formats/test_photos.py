"""Draping orthophotos, and writing GeoTIFFs that land in the right position."""

import json
import struct

import numpy as np
import pytest
import rasterio
from rasterio.vrt import WarpedVRT

from ridgelift.cli import main
from ridgelift.core.formats.geotiff import write_geotiff
from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.reading import read_scans
from tests.support import CORNER, UTM_32N, read_ply, scattered, write_las, write_photo


def mesh(tmp_path, photo, name="a.ply"):
    scan = write_las(tmp_path / "a.laz", scattered())
    return main(["mesh", str(scan), "-o", str(tmp_path / name), "--faces", "3000", "--photo", str(photo)])


@pytest.mark.parametrize("system", [None, 3857, 4326])
def test_a_photo_lands_in_its_place_from_any_system(tmp_path, system):
    photo = write_photo(tmp_path / "a.png")
    if system:
        with rasterio.open(photo) as plain, WarpedVRT(plain, src_crs=UTM_32N, crs=f"EPSG:{system}") as warped:
            layout = warped.profile | {"driver": "GTiff", "dtype": "uint16", "tiled": False}
            with rasterio.open(photo := tmp_path / "a.tif", "w", **layout) as written:
                written.write(16 * warped.read().astype(np.uint16))
    assert mesh(tmp_path, photo) == 0
    table, _ = read_ply(tmp_path / "a.ply")
    for axis, channel, middle in zip("xy", ("red", "green"), CORNER + 50, strict=False):
        assert table[channel][table[axis] > middle + 1.5].min() > 250
        assert table[channel][table[axis] < middle - 1.5].max() < 5


def test_a_glb_has_the_photo_as_a_texture(tmp_path):
    assert mesh(tmp_path, write_photo(tmp_path / "a.png"), "a.glb") == 0
    data = (tmp_path / "a.glb").read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert len(tree["images"]) == 1
    assert set(tree["meshes"][0]["primitives"][0]["attributes"]) == {"POSITION", "NORMAL", "TEXCOORD_0"}


def test_a_photo_of_elsewhere_or_of_nowhere_is_refused(tmp_path, capfd):
    photo = write_photo(tmp_path / "a.png", CORNER + 5000)
    assert mesh(tmp_path, photo) == 1
    photo.with_suffix(".pgw").unlink()
    assert mesh(tmp_path, photo) == 1
    assert [line.split(": ")[2][:20] for line in capfd.readouterr().err.splitlines()] == [
        "it covers no part of",
        "it does not say wher",
    ]


def test_a_geotiff_of_a_survey_in_feet_is_back_in_its_place(tmp_path):
    feet = rasterio.CRS.from_epsg(2992).to_wkt()
    write_geotiff(
        tmp_path / "a.tif", np.full((4, 5), 120, np.float32), np.array([2e5, 3e5]), np.full(2, 2.0), feet
    )
    (cloud,) = read_scans([tmp_path / "a.tif"], ScanSettings())
    assert cloud.positions.min(axis=0) == pytest.approx((2e5, 3e5, 120))
