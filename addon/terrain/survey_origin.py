"""Choosing the scene's survey origin, about which newly read scans are placed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...core.formats.settings import SAME_SITE, SurveyOrigin
from ...core.runtime.errors import RidgeliftError
from ..scene import coordinates, georeference, records
from . import terrains

_IS_UPGRADED = "objects_are_georeferenced"
_HEIGHT_UNIT = "height_unit"


def in_use(scene: bpy.types.Scene) -> SurveyOrigin | None:
    """Return the origin that puts a new scan in its true place beside those in the scene, if it has any."""
    upgrade(scene)
    world = georeference.of_scene(scene)
    surveyed = {each: own for each in scene.objects if (own := georeference.stored(each))}
    if not surveyed:
        return None
    belonging = (
        own.crs in (None, world.crs) and georeference.are_near(own, world) for own in surveyed.values()
    )
    if records.is_a(scene, "survey") and any(belonging):
        return SurveyOrigin(
            tuple(world.matrix[:3, 3].tolist()), world.crs, records.read(scene).get(_HEIGHT_UNIT)
        )
    appended = next(iter(surveyed))
    own = georeference.required(scene, appended)
    origin = own.matrix[:3, 3] - coordinates.in_metres(scene, appended.matrix_world)[:3, 3]
    return SurveyOrigin(tuple(origin.tolist()), own.crs)


def adopt(
    scene: bpy.types.Scene, anchor: Sequence[float], crs: str | None, height_unit: float | None = None
) -> None:
    """Take a scan's anchor and system, unless the scene's own are in use or belong to the same site."""
    origin = coordinates.origin_of(scene)
    if current := in_use(scene):
        origin = np.array(current.origin)
        crs = current.crs or crs
        height_unit = current.height_unit or height_unit
    elif origin is None or np.linalg.norm(origin - anchor) > SAME_SITE:
        origin = np.array(anchor)
    records.write(scene, "survey", origin=origin.tolist(), crs=crs or "", **{_IS_UPGRADED: True})
    if height_unit:
        records.read(scene)[_HEIGHT_UNIT] = height_unit


def upgrade(scene: bpy.types.Scene) -> None:
    """Give their own georeference to the scans and terrains of a scene from 0.7, which shared the scene's."""
    if scene.library or not records.is_a(scene, "survey") or _IS_UPGRADED in records.read(scene):
        return
    for layer in scene.view_layers:
        layer.update()
    world = georeference.of_scene(scene)
    for each in scene.objects:
        is_local_mesh = each.type == "MESH" and not each.data.library and each.mode != "EDIT"
        if is_local_mesh and not georeference.of(scene, each):
            georeference.write(each.data, world.after(terrains.as_built(each)))
            georeference.follow_applied_transform(each)
    records.read(scene)[_IS_UPGRADED] = True


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def upgrade_file(*_arguments: Any) -> None:
    """Upgrade each scene as its file opens, before anything can be appended to it."""
    for scene in bpy.data.scenes:
        with suppress(RidgeliftError):  # A record from a newer version is refused when it is used.
            upgrade(scene)
