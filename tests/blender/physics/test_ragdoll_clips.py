"""The action that a bake leaves."""

import bpy
import numpy as np
import pytest

from tests.blender.rigging import bake, character, curves, floor, heads, key, select, skin
from tests.characters import PERSON

ops = bpy.ops.ridgelift


@pytest.fixture
def rig():
    """It walks off, waving a finger and an arm, over a slope."""
    bpy.context.scene.frame_end = 72
    floor(rotation=(0.7, 0, 0))
    made = character(place=(0, 0, 0.3))
    key(made.pose.bones["hips"], "location", {1: (0, 0, 0), 72: (0, 0, 1.5)})
    for name in ("finger.L", "arm.R"):
        bone = made.pose.bones[name]
        for frame, turn in ((1, 0), (14, 0.3), (40, -0.3), (72, 0.2)):
            bone.rotation_quaternion = 1, turn, 0, 0
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    return made


def keys_of(target):
    return {
        (each.data_path, each.array_index): [point.co[:] for point in each.keyframe_points]
        for each in curves(target)
    }


def test_a_bake_is_a_new_clean_action_and_repeats(rig):
    original, keys = rig.animation_data.action, keys_of(rig)
    bake(rig)
    first, baked, names = rig.animation_data.action, keys_of(rig), sorted(PERSON)
    assert (first.name, original.use_fake_user) == ("Hero Ragdoll", True)
    places = heads(rig)
    for name, (parent, *_) in list(PERSON.items())[1:]:
        assert (
            np.ptp(np.linalg.norm(places[:, names.index(name)] - places[:, names.index(parent)], axis=1))
            < 1e-4
        )
    turns = np.array([baked['pose.bones["hips"].rotation_quaternion', index] for index in range(4)])[..., 1]
    assert (turns[:, 1:] * turns[:, :-1]).sum(axis=0).min() > 0.5
    assert {path: values for path, values in baked.items() if "finger" in path[0]}.items() <= keys.items()

    bake(rig)
    assert sorted(bpy.data.actions.keys()) == ["Hero Ragdoll", "HeroAction"]
    assert keys_of(rig) == baked
    ops.discard_ragdoll()
    assert (rig.animation_data.action, keys_of(rig)) == (original, keys)
    assert bpy.data.actions["Hero Ragdoll"].use_fake_user
    assert tuple(rig.pose.bones["thigh.L"].rotation_quaternion) == (1, 0, 0, 0)


@pytest.mark.parametrize("source", ["keys", "cycle", "strip"])
def test_the_animation_plays_before_a_bake_and_after_it_blends_out(rig, source):
    if source == "cycle":
        for curve in curves(rig):
            curve.keyframe_points.remove(curve.keyframe_points[-1])
            curve.modifiers.new("CYCLES")
    elif source == "strip":
        rig.animation_data.nla_tracks.new().strips.new("Walk", 3, rig.animation_data.action)
        rig.animation_data.action = None
    before = heads(rig)
    bake(rig, start=20, end=60, blend_in=4, blend_out=20)
    after = heads(rig)
    errors = np.abs(after - before).max(axis=(1, 2))
    assert max(errors[:20].max(), errors[59:].max()) < 1e-3
    assert errors[58] < 0.05 < 0.3 < errors[40]


def test_a_bake_from_a_frame_keeps_the_keys_before_it(rig):
    bake(rig)
    places, keys = heads(rig), keys_of(rig)
    bpy.context.scene.ridgelift.wind_speed = 25
    bake(rig, start=30)
    again = heads(rig)
    assert all(values[:29] == keys[path][:29] for path, values in keys_of(rig).items())
    assert np.abs(again[:30] - places[:30]).max() < 1e-4
    assert np.abs(again[30] - places[30]).mean() < 0.01 < 0.2 < np.abs(again[-1] - places[-1]).max()


def test_fewer_keys_stay_within_the_tolerance(rig):
    bake(rig)
    places, count = skin(rig), sum(map(len, keys_of(rig).values()))
    bake(rig, tolerance=30)
    assert np.linalg.norm(skin(rig) - places, axis=2).max() < 0.03
    assert sum(map(len, keys_of(rig).values())) < 0.8 * count


def test_previews_replace_each_other_until_one_is_kept_or_dropped(rig):
    original = rig.animation_data.action
    for _ in range(2):
        bake(rig, preview=True)
    assert len(bpy.data.actions) == 2
    ops.discard_ragdoll()
    assert list(bpy.data.actions) == [original] == [rig.animation_data.action]
    bake(rig, preview=True)
    ops.keep_ragdoll()
    kept = rig.animation_data.action
    bake(rig, preview=True, start=40)
    ops.discard_ragdoll()
    assert (rig.animation_data.action, len(bpy.data.actions)) == (kept, 2)


def test_settings_keyed_on_a_bake_count_in_the_next(rig):
    wanted = heads(rig, [30])
    bake(rig)
    key(rig, "ridgelift_motion", {1: "ANIMATED", 31: "LIMP"})
    bake(rig)
    assert heads(rig, [30]) == pytest.approx(wanted, abs=0.005)


@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_it_survives_export_and_import(rig, kind, tmp_path):
    bake(rig, tolerance=2)
    wanted, path = heads(rig), str(tmp_path / f"clip.{'glb' if kind == 'gltf' else kind}")
    select(rig, *rig.children)
    options = (
        {"export_animation_mode": "ACTIVE_ACTIONS"}
        if kind == "gltf"
        else {
            "bake_anim_use_all_actions": False,
            "bake_anim_use_nla_strips": False,
            "bake_anim_simplify_factor": 0,
        }
    )
    getattr(bpy.ops.export_scene, kind)(filepath=path, use_selection=True, **options)
    bpy.ops.wm.read_homefile(use_empty=True)
    getattr(bpy.ops.import_scene, kind)(filepath=path, **({"anim_offset": 0} if kind == "fbx" else {}))
    (imported,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    first = round(imported.animation_data.action.frame_range[0])
    assert heads(imported, range(first, first + 72), sorted(PERSON)) == pytest.approx(wanted, abs=0.002)
