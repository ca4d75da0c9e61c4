"""Runs in a Blender with a real OpenXR session, whose controllers are moved through Monado's socket."""

import math
import os
import shutil
import signal
import sys
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driving import assert_headset_sees, frames, module, run_modal, until, view
from headset import eye, flown, live, state, tap
from monado import Person, another_application, arms, flapping

review = module("addon.ui.flight_review")
ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene
CAMERA, HEADING = Vector((300, -200, 150)), math.radians(50)


def heading():
    ahead = state().viewer_pose_rotation @ Vector((0, 0, -1))
    return math.atan2(-ahead.x, ahead.y)


def settings():
    owners = bpy.context.window_manager.xr_session_settings, view()["area"].spaces.active.shading
    return [
        (name, value[:] if hasattr(value, "copy") and hasattr(value, "__len__") else value)
        for owner in owners
        for name, kind in owner.bl_rna.properties.items()
        if kind.type in ("FLOAT", "BOOLEAN", "ENUM")
        for value in [getattr(owner, name)]
    ]


def set_up(units=1):
    scene.unit_settings.scale_length = 1 / units
    scene.camera.location, scene.camera.rotation_euler = CAMERA * units, (1.2, 0, HEADING)
    bpy.ops.mesh.primitive_plane_add(size=8000 * units)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("valley.blend").resolve()))
    view()["area"].spaces.active.overlay.show_overlays = False
    return Person()


def take_off(person, **options):
    person.hands = lambda _: arms(reach=0.15)
    ridgelift.fly(**options)
    yield from until(lambda: live.current.tracker.sees_head)
    yield from frames(4)
    assert live.current.is_waiting
    assert (
        eye() - bpy.context.scene.camera.location * bpy.context.scene.unit_settings.scale_length
    ).length < 0.01
    assert abs(heading() - HEADING) < 0.01
    person.hands = lambda _: arms()
    yield from until(lambda: not live.current.is_waiting)


def fly_by_hand(person):
    glide = yield from flown(3)
    assert (np.diff(glide[:, 2]) <= 0).all()
    assert 2 < glide[0, 2] - glide[-1, 2] < 10
    assert np.dot(glide[-1] - glide[0], (-math.sin(HEADING), math.cos(HEADING), 0)) > 20

    person.hands = flapping
    yield from flown(2.5)
    climb = yield from flown(3)
    assert climb[-1, 2] > climb[0, 2] + 2, climb[:, 2]

    for lean in (30, -30):
        person.move_hands(arms(lean))
        yield from flown(1.5)  # A bird takes over a second to roll from one turn into the other.
        before = heading()
        turn = yield from flown(2.5)
        turned = math.remainder(before - heading(), 2 * math.pi) * np.sign(lean)
        assert 0.2 < turned < 2.2, (turned, lean, len(turn), live.current.flight.rules.mode)
        first, last = turn[2] - turn[0], turn[-1] - turn[-3]
        assert np.cross(last, first)[2] * lean > 0
        assert abs((state().viewer_pose_rotation @ Vector((1, 0, 0))).z) < 1e-4, "the horizon tilted"


def meet_the_ground(person):
    person.hands, lowest, flight = lambda _: arms(reach=0.1), math.inf, live.current.flight
    for _ in until(lambda: flight.bodies[0]["status"]):
        lowest = min(lowest, eye().z)
        yield
    lowest = min(lowest, (yield from flown(0.6))[:, 2].min())
    assert 0.2 < lowest < 0.3, lowest


def flying():
    """Both modes, beside Blender's VR add-on, in metres and then in centimetres."""
    addon_utils.enable("viewport_vr_preview", default_set=True)
    for mode, units in (("HAWK", 1), ("BIRD", 100)):
        if mode == "HAWK":
            person = set_up()
        else:
            scene.unit_settings.scale_length, scene.camera.location = 1 / units, CAMERA * units
            bpy.data.objects["Plane"].scale *= units
        scene.camera.location.z = (40 if mode == "HAWK" else 60) * units
        before = settings()
        yield from take_off(person, mode=mode)
        yield from fly_by_hand(person)
        yield from meet_the_ground(person)
        ridgelift.end_flight()
        yield from until(lambda: not state())
        assert settings() == before
        shown = review.current
        assert shown.flight.path.parent == Path("flights").resolve()
        assert [note.details["object"] for note in shown.contacts][:1] == ["Plane"]
        assert 0 < np.median(shown.flight.frames["own_seconds"]) < np.median(shown.flight.frames["seconds"])
    yield from look_in_other_units()


