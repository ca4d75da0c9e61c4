"""Building, decimating, querying and saving meshes.

The core's `Mesh` has to stay light to import, so the methods that need numba or a file format are added here.
"""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import mesh as geometry
from ..geometry.height_field import mesh_heights_at
from ..geometry.mesh_decimation import to_budget_with_colors
from ..geometry.point_cloud import PointCloud
from ..geometry.validation import as_numbers
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError, about
from ..runtime.files import check_output
from ..terrain.export import vertex_colors, write_mesh
from ..terrain.reconstruction.height_field.build import reconstructed
from ..terrain.settings import DecimateSettings, TerrainSettings
from .arguments import as_cloud, as_path, settings_from


class Mesh(geometry.Mesh):
    """A triangle mesh in survey metres, with Z up: `vertices`, `faces`, `colors`, `crs` and `notes`."""

    def height_at(self, xy: ArrayLike) -> Floats:
        """Return the height of the mesh's top over each X and Y on the last axis, or NaN off the mesh."""
        vertices, faces = self.validated()
        positions = as_numbers(xy, "X and Y").astype(float)
        if positions.shape[-1:] not in ((2,), (3,)):
            raise RidgeliftError(f"expected pairs of X and Y, not an array of shape {positions.shape}")
        positions = positions[..., :2]
        # A far position would coarsen the grid that the search sorts the others into.
        low = vertices[:, :2].min(axis=0)
        high = vertices[:, :2].max(axis=0)
        is_in_box = ((positions >= low) & (positions <= high)).all(axis=-1)
        heights = np.full(positions.shape[:-1], np.nan)
        heights[is_in_box] = mesh_heights_at(vertices, faces, positions[is_in_box])
        return heights[()]  # One pair gives a scalar.

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .ply in survey coordinates, or a .glb about an origin that its extras record."""
        path = as_path(path)
        check_output(path, (".ply", ".glb"))
        mesh = self.validated()
        write_mesh(path, mesh.vertices, mesh.faces, mesh.colors)


def build_terrain(cloud: PointCloud, **settings: Any) -> Mesh:
    """Return the cloud's ground as a mesh. A cloud with no ground class is filtered first.

    The keywords are the settings of Build Terrain: `method`, `faces`, `max_error`, `smoothing` and `relief`.
    """
    cloud = as_cloud(cloud)
    terrain = reconstructed([cloud], settings_from(settings, TerrainSettings), regions=())
    notes = (*cloud.notes, *terrain.notes)
    return Mesh(terrain.vertices, terrain.faces, colors=vertex_colors(terrain), crs=cloud.crs, notes=notes)


def decimate(mesh: Mesh, **settings: Any) -> Mesh:
    """Return a mesh with at most `faces` faces and the same boundary, by quadric edge collapses."""
    if not isinstance(mesh, geometry.Mesh):
        raise RidgeliftError(f"expected a Mesh, not {type(mesh).__name__}; use Mesh(vertices, faces)")
    budget = settings_from(settings, DecimateSettings).faces
    mesh = mesh.validated()
    with about("the mesh"):
        result = to_budget_with_colors(mesh, budget)
    return Mesh(result.vertices, result.faces, colors=result.colors, crs=mesh.crs, notes=mesh.notes)
