"""Units, axes and projections: whatever a file counts in, the ground arrives at its true size."""

import laspy
import numpy as np
import pyproj
import pytest
import rasterio

from ridgelift.core.formats.geotiff import write_geotiff
from ridgelift.core.formats.settings import NULL_ISLAND, ScanSettings, SurveyOrigin
from ridgelift.core.pointcloud.reading import ScanReader, read_scans
from ridgelift.core.runtime.errors import RidgeliftError
from tests.grids import SLOPE, read, write_dem
from tests.support import CORNER, scattered, write_las

FOOT, US_FOOT = 0.3048, 1200 / 3937
POINTS = scattered(200).round(3)
CALIFORNIA = (6_000_000, 2_100_000)  # in EPSG:2227


def write_keyed(path, keys, wkt=None, has_wkt_bit=False):
    las = laspy.read(write_las(path, POINTS, wkt=wkt and pyproj.CRS(wkt).to_wkt(), point_format=3))
    directory = laspy.vlrs.known.GeoKeyDirectoryVlr()
    directory.geo_keys = [laspy.vlrs.known.GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
    directory.geo_keys_header.number_of_keys = len(keys)
    las.header.vlrs.append(directory)
    las.header.global_encoding.wkt = has_wkt_bit
    las.write(path)
    return path


def assert_scaled(cloud, horizontal, vertical):
    np.testing.assert_allclose(cloud.positions, POINTS * (horizontal, horizontal, vertical), rtol=1e-9)


@pytest.mark.parametrize(
    ("keys", "wkt", "has_wkt_bit", "units"),
    [
        ({3072: 32632, 4096: 8228}, None, False, (1, FOOT)),
        ({3072: 32632, 4096: 5703, 4099: 9003}, None, False, (1, US_FOOT)),
        ({3072: 32632, 4096: 5715}, None, False, (1, -1)),
        ({3072: 32632, 4096: 5105}, None, False, (1, 1)),  # a datum's code, and now a projection's
        ({3072: 32632, 4099: 1033}, None, False, (1, 0.01)),
        ({3072: 2227, 3076: 9003, 4099: 9003}, "EPSG:32632", True, (1, 1)),
        ({3072: 32632, 4099: 9002}, "EPSG:32632", True, (1, FOOT)),
        ({3072: 32632, 3076: 9001}, "EPSG:2227", False, (1, 1)),
    ],
)
def test_keys_and_wkt_give_the_units(tmp_path, keys, wkt, has_wkt_bit, units):
    assert_scaled(read(write_keyed(tmp_path / "a.las", keys, wkt, has_wkt_bit)), *units)


@pytest.mark.parametrize(
    ("height_key", "chosen", "units"),
    [
        (9001, "EPSG:2992+8228", (FOOT, FOOT)),
        (9001, "EPSG:2992", (FOOT, FOOT)),
        (9002, "EPSG:32633+5703", (1, 1)),
        (9002, "EPSG:32633", (1, FOOT)),
    ],
)
def test_the_users_system_outranks_the_files_keys(tmp_path, height_key, chosen, units):
    path = write_keyed(tmp_path / "a.las", {3072: 32632, 3076: 9001, 4099: height_key})
    assert_scaled(read(path, crs=chosen), *units)


@pytest.mark.parametrize(("axes", "signs"), [(("EAST", "NORTH"), (1, 1)), (("WEST", "SOUTH"), (-1, -1))])
def test_a_local_system_has_units_and_axes(tmp_path, axes, signs):
    wkt = f'LOCAL_CS["Mine",LOCAL_DATUM["Pit",0],UNIT["foot",0.3048],AXIS["X",{axes[0]}],AXIS["Y",{axes[1]}]]'
    cloud = read(write_las(tmp_path / "a.las", POINTS, wkt=wkt))
    np.testing.assert_allclose(cloud.positions, FOOT * POINTS * (*signs, 1))
    assert (cloud.crs, cloud.notes) == (None, ())


@pytest.mark.parametrize(
    ("unit", "metres"),
    [("Centimeters", 0.01), ("mm", 0.001), ("decimetre", 0.1), ("ftUS", US_FOOT), ("feet", FOOT), ("DN", 1)],
)
def test_a_bands_unit_is_known_by_any_spelling(tmp_path, unit, metres):
    stored = np.rint(-SLOPE / metres).astype(np.int32)
    heights = read(write_dem(tmp_path / "a.tif", stored, unit=unit)).positions[:, 2]
    np.testing.assert_allclose(heights, stored.ravel() * metres)


def test_an_old_geotiff_keeps_its_vertical_system(tmp_path):
    path = write_dem(tmp_path / "a.tif", SLOPE, "EPSG:26910+6358", geotiff_version="1.0")  # depths in feet
    np.testing.assert_allclose(read(path).positions[:, 2], -US_FOOT * SLOPE.ravel())


@pytest.mark.parametrize(("name", "prj"), [("a.asc", "a.prj"), ("a.tif", "a.PRJ"), ("a.tif", "a.tif.prj")])
@pytest.mark.parametrize(
    ("units", "z_units", "across", "up"),
    [
        ("METERS", "FEET", 1, FOOT),
        ("FEET", "METERS", FOOT, 1),
        ("FEET", "NO", FOOT, FOOT),
        ("METERS", "100", 1, 0.01),
    ],
)
def test_an_arcinfo_prj_gives_both_units(tmp_path, name, prj, units, z_units, across, up):
    path = write_dem(tmp_path / name, SLOPE, None, corner=(500_000 / across, 4_400_000 / across))
    lines = "Projection UTM", "Zone 12", "Datum NAD83", f"Zunits {z_units}", f"Units {units}", "Parameters"
    (tmp_path / prj).write_bytes("\r\n".join(lines).encode())
    cloud = read(path)
    assert np.ptp(cloud.positions, axis=0) == pytest.approx(
        (158 * across, 118 * across, np.ptp(SLOPE) * up), 1e-4
    )
    assert pyproj.CRS(cloud.crs).is_projected


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude", "is_kept"),
    [
        ("EPSG:3395", 25, 68, False),
        ("EPSG:3857", 30, 0.5, False),
        ("EPSG:4087", -70, -50, False),
        ("EPSG:6933", 10, 46, False),
        ("ESRI:54008", 100, 40, False),
        ("EPSG:3031", 160, -85, False),
        ("EPSG:2053", 29.5, -26, False),
        ("EPSG:5513", 15, 50, False),
        ("EPSG:4807", 6, 45, False),  # grads from Paris
        ("EPSG:4326", 179.9999, -17, False),
        ("EPSG:4326", 40, -89.9995, False),
        ("IAU_2015:49900", 226, 18, False),
        ("IAU_2015:49910", 77, 60, False),
        ("EPSG:2154", 6, 45, True),
        ("EPSG:25833", 5.3, 60.4, True),
        ("EPSG:3031", 160, -71, True),
        ("EPSG:31467", 9, 50, True),  # northing first
    ],
)
def test_any_system_gives_true_distances_with_no_mirroring(tmp_path, crs, longitude, latitude, is_kept):
    system = pyproj.CRS(crs)
    geographic = pyproj.CRS("IAU_2015:49900" if "IAU" in crs else 4326)
    bearings, distances = np.array([0, 90, 0, 45, 200]), np.array([0, 100, 100, 100, 100])
    places = geographic.get_geod().fwd(np.full(5, longitude), np.full(5, latitude), bearings, distances)[:2]
    x, y = pyproj.Transformer.from_crs(geographic, system, always_xy=True).transform(*places)
    np.savetxt(tmp_path / "a.xyz", np.column_stack([x, y, np.full(5, 10.5)]), "%.10f")
    found = read(tmp_path / "a.xyz", crs=crs).positions[:, :2]
    east, north, *_ = offsets = found[1:] - found[0]
    assert np.linalg.norm(offsets, axis=1) == pytest.approx(100, rel=0.007 if latitude < -89 else 0.005)
    assert east[0] * north[1] > east[1] * north[0]
    assert north[1] > 95 or abs(latitude) > 70
    assert np.allclose(found[:, 0], x) == is_kept


