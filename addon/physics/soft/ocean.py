"""An underwater setting: a seabed, haze, light from above, and jellyfish in a box of water."""

from math import radians
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....core.physics.skeleton.shapes import SIDES, SIGNS
from ....core.physics.soft import seabed
from ....core.physics.soft.settings import JellyfishSettings, OceanSettings
from ...runtime import compat
from ...scene import attributes, clips, coordinates, lighting, objects
from ...scene.nodes import new_material, srgb
from . import jellyfish, waters

_HALF, _CENTRE = np.array([1.5, 1.5, 1.5]), np.array([0, 0, 1.6])  # of the water's box
_DEPTH = 5.0
_GLOW = ((0.0, "06283C"), (0.5, "0B5675"), (0.62, "3FB4CC"), (0.85, "E0FFFF"))


def add(context: Any, settings: OceanSettings) -> list[Any]:
    """At the 3D cursor. Returns the jellyfish, and then the water."""
    scene, units = context.scene, coordinates.units_per_metre(context.scene)
    origin, random = np.array(scene.cursor.location), np.random.default_rng(settings.seed)
    floor, glint = _floor_material(scene), _speck_material()
    for name, make, material in (
        ("Seabed", seabed.sand, floor),
        ("Boulders", seabed.boulders, floor),
        ("Weed", seabed.weed, floor),
        ("Specks", seabed.specks, glint),
    ):
        part, mesh = make(settings.seed), bpy.data.meshes.new(name)
        attributes.set_geometry(mesh, part.vertices, part.quads)
        attributes.write_colours(mesh, part.colours)
        mesh.shade_smooth()
        _add_scenery(context, mesh, material).ridgelift.collides = (
            "NEVER" if name in ("Weed", "Specks") else "AUTO"
        )
    _add_scenery(context, _haze_box(), _haze_material(units)).display_type = "BOUNDS"
    _add_light_and_camera(context, origin, units)

    water = waters.add(context, origin + _CENTRE * units, _HALF * units)
    water.ridgelift_water_lift, water.ridgelift_water_walls = "WEIGHTLESS", "CLOSED"
    added, size = [], min(0.6, 1.1 / np.cbrt(settings.jellyfish + 1))
    for number in range(settings.jellyfish):
        around = np.sqrt((number + 0.3) / settings.jellyfish) * np.exp(2.4j * number)
        place = np.array([1.2 * around.imag, 0.8 * around.real, 1.25 + (0.62 * number + 0.3) % 1 * 0.9])
        own = JellyfishSettings(size * random.uniform(0.65, 1), seed=(settings.seed + number) % 1_000_000)
        added.append(jellyfish.add(context, own, origin + place * units))
        added[-1].rotation_euler = *random.normal(0, 0.22, 2), random.uniform(0, 6)
    return [*added, water]


def _add_scenery(context: Any, mesh: Any, material: Any) -> Any:
    mesh.materials.append(material)
    added = objects.add(context, mesh.name, mesh)
    added.location, added.scale = (
        context.scene.cursor.location,
        [coordinates.units_per_metre(context.scene)] * 3,
    )
    return added


def _haze_box() -> Any:
    mesh = bpy.data.meshes.new("Haze")
    corners = SIGNS * (seabed.REACH, seabed.REACH, _DEPTH / 2 + 1) + (0, 0, _DEPTH / 2 - 1)
    attributes.set_geometry(mesh, corners, SIDES)
    return mesh


def _haze_material(units: float) -> Any:
    """It absorbs and glows, which looks like scattering and renders without noise."""
    material, nodes = new_material("Ridgelift Haze")
    absorbed = nodes.add(
        "ShaderNodeVolumeAbsorption", {"Color": (0.1, 0.42, 0.48, 1), "Density": 0.24 / units}
    )
    glow = nodes.add("ShaderNodeEmission", {"Color": (0.01, 0.15, 0.33, 1), "Strength": 0.085 / units})
    nodes.add(
        "ShaderNodeOutputMaterial",
        {"Volume": nodes.add("ShaderNodeAddShader", {0: absorbed[0], 1: glow[0]})[0]},
    )
    nodes.arrange()
    return material


def _floor_material(scene: Any) -> Any:
    """Ripples, and the net of light that waves throw."""
    material, nodes = new_material("Ridgelift Seabed", colour="8FB0A0")
    place, time = nodes.add("ShaderNodeTexCoord")["Object"], nodes.add("ShaderNodeValue")[0]
    swell = nodes.add(
        "ShaderNodeTexNoise", {"Vector": place, "W": time, "Scale": 2.3, "Detail": 1}, noise_dimensions="4D"
    )
    warped = nodes.mix(0.42, place, swell["Color"])
    cells = nodes.add(
        "ShaderNodeTexVoronoi",
        {"Vector": warped, "Scale": 4.6},
        feature="DISTANCE_TO_EDGE",
        voronoi_dimensions="2D",
    )
    net = nodes.math("POWER", nodes.remap(cells[0], 0.0, 0.3, 1.0, 0.0), 4.0)
    upward = nodes.remap(nodes.height_of(nodes.add("ShaderNodeNewGeometry")["Normal"]), 0.1, 1.0)
    light = nodes.math("MULTIPLY_ADD", nodes.math("MULTIPLY", net, upward), 0.6, 0.4)
    colour = nodes.mix(light, (0, 0, 0, 1), nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0])
    ripples = nodes.add(
        "ShaderNodeTexWave",
        {"Vector": place, "Scale": 1.1, "Distortion": 5, "Detail": 1},
        bands_direction="DIAGONAL",
    )
    bump = nodes.add("ShaderNodeBump", {"Height": ripples[1], "Strength": 0.5, "Distance": 0.03})[0]
    nodes.finish_matte({"Base Color": colour, "Normal": bump})
    pace = 0.25 * scene.render.fps_base / scene.render.fps
    clips.write(
        material.node_tree, "Caustics", 0, {time.path_from_id("default_value"): np.array([[0], [pace]])}
    )
    compat.curves_of(material.node_tree)[0].extrapolation = "LINEAR"
    return material


def _speck_material() -> Any:
    material, nodes = new_material("Ridgelift Specks")
    glow = {"Base Color": srgb("D8F4FF"), "Emission Color": srgb("D8F4FF"), "Emission Strength": 0.6}
    nodes.finish_matte(glow)
    return material


def _add_light_and_camera(context: Any, origin: Any, units: float) -> None:
    lighting.set_sky(context.scene, "sea light", _GLOW)
    light: Any = bpy.data.lights.new("Sea Sun", "SUN")
    light.energy, light.color, light.angle = 12.0, (1.0, 0.95, 0.85), radians(12)
    sun = objects.add(context, light.name, light)
    sun.location, sun.rotation_euler = origin + (0, 0, _DEPTH * units), (radians(14), radians(10), 0)
    lens: Any = bpy.data.cameras.new("Ocean Camera")
    lens.lens, lens.clip_start, lens.clip_end = 24, 0.1 * units, 100 * units
    camera, stand = objects.add(context, lens.name, lens), np.array([0.3, -4.3, 1.2])
    camera.location = origin + stand * units
    camera.rotation_euler = Vector(stand - _CENTRE + (0, 0, 0.1)).to_track_quat("Z", "Y").to_euler()
    context.scene.camera = camera
