"""The patch that replaces a terrain's triangles where it is cut and filled. Blender loads this module."""

from dataclasses import dataclass

import numpy as np

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers, Mask

CORNER_WEIGHTS = np.array([(0, 0), (1, 0), (0, 1)], np.float32)  # of a triangle that is its own source


@dataclass(frozen=True)
class Patch:
    """The banks of a terrain's earthworks, with holes for the pistes, ski hills and set-in meshes."""

    digest: str  # It changes whenever the rest does.
    replaced: Integers  # the terrain's triangles that give way to it
    banks: Mesh
    sources: Integers  # for each of the banks' faces, the terrain's triangle that it lies in
    is_graded: Mask  # the faces that are cut or filled. The others only join them to the ground.
    weights: Floats  # (faces, 3, 2): each corner's barycentric weights for that triangle's last two corners
