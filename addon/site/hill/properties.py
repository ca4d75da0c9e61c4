"""A hill's values, in `object.ridgelift_hill`. Changing one rebuilds the hill."""

from typing import Any

import bpy
from bpy.props import PointerProperty

from ....core.site.hill.certificate import Certificate
from ....core.site.hill.settings import LookSettings, ScannedSettings, VenueSettings
from ...runtime.settings import with_settings
from ...scene import records
from . import building, hills


def _rebuild(self: Any, context: Any) -> None:
    if not hills.is_filling and records.is_a(self.id_data, "hill"):
        building.refresh(context, self.id_data)


def _relight(self: Any, context: Any) -> None:
    _rebuild(self, context)
    if not hills.is_filling:
        hills.light_the_scene(context)


def _can_be_terrain(_self: Any, candidate: Any) -> bool:
    return candidate.type == "MESH" and not any(
        records.is_a(candidate, kind) for kind in ("hill", "hill part", "hill cut", "scan")
    )


@with_settings(Certificate, update=_rebuild)
@with_settings(VenueSettings, update=_rebuild)
@with_settings(ScannedSettings, update=_rebuild)
@with_settings(LookSettings, update=_relight)
class RidgeliftHill(bpy.types.PropertyGroup):
    terrain: PointerProperty(
        name="Terrain",
        description="The ground that is cut and filled to meet the hill. Clear it to restore that ground",
        type=bpy.types.Object,
        poll=_can_be_terrain,
        update=_rebuild,
    )


def attach() -> None:
    bpy.types.Object.ridgelift_hill = PointerProperty(type=RidgeliftHill)  # type: ignore[attr-defined]


def detach() -> None:
    del bpy.types.Object.ridgelift_hill  # type: ignore[attr-defined]
