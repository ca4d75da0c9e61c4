"""From controller poses to a path, in both modes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ridgelift.core.session.clock import FrameClock
from ridgelift.core.session.tracking import HEAD, ROOM, Tracker
from ridgelift.core.sports.flight.settings import WING_PRESETS
from ridgelift.core.sports.flight.state import BANK, BODY_RADIUS, FLAP, SPREAD, Event, Status
from tests.flying import LOOKING_AHEAD, PLAIN, Pilot, arena_of, arms, flapping, quaternion, wall_at

OPEN = arena_of(PLAIN)
both_modes = pytest.mark.parametrize("mode", ["HAWK", "BIRD"])


def climb(track):
    return track["velocity"][len(track) // 2 :, 2].mean()


def jolt(track):
    return np.linalg.norm(track["force"], axis=1).max()


def dancing(time):
    raised = 28 * np.sin(8 * time) * np.clip(2 * np.sin(time / 1.7), 0, 1)
    return arms(lean=18 * np.sin(time / 2.5), raised=raised, pitch=8 * np.sin(time / 3))


@both_modes
def test_flapping_climbs_still_arms_glide_and_folded_ones_dive(mode):
    def after(pose, stick=0):
        return climb(Pilot(OPEN, 900, mode=mode).fly(12, pose, stick))

    assert after(flapping) > 1
    assert after(None, (0, 0, 1, 0, 0)) > 1
    assert -2.5 < after(arms()) < -0.7
    assert after(arms(raised=-75)) == pytest.approx(after(arms()), abs=0.05), "arms at rest glide"
    assert after(arms(reach=0.15)) < 4 * after(arms())


@both_modes
@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("way", ["arms", "heights", "wrists", "stick", "one hand", "seated"])
def test_every_way_of_banking_turns_to_that_side(mode, side, way):
    pose, stick, rules = arms(25 * side, wrists=way != "heights"), 0, {}
    if way in ("wrists", "stick"):
        pose = arms()
        pose[:, 3:] = quaternion(25 * side * (way == "wrists"))
        stick = (0.6 * side * (way == "stick"), 0, 0, 0, 0)
    elif way == "one hand":
        pose[0], rules = 0, {"hands": "RIGHT"}
    elif way == "seated":
        pose, rules = arms(14 * side), {"seated": True}
    pilot = Pilot(OPEN, mode=mode, **rules)
    assert side * pilot.fly(4, pose, stick)["place"][-1, 0] > 10
    assert side * pilot.player["heading"] < -0.5


@both_modes
def test_the_same_motion_at_any_frame_rate_gives_the_same_path(mode):
    paths = [
        Pilot(OPEN, 1000, rate, mode=mode).fly(30, dancing)["place"][:2699] for rate in (90, 45, 72, 144)
    ]
    reach = np.linalg.norm(paths[0][-1] - paths[0][0])
    assert max(np.linalg.norm(path - paths[0], axis=1).max() for path in paths) < 0.02 * reach


@pytest.mark.parametrize(("mass", "speed"), [(70, 30.3), (17.5, 15.13)])
def test_a_level_wing_of_three_tenths_of_a_square_metre_falls_at_its_terminal_speed(mass, speed):
    wing = {"right_span": 1.0, "right_chord": 0.3, "one_wing": True, "hands": "RIGHT"}
    pilot = Pilot(OPEN, 2000, mode="BIRD", mass=mass, thrust=0.0, **wing)
    assert pilot.fly(25)["velocity"][-1, 2] == pytest.approx(-speed, abs=0.05)


def test_amplifying_multiplies_the_force_by_its_square_and_a_turning_wing_pushes_most_at_its_tip():
    def push(amplify, out=0.55):
        pilot = Pilot(OPEN, mode="BIRD", mass=200.0, thrust=0.0, amplify=amplify, left_out=out, right_out=out)
        pilot.fly(2)
        pilot.body["velocity"] = 0
        inputs = pilot.tracker.latest_inputs().copy()
        inputs["spins"][0, :, 1] = -20, 20
        pilot.step(inputs)
        return pilot.body["force"][2]

    assert push(3.0) / push(1.0) == pytest.approx(9, rel=0.03)
    # Both wings, about their roots: the integral of 0.5 C (w r)^2 over the area.
    assert 200 * push(1.0, out=0.0) == pytest.approx(2 * 2.5 * 0.5 * 20**2 * 1.3**3 / 3, rel=0.02)


def test_the_worn_wing_carries_dozens_of_metres_on_one_flap():
    def one_flap(time):
        return arms(raised=30 * np.sin(2 * np.pi * min(time - 2, 1)))

    pilot = Pilot(OPEN, mode="BIRD", **WING_PRESETS["WORN"][1])
    before = pilot.fly(2)["place"][-1, 2]
    assert 24 < pilot.fly(6, one_flap)["place"][:, 2].max() - before < 100


def test_without_the_torque_cheat_one_wing_tips_the_body():
    def tipped(**rules):
        pilot = Pilot(OPEN, mode="BIRD", hands="RIGHT", one_wing=True, **rules)
        return np.abs(pilot.fly(3)["up"][:, 0]).max()

    assert tipped() < 0.01 < 0.3 < tipped(no_torque=False)
    assert climb(Pilot(OPEN, mode="BIRD", no_torque=False).fly(10, flapping)) > 1


@pytest.mark.parametrize(
    "pose",
    [
        lambda time: arms(lean=28 * np.sin(8 * time)),
        lambda time: np.array([arms()[0], flapping(time)[1]]),
        lambda time: flapping(time, rate=4, stroke=3),
        lambda time: flapping(time, rate=0.15),
        lambda time: arms(raised=-40 * min(3 * time, 1)),
    ],
    ids=["opposed", "one arm", "trembling", "slow", "one stroke"],
)
def test_what_is_not_a_flap_gives_a_hawk_no_thrust(pose):
    assert not Pilot(OPEN).fly(6, pose)["controls"][:, FLAP].any()


def test_a_hawk_folds_by_itself_in_a_dive_and_opens_on_pulling_out():
    pilot = Pilot(OPEN, 2000)
    assert pilot.fly(8, arms(pitch=-45))["controls"][-1, SPREAD] < 0.32
    assert pilot.fly(2)["controls"][-1, SPREAD] > 0.99
    assert Pilot(OPEN, 2000, auto_dive=False).fly(8, arms(pitch=-45))["controls"][:, SPREAD].min() > 0.99


def test_the_speed_scale_flies_the_same_path_faster():
    def path(scale):
        pilot = Pilot(OPEN, speed_scale=scale, turn_rate=360.0)
        pilot.fly(2, arms(20))
        pilot.flight.restart()
        return pilot.fly(30 / scale, arms(20))["place"]

    np.testing.assert_allclose(path(5.0), path(1.0)[4::5], atol=1.5)


@both_modes
@settings(max_examples=15)
@given(seed=st.integers(0, 10_000))
def test_neither_the_grip_nor_where_the_room_is_changes_the_flight(mode, seed):
    random = np.random.default_rng(seed)
    grips, room = Rotation.random(2, random_state=seed), Rotation.from_euler("z", random.uniform(-3, 3))
    facing, offset = Rotation.from_euler("z", random.uniform(-3, 3)), random.uniform(-3000, 3000, 3)

    def moved(poses, held):
        turns = room * facing * Rotation.from_quat(poses[:, 3:], scalar_first=True) * held
        return np.hstack([(room * facing).apply(poses[:, :3]) + offset, turns.as_quat(scalar_first=True)])

    plain, other = Pilot(OPEN, mode=mode), Pilot(OPEN, mode=mode)
    other.tracker = Tracker()
    other.tracker.poses[ROOM] = *offset, *room.as_quat(scalar_first=True)
    other.tracker.poses[HEAD] = moved(plain.tracker.poses[[HEAD]], Rotation.identity())
    other.tracker.poses[:2] = moved(arms(), grips)
    other.tracker.frame(0)
    other.tracker.calibrate(other.flight.packed_rules, True)
    expected = plain.fly(2, dancing)["place"]
    np.testing.assert_allclose(
        other.fly(2, lambda time: moved(dancing(time), grips))["place"], expected, atol=0.02
    )


@both_modes
@pytest.mark.parametrize("fault", ["zero", "nan", "infinite", "far", "jump", "twist", "flicker"])
def test_a_tracking_fault_is_a_glide_with_no_jolt(mode, fault):
    def faulty(time):
        pose = arms()
        if fault == "jump":
            pose[:, 2] -= 0.3
        elif fault == "twist":
            pose[:, 3:] *= -1
        elif fault != "flicker" or round(90 * time) % 3:
            pose[1] = {"zero": 0, "flicker": 0, "nan": np.nan, "infinite": np.inf, "far": pose[1] + 40}[fault]
        return pose

    pilot, steady = Pilot(OPEN, mode=mode), Pilot(OPEN, mode=mode)
    expected = steady.fly(8)
    track = np.concatenate([pilot.fly(3), pilot.fly(3, faulty), pilot.fly(2)])
    assert jolt(track) < 1.05 * jolt(expected)
    np.testing.assert_allclose(track["place"], expected["place"], atol=0.5)


def test_a_controller_that_freezes_in_a_bank_lets_the_wings_level():
    def frozen(time):
        pilot.tracker.poses[HEAD, 4] = LOOKING_AHEAD[1] + 1e-3 * np.sin(20 * time)
        return arms(30)

    pilot = Pilot(OPEN)
    banks = pilot.fly(3, frozen)["controls"][:, BANK]
    assert banks.max() > 0.3
    assert abs(banks[-1]) < 0.01


@both_modes
def test_a_long_frame_flies_a_quarter_second_at_the_hands_true_speed(mode):
    pilot = Pilot(OPEN, mode=mode)
    steady = pilot.fly(3)
    pilot.rate = 1 / 4
    track = pilot.fly(4, arms(raised=-30))
    assert len(track) in (22, 23)
    assert jolt(track) < 1.5 * jolt(steady)


@both_modes
def test_a_landing_perches_and_a_flap_takes_off(mode):
    pilot = Pilot(OPEN, 8, mode=mode)
    assert pilot.fly(20)["status"][-1] == Status.PERCHED
    assert (pilot.count(Event.CONTACT), pilot.count(Event.CRASH)) == (1, 0)
    assert pilot.fly(10, flapping)["place"][-1, 2] > 8


@both_modes
def test_a_crash_fades_and_sets_off_again_clear_of_the_wall(mode):
    pilot = Pilot(arena_of(PLAIN, wall_at(100)), mode=mode)
    darkest = max((pilot.fly(0.1), pilot.player["fade"])[1] for _ in range(300))
    assert (darkest, pilot.player["fade"]) == (1, 0)
    assert (pilot.count(Event.CRASH), pilot.count(Event.RESPAWN)) == (1, 1)
    assert pilot.body["status"] == Status.FLYING


@both_modes
def test_hanging_arms_may_swing(mode):
    def swinging(time):
        return np.array([(x, 0.12 * np.sin(6 * time), 0.85, *quaternion(pitch=-80)) for x in (-0.25, 0.25)])

    pilot = Pilot(OPEN, mode=mode)
    pilot.fly(3, swinging)
    assert climb(pilot.fly(8, swinging)) > -2.5


def test_one_arm_is_lowered_to_rest_without_a_roll_wherever_the_other_controller_lies():
    def lowering(time):
        return np.array([(0.1, 0.8, 0.8, 1, 0, 0, 0), arms(raised=-85 * min(max(time - 1, 0), 1))[1]])

    pilot = Pilot(OPEN, hands="RIGHT")
    pilot.fly(0.1, lowering)
    pilot.tracker.calibrate(pilot.flight.packed_rules, True)
    track = pilot.fly(5, lowering)
    assert not track["roll"].any()
    assert track["controls"][:, SPREAD].min() > 0.99
    assert abs(pilot.player["heading"]) < np.radians(15)


@pytest.mark.parametrize(
    ("pose", "rules", "is_ready"),
    [
        (arms(), {}, True),
        (arms(raised=-70), {}, False),
        (arms(reach=0.26), {}, False),
        (arms(reach=0.26), {"seated": True}, True),
        (np.array([arms()[0], arms(reach=0.1)[1]]), {"hands": "RIGHT"}, False),
    ],
)
def test_only_spread_arms_set_the_neutral_grip(pose, rules, is_ready):
    pilot = Pilot(OPEN, **rules)
    pilot.fly(0.1, pose)
    assert [pilot.tracker.is_spread(pilot.flight.packed_rules, 0.1) for _ in range(9)][-1] == is_ready


def test_with_no_room_ahead_the_flight_starts_at_rest():
    pilot = Pilot(arena_of(PLAIN, wall_at(2)))
    assert (pilot.fly(3)["status"] == Status.PERCHED).all()


def test_a_fall_off_the_edge_of_the_scene_starts_again():
    pilot = Pilot(arena_of(), 0)
    assert -700 < pilot.fly(20, arms(pitch=-45))["place"][:, 2].min() < -500
    assert pilot.count(Event.RESPAWN) == 1


def test_the_view_stays_level_and_turns_within_the_cap_or_in_snaps():
    def headings(**rules):
        pilot = Pilot(OPEN, speed_scale=3.0, **rules)
        seen = np.array([(pilot.fly(1 / 90, arms(50)), pilot.player.copy())[1] for _ in range(500)])
        return np.degrees(np.diff(seen["heading"])), seen[-1], pilot.body

    steps, player, body = headings()
    assert 40 < -90 * steps.min() <= 45.001
    assert np.cos(player["heading"] - np.arctan2(-body["forward"][0], body["forward"][1])) > 0.98
    assert (player["tilt"], player["vignette"]) == pytest.approx((0, 0.7), abs=0.1)
    assert set(headings(turning="SNAP")[0].round(6)) == {0, -30}
    assert headings(level_horizon=False, turn_rate=360.0)[1]["tilt"] == pytest.approx(
        np.radians(46), abs=0.03
    )


@both_modes
@settings(max_examples=25)
@given(seed=st.integers(0, 10_000))
def test_no_thrashing_gives_a_nan_or_passes_the_ground(mode, seed):
    random = np.random.default_rng(seed)
    extremes = {"mass": 1.0, "amplify": 30.0, "left_span": 5.0, "right_chord": 3.0, "speed_scale": 5.0}
    rules = {name: value for name, value in extremes.items() if random.random() < 0.5}
    pilot = Pilot(
        OPEN, 15, int(random.integers(20, 144)), mode=mode, no_torque=random.random() < 0.5, **rules
    )
    for _ in range(5):
        rate, lean, pitch = random.uniform((0.5, -80, -80), (4, 80, 80))
        track = pilot.fly(
            1,
            lambda time, a=rate, b=lean, c=pitch: flapping(time, a, 40, lean=b, pitch=c),
            random.normal(size=5),
        )
        assert np.linalg.norm(track["velocity"], axis=1).max() < 400
        assert track["place"][:, 2].min() >= BODY_RADIUS - 1e-6


def test_the_frame_clock_removes_jitter_and_keeps_time():
    times = np.arange(1, 2000) / 90 + np.random.default_rng(0).uniform(-1e-3, 1e-3, 1999)
    times[1500:] += 0.3
    clock = FrameClock(0)
    lengths = np.array([clock.tick(now) for now in times])
    assert lengths[100:1500].std() < 0.2 * np.diff(times)[100:1499].std()
    assert (lengths[1500], lengths.sum()) == pytest.approx((0.311, times[-1]), abs=0.003)
