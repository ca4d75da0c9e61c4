"""Full 3D beside Open3D's own route: whole processes, from a LAZ file of an arch to a decimated mesh."""

import tempfile
from pathlib import Path

import numpy as np
import open3d

from ridgelift.core.runtime.arrays import Floats, Integers
from tests import arches
from tests.support import write_las

from .harness import RIDGELIFT, cost_of, median_cost, print_row, start_table
from .terrain import run_peer

CASES = (50_000, 20_000, (7, 8)), (1_000_000, 100_000, (8, 9))  # points, faces and the peer's depths
_METHODS = "poisson", "rimls", "ball-pivot"  # Times are compared with the first one's.
_PROBE_COUNT = 100_000  # points on the true surface, at which the error is measured
_EDGE_MARGIN = 1  # m around the edge of the ground, where it is not measured


def error_of(vertices: Floats, faces: Integers) -> float:
    """Return the RMS distance from the true surface to the mesh. Surface beyond the scan is not counted."""
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
    truth = arches.scanned(_PROBE_COUNT, noise=0, seed=1)
    half_size = arches.PLOT - _EDGE_MARGIN, arches.PLOT / 2 - _EDGE_MARGIN
    truth = truth[(np.abs(truth[:, :2]) < half_size).all(axis=1)]
    distances = scene.compute_distance(truth.astype(np.float32)).numpy()
    return float(np.sqrt(np.mean(distances**2)))


def main(folder: Path) -> None:
    """Print the time and the error of each of Ridgelift's methods, and of Open3D at two depths."""
    start_table(
        "An arch with 1 cm of noise", "points", "faces", "route", "time", "ratio to Poisson", "RMS error"
    )
    for points, faces, depths in CASES:
        scan = write_las(folder / "arch.laz", arches.scanned(points), wkt=None)
        rows = []
        for method in _METHODS:
            command = *RIDGELIFT, "mesh", scan, "-o", folder / "a.ply", "--faces", faces, "--method", method
            cost_of(*command)  # This compiles the kernels.
            cost = median_cost(*command, runs=3)
            mesh = open3d.io.read_triangle_mesh(str(folder / "a.ply"))
            error = error_of(np.asarray(mesh.vertices), np.asarray(mesh.triangles))
            rows.append((method, cost.seconds, error))
        for depth in depths:
            cost, threads = run_peer(f"solid{depth}", scan, folder / "peer.npz", faces)
            error = error_of(**np.load(folder / "peer.npz"))
            rows.append((f"Open3D, depth {depth}, threads: {threads}", cost.seconds, error))
        _, poisson_seconds, _ = rows[0]
        for name, seconds, error in rows:
            figures = f"{seconds:.1f} s", f"{seconds / poisson_seconds:.1f}x", f"{1000 * error:.1f} mm"
            print_row(f"{points:,}", f"{faces:,}", name, *figures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
