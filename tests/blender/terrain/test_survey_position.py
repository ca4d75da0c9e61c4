"""A scan or terrain exports where it was surveyed, wherever it is moved or appended."""

from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest

from tests.blender.looking import values
from tests.blender.rigging import select
from tests.support import CORNER, UTM_32N, hills, read_ply, rms, scattered, write_las, write_photo

ops = bpy.ops.ridgelift
STORED = Path(__file__).parents[2] / "stored"
UTM_33N = UTM_32N.replace("32N", "33N").replace("32632", "32633").replace('meridian",9', 'meridian",15')


def exported(target, folder):
    select(target)
    ops.export_terrain(filepath=str(folder / "out.ply"))
    vertices, _ = read_ply(folder / "out.ply")
    return np.column_stack([vertices[axis] for axis in "xyz"])


def assert_as_surveyed(vertices, tolerance=0.3):
    assert vertices[:, :2].min(axis=0) == pytest.approx(CORNER[:2], abs=1)
    assert rms(vertices[:, 2] - hills(*vertices[:, :2].T)) < tolerance


def displace(target):
    target.location += type(target.location)((300, -120, 40))
    target.rotation_euler.z, target.scale = 0.7, (0.5, 0.5, 0.8)


def append(path, name):
    with bpy.data.libraries.load(str(path)) as (_, wanted):
        wanted.objects = [name]
    bpy.context.collection.objects.link(wanted.objects[0])
    return wanted.objects[0]


def import_another_survey(folder):
    ops.import_scan(filepath=str(write_las(folder / "far.laz", scattered(500) + (9e4, 7e5, 0), wkt=UTM_33N)))


def test_moving_a_terrain_or_applying_its_transform_leaves_its_survey_position(terrain, tmp_path):
    surveyed = exported(terrain, tmp_path)
    displace(terrain)
    np.testing.assert_allclose(exported(terrain, tmp_path), surveyed, rtol=0, atol=1e-3)
    for vertex in list(terrain.data.vertices)[::4]:
        vertex.co.z += 2
    surveyed[::4, 2] += 2
    bpy.ops.object.transform_apply()
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bmesh.from_edit_mesh(terrain.data)
    bmesh.ops.delete(mesh, geom=list(mesh.verts)[:100])
    bpy.ops.object.mode_set(mode="OBJECT")
    np.testing.assert_allclose(exported(terrain, tmp_path), surveyed[100:], rtol=0, atol=1e-3)


def test_raising_every_vertex_is_an_edit_and_an_applied_exaggeration_is_not(terrain, tmp_path):
    surveyed = exported(terrain, tmp_path)
    for vertex in terrain.data.vertices:
        vertex.co.z += 5
    terrain.scale.z, terrain.location.z = 3, 50
    bpy.ops.object.transform_apply()
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    np.testing.assert_allclose(exported(terrain, tmp_path), surveyed + (0, 0, 5), rtol=0, atol=1e-3)


def test_an_applied_transform_is_followed_through_undo(terrain, tmp_path):
    surveyed, name = exported(terrain, tmp_path), terrain.name
    bpy.ops.ed.undo_push(message="Start")
    displace(terrain)
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message="Move")
    bpy.ops.object.transform_apply("EXEC_DEFAULT", True)
    bpy.ops.ed.undo_push(message="Later")
    for step in (bpy.ops.ed.undo, bpy.ops.ed.undo, bpy.ops.ed.redo):
        step()
        np.testing.assert_allclose(exported(bpy.data.objects[name], tmp_path), surveyed, rtol=0, atol=1e-3)


def test_what_is_made_from_a_moved_scan_or_terrain_is_in_its_survey(scan, tmp_path):
    displace(scan)
    ops.clean_scan(crop=f"{CORNER[0]},{CORNER[1]},{CORNER[0] + 50},{CORNER[1] + 100}")
    assert values(scan.data, "withheld", dtype=bool).mean() == pytest.approx(0.5, abs=0.02)
    ops.clean_scan()
    ops.build_terrain(faces=3000)
    terrain = bpy.context.object
    terrain.location.x += 1000
    assert_as_surveyed(exported(terrain, tmp_path))
    ops.decimate_mesh(faces=1500)
    assert_as_surveyed(exported(bpy.context.object, tmp_path))
    ops.drape_photo(filepath=str(write_photo(tmp_path / "photo.png")))
    terrain.hide_set(False)
    select(terrain)
    ops.erode_terrain(detail=65)
    x, y, z = exported(bpy.context.object, tmp_path).T
    assert (x.min(), y.min(), x.max() - 100, y.max() - 100) == pytest.approx([*CORNER[:2]] * 2, abs=2)
    assert z.max() == pytest.approx(hills(x, y).max(), abs=2)


def test_move_in_survey_is_deliberate_and_outlasts_a_rebuild(terrain, tmp_path):
    terrain.location.x += 250
    ops.move_in_survey()
    terrain.location.y += 70
    assert_as_surveyed(exported(terrain, tmp_path) - (250, 0, 0))
    ops.build_terrain(faces=2000)
    assert_as_surveyed(exported(terrain, tmp_path) - (250, 0, 0))


def test_an_appended_terrain_keeps_its_origin_and_system(terrain, scan_file, tmp_path):
    name = terrain.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "site.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.unit_settings.scale_length = 0.01
    import_another_survey(tmp_path)
    assert_as_surveyed(exported(append(tmp_path / "site.blend", name), tmp_path))
    ops.export_terrain(filepath=str(tmp_path / "out.tif"))
    assert b"UTM zone 32N" in (tmp_path / "out.tif").read_bytes()

    bpy.ops.wm.read_homefile(use_empty=True)
    appended = append(tmp_path / "site.blend", name)
    appended.location.x += 500
    bpy.context.view_layer.update()
    ops.import_scan(filepath=scan_file)
    assert bpy.context.object.location[:] == pytest.approx(appended.location[:], abs=1e-3)


def test_a_terrain_of_version_1_gets_its_position_when_its_file_is_opened(tmp_path):
    import_another_survey(tmp_path)
    with pytest.raises(RuntimeError, match="no survey position"):
        exported(append(STORED / "version-1.blend", "hill Terrain"), tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "version-1.blend"))
    displace(bpy.data.objects["hill Terrain"])
    assert_as_surveyed(exported(bpy.data.objects["hill Terrain"], tmp_path), tolerance=1)
