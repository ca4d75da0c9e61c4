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

from .harness import print_row, real_scans, start_table
from .heights import height_errors

MOUNTAINS = "coromandel", "mountain_utm42n", "las_chablais3", "Topography", "bcts_4", "new_mexico_us_feet"
# Surveys leave many points on the ground unclassified, so only those well clear of it count as objects.
_MIN_OBJECT_HEIGHT = 0.5  # m
_PROBE_COUNT = 100_000  # random positions at which two ground surfaces are compared


def cloth(points: Floats) -> Mask:
    """Return which points are ground, by the cloth simulation filter with its default settings."""
    simulation = CSF.CSF()
    ground = CSF.VecInt()
    others = CSF.VecInt()
    saved_stdout = os.dup(1)  # It prints from C++, which `redirect_stdout` would not catch.
    with tempfile.TemporaryDirectory() as folder, chdir(folder), tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 1)
        simulation.setPointCloud(points - points.min(axis=0))
        exports_cloth = False
        simulation.do_filtering(ground, others, exports_cloth)
        os.dup2(saved_stdout, 1)
    return np.isin(np.arange(len(points)), ground)


def timed(ground_filter: Callable[[Floats], Mask], points: Floats) -> tuple[Mask, float]:
    """Return which points a filter takes for ground, and the seconds that it needs."""
    start = time.perf_counter()
    return ground_filter(points), time.perf_counter() - start


def isprs() -> None:
    """Print the fraction of points that each filter mislabels in the ISPRS samples, and its time."""
    start_table(
        "Total error on the ISPRS samples", "sample", "Ridgelift", "cloth", "time", "cloth's, as a multiple"
    )
    rows = []
    for scan in real_scans("isprs"):
        (cloud,) = read_scans([scan], ScanSettings())
        find_ground(cloud.positions)  # This loads the kernels.
        labels, seconds = timed(find_ground, cloud.positions)
        peer_labels, peer_seconds = timed(cloth, cloud.positions)
        is_ground = cloud.of_class(GROUND)
        error = np.mean(labels != is_ground)
        peer_error = np.mean(peer_labels != is_ground)
        rows.append((scan.stem, [error, peer_error, seconds, peer_seconds]))
    if rows:
        rows.append(("mean", np.mean([figures for _, figures in rows], axis=0).tolist()))
    for name, (error, peer_error, seconds, peer_seconds) in rows:
        print_row(
            name, f"{error:.1%}", f"{peer_error:.1%}", f"{seconds:.3f} s", f"{peer_seconds / seconds:.1f}x"
        )


def mountains() -> None:
    """Print how each filter's ground differs from the classified ground of the mountain scans."""
    columns = "ground missed", "objects taken", "RMS error"
    start_table("Ridgelift / cloth on classified scans", "scan", *columns, "time", "cloth's, as a multiple")
    for scan in real_scans():
        if scan.stem not in MOUNTAINS:
            continue
        (cloud,) = read_scans([scan], ScanSettings())
        cloud = cloud.where(cloud.usable())
        points = cloud.positions
        is_ground = cloud.of_class(GROUND, WATER)
        is_object = ~is_ground & (np.abs(_ground_above(points[is_ground], points)) > _MIN_OBJECT_HEIGHT)
        probes = np.random.default_rng(0).uniform(points.min(axis=0), points.max(axis=0), (_PROBE_COUNT, 3))
        truth = _ground_above(points[is_ground], probes)
        labels, seconds = timed(find_ground, points)
        peer_labels, peer_seconds = timed(cloth, points)
        figures = []
        for is_taken in (labels, peer_labels):
            ground_missed = 1 - is_taken[is_ground].mean()
            objects_taken = is_taken[is_object].mean()
            rms_error = np.sqrt(np.nanmean((_ground_above(points[is_taken], probes) - truth) ** 2))
            figures.append((f"{ground_missed:.1%}", f"{objects_taken:.1%}", f"{rms_error:.2f} m"))
        pairs = map(" / ".join, zip(*figures, strict=True))
        print_row(scan.stem, *pairs, f"{seconds:.2f} s", f"{peer_seconds / seconds:.1f}x")


def _ground_above(ground: Floats, points: Floats) -> Floats:
    """Return the height above each point of a Delaunay surface through `ground`, or NaN outside it."""
    heights = height_errors(ground, Delaunay(ground[:, :2] - ground[0, :2]).simplices, points)
    return np.where(np.isfinite(heights), heights, np.nan)


if __name__ == "__main__":
    isprs()
    mountains()
