"""Water as a velocity field of a current, eddies and wakes, and the buoyancy, drag and thrust in it.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. A piece is a connected part of
a cage, or a tentacle. Probes are points on its surface, each with a normal and an area, and a patch is the
probes of one cell. A box's six sides are numbered -X, +X, -Y, +Y, -Z and +Z. A pool is a box of water at one
frame, and a puff is a blob of moving water in a wake.
"""

from collections.abc import Sequence
from math import exp

import numpy as np

from ...geometry.vectors import (
    ZERO,
    Vector,
    add_scaled,
    dot,
    length,
    load_row,
    load_vector,
    normalized,
    ramp,
    scaled,
    smoothstep,
    store_row,
    store_vector,
    subtract,
)
from ...runtime.arrays import Float3, Floats, Records, Struct
from ...runtime.kernels import inline, kernel
from ..collision.collider import MovingCollider, StaticCollider
from ..eddies import add_eddies
from ..skeleton.shapes import CUBE_CORNERS, CUBE_FACES
from .body import Water
from .locating import world_normal
from .state import Body, Matrix3, SoftArrays, apply_impulse, effective_inverse_mass, interpolate, span

_WALL_COUNTS = {"NONE": 0, "OPEN": 5, "CLOSED": 6}
_FREEBOARD = 0.5  # of the half-height, by which open walls stand above the surface
_WALL_LAYER_START = 0.7  # of the way from the centre to a wall, from where the flow is turned back
_MIN_DRAG_RATE = 1e-6  # 1/s

# Wakes.
_WAKE_DECAY_TIME = 1.0  # s
_PUFF_LIFETIME = 4 * _WAKE_DECAY_TIME
_PUFFS_PER_RADIUS = 3  # along the path of a source
_PUFF_SQUARED_REACH = 6  # squared radii
_MAX_PUFFS = 2000
_SOURCES_PER_COLLIDER = 12
_SOURCE_RADIUS = 0.4  # of the collider's diameter

# Swimming.
_CONTRACTION_PHASE = 0.28  # the fraction of a pulse that is spent contracting
_THRUST = 12.0  # acceleration, over the body's length and the square of its rate of contraction


class Pool(Struct):
    """A box of water at one frame."""

    centre: Float3
    axes: Matrix3  # unit vectors, as rows
    half_size: Float3  # m
    wall_count: int  # the first so many of the sides -X, +X, -Y, +Y, -Z and +Z are walls
    is_weightless: int
    density: float  # kg/m³
    drag: float  # 1/s
    form_drag: float  # the drag coefficient of faces
    eddy_speed: float  # m/s
    eddy_size: float  # m
    wake_strength: float
    current: Float3  # m/s


class Puff(Struct):
    """A Gaussian blob of moving water in a wake, which stays where it is and fades."""

    position: Float3
    velocity: Float3  # m/s
    radius: float  # m
    birth_time: float  # s


def pools_at(waters: Sequence[Water], frame: int) -> Records:
    """Return a `Pool` record for each box of water, as it is at a frame."""
    pools = np.zeros(len(waters), Pool.dtype)
    for pool, water in zip(pools, waters, strict=True):
        row = min(frame, len(water.settings) - 1)
        matrix = water.matrices[row]
        settings = water.settings[row]
        pool["centre"] = matrix[:3, 3]
        pool["half_size"] = np.linalg.norm(matrix[:3, :3], axis=0) + 1e-30
        pool["axes"] = (matrix[:3, :3] / pool["half_size"]).T
        pool["wall_count"] = _WALL_COUNTS[settings.walls]
        pool["is_weightless"] = settings.lift == "WEIGHTLESS"
        pool["density"] = settings.density
        pool["drag"] = settings.drag
        pool["form_drag"] = settings.form_drag
        pool["eddy_speed"] = settings.swirl
        pool["eddy_size"] = settings.eddy
        pool["wake_strength"] = settings.wakes
        pool["current"] = settings.current
    return pools


def walls_of(water: Water) -> StaticCollider | MovingCollider:
    """Return the walls of a box of water as a collider without friction."""
    sides = CUBE_FACES[: _WALL_COUNTS[water.settings[0].walls]]
    corners = CUBE_CORNERS.astype(float)
    if len(sides) < 6:
        corners[corners[:, 2] > 0, 2] += _FREEBOARD
    faces = sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    matrices = np.array(water.matrices)
    if (matrices == matrices[0]).all():
        return StaticCollider(corners, faces, matrices[:1], friction=0)
    return MovingCollider(corners[None], faces, matrices, friction=0)


