"""Granåsen under its floodlights, with a baked jump seen from the camera beside it."""

import bpy

ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene

ridgelift.add_ski_hill(hill="granasen_hs140", look="NIGHT")
ridgelift.bake_jump(wind=1.0)

scene.camera = next(each for each in scene.objects if "Follow Camera" in each.name)
scene.frame_set(170)
scene.ridgelift.mode = "SKI_JUMP"
