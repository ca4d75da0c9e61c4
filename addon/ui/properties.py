"""The sidebar's values, on the scene and on objects.

`with_settings` gives a class one Blender property for each field of a settings dataclass. The functions at
the top are update callbacks, whose `self` is the property group that changed.
"""

from typing import Any

import bpy
from bpy import props

from ...core.formats.settings import CleanSettings, DisplaySettings
from ...core.physics.locomotion.settings import WalkBakeSettings
from ...core.physics.world.settings import WorldBakeSettings
from ...core.session.playground.settings import PlaySettings
from ...core.site.building.settings import BuildingSettings
from ...core.site.lift.settings import LiftSettings
from ...core.site.maps.settings import MapSettings
from ...core.site.resort.settings import PisteSettings
from ...core.site.sky.settings import WeatherSettings
from ...core.site.sun.settings import SunSettings
from ...core.site.trail_map.settings import TrailMapSettings
from ...core.sports.flight.settings import (
    AirSettings,
    ClipSettings,
    ColliderSettings,
    FlightSettings,
    FlockSettings,
    ThermalSettings,
)
from ...core.sports.ski_jump.settings import JumpSettings
from ...core.terrain.mountains.settings import DIRECTIONS, ErosionSettings, OutputSettings, RangeSettings
from ...core.terrain.settings import DecimateSettings, DressSettings, RegionSettings, TerrainSettings
from ..pointcloud import point_display
from ..runtime.settings import with_settings
from ..scene import records, viewport
from ..site.dressing import sway
from ..site.hill import building, hills
from ..site.properties import update_sites
from . import sky_section, sun_section


def _redraw_points(self: Any, _context: bpy.types.Context) -> None:
    """Apply a scan's display settings to its points."""
    point_display.apply(self.id_data, DisplaySettings.taken_from(self))


def _update_wind_flags(self: Any, context: Any) -> None:
    """Rebuild each of the scene's ski hills whose flags were made for another wind."""
    for hill in hills.in_scene(self.id_data):
        if not hill.library and records.read(hill).get("wind") != self.wind:
            building.refresh(context, hill)
            update_sites(self, context)


def _redraw_views(_self: Any, context: bpy.types.Context) -> None:
    viewport.redraw(context)


def _follow_wind(self: Any, context: bpy.types.Context) -> None:
    sway.follow_wind(self.id_data)
    viewport.redraw(context)


@with_settings(DisplaySettings, update=_redraw_points)
@with_settings(RegionSettings)
@with_settings(ThermalSettings, update=_redraw_views)
@with_settings(ColliderSettings)
class RidgeliftObject(bpy.types.PropertyGroup):
    """An object's settings: a scan's display, a region's detail, a thermal's shape, and collision."""

    set_into: props.PointerProperty(
        type=bpy.types.Object,
        name="Set Into",
        description="The terrain that is graded to meet this. Clear it to restore that ground",
        poll=lambda self, candidate: candidate.type == "MESH" and candidate != self.id_data,
        update=update_sites,
    )


@with_settings(RangeSettings)
@with_settings(OutputSettings)
class RidgeliftRange(bpy.types.PropertyGroup):
    """The Mountains panel's settings, with the images and objects that guide the range."""

    where: props.PointerProperty(type=bpy.types.Image, name="Where", description=DIRECTIONS["where"])
    height: props.PointerProperty(type=bpy.types.Image, name="How High", description=DIRECTIONS["height"])
    ridge: props.PointerProperty(
        type=bpy.types.Object,
        name="Ridge",
        description=DIRECTIONS["ridge"],
        poll=lambda _self, candidate: candidate.type == "CURVE",
    )
    like: props.PointerProperty(
        type=bpy.types.Object,
        name="Like",
        description=DIRECTIONS["like"],
        poll=lambda _self, candidate: candidate.type == "MESH",
    )
    around: props.PointerProperty(
        type=bpy.types.Object,
        name="Around",
        description=DIRECTIONS["around"],
        poll=lambda _self, candidate: candidate.type == "MESH",
    )


