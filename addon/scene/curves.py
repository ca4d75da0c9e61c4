"""Reading the curves that the user has drawn, as polylines."""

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

SettingsWithCrop = TypeVar("SettingsWithCrop", bound=CleanSettings)


def lines_of(context: Any, curve: Any) -> list[Floats]:
    """Return each spline of a curve object as (points, 3) in world metres, without bevel, offset or fill."""
    curve.update_from_editmode()
    copy = bpy.data.objects.new("", curve.data.copy())
    data: Any = copy.data
    try:
        data.dimensions = "3D"
        data.bevel_mode = "ROUND"
        data.bevel_depth = data.extrude = data.offset = 0
        mesh = copy.to_mesh()
        if not mesh or not mesh.edges:
            raise RidgeliftError(f"{curve.name} has no line drawn in it")
        to_world = coordinates.in_metres(context.scene, curve.matrix_world)
        points = transform_points(to_world, attributes.read(mesh, "position"))
        # A new spline starts at each vertex that no edge joins to the one before it.
        tails, heads = attributes.read(mesh, ".edge_verts").T
        starts = np.setdiff1d(np.arange(1, len(points)), heads[heads == tails + 1])
        return np.split(points, starts)
    finally:
        bpy.data.batch_remove([copy, data])


def with_crop(
    context: Any, settings: SettingsWithCrop, curve_name: str, origin: Sequence[float] | None
) -> SettingsWithCrop:
    """Return the settings with their crop set to a curve's outline from above, if a curve is named.

    `origin` is the easting, northing and height of the world's origin, in metres. The crop is text in those
    map coordinates: "x,y,x,y,..." for each polygon, with ";" between polygons.
    """
    if not (curve := objects.named(context, curve_name, "CURVE")):
        return settings
    if origin is None:
        raise RidgeliftError(
            f"{curve_name} is nowhere on a map yet: import a scan first, thinned if it is large"
        )
    context.view_layer.update()
    polygons = [line[:, :2] + origin[:2] for line in lines_of(context, curve) if len(line) > 2]
    if not polygons:
        raise RidgeliftError(f"{curve_name} encloses nothing")
    crop = ";".join(",".join(map(str, polygon.ravel().tolist())) for polygon in polygons)
    return replace(settings, crop=crop)
