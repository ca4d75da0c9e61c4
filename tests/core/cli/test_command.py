"""The commands `info` and `mesh`, their errors and their progress bar."""

import json
import os
import select
import subprocess
import sys

import numpy as np
import pytest
import trimesh

from ridgelift.cli import main
from tests.support import (
    DATA,
    assert_sound,
    hills,
    manifest_entries,
    plan_areas,
    read_ply,
    rms,
    scattered,
    write_las,
)


@pytest.fixture
def scan(tmp_path):
    return write_las(tmp_path / "my scän.laz", scattered(5000), [2, 2, 2, 2, 1] * 1000, colors=(188, 100, 20))


def run(*words):
    return main([str(word) for word in words])


def test_info_measures_the_points(scan, capsys):
    assert run("info", scan, "--json") == 0
    found, points = json.loads(capsys.readouterr().out), scattered(5000)
    np.testing.assert_allclose(
        found.pop("bounds"), [points.min(axis=0), points.max(axis=0)], rtol=0, atol=0.001
    )
    assert found == {"points": 5000, "crs": "EPSG:32632", "classes": {"1": 1000, "2": 4000}}


def test_a_ply_holds_survey_coordinates_in_double_precision(scan, tmp_path):
    assert run("mesh", scan, "-o", tmp_path / "out.ply", "--faces", 5000) == 0
    table, faces = read_ply(tmp_path / "out.ply")
    assert table["x"].dtype == np.float64
    assert_sound(np.column_stack([table[axis] for axis in "xyz"]), faces)
    assert rms(table["z"] - hills(table["x"], table["y"])) < 0.05
    assert (table["red"] == 188).all()
    assert len(trimesh.load_mesh(tmp_path / "out.ply", process=False).faces) == len(faces)


def test_a_glb_is_y_up_and_records_its_origin(scan, tmp_path):
    assert run("mesh", scan, "-o", tmp_path / "out.glb", "--max-error", 0.1) == 0
    scene = trimesh.load_scene(tmp_path / "out.glb")
    (mesh,) = scene.geometry.values()
    x, y, z = (mesh.vertices[:, [0, 2, 1]] * (1, -1, 1) + scene.metadata["survey_origin"]).T
    assert rms(z - hills(x, y)) < 0.1
    assert mesh.face_normals[:, 1].min() > 0
    assert mesh.visual.vertex_colors[0, 0] == 128  # sRGB 188 is half of linear white.


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "out.obj"], "out.obj: the name must end in"),
        (["-o", "nowhere/out.ply"], "its folder does not exist"),
        (["-o", "out.ply", "--faces", "7"], "at least 100"),
        (["-o", "out.ply", "--max-error", "nan"], "Max Error must be from"),
        (["-o", "out.ply", "--units", "furlongs"], "invalid choice"),
        (["-o", "out.blend"], "needs `blender -c ridgelift`"),
        (["missing.laz", "-o", "out.ply"], "missing.laz: No such file"),
    ],
)
def test_failure_is_one_line_and_leaves_old_output_alone(scan, tmp_path, monkeypatch, capfd, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.ply").write_text("earlier")
    assert run("mesh", scan, *words) != 0
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
    assert (tmp_path / "out.ply").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("entry", manifest_entries("dem", endings=""))
def test_every_real_elevation_model_gives_a_terrain_with_no_pit_and_no_invented_sheet(entry, tmp_path):
    assert run("mesh", DATA / entry["file"], "-o", tmp_path / "out.ply", "--faces", 60_000) == 0
    (table, faces), measured = read_ply(tmp_path / "out.ply"), entry["measured"]
    vertices, relief = np.column_stack([table[axis] for axis in "xyz"]), measured["z_max"] - measured["z_min"]
    assert_sound(vertices, faces)
    assert (table["z"].min(), table["z"].max()) == pytest.approx(
        (measured["z_min"], measured["z_max"]), abs=0.03 * relief
    )
    cell = 66 * 93 if entry["horizontal_unit"] == "degree" else np.prod(measured["cell_size"])
    area = cell * (measured["columns"] * measured["rows"] - measured["nodata_cells"])
    assert plan_areas(vertices, faces).sum() == pytest.approx(area, rel=0.035)


def test_a_scan_with_no_terrain_in_it_is_named(tmp_path, capfd):
    assert run("mesh", write_las(tmp_path / "dot.las", scattered(1)), "-o", tmp_path / "out.ply") == 1
    assert "dot.las: a terrain needs at least 3" in capfd.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_a_terminal_shows_a_bar_and_the_first_runs_compiling(scan, tmp_path):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "ridgelift.cli", "mesh", scan, "-o", tmp_path / "out.ply"]
    shown = b""
    with subprocess.Popen(
        command, stderr=terminal, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    ) as process:
        while process.poll() is None:
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 65536)
    assert process.returncode == 0
    assert all(text in shown.decode(errors="replace") for text in ("Compiling kernels", "Decimating", "% |"))
