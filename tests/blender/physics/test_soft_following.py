"""What follows what: pins their animation, children their jelly, and a jelly nothing once it has ended."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from tests.blender.rigging import floor, key, select
from tests.blender.softening import bake, cube, motion, paint, places, state, suzanne
from tests.support import DATA


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 12
    floor()


def reopened_from_gltf(path):
    bpy.context.scene.frame_set(1)
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    bpy.ops.export_scene.gltf(filepath=str(path), export_animation_mode="ACTIVE_ACTIONS")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path))


def test_an_avatars_pinned_legs_follow_their_armature():
    if not (path := DATA / "rigs" / "valid_mixamo_names.glb").exists():
        pytest.skip(f"{path} is absent")
    bpy.ops.import_scene.gltf(filepath=str(path))
    (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    skins = [each for each in rig.children_recursive if each.type == "MESH"]
    for side, swing in (("LeftUpLeg", 0.3), ("RightUpLeg", -0.3)):
        (bone,) = (each for each in rig.pose.bones if each.name.endswith(side))
        key(
            bone,
            "rotation_quaternion",
            {
                1: tuple(bone.rotation_quaternion),
                6: bone.rotation_quaternion @ Quaternion((1, swing, 0, 0)).normalized(),
            },
        )
    bpy.context.scene.frame_set(1)
    pins = [np.linalg.norm(places(each) - (0, -0.12, 1.05), axis=1) > 0.14 for each in skins]
    for skin, is_pinned in zip(skins, pins, strict=True):
        skin.vertex_groups.new(name="Soft Pin").add(np.flatnonzero(is_pinned).tolist(), 1, "REPLACE")
    before = np.hstack([motion(each, [3, 6]) for each in skins])
    select(*skins)
    bpy.ops.ridgelift.soft_body_preset(preset="FLESH")
    bake(*skins, end=6)
    errors = np.linalg.norm(np.hstack([motion(each, [3, 6]) for each in skins]) - before, axis=2)
    assert errors[:, np.concatenate(pins)].max() < 0.0015
    assert 0.002 < errors.max() < 0.05


def test_vertices_that_subdividing_adds_are_pinned_too():
    target = cube(cuts=0)
    paint(target, "Pin", lambda position: position.z > 0)
    target.shape_key_add(name="Basis")
    wide = target.shape_key_add(name="Wide")
    for point in wide.data:
        point.co.x *= 1.3
    key(wide, "value", {1: 0, 12: 1})
    bake(target)
    start, end = motion(target, [1, 12])
    top = start[:, 2] > 0.649
    assert top.sum() > 20
    assert np.abs(end - start * (1.3, 1, 1))[top].max() < 1e-5


def test_pins_hold_exactly_in_bones_and_in_their_gltf(tmp_path):
    target = suzanne(2)
    bpy.ops.object.modifier_apply(modifier="Smooth")
    paint(target, "Pin", lambda position: position.x > 0.2)
    is_pinned = np.array([each.co.x > 0.2 for each in target.data.vertices])
    before = state()
    bake(target)
    assert target.parent.type == "ARMATURE"
    start, end = motion(target, [1, 12])
    assert np.abs(end - start)[is_pinned].max() < 1e-6 < 0.01 < np.abs(end - start).max()
    bpy.ops.ridgelift.discard_soft_body()
    assert state()[:2] == before[:2]
    bake(target)
    reopened_from_gltf(tmp_path / "a.glb")
    (imported,) = motion(bpy.data.objects["Suzanne"], [12])
    assert np.linalg.norm(imported[:, None] - end[::50], axis=2).min(axis=0).max() < 5e-4


def _thrown(target):
    key(target, "location", {0: (0, 0, 0.6), 30: (1.5, 0, 0.6)})
    return target


def _stretched():
    target = cube(place=(0, 0, 0.6))
    target.scale = (1.5, -1, 0.7)
    target.rotation_euler = (0.3, 0.2, 0)
    return target


def _wobbling():
    target = cube()
    target.ridgelift_soft_kind = "WOBBLE"
    key(target, "location", {1: (0, 0, 1), 3: (0, 0, 1), 6: (1, 0, 1)})
    return target


CARRIERS = {
    "poses": _stretched,
    "bones": lambda: suzanne(2),
    "modes": lambda: _thrown(suzanne(2)),
    "wobble": _wobbling,
}


@pytest.mark.parametrize("kind", CARRIERS)
def test_a_child_rides_on_the_skin_also_in_gltf_and_goes_back(kind, tmp_path):
    target = CARRIERS[kind]()
    (start,) = motion(target, [1])
    top = start[:, 2].argmax()
    cherry = cube("Cherry", start[top], 0.04, 0)
    cherry.parent = target
    cherry.matrix_parent_inverse = target.matrix_world.inverted()
    unbaked = motion(cherry)
    before = state()
    bake(target)
    bake(target)
    ridden = motion(cherry)
    assert np.abs(ridden.mean(axis=1) - motion(target)[:, top]).max() < 0.002
    assert np.abs(ridden - unbaked).max() > 0.02
    assert np.linalg.norm(ridden[:, 0] - ridden[:, 7], axis=1) == pytest.approx(0.04 * 3**0.5, abs=1e-4)
    bpy.ops.ridgelift.discard_soft_body()
    assert np.abs(motion(cherry) - unbaked).max() < 1e-5
    assert (state()[0], cherry.parent) == (before[0], target)
    bake(target)
    reopened_from_gltf(tmp_path / "a.glb")
    assert (
        np.abs(motion(bpy.data.objects["Cherry"], [12]).mean(axis=1) - ridden[-1].mean(axis=0)).max() < 0.001
    )


@pytest.mark.parametrize("make", [cube, lambda: suzanne(2)])
def test_a_thrown_jelly_stays_where_it_ended_though_its_keys_go_on(make):
    target = _thrown(make())
    bake(target, end=8)
    ended, *later = motion(target, [8, 12, 25, 40])
    assert np.abs(later - ended).max() < 0.002


def test_a_wobbles_pins_do_not_stray():
    target = _wobbling()
    paint(target, "Pin", lambda position: position.x > 0)
    is_pinned = np.array([each.co.x > 0 for each in target.data.vertices])
    before = motion(target)
    bake(target)
    errors = np.abs(motion(target) - before)
    assert errors[:, is_pinned].max() < 1e-6 < 0.01 < errors.max()
