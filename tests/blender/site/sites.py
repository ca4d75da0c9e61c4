"""Making a site, editing it as a user would, and reading back what is shown."""

import bpy
import numpy as np
from mathutils import Vector

from tests.blender.looking import hillside, line, values
from tests.blender.rigging import select

ridgelift = bpy.ops.ridgelift
RUN = (0, -500), (60, -250), (-60, 0), (0, 300)
LOOK = {"trees": 6000, "undergrowth": False, "cover": "LOWLAND", "budget": 0}


def named(name):
    return bpy.data.objects[name]


def dressed(size=1500):
    terrain = hillside(size)
    ridgelift.dress_terrain(**LOOK)
    return terrain


def add(kind, name, *points, **settings):
    curve = line(*points)
    curve.name = name
    getattr(ridgelift, f"add_{kind}")(**settings)
    return curve


def add_hill(x, y, size="HS60"):
    bpy.context.scene.cursor.location = x, y, 0
    ridgelift.add_ski_hill(hill=size)
    bpy.context.scene.cursor.location = 0, 0, 0
    return bpy.context.object


def delete(*targets):
    select(*targets)
    bpy.ops.object.delete()


def duplicate(*targets):
    select(*targets)
    bpy.ops.object.duplicate()
    return bpy.context.object


def in_world(target, points):
    matrix = np.array(target.matrix_world)
    return np.reshape(points, (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]


def points_of(target):
    mesh = target.data
    return in_world(target, values(mesh, "position", "vector", 3) if mesh.vertices else [])


def shown_trees(name="Hillside Trees"):
    trees = named(name)
    is_shown = ~values(trees.data, "cleared", dtype=bool) & (values(trees.data, "rank") < 1)
    return points_of(trees)[is_shown]


def evaluated(target):
    return target.evaluated_get(bpy.context.evaluated_depsgraph_get())


def instances_of(name):
    """The world matrix of each instance that an object shows at this frame."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [each.matrix_world.copy() for each in instances if each.parent and each.parent.name == name]
    )


def top_of(targets, x, y):
    """The highest of these objects' surfaces over a point, or NaN."""
    heights = [np.nan]
    for target in targets:
        inverse = target.matrix_world.inverted()
        down = inverse.to_3x3() @ Vector((0, 0, -1))
        is_hit, place, *_ = evaluated(target).ray_cast(inverse @ Vector((x, y, 3000)), down)
        heights += [(target.matrix_world @ place).z] if is_hit else []
    return np.fmax.reduce(heights)


def sculpt(terrain, x, y, rise, radius):
    places = values(terrain.data, "position", "vector", 3)
    places[:, 2] += rise * np.clip(1 - np.hypot(places[:, 0] - x, places[:, 1] - y) / radius, 0, 1)
    terrain.data.vertices.foreach_set("co", places.ravel())
    terrain.data.update()


def paint_vertices(terrain, mask, x, y, radius, value=0):
    places = values(terrain.data, "position", "vector", 3)
    for index in np.flatnonzero(np.hypot(places[:, 0] - x, places[:, 1] - y) < radius):
        terrain.data.attributes[mask].data[index].color = value, value, value, 1
    terrain.data.update()


def geometry():
    """The world positions of every mesh's points that are shown, sorted, by the object's name."""
    found = {}
    for each in bpy.context.scene.objects:
        if each.type == "MESH" and not each.hide_viewport:
            mesh = evaluated(each).data if evaluated(each).data.polygons else each.data
            if mesh.vertices:
                points = in_world(each, values(mesh, "position", "vector", 3))
                points = (
                    points[~values(mesh, "cleared", dtype=bool)] if "cleared" in mesh.attributes else points
                )
                found[each.name] = np.sort(points, axis=0)
    return found


def assert_same(found, expected, tolerance=2e-3):
    assert found.keys() == expected.keys(), found.keys() ^ expected.keys()
    for name, points in found.items():
        np.testing.assert_allclose(points, expected[name], rtol=0, atol=tolerance, err_msg=name)


def keys(points):
    return set(map(tuple, points.round(2).tolist()))
