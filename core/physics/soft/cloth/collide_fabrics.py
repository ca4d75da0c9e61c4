"""Contacts of cloth and ropes with themselves and each other: a node against a face, or two edges.

A fabric is a cloth, a rope or a net, and its elements are triangles or segments. The pairs of features that
may touch are kept in a list (Verlet 1967), which is made anew when a node strays from the path that it was
taken to follow. Every few substeps the pairs are measured, and the close ones become contacts. A cluster is a
group of fabrics whose boxes overlap.
"""

from ....geometry.bvh import centre_and_half_size, items_of, next_overlap, overlap, skip_subtree
from ....geometry.closest_points import barycentric, closest_on_triangle
from ....geometry.vectors import (
    ZERO,
    Vector,
    add_scaled,
    cross,
    dot,
    length,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_row,
    store_vector,
    subtract,
    weighted_sum,
)
from ....runtime.arrays import Floats, Records
from ....runtime.kernels import inline, kernel
from ..contacts import finish_contact, next_contact
from ..state import Body, SoftArrays, span
from .state import (
    MIN_FREE_WEIGHT,
    OWNS_EDGE,
    OWNS_FACE,
    OWNS_NODE,
    ClothArrays,
    Element,
    Fabric,
    Pair,
    closest_between_segments,
    corners_of,
    extent_along,
    refit_elements,
)

# These are in edges.
_PATH_MARGIN = 0.12  # by which a node may stray
_MAX_PATH = 1.0
_CONTACT_MARGIN = 0.05

_MIN_THICKNESS = 0.01  # radii. Features that start closer are left to pass through each other.
_MAX_HORIZON = 1 / 60  # s
_REST_CLEARANCE = 0.7  # of their distance at the start, the most that two features keep apart
_UNFOLDED = 0.7  # of the distance at rest between the centres of two faces that share a node
_FLAT_LEAF = 0.88  # the length of the mean of its faces' normals
_FLAT_COSINE = 0.45  # between those of two leaves
_RECOVERY = 0.3  # of an overlap, between two measurements
_MAX_CROSSED = 200  # pairs of a fabric that are remembered when the list is made anew
_APART, _TOUCHING, _CROSSED = range(3)

Weights = tuple[float, float, float, float]


@kernel
def find_contacts(
    arrays: SoftArrays, cloth: ClothArrays, substeps: int, duration: float, contacts: Records
) -> int:
    """Write the contacts that may close in `duration` seconds, and return their number, which may not fit.

    They are those of the fabrics that take this many substeps in the present interval.
    """
    fabrics = cloth.fabrics
    for fabric in fabrics:
        if _is_colliding(arrays, fabric, substeps) and not fabric.is_stale:
            fabric.is_stale = _has_strayed(arrays, cloth, fabric, duration)
    for fabric in fabrics:
        if _is_colliding(arrays, fabric, substeps) and fabric.is_stale:
            _renew_cluster(arrays, cloth, fabric.cluster, duration)
    count = 0
    for fabric in fabrics:
        if _is_colliding(arrays, fabric, substeps):
            body = arrays.bodies[fabric.body]
            for index in range(fabric.pairs[0], fabric.pairs[0] + fabric.pair_count):
                count += _collide_pair(arrays, body, cloth.pairs[index], duration, contacts, count)
    for fabric in fabrics:
        if _is_colliding(arrays, fabric, substeps) and count < len(contacts):
            fabric.pair_age += duration
    return count


@inline
def _is_colliding(arrays: SoftArrays, fabric: Fabric, substeps: int) -> bool:
    is_stepped = arrays.bodies[fabric.body].state.substeps == substeps
    return bool(is_stepped and (fabric.collides_with_self or fabric.neighbours))


@inline
def _has_strayed(arrays: SoftArrays, cloth: ClothArrays, fabric: Fabric, duration: float) -> bool:
    """Return whether any node will be far from its path after `duration` seconds."""
    body = arrays.bodies[fabric.body]
    time = min(fabric.pair_age + duration, fabric.pair_horizon)
    for node in range(*span(body.nodes)):
        expected = add_scaled(load_row(cloth.paths[0], node), load_row(cloth.paths[1], node), time)
        position = add_scaled(load_row(arrays.positions, node), load_row(arrays.velocities, node), duration)
        error = subtract(position, expected)
        if dot(error, error) > (_PATH_MARGIN * body.cell_size) ** 2:
            return True
    return False


