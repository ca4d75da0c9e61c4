"""Terrain files for other programs."""

from pathlib import Path

import numpy as np

from ..arrays import Integers
from ..files import replacing
from .result import Terrain, planar_uvs


def write_terrain(terrain: Terrain, path: Path) -> None:
    """Write a .ply or a .glb, by the path's ending."""
    with replacing(path) as draft:
        (_write_ply if path.suffix.lower() == ".ply" else _write_glb)(terrain, draft)


def _write_ply(terrain: Terrain, path: Path) -> None:
    # Written here because mesh libraries either round to float32 or write a face at a time.
    columns = [
        ("double", name, axis.astype("<f8")) for name, axis in zip("xyz", terrain.vertices.T, strict=True)
    ]
    if terrain.picture is not None:
        channels = zip(("red", "green", "blue"), _vertex_colours(terrain, terrain.picture).T, strict=True)
        columns += [("uchar", name, channel) for name, channel in channels]
    columns += [("float", name, getattr(terrain, name).astype("<f4")) for name in ("error", "confidence")]
    faces = np.empty(len(terrain.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, terrain.faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(terrain.vertices)}",
        *(f"property {kind} {name}" for kind, name, _ in columns),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    vertices = np.rec.fromarrays([values for _, _, values in columns])  # type: ignore[call-overload,unused-ignore]
    path.write_bytes("\n".join(header).encode() + vertices.tobytes() + faces.tobytes())


def _write_glb(terrain: Terrain, path: Path) -> None:
    """glTF is float32 and Y up, so the mesh is offset from an origin that the scene's extras record."""
    import trimesh

    origin = np.floor([*terrain.vertices[:, :2].mean(axis=0), terrain.vertices[:, 2].min()])
    east, north, up = (terrain.vertices - origin).T
    colours = None
    if terrain.picture is not None:
        colours = (
            255 * trimesh.visual.color.srgb_to_linear(_vertex_colours(terrain, terrain.picture) / 255)
        ).round()
    mesh = trimesh.Trimesh(
        np.column_stack([east, up, -north]),
        terrain.faces,
        vertex_colors=None if colours is None else colours.astype(np.uint8),
        process=False,
    )
    scene = trimesh.Scene({"Terrain": mesh}, metadata={"survey_origin": origin.tolist()})
    path.write_bytes(scene.export(file_type="glb", include_normals=True))


def _vertex_colours(terrain: Terrain, picture: Integers) -> Integers:
    size = np.array(picture.shape[1::-1])
    column, row = np.minimum(planar_uvs(terrain.vertices) * size, size - 1).astype(int).T
    return picture[row, column]
