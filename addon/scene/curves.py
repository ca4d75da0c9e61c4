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
from ..runtime.transaction import Transaction
from . import attributes, coordinates, objects

SettingsWithCrop = TypeVar("SettingsWithCrop", bound=CleanSettings)

_SPLINE_PROPERTIES = "type", "resolution_u", "order_u", "use_cyclic_u", "use_endpoint_u", "use_bezier_u"
_MAX_SAMPLED = 1000
# Tessellating adds and removes data-blocks, which makes Blender rebuild its dependency graph. So it is
# cached.
_sampled: dict[tuple[object, ...], list[Floats]] = {}


def lines_of(context: Any, curve: Any) -> list[Floats]:
    """Return each spline of a curve object as (points, 3) in world metres, without bevel, offset or fill."""
    return splines_of(curve, coordinates.in_metres(context.scene, curve.matrix_world))


def splines_of(curve: Any, matrix: Floats) -> list[Floats]:
    """Return each spline as (points, 3), transformed from the object's local space by a 4 by 4 matrix."""
    curve.update_from_editmode()
    shape = shape_of(curve.data)
    if shape not in _sampled:
        if len(_sampled) > _MAX_SAMPLED:
            _sampled.clear()
        _sampled[shape] = _sample(curve)
    return [transform_points(matrix, line) for line in _sampled[shape]]


def control_points_of(curve: Any, matrix: Floats) -> list[Floats]:
    """Return the points that the user has placed on each spline, transformed by a 4 by 4 matrix."""
    curve.update_from_editmode()
    splines = [[point.co[:3] for point in each.bezier_points or each.points] for each in curve.data.splines]
    lines = [transform_points(matrix, np.array(points)) for points in splines if len(points) > 1]
    if not lines:
        raise RidgeliftError(f"{curve.name} has no line drawn in it")
    return lines


def shape_of(data: Any) -> tuple[object, ...]:
    """Return all the values of a curve's data that its splines' shapes depend on."""
    return tuple(
        (
            *(getattr(spline, name) for name in _SPLINE_PROPERTIES),
            *(point.co[:] for point in spline.points),
            *((point.handle_left[:], point.co[:], point.handle_right[:]) for point in spline.bezier_points),
        )
        for spline in data.splines
    )


def _sample(curve: Any) -> list[Floats]:
    """Return each spline's points in local space, from a bare copy of the curve that Blender tessellates."""
    with Transaction() as temporary:
        data = temporary.track_new(curve.data.copy())
        copy = temporary.track_new(bpy.data.objects.new("", data))
        data.dimensions = "3D"
        data.bevel_mode = "ROUND"
        data.bevel_depth = data.extrude = data.offset = 0
        mesh = copy.to_mesh()
        if not mesh or not mesh.edges:
            raise RidgeliftError(f"{curve.name} has no line drawn in it")
        points = attributes.read(mesh, "position")
        # A new spline starts at each vertex that no edge joins to the one before it.
        tails, heads = attributes.read(mesh, ".edge_verts").T
        starts = np.setdiff1d(np.arange(1, len(points)), heads[heads == tails + 1])
        # A cyclic one has an edge back to its first vertex, which is then repeated.
        backwards = {*tails[heads < tails].tolist(), *heads[heads > tails + 1].tolist()}
        splines = np.split(np.arange(len(points)), starts)
        return [points[[*spline, spline[0]] if spline[-1] in backwards else spline] for spline in splines]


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
