"""The ground filter, and the command `ground`."""

import laspy
import numpy as np
import pytest

from ridgelift.cli import main
from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.ground_filter import find_ground
from ridgelift.core.pointcloud.reading import read_scans
from tests.support import CORNER, DATA, manifest_entries, needs_real_data, scattered, write_las


def local(points):
    return (points - CORNER).T


@needs_real_data
def test_the_mean_total_error_on_the_isprs_samples_is_under_four_percent():
    clouds = read_scans(sorted((DATA / "isprs").glob("*.laz")), ScanSettings())
    errors = [np.mean(find_ground(each.positions) != (each.classes == 2)) for each in clouds]
    assert len(errors) == 10
    assert np.mean(errors) < 0.04


@pytest.mark.parametrize("slope", [0.3, 1.0, 1.7])
@pytest.mark.parametrize("sign", [1, -1], ids=["ridge", "gorge"])
def test_a_sharp_ridge_and_a_gorge_are_kept_under_trees(slope, sign):
    points = scattered(
        90_000, 200, lambda x, y: -sign * slope * np.abs(x - CORNER[0] - 0.4 * (y - CORNER[1]) - 60), 0.03
    )
    random = np.random.default_rng(1)
    is_tree = random.random(len(points)) < 0.5
    points[:, 2] += is_tree * random.uniform(3, 20, len(points))
    found, (x, y, _) = find_ground(points), local(points)
    assert found[~is_tree].mean() > 0.99
    assert found[~is_tree & (np.abs(x - 0.4 * y - 60) < 3)].mean() > 0.9
    assert found[is_tree].mean() < 0.005


def test_a_warehouse_and_a_clump_of_echoes_go_and_a_terrace_stays():
    points = scattered(200_000, 400, lambda x, y: 6.0 * (x - CORNER[0] > 300), 0.03)
    x, y, _ = local(points)
    is_roof, is_echo = np.maximum(abs(x - 120), abs(y - 150)) < 65, np.hypot(x - 240, y - 320) < 5
    points[:, 2] += 9 * is_roof - 20 * is_echo
    found = find_ground(points)
    assert not found[is_roof | is_echo].any()
    assert found[~is_roof & ~is_echo].mean() > 0.995


def test_the_command_changes_only_classes(tmp_path):
    points = scattered()
    points[::4, 2] += 9
    scan = write_las(tmp_path / "a.laz", points, np.tile([2, 5, 7, 0, 6, 1, 1, 1], 2500), colors=(9, 8, 7000))
    assert main(["ground", str(scan), "-o", str(tmp_path / "b.laz")]) == 0
    before, after = laspy.read(scan), laspy.read(tmp_path / "b.laz")
    assert (after.classification == np.tile([1, 2, 7, 2, 6, 2, 2, 2], 2500)).mean() > 0.999
    after.classification = before.classification
    np.testing.assert_array_equal(after.points.array, before.points.array)
    assert after.header.parse_crs().to_epsg() == 32632


@pytest.mark.parametrize("entry", manifest_entries("formats", endings=""))
def test_every_real_file_keeps_its_points_in_order(entry, tmp_path):
    path, output = DATA / entry["file"], tmp_path / "out.laz"
    if main(["ground", str(path), "-o", str(output)]):
        assert any(word in path.name for word in ("empty", "header_only", "old_laszip"))
        return
    (before,), (after,) = (read_scans([each], ScanSettings()) for each in (path, output))
    np.testing.assert_allclose(after.positions, before.positions, rtol=0, atol=1e-4)
    assert 2 in after.classes
