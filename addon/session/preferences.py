"""The add-on's preferences: comfort, wings and feedback, which belong to the person and not to the file."""

from typing import Any

import bpy
from bpy.props import PointerProperty

from ...core.sports.flight.settings import BirdSettings, ComfortSettings, FeedbackSettings, HawkSettings
from ...core.sports.ski_jump.settings import StanceSettings
from ..runtime.jobs import PACKAGE
from ..runtime.settings import with_settings


@with_settings(StanceSettings)
@with_settings(HawkSettings)
@with_settings(BirdSettings)
@with_settings(ComfortSettings)
@with_settings(FeedbackSettings)
class RidgeliftPilot(bpy.types.PropertyGroup):
    """How this person flies."""


class RidgeliftPreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    pilot: PointerProperty(type=RidgeliftPilot)


CLASSES = (RidgeliftPilot, RidgeliftPreferences)


def pilot_of(context: Any) -> Any:
    """Return the person's `RidgeliftPilot` settings.

    An extension that `--addons` enabled has no preferences, so then they last only until Blender quits.
    """
    addon = context.preferences.addons.get(PACKAGE)
    return addon.preferences.pilot if addon and addon.preferences else context.window_manager.ridgelift_pilot


def remember(context: Any, values: dict[str, Any]) -> None:
    """Store those of the named values that are preferences, and mark the preferences for saving."""
    pilot = pilot_of(context)
    for name, value in values.items():
        if hasattr(pilot, name):
            setattr(pilot, name, value)
            context.preferences.is_dirty = True


def attach() -> None:
    """Add the settings that stand in for missing preferences to the window manager."""
    bpy.types.WindowManager.ridgelift_pilot = PointerProperty(type=RidgeliftPilot)  # type: ignore[attr-defined]


def detach() -> None:
    """Undo `attach`."""
    del bpy.types.WindowManager.ridgelift_pilot  # type: ignore[attr-defined]
