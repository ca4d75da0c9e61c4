import sqlite3
from contextlib import closing
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import quote

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.session import sounds
from ridgelift.core.session.recording import clips, flight_file
from ridgelift.core.session.recording.lap_times import TimeTrial
from ridgelift.core.session.recording.playback import Playback
from ridgelift.core.session.recording.recorder import Recorder
from ridgelift.core.session.reports import findings, report
from ridgelift.core.session.reports.inspection import inspect_flight, resimulate
from ridgelift.core.sports.flight.state import Event, Inputs
from tests.flying import PLAIN, Pilot, arena_of, arms, flapping, recorded, wall_at

WALLED = [replace(PLAIN, name="Plain"), replace(wall_at(160), name="<b>Wall & Co</b>")]
GATES = [(0, y, 300 - 0.085 * y, 0, 1, 0, 6) for y in (30, 80, 130)]


def eventful(path):
    """It flaps, banks, changes mode, drops a marker, crashes into the wall, restarts and lands."""
    pilot = recorded(path, WALLED, 12, hawks=3, drones=1)
    pilot.fly(5, flapping)
    pilot.fly(1, arms(20))
    pilot.flight.add_picture(pilot.flight.mark((1, 2, 3), (1, 0, 0, 0)), np.full((6, 8, 3), 9, np.uint8))
    pilot.flight.change_rules(replace(pilot.rules, mode="BIRD", wind_speed=2.0))
    pilot.fly(10, flapping)
    pilot.flight.start_again()
    pilot.fly(14)
    assert pilot.count(Event.CRASH)
    return pilot.flight.finish("it was ended")


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    return flight_file.read(eventful(tmp_path_factory.mktemp("flights") / "é #1? 50%.flight"))


def test_the_inputs_fly_exactly_the_same_path_again(flight):
    assert flight.seconds == pytest.approx(30, abs=0.02)
    assert (resimulate(flight, arena_of(*WALLED)) == flight.body["place"]).all()


def test_a_flight_on_a_network_drive_is_read(flight, monkeypatch):
    def as_on_windows(path):
        return f"file://server{quote(path.as_posix())}"

    monkeypatch.setattr(type(flight.path), "as_uri", as_on_windows)
    assert flight_file.read(flight.path).notes == flight.notes


def test_playback_shows_the_same_path_and_the_same_flock(flight):
    playback, seen = Playback(flight), []
    while not playback.is_over:
        playback.step(np.zeros(1, Inputs.dtype))
        seen.append(playback.bodies["place"].copy())
    assert (np.array(seen)[:, 0] == flight.body["place"]).all()
    assert (np.array(seen)[5::6, 1:] == flight.flock["place"][1:]).all()


def test_only_what_has_come_into_the_path_is_a_new_contact(flight):
    def met(*shapes):
        return [each.name for each in inspect_flight(flight.path, shapes, False)[0].new_contacts]

    assert {note.details["object"] for note in flight.noted("contact")} == {shape.name for shape in WALLED}
    assert met(*WALLED) == met() == []
    assert met(*WALLED, replace(wall_at(20), name="Fence")) == ["Fence", "Fence"]
    assert met(*WALLED, replace(wall_at(-5), name="Behind")) == []
    assert met(replace(PLAIN, name="Raised", vertices=PLAIN.vertices + (0, 0, 0.1))) == ["Raised"]


def test_resuming_starts_five_seconds_before_and_never_in_a_crash(flight):
    (marker,) = flight.noted("marker")
    assert findings.start_before(flight, marker.step).place == tuple(flight.body["place"][marker.step - 451])
    crash = next(note for note in flight.noted("contact") if note.details["crashed"])
    assert np.linalg.norm(findings.start_before(flight, crash.step + 460).velocity) > 5
    restart = flight.noted("restart")[0].step
    assert findings.start_before(flight, restart + 90).place == pytest.approx(flight.start.place, abs=0.3)
    assert (flight.rules_at(marker.step - 1).mode, flight.rules_at(marker.step).mode) == ("HAWK", "BIRD")


def test_the_report_keeps_names_as_text_and_shows_everything(flight):
    class Reader(HTMLParser):
        tags, text = [], []

        def handle_starttag(self, tag, attributes):
            self.tags.append(tag)

        def handle_data(self, data):
            self.text.append(data)

    Reader().feed(
        report.page(flight, inspect_flight(flight.path, WALLED, True)[0], lambda pixels: pixels.tobytes()[:9])
    )
    assert {"<b>Wall & Co</b>", "crash", "touch", "é #1? 50%"} <= set(Reader.text)
    assert (Reader.tags.count("img"), Reader.tags.count("image")) == (1, 1)
    assert Reader.tags.count("polyline") == 2 * len(findings.legs(flight)) >= 6


def test_late_frames_are_gathered_into_stretches(tmp_path):
    pilot = recorded(tmp_path / "a.flight")
    for number, seconds in enumerate([0.011] * 90 + [0.05, 0.011, 0.03] + [0.012] * 200 + [0.02]):
        pilot.fly(1 / 90)
        pilot.flight.time_frame(seconds, number / 1e5)
    first, second = findings.slow_stretches(flight_file.read(pilot.flight.finish("")))
    assert (first.first_step, first.last_step, first.late_frames, second.late_frames) == (90, 93, 2, 1)
    assert (first.worst_seconds, first.own_seconds) == pytest.approx((0.05, 0.0009))


