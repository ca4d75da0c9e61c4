"""Importing maps, and building a resort from files."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from tests.blender.looking import everything, in_survey, module
from tests.blender.rigging import select
from tests.blender.site.sites import delete, in_world, named
from tests.maps import RUN, line, square, write_geojson
from tests.support import CORNER, scattered, write_las

ridgelift = bpy.ops.ridgelift
IBEX = line((100, 350), (120, 200), (100, 50), name="Ibex", **RUN, **{"piste:difficulty": "easy"})
CHAIR = line((200, 50), (200, 130), (200, 260), (200, 350), name="Chair", aerialway="chair_lift")
HOUSE = square(250, 40, 12, building="house")


def run(name, east, **tags):
    return line((east, 350), (east, 250), name=name, **RUN, **tags)


@pytest.fixture(scope="module")
def slope_file(tmp_path_factory):
    points = scattered(3000, size=400, height=lambda x, y: 900 + 0.3 * (y - CORNER[1]))
    return str(write_las(tmp_path_factory.mktemp("maps") / "slope.las", points))


@pytest.fixture
def import_map(tmp_path):
    def imported(*features, **settings):
        return ridgelift.import_map(
            filepath=str(write_geojson(tmp_path / "é.geojson", *features)), **settings
        )

    return imported


def names_in(collection):
    return sorted(each.name for each in bpy.data.collections[collection].objects)


def on_map(curve, terrain):
    """A curve's points in metres from `CORNER`, wherever its terrain has been moved."""
    bpy.context.view_layer.update()
    points = in_world(curve, [point.co[:3] for point in curve.data.splines[0].points])
    matrix = module("addon.scene.georeference").of_world_around(bpy.context.scene, terrain).matrix
    return points @ matrix[:3, :3].T + matrix[:3, 3] - CORNER


def test_a_map_lands_on_a_moved_terrain_in_centimetres(slope_file, import_map):
    bpy.context.scene.unit_settings.scale_length = 0.01
    ridgelift.terrain_from_files(filepath=slope_file, faces=500)
    terrain = bpy.context.object
    terrain.matrix_world = (
        Matrix.Translation((9000, 0, 500)) @ Matrix.Rotation(1, 4, "Z") @ terrain.matrix_world
    )
    import_map(
        IBEX, CHAIR, HOUSE, line((20, 20), (380, 20), highway="service"), line((9, 99), (50, 99), name="山")
    )
    found = [names_in(each) for each in ("Pistes", "Lifts", "Roads", "Map Lines")]
    assert found == [["Ibex"], ["Chair"], ["Road"], ["山"]]
    expected = [(100, 350, 1005), (120, 200, 960), (100, 50, 915)]
    assert on_map(named("Ibex"), terrain) == pytest.approx(np.array(expected), abs=0.02)
    assert on_map(named("Chair"), terrain)[:, 1] == pytest.approx([50, 130, 260, 350], abs=0.02)
    assert named("Ibex").ridgelift_piste.difficulty == "EASY"
    assert named("Chair").ridgelift_lift.towers_at_points
    assert named("Ibex Piste").data.polygons
    assert len(names_in("Buildings")) == 1
    assert terrain["ridgelift_site"]["map_credit"] == "© OpenStreetMap contributors"

    before = everything()
    for features, cause in (
        ([line((9000, 0), (9000, 400))], r"8\.6 km east"),
        ([{"geometry": 1}], "damaged"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            import_map(*features)
    assert everything() == before


def test_importing_again_follows_the_map_and_keeps_edits(slope_file, import_map):
    ridgelift.terrain_from_files(filepath=slope_file, faces=500)
    terrain = bpy.context.object
    first = (
        IBEX,
        run("Dragged", 30),
        run("Deleted", 170),
        run("Closed", 300),
        HOUSE,
        square(50, 20, 9, building="hut"),
    )
    import_map(*first)
    before = everything()
    import_map(*first)
    assert everything() == before

    named("Ibex").ridgelift_piste.width = 12
    named("Dragged").data.splines[0].points[0].co.x += 10
    named("Dragged").name = "Mine"
    delete(named("Deleted"))
    select(terrain)
    ibex = line((100, 350), (140, 200), (100, 50), name="Ibex", **RUN, **{"piste:difficulty": "expert"})
    second = (
        ibex,
        run("Dragged", 35, width=9),
        run("Deleted", 170),
        run("New", 360),
        square(251, 40, 12, building="a"),
    )
    import_map(*second)
    assert names_in("Pistes") == ["Ibex", "Mine", "New"]
    assert not [each for each in bpy.data.objects if each.name.startswith("Closed")]
    assert (named("Ibex").ridgelift_piste.width, named("Ibex").ridgelift_piste.difficulty) == (12, "EXPERT")
    assert on_map(named("Ibex"), terrain)[1, 0] == pytest.approx(140, abs=0.01)
    assert on_map(named("Mine"), terrain)[:, 0] == pytest.approx([40, 30], abs=0.01)
    assert named("Mine").ridgelift_piste.width == 9
    assert len(names_in("Buildings")) == 1
    import_map(*second, restore=True)
    assert names_in("Pistes") == ["Deleted", "Ibex", "Mine", "New"]


def test_a_scan_is_cropped_to_a_map_and_cleaned_in_degrees(slope_file, tmp_path):
    ridgelift.import_scan(
        filepath=slope_file, crop_map=str(write_geojson(tmp_path / "a.json", IBEX)), margin=30
    )
    assert np.ptp(in_survey(bpy.context.object), axis=0)[:2] == pytest.approx((80, 360), abs=3)
    ridgelift.clean_scan(crop="7.8,45.9,7.9,46.0")  # The scan is at 7.864° E, 45.987° N.
    with pytest.raises(RuntimeError, match="no point"):
        ridgelift.clean_scan(crop="7.9,45.9,8.0,46.0")


def test_one_button_builds_a_lit_winter_resort_once(slope_file, tmp_path):
    write_geojson(tmp_path / "ski runs.geojson", IBEX, HOUSE)
    write_geojson(tmp_path / "ski lifts.geojson", CHAIR)
    files = {"elevation_file": slope_file, "map_file": str(tmp_path / "ski *.geojson")}
    ridgelift.resort_from_files(**files, margin=80, trees=300)
    terrain = bpy.context.object
    assert terrain.dimensions.x == pytest.approx(260, abs=5)
    assert terrain["ridgelift_site"]["dressing"]["settings"]["season"] == "WINTER"
    assert not terrain["ridgelift_site"]["problems"]
    assert (names_in("Pistes"), names_in("Lifts"), len(names_in("Buildings"))) == (["Ibex"], ["Chair"], 1)
    assert bpy.context.scene.camera
    assert any(each.type == "LIGHT" for each in bpy.data.objects)
    before = everything()
    ridgelift.resort_from_files(**files, margin=80, trees=300)
    assert everything() == before
