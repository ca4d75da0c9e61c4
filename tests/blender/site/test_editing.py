"""A site stays right as it is edited, in the ways that a modeler edits anything in Blender."""

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, hillside, line, module, values
from tests.blender.rigging import select
from tests.blender.site.sites import (
    LOOK,
    RUN,
    add,
    add_hill,
    assert_same,
    delete,
    dressed,
    duplicate,
    evaluated,
    geometry,
    instances_of,
    named,
    paint_vertices,
    points_of,
    ridgelift,
    sculpt,
    shown_trees,
    top_of,
)
from tests.support import scattered, write_las, write_photo


def assert_lift_is_seated(ground):
    towers = named("Chair Lift Towers")
    sizes = values(towers.data, "size", "vector", 3)
    is_mast = (values(towers.data, "shape", dtype=np.int32) == 1) & (sizes[:, 2] > 1)
    for (x, y, z), height in zip(points_of(towers)[is_mast], sizes[is_mast, 2], strict=True):
        assert z - height / 2 - top_of(ground, x, y) == pytest.approx(-1.5, abs=0.4)
    seats = instances_of("Chair Lift Chairs")[:, :3, 3] - (0, 0, 3)
    heights = np.array([z - top_of(ground, x, y) for x, y, z in seats])
    assert heights.min() > 0.5  # Riders sit down in the stations.
    assert np.sort(heights)[8] > 3
    return points_of(towers)[is_mast]


def test_a_lift_follows_a_piste_and_sculpting_under_it():
    terrain = hillside(1500)
    add("lift", "Chair", (0, -600), (0, 600))
    add("piste", "Run", (-500, -60), (500, 60), width=80)
    masts = assert_lift_is_seated([terrain, named("Run Piste")])
    assert all(np.isnan(top_of([named("Run Piste")], x, y)) for x, y, _ in masts)
    sculpt(terrain, 0, 300, 35, 120)
    ridgelift.update_site()
    assert_lift_is_seated([terrain, named("Run Piste")])


def test_dragging_a_point_in_edit_mode_moves_the_ground_the_poles_and_the_trees():
    terrain, curve = dressed(), add("piste", "Run", *RUN)
    before = geometry()
    bpy.ops.object.mode_set(mode="EDIT")
    for x in (260, 60):
        curve.data.splines[0].points[1].co.x = x
        bpy.context.view_layer.update()
        piste = points_of(named("Run Piste"))
        assert piste[:, 0].max() == pytest.approx(x, abs=30)
        assert np.isnan(top_of([terrain], *piste[np.abs(piste[:, 1] + 350) < 3, :2].mean(axis=0)))
        assert np.linalg.norm(shown_trees()[:, None, :2] - piste[::5, :2], axis=2).min() > 5
    assert curve.mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_same(geometry(), before)


def test_settings_live_on_the_curve_and_what_is_built_takes_its_name():
    hillside(1500)
    curve = add("piste", "Run", (0, -400), (0, 400), width=80)
    ridgelift.add_piste()
    assert named("Run Piste").dimensions.x == pytest.approx(80, abs=0.3)
    curve.ridgelift_piste.width, curve.name = 50, "Kandahar"
    ridgelift.update_site()
    assert named("Kandahar Piste").dimensions.x == pytest.approx(50, abs=0.3)
    assert all(each.name.startswith("Kandahar Piste ") for each in named("Kandahar Piste").children)
    curve.ridgelift_piste.enabled = False
    assert set(bpy.data.objects.keys()) == {"Hillside", "Kandahar"}


@pytest.mark.parametrize("shift", [(0, 130), (90, -90)])
def test_a_moved_hill_stays_on_the_ground_unless_it_is_only_raised(shift):
    terrain = hillside(1500)
    bpy.context.collection.objects.link(bare := bpy.data.objects.new("Bare", terrain.data.copy()))
    hill = add_hill(0, 200, "HS100")
    hill.location.xy = np.add(hill.location.xy, shift)
    ridgelift.update_site()
    assert -3 < hill.location.z - top_of([bare], *hill.location.xy) < 25
    hill.location.z += 6
    raised = hill.location.z
    ridgelift.update_site()
    assert hill.location.z == raised


