"""Plants in the scene: their rules, the user's own models, undergrowth, sway, and detail that follows."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from tests.blender.looking import everything, hillside, module
from tests.blender.site.sites import add, instances_of, named, ridgelift, shown_trees, top_of

live_plants, colliders = module("addon.site.dressing.live_plants"), module("addon.scene.colliders")
LOOK = {"cover": "LOWLAND", "tree_line": 1, "sky": False, "base": False, "water": False, "camera": False}


def wooded(size=400, **settings):
    terrain = hillside(size)
    ridgelift.dress_terrain(**LOOK | {"trees": 300, "undergrowth": False, "budget": 0} | settings)
    return terrain


def stand_at(x, y):
    scene = bpy.context.scene
    if not scene.camera:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
    scene.camera.location = x, y, top_of([named("Hillside")], x, y) + 1.7
    return scene.camera.location.copy()


def drawn(*names):
    """The X, Y and Z, and the triangles, of each instance that these objects show."""
    return np.array(
        [
            (*each.matrix_world.translation, len(each.object.data.loops) - 2 * len(each.object.data.polygons))
            for each in bpy.context.evaluated_depsgraph_get().object_instances
            if each.parent and each.parent.name in names and each.object.type == "MESH"
        ]
    )


def test_a_rule_takes_effect_at_once_and_a_backward_one_changes_nothing(tmp_path):
    rules = wooded().ridgelift_plants
    for species in ("spruce", "pine", "larch", "beech", "birch"):
        getattr(rules, species).abundance = 0
    assert shown_trees()[:, 2].max() > 10
    rules.fir.max_height = 0
    trees = shown_trees()
    assert len(trees) > 100
    assert trees[:, 2].max() < 0.1
    rules.fir.min_height = 5
    with pytest.raises(RuntimeError, match="Min Height is above Max Height"):
        ridgelift.update_site()
    assert np.array_equal(shown_trees(), trees)


@pytest.mark.parametrize("height", [0.02, 900])
def test_a_model_of_any_size_shows_at_once_as_tall_as_the_trees_that_it_replaces(height):
    def own_extents():
        return np.array(
            [
                [(each.matrix_world @ vertex.co).z - each.matrix_world.translation.z for vertex in corners]
                for each in bpy.context.evaluated_depsgraph_get().object_instances
                if each.parent
                and each.object.type == "MESH"
                and len(corners := each.object.data.vertices) == 8
            ]
        )

    terrain = wooded()
    standard, before = instances_of("Hillside Trees"), set(everything()[0])
    bpy.ops.mesh.primitive_cube_add(location=(70, 0, 500))
    own = bpy.context.object
    own.scale = np.multiply(height, (0.05, 0.05, 0.5))
    terrain.ridgelift_plants.spruce.model = own
    extents = own_extents()
    assert 0.2 < len(extents) / len(standard) < 0.8
    assert len(instances_of("Hillside Trees")) == len(standard)
    assert np.abs(extents.min(axis=1)).max() < 0.2
    assert 15 < np.median(extents.max(axis=1)) < 35
    assert (own.location[:], own.dimensions.z) == ((70, 0, 500), pytest.approx(height))
    terrain.ridgelift_plants.spruce.model = None
    assert not len(own_extents())
    assert set(everything()[0]) - before == {repr(own), repr(own.data)}


def test_a_choice_with_nothing_to_plant_is_an_error():
    terrain = wooded()
    with_terrain = bpy.data.collections.new("Land")
    with_terrain.objects.link(terrain)
    for choice in (bpy.data.collections.new("Empty"), with_terrain):
        terrain.ridgelift_plants.fir.models = choice
        with pytest.raises(RuntimeError, match="has nothing that can be planted as fir"):
            ridgelift.update_site()


def test_undergrowth_stands_on_the_ground_round_the_camera_and_keeps_off_a_piste():
    terrain = wooded(undergrowth=True, trees=0)
    eye = stand_at(0, 0)
    here = drawn("Hillside Undergrowth")[:, :3]
    assert len(here) > 200
    assert np.linalg.norm(here - eye, axis=1).max() < 25
    assert max(abs(top_of([terrain], x, y) - z) for x, y, z in here[:: len(here) // 50]) < 0.02
    stand_at(2, 0)
    near, moved = here[np.hypot(*here[:, :2].T) < 1.5], drawn("Hillside Undergrowth")[:, :3]
    assert len(near) < len(moved)
    assert np.linalg.norm(near[:, None] - moved, axis=2).min(axis=1).max() < 0.001
    add("piste", "Run", (0, -150), (0, 150), width=20)
    stand_at(10, 0)
    assert 10 < drawn("Hillside Undergrowth")[:, 0].min() < 15
    bpy.context.scene.camera.location.z += 500
    assert not len(drawn("Hillside Undergrowth"))


def test_trees_lean_downwind_about_their_feet_and_are_still_in_a_calm():
    def in_frame(frame):
        bpy.context.scene.frame_set(frame)
        return instances_of("Hillside Trees")

    wooded()
    calm, settings = in_frame(1), bpy.context.scene.ridgelift
    settings.wind_speed, settings.wind_from = 15, 270
    first, later = in_frame(1), in_frame(30)
    assert first[:, :3, 3] == pytest.approx(calm[:, :3, 3], abs=1e-3)
    east, north, _ = (first - calm)[:, :3, 2].T
    assert (east.min() > -1e-3, 0.1 < east.mean() < 2, np.abs(north).max() < 1e-3) == (True,) * 3
    assert np.abs(later - first)[:, 0, 2].mean() > 0.05
    with module("addon.scene.animated_colliders").restoring_frame(bpy.context.scene):  # as in a bake
        assert not len(in_frame(2))
        assert sum(len(each.matrices) for each in colliders.gather(bpy.context)) == len(calm) + 1
    settings.wind_speed = 0
    assert np.array_equal(in_frame(30), calm)
    assert len(named("Hillside Trees").modifiers) == 1


def test_detail_follows_a_live_viewer_within_the_budget_and_leaves_nothing_behind(tmp_path):
    wooded(900, trees=8000, undergrowth=True, budget=400_000)
    before, shown = everything(), colliders.count_triangles(bpy.context)
    solids = [len(each.matrices) for each in colliders.gather(bpy.context)]
    plants = live_plants.LivePlants((0, 0, 0))
    plants.start(bpy.context)
    for x, y, z in shown_trees()[:3]:
        for _ in range(4):  # Each frame updates one group.
            plants.move(Vector((x + 1, y, z + 1.7)))
        trees, low = (drawn(f"Hillside {group} Near") - (x, y, z, 0) for group in ("Trees", "Undergrowth"))
        distances = np.linalg.norm(trees[:, :3], axis=1)
        assert trees[distances.argmin(), 3] > 1000 > 20 >= trees[distances.argmax(), 3]
        assert np.linalg.norm(low[:, :3], axis=1).min() < 5
        assert 150_000 < sum(count for _, count in colliders.count_triangles(bpy.context)) <= 400_000
    assert [len(each.matrices) for each in colliders.gather(bpy.context)] == solids
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "autosave.blend"), copy=True)
    plants.stop()
    assert (everything(), colliders.count_triangles(bpy.context)) == (before, shown)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "autosave.blend"))
    assert colliders.count_triangles(bpy.context) == shown
