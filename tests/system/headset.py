"""What the sessions in a headset share: where the viewer is, and how time passes and buttons are pressed."""

import bpy
import numpy as np
from driving import frames, module, until

live = module("addon.live")


def state():
    return bpy.context.window_manager.xr_session_state


def eye():
    return state().viewer_pose_location * bpy.context.scene.unit_settings.scale_length


def flown(seconds):
    """Of the flight's own time. It returns where the headset was in each frame."""
    flight, path = live.current.flight, []
    last = flight.steps + 90 * seconds
    for _ in until(lambda: flight.steps > last):
        path.append(eye()[:])
        yield
    return np.array(path)


def tap(person, button):
    for pressed in ({button}, set()):
        person.pressed = pressed
        yield from frames(3)
