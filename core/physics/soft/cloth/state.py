"""The arrays that the kernels of cloth and ropes work on, beside the solver's own, and the records in them.

A fabric is a cloth, a rope or a net. Its elements are triangles or segments. A feature is a node, an edge or
a face, and each belongs to one element, so that it is tested once (Curtis and others 2008).
"""

from typing import Annotated, NamedTuple

import numpy as np

from ....geometry.bvh import empty_box, enclose, refit, store_box
from ....geometry.vectors import Triple, Vector, add_scaled, clamp, dot, load_row, subtract
from ....runtime.arrays import Float3, Float4, Floats, Integers, Records, Struct
from ....runtime.kernels import inline
from ..state import Range, SoftArrays, span

Nodes4 = Annotated[Integers, np.dtype((np.uint32, 4))]
# The bits of `Element.owns`: three for its nodes, three for its edges, and one for its face
OWNS_NODE, OWNS_EDGE, OWNS_FACE = 1, 8, 64
LEAF_NEIGHBOURS = 8
MIN_FREE_WEIGHT = 0.3  # of a contact's nodes that can move. With less, it would act on them as a lever.


class Element(Struct):
    """A triangle, or a segment whose last node is repeated. Edge k runs from corner k to the next."""

    nodes: Annotated[Integers, np.dtype((np.uint32, 3))]
    owns: int
    blocked: int  # a bit for each of its own edges that passes into a collider or a rigid body
    area: float  # m² that face a flow, times the painted drag
    mass: float  # kg
    rest_centre: Float3


class Hinge(Struct, real=np.float32):
    """Bending, as a spring on a weighted sum of nodes that is the curvature (Bergou and others 2006).

    On cloth the nodes are an edge's ends and the two that face it. On a rope they are three in a row.
    """

    nodes: Nodes4
    weights: Float4  # 1/m
    rest_curvature: float  # about the angle at rest, in radians
    stiffness: float  # N m
    squared_frequency: float  # (rad/s)², a bound on that of its nodes' vibration


class Leaf(Struct):
    """A node of a fabric's bounding volume hierarchy. Only the leaves are used."""

    neighbours: Annotated[Integers, np.dtype((np.int32, LEAF_NEIGHBOURS))]  # leaves that share a node, or 0
    normal: Float3  # of its faces if they are nearly flat, and otherwise zero


class Pair(Struct, real=np.float32):
    """Two features that may touch: a node and a face, or two edges."""

    nodes: Nodes4
    normal: Float3  # towards the first feature, when they were last measured
    thickness: float  # m that they keep apart
    is_edges: int
    has_rope: int
    state: int  # whether they were apart, touching or crossed


class Fabric(Struct):
    """A cloth, rope or net: its ranges in the arrays, its constants, and what changes about it."""

    body: int
    elements: Range
    hinges: Range
    boxes: Range
    pairs: Range  # the room that it has
    is_rope: int
    collides_with_self: int
    is_held: int  # Something is pinned, so it can bear a load.
    radius: float  # m: half its thickness
    node_mass: float  # kg, of a typical node
    area_density: float  # kg over the m² that face a flow
    hanging_ratio: float  # the most mass that hangs on an edge, over that of its nodes
    bearing_edges: float  # how many edges side by side share a load
    axial_stiffness: float  # N, of a typical edge
    buckling_frequency: float  # rad/s, of an edge that is a little compressed
    squared_bending_frequency: float  # (rad/s)², of a typical hinge

    rate: float  # Hz: the substeps that its loads have needed lately
    is_loaded: int  # It is held, and a rigid body or a jelly may rest on it.
    solver_strain: float  # the most by which an edge was pulled in, in one substep
    fixed_count: int  # of its nodes
    frame_velocity: Float3  # m/s, the mean of its fixed nodes
    wind_speed: float  # m/s
    flutter_phase: float  # rad
    cluster: int  # the same for fabrics that may touch
    neighbours: int  # a hash of those whose boxes overlap its own; 0 for none
    is_stale: int  # Its pairs have to be found anew.
    paired_neighbours: int  # `neighbours`, when they were found
    pair_count: int
    crossed_count: int  # of the first pairs, which were carried over from the list before
    pair_age: float  # s since they were found
    pair_horizon: float  # s for which the nodes were taken to keep their velocities


class ClothArrays(NamedTuple):
    """All the fabrics of a simulation. The arrays with a row for each node include those of the jellies."""

    fabrics: Records
    elements: Records
    hinges: Records
    pairs: Records
    element_boxes: Floats  # (elements, 6)
    boxes: Floats  # each fabric's bounding volume hierarchy over its elements
    leaves: Records  # a row for each of `boxes`
    rest: Floats  # (nodes, 3)
    is_buried: Integers  # A node started inside something, and ignores it until it is out.
    winds: Floats  # (nodes, 3), m/s
    flows: Floats  # (nodes, 3), m/s, of the air with its flutter, or of the water
    weights: Floats  # (nodes, 3), N, of gravity and buoyancy
    ahead: Floats  # (nodes, 3), scratch
    paths: Floats  # (2, nodes, 3): the positions and velocities with which the pairs were found


@inline
def corners_of(values: Floats, element: Element) -> Triple:
    """Return the positions or velocities of an element's nodes."""
    nodes = element.nodes
    return load_row(values, nodes[0]), load_row(values, nodes[1]), load_row(values, nodes[2])


@inline
def extent_along(points: Triple, axis: Vector) -> tuple[float, float]:
    """Return the least and the greatest of three points along an axis."""
    a, b, c = dot(points[0], axis), dot(points[1], axis), dot(points[2], axis)
    return min(a, b, c), max(a, b, c)


@inline
def refit_elements(
    arrays: SoftArrays, cloth: ClothArrays, fabric: Fabric, duration: float, margin: float
) -> None:
    """Fit a fabric's boxes to its motion in the next `duration` seconds, with a margin in metres."""
    first, last = span(fabric.elements)
    for index in range(first, last):
        box = empty_box()
        for node in cloth.elements[index].nodes:
            position = load_row(arrays.positions, node)
            box = enclose(
                enclose(box, position), add_scaled(position, load_row(arrays.velocities, node), duration)
            )
        store_box(cloth.element_boxes[index], box, margin)
    refit(cloth.boxes[fabric.boxes[0] : fabric.boxes[1]], cloth.element_boxes[first:last])


@inline
def closest_between_segments(a: Vector, b: Vector, c: Vector, d: Vector) -> tuple[float, float]:
    """Return how far from a to b, and from c to d, the closest points are (Ericson 2005, 5.1.9)."""
    first, second, offset = subtract(b, a), subtract(d, c), subtract(a, c)
    first_squared, second_squared = dot(first, first) + 1e-60, dot(second, second) + 1e-60
    mixed, on_first, on_second = dot(first, second), dot(first, offset), dot(second, offset)
    determinant = max(first_squared * second_squared - mixed**2, 1e-12 * first_squared * second_squared)
    s = clamp((mixed * on_second - on_first * second_squared) / determinant, 0.0, 1.0)
    t = clamp((mixed * s + on_second) / second_squared, 0.0, 1.0)
    return clamp((mixed * t - on_first) / first_squared, 0.0, 1.0), t
