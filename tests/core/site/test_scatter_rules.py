"""Scatter rules, checked against a terrain whose heights and slopes are known exactly."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from ridgelift.core.geometry.height_field import HeightField
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.dressing import rules
from ridgelift.core.site.dressing.planting import Habitat
from ridgelift.core.site.dressing.results import MASKS
from ridgelift.core.site.dressing.rules import NATURAL_RULES, TREE_RULES, ScatterRule
from ridgelift.core.site.dressing.sources import DressingSource
from ridgelift.core.site.dressing.suitability import Conditions, wetness_of
from ridgelift.core.site.undergrowth.catalog import MODELS, shape_of
from ridgelift.core.site.undergrowth.herbs import PALETTES
from ridgelift.core.site.vegetation.catalog import TREES
from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.settings import DressSettings

RADIUS, TOP, CURVATURE = 300.0, 100.0, 1e-3
X, Y = np.meshgrid(*[np.linspace(-RADIUS, RADIUS, 121)] * 2)
seeds = pytest.mark.parametrize("seed", range(3))


def dome(x, y):
    return TOP - CURVATURE * (x**2 + y**2)


def field(heights):
    return HeightField(heights.astype(np.float32), np.full(2, -RADIUS), np.full(2, RADIUS))


def planted(seed, chosen, forest=1.0, terrain=None, wetness=None):
    """The trees of a wooded dome, whose wetness goes from 0 in the west to 1 in the east."""
    terrain = terrain or field(dome(X, Y))
    masks = np.ones((len(MASKS), *X.shape), np.float32)
    conditions = Conditions.of(terrain, (X / RADIUS + 1) / 2 if wetness is None else wetness, masks[0])
    masks[MASKS.index("forest")] = forest
    absent = dict.fromkeys(TREE_RULES, ScatterRule(0))
    settings = DressSettings(trees=100_000, plant_seed=seed)
    source = DressingSource(settings, False, rules=NATURAL_RULES | absent | chosen)
    return Habitat(dome, conditions, masks, None, source, {}).trees()


def spruces(seed, **rule):
    return planted(seed, {"spruce": ScatterRule(**rule)})


@cache
def unruled(seed):
    return spruces(seed)


def species_of(trees):
    return np.array([tree.species.lower() for tree in TREES])[trees.kinds]


def rows(trees):
    return set(map(tuple, np.column_stack([trees.positions, trees.kinds, trees.scales, trees.yaws]).tolist()))


@seeds
@pytest.mark.parametrize(
    ("name", "span", "measure"),
    [
        ("height", 90, lambda x, y, z: z),
        ("slope", 28, lambda x, y, z: np.degrees(np.arctan(2 * CURVATURE * np.hypot(x, y)))),
        ("wetness", 1, lambda x, y, z: (x / RADIUS + 1) / 2),
    ],
)
def test_a_species_fills_its_range_and_keeps_to_it(seed, name, span, measure):
    low, high = span * (np.random.default_rng(seed).uniform(0.1, 0.4, 2) + (0, 0.5))
    found = measure(*spruces(seed, **{f"min_{name}": low, f"max_{name}": high}).positions.T)
    assert (found.min(), found.max()) == pytest.approx((low, high), abs=0.01 * span)
    everywhere = measure(*unruled(seed).positions.T)
    assert len(found) == pytest.approx(((everywhere > low) & (everywhere < high)).sum(), rel=0.03)


@seeds
def test_a_species_keeps_to_slopes_of_its_aspect(seed):
    aspect = np.random.default_rng(seed).uniform(0, 360)
    x, y, _ = spruces(seed, aspect=aspect, aspect_strength=1).positions.T
    facing = np.cos(np.arctan2(x, y) - np.radians(aspect))  # A dome faces away from its top.
    assert len(facing) > len(unruled(seed).ranks) / 3
    assert facing.min() > -0.01


@seeds
def test_each_species_keeps_its_own_spacing(seed):
    spacings = {"spruce": 4.0, "larch": np.random.default_rng(seed).uniform(12, 30)}
    trees = planted(seed, {name: ScatterRule(spacing=each) for name, each in spacings.items()})
    for name, spacing in spacings.items():
        xy = trees.positions[species_of(trees) == name, :2]
        gaps = KDTree(xy).query(xy, 2)[0][:, 1]
        assert spacing - 0.03 < gaps.min() < np.median(gaps) < 1.8 * spacing


@seeds
def test_clumping_gathers_a_species_on_a_fifth_of_the_ground(seed):
    clumped = spruces(seed, clumping=1, clump_size=60)
    assert len(clumped.ranks) / len(unruled(seed).ranks) == pytest.approx(0.2, abs=0.06)
    dense, even = (
        KDTree(each.positions).query_ball_point(each.positions, 10, return_length=True).mean()
        for each in (clumped, unruled(seed))
    )
    assert dense > 0.55 * even  # Thinning at random would give 0.3.


def test_valley_floors_are_wet_and_ridges_dry():
    valleys = field(0.1 * Y + 0.4 * np.abs(np.abs(X) - RADIUS / 2))
    wetness = wetness_of(Flow.over(valleys.heights))
    wet, dry = (
        np.abs(np.abs(planted(0, {"birch": rule}, 1, valleys, wetness).positions[:, 0]) - RADIUS / 2)
        for rule in (ScatterRule(min_wetness=0.9), ScatterRule(max_wetness=0.1))
    )
    assert np.median(wet) < 20 < 120 < np.median(dry)


def test_the_natural_rules_put_beech_below_spruce_and_larch_above():
    trees = planted(0, TREE_RULES)
    heights = {name: np.median(trees.positions[species_of(trees) == name, 2]) for name in TREE_RULES}
    assert (min(heights, key=heights.get), max(heights, key=heights.get)) == ("beech", "larch")
    assert rows(trees) == rows(planted(0, TREE_RULES))
    assert not rows(trees) & rows(planted(1, TREE_RULES))


@seeds
def test_a_clearing_changes_no_tree_far_from_it(seed):
    centre = np.random.default_rng(seed).uniform(-150, 150, 2)
    before, after = (
        planted(seed, TREE_RULES, forest) for forest in (1, np.hypot(X - centre[0], Y - centre[1]) > 40)
    )
    changed = np.array(list(rows(before) ^ rows(after)))
    assert len(changed) > 50
    assert np.hypot(*(changed[:, :2] - centre).T).max() < 60
    assert np.hypot(*(after.positions[:, :2] - centre).T).min() > 33


def test_a_rule_scales_its_own_species_alone():
    before, after = (
        planted(0, TREE_RULES | {"fir": replace(TREE_RULES["fir"], size=size)}) for size in (1, 2)
    )
    assert after.scales[:, 2] / before.scales[:, 2] == pytest.approx(1 + (species_of(before) == "fir"))


def test_rules_that_allow_nothing_plant_nothing_and_a_backward_range_is_refused():
    assert not len(planted(0, {}).ranks)
    assert not len(spruces(0, min_height=2 * TOP).ranks)
    with pytest.raises(RidgeliftError, match="for pine, Min Slope is above Max Slope"):
        rules.check({"pine": ScatterRule(min_slope=30, max_slope=20)})


@pytest.mark.parametrize("season", PALETTES)
def test_each_model_of_undergrowth_stands_on_the_ground_and_gets_lighter_with_distance(season):
    for group, models in MODELS.items():
        for name in models:
            full, reduced = (shape_of(group, name, season, detail) for detail in (0, 1))
            assert 0 < len(reduced.faces) < len(full.faces) / 2, name
            for vertices, faces, colors in (full, reduced):
                assert vertices[:, 2].min() < 0.05 < np.ptp(vertices), name
                assert faces.max() < len(vertices) == len(colors)
                assert 0 <= colors.min() < colors.max() < 1.2, name
