"""`ridgelift mesh` beside its peers: whole processes, from a LAZ file to a decimated mesh on disk."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import laspy
import numpy as np
import open3d

from ridgelift.core.geometry.point_cloud import GROUND
from ridgelift.core.pointcloud.synthetic import SOUTH_WEST_CORNER, Survey

from .harness import RIDGELIFT, Cost, cost_of, generated, median_cost, print_row, real_scans, start_table
from .heights import height_errors, rms_where_all_reach

# The name of each route in peers.py, and its label
PEERS = {
    "open3d": "Open3D's own route",
    "open3d-fast": "Open3D, fast-simplification",
    "delaunay": "SciPy Delaunay, fast-simplification",
}
_PROBE_COUNT = 500_000  # random positions at which a mesh is compared with the true ground
_EDGE_MARGIN = 5  # m around the edge of the survey, where there are none


def run_peer(route: str, scan: Path, output: Path, faces: int) -> tuple[Cost, int]:
    """Return a peer's cost on as many threads as it runs on without crashing, and that number."""
    threads = os.cpu_count() or 1
    while True:
        try:
            cost = cost_of(sys.executable, "-m", "benchmarks.peers", route, scan, output, faces, threads)
            return cost, threads
        except subprocess.CalledProcessError:
            if threads == 1:
                raise
            threads //= 2


def generated_survey(folder: Path, faces: int = 200_000) -> None:
    """Print each route's time, memory and error on a synthetic survey, whose true ground is known."""
    survey = Survey()
    scan = generated(survey)
    output = folder / "terrain.ply"
    offsets = np.random.default_rng(1).uniform(_EDGE_MARGIN, survey.size - _EDGE_MARGIN, (_PROBE_COUNT, 2))
    x, y = (offsets + SOUTH_WEST_CORNER).T
    truth = np.column_stack([x, y, survey.true_height(x, y)])

    command = *RIDGELIFT, "mesh", scan, "-o", output, "--faces", faces
    cost_of(*command)  # This fills the usual kernel cache. The next run has an empty one.
    first = cost_of(*command, env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")})
    our_cost = median_cost(*command)
    mesh = open3d.io.read_triangle_mesh(str(output))
    rows = [("Ridgelift", our_cost)]
    errors = [height_errors(np.asarray(mesh.vertices), np.asarray(mesh.triangles), truth)]
    for route, name in PEERS.items():
        cost, threads = run_peer(route, scan, folder / "peer.npz", faces)
        rows.append((name if route == "delaunay" else f"{name}, Poisson threads: {threads}", cost))
        errors.append(height_errors(**np.load(folder / "peer.npz"), points=truth))

    start_table("2M generated points to 200,000 faces", "route", "time", "ratio", "peak memory", "RMS error")
    for (name, cost), error in zip(rows, rms_where_all_reach(*errors), strict=True):
        times = f"{cost.seconds:.2f} s", f"{cost.seconds / our_cost.seconds:.1f}x"
        print_row(name, *times, f"{cost.megabytes:.0f} MB", f"{100 * error:.2f} cm")
    print(f"\nThe first run, which compiles the kernels, took {first.seconds - our_cost.seconds:.1f} s more.")


def surveyed(folder: Path) -> None:
    """Print each route's time on the real scans."""
    start_table(
        "Real scans, with each peer's time as a multiple", "scan", "faces", "Ridgelift", *PEERS.values()
    )
    for scan in real_scans():
        if not (laspy.read(scan).classification == GROUND).any():
            continue  # The peers have no ground filter.
        our_cost = median_cost(*RIDGELIFT, "mesh", scan, "-o", folder / "terrain.ply", runs=3)
        faces = len(open3d.io.read_triangle_mesh(str(folder / "terrain.ply")).triangles)
        ratios = (
            run_peer(route, scan, folder / "peer.npz", faces)[0].seconds / our_cost.seconds for route in PEERS
        )
        print_row(
            scan.stem, f"{faces:,}", f"{our_cost.seconds:.2f} s", *(f"{ratio:.1f}x" for ratio in ratios)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        generated_survey(Path(scratch))
        surveyed(Path(scratch))
