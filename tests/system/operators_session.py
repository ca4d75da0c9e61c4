"""Runs in a Blender with a window: Esc during each operator's job, its redo panel, and every panel drawn."""

import signal
import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2]))
from driving import click, frames, module, press, run, until, view

from tests.blender.cases import CASES, class_of, has_job, open_stage, snapshot

status, inputs = module("addon.runtime.status"), Path(sys.argv[-1])
outputs = inputs.with_name("outputs")


def show_cheaply():
    view()["area"].spaces.active.shading.type = "WIREFRAME"


def unfold():
    """So that drawing the sidebar reaches all of it."""

    def section(layout, title):
        layout.label(text=title)
        return layout.column()

    for name in [name for name in sys.modules if ".ridgelift.addon.ui." in name]:
        sys.modules[name].section = section
    for panel in module("addon.ui.panels").CLASSES:
        bpy.utils.unregister_class(panel)
        panel.bl_options = set()
        bpy.utils.register_class(panel)


def cancel(name, operator, arguments):
    before = snapshot()
    module("addon.runtime.jobs").stand_down()  # One that is ready might answer before it is stopped.
    assert click(operator, **arguments) == {"RUNNING_MODAL"}, name
    job = status.running
    job.process.send_signal(signal.SIGSTOP)  # So that Esc comes first however quick the job is.
    yield from press("ESC")
    assert not status.running, name
    assert job.process.poll() is not None, name
    assert snapshot() == before, name
    assert not list(outputs.iterdir()), name


def has_redo_panel(name):
    return class_of(name).bl_options >= {"REGISTER", "UNDO"} and class_of(name).__annotations__


def redo(name, operator, arguments):
    with bpy.context.temp_override(**view()):
        bpy.ops.ed.undo_push(message="Before")
    click(operator, **arguments)
    show_cheaply()
    yield from until(lambda: not status.running)
    once = snapshot()
    assert bpy.context.window_manager.operators[-1].bl_idname == class_of(name).__name__
    with bpy.context.temp_override(**view()):
        assert bpy.ops.ed.undo_redo() == {"FINISHED"}, name
    assert snapshot() == once, (
        name,
        {key: each for key, each in snapshot().items() if once.get(key) != each},
    )


def session():
    outputs.mkdir()
    yield from press("ESC")
    unfold()
    view()["area"].spaces.active.show_region_ui = True
    yield from frames(2)
    next(each for each in view()["area"].regions if each.type == "UI").active_panel_category = "Ridgelift"
    for check, applies in ((cancel, has_job), (redo, has_redo_panel)):
        for name in filter(applies, CASES):
            open_stage(CASES[name].stage, inputs)
            show_cheaply()
            yield from check(name, getattr(bpy.ops.ridgelift, name), CASES[name].filled(inputs, outputs))
            show_cheaply()
            yield


run(session())
