"""A walker crosses a ramp and rubble while a cannon fires at it. In a headset it is all on a table."""

from math import radians

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

for toy, position, heading in (
    ("RAMP", (0, 0, 0), 0),
    ("RUBBLE", (0, -4, 0), 0),
    ("CRATES", (2.2, -1.5, 0), 70),
    ("CANNON", (-4, 0, 0), -90),
    ("MANNEQUIN", (0, 3.4, 0), 0),
):
    scene.cursor.location = position
    scene.cursor.rotation_euler.z = radians(heading)
    ridgelift.add_toy(toy=toy)
ridgelift.add_studio()

scene.frame_end = 220
ridgelift.bake_walk()
scene.frame_set(104)
scene.ridgelift.mode = "PLAYGROUND"
scene.ridgelift.play.tabletop = True
