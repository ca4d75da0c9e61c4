"""Sixteen kilometres of Alps, with thermals and a time trial that starts at the camera."""

from math import radians

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

ridgelift.add_mountains(range="ALPS_MONTBLANC", size=16_000, resolution=1025, seed=4)
ridgelift.scatter_thermals(count=30)

scene.camera = next(camera for camera in scene.objects if camera.name.startswith("Valley Camera"))
scene.camera.location.z += 1100
scene.camera.rotation_euler.x = radians(84)
for _ in range(6):
    ridgelift.add_gate()
scene.ridgelift.wind_speed = 4
