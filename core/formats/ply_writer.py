"""Writing a triangle mesh as binary PLY, in double precision.

Mesh libraries either round the vertices to float32, or write one face at a time.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Integers


def write_ply(
    path: Path, vertices: Floats, triangles: Integers, more: Sequence[tuple[str, str, Any]] = ()
) -> None:
    """Write a mesh of (n, 3) vertices and (m, 3) triangles.

    Each of `more` is a further column of the vertices: its PLY type, such as "uchar", its name, and an (n,)
    array whose dtype matches that type.
    """
    columns = [("double", name, axis.astype("<f8")) for name, axis in zip("xyz", vertices.T, strict=True)]
    columns += more
    faces = np.empty(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"] = 3
    faces["corners"] = triangles
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property {ply_type} {name}" for ply_type, name, _ in columns),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    rows = np.rec.fromarrays([values for _, _, values in columns])  # type: ignore[call-overload,unused-ignore]
    path.write_bytes("\n".join(header).encode() + rows.tobytes() + faces.tobytes())
