"""Adding a sky, a sun and cameras to a scene. Each is made once, and the user's changes to it are kept.

Skies and cameras are found again by the kind of their record, which is a custom property. A camera's record
holds the matrix that it was given, which shows whether the user has moved it. Azimuths are radians
anticlockwise from X.
"""

from collections.abc import Sequence
from math import pi, radians
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.runtime.arrays import Floats
from ...core.terrain.overview import SUN_AZIMUTH_OFFSET, SUN_ELEVATION, TerrainOverview
from ..runtime import compat
from . import objects, records
from .nodes import Nodes

# Colour ramps in sRGB, from straight down at 0 to straight up at 1.
_DAY_SKY = ((0.0, "4A5A70"), (0.25, "8FA9C4"), (0.38, "A9C6E6"), (0.5, "78A9E6"), (1.0, "5E8FD8"))
_NIGHT_SKY = ((0.0, "10141F"), (0.48, "46527A"), (0.56, "2A3660"), (1.0, "34426E"))
# Blender's default world is an output and a dark grey background: its red, green, blue and strength.
_DEFAULT_WORLD_NODES, _DEFAULT_BACKGROUND, _DEFAULT_TOLERANCE = 2, (0.0505, 0.0505, 0.0505, 1), 1e-3
_SKY_STRENGTH = 0.9
_SAVED_DAY = "ridgelift_day"  # At night, this property of the scene holds the day's world and suns.

_SUN_STRENGTH = 5.0
_SUN_COLOR = 1.0, 0.92, 0.8
_SUN_DIAMETER = radians(1)
DATED_SUN = "dated sun"  # the kind of record on the sun that stands where it does at a date and time
# Through more air, a low sun is dimmer and redder.
_HORIZON_STRENGTH, _HORIZON_COLOR = 2.0, (1.0, 0.45, 0.2)
_FULL_SUN_ELEVATION = radians(15)

# The overview camera. Flat land shows best from above, and mountains from the side.
_LENS = 40  # mm
_AZIMUTH_OFFSET = radians(12)  # from straight downhill
_RELIEF_RATIOS = 0.05, 0.4  # of relief to width, between which the camera's elevation goes
_ELEVATIONS = 36, 24  # between these degrees
_FRAMING_MARGIN = 1.06
_WIDTHS_PER_CLIP_START = 1000  # the terrain's width over the near clipping distance
_WIDTHS_PER_ICON = 20  # the terrain's width over the camera's display size

# The valley camera.
_VALLEY_LENS = 26  # mm
_VALLEY_AIM = 0.4  # of the summit's height above the eye, so that the valley floor is in the picture too
_VALLEY_CLIP_RATIO = 1e6  # far over near


def add_light(context: bpy.types.Context, downhill: float, sun_position: Any) -> None:
    """Set the day sky unless the user has a world, and add a sun unless there is one.

    The sun lights a slope that faces `downhill` obliquely. At night this does nothing, since the day's own
    sky and suns will come back. `downhill` is an azimuth, and `sun_position` only places the sun's icon, in
    world units.
    """
    scene: Any = context.scene
    if _SAVED_DAY in scene:
        return
    if not _is_users_world(scene.world):
        set_sky(scene, "sky", _DAY_SKY)
    if not _rendered_suns(scene):
        light: Any = bpy.data.lights.new("Sun", "SUN")
        light.energy = _SUN_STRENGTH
        light.color = _SUN_COLOR
        light.angle = _SUN_DIAMETER
        sun = objects.add(context, "Sun", light)
        sun.location = Vector(sun_position)
        sun.rotation_euler = _facing_from(downhill + SUN_AZIMUTH_OFFSET, SUN_ELEVATION)


def _is_users_world(world: Any) -> bool:
    """Return whether a world, which may be None, is neither Ridgelift's nor Blender's untouched default."""
    if not world or records.has(world):
        return False
    nodes = world.node_tree.nodes if world.node_tree else ()
    backgrounds = [node for node in nodes if node.type == "BACKGROUND"]
    if world.name != "World" or len(nodes) > _DEFAULT_WORLD_NODES:
        return True
    values = [
        (*node.inputs["Color"].default_value[:3], node.inputs["Strength"].default_value)
        for node in backgrounds
    ]
    return not np.allclose(np.reshape(values, (-1, 4)), _DEFAULT_BACKGROUND, atol=_DEFAULT_TOLERANCE)


def _rendered_suns(scene: Any) -> list[Any]:
    lights = (target for target in scene.objects if target.type == "LIGHT")
    return [light for light in lights if light.data.type == "SUN" and not light.hide_render]


def day_suns(scene: Any) -> list[Any]:
    """Return the suns that light the scene by day, with the dated one first. At night they are hidden."""
    saved = scene[_SAVED_DAY]["suns"].values() if _SAVED_DAY in scene else ()
    suns = [sun for sun in saved if sun and sun.name in scene.objects] + _rendered_suns(scene)
    return sorted(suns, key=lambda sun: not records.is_a(sun, DATED_SUN))


def has_sun_set(scene: Any) -> bool:
    """Return whether the scene has a dated sun that is below the horizon."""
    sun = records.find(scene.objects, DATED_SUN)
    return bool(sun and records.read(sun)["direction"][2] < 0)


def aim_sun(sun: Any, direction: Any) -> None:
    """Turn a sun so that it shines from this direction in the world."""
    location, _, scale = sun.matrix_world.decompose()
    rotation = Vector(direction).to_track_quat("Z", "Y")
    sun.matrix_world = Matrix.LocRotScale(location, rotation, [abs(factor) for factor in scale])


