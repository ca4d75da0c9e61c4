"""Bake Soft Body on scenes as people make them."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from tests.blender.looking import module, rendered
from tests.blender.rigging import character, floor, key, select
from tests.blender.softening import bake, cube, motion, paint, places, state, suzanne


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 24


def test_cubes_that_share_a_mesh_fall_onto_each_other():
    floor()
    lower = cube(place=(0, 0, 0.2))
    upper = lower.copy()
    bpy.context.scene.collection.objects.link(upper)
    upper.location.z = 0.6
    before = places(upper)
    bake(lower, upper)
    below = motion(lower)
    above = motion(upper)
    assert np.abs(above[0] - before).max() < 1e-5
    assert below[..., 2].min() == pytest.approx(0, abs=0.002)
    assert np.ptp(below[..., 2], axis=1).min() < 0.27
    assert 0.18 < above[..., 2].min() < 0.3
    assert np.array_equal(motion(upper, [17, 3]), above[[16, 2]])


def test_the_default_cube_half_in_a_plane_comes_out_and_can_bend():
    floor()
    target = cube(place=(0, 0, 0), size=2, cuts=0)
    bpy.context.scene.frame_end = 60
    bake(target)
    last = motion(target, [60])[0]
    assert len(last) > 100
    assert (last[:, 2].min(), last[:, 2].max()) == (pytest.approx(0, abs=0.01), pytest.approx(1.95, abs=0.1))
    bake(target, subdivide=False)
    assert len(places(target)) == 8


def test_units_scale_mirroring_and_a_parent_make_no_difference():
    def fall(units):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.frame_end = 14
        bpy.context.scene.unit_settings.scale_length = 1 / units
        floor(10 * units)
        target = cube(place=(0, 0, 0), size=0.3 if units == 1 else 1)
        target.location.z = 0.5
        if units != 1:
            bpy.ops.object.empty_add()
            target.parent = bpy.context.object
            target.parent.scale = [units] * 3
            target.scale = (-0.3, 0.3, 0.3)
        bake(target, storage="SHAPE_KEYS" if units == 1 else "BONES")
        return motion(target)[..., 2].mean(axis=1) / units

    assert np.abs(fall(1) - fall(100)).max() < 0.002


def test_an_animated_collider_and_an_earlier_bake_push_it():
    bpy.context.scene.use_gravity = False
    first, second, paddle = (
        cube(name, (x, 0, 0)) for name, x in (("First", 0), ("Second", 0.6), ("Paddle", -0.5))
    )
    key(paddle, "location", {1: (-0.5, 0, 0), 24: (1, 0, 0)})
    second.hide_set(True)
    bake(first)
    second.hide_set(False)
    paddle.hide_set(True)
    bake(second)
    assert motion(first, [24])[0, :, 0].min() > 1.14
    assert motion(second, [24])[0, :, 0].mean() > 1.5


def test_an_object_that_is_keyed_is_thrown_from_the_start_frame():
    bpy.context.scene.use_gravity = False
    target = cube()
    key(target, "location", {1: (0, 0, 0), 9: (0.8, 0, 0)})
    bake(target, start=5)
    assert motion(target)[..., 0].mean(axis=1) == pytest.approx(np.arange(24) / 10, abs=1e-4)


def test_pins_ride_on_an_armature():
    rig = character()
    bone = rig.pose.bones["skull"]
    target = cube(place=(0, 0, 2.2))
    target.modifiers.new("Armature", "ARMATURE").object = rig
    target.vertex_groups.new(name="skull").add(range(56), 1, "REPLACE")
    paint(target, "Pin", lambda position: position.z < -0.1)
    bone.rotation_mode = "XYZ"
    key(bone, "rotation_euler", {1: (0, 0, 0), 6: (0, 0, 0), 10: (0.8, 0, 0)})
    animated = motion(target)
    pinned = np.array([each.co.z < -0.1 for each in target.data.vertices])
    bake(target)
    errors = np.linalg.norm(motion(target) - animated, axis=2)
    assert errors[:, pinned].max() < 0.005 < 0.05 < errors.max()


def test_a_wobble_rides_on_a_ragdoll_whose_rig_goes_on_working():
    floor()
    rig = character(place=(0, 0, 0.5))
    select(rig)
    bpy.ops.ridgelift.bake_ragdoll()
    skin = rig.children[0]
    skin.ridgelift_soft_kind = "WOBBLE"
    skin.ridgelift_soft_hold_base = False
    plain = motion(skin)
    bake(skin)
    in_place = motion(skin)
    assert skin.modifiers[0].show_viewport
    assert 0.03 < np.abs(in_place - plain).max() < 0.3
    skin.modifiers.new("Weld", "DISPLACE").strength = 0  # It cannot be worked through, so all is applied.
    bake(skin)
    assert not skin.modifiers[0].show_viewport
    assert np.quantile(np.abs(motion(skin) - in_place), 0.99) < 0.004


def test_a_wobble_keeps_the_meshs_own_shape_keys():
    target = cube()
    target.shape_key_add(name="Basis")
    smile = target.shape_key_add(name="Smile")
    for point in smile.data:
        point.co.x += 0.2
    key(smile, "value", {1: 0, 5: 0, 7: 1})
    target.ridgelift_soft_kind = "WOBBLE"
    plain = motion(target)
    bake(target)
    assert (motion(target) - plain)[..., 0].max() > 0.02
    target.data.shape_keys.key_blocks["Smile"].name = "Grin"
    target.data.materials.append(bpy.data.materials.new("Red"))
    bpy.ops.ridgelift.discard_soft_body()
    assert target.data.shape_keys.key_blocks.keys() == ["Basis", "Grin"]
    assert np.abs(motion(target) - plain).max() < 1e-6


@pytest.mark.parametrize("spoil", ["empty", "no faces", "flat", "torn", "instances"])
def test_a_failure_names_the_object_and_changes_nothing(spoil):
    floor()
    good = suzanne(2)
    bad = cube("Blob", (2, 0, 1))
    bake(good)
    if spoil in ("empty", "no faces"):
        bad.data.clear_geometry()
        bad.data.vertices.add(3 * (spoil == "no faces"))
    elif spoil == "flat":
        bad.scale.z = 0
    elif spoil == "torn":
        paint(bad, "Pin", lambda position: True)
        key(bad, "scale", {1: (1, 1, 1), 24: (1, 1, 900)})
    else:
        select(bad)
        bpy.ops.node.new_geometry_nodes_modifier()
        tree = bad.modifiers[0].node_group
        node = tree.nodes.new("GeometryNodeGeometryToInstance")
        tree.links.new(tree.nodes["Group Input"].outputs[0], node.inputs[0])
        tree.links.new(node.outputs[0], tree.nodes["Group Output"].inputs[0])
    bpy.context.scene.frame_set(7)
    before = state()
    shown = places(good)
    with pytest.raises(RuntimeError, match="Blob: "):
        bake(good, bad)
    assert state() == before
    assert np.array_equal(places(good), shown)


def test_a_preset_sets_every_selected_mesh_and_paint_makes_its_group():
    targets = cube(), cube("Other")
    select(*targets)
    bpy.ops.ridgelift.soft_body_preset(preset="SNOW")
    assert [(each.ridgelift_soft_stiffness, each.ridgelift_density) for each in targets] == [(1000, 450)] * 2
    bpy.ops.ridgelift.paint_soft_body(weights="STIFFNESS")
    group = targets[0].vertex_groups.active
    assert (bpy.context.mode, group.name, group.weight(0)) == ("PAINT_WEIGHT", "Soft Stiffness", 1)


def test_water_is_added_round_the_selection_and_its_current_can_be_keyed():
    target = cube()
    bpy.ops.ridgelift.add_water()
    water = bpy.context.object
    water.ridgelift_water_swirl = 0
    key(water, "ridgelift_water_current", {12: (0, 0, 0), 13: (0.5, 0, 0)})
    bpy.ops.ridgelift.bake_soft_body()
    path = motion(target).mean(axis=1)
    assert np.abs(path[:12] - path[0]).max() < 1e-4
    assert path[-1, 0] > 0.05


def test_an_ocean_is_ready_to_bake_and_renders_as_water(tmp_path):
    bpy.ops.ridgelift.add_ocean(jellyfish=2)
    fish = bpy.data.objects["Jellyfish"]
    bpy.ops.ridgelift.bake_soft_body(loop=True)
    frames = motion(fish)
    strides = np.linalg.norm(frames - np.roll(frames, 1, axis=0), axis=2).max(axis=1)
    assert 0 < strides[0] < 1.5 * strides[1:].max()
    bake(fish, loop=True, storage="BONES")
    boned = motion(fish)
    bake(fish, loop=True)
    assert np.abs(motion(fish) - boned).max() < 0.002
    red, green, blue, _ = rendered(tmp_path)[:20].mean(axis=(0, 1))
    assert 0.1 < red < min(green, blue)


def test_it_steps_live_under_a_hand_and_is_put_back():
    floor()
    target = cube(place=(0, 0, 0.151), cuts=0)
    before = state()
    module("addon.live").load_playground()
    selection = module("addon.physics.world.selections").Selection(soft_bodies=[target])
    settings = module("core.physics.world.settings").WorldBakeSettings(1, 2)
    sampled = module("addon.physics.world.reading").read(bpy.context, selection, settings)
    simulation = module("core.physics.soft.simulation").SoftSimulation(
        sampled.setup.soft_bodies, replace(sampled.setup.environment, fps=90), []
    )
    with module("addon.live.soft_bodies").ShownSoftBodies(
        bpy.context, [target], sampled.parts, simulation
    ) as live:
        for height in np.linspace(0.4, 0.3, 30):
            simulation.step([module("core.physics.soft.hands").Hand(np.array([0, 0, height]))])
        live.show(simulation)
        shown = places(target)
        assert shown[np.abs(shown[:, :2]).max(axis=1) < 0.02, 2].max() == pytest.approx(0.25, abs=0.005)
    assert state() == before


@pytest.mark.parametrize("kind", ["JELLY", "WOBBLE"])
def test_meshes_that_hang_on_one_another_move_as_one(kind):
    floor()
    head = cube("Head", (0, 0, 0.6))
    eye = cube("Eye", (0.13, 0, 0.68), 0.06)
    eye.parent = head
    eye.matrix_parent_inverse = head.matrix_basis.inverted()
    head.ridgelift_soft_kind = eye.ridgelift_soft_kind = kind
    key(head, "location", {4: (0, 0, 0.6), 6: (0, 0.5, 0.6)})
    socket = np.argsort(np.linalg.norm(places(head) - eye.location, axis=1))[:4]
    plain = motion(eye)
    bake(head, eye)
    assert np.abs(motion(eye) - plain).max() > 0.02
    assert (
        np.ptp(np.linalg.norm(motion(head)[:, socket].mean(axis=1) - motion(eye).mean(axis=1), axis=1))
        < 0.015
    )
