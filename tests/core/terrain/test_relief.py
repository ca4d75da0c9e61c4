"""Relief for coarse elevation models: it is smooth, seeded, and bounded by the model's own error."""

from functools import cache

import numpy as np
import pytest
from scipy import ndimage

import ridgelift
from tests.support import CORNER, DATA, assert_sound, needs_real_data, rms

SIZE = 1200
FINE = np.stack(np.meshgrid(*[np.arange(150, SIZE - 150, 5.0)] * 2), axis=-1)


def mountain(x, y):
    return 0.45 * y + 30 * np.sin(x / 170)


def shore(x, y):
    return 0.4 * np.maximum(y - SIZE / 2, 0)


@cache
def built(height=mountain, spacing=60, size=SIZE, **settings):
    x, y = np.mgrid[0 : size + 1 : spacing, 0 : size + 1 : spacing].reshape(2, -1)
    points = np.column_stack([x, y, height(x, y)]) + CORNER
    cloud = ridgelift.PointCloud(points, np.full(len(points), 2, np.uint8))
    return ridgelift.build_terrain(cloud, **settings), points


def offsets(height=mountain, **settings):
    mesh, _ = built(height, **settings)
    return mesh.height_at(FINE + CORNER[:2]) - height(FINE[..., 0], FINE[..., 1])


def test_the_surface_under_the_relief_is_far_smoother_than_the_facets():
    def bends(**settings):
        return np.abs(ndimage.laplace(offsets(**settings))[1:-1, 1:-1]).max()

    assert rms(offsets(relief=1e-4)) < 0.1
    assert bends(relief=1e-4) < bends() / 4


def test_relief_has_the_size_asked_for_and_leaves_the_landforms():
    relief = offsets(relief=1.0)
    assert rms(relief) == pytest.approx(1.0, rel=0.2)
    assert np.abs(relief).max() < 3.1
    assert rms(ndimage.uniform_filter(relief, 36)) < 0.12  # the mean over three of the model's cells
    mesh, _ = built(relief=1.0)
    assert_sound((mesh.vertices - CORNER).astype(np.float32), mesh.faces)


def test_gullies_run_down_the_slope():
    down, across = map(rms, np.gradient(offsets(relief=1.0)))
    assert across > 1.2 * down


def test_relief_is_bounded_by_the_spacing_and_by_max_error_and_keeps_a_face_budget():
    assert rms(offsets(relief=10.0)) == pytest.approx(0.04 * 60, rel=0.2)
    mesh, points = built(relief=2.0, max_error=1.0)
    assert np.nanmax(np.abs(mesh.height_at(points) - points[:, 2])) <= 1.001
    assert len(built(relief=1.0, faces=5000)[0].faces) <= 5000


def test_the_seed_alone_decides_the_relief():
    np.testing.assert_array_equal(offsets(relief=1.0), offsets(relief=1.0, relief_seed=0))
    other = offsets(relief=1.0, relief_seed=1)
    assert abs(np.corrcoef(other.ravel(), offsets(relief=1.0).ravel())[0, 1]) < 0.2


def test_a_lake_stays_level_and_a_fine_survey_is_left_alone():
    assert np.abs(offsets(shore, relief=2.0)[FINE[..., 1] < 400]).max() < 0.05
    plain, rough = (built(spacing=2, size=60, relief=relief)[0] for relief in (0.0, 2.0))
    np.testing.assert_array_equal(plain.vertices, rough.vertices)


@needs_real_data
def test_cannon_mountain_stays_well_within_the_error_of_srtm():
    cloud = ridgelift.read_scan(DATA / "dem/N44W072.hgt", crop="283000,4893000,285000,4895300")
    mesh = ridgelift.build_terrain(cloud, relief=1.5)
    errors = mesh.height_at(cloud.xyz) - cloud.xyz[:, 2]
    errors = errors[np.isfinite(errors)]
    assert 1 < rms(errors) < 2.5  # SRTM itself is 4 to 8 m off.
    assert abs(errors.mean()) < 0.2
    assert len(mesh.faces) > 100 * len(cloud.xyz)
