"""Finding a ski hill's object, and reading and writing its certificate and its placement.

A hill is a mesh object with a record of the kind "hill". Its certificate, the figures that define its shape,
is in `object.ridgelift_hill`. Its origin is the edge of its take-off table, and its +X is downhill. Its
record holds "built", the certificate that it was last built from, "problem", why the last rebuild failed, and
"centre_line", the landing slope of a scan that it was fitted to.
"""

from dataclasses import asdict
from math import atan2
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError, about
from ....core.site.hill.certificate import Certificate
from ....core.site.hill.profile import Profile
from ....core.site.hill.reading import rounded
from ...scene import coordinates, lighting, records
from ..suspension import updates_suspended

NONE_CHOSEN = "Add a ski hill first"
_TILT_TOLERANCE, _SCALE_TOLERANCE = 1e-3, 2e-3


def in_scene(scene: Any) -> list[Any]:
    """Return all of the scene's hills."""
    return [target for target in scene.objects if records.is_a(target, "hill")]


def chosen(context: Any) -> Any:
    """Return the hill that the active object is or belongs to, or else the first visible one, or None."""
    objects = context.view_layer.objects
    active = objects.active
    while active and not records.is_a(active, "hill"):
        active = active.parent
    visible = (target for target in objects if records.is_a(target, "hill") and target.visible_get())
    return active or next(visible, None)


def required(context: Any) -> Any:
    """Return the chosen hill, or raise a `RidgeliftError` if there is none."""
    if not (hill := chosen(context)):
        raise RidgeliftError("the scene has no ski hill: add one first")
    return hill


def certificate_of(hill: Any) -> Certificate:
    """Return the figures in the hill's panel, which may contradict each other."""
    return rounded(Certificate.taken_from(hill.ridgelift_hill))


def keeps_scanned(hill: Any) -> bool:
    """Return whether the hill's landing slope is a scanned one, rather than its certificate's."""
    return hill.ridgelift_hill.keep_scanned and "centre_line" in records.read(hill)


def profile_of(hill: Any, certificate: Certificate | None = None) -> Profile:
    """Return the hill's centre line, from its own certificate unless another is given."""
    with about(hill.name):
        scanned = np.reshape(records.read(hill)["centre_line"], (-1, 2)) if keeps_scanned(hill) else None
        return Profile(certificate or certificate_of(hill), scanned)


def built_profile(hill: Any) -> Profile:
    """Return the hill's centre line, or the one that it was last built with if its figures are impossible."""
    try:
        return profile_of(hill)
    except RidgeliftError:
        if "built" not in records.read(hill):
            raise
        return profile_of(hill, Certificate(**records.read(hill)["built"].to_dict()))


def set_properties(hill: Any, certificate: Certificate | None = None, **properties: object) -> None:
    """Set the hill's certificate, or others of its properties, without rebuilding it."""
    figures = asdict(certificate) if certificate else {}
    with updates_suspended():
        for name, value in (figures | properties).items():
            setattr(hill.ridgelift_hill, name, value)


def placement(hill: Any, scene: Any) -> tuple[Floats, float]:
    """Return the hill's origin in world metres and its heading in radians. Refuse a tilted or scaled hill."""
    return upright_placement(hill, coordinates.in_metres(scene, hill.matrix_world))


def upright_placement(hill: Any, matrix: Floats) -> tuple[Floats, float]:
    """Return the origin and the heading in a hill's 4 by 4 matrix to metres.

    Refuse a tilted or scaled one.
    """
    if not is_upright(matrix):
        units = coordinates.units_per_metre(bpy.context.scene)
        advice = f"at this Unit Scale, it must be upright with a scale of {units:g}"
        raise RidgeliftError(f"{hill.name} is tilted or scaled: {advice}")
    return matrix[:3, 3], atan2(matrix[1, 0], matrix[0, 0])


def is_upright(matrix: Floats) -> bool:
    """Return whether a 4 by 4 matrix only moves things, and turns them about Z."""
    rotation = matrix[:3, :3]
    is_level = abs(rotation[2, 2] - 1) <= _TILT_TOLERANCE
    return bool(is_level and np.allclose(rotation @ rotation.T, np.eye(3), atol=_SCALE_TOLERANCE))


def move_to(hill: Any, scene: Any, origin: Any, heading: float) -> None:
    """Put the hill's origin at this point in world metres, with downhill `heading` radians from +X."""
    units = coordinates.units_per_metre(scene)
    rotation = Matrix.Rotation(heading, 3, "Z")
    hill.matrix_world = Matrix.LocRotScale(np.multiply(origin, units).tolist(), rotation, (units,) * 3)


def update_day_or_night(context: Any) -> None:
    """Light the scene for night if any of its hills has the Night look, or if the sun has set."""
    is_night = any(hill.ridgelift_hill.look == "NIGHT" for hill in in_scene(context.scene))
    is_night |= lighting.has_sun_set(context.scene)
    lighting.set_night(context, is_night)


def problem_of(hill: bpy.types.Object) -> str:
    """Return why the hill's last rebuild failed, or an empty string if it did not."""
    return records.read(hill).get("problem", "")
