"""A triangulation of the plane with a height at each vertex, and the two edits that refine it.

Half-edge e belongs to face e // 3 and leaves vertex corners[e]. X and Y are in grid cells, Z in metres.
"""

from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import in_parallel, inline, kernel
from .grid import bilinear
from .vectors import Vector, load_row, subtract

BORDER = -1
SEAM = -2  # a border that gains no vertices, so that it still fits its neighbour's
_SWEEPS = 3


def following(edge: Integers) -> Integers:
    """The next half-edge round the same face."""
    return np.where(edge % 3 == 2, edge - 2, edge + 1)


@inline
def _following(edge: Any) -> Any:
    # Unsigned, so that numba neither rounds the division down nor tests for a negative index.
    return np.uint32(edge - 2 if np.uint32(edge) % np.uint32(3) == 2 else edge + 1)


@inline
def corner_and_sides(vertices: Floats, faces: Integers, face: int) -> tuple[Vector, Vector, Vector]:
    """A face's first corner, and the vectors from it to the other two."""
    first = load_row(vertices, faces[face, 0])
    return (
        first,
        subtract(load_row(vertices, faces[face, 1]), first),
        subtract(load_row(vertices, faces[face, 2]), first),
    )


def edge_lengths(places: Floats, faces: Integers) -> Floats:
    """Seen from above, (faces, 3), in the order of the half-edges."""
    corners = places.take(faces, axis=0)[:, :, :2]
    return np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)


def doubled_areas(places: Floats, faces: Integers) -> Floats:
    """Seen from above."""
    u, v = ((places[faces[:, k], :2] - places[faces[:, 0], :2]).T for k in (1, 2))
    return u[0] * v[1] - u[1] * v[0]


def twins_of(faces: Integers) -> Integers:
    """For each half-edge the one that runs the other way, or BORDER."""
    tails = faces.ravel().astype(np.int64)
    heads = tails[following(np.arange(len(tails)))]
    keys, wanted = tails << 32 | heads, heads << 32 | tails
    order = np.argsort(keys)
    found = order[np.searchsorted(keys, wanted, sorter=order) % max(len(keys), 1)]
    return np.where(keys[found] == wanted, found, BORDER).astype(np.int32)


class Triangulation:
    def __init__(self, vertices: Floats, faces: Integers, seams: Mask | bool = False) -> None:
        """`seams` marks half-edges, or the whole border."""
        self.vertices = np.ascontiguousarray(vertices, np.float64)
        self.corners: Integers = faces.astype(np.uint32).ravel()
        self.twins = twins_of(faces)
        self.twins[(self.twins == BORDER) & np.ravel(seams)] = SEAM
        self._extent = vertices[:, :2].max(axis=0)
        self._pins = np.empty((0, 3))

    def pin(self, vertices: Floats) -> None:
        """These, which are on the border, get their heights back at each `restore_pins`."""
        self._pins = vertices.copy()

    def restore_pins(self) -> None:
        if len(self._pins):
            self.vertices[self.found_on_border(self._pins), 2] = self._pins[:, 2]

    def found_on_border(self, vertices: Floats) -> Integers:
        """The numbers that they now have. Sorting changes numbers, but nothing moves the border."""
        border = np.flatnonzero(self.on_border())
        places, wanted = (each[:, 0] + 1j * each[:, 1] for each in (self.vertices[border], vertices))
        order = np.argsort(places)
        return border[order[np.searchsorted(places, wanted, sorter=order)]]

    @property
    def face_count(self) -> int:
        return len(self.corners) // 3

    @property
    def faces(self) -> Integers:
        return self.corners.reshape(-1, 3)

    def on_border(self) -> Mask:
        marked = np.zeros(len(self.vertices), bool)
        marked[self.corners[self.twins < 0]] = True
        return marked

    def crowded_border(self) -> tuple[Integers, Floats]:
        """Faces whose inner vertex presses on a long border edge, and the place on that edge beside it."""
        edges = np.flatnonzero(self.twins == BORDER)
        after = following(edges)
        tail, head, apex = (self.corners[each] for each in (edges, after, following(after)))
        along, out = (self.vertices[each, :2] - self.vertices[tail, :2] for each in (head, apex))
        length_squared = (along**2).sum(axis=1)
        is_flat = along[:, 0] * out[:, 1] - along[:, 1] * out[:, 0] < 0.15 * length_squared
        crowded = is_flat & ~self.on_border()[apex]
        foot = np.clip((along * out).sum(axis=1) / length_squared, 0.3, 0.7)
        weights, rows = np.zeros((len(edges), 3), np.float32), np.arange(len(edges))
        weights[rows, edges % 3], weights[rows, after % 3] = 1 - foot, foot
        return edges[crowded] // 3, weights[crowded, 1:]

    def split(self, faces: Integers, places: Floats, margin: float) -> None:
        """Add a vertex to each of `faces`, at two barycentric weights and a height above the face.

        A place closer than `margin` to an edge moves away from it, or onto it at the border.
        """
        vertex_count, face_count = len(self.vertices), self.face_count
        self.vertices = np.concatenate([self.vertices, np.empty((len(faces), 3))])
        self.corners, self.twins = (np.pad(each, (0, 6 * len(faces))) for each in (self.corners, self.twins))
        face_count = _split(
            self.vertices,
            self.corners,
            self.twins,
            vertex_count,
            face_count,
            faces,
            places,
            margin,
        )
        self.corners, self.twins = self.corners[: 3 * face_count], self.twins[: 3 * face_count]

    def flip(self, heights: Floats, shape_weight: float, from_vertex: int = 0) -> None:
        """Turn every edge whose other diagonal costs less: squared error from `heights`, plus poor shape.

        Only the faces round `from_vertex` and later vertices are tried first.
        """
        touched = self.corners >= from_vertex
        pending = np.repeat(touched[::3] | touched[1::3] | touched[2::3], 3) if from_vertex else touched
        arguments = self.vertices, self.corners, self.twins, heights, shape_weight, pending
        in_parallel(_flip, self.face_count, *arguments)
        _flip(0, self.face_count, *arguments)  # The seams between the threads' shares.

    def sort(self) -> None:
        """Renumber faces and vertices by place: neighbours then share a cache line, and a thread."""
        keys = np.empty(self.face_count, np.uint16)
        across, up = 255 / self._extent
        _tile_of_faces(self.vertices, self.faces, across, up, keys)
        order = np.argsort(keys, kind="stable")
        old = self.vertices, self.corners, self.twins
        new = self.vertices, self.corners, self.twins = (
            np.empty_like(old[0]),
            np.empty_like(old[1]),
            np.empty_like(old[2]),
        )
        _renumber(order, *old, *new, np.empty(len(order), np.int32), np.full(len(old[0]), -1, np.int32))


