"""A platform to tilt, with a ball to roll to each apple."""

import bpy

ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene

ridgelift.add_toy(toy="PLATFORM")
ridgelift.add_studio()
scene.ridgelift.mode = "PLAYGROUND"