@pytest.mark.parametrize("crs", [2154, NULL_ISLAND])
def test_coordinates_that_are_not_in_their_system_keep_their_size(tmp_path, crs):
    path = write_dem(tmp_path / "a.tif", SLOPE, crs, corner=(2_600_000, 1_200_000))
    assert np.ptp(read(path).positions[:, :2], axis=0) == pytest.approx((158, 118))


@pytest.mark.parametrize("corner", [(-0.03, 51.5), (32.5, 0.02), (0.01, 0.02)])
def test_undeclared_degrees_are_refused_on_the_axes_too(tmp_path, corner):
    with pytest.raises(RidgeliftError, match="look like degrees"):
        read(write_dem(tmp_path / "a.asc", SLOPE, None, corner, cell=1 / 1200))


def test_a_tile_without_a_system_takes_its_neighbours(tmp_path):
    bare = write_dem(tmp_path / "a.tif", SLOPE, None, (CALIFORNIA[0] + 160, CALIFORNIA[1]))
    known = write_dem(tmp_path / "b.tif", SLOPE, 2227, CALIFORNIA)
    first, second = read_scans([bare, known], ScanSettings())
    np.testing.assert_allclose(first.positions, second.positions + (160 * US_FOOT, 0, 0))
    scene = SurveyOrigin(tuple(second.positions[0]), second.crs)
    np.testing.assert_allclose(
        ScanReader([bare], ScanSettings(), scene).clouds()[0].positions, first.positions
    )
    with pytest.raises(RidgeliftError, match=r"c\.tif: it names no coordinate system"):
        read(known, write_dem(tmp_path / "c.tif", SLOPE, None, (100, 200)))


