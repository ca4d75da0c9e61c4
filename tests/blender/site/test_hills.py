"""Ski hills in Blender: building, editing, grading a terrain, fitting to a scan and baking a jump."""

import sys

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Vector

from tests.blender.looking import everything, rendered, values
from tests.support import scattered, write_las

PACKAGE = "bl_ext.user_default.ridgelift"
hills, ridgelift = sys.modules[f"{PACKAGE}.addon.site.hill.hills"], bpy.ops.ridgelift


def part(hill, name):
    return next(each for each in hill.children if each.get("ridgelift_record", {}).get("part") == name)


def evaluated(target):
    return target.evaluated_get(bpy.context.evaluated_depsgraph_get())


def height_on(target, x, y):
    inverse = target.matrix_world.inverted()
    found, place, *_ = evaluated(target).ray_cast(
        inverse @ Vector((x, y, 900)), inverse.to_3x3() @ Vector((0, 0, -1))
    )
    return (target.matrix_world @ place).z if found else np.nan


@pytest.fixture
def hill():
    ridgelift.add_ski_hill()
    return bpy.context.object


@pytest.fixture
def mountain():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=70, y_subdivisions=70, size=900, rotation=(0, 0, 0.4))
    mountain = bpy.context.object
    for vertex in mountain.data.vertices:
        x, y, _ = vertex.co
        vertex.co.z = 200 - 55 * np.tanh((y - 70) / 90) + 5 * np.sin(x / 17) * np.cos(y / 23)
    mountain.data.materials.append(bpy.data.materials.new("Mine"))
    return mountain


def test_a_hill_is_dimensionally_right_in_any_units_and_its_furniture_is_instanced():
    bpy.context.scene.unit_settings.scale_length, bpy.context.scene.cursor.location = 0.5, (10, 0, 0)
    ridgelift.add_ski_hill(hill="oslo_hs134", heading=90)
    hill = bpy.context.object
    assert height_on(hill, 10, 2 * 103.73) == pytest.approx(-2 * 59.13, abs=0.02)
    sizes = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance:
            sizes.setdefault(each.parent.name.removeprefix(f"{hill.name} "), set()).add(
                len(each.object.data.vertices)
            )
    assert sizes["Fence"] == {8}  # The viewport shows a plain board for the planks.
    assert (max(sizes["Crowd"]) < 200, max(sizes["Forest"]) < 60, len(sizes["Signs"]) > 5) == (True,) * 3


def test_a_change_rebuilds_and_keeps_what_the_user_did(hill):
    hill.data.materials[0], part(hill, "Flags").location.y = bpy.data.materials.new("Mine"), 3
    hill.modifiers.new("Mine", "BEVEL")
    before, top = everything(), values(hill.data, "position", "vector", 3)[:, 2].max()
    hill.ridgelift_hill.e1 += 10
    assert values(hill.data, "position", "vector", 3)[:, 2].max() == pytest.approx(
        top + 10 * np.sin(np.radians(34)), abs=0.06
    )
    hill.ridgelift_hill.flags = False
    assert not part(hill, "Flags").data.vertices
    hill.ridgelift_hill.flags = True
    assert (everything(), hill.data.materials[0].name, part(hill, "Flags").location.y) == (before, "Mine", 3)

    count = len(hill.data.vertices)
    hill.ridgelift_hill.gamma = 5
    assert ("gamma" in hills.problem_of(hill), len(hill.data.vertices)) == (True, count)
    hill.ridgelift_hill.gamma = 35
    assert not hills.problem_of(hill)


def test_a_bad_hill_changes_nothing(tmp_path):
    (tmp_path / "bad.toml").write_text("e1 = 3")
    before = everything()
    with pytest.raises(RuntimeError, match=r"bad\.toml: it lacks es"):
        ridgelift.open_certificate(filepath=str(tmp_path / "bad.toml"))
    assert everything() == before


def test_at_night_the_floodlights_light_the_slope_and_day_comes_back(hill, tmp_path):
    hill.ridgelift_hill.surroundings = hill.ridgelift_hill.stands = False
    world = bpy.context.scene.world

    def brightness():
        picture = rendered(tmp_path)
        return np.median(picture[picture[..., 3] > 0.99, :3])

    hill.ridgelift_hill.look = "NIGHT"
    lit, hill.ridgelift_hill.floodlights = brightness(), False
    assert lit > 2 * brightness()
    hill.ridgelift_hill.look = "DAY"
    assert (bpy.context.scene.world, bpy.data.objects["Sun"].hide_render) == (world, False)


