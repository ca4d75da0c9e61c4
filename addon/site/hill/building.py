"""Building a ski hill's mesh and its child objects from its certificate, and rebuilding them after an edit.

The certificate is the set of figures that define the hill's shape. Positions are metres in the hill's frame:
the origin is the edge of the take-off table, and +X is downhill.
"""

from dataclasses import asdict
from typing import Any

import bpy
import numpy as np

from ....core.geometry.human.people import Role
from ....core.geometry.quad_mesh import grid_mesh, join_meshes
from ....core.runtime.errors import RidgeliftError
from ....core.site.earthworks.grading import GroundFunction
from ....core.site.hill import surface
from ....core.site.hill.car_park import car_park, outskirts, strollers
from ....core.site.hill.certificate import Certificate
from ....core.site.hill.earthworks import ground_round
from ....core.site.hill.forest import canopy_at, forest_round
from ....core.site.hill.hillside import hillside, hillside_grids
from ....core.site.hill.inrun_furniture import lamp_positions
from ....core.site.hill.profile import Profile
from ....core.site.hill.settings import VenueSettings
from ....core.site.hill.slope_furniture import floodlight_aims
from ....core.site.hill.venue import furniture, spectators
from ...scene import attributes, objects, records
from .. import derived, site_records
from ..dressing import inputs
from ..materials import CANOPY, material_for
from ..parts import Parts, Spotlight, parts_of
from . import fits, forest, hills

_IN_EDIT_MODE = "it is in Edit Mode"
_MAST_LIGHT = Spotlight(watts=45_000, cone_degrees=110)
_FLOODLIGHT = Spotlight(watts=3800, cone_degrees=150)
_INRUN_LAMP = Spotlight(watts=1100, cone_degrees=160)
_MIN_MAST_HEIGHT = 15
_LAMP_OFFSET = (0, -0.9, 0.1)  # from the top of its post
_LAMP_TARGET_OFFSET = (0, -2, -3)


def add_hill(context: Any, name: str, certificate: Certificate) -> Any:
    """Return a new hill at the world's origin. Its mesh is empty until `rebuild` is called."""
    hill = objects.add(context, name, bpy.data.meshes.new(name))
    hill.data.materials.append(material_for("Snow"))
    records.write(hill, "hill")
    hills.set_properties(hill, certificate)
    return hill


def rebuild(context: Any, hill: Any) -> None:
    """Replace the geometry of the hill and its parts. An impossible certificate raises before any change."""
    profile = hills.profile_of(hill)
    if any(target.mode == "EDIT" for target in (hill, *hill.children)):
        raise RidgeliftError(_IN_EDIT_MODE)
    settings = hill.ridgelift_hill
    venue = VenueSettings.taken_from(settings)
    wind = context.scene.ridgelift.wind
    real_ground = _real_ground(hill)
    has_own_ground = not real_ground
    # A scanned slope is part of the terrain already.
    has_landing_mesh = not (settings.terrain and hills.keeps_scanned(hill))
    ground = ground_round(profile, real_ground or hillside(profile), has_landing_mesh)
    _set_surface(hill, profile, venue.tracks, has_landing_mesh)
    is_winter = _is_winter(hill)
    parts = Parts(hill, is_night=settings.look == "NIGHT", is_winter=is_winter)
    for name, part in furniture(profile, ground, venue, wind, is_winter).items():
        parts.instances(name, part)
    if venue.stands:
        crowd = spectators(profile, ground)
        if venue.surroundings and has_own_ground:
            parts.instances("Car Park", car_park(profile, ground) + outskirts(profile, ground))
            crowd = np.vstack([crowd, strollers(profile, ground)])
        parts.crowd("Crowd", crowd, Role.SPECTATOR)
    if venue.surroundings and has_own_ground:
        _add_surroundings(parts, profile, ground)
    if venue.floodlights:
        _add_floodlights(parts, profile, ground)
    if venue.lamps:
        _add_lamps(parts, profile)
    if settings.show_deviation and "scanned" in records.read(hill):
        fits.add_deviation(parts, profile, records.read(hill)["scanned"])
    parts.finish()
    built = asdict(profile.certificate)
    records.update(hill, problem="", wind=wind, built=built, name=hill.name, has_parts=bool(parts_of(hill)))
    records.update(hill, is_winter=is_winter)


