"""Runs a generator inside a Blender with a window, a step each time round Blender's loop."""

import os
import sys
import time
import traceback

import bpy
import gpu
import numpy as np

_PATIENCE = 150  # seconds


def module(name):
    return sys.modules[f"bl_ext.user_default.ridgelift.{name}"]


def view():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    return {
        "window": window,
        "area": area,
        "region": next(each for each in area.regions if each.type == "WINDOW"),
    }


def click(operator, **properties):
    with bpy.context.temp_override(**view()):
        return operator("INVOKE_DEFAULT", True, **properties)


def send(kind, value, x=200, y=200, **modifiers):
    region = view()["region"]
    view()["window"].event_simulate(kind, value, x=region.x + x, y=region.y + y, **modifiers)


def press(key, **modifiers):
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        send(kind, value, **modifiers)
        yield
    yield


def until(condition):
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        yield


def frames(count):
    for _ in range(count):
        yield


def in_next_picture(measure):
    """What a function returns once the headset's next picture has been drawn."""
    seen = []
    handler = bpy.types.SpaceView3D.draw_handler_add(lambda: seen.append(measure()), (), "XR", "POST_VIEW")
    yield from until(lambda: seen)
    bpy.types.SpaceView3D.draw_handler_remove(handler, "XR")
    return seen[0]


def assert_headset_sees(near, far):
    """Check the clipping distances of the next picture in the headset, in the scene's metres."""

    def measure():
        projection = gpu.matrix.get_projection_matrix()
        scale = gpu.matrix.get_model_view_matrix().inverted().to_scale().x
        return [scale * projection[2][3] / (projection[2][2] + sign) for sign in (-1, 1)]

    metres = np.multiply((yield from in_next_picture(measure)), bpy.context.scene.unit_settings.scale_length)
    np.testing.assert_allclose(metres, (near, far), rtol=0.05)


def _advance(steps):
    try:
        next(steps)
    except StopIteration:
        print("SESSION PASSED", flush=True)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    return 0.02


def _draw_cheaply():
    """The renderer is software, and most of a session's time."""
    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    bpy.context.preferences.system.use_overlay_smooth_wire = False


def run(steps):
    """On a timer, which outlives a file load. Not for a headset, after which 4.3's timers crash."""
    _draw_cheaply()
    bpy.app.timers.register(lambda: _advance(steps), first_interval=0.5, persistent=True)


def run_modal(steps):
    class Driver(bpy.types.Operator):
        bl_idname, bl_label = "wm.test_driver", "Driver"

        def invoke(self, context, event):
            self.timer = context.window_manager.event_timer_add(0.001, window=context.window)
            self.ticked = -1
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}

        def modal(self, context, event):
            if self.timer.time_duration != self.ticked:
                self.ticked = self.timer.time_duration
                _advance(steps)
            return {"PASS_THROUGH"}

    _draw_cheaply()
    bpy.utils.register_class(Driver)
    bpy.app.timers.register(lambda: click(bpy.ops.wm.test_driver) and None, first_interval=0.5)
