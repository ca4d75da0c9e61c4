"""Runs in a Blender with a window: drop a scan, cancel, lose a worker, build, undo, redo and browse.

Each `yield` lets Blender handle events and draw. Steps wait on conditions, never on the clock.
"""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
from driving import click, module, press, run, until, view

status = module("addon.runtime.status")
scan = Path(sys.argv[-1])


def names():
    return sorted(each.name for each in bpy.data.objects)


def long_build():
    assert click(bpy.ops.ridgelift.build_terrain, faces=20_000_000) == {"RUNNING_MODAL"}
    job = status.running
    yield from until(lambda: job.stage == "Decimating")
    return job


def import_by_browser():
    click(bpy.ops.ridgelift.import_scan)
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2 and windows[1].screen.areas[0].spaces.active.params)
    area = windows[1].screen.areas[0]
    area.spaces.active.params.directory, area.spaces.active.params.filename = bytes(scan.parent), scan.name
    yield
    for kind, value in (("MOUSEMOVE", "NOTHING"), ("RET", "PRESS")):
        windows[1].event_simulate(kind, value, x=500, y=300)
        yield
    yield from until(lambda: status.running)
    yield from until(lambda: not status.running)


def session():
    yield from press("ESC")
    at_start, space = names(), view()["area"].spaces.active
    space.show_region_ui = True
    assert click(bpy.ops.ridgelift.import_scan, directory=str(scan.parent), files=[{"name": scan.name}]) == {
        "RUNNING_MODAL"
    }
    yield from until(lambda: not status.running)
    imported = names()
    assert imported == sorted([*at_start, "hill"])
    assert 100 < space.region_3d.view_distance < 300
    assert space.shading.type == "MATERIAL"
    space.shading.type = "SOLID"  # Software rendering takes seconds over each material.
    next(each for each in view()["area"].regions if each.type == "UI").active_panel_category = "Ridgelift"

    job = yield from long_build()
    assert not bpy.ops.ridgelift.build_terrain.poll()
    yield from press("T")
    assert not space.show_region_toolbar, "the window ignored a key during the job"
    assert status.running is job
    yield from press("ESC")
    assert not status.running
    assert job.process.poll() is not None
    assert names() == imported

    job = yield from long_build()
    job.process.kill()
    yield from until(lambda: not status.running)
    assert names() == imported
    yield from press("ESC")  # The error's pop-up.

    click(bpy.ops.ridgelift.build_terrain, faces=5000, dress=True)
    yield from until(lambda: not status.running)
    space.shading.type = "SOLID"
    built = names()
    assert {"hill Terrain", "Sun", "Terrain Camera"} <= set(built)
    for expected, modifiers in (
        (imported, {}),
        (at_start, {}),
        (imported, {"shift": True}),
        (built, {"shift": True}),
    ):
        yield from press("Z", ctrl=True, **modifiers)
        assert names() == expected, (names(), expected)

    click(bpy.ops.ridgelift.build_terrain, faces=4000)
    yield from until(lambda: not status.running)
    bpy.context.window_manager.operators[-1].properties.faces = 1000
    with bpy.context.temp_override(**view()):
        bpy.ops.ed.undo_redo()  # What the redo panel does.
    assert names() == built
    assert 998 <= len(bpy.data.objects["hill Terrain"].data.polygons) <= 1000

    yield from import_by_browser()
    assert names() == sorted([*built, "hill.001"])
    view()["area"].spaces.active.shading.type = "SOLID"

    job = yield from long_build()
    bpy.ops.wm.read_homefile()
    yield
    assert not status.running
    assert job.process.poll() is not None


run(session())
