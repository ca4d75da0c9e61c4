"""Paint, seasons and hand edits of a dressed terrain, which outlast later changes."""

import bmesh
import bpy
import numpy as np
import pytest

from tests.blender.looking import hillside, rendered
from tests.blender.rigging import select
from tests.blender.site.sites import (
    LOOK,
    RUN,
    add,
    assert_same,
    delete,
    dressed,
    evaluated,
    geometry,
    keys,
    named,
    paint_vertices,
    points_of,
    ridgelift,
    sculpt,
    shown_trees,
)
from tests.support import CORNER, scattered, write_las


def test_paint_and_the_season_leave_distant_trees_where_they_are():
    terrain = dressed()
    before = shown_trees()
    x, y, _ = before[0]
    paint_vertices(terrain, "forest", x, y, 40)
    ridgelift.update_site()
    assert np.hypot(*(shown_trees()[:, :2] - (x, y)).T).min() > 20
    select(terrain)
    ridgelift.dress_terrain(**LOOK, season="WINTER")
    assert keys(before[np.hypot(*(before[:, :2] - (x, y)).T) > 80]) <= keys(shown_trees()) <= keys(before)


def test_trees_that_are_deleted_or_moved_by_hand_stay_so(tmp_path):
    terrain, trees = dressed(), named("Hillside Trees")
    (mesh := bmesh.new()).from_mesh(trees.data)
    bmesh.ops.delete(mesh, geom=[each for each in mesh.verts if each.co.x < 0])
    next(iter(mesh.verts)).co = -300, 0, 77
    mesh.to_mesh(trees.data)
    add("piste", "Run", *RUN)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    terrain = named("Hillside")
    select(terrain)
    ridgelift.dress_terrain(**LOOK, season="WINTER")
    assert shown_trees()[shown_trees()[:, 0] < 0].tolist() == [[-300, 0, 77]]
    assert len(shown_trees()) > 1000
    delete(named("Hillside Trees"))
    sculpt(terrain, 0, 0, 5, 100)
    ridgelift.update_site()
    assert "Hillside Trees" not in bpy.data.objects
    select(terrain)
    ridgelift.dress_terrain(**LOOK)
    assert (shown_trees()[:, 0] < 0).sum() > 1000


@pytest.fixture
def wood(tmp_path):
    """A scanned terrain with a tree every 12 m."""
    ground, random = scattered(height=lambda x, y: 0.02 * (y - CORNER[1])), np.random.default_rng(0)
    stems = np.mgrid[8:96:12, 8:96:12].reshape(2, -1, 1) + np.reshape(CORNER[:2], (2, 1, 1))
    depths, angles = random.random((2, 64, 200))
    x, y = stems + 3.5 * depths * np.array([np.cos(7 * angles), np.sin(7 * angles)])
    crowns = np.dstack([x, y, 0.02 * (y - CORNER[1]) + 20 * (1 - 0.6 * depths)]).reshape(-1, 3)
    classes = np.repeat([2, 5], [len(ground), len(crowns)])
    ridgelift.import_scan(
        filepath=str(write_las(tmp_path / "wood.laz", np.vstack([ground, crowns]), classes=classes))
    )
    ridgelift.build_terrain(faces=4000, dress=True, undergrowth=False)
    assert len(shown_trees("wood Terrain Trees")) == 64
    return bpy.context.object


def test_forest_painted_black_on_a_scan_stays_bare_through_rebuilds(wood):
    x, y, _ = points_of(wood).mean(axis=0) - wood.location
    paint_vertices(wood, "forest", x, y, 30)
    ridgelift.update_site()
    for faces in (0, 150, 4000):
        if faces:
            ridgelift.build_terrain(faces=faces)
        distances = np.hypot(*(shown_trees("wood Terrain Trees")[:, :2] - wood.location.xy - (x, y)).T)
        assert (bpy.context.object, distances.min() > 25, len(distances) > 35) == (wood, True, True)


def test_scanned_trees_stay_through_apply_transform_and_set_origin(wood):
    wood.location.x += 40
    wood.rotation_euler.z = 0.7
    ridgelift.update_site()
    before = geometry()
    select(wood)
    bpy.ops.object.transform_apply()
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    ridgelift.update_site()
    assert_same(geometry(), before)


def test_painted_images_are_finer_than_the_mesh_show_in_the_material_and_are_saved(tmp_path):
    terrain = dressed()
    before, picture = shown_trees(), rendered(tmp_path)
    for mask, value, rows in (("FOREST", 0, slice(510, 516)), ("SNOW", 1, slice(0, 300))):
        ridgelift.paint_cover(mask=mask)
        assert terrain.mode == "TEXTURE_PAINT"
        image = bpy.context.tool_settings.image_paint.canvas
        pixels = np.zeros((*image.size, 4), np.float32)
        pixels[rows] = value, value, value, 1
        image.pixels.foreach_set(pixels.ravel())
    ridgelift.update_site()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    add("lift", "Chair", (0, 300), (0, 600))
    # The strip is 9 m wide, and the mesh's edges are 17 m long.
    lost = np.array(list(keys(before[before[:, 1] < 200]) - keys(shown_trees())))
    assert len(lost) > 10
    assert (lost[:, 1].min(), lost[:, 1].max()) == pytest.approx((-2.9, 5.9), abs=1.3)
    assert (rendered(tmp_path)[..., 2] > 0.6).sum() > (picture[..., 2] > 0.6).sum() + 100
    select(named("Hillside"))
    ridgelift.export_terrain(filepath=str(tmp_path / "a.png"), resolution=100)
    snow = np.reshape(bpy.data.images.load(str(tmp_path / "a_snow.png")).pixels[:][::4], (100, 100))
    assert (snow[:28].min(), snow[31:].max()) == (1, 0)


def test_dressing_keeps_the_users_material_and_world():
    terrain = hillside(1500)
    world = bpy.context.scene.world = bpy.data.worlds.new("Dusk")
    terrain.data.materials.append(material := bpy.data.materials.new("Mine"))
    ridgelift.dress_terrain(**LOOK)
    add("piste", "Run", *RUN)
    mesh = evaluated(terrain).data
    assert (bpy.context.scene.world, terrain.data.materials[:]) == (world, [material])
    assert {mesh.materials[each.material_index].name for each in mesh.polygons} == {"Mine"}


def test_dressing_replaces_only_blenders_own_grey_world():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    dressed(300)
    assert bpy.context.scene.world.name == "Ridgelift Sky"
