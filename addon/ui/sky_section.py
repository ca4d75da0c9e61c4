"""The Resort panel's section for the sky."""

from typing import Any

import bpy

from ...core.runtime.errors import RidgeliftError
from ...core.site.sky.settings import PRESETS, SkySettings, SunAngles
from ..runtime import errors
from ..runtime.settings import property_for
from ..scene.sky import has_weather
from ..site import sky
from ..site.suspension import is_suspended
from .widgets import button, fields, section

_TITLE = "The Sky Was Not Changed"


def draw(layout: Any, context: Any) -> None:
    """Draw a button for each preset, and the settings, which take effect at once."""
    if not (body := section(layout, "Sky")):
        return
    grid = body.grid_flow(columns=2, even_columns=True, row_major=True, align=True)
    for identifier, (label, *_) in PRESETS.items():
        grid.operator("ridgelift.set_sky", text=label).preset = identifier
    fields(body.column(), context.scene.ridgelift.weather, SkySettings)
    if not has_weather(context.scene.world):
        button(body, "ridgelift.set_sky", "WORLD")


def on_change(settings: Any, context: Any) -> None:
    """Have the sky follow a change of the sidebar's weather, unless code is making it."""
    if not is_suspended() and settings.id_data == context.scene:
        try:
            sky.follow_sidebar(context)
        except RidgeliftError as error:
            errors.show(context, _TITLE, error)


def angle_property(name: str) -> Any:
    """Return the property for one of the sun's angles. It stores nothing: it reads and turns the sun."""

    def read(settings: Any) -> float:
        return float(getattr(sky.sun_angles(settings.id_data), name))

    def turn(settings: Any, angle: float) -> None:
        if settings.id_data == bpy.context.scene:
            try:
                sky.turn_sun(bpy.context, **{name: angle})
            except RidgeliftError as error:
                errors.show(bpy.context, _TITLE, error)

    return property_for(SunAngles.declared()[name], {"get": read, "set": turn, "options": set()})
