"""The arrays that the soft-body kernels work on, and the records in them.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. A cloth or a rope has edges
and no cells, and its `cell_size` is the length of an edge. Positions are world coordinates in metres, unless
they are called lattice coordinates: those measure the undeformed cage, in cells. A box is an axis-aligned
bounding box, stored as its lowest corner and then its highest.
"""

from typing import Annotated, NamedTuple

import numpy as np

from ...geometry.vectors import ZERO, Vector, add_scaled, load_row, store_row
from ...runtime.arrays import Float2, Float3, Float4, Floats, Integers, Records, Struct
from ...runtime.kernels import inline

Range = Annotated[Integers, np.dtype((np.uint32, 2))]  # the first index, and one past the last
Matrix3 = Annotated[Floats, (3, 3)]
Box = Annotated[Floats, 6]


class Node(Struct):
    """A point mass. Its position, velocity and inverse mass are in arrays of their own, for speed."""

    mass: float  # kg
    fit_weight: float  # its weight when a rigid motion is fitted to its piece; pinned nodes dominate
    drag: float  # a factor on the water's drag
    righting: float  # m/s² upwards in water, which grows along the body's own Z axis and turns that up
    flow: Float3  # m/s, of the water around it
    wetness: float  # 0 in air, 1 under water


class Cell(Struct):
    """What the elasticity solver reads of a hexahedron.

    Each of its three edge vectors is the sum of four parallel edges, so volumes are 64 times the true ones.
    """

    corners: Annotated[Integers, np.dtype((np.uint32, 8))]  # nodes; bits 0, 1 and 2 of the index are x, y, z
    inverse_metric: Matrix3  # 1/m², the inverse of the dot products of the edge vectors at rest
    inverse_rest_volume: float  # 1/m³
    inverse_mass_matrix: Matrix3  # 1/kg, the sum of the corners' inverse masses times their signs on two axes
    shear_compliance: float  # 1/J
    bulk_compliance: float  # 1/J
    hourglass_compliance: Float4  # m/N, of the modes xy, xz, yz and xyz


class CellShape(Struct):
    """What the solver's inner loop does not need of a hexahedron: its rest shape and its current frame."""

    origin: Float3  # its lowest corner, in lattice coordinates
    piece: int
    rest_metric: Matrix3  # m², the dot products of the edge vectors at rest, which dents change
    initial_volume: float  # m³, times 64
    pulse: float  # the fraction of its width by which it contracts to swim
    centre: Float3
    inverse_jacobian: Matrix3  # takes an offset from the centre to lattice coordinates


class Probe(Struct):
    """A point of a body that is tested for collisions. It is a weighted sum of four nodes."""

    nodes: Annotated[Integers, np.dtype((np.uint32, 4))]
    weights: Float4
    lattice_position: Float3
    lattice_normal: Float3
    has_outside: int  # 0 on a sheet or a spike, where neither side is the outside
    is_pinned: int
    area: float  # m² of surface that it stands for
    friction: float
    radius: float  # m; 0 on a jelly's cage
    position: Float3
    velocity: Float3  # m/s
    normal: Float3
    safe_position: Float3  # a point nearby that is known to be outside every collider


class Patch(Struct):
    """The probes of one cell, or of a few nodes, which the broadphase tests together."""

    probes: Range
    cell: int  # -1 on a tentacle, a cloth or a rope
    piece: int
    box: Box


class Piece(Struct):
    """A connected part of a cage, or a tentacle, with the rigid motion that fits it best."""

    nodes: Range
    is_tentacle: int
    centre: Float3
    angular_velocity: Float3  # rad/s


class Link(Struct):
    """A distance constraint on the length of a weighted sum of nodes, whose weights add up to 0."""

    nodes: Annotated[Integers, np.dtype((np.uint32, 5))]
    weights: Annotated[Floats, 5]
    rest_length: float  # m
    compliance: float  # m/N


class Edge(Struct, real=np.float32):
    """A distance constraint between two nodes of a cloth, a rope or a tentacle."""

    nodes: Annotated[Integers, np.dtype((np.uint32, 2))]
    shares: Float2  # of a correction that each node takes
    rest_length: float  # m
    squared_period: float  # s², its compliance over the sum of its nodes' inverse masses
    gain: float  # the fraction of its extension that a substep takes out
    buckling_gain: float  # the same, of a slight compression
    creep: float  # m by which it has lengthened under load, for a while
    pull: float  # m by which the last substep shortened it


class Pin(Struct):
    """A constraint that holds a probe to a target, which moves in a line from `start` to `end`."""

    probe: int
    start: Float3
    end: Float3
    mass: float  # kg that the pin carries
    angular_frequency: float  # rad/s, of its spring; 0 is rigid
    carrier: int  # the first node of a rigid body's proxy, a point of which is the target; 0 for none
    carrier_weights: Float4
    slack: Float3  # m from that point to the probe, at the start of the interval


