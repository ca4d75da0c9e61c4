"""Measuring a mesh's height errors with Open3D's ray caster, so that Ridgelift does not judge itself."""

import numpy as np
import open3d

from ridgelift.core.runtime.arrays import Floats, Integers


def height_errors(vertices: Floats, faces: Integers, points: Floats) -> Floats:
    """Return the height of the mesh above each point. It is not finite where the mesh does not reach."""
    centre = vertices.mean(axis=0)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles((vertices - centre).astype(np.float32), faces.astype(np.uint32))

    def distances_along(z: int) -> Floats:
        directions = np.tile([0, 0, z], (len(points), 1))
        rays = np.column_stack([points - centre, directions]).astype(np.float32)
        return scene.cast_rays(rays)["t_hit"].numpy()

    # The nearer hit counts, so that a peer is not penalised for a dome far overhead.
    up = distances_along(1)
    down = distances_along(-1)
    return np.where(up < down, up, -down)


def rms_where_all_reach(*errors_by_mesh: Floats) -> list[float]:
    """Return the RMS of each mesh's height errors, over the points that all the meshes reach."""
    is_reached = np.isfinite(errors_by_mesh).all(axis=0)
    return [float(np.sqrt(np.mean(errors[is_reached] ** 2))) for errors in errors_by_mesh]