@inline
def _renew_cluster(arrays: SoftArrays, cloth: ClothArrays, cluster: int, duration: float) -> None:
    """Find the pairs of all the fabrics in a cluster. Of two, the one with more room keeps theirs."""
    horizon = _MAX_HORIZON
    for fabric in cloth.fabrics:
        if fabric.cluster == cluster:
            body = arrays.bodies[fabric.body]
            horizon = max(min(horizon, _MAX_PATH * body.cell_size / (body.state.top_speed + 1e-30)), duration)
    for fabric in cloth.fabrics:
        if fabric.cluster == cluster:
            body = arrays.bodies[fabric.body]
            refit_elements(arrays, cloth, fabric, horizon, fabric.radius + _PATH_MARGIN * body.cell_size)
            _update_leaves(arrays, cloth, fabric)
            for node in range(*span(body.nodes)):
                store_row(cloth.paths[0], node, load_row(arrays.positions, node))
                store_row(cloth.paths[1], node, load_row(arrays.velocities, node))
            fabric.is_stale, fabric.pair_age, fabric.pair_horizon = 0, 0.0, horizon
    for fabric in cloth.fabrics:
        if fabric.cluster != cluster:
            continue
        pairs = cloth.pairs[fabric.pairs[0] : fabric.pairs[1]]
        fabric.crossed_count = 0
        for index in range(fabric.pair_count):  # Only the list knows which side these belong on.
            if pairs[index].state == _CROSSED and fabric.crossed_count < _MAX_CROSSED:
                pairs[fabric.crossed_count] = pairs[index]
                fabric.crossed_count += fabric.neighbours == fabric.paired_neighbours
        fabric.pair_count, fabric.paired_neighbours = fabric.crossed_count, fabric.neighbours
        for other in cloth.fabrics:
            room = other.pairs[1] - other.pairs[0]
            is_mine = room < len(pairs) or (room == len(pairs) and other.body < fabric.body)
            if other.cluster == cluster and (
                fabric.collides_with_self if other.body == fabric.body else is_mine
            ):
                _find_pairs(arrays, cloth, fabric, other)


