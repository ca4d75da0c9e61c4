"""Runs in a Blender with a window: the playground, through Monado's controllers or with the mouse."""

import sys
from pathlib import Path

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Matrix, Vector

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2]))
from driving import (
    assert_headset_sees,
    click,
    frames,
    in_next_picture,
    module,
    press,
    run,
    run_modal,
    send,
    until,
    view,
)
from monado import Person

from tests.blender.rigging import character, heads, key, played
from tests.blender.softening import paint

live, ridgelift, scene, objects = module("addon.live"), bpy.ops.ridgelift, bpy.context.scene, bpy.data.objects
AHEAD, DOWNWARD = (0, 0, 0, 1), (-0.2588, 0, 0, 0.9659)


def set_up():
    """The player is at the origin, facing +Y. A crate is on a table at their right hand."""
    while ridgelift.discard_take.poll():  # An earlier story's unsaved file has left it in the shared profile.
        ridgelift.discard_take()
    objects["Cube"].location, objects["Cube"].scale = (0.3, 0.5, 0.45), (0.2, 0.2, 0.45)
    scene.camera.location, scene.camera.rotation_euler = (0, 0, 1.65), (1.4, 0, 0)
    with bpy.context.temp_override(**view()):
        bpy.ops.mesh.primitive_plane_add(size=100)
        bpy.context.object.data.materials.append(snow := bpy.data.materials.new("Snow"))
        snow.diffuse_color = 0.86, 0.86, 0.86, 1
        bpy.ops.mesh.primitive_cube_add(size=0.2, location=(0.3, 0.5, 1))
        crate = bpy.context.object
        crate.name, crate.ridgelift_prop, crate.ridgelift_mass = "Crate", "BOX", 2
        key(character(place=(-0.3, 3, 0)).pose.bones["skull"], "scale", {1: (1, 1, 1), 9: (1, 1, 1)})
    scene.ridgelift.play.walkers, scene.ridgelift.play.force = "STAND", 1500


def state():
    bpy.context.view_layer.update()
    poses = [np.array(bone.matrix).round(5).tolist() for bone in objects["Hero"].pose.bones]
    shown = [
        (each.name, each.data.name, np.array(each.matrix_world).round(5).tolist()) for each in scene.objects
    ]
    return poses, shown, objects["Hero"].animation_data.action, len(objects), len(bpy.data.meshes)


def played_for(seconds):
    last = live.current.playground.steps + 90 * seconds
    yield from until(lambda: live.current.playground.steps > last)


def place_of(name):
    return objects[name].matrix_world.translation.copy()


def skull():
    return objects["Hero"].matrix_world @ objects["Hero"].pose.bones["skull"].head


def hold(person, place, turn=AHEAD):
    """The right hand. The scene's X, Y and Z are OpenXR's X, -Z and Y, and the head is 5 cm lower there."""

    def hands(time):
        x, y, z = place(time) if callable(place) else place
        return [(*AHEAD, -0.3, 1, 0), (*turn, x, z - 0.05, -y)]

    person.hands = hands


def moving(person, start, end, seconds, let_go_at=np.inf):
    """By the playground's clock, since a slow machine drops time, and by the real one within a frame."""
    playground, seen_at = live.current.playground, {}
    first = playground.steps

    def place(time):
        steps = playground.steps
        share = ((steps - first) / 90 + min(time - seen_at.setdefault(steps, time), 0.25)) / seconds
        if share > let_go_at:  # With the pose, or slow frames would end the swing first.
            person.pressed = set()
        return Vector(start).lerp(end, min(share, 1))

    hold(person, place)
    yield from played_for(seconds)


def tap(person, button):
    for pressed in ({button}, set()):
        person.pressed = pressed
        yield from frames(4)


def drawn_over_the_scene():
    """Linear RGBA from the bottom row, of what a session draws. Blender lays it over the shaded scene."""
    _, _, width, height = gpu.state.viewport_get()
    pixels = gpu.state.active_framebuffer_get().read_color(0, 0, width, height, 4, 0, "FLOAT")
    return np.reshape(pixels.to_list(), (height, width, 4))


def see_the_sky_and_a_glove(person):
    hold(person, (0.5, -0.5, 1))
    yield from frames(3)
    empty = yield from in_next_picture(drawn_over_the_scene)
    high, low = (empty[round(len(empty) * fraction), 2] for fraction in (0.95, 0.55))
    assert high[3] == low[3] == 1
    assert high[2] > 2 * high[0]
    assert low[0] > 1.5 * high[0], "the sky is no paler at the horizon"
    hold(person, (0.05, 0.35, 1.5))
    yield from frames(3)
    picture = yield from in_next_picture(drawn_over_the_scene)
    rows, columns = np.nonzero((picture - empty)[: round(0.45 * len(empty)), :, 3] > 0.9)
    assert len(rows) > 0.3 * np.ptp(rows) * np.ptp(columns) > 0.003 * empty[..., 0].size, "no solid hand"


