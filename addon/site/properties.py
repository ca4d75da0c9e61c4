"""A ski hill's properties, in `object.ridgelift_hill`. Changing one rebuilds the hill."""

from typing import Any

import bpy
from bpy.props import PointerProperty

from ....core.site.hill.certificate import Certificate
from ....core.site.hill.settings import LookSettings, ScannedSettings, VenueSettings
from ...runtime.settings import with_settings
from ...scene import records
from . import building, hills

_NEVER_TERRAINS = "hill", "hill part", "hill cut", "scan"  # kinds of record


def _rebuild(self: Any, context: Any) -> None:
    """Rebuild the hill that owns these properties, unless it is code that is setting them."""
    if not hills.are_updates_suspended and records.is_a(self.id_data, "hill"):
        building.refresh(context, self.id_data)


def _rebuild_and_relight(self: Any, context: Any) -> None:
    _rebuild(self, context)
    if not hills.are_updates_suspended:
        hills.update_day_or_night(context)


def _can_be_terrain(_self: Any, candidate: Any) -> bool:
    return candidate.type == "MESH" and not any(records.is_a(candidate, kind) for kind in _NEVER_TERRAINS)


@with_settings(Certificate, update=_rebuild)
@with_settings(VenueSettings, update=_rebuild)
@with_settings(ScannedSettings, update=_rebuild)
@with_settings(LookSettings, update=_rebuild_and_relight)
class RidgeliftHill(bpy.types.PropertyGroup):
    """A hill's dimensions, structures, look and terrain."""

    terrain: PointerProperty(
        name="Terrain",
        description="The ground that is cut and filled to meet the hill. Clear it to restore that ground",
        type=bpy.types.Object,
        poll=_can_be_terrain,
        update=_rebuild,
    )


def attach() -> None:
    """Add `ridgelift_hill` to every object, when the extension is enabled."""
    bpy.types.Object.ridgelift_hill = PointerProperty(type=RidgeliftHill)  # type: ignore[attr-defined]


def detach() -> None:
    """Remove `ridgelift_hill`, when the extension is disabled."""
    del bpy.types.Object.ridgelift_hill  # type: ignore[attr-defined]
