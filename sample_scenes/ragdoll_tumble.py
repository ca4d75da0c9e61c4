"""A mannequin is shoved down a flight of polished stairs, into a stack of crates."""

from math import radians

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

for toy, position in (("STAIRS", (0, 0, 0)), ("CRATES", (0, -0.6, 0)), ("MANNEQUIN", (0, 3.1, 1.8))):
    scene.cursor.location = position
    ridgelift.add_toy(toy=toy)
    bpy.context.object.ridgelift_friction = 0.15
ridgelift.add_studio()

ridgelift.add_push()
bpy.context.object.rotation_euler = radians(80), 0, 0
scene.frame_end = 110
ridgelift.bake_ragdoll()
scene.frame_set(24)
scene.ridgelift.mode = "PLAYGROUND"
