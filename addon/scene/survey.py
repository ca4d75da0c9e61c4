"""The scene's one survey origin and coordinate system."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.arrays import Floats
from . import records


def crs_of(scene: bpy.types.Scene) -> str | None:
    return (records.read(scene)["crs"] or None) if records.is_a(scene, "survey") else None


def origin_of(scene: bpy.types.Scene) -> Floats | None:
    """The survey coordinates, in metres, of the world's origin."""
    return np.array(records.read(scene)["origin"]) if records.is_a(scene, "survey") else None


def adopt(scene: bpy.types.Scene, anchor: Sequence[float], crs: str | None) -> None:
    """Take a scan's anchor and system, where the scene has none yet."""
    origin = origin_of(scene)
    origin = np.array(anchor) if origin is None else origin
    records.write(scene, "survey", origin=origin.tolist(), crs=crs_of(scene) or crs or "")


def offset_of(scene: bpy.types.Scene, place: Sequence[float]) -> Floats:
    """Metres from the world's origin to a place in survey coordinates."""
    return np.subtract(place, records.read(scene)["origin"])


def units_per_metre(scene: bpy.types.Scene) -> float:
    return 1.0 if scene.unit_settings.system == "NONE" else 1 / scene.unit_settings.scale_length
