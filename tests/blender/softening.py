"""Building soft bodies in Blender, and reading their motion back."""

import bpy
import numpy as np

from tests.blender.rigging import played, select


def cube(name="Jelly", place=(0, 0, 0.5), size=0.3, cuts=2):
    """Return a new cube. With two cuts it has 56 vertices."""
    bpy.ops.mesh.primitive_cube_add(size=size, location=place)
    if cuts:
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.subdivide(number_cuts=cuts)
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.object.name = name
    return bpy.context.object


def suzanne(levels=0, place=(0, 0, 0.6)):
    """Return a new, tilted Suzanne with a coarse cage, and this many levels of subdivision."""
    bpy.ops.mesh.primitive_monkey_add(size=0.5, location=place, rotation=(0.3, 0.4, 0))
    added = bpy.context.object
    added.ridgelift_soft_cells = 8
    if levels:
        added.modifiers.new("Smooth", "SUBSURF").levels = levels
    return added


def paint(target, name, chosen):
    """Add a group such as Soft Pin, with full weight where `chosen` is true of a vertex's position."""
    target.vertex_groups.new(name=f"Soft {name}").add(
        [each.index for each in target.data.vertices if chosen(each.co)], 1, "REPLACE"
    )


def bake(*targets, **settings):
    select(*targets)
    assert bpy.ops.ridgelift.bake_soft_body(**settings) == {"FINISHED"}


def places(target):
    """Return the world positions of an object's evaluated vertices."""
    source = target.evaluated_get(bpy.context.evaluated_depsgraph_get())
    positions = np.empty((len(source.data.vertices), 3), np.float32)
    matrix = np.array(source.matrix_world)
    source.data.vertices.foreach_get("co", positions.ravel())
    return positions @ matrix[:3, :3].T + matrix[:3, 3]


def motion(target, frames=None):
    """Return (frames, vertices, 3) world positions, over the scene's frames unless others are given."""
    return played(lambda: places(target), frames)


def state():
    """Return all that a bake changes, to compare before and after."""
    objects = [
        (
            each.name,
            each.data and each.data.name,
            each.parent and each.parent.name,
            np.round(each.matrix_parent_inverse, 5).tolist(),
            [(modifier.name, modifier.show_viewport, modifier.show_render) for modifier in each.modifiers],
            each.vertex_groups.keys(),
        )
        for each in bpy.data.objects
    ]
    return sorted(map(repr, bpy.data.user_map())), objects, bpy.context.scene.frame_current
