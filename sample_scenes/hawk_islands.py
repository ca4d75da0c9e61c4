"""Wooded islands in a sea breeze, with AI hawks that soar their ridges and thermals, and drones to catch."""

from math import radians

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

ridgelift.add_mountains(range="NORWAY", coast="ISLANDS", size=14_000, resolution=1025, scale=0.2, seed=1)
ridgelift.scatter_thermals(count=7)

scene.camera.location = 150, -1150, 260
scene.camera.rotation_euler = radians(77), 0, 0
scene.camera.data.lens = 26
scene.ridgelift.hawks = 12
scene.ridgelift.drones = 3
scene.ridgelift.wind_speed = 5
