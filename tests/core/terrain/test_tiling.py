"""Surveys that are built in tiles, on this machine and on a cluster."""

import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgelift.cli import main
from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.height_field import mesh_heights_at
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.terrain.reconstruction.from_files import build_from_files
from ridgelift.core.terrain.reconstruction.request import TerrainRequest
from ridgelift.core.terrain.reconstruction.tiled import pools
from ridgelift.core.terrain.regions import Region
from ridgelift.core.terrain.settings import StreamSettings, TerrainSettings
from tests.support import (
    CORNER,
    assert_sound,
    heights_at,
    hills,
    plan_areas,
    read_ply,
    rms,
    scattered,
    write_las,
)

CENTRE = CORNER[:2] + 150


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    def built(points, classes=2, tile=20_000, regions=(), reading=ScanSettings(), colors=None, **settings):  # noqa: B008
        folder = tmp_path_factory.mktemp("tiles")
        west = points[:, 0] < np.median(points[:, 0])
        classes = np.broadcast_to(classes, len(points))
        paths = [
            write_las(folder / name, points[part], classes[part], colors=colors)
            for name, part in (("west.las", west), ("east.las", ~west))
        ]
        terrain, _ = build_from_files(
            TerrainRequest(paths, reading, TerrainSettings(**settings), StreamSettings(tile), folder, regions)
        )
        assert sorted(folder.iterdir()) == sorted(paths)
        assert_sound((terrain.vertices - CORNER).astype(np.float32), terrain.faces)
        return terrain

    return built


def height_errors(terrain, points):
    return mesh_heights_at(terrain.vertices, terrain.faces, points) - points[:, 2]


def from_centre(points):
    return np.hypot(*(points[:, :2] - CENTRE).T)


def test_tiles_give_one_sheet_as_true_as_the_whole_and_report_their_error(built):
    points = scattered(180_000, 300, noise=0.02)
    truth = scattered(50_000, 300, seed=1)
    tiled, whole = (built(points, tile=tile, faces=60_000, colors=(9, 99, 199)) for tile in (20_000, 200_000))
    assert 59_900 < len(tiled.faces) <= 60_000
    assert plan_areas(tiled.vertices, tiled.faces).sum() == pytest.approx(90_000, rel=0.003)
    assert rms(height_errors(tiled, truth)) < 1.08 * rms(height_errors(whole, truth))
    assert tiled.rms_error == pytest.approx(rms(height_errors(tiled, points)), rel=0.01)
    assert (tiled.ground_points, tiled.notes) == (180_000, ())
    assert (tiled.picture == (9, 99, 199)).all()


def test_faces_go_where_the_error_is_and_to_a_region(built):
    def half_rough(x, y):
        return 900 + (hills(x, y) - hills(0 * x + CORNER[0], y)) / (1 + np.exp((CENTRE[0] - x) / 6))

    points = scattered(180_000, 300, half_rough)
    tiled, whole = (built(points, tile=tile, faces=50_000) for tile in (20_000, 200_000))
    assert (tiled.vertices[:, 0] > CENTRE[0] - 30).mean() > 0.85
    assert tiled.rms_error < 1.3 * whole.rms_error
    favoured = built(points, regions=[Region(tuple(CENTRE + (90, 0)), (30, 30))], faces=50_000)
    before, after = (
        np.count_nonzero(from_centre(each.vertices - (90, 0, 0)) < 30) for each in (tiled, favoured)
    )
    assert after > 2 * before


def test_an_error_bound_holds_across_the_seams(built):
    points = scattered(100_000, 300, noise=0.02)
    terrain = built(points := points.round(3), max_error=0.08)
    assert np.nanmax(np.abs(heights_at(terrain.vertices, terrain.faces, points) - points[:, 2])) <= 0.0801


def test_a_lake_wider_than_a_tile_is_level_and_strays_are_left_out(built):
    points = scattered(250_000, 300, lambda x, y: 0.3 * (np.hypot(x - CENTRE[0], y - CENTRE[1]) - 80))
    is_lake = from_centre(points) < 80
    strays = points[:2] + [(80_000, 0, 0), (0, 0, -9999)]
    terrain = built(np.vstack([points[~is_lake], strays]), tile=10_000)
    lake = mesh_heights_at(terrain.vertices, terrain.faces, points[from_centre(points) < 70])
    assert np.ptp(lake) < 0.2 and abs(lake.mean()) < 0.4
    assert terrain.confidence[from_centre(terrain.vertices) < 60].max() < 0.1
    assert np.ptp(terrain.vertices[:, 0]) < 301
    assert any("strays" in note for note in terrain.notes)


