"""Set Sky: its presets, its fog, and how it shares a scene with a dated sun and the user's own light."""

from math import radians

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, hillside, module, rendered

ridgelift = bpy.ops.ridgelift
BARE = {"clouds": "NONE", "horizon": "EMPTY"}  # which need no pictures


def lights():
    return {
        each.name: each for each in bpy.context.scene.objects if each.type == "LIGHT" and not each.hide_render
    }


def test_times_of_day_move_the_sun_and_weather_brings_it_back():
    scene = bpy.context.scene
    ridgelift.set_sky(**BARE, sun_elevation=40, sun_azimuth=100)
    day, noon_color = scene.world, lights()["Sun"].data.color[:]
    ridgelift.set_sky(preset="DAWN")
    assert (scene.ridgelift.weather.sun_elevation, scene.ridgelift.weather.sun_azimuth) == pytest.approx(
        (1.5, 100), abs=1e-3
    )
    assert lights()["Sun"].data.color[2] < noon_color[2] / 3
    ridgelift.set_sky(preset="NIGHT")
    assert (list(lights()), scene["ridgelift_lamps"], scene.world != day) == (["Moon"], 1, True)
    ridgelift.set_sky(preset="CLEAR")
    assert (bpy.data.objects.keys(), scene.world) == (["Sun"], day)
    assert scene.ridgelift.weather.sun_elevation == pytest.approx(40)
    assert lights()["Sun"].data.color[:] == pytest.approx(noon_color, abs=1e-5)


def test_a_dated_sun_keeps_its_date_and_goes_to_the_hour():
    hillside(300)
    sidebar = bpy.context.scene.ridgelift
    ridgelift.set_sky(**BARE)
    ridgelift.set_sun(date="2027-03-01", time=12, time_zone="UTC+1")
    ridgelift.set_sky(preset="BLUE_HOUR")
    assert (18 < sidebar.sun.time < 19, lights()) == (True, {})
    assert (sidebar.weather.sun_elevation, sidebar.weather.sun_azimuth) == pytest.approx((-5, 265), abs=2)
    ridgelift.set_sky(preset="CLEAR")
    assert (sidebar.sun.time, list(lights())) == (12, ["Sun"])


def test_the_users_world_and_sun_are_kept_and_the_sky_follows_that_sun():
    scene, own = bpy.context.scene, bpy.data.worlds.new("Mine")
    scene.world = own
    bpy.ops.object.light_add(type="SUN", rotation=(radians(50), 0, 0))
    sun = bpy.context.object
    sun.data.energy = 3
    ridgelift.set_sky(preset="CLEAR", horizon="EMPTY")
    assert (own.use_fake_user, sun.data.energy, sun.rotation_euler.x) == (True, 3, pytest.approx(radians(50)))
    panorama = module("addon.scene.sky_panorama").panorama
    for turn, column in ((0, 16), (180, 48)):  # The sun is towards -Y, and then +Y.
        sun.rotation_euler.z = radians(turn)
        bpy.context.view_layer.update()
        assert np.sign(scene["ridgelift_air_sun"][1]) == np.sign(column - 32)
        assert panorama(scene, 64)[23, :, 0].argmax() == pytest.approx(column - 0.5, abs=1)
    sun.keyframe_insert("rotation_euler")
    before = everything()
    with pytest.raises(RuntimeError, match="turned by keys"):
        ridgelift.set_sky(preset="NIGHT")
    with pytest.raises(RuntimeError, match="Valley Fog needs a terrain"):
        ridgelift.set_sky(preset="VALLEY_FOG")
    assert everything() == before
    scene.world = own
    assert panorama(scene) is None


def test_a_copied_scene_gets_a_sky_of_its_own():
    first = bpy.context.scene
    ridgelift.set_sky(**BARE)
    zenith = first.world.node_tree.nodes["Base"].color_ramp.elements[-1]
    before = zenith.color[:]
    second = bpy.context.window.scene = first.copy()
    second.ridgelift.weather.exposure = 1
    assert (second.world != first.world, zenith.color[:]) == (True, before)


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_fog_hides_the_valley_and_leaves_the_heights(tmp_path, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    terrain = hillside(600)
    terrain.scale, terrain.location.z = [1 / unit_scale] * 3, 900 / unit_scale
    material, nodes = module("addon.scene.nodes").new_material("Dark")
    nodes.finish_matte({"Base Color": (0.02, 0.02, 0.02, 1)}, through=module("addon.scene.haze").group())
    terrain.data.materials.append(material)
    bpy.ops.object.camera_add(location=(0, 0, 1900 / unit_scale))
    bpy.context.scene.camera = bpy.context.object
    bpy.context.object.data.clip_end = 1e4 / unit_scale
    ridgelift.set_sky(**BARE, fog=0.5)
    picture = rendered(tmp_path)[:, 60:100, 1]
    assert picture[:8].mean() > 0.6 > 0.35 > picture[-8:].mean()
