"""A ski hill as a source of its site: where it stands, and how it follows the ground when it is moved.

A hill's site record keeps its *seat*, which is its placement in the site's frame at the last update and
how far that was above the height of least earthworks, its `rise`, and the
finished `ground` round it, which its furniture stands on. Its own record keeps the certificate that it was
last built from, as `built`. Lengths are in metres.
"""

from contextlib import suppress
from dataclasses import replace
from math import atan2, cos, hypot
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.runtime.errors import RidgeliftError
from ....core.site.hill.earthworks import Placement
from ....core.site.hill.presets import designed, nearest_design
from ....core.site.hill.reading import rounded
from ....core.site.results import SeatedHill
from ....core.site.sources import HillSource
from ...scene import coordinates, records
from .. import frames, site_records
from . import building, fits, hills

_POSITION_DECIMALS, _HEADING_DECIMALS = 3, 6  # Any more are the noise of single precision.
_MIN_K_PER_SIZE, _MAX_K_PER_SIZE = 0.83, 0.95
_MIN_SHIFT = 0.01
_MAX_UNTURNED_COSINE = cos(1e-4)


def source_of(terrain: Any, hill: Any) -> HillSource:
    """Return a hill in its site's frame. One whose figures are impossible counts as it was last built."""
    profile = hills.built_profile(hill)
    origin, heading = hills.upright_placement(hill, frames.to_site(terrain, hill))
    x, y, z = (origin.round(_POSITION_DECIMALS) + 0).tolist()
    placement = Placement((x, y, z), round(heading, _HEADING_DECIMALS) + 0)
    rise = None
    seat = site_records.read(hill).get("seat")
    if seat and seat["terrain"] == terrain:
        old_x, old_y, _ = seat["origin"]
        is_turned = cos(heading - seat["heading"]) < _MAX_UNTURNED_COSINE
        if is_turned or hypot(x - old_x, y - old_y) > _MIN_SHIFT or "is_unsettled" in seat:
            rise = seat["rise"]
    return HillSource(hill.name, profile, placement, not hills.keeps_scanned(hill), rise)


def store_seat(terrain: Any, hill: Any, placement: Placement, rise: float) -> None:
    """Remember where a hill stands in its site, so that a move from there can be noticed."""
    units = coordinates.units_per_metre(bpy.context.scene)
    site_records.ensure(hill)["seat"] = {
        "terrain": terrain,
        "rise": rise,
        "units": units,
        **placement._asdict(),
    }


def unsettle(hill: Any) -> None:
    """Have the next update find a hill's height again, as after a move, on whichever terrain it has."""
    if seat := site_records.read(hill).get("seat"):
        seat.update({"is_unsettled": True, "terrain": hill.ridgelift_hill.terrain})


def stand_upright(scene: Any, hill: Any) -> None:
    """Give a hill on a terrain its true size again, if only that terrain or the Unit Scale has changed it."""
    seat = site_records.read(hill).get("seat")
    matrix = coordinates.in_metres(scene, hill.matrix_world)
    if (
        seat
        and not hills.is_upright(matrix)
        and hills.is_upright(np.array(hill.matrix_basis) / seat["units"])
    ):
        if hill.parent:
            hill.matrix_parent_inverse = hill.parent.matrix_world.inverted_safe()
        hills.move_to(hill, scene, matrix[:3, 3], atan2(matrix[1, 0], matrix[0, 0]))
        unsettle(hill)


def resize(hill: Any) -> None:
    """Design a hill anew for its hill size, if that no longer suits the rest of its certificate.

    A hill that was designed for its size always follows it. Any other keeps its figures while the size is
    within the usual range for its K point.
    """
    built = records.read(hill).get("built")
    certificate = hills.certificate_of(hill)
    if not built or built["HS"] == certificate.HS:
        return
    was_designed = replace(certificate, HS=built["HS"], altitude=0) == rounded(nearest_design(built["HS"]))
    if not was_designed and _MIN_K_PER_SIZE <= certificate.w / certificate.HS <= _MAX_K_PER_SIZE:
        return
    with suppress(RidgeliftError):  # No hill can be designed for it, and the rebuild says what conflicts.
        hills.set_properties(hill, replace(designed(certificate.HS), altitude=certificate.altitude))
        unsettle(hill)


def forget_seat(hill: Any) -> None:
    """Have a hill stay exactly where code has just put it."""
    site_records.read(hill).pop("seat", None)


def write(context: Any, terrain: Any, hill: Any, source: HillSource, seated: SeatedHill) -> None:
    """Put a hill at its new height, and rebuild it if the ground round it or the season has changed."""
    if rise := seated.placement.origin[2] - source.placement.origin[2]:
        shift = frames.site_to_world(terrain) @ (0, 0, rise, 0)
        hill.matrix_world = Matrix.Translation(shift[:3].tolist()) @ hill.matrix_world
    store_seat(terrain, hill, seated.placement, seated.rise)
    record = site_records.read(hill)
    if record.get("ground", {}).get("digest") != seated.digest or building.has_other_season(hill):
        record["ground"] = {"digest": seated.digest, **fits.as_stored(seated.ground)}
        building.refresh(context, hill)
