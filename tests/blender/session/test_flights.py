"""What is done before and after a flight. Flying itself needs a window: see tests/system."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

from tests.blender.looking import everything, module
from tests.blender.rigging import character, key

PACKAGE = "bl_ext.user_default.ridgelift"
STORED = Path(__file__).parents[2] / "stored" / "version-1.flight"
review, airspace = module("addon.ui.flight_review"), module("addon.sports.airspace")
ridgelift = bpy.ops.ridgelift


@pytest.fixture
def flight(tmp_path):
    ridgelift.open_flight(filepath=str(shutil.copy(STORED, tmp_path)))
    return review.current.flight


def test_a_flight_of_version_1_opens_whole(flight):
    assert (flight.rules.mode, flight.rules.hawks, flight.flock.shape[1]) == ("HAWK", 2, 3)
    assert [len(flight.noted(kind)) for kind in ("marker", "lap", "contact")] == [1, 1, 1]
    assert flight.noted("contact")[0].details["object"] == "Plane"
    assert flight.body["place"][0] == pytest.approx(flight.start.place, abs=0.3)
    assert review.current.thumbnails["1"].image_size[:] == (320, 200)


def test_an_unsaved_files_own_flights_move_beside_it_and_stay_open(config_flights, tmp_path):
    flight_files = module("addon.session.flight_files")
    foreign = shutil.copy(STORED, flight_files.new_flight_paths()[0])
    bpy.ops.wm.read_homefile(use_empty=True)
    own = shutil.copy(STORED, flight_files.new_flight_paths()[0])
    own.with_suffix(".html").touch()
    ridgelift.open_flight(filepath=str(own))
    ridgelift.bake_flight()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    moved = tmp_path / "flights" / own.name.replace("Untitled", "level")
    assert review.chosen("") == moved
    assert set(moved.parent.iterdir()) == {moved, moved.with_suffix(".html")}
    assert list(config_flights.iterdir()) == [foreign]
    bpy.ops.wm.revert_mainfile()
    ridgelift.bake_flight()
    assert (review.chosen(""), len(bpy.data.cameras)) == (moved, 1)


def test_without_a_window_fly_says_what_to_do():
    with pytest.raises(RuntimeError, match=r"needs a window.*--replay"):
        ridgelift.fly(mode="BIRD")


@pytest.mark.parametrize("operator", ["open_flight", "bake_flight", "report_flight"])
def test_a_bad_flight_is_named_and_changes_nothing(operator, tmp_path):
    (tmp_path / "bad.flight").write_text("nonsense " * 99)
    before = everything()
    with pytest.raises(RuntimeError, match=r"bad\.flight: it is damaged"):
        getattr(ridgelift, operator)(filepath=str(tmp_path / "bad.flight"))
    with pytest.raises(RuntimeError, match="there is no flight"):
        getattr(ridgelift, operator)()
    assert everything() == before


def test_a_baked_camera_follows_the_flight_at_the_scenes_rate_and_units(flight):
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.unit_settings.scale_length = 30, 10, 0.5
    ridgelift.bake_flight()
    camera = bpy.context.object
    assert scene.frame_end == max(250, 10 + (len(flight.body) - 1) // 3)
    for row in (0, 150, 300):
        scene.frame_set(10 + row // 3)
        assert np.array(camera.matrix_world.translation) / 2 == pytest.approx(
            flight.body["place"][row], abs=1e-3
        )
        looking = camera.matrix_world.to_3x3() @ Vector((0, 0, -1))
        assert looking.dot(Vector(flight.body["forward"][row])) > 0.9


@pytest.mark.parametrize("flyer", [0, 2])
def test_a_baked_hawk_takes_the_same_shape_as_the_live_one(flight, flyer):
    module("addon.live").load()
    posing, models = (module(f"core.sports.flight.{name}") for name in ("posing", "models"))
    scene, hawk = bpy.context.scene, models.hawk()
    scene.render.fps = 90
    ridgelift.bake_flight(clip="HAWK", flyer=flyer)
    rig = bpy.context.object
    assert len(rig.data.bones) == 8
    assert len(rig.children[0].data.polygons) < 500
    tips = []
    for sample in range(1, len(flight.flock), 5):
        scene.frame_set(6 * sample)
        bodies = flight.flock[sample, flyer - 1 : flyer] if flyer else flight.body[6 * sample - 1 :][:1]
        expected = hawk.vertices.copy()
        module("core.geometry.skinning").skin(hawk, models.SKELETON, posing.pose_hawks(bodies), expected)
        skin = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
        np.testing.assert_allclose(
            [skin.matrix_world @ each.co for each in skin.data.vertices], expected, atol=2e-3
        )
        tips.append(rig.pose.bones["Wingtip.R"].tail.z)
    assert np.ptp(tips) > 0.2, "it never flapped"
    assert not module("addon.scene.colliders").gather(bpy.context)


def stand_ins(mode, replay=None):
    settings = module("core.sports.flight.settings").FlightSettings(mode=mode)
    plan = module("addon.live.plan").Plan.of(bpy.context, settings, None)
    plan = plan.on_hill(bpy.context) if mode == "SKI_JUMP" else plan
    plan = plan.replaying(replay) if replay else plan
    found = module("addon.live.stand_ins").find_stand_ins(bpy.context, plan)
    return {each for each in bpy.data.objects if each.session_uid in found}


def test_a_baked_hawk_is_hidden_only_where_the_player_will_be(flight):
    scene = bpy.context.scene
    scene.cursor.location = flight.start.place
    ridgelift.bake_flight(clip="HAWK")
    hawk = {bpy.context.object, *bpy.context.object.children}
    ridgelift.bake_flight(clip="HAWK", flyer=1)
    scene.frame_set(1)
    assert stand_ins("HAWK") == hawk
    scene.frame_set(40)
    assert stand_ins("HAWK") == set()
    assert stand_ins("HAWK", flight.path) == hawk


def test_a_character_baked_as_a_jumper_is_hidden_anywhere_on_its_hill():
    ridgelift.add_ski_hill()
    hill = bpy.context.object
    hill.location, hill.rotation_euler.z = (300, -40, 20), 2
    bpy.context.view_layer.update()
    onlooker = character(place=(300, -30, 20))
    key(onlooker, "scale", {1: (1, 1, 1)})
    others = set(bpy.data.objects)
    ridgelift.add_toy(toy="MANNEQUIN")
    ridgelift.bake_jump(rig="Mannequin")
    jumper = {each for each in set(bpy.data.objects) - others if each.type != "CAMERA"}
    assert len(jumper) == 4, "a rig, its skin and two skis"
    for frame in (1, 100, 190):
        bpy.context.scene.frame_set(frame)
        assert stand_ins("SKI_JUMP") == jumper


def test_the_report_is_one_page_beside_the_flight(flight):
    bpy.ops.mesh.primitive_plane_add(size=2000)
    before = everything()
    ridgelift.report_flight()
    assert (
        flight.path.with_suffix(".html").read_text(encoding="utf-8").count("data:image/jpeg;base64,/9j/") == 2
    )
    assert everything() == before


def test_scattered_thermals_stand_on_the_ground_and_keep_those_that_were_changed(terrain):
    ridgelift.scatter_thermals(count=5)
    first = list(bpy.context.selected_objects)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for each in first:
        _, ground, *_ = bpy.context.scene.ray_cast(depsgraph, each.location + Vector((0, 0, 500)), (0, 0, -1))
        assert each.location.z == pytest.approx(ground.z, abs=0.02)
    first[0].location.x += 5
    first[1].ridgelift.strength = 4
    ridgelift.add_thermal(profile="GEDEON", radius=50)
    ridgelift.scatter_thermals(count=2, seed=1)
    rows = airspace.thermals(bpy.context)
    assert (len(rows), sorted(rows[:, 5])[-2:], rows[:, 3].max()) == (5, [0, 50], 4)


def test_thermals_need_ground():
    with pytest.raises(RuntimeError, match="no visible surface"):
        ridgelift.scatter_thermals()


def test_gates_go_on_from_the_camera_in_order_and_clear_of_the_ground():
    for height in (0, 300):
        bpy.ops.mesh.primitive_plane_add(size=5000, location=(0, 0, height))
    bpy.ops.object.camera_add(location=(0, 0, 40), rotation=(1.3, 0, -np.pi / 2))
    bpy.context.scene.camera = bpy.context.object
    for _ in range(11):
        ridgelift.add_gate()
    bpy.context.object.scale *= 2
    bpy.context.view_layer.update()
    gates = airspace.gates(bpy.context)
    assert gates[:, 0] == pytest.approx(70 * np.arange(1, 12), abs=0.01)
    assert (gates[0, 2], gates[-1, 2]) == pytest.approx((35.8, 15), abs=0.01)
    assert gates[-1, 3:] == pytest.approx((1, 0, 0, 12), abs=1e-5)


def test_a_preset_sets_the_wings_in_the_preferences():
    pilot = bpy.context.preferences.addons[PACKAGE].preferences.pilot
    ridgelift.wing_preset(preset="WORN")
    assert (pilot.right_span, pilot.right_chord, pilot.amplify) == pytest.approx((0.91, 0.3, 15))
    ridgelift.wing_preset(preset="EAGLE")
    assert (pilot.one_wing, pilot.hands) == (False, "BOTH")
