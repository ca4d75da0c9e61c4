"""Contacts with the scene's triangles, which have no inside. The water's walls are among them."""

from ...geometry.bvh import centre_and_half_size
from ...geometry.closest_points import closest_on_segment, closest_on_triangle, intersect_segment_triangle
from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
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
    transform_by,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import (
    METADATA,
    NORMAL,
    MovingTriangles,
    corners_in,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from .contacts import NEAR, add_place, add_probe, begin, finish, may_close
from .locating import beyond, distance_at, near_cell, place_of, pulled_back, roughly_in, surface_near
from .state import SoftState, span

_FEW = 12  # triangles, which are quicker tried than searched for again
_LOOKOUT = 0.25  # cells
_SKIN, _CLEAR = 0.002, 0.05  # cells that a probe, and its safe place, keep off a collider


@inline
def _within(
    world: SceneBvh, moving: MovingTriangles, share: float, frame: float, box: Floats, near: Floats
) -> int:
    middle, half = centre_and_half_size(box)
    return find_triangles(world, moving, share, frame, middle, half, near)


@kernel
def with_scene(
    jellies: SoftState,
    world: SceneBvh,
    moving: MovingTriangles,
    surfaces: Floats,
    times: Vector,
    near: Floats,
    nearest: Floats,
    safe: Floats,
    contacts: Records,
    count: int,
) -> int:
    """`times` are the share of the frame that has gone, its seconds, and the seconds to look ahead."""
    share, frame, seconds = times
    for body in jellies.bodies:
        if body.is_asleep:
            continue
        first = count
        everywhere = _within(world, moving, share, frame, body.box, near[: _FEW + 1])
        for index in range(*span(body.patches)):
            patch = jellies.patches[index]
            found = (
                everywhere if everywhere <= _FEW else _within(world, moving, share, frame, patch.box, near)
            )
            for at in range(*span(patch.probes)):
                probe = jellies.probes[at]
                store_vector(safe[at], load_vector(probe.place))
                if found and not probe.is_held:
                    count = _touch(
                        jellies,
                        body,
                        probe,
                        near[:found],
                        nearest,
                        surfaces,
                        seconds,
                        safe[at],
                        contacts,
                        count,
                    )
            if found and patch.cell >= 0:
                for shift in range(0 if body.is_sunk else 3):
                    contact = begin(contacts, count)
                    count += _feel_edges(
                        jellies, body, patch.cell, shift - 1, near[:found], surfaces, seconds, contact
                    )
        if body.is_sunk:
            body.is_sunk = 0
            for contact in contacts[first:count]:
                body.is_sunk |= contact.gap < -NEAR * body.cell
    return count


@inline
def _outside(probe: Record, near: Floats, skin: float) -> Vector:
    """Its place, brought back through whatever it has crossed."""
    safe, place = load_vector(probe.safe), load_vector(probe.place)
    for _ in range(4):
        first, _ = first_intersection(
            near, len(near), safe, add_scaled(place, normalized(subtract(place, safe)), 0.01 * skin)
        )
        if first < 0:
            return place
        corner, normal = load_row(near[first], 0), load_row(near[first], NORMAL)
        normal = scaled(normal, 1.0 if dot(subtract(safe, corner), normal) > 0 else -1.0)
        place = add_scaled(place, normal, skin - dot(subtract(place, corner), normal))
    return safe


@inline
def _touch(
    jellies: SoftState,
    body: Record,
    probe: Record,
    near: Floats,
    nearest: Floats,
    surfaces: Floats,
    seconds: float,
    safe: Floats,
    contacts: Records,
    count: int,
) -> int:
    """Up to three planes, nearest first. Each hides the triangles whose nearest points are behind it."""
    skin, velocity = _SKIN * body.cell, load_vector(probe.velocity)
    place = _outside(probe, near, skin)
    for index in range(len(near)):
        a, b, c = corners_in(near, index)
        # Even a collider that is outrun must be known of, for the safe place to keep ahead of it.
        reach = probe.radius + NEAR * body.cell + seconds * (length(velocity) + near[index, METADATA, 1])
        nearest[index, 3] = 1e300
        if abs(dot(subtract(place, a), load_row(near[index], NORMAL))) < reach:
            store_row(nearest, index, closest_on_triangle(place, a, b, c))
            nearest[index, 3] = length(subtract(place, load_row(nearest, index)))
    store_vector(safe, place)
    for plane in range(3):
        best = 0
        for index in range(len(near)):
            best = index if nearest[index, 3] < nearest[best, 3] else best
        if nearest[best, 3] > 1e299:
            break
        point, carried = load_row(nearest, best), velocity_on(near, best, load_row(nearest, best))
        normal = normalized(add_scaled(subtract(place, point), load_row(near[best], NORMAL), 1e-9 * skin))
        for index in range(len(near)):
            if dot(subtract(load_row(nearest, index), point), normal) < skin:
                nearest[index, 3] = 1e300
        gap = dot(subtract(load_vector(probe.place), point), normal) - skin - probe.radius
        if may_close(body, gap, normal, subtract(velocity, carried), seconds):
            contact = begin(contacts, count)
            add_probe(contact, probe)
            finish(
                jellies, contact, body, normal, gap, carried, surfaces[int(near[best, METADATA, 0]), 0], True
            )
            count += 1
        # The safe place has to be outside where the collider will be.
        ahead = add_scaled(
            load_vector(safe), carried, seconds if plane == 0 and gap < NEAR * body.cell else 0.0
        )
        lack = _CLEAR * body.cell - dot(subtract(ahead, add_scaled(point, carried, seconds)), normal)
        store_vector(safe, add_scaled(ahead, normal, max(lack, 0.0)))
    return count


@inline
def _feel_edges(
    jellies: SoftState,
    body: Record,
    cell: int,
    shift: int,
    near: Floats,
    surfaces: Floats,
    seconds: float,
    contact: Record,
) -> int:
    """A step or a spike passes between probes, so one more goes where an edge is deepest in a cell.

    `shift` chooses the middle of the edge's way past the cell, or a point to one side.
    """
    form, least, tip, is_found = jellies.forms[cell], 1.5, ZERO, False
    for index in range(len(near)):
        for corner in range(3):
            tail, head = load_row(near[index], corner), load_row(near[index], (corner + 1) % 3)
            point = closest_on_segment(load_vector(form.centre), tail, head)
            if length(subtract(point, load_vector(form.centre))) < 2.5 * body.cell:
                point = closest_on_segment(
                    add_scaled(point, normalized(subtract(head, tail)), 0.4 * shift * body.cell), tail, head
                )
                own = roughly_in(form, point)
                distance = distance_at(jellies, body, add(load_vector(form.origin), own))[0] + 0.5 * max(
                    beyond(own), 0.0
                )
                if distance < least:
                    least, tip, is_found = distance, point, True
    if not is_found:
        return 0
    distance, own, outward = surface_near(jellies, body, cell, pulled_back(jellies, cell, tip))
    if beyond(own) > 0.3:
        return 0
    # The collider is seen from within the body, so that a seam in a floor is just more floor.
    own = near_cell(own, 0.0)
    place, best, least = place_of(jellies, jellies.positions, cell, own), 0, 1e300
    lookout = add_scaled(place, outward, min(distance, 0.0) * body.cell - _LOOKOUT * body.cell)
    for index in range(len(near)):
        a, b, c = corners_in(near, index)
        point = closest_on_triangle(lookout, a, b, c)
        if length(subtract(lookout, point)) < least:
            best, least, tip = index, length(subtract(lookout, point)), point
    normal, carried = normalized(subtract(lookout, tip)), velocity_on(near, best, tip)
    gap, velocity = (
        dot(subtract(place, tip), normal),
        subtract(place_of(jellies, jellies.velocities, cell, own), carried),
    )
    if dot(normal, outward) > -0.3 or not may_close(body, gap, normal, velocity, seconds):
        return 0
    add_place(contact, jellies.cells[cell], own, 1.0)
    finish(jellies, contact, body, normal, gap, carried, surfaces[int(near[best, METADATA, 0]), 0], True)
    return 1


@kernel
def start_outside(
    jellies: SoftState,
    world: SceneBvh,
    moving: MovingTriangles,
    lookouts: Floats,
    to_lattice: Floats,
    near: Floats,
) -> None:
    """A collider that passes through a body has the part that is hidden from its lookout behind it."""
    for number in range(len(jellies.bodies)):
        body = jellies.bodies[number]
        found = _within(world, moving, 0.0, 1.0, body.box, near)
        for index in range(*span(body.patches)):
            lookout = load_row(lookouts, jellies.patches[index].piece)
            for at in range(*span(jellies.patches[index].probes)):
                probe, soonest = jellies.probes[at], 1.5
                end = add_scaled(
                    load_vector(probe.place),
                    normalized(subtract(load_vector(probe.place), lookout)),
                    _SKIN * body.cell,
                )
                for triangle in range(found):
                    a, b, c = corners_in(near, triangle)
                    share = intersect_segment_triangle(lookout, end, a, b, c)
                    point = lerp(lookout, end, share)
                    if (
                        share < soonest
                        and distance_at(jellies, body, transform_by(to_lattice, number, point, 1.0))[0] < 0.3
                    ):
                        soonest = share
                        store_vector(
                            probe.safe,
                            add_scaled(point, normalized(subtract(lookout, point)), _CLEAR * body.cell),
                        )
