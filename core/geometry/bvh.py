"""A bounding volume hierarchy stored as a heap, so that it is walked without a stack.

Node 1 is the root, and node n has children 2n and 2n + 1. Of a tree with L leaves, a power of two, leaf i
is node L + i and holds items `count * i // L` up to `count * (i + 1) // L`, in the order from `build`.
"""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import inline, kernel
from .vectors import Vector, lerp, load_vector, subtract

Box = tuple[Vector, Vector]
_LEAF_ITEMS = 4


def leaves_for(count: int) -> int:
    return 1 << (max(count - 1, 0) // _LEAF_ITEMS).bit_length()


def build(low: Floats, high: Floats) -> tuple[Integers, Floats]:
    """From each item's box: the order to store the items in, and the nodes' boxes, (2L, 6)."""
    count = len(low)
    if not count:
        return np.empty(0, np.int32), np.zeros((2, 6), low.dtype)
    leaves = leaves_for(count)
    # Sorting these rows, and not indices to them, keeps the search for medians in the cache.
    centres, order = ((low + high) / 2).astype(np.float32), np.arange(count, dtype=np.int32)
    _split_at_medians(centres, order, leaves)

    boxes = np.zeros((2 * leaves, 6), low.dtype)
    firsts = count * np.arange(leaves) // leaves
    boxes[leaves:, :3] = np.minimum.reduceat(low.take(order, axis=0), firsts)
    boxes[leaves:, 3:] = np.maximum.reduceat(high.take(order, axis=0), firsts)
    while (leaves := leaves // 2) >= 1:
        left, right = boxes[2 * leaves : 4 * leaves : 2], boxes[2 * leaves + 1 : 4 * leaves : 2]
        boxes[leaves : 2 * leaves, :3] = np.minimum(left[:, :3], right[:, :3])
        boxes[leaves : 2 * leaves, 3:] = np.maximum(left[:, 3:], right[:, 3:])
    return order, boxes


@kernel
def _split_at_medians(centres: Floats, order: Integers, leaves: int) -> None:
    count, parts = len(order), 1
    while parts < leaves:
        for part in range(parts):
            first, last = count * part // parts, count * (part + 1) // parts - 1
            middle = count * (2 * part + 1) // (2 * parts)
            _select(centres, order, _longest_axis(centres, first, last), first, last, middle)
        parts *= 2


@inline
def _longest_axis(centres: Floats, first: int, last: int) -> int:
    longest, greatest = 0, -1.0
    for axis in range(3):
        low = high = centres[first, axis]
        for i in range(first, last + 1, (last - first) // 64 + 1):
            low, high = min(low, centres[i, axis]), max(high, centres[i, axis])
        if high - low > greatest:
            longest, greatest = axis, high - low
    return longest


@inline
def _select(centres: Floats, order: Integers, axis: int, first: int, last: int, middle: int) -> None:
    """Hoare's selection: afterwards nothing before `middle` is greater than anything from it on."""
    while first < last:
        pivot, i, j = centres[middle, axis], first, last
        while i <= j:
            while centres[i, axis] < pivot:
                i += 1
            while pivot < centres[j, axis]:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                for k in range(3):
                    centres[i, k], centres[j, k] = centres[j, k], centres[i, k]
                i, j = i + 1, j - 1
        if j < middle:
            first = i
        if middle < i:
            last = j


@inline
def next_leaf(boxes: Floats, node: int, start: Vector, travel: Vector, reach: float, radius: float) -> int:
    """The first leaf from `node` on that a sphere may touch in `reach` of its travel, or 0 at the end."""
    while node:
        enter, leave = 0.0, reach
        for axis in range(3):
            low, high = boxes[node, axis] - radius - start[axis], boxes[node, axis + 3] + radius - start[axis]
            pace = travel[axis] if abs(travel[axis]) > 1e-30 else 1e-30
            enter, leave = max(enter, min(low / pace, high / pace)), min(leave, max(low / pace, high / pace))
        if enter > leave:
            node = skip_subtree(node)
        elif 2 * node >= len(boxes):
            return node
        else:
            node *= 2
    return 0


@inline
def next_overlap(boxes: Floats, node: int, middle: Vector, half: Vector) -> int:
    """The first leaf from `node` on that meets a box, or 0 at the end."""
    while node:
        is_apart = False
        for axis in range(3):
            is_apart |= boxes[node, axis] > middle[axis] + half[axis]
            is_apart |= boxes[node, axis + 3] < middle[axis] - half[axis]
        if is_apart:
            node = skip_subtree(node)
        elif 2 * node >= len(boxes):
            return node
        else:
            node *= 2
    return 0


@inline
def skip_subtree(node: int) -> int:
    """The next node that is not under this one, or 0."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0


@inline
def items_of(boxes: Floats, node: int, count: int) -> tuple[int, int]:
    leaves = len(boxes) // 2
    return count * (node - leaves) // leaves, count * (node - leaves + 1) // leaves


@inline
def empty_box() -> Box:
    return (1e300, 1e300, 1e300), (-1e300, -1e300, -1e300)


@inline
def enclose(box: Box, place: Vector) -> Box:
    (low, high), (x, y, z) = box, place
    return (min(low[0], x), min(low[1], y), min(low[2], z)), (
        max(high[0], x),
        max(high[1], y),
        max(high[2], z),
    )


@inline
def widen(stored: Floats, box: Box, margin: float) -> None:
    """Store a box, with a margin round it."""
    for axis in range(3):
        stored[axis], stored[axis + 3] = box[0][axis] - margin, box[1][axis] + margin


@inline
def centre_and_half_size(box: Floats) -> tuple[Vector, Vector]:
    middle = lerp(load_vector(box), load_vector(box[3:]), 0.5)
    return middle, subtract(middle, load_vector(box))


@inline
def overlap(a: Floats, b: Floats) -> bool:
    return (a[0] <= b[3]) & (b[0] <= a[3]) & (a[1] <= b[4]) & (b[1] <= a[4]) & (a[2] <= b[5]) & (b[2] <= a[5])


@inline
def refit(boxes: Floats, items: Floats) -> None:
    """To the items' boxes, when they have moved."""
    for node in range(len(boxes) - 1, 0, -1):
        is_leaf, box = 2 * node >= len(boxes), empty_box()
        parts, (first, last) = (
            (items, items_of(boxes, node, len(items))) if is_leaf else (boxes, (2 * node, 2 * node + 2))
        )
        for part in range(first, last):
            box = enclose(enclose(box, load_vector(parts[part])), load_vector(parts[part, 3:]))
        widen(boxes[node], box, 0.0)
