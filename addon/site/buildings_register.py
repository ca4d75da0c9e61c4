"""Telling which of a terrain's buildings the user has edited or deleted.

The terrain's site record has a *register*: the outline of each building that has been made for it, by its
identifier. A building that is registered, but is no longer the terrain's child, has been deleted.
"""

import json
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.runtime.arrays import Floats
from ..scene import attributes, records
from . import buildings_materials, footprints, frames, site_records

_MOVED = 0.01  # A building has been moved if an entry of its matrix has changed by this much.


@dataclass
class Census:
    """A terrain's buildings as they stand. Outlines are (n, 2) in the site's frame. All are by identifier."""

    untouched: dict[str, Any]  # the objects that may be replaced
    edited: dict[str, Floats]
    deleted: dict[str, Floats]

    def reserved(self, restores_deleted: bool) -> dict[str, Floats]:
        """Return the outlines on which nothing may be built."""
        return self.edited if restores_deleted else self.edited | self.deleted


def buildings_of(terrain: Any) -> list[Any]:
    """Return the terrain's buildings. One that was deleted, but lingers in the file, is left out."""
    in_scene = bpy.context.scene.objects
    return [each for each in in_scene if each.parent == terrain and records.is_a(each, "building")]


def _registered(terrain: Any) -> dict[str, Floats]:
    """Return the outlines in the terrain's register, in the site's frame."""
    record = site_records.read(terrain)
    # A duplicate of a terrain has its register, but another name and none of its buildings.
    if record.get("buildings_of") != terrain.name and not buildings_of(terrain):
        return {}
    to_site = frames.anchor_to_site(terrain)[:2, :2]
    return {
        key: np.array(ring) @ to_site.T for key, ring in json.loads(record.get("buildings", "{}")).items()
    }


def take_census(terrain: Any) -> Census:
    """Return the terrain's buildings, sorted by what the user has done with them."""
    children, outlines = buildings_of(terrain), _registered(terrain)
    untouched: dict[str, Any] = {}
    present = set()
    for child in sorted(children, key=lambda each: each.name):  # A copy's name comes after its original's.
        identifier = records.read(child)["identifier"]
        present.add(identifier)
        if identifier not in untouched and not _is_edited(terrain, child):
            untouched[identifier] = child
    return Census(
        untouched,
        edited={key: ring for key, ring in outlines.items() if key in present and key not in untouched},
        deleted={key: ring for key, ring in outlines.items() if key not in present},
    )


def store(terrain: Any, outlines: dict[str, Floats]) -> None:
    """Make these outlines the terrain's register. It is kept in the terrain's anchor, to scale with it."""
    to_anchor = np.linalg.pinv(frames.anchor_to_site(terrain)[:2, :2])
    register = {identifier: (ring @ to_anchor.T).round(2).tolist() for identifier, ring in outlines.items()}
    site_records.ensure(terrain).update({"buildings": json.dumps(register), "buildings_of": terrain.name})


def transfer(old: Any, new: Any) -> None:
    """Give one terrain's buildings, footprints and register to another, and leave them where they are."""
    to_new = np.linalg.solve(frames.site_to_world(new), frames.site_to_world(old))

    def moved(ring: Floats) -> Floats:
        return ring @ to_new[:2, :2].T + to_new[:2, 3]

    if mapped := footprints.stored(old):
        footprints.store(new, [replace(each, rings=list(map(moved, each.rings))) for each in mapped])
    if outlines := _registered(old):
        store(new, {identifier: moved(ring) for identifier, ring in outlines.items()})
        store(old, {})
    parent_inverse = Matrix((np.linalg.pinv(frames.to_site(new)) @ to_new).tolist())
    for building in buildings_of(old):
        building.parent = records.read(building)["owner"] = new
        building.matrix_parent_inverse = parent_inverse


def checksum_of(mesh: Any) -> str:
    """Return a string that changes with a mesh's shape and attributes."""
    return f"{attributes.checksum(mesh, lambda _name: True):08x}"


def _is_edited(terrain: Any, building: Any) -> bool:
    """Return whether replacing or removing a building would lose some of the user's work."""
    record, mesh = records.read(building), building.data
    if building.library or mesh.library or mesh.shape_keys or building.animation_data:
        return True
    if building.modifiers or building.constraints or building.vertex_groups:
        return True
    if not buildings_materials.are_standard(building) or record["checksum"] != checksum_of(mesh):
        return True
    placed = np.eye(4)
    placed[:3, 3] = record["origin"]
    # Scaling the terrain changes the second matrix, and applying its transform changes the first.
    if np.abs(np.array(building.matrix_basis) - placed).max() < _MOVED:
        return False
    return bool(np.abs(frames.to_site(terrain, building) - placed).max() > _MOVED)
