"""A hill's object: its certificate, its place, and which hill is meant."""

from collections.abc import Iterator
from contextlib import contextmanager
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
from ...scene import coordinates, haze, lighting, records

NONE_CHOSEN = "Add a ski hill first"
is_filling = False  # While it is, changed values rebuild nothing.


def in_scene(scene: Any) -> list[Any]:
    return [each for each in scene.objects if records.is_a(each, "hill")]


def chosen(context: Any) -> Any:
    """The active hill, or the one that the active object belongs to, or else the first that is visible."""
    active = context.view_layer.objects.active
    while active and not records.is_a(active, "hill"):
        active = active.parent
    visible = (
        each for each in context.view_layer.objects if records.is_a(each, "hill") and each.visible_get()
    )
    return active or next(visible, None)


def required(context: Any) -> Any:
    if not (hill := chosen(context)):
        raise RidgeliftError("the scene has no ski hill: add one first")
    return hill


def certificate_of(hill: Any) -> Certificate:
    return rounded(Certificate.taken_from(hill.ridgelift_hill))


def keeps_scanned(hill: Any) -> bool:
    return hill.ridgelift_hill.keep_scanned and "centre_line" in records.read(hill)


def built_profile(hill: Any) -> Profile:
    """Of the last certificate that was possible."""
    try:
        return profile_of(hill)
    except RidgeliftError:
        if "built" not in records.read(hill):
            raise
        return profile_of(hill, Certificate(**records.read(hill)["built"].to_dict()))


def profile_of(hill: Any, certificate: Certificate | None = None) -> Profile:
    with about(hill.name):
        scanned = np.reshape(records.read(hill)["centre_line"], (-1, 2)) if keeps_scanned(hill) else None
        return Profile(certificate or certificate_of(hill), scanned)


@contextmanager
def filling() -> Iterator[None]:
    global is_filling
    was_filling, is_filling = is_filling, True
    try:
        yield
    finally:
        is_filling = was_filling


def fill(hill: Any, certificate: Certificate | None = None, **more: object) -> None:
    with filling():
        for name, value in ((asdict(certificate) if certificate else {}) | more).items():
            setattr(hill.ridgelift_hill, name, value)


def stance(hill: Any, scene: Any) -> tuple[Floats, float]:
    """Its table's edge in the world, in metres, and its heading."""
    matrix = np.array(hill.matrix_world) / coordinates.units_per_metre(scene)
    if abs(matrix[2, 2] - 1) > 1e-3 or not np.allclose(
        matrix[:3, :3] @ matrix[:3, :3].T, np.eye(3), atol=2e-3
    ):
        needed = (
            f"at this Unit Scale, it must be upright with a scale of {coordinates.units_per_metre(scene):g}"
        )
        raise RidgeliftError(f"{hill.name} is tilted or scaled: {needed}")
    return matrix[:3, 3], atan2(matrix[1, 0], matrix[0, 0])


def place(hill: Any, scene: Any, origin: Any, heading: float) -> None:
    units = coordinates.units_per_metre(scene)
    turn = Matrix.Rotation(heading, 3, "Z")
    hill.matrix_world = Matrix.LocRotScale(np.multiply(origin, units).tolist(), turn, (units,) * 3)


def light_the_scene(context: Any) -> None:
    """It is night while any hill's look is."""
    is_night = any(each.ridgelift_hill.look == "NIGHT" for each in in_scene(context.scene))
    lighting.set_night(context, is_night)
    haze.set_night(context.scene, is_night)


def problem_of(hill: bpy.types.Object) -> str:
    return records.read(hill).get("problem", "")
