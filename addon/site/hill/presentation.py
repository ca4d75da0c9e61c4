"""The sun, the camera and the viewport's framing for a new ski hill.

Positions are metres in the hill's frame: the origin is the edge of the take-off table, and +X is downhill.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....core.site.hill.profile import Profile
from ...scene import lighting, objects, records, viewport
from . import hills

_SUN_HEADING_OFFSET = 0.2  # radians
_SUN_HEIGHT = 40  # of its object, above the top of the in-run
_FOCAL_LENGTH = 38  # millimetres
_CLIP_END = 10_000
_CAMERA_ROTATION = 81, 0, 121  # Euler angles in degrees, which look up the hill from its left
# What the camera frames
_BEHIND_INRUN = 6
_ABOVE_INRUN = 0.1  # of the K point's distance, the certificate's `w`
_CROPPED_OUTRUN = 0.35  # of the outrun's length, the certificate's `a`


def present(context: Any, hill: Any, profile: Profile) -> None:
    """Frame the hill in the viewport, and add a sun and a camera where they are needed.

    A scene keeps its own lighting, and a camera that was made for a terrain or another hill.
    """
    scene = context.scene
    top_x, top_z = profile.inrun[-1]
    if not _has_daylight(scene):
        _, heading = hills.placement(hill, scene)
        sun_position = hill.matrix_world @ Vector((top_x, 0, top_z + _SUN_HEIGHT))
        lighting.add_light(context, heading + _SUN_HEADING_OFFSET, sun_position)
    if not records.find(scene.objects, "camera") and len(hills.in_scene(scene)) == 1:
        scene.camera = _add_camera(context, hill, profile)
    ends = np.array([(top_x, 0, top_z), (profile.x[-1], 0, profile.z[-1])])
    viewport.frame(context, objects.world_sample(hill, ends))


def _has_daylight(scene: Any) -> bool:
    """Return whether the scene has a sky texture or a sun, even one that is hidden for the night."""
    nodes = scene.world.node_tree.nodes if scene.world and scene.world.node_tree else ()
    has_sky = any(node.type in ("TEX_ENVIRONMENT", "TEX_SKY") for node in nodes)
    return has_sky or any(target.type == "LIGHT" and target.data.type == "SUN" for target in scene.objects)


def _add_camera(context: Any, hill: Any, profile: Profile) -> Any:
    """Return a new camera, a child of the hill, that sees from the top of the in-run to the outrun."""
    metre = hill.matrix_world.median_scale
    data: Any = bpy.data.cameras.new("Hill Camera")
    data.lens = _FOCAL_LENGTH
    data.clip_start = metre
    data.clip_end = _CLIP_END * metre
    camera: Any = objects.add(context, "Hill Camera", data)
    camera.parent = hill
    camera.rotation_euler = np.radians(_CAMERA_ROTATION).tolist()
    context.view_layer.update()

    top_x, top_z = profile.inrun[-1]
    top = top_x - _BEHIND_INRUN, 0, top_z + _ABOVE_INRUN * profile.certificate.w
    bottom = profile.x[-1] - _CROPPED_OUTRUN * profile.certificate.a, 0, profile.z[-1]
    framed = objects.world_sample(hill, np.array([top, bottom])).ravel().tolist()
    location, _ = camera.camera_fit_coords(context.evaluated_depsgraph_get(), framed)
    camera.location = hill.matrix_world.inverted() @ location
    return camera