def test_a_raw_forest_is_filtered_cropped_and_thinned_in_tiles(built):
    points = scattered(200_000, 300, noise=0.02)
    points[::2, 2] += np.random.default_rng(0).uniform(2, 20, 100_000)
    crop = ScanSettings(crop=",".join(map(str, (*CORNER[:2], *(CORNER[:2] + (300, 200))))), spacing=0.5)
    terrain = built(points, 1, reading=crop)
    assert plan_areas(terrain.vertices, terrain.faces).sum() == pytest.approx(60_000, rel=0.01)
    assert rms(height_errors(terrain, scattered(size=300, seed=1))) < 0.05
    assert 40_000 < terrain.ground_points < 55_000


@settings(max_examples=8)
@given(
    seed=st.integers(0, 99),
    shape=st.sampled_from(["L", "strip", "clump", "islands", "lattice"]),
    goal=st.sampled_from([{}, {"faces": 500}, {"faces": 40_000}, {"max_error": 0.3}, {"smoothing": 5}]),
)
def test_any_survey_is_sound_and_within_its_budget(built, seed, shape, goal):
    plan = np.random.default_rng(seed).random((90_000, 2))
    plan = {
        "L": plan[(plan < 0.4).any(axis=1)],
        "strip": plan @ [[1, 0.7], [0, 0.08]],
        "clump": np.random.default_rng(seed).normal(0, 0.15, plan.shape),
        "islands": plan + 3 * (plan > 0.5),
        "lattice": np.argwhere(np.ones((250, 300))) / 300,
    }[shape] * 300 + CORNER[:2]
    points = np.column_stack([plan, hills(*plan.T)])
    terrain = built(points, tile=10_000, **goal)
    assert len(terrain.faces) <= goal.get("faces", np.inf)
    assert np.isfinite(height_errors(terrain, points)).mean() > 0.985
    assert rms(height_errors(terrain, points)) < (1.5 if goal.get("faces") == 500 else 0.3)


def test_a_cluster_that_loses_a_worker_gives_the_same_mesh_and_a_lost_scheduler_leaves_it(tmp_path):
    import distributed

    scan = write_las(tmp_path / "a.laz", scattered(400_000, 300, noise=0.02))
    contact = tmp_path / "scheduler.json"
    mesh = [sys.executable, "-m", "ridgelift.cli", "mesh", scan, "--tile-points", "25000", "-o"]
    subprocess.run([*mesh, tmp_path / "alone.ply"], check=True)
    with ExitStack() as stack:

        def start(*words, stderr=subprocess.DEVNULL):
            process = stack.enter_context(subprocess.Popen(words, cwd=tmp_path, stderr=stderr, text=True))
            stack.callback(process.kill)
            return process

        local = (
            "--host",
            "127.0.0.1",
            "--scheduler-file",
            contact,
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        )
        scheduler = start(sys.executable, "-m", "distributed.cli.dask_scheduler", *local, "--port", "0")
        dask_worker = (
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            *local,
            "--no-nanny",
            "--nthreads",
            "1",
        )
        doomed, _ = (start(*dask_worker, "--name", name) for name in ("doomed", "spared"))
        client = stack.enter_context(distributed.Client(scheduler_file=contact, timeout=60))
        client.wait_for_workers(2, 60)
        address = next(
            at for at, each in client.scheduler_info()["workers"].items() if each["name"] == "doomed"
        )
        command = start(*mesh, tmp_path / "shared.ply", "--scheduler", client.scheduler.address)
        while not any(str(task).startswith("build_tile") for task in client.processing()[address]):
            assert command.poll() is None
            time.sleep(0.01)
        doomed.kill()
        assert command.wait(120) == 0

        address = client.scheduler.address
        command = start(*mesh, tmp_path / "shared.ply", "--scheduler", address, stderr=subprocess.PIPE)
        while not any(client.processing().values()):
            assert command.poll() is None
            time.sleep(0.01)
        client.close()
        scheduler.kill()
        complaint = command.communicate(timeout=120)[1]
        assert complaint == f"ridgelift: {address}: the connection to the Dask scheduler was lost\n"
    assert (tmp_path / "shared.ply").read_bytes() == (tmp_path / "alone.ply").read_bytes()
    assert len(read_ply(tmp_path / "shared.ply")[1]) > 280_000


@pytest.mark.parametrize("moment", ["before a task", "during a task"])
def test_a_lost_scheduler_is_named(moment):
    import distributed

    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:

        def calls():
            if moment == "during a task":
                yield (0.5,)
            cluster.close()
            yield (0,)

        address = cluster.scheduler_address
        lost = pytest.raises(
            RidgeliftError, match=f"^{address}: the connection to the Dask scheduler was lost$"
        )
        with lost, pools.cluster(address) as pool:
            list(pool.map(time.sleep, calls()))


def test_a_scheduler_that_is_not_an_address_is_named(tmp_path, capfd):
    scan = write_las(tmp_path / "a.laz", scattered(100))
    assert main(["mesh", str(scan), "-o", str(tmp_path / "a.ply"), "--scheduler", "nonsense://x"]) == 1
    assert capfd.readouterr().err == "ridgelift: nonsense://x: no Dask scheduler answers there\n"
