"""Rigid bodies as the soft solver sees them, so that each kind of body acts on the other.

A proxy is four equal point masses that have a rigid body's mass, centre and inertia (an equimomental system).
They are nodes, after those of the soft bodies, so any constraint can act on a point of the body as a weighted
sum of them. After the constraints, the nodes are projected onto the motions that the body's joints allow,
with the mass matrix of its articulation, which is a ragdoll or a prop. The impulses are summed meanwhile,
for the rigid solver.

An interval is the time for which the proxies move on their own, before they are loaded again. `dof` is a
degree of freedom, in MuJoCo's order. A twist is an angular velocity, and the velocity at a proxy's `origin`.
"""

from typing import Annotated, NamedTuple, Self

import numpy as np

from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    load_row,
    load_vector,
    scaled,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Float3, Floats, Integers, Records, Struct
from ...runtime.kernels import inline
from .state import Box, Contact, HandSphere, Matrix3, Range, span

PROXY_NODES = 4
# The nodes in the body's principal axes, in units of its `spread`
TETRAHEDRON = (1.0, 1.0, 1.0), (1.0, -1.0, -1.0), (-1.0, 1.0, -1.0), (-1.0, -1.0, 1.0)


class Proxy(Struct):
    """One rigid body. Its shape is a convex core, grown by a radius, in its principal axes."""

    first_node: int
    articulation: int
    last_dof: int  # of its own joint
    spread: Float3  # m: the root mean square distance of its mass from its centre, along each axis
    corners: Range  # of its core, as are the next two
    edges: Range
    faces: Range
    is_compound: int  # It carries things, which have corners and edges but no faces.
    radius: float  # m, round the core's faces
    bounding_radius: float  # m
    friction: float

    # For this interval
    is_present: int
    is_kinematic: int  # It plays its animation, whatever pushes it.
    support: Float3  # the normal of what it rests on, if the scene bears that; or else zero
    node_mass: float  # kg
    origin: Float3  # the centre of mass of its kinematic tree
    arms: Annotated[Floats, (4, 3)]  # from `origin` to its nodes
    checked: Annotated[Floats, (4, 3)]  # its nodes' positions when their displacements were last summed
    projected: Annotated[Floats, (4, 3)]  # and when they were last where its joints allow
    impulse: Float3  # N s, from soft bodies
    angular_impulse: Float3  # N m s, about `origin`
    soft_nodes: Range  # of the last soft body that it met
    loss_factor: float  # of that body
    impact_speed: float  # m/s: the fastest that it has met a soft body

    # For this collision search
    centre: Float3
    axes: Matrix3  # as rows
    speed: float  # m/s, of its fastest point
    box: Box  # round all that it may reach


class Articulation(Struct):
    """The proxies of one ragdoll or prop."""

    proxies: Range
    dofs: Range
    is_near: int  # One of them may touch a soft body in this interval, or is tied to one.
    is_tied: int
    is_airborne: int  # Nothing but soft bodies bears it.
    start_centre: Float3  # of its mass, when the interval began
    start_velocity: Float3  # m/s


class ProxyArrays(NamedTuple):
    """All the proxies. The arrays from `cdof` on are views of MuJoCo's, and have its names."""

    proxies: Records
    articulations: Records
    contacts: Records  # the rigid solver's own, as far as `contact_count`
    contact_count: Integers  # (1,)
    elapsed: Floats  # (1,): seconds of this interval
    spheres: Records  # round the proxies that move, which wake soft bodies
    corners: Floats  # (corners, 4): x, y, z and the radius
    edges: Integers  # (edges, 2): rows of `corners`
    faces: Floats  # (faces, 4): the normal, and the plane's distance along it
    dof_scratch: Floats
    cdof: Floats  # (dofs, 6): the twist of each dof
    qLD: Floats  # the mass matrix, factored as L' D L, in compressed rows
    qLDiagInv: Floats
    M_rowadr: Integers
    M_rownnz: Integers
    M_colind: Integers  # A dof's row has the dofs that move its body, and it is the last of them.

    @classmethod
    def none(cls) -> Self:
        """Return the arrays of a world that has no rigid bodies."""
        indices = np.zeros(0, np.int32)
        return cls(
            proxies=np.zeros(0, Proxy.dtype),
            articulations=np.zeros(0, Articulation.dtype),
            contacts=np.zeros(0, Contact.dtype),
            contact_count=np.zeros(1, np.int32),
            elapsed=np.zeros(1),
            spheres=np.zeros(0, HandSphere.dtype),
            corners=np.zeros((0, 4)),
            edges=np.zeros((0, 2), np.int32),
            faces=np.zeros((0, 4)),
            dof_scratch=np.zeros(0),
            cdof=np.zeros((0, 6)),
            qLD=np.zeros(0),
            qLDiagInv=np.zeros(0),
            M_rowadr=indices,
            M_rownnz=indices,
            M_colind=indices,
        )