@inline
def _update_leaves(arrays: SoftArrays, cloth: ClothArrays, fabric: Fabric) -> None:
    """Give each leaf the normal of its faces, or zero if they differ much."""
    boxes = cloth.boxes[fabric.boxes[0] : fabric.boxes[1]]
    first, last = span(fabric.elements)
    for leaf in range(len(boxes) // 2, len(boxes) * (not fabric.is_rope)):
        low, high = items_of(boxes, leaf, last - first)
        mean = ZERO
        for index in range(first + low, first + high):
            a, b, c = corners_of(arrays.positions, cloth.elements[index])
            mean = add_scaled(mean, normalized(cross(subtract(b, a), subtract(c, a))), 1 / (high - low))
        store_vector(cloth.leaves[fabric.boxes[0] + leaf].normal, mean if length(mean) > _FLAT_LEAF else ZERO)


@inline
def _are_one_sheet(leaves: Records, first: int, second: int) -> bool:
    """Return whether two leaves are joined and lie nearly flat, so that they cannot touch (Provot 1997)."""
    is_joined = False
    for neighbour in leaves[first].neighbours:
        is_joined |= neighbour == second
    return (
        is_joined
        and dot(load_vector(leaves[first].normal), load_vector(leaves[second].normal)) > _FLAT_COSINE
    )


@inline
def _find_pairs(arrays: SoftArrays, cloth: ClothArrays, fabric: Fabric, other: Fabric) -> None:
    """Add the pairs between two fabrics, or within one, to the list of the first."""
    own_boxes = cloth.boxes[fabric.boxes[0] : fabric.boxes[1]]
    boxes = cloth.boxes[other.boxes[0] : other.boxes[1]]
    own_first, own_last = span(fabric.elements)
    first, last = span(other.elements)
    is_self = fabric.body == other.body
    margin = _PATH_MARGIN * (arrays.bodies[fabric.body].cell_size + arrays.bodies[other.body].cell_size)
    reach = fabric.radius + other.radius + margin
    for own_leaf in range(len(own_boxes) // 2, len(own_boxes)):
        own_low, own_high = items_of(own_boxes, own_leaf, own_last - own_first)
        centre, half_size = centre_and_half_size(own_boxes[own_leaf])
        # Within one fabric, the walk starts at the leaf itself, and so meets only later ones.
        leaf = next_overlap(boxes, own_leaf if is_self else 1, centre, half_size)
        while leaf:
            low, high = items_of(boxes, leaf, last - first)
            is_clear = is_self and _are_one_sheet(cloth.leaves[fabric.boxes[0] :], own_leaf, leaf)
            for a in range(own_first + own_low, own_first + own_high * (not is_clear)):
                if not overlap(cloth.element_boxes[a], boxes[leaf]):
                    continue
                for b in range(max(first + low, (a + 1) * is_self), first + high):
                    if overlap(cloth.element_boxes[a], cloth.element_boxes[b]) and _may_touch(
                        arrays, cloth.elements[a], cloth.elements[b], reach, fabric.pair_horizon
                    ):
                        _add_pairs(arrays, cloth, fabric, other, cloth.elements[a], cloth.elements[b], reach)
            leaf = next_overlap(boxes, skip_subtree(leaf), centre, half_size)


@inline
def _may_touch(arrays: SoftArrays, first: Element, second: Element, reach: float, horizon: float) -> bool:
    """Return whether two elements may come within `reach` of each other in `horizon` seconds."""
    points, others = corners_of(arrays.positions, first), corners_of(arrays.positions, second)
    thirds = 1 / 3, 1 / 3, 1 / 3
    between = subtract(weighted_sum(others, thirds), weighted_sum(points, thirds))
    is_joined = False
    for node in first.nodes:
        is_joined |= (node == second.nodes[0]) | (node == second.nodes[1]) | (node == second.nodes[2])
    if is_joined:
        at_rest = subtract(load_vector(second.rest_centre), load_vector(first.rest_centre))
        return first.owns >= OWNS_FACE and dot(between, between) < _UNFOLDED**2 * dot(at_rest, at_rest)
    # The line between their centres, or else the first one's normal, may be a separating axis.
    for attempt in range(2):
        axis = between
        if attempt:
            axis = cross(subtract(points[1], points[0]), subtract(points[2], points[0]))
            axis = scaled(axis, 1.0 if dot(axis, between) > 0 else -1.0)
        gap = extent_along(others, axis)[0] - extent_along(points, axis)[1]
        opening = extent_along(corners_of(arrays.velocities, second), axis)[0]
        opening -= extent_along(corners_of(arrays.velocities, first), axis)[1]
        gap += horizon * min(opening, 0.0)
        if gap > 0 and gap**2 > reach**2 * dot(axis, axis):
            return False
    return True


@inline
def _add_pairs(
    arrays: SoftArrays,
    cloth: ClothArrays,
    fabric: Fabric,
    other: Fabric,
    first: Element,
    second: Element,
    reach: float,
) -> None:
    """Add the pairs of two elements' own features that may come within `reach` of each other."""
    for row in range(5):  # Three of edges against edges, and two of nodes against a face
        own, facing = (second, first) if row == 4 else (first, second)
        if not (first.owns & (OWNS_EDGE << row) if row < 3 else facing.owns & OWNS_FACE):
            continue
        for column in range(3):
            if row < 3 and second.owns & (OWNS_EDGE << column):
                a, b = first.nodes[row], first.nodes[(row + 1) % 3]
                c, d = second.nodes[column], second.nodes[(column + 1) % 3]
                is_joined = (b == c) | (b == d)
            elif row >= 3 and own.owns & (OWNS_NODE << column):
                a, b, c, d = own.nodes[column], facing.nodes[0], facing.nodes[1], facing.nodes[2]
                is_joined = a == b
            else:
                continue
            if is_joined | (a == c) | (a == d) or fabric.pair_count == fabric.pairs[1] - fabric.pairs[0]:
                continue
            pair = cloth.pairs[fabric.pairs[0] + fabric.pair_count]
            pair.nodes[0], pair.nodes[1], pair.nodes[2], pair.nodes[3] = a, b, c, d
            pair.is_edges, pair.has_rope = row < 3, fabric.is_rope | other.is_rope
            pair.thickness = fabric.radius + other.radius
            fabric.pair_count += _is_kept(arrays, cloth, fabric, pair, reach)


@inline
def _is_kept(arrays: SoftArrays, cloth: ClothArrays, fabric: Fabric, pair: Pair, reach: float) -> bool:
    """Finish a new pair, and return whether it may touch and is not in the list already."""
    for attempt in range(2):  # now, and at rest
        positions = cloth.rest if attempt else arrays.positions
        offset = _weighted(positions, pair, _closest(positions, pair)[0])
        distance = length(offset)
        if attempt:
            pair.thickness = min(pair.thickness, _REST_CLEARANCE * distance)
        else:
            normal = scaled(offset, 1 / (distance + 1e-30))
            store_vector(pair.normal, normal)
            if (
                distance + fabric.pair_horizon * min(_separation(arrays.velocities, pair, normal), 0.0)
                > reach
            ):
                return False
            pair.state = _APART
    for index in range(fabric.pairs[0], fabric.pairs[0] + fabric.crossed_count):
        nodes = cloth.pairs[index].nodes
        is_same = True
        for slot in range(4):
            is_same &= nodes[slot] == pair.nodes[slot]
        if is_same:
            return False
    return pair.thickness > _MIN_THICKNESS * fabric.radius


@inline
def _closest(positions: Floats, pair: Pair) -> tuple[Weights, bool]:
    """Return the weights of the offset between a pair's closest points, and whether both are interior."""
    a, b = load_row(positions, pair.nodes[0]), load_row(positions, pair.nodes[1])
    c, d = load_row(positions, pair.nodes[2]), load_row(positions, pair.nodes[3])
    if pair.is_edges:
        s, t = closest_between_segments(a, b, c, d)
        return (1 - s, s, t - 1, -t), 0 < s < 1 and 0 < t < 1
    u, v = barycentric(a, b, c, d)
    is_interior = u >= 0 and v >= 0 and u + v <= 1
    if not is_interior:
        u, v = barycentric(closest_on_triangle(a, b, c, d), b, c, d)
    return (1.0, u + v - 1, -u, -v), is_interior


@inline
def _weighted(values: Floats, pair: Pair, weights: Weights) -> Vector:
    """Return a weighted sum of the positions or velocities of a pair's nodes."""
    total = ZERO
    for slot in range(4):
        total = add_scaled(total, load_row(values, pair.nodes[slot]), weights[slot])
    return total


@inline
def _separation(values: Floats, pair: Pair, axis: Vector) -> float:
    """Return the least by which the first feature's values exceed the second's, along an axis."""
    a, b = dot(load_row(values, pair.nodes[0]), axis), dot(load_row(values, pair.nodes[1]), axis)
    c, d = dot(load_row(values, pair.nodes[2]), axis), dot(load_row(values, pair.nodes[3]), axis)
    return min(a, b) - max(c, d) if pair.is_edges else a - max(b, c, d)


@inline
def _collide_pair(
    arrays: SoftArrays, body: Body, pair: Pair, duration: float, contacts: Records, count: int
) -> int:
    """Measure a pair. If it may close, write its contact after the `count` in use and return 1."""
    reach = pair.thickness + _CONTACT_MARGIN * body.cell_size
    before = load_vector(pair.normal)
    was, pair.state = pair.state, _APART
    clearance = _separation(arrays.positions, pair, before)
    if clearance > reach and clearance + duration * _separation(arrays.velocities, pair, before) > reach:
        return 0
    weights, is_interior = _closest(arrays.positions, pair)
    offset = _weighted(arrays.positions, pair, weights)
    distance = length(offset)
    is_crossed = was != _APART and is_interior and dot(offset, before) < -distance / 2
    distance = -distance if is_crossed else distance
    normal = scaled(offset, 1 / distance) if distance else before
    store_vector(pair.normal, normal)
    closing = max(-dot(_weighted(arrays.velocities, pair, weights), normal), 0.0)
    # Where an end of a cloth's edge is closest, that node has a pair with a face.
    if distance - duration * closing > reach or (pair.is_edges and not (is_interior or pair.has_rope)):
        return 0
    contact = next_contact(contacts, count)
    contact.count = 4
    free_weight = 0.0
    for slot in range(4):
        contact.nodes[slot], contact.weights[slot] = pair.nodes[slot], weights[slot]
        free_weight += abs(weights[slot]) * (arrays.inverse_masses[pair.nodes[slot]] > 0)
    if free_weight < MIN_FREE_WEIGHT:
        return 0
    pair.state = _CROSSED if is_crossed else _TOUCHING
    gap = distance - pair.thickness
    finish_contact(arrays, contact, body, normal, gap, ZERO, body.friction, is_gap_exact=True)
    contact.depenetration_speed = min(max(-_RECOVERY * gap / duration, 0.0), body.max_depenetration_speed)
    return 1
