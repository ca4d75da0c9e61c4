"""Fitting collision shapes to a limb's skin, and round a prop's mesh.

A shape is a core, grown all round by a radius. Its `half` is half the core's size, and its extent is half its
whole size. Axes are 3 x 3 matrices with X, Y and Z as columns, and a limb or a capsule runs along Y.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.transforms import Y, axes_along, norm, principal_axes
from ...runtime.arrays import Floats
from .shapes import CUBE_CORNERS, BodyShape

# Fitting to skin. Quantiles stand in for extremes, so that a stray strand of hair does not swell a head.
_BOUNDS_QUANTILES = 0.01, 0.99
_RADIUS_QUANTILE = 0.75  # the fraction of the skin that a round shape holds before it is grown
_COVERED_QUANTILE = 0.998  # and that any shape should hold afterwards
_MAX_GROWTH = 0.3  # of the shape's least extent
_MIN_THICKNESS = 0.04  # the least extent or radius, over the skin's length
_BOX_ROUNDINGS = np.array([0.25, 0.6, 0.9])  # the radii that are tried, over the box's least extent
_CAP_INSET = 0.75  # radii, from the end of the skin to a capsule's core
_MAX_CAP_INSET = 0.45  # of the skin's length
# Factors on a shape's error. Round shapes, and the limb's own axes, look tidier and so win near ties.
_BOX_PENALTIES = 2.4, 1.5, 1.3  # by rounding
_PRINCIPAL_AXES_PENALTY = 1.6
_UNCOVERED_WEIGHT = 2  # on the squared distance of the skin that sticks out furthest

# Fitting round a mesh
_MIN_PROP_THICKNESS = 0.005  # the least extent, over the diagonal of the bounds
_PROP_ROUNDING = 0.04  # the radius of its edges, over its greatest extent
_MIN_CAPSULE_CORE = 1e-3  # half its length, in radii
# The 98 points on the surface of a 5 x 5 x 5 grid. They bound the number of a hull's vertices.
_HULL_DIRECTIONS = np.array([point for point in product(range(-2, 3), repeat=3) if 2 in np.abs(point)])


def fit_to_skin(kind: str, skin: Floats, limb_axes: Floats, tolerance: float) -> BodyShape:
    """Return the shape of this kind that fits the skin points best. The kind "AUTO" tries them all.

    Skin may stick out of it by `tolerance`. `skin` is (points, 3), and the shape is in the same space. Both
    `limb_axes` and the skin's principal axes are tried.
    """
    candidates = []  # shapes, each with a factor on its error
    if kind in ("SPHERE", "AUTO"):
        candidates.append((_sphere(skin, limb_axes), 1.0))
    for axes, penalty in ((limb_axes, 1), (principal_axes(skin), _PRINCIPAL_AXES_PENALTY)):
        if kind in ("BOX", "AUTO"):
            for box, box_penalty in zip(_boxes(skin, axes), _BOX_PENALTIES, strict=True):
                candidates.append((box, box_penalty * penalty))
        if kind in ("CAPSULE", "AUTO"):
            candidates.append((_capsule(skin, axes), penalty))
    scored = []
    for shape, penalty in candidates:
        distances = shape.distances(skin)
        # A capsule that was asked for is a limb, and the skin beyond its core lies inside its neighbours.
        is_beyond_core = np.abs((skin - shape.centre) @ shape.axes[:, 1]) > shape.half[1]
        is_hidden = (kind == "CAPSULE") & is_beyond_core
        sticking_out = _quantile(np.where(is_hidden, 0, distances), _COVERED_QUANTILE)
        growth = float(np.clip(sticking_out - tolerance, 0, _MAX_GROWTH * shape.extent.min()))
        uncovered = max(distances[~is_hidden].max(initial=0) - growth - tolerance, 0)
        error = ((distances - growth) ** 2).mean() * penalty + _UNCOVERED_WEIGHT * uncovered**2
        scored.append((error, replace(shape, radii=(shape.radii[0] + growth, shape.radii[1] + growth))))
    _, best = min(scored, key=lambda pair: pair[0])
    return best


def _quantile(values: Floats, fractions: ArrayLike) -> Any:
    """Return the nearest-rank quantiles along the first axis. numpy's own is ten times slower here."""
    return np.sort(values, axis=0)[np.rint(np.multiply(fractions, len(values) - 1)).astype(int)]


