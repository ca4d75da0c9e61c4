"""Cover masks, water and plants, and the layout of pistes and lifts."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from ridgelift.core.geometry import resampling
from ridgelift.core.geometry.height_field import HeightField, mesh_heights_at
from ridgelift.core.geometry.quad_mesh import grid_mesh
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.dressing import canopy, cover_masks
from ridgelift.core.site.dressing.dress import dress_terrain
from ridgelift.core.site.dressing.poisson_disk import PACKING, poisson_disk
from ridgelift.core.site.dressing.results import DressingInput
from ridgelift.core.site.hill.inlays import signed_distances
from ridgelift.core.site.resort.lift import Lift
from ridgelift.core.site.resort.piste import Piste
from ridgelift.core.site.resort.settings import LiftSettings, PisteSettings
from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.mountains.settings import Direction, RangeSettings
from ridgelift.core.terrain.mountains.synthesis import synthesise
from ridgelift.core.terrain.settings import DressSettings


@cache
def alps():
    result = synthesise(RangeSettings(size=14_000, resolution=385, lakes=3), Direction())
    return HeightField(result.heights, np.zeros(2), np.full(2, 14_000.0))


def test_the_masks_follow_height_and_slope():
    found = cover_masks.by_height_and_slope(np.array([2000, 2000, 3800]), np.array([20, 60, 45]), 3800)
    assert found.T.tolist() == [[0, 0, 1], [0, 1, 0], [0.5, 0.25, 0.25]]


def test_snow_favours_gullies_and_north_faces_and_scree_lies_under_cliffs():
    heights, cell = alps().heights, alps().cell_size
    snow, rock, grass, scree, forest = cover_masks.land_cover(
        alps(), Flow.over(heights), DressSettings(), True, 1, None
    )
    assert np.allclose(snow + rock + grass, 1, atol=1e-5)
    near_line = np.abs(heights - np.quantile(heights, 0.75)) < 100
    for is_favoured in (resampling.blurred(heights, 2) > heights, np.gradient(heights, axis=0) < 0):
        assert snow[near_line & is_favoured].mean() > 1.3 * snow[near_line & ~is_favoured].mean()
    low, slopes = heights < np.median(heights), resampling.slopes(heights, cell)
    assert (
        resampling.blurred(1.0 * (slopes > 1.1), 3)[low & (scree > 0.5)].mean()
        > 3 * resampling.blurred(1.0 * (slopes > 1.1), 3)[low & (grass > 0.9)].mean()
    )
    assert forest[heights > np.quantile(heights, 0.75)].max() < 0.01


def test_lakes_are_level_and_plants_stand_on_dry_ground():
    x, y = np.meshgrid(*[np.linspace(0, 14_000, 385)] * 2, indexing="ij")
    vertices, quads = grid_mesh(np.dstack([x, y, alps().heights.T]))
    faces = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    result = dress_terrain(DressingInput(vertices, faces), DressSettings(trees=40_000), True)
    corners, water_quads = result.water
    is_level = np.ptp(corners[water_quads, 2], axis=1) == 0
    assert is_level.sum() > 20 < (~is_level).sum()
    assert (result.plants["Trees"].ranks < 1).sum() == pytest.approx(40_000, rel=0.1)
    for name, plants in result.plants.items():
        assert (
            np.abs(mesh_heights_at(vertices, faces, plants.positions) - plants.positions[:, 2]).max() < 0.01
        )
        assert not (
            mesh_heights_at(corners, water_quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), plants.positions)
            > plants.positions[:, 2]
        ).any()
        assert len(set(plants.kinds)) == {"Trees": 5, "Boulders": 3, "Grass": 2}[name]


@pytest.mark.parametrize("seed", range(3))
def test_poisson_disk_points_keep_apart_and_follow_their_density(seed):
    density = np.repeat([[0, 0.5, 1]], 200, axis=1).repeat(2, axis=0)
    points = poisson_disk(np.random.default_rng(seed), density, np.array([900.0, 600]), 5)
    assert KDTree(points).query(points, 2)[0][:, 1].min() >= 5
    none, half, whole = np.histogram(points[:, 0], (0, 300, 600, 900))[0] / (300 * 600 / 25)
    assert (none, half / whole, whole) == (0, pytest.approx(0.5, abs=0.04), pytest.approx(PACKING, rel=0.1))


def test_a_roof_is_not_a_tree():
    random = np.random.default_rng(0)
    x, y = random.uniform(10, 30, (2, 4000))
    level = HeightField(np.zeros((9, 9), np.float32), np.zeros(2), np.full(2, 40.0))
    assert not len(
        canopy.tree_tops(np.column_stack([x, y, 6 + 0.3 * x + random.normal(0, 0.03, 4000)]), level)
    )


@pytest.mark.parametrize("seed", range(3))
def test_distances_from_a_closed_line(seed):
    random, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 900, endpoint=False)
    away, level = signed_distances(
        np.column_stack([50 * np.cos(angles), 50 * np.sin(angles), np.cos(angles)]),
        points := random.normal(0, 60, (500, 2)),
    )
    assert away == pytest.approx(np.linalg.norm(points, axis=1) - 50, abs=0.01)
    assert level == pytest.approx(points[:, 0] / np.linalg.norm(points, axis=1), abs=0.02)


def _bumpy(x, y):
    return 0.3 * y + 0.4 * x + 1.5 * np.sin(y / 4)


def test_a_piste_is_smooth_nearly_level_across_and_marked_by_its_grade():
    piste = Piste.along(np.array([(0, 0, 0), (0, 600.0, 0)]), _bumpy, PisteSettings())
    assert piste.gradients[20:-20] == pytest.approx(0.3, abs=0.01)
    assert np.ptp(piste.grid[..., 2], axis=1).max() <= 3.51
    assert set(piste.furniture(True)) >= {"Red Markers", "Nets"}
    with pytest.raises(RidgeliftError, match="runs into itself"):
        Piste.along(
            np.array([(0, 0), (0, 400), (300, 400), (300, 200), (-200, 200.0)]), _bumpy, PisteSettings()
        )


def test_a_cable_clears_a_hump_between_its_towers():
    lift = Lift.along(
        np.array([(0, 0, 0), (0, 900.0, 0)]),
        lambda x, y: 0.3 * y + 25 * np.exp(-(((y - 450) / 20) ** 2)),
        LiftSettings(),
    )
    assert (lift.cable - lift.ground[:, 2])[8:-8].min() > 7 - 1e-6
    assert np.abs(np.diff(lift.ground[lift.towers, 1])).max() < 114