def assert_daylight():
    """The floor has the colour of snow, and is shown nearly white whichever way the player faces."""
    space, region = view()["area"].spaces.active, view()["region"]
    for rotation in ((0, 0, 0), (1, 0, 0), (1, 0, 3)):
        eye = Matrix.LocRotScale((20, 20, 1.7), Euler(rotation), None)
        picture = module("addon.scene.images").snapshot(bpy.context, space, region, eye, 0.1, 100)
        floor = picture[-10, picture.shape[1] // 2]
        assert 230 < floor.min() <= floor.max() < 250, floor


def in_a_headset():
    set_up()
    person, before = Person(), state()
    hold(person, (0.3, 0.5, 1.12))
    ridgelift.fly(mode="PLAYGROUND")
    yield from until(lambda: live.current.playground.hands[1].gesture)
    yield from played_for(0.5)
    assert_near(live.current.playground.hands[1].position, (0.3, 0.5, 1.12), 0.02)
    yield from tap(person, "a")

    person.pressed = {"trigger"}
    yield from until(lambda: live.current.playground.hands[1].grip)
    yield from moving(person, (0.3, 0.5, 1.12), (0.6, -0.6, 1.5), 1)
    yield from played_for(0.5)
    assert_near(place_of("Crate"), (0.6, -0.6, 1.38), 0.03)
    yield from moving(person, (0.6, -0.6, 1.5), (0.6, 1.8, 1.8), 0.9, let_go_at=0.85)
    yield from played_for(1.6)
    assert place_of("Crate").y > 1.9, place_of("Crate")
    assert place_of("Crate").z < 0.2

    hold(person, (-0.3, 0.3, 1.2))
    yield from played_for(0.3)
    assert skull().z > 1.4
    yield from tap(person, "grip")
    yield from played_for(1.5)
    assert (skull().y > 4, skull().z < 0.6) == (True, True), skull()

    hold(person, (-0.3, 0.3, 1.2), DOWNWARD)
    person.stick = 0, 1
    yield from until(lambda: live.current.player.teleport_target)
    yield from frames(3)
    person.stick = 0, 0
    yield from frames(6)
    assert_near(bpy.context.window_manager.xr_session_state.viewer_pose_location, (-0.3, 2.38, 1.65), 0.05)
    yield from see_the_sky_and_a_glove(person)
    assert_daylight()

    shading = view()["area"].spaces.active.shading
    shading.light = "MATCAP"  # The studio light is put back even so.
    ridgelift.end_flight()
    shading.light = "STUDIO"
    assert (shading.studio_light, shading.color_type) == ("Default", "MATERIAL")
    assert not any(each.is_user_defined for each in bpy.context.preferences.studio_lights)
    assert not ridgelift.bake_take.poll()
    crate, head = (
        played(lambda: place_of("Crate"), range(1, 150, 3)),
        heads(objects["Hero"], range(1, 250, 3), ["skull"]),
    )
    assert (crate[:, 2].max() > 1.3, crate[-1, 2] < 0.2, head[0, 0, 2] > 1.4, head[..., 2].min() < 0.6) == (
        True,
    ) * 4
    assert (len(objects), before[2].use_fake_user) == (before[3], True)

    yield from frames(5)
    scene.frame_set(1)
    scene.ridgelift.play.tabletop, before = True, state()
    ridgelift.fly(mode="PLAYGROUND")
    yield from played_for(0.5)
    assert bpy.context.window_manager.xr_session_state.navigation_scale > 9
    yield from assert_headset_sees(0.1 * live.current.player.scale, 2000 * live.current.player.scale)
    assert {each.kind for each in live.current.playground.toys} == {"RAMP", "RUBBLE", "CANNON"}
    ridgelift.end_flight()
    assert state() == before
    if bpy.app.version >= (5, 0):  # It is slow, and little of it depends on Blender's version.
        yield from frames(5)
        yield from poke_soft_things(person)


def shape_of(name):
    """The world positions of an object's vertices, as they are shown."""
    shown = objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown.matrix_world @ each.co for each in shown.data.vertices])


