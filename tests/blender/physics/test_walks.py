import addon_utils
import bpy
import numpy as np
import pytest

from tests.blender.looking import module
from tests.blender.rigging import (
    add_skin,
    bake,
    character,
    cube,
    curves,
    floor,
    heads,
    key,
    played,
    select,
    skin,
)
from tests.characters import DOG
from tests.support import DATA

ridgelift = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def six_seconds(empty_scene):
    bpy.context.scene.frame_end = 145


def walk(*rigs, **settings):
    select(*rigs)
    assert ridgelift.bake_walk(**settings) == {"FINISHED"}


def assert_walks(rig, speed, way=(0, -1)):
    places = skin(rig, [1, *range(73, 146, 4)])
    middles, tall = places.mean(axis=1), np.ptp(places[0, :, 2])
    assert (middles[-1, :2] - middles[1, :2]) / 3 == pytest.approx(np.multiply(way, speed), abs=0.12 * speed)
    assert places[1:, :, 2].max(axis=1).min() > 0.88 * tall
    assert np.abs(places[1:, :, 2].min(axis=1)).max() < 0.025 * tall


@pytest.mark.parametrize("name", ["CesiumMan", "RiggedFigure", "valid_mixamo_names"])
def test_a_real_rig_walks_the_way_it_faces(name):
    if not (path := DATA / "rigs" / f"{name}.glb").exists():
        pytest.skip(f"{path} is absent")
    floor()
    bpy.ops.import_scene.gltf(filepath=str(path))
    (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    walk(rig, speed=1.0)
    assert_walks(rig, 1.0)


def test_rigify_walks_on_its_controls():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]
    bones = [
        each
        for each in rig.data.bones
        if each.use_deform and "breast" not in each.name and "pelvis" not in each.name
    ]
    add_skin(rig, {bone.name: (None, bone.head_local, bone.tail_local, 0.04) for bone in bones})
    floor()
    walk(rig)
    assert_walks(rig, 1.1)


def test_a_walk_is_an_ordinary_action_with_markers_and_the_old_one_is_kept():
    rig = character()
    rig.rotation_euler.z = np.pi / 2
    key(rig, "ridgelift_walk_speed", {1: 0.6, 2: 0.6})
    old = rig.animation_data.action
    for _ in range(2):  # There is no floor, and the second starts where the first did.
        walk(rig)
        assert_walks(rig, 0.6, (1, 0))
    action = rig.animation_data.action
    assert (old.use_fake_user, action.name[:9]) == (True, "Hero Walk")
    assert 8 < len(action.pose_markers) < 14
    for marker in list(action.pose_markers)[2:]:
        own, other = heads(
            rig, [marker.frame], ["foot.L", "foot.R"][:: 1 if marker.name == "Left Foot" else -1]
        )[0]
        assert (own[0] > other[0], own[2] < 0.13) == (True, True)
    ridgelift.discard_ragdoll()
    assert (rig.animation_data.action, action.use_fake_user) == (old, True)


def test_a_bones_motion_takes_it_and_those_below_it_out_of_the_walk():
    rig = character()
    bones = rig.pose.bones
    bones["collar.L"].ridgelift_motion, bones["arm.R"].ridgelift_motion = "ANIMATED", "FOLLOW"
    key(bones["forearm.L"], "rotation_quaternion", {1: (1, 0, 0, 0), 145: (0.9, 0.3, 0, 0.3)})
    key(bones["neck"], "ridgelift_motion", {1: "PARENT", 100: "LIMP"})

    def turns():
        names = "arm.L", "forearm.L", "arm.R"
        return played(lambda: [bones[name].rotation_quaternion.normalized() for name in names])

    wanted = turns()
    walk(rig, speed=1.0)
    errors = np.abs(turns() - wanted).max(axis=(0, 2))
    assert (errors < (0.02, 0.02, 0.1)).all()
    nod = played(lambda: bones["skull"].y_axis.angle(bones["ribs"].y_axis), [99, 145])
    assert nod[0] < 0.15 < 0.3 < nod[1]
    assert heads(rig, [145], ["hips"])[0, 0, 1:] == pytest.approx((-5.3, 0.9), abs=0.6)


def test_a_limp_leg_fells_a_walker_and_an_animated_one_is_refused():
    rig = character()
    rig.pose.bones["shin.R"].ridgelift_motion = "ANIMATED"
    with pytest.raises(RuntimeError, match=r"Hero: it cannot walk while its bone 'shin.R' plays"):
        walk(rig)
    key(rig.pose.bones["shin.R"], "ridgelift_motion", {1: "PARENT", 30: "LIMP"})
    walk(rig, end=80)
    before, after = heads(rig, [29, 80], ["hips"])[:, 0, 2]
    assert after < 0.4 < 0.8 < before


@pytest.mark.parametrize("scale", [(1, 1, 1.3), (1.2, 1.2, 0.8)])
def test_an_unevenly_scaled_rig_walks_and_lies_on_the_floor(scale):
    rig = character()
    rig.scale = scale
    floor()
    walk(rig, speed=0.8, end=60)
    assert np.abs(skin(rig, range(1, 60, 4))[..., 2].min(axis=1)).max() < 0.04
    bake(rig, start=50)
    assert abs(skin(rig, [145])[..., 2].min()) < 0.04


