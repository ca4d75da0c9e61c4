"""Cover masks, water and plants."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from ridgelift.core.geometry import resampling
from ridgelift.core.geometry.height_field import HeightField, mesh_heights_at
from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.geometry.quad_mesh import grid_mesh
from ridgelift.core.site.build import dress_site
from ridgelift.core.site.dressing import canopy, cover_masks
from ridgelift.core.site.dressing.candidates import scatter
from ridgelift.core.site.dressing.sources import DressingSource
from ridgelift.core.site.sources import SiteSources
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


def snow_in(season, depth=0.6):
    settings = DressSettings(season=season, snow_depth=depth)
    masks = cover_masks.land_cover(alps(), Flow.over(alps().heights), settings, True, 1, None)
    assert np.allclose(masks[:3].sum(axis=0), 1, atol=1e-5)
    return masks[0]


def test_snow_melts_from_south_faces_first_and_deep_snow_hides_more_rock():
    summer, spring, winter = map(snow_in, ("SUMMER", "SPRING", "WINTER"))
    assert summer.mean() < spring.mean() < winter.mean() < snow_in("WINTER", 2.5).mean()
    assert snow_in("WINTER", 0.05).max() < 0.7  # The ground shows through a dusting.
    rises_north = np.gradient(alps().heights, alps().cell_size, axis=0)
    assert spring[rises_north < -0.3].mean() > 2 * spring[rises_north > 0.3].mean()
    assert winter.min() > 0.2  # Even a cliff holds some, on its ledges.


def test_lakes_are_level_and_plants_stand_on_dry_ground():
    x, y = np.meshgrid(*[np.linspace(0, 14_000, 385)] * 2, indexing="ij")
    vertices, quads = grid_mesh(np.dstack([x, y, alps().heights.T]))
    faces = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    sources = SiteSources(Mesh(vertices, faces), dressing=DressingSource(DressSettings(trees=40_000), True))
    result = dress_site(sources, None)[1].dressing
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
        assert len(set(plants.kinds)) == {"Trees": 20, "Boulders": 5, "Grass": 2}[name]


@pytest.mark.parametrize("seed", range(3))
def test_candidates_keep_apart_and_stay_when_the_area_or_the_density_grows(seed):
    low, high = np.array([-300.0, -200]), np.array([600.0, 400])
    sparse, dense = (scatter(seed, low, high, 65, density) for density in (0.005, 0.02))
    assert len(dense.xy) == pytest.approx(0.02 * 900 * 600, rel=0.01)
    for points in (sparse.xy, dense.xy, dense.xy[dense.ranks < 0.5]):
        # Clark and Evans's ratio is 1 for random points, and 2.15 for a hexagonal lattice.
        gaps = KDTree(points).query(points, 2)[0][:, 1]
        assert 2 * gaps.mean() * np.sqrt(len(points) / (900 * 600)) > 1.4
    wider = scatter(seed, low - 500, high + 77, 65, 0.02)
    assert set(map(tuple, sparse.xy)) < set(map(tuple, dense.xy)) < set(map(tuple, wider.xy))
    assert not set(map(tuple, dense.xy)) & set(map(tuple, scatter(seed + 1, low, high, 65, 0.02).xy))


def test_a_roof_is_not_a_tree():
    random = np.random.default_rng(0)
    x, y = random.uniform(10, 30, (2, 4000))
    level = HeightField(np.zeros((9, 9), np.float32), np.zeros(2), np.full(2, 40.0))
    assert not len(
        canopy.tree_tops(np.column_stack([x, y, 6 + 0.3 * x + random.normal(0, 0.03, 4000)]), level)
    )
