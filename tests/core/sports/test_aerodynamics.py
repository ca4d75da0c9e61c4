"""Against Pennycuick's glide polar, Tucker and Heine's Harris' hawk, and Allen's and Thedin's updrafts."""

import numpy as np
import pytest
from scipy.optimize import brentq

from ridgelift.core.sports.flight.ground import ridge_lift
from ridgelift.core.sports.flight.thermals import allen_updraft, gedeon_updraft
from ridgelift.core.sports.flight.wing import GRAVITY, RED_TAILED_HAWK, Airframe, coefficients, forces

STALL_ANGLE = 1.6 / 4.8 - 0.09


def sink(speed, spread=1.0, bank=0.0, bird=RED_TAILED_HAWK):
    def gliding(angle):
        return forces(bird, float(speed), angle, spread, 0.0, 0.0)

    weight = bird.mass * GRAVITY
    trim = brentq(lambda angle: gliding(angle)[0] - weight / np.cos(np.radians(bank)), -0.09, STALL_ANGLE)
    return -speed * gliding(trim)[1] / weight


@pytest.mark.parametrize(
    ("speed", "spread", "bank", "expected"),
    [
        *(
            (speed, 1.0, 0, rate)
            for speed, rate in ((8, 0.74), (10, 0.85), (12, 1.10), (15, 1.75), (20, 3.71))
        ),
        *((15, 0.78, 0, 1.68), (20, 0.53, 0, 2.96), (25, 0.40, 0, 4.69)),
        *((10, 1.0, bank, rate) for bank, rate in ((20, 0.91), (30, 0.99), (45, 1.27))),
    ],
)
def test_sink_rates_spread_folded_and_banked(speed, spread, bank, expected):
    assert sink(speed, spread, bank) == pytest.approx(expected, abs=0.011)


def test_a_harris_hawk_glides_as_it_did_in_the_wind_tunnel():
    harris = Airframe(0.702, 1.02, 0.19)
    assert max(speed / sink(speed, bird=harris) for speed in np.arange(7, 12, 0.1)) == pytest.approx(
        10.9, abs=0.05
    )


@pytest.mark.parametrize(("spread", "speed"), [(1.0, 47.8), (0.3, 70.7)])
def test_drag_balances_weight_in_a_vertical_dive(spread, speed):
    assert forces(RED_TAILED_HAWK, speed, -0.09, spread, 0.0, 0.0)[1] == pytest.approx(
        -1.1 * GRAVITY, rel=0.005
    )


def test_lift_peaks_at_the_stall_and_never_jumps():
    angles = np.linspace(-np.pi, np.pi, 7201)
    curves = np.array([coefficients(angle, 6.47) for angle in angles])
    assert np.degrees(angles[curves[:, 0].argmax()]) == pytest.approx(13.9, abs=0.1)
    assert np.abs(np.diff(curves, axis=0)).max() < 0.01
    assert curves[:, 1].min() > 0


@pytest.mark.parametrize(
    ("amplitude", "pitch", "thrust", "power"),
    [(0, 3.99, -0.92, 0), (20, 4.13, -0.34, 7.1), (30, 4.65, 0.22, 14.5)],
)
def test_flapping_over_a_cycle(amplitude, pitch, thrust, power):
    phases, reach = np.linspace(0, 2 * np.pi, 200, endpoint=False), np.radians(amplitude)
    strokes = zip(reach * np.sin(phases), reach * 2 * np.pi * 2.6 * np.cos(phases), strict=True)
    means = np.mean(
        [forces(RED_TAILED_HAWK, 10.0, np.radians(pitch), 1.0, *stroke) for stroke in strokes], axis=0
    )
    assert means[:2] == pytest.approx((10.79, thrust), abs=0.015)
    assert means[2] == pytest.approx(power, abs=0.06)


def test_a_desert_thermal():
    found = [allen_updraft(2.56, 1401.0, 280.0, distance) for distance in (0.0, 20.0, 40.0, 60.0, 300.0)]
    assert found == pytest.approx([2.74, 2.59, 1.87, 0.82, 0], abs=0.006)
    assert allen_updraft(2.56, 1401.0, 1300.0, 0.0) == 0
    assert allen_updraft(2.56, 1401.0, 1000.0, 160.0) < 0


@pytest.mark.parametrize(("height", "expected"), [(30, 2.02), (80, 1.44), (200, 0.61)])
def test_ridge_lift_on_a_30_degree_slope(height, expected):
    ground = np.tile(np.arange(40) * 10 * np.tan(np.radians(30)), (30, 1))
    for wind, share in (((8, 0), 1), ((0, 8), 0), ((-8, 0), -1)):
        updraft = np.tensordot(wind, ridge_lift(ground, 10, height), 1)
        assert updraft == pytest.approx(share * expected, abs=0.006)


def test_gedeons_thermal_sinks_round_its_core_and_moves_no_air_in_all():
    radii = np.linspace(0, 500, 5001)
    updraft = np.array([gedeon_updraft(3.0, 100.0, each) for each in radii])
    assert (updraft[0], updraft[1000]) == pytest.approx((3, 0))
    assert (radii[updraft.argmin()], updraft.min()) == pytest.approx((141.4, -0.135 * 3), rel=0.003)
    assert abs((updraft * radii).sum()) < 1e-4 * np.abs(updraft * radii).sum()
