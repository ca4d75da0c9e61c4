"""The properties of a site's sources: `ridgelift_hill` on a hill, and `ridgelift_piste` and `ridgelift_lift`
on a curve, and `ridgelift_plants` on a terrain. Changing one rebuilds what it belongs to.

`with_settings` gives a class one Blender property for each field of a settings dataclass. The functions at
the top are update callbacks, whose `self` is the property group that changed.
"""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty

from ...core.site.hill.certificate import Certificate
from ...core.site.hill.settings import LookSettings, ScannedSettings, VenueSettings
from ...core.site.lift.settings import LiftSettings
from ...core.site.resort.settings import LandSettings, PisteSettings
from ..runtime.settings import with_settings
from ..scene import records
from . import derived, following
from .dressing import plant_rules
from .hill import building, hills, seating
from .suspension import is_suspended, updates_suspended


def update_sites(_self: Any, context: Any) -> None:
    """Have the sites follow a change, unless it is code that is making it."""
    following.request(context)


def _rebuild(self: Any, context: Any) -> None:
    """Rebuild the hill that owns these properties, unless it is code that is setting them."""
    if not is_suspended() and records.is_a(self.id_data, "hill"):
        with updates_suspended():
            seating.resize(self.id_data)
            building.refresh(context, self.id_data)
        following.request(context)


def _rebuild_and_relight(self: Any, context: Any) -> None:
    _rebuild(self, context)
    if not is_suspended():
        hills.update_day_or_night(context)


def _can_be_terrain(_self: Any, candidate: Any) -> bool:
    return candidate.type == "MESH" and not records.is_a(candidate, "hill", "scan", *derived.KINDS)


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


@with_settings(PisteSettings, update=update_sites)
class RidgeliftPiste(bpy.types.PropertyGroup):
    """The piste along a curve."""

    enabled: BoolProperty(name="Piste", description="Build a piste along this curve", update=update_sites)


@with_settings(LiftSettings, update=update_sites)
class RidgeliftLift(bpy.types.PropertyGroup):
    """The lift between the ends of a curve."""

    enabled: BoolProperty(
        name="Lift", description="Build a lift between this curve's ends", update=update_sites
    )


@with_settings(LandSettings, update=update_sites)
class RidgeliftLand(bpy.types.PropertyGroup):
    """The road, stream, lake or forest of a curve."""

    enabled: BoolProperty(
        name="Road, Water or Forest", description="Make this curve a feature of the land", update=update_sites
    )


*_RULE_CLASSES, _PLANTS = plant_rules.property_groups(update_sites)
_GROUPS = {
    "ridgelift_plants": _PLANTS,
    "ridgelift_land": RidgeliftLand,
    "ridgelift_hill": RidgeliftHill,
    "ridgelift_piste": RidgeliftPiste,
    "ridgelift_lift": RidgeliftLift,
}
CLASSES = *_RULE_CLASSES, *_GROUPS.values()


def attach() -> None:
    """Add these properties to every object, when the extension is enabled."""
    for name, group in _GROUPS.items():
        setattr(bpy.types.Object, name, PointerProperty(type=group))


def detach() -> None:
    """Remove them, when the extension is disabled."""
    for name in _GROUPS:
        delattr(bpy.types.Object, name)