@inline
def weights_at(proxy: Proxy, point: Vector) -> tuple[float, float, float, float]:
    """Return the weights of a proxy's four nodes that give a point in the world."""
    x, y, z = to_principal_axes(proxy, point)
    x, y, z = x / proxy.spread[0], y / proxy.spread[1], z / proxy.spread[2]
    return (1 + x + y + z) / 4, (1 + x - y - z) / 4, (1 - x + y - z) / 4, (1 - x - y + z) / 4


@inline
def to_principal_axes(proxy: Proxy, point: Vector) -> Vector:
    """Return a point of the world as an offset from a proxy's centre, in its principal axes."""
    offset = subtract(point, load_vector(proxy.centre))
    axes = proxy.axes
    return dot(load_row(axes, 0), offset), dot(load_row(axes, 1), offset), dot(load_row(axes, 2), offset)


@inline
def value_at(values: Floats, proxy: Proxy, point: Vector) -> Vector:
    """Return the nodes' positions or velocities, interpolated at a point of a proxy."""
    total = ZERO
    for slot, weight in enumerate(weights_at(proxy, point)):
        total = add_scaled(total, load_row(values, proxy.first_node + slot), weight)
    return total


@inline
def add_proxy_point(contact: Contact, proxy: Proxy, point: Vector, sign: float) -> None:
    """Add a point of a proxy to a contact. A `sign` of -1 has it pushed against the normal."""
    for slot, weight in enumerate(weights_at(proxy, point)):
        contact.nodes[contact.count] = proxy.first_node + slot
        contact.weights[contact.count] = sign * weight
        contact.count += 1


@inline
def twist_of(rigid: ProxyArrays, proxy: Proxy, rates: Floats) -> tuple[Vector, Vector]:
    """Return a proxy's twist, given a rate for each dof. Accelerations and displacements map the same way."""
    angular = linear = ZERO
    first = rigid.M_rowadr[proxy.last_dof]
    for entry in range(first, first + rigid.M_rownnz[proxy.last_dof]):
        dof = rigid.M_colind[entry]
        angular = add_scaled(angular, load_row(rigid.cdof, dof), rates[dof])
        linear = add_scaled(linear, load_vector(rigid.cdof[dof, 3:]), rates[dof])
    return angular, linear


@inline
def integrate_proxies(
    rigid: ProxyArrays,
    positions: Floats,
    velocities: Floats,
    accelerations: Floats,
    previous: Floats,
    dt: float,
) -> None:
    """Move the nodes of the proxies that are near soft bodies, for a substep. `previous` gets their start."""
    rigid.elapsed[0] += dt
    for proxy in rigid.proxies:
        if not rigid.articulations[proxy.articulation].is_near:
            continue
        for slot in range(PROXY_NODES):
            node = proxy.first_node + slot
            velocity = add_scaled(load_row(velocities, node), load_row(accelerations, node), dt)
            store_row(previous, node, load_row(positions, node))
            store_row(positions, node, add_scaled(load_row(positions, node), velocity, dt))
            store_row(proxy.checked, slot, load_row(positions, node))
            store_row(proxy.projected, slot, load_row(positions, node))


