"""A mesh's heights, by Open3D's ray caster, so that no route is judged by its own code."""

import numpy as np
import open3d

from ridgelift.core.runtime.arrays import Floats, Integers


def misses(vertices: Floats, faces: Integers, points: Floats) -> Floats:
    """Return the height of the mesh above each point. It is not finite where the mesh does not reach."""
    centre = vertices.mean(axis=0)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles((vertices - centre).astype(np.float32), faces.astype(np.uint32))
    # Both ways from the point, so that a dome far overhead does not count against a peer.
    hits = [
        scene.cast_rays(
            np.column_stack([points - centre, np.tile([0, 0, direction], (len(points), 1))]).astype(
                np.float32
            )
        )
        for direction in (1, -1)
    ]
    up, down = (hit["t_hit"].numpy() for hit in hits)
    return np.where(up < down, up, -down)


def rms_where_all_reach(*routes: Floats) -> list[float]:
    """Return the RMS of each route's errors, over the points that every route's mesh reaches."""
    reached = np.isfinite(routes).all(axis=0)
    return [float(np.sqrt(np.mean(each[reached] ** 2))) for each in routes]
