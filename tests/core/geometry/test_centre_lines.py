"""Finding the centre lines of modelled tubes."""

import numpy as np
import pytest

from ridgelift.core.geometry.centre_lines import centre_lines, distances_to_line
from ridgelift.core.geometry.quad_mesh import grid_mesh, join_meshes
from ridgelift.core.site.modelling.solids import boxes, loft, swept

TURNS = np.linspace(0, 6 * np.pi, 150)
PATHS = {
    "two rings": np.array([(0, 0, 0), (0.3, 0.4, 2.0)]),
    "short": np.array([(0, 0, 0), (0, 0, 0.25)]),
    "coil": np.column_stack([0.3 * np.cos(TURNS), 0.3 * np.sin(TURNS), 0.02 * TURNS]),
    "U": np.column_stack([np.linspace(-0.5, 0.5, 40), np.zeros(40), 6 * np.linspace(-0.5, 0.5, 40) ** 2]),
}


def lines_in(mesh):
    return centre_lines(mesh.vertices, mesh.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def tube(path, has_caps=True):
    return loft(swept(path[None].astype(float), 0.05, 12), has_caps).mesh


@pytest.mark.parametrize("has_caps", [True, False])
@pytest.mark.parametrize("name", PATHS)
def test_a_tube_gives_its_path_and_radius(name, has_caps):
    path = PATHS[name]
    (line,), radius = lines_in(tube(path, has_caps))
    assert radius == pytest.approx(0.025, rel=0.1)
    assert distances_to_line(line, path).max() < 0.008
    assert np.linalg.norm(line[[0, -1], None] - path[[0, -1]], axis=2).min(axis=1).max() < 0.008


def test_each_tube_has_a_line_and_a_knot_has_none():
    path = PATHS["two rings"]
    lines, _ = lines_in(join_meshes(tube(path), tube(path + (0.2, 0, 0)), boxes((0, 0, 0), 0.1).mesh))
    assert len(lines) == 2


def test_a_straight_row_of_links_is_one_rope():
    (line,), radius = lines_in(boxes(np.outer(np.arange(20), (0, 0, 0.1)), (0.04, 0.04, 0.09)).mesh)
    assert np.ptp(line, axis=0) == pytest.approx((0, 0, 1.99), abs=1e-6)
    assert radius == pytest.approx(0.02, rel=0.45)


def test_a_long_net_and_a_cube_are_no_tubes():
    net = grid_mesh(np.stack(np.meshgrid(np.arange(100) / 5, [0, 0.3, 0.6], 0, indexing="ij"), -1)[:, :, 0])
    assert lines_in(net)[0] == []
    assert lines_in(boxes((0, 0, 0), 1.0).mesh)[0] == []
