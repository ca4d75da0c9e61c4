"""Bakes under Time Stretching."""

import bpy
import numpy as np
import pytest

from tests.blender.rigging import bake, character, cube, floor, heads, key, played, select

ops = bpy.ops.ridgelift


def stretch(factor):
    scene = bpy.context.scene
    scene.render.frame_map_new, scene.frame_end = round(100 * factor), round(24 * factor)


@pytest.mark.parametrize("factor", [2, 0.5])
def test_a_fall_is_stretched_with_the_rest_of_the_animation(factor):
    rig, scene = character(place=(0, 0, 0.1)), bpy.context.scene
    key(floor(), "location", {1: (0, 0, 0), 24: (0, 0, 0.5)})
    stretch(1)
    bake(rig, start=4, blend_out=4)
    wanted = heads(rig, range(2, 25, 2))
    ops.discard_ragdoll()
    stretch(factor)
    bake(rig, start=round(4 * factor), blend_out=4)
    assert (scene.render.frame_map_new, scene.frame_start, scene.frame_end) == (100 * factor, 1, 24 * factor)
    assert heads(rig, [round(frame * factor) for frame in range(2, 25, 2)]) == pytest.approx(wanted, abs=1e-4)


def test_a_jelly_in_slow_motion_meets_a_collider_where_it_is_shown():
    jelly, lift = cube((0, 0, 0.1)), floor()
    key(lift, "location", {1: (0, 0, 0), 24: (0, 0, 1)})
    stretch(2)
    select(jelly)
    ops.bake_soft_body()

    def bottom():
        shown = jelly.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return min((shown.matrix_world @ vertex.co).z for vertex in shown.data.vertices)

    assert played(bottom, [48])[0] == pytest.approx(1, abs=0.05)


def test_the_scene_is_lengthened_to_show_all_of_a_stretched_jump():
    stretch(2)
    ops.add_ski_hill(hill="HS40")
    ops.bake_jump()
    assert (
        np.multiply(bpy.context.object.animation_data.action.frame_range, 2)[1] == bpy.context.scene.frame_end
    )
