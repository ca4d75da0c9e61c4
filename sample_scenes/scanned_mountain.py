"""A synthetic airborne survey, built into a terrain with its trees where the scan saw them."""

from math import radians

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

ridgelift.add_sample_scan()  # For a scan of your own: ridgelift.import_scan(filepath=...)
ridgelift.build_terrain(faces=300_000, dress=True)

# A flight starts at the camera, which would otherwise be two minutes' glide from the mountain.
scene.camera.location = 50, -1150, 700
scene.camera.rotation_euler = radians(58), 0, radians(2)
scene.camera.data.lens = 18
