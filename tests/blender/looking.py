"""Reading a scene back, as a user's script would."""

import importlib

import bpy
import numpy as np


def module(name):
    return importlib.import_module(f"bl_ext.user_default.ridgelift.{name}")


def values(mesh, name, field="value", width=1, dtype=np.float32):
    data = mesh.attributes[name].data
    found = np.empty(len(data) * width, dtype)
    data.foreach_get(field, found)
    return found.reshape(-1, width).squeeze()


def in_survey(target):
    scene, matrix = bpy.context.scene, np.array(target.matrix_world)
    world = values(target.data, "position", "vector", 3) @ matrix[:3, :3].T + matrix[:3, 3]
    return world * scene.unit_settings.scale_length + list(scene["ridgelift_record"]["origin"])


def faces_of(target):
    return values(target.data, ".corner_vert", dtype=np.int32).reshape(-1, 3)


def everything():
    """The name of every data-block, and what is active."""
    return sorted(map(repr, bpy.data.user_map())), bpy.context.object, list(bpy.context.scene.keys())


def rendered(folder, engine="CYCLES"):
    """The camera's view as (rows, columns, RGBA), bottom row first, transparent where there is only sky."""
    scene = bpy.context.scene
    scene.render.engine = (
        "BLENDER_EEVEE_NEXT" if engine == "BLENDER_EEVEE" and bpy.app.version < (5, 0) else engine
    )
    scene.render.resolution_x, scene.render.resolution_y = 160, 90
    scene.render.film_transparent, scene.render.filepath = True, str(folder / f"{engine}.png")
    scene.cycles.samples = scene.eevee.taa_render_samples = 8
    scene.cycles.use_denoising = False
    bpy.ops.render.render(write_still=True)
    return np.reshape(bpy.data.images.load(scene.render.filepath).pixels[:], (90, 160, 4))


def hillside(size):
    """A rolling slope that falls towards -Y."""
    bpy.ops.mesh.primitive_grid_add(size=size, x_subdivisions=90, y_subdivisions=90)
    target = bpy.context.object
    target.name, places = "Hillside", values(target.data, "position", "vector", 3)
    x, y, _ = places.T
    places[:, 2] = 0.28 * y + size / 90 * np.sin(x * 17 / size) * np.cos(y * 9 / size)
    target.data.vertices.foreach_set("co", places.ravel())
    target.data.update()
    return target


def line(*points):
    curve = bpy.data.curves.new("Line", "CURVE")
    spline, curve.bevel_depth = curve.splines.new("POLY"), 3
    spline.points.add(len(points) - 1)
    for point, (x, y) in zip(spline.points, points, strict=True):
        point.co = x, y, 0, 1
    bpy.context.scene.collection.objects.link(added := bpy.data.objects.new("Line", curve))
    bpy.ops.object.select_all(action="DESELECT")
    added.select_set(True)
    bpy.context.view_layer.objects.active = added
    return added