def set_up_soft_things():
    """A jelly is on a table ahead, between a flag and a net. Beyond, a keyed paddle sweeps a crate along."""
    scene.ridgelift.play.tabletop = False
    bpy.data.batch_remove([objects["Crate"], objects["Hero"], *objects["Hero"].children])
    objects["Cube"].location, objects["Cube"].scale = (0, 1.3, 0.5), (0.3, 0.7, 0.5)
    with bpy.context.temp_override(**view()):
        bpy.ops.mesh.primitive_cube_add(size=0.3, location=(0, 0.9, 1.15))
        bpy.context.object.name, bpy.context.object.ridgelift_soft_kind = "Jelly", "JELLY"
        bpy.ops.mesh.primitive_cube_add(size=0.3, location=(1.5, 5, 0.15))
        bpy.context.object.name, bpy.context.object.ridgelift_prop = "Crate", "BOX"
        for name, kind, x in ("Flag", "CLOTH", -0.75), ("Net", "ROPE", 0.75):
            bpy.ops.mesh.primitive_grid_add(
                x_subdivisions=4, y_subdivisions=4, size=0.8, location=(x, 1, 1.5), rotation=(np.pi / 2, 0, 0)
            )
            bpy.context.object.name, bpy.context.object.ridgelift_soft_kind = name, kind
            paint(bpy.context.object, "Pin", lambda co: co.y > 0.39)
        bpy.ops.mesh.primitive_cube_add(size=1)
        bpy.context.object.name = "Paddle"
    key(objects["Paddle"], "location", {1: (0.7, 5, 0.5), 1000: (20.7, 5, 0.5)})
    scene.frame_end = 1000
    scene.frame_set(1)


def pull(person, name, near, end):
    start = shape_of(name)[np.linalg.norm(shape_of(name) - near, axis=1).argmin()]
    hold(person, start + (0, -0.25, 0))
    yield from played_for(0.2)
    yield from moving(person, start + (0, -0.25, 0), start + (0, -0.04, 0), 0.3)
    person.pressed = {"trigger"}
    yield from until(lambda: live.current.playground.hands[1].grip)
    yield from moving(person, start + (0, -0.04, 0), end, 0.5)
    yield from played_for(0.2)
    assert shape_of(name)[:, 1].min() < end[1] + 0.1, f"the {name} stayed behind"
    person.pressed = set()
    yield from until(lambda: not live.current.playground.hands[1].grip)


def poke_soft_things(person):
    set_up_soft_things()
    hold(person, (0, 0.9, 1.45))
    ridgelift.fly(mode="PLAYGROUND")
    yield from until(lambda: live.current.playground.hands[1].gesture)
    yield from tap(person, "a")
    yield from moving(person, (0, 0.9, 1.45), (0, 0.9, 1.26), 0.6)
    yield from played_for(0.2)
    x, y, z = shape_of("Jelly").T
    assert z[(np.hypot(x, y - 0.9) < 0.07) & (z > 1.1)].min() < z.max() - 0.03, "no dent"
    assert_near(place_of("Crate"), place_of("Paddle") + Vector((0.65, 0, -0.35)), 0.05)
    assert place_of("Crate").x > 1.6
    yield from moving(person, (0, 0.9, 1.26), (0, 0.9, 1.6), 0.4)
    hold(person, (0, 0.1, 1.15))
    yield from played_for(0.3)
    yield from tap(person, "trigger")
    yield from played_for(0.5)
    assert shape_of("Jelly")[:, 1].mean() > 0.95, "the shot did not push it"
    for name, start, end in (
        ("Flag", (-0.5, 1, 1.4), (-0.5, 0.6, 1.7)),
        ("Net", (0.55, 1, 1.3), (0.55, 0.7, 1.5)),
    ):
        yield from pull(person, name, start, end)
    last = scene.frame_current
    ridgelift.end_flight()
    assert scene.frame_current == 1
    scene.frame_set(last - 1)  # The take is in step with the scene.
    assert_near(place_of("Crate"), place_of("Paddle") + Vector((0.65, 0, -0.35)), 0.05)
    assert played(lambda: shape_of("Flag")[:, 1].min(), range(1, last, 3)).min() < 0.7


def assert_near(place, wanted, within):
    assert np.abs(np.subtract(place, wanted)).max() < within, (place, wanted)


def pixel_of(place):
    x, y = location_3d_to_region_2d(view()["region"], view()["area"].spaces.active.region_3d, place)
    return {"x": round(x), "y": round(y)}


