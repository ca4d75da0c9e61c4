"""Simplifying a surface by removing vertices, within an exact bound on the error in height.

A vertex is removed by a half-edge collapse (Kobbelt and others 1998): it is merged into a neighbour, which
stays where it is. A simpler mesh thus uses a subset of the vertices, with their normals, UVs and colours.

Two triangulated surfaces differ most at a vertex of either, or where their edges cross in plan. Each collapse
is tested against the original surface at all of those points, so errors do not add up.

Corner c is vertex c % 3 of face c // 3, and also stands for the edge from there to the face's next vertex.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import inline, kernel

_NONE = -1
_FORBIDDEN = 1e30  # the error of a collapse that would spoil the mesh
_MAX_VALENCE = 24
_MIN_SHAPE = 0.01  # a new face's width over its length, in plan
_MIN_DOUBLED_AREA = 1e-10  # m². A face with less is taken for a wall.
_MIN_YIELD = 0.02  # Sweeps at one tolerance end with one that removes less than this fraction of the faces.


class _Topology(NamedTuple):
    """Triangles, with a linked list of the corners at each vertex."""

    corners: Integers  # the vertex at each corner, or `_NONE` in a face that has been removed
    first: Integers  # each vertex's first corner
    following: Integers  # the next corner at the same vertex


class _State(NamedTuple):
    """All that the kernels know of one surface."""

    vertices: Floats
    original: _Topology
    twins: Integers  # the opposite of each original edge, or `_NONE` at a border or a wall
    current: _Topology
    is_fixed: Mask  # whether a vertex is on a border or a wall, or has been removed
    first_removed: Integers  # for each face, the first of the removed vertices that lie over it
    next_removed: Integers  # for each removed vertex, the next over the same face
    least_errors: Floats  # for each vertex, an error that removing it is known to reach
    is_waiting: Mask  # whether a neighbour has been removed in this sweep
    fan: Integers  # room for the corners at one vertex


class Simplifier:
    """A triangle mesh that gets simpler with each call of `simplify`.

    Its borders are kept exactly, and so are its walls: the faces that are not anticlockwise from above.
    """

    def __init__(self, vertices: Floats, faces: Integers) -> None:
        corners = faces.astype(np.int32).ravel()
        original = _Topology(corners, np.full(len(vertices), _NONE, np.int32), np.empty_like(corners))
        twins = np.full_like(corners, _NONE)
        is_fixed = np.zeros(len(vertices), bool)
        vertices = np.ascontiguousarray(vertices, float)
        _connect(vertices, original, twins, is_fixed)
        self._state = _State(
            vertices=vertices,
            original=original,
            twins=twins,
            current=_Topology(*map(np.copy, original)),
            is_fixed=is_fixed,
            first_removed=np.full(len(faces), _NONE, np.int32),
            next_removed=np.full(len(vertices), _NONE, np.int32),
            least_errors=np.zeros(len(vertices)),
            is_waiting=np.zeros(len(vertices), bool),
            fan=np.empty(_MAX_VALENCE, np.int32),
        )
        self.face_count = len(faces)
        self.fewest_faces = len(faces) - 2 * int((~is_fixed).sum())  # with every free vertex removed
        self.error = 0.0  # No point of the surface is further than this above or below the original.

    @property
    def faces(self) -> Integers:
        """The present triangles, as indices of the original vertices."""
        faces = self._state.current.corners.reshape(-1, 3)
        return faces[faces[:, 0] != _NONE]

    def simplify(self, tolerance: float, min_faces: int = 0) -> None:
        """Remove the vertices that can go within this error in height, but stop at `min_faces`."""
        while self.face_count > min_faces:
            removed, error = _sweep(self._state, tolerance, (self.face_count - min_faces + 1) // 2)
            self.face_count -= 2 * removed
            self.error = max(self.error, error)
            if 2 * removed < _MIN_YIELD * self.face_count:
                break


@inline
def _next(corner: int) -> int:
    """Return the next corner of the same face."""
    return corner - 2 if corner % 3 == 2 else corner + 1


@inline
def _others(mesh: _Topology, corner: int) -> tuple[int, int]:
    """Return the other two vertices of a corner's face, in order."""
    return mesh.corners[_next(corner)], mesh.corners[_next(_next(corner))]


