"""Runs in a Blender with a window: cancel a soft bake, bake, undo, redo, and delete a body mid-bake."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2]))
from driving import click, frames, module, press, run, until, view

from tests.blender.softening import suzanne

status = module("addon.runtime.status")
ops = bpy.ops.ridgelift


def is_baked():
    return bool(bpy.data.objects["Suzanne"].parent)


def session():
    yield from press("ESC")
    view()["area"].spaces.active.show_region_ui = True
    bpy.context.scene.frame_end = 24
    with bpy.context.temp_override(**view()):
        suzanne(2, (0, 0, 2))
    yield from frames(2)
    next(each for each in view()["area"].regions if each.type == "UI").active_panel_category = "Ridgelift"
    click(bpy.ops.ed.undo_push, message="Set up")

    assert click(ops.bake_soft_body) == {"RUNNING_MODAL"}
    yield from press("ESC")
    assert not status.running
    assert not is_baked()

    click(ops.bake_soft_body)
    yield from until(lambda: not status.running)
    assert (is_baked(), bpy.context.object.name, bpy.context.mode) == (True, "Suzanne", "OBJECT")
    yield from press("Z", ctrl=True)
    assert not is_baked()
    yield from press("Z", ctrl=True, shift=True)
    assert is_baked()

    click(ops.bake_soft_body)
    bpy.data.objects.remove(bpy.data.objects["Suzanne"])
    yield from until(lambda: not status.running)
    assert len(bpy.data.armatures) == 1


run(session())