def test_a_placed_hill_takes_the_shape_of_its_new_size():
    terrain = hillside(1500)
    hill = add_hill(0, 200, "HS100")
    length, volumes = hill.dimensions.x, module("addon.site.updates").volumes_of(terrain)[hill.name]
    hill.ridgelift_hill.HS = 140
    assert (hill.ridgelift_hill.w, hill.ridgelift_hill.HS) == (125, 140)
    assert hill.dimensions.x > 1.15 * length
    assert sum(module("addon.site.updates").volumes_of(terrain)[hill.name]) > sum(volumes)
    real = add_hill(-400, 200, "granasen_hs140")
    real.ridgelift_hill.HS = 138
    assert real.ridgelift_hill.w == 124
    real.ridgelift_hill.HS = 90
    assert real.ridgelift_hill.w == 81


@pytest.fixture
def resort():
    terrain = dressed()
    add("piste", "Run", *RUN)
    add("lift", "Chair", (300, -500), (300, 500))
    add_hill(-400, 200)
    return terrain


def test_a_terrain_is_moved_duplicated_and_deleted_with_all_that_stands_on_it(resort):
    before = geometry()
    resort.location = 500, -200, 90
    ridgelift.update_site()
    assert_same(geometry(), {name: points + resort.location for name, points in before.items()})
    moved = geometry()
    copy = duplicate(resort)
    copy.location.x += 2000
    ridgelift.update_site()
    assert len(evaluated(copy).data.polygons) == len(copy.data.polygons)
    assert len(shown_trees("Hillside.001 Trees")) > len(shown_trees())
    delete(copy)
    assert_same(geometry(), moved)
    hill_place, curve_place = named("HS60").matrix_world.copy(), named("Run").matrix_world.copy()
    delete(resort)
    assert not [name for name in bpy.data.objects.keys() if name.startswith(("Hillside", "Run ", "Chair "))]  # noqa: SIM118
    now = [named(name).matrix_world for name in ("HS60", "Run")]
    assert np.array(now) == pytest.approx(np.array([hill_place, curve_place]), abs=1e-4)


def test_a_whole_site_is_duplicated_scaled_and_removed_from_a_script(resort):
    before = geometry()
    duplicate(
        resort, *(each for each in resort.children_recursive if each.visible_get() and not each.hide_select)
    )
    copy = named("Hillside.001")
    copy.location.x, copy.scale = 4000, (1.2, 1.2, 1.2)
    ridgelift.update_site()
    assert_same({name: points for name, points in geometry().items() if name in before}, before)
    assert named("Run.001 Piste").dimensions.y == pytest.approx(
        1.2 * named("Run Piste").dimensions.y, rel=0.01
    )
    assert named("HS60.001").matrix_world.to_scale()[:] == pytest.approx((1, 1, 1))
    place = named("HS60.001").matrix_world.translation.copy()
    bpy.data.objects.remove(copy)
    ridgelift.update_site()
    assert named("HS60.001").matrix_world.translation[:] == pytest.approx(place[:])
    assert "Hillside.001 Trees" not in bpy.data.objects


def test_a_piste_a_lift_and_a_hill_are_moved_duplicated_and_deleted_the_ordinary_way(resort):
    bare, trees = len(resort.data.polygons), len(named("Hillside Trees").data.vertices)
    named("Run Piste").location.x += 100
    named("Chair Lift Towers").location.x += 200
    ridgelift.update_site()
    assert (named("Run").location.x, named("Chair").location.x) == pytest.approx((100, 200), abs=0.01)
    is_piece = values(named("Chair Lift Cable").data, "size", "vector", 3).any(axis=1)
    assert points_of(named("Chair Lift Cable"))[is_piece, 0].mean() == pytest.approx(500, abs=0.1)
    assert np.isnan(top_of([resort], 100, -490))
    duplicate(named("Run Piste")).location.x -= 250
    duplicate(named("HS60")).location.y += 300
    ridgelift.update_site()
    assert np.isnan([top_of([resort], x, -490) for x in (100, -150)]).all()
    assert named("Run.001").location.x == pytest.approx(-150, abs=0.01)
    assert len(named("HS60.001").children) == len(named("HS60").children)
    delete(
        named("Run Piste"), named("Run.001"), named("HS60"), named("HS60.001"), *named("Chair Lift").children
    )
    ridgelift.update_site()
    assert {
        each.name for each in bpy.data.objects if each.users_scene and each.type in ("MESH", "CURVE")
    } == {
        *("Run", "Chair", "Hillside", "Hillside Base", "Hillside Relief", "Hillside Trees"),
    }
    assert len(evaluated(resort).data.polygons) == bare
    assert (~values(named("Hillside Trees").data, "cleared", dtype=bool)).sum() == trees