def look_in_other_units():
    """Blender clamps the viewer's scale to the clipping range, which both of these lie outside."""
    scene = bpy.context.scene
    for metres in (100, 1e-4):
        scene.unit_settings.scale_length = metres
        scene.camera.location = CAMERA / metres
        bpy.data.objects["Plane"].scale = [0.01 / metres] * 3
        bpy.data.objects["Cube"].hide_set(True)
        ridgelift.fly()
        yield from until(lambda: live.current.tracker.sees_head)
        yield from assert_headset_sees(0.1, 5000)
        ridgelift.end_flight()
        yield from until(lambda: not state())


def use_the_menu(person):
    yield from tap(person, "b")
    steps, place = live.current.flight.steps, eye()
    for _ in range(3):
        for person.stick in ((0, -1), (0, 0)):
            yield from frames(3)
    yield from tap(person, "trigger")
    assert live.current.flight.rules.mode == "BIRD"
    yield from tap(person, "trigger")
    assert (live.current.flight.rules.mode, live.current.flight.steps) == ("HAWK", steps)
    assert (eye() - place).length < 0.01
    yield from tap(person, "b")


def lose_a_controller(person):
    def trembling(seconds):
        person.head = (0, 0.01 * math.sin(5 * seconds), 0, 1, 0, 1.6, 0)
        return arms(25 + math.sin(5 * seconds))

    person.hands, person.awake = trembling, (False, True)
    yield from until(lambda: not live.current.tracker.latest_inputs()["tracked"].all())
    yield from flown(1.5)
    assert abs(live.current.flight.bodies[0]["controls"][0]) < 0.02

    person.awake = False, False  # This is all that Blender shows of the runtime's menu.
    yield from until(lambda: not live.current.tracker.latest_inputs()["tracked"].any())
    yield from frames(2)
    yield from assert_paused()
    person.hands, person.head, person.awake = lambda _: arms(), (0, 0, 0, 1, 0, 1.6, 0), (True, True)
    yield from resume(person)


def assert_paused():
    steps = live.current.flight.steps
    yield from frames(5)
    assert live.current.menu.is_open
    assert live.current.flight.steps == steps


def resume(person):
    yield from assert_paused()
    yield from tap(person, "trigger")
    yield from flown(0.1)


def take_the_headset_off(person):
    with another_application(bpy.app.binary_path):
        yield from until(lambda: live.current.menu.is_open)
        yield from assert_paused()
        assert not live.current.device.is_shown
    yield from until(lambda: live.current.device.is_shown)
    yield from resume(person)


def plant_a_wood():
    """It lies behind the flight, since each triangle in view slows the frames."""
    bpy.ops.mesh.primitive_grid_add(size=300, location=(1000, -900, 1))
    ridgelift.dress_terrain(trees=600, budget=4000, undergrowth=False, sky=False, base=False, camera=False)
    view()["area"].spaces.active.shading.type = "SOLID"


def stand_ins():
    return sorted(each.name for each in bpy.data.objects if each.name.startswith("Grid Trees "))


def shows_own_trees():
    return module("addon.runtime.compat").modifier_input(
        bpy.data.objects["Grid Trees"].modifiers[0], "Show in Viewport"
    )


def assert_detail_follows():
    """Its changes are not taken for the user's edits, each of which has the colliders read again."""
    yield from until(lambda: not live.current._watch.is_busy)
    viewer = bpy.data.objects["Grid Trees Viewer"]
    start = viewer.location.copy()
    for _ in until(lambda: (viewer.location - start).length > 5):
        assert not live.current._watch.is_busy
        yield
    assert (viewer.location - eye()).length < 10
    assert (stand_ins().count("Grid Trees Near"), shows_own_trees()) == (1, False)
    assert not any(name.endswith(".001") for name in stand_ins())


