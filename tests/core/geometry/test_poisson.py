import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ridgelift.core.geometry import screened_poisson
from ridgelift.core.geometry.grid import BinnedPoints, Grid, prolong, restrict
from ridgelift.core.geometry.local_planes import local_planes
from ridgelift.core.geometry.point_cloud import bounds_of
from tests.support import scattered


@given(rows=st.integers(2, 40), columns=st.integers(2, 40))
def test_prolonging_is_the_transpose_of_restricting(rows, columns):
    random = np.random.default_rng(0)
    fine = random.normal(size=(rows, columns))
    coarse = random.normal(size=restrict(fine).shape)
    np.testing.assert_allclose(np.vdot(restrict(fine), coarse), np.vdot(fine, prolong(coarse, fine.shape)))


def test_multigrid_reaches_the_minimum_that_a_direct_solver_finds():
    points = scattered(1500, size=50, noise=0.05)
    points = points[np.hypot(*(points[:, :2] - points[:, :2].mean(axis=0)).T) > 9]
    binned = BinnedPoints.of(points, Grid.covering(*bounds_of(points), 0.6))
    rows, columns = binned.grid.shape
    _, slope_x, slope_y = local_planes(binned)

    def differences(count):
        return sparse.diags([-1.0, 1.0], [0, 1], (count - 1, count))

    gradient = sparse.vstack(
        [
            sparse.kron(sparse.eye(rows), differences(columns)),
            sparse.kron(differences(rows), sparse.eye(columns)),
        ]
    )
    slopes = (
        np.concatenate([(slope_x[:, 1:] + slope_x[:, :-1]).ravel(), (slope_y[1:] + slope_y[:-1]).ravel()]) / 2
    )
    x, y, z = binned.points.astype(float).T
    cells = y.astype(int) * columns + x.astype(int)
    east = x % 1
    north = y % 1
    basis = [(1 - east) * (1 - north), east * (1 - north), (1 - east) * north, east * north]
    nodes = [cells, cells + 1, cells + columns, cells + columns + 1]
    at_points = sparse.csr_matrix(
        (np.ravel(basis), (np.tile(np.arange(len(z)), 4), np.ravel(nodes))), (len(z), rows * columns)
    )
    weights = sparse.diags(screened_poisson._SCREENING / np.bincount(cells)[cells])
    exact = spsolve(
        (gradient.T @ gradient + at_points.T @ weights @ at_points).tocsc(),
        gradient.T @ slopes + at_points.T @ weights @ z,
    )
    assert np.abs(screened_poisson.solve_heights(binned).ravel() - exact).mean() < 0.003
