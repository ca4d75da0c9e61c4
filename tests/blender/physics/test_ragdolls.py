"""What a bake does in the scene."""

import addon_utils
import bpy
import numpy as np
import pytest

from tests.blender.looking import everything
from tests.blender.rigging import (
    add_skin,
    assert_lies_on_the_floor,
    bake,
    character,
    cube,
    floor,
    heads,
    key,
    played,
    select,
    skin,
)
from tests.characters import PERSON
from tests.support import DATA

ops = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 96


@pytest.mark.parametrize("name", ["CesiumMan", "RiggedFigure", "Fox", "valid_mixamo_names"])
def test_a_real_rig_falls_and_comes_to_rest(name):
    if not (path := DATA / "rigs" / f"{name}.glb").exists():
        pytest.skip(f"{path} is absent")
    bpy.ops.import_scene.gltf(filepath=str(path))
    (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    size = np.ptp(skin(rig, [1])[0], axis=0).max()
    (rig.parent or rig).location.z = 0.2 * size
    bpy.context.scene.frame_end = 1000 if name == "Fox" else 144  # It is 79 m tall, and falls as slowly.
    floor(20 * size)
    bake(rig)
    assert_lies_on_the_floor(rig, size, 0.06)


@pytest.mark.parametrize(
    ("scale", "unit"), [((3, 3, 3), 1), ((0.1, 0.1, 0.1), 1), ((-1, 1, 1), 1), ((100, 100, 100), 0.01)]
)
def test_a_scaled_turned_or_mirrored_rig_starts_in_its_pose_and_falls(scale, unit):
    bpy.context.scene.unit_settings.scale_length, bpy.context.scene.frame_end = unit, 170
    rig, size = character(place=(3, -2, abs(scale[0]))), 1.8 * abs(scale[0])
    rig.scale, rig.rotation_euler = scale, (0.6, -0.3, 2)
    floor(40 * size)
    before = heads(rig, [1])
    bake(rig)
    assert heads(rig, [1]) == pytest.approx(before, abs=1e-4 * size)
    assert_lies_on_the_floor(rig, size)


def test_an_unevenly_scaled_rig_falls_too():
    rig = character(place=(0, 0, 0.5))
    rig.scale = 1, 1, 1.15
    floor()
    before = heads(rig, [1])
    bake(rig)
    assert heads(rig, [1]) == pytest.approx(before, abs=1e-4)
    assert_lies_on_the_floor(rig, skin_sinks=0.1)


def test_knees_and_elbows_fold_the_right_way():
    rig = character(place=(0, 0, 1))
    floor()
    bake(rig)
    for bone, way in (
        ("shin.L", (0, 1, 0)),
        ("shin.R", (0, 1, 0)),
        ("forearm.L", (0, -1, 0)),
        ("forearm.R", (0, -1, 0)),
    ):
        lower = rig.pose.bones[bone]
        folds = (
            played(
                lambda lower=lower: (
                    lower.parent.bone.matrix_local.to_3x3()
                    @ lower.parent.matrix.to_3x3().inverted()
                    @ lower.y_axis
                )
            )
            @ way
        )
        assert folds.min() > -0.1
        assert folds.max() > 0.25


def test_it_starts_with_the_animations_velocity_while_its_object_moves_on():
    rig = character()
    key(rig, "location", {1: (0, 0, 5), 97: (12, 0, 5)})
    bake(rig, start=25)
    hips = heads(rig, [24, 25, 49], ["hips"])[:, 0]
    assert hips[1] - hips[0] == pytest.approx((3 / 24, 0, 0), abs=1e-4)
    assert hips[2] - hips[1] == pytest.approx((3, 0, -4.9), abs=0.15)


def test_keyed_strength_lets_go_and_an_animated_bone_plays_exactly():
    rig = character(place=(0, 0, 0.02))
    floor()
    rig.ridgelift_motion, rig.pose.bones["arm.L"].ridgelift_motion = "FOLLOW", "ANIMATED"
    key(rig, "ridgelift_strength", {30: 1, 32: 0})
    forearm = rig.pose.bones["forearm.L"]
    key(forearm, "rotation_quaternion", {1: (1, 0, 0, 0), 96: (0.9, 0.3, 0, 0.3)})
    wanted = played(lambda: forearm.rotation_quaternion.normalized())
    bake(rig)
    hips = heads(rig, [29, 96], ["hips"])[:, 0, 2]
    assert hips[0] > 0.93 > 0.4 > hips[1]
    assert played(lambda: forearm.rotation_quaternion.normalized()) == pytest.approx(wanted, abs=0.03)


def test_a_pin_follows_its_object():
    rig, hook = character(place=(0, 0, 1)), bpy.data.objects.new("Hook", None)
    bpy.context.scene.collection.objects.link(hook)
    key(hook, "location", {1: (0, 0, 0), 96: (2, 0, 1)})
    rig.pose.bones["skull"].ridgelift_pin_to = hook
    key(rig.pose.bones["skull"], "ridgelift_pinned", {1: True, 97: False})
    bpy.context.scene.frame_end = 130
    bake(rig)
    start, end, dropped = heads(rig, [1, 96, 130], ["skull"])[:, 0]
    assert end - start == pytest.approx((2, 0, 1), abs=0.1)
    assert dropped[2] < 0


def test_a_leg_that_breaks_off_is_keyed_away_from_its_hip():
    rig = character(place=(0, 0, 3))
    floor()
    rig.pose.bones["thigh.L"].ridgelift_breaks_at, rig.pose.bones["skull"].ridgelift_pinned = 50, True
    bake(rig)
    hips, thigh = heads(rig, [96], ["hips", "thigh.L"])[0, :, 2]
    assert thigh < 0.3 < 3.5 < hips


def test_a_character_that_was_felled_stays_down_in_a_later_bake():
    rig, bat = character(place=(0, 0, 0.01)), cube((0, 0, 0))
    floor()
    key(bat, "location", {1: (0, -2, 1.35), 13: (0, 2, 1.35)})
    rig.ridgelift_motion, rig.ridgelift_limp_on_impact = "FOLLOW", 3
    for start in (1, 50, 70):
        bake(rig, start=start)
        assert heads(rig, [96], ["skull"])[0, 0, 2] < 0.6


def test_a_library_override_bakes_and_keeps_its_settings(tmp_path):
    bpy.data.libraries.write(
        str(tmp_path / "hero.blend"), {(rig := character(place=(0, 0, 1))), *rig.children}
    )
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, wanted):
        wanted.objects = ["Hero"]
    bpy.context.scene.collection.objects.link(rig := wanted.objects[0].override_create())
    rig.ridgelift_mass, rig.pose.bones["skull"].ridgelift_mass, bpy.context.scene.frame_end = 50, 9, 48
    floor()
    bake(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.data.objects["Hero", None]
    assert (rig.ridgelift_mass, rig.pose.bones["skull"].ridgelift_mass) == (50, 9)
    assert heads(rig, [48], ["skull"])[0, 0, 2] < 0.7


def test_a_rig_with_ik_and_euler_bones_bakes_and_keeps_its_constraints():
    controls = {
        f"ik.{side}": (None, PERSON[f"foot.{side}"][1], PERSON[f"foot.{side}"][2], 0) for side in "LR"
    }
    rig = character(bones=PERSON | controls, place=(0, 0, 0.5))
    for side in "LR":
        solver = rig.pose.bones[f"shin.{side}"].constraints.new("IK")
        solver.target, solver.subtarget, solver.chain_count = rig, f"ik.{side}", 2
        rig.pose.bones[f"ik.{side}"].location.z = 0.05
    for bone, mode in zip(rig.pose.bones, ["XYZ", "ZXY", "AXIS_ANGLE"] * 20, strict=False):
        bone.rotation_mode = mode
    floor()
    before = heads(rig, range(1, 11))
    bake(rig, start=10)
    assert heads(rig, range(1, 11)) == pytest.approx(before, abs=1e-3)
    assert_lies_on_the_floor(rig)
    ops.discard_ragdoll()
    assert solver.influence == 1


@pytest.mark.parametrize("kind", ["basic_human", "basic_quadruped"])
def test_rigify_is_keyed_on_its_controls(kind):
    addon_utils.enable("rigify", default_set=True)
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]
    deforming = [
        bone
        for bone in rig.data.bones
        if bone.use_deform and "breast" not in bone.name and "pelvis" not in bone.name
    ]
    add_skin(rig, {bone.name: (None, bone.head_local, bone.tail_local, 0.04) for bone in deforming})
    rig.location.z, bpy.context.scene.frame_end = 0.3, 144
    key(rig.pose.bones["foot_ik.L"], "location", {1: (0, 0, 0), 10: (0, -0.1, 0.15)})
    floor()
    before = skin(rig, range(1, 11))
    bake(rig, start=10)
    keyed = {each["path"].split('"')[1] for each in rig.animation_data.action["ridgelift_record"]["held"]}
    assert {"torso", "thigh_fk.L", "head"} <= keyed
    assert not [name for name in keyed if name.startswith(("DEF", "ORG", "MCH"))]
    assert np.abs(skin(rig, range(1, 11)) - before).max() < 0.01
    assert_lies_on_the_floor(rig, skin_sinks=0.06)
    rig.location.z = 0.03
    bake(rig, end=72, blend_out=24)
    assert skin(rig, range(48, 73))[..., 2].min() > -0.03


