"""AI hawks and drones."""

import numpy as np
import pytest

from ridgelift.core.sports.flight.state import FLAP, Event, Inputs, Status
from tests.flying import PLAIN, Pilot, arena_of, knolls, landscape

KNOLLS = arena_of(landscape(knolls), thermals=[(100, 100, 0, 2.56, 1400, 0), (-200, 50, 0, 3, 600, 80)])


def watch(seconds, arena=KNOLLS, **rules):
    """The flock, ten times a second, round a player who sits still."""
    pilot, inputs, seen = Pilot(arena, 60, **rules), np.ones(1, Inputs.dtype), []
    inputs["stick"] = inputs["tracked"] = 0
    pilot.body["status"] = Status.PERCHED
    for step in range(90 * seconds):
        pilot.step(inputs)
        if step % 9 == 0:
            seen.append(pilot.flight.bodies[1:].copy())
    return np.array(seen)


@pytest.fixture(scope="module")
def flock():
    return watch(400, hawks=30, wind_speed=2.0)


def test_hawks_stay_in_sight_and_off_the_ground(flock):
    assert np.linalg.norm(flock["place"], axis=-1).max() < 1000
    assert (flock["status"] == Status.CRASHED).any(axis=0).sum() <= 2
    assert (flock["place"][..., 2] > knolls(*np.moveaxis(flock["place"][..., :2], -1, 0)) - 0.5).all()


def test_they_flap_when_slow_and_climb_in_thermals_without_flapping(flock):
    flying, flapping = flock["status"] == Status.FLYING, flock["controls"][..., FLAP] > 0
    assert flapping[flying & (flock["airspeed"] < 6)].mean() > 0.9
    gains = flock["place"][200:, :, 2] - flock["place"][:-200, :, 2]
    beats = np.cumsum(flapping, axis=0)
    assert ((gains > 20) & (beats[200:] == beats[:-200])).any(axis=0).sum() > 15


def test_they_land_on_summits_and_drive_each_other_off(flock):
    perched = flock["status"] == Status.PERCHED
    offsets = flock["place"][perched][:, None] - KNOLLS.perches
    assert perched.any(axis=0).sum() > 15
    assert np.linalg.norm(offsets, axis=-1).min(axis=1).max() < 40
    times, leavers = np.nonzero(perched[:-1] & ~perched[1:])
    early = flock["grounded"][times, leavers] < 39
    gaps = np.linalg.norm(flock["place"][times] - flock["place"][times, leavers][:, None], axis=-1)
    assert early.sum() > 5
    assert (np.sort(gaps[early], axis=1)[:, 1] < 14).all()


def test_the_seed_alone_decides_the_flock():
    first, again, other = (watch(5, hawks=3, flock_seed=seed)["place"] for seed in (1, 1, 2))
    assert (first == again).all()
    assert np.abs(first - other).max() > 10


def test_a_drone_can_be_chased_down():
    pilot = Pilot(arena_of(PLAIN), 100, drones=1, turn_rate=360.0)
    for _ in range(900):
        gap, ahead = pilot.flight.bodies[1]["place"] - pilot.body["place"], pilot.body["forward"]
        error = np.arctan2(ahead[1] * gap[0] - ahead[0] * gap[1], ahead[:2] @ gap[:2])
        pilot.fly(0.1, stick=(1.5 * error, 0, gap[2] > 0, 0, 0))
    assert pilot.count(Event.CATCH) == pilot.player["catches"] > 0
