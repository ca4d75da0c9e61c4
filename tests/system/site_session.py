"""Runs in a Blender with a window: a site follows drags, sculpting, paint, deleting and undo by itself."""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2]))
from driving import click, frames, module, press, run, send, until, view

from tests.blender.rigging import select
from tests.blender.site import sites
from tests.blender.site.sites import assert_same, geometry, named, points_of

following = module("addon.site.following")


def settled():
    yield from frames(3)
    yield from until(lambda: not bpy.app.timers.is_registered(following._on_timer))


def push(*targets):
    select(*targets)
    with bpy.context.temp_override(**view()):
        bpy.ops.ed.undo_push(message="Select")


def typed(*keys):
    """A digit is a key of the number pad, which a transform reads by its character."""
    for key in keys:
        if key.isdigit():
            send(f"NUMPAD_{key}", "PRESS", unicode=key)
            send(f"NUMPAD_{key}", "RELEASE")
            yield
        else:
            yield from press(key)


def middle_of_piste():
    return points_of(named("Run Piste"))[:, 0].mean()


def session():
    yield from press("ESC")
    with bpy.context.temp_override(**view()):
        bpy.data.batch_remove(list(bpy.data.objects))
        terrain = sites.hillside(1500)
        bpy.ops.ridgelift.dress_terrain(**sites.LOOK | {"trees": 300})
        sites.add("piste", "Run", (0, -500), (0, 300))
        sites.add("lift", "Chair", (300, -500), (300, 500))
        sites.add_hill(-400, 200, "HS40")
    for target in bpy.data.objects:
        if target.type == "MESH" and target.modifiers and target != terrain:
            target.display_type = "BOUNDS"  # The renderer is software, and plants have millions of triangles.
    space = view()["area"].spaces.active
    space.shading.type, space.show_region_ui = "WIREFRAME", True
    yield from frames(2)
    next(each for each in view()["area"].regions if each.type == "UI").active_panel_category = "Ridgelift"
    push(named("Run"))
    yield from settled()
    states = [geometry()]

    yield from typed("G", "X", "9", "0")
    yield from frames(10)
    assert abs(middle_of_piste()) < 1, "it was rebuilt during the drag"
    yield from typed("RET")
    yield from settled()
    assert abs(middle_of_piste() - 90) < 1
    states.append(geometry())

    for name, keys in (
        ("Run Piste", ("G", "X", "5", "0", "RET")),
        ("HS40", ("G", "Y", "9", "9", "RET")),
    ):
        push(named(name))
        states.append(states[-1])
        yield from typed(*keys)
        yield from settled()
        states.append(geometry())
    assert abs(middle_of_piste() - 140) < 1
    assert states[-1]["HS40"][0, 2] > states[0]["HS40"][0, 2] + 10

    push(named("Run Piste"))
    states.append(states[-1])
    yield from typed("DEL")
    yield from settled()
    assert not named("Run").ridgelift_piste.enabled
    states.append(geometry())

    for expected, modifiers in [(each, {}) for each in states[-2::-1]] + [
        (each, {"shift": True}) for each in states[1:]
    ]:
        yield from press("Z", ctrl=True, **modifiers)
        yield from settled()
        assert_same(geometry(), expected, tolerance=0.01)
    assert bpy.context.preferences.edit.use_global_undo

    terrain = named("Hillside")
    push(terrain)
    click(bpy.ops.object.mode_set, mode="SCULPT")
    sites.sculpt(terrain, 300, 500, 30, 100)
    yield from frames(5)
    click(bpy.ops.object.mode_set, mode="OBJECT")
    yield from settled()
    assert geometry()["Chair Lift Cable"][-1, 2] > states[-1]["Chair Lift Cable"][-1, 2] + 20

    with bpy.context.temp_override(**view()):
        bpy.ops.view3d.view_axis(type="TOP")
    space.region_3d.view_location, space.region_3d.view_distance = (0, -300, 0), 900
    space.show_region_ui = False
    click(bpy.ops.ridgelift.paint_cover, mask="FOREST")
    yield from settled()
    trees = len(named("Hillside Trees").data.vertices)
    painting = bpy.context.tool_settings.image_paint
    if not painting.brush:  # Debian's Blender 4.3 comes with none.
        return
    painting.brush.color = painting.brush.secondary_color = (0, 0, 0)
    getattr(painting, "unified_paint_settings", painting.brush).color = (0, 0, 0)
    for kind, value, x in [("MOUSEMOVE", "NOTHING", 150), ("LEFTMOUSE", "PRESS", 150)]:
        send(kind, value, x=x)
        yield
    for x in np.linspace(150, 450, 12).astype(int).tolist():
        send("MOUSEMOVE", "NOTHING", x=x)
        yield
    send("LEFTMOUSE", "RELEASE", x=450)
    yield from until(lambda: len(named("Hillside Trees").data.vertices) < trees)
    assert terrain.mode == "TEXTURE_PAINT"


run(session())
