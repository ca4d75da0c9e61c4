"""Export Trail Map reads the scene's curves, cameras and fonts."""

import csv
from xml.etree import ElementTree

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from tests.blender.looking import hillside, module
from tests.blender.rigging import select
from tests.blender.site.sites import add, ridgelift


def test_a_map_has_the_names_and_leaves_no_data_behind(tmp_path):
    terrain = hillside(1500)
    select(terrain)
    with pytest.raises(RuntimeError, match="no runs or lifts"):
        ridgelift.export_trail_map(filepath=str(tmp_path / "map.svg"))
    add("piste", "白馬 <&>", (0, -300), (0, 0))
    add("piste", "白馬 <&>", (0, 0), (0, 300))
    counts = len(bpy.data.objects), len(bpy.data.curves), len(bpy.data.fonts)
    for name in ("map.svg", "map.png"):
        ridgelift.export_trail_map(filepath=str(tmp_path / name), resolution=400)
    assert counts == (len(bpy.data.objects), len(bpy.data.curves), len(bpy.data.fonts))
    names = ElementTree.parse(tmp_path / "map.svg").findall("*[@id='names']//{*}text")
    assert [each.text for each in names] == ["白馬 <&>"]
    (row,) = csv.DictReader((tmp_path / "map.csv").read_text(encoding="utf-8").splitlines())
    assert float(row["length_m"]) == pytest.approx(600, abs=0.5)
    assert bpy.data.images.load(str(tmp_path / "map.png")).size[0] == 400


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_a_camera_shows_what_blender_would_on_a_turned_terrain(kind):
    terrain = hillside(1500)
    add("piste", "Run", (0, -100), (0, 100))
    terrain.location, terrain.rotation_euler.z = (50, 20, 10), 0.7
    bpy.ops.object.camera_add(location=(100, -2000, 1500), rotation=(1, 0.1, 0.1))
    camera, scene = bpy.context.object, bpy.context.scene
    camera.data.type, camera.data.ortho_scale, camera.data.shift_x = kind, 2000, 0.1
    bpy.context.view_layer.update()
    settings = module("core.site.trail_map.settings").TrailMapSettings(camera=camera.name)
    seen = module("addon.site.trail_map").read_resort(bpy.context, terrain, settings).camera
    point = 200, 100, 50
    x, y, depth = seen.axes @ (point - seen.eye)
    across, down = (np.array([x, y]) / depth - seen.frame[0]) / np.ptp(seen.frame, axis=0)
    expected = world_to_camera_view(scene, camera, terrain.matrix_world @ Vector(point))
    assert (across, 1 - down) == pytest.approx(expected[:2], abs=0.002)


def test_a_ski_hill_is_read_where_it_stands():
    terrain = hillside(1500)
    add("piste", "Run", (0, -100), (0, 100))
    select(terrain)
    bpy.context.scene.cursor.location = 300, 200, 60
    ridgelift.add_ski_hill(hill="HS40")
    settings = module("core.site.trail_map.settings").TrailMapSettings()
    (corners,) = module("addon.site.trail_map").read_resort(bpy.context, terrain, settings).hills
    assert (corners.min(axis=0) < (300, 200)).all()
    assert (corners.max(axis=0) > (300, 200)).all()
    assert 50 < np.ptp(corners, axis=0).max() < 400


def test_other_scripts_have_their_own_glyphs():
    glyphs = module("addon.site.trail_map_glyphs").glyphs_for(["一二三Г"])
    assert [len(glyphs[each].rings) for each in "一二三ГO"] == [1, 2, 3, 1, 2]
    assert np.ptp(np.concatenate(glyphs["H"].rings)[:, 1]) == pytest.approx(1)