def with_the_mouse():
    yield from press("ESC")
    set_up()
    scene.camera.location.y = -1.5
    with bpy.context.temp_override(**view()):
        bpy.ops.mesh.primitive_cube_add(size=0.4, location=(1, 3, 0.2))
        bpy.context.object.name, bpy.context.object.ridgelift_soft_stiffness = "Jelly", 20
        scene.cursor.location = 6, 8, 0
        ridgelift.add_toy(toy="PLATFORM")
    before = state()
    click(ridgelift.fly, mode="PLAYGROUND", device="DESKTOP")
    yield from until(lambda: live.current)
    yield from played_for(0.3)

    send("MOUSEMOVE", "NOTHING", **pixel_of((0.3, 0.5, 1)))
    send("LEFTMOUSE", "PRESS", **pixel_of((0.3, 0.5, 1)))
    yield from until(lambda: live.current.playground.hands[1].grip)
    send("MOUSEMOVE", "NOTHING", **pixel_of((-0.5, 0.5, 1.5)))
    yield from played_for(1)
    assert_near(place_of("Crate"), (-0.5, 0.5, 1.5), 0.2)
    send("LEFTMOUSE", "RELEASE", **pixel_of((-0.5, 0.5, 1.5)))
    send("LEFT_ARROW", "PRESS")
    yield from played_for(1.2)
    send("LEFT_ARROW", "RELEASE")
    assert (place_of("Crate").z < 0.2, place_of("Ball").x < 5.7) == (True, True)

    bpy.ops.wm.save_as_mainfile(filepath=str(Path("during.blend").resolve()), copy=True)
    with bpy.data.libraries.load("during.blend") as (saved, _):
        assert len(saved.objects) == before[3]
    yield from press("R")
    yield from played_for(0.2)
    assert place_of("Crate").z > 0.9
    send("WINDOW_DEACTIVATE", "NOTHING")
    yield from until(lambda: live.current.menu.is_open)
    yield from press("ESC")
    assert not live.current
    assert state() == before

    click(ridgelift.fly, mode="PLAYGROUND", device="DESKTOP")
    yield from until(lambda: live.current)
    yield from played_for(0.2)
    yield from press("M")
    yield from press("LEFTMOUSE", **pixel_of((2, 3, 2)))
    yield from press("F", **pixel_of((1, 3, 0.2)))
    yield from played_for(1.5)
    last = len(live.current.recorder.moments)  # Slow frames make the presses above take longer.
    yield from press("ESC")
    graph = bpy.context.evaluated_depsgraph_get
    slid = played(lambda: objects["Jelly"].evaluated_get(graph()).data.vertices[0].co.y, [1, last])
    assert slid[1] > slid[0] + 0.2
    assert played(lambda: place_of("Banana").y, [last]) > 5
    assert len(objects) == before[3] + 1
    yield from cut_two_takes_short()


def record_a_shot():
    with bpy.context.temp_override(**view()):
        ridgelift.fly(mode="PLAYGROUND", device="DESKTOP")
    yield from press("M")
    yield from press("LEFTMOUSE", **pixel_of((2, 3, 2)))
    yield from played_for(0.5)


def cut_two_takes_short():
    """One ends with opening a file, and one with quitting. `after_quitting` bakes both."""
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("yard.blend").resolve()))
    yield from record_a_shot()
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
    yield from frames(2)
    assert ridgelift.bake_take.poll()
    yield from record_a_shot()
    print("SESSION PASSED", flush=True)
    click(bpy.ops.wm.quit_blender)
    yield from until(lambda: False)


def after_quitting():
    clips = [objects["Jelly"].data, objects["Hero"].animation_data.action]
    for _ in range(2):
        shots = {each for each in objects if each.name.startswith("Banana")}
        ridgelift.bake_take()
        (shot,) = {each for each in objects if each.name.startswith("Banana")} - shots
        assert played(lambda shot=shot: shot.matrix_world.translation.y, [scene.frame_end]) > 0.5
        clips += [objects["Jelly"].data, objects["Hero"].animation_data.action]
    assert len(set(clips) & {*bpy.data.meshes, *bpy.data.actions}) == 6, "a take replaced another"
    assert not ridgelift.bake_take.poll()
    bpy.ops.wm.save_mainfile()
    assert not list(Path("flights").iterdir())


story = sys.argv[-1]
if story == "in_a_headset":
    run_modal(in_a_headset())
elif story == "with_the_mouse":
    bpy.context.preferences.view.use_save_prompt = False
    bpy.context.preferences.use_preferences_save = False
    bpy.context.preferences.filepaths.temporary_directory = str(Path.cwd())  # for quit.blend
    run(with_the_mouse())
else:
    after_quitting()
