"""The shape of generated ground beside that of real mountains, and the processes that make it."""

import numpy as np
import pytest

from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.mountains.bedrock import sharpen_crests
from ridgelift.core.terrain.mountains.cones import Cones
from ridgelift.core.terrain.mountains.facets import Facets
from ridgelift.core.terrain.mountains.glaciers import carve_troughs
from ridgelift.core.terrain.mountains.layout import Layout
from ridgelift.core.terrain.mountains.ravines import Ravines
from ridgelift.core.terrain.mountains.settings import Direction, RangeSettings
from ridgelift.core.terrain.mountains.synthesis import synthesise
from tests import landforms


def axes(nodes, cell):
    """Return each node's metres north of the south edge, and east of the middle."""
    north, east = cell * np.indices((nodes, nodes), np.float32)
    return north, east - east.mean()


def test_alpine_ground_at_10_m_is_shaped_like_lidar_of_the_alps():
    """Each pair of bounds is the least and the greatest of four surveys, rounded outwards."""
    heights = synthesise(RangeSettings("ALPS_MONTBLANC", 10_240, 1025, 21), Direction()).heights
    bends = np.abs(landforms.curvatures(heights, 10))
    assert 23 < np.median(landforms.slope_angles(heights, 10)) < 34
    assert 0.13 < np.median(bends) < 0.22
    assert 0.5 < np.percentile(bends, 90) < 1.3
    assert 3.4 < landforms.spectral_exponent(heights) < 4.1
    assert 1.2 < landforms.valley_exponent(heights, 10) < 1.5


@pytest.mark.parametrize(("name", "had_ice"), [("ROCKIES", True), ("APPALACHIANS", False)])
def test_ice_turns_a_v_shaped_valley_into_a_trough(name, had_ice):
    north, east = axes(65, 80)
    heights = 2000 + 0.05 * north + 0.6 * np.abs(east)
    layout = Layout.of(RangeSettings(name, 10_000), Direction())
    carve_troughs(heights, 80.0, layout, np.random.default_rng(0))
    exponent = landforms.valley_exponent(heights, 80)
    assert exponent > 1.3 if had_ice else exponent == pytest.approx(1, abs=0.05)


def test_debris_lies_at_the_foot_of_a_cliff_at_its_angle_of_repose():
    def cliff(nodes, cell):
        return np.interp(axes(nodes, cell)[0], (0, 800, 1000, 1280), (0, 8, 300, 310)).astype(np.float32)

    coarse = cliff(33, 40)
    cones = Cones.of(coarse, 40.0, Flow.over(coarse).areas * 40**2, np.random.default_rng(0))
    heights = cliff(129, 10)
    cones.add_to(heights)
    debris = heights - cliff(129, 10)
    assert debris.min() == 0 == debris[100:].max() == debris[:40].max()
    assert np.count_nonzero(debris > 8) > 50
    slopes = landforms.slope_angles(heights, 10)[((debris > 8) & (cliff(129, 10) < 8)).ravel()]
    assert 25 < np.median(slopes) < 38


def test_ravines_cut_a_hillside_and_leave_the_plain_below_it():
    north, _ = axes(65, 40)
    before = 0.002 * north + 0.6 * np.maximum(north - 800, 0)
    heights = before.copy()
    random = np.random.default_rng(0)
    Ravines.of(before, 40.0, random).cut_into(heights, 40.0, random)
    assert (before - heights)[25:].max() > 10
    assert (before - heights)[:12].max() < 0.5


def test_facets_run_down_the_slope():
    north, east = axes(201, 10)
    ribs = Facets(half_width=40, elongation=5, overlap=1, scatter=0.05, relief=0.5)
    for guide, axis in ((north, 0), (east, 1)):
        relief = ribs.over(guide, np.ones((2, 2)), 2000, 201, np.random.default_rng(0))
        steps = [np.abs(np.diff(relief, axis=each)) for each in (axis, 1 - axis)]
        assert 3 * steps[0].mean() < steps[1].mean()
        assert steps[0].max() < 8  # No pyramid is cut short.


def test_a_round_crest_gets_an_edge_and_its_flanks_stay():
    _, east = axes(65, 10)
    before = -np.hypot(east, 25)
    heights = before.copy()
    sharpen_crests(heights, np.ones_like(heights))
    assert heights[32, 32] - heights[32, 33] > 2 * (before[32, 32] - before[32, 33])
    assert np.abs(heights - before)[:, :16].max() < 0.1
