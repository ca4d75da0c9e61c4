"""Every kind of file but LAS, which has test_reading.py."""

import struct

import numpy as np
import plyfile
import pypcd4
import pyproj
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from rasterio.vrt import WarpedVRT

from ridgelift.core.formats.rasters import is_raster_error
from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.runtime.errors import RidgeliftError
from tests.support import CORNER, DATA, hills, manifest_entries, needs_real_data, scattered

POINTS = scattered(300).round(3)
COLORS = np.random.default_rng(0).integers(0, 256, POINTS.shape)


def read(path, **settings):
    return read_scans([path], ScanSettings(**settings))[0]


def write_ply(path, kind="f8", **options):
    layout = [(axis, kind) for axis in "xyz"] + [(name, "u1") for name in ("red", "green", "blue")]
    rows = np.rec.fromarrays([*POINTS.T, *COLORS.T], layout)
    plyfile.PlyData([plyfile.PlyElement.describe(rows, "vertex")], **options).write(path)
    return path


def write_pcd(path, encoding):
    packed = (COLORS @ (1 << 16, 1 << 8, 1)).astype(np.uint32).view(np.float32)
    columns = ("x", "y", "z", "rgb"), (float, float, float, np.float32)
    pypcd4.PointCloud.from_points([*POINTS.T, packed], *columns).save(path, pypcd4.Encoding(encoding))
    return path


def write_text(path, head=""):
    np.savetxt(path, np.hstack([POINTS, COLORS]), "%.3f %.3f %.3f %d %d %d", header=head, comments="")
    return path


def write_grid(path, kind="float64", nodata=None, void=None, crs=32632, corner=CORNER, cell=2.0, **options):
    x, y = np.meshgrid(CORNER[0] + 1 + 2 * np.arange(50), CORNER[1] + 79 - 2 * np.arange(40))
    heights = (hills(x, y) - 800).astype(kind)
    heights[10:20, 10:20] = heights[10:20, 10:20] if void is None else void
    transform = rasterio.transform.from_origin(corner[0], corner[1] + 40 * cell, cell, cell)
    with rasterio.open(path, "w", None, 50, 40, 1, crs, transform, kind, nodata, **options) as grid:
        grid.write(heights, 1)
    return path


@pytest.mark.parametrize(
    "entry", manifest_entries("formats", endings=("ply", "pcd", "e57", "xyz", "txt", "pts"))
)
def test_real_files_give_their_right_reading(entry):
    cloud, measured = read(DATA / entry["file"]), entry["measured"]
    assert len(cloud.positions) == measured["points"]
    assert cloud.positions.min(axis=0) == pytest.approx(measured["min"], abs=1e-4)
    assert cloud.positions.max(axis=0) == pytest.approx(measured["max"], abs=1e-4)
    assert np.count_nonzero(cloud.classes == 2) == measured.get("classes", {}).get("2", 0)
    first = {"ascii_extra": [63, 200, 64], "count_line": [52, 70, 64], "cartesian": [219, 218, 222]}
    assert all(cloud.colors[0].tolist() == first[name] for name in first if name in entry["file"])
    assert any("single precision" in note for note in cloud.notes) == ("compressed" in entry["file"])


@pytest.mark.parametrize("entry", manifest_entries("dem", endings=""))
def test_real_elevation_models_give_their_right_reading(entry):
    cloud, measured = read(DATA / entry["file"]), entry["measured"]
    (west, south, lowest), (east, north, highest) = cloud.positions.min(axis=0), cloud.positions.max(axis=0)
    assert len(cloud.positions) == measured["columns"] * measured["rows"] - measured["nodata_cells"]
    assert (lowest, highest) == pytest.approx((measured["z_min"], measured["z_max"]), abs=0.01)
    assert any("cannot be" in note for note in cloud.notes) == ("fluchthorn" in entry["file"])
    if entry["horizontal_unit"] == "degree":
        steps = cloud.positions[[1, 1201], :2] - cloud.positions[0, :2]
        assert np.linalg.norm(steps, axis=1) == pytest.approx((66, 93), rel=0.01)
        assert steps[1, 1] < 0
    else:
        in_cells = (cloud.positions[:, :2] - measured["bounds_outer_edges"][:2]) / measured["cell_size"]
        assert np.abs(in_cells % 1 - 0.5).max() < 1e-3
        assert np.all(
            np.diff(np.reshape(measured["bounds_outer_edges"], (2, 2)), axis=0) > (east - west, north - south)
        )


