"""Binary PLY. Mesh libraries either round it to float32 or write a face at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Integers


def write_ply(
    path: Path, vertices: Floats, triangles: Integers, more: Sequence[tuple[str, str, Any]] = ()
) -> None:
    """`more` are further columns of the vertices: a PLY type, a name and the values."""
    columns = [("double", name, axis.astype("<f8")) for name, axis in zip("xyz", vertices.T, strict=True)]
    columns += more
    faces = np.empty(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, triangles
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property {kind} {name}" for kind, name, _ in columns),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    rows = np.rec.fromarrays([values for _, _, values in columns])  # type: ignore[call-overload,unused-ignore]
    path.write_bytes("\n".join(header).encode() + rows.tobytes() + faces.tobytes())
