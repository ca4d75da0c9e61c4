"""Lifts' carriers move as plain Blender data, and leave the rest of the scene alone."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from tests.blender.looking import hillside, module
from tests.blender.rigging import bake, cube, select
from tests.blender.site.sites import add, instances_of, named, ridgelift

STORED = Path(__file__).parents[2] / "stored"


def positions_at(frame, name="Chair Lift Chairs"):
    bpy.context.scene.frame_set(frame)
    return instances_of(name)[:, :3, 3]


def median_speed(frame=1, name="Chair Lift Chairs"):
    scene = bpy.context.scene
    steps = np.linalg.norm(positions_at(frame + 6, name) - positions_at(frame, name), axis=1)
    return np.median(steps) * scene.unit_settings.scale_length * scene.render.fps / scene.render.fps_base / 6


def test_chairs_keep_their_speed_at_any_frame_rate_and_unit_scale_and_only_they_are_evaluated():
    scene = bpy.context.scene
    scene.unit_settings.scale_length = 0.01
    terrain = hillside(60_000)
    add("lift", "Chair", (0, -20_000), (0, 20_000))
    terrain.rotation_euler.z = 1
    assert median_speed() == pytest.approx(2.3, abs=0.01)
    scene.render.fps, scene.render.fps_base = 60, 1.001
    assert [median_speed(-500), median_speed(100_000)] == pytest.approx([2.3, 2.3], abs=0.02)
    assert np.linalg.norm(instances_of("Chair Lift Chairs")[:, :3, :3], axis=1) == pytest.approx(
        100, rel=1e-4
    )
    moving, _ = module("addon.scene.animated_colliders").time_dependent_objects(scene, 7)
    assert moving == {named("Chair Lift Chairs").session_uid}


def test_each_type_has_its_own_parts_and_keeps_the_users_materials():
    hillside(600)
    curve = add("lift", "Chair", (0, -200), (0, 200))
    mine = named("Chair Lift Chairs").data.materials[0] = bpy.data.materials.new("Mine")
    for lift_type, moving in {
        "CABLE_CAR": {"Cabins", "Carriages"},
        "T_BAR": {"Hangers", "Cords", "Bars"},
        "MAGIC_CARPET": {"Ribs"},
        "MIXED_LIFT": {"Chairs", "Cabins"},
    }.items():
        curve.ridgelift_lift.lift_type = lift_type
        shown = {each.name.split()[-1] for each in named("Chair Lift").children if each.data.vertices}
        fixed = {"Belt", "Kerbs"} if lift_type == "MAGIC_CARPET" else {"Towers", "Cable"}
        assert shown == {"Stations", *fixed, *moving}
        assert all(median_speed(name=f"Chair Lift {name}") > 0.6 for name in moving)
        if lift_type == "CABLE_CAR":
            assert len(instances_of("Chair Lift Cabins")) == 2
    assert named("Chair Lift Chairs").data.materials[0] == mine


def test_towers_stand_at_the_points_of_each_bezier_spline():
    hillside(900)
    curve = add("lift", "Chair", (200, -200), (200, 200))
    spline = curve.data.splines.new("BEZIER")
    spline.bezier_points.add(3)
    for point, (x, y) in zip(spline.bezier_points, [(0, -90), (0, -50), (12, 40), (0, 90)], strict=True):
        point.co, point.handle_left_type, point.handle_right_type = (x, y, 0), "AUTO", "AUTO"
    curve.ridgelift_lift.towers_at_points = True
    pieces = instances_of("Chair Lift Towers")
    masts = pieces[(pieces[:, 2, 2] > 4) & (pieces[:, 0, 3] < 100), :2, 3]
    assert sorted(masts.round().tolist()) == [[0, -90], [0, -50], [0, 90], [12, 40]]
    assert set(np.unique(positions_at(50)[:, 0] > 100)) == {False, True}
    assert median_speed() == pytest.approx(2.3, abs=0.01)


def test_an_export_has_the_chairs_of_the_current_frame_and_a_bake_leaves_them_running(tmp_path):
    terrain = hillside(400)
    add("lift", "Chair", (0, -100), (0, 100))
    bpy.context.scene.frame_end = 5
    bake(cube((50, 0, 20), "BOX"))
    shapes = module("addon.scene.colliders").gather(bpy.context)
    assert not any("Chairs" in shape.name for shape in shapes)
    assert any("Stations" in shape.name for shape in shapes)
    assert median_speed() == pytest.approx(2.3, abs=0.01)
    chairs = positions_at(77)
    select(terrain)
    ridgelift.export_terrain(filepath=str(tmp_path / "a.glb"), texture=64)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    imported = np.array([each.matrix_world.translation for each in bpy.data.objects])
    assert np.linalg.norm(chairs[:, None] - imported, axis=2).min(axis=1).max() < 0.01


def test_the_chairs_of_a_stored_lift_move_once_it_is_rebuilt():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "mountains-version-1.blend"))
    select(named("Route"))
    ridgelift.add_lift()
    chairs, stations = (
        next(each for each in bpy.data.objects if each.name.endswith(name)) for name in ("Chairs", "Stations")
    )
    assert [each.name for each in (*chairs.modifiers, *stations.modifiers)] == ["Carriers", "Pieces"]
    assert chairs.data.materials[0].name == "Hill Chairs"
    assert median_speed(name=chairs.name) > 2


def test_skiers_queue_in_winter_unless_they_are_switched_off_and_signs_follow_the_curves_name():
    hillside(400)
    ridgelift.dress_terrain(season="WINTER", trees=0, undergrowth=False)
    curve = add("lift", "Chair", (0, -100), (0, 100))
    assert len(instances_of("Chair Lift Crowd")) > 10
    people = bpy.data.collections["Ridgelift Skier"].objects
    assert min(len(each.data.polygons) for each in people) > 10_000
    stations = named("Chair Lift Stations")
    faces = len(stations.data.polygons)
    curve.name = "Chair to the Summit"
    curve.ridgelift_lift.skiers = False
    assert len(stations.data.polygons) > faces
    assert not len(instances_of(stations.name.replace("Stations", "Crowd")))
