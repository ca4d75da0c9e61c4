"""Bone chains on top of every kind of animation."""

import addon_utils
import bpy
import numpy as np
import pytest

from tests.blender.rigging import add_skin, bake, character, curves, floor, heads, key, played, select
from tests.characters import PERSON, PONYTAIL, chain

ops = bpy.ops.ridgelift
HAIR = list(PONYTAIL)


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 30


def _hero():
    rig = character(bones=PERSON | PONYTAIL, place=(0, 0, 0.01))
    key(
        rig.pose.bones["skull"],
        "rotation_quaternion",
        {1: (1, 0, 0, 0), 8: (0.8, 0, 0.6, 0), 16: (1, 0, 0, 0)},
    )
    return rig


def _least_bend(rig, names):
    """Return the greatest angle in degrees through which the stillest of a run of bones turns on the last."""
    bones = [rig.pose.bones[name] for name in names]
    pairs = list(zip([bones[0].parent, *bones], bones, strict=False))
    local = played(
        lambda: [(above.matrix.inverted() @ bone.matrix).col[1].xyz.normalized() for above, bone in pairs]
    )
    return np.degrees(np.arccos((local * local[0]).sum(axis=2).clip(-1, 1))).max(axis=0).min()


def _keyed_bones(rig):
    return {curve.data_path.split('"')[1] for curve in curves(rig) if '"' in curve.data_path}


def test_one_tick_swings_a_chain_over_strips_and_constraints_and_back_to_original_undoes_it():
    rig = _hero()
    rig.animation_data.nla_tracks.new().strips.new("Nod", 1, rig.animation_data.action)
    rig.animation_data.action = None
    bpy.ops.object.empty_add(location=(0.5, -0.3, 1.2))
    key(bpy.context.object, "location", {1: (0.5, -0.3, 1.2), 30: (0.3, -0.4, 1.6)})
    reach = rig.pose.bones["forearm.L"].constraints.new("IK")
    reach.target, reach.chain_count = bpy.context.object, 2
    before, body = heads(rig), heads(rig, names=PERSON)
    rig.pose.bones["hair.0"].ridgelift_chain = True
    select(rig)
    assert ops.bake_physics() == {"FINISHED"}
    assert _keyed_bones(rig) == set(HAIR)
    assert heads(rig, names=PERSON) == pytest.approx(body, abs=1e-6)
    assert _least_bend(rig, HAIR) > 2
    ops.discard_ragdoll()
    assert heads(rig) == pytest.approx(before, abs=1e-6)


def test_baking_again_keeps_edits_of_the_body_and_drops_a_chain_that_is_gone():
    rig = _hero()
    rig.pose.bones["hair.0"].ridgelift_chain = rig.pose.bones["finger.L"].ridgelift_chain = True
    bake(rig)
    first = heads(rig)
    bake(rig)
    assert heads(rig) == pytest.approx(first, abs=1e-4)
    bake(rig, start=12, from_here=True)
    assert heads(rig) == pytest.approx(first, abs=0.02)
    key(rig.pose.bones["hips"], "location", {1: (0, 0, 0), 30: (1, 0, 0)})
    edited = heads(rig, names=PERSON)
    bake(rig)
    assert heads(rig, names=PERSON) == pytest.approx(edited, abs=1e-6)
    rig.pose.bones["hair.0"].ridgelift_chain = False
    bake(rig)
    assert _least_bend(rig, HAIR) < 0.1


def test_a_loop_closes_the_chain_and_leaves_the_body_alone():
    rig = _hero()
    body = heads(rig, names=PERSON)
    rig.pose.bones["hair.0"].ridgelift_chain = True
    select(rig)
    assert ops.bake_physics(loop=True) == {"FINISHED"}
    assert _keyed_bones(rig) == {"skull", *HAIR}
    assert heads(rig, names=PERSON) == pytest.approx(body, abs=1e-6)
    tips = heads(rig, [29, 30, 1], HAIR[-1:])[:, 0]
    assert tips[2] == pytest.approx(2 * tips[1] - tips[0], abs=0.005)


