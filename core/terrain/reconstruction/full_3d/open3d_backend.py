"""Open3D's reconstructions. They run in a worker of their own, because Open3D can end its process."""

import importlib.util
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from ....geometry.mesh import Mesh
from ....runtime.arrays import Floats
from ....runtime.errors import RidgeliftError

_MIN_CUBE_SCALE = 1.1  # the octree's width over the points'
_MIN_DEPTH = 5  # of the octree
_MAX_DEPTH = 14
_SAMPLES_PER_NODE = 1.0
_SCREENING = 4.0
_BALL_RADII = 1.1, 2, 3.5  # sample spacings


def _open3d() -> Any:
    """Return `open3d.pybind`, the compiled module that holds all of Open3D's geometry.

    A plain `import open3d` fails in the extension. The package's `__init__.py` always imports its web viewer,
    which needs plotly, dash and flask, and Open3D has no switch to leave that out. The extension does not
    bundle them, since they would add a web server that nothing uses.

    So importlib makes the package from its installed spec without running `__init__.py`, which is all that
    Python needs to import a submodule. Only the worker process of a reconstruction does this, so no other
    user of Open3D sees the unfinished package.
    """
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
    """Load Open3D ahead of its use. A failure is left for the reconstruction to report."""
    with suppress(RidgeliftError):
        _open3d()


def _cloud(positions: Floats, normals: Floats) -> Any:
    """Return the oriented points as an Open3D point cloud."""
    cloud = _open3d().geometry.PointCloud(_open3d().utility.Vector3dVector(positions))
    cloud.normals = _open3d().utility.Vector3dVector(normals)
    return cloud


def poisson(positions: Floats, normals: Floats, cell_size: float, threads: int) -> Mesh:
    """Return the mesh of a screened Poisson reconstruction (Kazhdan and Hoppe 2013).

    The octree's cube is widened until its finest cells are `cell_size` across.
    """
    width = float(np.ptp(positions, axis=0).max())
    depth = int(np.clip(np.ceil(np.log2(_MIN_CUBE_SCALE * width / cell_size)), _MIN_DEPTH, _MAX_DEPTH))
    mesh, _ = _open3d().geometry.TriangleMesh.create_from_point_cloud_poisson(
        _cloud(positions, normals),
        depth=depth,
        scale=max(cell_size * 2**depth / width, _MIN_CUBE_SCALE),
        n_threads=threads,
        samples_per_node=_SAMPLES_PER_NODE,
        point_weight=_SCREENING,
    )
    return Mesh(np.array(mesh.vertices), np.array(mesh.triangles))


def ball_pivot(positions: Floats, normals: Floats, spacing: float) -> Mesh:
    """Return the mesh from ball pivoting (Bernardini and others 1999), with three sizes of ball."""
    radii = _open3d().utility.DoubleVector([radius * spacing for radius in _BALL_RADII])
    mesh = _open3d().geometry.TriangleMesh.create_from_point_cloud_ball_pivoting(
        _cloud(positions, normals), radii
    )
    return Mesh(np.array(mesh.vertices), np.array(mesh.triangles))
