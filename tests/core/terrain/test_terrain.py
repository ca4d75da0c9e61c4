from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.point_cloud import PointCloud, join_clouds
from ridgelift.core.pointcloud.footprint import narrowest_spread
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.runtime import progress
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.terrain.reconstruction.height_field.build import build_terrain
from ridgelift.core.terrain.regions import Region
from ridgelift.core.terrain.settings import TerrainSettings
from tests.support import (
    CORNER,
    DATA,
    assert_sound,
    heights_at,
    hills,
    manifest_entries,
    needs_real_data,
    plan_areas,
    rms,
    scattered,
)

CENTRE = CORNER[:2] + 50


def cloud_of(points, classes=2, colors=None):
    classes = np.broadcast_to(classes, len(points)).astype(np.uint8)
    return PointCloud(points, classes, np.zeros(len(points), bool), colors=colors)


def built(points, classes=2, regions=(), **settings):
    terrain = build_terrain([cloud_of(points, classes)], TerrainSettings(**settings), regions)
    assert_sound((terrain.vertices - points[0]).astype(np.float32), terrain.faces)
    return terrain


def height_errors(terrain, points):
    return heights_at(terrain.vertices, terrain.faces, points) - points[:, 2]


def from_centre(points):
    return np.hypot(*(points[:, :2] - CENTRE).T)


def test_a_plane_is_exact_and_takes_few_faces():
    def plane(x, y):
        return 0.7 * (x - CORNER[0]) - 0.4 * (y - CORNER[1])

    terrain = built(scattered(height=plane))
    assert np.abs(terrain.vertices[:, 2] - plane(*terrain.vertices[:, :2].T)).max() < 0.005
    assert len(terrain.faces) < 4000


def test_a_paraboloid_comes_close_to_the_best_possible_mesh():
    # For z = c r², equilateral faces of area A are best, with an RMS error of c A sqrt(1/45) (Nadler 1986).
    def bowl(x, y):
        return 0.02 * ((x - CENTRE[0]) ** 2 + (y - CENTRE[1]) ** 2)

    terrain = built(scattered(100_000, height=bowl), faces=4000)
    best = 0.02 * (100**2 / 4000) / np.sqrt(45)
    assert best < rms(height_errors(terrain, scattered(height=bowl, seed=1))) < 1.3 * best


def test_noise_is_averaged_away_and_the_reported_error_is_true():
    points = scattered(100_000, noise=0.05)
    terrain = built(points, faces=10_000)
    assert rms(height_errors(terrain, scattered(seed=1))) < 0.02
    errors = height_errors(terrain, points)
    assert terrain.rms_error == pytest.approx(rms(errors), rel=0.01)
    assert terrain.max_error == pytest.approx(np.nanmax(np.abs(errors)), rel=0.01)
    assert np.median(terrain.error) == pytest.approx(0.05, rel=0.1)


@pytest.mark.parametrize("faces", [100, 101, 999, 30_000])
def test_the_face_budget_is_used_and_never_passed(faces):
    assert faces - 2 <= len(built(scattered(noise=0.02), faces=faces).faces) <= faces


def test_an_error_bound_holds_at_every_point_and_a_looser_one_costs_less():
    points = scattered(noise=0.02)
    counts = []
    for bound in (0.04, 0.15, 0.6):
        terrain = built(points, max_error=bound)
        assert np.nanmax(np.abs(height_errors(terrain, points))) <= bound + 1e-4
        counts.append(len(terrain.faces))
    assert counts[0] > 3 * counts[1] > 6 * counts[2]


def test_a_bound_that_cannot_be_met_says_why():
    points = scattered(2000)
    assert "faces ran out" in built(points, max_error=0.001, faces=500).notes[0]
    doubled = np.concatenate([points, points[:5] + (0, 0, 1)])
    assert "on top of one another" in built(doubled, max_error=0.1).notes[0]


