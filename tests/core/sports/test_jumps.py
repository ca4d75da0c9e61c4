"""Ski jumps: the flight against official results, the score, the figure, and live jumps."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks import jump as benchmark
from ridgelift.cli import main
from ridgelift.core.geometry.human.detail import Detail
from ridgelift.core.geometry.skinning import skin
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.session.live.jump_contest import JumpContest
from ridgelift.core.session.recording import flight_file
from ridgelift.core.session.recording.recorder import Recorder
from ridgelift.core.session.tracking import HEAD
from ridgelift.core.site.hill.presets import PRESETS, designed
from ridgelift.core.site.hill.profile import Profile
from ridgelift.core.site.hill.surface import TRACK_GAUGE
from ridgelift.core.sports.flight.state import BODY_RADIUS
from ridgelift.core.sports.ski_jump import aerodynamics, figure, report, scores, scoring, solving
from ridgelift.core.sports.ski_jump.course import Course
from ridgelift.core.sports.ski_jump.outcome import Outcome
from ridgelift.core.sports.ski_jump.posture import pose_jumpers
from ridgelift.core.sports.ski_jump.settings import Conditions, JumpSettings, StanceSettings
from ridgelift.core.sports.ski_jump.skier_animation import bones_from_poses
from ridgelift.core.sports.ski_jump.state import Landing, Phase, Track
from tests.flying import FACTS, Pilot, arena_of, arms, quaternion
from tests.support import official, read_ply

GRANASEN = Profile(PRESETS["granasen_hs140"][1])


def landed(speed, profile=GRANASEN, timing=0, **settings):
    jumpers = solving.at_edge(profile, JumpSettings(**settings), speed, timing)
    return solving.fly(profile, jumpers)


@pytest.mark.parametrize("hill", official("hills"), ids=lambda hill: hill and hill["id"])
def test_each_hills_speeds_distances_and_gates(hill):
    profile, check, steady = Profile(c := PRESETS[hill["id"]][1]), hill["check"], JumpSettings(model="STEADY")
    speeds = solving.ride_inrun(profile, steady, [1, c.gates])["edge_speed"]
    assert speeds == pytest.approx((check["v_lowest_gate"], check["v_top_gate"]), abs=0.05)
    for model, name in (("MARASOVIC", "distance_A"), ("STEADY", "distance_B")):
        assert landed(check["v_test"], profile, model=model)["distance"] == pytest.approx(
            check[name], abs=0.5
        )
    tried = np.linspace(18, 33, 600)
    needed = np.interp((c.w, c.HS), landed(tried, profile, model="STEADY")["distance"], tried)
    assert needed == pytest.approx((check["v_for_K"], check["v_for_HS"]), abs=0.05)
    reached = solving.distances_by_gate(profile, steady)
    gate, notes = solving.gate_for_distance(profile, steady, c.w)
    if expected := check["gates_between_K_and_HS"]:
        assert (gate, (reached <= c.HS).sum()) == pytest.approx(expected, abs=1)
    else:
        assert "even the lowest gate overshoots" in notes[0]


@pytest.mark.parametrize(
    ("speed", "settings", "distance"),
    [
        *((26, {"model": "MARASOVIC", "attack": a}, d) for a, d in ((11, 46.3), (35, 61.7), (40, 63.0))),
        *((26, {"model": "STEADY", "attack": a}, d) for a, d in ((20, 110.2), (35.5, 119.2), (45, 79.9))),
        *((26, {"model": "STEADY", "wind": w}, d) for w, d in ((-1, 127.8), (0, 134.3), (1, 140.5))),
        (26, {"model": "STEADY", "push": 0}, 81.6),
        (26, {"model": "STEADY", "timing": 3 / 26}, 122.3),
    ],
)
def test_granasens_check_jumps(speed, settings, distance):
    assert landed(speed, **settings)["distance"] == pytest.approx(distance, abs=0.5)


def test_the_in_run_the_flight_and_the_landing_of_the_check_jump():
    crouched, standing = (solving.ride_inrun(GRANASEN, Conditions(), 31, torso)[0] for torso in (10, 90))
    assert (crouched["most_load"], standing["edge_speed"]) == pytest.approx((1.64, 22.26), abs=0.02)
    (jumper,) = landed(26, model="STEADY")
    assert (jumper["landed_at"], jumper["highest"], jumper["landing_speed"]) == pytest.approx(
        (4.97, 5.9, 31.8), abs=0.06
    )
    many = landed(np.linspace(25, 27.5, 100), model="STEADY")
    heights = np.interp((124, 140, 146, 150), many["distance"], many["landing_height"])
    assert heights == pytest.approx((1.0, 2.0, 2.6, 3.4), abs=0.1)


@pytest.mark.parametrize("row", official("score_rows"))
def test_official_scores(row):
    given = (
        row[name] for name in ("K", "distance", "marks", "wind", "head_factor", "gate_points", "tail_ratio")
    )
    score = scoring.score_from_measurements(*given)
    for name in ("distance_points", "style_points", "wind_points", "total"):
        assert getattr(score, name) == row[name]


def test_gate_points_follow_the_in_runs_length_and_a_coach_must_earn_them():
    c, (short, long) = GRANASEN.certificate, landed([25, 26])
    assert scoring.score(c, short, 21, 13).gate_points == pytest.approx(-26.6, abs=0.5)
    assert (scoring.score(c, short, 12, 13).gate_points, scoring.score(c, long, 12, 13).gate_points) == (
        0,
        3.4,
    )


@pytest.mark.skipif(not benchmark.HILLS.exists(), reason="the shared hills.json is absent")
def test_the_shipped_model_is_the_fitted_one_and_beats_the_steady_model_on_unseen_hills():
    hills = benchmark.official_hills()
    assert benchmark.fit(hills) == pytest.approx(aerodynamics.FITTED, abs=0.03)
    unseen = np.abs(benchmark.left_out_errors(hills))
    steady = np.abs([benchmark.errors_on(hill, aerodynamics.FITTED, "STEADY")[0] for hill in hills])
    assert unseen.mean() < 0.036 < steady.mean()
    assert unseen.max() < 0.08 < steady.max()


@pytest.mark.parametrize("name", [*PRESETS, 40, 120, 260])
def test_more_speed_more_head_wind_and_a_better_take_off_all_go_further(name):
    profile = Profile(c := PRESETS[name][1] if name in PRESETS else designed(name))
    outcome = Outcome.of(profile, JumpSettings())
    speed = outcome.jumper["edge_speed"]
    assert c.w <= outcome.jumper["distance"] < c.HS
    assert (outcome.jumper["landing"], 16.5 < np.median(outcome.score.marks) < 19.5) == (
        Landing.TELEMARK,
        True,
    )
    assert (np.diff(solving.distances_by_gate(profile, JumpSettings())) > 0).all()
    assert (np.diff([landed(speed, profile, wind=wind)["distance"][0] for wind in range(-3, 4)]) > 0).all()
    by_timing = landed([speed] * 13, profile, np.linspace(-0.3, 0.3, 13))["distance"]
    assert (np.diff(by_timing[:7]) > 0).all()
    assert (np.diff(by_timing[6:]) < 0).all()


def test_the_best_flight_is_at_eleven_degrees_and_a_dive_ends_in_a_fall():
    torsos = range(0, 30)
    assert torsos[np.argmax([landed(25.5, torso=each)["distance"][0] for each in torsos])] == 11
    assert [
        landed(speed, **more)["landing"][0] for speed, more in ((25.5, {"torso": -20}), (26.6, {}), (28, {}))
    ] == [Landing.FALL, Landing.TWO_FOOTED, Landing.FALL]


def test_a_sweep_finds_the_danger_at_high_gates_in_head_wind():
    _, swept = report.danger_sweep(Profile(PRESETS["willingen_hs145"][1]), JumpSettings())
    falls = (swept["landing"] == Landing.FALL).any(axis=2)
    assert (swept.size, falls[-1, -1], falls[:8, :13].any()) == (10_000, True, False)


@pytest.mark.parametrize(
    "settings", [{}, {"timing": 0.1, "telemark": False}, {"speed": 28.0}, {"model": "STEADY"}]
)
def test_a_traced_jump_is_the_solved_one_and_its_figure_moves_smoothly_above_the_snow(settings):
    outcome = Outcome.of(GRANASEN, chosen := JumpSettings(**settings))
    states = solving.trace(GRANASEN, chosen, outcome.gate, 1 / 60)
    assert states[-1]["distance"] == pytest.approx(outcome.jumper["distance"], abs=0.3)
    assert (states[-1]["phase"], states[-1]["landing"]) == (Phase.STOPPED, outcome.jumper["landing"])
    assert states[-1]["x"] < GRANASEN.x[-1] - 2
    model, (poses, joints) = figure.jumper(Detail.REDUCED), pose_jumpers(states, Track.of(GRANASEN))
    skin(
        model, figure.SKELETON, poses, places := np.empty((len(states) * len(model.vertices), 3), np.float32)
    )
    _, x, z = places.T
    assert (z - np.where(x < 0, GRANASEN.inrun_height(x), GRANASEN.height(x))).min() > -0.25
    about_feet = joints[..., 1:] - np.column_stack([states["x"], states["z"]])[:, None]
    assert np.abs(np.diff(about_feet, axis=0)).max() < 0.12


def test_the_jumpers_toes_stay_in_the_bindings_and_its_heels_lift_in_flight():
    outcome = Outcome.of(GRANASEN, settings := JumpSettings())
    states = solving.trace(GRANASEN, settings, outcome.gate, 1 / 60)
    bones = bones_from_poses(pose_jumpers(states, Track.of(GRANASEN))[0])
    model = figure.jumper(Detail.REDUCED, with_body=False)
    assert set(model.bones) == {
        figure.LEFT + figure.SHIN,
        figure.LEFT + figure.SKI,
        figure.RIGHT + figure.SHIN,
        figure.RIGHT + figure.SKI,
    }
    for side in (figure.LEFT, figure.RIGHT):
        boot = model.vertices[model.bones == side + figure.SHIN] - figure.SKELETON.heads[side + figure.SHIN]
        toe_and_heel = np.insert(boot[[boot[:, 1].argmax(), boot[:, 2].argmin()]], 3, 1, axis=1)
        on_ski = np.linalg.inv(bones[:, side + figure.SKI]) @ bones[:, side + figure.SHIN] @ toe_and_heel.T
        toes, heels = on_ski[:, :3].transpose(2, 0, 1)
        assert np.abs(toes - figure.TOE).max() < 0.06
        assert heels[[0, -1], 2] == pytest.approx(figure.TOE[2], abs=0.015)
        assert heels[:, 2].max() > 0.1


def test_the_jumpers_skis_run_in_the_tracks_from_the_gate_to_the_table():
    outcome = Outcome.of(GRANASEN, settings := JumpSettings())
    states = solving.trace(GRANASEN, settings, outcome.gate, 1 / 60)
    bones = bones_from_poses(pose_jumpers(states[states["x"] < 0], Track.of(GRANASEN))[0])
    skis = bones[:, [figure.LEFT + figure.SKI, figure.RIGHT + figure.SKI], 0, 3]
    assert len(skis) > 200
    assert np.abs(skis - (-TRACK_GAUGE / 2, TRACK_GAUGE / 2)).max() < 0.005


def contest(path, rate=90, **stance):
    course = Course(
        "Hill", GRANASEN.certificate, [], [10.0, 20.0, 30.0], 1.0, Conditions(), StanceSettings(**stance)
    )

    def make(arena, rules, _start):
        return JumpContest(arena, [], rules, course, recorder=Recorder(path), **FACTS)

    return Pilot(arena_of(), rate=rate, make=make, mode="SKI_JUMP")


def jump_by_body(pilot, push_at, chest=False):
    """Crouch, rise 5 cm by `push_at`, lean again, and stand to land with the arms out."""
    jumper = pilot.flight.jumpers[0]

    def pose(time):
        rise = np.clip((time - push_at + 0.1) * 0.5, 0, 0.3)
        is_flying = time > push_at + 0.6 and jumper["time"] - jumper["took_off_at"] < 4
        is_landing = time > push_at + 0.6 and not is_flying
        ahead, down = (0.48, 0.178) if is_flying else (0, 0) if is_landing else (0.3, 0.4 - rise)
        pilot.tracker.poses[HEAD, :3] = (0, 0, 1.6) if chest else (0, ahead, 1.6 - down)
        hands = arms(reach=0.7 if is_landing else 0.2) + (0, ahead, 0, 0, 0, 0, 0)
        if chest:
            hands[0, 3:] = quaternion(pitch=-40 * (not is_landing) + 167 * rise * (time < push_at + 0.6))
        return hands

    pilot.fly(push_at + 9, pose)
    return jumper


@pytest.mark.parametrize("rate", [45, 72, 90, 144])
def test_the_take_off_is_timed_between_frames_to_five_milliseconds(tmp_path, rate):
    def moment(push_at):
        pilot = contest(tmp_path / "a.flight", rate)
        jumper = jump_by_body(pilot, push_at)
        return pilot.time - jumper["time"] + jumper["pushed_at"] - pilot.tracker.step_fraction / 90

    pushes = np.array([6.4, 6.403, 6.408, 6.417])
    found = np.array([moment(each) for each in pushes])
    assert np.abs(found - pushes).max() < 0.005, found - pushes


@pytest.mark.parametrize("chest", [False, True])
def test_a_jump_by_body_lands_a_telemark_and_a_late_one_is_shorter(tmp_path, chest):
    stance = {"torso_from": "CHEST"} if chest else {}
    trial = jump_by_body(contest(tmp_path / "a.flight", **stance), 6.4, chest)
    assert -0.6 < trial["timing"] < 0.3
    good, late = (contest(tmp_path / f"{name}.flight", **stance) for name in "bc")
    first, second = (
        jump_by_body(pilot, 6.4 - trial["timing"] + extra, chest)
        for pilot, extra in ((good, 0), (late, 0.12))
    )
    assert (first["timing"], first["landing"]) == (pytest.approx(0, abs=0.02), Landing.TELEMARK)
    assert 100 < first["distance"] > second["distance"] + 10
    assert good.flight.score.total > late.flight.score.total
    assert good.player["pitch"] == good.player["tilt"] == 0


def test_a_jump_by_buttons_alone_is_recorded_and_the_next_press_starts_again(tmp_path):
    pilot = contest(tmp_path / "a.flight")
    jumper = pilot.flight.jumpers[0]

    def press_when(condition):
        while not condition():
            pilot.fly(
                1 / 90,
                stick=(0, -0.5 * (jumper["wanted_torso"] > 11 and jumper["phase"] == Phase.FLIGHT), 0, 0, 0),
            )
        pilot.fly(0.05, stick=(0, 0, 1, 0, 0))

    press_when(lambda: pilot.time > 1)
    press_when(lambda: jumper["to_go"] < 0.31 * jumper["speed"])
    press_when(lambda: jumper["x"] > 90 and jumper["z"] - GRANASEN.height(jumper["x"]) < 1.3)
    track = pilot.fly(8)
    assert (jumper["landing"], jumper["distance"] > 110) == (Landing.TELEMARK, True)
    assert np.abs(np.diff(track["place"], 2, axis=0)).max() < BODY_RADIUS / 3, "the view bounced"
    press_when(lambda: True)
    assert (jumper["phase"], pilot.flight.score) == (Phase.GATE, None)
    flight = flight_file.read(pilot.flight.finish(""))
    assert (
        flight.noted("jump")[0].details["score"]["distance"]
        == np.floor(2 * flight.jumper["distance"].max()) / 2
    )
    assert Course.from_dict(flight.facts["course"]) == pilot.flight.course


def test_high_scores_last_and_a_file_that_cannot_be_read_is_left_alone(tmp_path):
    path, key = tmp_path / "scores.json", scores.hill_key(GRANASEN.certificate, "TUNNEL", False)
    path.write_bytes((Path(__file__).parents[2] / "stored" / "scores-version-1.json").read_bytes())
    for points in range(12):
        scores.add(path, key, {"points": 100.0 + points, "distance": 120.0, "date": ""})
    assert [each["points"] for each in scores.best(path, key)] == [131.5, *range(111, 102, -1)]
    assert key != scores.hill_key(replace(GRANASEN.certificate, e1=90.0), "TUNNEL", False)
    for text, message in (("{", "cannot be read"), ('{"version": 2}', "newer")):
        path.write_text(text)
        with pytest.raises(RidgeliftError, match=message):
            scores.add(path, key, {"points": 1, "distance": 1})
        assert path.read_text() == text


def test_the_commands(tmp_path, capsys):
    assert main(["hill", "granasen_hs140", "-o", str(tmp_path / "hill.ply")]) == 0
    vertices, faces = read_ply(tmp_path / "hill.ply")[:2]
    places = np.column_stack([vertices[axis] for axis in "xyz"])
    for point in ((0, 0, 0), (0, 0, -3), (107.1, 0, -61.26)):
        assert np.linalg.norm(places - point, axis=1).min() < 0.01
    a, b, c = places[faces].swapaxes(0, 1)
    assert (np.cross(b - a, c - a)[:, 2] > 0).all()
    capsys.readouterr()
    words = ["jump", "granasen_hs140", "--json", "--model", "steady", "--report", str(tmp_path / "a.html")]
    assert main([*words, "--speed", "26", "--wind", "-1"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["distance"], facts["speed"]) == pytest.approx((127.8, 26), abs=0.3)
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count("<svg") == 3
    for more, message in (
        (["--gate", "99"], "no gate 99"),
        (["--gate", "3", "--speed", "25"], "only one of"),
    ):
        assert main(words + more) == 1
        assert message in capsys.readouterr().err
