"""Monado's remote driver. A thread plays the part of a person, in real time, whatever Blender is doing."""

import math
import socket
import struct
import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np

_PACKET = 376
_HEAD, _LEFT, _RIGHT = 104, 136, 256
_TRIGGER, _GRIP, _STICK, _ACTIVE = 72, 76, 84, 105
_BUTTONS = {"a": 108, "b": 110}
_ARM_MOVE_TIME = 0.5  # seconds
_START_VR = """
import bpy
window = bpy.context.window_manager.windows[0]
area = next(each for each in window.screen.areas if each.type == "VIEW_3D")
with bpy.context.temp_override(window=window, area=area):
    bpy.ops.wm.xr_session_toggle()
"""


@contextmanager
def another_application(blender):
    """Monado shows only the newest application, and hides the rest as if the headset had been taken off."""
    window = "--window-geometry", "0", "0", "200", "200"
    other = subprocess.Popen([blender, "--factory-startup", "-noaudio", *window, "--python-expr", _START_VR])
    try:
        yield
    finally:
        other.kill()


def arms(lean=0.0, raised=0.0, reach=0.7):
    """Both controllers' poses in OpenXR's axes: straight arms that lean right and are raised, in degrees."""
    poses = []
    for sign in (-1, 1):
        roll = math.radians(lean - sign * raised)
        place = sign * reach * math.cos(roll), 1.35 - sign * reach * math.sin(roll), -0.25
        poses.append((0, 0, -math.sin(roll / 2), math.cos(roll / 2), *place))
    return poses


def flapping(seconds):
    return arms(raised=30 * math.sin(2 * math.pi * 0.8 * seconds))


class Person:
    """Set `hands` to a function of time, and `head`, `stick`, `pressed` or `awake`."""

    def __init__(self):
        self.hands, self.head = lambda _: arms(reach=0.15), (0, 0, 0, 1, 0, 1.6, 0)
        self.pressed, self.stick, self.awake = set(), (0, 0), (True, True)
        self._link = socket.create_connection(("127.0.0.1", 4242))
        self._state = bytearray(self._link.makefile("rb").read(2 * _PACKET)[_PACKET:])
        self._state[:8] = b"mndrmt3\0"
        threading.Thread(target=self._act, daemon=True).start()

    def move_hands(self, poses):
        """At a person's pace. In a slow frame, arms that jump there would pass for one violent wingbeat."""
        began = time.monotonic()
        start = np.array(self.hands(began))

        def moving(now):
            blended = start + (poses - start) * min((now - began) / _ARM_MOVE_TIME, 1)
            blended[:, :4] /= np.linalg.norm(blended[:, :4], axis=1, keepdims=True)
            return blended

        self.hands = moving

    def _act(self):
        while True:
            struct.pack_into("<7f", self._state, _HEAD, *self.head)
            poses = self.hands(time.monotonic())
            for part, pose, is_awake in zip((_LEFT, _RIGHT), poses, self.awake, strict=True):
                struct.pack_into("<7f", self._state, part, *pose)
                self._state[part + _ACTIVE] = is_awake
            struct.pack_into("<f", self._state, _RIGHT + _TRIGGER, "trigger" in self.pressed)
            struct.pack_into("<2f", self._state, _RIGHT + _GRIP, *["grip" in self.pressed] * 2)
            struct.pack_into("<2f", self._state, _RIGHT + _STICK, *self.stick)
            for name, offset in _BUTTONS.items():
                self._state[_RIGHT + offset] = name in self.pressed
            try:
                self._link.sendall(self._state)
            except OSError:
                return
            time.sleep(0.008)
