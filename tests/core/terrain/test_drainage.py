"""Flow, lakes, prominence and stream power against their check values."""

import numpy as np
import pytest

from ridgelift.core.terrain.erosion import stream_power
from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.mountains.peaks import Peaks
from ridgelift.core.terrain.mountains.settings import ErosionSettings
from ridgelift.core.terrain.mountains.weathering import weathered
from tests import landforms


def test_a_bowl_fills_to_its_notch():
    bowl = np.pad(np.full((3, 3), 2, np.float32), 1, constant_values=10)
    bowl[0, 2] = 7
    assert (Flow.over(bowl).filled(bowl)[1:-1, 1:-1] == 7).all()


def test_prominence_along_a_chain():
    chain = np.pad(np.array([[1000, 700, 800, 600, 900]], np.float32), 1)
    peaks = Peaks.of(chain)
    assert peaks.prominences[peaks.counted()].tolist() == [1000, 100, 300]


@pytest.mark.parametrize("seed", range(6))
def test_on_any_ground_all_drains_to_the_border_and_the_peaks_are_those_of_a_plain_count(seed):
    random = np.random.default_rng(seed)
    heights = random.uniform(1, 300, random.integers(8, 60, 2)).astype(np.float32)
    heights = heights.round(-2) + 1 if seed % 2 else heights
    flow = Flow.over(heights, seed)
    is_outlet = (flow.receivers == np.arange(heights.size)).reshape(heights.shape)
    assert not is_outlet[1:-1, 1:-1].any()
    assert flow.areas[is_outlet].sum() == heights.size
    assert not landforms.pits(flow.filled(heights, 2e-3)).any()
    if not seed % 2:
        peaks = Peaks.of(heights)
        assert np.sort(peaks.prominences[peaks.counted()]) == pytest.approx(
            np.sort(landforms.peaks(heights)[1]), abs=1e-3
        )


def test_stream_power_comes_to_its_steady_slopes():
    heights = np.pad(np.random.default_rng(0).random((127, 127), np.float32), 1)
    erodibility = 2e-5
    uplift = 1e-3
    dt = 5e4
    for _ in range(300):
        flow = Flow.over(heights)
        runs = 100 * np.hypot(
            *np.subtract(np.divmod(np.arange(129**2), 129), np.divmod(flow.receivers, 129))
        ).reshape(129, 129)
        power = erodibility * np.sqrt(flow.areas * 1e4)
        stream_power(
            heights, flow, 100, power * dt / np.maximum(runs, 1), uplift / power, np.full_like(heights, 1e9)
        )
    slopes = (heights - heights.flat[flow.receivers].reshape(129, 129))[runs > 0] / runs[runs > 0]
    assert (np.abs(slopes / (uplift / power[runs > 0]) - 1) < 0.015).mean() > 0.97
    assert -np.polyfit(np.log(flow.areas[runs > 0]), np.log(slopes), 1)[0] == pytest.approx(0.5, abs=0.005)
    assert heights.max() == pytest.approx(400, rel=0.2)


def test_erosion_keeps_a_summit_only_takes_away_and_favours_no_direction():
    y, x = np.mgrid[-128:129, -128:129]
    cone = (1500 - 6 * np.hypot(x, y)).astype(np.float32)
    cut = cone - weathered(cone, 10, ErosionSettings())
    assert cut.min() >= 0
    assert cut[128, 128] < 0.5 < 10 < cut.max()
    ring = (np.hypot(x, y) > 50) & (np.hypot(x, y) < 120)
    bearings = np.arctan2(y, x)
    for harmonic in (4, 8):
        assert abs((cut * np.cos(harmonic * bearings))[ring].mean()) < 0.1 * cut[ring].mean()
