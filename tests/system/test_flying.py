"""Flights in a real window, and in a real OpenXR session."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import spectrogram

STORED = Path(__file__).parent.parent / "stored" / "version-1.flight"


@pytest.fixture
def in_headset(run_session):
    return lambda story: run_session("headset_session.py", story, screen="headset", flags=["-noaudio"])


def test_in_a_headset_flapping_climbs_still_arms_glide_banking_turns_and_the_ground_stops(in_headset):
    in_headset("flying")


def test_a_flight_survives_its_menu_lost_hands_saving_deleting_undo_and_loading(in_headset):
    printed = in_headset("faults").stdout
    assert all(f"BOUND {each}" in printed for each in ("REVERB_G2", "COSMOS", "FOCUS"))


def test_a_ski_jump_lands_and_scores_and_a_late_take_off_is_shorter(run_session):
    run_session("ski_jump_session.py", screen="headset", flags=["-noaudio"])


def test_a_runtime_that_dies_loses_nothing(in_headset):
    in_headset("dying")


def test_a_running_session_is_joined_and_handed_back(in_headset):
    in_headset("joining")


def test_in_the_playground_controllers_grab_throw_push_teleport_and_record(run_session):
    run_session("playground_session.py", "in_a_headset", screen="headset", flags=["-noaudio"])


def test_the_playground_with_the_mouse_gives_the_scene_back_and_loses_no_take(run_session, run_blender):
    run_session("playground_session.py", "with_the_mouse")
    script = Path(__file__).with_name("playground_session.py")
    done = run_blender("-b", "yard.blend", "--python-exit-code", "1", "-P", script, "--", "after_quitting")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]


def test_on_the_keyboard_with_a_time_trial_a_replay_and_a_resume(run_session):
    run_session("desktop_session.py")


def test_the_fly_command_fails_only_on_a_new_contact(run_blender, tmp_path):
    run_blender(
        "-b",
        "--python-expr",
        "import bpy\n"
        "bpy.data.objects['Cube'].location = 50, 0, 0\n"
        "bpy.ops.mesh.primitive_plane_add(size=4000)\n"
        "bpy.ops.wm.save_as_mainfile(filepath='clear.blend')\n"
        "bpy.ops.mesh.primitive_cube_add(size=10, location=(0, 35, 27))\n"
        "bpy.context.object.name = 'Tower'\n"
        "script = bpy.data.texts.new('run.py')\n"
        'script.write(\'open("ran", "w")\')\n'
        "script.use_module = True\n"
        "bpy.ops.wm.save_as_mainfile(filepath='blocked.blend')",
    )

    def fly(*words):
        return run_blender("-y", "-c", "ridgelift", "fly", *words)

    done = fly("clear.blend", "--replay", STORED)
    assert (done.returncode, "new contacts: 0" in done.stdout) == (0, True), done.stderr
    done = fly("blocked.blend", "--replay", STORED, "--json", "--report", "report.html")
    assert done.returncode == 1
    assert done.stderr.startswith("ridgelift: blocked.blend: the recorded path now runs into Tower at 0:0")
    (contact,) = json.loads(done.stdout)["new_contacts"]
    assert (contact["object"], contact["place"][1]) == ("Tower", pytest.approx(29.8, abs=0.2))
    assert "Tower" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not (tmp_path / "ran").exists()
    for words, message in (
        (("absent.blend", "--replay", STORED), "absent.blend: there is no such file"),
        (("report.html", "--replay", STORED), "report.html: "),
        (("clear.blend", "--replay", "clear.blend"), "clear.blend: it is damaged, or not a Ridgelift flight"),
    ):
        done = fly(*words)
        assert (done.returncode, done.stderr.count("\n"), message in done.stderr) == (1, 1, True), done.stderr


def test_the_wind_and_the_variometer_reach_a_sound_device(blender, run_blender, tmp_path, monkeypatch):
    if not blender.debian_root:
        pytest.skip("writing the sound to a file needs Debian's OpenAL")
    (tmp_path / "openal.conf").write_text(f"[general]\ndrivers=wave\n[wave]\nfile={tmp_path / 'heard.wav'}\n")
    monkeypatch.setenv("ALSOFT_CONF", str(tmp_path / "openal.conf"))
    done = run_blender("-b", "--python-exit-code", "1", "-P", Path(__file__).with_name("sound_session.py"))
    assert done.returncode == 0, done.stderr
    if blender.name == "trixie":  # It has no `aud`, and must simply stay silent.
        return
    rate, heard = wavfile.read(tmp_path / "heard.wav")
    hertz, _, power = spectrogram(heard[:, 0].astype(float), rate, nperseg=4096)
    beep = np.abs(hertz - 900) < 15  # 600 Hz, raised by half in a climb of 3 m/s
    wind = np.sqrt(power[~beep].sum(axis=0))
    assert wind.max() > 3 * np.median(wind[wind > 0][:8])
    assert power[beep].max() > 5 * power[np.abs(hertz - 1100) < 15].max()
