"""Granåsen under its floodlights, with a baked jump seen from the camera that follows it."""

import bpy

ridgelift = bpy.ops.ridgelift
scene = bpy.context.scene

ridgelift.add_ski_hill(hill="granasen_hs140", look="NIGHT")
ridgelift.bake_jump(wind=1.0)

scene.camera = next(camera for camera in scene.objects if "Follow Camera" in camera.name)
scene.camera.data.lens = 20
scene.cycles.samples = 64  # So many lamps are noisy with fewer samples.
scene.frame_set(192)
scene.ridgelift.mode = "SKI_JUMP"
