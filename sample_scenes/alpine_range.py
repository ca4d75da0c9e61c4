"""Sixteen kilometres of Alps, with thermals and a time trial that starts at the camera."""

from math import radians

import bpy

ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene

ridgelift.add_mountains(range="ALPS_MONTBLANC", size=16_000, resolution=1025, seed=4)
ridgelift.scatter_thermals(count=30)

scene.camera = camera = next(each for each in scene.objects if each.name.startswith("Valley Camera"))
camera.location.z += 1100
camera.rotation_euler.x = radians(84)
for _ in range(6):
    ridgelift.add_gate()
scene.ridgelift.wind_speed = 4
