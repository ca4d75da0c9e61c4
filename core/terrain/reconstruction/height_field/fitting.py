"""Moving a triangulation's vertices to where it fits best."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ....geometry.triangulation import Triangulation, corner_and_sides
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.kernels import kernel
from .misfit import Misfit

_MASS = 1 / 4  # Of a face's area: between its exact 1/6, which overshoots when all move at once, and 1/3.
_PRIOR_POINTS = 1.0
_MOST_STRETCH = 0.3  # Below 0.5, no face can turn over in one move.


def move_vertices(mesh: Triangulation, misfit: Misfit, shape_weight: float) -> None:
    """One Gauss-Newton step in X, Y and Z on squared error plus poor shape. The border keeps its place."""
    systems = np.zeros((len(mesh.vertices), 10))
    _gather(mesh.vertices, mesh.faces, misfit.table, shape_weight, systems)
    _solve_moves(systems, mesh.on_border())
    _limit_moves(mesh.vertices, mesh.faces, systems)
    _make_moves(systems, mesh.vertices)


def refit_heights(mesh: Triangulation, misfit: Misfit) -> None:
    """Set the heights by least squares on the points. A vertex with few points near it mostly stays."""
    count = len(mesh.vertices)
    pulls = np.bincount(mesh.corners, misfit.pulls.ravel(), count)
    lumped = np.bincount(mesh.corners, np.repeat(misfit.weight / 4, 3), count) + _PRIOR_POINTS

    def apply(rises: Floats) -> Floats:
        result = _PRIOR_POINTS * rises
        _apply_gram(mesh.faces, misfit.table, rises, result)
        return result

    system, jacobi = (
        LinearOperator((count, count), each, dtype=float) for each in (apply, lambda pull: pull / lumped)
    )
    mesh.vertices[:, 2] += cg(system, pulls, M=jacobi, rtol=0.02, maxiter=20)[0]


@kernel
def _apply_gram(faces: Integers, table: Floats, rises: Floats, result: Floats) -> None:
    for face in range(len(faces)):
        for k in range(3):
            tail, head = faces[face, k], faces[face, 0 if k == 2 else k + 1]
            across = table[face, 8 + k] * (rises[head] - rises[tail])
            result[tail] += table[face, 11 + k] * rises[tail] + across
            result[head] -= across


@kernel
def _gather(vertices: Floats, faces: Integers, table: Floats, shape_weight: float, systems: Floats) -> None:
    """Each vertex's normal equations: xx, xy, yy, xz, yz, zz, and three right-hand sides."""
    for face in range(len(faces)):
        _, (bx, by, bz), (cx, cy, cz) = corner_and_sides(vertices, faces, face)
        per_area = 1 / (bx * cy - by * cx)
        # Moving a corner by d lifts the face there by (nx, ny, 1) . d.
        nx, ny = (cz * by - bz * cy) * per_area, (bz * cx - cz * bx) * per_area
        mass = _MASS * table[face, 0]
        shape = 2 * (bx * bx + by * by + cx * cx + cy * cy - bx * cx - by * cy) * per_area
        firm = shape_weight * shape * per_area
        for k in range(3):
            # From this corner to the other two.
            ux, uy, vx, vy = (
                (bx, by, cx, cy)
                if k == 0
                else (cx - bx, cy - by, -bx, -by)
                if k == 1
                else (-cx, -cy, bx - cx, by - cy)
            )
            grow_x, grow_y = uy - vy, vx - ux
            taut = 3 * firm * shape * per_area
            vertex, pull = faces[face, k], table[face, 2 + k]
            systems[vertex, 0] += mass * nx * nx + 6 * firm + taut * grow_x * grow_x
            systems[vertex, 1] += mass * nx * ny + taut * grow_x * grow_y
            systems[vertex, 2] += mass * ny * ny + 6 * firm + taut * grow_y * grow_y
            systems[vertex, 3] += mass * nx
            systems[vertex, 4] += mass * ny
            systems[vertex, 5] += mass
            systems[vertex, 6] += pull * nx + firm * (2 * (ux + vx) + shape * grow_x)
            systems[vertex, 7] += pull * ny + firm * (2 * (uy + vy) + shape * grow_y)
            systems[vertex, 8] += pull


@kernel
def _solve_moves(systems: Floats, on_border: Mask) -> None:
    """Leave each vertex's move along X and Y in columns 0 and 1."""
    for vertex in range(len(systems)):
        xz, yz, per_mass = systems[vertex, 3], systems[vertex, 4], 1 / (systems[vertex, 5] + 1e-30)
        xx = systems[vertex, 0] - xz * xz * per_mass
        xy = systems[vertex, 1] - xz * yz * per_mass
        yy = systems[vertex, 2] - yz * yz * per_mass
        along_x = systems[vertex, 6] - xz * systems[vertex, 8] * per_mass
        along_y = systems[vertex, 7] - yz * systems[vertex, 8] * per_mass
        determinant = xx * yy - xy * xy
        free = 0.0 if on_border[vertex] or determinant <= 0 else 1 / determinant
        systems[vertex, 0] = free * (along_x * yy - along_y * xy)
        systems[vertex, 1] = free * (along_y * xx - along_x * xy)


@kernel
def _limit_moves(vertices: Floats, faces: Integers, systems: Floats) -> None:
    """Leave in column 9 the largest change that a vertex's move makes to a barycentric weight."""
    for face in range(len(faces)):
        _first, (bx, by, _bz), (cx, cy, _cz) = corner_and_sides(vertices, faces, face)
        per_area = 1 / (bx * cy - by * cx)
        for k in range(3):
            vertex = faces[face, k]
            dx, dy = systems[vertex, 0], systems[vertex, 1]
            at_b, at_c = (dx * cy - dy * cx) * per_area, (dy * bx - dx * by) * per_area
            systems[vertex, 9] = max(max(systems[vertex, 9], abs(at_b + at_c)), max(abs(at_b), abs(at_c)))


@kernel
def _make_moves(systems: Floats, vertices: Floats) -> None:
    for vertex in range(len(systems)):
        share = _MOST_STRETCH / max(systems[vertex, 9], _MOST_STRETCH)
        dx, dy = share * systems[vertex, 0], share * systems[vertex, 1]
        rise = systems[vertex, 8] - systems[vertex, 3] * dx - systems[vertex, 4] * dy
        vertices[vertex, 0] += dx
        vertices[vertex, 1] += dy
        vertices[vertex, 2] += rise / (systems[vertex, 5] + 1e-30)
