"""One feature after another, in the same file."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view

from tests.blender import softening
from tests.blender.cases import LIGHT, snapshot
from tests.blender.looking import everything, hillside, line, module
from tests.blender.rigging import floor, key, select
from tests.support import read_ply, scattered, write_las, write_photo

ridgelift = bpy.ops.ridgelift


def trees_drawn():
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return sum(each.is_instance and "Trees" in each.parent.name for each in instances)


def test_a_scans_own_points_do_not_use_up_its_trees_budget(scan):
    ridgelift.build_terrain(faces=500, dress=True, woods="GENERATED", budget=15_000, undergrowth=False)
    assert trees_drawn() > 20


def test_a_terrain_from_files_gets_trees(scan_file):
    ridgelift.terrain_from_files(filepath=scan_file, faces=500, dress=True, undergrowth=False)
    assert trees_drawn() > 20


def test_a_sample_leaves_the_users_scene_and_its_haze_alone():
    hillside(300)
    ridgelift.dress_terrain(**LIGHT, haze=5)
    own, before = bpy.context.scene, snapshot()
    haze = own["ridgelift_haze"], own["ridgelift_air"][:]
    ridgelift.open_sample(sample="GRANASEN_AT_NIGHT")
    assert bpy.context.scene.name == "Granåsen at Night"
    assert bpy.context.scene["ridgelift_air"][:] != haze[1]
    bpy.context.window.scene = own
    assert (snapshot(), (own["ridgelift_haze"], own["ridgelift_air"][:])) == (before, haze)


def test_a_sample_that_fails_leaves_nothing(monkeypatch):
    before = everything()
    monkeypatch.setattr("sys.executable", "false")  # A worker then ends as it starts.
    module("addon.runtime.jobs").stand_down()
    with pytest.raises(RuntimeError, match="the worker stopped"):
        ridgelift.open_sample(sample="RAGDOLL_TUMBLE")
    module("addon.runtime.jobs").stand_down()
    assert everything() == before


def test_a_studio_stands_under_and_frames_what_is_there():
    target = softening.cube(place=(30, 5, -4), size=2, cuts=0)
    ridgelift.add_studio()
    ridgelift.add_studio()
    scene = bpy.context.scene
    assert sorted(each.type for each in scene.objects) == ["CAMERA", "LIGHT", "MESH", "MESH"]
    assert scene.objects["Floor"].location.z == pytest.approx(-5)
    seen = np.array(
        [
            world_to_camera_view(scene, scene.camera, target.matrix_world @ each.co)
            for each in target.data.vertices
        ]
    )
    assert 0 < seen[:, :2].min() < 0.15
    assert 0.85 < seen[:, :2].max() < 1


def test_dressing_by_night_keeps_the_night_and_the_one_sun():
    terrain = hillside(600)
    ridgelift.add_ski_hill(hill="HS40", look="NIGHT")
    hill, sky = bpy.context.object, bpy.context.scene.world
    select(terrain)
    ridgelift.dress_terrain(**LIGHT)
    assert bpy.context.scene.world == sky
    hill.ridgelift_hill.look = "DAY"
    assert [each.hide_render for each in bpy.data.objects if getattr(each.data, "type", "") == "SUN"] == [
        False
    ]


def test_an_edited_terrain_hands_its_lift_to_the_rebuilt_one(tmp_path):
    ridgelift.import_scan(filepath=str(write_las(tmp_path / "a.laz", scattered(5000, size=300))))
    ridgelift.build_terrain(faces=800)
    old = bpy.context.object
    old.data.vertices[0].co.z += 1
    line((0, 100), (0, -100))
    ridgelift.add_lift()
    select(old)
    ridgelift.build_terrain(faces=900)
    assert bpy.data.objects["Line Lift"].parent == bpy.context.object != old


def test_a_rebuild_does_not_smear_a_photo(terrain, tmp_path, capsys):
    ridgelift.dress_terrain(**LIGHT)
    ridgelift.drape_photo(filepath=str(write_photo(tmp_path / "photo.png")))
    ridgelift.build_terrain(faces=900)
    assert "drape it again" in capsys.readouterr().out
    assert "Cover" in bpy.context.object.active_material.name


def test_an_export_has_what_modifiers_do(tmp_path):
    lifted = floor().modifiers.new("Lift", "DISPLACE")
    lifted.strength, lifted.mid_level = 3, 0
    ridgelift.export_terrain(filepath=str(tmp_path / "a.ply"))
    assert read_ply(tmp_path / "a.ply")[0]["z"] == pytest.approx(3)


@pytest.mark.parametrize("edit", ["weights", "shape key"])
def test_rigging_that_was_edited_after_a_wobble_bake_comes_back_with_the_original(edit):
    target, bpy.context.scene.frame_end = softening.cube(), 8
    target.ridgelift_soft_kind = "WOBBLE"
    target.vertex_groups.new(name="Jaw").add([0], 0.25, "REPLACE")
    for name in ("Basis", "Smile"):
        target.shape_key_add(name=name)
    key(target, "location", {2: (0, 0, 0), 4: (1, 0, 0)})
    softening.bake(target)
    if edit == "weights":
        target.vertex_groups["Jaw"].add([0], 0.75, "REPLACE")
    else:
        target.data.shape_keys.key_blocks["Smile"].data[0].co.x = 0.75
    ridgelift.discard_soft_body()
    assert target.data.shape_keys.key_blocks.keys() == ["Basis", "Smile"]
    assert 0.75 in (
        target.vertex_groups["Jaw"].weight(0),
        target.data.shape_keys.key_blocks["Smile"].data[0].co.x,
    )


def test_back_to_original_undoes_a_fall_and_then_every_walk():
    bpy.context.scene.frame_end = 12
    floor()
    ridgelift.add_toy()
    rig = bpy.context.object
    key(rig.pose.bones["Head"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.9, 0.4, 0, 0)})
    before = snapshot()
    ridgelift.bake_walk()
    ridgelift.bake_walk(speed=0.6)
    walking = snapshot()
    ridgelift.bake_ragdoll(start=3)
    for expected in (walking, before):
        ridgelift.discard_ragdoll()
        assert snapshot() == expected


@pytest.mark.parametrize(("size", "is_too_small"), [(150, True), (900, False)])
def test_a_hill_that_runs_off_its_terrain_says_so(size, is_too_small, capsys):
    hillside(size + 1)
    ridgelift.add_ski_hill(hill="HS90")
    assert ("runs off the edge of Hillside" in capsys.readouterr().out) == is_too_small
