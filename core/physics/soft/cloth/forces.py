"""The slow forces on cloth and ropes: weight, bending, and lift and drag. They are held for a few substeps.

A fabric is a cloth, a rope or a net, and its elements are triangles or segments. These kernels act on the
fabrics that take the given number of substeps in the present interval.
"""

from math import exp, pi, sin, sqrt

from ....geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_row,
    store_vector,
    subtract,
    weighted_sum,
)
from ....runtime.kernels import inline, kernel
from ...air import AIR_DENSITY
from ...rigid.state import STANDARD_GRAVITY
from ..edges import LOCKING_STRAIN
from ..settings import WATER_DENSITY
from ..sleeping import MAX_ACTIVITY
from ..state import Body, SoftArrays, span
from .state import ClothArrays, Element, Fabric, Hinge, corners_of

_DRAG_COEFFICIENT = 1.2  # of a flat plate or a cylinder, across the flow
_FRICTION_COEFFICIENT = 0.045  # along the flow, with the ripples that the mesh is too coarse to show
_MIN_AIR_SPEED = 0.5  # m/s. Slower motion is damped in proportion to its speed.
_WAKING_WIND = 0.1  # m/s
_SWAY_DAMPING = 0.4  # times sqrt(gravity / length), the rate at which motion about the fixed nodes dies down

# A flag sheds vortices, which travel along it. They are given as waves in the wind, across the wind.
_FLUTTER = 0.2  # their speed over the wind's
_FLUTTER_WAVELENGTH = 0.45  # of the cloth's length
_FLUTTER_TRAVEL = 0.65  # their speed along the cloth, over the wind's
_FLUTTER_WAVES = (  # each one's wave vector and amplitude: along the wind, to its side, and up
    ((1.0, 0.0, -0.4), (0.0, 1.0, 0.0)),
    ((1.73, 0.0, 0.6), (0.0, 0.6, 0.0)),
    ((0.81, 0.5, 0.0), (0.0, 0.0, 0.25)),
)

# An edge is a standard linear solid, whose rest length creeps under load and then recovers.
CREEP = 7.0  # over the strain that comes at once
_CREEP_TIME, _RECOVERY_TIME = 0.012, 0.4  # s
_MAX_CREEP_STEP = 0.15  # of what is left
_ELASTIC_STRAIN = 0.005  # Under a load, the solver's strain beyond this creeps too, or nets would bounce.

BENDING_STABILITY = 1.5  # the most that a squared frequency times the squared duration may be
_BENDING_VISCOSITY = 0.02  # s, where that is stable
_THIRDS = 1 / 3, 1 / 3, 1 / 3


@kernel
def update_flows(
    arrays: SoftArrays, cloth: ClothArrays, gravity: Vector, is_wet: bool, duration: float
) -> None:
    """Set the weights and the flows for an interval, and wake the fabrics that are in a wind.

    If `is_wet`, the nodes' accelerations have just been set by the water.
    """
    up = normalized(subtract((0.0, 0.0, 1e-9), gravity))
    for fabric in cloth.fabrics:
        body = arrays.bodies[fabric.body]
        first, last = span(body.nodes)
        wind = frame_velocity = ZERO
        fabric.fixed_count = 0
        squared_speed = 0.0
        for node in range(first, last):
            wind = add_scaled(wind, load_row(cloth.winds, node), 1 / (last - first))
            squared_speed = max(squared_speed, dot(load_row(cloth.winds, node), load_row(cloth.winds, node)))
            if not arrays.inverse_masses[node]:
                frame_velocity = add(frame_velocity, load_row(arrays.velocities, node))
                fabric.fixed_count += 1
        frame_velocity = scaled(frame_velocity, 1 / max(fabric.fixed_count, 1))
        store_vector(fabric.frame_velocity, frame_velocity)
        if squared_speed > _WAKING_WIND**2:
            body.state.activity, body.state.is_asleep = MAX_ACTIVITY, 0
        if body.state.is_asleep:
            continue
        wind = subtract(wind, frame_velocity)
        fabric.wind_speed = length(wind)
        wavenumber = 2 * pi / (_FLUTTER_WAVELENGTH * body.length)
        fabric.flutter_phase += wavenumber * _FLUTTER_TRAVEL * fabric.wind_speed * duration
        flutter = _FLUTTER * fabric.wind_speed * (fabric.is_held and not fabric.is_rope)
        along = normalized(wind)
        side = normalized(cross(up, along))
        centre = load_vector(arrays.pieces[body.pieces[0]].centre)
        for node in range(first, last):
            record = arrays.nodes[node]
            flow = load_row(cloth.winds, node)
            if flutter:
                offset = scaled(subtract(load_row(arrays.positions, node), centre), wavenumber)
                phases = dot(offset, along) - fabric.flutter_phase, dot(offset, side), dot(offset, up)
                for wave_vector, amplitudes in _FLUTTER_WAVES:
                    wave = flutter * sin(dot(wave_vector, phases) + fabric.body)
                    flow = add_scaled(flow, weighted_sum((along, side, up), amplitudes), wave)
            store_row(cloth.flows, node, lerp(flow, load_vector(record.flow), record.wetness))
            acceleration = load_row(arrays.accelerations, node) if is_wet else gravity
            store_row(cloth.weights, node, scaled(acceleration, record.mass))


