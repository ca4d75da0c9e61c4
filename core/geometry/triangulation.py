"""A triangulation of the plane with a height at each vertex (a TIN), refined by face splits and edge flips.

Half-edge e belongs to face e // 3 and leaves vertex corners[e]. Its twin, twins[e], runs the other way in the
neighbouring face. A name such as `ab` is the half-edge from a to b. X and Y are in grid cells, and Z in
metres.

`heights` is the (rows, columns) grid that the mesh approximates. A seam is a border edge that is shared with
a neighbouring tile, and so must not be split.
"""

from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import in_parallel, inline, kernel
from .grid import bilinear
from .vectors import Vector, load_row, subtract

BORDER = -1  # in place of the twin of a half-edge that has none
SEAM = -2  # a border that gains no vertices, so that it still fits its neighbour's
_FLIP_SWEEPS = 3
_SLIVER_HEIGHT = 0.15  # of its border edge's length. A lower face is a sliver.
_MIN_SPLIT_FRACTION = 0.3  # along a border edge
_MAX_SPLIT_FRACTION = 0.7
_MIN_AREA_FRACTION = 1e-9  # of the quadrilateral, that each face must have after a flip
_FLIP_HYSTERESIS = 1.001  # A flip must gain a little, or an edge could flip back and forth.
_SORT_TILES = 256  # along each side, so that a tile's number fits 16 bits


def next_half_edge(edge: Integers) -> Integers:
    """Return the next half-edge round the same face."""
    return np.where(edge % 3 == 2, edge - 2, edge + 1)


@inline
def _next_half_edge(edge: Any) -> Any:
    """Return the next half-edge round the same face, for one integer of any type."""
    # Unsigned, so that numba neither rounds the division down nor tests for a negative index.
    return np.uint32(edge - 2 if np.uint32(edge) % np.uint32(3) == 2 else edge + 1)


@inline
def corner_and_sides(vertices: Floats, faces: Integers, face: int) -> tuple[Vector, Vector, Vector]:
    """Return a face's first corner, and the vectors from it to the other two."""
    first = load_row(vertices, faces[face, 0])
    return (
        first,
        subtract(load_row(vertices, faces[face, 1]), first),
        subtract(load_row(vertices, faces[face, 2]), first),
    )


def edge_lengths(positions: Floats, faces: Integers) -> Floats:
    """Return the (faces, 3) horizontal lengths of the half-edges."""
    corners = positions.take(faces, axis=0)[:, :, :2]
    return np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)


def doubled_areas(positions: Floats, faces: Integers) -> Floats:
    """Return twice each face's signed area, seen from above."""
    u, v = ((positions[faces[:, k], :2] - positions[faces[:, 0], :2]).T for k in (1, 2))
    return u[0] * v[1] - u[1] * v[0]


def twins_of(faces: Integers) -> Integers:
    """Return for each half-edge the one that runs the other way, or BORDER."""
    tails = faces.ravel().astype(np.int64)
    heads = tails[next_half_edge(np.arange(len(tails)))]
    keys = tails << 32 | heads
    twin_keys = heads << 32 | tails
    order = np.argsort(keys)
    candidates = order[np.searchsorted(keys, twin_keys, sorter=order) % max(len(keys), 1)]
    return np.where(keys[candidates] == twin_keys, candidates, BORDER).astype(np.int32)


