"""What a soft-body bake stores, the way back from it, and its export."""

import bpy
import numpy as np
import pytest
from mathutils import kdtree

from tests.blender.rigging import floor, key, select
from tests.blender.softening import bake, cube, motion, paint, places, state, suzanne


def _wobbling():
    target = suzanne(1)
    target.ridgelift_soft_kind = "WOBBLE"
    target.modifiers[0].show_viewport = False
    key(target, "location", {1: (0, 0, 1), 4: (0, 0, 1), 8: (1, 0, 1)})
    return target


def _thrown():
    target = suzanne(2)
    key(target, "location", {0: (0, 0, 0.6), 3: (0.1, 0, 0.6)})
    return target


def _carried():
    bpy.ops.object.empty_add(location=(1, 0, 0), rotation=(0, 0, 1))
    holder = bpy.context.object
    target = suzanne(2)
    target.parent = holder
    target.matrix_parent_inverse = holder.matrix_basis.inverted()
    return target


KINDS = {"keys": cube, "cut": lambda: cube(cuts=0), "bones": _carried, "modes": _thrown, "wobble": _wobbling}


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 16
    floor()


@pytest.mark.parametrize("kind", KINDS)
def test_baking_again_gives_the_same_and_back_to_original_leaves_no_trace(kind):
    target = KINDS[kind]()
    original = motion(target)
    before = state()
    bake(target)
    first = motion(target)
    baked = state()
    bake(target)
    assert np.array_equal(motion(target), first)
    assert state()[1] == baked[1]
    assert len(state()[0]) == len(baked[0])
    bpy.ops.ridgelift.discard_soft_body()
    assert state() == before
    assert np.array_equal(motion(target), original)


def test_a_dense_mesh_stores_its_cage_and_keeps_its_render_detail():
    target = suzanne(2)
    target.modifiers[0].render_levels = 3
    bake(target)
    assert not target.data.shape_keys
    assert len(target.parent.data.bones) < len(target.data.vertices) / 10
    assert [
        (each.levels, each.render_levels)
        for each in target.modifiers
        if each.show_render and each.type == "SUBSURF"
    ] == [(0, 1)]
    assert motion(target)[..., 2].min() == pytest.approx(0, abs=0.01)
    select(target.parent)
    assert bpy.ops.ridgelift.discard_soft_body.poll()
    assert not bpy.ops.ridgelift.bake_ragdoll.poll()


@pytest.mark.parametrize("kind", ["keys", "cut", "bones"])
def test_materials_shading_and_paint_that_are_added_after_a_bake_last(kind):
    target = KINDS[kind]()
    count = len(target.data.vertices)
    bake(target)
    target.data.materials.append(bpy.data.materials.new("Red"))
    target.data.shade_smooth()
    paint(target, "Pin", lambda position: position.z > 0.1)
    bake(target)
    assert motion(target)[..., 2].min() > 0.05
    bpy.ops.ridgelift.discard_soft_body()
    mesh = target.data
    assert (len(mesh.vertices), mesh.materials.keys(), mesh.polygons[0].use_smooth) == (count, ["Red"], True)
    assert (target.vertex_groups.keys(), mesh.shape_keys) == (["Soft Pin"], None)


def test_other_edits_to_an_applied_mesh_are_kept_in_the_file():
    target = suzanne(1)
    bake(target)
    edited = target.data
    edited.attributes.new("Dirt", "FLOAT", "POINT").data[0].value = 1
    bake(target)
    assert edited.use_fake_user
    assert "Dirt" in edited.attributes


@pytest.mark.parametrize("kind", ["keys", "bones", "modes", "wobble"])
def test_it_plays_from_gltf(kind, tmp_path):
    target = KINDS[kind]()
    frames = [1, 7, 10, 16]
    bake(target)
    baked = motion(target, frames)
    bpy.context.scene.frame_set(1)
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_animation_mode="ACTIVE_ACTIONS")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    (imported,) = (each for each in bpy.context.selected_objects if each.type == "MESH")
    for frame, expected in zip(frames, baked, strict=True):
        bpy.context.scene.frame_set(frame)
        tree = kdtree.KDTree(len(expected))
        for index, place in enumerate(expected):
            tree.insert(place, index)
        tree.balance()
        assert max(tree.find(place)[2] for place in places(imported)[::7]) < 5e-4


@pytest.mark.parametrize("kind", ["cut", "bones"])
def test_a_move_and_materials_on_faces_after_a_bake_last(kind):
    target = KINDS[kind]()
    bake(target)
    (target.parent or target).location.x += 3
    if kind == "cut":
        bpy.ops.object.transform_apply()
    for name in ("Red", "Blue"):
        target.data.materials.append(bpy.data.materials.new(name))
    top = max(each.center.z for each in target.data.polygons)
    for face in target.data.polygons:
        face.material_index = face.center.z > top - 0.02
    moved = motion(target, [1])
    bake(target)
    assert np.abs(motion(target, [1]).mean(axis=1) - moved.mean(axis=1)).max() < 1e-3
    assert {each.material_index for each in target.data.polygons} == {0, 1}
