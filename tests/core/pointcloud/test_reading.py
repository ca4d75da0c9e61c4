"""Reading LAS and LAZ files, whole and damaged."""

import struct

import laspy
import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.anchoring import read_anchored
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.runtime.errors import RidgeliftError
from tests.support import DATA, manifest_entries, scattered, write_las

REFUSED = {
    "las12_pf3_header_only.las": "truncated",
    "las12_pf3_empty.las": "no points",
    "las12_pf3_old_laszip.laz": "LASzip 1",
}


def read(path, units="AUTO"):
    return read_scans([path], ScanSettings(units))[0]


@pytest.mark.parametrize("entry", manifest_entries("formats", "terrain"))
def test_real_files_give_their_right_reading(entry):
    path, measured = DATA / entry["file"], entry["measured"]
    if path.name in REFUSED:
        with pytest.raises(RidgeliftError, match=f"{path.name}: .*{REFUSED[path.name]}"):
            read(path)
        return
    undeclared_feet = entry["horizontal_unit"] == "international foot" and "geokeys" not in measured
    cloud = read(path, "FEET" if undeclared_feet else "AUTO")
    numbers, counts = np.unique(cloud.classes, return_counts=True)
    assert dict(zip(map(str, numbers), counts, strict=True)) == measured["classes"]
    extent = np.ptp(cloud.positions, axis=0)
    if "approx_extent_m" in measured:
        assert extent == pytest.approx(measured["approx_extent_m"], rel=0.03)
    else:
        assert extent == pytest.approx(measured.get("extent_m") or measured["extent"], abs=0.002)


@pytest.mark.parametrize(
    ("crs", "horizontal", "vertical"),
    [
        (32632, 1, 1),
        (2992, 0.3048, 0.3048),
        (2903, 1200 / 3937, 1200 / 3937),
        ("EPSG:2991+6360", 1, 1200 / 3937),
    ],
)
def test_units_become_metres(tmp_path, crs, horizontal, vertical):
    points = scattered(100).round(3)
    cloud = read(write_las(tmp_path / "scan.laz", points, wkt=pyproj.CRS(crs).to_wkt()))
    np.testing.assert_allclose(
        cloud.positions, points * (horizontal, horizontal, vertical), rtol=0, atol=1e-6
    )


def test_a_file_without_a_unit_says_so_and_takes_one(tmp_path):
    path = write_las(tmp_path / "bare.las", scattered(100), wkt=None)
    assert "metres are assumed" in read(path).notes[0]
    np.testing.assert_allclose(read(path, "FEET").positions, 0.3048 * read(path).positions)


@pytest.mark.parametrize(("epsg", "scale"), [(32633, 0.001), (4326, 1e-8)])
def test_a_second_file_is_brought_into_the_first_ones_system(tmp_path, epsg, scale):
    points = scattered(100)
    x, y = pyproj.Transformer.from_crs(32632, epsg, always_xy=True).transform(*points[:, :2].T)
    first = write_las(tmp_path / "a.laz", points)
    second = write_las(
        tmp_path / "b.laz", np.column_stack([x, y, points[:, 2]]), wkt=pyproj.CRS(epsg).to_wkt(), scale=scale
    )
    np.testing.assert_allclose(
        read_scans([first, second], ScanSettings())[1].positions, points, rtol=0, atol=0.002
    )


@pytest.mark.parametrize("stored", [(200, 100, 50), (200 * 257, 100 * 257, 50 * 257)])
def test_colour_is_the_same_at_8_and_16_bits(tmp_path, stored):
    assert (
        read(write_las(tmp_path / "scan.las", scattered(10), colors=stored)).colors == (200, 100, 50)
    ).all()


def test_all_black_is_no_colour(tmp_path):
    assert read(write_las(tmp_path / "scan.las", scattered(10))).colors is None


def test_float32_offsets_keep_every_millimetre_despite_a_stray(tmp_path):
    points = scattered(5000, size=4000).round(3)
    points[0, 0] += 80_000
    anchored = read_anchored([write_las(tmp_path / "scan.laz", points)], ScanSettings(), None)[0]
    restored = anchored.cloud.positions.astype(float) + anchored.anchor
    np.testing.assert_array_equal(restored.round(3)[1:], points[1:])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"x,y,z\n1,2,3\n", "not a LAS"), (b"LASF", "truncated"), (None, "No such file")],
)
def test_bad_files_are_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad scän.laz"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(RidgeliftError, match=rf"bad scän\.laz: .*{cause}"):
        read(path)


@pytest.fixture(scope="module", params=["3.las", "3.laz", "7.las", "7.laz"])
def whole(request, tmp_path_factory):
    return write_las(
        tmp_path_factory.mktemp("whole") / request.param, scattered(3000), point_format=int(request.param[0])
    )


@given(fraction=st.floats(0.001, 0.998))
def test_a_truncated_file_never_passes_as_whole(whole, fraction):
    content, cut = whole.read_bytes(), whole.with_stem("cut")
    cut.write_bytes(content[: int(fraction * len(content))])
    with pytest.raises(RidgeliftError, match=r"cut\.la.: the file is truncated"):
        read(cut)


@pytest.mark.parametrize(("offset", "cause"), [(100, "records that do not fit"), (107, "the limit is")])
def test_absurd_counts_are_refused(tmp_path, offset, cause):
    path = write_las(tmp_path / "scan.laz", scattered(100), point_format=3)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, offset, 4_000_000_000)
    path.write_bytes(content)
    with pytest.raises(RidgeliftError, match=cause):
        read(path)


def test_a_damaged_chunk_table_is_refused(tmp_path):
    path = write_las(tmp_path / "scan.laz", scattered(1000))
    path.write_bytes(path.read_bytes()[:-12] + b"\xff" * 12)
    with pytest.raises(RidgeliftError, match="damaged"):
        read(path)


def test_undeclared_degrees_are_refused(tmp_path):
    degrees = (scattered(100) - scattered(1)) / (80_000, 110_000, 1) + (7, 46, 0)
    with pytest.raises(RidgeliftError, match="look like degrees"):
        read(write_las(tmp_path / "scan.las", degrees, wkt=None, scale=1e-7))


def test_noise_and_withheld_points_are_kept_but_not_usable(tmp_path):
    path = write_las(tmp_path / "scan.las", scattered(5), classes=[2, 7, 18, 2, 5])
    las = laspy.read(path)
    las.withheld = [0, 0, 0, 1, 0]
    las.write(path)
    assert read(path).usable().tolist() == [True, False, False, False, True]