@kernel
def _tile_of_faces(vertices: Floats, faces: Integers, across: float, up: float, keys: Integers) -> None:
    for face in range(len(faces)):
        keys[face] = 256 * int(vertices[faces[face, 0], 1] * up) + int(vertices[faces[face, 0], 0] * across)


@kernel
def _renumber(
    order: Integers,
    vertices: Floats,
    corners: Integers,
    twins: Integers,
    new_vertices: Floats,
    new_corners: Integers,
    new_twins: Integers,
    face_numbers: Integers,
    vertex_numbers: Integers,
) -> None:
    for face in range(len(order)):
        face_numbers[order[face]] = face
    count = 0
    for face in range(len(order)):
        for k in range(3):
            vertex, twin = corners[3 * order[face] + k], twins[3 * order[face] + k]
            if vertex_numbers[vertex] < 0:
                vertex_numbers[vertex] = count
                for axis in range(3):
                    new_vertices[count, axis] = vertices[vertex, axis]
                count += 1
            new_corners[3 * face + k] = vertex_numbers[vertex]
            beyond = np.uint32(twin) // np.uint32(3)
            new_twins[3 * face + k] = (
                twin if twin < 0 else twin + 3 * (face_numbers[beyond] - np.int64(beyond))
            )


@inline
def _link(twins: Integers, edge: int, twin: int) -> None:
    twins[edge] = twin
    if twin >= 0:
        twins[twin] = edge


@kernel
def _split(
    vertices: Floats,
    corners: Integers,
    twins: Integers,
    new: int,
    face_count: int,
    faces: Integers,
    places: Floats,
    margin: float,
) -> int:
    for i in range(len(faces)):
        weights = (1.0 - places[i, 0] - places[i, 1], 1.0 * places[i, 0], 1.0 * places[i, 1])
        # Name the corners so that c has the least weight, and the place is nearest to edge ab.
        least = 0 if weights[0] < min(weights[1], weights[2]) else 1 if weights[1] < weights[2] else 2
        ca = 3 * faces[i] + least
        ab = _following(ca)
        bc = _following(ab)
        a, b, c = corners[ab], corners[bc], corners[ca]
        on_border = twins[ab] == BORDER and weights[least] < 2 * margin
        at_a, at_b = max(weights[ab % 3], margin), max(weights[bc % 3], margin)
        at_c = 0.0 if on_border else max(weights[least], margin)
        for axis in range(3):
            mixed = at_a * vertices[a, axis] + at_b * vertices[b, axis] + at_c * vertices[c, axis]
            vertices[new, axis] = mixed / (at_a + at_b + at_c)
        vertices[new, 2] += places[i, 2]

        # The old face becomes (new, b, c), and (c, a, new) joins it.
        edge = 3 * face_count
        corners[ab], corners[edge], corners[edge + 1], corners[edge + 2] = new, c, a, new
        beyond_ab = twins[ab]
        _link(twins, edge, twins[ca])
        _link(twins, edge + 2, ca)
        twins[edge + 1] = BORDER
        face_count += 1
        if not on_border:
            corners[edge + 3], corners[edge + 4], corners[edge + 5] = a, b, new
            _link(twins, edge + 3, beyond_ab)
            _link(twins, edge + 4, ab)
            _link(twins, edge + 5, edge + 1)
            face_count += 1
        new += 1
    return face_count


