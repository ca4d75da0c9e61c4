"""A bounding volume hierarchy (BVH) that is stored as a binary heap, so that it is walked without a stack.

Node 1 is the root, and node n has the children 2n and 2n + 1. The tree has L leaves, a power of two. Leaf i
is node L + i, and holds the items from `count * i // L` up to `count * (i + 1) // L`, in the order that
`build` returns.

`boxes` has a row for each node: the lowest X, Y and Z of its axis-aligned box, and then the highest. A `Box`
is the same as two vectors. To visit every leaf that a query meets, call `next_leaf` or `next_overlap` on node
1, and then on `skip_subtree` of each result, until it returns 0.
"""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import inline, kernel
from .vectors import Vector, lerp, load_vector, subtract

Box = tuple[Vector, Vector]
_LEAF_ITEMS = 4  # at most
_AXIS_SAMPLES = 64  # about how many centres decide along which axis a node is split
_MIN_TRAVEL = 1e-30  # stands in for zero as a divisor
_HUGE = 1e300  # stands in for infinity, which kernels may assume never occurs


def leaves_for(count: int) -> int:
    """Return the number of leaves in a tree of this many items."""
    return 1 << (max(count - 1, 0) // _LEAF_ITEMS).bit_length()


def build(low: Floats, high: Floats) -> tuple[Integers, Floats]:
    """Return the order to store the items in, and the (2L, 6) boxes of the nodes.

    `low` and `high` are the (n, 3) corners of each item's box.
    """
    count = len(low)
    if not count:
        return np.empty(0, np.int32), np.zeros((2, 6), low.dtype)
    leaves = leaves_for(count)
    # Sorting these rows, and not indices to them, keeps the search for medians in the cache.
    centres = ((low + high) / 2).astype(np.float32)
    order = np.arange(count, dtype=np.int32)
    _split_at_medians(centres, order, leaves)

    boxes = np.zeros((2 * leaves, 6), low.dtype)
    firsts = count * np.arange(leaves) // leaves
    boxes[leaves:, :3] = np.minimum.reduceat(low.take(order, axis=0), firsts)
    boxes[leaves:, 3:] = np.maximum.reduceat(high.take(order, axis=0), firsts)
    while (leaves := leaves // 2) >= 1:  # Each level above has half as many nodes.
        left = boxes[2 * leaves : 4 * leaves : 2]
        right = boxes[2 * leaves + 1 : 4 * leaves : 2]
        boxes[leaves : 2 * leaves, :3] = np.minimum(left[:, :3], right[:, :3])
        boxes[leaves : 2 * leaves, 3:] = np.maximum(left[:, 3:], right[:, 3:])
    return order, boxes


@kernel
def _split_at_medians(centres: Floats, order: Integers, leaves: int) -> None:
    """Reorder both arrays in place, by halving each node's items along their longest axis, level by level."""
    count = len(order)
    nodes = 1
    while nodes < leaves:
        for node in range(nodes):
            first = count * node // nodes
            last = count * (node + 1) // nodes - 1
            median = count * (2 * node + 1) // (2 * nodes)
            _quickselect(centres, order, _longest_axis(centres, first, last), first, last, median)
        nodes *= 2


@inline
def _longest_axis(centres: Floats, first: int, last: int) -> int:
    """Return the axis along which a sample of the centres from `first` to `last` spreads most."""
    longest_axis = 0
    max_extent = -1.0
    for axis in range(3):
        low = high = centres[first, axis]
        for i in range(first, last + 1, (last - first) // _AXIS_SAMPLES + 1):
            low = min(low, centres[i, axis])
            high = max(high, centres[i, axis])
        if high - low > max_extent:
            longest_axis = axis
            max_extent = high - low
    return longest_axis


@inline
def _quickselect(centres: Floats, order: Integers, axis: int, first: int, last: int, median: int) -> None:
    """Partition the rows by Hoare's method, so that those before `median` are the lowest along the axis."""
    while first < last:
        pivot = centres[median, axis]
        i = first
        j = last
        while i <= j:
            while centres[i, axis] < pivot:
                i += 1
            while pivot < centres[j, axis]:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                for k in range(3):
                    centres[i, k], centres[j, k] = centres[j, k], centres[i, k]
                i += 1
                j -= 1
        if j < median:
            first = i
        if median < i:
            last = j


@inline
def next_leaf(boxes: Floats, node: int, start: Vector, travel: Vector, reach: float, radius: float) -> int:
    """Return the first leaf from `node` on that a moving sphere may touch, or 0 if there is none.

    The sphere moves from `start` to `start + reach * travel`. This is the slab test of a ray, against boxes
    that are widened by the radius.
    """
    while node:
        enter = 0.0
        leave = reach
        for axis in range(3):
            low = boxes[node, axis] - radius - start[axis]
            high = boxes[node, axis + 3] + radius - start[axis]
            along = travel[axis] if abs(travel[axis]) > _MIN_TRAVEL else _MIN_TRAVEL
            enter = max(enter, min(low / along, high / along))
            leave = min(leave, max(low / along, high / along))
        if enter > leave:
            node = skip_subtree(node)
        elif 2 * node >= len(boxes):
            return node
        else:
            node *= 2
    return 0


@inline
def next_overlap(boxes: Floats, node: int, centre: Vector, half_size: Vector) -> int:
    """Return the first leaf from `node` on that overlaps a box, or 0 if there is none."""
    while node:
        is_apart = False
        for axis in range(3):
            is_apart |= boxes[node, axis] > centre[axis] + half_size[axis]
            is_apart |= boxes[node, axis + 3] < centre[axis] - half_size[axis]
        if is_apart:
            node = skip_subtree(node)
        elif 2 * node >= len(boxes):
            return node
        else:
            node *= 2
    return 0


@inline
def skip_subtree(node: int) -> int:
    """Return the next node in depth-first order that is not under this one, or 0 if there is none."""
    while node & 1:  # A right child has no next sibling.
        node >>= 1
    return node + 1 if node else 0


@inline
def items_of(boxes: Floats, node: int, count: int) -> tuple[int, int]:
    """Return the start and the stop of a leaf's range of items, in a tree of `count` items."""
    leaves = len(boxes) // 2
    return count * (node - leaves) // leaves, count * (node - leaves + 1) // leaves


@inline
def empty_box() -> Box:
    """Return an inside-out box, which `enclose` turns into the box of the first point that it is given."""
    return (_HUGE, _HUGE, _HUGE), (-_HUGE, -_HUGE, -_HUGE)


@inline
def enclose(box: Box, point: Vector) -> Box:
    """Return the box, grown to hold the point."""
    low, high = box
    x, y, z = point
    new_low = min(low[0], x), min(low[1], y), min(low[2], z)
    new_high = max(high[0], x), max(high[1], y), max(high[2], z)
    return new_low, new_high


@inline
def store_box(stored: Floats, box: Box, margin: float) -> None:
    """Write a box into the six values of `stored`, with a margin all round it."""
    for axis in range(3):
        stored[axis] = box[0][axis] - margin
        stored[axis + 3] = box[1][axis] + margin


@inline
def centre_and_half_size(box: Floats) -> tuple[Vector, Vector]:
    """Return the centre of a stored box, and half of its size along each axis."""
    centre = lerp(load_vector(box), load_vector(box[3:]), 0.5)
    return centre, subtract(centre, load_vector(box))


@inline
def overlap(a: Floats, b: Floats) -> bool:
    """Return whether two stored boxes touch."""
    return (a[0] <= b[3]) & (b[0] <= a[3]) & (a[1] <= b[4]) & (b[1] <= a[4]) & (a[2] <= b[5]) & (b[2] <= a[5])


@inline
def refit(boxes: Floats, items: Floats) -> None:
    """Fit every node's box to the (n, 6) boxes of the items after they have moved, from the leaves up."""
    for node in range(len(boxes) - 1, 0, -1):
        is_leaf = 2 * node >= len(boxes)
        children = items if is_leaf else boxes
        first, stop = items_of(boxes, node, len(items)) if is_leaf else (2 * node, 2 * node + 2)
        box = empty_box()
        for child in range(first, stop):
            box = enclose(box, load_vector(children[child]))
            box = enclose(box, load_vector(children[child, 3:]))
        store_box(boxes[node], box, 0.0)