@inline
def update_proxy_velocities(
    rigid: ProxyArrays, positions: Floats, velocities: Floats, previous: Floats, dt: float
) -> None:
    """Set the velocities of the nodes that `integrate_proxies` moves, at the end of a substep."""
    for proxy in rigid.proxies:
        if rigid.articulations[proxy.articulation].is_near:
            for node in range(proxy.first_node, proxy.first_node + PROXY_NODES):
                displacement = subtract(load_row(positions, node), load_row(previous, node))
                store_row(velocities, node, scaled(displacement, 1 / dt))


@inline
def _moments_since(proxy: Proxy, positions: Floats, earlier: Floats) -> tuple[Vector, Vector]:
    """Return the sum of mass times displacement over a proxy's nodes, and its moment about the origin."""
    total = moment = ZERO
    for slot in range(PROXY_NODES):
        displacement = subtract(load_row(positions, proxy.first_node + slot), load_row(earlier, slot))
        total = add_scaled(total, displacement, proxy.node_mass)
        moment = add_scaled(moment, cross(load_row(proxy.arms, slot), displacement), proxy.node_mass)
    return total, moment


@inline
def sum_impulses(rigid: ProxyArrays, positions: Floats, dt: float) -> None:
    """Add to each proxy's impulses those that have displaced its nodes since they were last checked."""
    for proxy in rigid.proxies:
        if rigid.articulations[proxy.articulation].is_near:
            total, moment = _moments_since(proxy, positions, proxy.checked)
            store_vector(proxy.impulse, add_scaled(load_vector(proxy.impulse), total, 1 / dt))
            store_vector(
                proxy.angular_impulse, add_scaled(load_vector(proxy.angular_impulse), moment, 1 / dt)
            )


@inline
def project_proxies(rigid: ProxyArrays, positions: Floats) -> None:
    """Replace the nodes' displacements by those that the same impulses give to the jointed rigid bodies."""
    rates = rigid.dof_scratch
    for articulation in rigid.articulations:
        if not articulation.is_near:
            continue
        for dof in range(*span(articulation.dofs)):
            rates[dof] = 0.0
        for index in range(*span(articulation.proxies)):
            proxy = rigid.proxies[index]
            total, moment = _moments_since(proxy, positions, proxy.projected)
            if proxy.is_kinematic or not dot(total, total) + dot(moment, moment):
                continue
            first = rigid.M_rowadr[proxy.last_dof]
            for entry in range(first, first + rigid.M_rownnz[proxy.last_dof]):
                dof = rigid.M_colind[entry]
                rates[dof] += dot(load_row(rigid.cdof, dof), moment)
                rates[dof] += dot(load_vector(rigid.cdof[dof, 3:]), total)
        _divide_by_mass(rigid, articulation, rates)
        for index in range(*span(articulation.proxies)):
            proxy = rigid.proxies[index]
            angular, linear = twist_of(rigid, proxy, rates)
            for slot in range(PROXY_NODES):
                displacement = add(linear, cross(angular, load_row(proxy.arms, slot)))
                position = add(load_row(proxy.projected, slot), displacement)
                store_row(positions, proxy.first_node + slot, position)
                store_row(proxy.checked, slot, position)
                store_row(proxy.projected, slot, position)


@inline
def _divide_by_mass(rigid: ProxyArrays, articulation: Articulation, values: Floats) -> None:
    """Multiply an articulation's dofs in `values` by the inverse of its mass matrix (Featherstone 2005)."""
    first, last = span(articulation.dofs)
    for dof in range(last - 1, first - 1, -1):
        for entry in range(rigid.M_rowadr[dof], rigid.M_rowadr[dof] + rigid.M_rownnz[dof] - 1):
            values[rigid.M_colind[entry]] -= rigid.qLD[entry] * values[dof]
    for dof in range(first, last):
        value = values[dof] * rigid.qLDiagInv[dof]
        for entry in range(rigid.M_rowadr[dof], rigid.M_rowadr[dof] + rigid.M_rownnz[dof] - 1):
            value -= rigid.qLD[entry] * values[rigid.M_colind[entry]]
        values[dof] = value
