"""Files that released versions saved must open whole."""

from pathlib import Path

import bpy
import pytest

from tests.blender.looking import everything, in_survey, module, rendered
from tests.blender.rigging import select
from tests.support import hills, rms

STORED = Path(__file__).parent.parent / "stored"


def assert_renewed_in_place(before):
    """Materials and models may be added. Only the unused set of trees goes, and no object is doubled."""
    after = everything()
    assert set(before[0]) - set(after[0]) <= {"bpy.data.collections['Ridgelift Trees']"}
    assert not [name for name in set(after[0]) - set(before[0]) if ".objects[" in name and ".00" in name]
    return after


def test_version_1_opens_and_rebuilds_in_place():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "version-1.blend"))
    settings, objects = bpy.context.scene.ridgelift, bpy.data.objects
    assert (settings.faces, settings.cover) == (400, "LOWLAND")
    assert (objects["hill"].ridgelift.colour_by, objects["Important Region"].ridgelift.detail) == ("CLASS", 9)
    before = everything()
    bpy.ops.ridgelift.build_terrain(faces=900)
    assert everything() == before
    bpy.ops.ridgelift.dress_terrain(cover="MOUNTAIN")
    assert set(everything()[0]) > set(before[0])
    x, y, z = in_survey(objects["hill Terrain"]).T
    assert len(z) > 400
    assert rms(z - hills(x, y)) < 0.5


def test_a_hill_of_version_1_opens_and_rebuilds_in_place():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "hill-version-1.blend"))
    values, before = bpy.data.objects["HS40"].ridgelift_hill, everything()
    assert (values.w, values.look, values.stands, values.terrain.name) == (36, "NIGHT", False, "Grid")
    assert (bpy.data.objects["Thermal"].ridgelift.profile, bpy.context.scene.ridgelift.mode) == (
        "GEDEON",
        "SKI_JUMP",
    )
    values.e1 += 1
    assert bpy.data.objects["HS40"]["ridgelift_record"]["built"]["e1"] == 49
    after = assert_renewed_in_place(before)
    values.e1 += 1
    assert everything() == after


def test_a_ragdoll_and_a_preset_of_version_1_open_and_bake_again():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "ragdoll-version-1.blend"))
    rig = bpy.data.objects["Hero"]
    knee = rig.pose.bones["shin.L"]
    assert (rig.ridgelift_motion, knee.ridgelift_motion) == ("FOLLOW", "LIMP")
    assert bpy.data.objects["Plane"].ridgelift_friction == pytest.approx(0.05)
    for _ in range(2):
        assert (rig.ridgelift_mass, knee.ridgelift_shape, knee.ridgelift_bend[:]) == (80, "BOX", (0, 20))
        rig.ridgelift_mass, knee.ridgelift_shape, knee.ridgelift_bend = 1, "SPHERE", (1, 2)
        bpy.ops.ridgelift.load_ragdoll_preset(filepath=str(STORED / "ragdoll-version-1.json"))
    bpy.ops.ridgelift.bake_ragdoll()
    bpy.ops.ridgelift.discard_ragdoll()
    assert rig.animation_data.action.name == "HeroAction"


def test_soft_bodies_of_version_1_open_bake_again_and_go_back():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "soft-version-1.blend"))
    jelly, wobbler, water = (bpy.data.objects[name] for name in ("Jelly", "Wobbler", "Water"))
    assert (jelly.ridgelift_soft_stiffness, wobbler.ridgelift_soft_kind) == (30, "WOBBLE")
    assert (water.ridgelift_water_walls, jelly.parent.name) == ("CLOSED", "Jelly Cage")
    bpy.ops.ridgelift.bake_soft_body()
    bpy.ops.ridgelift.discard_soft_body()
    assert (len(jelly.data.vertices), jelly.parent, wobbler.data.shape_keys) == (8, None, None)
    assert [(each.name, each.show_viewport) for each in jelly.modifiers] == [("Bevel", True)]


