"""The ground at eye level: its relief, snow and ice, the user's own textures, and Solid shading."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from tests.blender.looking import everything, module, rendered, values
from tests.blender.rigging import select
from tests.blender.site.sites import add, evaluated, named, shown_trees
from tests.support import write_photo

ridgelift = bpy.ops.ridgelift
BARE = {"trees": 0, "undergrowth": False, "base": False, "sky": False, "water": False}
XY = np.mgrid[-15:15:0.7, 5:30:0.7].reshape(2, -1).T  # in front of the camera


def land(height=lambda x, y: 0 * x, size=300, **look):
    """A dressed terrain, with a camera at its middle that looks along Y."""
    bpy.ops.mesh.primitive_grid_add(size=size, x_subdivisions=50, y_subdivisions=50)
    terrain = bpy.context.object
    terrain.name, places = "Land", values(terrain.data, "position", "vector", 3)
    places[:, 2] = height(*places.T[:2])
    terrain.data.vertices.foreach_set("co", places.ravel())
    terrain.data.update()
    dress(**look)
    camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler = (0, 0, height(0, 0) + 8), (np.pi / 2, 0, 0)
    return terrain


def dress(**look):
    select(named("Land"))
    ridgelift.dress_terrain(**BARE | look)


def relief_mesh():
    relief, compat = named("Land Relief"), module("addon.runtime.compat")
    relief.hide_viewport = False
    for name, value in {"Show in Viewport": True, "Detail": 30.0, "Reach": 80.0}.items():
        compat.set_modifier_input(relief.modifiers[0], name, value)
    relief.update_tag()
    return evaluated(relief).data


def thickness(xy=XY):
    """How far the relief lies above the terrain."""
    relief_mesh()
    graph = bpy.context.evaluated_depsgraph_get()
    trees = [BVHTree.FromObject(named(name), graph) for name in ("Land Relief", "Land")]
    top, ground = ([tree.ray_cast((x, y, 500), (0, 0, -1))[0].z for x, y in xy] for tree in trees)
    return np.subtract(top, ground)


def cover_input(name):
    return next(node for node in named("Land").active_material.node_tree.nodes if name in node.inputs).inputs[
        name
    ]


def layer_images(layer):
    tree = named("Land").active_material.node_tree.nodes[layer].node_tree
    return {node.image.name for node in tree.nodes if node.type == "TEX_IMAGE"}


def test_snow_is_a_thickness_that_drifts_and_lies_only_above_the_true_ground():
    terrain = land(season="WINTER", tree_line=0)
    usual = thickness()
    assert 0 < usual.min() < 0.6 * usual.max() and 0.15 < usual.mean() < 0.6
    dress(season="WINTER", tree_line=0, snow_depth=1.8)
    assert thickness().mean() > 2 * usual.mean()
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 12, 0.2))
    (trodden := bpy.data.collections.new("Props")).objects.link(bpy.context.object)
    module("addon.runtime.compat").set_modifier_input(named("Land Relief").modifiers[0], "Trodden", trodden)
    assert thickness([(0, 12)])[0] < 0.25 < thickness([(0, 16)])[0]
    assert np.abs(np.diff(thickness([(x, 12) for x in np.arange(0, 4, 0.5)]))).max() < 0.1  # It is no pit.
    dress(season="SUMMER", tree_line=0)
    assert thickness().mean() < 0.4 * usual.mean()
    assert not values(evaluated(terrain).data, "position", "vector", 3)[:, 2].any()


def test_a_cornice_builds_towards_a_crest_and_breaks_off_in_its_lee():
    land(lambda x, y: -0.4 * np.hypot(x, 12), season="WINTER", cover="LOWLAND", tree_line=0)
    windward, crest, lee = (thickness([(x, y) for y in range(10, 30)]).mean() for x in (-16, -2, 5))
    assert crest > 2 * max(windward, lee)


def test_rock_stands_out_in_blocks_until_deep_snow_buries_it():
    land(lambda x, y: 0.8 * y, rock_slope=20)
    rock = thickness()
    assert rock.std() > 0.3
    mesh = relief_mesh()
    slabs = [face for face in mesh.polygons if len(face.vertices) == 6]
    assert sum(face.normal.z < -0.3 for face in slabs) > 100  # Their undersides overhang.
    materials = mesh.materials
    assert {materials[face.material_index].name for face in slabs} == {named("Land").active_material.name}
    named("Land").data.attributes["snow"].data.foreach_set("color", np.ones(4 * 51**2))
    named("Land").data.update()
    assert thickness().std() < 0.5 * rock.std()
    assert np.median(values(relief_mesh(), "relief_burial")) > 0.9


def test_a_trunk_stands_in_a_well():
    land(lambda x, y: 0.3 * y, season="WINTER", cover="LOWLAND", tree_line=1, trees=300, snow_depth=1.5)
    trunks = shown_trees("Land Trees")
    bpy.context.scene.camera.location = trunks[np.linalg.norm(trunks, axis=1).argmin()] + (0, -6, 5)
    trunks = trunks[np.argsort(np.linalg.norm(trunks, axis=1))[:1], :2]
    assert thickness(trunks).max() < 0.15 < 0.4 < thickness(trunks + (3, 0)).min()


def test_the_relief_follows_an_animated_camera_and_is_no_part_of_the_ground(tmp_path):
    land(season="WINTER")
    scene = bpy.context.scene
    assert not named("Land Relief").visible_get() and not named("Land Relief").hide_render
    for frame, x in ((1, -60), (9, 60)):
        scene.camera.location.x = x
        scene.camera.keyframe_insert("location", frame=frame)
    for frame, x in ((1, -60), (9, 60)):
        scene.frame_set(frame)
        assert np.median(values(relief_mesh(), "position", "vector", 3)[:, 0]) == pytest.approx(x, abs=3)
    members = module("addon.site.export.members")
    assert named("Land Relief") not in members.models_of(scene, named("Land"))
    assert not members.collides(named("Land Relief"))


def test_lakes_freeze_and_pistes_are_mown_below_the_snow_line_but_the_users_material_stays():
    land(lambda x, y: 0.05 * y - 60 * np.exp(-((x + 200) ** 2 + y**2) / 40_000), size=1500)
    add("piste", "Run", (400, 100), (400, -100), width=15)

    def shown(name):
        return {named(name).data.materials[face.material_index].name for face in named(name).data.polygons}

    for season, water, piste in (
        ("WINTER", "Lake Ice", "Piste Snow"),
        ("SUMMER", "Open Water", "Summer Piste"),
    ):
        dress(season=season, water=True)
        assert shown("Run Piste") == {f"Ridgelift {piste}"}
        assert f"Ridgelift {water}" in shown("Land Water")
    assert shown("Land Water") == {"Ridgelift Open Water"}
    for name in ("Run Piste", "Land Water"):
        named(name).data.materials[0] = bpy.data.materials.new(name)
    dress(season="WINTER", water=True)
    assert all(shown(name) == {name} for name in ("Run Piste", "Land Water"))


def test_the_users_textures_show_outlast_dressing_and_can_be_cleared(tmp_path):
    land(tree_line=0, sky=True)
    cover_input("Forest").default_value = mine = 0.25, 0.5, 0.125, 1
    for word in ("color", "normal", "rough", "height"):
        write_photo(tmp_path / f"set_{word}.png")
    for layer in ("TURF", "ROCK"):
        ridgelift.set_ground_textures(layer=layer, filepath=str(tmp_path / "set_normal.png"), width=30)
    assert cover_input("Grass").default_value[:3] == pytest.approx((0.5, 0.5, 0), abs=0.05)
    heights = module("addon.runtime.compat").modifier_input(named("Land Relief").modifiers[0], "Rock Heights")
    assert heights.filepath.endswith("set_height.png")
    dress(season="AUTUMN", tree_line=0, sky=True)
    assert layer_images("Turf") == {"set_color.png", "set_normal.png", "set_rough.png"}
    named("Land Relief").hide_render = True
    red, green, _, _ = rendered(tmp_path)[:35].reshape(-1, 4).T
    assert np.mean(red > green + 0.1) > 0.1 < np.mean(green > red + 0.1)
    ridgelift.clear_ground_textures(layer="TURF")
    assert layer_images("Turf") == {"Ridgelift Autumn Turf Colour", "Ridgelift Autumn Turf Surface"}
    assert cover_input("Forest").default_value[:] == mine
    assert cover_input("Grass").default_value[0] < 0.2


def test_edits_to_a_season_that_is_not_in_use_are_saved_and_texture_paths_are_relative(tmp_path):
    land(season="AUTUMN", trees=200)
    foliage, litter = "Ridgelift Foliage Autumn", "Ridgelift Autumn Litter Layer"
    bpy.data.materials[foliage].node_tree.nodes.new("NodeFrame").name = "Mine"
    bpy.data.node_groups[litter].nodes.new("NodeFrame").name = "Mine"
    dress(season="WINTER", trees=200)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    dress(season="AUTUMN", trees=200)
    assert "Mine" in bpy.data.materials[foliage].node_tree.nodes
    assert "Mine" in bpy.data.node_groups[litter].nodes
    write_photo(tmp_path / "rock_color.png")
    for _ in range(2):
        ridgelift.set_ground_textures(layer="ROCK", filepath="//rock_color.png")
    assert [image.filepath for image in bpy.data.images if "rock_" in image.name] == ["//rock_color.png"]


def test_a_bad_texture_is_refused_and_changes_nothing(tmp_path):
    land()
    (tmp_path / "a.png").write_text("no picture")
    before = everything()
    for name, error in {"a.png": "not be read", "b.png": "not exist", "a.txt": "not an image"}.items():
        with pytest.raises(RuntimeError, match=error):
            ridgelift.set_ground_textures(filepath=str(tmp_path / name))
        assert everything() == before


def test_a_session_has_white_textured_snow_underfoot_and_leaves_nothing():
    land(season="WINTER")
    before, plants = everything(), module("addon.site.dressing.live_plants").LivePlants((-100, 0, 2))
    plants.start(bpy.context)
    for x in (-100, 100):
        plants.move((x, 0, 2))
        mesh = named("Land Underfoot").data
        places = values(mesh, "position", "vector", 3)
        assert places[:, 0].min() < x - 25 < x + 25 < places[:, 0].max() and np.ptp(places[:, 0]) < 90
    (index,) = set(values(mesh, "material_index", dtype=np.int32))
    near, far = (
        each.node_tree.nodes.active.image
        for each in (mesh.materials[int(index)], named("Land").active_material)
    )
    near, far = (np.reshape(image.pixels[:40_000], (-1, 4))[:, :3] for image in (near, far))
    assert near.mean() > 0.85 < far.mean() and near[:, 0].std() > 0.01
    plants.stop()
    assert everything() == before
