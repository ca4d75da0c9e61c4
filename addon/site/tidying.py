"""Following the ordinary edits that come before a site's update: deleting, duplicating, scaling and renaming.

A curve, a hill or a set-in pad is *adopted* by its terrain, which makes it a child. Its site record keeps its
world matrix, since Blender moves a child whose parent is deleted.
"""

from typing import Any

import numpy as np
from mathutils import Matrix

from ..scene import records
from . import applying, buildings_register, derived, frames, members, patches, resort, site_records
from .dressing import inputs, live_plants, outputs, plants
from .hill import building, hills, seating


def tidy(context: Any) -> list[str]:
    """Bring the scene's sources and derived objects into agreement, and return notes for the user."""
    scene = context.scene
    live_plants.remove_leftovers()
    for terrain in members.sites_in(scene):
        frames.follow_applied_transform(terrain)
    applying.take_back(context)
    buildings_register.release_edited(scene)
    notes = _follow_terrains(context)
    for terrain in members.sites_in(scene):
        notes += _follow_applied_earthworks(terrain)
    derived.follow_owners(scene)
    notes += resort.follow_edits(context)
    for terrain in members.sites_in(scene):
        outputs.follow_deletions(terrain)
        if (holder := outputs.holder_of(terrain)) and (look := inputs.settings_of(terrain)):
            plants.follow_choices(holder, look)
    for hill in hills.in_scene(scene):
        if not hill.library:
            seating.stand_upright(scene, hill)
            if building.is_due(hill):
                building.refresh(context, hill)
    if records.is_a(scene.world, "night sky") and not hills.in_scene(scene):  # The last has been deleted.
        hills.update_day_or_night(context)
    return notes


def adopt(terrain: Any, site_members: members.Members) -> None:
    """Make a site's curves, hills and pads the terrain's children, unless they have other parents.

    Another terrain that is set into it keeps its own position.
    """
    pads = [inlay for inlay in site_members.inlays if not records.has(inlay.data)]
    for member in (*site_members.routes, *site_members.hills, *pads):
        is_free = not member.parent or member.parent == site_records.read(member).get("adopted_by")
        if (
            is_free
            and member.parent != terrain
            and not member.library
            and terrain not in member.children_recursive
        ):
            frames.set_parent(member, terrain)
            site_records.ensure(member)["adopted_by"] = terrain


def remember_places(scene: Any) -> None:
    """Store the world matrix of each curve and hill that a terrain has adopted."""
    applying.remember(scene)
    for target in scene.objects:
        if "adopted_by" in site_records.read(target) and not target.library:
            site_records.read(target)["world_matrix"] = np.ravel(target.matrix_world).tolist()


def _follow_terrains(context: Any) -> list[str]:
    """Free each curve, hill and mesh whose terrain has been deleted or cleared, and return notes."""
    in_scene = set(context.scene.objects)
    notes = []
    deleted = set()
    for target in in_scene:
        record = site_records.read(target)
        terrain = members.chosen_terrain(target)
        if (
            target.library
            or not derived.is_deleted(terrain, in_scene)
            or not (terrain or "adopted_by" in record)
        ):
            continue
        if terrain:
            deleted.add(terrain)
        if "adopted_by" in record:
            if derived.is_deleted(record["adopted_by"], in_scene):
                notes.append(f"{target.name} stands on no terrain, since its own was deleted")
            _release(target, record)
        if records.is_a(target, "hill"):
            hills.set_properties(target, terrain=None)
            seating.forget_seat(target)
            building.refresh(context, target)
        elif terrain or members.is_route(target):
            target.ridgelift.set_into = None
            site_records.note_made(target, [])  # A curve keeps its settings, for another terrain.
    derived.follow_owners(context.scene)
    derived.purge(terrain for terrain in deleted if _exists(terrain))
    return notes


def _release(target: Any, record: Any) -> None:
    """Take a curve or a hill from the terrain that adopted it, and leave it where it was."""
    if target.parent == record["adopted_by"]:
        if target.parent:
            frames.set_parent(target, None)
        elif "world_matrix" in record:
            target.matrix_world = Matrix(np.reshape(record["world_matrix"], (4, 4)).tolist())
    del record["adopted_by"]


def _exists(target: Any) -> bool:
    """Return whether a Python reference still leads to an object in the file."""
    try:
        return bool(target.name)
    except ReferenceError:
        return False


def _follow_applied_earthworks(terrain: Any) -> list[str]:
    """If the user has applied a terrain's earthworks, make its pistes and lifts their own too.

    Return notes.
    """
    if not patches.was_applied(terrain):
        return []
    patches.remove(terrain)
    for built in terrain.children:
        if records.is_a(built, *members.ROUTE_KINDS):
            resort.keep_as_inlay(built, terrain if built.data.polygons else None)
    return [
        f"{terrain.name}'s earthworks were applied, so its pistes and lifts no longer follow their curves"
    ]
