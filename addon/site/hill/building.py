"""Making a hill's objects from its certificate, and keeping them true to it."""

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
from ....core.site.hill.inrun_furniture import lamp_places
from ....core.site.hill.profile import Profile
from ....core.site.hill.settings import VenueSettings
from ....core.site.hill.slope_furniture import floodlight_aims
from ....core.site.hill.venue import furniture
from ...scene import attributes, objects, records
from . import fits, grading, hills
from .materials import material_for
from .parts import Parts

_IN_EDIT_MODE = "it is in Edit Mode"


def add_hill(context: Any, name: str, certificate: Certificate) -> Any:
    """Unplaced and unbuilt."""
    hill = objects.add(context, name, bpy.data.meshes.new(name))
    hill.data.materials.append(material_for("Snow"))
    records.write(hill, "hill")
    hills.fill(hill, certificate)
    return hill


def rebuild(context: Any, hill: Any) -> None:
    """If the certificate is impossible, the hill stays as it was."""
    profile, settings = hills.profile_of(hill), hill.ridgelift_hill
    if any(each.mode == "EDIT" for each in (hill, *hill.children)):
        raise RidgeliftError(_IN_EDIT_MODE)
    natural = grading.natural_ground(context, hill) or fits.scanned_ground(hill)
    venue, is_night = VenueSettings.taken_from(settings), settings.look == "NIGHT"
    is_buried = bool(settings.terrain) and hills.keeps_scanned(hill)
    untouched = natural or earthworks.hillside(profile)

    def ground(x: Any, y: Any) -> Any:
        z = earthworks.graded(profile, x, y, untouched(x, y), not is_buried)
        return np.where(np.isnan(z), profile.height(x), z)

    if hill.data.users > 1:
        hill.data = hill.data.copy()
    inrun, landing = (
        grid_mesh(each) for each in (surface.inrun_grid(profile, venue.tracks), surface.landing_grid(profile))
    )
    attributes.set_geometry(hill.data, *(inrun if is_buried else join_meshes(inrun, landing)))
    attributes.write(
        hill.data, "sharp_face", "BOOLEAN", np.arange(len(hill.data.polygons)) < len(inrun.quads), "FACE"
    )
    parts = Parts(hill, is_night)
    for name, pieces in furniture(profile, ground, venue, context.scene.ridgelift.wind, not natural).items():
        parts.pieces(name, pieces)
    if venue.surroundings and not natural:
        parts.sheet("Hillside", join_meshes(*map(grid_mesh, earthworks.hillside_grids(profile, ground))))
    _add_lights(parts, profile, ground, venue)
    if settings.show_deviation and "scanned" in records.read(hill):
        fits.add_deviation(parts, profile, records.read(hill)["scanned"])
    parts.finish()
    records.read(hill).update(
        {"problem": "", "wind": context.scene.ridgelift.wind, "built": asdict(profile.certificate)}
    )


def set_into(context: Any, target: Any, terrain: Any) -> None:
    """A hill or any other mesh. The ground is then to be regraded."""
    if records.is_a(target, "hill"):
        hills.fill(target, terrain=terrain)
        rebuild(context, target)
    else:
        with hills.filling():
            target.ridgelift.set_into = terrain


def refresh(context: Any, hill: Any) -> None:
    """After an edit in the panel, or a move. What is wrong is kept for the panel to show."""
    try:
        rebuild(context, hill)
        grading.regrade(context)
    except RidgeliftError as error:
        records.read(hill)["problem"] = str(error).removeprefix(f"{hill.name}: ")


def _add_lights(parts: Parts, profile: Profile, ground: GroundFunction, venue: VenueSettings) -> None:
    for number, (place, aim) in enumerate(
        zip(*floodlight_aims(profile, ground), strict=True) if venue.floodlights else ()
    ):
        # Named by kind, so that a light keeps a fitting power when the hill gains or loses poles.
        is_mast = place[2] - ground(place[:1], place[1:2])[0] > 15
        name = f"{'Mast Light' if is_mast else 'Floodlight'} {number + 1}"
        parts.light(name, place, aim, 45_000 if is_mast else 3800, 110 if is_mast else 150)
    for number, place in enumerate(lamp_places(profile) if venue.lamps else ()):
        parts.light(f"Lamp {number + 1}", place + (0, -0.9, 0.1), place + (0, -2, -3), 1100, 160)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def follow_moves(scene: Any, depsgraph: Any) -> None:
    """Regrade once a hill or its terrain has been moved, rebuilt or deleted."""
    context: Any = bpy.context
    has_works = any(records.find(bpy.data.node_groups, kind) for kind in ("hill pieces", "hill cut"))
    if hills.is_filling or scene != context.scene or not has_works:
        return
    is_dragging = any(
        each.bl_idname.startswith("TRANSFORM") for each in getattr(context.window, "modal_operators", ())
    )
    if is_dragging or context.mode != "OBJECT":
        return
    with suppress(RidgeliftError):  # `refresh` has left it for the panel.
        if not hills.in_scene(scene):
            hills.light_the_scene(context)
        is_stale = grading.is_stale(scene)
        for hill in hills.in_scene(scene):
            is_due = hills.problem_of(hill) == _IN_EDIT_MODE or (is_stale and hill.ridgelift_hill.terrain)
            if is_due and not hill.library:
                refresh(context, hill)
        if is_stale:  # A removed hill has no `refresh` to restore its ground.
            grading.regrade(context)
