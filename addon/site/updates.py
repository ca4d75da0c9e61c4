"""Bringing sites up to date with their sources. A site is a terrain, with what stands on it.

A site is out of date when its *stamp*, a digest of its sources, differs from the one that its terrain stores.
A *problem* is a source that had to be left out, such as a curve that leaves the terrain.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils import Matrix

from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ..runtime.jobs import Job
from ..scene import coordinates, lighting, records
from . import (
    buildings_details,
    buildings_register,
    frames,
    members,
    overlays,
    reading,
    replaced_pieces,
    site_records,
    sun,
    tidying,
    upgrade,
    writing,
)
from .hill import hills, seating
from .reading import Reading
from .suspension import updates_suspended


def update(context: Any, required: Any = None, is_asked: bool = True) -> list[str]:
    """Update every site in the scene whose sources have changed, and return notes for the user.

    If the object `required` has a problem, that is raised before its site changes. A site that was made by
    0.7, and has not been edited since, is updated only if this `is_asked` for and does not follow an edit.
    """
    with updates_suspended():
        notes = prepare(context)
        for stale in out_of_date(context, is_asked):
            site = Job(tasks.build_site, stale.sources).result()
            if required and (cause := (stale.problems | site.problems).get(required.name)):
                raise RidgeliftError(f"{required.name}: {cause}")
            writing.write(context, stale, site)
        finish(context)
    for problem in problems_in(context.scene) if required else ():  # Its site may have been up to date.
        if problem.startswith(f"{required.name}: "):
            raise RidgeliftError(problem)
    return notes


def prepare(context: Any) -> list[str]:
    """Follow deletions, duplicates and moves, so that the sites can be read. Return notes for the user."""
    context.view_layer.update()
    upgrade.upgrade(context)
    notes = tidying.tidy(context)
    context.view_layer.update()
    return notes


def out_of_date(context: Any, is_asked: bool) -> Iterator[Reading]:
    """Yield the reading of each site that needs an update."""
    for terrain, site_members in members.sites_in(context.scene).items():
        record = site_records.ensure(terrain)
        try:
            found = reading.read(context, terrain, site_members)
        except RidgeliftError as error:
            record.update({"problems": str(error), "stamp": ""})
            continue
        if found.stamp() != record.get("stamp") or (is_asked and "problems" not in record):
            yield found


def finish(context: Any) -> None:
    """Have the sun, the sky, the overlay and the facades follow, while that cannot start another update."""
    context.view_layer.update()
    sun.follow_terrain(context)
    lighting.refresh(context)
    overlays.follow(context)
    buildings_details.follow(context.scene)
    replaced_pieces.follow_stand_ins(context.scene)
    context.view_layer.update()
    tidying.remember_places(context.scene)


def problems_in(scene: Any) -> list[str]:
    """Return a message for each source that the last updates had to leave out."""
    stored = map(site_records.read, members.sites_in(scene))
    return [problem for record in stored for problem in record.get("problems", "").splitlines()]


def volumes_of(terrain: Any) -> dict[str, tuple[float, float]]:
    """Return the m³ of cut and of fill at the site's last update, by the name of each source."""
    return {row["name"]: (row["cut"], row["fill"]) for row in site_records.read(terrain).get("volumes", ())}


def transfer(context: Any, old: Any, new: Any) -> None:
    """Give one terrain's curves, hills, buildings and set-in meshes to another. The caller then updates."""
    buildings_register.transfer(old, new)
    context.view_layer.update()
    move = Matrix((frames.anchor_to_world(new) @ np.linalg.pinv(frames.anchor_to_world(old))).tolist())
    for member in members.sites_in(context.scene).get(old, ()):
        if member.parent == old:  # It keeps its place on the ground, wherever the new terrain lies.
            member.matrix_world = move @ member.matrix_world
        members.set_terrain(member, new)
        if records.is_a(member, "hill"):
            matrix = coordinates.in_metres(context.scene, member.matrix_world)
            hills.move_to(member, context.scene, matrix[:3, 3], np.arctan2(matrix[1, 0], matrix[0, 0]))
            seating.unsettle(member)