def assert_graded(mountain, hill):
    profile, matrix = hills.profile_of(hill), hill.matrix_world
    for x in np.linspace(0.5, profile.x[-1] - 0.5, 80):
        for side in (-1, 1):
            edge = matrix @ Vector((x, side * (profile.half_width(x) + 0.01), profile.height(x)))
            assert height_on(mountain, *edge.xy) == pytest.approx(edge.z, abs=0.02)
            assert np.isnan(
                height_on(mountain, *(matrix @ Vector((x, side * 0.98 * profile.half_width(x), 0))).xy)
            )
    for to_go in np.linspace(0.5, profile.to_go[-1], 400):
        place = matrix @ Vector(profile.on_inrun(to_go))
        assert height_on(mountain, *place.xy) < place.z - 0.5


def open_edges(target):
    (mesh := bmesh.new()).from_mesh(evaluated(target).data)
    return sum(each.calc_length() for each in mesh.edges if each.is_boundary)


def test_a_terrain_is_cut_and_filled_with_no_gap_follows_the_hill_and_comes_back(mountain):
    shape, rim = values(mountain.data, "position", "vector", 3), open_edges(mountain)
    ridgelift.add_ski_hill()
    hill = bpy.context.object
    assert np.degrees(hill.rotation_euler.z) == pytest.approx(113, abs=30), "it should face downhill"
    assert_graded(mountain, hill)
    edge = sys.modules[f"{PACKAGE}.core.site.hill.surface"].outline(hills.profile_of(hill))
    assert open_edges(mountain) - rim == pytest.approx(
        np.linalg.norm(edge - np.roll(edge, 1, 0), axis=1).sum(), rel=0.002
    )
    mesh = evaluated(mountain).data
    assert {mesh.materials[each.material_index].name for each in mesh.polygons} == {"Mine"}
    uv, corners = values(mesh, "UVMap", "vector", 2), values(mesh, ".corner_vert", dtype=np.int32)
    np.testing.assert_allclose(uv, values(mesh, "position", "vector", 3)[corners, :2] / 900 + 0.5, atol=1e-3)

    hill.location.z -= 14
    hill.rotation_euler.z += 0.2
    bpy.context.view_layer.update()
    hill.ridgelift_hill.bK = 34
    assert_graded(mountain, hill)
    bpy.context.scene.cursor.location = hill.matrix_world @ Vector((30, 40, 0))
    ridgelift.add_ski_hill(hill="granasen_hs105", heading=np.degrees(hill.rotation_euler.z))
    second = bpy.context.object
    assert_graded(mountain, hill)
    assert_graded(mountain, second)

    second.ridgelift_hill.gamma = 5
    mountain.modifiers.clear()
    hill.ridgelift_hill.bK = 30
    assert_graded(mountain, hill)

    ridgelift.remove_hill()
    assert not any(each.name.startswith("Granåsen HS105") for each in bpy.data.objects)
    bpy.context.collection.objects.link(copy := mountain.copy())
    copy.data = mountain.data.copy()
    hill.ridgelift_hill.terrain = None
    assert (len(mountain.modifiers), len(mountain.children), "ridgelift_cut" in mountain.data.attributes) == (
        0,
        0,
        False,
    )
    assert (values(evaluated(mountain).data, "position", "vector", 3) == shape).all()
    assert len(evaluated(copy).data.polygons) == len(mountain.data.polygons)


def test_a_hill_finds_its_terrain_while_the_viewport_hides_meshes(mountain):
    area = next(each for each in bpy.context.screen.areas if each.type == "VIEW_3D")
    area.spaces.active.show_object_viewport_mesh = False
    with bpy.context.temp_override(area=area):
        ridgelift.add_ski_hill(hill="HS60", heading=90)
    assert bpy.data.objects["HS60"].ridgelift_hill.terrain == mountain


def test_a_hill_is_set_into_the_ground_that_modifiers_make(mountain):
    mountain.modifiers.new("Lift", "DISPLACE").strength = 20
    ridgelift.add_ski_hill()
    hill = bpy.context.object
    assert_graded(mountain, hill)
    mountain.modifiers.new("Finer", "SUBSURF").levels = 1
    ridgelift.update_site()
    assert_graded(mountain, hill)
    assert mountain.modifiers.keys() == ["Lift", "Finer", "Earthworks"]
    mesh = evaluated(mountain).data
    assert {mesh.materials[each.material_index].name for each in mesh.polygons} == {"Mine"}


