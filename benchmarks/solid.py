"""Full 3D beside Open3D's own route: whole processes, from a LAZ file of an arch to a decimated mesh."""

import tempfile
from pathlib import Path

import numpy as np
import open3d

from ridgelift.core.runtime.arrays import Floats, Integers
from tests import arches
from tests.support import write_las

from .harness import RIDGELIFT, cost_of, median_cost, print_rows, start_table
from .terrain import run_peer

CASES = (50_000, 20_000, (7, 8)), (1_000_000, 100_000, (8, 9))  # points, faces and the peer's depths


def error_of(vertices: Floats, faces: Integers) -> float:
    """Return the RMS distance from the true surface to the mesh. Surface beyond the scan is not counted."""
    scene = open3d.t.geometry.RaycastingScene()
    truth = arches.scanned(100_000, noise=0, seed=1)
    scene.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
    truth = truth[(np.abs(truth[:, :2]) < (arches.PLOT - 1, arches.PLOT / 2 - 1)).all(axis=1)]
    return float(np.sqrt(np.mean(scene.compute_distance(truth.astype(np.float32)).numpy() ** 2)))


def main(folder: Path) -> None:
    start_table(
        "An arch with 1 cm of noise", "points", "faces", "route", "time", "ratio to Poisson", "RMS error"
    )
    for points, faces, depths in CASES:
        scan = write_las(folder / "arch.laz", arches.scanned(points), wkt=None)
        rows = []
        for method in ("poisson", "rimls", "ball-pivot"):
            command = *RIDGELIFT, "mesh", scan, "-o", folder / "a.ply", "--faces", faces, "--method", method
            cost_of(*command)
            cost = median_cost(*command, runs=3)
            mesh = open3d.io.read_triangle_mesh(str(folder / "a.ply"))
            rows.append(
                (method, cost.seconds, error_of(np.asarray(mesh.vertices), np.asarray(mesh.triangles)))
            )
        for depth in depths:
            cost, threads = run_peer(f"solid{depth}", scan, folder / "peer.npz", faces)
            rows.append(
                (
                    f"Open3D, depth {depth}, threads: {threads}",
                    cost.seconds,
                    error_of(**np.load(folder / "peer.npz")),
                )
            )
        print_rows(
            (
                f"{points:,}",
                f"{faces:,}",
                name,
                f"{seconds:.1f} s",
                f"{seconds / rows[0][1]:.1f}x",
                f"{1000 * error:.1f} mm",
            )
            for name, seconds, error in rows
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
