"""Dress Terrain in the scene: materials, the base, cameras, plants, paint and the VR budget."""

import ctypes.util
import math

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, hillside, in_survey, module, rendered, values
from tests.support import CORNER, scattered, write_las


def shares(picture):
    """Of the terrain's pixels, how many are snow, rock and grass."""
    _, green, blue = picture[picture[..., 3] > 0.99][:, :3].T
    grass, snow = green > 1.25 * blue, blue > 0.6
    return snow.mean(), (~snow & ~grass).mean(), grass.mean()


def test_cycles_and_eevee_agree_on_snow_above_grass_in_a_whole_frame(terrain, tmp_path):
    bpy.ops.ridgelift.dress_terrain(base=False, trees=0, undergrowth=False)  # EEVEE's foliage is lighter.
    picture = rendered(tmp_path)
    solid = picture[..., 3] > 0.5
    assert solid.mean() > 0.2
    assert not any(edge.any() for edge in (solid[0], solid[-1], solid[:, 0], solid[:, -1]))
    assert shares(picture[60:])[0] > 0.4
    assert shares(picture[:35])[2] > 0.8
    if not ctypes.util.find_library("EGL"):
        pytest.skip("EEVEE needs EGL")
    assert np.abs(rendered(tmp_path, "BLENDER_EEVEE") - picture)[solid].mean() < 0.04


@pytest.mark.parametrize(("slope", "cover"), [(20, 2), (65, 1)])
def test_any_mesh_is_grass_when_gentle_and_rock_when_steep(tmp_path, slope, cover):
    bpy.ops.mesh.primitive_grid_add(size=300, rotation=(np.radians(slope), 0, 0), calc_uvs=False)
    bpy.ops.ridgelift.dress_terrain(snow=0, base=False, trees=0, undergrowth=False)
    assert shares(rendered(tmp_path))[cover] > 0.95
    assert bpy.context.object.data.uv_layers


def test_scan_colours_are_used_and_survive_a_rebuild_and_reopening(tmp_path):
    points = scattered(height=lambda x, y: 0.2 * (y - CORNER[1]))
    colors = np.where(points[:, :1] < CORNER[0] + 50, (220, 30, 30), (30, 30, 220))
    bpy.ops.ridgelift.import_scan(filepath=str(write_las(tmp_path / "a.laz", points, colors=colors)))
    bpy.ops.ridgelift.build_terrain(faces=500, dress=True)
    images = bpy.data.images.keys()
    bpy.ops.ridgelift.build_terrain(faces=900)
    assert len(bpy.data.images) == len(images)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    picture = rendered(tmp_path)
    assert (picture[55, 55, :3].argmax(), picture[55, 105, :3].argmax()) == (0, 2)


def test_the_base_hangs_from_the_border(terrain):
    bpy.ops.ridgelift.dress_terrain()
    base = bpy.data.objects[f"{terrain.name} Base"]
    walls = base.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert len(walls.polygons) == 2 * len(terrain.data.edges) - 3 * len(terrain.data.polygons)
    assert np.mean([face.normal.xy.dot(face.center.xy) > 0 for face in walls.polygons]) > 0.99


def test_dressing_again_adds_nothing_and_keeps_the_users_camera(terrain):
    bpy.ops.ridgelift.dress_terrain()
    before = everything()
    bpy.context.scene.camera.location = (1, 2, 300)
    bpy.ops.ridgelift.dress_terrain(snow=0.6)
    assert everything() == before
    assert bpy.context.scene.camera.location[:] == (1, 2, 300)


def test_a_replaced_world_and_material_are_still_in_the_saved_file(terrain, tmp_path):
    bpy.context.scene.world = bpy.data.worlds.new("Mine")
    terrain.data.materials.append(bpy.data.materials.new("Mine"))
    bpy.ops.ridgelift.dress_terrain()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert "Mine" in bpy.data.worlds
    assert "Mine" in bpy.data.materials


def _instances(target):
    graph = bpy.context.evaluated_depsgraph_get()
    found = [
        each.matrix_world.translation[:]
        for each in graph.object_instances
        if each.is_instance and each.parent.original == target
    ]
    return np.reshape(found, (-1, 3))


def _triangles():
    meshes = (
        each.object.data
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.object.type == "MESH"
    )
    return sum(len(mesh.loops) - 2 * len(mesh.polygons) for mesh in meshes)


