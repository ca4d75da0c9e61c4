"""The air's velocity, and its drag on props and jellies."""

import numpy as np
import pytest

from ridgelift.core.physics.air import AIR_DENSITY, NATURAL_GUSTINESS, Air
from ridgelift.core.physics.force_fields import TURBULENCE, UNLIMITED, FieldState, ForceField, speed_of
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.soft.simulation import SoftSimulation
from tests.jellies import WEIGHTLESS, ball, box, centre, floor, jelly, played, start

POINTS = np.random.default_rng(0).uniform(-20, 20, (4000, 3))


def _field(speeds, **values):
    states = np.zeros(len(speeds), FieldState.dtype)
    states["speed"], states["axis"], states["size"] = speeds, (0, 1, 0), 1
    states["along"]["limits"] = 0, UNLIMITED
    for name, value in values.items():
        states[name] = value
    return ForceField("Field", states)


def test_winds_add_up_are_interpolated_and_hold_after_the_last_frame():
    air = Air(np.array([(2.0, 0, 0)]), [_field([0, 4, 8])])
    for frame, speed in ((0, 0), (1.25, 5), (2, 8), (500.5, 8)):
        assert air.velocities(POINTS[:2], frame) == pytest.approx(np.tile((2, speed, 0), (2, 1)))
    assert not air.is_still
    assert Air(np.zeros((3, 3)), [_field([0, 0])]).is_still


def test_gusts_have_their_strength_and_are_carried_by_the_wind():
    air = Air(np.array([(6.0, 0, 0)]), fps=24)
    gusts = air.velocities(POINTS, 0, NATURAL_GUSTINESS) - (6, 0, 0)
    assert np.sqrt((gusts**2).sum(axis=1).mean()) == pytest.approx(6 * NATURAL_GUSTINESS, rel=0.05)
    later = air.velocities(np.add(POINTS, (12, 0, 0)), 48, NATURAL_GUSTINESS) - (6, 0, 0)
    assert later == pytest.approx(gusts, abs=1e-6)


def test_turbulence_has_no_mean_and_changes_with_its_seed_and_with_time_but_not_the_frame_rate():
    def eddies(seconds, seed=1, fps=24):
        air = Air(np.zeros((1, 3)), [_field([4], kind=TURBULENCE, seed=seed)], fps)
        return air.velocities(POINTS, seconds * fps)

    assert np.abs(eddies(1).mean(axis=0)).max() < 0.1
    assert np.linalg.norm(eddies(1).std(axis=0)) == pytest.approx(2, rel=0.05)
    assert eddies(1, fps=60) == pytest.approx(eddies(1))
    assert min((eddies(1) - other).std() for other in (eddies(2), eddies(1, seed=2))) > 1


def test_the_usual_strengths_give_a_breeze_to_a_gale():
    speeds = [speed_of(strength) for strength in (-1, 0, 0.5, 1, 10, 100, 5000)]
    assert speeds == pytest.approx([-3, 0, 1.5, 3, 5.3, 9.5, 25.2], abs=0.05)


def _blown(body, speed, **more):
    return SoftSimulation([body], Environment(1, 24, winds=np.array([(speed, 0, 0)]), **more))


def test_a_foam_ball_takes_up_the_wind_with_the_drag_of_a_sphere():
    run = _blown(jelly(ball(0.2), density=30, cells=4), 10, gravity=WEIGHTLESS)
    played(run, 12)
    rate = 0.5 * AIR_DENSITY * 0.5 * np.pi * 0.2**2 / run.discretizations[0].masses.sum()
    assert run.arrays.velocities[:, 0].mean() == pytest.approx(10 - 1 / (1 / 10 + rate * 0.5), rel=0.1)


def test_a_jelly_sleeps_in_a_breeze_and_is_blown_away_when_a_gale_comes():
    winds = np.repeat([(1.0, 0, 0), (20, 0, 0)], [48, 1], axis=0)
    foam = jelly(box(), (0, 0, 0.15), density=30, cells=2)
    run = SoftSimulation([foam], Environment(1, 24, [floor()], winds=winds))
    in_still_air = played(start([foam], floor()), 46, centre)
    assert played(run, 46, centre) == pytest.approx(in_still_air, abs=0.001)
    assert run.arrays.bodies["state"]["is_asleep"].all()
    assert played(run, 24, centre)[-1, 0] > 1