def test_smoothing_damps_ripples_as_a_gaussian_does_and_keeps_the_slope():
    def rippled(x, y):
        return 0.5 * (y - CORNER[1]) + np.sin(2 * np.pi * (x - CORNER[0]) / 10)

    vertices = built(scattered(60_000, height=rippled), smoothing=4).vertices - CORNER
    ripples = (vertices[:, 2] - 0.5 * vertices[:, 1])[np.abs(vertices[:, 0] - 50) < 40]
    assert np.abs(ripples).max() == pytest.approx(np.exp(-2 * (np.pi * 2 / 10) ** 2), rel=0.1)


@pytest.mark.parametrize("rectangular", [False, True])
def test_an_important_region_gets_more_faces_within_the_same_budget(rectangular):
    def faces_in_region(*regions):
        terrain = built(scattered(), regions=regions, faces=6000)
        assert len(terrain.faces) <= 6000
        return np.count_nonzero(from_centre(terrain.vertices[terrain.faces].mean(axis=1)) < 12)

    assert faces_in_region(Region(tuple(CENTRE), (12, 12), 0.4, rectangular)) > 2.3 * faces_in_region()


def test_a_gap_under_trees_continues_the_slopes_and_is_marked():
    def dome(x, y):
        return -0.01 * ((x - CENTRE[0]) ** 2 + (y - CENTRE[1]) ** 2)

    points = scattered(height=dome)
    hidden = from_centre(points) < 12
    terrain = built(points + np.outer(hidden, (0, 0, 15)), np.where(hidden, 5, 2))
    # A flat lid on the gap would be 1.44 m low in the middle.
    assert np.abs(height_errors(terrain, points[hidden])).max() < 0.8
    assert terrain.confidence[from_centre(terrain.vertices) < 6].max() < 0.2
    assert np.median(terrain.confidence[from_centre(terrain.vertices) > 15]) > 0.99


def test_a_lake_without_returns_is_level():
    points = scattered(height=lambda x, y: 0.4 * (np.hypot(x - CENTRE[0], y - CENTRE[1]) - 20))
    terrain = built(points[from_centre(points) > 20])
    lake = heights_at(terrain.vertices, terrain.faces, points[from_centre(points) < 17])
    assert np.ptp(lake) < 0.05
    assert abs(lake.mean()) < 0.4


def test_mirrored_returns_put_no_spikes_on_a_pond():
    points = scattered(height=lambda x, y: np.maximum(0.4 * (np.hypot(x - CENTRE[0], y - CENTRE[1]) - 30), 0))
    is_water = from_centre(points) < 30
    points[np.flatnonzero(is_water)[::25], 2] += np.random.default_rng(0).choice((-6, -1, 2), is_water.sum())[
        ::25
    ]
    vertices = built(points, np.where(is_water, 9, 2)).vertices
    assert np.abs(vertices[from_centre(vertices) < 28, 2]).max() < 0.05


def test_nothing_is_invented_in_the_notch_of_an_l():
    points = scattered(40_000)
    points = points[(points[:, :2] < CENTRE).any(axis=1)]
    terrain = built(points)
    assert KDTree(points[:, :2]).query(terrain.vertices[:, :2])[0].max() < 2
    assert plan_areas(terrain.vertices, terrain.faces).sum() == pytest.approx(7500, rel=0.015)


def test_a_distant_tile_is_built_and_a_stray_point_is_not():
    near = scattered(8000)
    terrain = built(np.concatenate([near, near + (3000, 0, 0), near[:1] + (0, 80_000, 0)]), faces=8000)
    assert plan_areas(terrain.vertices, terrain.faces).sum() == pytest.approx(20_000, rel=0.03)
    assert len(terrain.faces) <= 8000
    assert terrain.notes == ("Ground points left out as strays, far from the rest: 1",)


def test_a_sparse_tile_beside_a_dense_one_is_kept():
    dense = scattered(300_000)
    sparse = scattered(2000, seed=1) + (100, 0, 0)
    terrain = built(np.concatenate([dense, sparse]), faces=20_000)
    assert plan_areas(terrain.vertices, terrain.faces).sum() == pytest.approx(20_000, rel=0.02)


