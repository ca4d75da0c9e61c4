"""Moving a triangulation's vertices to where it fits its target best, by least squares.

The `table` of a `Misfit` has a row of sums for each face, where the residual is the target's height above the
face. `systems` has a row for each vertex, with its 3 x 3 normal equations for a move. In the kernels, (bx,
by, bz) and (cx, cy, cz) are the sides from a face's first corner.

The target is a grid of heights or a set of points. The table's columns are WEIGHT (the face's area, or its
number of points), and three each of CORNER_RESIDUALS (the residual times a corner's barycentric weight),
CORNER_WEIGHTS (that weight alone) and EDGE_PRODUCTS (the product of the weights of an edge's ends). A move's
stretch is the largest change that it makes to a barycentric weight.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ....geometry.triangulation import Triangulation, corner_and_sides
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.kernels import kernel
from .misfit import CORNER_RESIDUALS, CORNER_WEIGHTS, EDGE_PRODUCTS, WEIGHT, Misfit

# A corner's lumped mass, as a fraction of its face's area. The exact 1/6 overshoots when all move at once.
_MASS = 1 / 4
_PRIOR_POINTS = 1.0  # The weight that holds a vertex at its height, as a number of points.
_MAX_STRETCH = 0.3  # of a barycentric weight in one move. Below 0.5, no face can turn over.
_TOLERANCE = 0.02  # of the first residual
_MAX_ITERATIONS = 20
# The columns of each vertex's normal equations: the symmetric matrix, right-hand side and stretch.
_XX, _XY, _YY, _XZ, _YZ, _ZZ, _RHS_X, _RHS_Y, _RHS_Z, _STRETCH = range(10)
_MOVE_X, _MOVE_Y = _XX, _XY  # The solution overwrites these.


def move_vertices(mesh: Triangulation, misfit: Misfit, shape_weight: float) -> None:
    """Move the vertices in place by one Gauss-Newton step on squared error plus `shape_weight` times shape.

    The shape term is least for an equilateral face. Vertices on the border move only in Z.
    """
    systems = np.zeros((len(mesh.vertices), _STRETCH + 1))
    _assemble(mesh.vertices, mesh.faces, misfit.table, shape_weight, systems)
    _solve_moves(systems, mesh.on_border())
    _measure_stretch(mesh.vertices, mesh.faces, systems)
    _make_moves(systems, mesh.vertices)


def refit_heights(mesh: Triangulation, misfit: Misfit) -> None:
    """Set the heights by least squares on the points. A vertex with few points near it mostly stays."""
    count = len(mesh.vertices)
    corner_residuals = np.bincount(mesh.corners, misfit.corner_residuals.ravel(), count)
    lumped = np.bincount(mesh.corners, np.repeat(_MASS * misfit.weight, 3), count) + _PRIOR_POINTS

    def apply(rises: Floats) -> Floats:
        """Return the normal equations' matrix times a rise for each vertex."""
        result = _PRIOR_POINTS * rises
        _apply_gram(mesh.faces, misfit.table, rises, result)
        return result

    system = LinearOperator((count, count), apply, dtype=float)
    jacobi = LinearOperator((count, count), lambda rhs: rhs / lumped, dtype=float)
    rises, _ = cg(system, corner_residuals, M=jacobi, rtol=_TOLERANCE, maxiter=_MAX_ITERATIONS)
    mesh.vertices[:, 2] += rises


@kernel
def _apply_gram(faces: Integers, table: Floats, rises: Floats, result: Floats) -> None:
    """Add to `result` the product of the rises and the Gram matrix of the points' barycentric weights."""
    for face in range(len(faces)):
        for k in range(3):
            tail = faces[face, k]
            head = faces[face, 0 if k == 2 else k + 1]
            coupling = table[face, EDGE_PRODUCTS + k] * (rises[head] - rises[tail])
            result[tail] += table[face, CORNER_WEIGHTS + k] * rises[tail] + coupling
            result[head] -= coupling