@inline
def _area(vertices: Floats, a: int, b: int, c: int) -> float:
    """Return twice the area of three vertices in plan, which is positive if they run anticlockwise."""
    x, y = vertices[a, 0], vertices[a, 1]
    return (vertices[b, 0] - x) * (vertices[c, 1] - y) - (vertices[b, 1] - y) * (vertices[c, 0] - x)


@inline
def _squared_length(vertices: Floats, a: int, b: int) -> float:
    """Return the square of the distance between two vertices in plan."""
    return (vertices[a, 0] - vertices[b, 0]) ** 2 + (vertices[a, 1] - vertices[b, 1]) ** 2


@kernel
def _connect(vertices: Floats, mesh: _Topology, twins: Integers, is_fixed: Mask) -> None:
    """Fill in the lists of corners, the twins of the edges, and which vertices must stay. Walls have none."""
    for corner in range(len(mesh.corners)):
        a = mesh.corners[corner]
        b, c = _others(mesh, corner)
        if _area(vertices, a, b, c) > _MIN_DOUBLED_AREA:
            mesh.following[corner] = mesh.first[a]
            mesh.first[a] = corner
        else:
            is_fixed[a] = True
    for a in range(len(vertices)):
        corner = mesh.first[a]
        is_fixed[a] |= corner == _NONE
        while corner != _NONE:
            b = mesh.corners[_next(corner)]
            matches = 0
            other = mesh.first[b]
            while other != _NONE:
                if mesh.corners[_next(other)] == a:
                    twins[corner] = other
                    matches += 1
                other = mesh.following[other]
            if matches != 1:
                twins[corner] = _NONE
                is_fixed[a] = is_fixed[b] = True
            corner = mesh.following[corner]


@inline
def _gather_fan(state: _State, vertex: int) -> int:
    """Put the corners at a vertex in `state.fan`, and return how many there are, or 0 if too many."""
    mesh = state.current
    count = 0
    corner = mesh.first[vertex]
    while corner != _NONE:
        if mesh.corners[corner] != _NONE:
            if count == _MAX_VALENCE:
                return 0
            state.fan[count] = corner
            count += 1
        corner = mesh.following[corner]
    return count


@inline
def _locate(state: _State, valence: int, target: int, point: int) -> tuple[int, float]:
    """Return the face under a vertex once the fan has collapsed into `target`, and its distance from it."""
    vertices = state.vertices
    found, error, most_inside = _NONE, _FORBIDDEN, -_FORBIDDEN
    for index in range(valence):
        b, c = _others(state.current, state.fan[index])
        if target not in (b, c):
            area = _area(vertices, target, b, c)
            weight_b = _area(vertices, target, point, c) / area
            weight_c = _area(vertices, target, b, point) / area
            weight = 1 - weight_b - weight_c
            if min(weight, weight_b, weight_c) > most_inside:
                most_inside = min(weight, weight_b, weight_c)
                height = weight * vertices[target, 2] + weight_b * vertices[b, 2] + weight_c * vertices[c, 2]
                found, error = state.fan[index] // 3, abs(height - vertices[point, 2])
                if most_inside >= 0:
                    break
    return found, error


@inline
def _edge_error(state: _State, tail: int, head: int, limit: float) -> float:
    """Return the most that a new edge lies above or below the original edges that it crosses.

    This walks through the original faces along the edge, and stops once the error is over the `limit`.
    """
    vertices, mesh = state.vertices, state.original
    corner = mesh.first[tail]
    edge = _NONE  # the original edge that is crossed next, which runs from right to left
    while corner != _NONE:
        right, left = _others(mesh, corner)
        if head in (right, left):
            return 0.0
        if _area(vertices, tail, head, right) < 0 <= _area(vertices, tail, head, left):
            edge = _next(corner)
        corner = mesh.following[corner]
    error = 0.0
    while edge != _NONE and state.twins[edge] != _NONE:
        right, left = mesh.corners[edge], mesh.corners[_next(edge)]
        right_side, left_side = _area(vertices, tail, head, right), _area(vertices, tail, head, left)
        across = right_side / (right_side - left_side)
        along = _area(vertices, tail, right, left) / (left_side - right_side)
        if not 0 <= along <= 1:  # Rounding has led the walk astray.
            break
        old_height = vertices[right, 2] + across * (vertices[left, 2] - vertices[right, 2])
        new_height = vertices[tail, 2] + along * (vertices[head, 2] - vertices[tail, 2])
        error = max(error, abs(new_height - old_height))
        after_twin = _next(state.twins[edge])
        beyond = mesh.corners[_next(after_twin)]
        if beyond == head or error > limit:
            return error
        edge = after_twin if _area(vertices, tail, head, beyond) >= 0 else _next(after_twin)
    return _FORBIDDEN