def edit_the_scene():
    def height():
        return live.current.flight.player[0]["height"]

    with bpy.context.temp_override(**view()):
        bpy.ops.ed.undo_push(message="With the ground")
        bpy.data.objects.remove(bpy.data.objects["Plane"])
        bpy.ops.ed.undo_push(message="Without it")
    yield from until(lambda: height() < 0)
    with bpy.context.temp_override(**view()):
        bpy.ops.ed.undo()
    yield from until(lambda: height() > 0)
    yield from assert_detail_follows()

    ground = bpy.data.objects["Plane"]
    for frame, ground.location.z in ((10, -200), (1, 0)):
        ground.keyframe_insert("location", frame=frame)
    yield from until(lambda: height() > eye().z + 150)  # The new keys play, and the ground sinks.
    assert bpy.data.objects["Plane"].matrix_world.translation.z < -100


def joining():
    """A session that Blender's VR add-on has started is borrowed, and handed back working."""
    person = set_up()
    addon_utils.enable("viewport_vr_preview", default_set=True)
    with bpy.context.temp_override(**view()):
        bpy.ops.wm.xr_session_toggle()
    yield from until(lambda: eye().length)
    state().navigation_location = 1, 2, 3
    yield from frames(3)
    before, place = settings(), eye()
    yield from take_off(person)
    person.stick = (1, 0)
    yield from flown(1.5)
    assert heading() < HEADING - 0.3
    assert state().haptic_action_apply(bpy.context, "ridgelift", "buzz", "", 1000, 0, 0.5)
    person.stick = (0, 0)
    ridgelift.end_flight()
    yield from frames(4)
    assert settings() == before
    assert (eye() - place).length < 0.01
    person.stick = (0, 1)
    yield from until(lambda: (eye() - place).length > 0.1)


def faults():
    person = set_up()
    plant_a_wood()
    scene.camera.location.z, before = 400, settings()
    yield from take_off(person)
    yield from tap(person, "a")
    yield from use_the_menu(person)
    yield from lose_a_controller(person)
    yield from take_the_headset_off(person)
    bpy.ops.wm.save_mainfile()
    with bpy.data.libraries.load(shutil.copy(bpy.data.filepath, "saved.blend")) as (saved, _):
        assert "Grid Trees Near" in set(stand_ins()) - set(saved.objects)
    yield from edit_the_scene()
    ridgelift.end_flight()
    yield from until(lambda: not state())
    assert (stand_ins(), shows_own_trees(), bpy.context.scene.frame_current) == ([], True, 1)
    flight = review.current.flight
    assert len(flight.noted("marker")) == 1
    picture = module("core.session.recording.flight_file").read_pictures(flight.path)[1]
    assert picture.std() > 10
    high, low = picture[[10, 250], :, 0].mean(axis=1)
    assert low > high + 30, "the sky does not pale towards the horizon"
    assert np.linalg.norm(flight.body["force"], axis=1).max() < 25

    for extra in ("REVERB_G2", "COSMOS", "FOCUS", "HUAWEI"):
        module("addon.session.preferences").pilot_of(bpy.context).extra_controller = extra
        try:
            ridgelift.fly()
        except RuntimeError as error:
            assert "set Extra Controller to None" in str(error)
        else:
            yield from until(lambda: live.current.tracker.sees_head)
            ridgelift.end_flight()
            print("BOUND", extra)
        yield from until(lambda: not state())
    module("addon.session.preferences").pilot_of(bpy.context).extra_controller = "NONE"
    assert settings() == before

    yield from take_off(person)
    yield from flown(1)
    bpy.app.handlers.load_post.append(bpy.app.handlers.persistent(lambda *_: after_loading(before)))
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
    yield


def after_loading(before):
    """The file was saved in flight, and has just been opened in another."""
    recordings = sorted(Path("flights").glob("*.flight"))
    reason = module("core.session.recording.flight_file").read(recordings[-1]).notes[-1].details["reason"]
    is_whole = not live.current and len(recordings) == 2 and reason == "another file was opened"
    print("SESSION PASSED" if is_whole and settings() == before else (recordings, reason), flush=True)
    os._exit(0)


def dying():
    person, before = set_up(), settings()
    yield from take_off(person)
    yield from flown(2.5)
    print("STEPS", live.current.flight.steps, flush=True)
    os.kill(int(os.environ["MONADO_PID"]), signal.SIGKILL)
    yield from until(lambda: not live.current)
    assert settings() == before
    assert review.current.flight.seconds > 2.5


run_modal(globals()[sys.argv[-1]]())
