"""Adding an underwater scene: a seabed, haze, light from above, a camera, and jellyfish in a box of water.

The constants are in metres from the 3D cursor. `origin` is that cursor, and `units` the scene's per metre.
"""

from math import radians
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....core.physics.skeleton.shapes import CUBE_CORNERS, CUBE_FACES
from ....core.physics.soft import seabed
from ....core.physics.soft.settings import JellyfishSettings, OceanSettings
from ....core.runtime.arrays import Floats
from ...scene import attributes, coordinates, lighting, objects
from . import jellyfish, ocean_materials, waters

_DEPTH = 5.0  # of the haze above the seabed
_WATER_CENTRE = np.array([0, 0, 1.6])
_WATER_HALF_SIZE = np.array([1.5, 1.5, 1.5])

# The jellyfish stand on a sunflower spiral, which spreads any number of them evenly.
_GOLDEN_ANGLE = 2.4  # radians
_GOLDEN_FRACTION = 0.62  # of the range of heights, from one jellyfish to the next
_SPIRAL_START = 0.3  # It keeps the first one off the centre and off the lowest height.
_SPIRAL_RADIUS_X = 1.2
_SPIRAL_RADIUS_Y = 0.8
_LOWEST_HEIGHT = 1.25
_HEIGHT_RANGE = 0.9
_MAX_SIZE = 0.6
_SHARED_SIZE = 1.1  # Many jellyfish get this over the cube root of their number.
_SIZE_FACTORS = 0.65, 1
_TILT_DEVIATION = 0.22  # radians
_MAX_HEADING = 6  # radians
_SEED_LIMIT = 1_000_000

_SKY_GRADIENT = (0.0, "06283C"), (0.5, "0B5675"), (0.62, "3FB4CC"), (0.85, "E0FFFF")  # from below to above
_SUN_STRENGTH = 12.0  # W/m²
_SUN_COLOR = 1.0, 0.95, 0.85
_SUN_ANGULAR_DIAMETER = radians(12)
_SUN_ROTATION = radians(14), radians(10), 0

_CAMERA_POSITION = np.array([0.3, -4.3, 1.2])
_CAMERA_AIM_DROP = 0, 0, 0.1  # below the centre of the water
_FOCAL_LENGTH = 24  # mm
_CLIP_START = 0.1
_CLIP_END = 100


def add(context: Any, settings: OceanSettings) -> list[Any]:
    """Add the scene at the 3D cursor, and return the jellyfish followed by the water."""
    units = coordinates.units_per_metre(context.scene)
    origin = np.array(context.scene.cursor.location)
    _add_seabed(context, settings.seed)
    _add_haze(context, units)
    _add_light(context, origin, units)
    _add_camera(context, origin, units)
    water = waters.add(context, origin + _WATER_CENTRE * units, _WATER_HALF_SIZE * units)
    waters.make_aquarium(water)  # It is closed and weightless, so the jellyfish stay in view.
    return [*_add_jellyfish(context, settings, origin, units), water]


def _add_seabed(context: Any, seed: int) -> None:
    """Add the sand and boulders, which collide, and the weed and floating specks, which do not."""
    seabed_material = ocean_materials.seabed(context.scene)
    speck_material = ocean_materials.specks()
    for name, model, material, collides in (
        ("Seabed", seabed.sand(seed), seabed_material, "AUTO"),
        ("Boulders", seabed.boulders(seed), seabed_material, "AUTO"),
        ("Weed", seabed.weed(seed), seabed_material, "NEVER"),
        ("Specks", seabed.specks(seed), speck_material, "NEVER"),
    ):
        mesh = bpy.data.meshes.new(name)
        attributes.set_geometry(mesh, model.vertices, model.quads)
        attributes.write_colors(mesh, model.colors)
        mesh.shade_smooth()
        added = _add_at_cursor(context, mesh, material)
        added.ridgelift.collides = collides


def _add_haze(context: Any, units: float) -> None:
    """Add a box with a volume material, as wide as the seabed, which starts 2 m under it."""
    mesh = bpy.data.meshes.new("Haze")
    half_size = seabed.REACH, seabed.REACH, _DEPTH / 2 + 1
    centre = 0, 0, _DEPTH / 2 - 1
    attributes.set_geometry(mesh, CUBE_CORNERS * half_size + centre, CUBE_FACES)
    haze = _add_at_cursor(context, mesh, ocean_materials.haze(units))
    haze.display_type = "BOUNDS"


def _add_at_cursor(context: Any, mesh: Any, material: Any) -> Any:
    """Return a new object at the 3D cursor, for a mesh that is modelled in metres."""
    mesh.materials.append(material)
    added: Any = objects.add(context, mesh.name, mesh)
    added.location = context.scene.cursor.location
    added.scale = [coordinates.units_per_metre(context.scene)] * 3
    return added


def _add_light(context: Any, origin: Floats, units: float) -> None:
    """Give the scene a blue world that is brightest overhead, and a sun."""
    lighting.set_sky(context.scene, "sea light", _SKY_GRADIENT)
    light: Any = bpy.data.lights.new("Sea Sun", "SUN")
    light.energy = _SUN_STRENGTH
    light.color = _SUN_COLOR
    light.angle = _SUN_ANGULAR_DIAMETER
    sun: Any = objects.add(context, light.name, light)
    sun.location = origin + (0, 0, _DEPTH * units)
    sun.rotation_euler = _SUN_ROTATION


def _add_camera(context: Any, origin: Floats, units: float) -> None:
    """Add a camera that looks at the water, and make it the scene's."""
    data: Any = bpy.data.cameras.new("Ocean Camera")
    data.lens = _FOCAL_LENGTH
    data.clip_start = _CLIP_START * units
    data.clip_end = _CLIP_END * units
    camera: Any = objects.add(context, data.name, data)
    camera.location = origin + _CAMERA_POSITION * units
    backwards = Vector(_CAMERA_POSITION - _WATER_CENTRE + _CAMERA_AIM_DROP)
    camera.rotation_euler = backwards.to_track_quat("Z", "Y").to_euler()
    context.scene.camera = camera


def _add_jellyfish(context: Any, settings: OceanSettings, origin: Floats, units: float) -> list[Any]:
    """Return new jellyfish that are spread through the water, with random sizes and tilts."""
    random = np.random.default_rng(settings.seed)
    count = settings.jellyfish
    max_size = min(_MAX_SIZE, _SHARED_SIZE / np.cbrt(count + 1))
    added = []
    for index in range(count):
        in_disc = np.sqrt((index + _SPIRAL_START) / count) * np.exp(1j * _GOLDEN_ANGLE * index)
        height = _LOWEST_HEIGHT + (_GOLDEN_FRACTION * index + _SPIRAL_START) % 1 * _HEIGHT_RANGE
        position = np.array([_SPIRAL_RADIUS_X * in_disc.imag, _SPIRAL_RADIUS_Y * in_disc.real, height])
        size = max_size * random.uniform(*_SIZE_FACTORS)
        shape = JellyfishSettings(size, seed=(settings.seed + index) % _SEED_LIMIT)
        animal = jellyfish.add(context, shape, origin + position * units)
        tilts = random.normal(0, _TILT_DEVIATION, 2)
        animal.rotation_euler = *tilts, random.uniform(0, _MAX_HEADING)
        added.append(animal)
    return added
