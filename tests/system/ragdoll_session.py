"""Runs in a Blender with a window: show shapes, edit a bone, preview, keep, undo and cancel."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2]))
from driving import click, frames, module, press, run, until, view

from tests.blender.rigging import character, floor, select

status, overlay, ops = module("addon.runtime.status"), module("addon.ui.ragdoll_overlay"), bpy.ops.ridgelift


def action():
    animation = bpy.data.objects["Hero"].animation_data
    return animation and animation.action and animation.action.name


def session():
    yield from press("ESC")
    view()["area"].spaces.active.show_region_ui = True
    bpy.context.scene.frame_end = 48
    floor()
    select(rig := character(place=(3, 0, 0.5)))
    yield from frames(2)
    next(each for each in view()["area"].regions if each.type == "UI").active_panel_category = "Ridgelift"
    click(bpy.ops.object.posemode_toggle)
    rig.data.bones.active = rig.data.bones["shin.L"]
    click(ops.show_ragdoll)
    volume = overlay.shown.ragdoll_of(rig).volume
    rig.pose.bones["shin.L"].ridgelift_size = 2, 1, 2
    yield from frames(3)
    assert overlay.shown.ragdoll_of(rig).volume > 1.05 * volume
    click(bpy.ops.ed.undo_push, message="Set up")

    assert click(ops.bake_ragdoll) == {"RUNNING_MODAL"}
    yield from press("ESC")
    assert not status.running
    assert not action()

    click(ops.bake_ragdoll, preview=True)
    yield from until(lambda: not status.running)
    assert (action(), bpy.context.mode) == ("Hero Ragdoll", "POSE")
    assert view()["window"].screen.is_animation_playing
    click(ops.keep_ragdoll)
    assert not view()["window"].screen.is_animation_playing
    for _ in range(2):
        yield from press("Z", ctrl=True)
    assert not action()
    yield from press("Z", ctrl=True, shift=True)
    assert action() == "Hero Ragdoll"

    bpy.ops.wm.read_homefile()
    yield
    assert not overlay.shown


run(session())
