"""Choosing how many substeps each body takes in an interval, so that a rope slows only what it touches.

An island is a group of bodies that contacts and ties connect. Its bodies take the same substeps. All the
proxies of rigid bodies count as one body, after the soft ones. A fabric is a cloth, a rope or a net.

One pass over the edges makes each about as stiff as a node's mass over the squared substep. So the rate
follows from the load and the stretch that is allowed. It is raised before the load arrives, since stiffening
an edge that is already stretched would add energy.
"""

from math import ceil, exp, log, sqrt

from ....geometry.bvh import overlap
from ....runtime.arrays import Integers, Records, Struct
from ....runtime.kernels import inline, kernel
from ...air import AIR_DENSITY
from ...rigid.state import STANDARD_GRAVITY
from ..proxies import PROXY_NODES, ProxyArrays
from ..state import Body, SoftArrays, span
from .forces import BENDING_STABILITY
from .state import Fabric

MIN_RATE = 600.0  # Hz
_MAX_RATE = 90_000.0  # Hz
_RATE_RATIO = 1.15  # between the rates that are used, so that islands can share one
_RELEASE_TIME = 0.4  # s, in which a rate that is no longer needed falls to a third

# The stretch that the solver may add
_HANGING_STRAIN = 0.0035
_FINE_STRAIN = 1e-4  # where that costs little, since a taut rope sags visibly at much less than the above
_MOTION_STRAIN = 0.03  # at a sudden stop
_ROPE_IMPACT_STRAIN, _NET_IMPACT_STRAIN = 0.01, 0.04
_BEARING_STRAIN = 0.025  # Cloth that is stretched less is only being brushed aside by what touches it.
_MAX_STIFFNESS = 4  # times the material's. A stiffer solver would not show under a steady load.
_MAX_MOTION_FACTOR = 2  # on the rate that hanging needs in still air
_WIND_LOAD = 0.05  # of the dynamic pressure, over the whole of a flag

# Work is counted in the time that one edge takes.
_FINE_WORK = 0.01  # of the budget
_CONTACT_WORK, _PROXY_WORK = 3, 30


class Island(Struct):
    """One body's part in an island. The sums are kept in the record of the island's root."""

    fabric: int  # -1 for a jelly, and for the proxies
    mass: float  # kg
    work: float  # of a substep

    parent: int
    touches_rigid: int
    is_tied: int
    load: float  # kg that may rest on it
    load_energy: float  # J, their kinetic energy
    total_work: float
    needed_rate: float  # Hz
    fine_rate: float  # Hz
    min_substeps: int


@inline
def _root(islands: Records, index: int) -> int:
    while islands[index].parent != index:
        islands[index].parent = islands[islands[index].parent].parent
        index = islands[index].parent
    return index


@inline
def _join(islands: Records, first: int, second: int) -> None:
    islands[_root(islands, first)].parent = _root(islands, second)


@kernel
def schedule(
    arrays: SoftArrays,
    fabrics: Records,
    rigid: ProxyArrays,
    islands: Records,
    owners: Integers,
    contacts: Records,
    pins: Records,
    duration: float,
    substeps: int,
    budget: float,
    counts: Integers,
) -> None:
    """Give each body its substeps, and write them to `counts` too, with those of the proxies last.

    `owners` has each node's body. Jellies need `substeps`. `budget` is the most work in a simulated second.
    """
    bodies = arrays.bodies
    proxies = len(bodies)
    for index, island in enumerate(islands):
        island.parent = index
        island.touches_rigid = island.is_tied = island.min_substeps = 0
        island.load = island.load_energy = island.total_work = island.needed_rate = island.fine_rate = 0.0
    _find_neighbours(bodies, fabrics, islands)
    islands[proxies].work = 0
    for proxy in rigid.proxies:
        islands[proxies].work += _PROXY_WORK * rigid.articulations[proxy.articulation].is_near
    for contact in contacts:
        first, second = owners[contact.nodes[0]], owners[contact.nodes[contact.count - 1]]
        islands[first].total_work += _CONTACT_WORK
        _join(islands, first, second)
        if second == proxies:
            islands[first].touches_rigid = 1
        elif islands[second].fabric < 0:
            energy = islands[second].mass * bodies[second].state.top_speed ** 2 / 2
            islands[first].load = max(islands[first].load, islands[second].mass)
            islands[first].load_energy = max(islands[first].load_energy, energy)
    for pin in pins:
        if pin.carrier:
            owner = owners[arrays.probes[pin.probe].nodes[0]]
            islands[owner].touches_rigid = islands[owner].is_tied = 1
            _join(islands, owner, proxies)

    for index, island in enumerate(islands):
        if index < proxies and bodies[index].state.is_asleep:
            continue
        root = islands[_root(islands, index)]
        root.total_work += island.work + island.total_work * (island.parent != index)
        if island.fabric >= 0:
            fabric, body = fabrics[island.fabric], bodies[index]
            _add_rigid_loads(rigid, body, island)
            fabric.is_loaded = island.load > 0 and fabric.is_held > 0
            fabric.rate = max(
                _needed_rate(fabric, body, island), fabric.rate * exp(-duration / _RELEASE_TIME)
            )
            root.needed_rate = max(root.needed_rate, fabric.rate)
            root.fine_rate = max(root.fine_rate, _hanging_rate(fabric, body, _FINE_STRAIN))
        elif index < proxies:
            root.min_substeps = substeps
    wanted = 1.0
    for island in islands:
        wanted += min(island.needed_rate * island.total_work, budget)
    for index in range(len(islands)):
        root = islands[_root(islands, index)]
        counts[index] = substeps
        if root.needed_rate:
            rate = min(root.needed_rate, budget / root.total_work) * min(budget / wanted, 1.0)
            rate = max(rate, min(root.fine_rate, _FINE_WORK * budget / len(fabrics) ** 0.5 / root.total_work))
            rate = MIN_RATE * _RATE_RATIO ** ceil(log(max(rate / MIN_RATE, 1.0)) / log(_RATE_RATIO))
            counts[index] = max(ceil(rate * duration), root.min_substeps)
        if index < proxies:
            counts[index] *= not bodies[index].state.is_asleep
            bodies[index].state.substeps = counts[index]