class Triangulation:
    """A half-edge mesh whose faces all stay anticlockwise, seen from above."""

    def __init__(self, vertices: Floats, faces: Integers, seams: Mask | bool = False) -> None:
        """Link the faces.

        `seams` marks the border's half-edges that may not be split. True marks them all.
        """
        self.vertices = np.ascontiguousarray(vertices, np.float64)
        self.corners: Integers = faces.astype(np.uint32).ravel()
        self.twins = twins_of(faces)
        self.twins[(self.twins == BORDER) & np.ravel(seams)] = SEAM
        self._extent = vertices[:, :2].max(axis=0)
        self._pins = np.empty((0, 3))

    def pin(self, vertices: Floats) -> None:
        """Remember these (n, 3) border vertices, whose heights `restore_pins` puts back."""
        self._pins = vertices.copy()

    def restore_pins(self) -> None:
        """Give the pinned vertices their heights back."""
        if len(self._pins):
            self.vertices[self.find_on_border(self._pins), 2] = self._pins[:, 2]

    def find_on_border(self, vertices: Floats) -> Integers:
        """Return the present indices of the border vertices at these X and Y, which sorting changes."""
        border = np.flatnonzero(self.on_border())
        # Complex numbers sort by X and then by Y.
        positions = self.vertices[border, 0] + 1j * self.vertices[border, 1]
        queries = vertices[:, 0] + 1j * vertices[:, 1]
        order = np.argsort(positions)
        return border[order[np.searchsorted(positions, queries, sorter=order)]]

    @property
    def face_count(self) -> int:
        return len(self.corners) // 3

    @property
    def faces(self) -> Integers:
        return self.corners.reshape(-1, 3)

    def on_border(self) -> Mask:
        """Return which vertices lie on the border."""
        marked = np.zeros(len(self.vertices), bool)
        marked[self.corners[self.twins < 0]] = True
        return marked

    def border_slivers(self) -> tuple[Integers, Floats]:
        """Return the thin faces between a long border edge and an inner vertex, and where to split each.

        That is the point of the edge beside the vertex, as barycentric weights of the second and third
        corners.
        """
        edges = np.flatnonzero(self.twins == BORDER)
        after = next_half_edge(edges)
        tail = self.corners[edges]
        head = self.corners[after]
        apex = self.corners[next_half_edge(after)]
        along = self.vertices[head, :2] - self.vertices[tail, :2]
        to_apex = self.vertices[apex, :2] - self.vertices[tail, :2]
        length_squared = (along**2).sum(axis=1)
        is_flat = along[:, 0] * to_apex[:, 1] - along[:, 1] * to_apex[:, 0] < _SLIVER_HEIGHT * length_squared
        is_sliver = is_flat & ~self.on_border()[apex]
        fractions = np.clip(
            (along * to_apex).sum(axis=1) / length_squared, _MIN_SPLIT_FRACTION, _MAX_SPLIT_FRACTION
        )
        weights = np.zeros((len(edges), 3), np.float32)
        rows = np.arange(len(edges))
        weights[rows, edges % 3] = 1 - fractions
        weights[rows, after % 3] = fractions
        return edges[is_sliver] // 3, weights[is_sliver, 1:]

    def split(self, faces: Integers, points: Floats, margin: float) -> None:
        """Add a vertex to each of `faces`.

        Each row of `points` has the barycentric weights of the second and third corners, and a height above
        the face. A point whose weight is within `margin` of an edge moves away from it, or onto it at the
        border.
        """
        vertex_count = len(self.vertices)
        face_count = self.face_count
        self.vertices = np.concatenate([self.vertices, np.empty((len(faces), 3))])
        room = 6 * len(faces)  # Each split adds up to two faces, of three half-edges.
        self.corners = np.pad(self.corners, (0, room))
        self.twins = np.pad(self.twins, (0, room))
        face_count = _split(
            self.vertices,
            self.corners,
            self.twins,
            vertex_count,
            face_count,
            faces,
            points,
            margin,
        )
        self.corners = self.corners[: 3 * face_count]
        self.twins = self.twins[: 3 * face_count]

    def flip(self, heights: Floats, shape_weight: float, from_vertex: int = 0) -> None:
        """Flip every edge whose other diagonal costs less, in squared error from `heights` plus poor shape.

        Only the faces round `from_vertex` and later vertices are tried at first.

        `shape_weight` is the weight of a face's shape against that error.
        """
        touched = self.corners >= from_vertex
        pending = np.repeat(touched[::3] | touched[1::3] | touched[2::3], 3) if from_vertex else touched
        arguments = self.vertices, self.corners, self.twins, heights, shape_weight, pending
        in_parallel(_flip, self.face_count, *arguments)
        _flip(0, self.face_count, *arguments)  # the edges between the threads' ranges

    def sort(self) -> None:
        """Renumber faces and vertices by position, so that neighbours share a cache line and a thread."""
        keys = np.empty(self.face_count, np.uint16)
        tiles_per_x, tiles_per_y = (_SORT_TILES - 1) / self._extent
        _tile_of_faces(self.vertices, self.faces, tiles_per_x, tiles_per_y, keys)
        order = np.argsort(keys, kind="stable")
        old = self.vertices, self.corners, self.twins
        self.vertices = np.empty_like(self.vertices)
        self.corners = np.empty_like(self.corners)
        self.twins = np.empty_like(self.twins)
        face_numbers = np.empty(len(order), np.int32)
        vertex_numbers = np.full(len(self.vertices), -1, np.int32)
        _renumber(order, *old, self.vertices, self.corners, self.twins, face_numbers, vertex_numbers)