class Wakes:
    """The trails of fading puffs that moving things leave, each with the velocity of its source."""

    def __init__(self) -> None:
        self.puffs: Records = np.zeros(0, Puff.dtype)
        self._last_positions: dict[object, Floats] = {}

    def emit(self, source: object, positions: Floats, velocities: Floats, radius: float, time: float) -> None:
        """Add a puff at each of a source's points that has moved far enough since its last one.

        `source` is any key that names the moving thing from frame to frame. Its first call adds no puffs.
        """
        last = self._last_positions.setdefault(source, positions.copy())
        is_due = np.linalg.norm(positions - last, axis=1) > radius / _PUFFS_PER_RADIUS
        if is_due.any():
            last[is_due] = positions[is_due]
            added = np.zeros(is_due.sum(), Puff.dtype)
            added["position"] = positions[is_due]
            added["velocity"] = velocities[is_due]
            added["radius"] = radius
            added["birth_time"] = time
            alive = self.puffs[self.puffs["birth_time"] > time - _PUFF_LIFETIME]
            self.puffs = np.concatenate([alive, added], dtype=Puff.dtype)[-_MAX_PUFFS:]


def wake_sources(positions: Floats) -> tuple[list[int], float]:
    """Return a few of a collider's vertices, by farthest point sampling, and the radius of their puffs."""
    chosen = []
    distances = np.linalg.norm(positions - positions.mean(axis=0), axis=1)
    diameter = 2 * float(distances.max())
    for _ in range(_SOURCES_PER_COLLIDER):
        chosen.append(int(distances.argmax()))
        to_newest = np.linalg.norm(positions - positions[chosen[-1]], axis=1)
        distances = np.minimum(distances, to_newest) if len(chosen) > 1 else to_newest
    return chosen, _SOURCE_RADIUS * diameter


