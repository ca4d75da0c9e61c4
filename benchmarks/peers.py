"""The routes that people take today from a scan to a terrain, each as a process of its own.

python peers.py ROUTE SCAN OUT.npz FACES THREADS

ROUTE is delaunay, open3d, open3d-fast (which decimates with fast-simplification), or solid followed by
Poisson's depth, as in solid8. Each route imports only what it needs, because its imports are timed too.
"""

import sys

import laspy
import numpy as np
from numpy.typing import NDArray

Mesh = tuple[NDArray[np.float64], NDArray[np.int32]]  # vertices and triangles
_GROUND = 2  # the ASPRS class
_NORMAL_NEIGHBOURS = 30
_ORIENTATION_NEIGHBOURS = 15
_TERRAIN_DEPTH = 10  # of Poisson's octree
_OCTREE_SCALE = 1.1  # the size of Poisson's cube over that of the points, by Open3D's default
_TRIMMED_FRACTION = 0.01  # of a solid's vertices: those with the fewest points near them


def open3d_route(points: NDArray[np.float64], faces: int, threads: int, own_decimator: bool) -> Mesh:
    """Return a terrain by Open3D: upward normals, Poisson, a crop and quadric decimation.

    The decimation is Open3D's with `own_decimator`, and otherwise fast-simplification's.
    """
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(_NORMAL_NEIGHBOURS))
    cloud.orient_normals_to_align_with_direction()
    mesh, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(
        cloud, depth=_TERRAIN_DEPTH, n_threads=threads
    )
    mesh = mesh.crop(cloud.get_axis_aligned_bounding_box())
    if own_decimator:
        mesh = mesh.simplify_quadric_decimation(faces)
    result = np.asarray(mesh.vertices), np.asarray(mesh.triangles)
    return result if own_decimator else simplify(result, faces)


def open3d_solid(points: NDArray[np.float64], faces: int, depth: int, threads: int) -> Mesh:
    """Return a full 3D mesh by Open3D: oriented normals, Poisson, a trim and quadric decimation."""
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    # Thinned to the octree's cell first, or the orientation alone takes minutes.
    cloud = cloud.voxel_down_sample(_OCTREE_SCALE * np.ptp(points, axis=0).max() / 2**depth)
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(_NORMAL_NEIGHBOURS))
    cloud.orient_normals_consistent_tangent_plane(_ORIENTATION_NEIGHBOURS)
    mesh, densities = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(
        cloud, depth, n_threads=threads
    )
    mesh.remove_vertices_by_mask(np.asarray(densities) < np.quantile(densities, _TRIMMED_FRACTION))
    mesh = mesh.simplify_quadric_decimation(faces)
    return np.asarray(mesh.vertices), np.asarray(mesh.triangles)


def delaunay_route(points: NDArray[np.float64], faces: int) -> Mesh:
    """Return SciPy's Delaunay triangulation of the points in plan, decimated to this many faces."""
    from scipy.spatial import Delaunay

    return simplify((points, Delaunay(points[:, :2]).simplices), faces)


def simplify(mesh: Mesh, faces: int) -> Mesh:
    """Return the mesh, decimated by fast-simplification if it has more than this many faces."""
    import fast_simplification

    vertices, triangles = mesh
    if len(triangles) <= faces:
        return mesh
    return fast_simplification.simplify(vertices, triangles, target_count=faces)


def main(route: str, scan: str, output: str, faces: str, threads: str) -> None:
    """Mesh a scan's ground points by one route, and save the vertices and faces."""
    las = laspy.read(scan)
    points = las.xyz[np.asarray(las.classification) == _GROUND]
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
