"""Build Terrain in the scene, and what a rebuild keeps of the user's work."""

import bmesh
import bpy
import laspy
import numpy as np
import pytest

from tests.blender.looking import everything, faces_of, in_survey, values
from tests.support import (
    CORNER,
    DATA,
    assert_sound,
    heights_at,
    hills,
    manifest_entries,
    plan_areas,
    rms,
    scattered,
    write_las,
)


def test_the_terrain_is_sound_accurate_and_active(scan, terrain):
    x, y, z = in_survey(terrain).T
    assert rms(z - hills(x, y)) < 0.05
    assert 2998 <= len(terrain.data.polygons) <= 3000
    assert not terrain.data.validate()
    assert 0.005 < np.median(values(terrain.data, "error")) < 0.03
    assert np.median(values(terrain.data, "confidence")) > 0.99
    assert np.ptp(values(terrain.data, terrain.data.uv_layers[0].name, "vector", 2), axis=0) == pytest.approx(
        (1, 1)
    )
    assert not scan.visible_get()


@pytest.mark.parametrize("entry", manifest_entries("terrain"))
def test_every_real_scan_gives_a_sound_terrain(entry):
    bpy.ops.ridgelift.import_scan(filepath=str(DATA / entry["file"]))
    points = in_survey(bpy.context.object)
    bpy.ops.ridgelift.build_terrain(dress=True)
    terrain = bpy.context.object
    assert_sound(values(terrain.data, "position", "vector", 3), faces_of(terrain))
    assert terrain.dimensions[:2] == pytest.approx(entry["measured"]["extent_m"][:2], rel=0.08)
    below = heights_at(in_survey(terrain), faces_of(terrain), points[::20]) - points[::20, 2]
    ground = (laspy.read(DATA / entry["file"]).classification == 2)[::20]
    assert np.nanmean(below > 1) < 0.005
    assert not ground.any() or rms(below[ground]) < 0.08
    assert terrain.active_material


def test_selected_tiles_make_one_terrain(tmp_path):
    points = scattered()
    west = points[:, 0] < CORNER[0] + 50
    names = [
        {"name": write_las(tmp_path / f"{index}.laz", points[half]).name}
        for index, half in enumerate((west, ~west))
    ]
    bpy.ops.ridgelift.import_scan(directory=str(tmp_path), files=names)
    bpy.ops.ridgelift.build_terrain(max_error=0.05)
    missed = heights_at(in_survey(bpy.context.object), faces_of(bpy.context.object), points) - points[:, 2]
    assert np.isfinite(missed).mean() > 0.99
    assert np.nanmax(np.abs(missed)) < 0.052


def test_a_scan_is_built_as_the_user_has_turned_and_cropped_it(scan):
    scan.rotation_euler.z, scan.scale = np.pi / 2, (2, 2, 2)
    bpy.ops.object.mode_set(mode="EDIT")
    edited = bmesh.from_edit_mesh(scan.data)
    bmesh.ops.delete(edited, geom=[vertex for vertex in edited.verts if vertex.co.x > 0])
    bpy.ops.ridgelift.build_terrain(faces=2000)
    bpy.context.view_layer.update()
    assert bpy.context.object.dimensions[:2] == pytest.approx((200, 100), rel=0.03)


def test_lengths_are_metres_in_a_scene_of_centimetres(scan_file):
    bpy.context.scene.unit_settings.scale_length = 0.01
    bpy.ops.ridgelift.import_scan(filepath=scan_file)
    bpy.ops.ridgelift.build_terrain(max_error=0.3)
    x, y, z = in_survey(bpy.context.object).T
    assert 0.03 < rms(z - hills(x, y)) < 0.3


def test_rebuilding_keeps_the_object_its_material_and_its_modifiers(terrain):
    mine = bpy.data.materials.new("Mine")
    terrain.data.materials.append(mine)
    terrain.modifiers.new("Mine", "DISPLACE")
    terrain.location.z += 5
    bpy.ops.object.mode_set(mode="EDIT")  # Looking and selecting are not edits.
    bpy.ops.mesh.select_all(action="INVERT")
    bpy.ops.ridgelift.build_terrain(faces=1000, dress=True)
    assert bpy.context.object == terrain
    assert (terrain.active_material, terrain.modifiers[0].name, terrain.location.z) == (mine, "Mine", 5)
    assert len(terrain.data.polygons) <= 1000
    assert len(bpy.data.meshes) == len(bpy.data.objects) == 2


