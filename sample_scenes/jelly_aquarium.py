"""Jellyfish that pulse and drift over a seabed, baked as a loop."""

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

ridgelift.add_ocean(jellyfish=7)
scene.frame_end = 120
ridgelift.bake_soft_body(loop=True)
scene.frame_set(70)
scene.ridgelift.mode = "PLAYGROUND"