def tint_sun(light: Any, elevation: float) -> None:
    """Suit a sun's strength and colour to its elevation in radians, unless the user has chosen them."""
    given = records.read(light)["look"] if records.is_a(light, "sunlight") else (_SUN_STRENGTH, *_SUN_COLOR)
    if light.library or not np.allclose((light.energy, *light.color), given):
        return
    fraction = np.clip(elevation / _FULL_SUN_ELEVATION, 0, 1)
    low, high = np.array([(_HORIZON_STRENGTH, *_HORIZON_COLOR), (_SUN_STRENGTH, *_SUN_COLOR)])
    look = (low + fraction * (high - low)).tolist()
    light.energy, *light.color = look
    records.write(light, "sunlight", look=look)


def add_camera(
    context: bpy.types.Context,
    overview: TerrainOverview,
    positions: Floats,
    name: str = "Terrain Camera",
    clip_factor: float = 20,
) -> None:
    """Add or re-aim a camera that looks up the slope and frames these world positions.

    It sees as far as `clip_factor` times the terrain's size. If the user has moved it, it is left alone.
    `overview` gives that terrain's width, relief and downhill azimuth. A new camera becomes the scene's
    active one.
    """
    scene = context.scene
    camera = records.find(scene.objects, "camera")
    if camera and _has_moved(camera, camera.matrix_world):
        return
    if not camera:
        camera = objects.add(context, name, bpy.data.cameras.new(name))
        camera.data.lens = _LENS
        scene.camera = camera
    elevation = radians(np.interp(overview.relief / max(overview.width, 1e-9), _RELIEF_RATIOS, _ELEVATIONS))
    camera.rotation_euler = _facing_from(overview.downhill + _AZIMUTH_OFFSET, elevation)
    context.view_layer.update()
    centre = positions.mean(axis=0)
    framed = centre + _FRAMING_MARGIN * (positions - centre)
    camera.location, _ = camera.camera_fit_coords(context.evaluated_depsgraph_get(), framed.ravel().tolist())
    camera.data.clip_start = overview.width / _WIDTHS_PER_CLIP_START
    camera.data.clip_end = clip_factor * (overview.width + overview.relief)
    camera.data.display_size = overview.width / _WIDTHS_PER_ICON
    context.view_layer.update()
    records.write(camera, "camera", matrix=np.ravel(camera.matrix_world).tolist())
    scene.camera = scene.camera or camera


def add_valley_camera(context: bpy.types.Context, eye: Vector, summit: Vector, far: float) -> None:
    """Add or re-aim a camera at `eye` that faces a summit. If the user has moved it, it is left alone."""
    camera: Any = records.find(context.scene.objects, "valley camera")
    if camera and _has_moved(camera, camera.matrix_basis):
        return
    camera = camera or objects.add(context, "Valley Camera", bpy.data.cameras.new("Valley Camera"))
    aim = summit - eye
    aim.z *= _VALLEY_AIM
    camera.location = eye
    camera.rotation_euler = aim.to_track_quat("-Z", "Y").to_euler()
    camera.data.lens = _VALLEY_LENS
    camera.data.clip_start = far / _VALLEY_CLIP_RATIO
    camera.data.clip_end = far
    records.write(camera, "valley camera", matrix=np.array(camera.matrix_basis).ravel().tolist())


def _has_moved(camera: Any, matrix: Any) -> bool:
    """Return whether the camera's present matrix differs from the one that Ridgelift gave it."""
    return not np.allclose(np.ravel(matrix), records.read(camera)["matrix"])


def _facing_from(azimuth: float, elevation: float) -> Euler:
    """Return the rotation of a camera or a light that lies in this direction from what it faces."""
    return Euler((pi / 2 - elevation, 0, azimuth + pi / 2))


def set_night(context: bpy.types.Context, is_night: bool) -> None:
    """Set a dark sky and hide the suns, or bring back the world and the suns that there were by day."""
    scene: Any = context.scene
    if is_night and not records.is_a(scene.world, "night sky"):
        suns = _rendered_suns(scene)
        scene[_SAVED_DAY] = {"world": scene.world, "suns": {sun.name: sun for sun in suns}}
        set_sky(scene, "night sky", _NIGHT_SKY)
        for sun in suns:
            objects.set_hidden(context, sun, hidden=True)
    elif not is_night and _SAVED_DAY in scene:
        if records.is_a(scene.world, "night sky"):
            scene.world = scene[_SAVED_DAY].get("world")
        for sun in filter(None, scene[_SAVED_DAY]["suns"].values()):
            objects.set_hidden(context, sun, hidden=False)
        del scene[_SAVED_DAY]


def set_sky(scene: Any, kind: str, colors: Sequence[tuple[float, str]]) -> None:
    """Give the scene the file's world of this kind. If there is none, it is made from a colour ramp."""
    if not records.is_a(scene.world, kind):
        if scene.world and not scene.world.library:
            scene.world.use_fake_user = True  # Otherwise the old world would be lost on saving.
        scene.world = records.find(bpy.data.worlds, kind) or _new_sky(kind, colors)


def _new_sky(kind: str, colors: Sequence[tuple[float, str]]) -> bpy.types.World:
    """Return a world whose colour follows the ramp, from straight down to straight up."""
    world = bpy.data.worlds.new(f"Ridgelift {kind.title()}")
    records.write(world, kind)
    nodes = Nodes(compat.node_tree_of(world))
    direction = nodes.add("ShaderNodeTexCoord")["Generated"]
    color = nodes.ramp(nodes.remap(nodes.z_of(direction), -1.0, 1.0), colors)
    sky = nodes.add("ShaderNodeBackground", {"Color": color, "Strength": _SKY_STRENGTH})[0]
    nodes.add("ShaderNodeOutputWorld", {"Surface": sky})
    nodes.arrange()
    return world
