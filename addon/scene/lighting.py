"""Adding a sky, a sun and cameras to a scene. Each is made once, and the user's changes to it are kept.

Skies and cameras are found again by the kind of their record, which is a custom property. A camera's record
holds the matrix that it was given, which shows whether the user has moved it. Azimuths are radians
anticlockwise from X.
"""

from collections.abc import Sequence
from math import atan2, pi, radians
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.runtime.arrays import Floats
from ...core.terrain.overview import SUN_AZIMUTH_OFFSET, SUN_ELEVATION, TerrainOverview
from ..runtime import compat
from . import objects, records, sky
from .nodes import Nodes, srgb

# A colour ramp in sRGB, from straight down at 0 to straight up at 1.
_STUDIO_SKY = ((0.0, "4A5A70"), (0.25, "8FA9C4"), (0.38, "A9C6E6"), (0.5, "78A9E6"), (1.0, "5E8FD8"))
# Blender's default world is an output and a dark grey background: its red, green, blue and strength.
_DEFAULT_WORLD_NODES, _DEFAULT_BACKGROUND, _DEFAULT_TOLERANCE = 2, (0.0505, 0.0505, 0.0505, 1), 1e-3
_SKY_STRENGTH, _GRADIENT_NODES = 0.9, 6  # of a plain world

_STUDIO_SUN = 5.0, 1.0, 0.92, 0.8  # the strength and colour of a sun that the sky has not tinted
_SUN_DIAMETER, _OVERCAST_DIAMETER = radians(1), radians(40)
_DEFAULT_DOWNHILL = -pi / 2
_FLOODLIT_ELEVATION = radians(-11)
# The kinds of record on a sun that stands where it does at a date and time, or where Set Sky has put it.
DATED_SUN, SKY_SUN = "dated sun", "sky sun"
_MOON = "moon"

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


def add_light(
    context: bpy.types.Context, downhill: float, sun_position: Any, is_studio: bool = False
) -> None:
    """Set the day sky unless the user has a world, and add a sun unless there is one.

    The sun lights a slope that faces `downhill` obliquely. At night nothing is added, since the day's own
    sky and suns will come back. `downhill` is an azimuth, and `sun_position` only places the sun's icon, in
    world units. A studio gets a plain gradient, and a weaker sun.
    """
    scene: Any = context.scene
    is_day = sky.SAVED_DAY not in scene
    if is_day and not _is_users_world(scene.world) and not sky.has_weather(scene.world):
        if is_studio:
            set_sky(scene, sky.DAY, _STUDIO_SKY)
        else:
            sky.replace_world(scene, sky.world_for(scene, sky.DAY))
    needs_sun = is_day and not _rendered_suns(scene)
    if needs_sun:
        sun = _add_sun_lamp(context, "Sun")
        sun.location = Vector(sun_position)
        sun.rotation_euler = _facing_from(downhill + SUN_AZIMUTH_OFFSET, SUN_ELEVATION)
    refresh(context, tints_sun=needs_sun and not is_studio)


def take_over_world(context: Any) -> Any:
    """Make it day under Ridgelift's sky, with a sun. Return the user's own world if that was replaced."""
    scene = context.scene
    if not (sky.has_weather(scene.world) and sky.has_weather(scene.get(sky.SAVED_DAY, {}).get("world"))):
        _end_night(context)
    earlier = scene.world if _is_users_world(scene.world) else None
    if not sky.has_weather(scene.world):
        sky.replace_world(scene, sky.world_for(scene, sky.DAY))
    add_light(context, _DEFAULT_DOWNHILL, scene.cursor.location)
    return earlier


def _add_sun_lamp(context: Any, name: str) -> Any:
    light: Any = bpy.data.lights.new(name, "SUN")
    light.energy, *light.color = _STUDIO_SUN
    light.angle = _SUN_DIAMETER
    return objects.add(context, name, light)


