"""Contacts with the scene's triangles, which have no inside. The water's walls are among them."""

from ...geometry.bvh import middle_and_half
from ...geometry.closest_points import crossing, on_segment, on_triangle
from ...geometry.vectors import (
    ZERO,
    Vector,
    along,
    between,
    dot,
    length,
    minus,
    plus,
    put,
    row,
    scaled,
    store,
    transformed,
    unit,
    vector,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inner, kernel
from ..collision.broadphase import ABOUT, NORMAL, Moving, all_within, corners_in, first_crossed, velocity_on
from ..collision.scene_bvh import World
from .contacts import NEAR, add_place, add_probe, begin, finish, may_close
from .locating import beyond, distance_at, near_cell, place_of, pulled_back, roughly_in, surface_near
from .state import Jellies, span

_FEW = 12  # triangles, which are quicker tried than searched for again
_LOOKOUT = 0.25  # cells
_SKIN, _CLEAR = 0.002, 0.05  # cells that a probe, and its safe place, keep off a collider


@inner
def _within(world: World, moving: Moving, share: float, frame: float, box: Floats, near: Floats) -> int:
    middle, half = middle_and_half(box)
    return all_within(world, moving, share, frame, middle, half, near)


@kernel
def with_scene(
    jellies: Jellies,
    world: World,
    moving: Moving,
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
                put(safe[at], vector(probe.place))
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


@inner
def _outside(probe: Record, near: Floats, skin: float) -> Vector:
    """Its place, brought back through whatever it has crossed."""
    safe, place = vector(probe.safe), vector(probe.place)
    for _ in range(4):
        first, _ = first_crossed(near, len(near), safe, along(place, unit(minus(place, safe)), 0.01 * skin))
        if first < 0:
            return place
        corner, normal = row(near[first], 0), row(near[first], NORMAL)
        normal = scaled(normal, 1.0 if dot(minus(safe, corner), normal) > 0 else -1.0)
        place = along(place, normal, skin - dot(minus(place, corner), normal))
    return safe


@inner
def _touch(
    jellies: Jellies,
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
    skin, velocity = _SKIN * body.cell, vector(probe.velocity)
    place = _outside(probe, near, skin)
    for index in range(len(near)):
        a, b, c = corners_in(near, index)
        # Even a collider that is outrun must be known of, for the safe place to keep ahead of it.
        reach = probe.radius + NEAR * body.cell + seconds * (length(velocity) + near[index, ABOUT, 1])
        nearest[index, 3] = 1e300
        if abs(dot(minus(place, a), row(near[index], NORMAL))) < reach:
            store(nearest, index, on_triangle(place, a, b, c))
            nearest[index, 3] = length(minus(place, row(nearest, index)))
    put(safe, place)
    for plane in range(3):
        best = 0
        for index in range(len(near)):
            best = index if nearest[index, 3] < nearest[best, 3] else best
        if nearest[best, 3] > 1e299:
            break
        point, carried = row(nearest, best), velocity_on(near, best, row(nearest, best))
        normal = unit(along(minus(place, point), row(near[best], NORMAL), 1e-9 * skin))
        for index in range(len(near)):
            if dot(minus(row(nearest, index), point), normal) < skin:
                nearest[index, 3] = 1e300
        gap = dot(minus(vector(probe.place), point), normal) - skin - probe.radius
        if may_close(body, gap, normal, minus(velocity, carried), seconds):
            contact = begin(contacts, count)
            add_probe(contact, probe)
            finish(jellies, contact, body, normal, gap, carried, surfaces[int(near[best, ABOUT, 0]), 0], True)
            count += 1
        # The safe place has to be outside where the collider will be.
        ahead = along(vector(safe), carried, seconds if plane == 0 and gap < NEAR * body.cell else 0.0)
        lack = _CLEAR * body.cell - dot(minus(ahead, along(point, carried, seconds)), normal)
        put(safe, along(ahead, normal, max(lack, 0.0)))
    return count


@inner
def _feel_edges(
    jellies: Jellies,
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
            tail, head = row(near[index], corner), row(near[index], (corner + 1) % 3)
            point = on_segment(vector(form.centre), tail, head)
            if length(minus(point, vector(form.centre))) < 2.5 * body.cell:
                point = on_segment(along(point, unit(minus(head, tail)), 0.4 * shift * body.cell), tail, head)
                own = roughly_in(form, point)
                distance = distance_at(jellies, body, plus(vector(form.origin), own))[0] + 0.5 * max(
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
    place, best, least = place_of(jellies, jellies.places, cell, own), 0, 1e300
    lookout = along(place, outward, min(distance, 0.0) * body.cell - _LOOKOUT * body.cell)
    for index in range(len(near)):
        a, b, c = corners_in(near, index)
        point = on_triangle(lookout, a, b, c)
        if length(minus(lookout, point)) < least:
            best, least, tip = index, length(minus(lookout, point)), point
    normal, carried = unit(minus(lookout, tip)), velocity_on(near, best, tip)
    gap, velocity = (
        dot(minus(place, tip), normal),
        minus(place_of(jellies, jellies.velocities, cell, own), carried),
    )
    if dot(normal, outward) > -0.3 or not may_close(body, gap, normal, velocity, seconds):
        return 0
    add_place(contact, jellies.cells[cell], own, 1.0)
    finish(jellies, contact, body, normal, gap, carried, surfaces[int(near[best, ABOUT, 0]), 0], True)
    return 1


@kernel
def start_outside(
    jellies: Jellies, world: World, moving: Moving, lookouts: Floats, to_lattice: Floats, near: Floats
) -> None:
    """A collider that passes through a body has the part that is hidden from its lookout behind it."""
    for number in range(len(jellies.bodies)):
        body = jellies.bodies[number]
        found = _within(world, moving, 0.0, 1.0, body.box, near)
        for index in range(*span(body.patches)):
            lookout = row(lookouts, jellies.patches[index].piece)
            for at in range(*span(jellies.patches[index].probes)):
                probe, soonest = jellies.probes[at], 1.5
                end = along(vector(probe.place), unit(minus(vector(probe.place), lookout)), _SKIN * body.cell)
                for triangle in range(found):
                    a, b, c = corners_in(near, triangle)
                    share = crossing(lookout, end, a, b, c)
                    point = between(lookout, end, share)
                    if (
                        share < soonest
                        and distance_at(jellies, body, transformed(to_lattice, number, point, 1.0))[0] < 0.3
                    ):
                        soonest = share
                        put(probe.safe, along(point, unit(minus(lookout, point)), _CLEAR * body.cell))
