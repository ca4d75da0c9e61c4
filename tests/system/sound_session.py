"""Runs in Blender: a second each of a glide, a dive and a climb, through a real sound device."""

import sys
import time

LIVE = "bl_ext.user_default.ridgelift.addon.live"
sys.modules[LIVE].load()
sound = sys.modules[f"{LIVE}.sound"].Sound("OpenAL")
for speed, climb in ((10, -1), (45, -20), (10, 3)):
    sound.follow({"airspeed": speed, "velocity": (0, 0, climb)}, 1.0, 0, 0.6, 1.0)
    time.sleep(1)
sound.stop()
