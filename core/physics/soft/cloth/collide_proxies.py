"""Contacts of the edges and faces of cloth and ropes with hands, and with the proxies of rigid bodies.

The nodes collide as probes, as a jelly's do. These contacts keep a limb or a small ball from passing between
them. A fabric is a cloth, a rope or a net, and its elements are triangles or segments.
"""

from ....geometry.bvh import (
    centre_and_half_size,
    items_of,
    next_overlap,
    overlap,
    skip_subtree,
)
from ....geometry.closest_points import (
    barycentric,
)
from ....geometry.vectors import (
    ZERO,
    Triple,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    load_row,
    load_vector,
    normalized,
    perpendicular,
    scaled,
    subtract,
    weighted_sum,
)
from ....runtime.arrays import Records
from ....runtime.kernels import inline, kernel
from ..collide_rigid import distance_to_proxy, finish_proxy_contact
from ..contacts import CONTACT_MARGIN, next_contact
from ..hands import collide_point, may_reach_box
from ..proxies import Proxy, ProxyArrays
from ..state import SoftArrays, span
from .element_contacts import (
    CLEAR,
    END_MARGIN,
    FACE_COSINE,
    HELD,
    has_buried_node,
    on_edge,
    on_face,
    start_contact,
)
from .state import (
    OWNS_EDGE,
    ClothArrays,
    Element,
    Fabric,
    corners_of,
)

_BISECTIONS = 6


@kernel
def find_rigid_contacts(
    arrays: SoftArrays,
    cloth: ClothArrays,
    rigid: ProxyArrays,
    hands: Records,
    duration: float,
    contacts: Records,
    count: int,
) -> int:
    """Write contacts with proxies and hands after the `count` in use, and return the new count.

    The elements' boxes and the proxies' poses have to be up to date.
    """
    for fabric in cloth.fabrics:
        body = arrays.bodies[fabric.body]
        if body.state.is_asleep:
            continue
        boxes = cloth.boxes[fabric.boxes[0] : fabric.boxes[1]]
        first, last = span(fabric.elements)
        for proxy in rigid.proxies:
            if not (proxy.is_present and rigid.articulations[proxy.articulation].is_near):
                continue
            centre, half_size = centre_and_half_size(proxy.box)
            leaf = next_overlap(boxes, 1, centre, half_size)
            while leaf:
                for index in range(*items_of(boxes, leaf, last - first)):
                    if overlap(cloth.element_boxes[first + index], proxy.box):
                        element = cloth.elements[first + index]
                        count = _collide_proxy(
                            arrays, cloth, rigid, fabric, element, proxy, duration, contacts, count
                        )
                leaf = next_overlap(boxes, skip_subtree(leaf), centre, half_size)
        for hand in hands:
            for index in range(first, last if may_reach_box(body.state.box, hand, duration) else first):
                if may_reach_box(cloth.element_boxes[index], hand, duration):
                    element = cloth.elements[index]
                    points = corners_of(arrays.positions, element)
                    weights = on_face(load_vector(hand.position), points)
                    contact = next_contact(contacts, count)
                    if max(weights) < 1 - END_MARGIN and start_contact(arrays, contact, element, weights):
                        point = weighted_sum(points, weights)
                        velocity = weighted_sum(corners_of(arrays.velocities, element), weights)
                        count += collide_point(
                            arrays, body, hand, point, velocity, HELD * fabric.radius, duration, contact
                        )
    return count


@inline
def _collide_proxy(
    arrays: SoftArrays,
    cloth: ClothArrays,
    rigid: ProxyArrays,
    fabric: Fabric,
    element: Element,
    proxy: Proxy,
    duration: float,
    contacts: Records,
    count: int,
) -> int:
    """Write an element's contacts with a proxy, and return the new count.

    The distance to a convex shape has one minimum along an edge, which is found by bisection on its slope.
    """
    body = arrays.bodies[fabric.body]
    points, velocities = corners_of(arrays.positions, element), corners_of(arrays.velocities, element)
    reach = fabric.radius + CONTACT_MARGIN * body.cell_size + duration * (length(velocities[0]) + proxy.speed)
    for feature in range(4):
        if not element.owns & (OWNS_EDGE << feature):
            continue
        along = subtract(points[(feature + 1) % 3], points[feature % 3])
        low, high, at_ends = 0.0, 1.0, 1e300
        weights, normal, distance = ZERO, ZERO, 1e300
        for step in range(2 + _BISECTIONS if feature < 3 else 1):
            fraction = float(step) if step < 2 else (low + high) / 2
            weights = on_edge(feature, fraction) if feature < 3 else _under_corner(rigid, proxy, points)
            if not max(weights):
                break
            distance, normal = distance_to_proxy(
                rigid, proxy, weighted_sum(points, weights), reach + 2 * length(along)
            )
            if feature < 3 and step < 2:
                element.blocked |= (distance < 0) << feature
                at_ends = min(at_ends, distance)
                is_nearest_end = dot(normal, along) * (1 - 2 * step) >= 0
                if step and (is_nearest_end or low or at_ends > reach + length(along) / 2):
                    break
                low = 1.0 * is_nearest_end
            else:
                low, high = (fraction, high) if dot(normal, along) < 0 else (low, fraction)
        if distance > min(reach, at_ends - (1 - CLEAR) * fabric.radius) or has_buried_node(
            cloth.is_buried, element
        ):
            continue
        if feature < 3:
            normal = perpendicular(normal, normalized(along))
        else:
            up = normalized(cross(subtract(points[1], points[0]), subtract(points[2], points[0])))
            side = dot(up, subtract(weighted_sum(points, weights), load_vector(proxy.centre)))
            if distance > 0 and abs(dot(normal, up)) < FACE_COSINE:
                continue
            normal = scaled(up, 1.0 if (dot(normal, up) if distance > 0 else side) > 0 else -1.0)
        contact = next_contact(contacts, count)
        if start_contact(arrays, contact, element, weights):
            point = add_scaled(weighted_sum(points, weights), normal, -HELD * fabric.radius)
            velocity = weighted_sum(velocities, weights)
            gap = distance - HELD * fabric.radius
            count += finish_proxy_contact(
                arrays, contact, body, proxy, point, velocity, normal, gap, duration
            )
    return count


@inline
def _under_corner(rigid: ProxyArrays, proxy: Proxy, points: Triple) -> Vector:
    """Return the weights of a face's point under the proxy's corner that reaches furthest towards it.

    They are zero if that corner is not over the face.
    """
    a, b, c = points
    centre = load_vector(proxy.centre)
    up = normalized(cross(subtract(b, a), subtract(c, a)))
    up = scaled(up, 1.0 if dot(up, subtract(a, centre)) > 0 else -1.0)
    axes = load_row(proxy.axes, 0), load_row(proxy.axes, 1), load_row(proxy.axes, 2)
    local = dot(axes[0], up), dot(axes[1], up), dot(axes[2], up)
    tip, furthest = ZERO, -1e300
    for corner in range(*span(proxy.corners)):
        height = dot(load_row(rigid.corners, corner), local) + rigid.corners[corner, 3]
        if height > furthest:
            tip, furthest = load_row(rigid.corners, corner), height
    u, v = barycentric(add(centre, weighted_sum(axes, tip)), a, b, c)
    return (1 - u - v, u, v) if min(u, v, 1 - u - v) > 0 else ZERO