@with_settings(ErosionSettings)
class RidgeliftErosion(bpy.types.PropertyGroup):
    pass


@with_settings(CleanSettings)
class RidgeliftCleaning(bpy.types.PropertyGroup):
    outline: props.PointerProperty(
        type=bpy.types.Object,
        name="Outline",
        description="A closed curve to keep the points within",
        poll=lambda _self, candidate: candidate.type == "CURVE",
    )


@with_settings(DecimateSettings)
class RidgeliftDecimation(bpy.types.PropertyGroup):
    pass


@with_settings(MapSettings)
class RidgeliftMap(bpy.types.PropertyGroup):
    pass


@with_settings(BuildingSettings)
class RidgeliftBuilding(bpy.types.PropertyGroup):
    pass


@with_settings(SunSettings, update=sun_section.on_change)
class RidgeliftSun(bpy.types.PropertyGroup):
    pass


@with_settings(WeatherSettings, update=sky_section.on_change)
class RidgeliftSky(bpy.types.PropertyGroup):
    sun_elevation: sky_section.angle_property("sun_elevation")
    sun_azimuth: sky_section.angle_property("sun_azimuth")


@with_settings(TrailMapSettings)
class RidgeliftTrailMap(bpy.types.PropertyGroup):
    pass


@with_settings(PlaySettings)
class RidgeliftPlay(bpy.types.PropertyGroup):
    pass


@with_settings(PisteSettings)
@with_settings(LiftSettings)
@with_settings(TerrainSettings)
@with_settings(DressSettings)
@with_settings(FlightSettings)
@with_settings(AirSettings, update=_follow_wind)
@with_settings(FlockSettings)
@with_settings(ClipSettings)
@with_settings(WalkBakeSettings)
@with_settings(WorldBakeSettings)
@with_settings(JumpSettings, update=_update_wind_flags)
class RidgeliftScene(bpy.types.PropertyGroup):
    """What the sidebar's buttons pass to their operators."""

    mountains: props.PointerProperty(type=RidgeliftRange)
    erosion: props.PointerProperty(type=RidgeliftErosion)
    cleaning: props.PointerProperty(type=RidgeliftCleaning)
    decimation: props.PointerProperty(type=RidgeliftDecimation)
    play: props.PointerProperty(type=RidgeliftPlay)
    map: props.PointerProperty(type=RidgeliftMap)
    buildings: props.PointerProperty(type=RidgeliftBuilding)
    sun: props.PointerProperty(type=RidgeliftSun)
    weather: props.PointerProperty(type=RidgeliftSky)
    trail_map: props.PointerProperty(type=RidgeliftTrailMap)
    dress: props.BoolProperty(
        name="Dress When Built", description="Give a new terrain a material, a sky and a camera", default=True
    )
    jumper: props.PointerProperty(
        type=bpy.types.Object,
        name="Jumper",
        description="A humanoid of your own to bake the jump onto. Without one, a jumper is added",
        poll=lambda _self, candidate: candidate.type == "ARMATURE",
    )
    show_route: props.BoolProperty(
        name="Show Route",
        description="Draw the flight's route and markers in the viewport",
        default=True,
        update=_redraw_views,
    )


CLASSES = (
    RidgeliftObject,
    RidgeliftRange,
    RidgeliftErosion,
    RidgeliftCleaning,
    RidgeliftDecimation,
    RidgeliftPlay,
    RidgeliftMap,
    RidgeliftBuilding,
    RidgeliftSun,
    RidgeliftSky,
    RidgeliftTrailMap,
    RidgeliftScene,
)


def attach() -> None:
    """Add the `ridgelift` property to objects and scenes."""
    bpy.types.Object.ridgelift = props.PointerProperty(type=RidgeliftObject)  # type: ignore[attr-defined]
    bpy.types.Scene.ridgelift = props.PointerProperty(type=RidgeliftScene)  # type: ignore[attr-defined]


def detach() -> None:
    """Undo `attach`."""
    del bpy.types.Object.ridgelift, bpy.types.Scene.ridgelift  # type: ignore[attr-defined]