@pytest.mark.parametrize(
    ("up", "axes", "signs"), [("Y", [0, 2, 1], (1, 1, -1)), ("Y_DOWN", [0, 2, 1], (1, -1, 1))]
)
def test_a_scan_on_its_side_is_refused_until_its_up_axis_is_set(tmp_path, up, axes, signs):
    upright = (scattered(3000) - CORNER - (0, 0, 900)).round(3)
    np.savetxt(path := tmp_path / "phone.xyz", upright[:, axes] * signs, "%.3f")
    with pytest.raises(RidgeliftError, match="Up Axis"):
        read(path)
    np.testing.assert_allclose(read(path, up=up).positions, upright)
    np.testing.assert_allclose(read(path, up="Z").positions, upright[:, axes] * signs)


def test_a_tile_that_states_no_height_unit_takes_its_neighbours(tmp_path):
    stating = write_keyed(tmp_path / "a.las", {3072: 32632, 4096: 8228})
    silent = write_keyed(tmp_path / "b.las", {3072: 32632})
    assert_scaled(read(silent, stating), 1, FOOT)
    scene = SurveyOrigin(tuple(CORNER), pyproj.CRS(32632).to_wkt(), FOOT)
    assert_scaled(
        ScanReader([write_keyed(tmp_path / "c.las", {})], ScanSettings(), scene).clouds()[0], 1, FOOT
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_of_depths_lies_below_the_surface(tmp_path, sign):
    np.savetxt(
        tmp_path / "a.csv", POINTS * (1, 1, sign), "%.3f", ",", header="Easting,Northing,Depth", comments=""
    )
    assert_scaled(read(tmp_path / "a.csv"), 1, -1)


def test_a_narrow_strip_up_a_slope_is_not_on_its_side(tmp_path):
    x, y = np.random.default_rng(0).uniform(0, (300, 6), (4000, 2)).T
    np.savetxt(tmp_path / "road.xyz", np.column_stack([x, y, 0.6 * x + np.sin(y)]), "%.3f")
    assert len(read(tmp_path / "road.xyz").positions) == 4000


@pytest.mark.parametrize(
    ("crs", "unit"), [("EPSG:2227+6360", US_FOOT), ("EPSG:2227", 1), ("EPSG:32631+5715", -1), (None, 1)]
)
def test_a_geotiff_is_written_in_the_units_of_its_system(tmp_path, crs, unit):
    low = np.multiply(CALIFORNIA, US_FOOT) if "2227" in str(crs) else CORNER[:2]
    wkt = crs and pyproj.CRS(crs).to_wkt()
    write_geotiff(tmp_path / "a.tif", SLOPE.astype(np.float32), low, np.array([2.0, 2.0]), wkt)
    with rasterio.open(tmp_path / "a.tif") as grid:
        np.testing.assert_allclose(grid.read(1)[::-1] * unit, SLOPE, rtol=1e-6)
    again = read(tmp_path / "a.tif")
    assert again.positions.min(axis=0) == pytest.approx((*low, SLOPE.min()), abs=1e-3)
    assert (again.crs is None) == (crs is None)