@pytest.mark.parametrize("how", ["fall", "walk", "limp bone"])
def test_an_unmarked_ponytail_bends_at_every_bone(how):
    rig = _hero()
    floor()
    select(rig)
    if how == "limp bone":
        rig.ridgelift_motion, rig.pose.bones["hair.0"].ridgelift_motion = "ANIMATED", "LIMP"
    assert (ops.bake_walk() if how == "walk" else ops.bake_ragdoll()) == {"FINISHED"}
    assert _least_bend(rig, HAIR) > 1


def test_a_character_that_has_fallen_falls_again_with_its_new_chain():
    rig = _hero()
    floor()
    bake(rig)
    rig.pose.bones["hair.0"].ridgelift_chain = True
    bake(rig)
    places = heads(rig, [30], ["skull", *HAIR])[0]
    assert 0 < places[:, 2].min() < places[0, 2] < 1


@pytest.mark.parametrize(("root", "kind"), [("hook", "gltf"), (None, "fbx")])
def test_a_rig_that_is_only_a_chain_hangs_from_its_moving_object_and_is_exported(root, kind, tmp_path):
    bones = {"hook": (None, (0, 0, 1.1), (0, 0, 1), 0)} if root else {}
    rig = character(bones=bones | chain("rope", root, (0, 0, 1), (0.3, 0, 1), 4, 0.01))
    key(rig, "location", {1: (0, 0, 0), 10: (0, 0.5, 0)})
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    if root:
        bone = rig.pose.bones[root]
        (bone if hasattr(bone, "select") else bone.bone).select = False
    assert ops.set_bone_chain(preset="STRAP") == {"FINISHED"}
    bpy.ops.object.mode_set(mode="OBJECT")
    bake(rig)
    names = [f"rope.{index}" for index in range(4)]
    wanted = heads(rig, names=names)
    assert wanted[-1, 0] == pytest.approx((0, 0.5, 1), abs=1e-5)
    assert wanted[:, -1, 2].min() < 0.8
    path = str(tmp_path / f"rope.{'glb' if kind == 'gltf' else kind}")
    options = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
    options = options | {"bake_anim_simplify_factor": 0} if kind == "fbx" else {}
    getattr(bpy.ops.export_scene, kind)(filepath=path, **options)
    bpy.data.batch_remove(list(bpy.data.objects))
    getattr(bpy.ops.import_scene, kind)(filepath=path, **({"anim_offset": 0} if kind == "fbx" else {}))
    (imported,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    first = round(imported.animation_data.action.frame_range[0])
    assert heads(imported, range(first, first + 30), names) == pytest.approx(wanted, abs=1e-3)


def test_rigify_swings_a_generated_tail_and_an_added_ponytail_on_their_controls():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()

    def add_bones(rig, bones):
        bpy.ops.object.mode_set(mode="EDIT")
        for name, (parent, head, tail, _) in bones.items():
            bone = rig.data.edit_bones.new(name)
            bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones[parent]
            bone.use_connect = parent in bones
        bpy.ops.object.mode_set(mode="OBJECT")

    add_bones(bpy.context.object, chain("tail", "spine", (0, 0.2, 1), (0, 0.8, 1), 4, 0))
    bpy.context.object.pose.bones["tail.0"].rigify_type = "limbs.simple_tentacle"
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]
    add_bones(rig, chain("hair", "head", (0, 0.1, 1.9), (0, 0.4, 1.6), 5, 0))
    deforming = [bone for bone in rig.data.bones if bone.use_deform]
    add_skin(rig, {bone.name: (None, bone.head_local, bone.tail_local, 0.03) for bone in deforming})
    key(rig.pose.bones["torso"], "location", {1: (0, 0, 0), 10: (0.2, 0, -0.2), 20: (0, 0, 0)})
    body = [bone.name for bone in deforming if "tail" not in bone.name and "hair" not in bone.name]
    before = heads(rig, names=body)
    rig.pose.bones["tail.0"].ridgelift_chain = rig.pose.bones["hair.0"].ridgelift_chain = True
    bake(rig)
    assert heads(rig, names=body) == pytest.approx(before, abs=1e-5)
    assert not [name for name in _keyed_bones(rig) if name.startswith(("DEF", "ORG", "MCH")) or "_fk" in name]
    assert _least_bend(rig, HAIR) > 2
    assert _least_bend(rig, [f"DEF-tail.{index}" for index in range(4)]) > 2
