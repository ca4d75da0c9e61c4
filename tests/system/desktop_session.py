"""Runs in a Blender with a window and no OpenXR runtime: fly by keyboard, race, review, replay and resume."""

import sys
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driving import click, frames, module, press, run, send, until, view

live, review, status = module("addon.live"), module("addon.ui.flight_review"), module("addon.runtime.status")
ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene


def space():
    return view()["area"].spaces.active


def eye():
    space().region_3d.update()
    return space().region_3d.view_matrix.inverted().translation


def settings():
    seen = space().region_3d
    shown = [each.visible_get() for each in scene.objects]
    places = seen.view_location[:], seen.view_rotation[:], seen.view_distance, seen.view_perspective
    return places, shown, space().lens, space().clip_end, space().show_region_ui, space().shading.type


def flown(seconds):
    last = live.current.flight.steps + 90 * seconds
    yield from until(lambda: live.current.flight.steps > last)


def holding(key, seconds):
    send(key, "PRESS")
    yield from flown(seconds)
    send(key, "RELEASE")


def take_off(**options):
    click(ridgelift.fly, device="DESKTOP", **options)
    yield from until(lambda: live.current)
    yield from frames(3)
    yield from press("RET")


def set_up():
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.ops.mesh.primitive_plane_add(size=4000)
    bpy.ops.mesh.primitive_cube_add(location=(500, 0, 0))
    bpy.context.object.ridgelift.collides = "NEVER"
    scene.camera.location, scene.camera.rotation_euler = (0, 0, 30), (1.4, 0, 0)
    scene.ridgelift.hawks, scene.ridgelift.drones = 2, 1
    for y in (15, 45):
        ridgelift.add_gate()
        bpy.context.object.location = 0, y, 30 - 0.085 * y
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("field.blend").resolve()))
    space().show_region_ui = True
    space().region_3d.view_perspective = "CAMERA"
    yield from frames(3)
    next(each for each in view()["area"].regions if each.type == "UI").active_panel_category = "Ridgelift"


def without_a_headset():
    before = len(bpy.data.objects)
    with bpy.context.temp_override(**view()), suppress(RuntimeError):
        ridgelift.fly(mode="PLAYGROUND")
    assert (live.current, len(bpy.data.objects)) == (None, before), "the playground's toys were left behind"
    before = settings()
    try:
        ridgelift.fly()
    except RuntimeError as error:
        assert "no headset was found" in str(error)
    click(ridgelift.fly, mode="BIRD")
    yield from until(lambda: not status.running)
    assert not live.current
    assert settings() == before
    yield from frames(2)
    yield from press("F")  # The pop-up's "Fly With the Keyboard".
    yield from until(lambda: live.current)
    assert (live.current.in_headset, live.current.flight.rules.mode) == (False, "BIRD")
    yield from press("ESC")
    assert not list(Path().glob("flights/*")), "a flight that never started was saved"


def first_flight():
    before = settings()
    yield from take_off(lighter_view=True)
    assert not bpy.data.objects["Cube"].visible_get()
    body = live.current.flight.bodies[0]
    yield from until(lambda: live.current.flight.trial.best)
    yield from press("V")
    assert (eye() - Vector(body["place"])).length < 0.3
    height = body["place"][2]
    yield from holding("SPACE", 3)
    assert body["place"][2] > height + 2
    yield from press("M")
    yield from holding("D", 0.7)
    assert body["place"][0] > 1
    send("W", "PRESS")
    yield from until(lambda: body["status"])
    send("W", "RELEASE")
    yield from flown(0.2)
    yield from press("ESC")
    assert not live.current
    assert settings() == before


def reviewing():
    flight = review.current.flight
    (marker,) = flight.noted("marker")
    yield from frames(3)  # The sidebar and the route are drawn.
    click(ridgelift.show_moment, seconds=marker.seconds)
    assert (eye() - Vector(marker.details["eye"])).length < 0.01
    ridgelift.show_air()
    scene.ridgelift.wind_speed = 5
    ridgelift.add_thermal()
    yield from frames(3)
    scene.ridgelift.wind_speed = 0
    bpy.data.objects.remove(bpy.data.objects["Thermal"])
    click(ridgelift.check_scene)
    yield from frames(2)
    yield from press("ESC")

    yield from take_off(replay=str(flight.path))
    for _ in until(lambda: live.current.flight.steps > 200):
        playback = live.current.flight
        assert (playback.bodies[0]["place"] == flight.body["place"][flight.row_at(playback.steps)]).all()
        yield
    yield from press("ESC")
    assert review.current.flight is flight

    yield from take_off(resume=str(flight.path), resume_at=marker.seconds)
    assert live.current.flight.start.place == tuple(flight.body["place"][marker.step - 451])
    assert live.current.flight.trial.best == flight.noted("lap")[0].details["seconds"]
    yield from press("ESC")

    yield from take_off()
    yield from until(lambda: live.current.flight.player[0]["gate"])
    yield from flown(0.3)
    ghost = live.current.flight.trial.ghost(live.current.flight.player[0]["lap"])
    assert np.linalg.norm(ghost["place"] - live.current.flight.bodies[0]["place"]) < 1
    yield from frames(2)
    for name, loaded in sys.modules.items():
        for kernel in vars(loaded).values() if "ridgelift.core." in name else ():
            assert not any(getattr(kernel, "_cache_misses", {}).values()), f"{kernel} compiled in Blender"
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.ridgelift")
    yield from frames(3)
    assert not live.current
    assert len(list(Path().glob("flights/*.flight"))) == 3


def ski_jump():
    """Never pushing and never landing is a short jump, with no telemark."""
    ridgelift.add_ski_hill(hill="HS40")
    bpy.context.object.ridgelift_hill.surroundings = bpy.context.object.ridgelift_hill.stands = False
    yield from frames(2)  # The Hill panel is drawn.
    yield from take_off(mode="SKI_JUMP")
    yield from press("SPACE")
    yield from until(lambda: live.current._view.notice)
    jumper = live.current.flight.jumpers[0]
    assert jumper["landing"] and jumper["timing"] == 0.3
    assert live.current.flight.score.distance < 30
    yield from press("R")
    assert not live.current.flight.score
    yield from press("ESC")
    bpy.data.batch_remove([bpy.context.object, *bpy.context.object.children])
    review.chosen("").unlink()
    scene.camera = bpy.data.objects["Camera"]


def session():
    yield from press("ESC")
    yield from set_up()
    yield from without_a_headset()
    yield from ski_jump()
    yield from first_flight()
    yield from reviewing()


run(session())
