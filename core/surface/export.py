"""Terrain files for other programs."""

from pathlib import Path

import numpy as np

from ..arrays import Integers
from ..files import replacing
from ..ply import write_ply
from .result import Terrain, planar_uvs


def write_terrain(terrain: Terrain, path: Path) -> None:
    """Write a .ply or a .glb, by the path's ending."""
    with replacing(path) as draft:
        (_write_ply if path.suffix.lower() == ".ply" else _write_glb)(terrain, draft)


def _write_ply(terrain: Terrain, path: Path) -> None:
    columns = []
    if terrain.picture is not None:
        channels = zip(("red", "green", "blue"), _vertex_colours(terrain, terrain.picture).T, strict=True)
        columns += [("uchar", name, channel) for name, channel in channels]
    columns += [("float", name, getattr(terrain, name).astype("<f4")) for name in ("error", "confidence")]
    write_ply(path, terrain.vertices, terrain.faces, columns)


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
