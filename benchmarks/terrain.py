"""`ridgelift mesh` beside its peers: whole processes, from a LAZ file to a decimated mesh on disk."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import laspy
import numpy as np
import open3d

from ridgelift.core.pointcloud.synthetic import SOUTH_WEST_CORNER, Survey

from .harness import RIDGELIFT, Cost, cost_of, generated, median_cost, print_rows, real_scans, start_table
from .heights import misses, rms_where_all_reach

PEERS = {
    "open3d": "Open3D's own route",
    "open3d-fast": "Open3D, fast-simplification",
    "delaunay": "SciPy Delaunay, fast-simplification",
}


def run_peer(route: str, scan: Path, output: Path, faces: int) -> tuple[Cost, int]:
    """Return a peer's cost on as many threads as it runs on without crashing, and that number."""
    threads = os.cpu_count() or 1
    while True:
        try:
            return cost_of(
                sys.executable, "-m", "benchmarks.peers", route, scan, output, faces, threads
            ), threads
        except subprocess.CalledProcessError:
            if threads == 1:
                raise
            threads //= 2


def generated_survey(folder: Path, faces: int = 200_000) -> None:
    """Print each route's time, memory and error on a synthetic survey, whose true ground is known."""
    survey = Survey()
    scan = generated(survey)
    output = folder / "terrain.ply"
    x, y = (np.random.default_rng(1).uniform(5, survey.size - 5, (500_000, 2)) + SOUTH_WEST_CORNER).T
    truth = np.column_stack([x, y, survey.true_height(x, y)])

    command = *RIDGELIFT, "mesh", scan, "-o", output, "--faces", faces
    cost_of(*command)
    first = cost_of(*command, env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")})
    own = median_cost(*command)
    mesh = open3d.io.read_triangle_mesh(str(output))
    rows = [("Ridgelift", own)]
    errors = [misses(np.asarray(mesh.vertices), np.asarray(mesh.triangles), truth)]
    for route, name in PEERS.items():
        cost, threads = run_peer(route, scan, folder / "peer.npz", faces)
        rows.append((name if route == "delaunay" else f"{name}, Poisson threads: {threads}", cost))
        errors.append(misses(**np.load(folder / "peer.npz"), points=truth))

    start_table("2M generated points to 200,000 faces", "route", "time", "ratio", "peak memory", "RMS error")
    print_rows(
        (
            name,
            f"{cost.seconds:.2f} s",
            f"{cost.seconds / own.seconds:.1f}x",
            f"{cost.megabytes:.0f} MB",
            f"{100 * error:.2f} cm",
        )
        for (name, cost), error in zip(rows, rms_where_all_reach(*errors), strict=True)
    )
    print(f"\nThe first run, which compiles the kernels, took {first.seconds - own.seconds:.1f} s more.")


def surveyed(folder: Path) -> None:
    """Print each route's time on the real scans."""
    start_table(
        "Real scans, with each peer's time as a multiple", "scan", "faces", "Ridgelift", *PEERS.values()
    )
    for scan in real_scans():
        if not (laspy.read(scan).classification == 2).any():
            continue  # The peers have no ground filter.
        own = median_cost(*RIDGELIFT, "mesh", scan, "-o", folder / "terrain.ply", runs=3)
        faces = len(open3d.io.read_triangle_mesh(str(folder / "terrain.ply")).triangles)
        ratios = (
            run_peer(route, scan, folder / "peer.npz", faces)[0].seconds / own.seconds for route in PEERS
        )
        print_rows(
            [(scan.stem, f"{faces:,}", f"{own.seconds:.2f} s", *(f"{ratio:.1f}x" for ratio in ratios))]
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        generated_survey(Path(scratch))
        surveyed(Path(scratch))
