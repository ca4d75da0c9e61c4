"""Colliders and props that appear, vanish, jump, spin or change their meshes during a bake."""

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything
from tests.blender.rigging import bake, character, cube, curves, floor, heads, key, played, select

ops = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 40


def heights(target, frames):
    def lowest():
        shown = target.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return min((shown.matrix_world @ vertex.co).z for vertex in shown.data.vertices)

    return played(lowest, frames)


def key_presence(target, how, shown):
    """`shown` tells by frame whether it is there."""
    if how == "scale":
        key(target, "scale", {frame - 1: [float(not each)] * 3 for frame, each in shown.items() if frame > 1})
        key(target, "scale", {frame: [float(each)] * 3 for frame, each in shown.items()})
    elif how == "mask":
        key(target.modifiers.new("Mask", "MASK"), "invert_vertex_group", shown)
        target.modifiers["Mask"].vertex_group = target.vertex_groups.new().name
    else:
        key(target, how, {frame: not is_shown for frame, is_shown in shown.items()})


@pytest.mark.parametrize("how", ["hide_viewport", "hide_render", "scale", "mask"])
def test_a_prop_falls_when_its_shelf_vanishes_and_lands_on_one_that_has_appeared(how):
    box = cube((0, 0, 2.1), "BOX")
    floor()
    key_presence(floor(2, location=(0, 0, 2)), how, {1: True, 15: False})
    key_presence(floor(2, location=(0, 0, 1)), how, {1: False, 10: True, 31: False})
    bake(box)
    assert heights(box, [15, 21, 30, 40]) == pytest.approx([2, 1.69, 1, 0.31], abs=0.04)


def test_a_jelly_falls_when_its_shelf_vanishes_and_lands_on_one_that_has_appeared():
    jelly = cube((0, 0, 2.1))
    key_presence(floor(2, location=(0, 0, 2)), "hide_viewport", {1: True, 10: False})
    key_presence(floor(2, location=(0, 0, 1.7)), "hide_viewport", {1: False, 5: True})
    select(jelly)
    ops.bake_soft_body()
    assert heights(jelly, [10, 40]) == pytest.approx([2, 1.7], abs=0.03)


def test_a_walker_drops_when_the_bridge_vanishes():
    floor(location=(0, 0, -2))
    key_presence(floor(), "hide_viewport", {1: True, 20: False})
    ops.add_toy(toy="MANNEQUIN")
    rig = bpy.context.object
    ops.bake_walk()
    before, after = heads(rig, [20, 40])[..., 2].max(axis=1)
    assert after < 0 < 1.3 < before


def test_a_collider_that_appears_goes_on_changing_its_shape():
    box, lift = cube((0, 0, 0.5), "BOX"), floor(4)
    lift.shape_key_add()
    raised = lift.shape_key_add()
    for point in raised.data:
        point.co.z += 1
    key(raised, "value", {10: 0, 40: 1})
    key_presence(lift, "hide_viewport", {1: False, 3: True})
    bake(box)
    assert heights(box, [40]) == pytest.approx([1], abs=0.02)


@pytest.mark.parametrize("now", [1, 20])
def test_a_prop_takes_part_only_while_it_is_shown(now):
    floor()
    late, early, upper = cube((3, 0, 2.1), "BOX"), cube((0, 0, 0.1), "BOX"), cube((0, 0, 0.3), "BOX")
    key_presence(late, "hide_viewport", {1: False, 15: True})
    key_presence(early, "hide_viewport", {1: True, 15: False})
    bpy.context.scene.frame_set(now)
    count = len(bpy.data.objects)
    bake(upper)
    assert len(bpy.data.objects) == count
    assert heights(late, [15, 21, 40]) == pytest.approx([2, 1.69, 0], abs=0.04)
    assert heights(upper, [15, 40]) == pytest.approx([0.2, 0], abs=0.01)
    assert played(lambda: early.location.copy(), [40])[0] == pytest.approx((0, 0, 0.1), abs=0.01)
    bpy.context.scene.frame_set(15)
    late.location.y = 4
    bake(upper)
    assert played(lambda: late.location.y, [15, 40]) == pytest.approx([4, 4], abs=0.01)


def test_a_character_that_vanishes_for_a_while_is_baked_throughout():
    rig = character(place=(0, 0, 0.1))
    floor()
    bake(rig)
    wanted, before = heads(rig, [40]), everything()
    key_presence(rig, "hide_viewport", {1: True, 5: False, 30: True})
    ops.bake_ragdoll()
    assert heads(rig, [40]) == pytest.approx(wanted, abs=1e-3)
    assert len(everything()[0]) == len(before[0]) + 1  # The edited bake is kept.


@pytest.mark.parametrize(("degrees", "by"), [(120, "object"), (360, "parent"), (120, "bone")])
def test_a_fast_blade_hits_what_its_tip_passes(degrees, by):
    scene = bpy.context.scene
    scene.use_gravity, scene.frame_end = False, 3
    ball, blade = cube((0.45, 0.78, 0), "SPHERE"), cube((0, 0, 0))
    for vertex in blade.data.vertices:
        vertex.co.x = 1.0 * (vertex.co.x > 0)
    spun = blade
    if by == "parent":
        spun = blade.parent = bpy.data.objects.new("Hub", None)
    elif by == "bone":
        rig = character("Hub", {"hub": (None, (0, 0, 0), (0, 1, 0), 0.01)})
        bpy.data.objects.remove(rig.children[0])
        blade.vertex_groups.new(name="hub").add(range(8), 1, "REPLACE")
        blade.modifiers.new("Armature", "ARMATURE").object, spun = rig, rig.pose.bones["hub"]
    spun.rotation_mode = "XYZ"
    key(spun, "rotation_euler", {1: (0, 0, 0), 3: (0, 0, 2 * np.radians(degrees))})
    bake(ball)
    second, third = played(lambda: ball.location.copy(), [2, 3])
    assert np.linalg.norm(third - second) == pytest.approx(0.9 * np.radians(degrees), rel=0.35)


def test_a_collider_that_jumps_does_not_sweep_the_way_between():
    floor()
    box, wall = cube((0, 0, 0.1), "BOX"), cube((0, 0, 0))
    key(wall, "location", {1: (-3, 0, 0.1), 10: (3, 0, 0.1)})
    for curve in curves(wall):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT"
    bake(box)
    assert played(lambda: box.location.copy(), [40])[0] == pytest.approx((0, 0, 0.1), abs=0.01)


def test_a_fall_that_outlasts_the_scene_meets_the_colliders_as_they_are_then():
    ops.add_ski_hill(hill="HS60")
    hill = bpy.context.object
    ops.bake_jump(torso=-15)
    jumper, last = bpy.context.object, bpy.context.scene.frame_end
    path = played(lambda: jumper.location.copy(), range(last, 0, -10))
    in_the_way = path[np.argmax(np.linalg.norm(path - path[0], axis=1) > 8)]
    crate = cube((0, 0, 0))
    crate.scale = 20, 20, 20
    key(crate, "location", {50: in_the_way, 70: in_the_way + (0, 0, 50)})
    bpy.context.scene.frame_end = 40
    select(hill)
    ops.bake_jump(torso=-15)
    assert played(lambda: bpy.context.object.location.copy(), [last])[0] == pytest.approx(path[0], abs=0.01)
