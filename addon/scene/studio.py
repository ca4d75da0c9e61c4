"""A floor, light and a camera round whatever is in the scene, to bake on and to show a clip in."""

from math import radians
from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.terrain.overview import TerrainOverview
from . import attributes, coordinates, lighting, objects, records, viewport
from .animated_colliders import keeping_frame
from .nodes import new_material, srgb

_KIND = "studio floor"
_TILES, _HORIZON = ("8C98A6", "7F8B9A"), "A9C6E6"
_REACH = 30  # The floor's half width, in widths of what stands on it.
_MARGIN, _GLANCES = 1.1, 6
_FRONT = radians(-70)  # Characters face -Y.


def add(context: Any) -> None:
    """Doing it again only frames the scene anew, with all that has been animated since."""
    units, scene = coordinates.units_per_metre(context.scene), context.scene
    meshes = [
        each
        for each in context.view_layer.objects
        if each.type == "MESH" and each.visible_get() and not records.is_a(each, _KIND)
    ]
    chosen = [each for each in meshes if each.select_get() or (each.parent and each.parent.select_get())]
    lowest, seen = _places(context, chosen or meshes)[:, 2].min(), []
    with keeping_frame(scene):
        for frame in np.linspace(scene.frame_start, scene.frame_end, _GLANCES):
            scene.frame_set(round(frame))
            seen.append(_places(context, meshes))
    places = np.vstack(seen)
    low, high = places.min(axis=0), places.max(axis=0)
    width = max(float(np.linalg.norm(high - low)), 0.5 * units)
    # What hangs in the air is meant to fall, and a ramp's skirt to be buried.
    level = lowest if lowest < -0.15 * min(width, units) else 0
    if not records.find(scene.objects, _KIND):
        floor = _new_floor(context, width / units)
        floor.location, floor.scale = (*(low + high)[:2] / 2, level), [units] * 3
    lighting.add_light(context, _FRONT, (*high[:2], high[2] + width))
    places, middle = np.vstack([places, places * (1, 1, 0) + (0, 0, level)]), (low + high) / 2
    places = middle + _MARGIN * (places - middle)
    lighting.add_camera(
        context, TerrainOverview(np.array([0, width]), width, _FRONT), places, "Studio Camera", 4 * _REACH
    )
    viewport.show_materials(context, scene_light=True)


def _places(context: Any, meshes: list[Any]) -> Floats:
    """On each mesh, or round a person at the 3D cursor."""
    shown = (each.evaluated_get(context.evaluated_depsgraph_get()) for each in meshes)
    found = [
        objects.world_sample(each, attributes.read(each.data, "position"))
        for each in shown
        if each.data.vertices
    ]
    person = np.array([(-1, -1, 0), (1, 1, 2)]) * coordinates.units_per_metre(context.scene)
    return np.vstack(found or [person + context.scene.cursor.location])


def _new_floor(context: Any, width: float) -> Any:
    mesh, square = bpy.data.meshes.new("Floor"), np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    attributes.set_geometry(mesh, _REACH * width * square, np.array([range(4)]))
    mesh.materials.append(_new_material(width))
    floor = objects.add(context, mesh.name, mesh)
    records.write(floor, _KIND)
    return floor


def _new_material(width: float) -> Any:
    """Tiles of a metre show speed and scale. Far off, they fade into the sky."""
    material, nodes = new_material("Ridgelift Floor", colour=_TILES[0])
    place = nodes.add("ShaderNodeTexCoord")["Object"]
    raised = nodes.add("ShaderNodeVectorMath", {0: place, 1: (0, 0, 0.5)})[0]
    tiles = nodes.add("ShaderNodeTexChecker", dict(enumerate([raised, *map(srgb, _TILES), 1.0])))[0]
    distance = nodes.add("ShaderNodeVectorMath", {0: place}, operation="LENGTH")["Value"]
    fade = nodes.math("POWER", nodes.remap(distance, width, _REACH * width / 3), 0.6)
    nodes.finish_matte(
        {
            "Base Color": nodes.mix(fade, tiles, (0, 0, 0, 1)),
            "Emission Color": srgb(_HORIZON),
            "Emission Strength": nodes.math("MULTIPLY", fade, 0.9),
        }
    )
    return material
