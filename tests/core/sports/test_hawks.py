import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgelift.core.geometry.grid import Grid
from ridgelift.core.physics.collision.scene_bvh import SceneBvh
from ridgelift.core.sports.flight.air import Air, velocity_at
from ridgelift.core.sports.flight.contact import launch
from ridgelift.core.sports.flight.ground import ground_of
from ridgelift.core.sports.flight.hawk import fly_hawk
from ridgelift.core.sports.flight.settings import wind_of
from ridgelift.core.sports.flight.state import BODY_RADIUS, Body, Status
from ridgelift.core.sports.flight.wing import GRAVITY
from tests.flying import PLAIN

GROUND, CALM = SceneBvh.of([PLAIN]), Air.of()


def hawk_at(height, velocity=(0, 10, 0)):
    hawk = np.zeros(1, Body.dtype)[0]
    launch(hawk, (0.0, 0.0, float(height)), 0.0, (0.0, 0.0))
    hawk["velocity"] = velocity
    return hawk


def fly(hawk, seconds, bank=0, pitch=0, flap=0, spread=1, air=CALM, rate=90):
    """The path from here on."""
    hawk["controls"], path = (np.radians(bank), pitch, flap, spread), []
    for _ in range(round(seconds * rate)):
        fly_hawk(hawk, air, GROUND, 1 / rate)
        path.append(hawk["place"].copy())
    return np.array(path)


def test_at_rest_the_controls_give_the_best_glide():
    hawk = hawk_at(500, (0, 16, 0))
    fly(hawk, 30)
    _, ahead, up = hawk["velocity"]
    assert (ahead, ahead / -up) == pytest.approx((9.9, 11.74), rel=0.015)


@pytest.mark.parametrize("bank", [-30, 20, 45])
def test_a_bank_turns_that_way_at_the_radius_of_a_coordinated_turn(bank):
    hawk = hawk_at(500)
    assert np.sign(fly(hawk, 2, bank)[-1, 0]) == np.sign(bank)
    path = fly(hawk, 45, bank)[-90 * 25 :]
    speed = np.hypot(*hawk["velocity"][:2])
    assert np.ptp(path[:, 0]) / 2 == pytest.approx(
        speed**2 / GRAVITY / np.tan(np.radians(abs(bank))), rel=0.03
    )


@pytest.mark.parametrize(("spread", "speed"), [(1, 47.8), (0.3, 70.7)])
def test_a_dive_reaches_terminal_speed_and_the_ground_stops_it(spread, speed):
    hawk = hawk_at(2500)
    fly(hawk, 30, pitch=-1, spread=spread)
    assert np.linalg.norm(hawk["velocity"]) == pytest.approx(speed, rel=0.01)
    assert fly(hawk, 40, pitch=-1, spread=spread)[:, 2].min() == pytest.approx(BODY_RADIUS, abs=0.002)
    assert hawk["status"] == Status.CRASHED


def test_a_stall_sinks_fast_and_letting_go_recovers():
    hawk = hawk_at(500)
    fly(hawk, 15, pitch=1)
    assert hawk["velocity"][2] < -2
    fly(hawk, 15)
    assert hawk["velocity"][2] == pytest.approx(-0.85, abs=0.05)


def test_a_hawk_lands_waits_and_flaps_away():
    hawk = hawk_at(3)
    fly(hawk, 15, pitch=0.3)
    assert hawk["status"] == Status.PERCHED
    assert np.ptp(fly(hawk, 1), axis=0).max() == 0
    path = fly(hawk, 15, flap=1)
    assert hawk["status"] == Status.FLYING
    assert path[-1, 2] > 15


def test_wind_only_carries_the_path_along():
    windy = fly(hawk_at(500, (6, 10, 0)), 10, bank=25, air=Air.of(wind=(6, 0)))
    np.testing.assert_allclose(windy[-1] - (60, 0, 0), fly(hawk_at(500), 10, bank=25)[-1], atol=1e-6)


def test_circling_in_a_thermal_climbs_at_the_updraft_less_the_sink():
    path = fly(hawk_at(280), 30, bank=30, air=Air.of(thermals=[(17, 0, 0, 2.56, 1401, 0)]))
    assert (path[-1, 2] - path[90 * 10, 2]) / 20 == pytest.approx(2.65 - 0.99, abs=0.12)


def test_thermals_lean_with_the_wind_and_slopes_lift_it():
    leaning = Air.of(wind=(2.56, 0), thermals=[(0, 0, 0, 2.56, 1401, 0)])
    assert velocity_at(leaning, (280.0, 0.0, 280.0))[2] == pytest.approx(2.74, abs=0.01)
    slope = np.tile(np.arange(40) * 10 * np.tan(np.radians(30)), (40, 1))
    ridge = Air.of(wind=wind_of(8, 270), ground=ground_of(Grid((0.0, 0.0), 10.0, slope.shape), slope))
    assert velocity_at(ridge, (100.0, 100.0, slope[0, 10] + 80)) == pytest.approx((8, 0, 1.44), abs=0.01)
    assert velocity_at(ridge, (-5.0, 100.0, 50.0))[2] == 0


def test_the_path_hardly_depends_on_the_step():
    coarse, fine = (fly(hawk_at(300), 30, bank=10, flap=0.6, rate=rate) for rate in (90, 360))
    assert np.linalg.norm(coarse[-1] - fine[-1]) < 0.01 * np.linalg.norm(np.diff(fine, axis=0), axis=1).sum()


@given(seed=st.integers(0, 10_000))
def test_no_gliding_manoeuvre_gains_energy_or_passes_the_ground(seed):
    random, hawk = np.random.default_rng(seed), hawk_at(40, (0, 25, 0))

    def energy():
        return GRAVITY * hawk["place"][2] + (hawk["velocity"] ** 2).sum() / 2

    for _ in range(12):
        before = energy()
        path = fly(hawk, 0.7, random.uniform(-180, 180), random.uniform(-1, 1), 0, random.uniform(0.3, 1))
        assert path[:, 2].min() >= BODY_RADIUS
        assert energy() <= before + 0.02


def test_a_barrel_roll_turns_right_over_and_comes_out_level():
    hawk = hawk_at(300, (0, 18, 0))
    hawk["roll"] = 2 * np.pi
    ups = np.array([(fly(hawk, 1 / 90), hawk["up"].copy())[1] for _ in range(200)])
    assert ups[15, 0] > 0.7
    assert ups[:, 2].min() < -0.9
    assert abs(ups[-1] @ np.cross(hawk["forward"], (0, 0, 1))) < 0.02


def test_pulling_out_of_a_stoop_stays_within_five_weights():
    hawk = hawk_at(2000, (0, 5, -70))
    loads = [(fly(hawk, 1 / 90, pitch=1), hawk["force"] @ hawk["up"])[1] for _ in range(200)]
    assert max(loads) == pytest.approx(5 * GRAVITY, rel=0.01)