class BodyState(Struct):
    """What changes about a body as a whole."""

    is_asleep: int
    substeps: int  # that it takes in this interval
    activity: float  # a running mean of its speed; below 1 it may fall asleep
    island: int  # the same for all bodies whose boxes touch, which sleep and wake together
    min_volume_ratio: float  # the least of any cell's volume over its rest volume
    top_speed: float  # m/s, of its fastest probe
    is_pierced: int  # A collider's edge is inside it.
    time_since_dent: float  # s since a rigid body or a collider's edge pressed on it
    is_sunk: int  # It started inside a collider, and is not out yet.
    box: Box


class Body(Struct):
    """A body's ranges in the shared arrays, and its constants. Only `state` changes."""

    nodes: Range
    cells: Range
    links: Range
    edges: Range
    patches: Range
    pieces: Range
    bvh_boxes: Range
    first_voxel: int  # where its signed distance field starts in `distances`
    grid_shape: Annotated[Integers, np.dtype((np.int32, 3))]  # of that field
    voxels_per_cell: float
    aspect: Float3  # a cell's edges over `cell_size`
    cell_size: float  # m
    length: float  # m, of its longest side
    collides_with_self: int
    is_pinned: int  # Some of it follows its animation firmly, or is tied.
    density: float  # kg/m³
    friction: float
    loss_factor: float  # the fraction of its force on a rigid body that opposes that body's motion
    contact_modulus: float  # Pa: Young's modulus over one less the square of Poisson's ratio
    viscosity: float  # s, the Kelvin-Voigt retardation time
    damping_rate: float  # 1/s, at which velocities decay towards the rigid motion
    yield_strain: float  # 0 never yields
    keeps_volume: int
    swim_axis: Float3  # its own Z axis, in the lattice's axes
    pulse_rate: float  # Hz
    max_depenetration_speed: float  # m/s
    buckling_strain: float  # up to which its edges are soft under compression
    may_sleep: int
    sleep_factor: float  # on the speed below which it sleeps
    state: BodyState


class Contact(Struct):
    """A non-penetration constraint with friction, on a weighted sum of up to eight nodes."""

    count: int  # of the nodes in use
    grounded_count: int  # of the last of those, which are of a rigid body that the ground bears
    nodes: Annotated[Integers, np.dtype((np.uint32, 8))]
    weights: Annotated[Floats, 8]  # negative for the nodes of the other body
    effective_mass: float  # kg
    normal: Float3
    gap: float  # m when it was found, negative for an overlap
    tolerance: float  # m of penetration that call for another solver pass
    depenetration_speed: float  # m/s
    friction: float
    start: Float3  # the weighted sum of the nodes' positions when it was found
    collider_velocity: Float3  # m/s
    anchor: Float3  # where static friction holds it, relative to `start`


class HandSphere(Struct):
    """A hand or a projectile, as a moving sphere."""

    position: Float3
    velocity: Float3  # m/s
    radius: float  # m


class SoftArrays(NamedTuple):
    """All the bodies of a simulation, one after another in each array.

    The first four arrays go on after the bodies' nodes, with those of any rigid bodies' proxies.
    """

    positions: Floats  # (nodes, 3)
    velocities: Floats  # (nodes, 3), m/s
    accelerations: Floats  # (nodes, 3), m/s², from gravity and water
    inverse_masses: Floats  # 1/kg
    nodes: Records  # of Node; each array of records is named after its Struct
    cells: Records
    cell_shapes: Records
    cell_boxes: Floats  # (cells, 6)
    bvh_boxes: Floats  # each body's bounding volume hierarchy over its cells
    probes: Records
    patches: Records
    pieces: Records
    links: Records
    edges: Records
    bodies: Records
    distances: Floats  # the flattened signed distance fields of the rest shapes, in cells


@inline
def span(ends: Integers) -> tuple[int, int]:
    """Return a `Range` as signed integers, for `range`."""
    return np.int64(ends[0]), np.int64(ends[1])  # type: ignore[return-value]


@inline
def interpolate(values: Floats, point: Probe | Link | Contact, count: int) -> Vector:
    """Return the weighted sum of the positions or velocities of a point's first `count` nodes."""
    total = ZERO
    for slot in range(count):
        total = add_scaled(total, load_row(values, point.nodes[slot]), point.weights[slot])
    return total


@inline
def effective_inverse_mass(inverse_masses: Floats, point: Probe | Link | Contact, count: int) -> float:
    """Return the inverse mass that an impulse at the point meets. It is never exactly 0."""
    total = 1e-300
    for slot in range(count):
        total += point.weights[slot] ** 2 * inverse_masses[point.nodes[slot]]
    return total


@inline
def push_node(values: Floats, inverse_masses: Floats, node: int, impulse: Vector, weight: float) -> None:
    """Apply `weight` times an impulse to a node's position or velocity."""
    store_row(values, node, add_scaled(load_row(values, node), impulse, weight * inverse_masses[node]))


@inline
def apply_impulse(
    values: Floats, inverse_masses: Floats, point: Probe | Link | Contact, count: int, impulse: Vector
) -> None:
    """Spread an impulse over the positions or velocities of a point's first `count` nodes."""
    for slot in range(count):
        push_node(values, inverse_masses, point.nodes[slot], impulse, point.weights[slot])