def flatten(rig):
    key(rig.pose.bones["shin.R"], "scale", {1: (1, 1, 1), 30: (0, 0, 0)})


def drive(rig):
    rig.pose.bones["thigh.L"].driver_add("rotation_quaternion", 1).driver.expression = "0.9"


def blast(rig):
    select(rig)
    ops.add_push()
    key(bpy.context.object, "ridgelift_force", {1: 1e12})


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (flatten, "Hero's bone 'shin.R' has no size.* at frame 30"),
        (drive, r"Hero's bone 'thigh.L' does not follow its keys at frame \d+"),
        (lambda rig: setattr(rig.pose.bones["shin.L"], "ridgelift_breaks_at", 9), "'shin.L' is set to break"),
        (blast, r"diverged at frame 2, at Hero's bone '\w+"),
        (
            lambda rig: [setattr(bone, "use_deform", False) for bone in rig.data.bones],
            "Hero: none of its bones deforms",
        ),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(spoil, words):
    rig = character(place=(0, 0, 1))
    floor()
    spoil(rig)
    select(rig)
    bpy.context.scene.frame_set(7)
    bpy.context.scene.ridgelift.wind_speed = 1

    def state():
        action = rig.animation_data and rig.animation_data.action
        return (
            everything(),
            bpy.context.scene.frame_current,
            action,
            [bone.matrix_basis.copy() for bone in rig.pose.bones],
        )

    before = state()
    with pytest.raises(RuntimeError, match=words):
        ops.bake_ragdoll()
    assert state() == before
    assert rig.children[0].modifiers[0].show_viewport