@pytest.mark.parametrize("apart", [2, 10])
def test_the_ground_between_scan_lines_is_filled(apart):
    x, y = (each.ravel() for each in np.meshgrid(np.arange(0, 100, 0.05), np.arange(0, 101.0, apart)))
    x, y = x + CORNER[0], y + CORNER[1] + np.random.default_rng(0).normal(0, 0.02, len(y))
    terrain = built(np.column_stack([x, y, hills(x, y)]))
    assert plan_areas(terrain.vertices, terrain.faces).sum() == pytest.approx(10_000, rel=0.02)


def test_the_inside_of_a_ring_road_is_not_invented():
    points = scattered(200_000)
    terrain = build_terrain([cloud_of(points[np.abs(from_centre(points) - 45) < 4])], TerrainSettings())
    areas = plan_areas(terrain.vertices, terrain.faces)
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(2 * np.pi * 45 * 8, rel=0.05)


def test_a_cliff_grows_no_spike_or_ditch():
    heights = built(scattered(height=lambda x, y: 50.0 * (x > CENTRE[0]), noise=0.02)).vertices[:, 2]
    assert -1.5 < heights.min() < heights.max() < 51.5


def test_an_unclassified_tile_beside_a_classified_one_is_filtered():
    points = scattered()
    west = points[:, 0] < CENTRE[0]
    terrain = build_terrain([cloud_of(points[west]), cloud_of(points[~west], 1)], TerrainSettings())
    assert np.isfinite(height_errors(terrain, points)).mean() > 0.99
    assert rms(height_errors(terrain, points)) < 0.02


def test_half_a_scan_with_only_canopy_is_pointed_out():
    points = scattered()
    assert "no ground points" in built(points, np.where(points[:, 0] < CENTRE[0], 2, 5)).notes[0]


def test_many_points_at_zero_are_strays():
    assert built(np.concatenate([scattered(), np.zeros((150, 3))])).notes[0].endswith("150")


def test_a_no_data_height_is_a_stray_and_not_a_pit():
    points = scattered()
    points[:2, 2] = -9999, 8000
    terrain = built(points)
    assert terrain.max_error < 0.1
    assert terrain.notes[0].endswith("2")


def test_a_region_off_the_scan_is_pointed_out():
    assert "covers no part" in built(scattered(), regions=[Region((0, 0), (10, 10))], faces=500).notes[0]


def test_points_on_a_lattice_reach_its_corners():
    x, y = (each.ravel() for each in np.meshgrid(np.arange(101.0) + CORNER[0], np.arange(101.0) + CORNER[1]))
    terrain = built(np.column_stack([x, y, hills(x, y)]))
    assert plan_areas(terrain.vertices, terrain.faces).sum() == pytest.approx(10_000, rel=1e-4)


def test_an_unclassified_forest_and_roof_are_filtered_from_a_steep_slope():
    points = scattered(30_000, noise=0.02)
    random = np.random.default_rng(1)
    points[:, 2] += np.where(random.random(len(points)) < 0.6, random.uniform(2, 20, len(points)), 0)
    roof = np.abs(points[:, :2] - CENTRE).max(axis=1) < 7
    points[roof, 2] = hills(*CENTRE) + 12
    terrain = built(points, classes=1)
    assert rms(height_errors(terrain, scattered(seed=2))) < 0.12
    assert "no ground class" in terrain.notes[0]


def test_colours_land_where_their_points_are():
    points = scattered()
    colors = np.zeros(points.shape, np.uint8)
    colors[:, :2] = 255 * (points[:, :2] > CENTRE)
    picture = build_terrain([cloud_of(points, colors=colors)], TerrainSettings(faces=500)).picture
    assert np.abs(picture[10, -10] - np.array([255, 0, 0])).max() < 5
    assert np.abs(picture[-10, 10] - np.array([0, 255, 0])).max() < 5


@pytest.mark.parametrize(
    "points",
    [
        np.ones((1, 3)),
        np.ones((500, 3)),
        np.outer(np.arange(500.0), (1, 0, 1)),
        np.outer(np.arange(500.0), (1, 2, 1)),
    ],
    ids=["one point", "one place", "along X", "diagonal"],
)
@pytest.mark.parametrize("classes", [1, 2])
def test_points_that_span_no_area_are_refused(points, classes):
    with pytest.raises(RidgeliftError, match=r"at least 3|no area"):
        built(points + CORNER, classes)


