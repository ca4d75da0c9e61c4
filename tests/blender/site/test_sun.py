"""The sun and the overlays, as a user sees them."""

from math import radians

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from tests.blender.looking import everything, hillside, module, rendered
from tests.blender.rigging import select
from tests.blender.site.sites import add, delete, evaluated, named, sculpt, top_of

ridgelift = bpy.ops.ridgelift
# The worked example of NREL's Solar Position Algorithm, and its azimuth and elevation.
NREL = {"latitude": 39.742476, "longitude": -105.1786, "date": "2003-10-17", "time_zone": "-7"}
NREL_TIME, NREL_ANGLES = 12 + 30.5 / 60, (194.34, 39.89)
legends = module("core.site.sun.legends")


def sun_angles():
    bpy.context.view_layer.update()
    (sun,) = (each for each in bpy.context.scene.objects if each.type == "LIGHT")
    x, y, z = sun.matrix_world.col[2].xyz.normalized()
    return np.degrees(np.arctan2(x, y)) % 360, np.degrees(np.arcsin(z))


def test_the_sun_follows_the_sidebar_and_the_terrain_until_the_user_turns_it():
    terrain = hillside(600)
    ridgelift.set_sun(**NREL, time=NREL_TIME)
    assert sun_angles() == pytest.approx(NREL_ANGLES, abs=0.05)
    terrain.rotation_euler.z = radians(30)
    assert sun_angles() == pytest.approx(np.subtract(NREL_ANGLES, (30, 0)), abs=0.05)
    day_sky = bpy.context.scene.world
    bpy.context.scene.ridgelift.sun.time = 23
    ridgelift.update_site()
    assert named("Sun").hide_render
    assert bpy.context.scene.world != day_sky
    bpy.context.scene.ridgelift.sun.time = NREL_TIME
    assert (named("Sun").hide_render, bpy.context.scene.world) == (False, day_sky)
    named("Sun").rotation_euler = radians(80), 0, 0
    terrain.rotation_euler.z = 0
    assert sun_angles() == pytest.approx((180, 10), abs=0.05)


def test_a_survey_gives_the_place_and_true_north(terrain):
    """The scan is at 46.0° N, 7.864° E, where grid north is 0.82° west of true north."""
    terrain.location = 5000, 0, 0
    ridgelift.set_sun(date="2027-06-21", time=12 - 7.864 / 15 + 1.8 / 60, time_zone="UTC")
    assert sun_angles() == pytest.approx((180.82, 90 - 45.985 + 23.44), abs=0.1)


def test_the_users_sun_keeps_its_strength_and_bad_input_changes_nothing():
    terrain = hillside(600)
    bpy.ops.object.light_add(type="SUN")
    sun = bpy.context.object
    sun.data.energy = 3
    select(terrain)
    assert not bpy.context.scene.ridgelift.sun.date
    before = everything()
    with pytest.raises(RuntimeError, match="Date must be a real day"):
        ridgelift.set_sun(date="2027-02-30")
    assert (everything(), bpy.context.scene.ridgelift.sun.date) == (before, "")
    ridgelift.set_sun(time=8)
    assert (sun.data.energy, 0 < sun_angles()[1] < 15) == (3, True)
    sun.keyframe_insert("rotation_euler")
    with pytest.raises(RuntimeError, match="turned by keys"):
        ridgelift.set_sun()


def ramp_from_above(slope):
    """Return a plane that falls towards -Y, under a camera whose picture is 400 m wide."""
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 0, 1000))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale, scene.camera.data.clip_end = "ORTHO", 400, 2000
    scene.render.resolution_x, scene.render.resolution_y = 160, 90
    scene.view_settings.view_transform = "Standard"
    bpy.ops.mesh.primitive_grid_add(size=900, x_subdivisions=30, y_subdivisions=30)
    bpy.context.object.data.transform(Matrix.Rotation(radians(slope), 4, "X"))
    return bpy.context.object


