"""A mannequin is shoved down a flight of stairs, into a stack of crates."""

from math import radians

import bpy

ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene

for toy, place in (("STAIRS", (0, 0, 0)), ("CRATES", (0, -0.25, 0)), ("MANNEQUIN", (0, 3.1, 1.8))):
    scene.cursor.location = place
    ridgelift.add_toy(toy=toy)
ridgelift.add_studio()

ridgelift.add_push()
arrow = bpy.context.object
arrow.rotation_euler = radians(80), 0, 0
scene.frame_end = 110
ridgelift.bake_ragdoll()
scene.frame_set(19)
