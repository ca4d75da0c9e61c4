"""Where a decimated mesh lies on its original.

Blender's own process unpickles this, so it imports nothing heavy.
"""

from dataclasses import dataclass

from ..runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class MeshMapping:
    """The original's triangle under each vertex, face corner and face, for transferring attributes."""

    of_vertices: Integers
    vertex_weights: Floats  # (n, 3) barycentric, in those triangles
    of_corners: Integers  # on the face's own side of any seam
    corner_weights: Floats
    of_faces: Integers