@inline
def _find_neighbours(bodies: Records, fabrics: Records, islands: Records) -> None:
    """Join the fabrics whose boxes overlap, and have those with new neighbours find their pairs anew."""
    for fabric in fabrics:
        neighbours = 0
        for other in fabrics:
            first, second = bodies[fabric.body].state, bodies[other.body].state
            if other.body != fabric.body and overlap(first.box, second.box):
                neighbours = (neighbours * 31 + other.body + 1) % 1_000_000_007
                _join(islands, fabric.body, other.body)
        fabric.is_stale |= neighbours != fabric.neighbours
        fabric.neighbours = neighbours
    for fabric in fabrics:
        fabric.cluster = _root(islands, fabric.body)


@inline
def _add_rigid_loads(rigid: ProxyArrays, body: Body, island: Island) -> None:
    """Add the whole of each ragdoll and prop that is near a body to its load, if it touches any."""
    if not island.touches_rigid:
        return
    for articulation in rigid.articulations:
        mass = energy = 0.0
        is_near = False
        for index in range(*span(articulation.proxies)):
            proxy = rigid.proxies[index]
            if proxy.is_present and not proxy.is_kinematic:
                is_near |= overlap(proxy.box, body.state.box)
                mass += PROXY_NODES * proxy.node_mass
                energy += PROXY_NODES * proxy.node_mass * proxy.speed**2 / 2
        if is_near and articulation.is_near:
            island.load += mass
            island.load_energy += energy


@inline
def _rate_for(fabric: Fabric, body: Body, axial_stiffness: float) -> float:
    """Return the rate at which the solver can hold edges of this stiffness, in newtons."""
    return sqrt(2 * axial_stiffness / (fabric.node_mass * body.cell_size))


@inline
def _hanging_rate(fabric: Fabric, body: Body, strain: float) -> float:
    """Return the rate at which a fabric's own weight stretches it by about `strain`."""
    return _rate_for(fabric, body, fabric.hanging_ratio * fabric.node_mass * STANDARD_GRAVITY / strain)


@inline
def _needed_rate(fabric: Fabric, body: Body, island: Island) -> float:
    """Return the rate that a fabric needs for its weight, its motion, its bending and what it bears."""
    hanging = _hanging_rate(fabric, body, _HANGING_STRAIN)
    drag = _WIND_LOAD * AIR_DENSITY * fabric.wind_speed**2 / (2 * fabric.area_density)  # m/s²
    rate = max(
        hanging * sqrt(1 + drag / STANDARD_GRAVITY),
        min(body.state.top_speed / (_MOTION_STRAIN * body.cell_size), _MAX_MOTION_FACTOR * hanging),
        sqrt(fabric.squared_bending_frequency / BENDING_STABILITY),
    )
    if fabric.is_loaded:
        strain = _ROPE_IMPACT_STRAIN if fabric.bearing_edges == 1 else _NET_IMPACT_STRAIN
        at_rest = min(
            island.load * STANDARD_GRAVITY / _HANGING_STRAIN, _MAX_STIFFNESS * fabric.axial_stiffness
        )
        at_impact = 2 * island.load_energy / (body.length * strain**2)
        bearing = _rate_for(fabric, body, max(at_rest, at_impact) / fabric.bearing_edges)
        if fabric.is_rope or island.is_tied:
            rate = max(rate, bearing)
        elif fabric.solver_strain > _BEARING_STRAIN:
            rate = max(rate, min(bearing, 2 * fabric.rate))
    return min(rate, _MAX_RATE)