def test_a_remodelled_piste_and_a_detached_part_become_the_users_own(resort):
    piste, stands = named("Run Piste"), named("HS60 Stands")
    piste.data.vertices[len(piste.data.vertices) // 2].co.z += 3
    stands.parent = None
    shape = points_of(piste)
    named("Run").location.x += 50
    delete(named("HS60"))
    ridgelift.update_site()
    assert (points_of(piste) == shape).all()
    assert np.isnan(top_of([resort], 0, -490))
    assert stands.name in bpy.context.scene.objects


def test_banks_take_on_a_photo_that_is_draped_later(tmp_path):
    ridgelift.import_scan(filepath=str(write_las(tmp_path / "a.laz", scattered(8000, size=300))))
    ridgelift.build_terrain(faces=2000)
    terrain = bpy.context.object
    add("piste", "Run", (0, 90), (0, -90), width=10)
    select(terrain)
    ridgelift.drape_photo(filepath=str(write_photo(tmp_path / "photo.png")))
    mesh = evaluated(terrain).data
    xy = values(mesh, "position", "vector", 3)[values(mesh, ".corner_vert", dtype=np.int32), :2]
    assert values(mesh, "Photo", "vector", 2) == pytest.approx(
        (xy - xy.min(axis=0)) / np.ptp(xy, axis=0), abs=1e-4
    )
    assert {mesh.materials[each.material_index].name for each in mesh.polygons} == {"photo"}


def test_a_displace_modifier_lifts_the_whole_site(resort):
    trees = shown_trees()
    displace = resort.modifiers.new("Lift", "DISPLACE")
    displace.direction, displace.strength = "Z", 8
    select(resort)
    ridgelift.dress_terrain(**LOOK)
    assert np.median(shown_trees()[:, 2]) == pytest.approx(np.median(trees[:, 2]) + 4, abs=0.5)
    assert_lift_is_seated([resort])


def test_an_elevation_model_gets_trees(tmp_path):
    heights = np.add.outer(np.arange(60), 9 * np.sin(np.arange(60) / 7))
    header = "ncols 60\nnrows 60\nxllcorner 0\nyllcorner 0\ncellsize 10"
    np.savetxt(tmp_path / "dem.asc", 3 * heights, header=header, comments="")
    ridgelift.import_scan(filepath=str(tmp_path / "dem.asc"))
    ridgelift.build_terrain(dress=True)
    assert len(shown_trees("dem Terrain Trees")) > 500


def test_a_bad_source_is_named_and_leaves_the_rest_as_it_was(resort, capsys):
    add("piste", "Stray", (550, -300), (550, 300))
    before = everything()
    line((900, 0), (900, 300))
    with pytest.raises(RuntimeError, match="Line: it lies over no terrain"):
        ridgelift.add_piste()
    assert not named("Line").ridgelift_piste.enabled
    assert len(everything()[0]) == len(before[0]) + 2
    with_stray = geometry()
    named("Stray").location.x = 400
    with pytest.raises(RuntimeError, match="Stray: it leaves the terrain"):
        ridgelift.update_site()
    others = [name for name in with_stray if name.startswith(("Run", "Chair", "HS60"))]
    assert_same({name: geometry()[name] for name in others}, {name: with_stray[name] for name in others})
    named("Stray").location.x = 0
    ridgelift.update_site()
    assert_same(geometry(), with_stray)
    bpy.data.objects.remove(named("Stray"))
    ridgelift.update_site()
    assert "Stray Piste is removed, since its curve was deleted" in capsys.readouterr().out


def test_a_report_has_the_panels_volumes_and_a_missing_folder_is_named(resort, tmp_path):
    ridgelift.report_earthworks(filepath=str(tmp_path / "a.csv"))
    header, *rows = (each.split(",") for each in (tmp_path / "a.csv").read_text().splitlines())
    volumes = module("addon.site.updates").volumes_of(resort)
    assert (header, [name for name, *_ in rows]) == (["name", "cut_m3", "fill_m3"], ["HS60", "Run"])
    for name, *numbers in rows:
        assert list(map(float, numbers)) == pytest.approx(volumes[name], abs=0.01)
    with pytest.raises(RuntimeError, match="nowhere"):
        ridgelift.report_earthworks(filepath=str(tmp_path / "nowhere" / "a.dxf"))


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_a_site_equals_one_built_afresh(seed, resort):
    random = np.random.default_rng(seed)

    def curve():
        return random.choice([each for each in bpy.context.scene.objects if each.type == "CURVE"])

    def place():
        return random.uniform(-350, 350, 2).tolist()

    def drag():
        curve().data.splines[0].points[-1].co.x += random.uniform(-60, 60)

    def move_hill():
        named("HS60").location.xy = place()

    def turn_terrain():
        resort.rotation_euler.z += random.uniform(-0.1, 0.1)

    def redress():
        select(resort)
        ridgelift.dress_terrain(**LOOK, season=random.choice(["SUMMER", "WINTER"]))

    edits = [
        *(drag, move_hill, turn_terrain, redress),
        lambda: add(random.choice(["piste", "lift"]), "New", (place()[0], -400), (place()[0], 400)),
        lambda: setattr(curve().ridgelift_piste, "width", random.uniform(15, 70)),
        lambda: setattr(named("HS60").ridgelift_hill, "HS", int(random.integers(45, 80))),
        lambda: sculpt(resort, *place(), random.uniform(-15, 15), 90),
        lambda: paint_vertices(resort, "forest", *place(), 60, random.integers(2)),
        lambda: delete(duplicate(curve())),
    ]
    for index in random.permutation(np.tile(range(len(edits)), 2)):
        edits[index]()
        if random.random() < 0.5:
            ridgelift.update_site()
    ridgelift.update_site()
    edited = geometry()

    # All that is derived is emptied, and a new worker, with nothing in its cache, builds it again.
    module("addon.runtime.jobs").stand_down()
    for each in bpy.data.meshes:
        if each.get("ridgelift_record", {}).get("kind") == "derived mesh":
            each.clear_geometry()
            del each["ridgelift_record"]
    del resort.data["ridgelift_masks"], named("HS60")["ridgelift_site"]["ground"]
    resort["ridgelift_site"]["stamp"] = ""
    ridgelift.update_site()
    assert_same(geometry(), edited)


def test_a_closed_curve_is_an_outlined_run_a_lake_or_a_forest(tmp_path):
    terrain = dressed()
    curve = line((-100, -100), (100, -100), (100, 100), (-100, 100))
    curve.data.splines[0].use_cyclic_u = True
    ridgelift.add_piste()
    assert named("Line Piste").dimensions.xy[:] == pytest.approx((200, 200), abs=0.5)
    assert np.isnan(top_of([terrain], 0, 0))
    curve.ridgelift_piste.enabled = False
    ridgelift.add_land(kind="LAKE")
    assert (named("Line Lake").dimensions.z, named("Line Lake").active_material.name) == (
        0,
        "Ridgelift Open Water",
    )
    assert np.abs(shown_trees()[:, :2]).max(axis=1).min() > 100
    ridgelift.export_terrain(filepath=str(tmp_path / "a.png"), resolution=65)
    water = np.reshape(bpy.data.images.load(str(tmp_path / "a_weight_water.png")).pixels[:][::4], (65, 65))
    assert (water[30:35, 30:35].min(), water.sum()) == (1, 81)
    curve.ridgelift_land.kind = "FOREST"
    assert not terrain.modifiers
    assert (np.abs(shown_trees()[:, :2]).max(axis=1) < 100).sum() > 100