@inline
def _flow_at(pool: Pool, puffs: Records, position: Vector, time: float) -> Vector:
    """Return the water's velocity in m/s."""
    offset = subtract(position, load_vector(pool.centre))
    flow = add_eddies(
        load_vector(pool.current), offset, pool.eddy_size, pool.eddy_speed, pool.eddy_speed * time
    )
    # Near a wall the flow is bent inwards, or everything would end up against one.
    for side in range(pool.wall_count):
        outward = scaled(load_row(pool.axes, side // 2), side % 2 * 2.0 - 1)
        half_size = pool.half_size[side // 2]
        nearness = ramp(dot(offset, outward), _WALL_LAYER_START * half_size, half_size)
        excess = max(dot(flow, outward), 0.0) + 2 * pool.eddy_speed * nearness
        flow = add_scaled(flow, outward, -nearness * excess)
    wake = ZERO
    total_weight = 0.0
    for puff in puffs:
        from_puff = subtract(position, load_vector(puff.position))
        if dot(from_puff, from_puff) < _PUFF_SQUARED_REACH * puff.radius**2:
            weight = exp(-dot(from_puff, from_puff) / puff.radius**2)
            fade = exp((puff.birth_time - time) / _WAKE_DECAY_TIME)
            wake = add_scaled(wake, load_vector(puff.velocity), weight * fade)
            total_weight += weight
    return add_scaled(flow, wake, pool.wake_strength / max(total_weight, 1.0))


@inline
def _wetness(pool: Pool, position: Vector, cell_size: float) -> float:
    """Return 0 in air and 1 under water. It ramps over one cell at each side that is not a wall."""
    offset = subtract(position, load_vector(pool.centre))
    depth = 1e300
    for side in range(6):
        axis = side // 2
        if side >= pool.wall_count or pool.wall_count == 0:
            sign = side % 2 * 2.0 - 1
            depth = min(depth, pool.half_size[axis] - sign * dot(offset, load_row(pool.axes, axis)))
        elif abs(dot(offset, load_row(pool.axes, axis))) > pool.half_size[axis] + cell_size and side < 4:
            return 0.0
    is_above_or_below = abs(dot(offset, load_row(pool.axes, 2))) > pool.half_size[2] + cell_size
    return 0.0 if is_above_or_below else ramp(depth, -cell_size / 2, cell_size / 2)


@kernel
def apply_forces(
    arrays: SoftArrays, pools: Records, puffs: Records, gravity: Vector, duration: float, time: float
) -> None:
    """Set each node's mean acceleration over the next `duration` seconds, and apply form drag.

    The acceleration is that of gravity, buoyancy, righting, thrust and linear drag.
    """
    positions = arrays.positions
    up = normalized(subtract((0.0, 0.0, 1e-9), gravity))  # Z, if there is no gravity
    for body in arrays.bodies:
        wettest = 0
        thrust = _thrust(arrays, body, duration, time)
        for piece in range(*span(body.pieces)):
            first, last = span(arrays.pieces[piece].nodes)
            for index in range(first, last):
                node = arrays.nodes[index]
                position = load_row(positions, index)
                node.wetness = 0.0
                for candidate in range(len(pools)):
                    if _wetness(pools[candidate], position, body.cell_size) > node.wetness:
                        wettest = candidate
                        node.wetness = _wetness(pools[candidate], position, body.cell_size)
                pool = pools[wettest]
                store_vector(node.flow, _flow_at(pool, puffs, position, time) if node.wetness else ZERO)

                buoyancy = 1.0 if pool.is_weightless else pool.density / body.density
                undragged = scaled(gravity, 1 - node.wetness * buoyancy)
                undragged = add_scaled(undragged, up, node.wetness * node.righting)
                undragged = add_scaled(
                    undragged, thrust, node.wetness * (not arrays.pieces[piece].is_tentacle)
                )
                drag_rate = node.wetness * node.drag * pool.drag
                relative_flow = subtract(load_vector(node.flow), load_row(arrays.velocities, index))
                acceleration = _with_linear_drag(undragged, relative_flow, drag_rate, duration)
                if arrays.pieces[piece].is_tentacle:
                    # A slender body has half the drag along its length.
                    after = load_row(positions, min(index + 1, last - 1))
                    before = load_row(positions, max(index - 1, first))
                    tangent = normalized(subtract(after, before))
                    lengthwise = _with_linear_drag(undragged, relative_flow, drag_rate / 2, duration)
                    difference = subtract(lengthwise, acceleration)
                    acceleration = add_scaled(acceleration, tangent, dot(difference, tangent))
                store_row(arrays.accelerations, index, acceleration)
        apply_form_drag(arrays, body, pools[wettest].density * pools[wettest].form_drag * duration, False)


@inline
def contraction_at(phase: float) -> float:
    """Return how far a swimmer has contracted, after `phase` pulses.

    In each pulse it goes quickly from 0 to 1, and slowly back.
    """
    contracting = ramp(phase % 1, 0.0, _CONTRACTION_PHASE)
    relaxing = ramp(phase % 1, 1.0, _CONTRACTION_PHASE)
    return smoothstep(min(contracting, relaxing))


@inline
def _thrust(arrays: SoftArrays, body: Body, duration: float, time: float) -> Vector:
    """Return a swimmer's acceleration in m/s², from the jet of water that its contraction squeezes out.

    It grows as the square of the jet's flow (Daniel 1983).
    """
    change = contraction_at(body.pulse_rate * (time + duration)) - contraction_at(body.pulse_rate * time)
    rate = max(change, 0.0) / duration
    mean_pulse = ZERO  # along the body's axis
    first, last = span(body.cells)
    if rate:
        for shape in arrays.cell_shapes[first:last]:
            if shape.pulse:
                axis = world_normal(shape, load_vector(body.swim_axis))
                mean_pulse = add_scaled(mean_pulse, axis, shape.pulse / (last - first))
    return scaled(mean_pulse, _THRUST * body.length * length(mean_pulse) * rate**2)


@inline
def _with_linear_drag(acceleration: Vector, relative_flow: Vector, rate: float, duration: float) -> Vector:
    """Return the exact mean acceleration over `duration`, under a constant one and drag at `rate` 1/s."""
    fraction = (1 - exp(-rate * duration)) / (rate * duration) if rate > _MIN_DRAG_RATE else 1.0
    return scaled(add_scaled(acceleration, relative_flow, rate), fraction)


@inline
def apply_form_drag(arrays: SoftArrays, body: Body, strength: float, is_air: bool) -> None:
    """Apply quadratic drag along the probes' normals, half on each side of the body.

    `strength` is the fluid's density times the drag coefficient and the duration. Water acts on the wet nodes
    and air on the dry ones, at each node's `flow`. The step is implicit, so it never reverses the flow.
    """
    for patch in range(*span(body.patches)):
        for index in range(*span(arrays.patches[patch].probes)):
            probe = arrays.probes[index]
            flow = ZERO
            exposure = 0.0
            for slot in range(4):
                node = arrays.nodes[probe.nodes[slot]]
                flow = add_scaled(flow, load_vector(node.flow), probe.weights[slot])
                exposure += probe.weights[slot] * (1 - node.wetness if is_air else node.wetness * node.drag)
            normal = load_vector(probe.normal)
            speed = dot(subtract(flow, interpolate(arrays.velocities, probe, 4)), normal)
            fluid_mass = strength / 4 * max(exposure, 0.0) * probe.area * abs(speed)
            inverse_mass = effective_inverse_mass(arrays.inverse_masses, probe, 4)
            impulse = speed * fluid_mass / (1 + fluid_mass * inverse_mass)
            apply_impulse(arrays.velocities, arrays.inverse_masses, probe, 4, scaled(normal, impulse))