def test_density_is_live_and_the_viewport_keeps_to_its_budget():
    terrain = hillside(1500)
    bpy.ops.ridgelift.dress_terrain(trees=3000, budget=0)
    trees, unlimited = bpy.data.objects["Hillside Trees"], _triangles()
    assert len(_instances(trees)) == pytest.approx(3000, rel=0.15)
    set_input = module("addon.runtime.compat").set_modifier_input
    set_input(trees.modifiers[0], "Density", 0.5)
    assert len(_instances(trees)) == pytest.approx(1500, rel=0.15)
    bpy.ops.ridgelift.dress_terrain(trees=3000, budget=60_000)
    assert len(_instances(trees)) == pytest.approx(1500, rel=0.15)
    set_input(trees.modifiers[0], "Density", 1.5)  # The budget leaves room for this.
    assert len(terrain.data.polygons) < 40_000 < _triangles() <= 60_000 < unlimited / 10


def test_paint_outlasts_dressing_again_and_clears_the_forest():
    mesh = hillside(1500).data
    bpy.ops.ridgelift.dress_terrain(trees=2000, undergrowth=False)
    assert np.allclose(
        sum(values(mesh, name, "color", 4)[:, 0] for name in ("snow", "rock", "grass")), 1, atol=1e-4
    )
    for vertex in (each for each in mesh.vertices if each.co.x < 0):
        mesh.attributes["forest"].data[vertex.index].color = 0, 0, 0, 1
    bpy.ops.ridgelift.dress_terrain(trees=2000, undergrowth=False)
    trees = _instances(bpy.data.objects["Hillside Trees"])
    assert len(trees) > 1000
    assert (trees[:, 0] < -30).mean() < 0.01


def test_winter_is_white(tmp_path):
    hillside(1500)
    bpy.ops.ridgelift.dress_terrain(season="WINTER", trees=0, base=False)
    assert shares(rendered(tmp_path))[0] > 0.9


def test_a_scans_trees_stand_where_it_saw_them_and_follow_a_rebuild(tmp_path):
    ground, random = scattered(height=lambda x, y: 0.1 * (y - CORNER[1])), np.random.default_rng(0)
    stems = np.array([(20, 30, 24), (55, 70, 12), (80, 25, 31)])
    depths, angles = random.random((2, 3, 400))
    level = stems[:, :1] + 1j * stems[:, 1:2] + 3.5 * depths * np.exp(7j * angles)
    crowns = np.stack(
        [
            level.real + CORNER[0],
            level.imag + CORNER[1],
            0.1 * stems[:, 1:2] + stems[:, 2:] * (1 - 0.6 * depths),
        ],
        axis=2,
    )
    points = np.vstack([ground, crowns.reshape(-1, 3)])
    classes = np.repeat([2, 5], [len(ground), 1200])
    bpy.ops.ridgelift.import_scan(filepath=str(write_las(tmp_path / "wood.laz", points, classes=classes)))
    bpy.ops.ridgelift.build_terrain(faces=500, dress=True)
    bpy.ops.ridgelift.build_terrain(faces=900)
    assert "snow" in bpy.context.object.data.attributes
    bpy.data.objects.remove(bpy.data.objects["wood"])
    bpy.ops.ridgelift.dress_terrain()
    trees = bpy.data.objects["wood Terrain Trees"]
    found = np.column_stack(
        [in_survey(trees)[:, :2] - CORNER[:2], values(trees.data, "size", "vector", 3)[:, 2]]
    )
    assert found[np.argsort(found[:, 0])] == pytest.approx(stems, abs=0.5)


def test_plants_stand_on_what_modifiers_make_and_are_put_back_there_from_edit_mode():
    terrain = hillside(1500)
    terrain.modifiers.new("Lift", "DISPLACE").strength = 80
    bpy.ops.ridgelift.dress_terrain(trees=200, undergrowth=False)
    bpy.data.objects["Hillside Trees"].location.z += 100
    bpy.data.objects.remove(bpy.data.objects["Hillside Dressing"])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.ridgelift.dress_terrain(trees=200, undergrowth=False)
    assert "Hillside Trees.001" not in bpy.data.objects
    assert (
        max(
            math.dist(terrain.closest_point_on_mesh(each)[1], each)
            for each in _instances(bpy.data.objects["Hillside Trees"])
        )
        < 0.1
    )
