"""Giving a scene the sky's world, and keeping that, the haze and the fog in step with the sun.

Each scene has its own worlds: one for day, with a record of the kind "sky", and one of the kind "night sky".
A world of those kinds without the field `has_weather` is a plain gradient, as a studio's is. The scene's
custom property `ridgelift_sky` describes its land, and has a stamp of what was last shown.
"""

from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.site.sky.daylight import daylight_at
from ...core.site.sky.settings import WeatherSettings
from . import fog, haze, records, sky_nodes
from .sky_nodes import Sky

DAY, NIGHT = "sky", "night sky"  # the kinds of record
SAVED_DAY = "ridgelift_day"  # At night, this property of the scene holds the day's world and suns.
LAMPS = "ridgelift_lamps"  # a property of the scene, which goes from 0 by day to 1 at dusk
_STATE = "ridgelift_sky"
_STAMP_DECIMALS = 4


def has_weather(world: Any) -> bool:
    """Return whether a world, which may be None, is a sky that Ridgelift keeps up to date."""
    return records.is_a(world, DAY, NIGHT) and "has_weather" in records.read(world) and not world.library


def state_of(scene: Any) -> Any:
    """Return what the scene remembers of its sky, as a mapping that can be assigned to."""
    if _STATE not in scene:
        scene[_STATE] = {"version": records.VERSION}
    return records.read(scene, _STATE)


def describe_land(scene: Any, **facts: object) -> None:
    """Tell the sky of the scene's land: its lowest and highest `heights`, `is_mountain` and `is_winter`."""
    state_of(scene).update(facts)


def replace_world(scene: Any, world: Any) -> None:
    """Give the scene a world. Its earlier one stays in the file."""
    if scene.world and not scene.world.library:
        scene.world.use_fake_user = True  # Otherwise the old world would be lost on saving.
    scene.world = world


def world_for(scene: Any, kind: str) -> Any:
    """Return a sky of this kind that no other scene has, which is made if the file has none."""
    taken = _worlds_of_others(scene)
    for world in (scene.world, *bpy.data.worlds):
        if records.is_a(world, kind) and has_weather(world) and world not in taken:
            return world
    world = bpy.data.worlds.new(f"Ridgelift {kind.title()}")
    records.write(world, kind, has_weather=True)
    sky_nodes.build(world, has_stars=kind == NIGHT)
    return world


def _worlds_of_others(scene: Any) -> set[Any]:
    """Return the worlds that the file's other scenes have now, or will have again by day."""
    others = [other for other in bpy.data.scenes if other != scene]
    return {world for other in others for world in (other.world, other.get(SAVED_DAY, {}).get("world"))}


def sky_of(scene: Any, sun: Floats) -> Sky:
    """Return the sky that the scene's settings and land give, with the sun along this unit vector."""
    weather, land = WeatherSettings.taken_from(scene.ridgelift.weather), scene.get(_STATE, {})
    elevation = float(np.degrees(np.arcsin(np.clip(sun[2], -1, 1))))
    light = daylight_at(elevation, weather.clouds == "OVERCAST", weather.exposure)
    horizon = weather.horizon
    if horizon == "AUTO":
        horizon = "MOUNTAINS" if land.get("is_mountain", True) else "HILLS"
    season = "WINTER" if land.get("is_winter", True) else "SUMMER"
    return Sky(
        light, sun, weather.clouds, weather.cirrus, "" if horizon == "EMPTY" else f"{season}_{horizon}"
    )


def is_shown(scene: Any, sun: Floats) -> bool:
    """Return whether the scene shows the sky that it should, or has never had one and has none now."""
    if _STATE not in scene:
        return not has_weather(scene.world)
    return bool(state_of(scene).get("stamp") == _stamp(scene, sun))


def show(scene: Any, sky: Sky) -> None:
    """Write a sky into the scene's world, haze and fog. Any other world is left as it is."""
    if has_weather(scene.world):
        if scene.world in _worlds_of_others(scene):  # The scene has been copied.
            scene.world = scene.world.copy()
        sky_nodes.write(scene.world, sky)
        haze.match_sky(scene, sky.light, sky.sun)
    elif not records.is_a(scene.world, NIGHT):
        haze.match_other_world(scene)
    bottom, summit = state_of(scene).get("heights", (0, 0))
    fog.set_layer(
        scene, bottom, bottom + scene.ridgelift.weather.fog * (summit - bottom), sky.light, sky.key_light
    )
    scene[LAMPS] = sky.light.lamps
    state_of(scene)["stamp"] = _stamp(scene, sky.sun)
    scene.update_tag()


def _stamp(scene: Any, sun: Floats) -> str:
    """Return a digest of all that the sky depends on."""
    state = state_of(scene)
    land = list(state.get("heights", ())), state.get("is_mountain"), state.get("is_winter")
    world = scene.world.name if has_weather(scene.world) else ""
    weather = WeatherSettings.taken_from(scene.ridgelift.weather)
    return digest(weather, land, world, np.round(sun, _STAMP_DECIMALS) + 0.0)
