"""The routes that people take today from a scan to a terrain, each as a process of its own.

python peers.py ROUTE SCAN OUT.npz FACES THREADS
"""

import sys

import laspy
import numpy as np
from numpy.typing import NDArray

Mesh = tuple[NDArray[np.float64], NDArray[np.int32]]


def open3d_route(points: NDArray[np.float64], faces: int, threads: int, own_decimator: bool) -> Mesh:
    """Normals from 30 neighbours, Poisson at depth 10, crop, quadric decimation."""
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))
    cloud.orient_normals_to_align_with_direction()
    mesh, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth=10, n_threads=threads)
    mesh = mesh.crop(cloud.get_axis_aligned_bounding_box())
    if own_decimator:
        mesh = mesh.simplify_quadric_decimation(faces)
    result = np.asarray(mesh.vertices), np.asarray(mesh.triangles)
    return result if own_decimator else simplify(result, faces)


def open3d_solid(points: NDArray[np.float64], faces: int, depth: int, threads: int) -> Mesh:
    """Normals, consistent orientation, Poisson, a trim by density and quadric decimation."""
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    # Thinned to the octree's cell first, or the orientation alone takes minutes.
    cloud = cloud.voxel_down_sample(1.1 * np.ptp(points, axis=0).max() / 2**depth)
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))
    cloud.orient_normals_consistent_tangent_plane(15)
    mesh, densities = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(
        cloud, depth, n_threads=threads
    )
    mesh.remove_vertices_by_mask(np.asarray(densities) < np.quantile(densities, 0.01))
    mesh = mesh.simplify_quadric_decimation(faces)
    return np.asarray(mesh.vertices), np.asarray(mesh.triangles)


def delaunay_route(points: NDArray[np.float64], faces: int) -> Mesh:
    from scipy.spatial import Delaunay

    return simplify((points, Delaunay(points[:, :2]).simplices), faces)


def simplify(mesh: Mesh, faces: int) -> Mesh:
    import fast_simplification

    return fast_simplification.simplify(*mesh, target_count=faces) if len(mesh[1]) > faces else mesh


def main(route: str, scan: str, output: str, faces: str, threads: str) -> None:
    las = laspy.read(scan)
    points = las.xyz[np.asarray(las.classification) == 2]
    del las
    centre = points.mean(axis=0)
    points -= centre
    if route == "delaunay":
        vertices, triangles = delaunay_route(points, int(faces))
    elif route.startswith("solid"):
        vertices, triangles = open3d_solid(points, int(faces), int(route.removeprefix("solid")), int(threads))
    else:
        vertices, triangles = open3d_route(points, int(faces), int(threads), own_decimator=route == "open3d")
    np.savez(output, vertices=vertices + centre, faces=triangles)


if __name__ == "__main__":
    main(*sys.argv[1:])
