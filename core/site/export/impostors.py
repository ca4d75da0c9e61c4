"""Impostors: the few triangles that stand in for a plant when it is far away."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ...formats.models import Surface
from ...geometry.mesh import vertex_normals
from ...geometry.point_cloud import bounds_of
from ...runtime.arrays import Integers
from .level import Prop

_ERROR = 0.04  # of the plant's height, which decides from how far the impostor is drawn
_MIN_FACES = 100  # of a model that is worth one
_RING = np.linspace(0, 2 * np.pi, 5, endpoint=False)
# An impostor is the convex hull of the model's furthest vertices in these directions, when scaled to a cube.
_DIRECTIONS = np.array([(0, 0, 1), *((np.cos(a), np.sin(a), z) for z in (-0.4, 0.5) for a in _RING + z)])
_COLOR_BLUR = 0.3  # of the model's height, over which its colours are averaged


def with_impostor(prop: Prop) -> tuple[Sequence[Surface], tuple[float, Integers] | None]:
    """Return a prop's surfaces with an impostor's vertices added, and its error in metres and its faces.

    Only a plant of one surface with vertex colours gets one, unless it is simple or flat.
    """
    surface, *others = prop.surfaces
    vertices, colors = surface.vertices, surface.colors
    if (
        others
        or not prop.group
        or colors is None
        or surface.normals is None
        or len(surface.faces) < _MIN_FACES
    ):
        return prop.surfaces, None
    low, high = bounds_of(vertices)
    in_cube = (vertices - low) / np.maximum(high - low, 1e-9)
    furthest = np.unique((in_cube @ _DIRECTIONS.T).argmax(axis=0))
    try:
        hull = ConvexHull(in_cube[furthest])
    except QhullError:
        return prop.surfaces, None
    a, b, c = hull.points[hull.simplices.T]
    is_inward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) < 0
    faces = np.where(is_inward[:, None], hull.simplices[:, ::-1], hull.simplices)

    a, b, c = vertices[surface.faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    rises = in_cube[furthest, 2, None] - in_cube[surface.faces, 2].mean(axis=1)
    weights = areas * np.exp(-((rises / _COLOR_BLUR) ** 2)) + 1e-30
    mean_colors = weights @ colors[surface.faces].mean(axis=1) / weights.sum(axis=1, keepdims=True)

    extended = replace(
        surface.subset(np.append(np.arange(len(vertices)), furthest), surface.faces),
        normals=np.vstack([surface.normals, vertex_normals(vertices[furthest], faces)]),
        colors=np.vstack([colors, mean_colors]),
    )
    height = float((high[2] - low[2]) * np.linalg.norm(prop.matrices[:, :3, 2], axis=1).mean())
    return [extended], (_ERROR * height, faces + len(vertices))
