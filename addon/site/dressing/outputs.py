"""Putting a terrain's derived dressing in the scene: its cover masks, its water and its plants.

The water and the plants are children of the *holder*, an empty under the terrain that has the site's axes. A
part that the user deletes stays away until the terrain is dressed again.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.site.dressing.results import Dressing
from ....core.site.dressing.sources import DressingSource
from ...scene import records, snow_cap
from ...terrain import masks, plinth, terrains
from .. import buildings_materials, derived, frames, site_records
from . import hand_edits, plant_rules, plants, water

_WATER, _BASE = "Water", "Base"


def holder_of(terrain: Any) -> Any:
    """Return the terrain's holder, or None if it has none."""
    return records.find(terrain.children, "dressing") if terrain else None


def _parts_of(terrain: Any) -> dict[str, Any]:
    """Return the terrain's scatters, by their group, with its water and its base."""
    holder = holder_of(terrain)
    parts = plants.parts_of(holder)
    parts[_WATER] = records.find(holder.children, "water surface") if holder else None
    parts[_BASE] = records.find(terrain.children, "plinth")
    return {name: part for name, part in parts.items() if part}


def follow_deletions(terrain: Any) -> None:
    """Note the parts of the dressing, and the single plants, that the user has deleted."""
    # Blender keeps a deleted part in the file while another one's modifier reads it.
    derived.remove(
        part for part in _parts_of(terrain).values() if not (part.users_collection or part.library)
    )
    for scatter in plants.scatters_of(holder_of(terrain)):
        if scatter.mode != "EDIT":
            to_anchor = np.linalg.pinv(frames.anchor_to_world(terrain)) @ np.array(scatter.matrix_world)
            hand_edits.note_deletions(scatter.data, to_anchor)
    record = site_records.read(terrain)
    if "dressing" in record and (gone := set(site_records.made_for(terrain)) - set(_parts_of(terrain))):
        record["dressing"]["deleted"] = "\n".join(sorted(gone | _deleted(terrain)))


def _deleted(terrain: Any) -> set[str]:
    return set(site_records.read(terrain)["dressing"].get("deleted", "").splitlines())


def write(terrain: Any, source: DressingSource, dressing: Dressing) -> None:
    """Bring the terrain's masks, water and plants up to date."""
    if not terrain.data.library:
        masks.write(terrain.data, dressing.masks)
        if not terrain.data.uv_layers:
            terrains.add_uvs(terrain.data)
    buildings_materials.follow_season(terrain, source.settings.season == "WINTER")
    deleted = _deleted(terrain)
    is_duplicate = not holder_of(terrain) and not site_records.made_for(terrain)
    if is_duplicate and _BASE in site_records.read(terrain).get("made", ""):
        plinth.add_under(terrain)
    holder = holder_of(terrain) or derived.add(terrain, "Dressing", None, "dressing")
    frames.attach(holder, terrain)
    if _WATER not in deleted:
        water.update(holder, dressing.water, source)
    is_winter = source.settings.season == "WINTER"
    snow_cap.set_amount(bpy.context.scene, float(is_winter))
    plants.write(holder, source.settings, dressing, deleted)
    note_parts(terrain)


def note_parts(terrain: Any) -> None:
    """Store which parts the dressing has now, so that their deletion shows."""
    site_records.note_made(terrain, list(_parts_of(terrain)))


def put_back(terrain: Any) -> None:
    """Return the water and the plants to their places, if the user has moved them."""
    for name, part in _parts_of(terrain).items():
        if name != _BASE:
            part.matrix_basis = Matrix()


def transfer(old: Any, new: Any) -> None:
    """Give one terrain's dressing, with its base, water and plants, to another in the same frame."""
    record = site_records.read(old)
    if "dressing" in record:
        site_records.ensure(new).update({"dressing": record["dressing"].to_dict(), "stamp": ""})
        del record["dressing"]
    if holder := holder_of(old):
        holder.parent = records.read(holder)["owner"] = new
    plant_rules.copy(old, new)
    plinth.transfer(bpy.context, old, new)
