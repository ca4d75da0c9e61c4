"""Add Buildings, on a scanned hamlet and on a map's footprints."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from tests.blender.looking import everything, hillside, module
from tests.blender.rigging import select
from tests.blender.site.sites import delete, duplicate, points_of, top_of
from tests.support import write_las

ridgelift = bpy.ops.ridgelift
RIDGE, HOUSES = 9.0, (12, 36, 60)  # metres: the height of the ridges, and the X of each house's middle


@pytest.fixture(scope="module")
def hamlet_file(tmp_path_factory):
    x, y = np.random.default_rng(0).uniform((0, 0), (72, 30), (22_000, 2)).T
    is_roof = (abs(x % 24 - 12) < 7) & (abs(y - 15) < 5)
    points = np.column_stack([x, y, np.where(is_roof, RIDGE - 0.6 * abs(y - 15), 0)])
    return str(
        write_las(tmp_path_factory.mktemp("scans") / "hamlet.laz", points, classes=np.where(is_roof, 6, 2))
    )


@pytest.fixture
def hamlet(hamlet_file):
    return built_from(hamlet_file)


def built_from(path):
    ridgelift.import_scan(filepath=path)
    ridgelift.build_terrain(faces=200, dress=False)
    return bpy.context.object


def buildings():
    bpy.context.view_layer.update()
    return sorted(bpy.data.collections["Buildings"].objects, key=lambda each: each.matrix_local.translation.x)


def add_buildings(terrain, **settings):
    select(terrain)
    ridgelift.add_buildings(**settings)
    return buildings()


def with_footprints(terrain, *xs):
    footprint = module("core.site.maps.footprints").Footprint
    ring = np.array([(-6, -4), (6, -4), (6, 4), (-6, 4), (-6, -4.0)])
    rows = [footprint(f"way/{x}", f"<Hut> {x}", [ring + (x, 0)], {"height": "9"}) for x in xs]
    module("addon.site.footprints").store(terrain, rows)
    return terrain


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_a_scans_houses_stand_on_its_terrain_wherever_that_is_moved(hamlet_file, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    terrain = built_from(hamlet_file)
    ground = points_of(terrain)
    moved = Matrix.Translation((300, -40, 25)) @ Matrix.Rotation(0.7, 4, "Z")
    terrain.matrix_world = moved @ terrain.matrix_world
    houses = add_buildings(terrain, foundation=2)
    assert len(houses) == 3
    for house, x in zip(houses, HOUSES, strict=True):
        unmoved = (points_of(house) - moved.translation) @ np.array(moved.to_3x3())
        metres = (unmoved - ground.min(axis=0)) * unit_scale
        assert metres.min(axis=0) == pytest.approx((x - 7, 10, -2), abs=0.4)
        assert metres.max(axis=0) == pytest.approx((x + 7, 20, RIDGE), abs=0.4)
        mesh = bmesh.new()
        mesh.from_mesh(house.data)
        assert all(edge.is_contiguous for edge in mesh.edges)
        assert mesh.calc_volume(signed=True) == pytest.approx(140 * 9.5, rel=0.05)
        assert not house.data.validate()
        for face in house.data.polygons:
            assert ("Roof" in house.data.materials[face.material_index].name) == (face.normal.z > 0.1)


def test_running_again_keeps_edits_and_deletions(hamlet):
    edited, deleted, untouched = add_buildings(hamlet)
    before = everything()
    add_buildings(hamlet)
    assert everything() == before
    edited.data.vertices[0].co.z += 1
    shape = points_of(edited)
    delete(deleted)
    untouched.name = "Inn"
    select(untouched)
    bpy.ops.object.editmode_toggle()
    bpy.ops.object.editmode_toggle()
    floor = points_of(untouched)[:, 2].min()
    assert add_buildings(untouched, foundation=4.5) == [edited, untouched]
    assert np.array_equal(points_of(edited), shape)
    assert (untouched.name, points_of(untouched)[:, 2].min()) == ("Inn", pytest.approx(floor - 3))
    assert len(add_buildings(hamlet, restore_deleted=True)) == 3


def test_moved_and_copied_buildings_are_the_users():
    terrain = with_footprints(hillside(300), -40, 0)
    moved, original = add_buildings(terrain)
    assert original.name == "<Hut> 0"
    moved.location.y += 20
    copy = duplicate(original)
    copy.location.x += 30
    assert add_buildings(terrain, roof_pitch=0) == [moved, original, copy]
    assert [len(each.data.polygons) == 12 for each in buildings()] == [False, True, False]
    assert points_of(original)[:, 2].max() == pytest.approx(top_of([terrain], -6, -4) + 9, abs=0.05)


def test_buildings_follow_the_season_and_go_with_their_terrain():
    terrain = with_footprints(hillside(300), 0)
    (hut,) = add_buildings(terrain)
    for season, name in (("WINTER", "Building Snowy Roof"), ("SUMMER", "Building Roof")):
        ridgelift.dress_terrain(season=season, trees=0, undergrowth=False)
        assert hut.data.materials[1].name == name
    delete(terrain)
    ridgelift.update_site()
    assert buildings() == []


def test_an_edited_building_outlives_its_terrain():
    terrain = with_footprints(hillside(300), -40, 0)
    terrain.location = 5, 6, 7
    edited, _untouched = add_buildings(terrain)
    edited.data.vertices[0].co.z += 1
    before = np.array(edited.matrix_world)
    delete(terrain)
    ridgelift.update_site()
    assert buildings() == [edited]
    assert np.array(edited.matrix_world) == pytest.approx(before, abs=1e-4)


def test_a_terrain_that_supersedes_another_takes_its_buildings(hamlet):
    first, *others = add_buildings(hamlet)
    delete(first)
    hamlet.data.vertices[0].co.z += 0.1
    select(hamlet)
    ridgelift.build_terrain(faces=300, dress=False)
    rebuilt = bpy.context.object
    assert rebuilt != hamlet
    assert add_buildings(rebuilt) == others
    assert {each.parent for each in others} == {rebuilt}


@pytest.mark.parametrize(("xs", "cause"), [((), "import a map .* class 6"), ((900,), "lie off it")])
def test_with_nothing_to_build_the_cause_is_named(xs, cause):
    with_footprints(hillside(300), *xs)
    before = everything()
    with pytest.raises(RuntimeError, match=cause):
        ridgelift.add_buildings()
    assert everything() == before


def pieces_of(terrain):
    """The world positions of the kit's pieces that the viewport shows."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    owner = f"{terrain.name} Facades"
    return np.array(
        [each.matrix_world.translation[:] for each in instances if getattr(each.parent, "name", "") == owner]
    )


def test_details_follow_their_buildings_and_can_be_left_out():
    terrain = with_footprints(hillside(300), -40, 0)
    deleted, moved = add_buildings(terrain)
    before = pieces_of(terrain)
    before = before[before[:, 0] > -20]
    assert len(before) > 20
    delete(deleted)
    moved.location.y += 20
    ridgelift.update_site()
    assert pieces_of(terrain) == pytest.approx(before + (0, 20, 0), abs=1e-3)
    roofs = points_of(bpy.data.objects["Hillside Roofs"])
    assert roofs.max(axis=0) == pytest.approx(points_of(moved).max(axis=0) + (0.65, 0.65, 0.04), abs=0.02)
    assert {each.name for each in module("addon.scene.colliders").gather(bpy.context)} == {
        "Hillside",
        moved.name,
    }
    moved.data.materials[0] = bpy.data.materials.new("Mine")
    add_buildings(terrain, restore_deleted=True, details=False)
    assert sorted(terrain.children, key=lambda each: each.location.x) == buildings()
