"""Surfaces in full 3D, and decimating any mesh."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgelift.cli import main
from ridgelift.core.geometry import mesh_decimation
from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.geometry.point_cloud import PointCloud
from ridgelift.core.runtime import progress
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.runtime.jobs import Worker
from ridgelift.core.terrain.reconstruction.full_3d import build, marching_cubes
from ridgelift.core.terrain.reconstruction.full_3d.samples import Samples
from ridgelift.core.terrain.settings import TerrainSettings
from tests import arches
from tests.support import CORNER, read_ply, rms, write_las


def built(points, method="RIMLS", **settings):
    cloud = PointCloud(points, np.zeros(len(points), np.uint8), np.zeros(len(points), bool))
    return build.build_solid(cloud, TerrainSettings(method=method, **settings))


def on_a_box(count, sides=(1, 1, 1)):
    return trimesh.sample.sample_surface(trimesh.creation.box(sides), count, seed=0)[0]


def boundary_of(vertices, faces):
    edges, uses = np.unique(np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0, return_counts=True)
    return np.unique(vertices[edges[uses == 1].ravel()].round(6), axis=0)


@pytest.mark.parametrize("method", ["poisson", "rimls", "ball-pivot"])
def test_an_arch_has_its_surface_its_opening_and_its_colours(tmp_path, method):
    points = np.vstack([arches.scanned(60_000), [(0, 0, 4), (80_000, 0, 0)]])
    colors = np.where(points[:, 2:] > 5, (200, 0, 0), (0, 0, 200))
    scan = write_las(tmp_path / "arch.laz", points + CORNER, 1, colors=colors)
    assert (
        main(["mesh", str(scan), "-o", str(tmp_path / "a.ply"), "--method", method, "--faces", "12000"]) == 0
    )
    table, faces = read_ply(tmp_path / "a.ply")
    error, area, outward = arches.judged(np.column_stack([table[axis] for axis in "xyz"]) - CORNER, faces)
    assert 11_900 < len(faces) <= 12_000
    assert error < 0.012
    assert area == pytest.approx(arches.area(), rel=0.04)
    assert outward > 0.995
    assert table["red"][table["z"] > 6].min() == table["blue"][table["z"] < 4].min() == 200


def test_rimls_keeps_a_boxs_edges_sharper_than_poisson_and_closes_it():
    found = {method: built(on_a_box(15_000), method) for method in ("RIMLS", "POISSON")}
    sharp, smooth = (rms(np.abs(each.vertices).max(axis=1) - 0.5) for each in found.values())
    assert sharp < 0.8 * smooth
    assert np.abs(found["RIMLS"].vertices).max() < 0.512
    mesh = trimesh.Trimesh(found["RIMLS"].vertices, found["RIMLS"].faces, process=False)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(1, rel=0.003)


@settings(max_examples=10)
@given(seed=st.integers(0, 99), thickness=st.sampled_from([0.06, 0.3, 2]))
def test_normals_all_face_out_of_a_slab_however_it_is_turned(seed, thickness):
    rotation = trimesh.transformations.random_rotation_matrix(np.random.default_rng(seed).random(3))[:3, :3]
    samples = Samples.of(on_a_box(40_000, (1, 1, thickness)) @ rotation, None, 0.015)
    assert ((samples.normals * samples.positions).sum(axis=1) > 0).mean() > 0.995


@settings(max_examples=15)
@given(seed=st.integers(0, 999))
def test_marching_cubes_close_any_field(seed):
    values = np.pad(np.random.default_rng(seed).normal(size=(8, 8, 8)), 2, constant_values=1)
    vertices, faces = marching_cubes.surface_through(
        np.argwhere(values < 0), lambda at: values[tuple(at.astype(int).T)]
    )
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 100


def test_a_wide_hole_is_not_invented_and_noise_wider_than_the_spacing_is_averaged():
    points = arches.scanned(400_000, noise=0.08)
    solid = built(points[np.hypot(points[:, 0], points[:, 1]) + np.abs(points[:, 2]) > 4], faces=20_000)
    assert np.linalg.norm(solid.vertices, axis=1).min() > 3.2
    error, _, outward = arches.judged(solid.vertices, solid.faces)
    assert error < 0.03 and outward > 0.99
    assert solid.rms_error == pytest.approx(0.08, rel=0.15)


def test_a_looser_error_bound_takes_fewer_faces():
    fine, coarse = (built(arches.scanned(20_000, noise=0), max_error=bound) for bound in (0.03, 0.2))
    assert len(fine.faces) > 1.5 * len(coarse.faces)
    assert np.abs(arches.rise_from(coarse.vertices)).max() < 0.25


def test_an_open3d_that_dies_is_tried_again(monkeypatch):
    workers = []
    monkeypatch.setattr(build, "Worker", lambda: workers.append(Worker()) or workers[-1])
    with progress.watched_by(
        lambda stage, _: stage.startswith("Reconstructing") and workers[0].process.kill()
    ):
        assert len(built(arches.scanned(3000), "POISSON").faces) > 2000
    assert len(workers) == 2


@pytest.mark.parametrize(
    "points", [np.ones((5, 3)), np.ones((500, 3)), np.outer(np.arange(500.0), (1, 2, 3))]
)
def test_points_that_make_no_surface_are_refused(points):
    with pytest.raises(RidgeliftError, match="surface"):
        built(points)


@pytest.mark.parametrize("size", [0.001, 1, 10_000])
def test_decimating_keeps_the_boundary_and_the_shape_at_any_size(size):
    sphere = trimesh.creation.icosphere(5, size)
    bowl = mesh_decimation.part_of(
        Mesh(sphere.vertices, sphere.faces), sphere.triangles_center[:, 2] < 0.3 * size
    )
    vertices, faces = mesh_decimation.to_budget(
        bowl.vertices[bowl.faces].reshape(-1, 3), np.arange(bowl.faces.size).reshape(-1, 3), 2000
    )
    assert 1990 < len(faces) <= 2000
    np.testing.assert_allclose(
        boundary_of(vertices / size, faces), boundary_of(bowl.vertices / size, bowl.faces), atol=2e-6
    )
    assert rms(np.linalg.norm(vertices[faces].mean(axis=1), axis=1) / size - 1) < 0.003
    with pytest.raises(RidgeliftError, match="to keep its boundary it needs about"):
        mesh_decimation.to_budget(*bowl, 50)


@pytest.mark.parametrize("name", ["a.ply", "a.obj", "a.stl", "a.glb"])
def test_the_command_decimates_any_mesh_file(tmp_path, name, capfd):
    trimesh.creation.icosphere(4).apply_scale((1, 2, 3)).export(path := tmp_path / name)
    output = tmp_path / f"b{'.glb' if name == 'a.glb' else '.ply'}"
    assert main(["decimate", str(path), "-o", str(output), "--faces", "500"]) == 0
    decimated = trimesh.load_mesh(output)
    assert len(decimated.faces) == 500
    assert decimated.bounds[1] == pytest.approx((1, 2, 3), rel=0.02)
    if name != "a.obj":  # Which does not say how long it is.
        path.write_bytes(path.read_bytes()[:30_000])
        assert main(["decimate", str(path), "-o", str(output)]) == 1
        assert capfd.readouterr().err.count("\n") == 1