def _is_users_world(world: Any) -> bool:
    """Return whether a world, which may be None, is neither Ridgelift's nor Blender's untouched default.

    A studio's gradient is the user's once they have changed it.
    """
    nodes = world.node_tree.nodes if world and world.node_tree else ()
    backgrounds = [node for node in nodes if node.type == "BACKGROUND"]
    if records.is_a(world, sky.DAY) and not sky.has_weather(world):
        stops = [
            stop.color[:] for node in nodes if node.type == "VALTORGB" for stop in node.color_ramp.elements
        ]
        found = [
            *np.ravel(stops),
            len(nodes),
            *(node.inputs["Strength"].default_value for node in backgrounds),
        ]
        made = [*np.ravel([srgb(code) for _, code in _STUDIO_SKY]), _GRADIENT_NODES, _SKY_STRENGTH]
        return len(found) != len(made) or not np.allclose(found, made, atol=_DEFAULT_TOLERANCE)
    if not world or records.has(world):
        return False
    if world.name != "World" or len(nodes) > _DEFAULT_WORLD_NODES:
        return True
    values = [
        (*node.inputs["Color"].default_value[:3], node.inputs["Strength"].default_value)
        for node in backgrounds
    ]
    return not np.allclose(np.reshape(values, (-1, 4)), _DEFAULT_BACKGROUND, atol=_DEFAULT_TOLERANCE)


def _rendered_suns(scene: Any) -> list[Any]:
    lights = (
        target for target in scene.objects if target.type == "LIGHT" and not records.is_a(target, _MOON)
    )
    return [light for light in lights if light.data.type == "SUN" and not light.hide_render]


def day_suns(scene: Any) -> list[Any]:
    """Return the suns that light the scene by day, with the dated one first. At night they are hidden."""
    saved = scene[sky.SAVED_DAY]["suns"].values() if sky.SAVED_DAY in scene else ()
    suns = [sun for sun in saved if sun and sun.name in scene.objects] + _rendered_suns(scene)
    return sorted(suns, key=lambda sun: not records.is_a(sun, DATED_SUN, SKY_SUN))


def has_sun_set(scene: Any) -> bool:
    """Return whether a date or Set Sky has put the scene's sun below the horizon."""
    if sun := records.find(scene.objects, DATED_SUN):
        return bool(records.read(sun)["direction"][2] < 0)
    return bool(records.find(scene.objects, SKY_SUN) and sun_direction(scene)[2] < 0)


def sun_direction(scene: Any) -> Floats:
    """Return the unit vector in the world towards the scene's sun, or to where one would be added."""
    rotation = _facing_from(_DEFAULT_DOWNHILL + SUN_AZIMUTH_OFFSET, SUN_ELEVATION).to_matrix()
    for sun in day_suns(scene)[:1]:  # A new object's world matrix is not up to date.
        rotation = (sun.matrix_world if sun.parent or sun.constraints else sun.matrix_basis).to_3x3()
    return np.array(rotation.normalized())[:, 2]


def sun_of_sky(scene: Any) -> Floats:
    """Return the direction of the sun that the sky shows. On a floodlit night, that is below the horizon."""
    x, y, z = direction = sun_direction(scene)
    if sky.SAVED_DAY in scene and z >= 0:
        return np.array(_facing_from(atan2(y, x), _FLOODLIT_ELEVATION).to_matrix())[:, 2]
    return direction


def aim_sun(sun: Any, direction: Any) -> None:
    """Turn a sun so that it shines from this direction in the world."""
    location, _, scale = sun.matrix_world.decompose()
    rotation = Vector(direction).to_track_quat("Z", "Y")
    sun.matrix_world = Matrix.LocRotScale(location, rotation, [abs(factor) for factor in scale])