def nearest_label(pixel, legend):
    """Return the legend's label whose colour is nearest in hue, since the ground is shaded."""
    colors = np.array([list(bytes.fromhex(color)) for color, _ in legend.rows], float)
    return legend.rows[np.argmax(colors @ pixel[:3] / np.linalg.norm(colors, axis=1))][1]


def test_a_render_shows_the_class_of_the_ground_and_a_legend(tmp_path):
    terrain = ramp_from_above(32)
    terrain.rotation_euler.z = radians(90)
    ridgelift.show_overlay(overlay="SLOPE")
    picture = rendered(tmp_path)
    assert nearest_label(picture[45, 100], legends.slope_legend()).startswith("30 to 35°")
    assert (picture[:35, :35, :3].min(axis=2) > 0.95).sum() > 200  # the legend's paper
    ridgelift.show_overlay(overlay="ASPECT")
    assert nearest_label(rendered(tmp_path)[45, 100], legends.aspect_legend()) == "South"
    # This slope faces the pole, and so has the day of 59° S, which is 5.8 hours long.
    ridgelift.show_overlay(overlay="SUN_HOURS", latitude=-27, date="2027-06-21")
    assert nearest_label(rendered(tmp_path)[45, 100], legends.hours_legend("", 10.4)) == "5 to 6 h"


def test_contours_lie_at_their_heights(tmp_path):
    ramp_from_above(45)
    ridgelift.show_overlay(overlay="CONTOURS", interval=10, legend=False)
    brightness = rendered(tmp_path)[:, :, :3].mean(axis=(1, 2))
    heights = 2.5 * (np.arange(90) - 44.5)
    assert heights[50 + brightness[50:80].argmin()] == pytest.approx(50, abs=2)


def hours_at(x, y):
    image = bpy.data.images["Hours of Sun"]
    column, row = ((np.array([x, y]) / 900 + 0.5) * (np.array(image.size) - 1)).astype(int)
    return 25.5 * image.pixels[4 * int(row * image.size[0] + column)]


def test_an_overlay_follows_edits_stays_out_of_exports_and_leaves_nothing(tmp_path):
    terrain = hillside(900)
    ridgelift.dress_terrain(trees=200, undergrowth=False, cover="LOWLAND", water=False)
    terrain.data.materials[0] = bpy.data.materials.new("Mine")
    ridgelift.show_overlay(overlay="SUN_HOURS", date="2027-12-21")
    assert not named("Hillside Trees").visible_get()
    assert hours_at(-200, 100) > 7
    sculpt(terrain, -200, 0, rise=200, radius=80)
    add("piste", "Run", (200, 300), (200, -300))
    assert hours_at(-200, 100) < 5.5
    piste = named("Run Piste")
    assert top_of([named("Overlay")], 200, 0) == pytest.approx(top_of([piste], 200, 0) + 0.1, abs=0.01)

    select(terrain)
    terrain.data.materials.clear()
    ridgelift.export_terrain(filepath=str(tmp_path / "shown.glb"), texture=64)
    colliders = [each.name for each in module("addon.scene.colliders").gather(bpy.context)]
    assert not any("Overlay" in name for name in colliders)
    ridgelift.hide_overlay()
    ridgelift.export_terrain(filepath=str(tmp_path / "hidden.glb"), texture=64)
    assert (tmp_path / "shown.glb").read_bytes() == (tmp_path / "hidden.glb").read_bytes()
    assert named("Hillside Trees").visible_get()

    before = everything()
    ridgelift.show_overlay(overlay="SUN_HOURS")
    ridgelift.show_overlay(overlay="CONTOURS")
    assert evaluated(named("Overlay Legend")).data.polygons
    ridgelift.hide_overlay()
    assert everything() == before


def test_the_overlay_goes_with_its_terrain():
    terrain = hillside(600)
    ridgelift.set_sun()
    ridgelift.show_overlay(overlay="ASPECT")
    delete(terrain)
    bpy.context.view_layer.update()
    assert bpy.data.objects.keys() == ["Sun"]