def hold(rig, bone, size, offset=(0, 0, 0)):
    """A box that is parented to the bone, in whose axes it is offset from the tail."""
    thing = cube(offset)
    thing.scale = np.divide(size, 0.2)
    thing.parent, thing.parent_type, thing.parent_bone = rig, "BONE", bone
    return thing


def lowest_corners(things):
    def read():
        return min((each.matrix_world @ corner.co).z for each in things for corner in each.data.vertices)

    return played(read)


def test_the_mannequin_walks_and_falls_with_a_sword_a_shield_and_a_backpack():
    floor()
    ridgelift.add_toy(toy="MANNEQUIN")
    rig = bpy.context.object
    bare = (
        module("addon.physics.rigid.simulated_objects")
        .SimulatedObject.all_of(bpy.context, [rig], [])[0]
        .ragdoll
    )
    things = [
        hold(rig, "Hand.R", (0.04, 0.7, 0.01), (0, 0.35, 0)),
        hold(rig, "Forearm.L", (0.5, 0.6, 0.03), (0, -0.1, 0.06)),
        hold(rig, "Chest", (0.35, 0.6, 0.25), (0, -0.15, 0.25)),
    ]
    laden = (
        module("addon.physics.rigid.simulated_objects")
        .SimulatedObject.all_of(bpy.context, [rig], [])[0]
        .ragdoll
    )
    assert (laden.names, laden.roles) == (bare.names, bare.roles)
    assert laden.size == pytest.approx(bare.size, rel=0.01)
    walk(rig, speed=1.0)
    assert_walks(rig, 1.0)
    assert lowest_corners(things).min() > -0.03
    bake(rig, start=40)
    assert lowest_corners(things).min() > -0.03
    assert heads(rig, [145], ["Head"])[0, 0, 2] < 0.6


def test_a_cycle_loops_in_place_for_ever():
    rig = character(place=(2, 3, 0))
    walk(rig, speed=1.2, cycle=True)
    first, last = map(int, rig.animation_data.action.frame_range)
    places = heads(rig, range(first, 3 * last))
    assert 18 < last - first < 30
    assert np.abs(places[last - first :] - places[: first - last]).max() < 1e-3
    assert places.mean(axis=(0, 1))[:2] == pytest.approx((2, 3), abs=0.1)
    assert np.ptp(places[..., 1], axis=0).max() > 0.5


def test_it_follows_a_drawn_path_in_a_scene_of_centimetres():
    bpy.context.scene.unit_settings.scale_length, bpy.context.scene.frame_end = 0.01, 200
    floor(5000, rotation=(0.1, 0, 0))
    bpy.ops.curve.primitive_bezier_circle_add(radius=200, location=(200, 0, 300))
    path, rig = bpy.context.object, character()
    rig.scale, rig.ridgelift_walk_path = (100, 100, 100), path
    walk(rig)
    x, y, z = heads(rig, range(1, 200, 10), ["hips"])[:, 0].T
    assert np.abs(np.hypot(x - 200, y) - 200).max() < 45
    assert x.max() > 350
    assert (z - 0.1 * y).min() > 80


def test_toys_follow_an_empty_and_a_cannon_fells_the_walker():
    floor()
    bpy.ops.object.empty_add(location=(5, -9, 0))
    marker = bpy.context.object
    key(marker, "location", {1: (5, -9, 0), 20: (0, -6, 0)})
    ridgelift.add_toy(toy="CANNON")
    cannon = bpy.context.object
    cannon.ridgelift_cannon_power, cannon.ridgelift_cannon_interval = 45, 1
    ridgelift.add_toy(toy="MANNEQUIN")
    rig = bpy.context.object
    walk(rig, speed=0)
    heights = heads(rig, [20, 145], ["Head"])[:, 0, 2]
    assert (heights[0] > 1.4, heights[1] < 0.4) == (True, True)
    shot = min(cannon.children, key=lambda each: each.name)
    assert (
        played(lambda: (shot.matrix_world.translation - cannon.matrix_world.translation).length, [10]) < 0.5
    )


def test_two_characters_fight_and_loose_props_are_kicked():
    floor()
    first, second, box = character("A"), character("B", place=(0.2, -3, 0)), cube((0.1, -0.7, 0.1), "BOX")
    second.rotation_euler.z, box.ridgelift_mass = np.pi, 0.5
    for one, other in ((first, second), (second, first)):
        one.ridgelift_walk_target, one.ridgelift_walk_punches = other.children[0], True
    walk(first, second)
    gaps = np.linalg.norm(heads(first, names=["hand.L", "hand.R"]) - heads(second, names=["skull"]), axis=2)
    assert gaps.min() < 0.3
    assert curves(box)


def test_what_cannot_walk_is_refused_and_left_alone():
    dog = character("Rex", DOG)
    with pytest.raises(RuntimeError, match="Rex: it cannot walk: it is not a biped"):
        walk(dog)
    rig = character()
    rig.ridgelift_walk_target = rig.children[0]
    with pytest.raises(RuntimeError, match="Hero carries its own target"):
        walk(rig)
    with pytest.raises(RuntimeError, match="takes no steps"):
        walk(character("Still"), speed=0, cycle=True)
    assert not bpy.data.actions
