"""Water as a field of velocities: a current, eddies and wakes, which drag on nodes and push on faces."""

from collections.abc import Sequence
from math import cos, exp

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
from ...runtime.arrays import Floats, Record, Records, record_dtype
from ...runtime.kernels import inline, kernel
from ..collision.collider import MovingCollider, StaticCollider
from ..skeleton.shapes import SIDES, SIGNS
from .body import Water
from .locating import normal_of
from .state import SoftState, blend, lightness_of, share_out, span

POOL = record_dtype(
    centre=3,
    axes=(3, 3),
    half=3,
    walls=int,  # how many of the six sides, of which the top is the last
    is_weightless=int,
    density=float,
    drag=float,
    form_drag=float,
    swirl=float,
    eddy=float,
    wakes=float,
    current=3,
)
PUFF = record_dtype(place=3, velocity=3, radius=float, born=float)
_FADE = 1.0  # seconds
_MOST_PUFFS = 2000
_WALLS = {"NONE": 0, "OPEN": 5, "CLOSED": 6}
_SQUEEZE = 0.28  # the share of a pulse that draws in
_JET = 12.0  # acceleration, over its length and the square of the rate at which it draws in
_FREEBOARD = 0.5  # of the half-height, by which open walls stand above the surface


def _waves() -> Floats:
    """Each moves square to the way that it varies, so their sum has no sources (Kraichnan 1970)."""
    random = np.random.default_rng(7)
    ways = random.normal(size=(9, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    swings = np.cross(ways, random.normal(size=ways.shape))
    numbers = 2 * np.pi * np.geomspace(0.5, 3, len(ways))[:, None]
    speeds = numbers ** (-1 / 3)  # Kolmogorov's law
    swings *= np.sqrt(2) * speeds / np.linalg.norm(speeds) / np.linalg.norm(swings, axis=1, keepdims=True)
    return np.hstack([ways * numbers, swings, random.uniform(0, 2 * np.pi, (len(ways), 1))])


WAVES = _waves()


def pools_at(waters: Sequence[Water], frame: int) -> Records:
    pools = np.zeros(len(waters), POOL)
    for pool, water in zip(pools, waters, strict=True):
        at = min(frame, len(water.settings) - 1)
        matrix, settings = water.matrices[at], water.settings[at]
        pool["centre"], pool["half"] = matrix[:3, 3], np.linalg.norm(matrix[:3, :3], axis=0) + 1e-30
        pool["axes"] = (matrix[:3, :3] / pool["half"]).T
        pool["walls"], pool["is_weightless"] = _WALLS[settings.walls], settings.lift == "WEIGHTLESS"
        for name in ("density", "drag", "form_drag", "swirl", "eddy", "wakes", "current"):
            pool[name] = getattr(settings, name)
    return pools


def walls_of(water: Water) -> StaticCollider | MovingCollider:
    sides = SIDES[: _WALLS[water.settings[0].walls]]
    corners = SIGNS + (len(sides) < 6) * (SIGNS[:, 2:] > 0) * (0, 0, _FREEBOARD)
    faces, matrices = sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), np.array(water.matrices)
    if (matrices == matrices[0]).all():
        return StaticCollider(corners, faces, matrices[:1], friction=0)
    return MovingCollider(corners[None], faces, matrices, friction=0)


class Wakes:
    """Whatever moves leaves a trail of fading puffs of its own velocity."""

    def __init__(self) -> None:
        self.puffs: Records = np.zeros(0, PUFF)
        self._last: dict[object, Floats] = {}

    def stir(self, stirrer: object, places: Floats, velocities: Floats, radius: float, clock: float) -> None:
        last = self._last.setdefault(stirrer, places.copy())
        is_due = np.linalg.norm(places - last, axis=1) > radius / 3
        if is_due.any():
            last[is_due], added = places[is_due], np.zeros(is_due.sum(), PUFF)
            added["place"], added["velocity"] = places[is_due], velocities[is_due]
            added["radius"], added["born"] = radius, clock
            alive = self.puffs[self.puffs["born"] > clock - 4 * _FADE]
            self.puffs = np.concatenate([alive, added], dtype=PUFF)[-_MOST_PUFFS:]


def stirring_points(places: Floats) -> tuple[list[int], float]:
    """A few vertices that are far apart, and the radius of their wakes."""
    chosen, gaps = [], np.linalg.norm(places - places.mean(axis=0), axis=1)
    size = 2 * float(gaps.max())
    for _ in range(12):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(
            gaps if len(chosen) > 1 else np.inf, np.linalg.norm(places - places[chosen[-1]], axis=1)
        )
    return chosen, 0.4 * size


@inline
def flow_at(pool: Record, puffs: Records, place: Vector, clock: float) -> Vector:
    flow, offset = load_vector(pool.current), subtract(place, load_vector(pool.centre))
    for wave in WAVES:
        phase = (dot(load_vector(wave), offset) + wave[6] * pool.swirl * clock / 3) / pool.eddy + wave[6]
        flow = add_scaled(flow, load_vector(wave[3:]), pool.swirl * cos(phase))
    # Near a wall the flow is bent inwards, or everything would end up against one.
    for side in range(pool.walls):
        outward, half = scaled(load_row(pool.axes, side // 2), side % 2 * 2.0 - 1), pool.half[side // 2]
        nearness = ramp(dot(offset, outward), 0.7 * half, half)
        flow = add_scaled(
            flow, outward, -nearness * (max(dot(flow, outward), 0.0) + 2 * pool.swirl * nearness)
        )
    wake, total = ZERO, 0.0
    for puff in puffs:
        apart = subtract(place, load_vector(puff.place))
        if dot(apart, apart) < 6 * puff.radius**2:
            weight = exp(-dot(apart, apart) / puff.radius**2)
            wake = add_scaled(wake, load_vector(puff.velocity), weight * exp((puff.born - clock) / _FADE))
            total += weight
    return add_scaled(flow, wake, pool.wakes / max(total, 1.0))


@inline
def _wetness(pool: Record, place: Vector, cell: float) -> float:
    offset, depth = subtract(place, load_vector(pool.centre)), 1e300
    for side in range(6):
        if side >= pool.walls or pool.walls == 0:
            depth = min(
                depth,
                pool.half[side // 2] - (side % 2 * 2.0 - 1) * dot(offset, load_row(pool.axes, side // 2)),
            )
        elif abs(dot(offset, load_row(pool.axes, side // 2))) > pool.half[side // 2] + cell and side < 4:
            return 0.0
    is_beyond = abs(dot(offset, load_row(pool.axes, 2))) > pool.half[2] + cell
    return 0.0 if is_beyond else ramp(depth, -cell / 2, cell / 2)


@kernel
def drift(
    jellies: SoftState, pools: Records, puffs: Records, gravity: Vector, seconds: float, clock: float
) -> None:
    """Set each node's acceleration to the mean that lift and linear drag give it in `seconds`."""
    places, up = jellies.positions, normalized(subtract((0.0, 0.0, 1e-9), gravity))
    for body in jellies.bodies:
        chosen, thrust = 0, _jet(jellies, body, seconds, clock)
        for index in range(*span(body.pieces)):
            first, last = span(jellies.pieces[index].nodes)
            for at in range(first, last):
                node, place = jellies.nodes[at], load_row(places, at)
                node.wet = 0.0
                for number in range(len(pools)):
                    if _wetness(pools[number], place, body.cell) > node.wet:
                        chosen, node.wet = number, _wetness(pools[number], place, body.cell)
                pool = pools[chosen]
                store_vector(node.flow, flow_at(pool, puffs, place, clock) if node.wet else ZERO)
                lift = 1.0 if pool.is_weightless else pool.density / body.density
                pull = add_scaled(scaled(gravity, 1 - node.wet * lift), up, node.wet * node.top)
                pull = add_scaled(pull, thrust, node.wet * (not jellies.pieces[index].is_chain))
                rate, slip = (
                    node.wet * node.drag * pool.drag,
                    subtract(load_vector(node.flow), load_row(jellies.velocities, at)),
                )
                across = _dragged(pull, slip, rate, seconds)
                if jellies.pieces[index].is_chain:
                    # A slender body has half the drag along it.
                    tangent = normalized(
                        subtract(
                            load_row(places, min(at + 1, last - 1)), load_row(places, max(at - 1, first))
                        )
                    )
                    less = subtract(_dragged(pull, slip, rate / 2, seconds), across)
                    across = add_scaled(across, tangent, dot(less, tangent))
                store_row(jellies.pulls, at, across)
        _push_faces(jellies, body, pools[chosen].density * pools[chosen].form_drag * seconds)


@inline
def beat(phase: float) -> float:
    """From 0 to 1 and back in each whole phase: fast in and slow out."""
    return smoothstep(min(ramp(phase % 1, 0.0, _SQUEEZE), ramp(phase % 1, 1.0, _SQUEEZE)))


@inline
def _jet(jellies: SoftState, body: Record, seconds: float, clock: float) -> Vector:
    """Water that is squeezed out pushes back by the square of its flow (Daniel 1983)."""
    pace, total = max(beat(body.rate * (clock + seconds)) - beat(body.rate * clock), 0.0) / seconds, ZERO
    first, last = span(body.cells)
    for form in jellies.forms[first:last] if pace else jellies.forms[:0]:
        if form.pulse:
            total = add_scaled(total, normal_of(form, load_vector(body.axis)), form.pulse / (last - first))
    return scaled(total, _JET * body.length * length(total) * pace**2)


@inline
def _dragged(pull: Vector, slip: Vector, rate: float, seconds: float) -> Vector:
    share = (1 - exp(-rate * seconds)) / (rate * seconds) if rate > 1e-6 else 1.0
    return scaled(add_scaled(pull, slip, rate), share)


@inline
def _push_faces(jellies: SoftState, body: Record, strength: float) -> None:
    """Quadratic drag, half on each side of the body. It is implicit, so it never reverses a slip."""
    for index in range(*span(body.patches)):
        for at in range(*span(jellies.patches[index].probes)):
            probe, flow, wet = jellies.probes[at], ZERO, 0.0
            for slot in range(4):
                node = jellies.nodes[probe.nodes[slot]]
                flow = add_scaled(flow, load_vector(node.flow), probe.weights[slot])
                wet += probe.weights[slot] * node.wet * node.drag
            normal = load_vector(probe.normal)
            slip = dot(subtract(flow, blend(jellies.velocities, probe, 4)), normal)
            grip = strength / 4 * max(wet, 0.0) * probe.area * abs(slip)
            push = slip * grip / (1 + grip * lightness_of(jellies.lightness, probe, 4))
            share_out(jellies.velocities, jellies.lightness, probe, 4, scaled(normal, push))