def test_an_edit_in_edit_mode_waits_and_a_moved_light_stays(hill):
    light, count = part(hill, "Floodlight 1"), len(hill.data.vertices)
    light.location.z = 50
    bpy.ops.object.mode_set(mode="EDIT")
    hill.ridgelift_hill.e1 += 10
    assert "Edit Mode" in hills.problem_of(hill)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()
    assert (len(hill.data.vertices) > count, hills.problem_of(hill), light.location.z) == (True, "", 50)


def test_rebuilding_the_terrain_under_a_hill_keeps_it_graded(tmp_path):
    points = scattered(30_000, 400, lambda x, y: 500 - 30 * np.tanh((x - x.mean() - 40) / 45))
    ridgelift.import_scan(filepath=str(write_las(tmp_path / "slope.laz", points)))
    ridgelift.build_terrain(faces=2000)
    terrain = bpy.context.object
    ridgelift.add_ski_hill(hill="zakopane_hs72")
    hill = bpy.context.object
    bpy.context.view_layer.objects.active = terrain
    ridgelift.build_terrain(faces=3000)
    bpy.context.view_layer.update()
    assert bpy.context.object == terrain == hill.ridgelift_hill.terrain
    assert_graded(terrain, hill)


def test_a_hill_is_fitted_to_a_scan_and_its_scanned_slope_can_be_jumped(hill):
    __import__(f"{PACKAGE}.core.site.hill.synthetic_scan")
    generated, presets, frames = (
        sys.modules[f"{PACKAGE}.core.site.hill.{name}"] for name in ("synthetic_scan", "presets", "frames")
    )
    points = generated.scan_of(hills.Profile(presets.PRESETS["sochi_hs106"][1]), 0)
    points[:, 2] += 0.25 * np.exp(-(((points[:, 0] - 40) / 4) ** 2))
    mesh = bpy.data.meshes.new("Scan")
    mesh.vertices.add(len(points))
    mesh.vertices.foreach_set("co", frames.out_of_frame(points, (5, -4, 60), 0.2).ravel())
    bpy.context.collection.objects.link(bpy.data.objects.new("Scan", mesh))
    ridgelift.fit_hill()
    assert (hill.location - Vector((5, -4, 60))).length < 0.2
    assert (hill.rotation_euler.z, hill.ridgelift_hill.HS) == pytest.approx((0.2, 105), rel=0.02)
    gaps, x = (
        values(part(hill, "Deviation").data, "deviation_metres"),
        values(part(hill, "Deviation").data, "position", "vector", 3)[:, 0],
    )
    assert (np.median(gaps[np.abs(x - 40) < 1]), np.median(gaps[x > 60])) == pytest.approx(
        (0.22, 0), abs=0.05
    )
    plain, hill.ridgelift_hill.keep_scanned = hills.profile_of(hill).height(40), True
    assert hills.profile_of(hill).height(40) - plain == pytest.approx(0.22, abs=0.05)
    assert ridgelift.bake_jump() == {"FINISHED"}


def test_a_baked_jump_goes_from_the_gate_to_the_outrun_in_view_of_its_cameras(hill):
    from bpy_extras.object_utils import world_to_camera_view

    hill.location, hill.rotation_euler.z, scene = (5, 6, 7), 2, bpy.context.scene
    ridgelift.bake_jump(gate=20)
    jumper, profile, heights, openings = bpy.context.object, hills.profile_of(hill), [], []
    for frame in range(1, scene.frame_end, 4):
        scene.frame_set(frame)
        x, y, z = hill.matrix_world.inverted() @ jumper.matrix_world.translation
        heights.append(z - (profile.inrun_height(x) if x < 0 else profile.height(x)))
        openings.append(
            np.degrees(jumper.pose.bones["Ski.L"].vector.angle(jumper.pose.bones["Ski.R"].vector))
        )
        assert abs(y) < 0.01
        for name in ("Follow", "Side"):
            seen = world_to_camera_view(
                scene, bpy.data.objects[f"Jumper {name} Camera"], jumper.matrix_world.translation
            )
            assert seen.xy[:] == pytest.approx((0.5, 0.5), abs=0.01)
    assert (x > profile.fall_line, min(heights) > 0.3, 3 < max(heights) < 7) == (True, True, True)
    assert (openings[0], max(openings), openings[-1]) == pytest.approx((0, 35, 0), abs=1)


def test_jumping_needs_an_upright_hill(hill, tmp_path):
    ridgelift.report_jump(filepath=str(tmp_path / "plots.html"))
    assert "10,000 jumps" in (tmp_path / "plots.html").read_text(encoding="utf-8")
    hill.scale.x = 2
    with pytest.raises(RuntimeError, match="tilted or scaled"):
        ridgelift.bake_jump()
