"""The scene's one survey origin and coordinate system."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.arrays import Floats
from . import records

FAR = 100_000  # metres


def _is_in_use(scene: bpy.types.Scene) -> bool:
    surveyed = (records.is_a(each, kind) for each in scene.objects for kind in ("scan", "terrain"))
    return records.is_a(scene, "survey") and any(surveyed)


def crs_to_read_in(scene: bpy.types.Scene) -> str | None:
    return (records.read(scene)["crs"] or None) if _is_in_use(scene) else None


def origin_of(scene: bpy.types.Scene) -> Floats | None:
    """The survey coordinates, in metres, of the world's origin."""
    return np.array(records.read(scene)["origin"]) if records.is_a(scene, "survey") else None


def adopt(scene: bpy.types.Scene, anchor: Sequence[float], crs: str | None) -> None:
    """Take a scan's anchor and system, unless the scene's own are in use or belong to the same site."""
    origin = origin_of(scene)
    if origin is None or (not _is_in_use(scene) and np.linalg.norm(origin - anchor) > FAR):
        origin = np.array(anchor)
    records.write(scene, "survey", origin=origin.tolist(), crs=crs_to_read_in(scene) or crs or "")


def offset_of(scene: bpy.types.Scene, place: Sequence[float]) -> Floats:
    """Metres from the world's origin to a place in survey coordinates."""
    return np.subtract(place, records.read(scene)["origin"])


def in_metres(scene: bpy.types.Scene, matrices: Any) -> Floats:
    """World matrices, changed to give metres."""
    return np.array(matrices) / ([[units_per_metre(scene)]] * 3 + [[1]])


def to_survey(scene: bpy.types.Scene, matrix: Any) -> Floats:
    """A world matrix, changed to give survey coordinates."""
    found, origin = in_metres(scene, matrix), origin_of(scene)
    found[:3, 3] += 0 if origin is None else origin
    return found


def frame_at(scene: bpy.types.Scene, place: Any) -> Any:
    """The matrix of an object that counts in metres, upright at this place in metres."""
    return Matrix.Scale(units_per_metre(scene), 4) @ Matrix.Translation(place)


def units_per_metre(scene: bpy.types.Scene) -> float:
    return 1.0 if scene.unit_settings.system == "NONE" else 1 / scene.unit_settings.scale_length
