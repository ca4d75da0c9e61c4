"""Cropping, thinning and outliers, and reading part of a COPC file."""

import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.cleaning import is_outlier, poisson_disk_owners
from ridgelift.core.pointcloud.reading import ScanReader, read_scans
from ridgelift.core.runtime.errors import RidgeliftError
from tests.support import CORNER, DATA, needs_real_data, scattered, write_las


def listed(*corners):
    return ",".join(map(str, (np.array(corners) + CORNER[:2]).ravel()))


def test_a_box_an_outline_with_a_hole_and_classes_choose_points(tmp_path):
    points, classes = scattered().round(3), np.arange(20_000) % 5
    path, (x, y, _) = write_las(tmp_path / "a.laz", points, classes), (points - CORNER).T
    triangle, hole = listed((0, 0), (90.0005, 0), (0, 90.0005)), listed((9.9995, 9.9995), (20.0005, 20.0005))
    for settings, wanted in (
        ({"crop": hole}, (x > 9.9995) & (x < 20.0005) & (y > 9.9995) & (y < 20.0005)),
        ({"crop": f"{triangle};{hole}"}, (x + y < 90.0005) & (np.maximum(abs(x - 15), abs(y - 15)) > 5.0005)),
        ({"classes": "2, 4"}, np.isin(classes, (2, 4))),
    ):
        (cloud,) = read_scans([path], ScanSettings(**settings))
        np.testing.assert_allclose(cloud.positions, points[wanted], rtol=0, atol=1e-6)
    with pytest.raises(RidgeliftError, match="no point is within the crop"):
        read_scans([path], ScanSettings(crop="0,0,10,10"))


@pytest.mark.parametrize(
    "settings", [{"crop": "1,2,3"}, {"crop": "1,2,1,5"}, {"crop": "a"}, {"classes": "300"}]
)
def test_a_bad_choice_is_refused(settings):
    with pytest.raises(RidgeliftError, match="must be"):
        ScanSettings(**settings)


@given(seed=st.integers(0, 99), radius=st.floats(0.01, 30), flatness=st.sampled_from([0, 0.1, 1]))
def test_thinning_leaves_no_two_points_near_and_no_point_far(seed, radius, flatness):
    points = np.random.default_rng(seed).normal(0, 5, (2000, 3)) * (1, 1, flatness) + CORNER
    owners = poisson_disk_owners(points, radius)
    assert not KDTree(points[np.unique(owners)]).query_pairs(0.999999 * radius)
    assert np.linalg.norm(points - points[owners], axis=1).max() <= 1.000001 * radius


def test_outliers_go_and_the_sparse_edge_of_a_scan_from_a_tripod_stays():
    random = np.random.default_rng(0)
    radii, angles = np.exp(random.uniform(0, 4, 30_000)), random.uniform(0, 2 * np.pi, 30_000)
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), 0 * radii])
    points[:40, 2] = random.choice((-1, 1), 40) * random.uniform(15, 40, 40)
    found = is_outlier(points)
    assert found[:40].mean() > 0.9
    assert found[40:].mean() < 0.001


@needs_real_data
def test_a_copc_file_is_read_only_where_and_as_finely_as_asked(monkeypatch):
    path, counts, query = DATA / "formats" / "las14_pf7.copc.laz", [], laspy.CopcReader.query
    (whole,) = read_scans([path], ScanSettings("FEET"))

    def counted(*arguments, **options):
        counts.append(len(points := query(*arguments, **options)))
        return points

    monkeypatch.setattr(laspy.CopcReader, "query", counted)
    (part,) = read_scans([path], ScanSettings("FEET", crop="193800,258800,194200,259300"))
    is_within = (
        (whole.positions[:, :2] > (193800, 258800)) & (whole.positions[:, :2] < (194200, 259300))
    ).all(axis=1)
    np.testing.assert_array_equal(
        np.sort(part.positions, axis=0), np.sort(whole.positions[is_within], axis=0)
    )
    ScanReader([path], ScanSettings("FEET", spacing=200)).clouds()
    assert len(counts) == 2 and 0 < min(counts) <= max(counts) < 400