def refresh(context: Any, tints_sun: bool = False) -> None:
    """Bring the sky, the haze, the fog and the moon up to date with the sun and the sidebar's weather.

    The sun's own colour follows too, under Ridgelift's sky or with `tints_sun`.
    """
    scene = context.scene
    direction = sun_of_sky(scene)
    if scene.library or (sky.is_shown(scene, direction) and not tints_sun):
        return
    shown = sky.sky_of(scene, direction)
    sky.show(scene, shown)
    diameter = _OVERCAST_DIAMETER if shown.clouds == "OVERCAST" else _SUN_DIAMETER
    is_night = sky.SAVED_DAY in scene
    if not is_night and (tints_sun or sky.has_weather(scene.world)):
        for sun in day_suns(scene)[:1]:
            _tint(sun.data, shown.light.sunlight, diameter)
    moon = records.find(scene.objects, _MOON)
    if is_night and sky.has_weather(scene.world) and shown.light.moonlight.any():
        if not moon:
            moon = _add_sun_lamp(context, "Moon")
            records.write(moon, _MOON)
        moon.rotation_euler = Vector(shown.moon.tolist()).to_track_quat("Z", "Y").to_euler()
        _tint(moon.data, shown.light.moonlight, diameter)
    elif moon:
        bpy.data.lights.remove(moon.data)


def _tint(light: Any, irradiance: Floats, diameter: float) -> None:
    """Give a sun lamp this irradiance and angular diameter, unless the user has chosen its own."""
    given = records.read(light) if records.is_a(light, "sunlight") else {"look": _STUDIO_SUN}
    if light.library or light.animation_data or not np.allclose((light.energy, *light.color), given["look"]):
        return
    look = [float(irradiance.max()), *(irradiance / irradiance.max()).tolist()]
    light.energy, *light.color = look
    if np.isclose(light.angle, given.get("diameter", _SUN_DIAMETER)):
        light.angle = diameter
    records.write(light, "sunlight", look=look, diameter=diameter)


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
    """Set the night's sky and hide the suns, or bring back the world and the suns that there were by day."""
    scene: Any = context.scene
    if is_night and not records.is_a(scene.world, sky.NIGHT):
        suns = day_suns(scene)
        scene[sky.SAVED_DAY] = {"world": scene.world, "suns": {sun.name: sun for sun in suns}}
        sky.replace_world(scene, sky.world_for(scene, sky.NIGHT))
        for sun in suns:
            objects.set_hidden(context, sun, hidden=True)
    elif not is_night:
        _end_night(context)
    refresh(context)


def _end_night(context: Any) -> None:
    """Bring back the day's world and suns, if it is night."""
    scene = context.scene
    if sky.SAVED_DAY in scene:
        if records.is_a(scene.world, sky.NIGHT):
            sky.replace_world(scene, scene[sky.SAVED_DAY].get("world"))
        for sun in filter(None, scene[sky.SAVED_DAY]["suns"].values()):
            objects.set_hidden(context, sun, hidden=False)
        del scene[sky.SAVED_DAY]
        sky.state_of(scene).pop("stamp", None)


def set_sky(scene: Any, kind: str, colors: Sequence[tuple[float, str]]) -> None:
    """Give the scene the file's plain world of this kind. If there is none, it is made from a colour ramp."""
    if not records.is_a(scene.world, kind):
        plain = [world for world in bpy.data.worlds if not sky.has_weather(world)]
        sky.replace_world(scene, records.find(plain, kind) or _new_sky(kind, colors))


def _new_sky(kind: str, colors: Sequence[tuple[float, str]]) -> bpy.types.World:
    """Return a world whose colour follows the ramp, from straight down to straight up."""
    world = bpy.data.worlds.new(f"Ridgelift {kind.title()}")
    records.write(world, kind)
    nodes = Nodes(compat.node_tree_of(world))
    direction = nodes.add("ShaderNodeTexCoord")["Generated"]
    color = nodes.ramp(nodes.remap(nodes.z_of(direction), -1.0, 1.0), colors)
    background = nodes.add("ShaderNodeBackground", {"Color": color, "Strength": _SKY_STRENGTH})[0]
    nodes.add("ShaderNodeOutputWorld", {"Surface": background})
    nodes.arrange()
    return world