WRITERS = {
    "little.ply": write_ply,
    "big.ply": lambda path: write_ply(path, byte_order=">"),
    "text.ply": lambda path: write_ply(path, text=True),
    "plain.pcd": lambda path: write_pcd(path, "binary"),
    "packed.pcd": lambda path: write_pcd(path, "binary_compressed"),
    "counted.pts": lambda path: write_text(path, "300"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_survey_coordinates_and_colours_arrive_whole(tmp_path, name):
    cloud = read(WRITERS[name](tmp_path / name))
    np.testing.assert_array_equal(cloud.positions, POINTS)
    np.testing.assert_array_equal(cloud.colors, COLORS)


def test_a_text_ply_that_declares_floats_does_not_fall_in_stripes(tmp_path):
    path = write_ply(tmp_path / "a.ply", text=True, comments=["by X"])
    path.write_bytes(
        path.read_bytes().replace(b"double", b"float").replace(b"X", b"\xe9").replace(b"\n", b"\r\n")
    )
    np.testing.assert_array_equal(read(path).positions, POINTS)
    assert "rounded its points to 0.5" in read(write_ply(path, "f4")).notes[-1]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_binary_mesh_gives_its_vertices_with_any_line_ending(tmp_path, newline):
    path = write_ply(tmp_path / "a.ply")
    header, points = path.read_bytes().split(b"end_header\n")
    header += b"element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    path.write_bytes(header.replace(b"\n", newline) + points + struct.pack("<B3i", 3, 0, 1, 2))
    np.testing.assert_array_equal(read(path).positions, POINTS)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(RidgeliftError, match="ends before its faces do"):
        read(path)


def test_an_error_from_gdal_itself_counts_as_a_raster_error(tmp_path):
    with rasterio.open(write_grid(tmp_path / "a.tif")) as grid, pytest.raises(Exception) as raised:
        WarpedVRT(grid, crs='LOCAL_CS["Mine",UNIT["metre",1]]')
    assert not isinstance(raised.value, rasterio.errors.RasterioError)
    assert is_raster_error(raised.value)
    assert not is_raster_error(OSError())


@pytest.fixture(scope="module", params=[*WRITERS, "grid.tif", "grid.asc"])
def whole(request, tmp_path_factory):
    return WRITERS.get(request.param, write_grid)(tmp_path_factory.mktemp("whole") / request.param)


@given(fraction=st.floats(0.001, 0.995))
def test_a_truncated_file_never_passes_as_whole(whole, fraction):
    content, cut = whole.read_bytes(), whole.with_stem("cut")
    cut.write_bytes(content[: int(fraction * len(content))])
    with pytest.raises(
        RidgeliftError, match=r"cut\.\w+: " + ("" if fraction < 0.05 else "the file is truncated")
    ):
        read(cut)


@given(seed=st.integers(0, 10_000))
def test_a_damaged_header_is_read_or_named_but_never_a_crash(whole, seed):
    content, random = np.frombuffer(whole.read_bytes(), np.uint8).copy(), np.random.default_rng(seed)
    content[random.integers(0, 250, 3)] = random.integers(0, 256, 3)
    (damaged := whole.with_stem("damaged")).write_bytes(content.tobytes())
    try:
        assert np.isfinite(read(damaged).positions).all()
    except RidgeliftError as error:
        assert str(error).startswith(str(damaged)) and "\n" not in str(error)


@pytest.mark.parametrize("count", [b"2000000000", b"99999999999999"])
@pytest.mark.parametrize("name", [*list(WRITERS)[:5], "grid.asc"])
def test_absurd_counts_are_refused(tmp_path, name, count):
    path = WRITERS.get(name, write_grid)(tmp_path / name)
    old = b" 50" if name == "grid.asc" else b" 300"
    path.write_bytes(path.read_bytes().replace(old, b" " + count, 2 if "pcd" in name else 1))
    with pytest.raises(RidgeliftError, match=r"truncated|limit|damaged"):
        read(path)


@needs_real_data
def test_a_bad_e57_is_refused(tmp_path):
    content, path = (DATA / "formats" / "cartesian_rgb.e57").read_bytes(), tmp_path / "a.e57"
    for changed, cause in (
        (content[:20_000], "truncated"),
        (content[:9000] + b"\xff" * 50 + content[9050:], "damaged"),
        (content[:32] + struct.pack("<Q", 1 << 50) + content[40:], "truncated"),
    ):
        path.write_bytes(changed)
        with pytest.raises(RidgeliftError, match=cause):
            read(path)


@pytest.mark.parametrize(
    ("kind", "nodata", "void"),
    [
        ("float64", -9999, -9999),
        ("float32", None, np.nan),
        ("float32", None, -3.4e38),
        ("float32", None, -9999),
        ("int16", None, -32768),
        ("uint16", 0, 0),
        ("uint8", 255, 255),
        ("int32", -1, -1),
    ],
)
def test_any_sample_type_gives_heights_and_no_void_is_a_pit(tmp_path, kind, nodata, void):
    x, y, z = read(write_grid(tmp_path / "a.tif", kind, nodata, void)).positions.T
    assert len(z) == 1900
    assert np.abs(z + 800 - hills(x, y)).max() < (1e-4 if "float" in kind else 1)


def test_a_grids_scale_and_unit_are_applied(tmp_path):
    plain = read(path := write_grid(tmp_path / "a.tif")).positions
    with rasterio.open(path, "r+") as grid:
        grid.scales, grid.offsets, grid.units = (0.5,), (100,), ("ft",)
    np.testing.assert_allclose(read(path).positions[:, 2], 0.3048 * (0.5 * plain[:, 2] + 100))


@pytest.mark.parametrize("kind", ["complex64", "complex_int16"])
def test_a_grid_of_complex_numbers_is_refused(tmp_path, kind):
    layout = {"width": 8, "height": 8, "count": 1, "transform": rasterio.Affine(2, 0, 0, 0, -2, 16)}
    with rasterio.open(tmp_path / "radar.tif", "w", dtype=kind, **layout) as grid:
        grid.write(np.full((1, 8, 8), 3 + 4j, np.complex64))
    with pytest.raises(RidgeliftError, match="complex numbers"):
        read(tmp_path / "radar.tif")


def test_a_web_map_is_brought_to_true_scale(tmp_path):
    positions = read(write_grid(tmp_path / "a.tif", crs=3857, corner=(1e6, 8_399_738))).positions
    assert np.linalg.norm(positions[1, :2] - positions[0, :2]) == pytest.approx(
        2 * np.cos(np.radians(60)), rel=0.005
    )


def test_a_system_comes_from_a_prj_or_from_the_user(tmp_path):
    path = write_text(tmp_path / "a.xyz")
    np.testing.assert_allclose(read(path, crs="EPSG:2992").positions, 0.3048 * POINTS)
    path.with_suffix(".prj").write_text(pyproj.CRS(2992).to_wkt("WKT1_ESRI"))
    np.testing.assert_allclose(read(path, height_units="METRES").positions, POINTS * (0.3048, 0.3048, 1))
    np.testing.assert_array_equal(read(path, crs="32632").positions, POINTS)
    with pytest.raises(RidgeliftError, match="no system 'Mars'"):
        read(path, crs="Mars")


def test_a_file_that_links_to_another_is_not_followed(tmp_path):
    write_grid(tmp_path / "real.tif")
    band = f"<SimpleSource><SourceFilename>{tmp_path / 'real.tif'}</SourceFilename></SimpleSource>"
    path = tmp_path / "link.tif"
    path.write_text(
        f'<VRTDataset rasterXSize="5" rasterYSize="5"><VRTRasterBand>{band}</VRTRasterBand></VRTDataset>'
    )
    with pytest.raises(RidgeliftError, match="damaged"):
        read(path)