@pytest.mark.parametrize("parented", [False, True])
def test_a_terrain_turned_and_scaled_with_its_scan_rebuilds_in_place(scan, terrain, parented):
    movers = [scan, terrain]
    if parented:
        bpy.ops.object.empty_add()
        movers = [bpy.context.object]
        scan.parent = terrain.parent = bpy.context.object
    for each in movers:
        each.rotation_euler.z, each.scale, each.location = 0.7, (0.1, 0.1, 0.1), (3, 4, 5)
    bpy.context.view_layer.objects.active = terrain
    bpy.ops.ridgelift.build_terrain(faces=3000)
    bpy.context.view_layer.update()
    points = in_survey(scan)
    missed = heights_at(in_survey(terrain), faces_of(terrain), points) - points[:, 2]
    assert np.isfinite(missed).mean() > 0.98
    assert rms(missed) < 0.01


def test_adding_a_tile_grows_the_terrain(terrain, tmp_path):
    bpy.ops.ridgelift.import_scan(filepath=str(write_las(tmp_path / "east.las", scattered() + (100, 0, 0))))
    terrain.select_set(True)
    bpy.ops.ridgelift.build_terrain(faces=3000)
    bpy.context.view_layer.update()
    assert [each for each in bpy.data.objects if each.visible_get()] == [terrain]
    assert np.ptp(in_survey(terrain)[:, 0]) == pytest.approx(200, abs=1)


def test_a_deleted_scan_leaves_the_file(scan, terrain, tmp_path):
    scan.users_collection[0].objects.unlink(scan)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert len(bpy.data.objects) == 1


def move_vertex(terrain):
    terrain.data.vertices[5].co.z += 0.001


def move_vertex_in_edit_mode(terrain):
    bpy.ops.object.mode_set(mode="EDIT")
    next(iter(bmesh.from_edit_mesh(terrain.data).verts)).co.z += 1


def move_uv(terrain):
    terrain.data.uv_layers[0].uv[0].vector.x += 0.1


@pytest.mark.parametrize(
    "edit",
    [
        move_vertex,
        move_vertex_in_edit_mode,
        move_uv,
        lambda terrain: terrain.data.color_attributes.new("Paint", "BYTE_COLOR", "POINT"),
        lambda terrain: terrain.vertex_groups.new().add([0], 1, "ADD"),
        lambda terrain: terrain.shape_key_add(),
    ],
)
def test_rebuilding_never_overwrites_an_edited_terrain(terrain, edit):
    terrain.data.materials.append(bpy.data.materials.new("Mine"))
    mesh, count = terrain.data, len(terrain.data.polygons)
    edit(terrain)
    for faces in (1000, 500):
        bpy.ops.ridgelift.build_terrain(faces=faces)
    assert (terrain.data, len(mesh.polygons)) == (mesh, count)
    assert bpy.context.object != terrain
    assert bpy.context.object.active_material.name == "Mine"
    assert len(bpy.data.objects) == 3


def test_a_reopened_terrain_is_still_unedited_and_finds_its_renamed_scan(scan, terrain, tmp_path):
    scan.name = "Renamed"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.ridgelift.build_terrain(faces=500)
    assert len(bpy.data.objects) == 2


def test_a_marked_region_gets_smaller_faces(terrain):
    def area_near_cursor():
        places = values(terrain.data, "position", "vector", 3)
        near = np.hypot(*(places[faces_of(terrain), :2].mean(axis=1) - (20, -20)).T) < 10
        return plan_areas(places, faces_of(terrain))[near].mean()

    before = area_near_cursor()
    bpy.context.scene.cursor.location = (20, -20, 0)
    bpy.ops.ridgelift.mark_region()
    bpy.ops.ridgelift.build_terrain(faces=3000)
    assert area_near_cursor() < before / 2


def test_an_error_leaves_the_scene_as_it_was(tmp_path):
    bpy.ops.ridgelift.import_scan(filepath=str(write_las(tmp_path / "two.las", scattered(2))))
    before = everything()
    with pytest.raises(RuntimeError, match="two: a terrain needs at least 3"):
        bpy.ops.ridgelift.build_terrain()
    assert everything() == before


def test_an_error_in_dressing_leaves_the_scene_as_it_was(terrain):
    before, count = everything(), len(terrain.data.polygons)
    with pytest.raises(RuntimeError, match="no scan colours"):
        bpy.ops.ridgelift.build_terrain(faces=500, dress=True, cover="SCAN")
    assert (everything(), len(terrain.data.polygons)) == (before, count)


def test_the_disabled_button_says_why():
    with pytest.raises(RuntimeError, match="Select a scan"):
        bpy.ops.ridgelift.build_terrain()
