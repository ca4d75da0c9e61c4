"""Resampling a scan into evenly spaced points, with normals that all face the same side of the surface.

The scan is thinned by Poisson-disk sampling. Each point's owner is the kept point whose disk covers it, and a
sample is the mean of one owner's points. A link is an edge from a sample to one of its nearest neighbours.
Kernels work on the samples from `start` to `stop`, and `neighbours` is (samples, k) indices, nearest first.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ....geometry.vectors import (
    add,
    add_scaled,
    cross,
    dot,
    length,
    load_row,
    normalized,
    scaled,
    store_row,
    subtract,
)
from ....pointcloud.cleaning import is_outlier, poisson_disk_owners
from ....runtime.arrays import Floats, Integers
from ....runtime.errors import RidgeliftError
from ....runtime.kernels import in_parallel, inline, kernel

# Measuring a scan's spacing.
_SPACING_POINTS = 100_000  # at most, in the tree
_SPACING_QUERIES = 5000
_SPACING_NEIGHBOURS = 16
_MAX_AREA_RATIO = 20  # times the median, that one point may count for

# Sampling. A neighbourhood's thickness is its standard deviation along the normal, over its RMS radius.
_PACKING = 1.25  # the spacing of Poisson-disk samples, over their radius
_THICKNESS_QUANTILE = 0.3  # Edges are always thick, so a scan is judged by its flatter parts.
_NOISY_THICKNESS = 0.18  # Thicker than this, noise hides the surface.
_LAYERED_THICKNESS = 0.09  # Thicker than this, the samples lie in layers.
_MAX_ATTEMPTS = 4
_SPACING_GROWTH = 1.5  # from one attempt to the next
_MIN_SAMPLES = 2000  # Fewer are not spread any wider.
_FLATTENING = 0.85  # the fraction of the way that a layered sample moves to its plane

# Estimating normals.
_NEIGHBOURS = 14  # in a plane fit
_POWER_ITERATIONS = 6
_OWN_PLANE_COST = 0.3  # a factor, which favours a sample's own plane
_SMOOTHING_NEIGHBOURS = 7
_ALIGNMENT_EXPONENT = 31  # odd, so that it also flips a normal that faces the other way
_MIN_THICKNESS = 1e-3

# Orienting them.
_LINKS = 8  # neighbours that a normal's orientation can pass to
_BASE_LINK_COST = 1.001  # over 1, because a sparse graph has no links of cost 0
_STEEP_LINK_COST = 0.3
_OUTWARD_WEIGHT = 0.8  # against facing up


def _tree_of(points: Floats) -> KDTree:
    """Return a k-d tree of the points, with the options that build it fastest."""
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def spacing_of(points: Floats) -> tuple[float, float]:
    """Return the points' median spacing, as if they lay on a square grid, and the area that they cover."""
    stride = len(points) // _SPACING_POINTS + 1
    sample = points[np.random.default_rng(0).integers(0, stride, len(points)) == 0]
    queries = sample[:: len(sample) // _SPACING_QUERIES + 1]
    distances, _ = _tree_of(sample).query(queries, min(_SPACING_NEIGHBOURS + 1, len(sample)), workers=-1)
    areas = np.pi * distances[:, -1] ** 2 / _SPACING_NEIGHBOURS
    median_area = float(np.median(areas))
    if not median_area > 0:
        raise RidgeliftError("most of its points lie in the same few places, so they make no surface")
    mean_area = float(np.minimum(areas, _MAX_AREA_RATIO * median_area).mean())
    return np.sqrt(median_area / stride), mean_area * len(sample)


@dataclass(frozen=True)
class Samples:
    """Oriented points on a surface."""

    positions: Floats  # (n, 3) metres
    normals: Floats  # (n, 3), of unit length
    spacings: Floats  # metres between the samples near each
    colors: Floats | None  # (n, 3) sRGB, from 0 to 255
    tree: KDTree  # of the positions

    @classmethod
    def of(cls, points: Floats, colors: Integers | None, spacing: float) -> Self:
        """Return samples about `spacing` apart, each the mean of the points near it.

        The spacing is widened for as long as noise hides the surface.
        """
        for attempt in range(_MAX_ATTEMPTS):
            owners = poisson_disk_owners(points, spacing * _SPACING_GROWTH**attempt / _PACKING)
            # Number the owners from 0, with no gaps.
            owners = (np.cumsum(owners == np.arange(len(owners))) - 1)[owners]
            positions = _means(points, owners)
            kept = np.flatnonzero(~is_outlier(positions))
            positions = positions[kept]
            if len(positions) < _NEIGHBOURS:
                raise RidgeliftError(f"a surface needs at least {_NEIGHBOURS} points that lie apart")
            tree = _tree_of(positions)
            distances, neighbours = tree.query(positions, _NEIGHBOURS, workers=-1)
            normals = np.empty_like(positions)
            thickness = np.empty(len(positions))
            in_parallel(_fit_planes, len(positions), positions, neighbours, normals, thickness)
            typical_thickness = np.quantile(thickness, _THICKNESS_QUANTILE)
            if typical_thickness < _NOISY_THICKNESS or len(positions) < _MIN_SAMPLES:
                break
        if typical_thickness > _LAYERED_THICKNESS:  # Flatten the layers into one.
            centroids = sum(positions[column] for column in neighbours.T) / _NEIGHBOURS
            heights = ((positions - centroids) * normals).sum(axis=1)
            positions = positions - _FLATTENING * heights[:, None] * normals
            tree = _tree_of(positions)
            in_parallel(_fit_planes, len(positions), positions, neighbours, normals, thickness)
        smooth = np.empty_like(normals)
        in_parallel(_smooth_normals, len(positions), positions, normals, thickness, neighbours, smooth)
        _orient(positions, smooth, neighbours[:, 1 : _LINKS + 1])
        spacings = distances[:, -1] * np.sqrt(np.pi / _NEIGHBOURS)
        return cls(
            positions, smooth, spacings, None if colors is None else _means(colors, owners)[kept], tree
        )

    @property
    def spacing(self) -> float:
        """The median distance between samples, in metres."""
        return float(np.median(self.spacings))

    def nearest(self, positions: Floats) -> tuple[Floats, Integers]:
        """Return each position's distance to the nearest sample, in local spacings, and its index."""
        distances, nearest = self.tree.query(positions, workers=-1)
        return distances / self.spacings[nearest], nearest


def _means(values: Floats | Integers, owners: Integers) -> Floats:
    """Return the mean of the rows of `values` that each owner has."""
    return (
        np.column_stack([np.bincount(owners, column) for column in values.T]) / np.bincount(owners)[:, None]
    )


@kernel
def _fit_planes(
    start: int, stop: int, positions: Floats, neighbours: Integers, normals: Floats, thickness: Floats
) -> None:
    """Fill in the normal and the thickness of each neighbourhood, by principal component analysis.

    The direction of least variance is the dominant eigenvector of the covariance's adjugate, which power
    iteration finds. x, y and z are the rows of the covariance, and a, b and c those of its adjugate.
    """
    for index in range(start, stop):
        centroid = x = y = z = (0.0, 0.0, 0.0)
        for other in neighbours[index]:
            centroid = add_scaled(centroid, load_row(positions, other), 1 / neighbours.shape[1])
        for other in neighbours[index]:
            offset = subtract(load_row(positions, other), centroid)
            x = add_scaled(x, offset, offset[0])
            y = add_scaled(y, offset, offset[1])
            z = add_scaled(z, offset, offset[2])
        inverse_trace = 1 / (x[0] + y[1] + z[2] + 1e-300)
        x, y, z = scaled(x, inverse_trace), scaled(y, inverse_trace), scaled(z, inverse_trace)
        a, b, c = cross(y, z), cross(z, x), cross(x, y)
        normal = a if a[0] > max(b[1], c[2]) else b if b[1] > c[2] else c
        for _ in range(_POWER_ITERATIONS):
            normal = scaled(normal, 1 / (length(normal) + 1e-100))
            normal = dot(a, normal), dot(b, normal), dot(c, normal)
        normal = scaled(normal, 1 / length(normal)) if length(normal) > 1e-100 else (0.0, 0.0, 1.0)
        store_row(normals, index, normal)
        thickness[index] = np.sqrt(abs(dot(normal, (dot(x, normal), dot(y, normal), dot(z, normal)))))


@kernel
def _smooth_normals(
    start: int,
    stop: int,
    positions: Floats,
    normals: Floats,
    thickness: Floats,
    neighbours: Integers,
    smooth: Floats,
) -> None:
    """Fill in normals that are smoothed without rounding the edges.

    A plane that is fitted across an edge is thick. So each sample takes the thinnest plane nearby that it
    lies in, and averages the normals that agree with it.
    """
    for index in range(start, stop):
        position = load_row(positions, index)
        best = index
        min_cost = _OWN_PLANE_COST * thickness[index] ** 2
        inverse_radius = 1 / (length(subtract(load_row(positions, neighbours[index, -1]), position)) + 1e-30)
        for other in neighbours[index]:
            off_plane = (
                dot(subtract(load_row(positions, other), position), load_row(normals, other)) * inverse_radius
            )
            cost = thickness[other] ** 2 + off_plane**2
            if cost < min_cost:
                best, min_cost = other, cost
        best_normal = load_row(normals, best)
        total = scaled(best_normal, 0.5)
        for other in neighbours[index, :_SMOOTHING_NEIGHBOURS]:
            weight = min((thickness[best] + _MIN_THICKNESS) / (thickness[other] + _MIN_THICKNESS), 1.0) ** 2
            total = add(
                total,
                scaled(
                    load_row(normals, other),
                    weight * dot(best_normal, load_row(normals, other)) ** _ALIGNMENT_EXPONENT,
                ),
            )
        store_row(smooth, index, normalized(total))


def _orient(positions: Floats, normals: Floats, neighbours: Integers) -> None:
    """Flip normals in place until they agree, along a minimum spanning tree of neighbours (Hoppe 1992).

    Each connected component is then made to face up, or else outwards.
    """
    count = len(positions)
    costs = np.empty(neighbours.shape)
    in_parallel(_link_costs, count, positions, normals, neighbours, costs)
    tails = np.repeat(np.arange(count, dtype=np.int32), neighbours.shape[1])
    forest = csgraph.minimum_spanning_tree(
        coo_array((costs.ravel(), (tails, neighbours.ravel().astype(np.int32))), (count, count)).tocsr()
    ).tocoo()
    _, components = csgraph.connected_components(forest, directed=False)
    roots = np.unique(components, return_index=True)[1].astype(np.int32)
    # One extra node is the parent of every root, so that one search visits the whole forest.
    ends = np.append(forest.row, np.full_like(roots, count)), np.append(forest.col, roots)
    rooted = coo_array((np.ones(len(ends[0])), ends), (count + 1, count + 1)).tocsr()
    order, parents = csgraph.breadth_first_order(rooted, count, directed=False)
    _propagate_orientation(order, parents, positions, normals)
    offsets = positions - _means(positions, components)[components]
    radii = np.sqrt(_means((offsets**2).sum(axis=1, keepdims=True), components))[:, 0] + 1e-30
    facing = normals[:, 2] + _OUTWARD_WEIGHT * (offsets * normals).sum(axis=1) / radii[components]
    normals *= np.where(np.bincount(components, facing) < 0, -1, 1)[components, None]


@inline
def _agreement(positions: Floats, normals: Floats, first: int, second: int) -> tuple[float, float]:
    """Return how well two samples' normals agree, from -1 to 1, and how steep the link between them is.

    One normal is mirrored along the link first (Xie 2003), which holds round an edge and across a thin wall.
    """
    link = normalized(subtract(load_row(positions, second), load_row(positions, first)))
    a = load_row(normals, first)
    b = load_row(normals, second)
    return dot(a, b) - 2 * dot(a, link) * dot(b, link), abs(dot(a, link)) + abs(dot(b, link))


@kernel
def _link_costs(
    start: int, stop: int, positions: Floats, normals: Floats, neighbours: Integers, costs: Floats
) -> None:
    """Fill in each link's cost, which is least where it lies in the surface and the normals are parallel."""
    for index in range(start, stop):
        for link in range(neighbours.shape[1]):
            agreement, steepness = _agreement(positions, normals, index, neighbours[index, link])
            costs[index, link] = _BASE_LINK_COST - abs(agreement) + _STEEP_LINK_COST * steepness


@kernel
def _propagate_orientation(order: Integers, parents: Integers, positions: Floats, normals: Floats) -> None:
    """Flip in place each normal that disagrees with its parent's, in an `order` that has parents first.

    `order` begins with an extra node past the last sample, which is the parent of every tree's root.
    """
    for index in order[1:]:
        if parents[index] < len(positions) and _agreement(positions, normals, index, parents[index])[0] < 0:
            store_row(normals, index, scaled(load_row(normals, index), -1.0))
