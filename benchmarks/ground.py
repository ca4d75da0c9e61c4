"""The ground filter beside the cloth simulation filter, on scans whose classes are hidden from both."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir

import CSF
import numpy as np
from scipy.spatial import Delaunay

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.point_cloud import GROUND, WATER
from ridgelift.core.pointcloud.ground_filter import find_ground
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.runtime.arrays import Floats, Mask

from .harness import print_rows, real_scans, start_table
from .heights import misses

MOUNTAINS = "coromandel", "mountain_utm42n", "las_chablais3", "Topography", "bcts_4", "new_mexico_us_feet"


def cloth(points: Floats) -> Mask:
    """With its own defaults. It prints from C++."""
    simulation, ground, others, screen = CSF.CSF(), CSF.VecInt(), CSF.VecInt(), os.dup(1)
    with tempfile.TemporaryDirectory() as folder, chdir(folder), tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 1)
        simulation.setPointCloud(points - points.min(axis=0))
        simulation.do_filtering(ground, others, False)
        os.dup2(screen, 1)
    return np.isin(np.arange(len(points)), ground)


def timed(method: Callable[[Floats], Mask], points: Floats) -> tuple[Mask, float]:
    start = time.perf_counter()
    return method(points), time.perf_counter() - start


def isprs() -> None:
    start_table(
        "Total error on the ISPRS samples", "sample", "Ridgelift", "cloth", "time", "cloth's, as a multiple"
    )
    rows = []
    for scan in real_scans("isprs"):
        (cloud,) = read_scans([scan], ScanSettings())
        find_ground(cloud.positions)
        (own, seconds), (peer, slower) = (timed(each, cloud.positions) for each in (find_ground, cloth))
        rows.append(
            (scan.stem, [*(np.mean(each != cloud.of_class(GROUND)) for each in (own, peer)), seconds, slower])
        )
    rows += [("mean", np.mean([each for _, each in rows], axis=0).tolist())] if rows else []
    print_rows(
        (name, f"{own:.1%}", f"{peer:.1%}", f"{seconds:.3f} s", f"{slower / seconds:.1f}x")
        for name, (own, peer, seconds, slower) in rows
    )


def mountains() -> None:
    columns = "ground missed", "objects taken", "RMS error"
    start_table("Ridgelift / cloth on classified scans", "scan", *columns, "time", "cloth's, as a multiple")
    for scan in (each for each in real_scans() if each.stem in MOUNTAINS):
        (cloud,) = read_scans([scan], ScanSettings())
        cloud = cloud.where(cloud.usable())
        points, is_ground = cloud.positions, cloud.of_class(GROUND, WATER)
        # Surveys leave many points on the ground unclassified, so only those well above it are objects.
        is_object = ~is_ground & (np.abs(_misses(points[is_ground], points)) > 0.5)
        places = np.random.default_rng(0).uniform(points.min(axis=0), points.max(axis=0), (100_000, 3))
        truth = _misses(points[is_ground], places)
        (own, seconds), (peer, slower) = (timed(each, points) for each in (find_ground, cloth))
        figures = [
            (
                f"{1 - found[is_ground].mean():.1%}",
                f"{found[is_object].mean():.1%}",
                f"{np.sqrt(np.nanmean((_misses(points[found], places) - truth) ** 2)):.2f} m",
            )
            for found in (own, peer)
        ]
        pairs = map(" / ".join, zip(*figures, strict=True))
        print_rows([(scan.stem, *pairs, f"{seconds:.2f} s", f"{slower / seconds:.1f}x")])


def _misses(ground: Floats, points: Floats) -> Floats:
    found = misses(ground, Delaunay(ground[:, :2] - ground[0, :2]).simplices, points)
    return np.where(np.isfinite(found), found, np.nan)


if __name__ == "__main__":
    isprs()
    mountains()
