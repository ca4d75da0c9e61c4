"""From the world's coordinates to metres, and to the scene's survey."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.runtime.arrays import Floats
from . import records


def origin_of(scene: bpy.types.Scene) -> Floats | None:
    """The survey coordinates, in metres, of the world's origin."""
    return np.array(records.read(scene)["origin"]) if records.is_a(scene, "survey") else None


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
