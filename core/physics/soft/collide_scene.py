"""Contacts of soft bodies with the scene's triangles, among which are the walls of any water.

A body is simulated as a cage of hexahedral cells. Probes are the points of its surface that are tested for
collisions, and a patch is the probes of one cell. A cell's local coordinates run from 0 to 1 along its edges.
Lattice coordinates measure the whole undeformed cage, in cells.

Triangles have no inside. So each probe remembers a safe position that is outside every collider, and the
segment from there tells which side of a triangle it belongs on.

`triangles` is (count, 8, 3), from the broadphase. Each has three corners, the normal, the corners'
velocities, and metadata. `surfaces` has a row of material properties for each collider. `static` and `moving`
are the BVHs of all the scene's triangles.
"""

from ...geometry.bvh import centre_and_half_size
from ...geometry.closest_points import closest_on_triangle, intersect_segment_triangle
from ...geometry.vectors import (
    Vector,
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
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import (
    COLLIDER,
    FRICTION,
    METADATA,
    NORMAL,
    TOP_SPEED,
    MovingTriangles,
    corners_in,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from .collide_edges import collide_edges, expel_edge
from .contacts import CONTACT_MARGIN, add_probe, finish_contact, may_close, next_contact
from .locating import (
    signed_distance_at,
)
from .state import Body, Probe, SoftArrays, span

_DISTANCE = 3  # the column of `closest`, after the closest point

_FEW_TRIANGLES = 12  # Up to this many around a body are quicker tested than searched for by each patch.
_FAR = 1e300  # the distance of a triangle that is ruled out
_NEARLY_FAR = 1e299
_NO_HIT = 1.5  # a fraction of a segment that is beyond its end

# Probes against faces.
_SKIN = 0.002  # cells that a probe keeps off a collider
_SAFE_CLEARANCE = 0.05  # cells that its safe position keeps off
_SEGMENT_OVERSHOOT = 0.01  # skins, so that a probe exactly on a triangle counts as through it
_NORMAL_BIAS = 1e-9  # skins, so that such a probe takes the triangle's normal
_MAX_CROSSINGS = 4
_MAX_PLANES = 3
_MAX_START_DISTANCE = 0.3  # cells from a body, within which a collider counts as passing through it


@inline
def _find_triangles_in(
    static: SceneBvh,
    moving: MovingTriangles,
    frame_fraction: float,
    frame_time: float,
    box: Floats,
    triangles: Floats,
) -> int:
    """Write the triangles near a bounding box to `triangles`, and return how many there are."""
    centre, half_size = centre_and_half_size(box)
    return find_triangles(static, moving, frame_fraction, frame_time, centre, half_size, triangles)


@kernel
def find_contacts(
    arrays: SoftArrays,
    static: SceneBvh,
    moving: MovingTriangles,
    surfaces: Floats,
    frame_fraction: float,
    frame_time: float,
    duration: float,
    triangles: Floats,
    closest: Floats,
    safe_positions: Floats,
    contacts: Records,
    count: int,
) -> int:
    """Write contacts with the scene after the `count` in use, and return the new count.

    The search is made `frame_fraction` into a frame of `frame_time` seconds, and looks `duration` seconds
    ahead. `triangles` and `closest` are scratch space. `safe_positions` gets each probe's next safe position.
    """
    for body in arrays.bodies:
        if body.state.is_asleep:
            continue
        first_contact = count
        around_body = _find_triangles_in(
            static, moving, frame_fraction, frame_time, body.state.box, triangles[: _FEW_TRIANGLES + 1]
        )
        body.state.time_since_dent += duration
        was_pierced, body.state.is_pierced = body.state.is_pierced, 0
        for index in range(*span(body.patches)):
            patch = arrays.patches[index]
            nearby = around_body
            if around_body > _FEW_TRIANGLES:
                nearby = _find_triangles_in(static, moving, frame_fraction, frame_time, patch.box, triangles)
            for probe_index in range(*span(patch.probes)):
                probe = arrays.probes[probe_index]
                store_vector(safe_positions[probe_index], load_vector(probe.position))
                if nearby and not probe.is_pinned:
                    count = _collide_probe(
                        arrays,
                        body,
                        probe,
                        triangles[:nearby],
                        closest,
                        surfaces,
                        duration,
                        safe_positions[probe_index],
                        contacts,
                        count,
                    )
            if nearby and patch.cell >= 0 and not body.state.is_sunk:
                for side in range(-1, 2):
                    contact = next_contact(contacts, count)
                    count += collide_edges(
                        arrays, body, patch.cell, side, triangles[:nearby], surfaces, duration, contact
                    )
        if (was_pierced or body.state.is_pierced) and not body.is_pinned:
            for cell in range(*span(body.cells)):
                box = arrays.cell_boxes[cell]
                nearby = _find_triangles_in(static, moving, frame_fraction, frame_time, box, triangles)
                for side in range(-1, 2):
                    count += expel_edge(
                        arrays, body, cell, side, triangles[:nearby], next_contact(contacts, count)
                    )
        if body.state.is_sunk:  # It started inside a collider, and may be out by now.
            body.state.is_sunk = 0
            for contact in contacts[first_contact:count]:
                body.state.is_sunk |= contact.gap < -CONTACT_MARGIN * body.cell_size
    return count


@inline
def _position_outside(probe: Probe, triangles: Floats, skin: float) -> Vector:
    """Return a probe's position, projected back through the triangles between it and its safe position.

    The result keeps `skin` metres off those triangles. If they are too many, it is the safe position.
    """
    safe = load_vector(probe.safe_position)
    position = load_vector(probe.position)
    for _ in range(_MAX_CROSSINGS):
        end = add_scaled(position, normalized(subtract(position, safe)), _SEGMENT_OVERSHOOT * skin)
        crossed, _ = first_intersection(triangles, len(triangles), safe, end)
        if crossed < 0:
            return position
        corner = load_row(triangles[crossed], 0)
        normal = load_row(triangles[crossed], NORMAL)
        normal = scaled(normal, 1.0 if dot(subtract(safe, corner), normal) > 0 else -1.0)
        position = add_scaled(position, normal, skin - dot(subtract(position, corner), normal))
    return safe


@inline
def _collide_probe(
    arrays: SoftArrays,
    body: Body,
    probe: Probe,
    triangles: Floats,
    closest: Floats,
    surfaces: Floats,
    duration: float,
    safe_position: Floats,
    contacts: Records,
    count: int,
) -> int:
    """Write a probe's contacts with up to three planes and its next `safe_position`. Return the new count.

    The planes are taken nearest first, and each rules out the triangles whose closest points are behind it.
    A row of `closest` is a triangle's closest point and then its distance.
    """
    skin = _SKIN * body.cell_size
    velocity = load_vector(probe.velocity)
    position = _position_outside(probe, triangles, skin)
    for index in range(len(triangles)):
        a, b, c = corners_in(triangles, index)
        # Even a collider that the probe outruns counts, since the safe position has to keep ahead of it.
        reach = (
            probe.radius
            + CONTACT_MARGIN * body.cell_size
            + duration * (length(velocity) + triangles[index, METADATA, TOP_SPEED])
        )
        closest[index, _DISTANCE] = _FAR
        if abs(dot(subtract(position, a), load_row(triangles[index], NORMAL))) < reach:
            store_row(closest, index, closest_on_triangle(position, a, b, c))
            closest[index, _DISTANCE] = length(subtract(position, load_row(closest, index)))
    store_vector(safe_position, position)
    for plane in range(_MAX_PLANES):
        best = 0
        for index in range(len(triangles)):
            best = index if closest[index, _DISTANCE] < closest[best, _DISTANCE] else best
        if closest[best, _DISTANCE] > _NEARLY_FAR:
            break
        point = load_row(closest, best)
        collider_velocity = velocity_on(triangles, best, load_row(closest, best))
        normal = normalized(
            add_scaled(subtract(position, point), load_row(triangles[best], NORMAL), _NORMAL_BIAS * skin)
        )
        for index in range(len(triangles)):
            if dot(subtract(load_row(closest, index), point), normal) < skin:
                closest[index, _DISTANCE] = _FAR
        gap = dot(subtract(load_vector(probe.position), point), normal) - skin - probe.radius
        if may_close(body, gap, normal, subtract(velocity, collider_velocity), duration):
            contact = next_contact(contacts, count)
            add_probe(contact, probe)
            friction = surfaces[int(triangles[best, METADATA, COLLIDER]), FRICTION]
            finish_contact(arrays, contact, body, normal, gap, collider_velocity, friction, is_gap_exact=True)
            count += 1
        # The safe position moves with a collider that it touches, and has to be outside where that will be.
        carried = add_scaled(
            load_vector(safe_position),
            collider_velocity,
            duration if plane == 0 and gap < CONTACT_MARGIN * body.cell_size else 0.0,
        )
        deficit = _SAFE_CLEARANCE * body.cell_size - dot(
            subtract(carried, add_scaled(point, collider_velocity, duration)), normal
        )
        store_vector(safe_position, add_scaled(carried, normal, max(deficit, 0.0)))
    return count


@kernel
def set_initial_safe_positions(
    arrays: SoftArrays,
    static: SceneBvh,
    moving: MovingTriangles,
    viewpoints: Floats,
    to_lattice: Floats,
    triangles: Floats,
) -> None:
    """Decide which side of a collider a body belongs on, if it starts with the collider passing through it.

    Each connected piece of a body has a viewpoint that is taken to be outside. A probe that a collider hides
    from there gets a safe position in front of that collider. `to_lattice` is a (3, 4) matrix for each body.
    """
    for body_index in range(len(arrays.bodies)):
        body = arrays.bodies[body_index]
        if body.cells[0] == body.cells[1]:
            continue
        # The search is at the very start of a frame, taken to be one second long.
        nearby = _find_triangles_in(static, moving, 0.0, 1.0, body.state.box, triangles)
        for index in range(*span(body.patches)):
            viewpoint = load_row(viewpoints, arrays.patches[index].piece)
            for probe_index in range(*span(arrays.patches[index].probes)):
                probe = arrays.probes[probe_index]
                first_hit = _NO_HIT
                end = add_scaled(
                    load_vector(probe.position),
                    normalized(subtract(load_vector(probe.position), viewpoint)),
                    _SKIN * body.cell_size,
                )
                for triangle in range(nearby):
                    a, b, c = corners_in(triangles, triangle)
                    fraction = intersect_segment_triangle(viewpoint, end, a, b, c)
                    point = lerp(viewpoint, end, fraction)
                    if fraction < first_hit:
                        lattice_position = transform_by(to_lattice, body_index, point, 1.0)
                        if signed_distance_at(arrays, body, lattice_position)[0] < _MAX_START_DISTANCE:
                            first_hit = fraction
                            back = normalized(subtract(viewpoint, point))
                            safe = add_scaled(point, back, _SAFE_CLEARANCE * body.cell_size)
                            store_vector(probe.safe_position, safe)
