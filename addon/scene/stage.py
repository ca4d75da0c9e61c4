"""A sky, a sun and a camera for a terrain. Each is made once; what the user then changes stays."""

from math import pi, radians
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Vector

from ...core.arrays import Floats
from ...core.surface.cover import Lie
from .. import compat
from . import objects, records
from .nodes import Nodes

_SKY = ((0.0, "4A5A70"), (0.25, "8FA9C4"), (0.38, "A9C6E6"), (0.5, "78A9E6"), (1.0, "5E8FD8"))
_VIEW_TURN, _SUN_TURN = radians(12), radians(-52)  # from straight downhill
_SUN_HEIGHT = radians(27)


def add_light(context: bpy.types.Context, lie: Lie, places: Floats) -> None:
    scene = context.scene
    if not records.is_a(scene.world, "sky"):
        if scene.world and not scene.world.library:
            scene.world.use_fake_user = True  # Or it would be lost on saving.
        scene.world = records.find(bpy.data.worlds, "sky") or _new_sky()
    if not any(
        each.type == "LIGHT" and each.data.type == "SUN" and not each.hide_render for each in scene.objects
    ):
        light: Any = bpy.data.lights.new("Sun", "SUN")
        light.energy, light.color, light.angle = 5.0, (1.0, 0.92, 0.8), radians(1)
        sun = objects.add(context, "Sun", light)
        sun.location = Vector((*places[:, :2].mean(axis=0), places[:, 2].max() + 0.2 * lie.width))
        sun.rotation_euler = _facing_from(lie.downhill + _SUN_TURN, _SUN_HEIGHT)


def add_camera(context: bpy.types.Context, lie: Lie, places: Floats) -> None:
    """Look up the slope at these world positions."""
    scene = context.scene
    camera = records.find(scene.objects, "camera")
    if camera and not np.allclose(np.ravel(camera.matrix_world), records.read(camera)["matrix"]):
        return
    if not camera:
        camera = objects.add(context, "Terrain Camera", bpy.data.cameras.new("Terrain Camera"))
        camera.data.lens, scene.camera = 40, camera
    # Flat land shows best from above, and mountains from the side.
    height = radians(np.interp(lie.relief / max(lie.width, 1e-9), [0.05, 0.4], [36, 24]))
    camera.rotation_euler = _facing_from(lie.downhill + _VIEW_TURN, height)
    context.view_layer.update()
    centre = places.mean(axis=0)
    with_margin = centre + 1.06 * (places - centre)
    camera.location = camera.camera_fit_coords(
        context.evaluated_depsgraph_get(), with_margin.ravel().tolist()
    )[0]
    camera.data.clip_start, camera.data.clip_end = lie.width / 1000, 20 * (lie.width + lie.relief)
    camera.data.display_size = lie.width / 20
    context.view_layer.update()
    records.write(camera, "camera", matrix=np.ravel(camera.matrix_world).tolist())
    scene.camera = scene.camera or camera


def _facing_from(bearing: float, height: float) -> Euler:
    """The rotation of a camera or light that stands in this direction and faces back."""
    return Euler((pi / 2 - height, 0, bearing + pi / 2))


def _new_sky() -> bpy.types.World:
    world = bpy.data.worlds.new("Ridgelift Sky")
    records.write(world, "sky")
    nodes = Nodes(compat.node_tree_of(world))
    elevation = nodes.remap(nodes.height_of(nodes.add("ShaderNodeTexCoord")["Generated"]), -1.0, 1.0)
    sky = nodes.add("ShaderNodeBackground", {"Color": nodes.ramp(elevation, _SKY), "Strength": 0.9})[0]
    nodes.add("ShaderNodeOutputWorld", {"Surface": sky})
    nodes.arrange()
    return world
