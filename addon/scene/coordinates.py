"""Converting between Blender's world units, metres and survey coordinates.

Survey coordinates are a map's eastings, northings and heights, in metres. They are too large for Blender's
single precision, so a scene with scans stores its *survey origin*: the survey position of the world's origin.
That is kept in the scene's record, a custom property, whose kind is then "survey".
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.runtime.arrays import Floats
from . import records


def units_per_metre(scene: bpy.types.Scene) -> float:
    """Return how many of the scene's units make a metre, by its Unit Scale."""
    return 1.0 if scene.unit_settings.system == "NONE" else 1 / scene.unit_settings.scale_length


def in_metres(scene: bpy.types.Scene, matrices: Any) -> Floats:
    """Return one or several 4 by 4 world matrices, scaled so that they give metres."""
    row_divisors = [[units_per_metre(scene)]] * 3 + [[1]]
    return np.array(matrices) / row_divisors


def frame_at(scene: bpy.types.Scene, position: Any) -> Any:
    """Return the world matrix of an unrotated object whose mesh is in metres, at a position in metres."""
    return Matrix.Scale(units_per_metre(scene), 4) @ Matrix.Translation(position)


def survey_origin_of(scene: bpy.types.Scene) -> Floats | None:
    """Return the scene's survey origin, or None if it has none."""
    return np.array(records.read(scene)["origin"]) if records.is_a(scene, "survey") else None


def offset_of(scene: bpy.types.Scene, survey_position: Sequence[float]) -> Floats:
    """Return the metres from the world's origin to a survey position. The scene must have a survey origin."""
    return np.subtract(survey_position, records.read(scene)["origin"])


def to_survey(scene: bpy.types.Scene, matrix: Any) -> Floats:
    """Return a world matrix, changed to give survey coordinates, or just metres if there is no origin."""
    origin = survey_origin_of(scene)
    survey_matrix = in_metres(scene, matrix)
    survey_matrix[:3, 3] += 0 if origin is None else origin
    return survey_matrix
