"""A sky, a sun and a camera for a terrain. Each is made once; what the user then changes stays."""

from math import pi, radians
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Vector

from ...core.runtime.arrays import Floats
from ...core.terrain.overview import SUN_HEIGHT, SUN_TURN, TerrainOverview
from ..runtime import compat
from . import objects, records
from .nodes import Nodes

_SKY = ((0.0, "4A5A70"), (0.25, "8FA9C4"), (0.38, "A9C6E6"), (0.5, "78A9E6"), (1.0, "5E8FD8"))
_NIGHT = ((0.0, "10141F"), (0.48, "46527A"), (0.56, "2A3660"), (1.0, "34426E"))
_DAY = "ridgelift_day"
_VIEW_TURN = radians(12)  # from straight downhill


def add_light(context: bpy.types.Context, downhill: float, sun_place: Any) -> None:
    scene: Any = context.scene
    if _DAY in scene:  # It is night, and the day's own are waiting.
        return
    set_sky(scene, "sky", _SKY)
    if not any(
        each.type == "LIGHT" and each.data.type == "SUN" and not each.hide_render for each in scene.objects
    ):
        light: Any = bpy.data.lights.new("Sun", "SUN")
        light.energy, light.color, light.angle = 5.0, (1.0, 0.92, 0.8), radians(1)
        sun = objects.add(context, "Sun", light)
        sun.location = Vector(sun_place)
        sun.rotation_euler = _facing_from(downhill + SUN_TURN, SUN_HEIGHT)


def add_camera(
    context: bpy.types.Context,
    lie: TerrainOverview,
    places: Floats,
    name: str = "Terrain Camera",
    reach: float = 20,
) -> None:
    """Look up the slope at these world positions, and see `reach` times their size."""
    scene = context.scene
    camera = records.find(scene.objects, "camera")
    if camera and not np.allclose(np.ravel(camera.matrix_world), records.read(camera)["matrix"]):
        return
    if not camera:
        camera = objects.add(context, name, bpy.data.cameras.new(name))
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
    camera.data.clip_start, camera.data.clip_end = lie.width / 1000, reach * (lie.width + lie.relief)
    camera.data.display_size = lie.width / 20
    context.view_layer.update()
    records.write(camera, "camera", matrix=np.ravel(camera.matrix_world).tolist())
    scene.camera = scene.camera or camera


def add_valley_camera(context: bpy.types.Context, eye: Vector, summit: Vector, far: float) -> None:
    camera: Any = records.find(context.scene.objects, "valley camera")
    if camera and not np.allclose(np.ravel(camera.matrix_basis), records.read(camera)["matrix"]):
        return
    camera = camera or objects.add(context, "Valley Camera", bpy.data.cameras.new("Valley Camera"))
    aim = summit - eye
    aim.z *= 0.4  # The summit is high in the picture, and the valley floor is in it too.
    camera.location, camera.rotation_euler = eye, aim.to_track_quat("-Z", "Y").to_euler()
    camera.data.lens, camera.data.clip_start, camera.data.clip_end = 26, far / 1e6, far
    records.write(camera, "valley camera", matrix=np.array(camera.matrix_basis).ravel().tolist())


def _facing_from(bearing: float, height: float) -> Euler:
    """The rotation of a camera or light that stands in this direction and faces back."""
    return Euler((pi / 2 - height, 0, bearing + pi / 2))


def set_night(context: bpy.types.Context, is_night: bool) -> None:
    """A dark sky, with the suns off. Day brings back the world and the suns that there were."""
    scene: Any = context.scene
    if is_night and not records.is_a(scene.world, "night sky"):
        suns = [
            each
            for each in scene.objects
            if each.type == "LIGHT" and each.data.type == "SUN" and not each.hide_render
        ]
        scene[_DAY] = {"world": scene.world, "suns": {each.name: each for each in suns}}
        set_sky(scene, "night sky", _NIGHT)
        for sun in suns:
            objects.set_hidden(context, sun, True)
    elif not is_night and _DAY in scene:
        if records.is_a(scene.world, "night sky"):
            scene.world = scene[_DAY].get("world")
        for sun in filter(None, scene[_DAY]["suns"].values()):
            objects.set_hidden(context, sun, False)
        del scene[_DAY]


def set_sky(scene: Any, kind: str, colours: Any) -> None:
    if not records.is_a(scene.world, kind):
        if scene.world and not scene.world.library:
            scene.world.use_fake_user = True  # Or it would be lost on saving.
        scene.world = records.find(bpy.data.worlds, kind) or _new_sky(kind, colours)


def _new_sky(kind: str, colours: Any) -> bpy.types.World:
    world = bpy.data.worlds.new(f"Ridgelift {kind.title()}")
    records.write(world, kind)
    nodes = Nodes(compat.node_tree_of(world))
    elevation = nodes.remap(nodes.height_of(nodes.add("ShaderNodeTexCoord")["Generated"]), -1.0, 1.0)
    sky = nodes.add("ShaderNodeBackground", {"Color": nodes.ramp(elevation, colours), "Strength": 0.9})[0]
    nodes.add("ShaderNodeOutputWorld", {"Surface": sky})
    nodes.arrange()
    return world
