"""The arrays that the kernels work on. Places are in the world, in metres."""

from typing import NamedTuple

import numpy as np

from ...geometry.vectors import ZERO, Vector, add_scaled, load_row, store_row
from ...runtime.arrays import Floats, Integers, Record, Records, record_dtype
from ...runtime.kernels import inline


def _indices(count: int) -> np.dtype[np.void]:
    return np.dtype((np.uint32, count))


NODE = record_dtype(
    mass=float,
    heft=float,  # Its say in the piece's rigid motion, which pins have most of.
    drag=float,
    top=float,  # how far it is up the body's own Z axis, times how firmly that is righted
    flow=3,
    wet=float,
)
# What the inner loop reads of a cell. Its three edges are each summed over the four that are parallel.
CELL = record_dtype(
    corners=_indices(8),
    metric=(3, 3),  # the inverse of the rest edges' dot products
    per_volume=float,
    spread=(3, 3),  # the corners' inverse masses, times their signs along two axes
    shear_give=float,
    bulk_give=float,
    hourglass=4,  # the give of the modes xy, xz, yz and xyz
)
# The rest of it. `inward` takes an offset from the centre to lattice coordinates.
FORM = record_dtype(origin=3, piece=int, rest=(3, 3), volume=float, pulse=float, centre=3, inward=(3, 3))
PROBE = record_dtype(
    nodes=_indices(4),
    weights=4,
    home=3,  # in lattice coordinates
    facing=3,  # its normal, in those
    is_sided=int,
    is_held=int,
    area=float,
    friction=float,
    radius=float,
    place=3,
    velocity=3,
    normal=3,
    safe=3,  # a place near it that is outside every collider
)
PATCH = record_dtype(probes=_indices(2), cell=int, piece=int, box=6)  # A tentacle's has no cell: -1.
PIECE = record_dtype(nodes=_indices(2), is_chain=int, centre=3, spin=3)
LINK = record_dtype(nodes=_indices(5), weights=5, length=float, give=float)
PIN = record_dtype(
    probe=int, start=3, end=3, mass=float, pace=float
)  # `pace` is in radians a second; 0 is rigid.
BODY = record_dtype(
    nodes=_indices(2),
    cells=_indices(2),
    patches=_indices(2),
    pieces=_indices(2),
    boxes=_indices(2),
    field=int,  # where its distances start
    shape=np.dtype((np.int32, 3)),
    fineness=float,
    aspect=3,
    cell=float,
    length=float,
    can_fold=int,
    density=float,
    friction=float,
    viscosity=float,  # seconds
    settling=float,  # a second
    yields_at=float,
    keeps_volume=int,
    axis=3,  # its own Z, in the lattice's axes
    rate=float,
    parting=float,  # the speed at which an overlap is undone
    may_sleep=int,
    is_asleep=int,
    unrest=float,
    heap=int,  # the same for all whose boxes touch
    least_volume=float,  # of any cell, over its volume at rest
    is_sunk=int,  # It started inside a collider, and is not out yet.
    box=6,
)
CONTACT = record_dtype(
    count=int,
    nodes=_indices(8),
    weights=8,
    mass=float,
    normal=3,
    gap=float,
    harsh=float,  # a depth that calls for another pass
    parting=float,
    friction=float,
    start=3,  # the weighted sum of the nodes' places
    velocity=3,  # of the collider
    anchor=3,  # where friction holds it, from the start
)
HAND = record_dtype(place=3, velocity=3, radius=float)


class SoftState(NamedTuple):
    positions: Floats
    velocities: Floats
    pulls: Floats  # accelerations
    lightness: Floats  # inverse masses
    nodes: Records
    cells: Records
    forms: Records
    cell_boxes: Floats
    boxes: Floats  # each body's tree
    probes: Records
    patches: Records
    pieces: Records
    links: Records
    bodies: Records
    distances: Floats


@inline
def span(ends: Integers) -> tuple[int, int]:
    return np.int64(ends[0]), np.int64(ends[1])  # type: ignore[return-value]


@inline
def blend(values: Floats, bound: Record, count: int) -> Vector:
    """Of the nodes of a probe, link or contact."""
    total = ZERO
    for slot in range(count):
        total = add_scaled(total, load_row(values, bound.nodes[slot]), bound.weights[slot])
    return total


@inline
def lightness_of(lightness: Floats, bound: Record, count: int) -> float:
    total = 1e-300
    for slot in range(count):
        total += bound.weights[slot] ** 2 * lightness[bound.nodes[slot]]
    return total


@inline
def nudge(values: Floats, lightness: Floats, node: int, push: Vector, weight: float) -> None:
    store_row(values, node, add_scaled(load_row(values, node), push, weight * lightness[node]))


@inline
def share_out(values: Floats, lightness: Floats, bound: Record, count: int, push: Vector) -> None:
    for slot in range(count):
        nudge(values, lightness, bound.nodes[slot], push, bound.weights[slot])
