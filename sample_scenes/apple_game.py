"""A platform to tilt, with a ball to roll to each apple."""

from math import radians

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

ridgelift.add_toy(toy="PLATFORM")
ridgelift.add_studio()

# The player stands under the camera, and must be near enough to look down on the platform.
scene.camera.location = 2.7, -2.7, 3.4
scene.camera.rotation_euler = radians(50), 0, radians(45)
scene.camera.data.lens = 17
scene.ridgelift.mode = "PLAYGROUND"
