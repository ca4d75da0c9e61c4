"""Curves that the user has drawn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import bpy
import numpy as np

from ...core.formats.settings import CleanSettings
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from . import attributes, coordinates, objects

Cleaning = TypeVar("Cleaning", bound=CleanSettings)


def lines_of(context: Any, curve: Any) -> list[Floats]:
    """Each spline's points, in the world and in metres. Its bevel and extrusion are left out."""
    curve.update_from_editmode()
    bare = bpy.data.objects.new("", curve.data.copy())
    data: Any = bare.data
    try:
        data.dimensions, data.bevel_mode, data.bevel_depth, data.extrude, data.offset = "3D", "ROUND", 0, 0, 0
        mesh = bare.to_mesh()
        if not mesh or not mesh.edges:
            raise RidgeliftError(f"{curve.name} has no line drawn in it")
        places = transform_points(
            coordinates.in_metres(context.scene, curve.matrix_world), attributes.read(mesh, "position")
        )
        tails, heads = attributes.read(mesh, ".edge_verts").T
        return np.split(places, np.setdiff1d(np.arange(1, len(places)), heads[heads == tails + 1]))
    finally:
        bpy.data.batch_remove([bare, data])


def cropped(context: Any, settings: Cleaning, name: str, origin: Sequence[float] | None) -> Cleaning:
    """Return the settings with the named curve, seen from above, as the crop. `origin` is the world's."""
    if not (curve := objects.named(context, name, "CURVE")):
        return settings
    if origin is None:
        raise RidgeliftError(f"{name} is nowhere on a map yet: import a scan first, thinned if it is large")
    context.view_layer.update()
    lines = [each[:, :2] + origin[:2] for each in lines_of(context, curve) if len(each) > 2]
    if not lines:
        raise RidgeliftError(f"{name} encloses nothing")
    return replace(settings, crop=";".join(",".join(map(str, each.ravel().tolist())) for each in lines))
