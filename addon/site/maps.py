"""Putting a map's features on a terrain, and bringing those of an earlier import up to date.

The terrain's site record lists every feature that it has been given, so that a deleted curve stays deleted.
"""

import json
from dataclasses import astuple
from typing import Any

import bpy
import numpy as np

from ...core.runtime.errors import RidgeliftError
from ...core.site.maps.matching import match
from ...core.site.maps.results import DrapedMap, Identity, MapTarget, counted
from ...core.site.maps.settings import ImportSettings
from ..runtime.transaction import Transaction
from ..scene import georeference, records
from ..terrain import survey_origin
from . import derived, footprints, frames, maps_curves, members, natural, site_records


def active_terrain(context: Any) -> Any:
    """Return the terrain that the active object is or stands on, or else the scene's only one, or None."""
    active = context.view_layer.objects.active
    if terrain := members.terrain_of(active):
        return terrain
    if active and active.type == "MESH" and active.data.polygons and not records.is_a(active, *derived.KINDS):
        return active
    found = [
        each
        for each in context.visible_objects
        if records.is_a(each, "terrain") or (each.type == "MESH" and "stamp" in site_records.read(each))
    ]
    return found[0] if len(found) == 1 else None


def target_for(context: Any, terrain: Any) -> MapTarget:
    """Return a terrain's natural ground, and where that lies on the map."""
    context.view_layer.update()
    survey_origin.upgrade(context.scene)  # Terrains from an old version get their georeferences.
    frames.follow_applied_transform(terrain)
    to_site = frames.to_site(terrain)
    with natural.natural_mesh(context, terrain) as mesh:
        ground = natural.triangles_of(mesh, to_site)
    if not len(ground.faces) or not np.isfinite(ground.vertices).all():
        raise RidgeliftError(f"{terrain.name} has no surface to build on")
    surveyed = georeference.required(context.scene, terrain).after(np.linalg.pinv(to_site))
    return MapTarget(terrain.name, ground, surveyed.matrix, surveyed.crs, footprints.stored(terrain))


def write(
    context: Any, terrain: Any, draped: DrapedMap, settings: ImportSettings, changes: Transaction
) -> list[str]:
    """Add or update the map's curves and footprints, and return notes. The caller must update the site."""
    record = site_records.ensure(terrain)
    for field in ("map_features", "map_credit", "footprints"):
        maps_curves.remember_field(changes, record, field)
    notes = _write_curves(context, terrain, draped, settings, changes)
    if draped.footprints:
        footprints.store(terrain, draped.footprints, draped.superseded)
    credits = {*record.get("map_credit", "").split("; "), *draped.credits} - {""}
    record["map_credit"] = "; ".join(
        sorted(each for each in credits if not any(each in other for other in credits - {each}))
    )
    return [*draped.notes, *notes]


def _write_curves(
    context: Any, terrain: Any, draped: DrapedMap, settings: ImportSettings, changes: Transaction
) -> list[str]:
    """Add new curves, update earlier ones, remove those that the map has lost, and return notes."""
    record = site_records.ensure(terrain)
    earlier = [Identity(*row) for row in json.loads(record.get("map_features", "[]"))]
    existing = _curves_on(context.scene, terrain)
    # A deleted curve may linger in the file, where it would keep its name from the one that is restored.
    derived.purge([each for each in bpy.data.objects if "map" in each.get(site_records.KEY, ())])
    matches = match([curve.identity for curve in draped.curves], earlier)
    # Whoever deletes every run, or every road, and imports the map again, wants them back.
    surviving_kinds = {
        earlier[each].kind for each in matches.values() if earlier[each].identifier in existing
    }
    listed = []
    edited_count = deleted_count = 0
    for index, mapped in enumerate(draped.curves):
        before = earlier[matches[index]] if index in matches else None
        curve = before and existing.get(before.identifier)
        if before and curve and mapped.identity.kind == "LINE" and before.file != mapped.identity.file:
            listed.append(before)  # A file with no tags takes nothing away from one that had them.
            continue
        listed.append(mapped.identity)
        if curve:
            edited_count += maps_curves.update(context, terrain, curve, mapped, changes)
        elif before and before.kind in surviving_kinds and not settings.restore:
            deleted_count += 1
        else:
            maps_curves.add(context, terrain, mapped, changes)

    same_files = {earlier[each].file for each in matches.values()} & {
        each.identity.file for each in draped.curves
    }
    lost = []
    for index in sorted(set(range(len(earlier))) - set(matches.values())):
        before = earlier[index]
        curve = existing.get(before.identifier)
        is_lost = before.file in same_files and settings.includes(before.kind)
        if curve and is_lost and not maps_curves.is_edited(terrain, curve):
            lost.append(curve)
        else:
            listed.append(before)
    for curve in lost:
        changes.set(curve.ridgelift, set_into=None)  # The update then removes what was built along it.
    changes.on_commit(derived.remove, lost)
    record["map_features"] = json.dumps([astuple(each) for each in listed])
    remarks = {
        "Your edits are kept on {}": edited_count,
        "Left out {} that you had deleted: Restore Deleted brings them back": deleted_count,
        "Removed {} that the map no longer has": len(lost),
    }
    return [text.format(counted(count, "curve")) for text, count in remarks.items() if count]


def _curves_on(scene: Any, terrain: Any) -> dict[str, Any]:
    """Return the terrain's imported curves by their identifiers. A duplicate gives way to its original."""
    found: dict[str, Any] = {}
    for curve in sorted(scene.objects, key=lambda each: each.name):
        mapped = site_records.read(curve).get("map") if curve.type == "CURVE" and not curve.library else None
        is_here = mapped and terrain in (curve.ridgelift.set_into, curve.parent)
        if mapped and is_here and (mapped["identifier"] not in found or mapped["object_name"] == curve.name):
            found[mapped["identifier"]] = curve
    return found