@kernel
def _tile_of_faces(
    vertices: Floats, faces: Integers, tiles_per_x: float, tiles_per_y: float, keys: Integers
) -> None:
    """Fill in the number of the tile that holds each face's first corner, counted row by row."""
    for face in range(len(faces)):
        row = int(vertices[faces[face, 0], 1] * tiles_per_y)
        column = int(vertices[faces[face, 0], 0] * tiles_per_x)
        keys[face] = _SORT_TILES * row + column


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
    """Copy the mesh with its faces in this order, and its vertices in the order of their first use.

    The copy goes into the three `new_` arrays. `face_numbers` and `vertex_numbers` receive the new index of
    each old one, and `vertex_numbers` must start as -1.
    """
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
            twin_face = np.uint32(twin) // np.uint32(3)
            new_twins[3 * face + k] = (
                twin if twin < 0 else twin + 3 * (face_numbers[twin_face] - np.int64(twin_face))
            )


@inline
def _link(twins: Integers, edge: int, twin: int) -> None:
    """Make two half-edges each other's twin. `twin` may be BORDER or SEAM."""
    twins[edge] = twin
    if twin >= 0:
        twins[twin] = edge


@kernel
def _split(
    vertices: Floats,
    corners: Integers,
    twins: Integers,
    new_vertex: int,
    face_count: int,
    faces: Integers,
    points: Floats,
    margin: float,
) -> int:
    """Split the faces into arrays that have room, and return the new number of faces.

    `new_vertex` and `face_count` are the first free vertex and face. `points` and `margin` are as in
    `Triangulation.split`.
    """
    for i in range(len(faces)):
        weights = (1.0 - points[i, 0] - points[i, 1], 1.0 * points[i, 0], 1.0 * points[i, 1])
        # Name the corners so that c has the least weight, and the point is nearest to edge ab.
        least = 0 if weights[0] < min(weights[1], weights[2]) else 1 if weights[1] < weights[2] else 2
        ca = 3 * faces[i] + least
        ab = _next_half_edge(ca)
        bc = _next_half_edge(ab)
        a, b, c = corners[ab], corners[bc], corners[ca]
        on_border = twins[ab] == BORDER and weights[least] < 2 * margin
        weight_a = max(weights[ab % 3], margin)
        weight_b = max(weights[bc % 3], margin)
        weight_c = 0.0 if on_border else max(weights[least], margin)
        for axis in range(3):
            mixed = weight_a * vertices[a, axis] + weight_b * vertices[b, axis] + weight_c * vertices[c, axis]
            vertices[new_vertex, axis] = mixed / (weight_a + weight_b + weight_c)
        vertices[new_vertex, 2] += points[i, 2]

        # The old face becomes (new, b, c), and (c, a, new) joins it.
        edge = 3 * face_count
        corners[ab], corners[edge], corners[edge + 1], corners[edge + 2] = new_vertex, c, a, new_vertex
        beyond_ab = twins[ab]
        _link(twins, edge, twins[ca])
        _link(twins, edge + 2, ca)
        twins[edge + 1] = BORDER
        face_count += 1
        if not on_border:
            corners[edge + 3], corners[edge + 4], corners[edge + 5] = a, b, new_vertex
            _link(twins, edge + 3, beyond_ab)
            _link(twins, edge + 4, ab)
            _link(twins, edge + 5, edge + 1)
            face_count += 1
        new_vertex += 1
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
    """Flip the pending edges among the faces from `start` to `stop`, where that lowers the cost.

    An edge whose flip would touch any other face stays pending.
    """
    first, last = 3 * start, 3 * stop
    for _ in range(_FLIP_SWEEPS):
        for ab in range(np.uint32(first), np.uint32(last)):
            if not pending[ab] or not first <= twins[ab] < last:
                continue
            ba = np.uint32(twins[ab])
            pending[ab] = pending[ba] = False
            bc, ad = _next_half_edge(ab), _next_half_edge(ba)
            ca, db = _next_half_edge(bc), _next_half_edge(ad)
            # Faces abc and bad would become adc and bcd. Coordinates are relative to a.
            a, b, c, d = corners[ab], corners[bc], corners[ca], corners[db]
            x, y, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
            bx, by, bz = vertices[b, 0] - x, vertices[b, 1] - y, vertices[b, 2] - z
            cx, cy, cz = vertices[c, 0] - x, vertices[c, 1] - y, vertices[c, 2] - z
            dx, dy, dz = vertices[d, 0] - x, vertices[d, 1] - y, vertices[d, 2] - z
            # Twice the areas of the two faces as they are, and as they would be.
            abc = bx * cy - by * cx
            bad = dx * by - dy * bx
            adc = dx * cy - dy * cx
            quad = abc + bad
            bcd = quad - adc
            if min(adc, bcd) <= _MIN_AREA_FRACTION * quad:
                continue
            # A face's shape costs (sum of squared sides / area)², which is least if it is equilateral.
            ab2 = bx * bx + by * by
            cd2 = (cx - dx) ** 2 + (cy - dy) ** 2
            ac2 = cx * cx + cy * cy
            ad2 = dx * dx + dy * dy
            bc2 = (bx - cx) ** 2 + (by - cy) ** 2
            bd2 = (bx - dx) ** 2 + (by - dy) ** 2
            shape_now = ((ab2 + bc2 + ac2) / abc) ** 2 + ((ab2 + ad2 + bd2) / bad) ** 2
            shape_flipped = ((cd2 + ac2 + ad2) / adc) ** 2 + ((cd2 + bc2 + bd2) / bcd) ** 2

            # The flip adds a tent to the surface, with its top where the diagonals cross.
            along_ab, along_cd = adc / quad, abc / quad
            px, py, pz = along_ab * bx, along_ab * by, along_ab * bz
            rise = cz + along_cd * (dz - cz) - pz
            # The error under the tent, from the middles of its four ribs.
            mx, my, mz = x + 0.5 * px, y + 0.5 * py, z + 0.5 * pz
            tent_residual = (
                adc * (bilinear(heights, mx, my) - mz)
                + bcd * (bilinear(heights, mx + 0.5 * bx, my + 0.5 * by) - mz - 0.5 * bz)
                + abc * (bilinear(heights, mx + 0.5 * cx, my + 0.5 * cy) - mz - 0.5 * cz)
                + bad * (bilinear(heights, mx + 0.5 * dx, my + 0.5 * dy) - mz - 0.5 * dz)
            )
            # The change in the integral of the squared error.
            added_error = rise * (rise * quad / 12 - tent_residual / 6)
            if added_error + shape_weight * (_FLIP_HYSTERESIS * shape_flipped - shape_now) >= 0:
                continue

            beyond_bc, beyond_ca, beyond_ad, beyond_db = twins[bc], twins[ca], twins[ad], twins[db]
            for twin in (beyond_bc, beyond_ca, beyond_ad, beyond_db):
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
