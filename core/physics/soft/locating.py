"""Where the cells and probes are now, and a body's surface near a place."""

from ...geometry.bvh import empty_box, enclose, refit, widen
from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
    dot,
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
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inline, kernel
from .cage import tetrahedron_at
from .contacts import NEAR
from .neo_hookean import cofactors, modes_of
from .state import SoftState, blend, span
from .voxels import MARGIN

_MOST_STRETCH = 30


@kernel
def locate(jellies: SoftState, seconds: float) -> int:
    """Boxes hold all that is passed in `seconds`. Returns a body that has been torn apart, or -1."""
    places, velocities, torn = jellies.positions, jellies.velocities, -1
    for number in range(len(jellies.bodies)):
        body = jellies.bodies[number]
        if body.is_asleep:
            continue
        (first, last), body.least_volume = span(body.cells), 1.0
        for index in range(first, last):
            cell, form, box = jellies.cells[index], jellies.forms[index], empty_box()
            modes = modes_of(places, cell)
            faces = cofactors((modes[1], modes[2], modes[4]))
            volume = max(dot(modes[1], faces[0]), 0.05 / cell.per_volume)
            body.least_volume = min(body.least_volume, volume * cell.per_volume)
            store_vector(form.centre, scaled(modes[0], 1 / 8))
            for axis in range(3):
                store_row(form.inward, axis, scaled(faces[axis], 4 / volume))
            for node in cell.corners:
                place = load_row(places, node)
                box = enclose(enclose(box, place), add_scaled(place, load_row(velocities, node), seconds))
            widen(jellies.cell_boxes[index], box, 0.0)
            if (
                not dot(modes[1], modes[1]) + dot(modes[2], modes[2]) + dot(modes[4], modes[4])
                < (4 * _MOST_STRETCH * body.cell) ** 2
            ):
                torn = number
        refit(jellies.boxes[body.boxes[0] : body.boxes[1]], jellies.cell_boxes[first:last])

        whole = empty_box()
        for index in range(*span(body.patches)):
            patch, box, radius = jellies.patches[index], empty_box(), 0.0
            for at in range(*span(patch.probes)):
                probe = jellies.probes[at]
                place, velocity = blend(places, probe, 4), blend(velocities, probe, 4)
                store_vector(probe.place, place)
                store_vector(probe.velocity, velocity)
                if patch.cell >= 0:
                    store_vector(
                        probe.normal, normal_of(jellies.forms[patch.cell], load_vector(probe.facing))
                    )
                box = enclose(
                    enclose(enclose(box, place), add_scaled(place, velocity, seconds)),
                    load_vector(probe.safe),
                )
                radius = max(radius, probe.radius)
            widen(patch.box, box, radius + NEAR * body.cell)
            whole = enclose(enclose(whole, load_vector(patch.box)), load_vector(patch.box[3:]))
        widen(body.box, whole, 0.0)
    return torn


@inline
def normal_of(form: Record, facing: Vector) -> Vector:
    return normalized(
        weighted_sum((load_row(form.inward, 0), load_row(form.inward, 1), load_row(form.inward, 2)), facing)
    )


@inline
def _inward(form: Record, offset: Vector) -> Vector:
    return (
        dot(load_row(form.inward, 0), offset),
        dot(load_row(form.inward, 1), offset),
        dot(load_row(form.inward, 2), offset),
    )


@inline
def roughly_in(form: Record, place: Vector) -> Vector:
    """A place in a cell's own coordinates, from 0 to 1, as if the cell were not warped."""
    return add(_inward(form, subtract(place, load_vector(form.centre))), (0.5, 0.5, 0.5))


@inline
def beyond(own: Vector) -> float:
    """How far outside the cell."""
    return max(abs(own[0] - 0.5), abs(own[1] - 0.5), abs(own[2] - 0.5)) - 0.5


@inline
def near_cell(own: Vector, reach: float) -> Vector:
    return (
        clamp(own[0], -reach, 1 + reach),
        clamp(own[1], -reach, 1 + reach),
        clamp(own[2], -reach, 1 + reach),
    )


@inline
def place_of(jellies: SoftState, values: Floats, cell: int, own: Vector) -> Vector:
    corners, weights = tetrahedron_at(own)
    total = ZERO
    for slot in range(4):
        total = add_scaled(total, load_row(values, jellies.cells[cell].corners[corners[slot]]), weights[slot])
    return total


@inline
def pulled_back(jellies: SoftState, cell: int, place: Vector) -> Vector:
    form = jellies.forms[cell]
    own = near_cell(roughly_in(form, place), 0.5)
    return near_cell(
        add(own, _inward(form, subtract(place, place_of(jellies, jellies.positions, cell, own)))), 0.5
    )


@inline
def distance_at(jellies: SoftState, body: Record, place: Vector) -> tuple[float, Vector]:
    """From the surface at rest, in cells, and its slope. The place is in lattice coordinates."""
    start, (width, depth, height) = body.field, (body.shape[0], body.shape[1], body.shape[2])
    x = clamp(place[0] * body.fineness + MARGIN - 0.5, 0.0, width - 1.001)
    y = clamp(place[1] * body.fineness + MARGIN - 0.5, 0.0, depth - 1.001)
    z = clamp(place[2] * body.fineness + MARGIN - 0.5, 0.0, height - 1.001)
    at = start + (int(x) * depth + int(y)) * height + int(z)
    x, y, z = x - int(x), y - int(y), z - int(z)
    near = _on_square(jellies.distances, at, height, y, z)
    far = _on_square(jellies.distances, at + depth * height, height, y, z)
    distance, slope_y, slope_z = lerp(near, far, x)
    return distance, scaled((far[0] - near[0], slope_y, slope_z), body.fineness)


@inline
def _on_square(values: Floats, at: int, stride: int, y: float, z: float) -> Vector:
    low_rise, high_rise = values[at + 1] - values[at], values[at + stride + 1] - values[at + stride]
    low, high = values[at] + z * low_rise, values[at + stride] + z * high_rise
    return low + y * (high - low), high - low, low_rise + y * (high_rise - low_rise)


@inline
def surface_near(jellies: SoftState, body: Record, cell: int, own: Vector) -> tuple[float, Vector, Vector]:
    """The distance in cells, the nearest point of the surface in the cell's coordinates, and its normal."""
    form, aspect = jellies.forms[cell], body.aspect
    distance, slope = distance_at(jellies, body, add(load_vector(form.origin), own))
    x, y, z = normalized((slope[0] / aspect[0], slope[1] / aspect[1], slope[2] / aspect[2]))
    nearest = add_scaled(own, (x / aspect[0], y / aspect[1], z / aspect[2]), -distance)
    return distance, near_cell(nearest, 0.5), normal_of(form, slope)
