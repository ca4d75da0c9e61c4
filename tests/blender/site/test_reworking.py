"""A site outlasts the edits that rewrite its objects: applying, scaling, appending and eroding."""

from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest

from tests.blender.looking import module
from tests.blender.rigging import select
from tests.blender.site.sites import (
    add,
    add_hill,
    assert_same,
    dressed,
    geometry,
    named,
    points_of,
    ridgelift,
    shown_trees,
)
from tests.support import scattered, write_las

STORED = Path(__file__).parents[2] / "stored"


def volumes(terrain):
    return module("addon.site.updates").volumes_of(terrain)


@pytest.fixture
def resort():
    terrain = dressed()
    add("piste", "Run", (0, -500), (60, -250), (0, 300))
    add("lift", "Chair", (300, -500), (300, 500))
    add_hill(-400, 200, "HS40")
    return terrain


@pytest.mark.parametrize("names", [["HS40"], ["Chair Lift", "Run Piste"], []], ids=["hill", "built", "all"])
def test_applying_a_transform_or_setting_an_origin_moves_nothing(resort, names):
    for curve in bpy.data.curves:
        curve.dimensions = "3D"  # Blender applies no rotation to a flat curve.
    resort.location.x, resort.rotation_euler.z = 70, 0.3
    ridgelift.update_site()
    before = geometry()
    for change in (bpy.ops.object.transform_apply, lambda: bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")):
        select(
            *(
                map(named, names)
                if names
                else (
                    each
                    for each in bpy.context.visible_objects
                    if each.type in ("MESH", "CURVE", "EMPTY") and not each.hide_select
                )
            )
        )
        change()
        ridgelift.update_site()
        found = geometry()
        assert found.keys() == before.keys()
        for name, points in found.items():
            assert points[[0, -1]] == pytest.approx(before[name][[0, -1]], abs=0.05), name
    named("Run").location.x += 100
    ridgelift.update_site()
    assert points_of(named("Run Piste"))[:, 0].mean() > before["Run Piste"][:, 0].mean() + 80
    assert np.linalg.norm(shown_trees()[:, None] - points_of(named("Run Piste"))[::9], axis=2).min() > 5


def test_a_hill_and_a_slab_follow_a_scaled_terrain_and_another_unit_scale(resort):
    bpy.ops.mesh.primitive_cube_add(size=24, location=(500, 0, -20))
    slab = bpy.context.object
    slab.ridgelift.set_into = resort
    before, height = volumes(resort), named("HS40").location.z
    assert sum(before["Cube"]) > 500
    resort.scale, resort.location.y = (1.5, 1.5, 1.5), 200
    ridgelift.update_site()
    assert volumes(resort)["Cube"] == pytest.approx(np.multiply(before["Cube"], 1.5**3), rel=0.03)
    assert sum(volumes(resort)["HS40"]) < 2 * sum(before["HS40"])
    resort.scale = 1, 1, 1
    ridgelift.update_site()
    assert named("HS40").matrix_world.translation.z == pytest.approx(height, abs=0.01)
    bpy.context.scene.unit_settings.scale_length = 0.5
    ridgelift.update_site()
    assert sum(volumes(resort)["HS40"]) < 2 * sum(before["HS40"])


def test_a_terrain_that_is_appended_with_its_curves_and_its_hill_is_whole(resort, tmp_path):
    before = geometry()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    files = [{"name": name} for name in ("Hillside", "Run", "Chair", "HS40")]
    bpy.ops.wm.append(directory=str(tmp_path / "a.blend" / "Object"), files=files)
    ridgelift.update_site()
    assert_same(geometry(), before)


def test_a_clearing_made_by_hand_outlasts_scaling_and_eroding_and_the_hill_follows(resort):
    trees = named("Hillside Trees")
    (mesh := bmesh.new()).from_mesh(trees.data)
    bmesh.ops.delete(mesh, geom=[each for each in mesh.verts if each.co.x > 400])
    mesh.to_mesh(trees.data)
    count, moved = len(shown_trees()), sum(volumes(resort)["HS40"])
    resort.scale = 1.1, 1.1, 1.1
    ridgelift.update_site()
    assert (shown_trees()[:, 0] > 470).sum() < 10
    select(resort)
    ridgelift.erode_terrain(detail=129)
    assert (shown_trees()[:, 0] > 470).sum() < 0.03 * count < 0.06 * len(shown_trees())
    assert sum(volumes(bpy.context.object)["HS40"]) < 3 * moved


def test_a_site_of_version_1_moves_with_its_terrain():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "hill-version-1.blend"))
    before = named("HS40").matrix_world.translation.x
    named("Grid").location.x += 90
    ridgelift.update_site()
    assert named("HS40").matrix_world.translation.x == pytest.approx(before + 90)


def test_a_site_goes_over_to_the_rebuild_of_a_terrain_whose_transform_was_applied(tmp_path):
    ridgelift.import_scan(filepath=str(write_las(tmp_path / "a.laz", scattered(8000, size=300))))
    ridgelift.build_terrain(faces=2000)
    old = bpy.context.object
    add("piste", "Run", (0, 90), (0, -90), width=10)
    before = volumes(old)["Run"]
    old.location.x, old.rotation_euler.z = 900, 1
    select(old)
    bpy.ops.object.transform_apply()
    ridgelift.build_terrain(faces=2000)
    assert volumes(bpy.context.object)["Run"] == pytest.approx(before, rel=0.01)


def test_earthworks_that_are_hidden_are_exported_and_those_that_are_applied_keep_their_pistes(
    resort, tmp_path
):
    before = geometry()
    for name, is_shown in (("a.r16", False), ("b.r16", True)):
        resort.modifiers["Earthworks"].show_viewport = is_shown
        select(named("Run"))
        ridgelift.export_terrain(filepath=str(tmp_path / name), resolution=129)
    assert (tmp_path / "a.r16").read_bytes() == (tmp_path / "b.r16").read_bytes()
    select(resort)
    bpy.ops.object.modifier_apply(modifier="Earthworks")
    ridgelift.update_site()
    built = [name for name in before if name.startswith(("Run", "Chair"))]
    assert_same({name: geometry()[name] for name in built}, {name: before[name] for name in built})
