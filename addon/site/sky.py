"""Setting a scene's sky from a preset or from the sidebar, and moving its sun to suit.

A preset for a time of day remembers where the sun stood, so that a preset for weather can bring it back.
"""

from dataclasses import replace
from math import asin, atan2, cos, degrees, radians, sin
from typing import Any

import numpy as np

from ...core import tasks
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ...core.site.sky.settings import MORNING_PRESETS, PRESETS, SunAngles, WeatherSettings
from ...core.site.sun.settings import TimeSettings
from ...core.terrain.overview import TerrainOverview
from ..runtime.jobs import Job
from ..scene import lighting, objects, records, sky
from . import members, sun
from .hill import hills
from .suspension import updates_suspended

_SAME_DIRECTION = 1e-3  # between unit vectors


def set_sky(context: Any, preset: str, **values: Any) -> list[str]:
    """Give the scene the sky, with a preset's settings if one is named, and then these. Return notes.

    Other settings stay as the sidebar has them.
    """
    scene, notes = context.scene, []
    angles = {name: values.pop(name) for name in SunAngles.declared() if name in values}
    elevation, needs_ground = None, values.get("fog", preset == "VALLEY_FOG")
    if preset:
        _, clouds, cirrus, fog, elevation = PRESETS[preset]
        values = {"clouds": clouds, "cirrus": cirrus, "fog": fog} | values
    weather = replace(WeatherSettings.taken_from(scene.ridgelift.weather), **values)
    if angles or elevation is not None:
        sun.check_can_turn(scene)
    heights = _ground_heights(context)
    if needs_ground and not heights:
        raise RidgeliftError("Valley Fog needs a terrain to lie in: add one, or set it to 0")

    with updates_suspended():
        for name, value in vars(weather).items():
            setattr(scene.ridgelift.weather, name, value)
        if heights:
            sky.describe_land(scene, heights=heights)
        if replaced := lighting.take_over_world(context):
            notes.append(f"{replaced.name} is still in the file: choose it in the World tab to have it back")
        if angles:
            notes += turn_sun(context, **({} if elevation is None else {"sun_elevation": elevation}) | angles)
        elif elevation is not None:
            _go_to_hour(context, elevation, preset in MORNING_PRESETS)
        elif preset:
            _return_to_daytime(context)
        _relight(context)
    if any(hill.ridgelift_hill.look == "NIGHT" for hill in hills.in_scene(scene)) and preset != "NIGHT":
        notes.append("It stays night while a ski hill has the Night look")
    return notes


def follow_sidebar(context: Any) -> None:
    """Show the weather that the sidebar now has."""
    with updates_suspended():
        if heights := _ground_heights(context):
            sky.describe_land(context.scene, heights=heights)
        lighting.refresh(context)


def sun_angles(scene: Any) -> SunAngles:
    """Return where the scene's sun stands."""
    x, y, z = lighting.sun_direction(scene)
    return SunAngles(degrees(asin(np.clip(z, -1, 1))), degrees(atan2(x, y)) % 360)


def turn_sun(context: Any, **angles: float) -> list[str]:
    """Change the sun's elevation or azimuth, and return notes. A sun that had a date no longer follows it."""
    scene = context.scene
    sun.check_can_turn(scene)
    wanted = replace(sun_angles(scene), **angles)
    elevation, azimuth = radians(wanted.sun_elevation), radians(wanted.sun_azimuth)
    was_dated = records.find(scene.objects, lighting.DATED_SUN)
    with updates_suspended():
        _aim(
            context, np.array([sin(azimuth) * cos(elevation), cos(azimuth) * cos(elevation), sin(elevation)])
        )
        _relight(context)
    return ["The sun no longer follows the date: press Set Sun to have it do so"] if was_dated else []


def _aim(context: Any, direction: Floats) -> None:
    """Turn the scene's sun, and mark it as one whose setting brings night."""
    for target in lighting.day_suns(context.scene)[:1]:
        records.write(target, lighting.SKY_SUN)
        lighting.aim_sun(target, direction)


def _relight(context: Any) -> None:
    hills.update_day_or_night(context)
    lighting.refresh(context, tints_sun=True)


def _dated_terrain(scene: Any) -> Any:
    """Return the terrain over which the sun follows a date, or None."""
    dated = records.find(scene.objects, lighting.DATED_SUN)
    return records.read(dated).get("terrain") if dated else None


def _go_to_hour(context: Any, elevation: float, is_morning: bool) -> None:
    """Lower the sun to this elevation. One that has a date goes to the time at which it stands so."""
    scene, state = context.scene, sky.state_of(context.scene)
    if not _is_at_preset_hour(scene):
        state.update(
            {"day_sun": lighting.sun_direction(scene).tolist(), "day_time": scene.ridgelift.sun.time}
        )
    if terrain := _dated_terrain(scene):
        settings = TimeSettings.taken_from(scene.ridgelift.sun)
        survey = sun.survey_position_of(scene, terrain)
        time = Job(tasks.time_at_elevation, survey, settings, elevation, is_morning).result()
        sun.set_now(context, terrain, replace(settings, time=time))
    else:
        turn_sun(context, sun_elevation=elevation)
    state["preset_sun"] = lighting.sun_direction(scene).tolist()


def _is_at_preset_hour(scene: Any) -> bool:
    """Return whether the sun still stands where a preset for a time of day has put it."""
    left = sky.state_of(scene).get("preset_sun")
    return bool(left and np.allclose(left, lighting.sun_direction(scene), atol=_SAME_DIRECTION))


def _return_to_daytime(context: Any) -> None:
    """Put the sun back where it stood before a preset for a time of day, unless it has been moved since."""
    scene, state = context.scene, sky.state_of(context.scene)
    if not _is_at_preset_hour(scene):
        return
    if terrain := _dated_terrain(scene):
        settings = TimeSettings.taken_from(scene.ridgelift.sun)
        sun.set_now(context, terrain, replace(settings, time=state["day_time"]))
    else:
        _aim(context, np.array(state["day_sun"]))
    del state["preset_sun"]


def _ground_heights(context: Any) -> list[float]:
    """Return the lowest and highest Z in the world of the scene's terrains, or else of all its meshes."""
    scene = context.scene
    context.view_layer.update()
    grounds = [*members.sites_in(scene)] or [each for each in scene.objects if each.type == "MESH"]
    heights = np.vstack([np.empty((0, 3)), *map(objects.vertex_sample, grounds)])[:, 2]
    return [float(heights.min()), float(heights.max())] if len(heights) else []


def describe_terrain(scene: Any, overview: TerrainOverview, positions: Floats, is_winter: bool) -> None:
    """Suit the scene's horizon and fog to a terrain that has these world positions."""
    heights = [float(positions[:, 2].min()), float(positions[:, 2].max())]
    sky.describe_land(scene, heights=heights, is_mountain=overview.is_mountain, is_winter=is_winter)
