"""Building, decimating, querying and saving meshes."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..geometry.height_field import mesh_heights_at
from ..geometry.mesh_decimation import to_budget
from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError
from ..runtime.files import check_output
from ..terrain.export import vertex_colours, write_mesh
from ..terrain.reconstruction.height_field.build import reconstructed
from ..terrain.settings import DecimateSettings, TerrainSettings
from .keywords import settings_from
from .scans import check_cloud


@dataclass(frozen=True)
class Mesh:
    """A triangle mesh in survey metres, with Z up."""

    vertices: Floats  # (n, 3)
    faces: Integers  # (m, 3), anticlockwise from above
    crs: str | None = None  # WKT
    colors: Integers | None = None  # (n, 3) sRGB, uint8
    notes: tuple[str, ...] = ()  # what had to be assumed or left out

    def height_at(self, xy: ArrayLike) -> Floats:
        """Return the height of the mesh over each X and Y on the last axis, or NaN where it does not reach."""
        positions = np.asarray(xy, float)
        if positions.shape[-1:] not in ((2,), (3,)):
            raise RidgeliftError(f"expected pairs of X and Y, not an array of shape {positions.shape}")
        flat = positions.reshape(-1, positions.shape[-1])[:, :2]
        is_finite = np.isfinite(flat).all(axis=1)
        heights = np.full(len(flat), np.nan)
        origin = self.vertices[0]  # The search works in single precision.
        heights[is_finite] = mesh_heights_at(self.vertices - origin, self.faces, flat[is_finite] - origin[:2])
        return heights.reshape(positions.shape[:-1]) + origin[2]

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .ply in survey coordinates, or a .glb about an origin that its extras record."""
        check_output(Path(path), (".ply", ".glb"))
        write_mesh(Path(path), self.vertices, self.faces, self.colors)


def build_terrain(cloud: PointCloud, **settings: Any) -> Mesh:
    """Return the cloud's ground as a mesh. A cloud with no ground class is filtered first.

    The keywords are the settings of Build Terrain: `method`, `faces`, `max_error` and `smoothing`.
    """
    check_cloud(cloud)
    terrain = reconstructed([cloud], settings_from(settings, TerrainSettings), ())
    return Mesh(
        terrain.vertices, terrain.faces, cloud.crs, vertex_colours(terrain), cloud.notes + terrain.notes
    )


def decimate(mesh: Mesh, **settings: Any) -> Mesh:
    """Return a mesh with at most `faces` faces and the same boundary, by quadric edge collapses."""
    budget = settings_from(settings, DecimateSettings).faces
    vertices, faces = to_budget(np.asarray(mesh.vertices), np.asarray(mesh.faces), budget)
    colors = (
        None if mesh.colors is None else mesh.colors[KDTree(mesh.vertices).query(vertices, workers=-1)[1]]
    )
    return replace(mesh, vertices=vertices, faces=faces, colors=colors)