def test_the_same_points_give_the_same_terrain_and_progress_only_rises():
    seen = []
    with progress.watched_by(lambda stage, fraction: seen.append((stage, fraction))):
        first = built(scattered(40_000, noise=0.03))
    np.testing.assert_array_equal(first.vertices, built(scattered(40_000, noise=0.03)).vertices)
    assert {"Reconstructing the surface", "Decimating"} <= {stage for stage, _ in seen}
    assert np.diff([fraction for stage, fraction in seen if "Compiling" not in stage]).min() > -1e-9


@given(
    seed=st.integers(0, 1000),
    count=st.sampled_from([3, 4, 12, 100, 3000]),
    size=st.sampled_from([0.5, 40.0, 9000.0]),
    aspect=st.sampled_from([1, 8, 60]),
    clumped=st.booleans(),
    goal=st.sampled_from([{}, {"faces": 100}, {"faces": 20_000}, {"max_error": 0.01}, {"smoothing": 50}]),
    classes=st.sampled_from([1, 2, 2]),
)
def test_any_spread_of_points_gives_a_sound_terrain_inside_its_box(
    seed, count, size, aspect, clumped, goal, classes
):
    random = np.random.default_rng(seed)
    plan = random.normal(0, 0.2, (count, 2)) if clumped else random.random((count, 2))
    angle = random.uniform(0, np.pi)
    plan = plan * (size, size / aspect) @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    points = np.column_stack([plan, np.sin(plan[:, 0] / size * 9) + random.normal(0, 0.02, count)]) + CORNER
    assume(count > 4 or narrowest_spread(points) > 0.05 * size)  # Three in a row are refused.
    terrain = built(points, classes if count >= 100 else 2, **goal)
    assert len(terrain.faces) <= goal.get("faces", np.inf)
    assert (terrain.vertices[:, :2] >= points[:, :2].min(axis=0) - 1e-6).all()
    assert (terrain.vertices[:, :2] <= points[:, :2].max(axis=0) + 1e-6).all()
    assert np.abs(terrain.vertices[:, 2]).max() < 4


@pytest.mark.parametrize("entry", manifest_entries("terrain"))
def test_real_scans_predict_left_out_points_as_well_as_a_full_triangulation(entry):
    (cloud,) = read_scans([DATA / entry["file"]], ScanSettings())
    ground = cloud.classes == 2
    if not ground.any():
        pytest.skip("this scan has no ground class to leave out")
    left_out = ground & (np.random.default_rng(7).random(len(ground)) < 0.1)
    terrain = build_terrain([replace(cloud, withheld=left_out)], TerrainSettings())
    kept = cloud.positions[ground & ~left_out]
    unseen = cloud.positions[left_out]
    peer = (
        LinearNDInterpolator(kept[:, :2] - kept[0, :2], kept[:, 2])(unseen[:, :2] - kept[0, :2])
        - unseen[:, 2]
    )
    own = height_errors(terrain, unseen)
    both = np.isfinite(own + peer)
    assert both.mean() > 0.98
    assert rms(own[both]) <= rms(peer[both])


@needs_real_data
def test_abutting_tiles_give_one_sheet():
    clouds = read_scans(sorted((DATA / "terrain").glob("bcts_*.laz")), ScanSettings())
    cloud = join_clouds(clouds)
    terrain = build_terrain(clouds, TerrainSettings(faces=50_000))
    assert_sound(terrain.vertices, terrain.faces)
    on_seams = np.abs(cloud.positions[:, 1, None] - (629_400, 629_700, 630_000)).min(axis=1) < 1
    errors = height_errors(terrain, cloud.positions[on_seams & (cloud.classes == 2)])
    assert np.isfinite(errors).mean() > 0.99
    assert rms(errors) < 1.3 * terrain.rms_error
