"""Where a decimated mesh's parts lie on the original. Blender unpacks this, so it imports nothing heavy."""

from dataclasses import dataclass

from ..runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class MeshMapping:
    """Triangles of the original, and barycentric weights in them."""

    of_vertices: Integers
    vertex_weights: Floats
    of_corners: Integers  # on the face's own side of any seam
    corner_weights: Floats
    of_faces: Integers
