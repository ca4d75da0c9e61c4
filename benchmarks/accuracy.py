"""How well default settings predict ground points that they have not seen."""

from dataclasses import replace

import numpy as np
from scipy.spatial import Delaunay

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.point_cloud import GROUND, PointCloud
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.terrain.reconstruction.height_field.build import build_terrain
from ridgelift.core.terrain.settings import TerrainSettings

from .harness import print_row, real_scans, start_table
from .heights import height_errors, rms_where_all_reach

DRAWS = 5  # random choices of the points to leave out, for each scan
_LEFT_OUT_FRACTION = 0.1  # of the ground points


def left_out_errors(cloud: PointCloud, seed: int) -> list[float]:
    """Return the RMS errors of Ridgelift and of a full Delaunay surface, at ground points that both lack."""
    is_ground = cloud.of_class(GROUND)
    is_left_out = is_ground & (np.random.default_rng(seed).random(len(is_ground)) < _LEFT_OUT_FRACTION)
    terrain = build_terrain([replace(cloud, withheld=cloud.withheld | is_left_out)], TerrainSettings())
    kept = cloud.positions[is_ground & ~is_left_out]
    unseen = cloud.positions[is_left_out]
    faces = Delaunay(kept[:, :2] - kept[:, :2].mean(axis=0)).simplices
    return rms_where_all_reach(
        height_errors(terrain.vertices, terrain.faces, unseen), height_errors(kept, faces, unseen)
    )


def main() -> None:
    """Print both errors for each real scan that has classified ground."""
    start_table(
        f"RMS error at left-out points, {DRAWS} draws", "scan", "Ridgelift", "Delaunay", "ratio", "worst draw"
    )
    for scan in real_scans():
        (cloud,) = read_scans([scan], ScanSettings())
        if not cloud.of_class(GROUND).any():
            continue
        errors, peer_errors = np.array([left_out_errors(cloud, seed) for seed in range(DRAWS)]).T
        print_row(
            scan.stem,
            f"{100 * errors.mean():.1f} cm",
            f"{100 * peer_errors.mean():.1f} cm",
            f"{errors.mean() / peer_errors.mean():.2f}",
            f"{(errors / peer_errors).max():.2f}",
        )


if __name__ == "__main__":
    main()
