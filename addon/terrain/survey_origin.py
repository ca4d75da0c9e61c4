"""Choosing the scene's survey origin: the map position, in metres, that lies at the world's origin.

New scans are placed relative to it, so that neighbouring tiles line up. It is stored in the scene's record,
of the kind "survey", with the coordinate system. A record is Ridgelift's custom property on a data-block.
Each scan and terrain also has its own *georeference*: a coordinate system, and a matrix from its mesh to it.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...core.formats.settings import SAME_SITE_METRES, SurveyOrigin
from ...core.runtime.errors import RidgeliftError
from ..scene import coordinates, georeference, records
from . import terrains

# Fields of the scene's record.
_IS_UPGRADED = "objects_are_georeferenced"
_HEIGHT_UNIT = "height_unit"


def in_use(scene: bpy.types.Scene) -> SurveyOrigin | None:
    """Return the origin that puts a new scan in its true position beside those in the scene, if it has any.

    That is the scene's own, unless all of its georeferenced objects were appended from another site. A scene
    from an old version is first upgraded in place.
    """
    upgrade(scene)
    world = georeference.of_scene(scene)
    surveyed = {target: stored for target in scene.objects if (stored := georeference.stored(target))}
    if not surveyed:
        return None
    if records.is_a(scene, "survey") and any(
        stored.crs in (None, world.crs) and georeference.are_near(stored, world)
        for stored in surveyed.values()
    ):
        height_unit = records.read(scene).get(_HEIGHT_UNIT)
        return SurveyOrigin(tuple(world.matrix[:3, 3].tolist()), world.crs, height_unit)
    appended = next(iter(surveyed))
    of_appended = georeference.required(scene, appended)
    origin = of_appended.matrix[:3, 3] - coordinates.in_metres(scene, appended.matrix_world)[:3, 3]
    return SurveyOrigin(tuple(origin.tolist()), of_appended.crs)


def adopt(
    scene: bpy.types.Scene, anchor: Sequence[float], crs: str | None, height_unit: float | None = None
) -> None:
    """Store the scene's survey origin, before a scan with this anchor (its own survey position) is added.

    An origin that is in use is kept, and so is an unused one near the anchor. Otherwise the anchor is taken.
    `height_unit` is the number of metres in the unit of the file's heights.
    """
    origin = coordinates.survey_origin_of(scene)
    if current := in_use(scene):
        origin = np.array(current.origin)
        crs = current.crs or crs
        height_unit = current.height_unit or height_unit
    elif origin is None or np.linalg.norm(origin - anchor) > SAME_SITE_METRES:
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
    for target in scene.objects:
        is_local_mesh = target.type == "MESH" and not target.data.library and target.mode != "EDIT"
        # Only a scan or a terrain that stores no georeference gives None here.
        if is_local_mesh and not georeference.of(scene, target):
            # `after` composes the two, into a matrix from the mesh through the world to the map.
            georeference.write(target.data, world.after(terrains.matrix_as_built(target)))
            georeference.follow_applied_transform(target)
    records.read(scene)[_IS_UPGRADED] = True


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def upgrade_file(*_arguments: Any) -> None:
    """Upgrade each scene as its file opens, before anything can be appended to it."""
    for scene in bpy.data.scenes:
        with suppress(RidgeliftError):  # A record from a newer version is refused when it is used.
            upgrade(scene)