def test_a_dressed_range_with_a_piste_and_a_lift_of_version_1_opens_and_is_made_again_in_place(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "mountains-version-1.blend"))
    terrain, before = bpy.data.objects["Western Norway, fjords"], everything()
    assert bpy.context.scene.ridgelift.season == "WINTER"
    select(bpy.data.objects["Run"])
    bpy.ops.ridgelift.add_piste(width=20)
    select(bpy.data.objects["Route"])
    bpy.ops.ridgelift.add_lift()
    select(terrain)
    bpy.ops.ridgelift.dress_terrain(trees=60, undergrowth=False, season="WINTER")
    after = assert_renewed_in_place(before)
    bpy.ops.ridgelift.dress_terrain(trees=60, undergrowth=False, season="WINTER")
    assert everything()[0] == after[0]
    bpy.ops.ridgelift.export_terrain(filepath=str(tmp_path / "range.tif"))
    assert (tmp_path / "range.tif").stat().st_size > 4 * 65**2


def test_the_stored_files_are_from_the_oldest_blender():
    """So that every later one is tested on them."""
    for path in STORED.glob("*.blend"):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        assert bpy.data.version[:2] == (4, 3), path.name


def test_haze_that_a_node_group_held_goes_to_the_scene_and_looks_the_same(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "mountains-version-1.blend"))
    bpy.data.node_groups["Ridgelift Haze"].nodes["Density"].outputs[0].default_value = 1e-4
    before = rendered(tmp_path)
    module("addon.scene.haze").group()
    assert bpy.context.scene["ridgelift_haze"] == pytest.approx(1e-4)
    assert abs(rendered(tmp_path) - before).mean() < 1e-3
    bpy.context.scene["ridgelift_haze"] = 0.0
    assert abs(rendered(tmp_path) - before).mean() > 5e-3


def test_a_file_from_a_newer_version_is_refused_and_left_alone(scan_file):
    bpy.context.scene["ridgelift_record"] = {"version": 99, "kind": "survey"}
    with pytest.raises(RuntimeError, match="saved by a newer Ridgelift"):
        bpy.ops.ridgelift.import_scan(filepath=scan_file)
    assert bpy.context.scene["ridgelift_record"]["version"] == 99


def test_a_walker_and_toys_of_version_1_open_and_bake_again():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "walk-version-1.blend"))
    rig, cannon, scene = bpy.data.objects["Mannequin"], bpy.data.objects["Cannon"], bpy.context.scene
    assert (rig.ridgelift_walk_path.name, rig.ridgelift_walk_march) == ("Path", 0.5)
    assert (cannon["ridgelift_record"]["toy"], cannon.ridgelift_cannon_power) == ("CANNON", 12)
    assert (scene.ridgelift.mode, scene.ridgelift.play.masses) == ("PLAYGROUND", "HEAD")
    select(rig)
    bpy.ops.ridgelift.bake_walk()
    assert rig.animation_data.action.pose_markers


def test_a_fall_after_a_walk_of_version_1_goes_back_step_by_step_and_the_scene_has_its_haze():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "take-version-1.blend"))
    for name in ("Mannequin Walk", "Nod"):
        bpy.ops.ridgelift.discard_ragdoll()
        assert bpy.context.object.animation_data.action.name == name
    haze = bpy.context.scene["ridgelift_haze"]
    module("addon.scene.haze").group()
    assert bpy.context.scene["ridgelift_haze"] == haze > 0


def test_a_preview_of_version_1_is_discarded_for_the_bake_before_it():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "preview-version-1.blend"))
    jelly, cherry, rig = (bpy.data.objects[name] for name in ("Jelly", "Cherry", "Hero"))
    assert (jelly.parent, rig.ridgelift_walk_when) == (None, "ALWAYS")
    bpy.ops.ridgelift.discard_physics()
    assert (jelly.parent.name, rig.animation_data.action.name) == ("Jelly Cage", "Hero Ragdoll")
    bpy.context.scene.frame_set(6)
    assert cherry.matrix_world.translation.z == pytest.approx(0.59, abs=0.01)
    bpy.ops.ridgelift.discard_physics()
    assert (jelly.parent, cherry.parent, rig.animation_data.action) == (None, jelly, None)
