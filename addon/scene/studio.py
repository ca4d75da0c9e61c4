"""A studio: a floor, a sky, a sun and a camera around whatever is in the scene, to bake on and to render.

The floor is found again by its record, a custom property that names its kind.
"""

from math import radians
from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.terrain.overview import TerrainOverview
from . import attributes, coordinates, lighting, objects, records, viewport
from .animated_colliders import restoring_frame
from .nodes import new_material, srgb

_FLOOR_KIND = "studio floor"  # of its record
_FLOOR_HALF_WIDTH = 30  # in widths of what stands on it
_MAX_BURIAL = 0.15  # metres that a mesh, such as a ramp's skirt, may reach under a floor at Z = 0
_MIN_WIDTH = 0.5  # metres, of what is framed
_FRAMING_MARGIN = 1.1
_FRAMES_SAMPLED = 6
_FRONT_AZIMUTH = radians(-70)  # anticlockwise from X. Characters face -Y.

_TILE_COLORS = "8C98A6", "7F8B9A"  # sRGB
_HORIZON_COLOR = "A9C6E6"
_HORIZON_STRENGTH = 0.9
_FADE_EXPONENT = 0.6


def add(context: Any) -> None:
    """Add the studio, and frame the whole animation. If it is there already, only the framing changes."""
    scene = context.scene
    units_per_metre = coordinates.units_per_metre(scene)
    meshes = [
        target
        for target in context.view_layer.objects
        if target.type == "MESH" and target.visible_get() and not records.is_a(target, _FLOOR_KIND)
    ]
    selected = [mesh for mesh in meshes if mesh.select_get() or (mesh.parent and mesh.parent.select_get())]
    lowest = _surface_points(context, selected or meshes)[:, 2].min()
    points = _points_over_time(context, meshes)
    low, high = points.min(axis=0), points.max(axis=0)
    centre = (low + high) / 2
    width = max(float(np.linalg.norm(high - low)), _MIN_WIDTH * units_per_metre)
    # The floor is never raised, since whatever hangs in the air is meant to fall.
    floor_height = lowest if lowest < -_MAX_BURIAL * min(width, units_per_metre) else 0
    if not records.find(scene.objects, _FLOOR_KIND):
        floor = _new_floor(context, width / units_per_metre)
        floor.location = *centre[:2], floor_height
        floor.scale = [units_per_metre] * 3
    lighting.add_light(context, _FRONT_AZIMUTH, (*high[:2], high[2] + width), is_studio=True)

    on_floor = points * (1, 1, 0) + (0, 0, floor_height)
    framed = centre + _FRAMING_MARGIN * (np.vstack([points, on_floor]) - centre)
    # The camera looks from the side, as at a mountain that is as high as it is wide.
    overview = TerrainOverview(heights=np.array([0, width]), width=width, downhill=_FRONT_AZIMUTH)
    lighting.add_camera(context, overview, framed, "Studio Camera", clip_factor=4 * _FLOOR_HALF_WIDTH)
    viewport.show_materials(context, scene_light=True)


def _points_over_time(context: Any, meshes: list[Any]) -> Floats:
    """Return world positions on the meshes, from frames that are spread over the scene's range."""
    scene = context.scene
    samples = []
    with restoring_frame(scene):
        for frame in np.linspace(scene.frame_start, scene.frame_end, _FRAMES_SAMPLED):
            scene.frame_set(round(frame))
            samples.append(_surface_points(context, meshes))
    return np.vstack(samples)


def _surface_points(context: Any, meshes: list[Any]) -> Floats:
    """Return world positions on the evaluated meshes, or with none, a person's box at the 3D cursor."""
    evaluated = (mesh.evaluated_get(context.evaluated_depsgraph_get()) for mesh in meshes)
    samples = [objects.vertex_sample(mesh) for mesh in evaluated if mesh.data.vertices]
    person = np.array([(-1, -1, 0), (1, 1, 2)]) * coordinates.units_per_metre(context.scene)
    return np.vstack(samples or [person + context.scene.cursor.location])


def _new_floor(context: Any, width: float) -> Any:
    """Return a square floor, whose mesh is in metres, for a subject this many metres wide."""
    mesh = bpy.data.meshes.new("Floor")
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    attributes.set_geometry(mesh, _FLOOR_HALF_WIDTH * width * square, np.array([range(4)]))
    mesh.materials.append(_new_material(width))
    floor = objects.add(context, mesh.name, mesh)
    records.write(floor, _FLOOR_KIND)
    return floor


def _new_material(width: float) -> Any:
    """Return a material of one-metre tiles, which show speed and scale. Far off, it fades into the sky."""
    material, nodes = new_material("Ridgelift Floor", color=_TILE_COLORS[0])
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    # The checker is solid, and Z = 0 lies on a boundary between its cubes.
    raised = nodes.add("ShaderNodeVectorMath", {0: position, 1: (0, 0, 0.5)}, operation="ADD")[0]
    light, dark = map(srgb, _TILE_COLORS)
    checker = {"Vector": raised, "Color1": light, "Color2": dark, "Scale": 1.0}
    tiles = nodes.add("ShaderNodeTexChecker", checker)[0]
    distance = nodes.add("ShaderNodeVectorMath", {0: position}, operation="LENGTH")["Value"]
    fade = nodes.math("POWER", nodes.remap(distance, width, _FLOOR_HALF_WIDTH * width / 3), _FADE_EXPONENT)
    nodes.finish_matte(
        {
            "Base Color": nodes.mix(fade, tiles, (0, 0, 0, 1)),
            "Emission Color": srgb(_HORIZON_COLOR),
            "Emission Strength": nodes.math("MULTIPLY", fade, _HORIZON_STRENGTH),
        }
    )
    return material