def _is_winter(hill: Any) -> bool:
    """Return whether snow lies on a hill's structures. It does unless its terrain has another season."""
    terrain = hill.ridgelift_hill.terrain
    dressing = terrain and inputs.settings_of(terrain)
    return not dressing or bool(dressing.season == "WINTER")


def has_other_season(hill: Any) -> bool:
    """Return whether a hill's terrain has gained or lost its snow since the hill was built."""
    return bool(records.read(hill).get("is_winter", True) != _is_winter(hill))


def _real_ground(hill: Any) -> GroundFunction | None:
    """Return the heights round a hill from its site or from its scan, or None if it has neither."""
    if not hill.ridgelift_hill.terrain:
        return fits.ground_in(records.read(hill))
    return fits.ground_in(site_records.read(hill)) or (lambda x, y: np.nan * (x + y))


def _set_surface(hill: Any, profile: Profile, has_tracks: bool, has_landing_mesh: bool) -> None:
    """Fill the hill's own mesh with the in-run, which is shaded flat, and the landing slope."""
    derived.own_mesh(hill)  # A linked duplicate keeps the old shape.
    inrun = grid_mesh(surface.inrun_grid(profile, has_tracks))
    whole = join_meshes(inrun, grid_mesh(surface.landing_grid(profile))) if has_landing_mesh else inrun
    attributes.set_geometry(hill.data, *whole)
    is_inrun = np.arange(len(hill.data.polygons)) < len(inrun.quads)
    attributes.write(hill.data, "sharp_face", "BOOLEAN", is_inrun, "FACE")


def _add_surroundings(parts: Parts, profile: Profile, ground: GroundFunction) -> None:
    """Fill the parts for the hillside and the forest of a hill that is on no terrain."""
    geometry = join_meshes(*map(grid_mesh, hillside_grids(profile, ground)))
    attributes.write(parts.mesh("Hillside", geometry), CANOPY, "FLOAT", canopy_at(profile, geometry.vertices))
    forest.plant(parts.empty_mesh("Forest"), forest_round(profile, ground))


def _add_floodlights(parts: Parts, profile: Profile, ground: GroundFunction) -> None:
    positions, targets = floodlight_aims(profile, ground)
    for number, (position, target) in enumerate(zip(positions, targets, strict=True), start=1):
        # A light is named by its kind, so that it keeps a fitting power when the hill gains or loses poles.
        height = position[2] - ground(position[:1], position[1:2])[0]
        if height > _MIN_MAST_HEIGHT:
            parts.light(f"Mast Light {number}", position, target, _MAST_LIGHT)
        else:
            parts.light(f"Floodlight {number}", position, target, _FLOODLIGHT)


def _add_lamps(parts: Parts, profile: Profile) -> None:
    for number, post_top in enumerate(lamp_positions(profile), start=1):
        parts.light(f"Lamp {number}", post_top + _LAMP_OFFSET, post_top + _LAMP_TARGET_OFFSET, _INRUN_LAMP)


def refresh(context: Any, hill: Any) -> None:
    """Rebuild the hill. An error is stored for the panel to show, and not raised."""
    try:
        rebuild(context, hill)
    except RidgeliftError as error:
        records.read(hill)["problem"] = str(error).removeprefix(f"{hill.name}: ")


def is_due(hill: Any) -> bool:
    """Return whether a hill needs rebuilding: after Edit Mode, renaming, duplicating or appending."""
    record = records.read(hill)
    if "name" not in record:  # It is from 0.7.
        record["name"] = hill.name
    lacks_parts = record.get("has_parts") and not parts_of(hill)
    return hills.problem_of(hill) == _IN_EDIT_MODE or record["name"] != hill.name or bool(lacks_parts)
