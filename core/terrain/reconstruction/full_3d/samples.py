"""A scan as even samples with normals that all face the same side."""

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
from ....pointcloud.cleaning import is_outlier, owners_of
from ....runtime.arrays import Floats, Integers
from ....runtime.errors import RidgeliftError
from ....runtime.kernels import in_parallel, inline, kernel

_NEIGHBOURS, _LINKS = 14, 8
_NOISY, _ROUGH = 0.18, 0.09  # of a neighbourhood's width, as its thickness
_PACKING = 1.25  # the spacing of samples, over their radius


def tree_of(points: Floats) -> KDTree:
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def spacing_of(points: Floats) -> tuple[float, float]:
    """The median distance between points if they lay on a grid, and the area that they cover."""
    stride = len(points) // 100_000 + 1
    sample = points[np.random.default_rng(0).integers(0, stride, len(points)) == 0]
    reaches = tree_of(sample).query(sample[:: len(sample) // 5000 + 1], min(17, len(sample)), workers=-1)[0]
    areas = np.pi * reaches[:, -1] ** 2 / 16
    middle = float(np.median(areas))
    if not middle > 0:
        raise RidgeliftError("most of its points lie in the same few places, so they make no surface")
    return np.sqrt(middle / stride), float(np.minimum(areas, 20 * middle).mean()) * len(sample)


@dataclass(frozen=True)
class Samples:
    places: Floats
    normals: Floats
    spacings: Floats  # about each
    colours: Floats | None
    tree: KDTree

    @classmethod
    def of(cls, points: Floats, colours: Integers | None, spacing: float) -> Self:
        """Each is the mean of the points near it. They are spread wider while noise hides the surface."""
        for attempt in range(4):
            owners = owners_of(points, spacing * 1.5**attempt / _PACKING)
            owners = (np.cumsum(owners == np.arange(len(owners))) - 1)[owners]
            places = _means(points, owners)
            kept = np.flatnonzero(~is_outlier(places))
            places = places[kept]
            if len(places) < _NEIGHBOURS:
                raise RidgeliftError(f"a surface needs at least {_NEIGHBOURS} points that lie apart")
            tree = tree_of(places)
            distances, near = tree.query(places, _NEIGHBOURS, workers=-1)
            normals, thickness = np.empty_like(places), np.empty(len(places))
            in_parallel(_fit_planes, len(places), places, near, normals, thickness)
            if np.quantile(thickness, 0.3) < _NOISY or len(places) < 2000:
                break
        if np.quantile(thickness, 0.3) > _ROUGH:  # Noise has left them in layers, which are pressed into one.
            rises = ((places - sum(places[each] for each in near.T) / _NEIGHBOURS) * normals).sum(axis=1)
            places = places - 0.85 * rises[:, None] * normals
            tree = tree_of(places)
            in_parallel(_fit_planes, len(places), places, near, normals, thickness)
        smooth = np.empty_like(normals)
        in_parallel(_smooth, len(places), places, normals, thickness, near, smooth)
        _orient(places, smooth, near[:, 1 : _LINKS + 1])
        spacings = distances[:, -1] * np.sqrt(np.pi / _NEIGHBOURS)
        return cls(places, smooth, spacings, None if colours is None else _means(colours, owners)[kept], tree)

    @property
    def spacing(self) -> float:
        return float(np.median(self.spacings))

    def nearest(self, places: Floats) -> tuple[Floats, Integers]:
        """How many spacings each is from a sample, and which that is."""
        distances, nearest = self.tree.query(places, workers=-1)
        return distances / self.spacings[nearest], nearest


def _means(values: Floats | Integers, owners: Integers) -> Floats:
    return np.column_stack([np.bincount(owners, each) for each in values.T]) / np.bincount(owners)[:, None]


@kernel
def _fit_planes(
    start: int, stop: int, places: Floats, near: Integers, normals: Floats, thickness: Floats
) -> None:
    """The direction of least spread is the greatest eigenvector of the covariance's adjugate."""
    for index in range(start, stop):
        middle = x = y = z = (0.0, 0.0, 0.0)
        for other in near[index]:
            middle = add_scaled(middle, load_row(places, other), 1 / near.shape[1])
        for other in near[index]:
            offset = subtract(load_row(places, other), middle)
            x, y, z = (
                add_scaled(x, offset, offset[0]),
                add_scaled(y, offset, offset[1]),
                add_scaled(z, offset, offset[2]),
            )
        per_trace = 1 / (x[0] + y[1] + z[2] + 1e-300)
        x, y, z = scaled(x, per_trace), scaled(y, per_trace), scaled(z, per_trace)
        a, b, c = cross(y, z), cross(z, x), cross(x, y)
        normal = a if a[0] > max(b[1], c[2]) else b if b[1] > c[2] else c
        for _ in range(6):
            normal = scaled(normal, 1 / (length(normal) + 1e-100))
            normal = dot(a, normal), dot(b, normal), dot(c, normal)
        normal = scaled(normal, 1 / length(normal)) if length(normal) > 1e-100 else (0.0, 0.0, 1.0)
        store_row(normals, index, normal)
        thickness[index] = np.sqrt(abs(dot(normal, (dot(x, normal), dot(y, normal), dot(z, normal)))))


@kernel
def _smooth(
    start: int, stop: int, places: Floats, normals: Floats, thickness: Floats, near: Integers, smooth: Floats
) -> None:
    """A plane fitted across an edge is thick, so each leans on the thinnest one nearby that it lies in."""
    for index in range(start, stop):
        place, best = load_row(places, index), index
        least = 0.3 * thickness[index] ** 2
        per_reach = 1 / (length(subtract(load_row(places, near[index, -1]), place)) + 1e-30)
        for other in near[index]:
            off_plane = dot(subtract(load_row(places, other), place), load_row(normals, other)) * per_reach
            cost = thickness[other] ** 2 + off_plane**2
            if cost < least:
                best, least = other, cost
        lead = load_row(normals, best)
        total = scaled(lead, 0.5)
        for other in near[index, :7]:
            trust = min((thickness[best] + 1e-3) / (thickness[other] + 1e-3), 1.0) ** 2
            total = add(
                total, scaled(load_row(normals, other), trust * dot(lead, load_row(normals, other)) ** 31)
            )
        store_row(smooth, index, normalized(total))


def _orient(places: Floats, normals: Floats, near: Integers) -> None:
    """Along the spanning tree of the surest links (Hoppe 1992). Then each part faces up, or else out."""
    count, costs = len(places), np.empty(near.shape)
    in_parallel(_link_costs, count, places, normals, near, costs)
    tails = np.repeat(np.arange(count, dtype=np.int32), near.shape[1])
    forest = csgraph.minimum_spanning_tree(
        coo_array((costs.ravel(), (tails, near.ravel().astype(np.int32))), (count, count)).tocsr()
    ).tocoo()
    _, parts = csgraph.connected_components(forest, directed=False)
    roots = np.unique(parts, return_index=True)[1].astype(np.int32)
    ends = np.append(forest.row, np.full_like(roots, count)), np.append(forest.col, roots)
    tied = coo_array((np.ones(len(ends[0])), ends), (count + 1, count + 1)).tocsr()
    order, parents = csgraph.breadth_first_order(tied, count, directed=False)
    _pass_on(order, parents, places, normals)
    offsets = places - _means(places, parts)[parts]
    radii = np.sqrt(_means((offsets**2).sum(axis=1, keepdims=True), parts))[:, 0] + 1e-30
    facing = normals[:, 2] + 0.8 * (offsets * normals).sum(axis=1) / radii[parts]
    normals *= np.where(np.bincount(parts, facing) < 0, -1, 1)[parts, None]


@inline
def _agreement(places: Floats, normals: Floats, first: int, second: int) -> tuple[float, float]:
    """Of one normal with the other's mirror image (Xie 2003), which holds round an edge and across a thin
    wall. Also how steeply the link leaves the surface."""
    link, a, b = (
        normalized(subtract(load_row(places, second), load_row(places, first))),
        load_row(normals, first),
        load_row(normals, second),
    )
    return dot(a, b) - 2 * dot(a, link) * dot(b, link), abs(dot(a, link)) + abs(dot(b, link))


@kernel
def _link_costs(
    start: int, stop: int, places: Floats, normals: Floats, near: Integers, costs: Floats
) -> None:
    for index in range(start, stop):
        for link in range(near.shape[1]):
            agreement, steepness = _agreement(places, normals, index, near[index, link])
            costs[index, link] = 1.001 - abs(agreement) + 0.3 * steepness


@kernel
def _pass_on(order: Integers, parents: Integers, places: Floats, normals: Floats) -> None:
    for index in order[1:]:
        if parents[index] < len(places) and _agreement(places, normals, index, parents[index])[0] < 0:
            store_row(normals, index, scaled(load_row(normals, index), -1.0))
