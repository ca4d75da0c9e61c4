"""The patch that replaces a terrain's triangles where it is cut and filled, in a form that Blender can load."""

from dataclasses import dataclass

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Patch:
    """The banks of a terrain's earthworks, with holes for the pistes, ski hills and meshes that are set in."""

    digest: str  # It changes whenever the rest does.
    replaced: Integers  # the terrain's triangles that give way to it
    banks: Mesh
    sources: Integers  # for each of the banks' faces, the terrain's triangle that it lies in
    is_graded: Mask  # the faces that are cut or filled. The others only join them to the ground.
    weights: Floats  # (faces, 3, 2): each corner's barycentric weights for that triangle's last two corners