@kernel
def _assemble(vertices: Floats, faces: Integers, table: Floats, shape_weight: float, systems: Floats) -> None:
    """Add each face's terms to the normal equations of its three vertices."""
    for face in range(len(faces)):
        _, (bx, by, bz), (cx, cy, cz) = corner_and_sides(vertices, faces, face)
        inverse_area = 1 / (bx * cy - by * cx)
        # Moving a corner by d lifts the face there by (nx, ny, 1) . d.
        nx = (cz * by - bz * cy) * inverse_area
        ny = (bz * cx - cz * bx) * inverse_area
        mass = _MASS * table[face, WEIGHT]
        # The sum of the squared sides over twice the area, which is least for an equilateral face.
        shape = 2 * (bx * bx + by * by + cx * cx + cy * cy - bx * cx - by * cy) * inverse_area
        side_stiffness = shape_weight * shape * inverse_area
        for k in range(3):
            # The X and Y of the sides from this corner to the other two.
            if k == 0:
                sides = bx, by, cx, cy
            elif k == 1:
                sides = cx - bx, cy - by, -bx, -by
            else:
                sides = -cx, -cy, bx - cx, by - cy
            ux, uy, vx, vy = sides
            area_dx = uy - vy  # the gradient of twice the area
            area_dy = vx - ux
            area_stiffness = 3 * side_stiffness * shape * inverse_area
            vertex = faces[face, k]
            residual = table[face, CORNER_RESIDUALS + k]
            systems[vertex, _XX] += mass * nx * nx + 6 * side_stiffness + area_stiffness * area_dx * area_dx
            systems[vertex, _XY] += mass * nx * ny + area_stiffness * area_dx * area_dy
            systems[vertex, _YY] += mass * ny * ny + 6 * side_stiffness + area_stiffness * area_dy * area_dy
            systems[vertex, _XZ] += mass * nx
            systems[vertex, _YZ] += mass * ny
            systems[vertex, _ZZ] += mass
            systems[vertex, _RHS_X] += residual * nx + side_stiffness * (2 * (ux + vx) + shape * area_dx)
            systems[vertex, _RHS_Y] += residual * ny + side_stiffness * (2 * (uy + vy) + shape * area_dy)
            systems[vertex, _RHS_Z] += residual


@kernel
def _solve_moves(systems: Floats, on_border: Mask) -> None:
    """Solve for each vertex's move along X and Y, with Z eliminated (a Schur complement)."""
    for vertex in range(len(systems)):
        xz = systems[vertex, _XZ]
        yz = systems[vertex, _YZ]
        inverse_mass = 1 / (systems[vertex, _ZZ] + 1e-30)
        xx = systems[vertex, _XX] - xz * xz * inverse_mass
        xy = systems[vertex, _XY] - xz * yz * inverse_mass
        yy = systems[vertex, _YY] - yz * yz * inverse_mass
        rhs_x = systems[vertex, _RHS_X] - xz * systems[vertex, _RHS_Z] * inverse_mass
        rhs_y = systems[vertex, _RHS_Y] - yz * systems[vertex, _RHS_Z] * inverse_mass
        determinant = xx * yy - xy * xy
        inverse_determinant = 0.0 if on_border[vertex] or determinant <= 0 else 1 / determinant
        systems[vertex, _MOVE_X] = inverse_determinant * (rhs_x * yy - rhs_y * xy)
        systems[vertex, _MOVE_Y] = inverse_determinant * (rhs_y * xx - rhs_x * xy)


@kernel
def _measure_stretch(vertices: Floats, faces: Integers, systems: Floats) -> None:
    """Store in `systems` the greatest stretch that each vertex's move makes in any of its faces."""
    for face in range(len(faces)):
        _first, (bx, by, _bz), (cx, cy, _cz) = corner_and_sides(vertices, faces, face)
        inverse_area = 1 / (bx * cy - by * cx)
        for k in range(3):
            vertex = faces[face, k]
            dx, dy = systems[vertex, _MOVE_X], systems[vertex, _MOVE_Y]
            change_b = (dx * cy - dy * cx) * inverse_area
            change_c = (dy * bx - dx * by) * inverse_area
            systems[vertex, _STRETCH] = max(
                max(systems[vertex, _STRETCH], abs(change_b + change_c)), max(abs(change_b), abs(change_c))
            )


@kernel
def _make_moves(systems: Floats, vertices: Floats) -> None:
    """Move each vertex as far as the limit on stretch allows, and give it the best height there."""
    for vertex in range(len(systems)):
        fraction = _MAX_STRETCH / max(systems[vertex, _STRETCH], _MAX_STRETCH)
        dx, dy = fraction * systems[vertex, _MOVE_X], fraction * systems[vertex, _MOVE_Y]
        rise = systems[vertex, _RHS_Z] - systems[vertex, _XZ] * dx - systems[vertex, _YZ] * dy
        vertices[vertex, 0] += dx
        vertices[vertex, 1] += dy
        vertices[vertex, 2] += rise / (systems[vertex, _ZZ] + 1e-30)
