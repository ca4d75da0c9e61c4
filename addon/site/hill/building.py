"""Building a ski hill's mesh and its child objects from its certificate, and rebuilding them after an edit.

The certificate is the set of figures that define the hill's shape. Positions are metres in the hill's frame:
the origin is the edge of the take-off table, and +X is downhill. To regrade a terrain is to cut and fill it
so that it meets the hills and other meshes that are set into it.
"""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import bpy
import numpy as np

from ....core.geometry.quad_mesh import grid_mesh, join_meshes
from ....core.runtime.errors import RidgeliftError
from ....core.site.hill import earthworks, surface
from ....core.site.hill.certificate import Certificate
from ....core.site.hill.earthworks import GroundFunction
from ....core.site.hill.inrun_furniture import lamp_positions
from ....core.site.hill.profile import Profile
from ....core.site.hill.settings import VenueSettings
from ....core.site.hill.slope_furniture import floodlight_aims
from ....core.site.hill.venue import furniture
from ...scene import attributes, objects, records
from . import fits, grading, hills
from .materials import material_for
from .parts import Parts, Spotlight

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
    real_ground = grading.natural_ground(context, hill) or fits.scanned_ground(hill)
    natural_ground = real_ground or earthworks.hillside(profile)
    has_own_ground = not real_ground
    # A scanned slope is part of the terrain already.
    has_landing_mesh = not (settings.terrain and hills.keeps_scanned(hill))

    def ground(x: Any, y: Any) -> Any:
        """Return the graded heights, or the landing slope's where there is no terrain."""
        z = earthworks.graded_heights(profile, x, y, natural_ground(x, y), has_landing_mesh)
        return np.where(np.isnan(z), profile.height(x), z)

    _set_surface(hill, profile, venue.tracks, has_landing_mesh)
    parts = Parts(hill, is_night=settings.look == "NIGHT")
    for name, pieces in furniture(profile, ground, venue, wind, has_own_ground).items():
        parts.pieces(name, pieces)
    if venue.surroundings and has_own_ground:
        parts.mesh("Hillside", join_meshes(*map(grid_mesh, earthworks.hillside_grids(profile, ground))))
    if venue.floodlights:
        _add_floodlights(parts, profile, ground)
    if venue.lamps:
        _add_lamps(parts, profile)
    if settings.show_deviation and "scanned" in records.read(hill):
        fits.add_deviation(parts, profile, records.read(hill)["scanned"])
    parts.finish()
    records.read(hill).update({"problem": "", "wind": wind, "built": asdict(profile.certificate)})


def _set_surface(hill: Any, profile: Profile, has_tracks: bool, has_landing_mesh: bool) -> None:
    """Fill the hill's own mesh with the in-run, which is shaded flat, and the landing slope."""
    if hill.data.users > 1:  # A linked duplicate keeps the old shape.
        hill.data = hill.data.copy()
    inrun = grid_mesh(surface.inrun_grid(profile, has_tracks))
    whole = join_meshes(inrun, grid_mesh(surface.landing_grid(profile))) if has_landing_mesh else inrun
    attributes.set_geometry(hill.data, *whole)
    is_inrun = np.arange(len(hill.data.polygons)) < len(inrun.quads)
    attributes.write(hill.data, "sharp_face", "BOOLEAN", is_inrun, "FACE")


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


def set_into(context: Any, target: Any, terrain: Any) -> None:
    """Choose the terrain that a hill, or any other mesh, is set into. The caller must then regrade."""
    if records.is_a(target, "hill"):
        hills.set_properties(target, terrain=terrain)
        rebuild(context, target)
    else:
        with hills.updates_suspended():
            target.ridgelift.set_into = terrain


def refresh(context: Any, hill: Any) -> None:
    """Rebuild the hill and regrade the terrains. An error is stored for the panel to show, and not raised."""
    try:
        rebuild(context, hill)
        grading.regrade(context)
    except RidgeliftError as error:
        records.read(hill)["problem"] = str(error).removeprefix(f"{hill.name}: ")


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def follow_moves(scene: Any, depsgraph: Any) -> None:
    """Rebuild and regrade after a hill or its terrain is moved, edited or deleted, but not during a drag."""
    context: Any = bpy.context
    is_in_use = any(records.find(bpy.data.node_groups, kind) for kind in ("hill pieces", "hill cut"))
    if hills.are_updates_suspended or scene != context.scene or not is_in_use:
        return
    running = getattr(context.window, "modal_operators", ())
    is_dragging = any(operator.bl_idname.startswith("TRANSFORM") for operator in running)
    if is_dragging or context.mode != "OBJECT":
        return
    with suppress(RidgeliftError):  # `refresh` has stored the error for the panel.
        if not hills.in_scene(scene):  # The last hill may have been deleted at night.
            hills.update_day_or_night(context)
        is_stale = grading.is_stale(scene)
        for hill in hills.in_scene(scene):
            is_due = hills.problem_of(hill) == _IN_EDIT_MODE or (is_stale and hill.ridgelift_hill.terrain)
            if is_due and not hill.library:
                refresh(context, hill)
        if is_stale:  # A deleted hill has no `refresh` to restore its ground.
            grading.regrade(context)