@kernel
def _flip(
    start: int,
    stop: int,
    vertices: Floats,
    corners: Integers,
    twins: Integers,
    heights: Floats,
    shape_weight: float,
    pending: Mask,
) -> None:
    """Flip among these faces only. An edge whose flip would touch another face stays pending."""
    first, last = 3 * start, 3 * stop
    for _ in range(_SWEEPS):
        for ab in range(np.uint32(first), np.uint32(last)):
            if not pending[ab] or not first <= twins[ab] < last:
                continue
            ba = np.uint32(twins[ab])
            pending[ab] = pending[ba] = False
            bc, ad = _following(ab), _following(ba)
            ca, db = _following(bc), _following(ad)
            a, b, c, d = corners[ab], corners[bc], corners[ca], corners[db]
            x, y, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
            bx, by, bz = vertices[b, 0] - x, vertices[b, 1] - y, vertices[b, 2] - z
            cx, cy, cz = vertices[c, 0] - x, vertices[c, 1] - y, vertices[c, 2] - z
            dx, dy, dz = vertices[d, 0] - x, vertices[d, 1] - y, vertices[d, 2] - z
            # Twice the areas of the two faces as they are, and as they would be.
            abc, bad, adc = bx * cy - by * cx, dx * by - dy * bx, dx * cy - dy * cx
            quad = abc + bad
            bcd = quad - adc
            if min(adc, bcd) <= 1e-9 * quad:
                continue
            ab2, cd2, ac2, ad2 = (
                bx * bx + by * by,
                (cx - dx) ** 2 + (cy - dy) ** 2,
                cx * cx + cy * cy,
                dx * dx + dy * dy,
            )
            bc2, bd2 = (bx - cx) ** 2 + (by - cy) ** 2, (bx - dx) ** 2 + (by - dy) ** 2
            shape_now = ((ab2 + bc2 + ac2) / abc) ** 2 + ((ab2 + ad2 + bd2) / bad) ** 2
            shape_then = ((cd2 + ac2 + ad2) / adc) ** 2 + ((cd2 + bc2 + bd2) / bcd) ** 2

            # The flip adds a tent to the surface, with its top where the diagonals cross.
            along_ab, along_cd = adc / quad, abc / quad
            px, py, pz = along_ab * bx, along_ab * by, along_ab * bz
            rise = cz + along_cd * (dz - cz) - pz
            # The error under the tent, from the middles of its four ribs.
            mx, my, mz = x + 0.5 * px, y + 0.5 * py, z + 0.5 * pz
            under = (
                adc * (bilinear(heights, mx, my) - mz)
                + bcd * (bilinear(heights, mx + 0.5 * bx, my + 0.5 * by) - mz - 0.5 * bz)
                + abc * (bilinear(heights, mx + 0.5 * cx, my + 0.5 * cy) - mz - 0.5 * cz)
                + bad * (bilinear(heights, mx + 0.5 * dx, my + 0.5 * dy) - mz - 0.5 * dz)
            )
            added_error = rise * (rise * quad / 12 - under / 6)
            if added_error + shape_weight * (1.001 * shape_then - shape_now) >= 0:
                continue

            beyond = beyond_bc, beyond_ca, beyond_ad, beyond_db = twins[bc], twins[ca], twins[ad], twins[db]
            for twin in beyond:
                if twin >= 0 and not first <= twin < last:
                    pending[ab] = True
            if pending[ab]:
                continue
            corners[ab], corners[bc], corners[ca] = d, c, a
            corners[ba], corners[ad], corners[db] = c, d, b
            _link(twins, bc, beyond_ca)
            _link(twins, ca, beyond_ad)
            _link(twins, ad, beyond_db)
            _link(twins, db, beyond_bc)
            pending[bc] = pending[ca] = pending[ad] = pending[db] = True
