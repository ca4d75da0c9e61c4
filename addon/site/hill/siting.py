"""Where a new hill goes, and how it is first seen."""

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....core.site.hill.frames import out_of_frame
from ....core.site.hill.pieces import xyz
from ....core.site.hill.profile import Profile
from ...scene import coordinates, lighting, objects, records, viewport
from . import hills


def terrain_under(context: Any, place: Any) -> Any:
    """A built terrain, or the active mesh if it is big enough to be one."""
    active, units = context.view_layer.objects.active, coordinates.units_per_metre(context.scene)
    is_large = active and active.type == "MESH" and min(active.dimensions.xy) > 150 * units
    is_ours = records.is_a(active, "hill") or records.is_a(active, "hill part")
    candidates = [active] if is_large and not is_ours else []
    candidates += [each for each in context.view_layer.objects if _is_terrain(each)]
    candidates += filter(None, (each.ridgelift_hill.terrain for each in hills.in_scene(context.scene)))
    usable = (each for each in candidates if each.visible_get() and each.data.polygons and not each.library)
    around = np.add(
        place, [(0, 0, 0), (30, 30, 0), (-30, -30, 0)]
    )  # The place may be on another hill's slope.
    return next((each for each in usable if np.isfinite(_heights(context, each, around)).any()), None)


def _is_terrain(target: Any) -> bool:
    is_made = target.type == "MESH" and records.is_a(target.data, "landscape")
    return is_made or records.is_a(target, "terrain")


def _heights(context: Any, terrain: Any, places: Any) -> Any:
    inverse, units = terrain.matrix_world.inverted_safe(), coordinates.units_per_metre(context.scene)
    evaluated, down = (
        terrain.evaluated_get(context.evaluated_depsgraph_get()),
        inverse.to_3x3() @ Vector((0, 0, -1)),
    )
    top = max((terrain.matrix_world @ Vector(corner)).z for corner in terrain.bound_box) + 1
    hits = (evaluated.ray_cast(inverse @ Vector((x * units, y * units, top)), down) for x, y, _ in places)
    return np.array([(terrain.matrix_world @ hit).z / units if found else np.nan for found, hit, *_ in hits])


def best_stance(context: Any, terrain: Any, profile: Profile, place: Any, headings: Any) -> tuple[Any, float]:
    """The height and the heading that move the least earth."""
    x = np.linspace(0, profile.U[0] + 30, 16)
    gaps = np.array(
        [_heights(context, terrain, out_of_frame(xyz(x, 0, 0), place, each)) for each in headings]
    )
    gaps -= profile.height(x)
    gaps[:, 0] = _heights(context, terrain, [place]) - profile.z[0]
    levels = np.nanmedian(gaps, axis=1)
    best = int(np.nan_to_num(np.abs(gaps - levels[:, None]), nan=100).sum(axis=1).argmin())
    return (place[0], place[1], levels[best]), float(headings[best])


def overhangs(context: Any, terrain: Any, profile: Profile, place: Any, heading: float) -> bool:
    """Looks just beyond each end, where no earthworks have left a hole."""
    ends = xyz(np.array([profile.inrun[-1, 0], profile.x[-1] + 5]), 0, 0)
    return bool(np.isnan(_heights(context, terrain, out_of_frame(ends, place, heading))).any())


def _is_lit(scene: Any) -> bool:
    """By a sun, even one that the night has hidden, or by a sky of the user's own."""
    nodes = scene.world.node_tree.nodes if scene.world and scene.world.node_tree else ()
    has_sky = any(node.type in ("TEX_ENVIRONMENT", "TEX_SKY") for node in nodes)
    return has_sky or any(each.type == "LIGHT" and each.data.type == "SUN" for each in scene.objects)


def present(context: Any, hill: Any, profile: Profile) -> None:
    """Light it and frame it. A scene keeps its own light, and a terrain's or another hill's camera."""
    scene, matrix = context.scene, hill.matrix_world
    top = profile.inrun[-1]
    if not _is_lit(scene):
        lighting.add_light(
            context, hills.stance(hill, scene)[1] + 0.2, matrix @ Vector((top[0], 0, top[1] + 40))
        )
    if not records.find(scene.objects, "camera") and len(hills.in_scene(scene)) == 1:
        lens: Any = bpy.data.cameras.new("Hill Camera")
        camera, w = objects.add(context, "Hill Camera", lens), profile.certificate.w
        lens.lens, lens.clip_start, lens.clip_end = 38, matrix.median_scale, 10_000 * matrix.median_scale
        camera.parent, camera.rotation_euler = hill, np.radians((81, 0, 121)).tolist()
        context.view_layer.update()
        framed = [
            (top[0] - 6, 0, top[1] + 0.1 * w),
            (profile.x[-1] - 0.35 * profile.certificate.a, 0, profile.z[-1]),
        ]
        places = objects.world_sample(hill, np.array(framed)).ravel().tolist()
        camera.location = (
            matrix.inverted() @ camera.camera_fit_coords(context.evaluated_depsgraph_get(), places)[0]
        )
        scene.camera = camera
    ends = xyz(np.array([top[0], profile.x[-1]]), 0, np.array([top[1], profile.z[-1]]))
    viewport.frame(context, objects.world_sample(hill, ends))
