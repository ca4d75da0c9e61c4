"""How well default settings predict ground points that they have not seen."""

from dataclasses import replace

import numpy as np
from scipy.spatial import Delaunay

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.point_cloud import GROUND, PointCloud
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.terrain.reconstruction.height_field.build import build_terrain
from ridgelift.core.terrain.settings import TerrainSettings

from .harness import print_rows, real_scans, start_table
from .heights import misses, rms_where_all_reach

DRAWS = 5


def left_out_errors(cloud: PointCloud, seed: int) -> list[float]:
    """Return the RMS errors of Ridgelift and of a full Delaunay surface at a left-out tenth of the ground."""
    ground = cloud.of_class(GROUND)
    left_out = ground & (np.random.default_rng(seed).random(len(ground)) < 0.1)
    terrain = build_terrain([replace(cloud, withheld=cloud.withheld | left_out)], TerrainSettings())
    kept = cloud.positions[ground & ~left_out]
    unseen = cloud.positions[left_out]
    faces = Delaunay(kept[:, :2] - kept[:, :2].mean(axis=0)).simplices
    return rms_where_all_reach(misses(terrain.vertices, terrain.faces, unseen), misses(kept, faces, unseen))


def main() -> None:
    start_table(
        f"RMS error at left-out points, {DRAWS} draws", "scan", "Ridgelift", "Delaunay", "ratio", "worst draw"
    )
    for scan in real_scans():
        (cloud,) = read_scans([scan], ScanSettings())
        if cloud.of_class(GROUND).any():
            own, peer = np.array([left_out_errors(cloud, seed) for seed in range(DRAWS)]).T
            figures = f"{100 * own.mean():.1f} cm", f"{100 * peer.mean():.1f} cm"
            print_rows(
                [(scan.stem, *figures, f"{own.mean() / peer.mean():.2f}", f"{(own / peer).max():.2f}")]
            )


if __name__ == "__main__":
    main()