@kernel
def update_forces(arrays: SoftArrays, cloth: ClothArrays, substeps: int, dt: float, duration: float) -> None:
    """Set the accelerations, and the edges' creep and gains, for `duration` seconds of substeps of `dt`."""
    forces = arrays.accelerations  # until they are divided by the masses
    for fabric in cloth.fabrics:
        body = arrays.bodies[fabric.body]
        if body.state.substeps != substeps:
            continue
        _update_edges(arrays, body, fabric, dt, duration)
        # Bending is measured where the nodes will be, which damps it as a Kelvin-Voigt solid.
        stable = BENDING_STABILITY / (duration * fabric.squared_bending_frequency + 1e-30)
        lead = max(duration, min(_BENDING_VISCOSITY, stable / 2))
        sway_damping = _SWAY_DAMPING * sqrt(STANDARD_GRAVITY / body.length) * (fabric.fixed_count > 0)
        for node in range(*span(body.nodes)):
            velocity = load_row(arrays.velocities, node)
            store_row(cloth.ahead, node, add_scaled(load_row(arrays.positions, node), velocity, lead))
            sway = subtract(velocity, load_vector(fabric.frame_velocity))
            weight = load_row(cloth.weights, node)
            store_row(forces, node, add_scaled(weight, sway, -sway_damping * arrays.nodes[node].mass))
        for index in range(*span(fabric.hinges)):
            _bend(arrays, cloth, cloth.hinges[index], BENDING_STABILITY / (duration * lead))
        for index in range(*span(fabric.elements)):
            _drag(arrays, cloth, cloth.elements[index], fabric.is_rope > 0, duration)
        for node in range(*span(body.nodes)):
            store_row(forces, node, scaled(load_row(forces, node), arrays.inverse_masses[node]))


@inline
def _update_edges(arrays: SoftArrays, body: Body, fabric: Fabric, dt: float, duration: float) -> None:
    """Let the edges creep, and give them the gains that their stiffness has in substeps of `dt` seconds."""
    loading = min(duration / _CREEP_TIME, _MAX_CREEP_STEP)
    recovering = 1 - exp(-duration / _RECOVERY_TIME)
    buckling_gain = min((fabric.buckling_frequency * dt) ** 2, 1.0)
    strain = 0.0
    for index in range(*span(body.edges)):
        edge = arrays.edges[index]
        elastic = min(edge.pull * (1 / edge.gain - 1), LOCKING_STRAIN * edge.rest_length)
        excess = min(
            max(edge.pull - _ELASTIC_STRAIN * edge.rest_length, 0.0), LOCKING_STRAIN * edge.rest_length
        )
        change = CREEP * (elastic + excess * fabric.is_loaded) - edge.creep
        edge.creep += change * (loading if change > 0 else recovering)
        edge.gain = dt**2 / (dt**2 + edge.squared_period / (1 + CREEP))
        edge.buckling_gain = min(buckling_gain, edge.gain)
        if edge.pull > strain * edge.rest_length:
            strain = edge.pull / edge.rest_length
    fabric.solver_strain = strain


@inline
def _add_force(arrays: SoftArrays, node: int, force: Vector, weight: float) -> None:
    store_row(arrays.accelerations, node, add_scaled(load_row(arrays.accelerations, node), force, weight))


@inline
def _bend(arrays: SoftArrays, cloth: ClothArrays, hinge: Hinge, max_squared_frequency: float) -> None:
    """Add a hinge's forces. One that would vibrate too fast is softened."""
    origin = load_row(cloth.ahead, hinge.nodes[0])
    edge = subtract(load_row(cloth.ahead, hinge.nodes[1]), origin)
    left = scaled(subtract(load_row(cloth.ahead, hinge.nodes[2]), origin), 1.0 * hinge.weights[2])
    right = scaled(subtract(load_row(cloth.ahead, hinge.nodes[3]), origin), 1.0 * hinge.weights[3])
    curvature = add_scaled(add(left, right), edge, 1.0 * hinge.weights[1])
    if hinge.rest_curvature:
        normal = normalized(cross(edge, subtract(left, right)))
        curvature = add_scaled(curvature, normal, -1.0 * hinge.rest_curvature)
    stiffness = 1.0 * hinge.stiffness
    if hinge.squared_frequency > max_squared_frequency:
        stiffness *= max_squared_frequency / hinge.squared_frequency
    for slot in range(4):
        _add_force(arrays, hinge.nodes[slot], curvature, -stiffness * hinge.weights[slot])


@inline
def _drag(arrays: SoftArrays, cloth: ClothArrays, element: Element, is_rope: bool, duration: float) -> None:
    """Add the pressure across an element and the friction along it. Neither can reverse the flow past it."""
    shares = (0.5, 0.5, 0.0) if is_rope else _THIRDS
    flow = subtract(
        weighted_sum(corners_of(cloth.flows, element), shares),
        weighted_sum(corners_of(arrays.velocities, element), shares),
    )
    a, b, c = corners_of(arrays.positions, element)
    axis = subtract(b, a) if is_rope else cross(subtract(b, a), subtract(c, a))
    axial = scaled(axis, dot(flow, axis) / (dot(axis, axis) + 1e-60))
    across = subtract(flow, axial) if is_rope else axial
    wetness = arrays.nodes[element.nodes[0]].wetness
    speed = length(flow)
    flux = AIR_DENSITY * max(speed, _MIN_AIR_SPEED) + wetness * WATER_DENSITY * speed  # kg/(m² s)
    limit = element.mass / duration
    friction = min(_FRICTION_COEFFICIENT / 2 * flux * element.area, limit)
    pressure = min(_DRAG_COEFFICIENT / 2 * flux * element.area, limit)
    force = add_scaled(scaled(flow, friction), across, pressure - friction)
    for corner in range(3):
        _add_force(arrays, element.nodes[corner], force, shares[corner])