def _bounds(skin: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Return the centre and the extent of a box with these axes that holds nearly all of the skin."""
    low, high = _quantile(skin @ axes, _BOUNDS_QUANTILES)
    return axes @ (low + high) / 2, np.maximum((high - low) / 2, _MIN_THICKNESS * norm(high - low))


def _boxes(skin: Floats, axes: Floats) -> list[BodyShape]:
    """Return the skin's bounding box with each of the roundings."""
    centre, extent = _bounds(skin, axes)
    radii = extent.min() * _BOX_ROUNDINGS
    return [BodyShape("BOX", centre, axes, extent - radius, (radius, radius)) for radius in radii]


def _sphere(skin: Floats, axes: Floats) -> BodyShape:
    """Return a sphere at the centre of the skin's bounds, which holds most of it."""
    centre, _ = _bounds(skin, axes)
    radius = float(_quantile(np.linalg.norm(skin - centre, axis=1), _RADIUS_QUANTILE))
    return BodyShape("SPHERE", centre, axes, np.zeros(3), (radius, radius))


def _capsule(skin: Floats, axes: Floats) -> BodyShape:
    """Return a tapered capsule roughly along Y. Each half of the skin gives one end and its radius."""
    lengthwise = axes[:, 1]
    crosswise = axes[:, ::2]
    along = skin @ lengthwise
    low, high = _quantile(along, _BOUNDS_QUANTILES)
    median = _quantile(along, 0.5)
    ends, radii = [], []
    for is_in_half, extreme, inward in ((along <= median, low, 1), (along >= median, high, -1)):
        points = skin[is_in_half]
        centre, _ = _bounds(points, axes)
        radius = float(_quantile(np.linalg.norm((points - centre) @ crosswise, axis=1), _RADIUS_QUANTILE))
        radius = max(radius, _MIN_THICKNESS * (high - low))
        inset = min(_CAP_INSET * radius, _MAX_CAP_INSET * (high - low))
        ends.append(centre + lengthwise * (extreme + inward * inset - centre @ lengthwise))
        radii.append(radius)
    core = ends[1] - ends[0]
    if not norm(core) < max(radii):  # The direction of a shorter core is mostly noise.
        axes = axes_along(core, axes[:, 2])
    return BodyShape("CAPSULE", (ends[0] + ends[1]) / 2, axes, Y * norm(core) / 2, (radii[0], radii[1]))


def fit_to_mesh(kind: str, vertices: Floats) -> BodyShape:
    """Return a prop's shape of this kind, which fills the mesh's bounds. Its edges are barely rounded."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    centre = (low + high) / 2
    extent = np.maximum((high - low) / 2, _MIN_PROP_THICKNESS * norm(high - low))
    if kind == "SPHERE":
        radius = float(extent.max())
        return BodyShape(kind, centre, np.eye(3), np.zeros(3), (radius, radius))
    if kind == "CAPSULE":
        shortest, middle, longest = np.argsort(extent, kind="stable")
        radius = float(extent[middle])
        axes = axes_along(np.eye(3)[longest], np.eye(3)[shortest])
        half_length = max(extent[longest] - radius, _MIN_CAPSULE_CORE * radius)
        return BodyShape(kind, centre, axes, Y * half_length, (radius, radius))
    radius = float(min(_PROP_ROUNDING * extent.max(), 0.5 * extent.min()))
    points = _outermost(vertices - centre, extent) if kind == "HULL" else np.empty((0, 3))
    return BodyShape(kind, centre, np.eye(3), extent - radius, (radius, radius), points)


def hull_around(points: Floats, padding: float) -> BodyShape:
    """Return a convex hull of the points. `padding` gives a sheet or a wire some thickness."""
    axes = principal_axes(points)
    padded = (points @ axes)[:, None] + padding * CUBE_CORNERS
    hull = fit_to_mesh("HULL", padded.reshape(-1, 3))
    return replace(hull, centre=axes @ hull.centre, axes=axes)


def _outermost(vertices: Floats, extent: Floats) -> Floats:
    """Return the furthest vertex in each of the hull directions, once the mesh is scaled to a cube."""
    directions = _HULL_DIRECTIONS / extent
    return vertices[np.unique([(vertices @ direction).argmax() for direction in directions])]