@inline
def _collapse_error(state: _State, vertex: int, valence: int, target: int, limit: float) -> float:
    """Return the error of merging a vertex into `target`, or any part of it that is over the `limit`."""
    vertices = state.vertices
    for index in range(valence):
        b, c = _others(state.current, state.fan[index])
        if target not in (b, c):
            longest = max(_squared_length(vertices, target, b), _squared_length(vertices, target, c))
            if _area(vertices, target, b, c) < _MIN_SHAPE * max(longest, _squared_length(vertices, b, c)):
                return _FORBIDDEN
    _, error = _locate(state, valence, target, vertex)
    for index in range(valence):
        point = state.first_removed[state.fan[index] // 3]
        while point != _NONE and error <= limit:
            error = max(error, _locate(state, valence, target, point)[1])
            point = state.next_removed[point]
    # The new edges run from the target to every neighbour but the two beside it.
    before_target = _NONE
    for index in range(valence):
        b, c = _others(state.current, state.fan[index])
        if c == target:
            before_target = b
    for index in range(valence):
        b, c = _others(state.current, state.fan[index])
        if error <= limit and target not in (b, c) and c != before_target:
            error = max(error, _edge_error(state, target, c, limit))
    return error


@inline
def _collapse(state: _State, vertex: int, valence: int, target: int) -> None:
    """Merge a vertex into `target`, and hand the removed vertices over its fan to the new faces."""
    mesh = state.current
    homeless = vertex  # the head of a list
    for index in range(valence):
        face = state.fan[index] // 3
        while state.first_removed[face] != _NONE:
            point = state.first_removed[face]
            state.first_removed[face] = state.next_removed[point]
            state.next_removed[point] = homeless
            homeless = point
    while homeless != _NONE:
        point = homeless
        homeless = state.next_removed[point]
        home, _ = _locate(state, valence, target, point)
        state.next_removed[point] = state.first_removed[home]
        state.first_removed[home] = point
    for index in range(valence):
        corner = state.fan[index]
        b, c = _others(mesh, corner)
        state.least_errors[b] = 0
        state.is_waiting[b] = True
        if target in (b, c):
            for offset in range(3):
                mesh.corners[corner - corner % 3 + offset] = _NONE
        else:
            mesh.corners[corner] = target
            mesh.following[corner] = mesh.first[target]
            mesh.first[target] = corner
    state.is_fixed[vertex] = True


@kernel
def _sweep(state: _State, tolerance: float, most: int) -> tuple[int, float]:
    """Remove up to `most` vertices, of which no two are neighbours. Return how many, and the worst error."""
    removed, worst = 0, 0.0
    state.is_waiting[:] = False
    for vertex in range(len(state.vertices)):
        if state.is_fixed[vertex] or state.is_waiting[vertex] or state.least_errors[vertex] > tolerance:
            continue
        valence = _gather_fan(state, vertex)
        best, least = _NONE, _FORBIDDEN
        for index in range(valence):
            target = state.current.corners[_next(state.fan[index])]
            error = _collapse_error(state, vertex, valence, target, min(least, tolerance))
            if error < least:
                best, least = target, error
        state.least_errors[vertex] = least
        if least <= tolerance:
            _collapse(state, vertex, valence, best)
            removed, worst = removed + 1, max(worst, least)
            if removed == most:
                break
    return removed, worst