def test_a_lap_is_timed_between_steps_and_leaves_a_best_time_and_a_ghost(tmp_path):
    def lap(name, pose=None, **rules):
        pilot = recorded(tmp_path / f"{name}.flight", gates=GATES, **rules)
        best, track = pilot.flight.trial.best, pilot.fly(15, pose)
        pilot.flight.finish("")
        return best, pilot, track

    (tmp_path / "junk.flight").write_text("not a flight")
    best, first, track = lap("first")
    crossings = np.interp([30, 130], track["place"][:, 1], np.arange(len(track)) / 90)
    assert (best, first.count(Event.GATE)) == (None, 3)
    assert first.player["lap"] == pytest.approx(np.diff(crossings)[0], abs=1e-6)

    best, faster, _ = lap("faster", arms(pitch=-8))
    assert best == first.player["lap"] > faster.player["lap"] == faster.flight.trial.best
    trial = TimeTrial([tmp_path])
    trial.choose(np.array(GATES, float), np.empty((0, 6)), faster.rules)
    assert trial.best == faster.player["lap"]
    for seconds, y in ((0, 30), (trial.best, 130)):
        assert trial.ghost(seconds)["place"][0, 1] == pytest.approx(y, abs=0.3)
    assert lap("scaled", speed_scale=2.0)[0] is None
    assert not lap("wide", arms(10))[1].count(Event.FINISH)


def test_a_flight_that_is_never_finished_keeps_all_but_its_last_second(tmp_path):
    pilot = recorded(tmp_path / "cut.flight")
    for _ in range(35):
        pilot.fly(0.1)
        pilot.flight.save_if_due()
    pilot.flight.recorder._writer.shutdown()
    assert flight_file.read(tmp_path / "cut.flight").seconds == pytest.approx(3, abs=0.11)


def test_a_folder_that_cannot_be_written_sends_the_flight_to_the_spare(tmp_path):
    (tmp_path / "file").touch()
    pilot = recorded(Recorder(tmp_path / "file" / "a.flight", tmp_path / "spare" / "a.flight"))
    pilot.fly(2)
    assert flight_file.read(pilot.flight.finish("")).path == tmp_path / "spare" / "a.flight"
    pilot = recorded(tmp_path / "file" / "b.flight")
    pilot.fly(1)
    with pytest.raises(RidgeliftError, match=r"b\.flight: the flight could not be saved"):
        pilot.flight.finish("")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a Ridgelift flight"),
        (lambda data: b"text " * 100, "not a Ridgelift flight"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:60] + (2).to_bytes(4) + data[64:], "newer Ridgelift"),
        ("UPDATE arrays SET data = substr(data, 1, 200) WHERE stream = 'body'", "damaged"),
        ("DELETE FROM arrays WHERE stream = 'player'", "damaged"),
        ("DELETE FROM notes", "damaged"),
        ("UPDATE notes SET details = '{}' WHERE kind = 'contact'", "damaged"),
        ("UPDATE notes SET details = json_remove(details, '$.frame_rate')", "damaged"),
        ("UPDATE notes SET details = json_set(details, '$.rules.mass', 'x')", "damaged"),
    ],
)
def test_a_damaged_flight_is_refused_by_name(flight, tmp_path, damage, message):
    path = tmp_path / "bad.flight"
    path.write_bytes(damage(flight.path.read_bytes()) if callable(damage) else flight.path.read_bytes())
    if isinstance(damage, str):
        with closing(sqlite3.connect(path)) as store, store:
            store.execute(damage)
    with pytest.raises(RidgeliftError, match=f"bad.flight: .*{message}"):
        flight_file.read(path)


def test_clips_follow_the_recorded_path_and_look_along_it(flight):
    places, turns = clips.camera_clip(flight.path, 0, 30)
    np.testing.assert_allclose(places, flight.body["place"][::3], atol=1e-5)
    assert Rotation.from_quat(turns[0], scalar_first=True).apply((0, 0, -1)) == pytest.approx(
        (0, 1, 0), abs=1e-4
    )
    places, turns = clips.camera_clip(flight.path, 2, 30)
    looks, moves = Rotation.from_quat(turns, scalar_first=True).apply((0, 0, -1))[1:], np.diff(places, axis=0)
    assert np.median((looks * moves).sum(axis=1) / np.linalg.norm(moves, axis=1)) > 0.95
    with pytest.raises(RidgeliftError, match="3 AI hawks, so none is number 4"):
        clips.hawk_clip(flight.path, 4, 30)


def test_sounds_do_not_clip_and_loops_do_not_click():
    made = sounds.synthesise()
    assert all(0.3 < np.abs(samples).max() <= 1 for samples in made.values())
    for name in sounds.loop_levels(0, 0):
        assert abs(made[name][0] - made[name][-1]) <= np.abs(np.diff(made[name])).max()
    sinking, weak, strong = (sounds.loop_levels(10, climb)["variometer"] for climb in (-1, 1, 4))
    assert sinking[0] == 0 < weak[0]
    assert weak[1] < strong[1]


def test_pausing_changes_nothing_but_where_the_wings_are_drawn():
    paused, plain = Pilot(arena_of(PLAIN), mode="BIRD"), Pilot(arena_of(PLAIN), mode="BIRD")
    paused.fly(0.5), plain.fly(0.5)
    inputs = paused.tracker.latest_inputs().copy()
    inputs["hands"][..., 2] += 0.4
    paused.flight.pose(inputs)
    assert paused.player["wings"][0, 0, 2] > 0
    assert (paused.fly(1, flapping) == plain.fly(1, flapping)).all()
