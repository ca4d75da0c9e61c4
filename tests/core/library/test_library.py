"""The library: the manual's examples, and its results beside the command's."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import trimesh

import ridgelift
from ridgelift.cli import main
from tests.grids import SLOPE, write_dem
from tests.support import CORNER, DATA, hills, needs_real_data, read_ply, scattered, write_las

ROOT = Path(__file__).parents[3]
EXAMPLES = re.findall(
    r"(?ms)^## ([^\n]*)\n\n```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8")
)


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_las(tmp_path / "scan.laz", scattered(noise=0.01), colors=(200, 100, 50))


def test_no_example_is_missed():
    assert len(EXAMPLES) == (ROOT / "docs/library.md").read_text("utf-8").count("```python") > 0


@pytest.mark.parametrize("code", [pytest.param(code, id=title) for title, code in EXAMPLES])
def test_an_example_runs_and_prints_or_writes_its_result(code, scan, capsys):
    exec(code, {})
    assert bool(capsys.readouterr().out) == ("print(" in code)
    assert all(Path(name).stat().st_size > 1000 for name in re.findall(r'save\("(.+?)"\)', code))


def test_importing_loads_no_other_library():
    code = "import sys, ridgelift; print(ridgelift.__version__, 'numpy' in sys.modules)"
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [version, "False"]
    assert all(getattr(ridgelift, name).__doc__ for name in ridgelift.__all__)


def test_a_terrain_is_the_commands(scan):
    mesh = ridgelift.build_terrain(ridgelift.read_scan(scan), faces=3000)
    assert main(["mesh", str(scan), "-o", "out.ply", "--faces", "3000"]) == 0
    vertices, faces = read_ply(Path("out.ply"))
    np.testing.assert_array_equal(mesh.vertices, np.column_stack([vertices[axis] for axis in "xyz"]))
    np.testing.assert_array_equal(mesh.faces, faces)
    lighter = ridgelift.decimate(mesh, faces=1000)
    assert len(lighter.faces) <= 1000 and "32N" in lighter.crs and (lighter.colors == (200, 100, 50)).all()


def test_heights_are_exact_on_the_mesh_and_nan_off_it():
    mesh = ridgelift.build_terrain(ridgelift.PointCloud(scattered(), np.full(20_000, 2)), max_error=0.02)
    centres = mesh.vertices[mesh.faces].mean(axis=1)
    np.testing.assert_allclose(mesh.height_at(centres[:, :2]), centres[:, 2], rtol=0, atol=1e-3)
    assert mesh.height_at(CORNER[:2] + 50) == pytest.approx(hills(*(CORNER[:2] + 50)), abs=0.03)
    assert np.isnan(mesh.height_at([CORNER[:2] - 5, (np.nan, 0)])).all()


def test_the_ground_is_found_in_bare_points():
    points = scattered(noise=0.01)
    points[::5, 2] += 6
    is_ground = ridgelift.find_ground(ridgelift.PointCloud(points.tolist()))
    assert np.mean(is_ground == (np.arange(len(points)) % 5 > 0)) > 0.99


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda points: points.astype(np.float32),
        lambda points: points.astype(">f8"),
        lambda points: np.broadcast_to(points, points.shape),
    ],
    ids=["list", "fortran", "float32", "big-endian", "read-only"],
)
def test_any_kind_of_array_gives_the_same_terrain(convert):
    points = (scattered(3000) - CORNER).astype(np.float32).astype(float)
    expected = ridgelift.build_terrain(ridgelift.PointCloud(points), faces=500)
    mesh = ridgelift.build_terrain(ridgelift.PointCloud(convert(points)), faces=np.float32(500))
    np.testing.assert_array_equal(mesh.vertices, expected.vertices)


@pytest.mark.parametrize("name", ["a.ply", "a.glb"])
def test_a_mesh_of_integer_lists_is_queried_and_saved(tmp_path, name):
    corners = [(500_000, 5_000_000, 0), (500_010, 5_000_000, 0), (500_000, 5_000_010, 5)]
    mesh = ridgelift.Mesh(corners, [(0, 1, 2)], colors=[(255, 0, 0)] * 3)
    heights = mesh.height_at([(500_002, 5_000_004), (0, 0), (1e300, np.inf)])
    np.testing.assert_allclose(heights, [2, np.nan, np.nan])
    mesh.save(tmp_path / name)
    scene = trimesh.load_scene(tmp_path / name, process=False)
    vertices = scene.to_mesh().vertices
    if name == "a.glb":
        vertices = vertices[:, [0, 2, 1]] * (1, -1, 1) + scene.metadata["survey_origin"]
    np.testing.assert_array_equal(vertices, corners)


def test_a_crop_may_be_a_box_or_corners(scan):
    west, south = CORNER[:2]
    box = ridgelift.read_scan(scan, crop=np.array([west, south, west + 50, south + 50]), crs=None)
    corners = ridgelift.read_scan(scan, crop=[(west, south), (west + 50, south + 50)], classes={2})
    assert len(box.xyz) == len(corners.xyz) == pytest.approx(5000, rel=0.1)


def test_a_range_is_the_commands(tmp_path):
    ridgelift.generate_mountains(size=4000, resolution=65, seed=2).save(tmp_path / "a.tif")
    assert (
        main(["mountains", "--size=4000", "--resolution=65", "--seed=2", "-o", str(tmp_path / "b.tif")]) == 0
    )
    assert (tmp_path / "a.tif").read_bytes() == (tmp_path / "b.tif").read_bytes()


def test_a_jump_is_the_commands(capsys):
    jump = ridgelift.simulate_jump("HS100", wind=1.0)
    assert main(["jump", "HS100", "--wind", "1", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (jump.distance, jump.speed, jump.score.total) == (
        facts["distance"],
        facts["speed"],
        facts["score"]["total"],
    )
    at_edge = np.abs(jump.path[:, 0]).argmin()
    assert np.linalg.norm(jump.path[at_edge - 2] - jump.path[at_edge - 3]) == pytest.approx(
        jump.speed / 100, rel=0.02
    )


@needs_real_data
def test_another_programs_proj_data_is_not_used_and_is_left_set(tmp_path):
    path = write_dem(tmp_path / "feet.tif", SLOPE, 2227, (6_000_000, 2_100_000))
    code = (
        f"import os, ridgelift; print(ridgelift.read_scan({str(path)!r}).xyz[0, 2], os.environ['PROJ_DATA'])"
    )
    foreign = str(DATA / "hard/foreign_proj_data")
    printed = subprocess.check_output(
        [sys.executable, "-c", code], text=True, env=os.environ | {"PROJ_DATA": foreign}
    )
    assert (float(printed.split()[0]), printed.split()[1]) == (pytest.approx(500 * 1200 / 3937), foreign)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ridgelift.PointCloud(np.zeros((5, 2))), "rows of X, Y and Z"),
        (lambda: ridgelift.PointCloud(np.zeros((5, 3)), [2, 2]), "2 values for 5 points"),
        (lambda: ridgelift.build_terrain(np.zeros((5, 3))), "expected a PointCloud"),
        (lambda: ridgelift.find_ground(ridgelift.PointCloud([(0, 0, np.nan)])), "not numbers"),
        (lambda: ridgelift.generate_mountains(sise=100), "no setting 'sise'"),
        (lambda: ridgelift.generate_mountains(size="large"), "must be a number"),
        (lambda: ridgelift.simulate_jump("HS100", wind=500), "must be from"),
        (lambda: ridgelift.Mesh(np.eye(3), np.array([(0, 1, 2)])).save("a.doc"), "must end in"),
        (lambda: ridgelift.PointCloud([(0, 0, 0), (1, 1)]), "rows of one length"),
        (lambda: ridgelift.PointCloud("scan.laz"), "must be numbers"),
        (lambda: ridgelift.PointCloud(np.eye(3), [2, 2, 258]), "from 0 to 255"),
        (lambda: ridgelift.build_terrain(ridgelift.PointCloud(np.empty((0, 3)))), "the scan has 0"),
        (lambda: ridgelift.build_terrain(ridgelift.PointCloud(1e38 * np.eye(3))), "are beyond"),
        (lambda: ridgelift.build_terrain(ridgelift.PointCloud(np.eye(3), colors=np.eye(3) / 2)), "0 to 255"),
        (lambda: ridgelift.read_scan(["a.laz"]), "expected the path"),
        (lambda: ridgelift.read_scan("a.laz", outliers="no"), "True or False"),
        (lambda: ridgelift.generate_mountains(resolution=64.5), "whole number"),
        (lambda: ridgelift.generate_mountains(seed=np.nan), "must be from"),
        (lambda: ridgelift.generate_mountains(seed=10**400), "must be from"),
        (lambda: ridgelift.decimate((np.eye(3), [(0, 1, 2)])), "expected a Mesh"),
        (lambda: ridgelift.Mesh(np.eye(3), [(1, 2, 3)]).height_at((0, 0)), "from 0 to 2"),
        (lambda: ridgelift.Mesh(np.eye(3), [(0, 1, 2, 0)]).height_at((0, 0)), "three vertex indices"),
        (lambda: ridgelift.Mesh(np.eye(3), [(0, 1, 2)]).height_at([1, 2, 3, 4]), "pairs of X and Y"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ridgelift.RidgeliftError, match=cause):
        call()
