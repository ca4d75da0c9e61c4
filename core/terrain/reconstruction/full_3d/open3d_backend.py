"""Open3D's reconstructions. They run in a worker of their own, because Open3D can end its process."""

import importlib.util
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from ....runtime.arrays import Floats, Integers
from ....runtime.errors import RidgeliftError


def _loaded() -> Any:
    """Only its compiled part: the package's own start-up needs a web server and a plotting library."""
    if not (spec := importlib.util.find_spec("open3d")):
        raise RidgeliftError("this method needs Open3D, which has no build for this system; use RIMLS")
    sys.modules.setdefault("open3d", importlib.util.module_from_spec(spec))
    try:
        return importlib.import_module("open3d.pybind")
    except ImportError as error:
        raise RidgeliftError(
            f"Open3D does not load ({error}); install libegl1, libgl1 and libgfortran5, or use RIMLS"
        ) from error


def warm_up() -> None:
    with suppress(RidgeliftError):
        _loaded()


def _cloud(places: Floats, normals: Floats) -> Any:
    cloud = _loaded().geometry.PointCloud(_loaded().utility.Vector3dVector(places))
    cloud.normals = _loaded().utility.Vector3dVector(normals)
    return cloud


def poisson(places: Floats, normals: Floats, cell: float, threads: int) -> tuple[Floats, Integers]:
    """The cube is widened until its finest cells have the size that is asked for."""
    width = float(np.ptp(places, axis=0).max())
    depth = int(np.clip(np.ceil(np.log2(1.1 * width / cell)), 5, 14))
    mesh, _ = _loaded().geometry.TriangleMesh.create_from_point_cloud_poisson(
        _cloud(places, normals),
        depth=depth,
        scale=max(cell * 2**depth / width, 1.1),
        n_threads=threads,
        samples_per_node=1.0,
        point_weight=4.0,
    )
    return np.array(mesh.vertices), np.array(mesh.triangles)


def ball_pivot(places: Floats, normals: Floats, spacing: float) -> tuple[Floats, Integers]:
    radii = _loaded().utility.DoubleVector([1.1 * spacing, 2 * spacing, 3.5 * spacing])
    mesh = _loaded().geometry.TriangleMesh.create_from_point_cloud_ball_pivoting(
        _cloud(places, normals), radii
    )
    return np.array(mesh.vertices), np.array(mesh.triangles)
