"""Granåsen under its floodlights, with a baked jump seen from the camera that follows it."""

import bpy

ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene

ridgelift.add_ski_hill(hill="granasen_hs140", look="NIGHT")
ridgelift.bake_jump(wind=1.0)

scene.camera = next(each for each in scene.objects if "Follow Camera" in each.name)
scene.camera.data.lens, scene.cycles.samples = 20, 64  # Many lamps make much noise.
scene.frame_set(192)
scene.ridgelift.mode = "SKI_JUMP"
