"""An animator's rounds of walking, falling, changing something and baking again."""

import bpy
import numpy as np
import pytest

from tests.blender import softening
from tests.blender.rigging import bake, cube, curves, floor, heads, key, played, select

ops = bpy.ops.ridgelift


@pytest.fixture
def rig(empty_scene):
    bpy.context.scene.frame_end = 36
    floor()
    ops.add_toy(toy="MANNEQUIN")
    return bpy.context.object


def positions(target, frames=None):
    return played(lambda: target.matrix_world.translation.copy(), frames)


def walk(rig, **settings):
    select(rig)
    assert ops.bake_walk(**settings) == {"FINISHED"}


def sword_in_hand(rig):
    sword = cube((0, 0.15, 0), "BOX")
    sword.parent, sword.parent_type, sword.parent_bone = rig, "BONE", "Hand.R"
    sword.ridgelift_motion = "ANIMATED"
    return sword


def slip(sword, rig):
    """Return how much further from the hand the sword is at each frame than at the first."""
    distances = np.linalg.norm(positions(sword) - heads(rig, names=["Hand.R"])[:, 0], axis=1)
    return np.abs(distances - distances[0])


def test_a_prop_in_a_hand_is_carried_through_a_walk_and_dropped_at_a_fall(rig):
    sword = sword_in_hand(rig)
    walk(rig)
    carried = positions(sword)
    assert slip(sword, rig).max() < 1e-3
    bake(rig, start=16)
    assert positions(sword)[:16] == pytest.approx(carried[:16], abs=1e-3)
    assert slip(sword, rig)[16:].max() > 0.05
    walk(rig)
    assert positions(sword) == pytest.approx(carried, abs=0.005)


@pytest.mark.parametrize("cause", ["its keys", "a push"])
def test_a_prop_in_a_hand_is_dropped_during_a_walk(rig, cause):
    sword = sword_in_hand(rig)
    if cause == "its keys":
        key(sword, "ridgelift_motion", {1: "ANIMATED", 12: "LIMP"})
    else:
        select(rig)
        bpy.context.scene.frame_set(12)
        ops.add_push()
        rig.ridgelift_walk_assist = 0
        for point in curves(bpy.data.objects["Push"])[0].keyframe_points:
            point.co.y *= 2
    walk(rig)
    assert slip(sword, rig)[:12].max() < 0.01 < 0.3 < slip(sword, rig).max()


@pytest.mark.parametrize("then", [ops.bake_ragdoll, ops.bake_walk, ops.discard_ragdoll])
def test_pinned_flesh_follows_its_rig_when_the_rig_changes(rig, then, capsys):
    bpy.context.scene.frame_end = 12
    (skin,) = rig.children
    walk(rig)
    softening.paint(skin, "Pin", lambda position: not 1 < position.z < 1.2)
    skin.ridgelift_soft_cells = 6
    softening.bake(skin)
    select(rig)
    then()
    assert "bake its soft body again" in capsys.readouterr().out
    assert not skin.data.shape_keys
    assert [each.object for each in skin.modifiers if each.show_viewport and each.type == "ARMATURE"] == [rig]


def test_settings_keyed_on_a_bake_are_input_and_outlive_it(rig):
    walk(rig)
    for speed in (0.3, 0.0):
        key(rig, "ridgelift_walk_speed", {1: 1.1, 10: speed})
        walk(rig)
    assert bpy.data.actions.keys() == ["Mannequin Walk"]
    stopping = heads(rig, [36])
    bake(rig, start=20)
    key(rig.pose.bones["Head"], "ridgelift_strength", {1: 1.0, 9: 0.5})
    for _ in range(2):
        ops.discard_ragdoll()
    assert len(curves(rig)) == 2
    values = played(lambda: (rig.ridgelift_walk_speed, rig.pose.bones["Head"].ridgelift_strength), [1, 10])
    assert values == pytest.approx(np.array([(1.1, 1), (0, 0.5)]))
    walk(rig)
    assert heads(rig, [36]) == pytest.approx(stopping, abs=0.01)


@pytest.mark.parametrize("preview", [False, True])
def test_a_later_start_moves_a_fall_and_from_here_carries_it_on(rig, preview):
    sword = sword_in_hand(rig)
    walk(rig)
    bake(rig, start=24, preview=preview)
    late, late_sword = heads(rig), positions(sword)
    bake(rig, start=10, preview=preview)
    early = heads(rig)
    bake(rig, start=24, preview=preview, from_here=True)
    assert heads(rig)[:24] == pytest.approx(early[:24], abs=1e-4)
    bake(rig, start=24, preview=preview)
    assert heads(rig) == pytest.approx(late, abs=0.005)
    assert positions(sword) == pytest.approx(late_sword, abs=0.005)
    assert len(bpy.data.actions) == 3


def test_a_start_without_from_here_moves_a_fall_from_the_first_frame(rig):
    standing = heads(rig, [20])
    bake(rig)
    key(rig, "ridgelift_motion", {1: "ANIMATED", 26: "LIMP"})
    bake(rig, start=20, from_here=False)
    assert np.abs(heads(rig, [10, 20, 25]) - standing).max() < 0.005
    assert np.abs(heads(rig, [36]) - standing).max() > 0.1


def test_a_kicked_crate_keeps_its_clip_when_another_character_is_baked(rig):
    crate = cube((0.1, -0.5, 0.1), "BOX")
    crate.ridgelift_mass = 1
    walk(rig)
    kicked, clip = positions(crate), crate.animation_data.action.session_uid
    assert np.ptp(kicked[:, 1]) > 0.1
    ops.add_toy(toy="MANNEQUIN")
    other = bpy.context.object
    other.location.x = 8
    bake(other)
    ops.discard_ragdoll()
    assert np.array_equal(positions(crate), kicked)
    crate.ridgelift_mass = 5
    bake(other)
    assert crate.animation_data.action.session_uid != clip


def test_a_fall_ends_the_footfalls_and_a_walk_keeps_its_name(rig):
    for _ in range(2):
        walk(rig)
        assert rig.animation_data.action.name == "Mannequin Walk"
        steps = [each.frame for each in rig.animation_data.action.pose_markers]
        bake(rig, start=20)
        assert [each.frame for each in rig.animation_data.action.pose_markers] == steps[:1] != steps
    rig.ridgelift_motion = "FOLLOW"
    bake(rig, start=20)
    assert [each.frame for each in rig.animation_data.action.pose_markers] == steps
    assert len(bpy.data.actions) == 2


def test_a_renamed_jumper_keeps_its_cameras(empty_scene):
    ops.add_ski_hill(hill="HS40")
    ops.bake_jump()
    bpy.context.object.name = "First Take"
    camera = bpy.data.objects["Jumper Side Camera"]
    path, cameras = positions(camera, [200]), len(bpy.data.cameras)
    for _ in range(2):
        ops.bake_jump(wind=3)
    assert np.array_equal(positions(camera, [200]), path)
    assert (len(bpy.data.armatures), len(bpy.data.cameras)) == (2, cameras + 2)
