"""Decimating a mesh file, for the command `ridgelift decimate`."""

from pathlib import Path

import numpy as np
import trimesh

from ....geometry.mesh import Mesh
from ....geometry.mesh_decimation import to_budget_with_colors
from ....runtime.errors import RidgeliftError, about
from ...export import write_mesh
from ...settings import MESHES

_SURVEY_MAGNITUDE = 10_000  # metres. Larger coordinates are taken to be those of a survey.


def decimate_file(path: Path, output: Path, faces: int) -> tuple[str, tuple[str, ...]]:
    """Write a copy of a mesh file with at most this many faces, and return a summary and notes."""
    is_gltf = path.suffix.lower() == ".glb"
    with about(path):
        scene, mesh = _read(path)
        original = np.asarray(mesh.vertices)
        if is_gltf:  # from Y up to Z up
            original = original[:, [0, 2, 1]] * (1, -1, 1) + scene.metadata.get("survey_origin", 0)
        colors = mesh.visual.vertex_colors[:, :3] if mesh.visual.kind == "vertex" else None
        result = to_budget_with_colors(Mesh(original, mesh.faces, colors=colors), faces)
    colors = result.colors
    if colors is not None and is_gltf:  # glTF's vertex colours are linear.
        colors = (255 * trimesh.visual.color.linear_to_srgb(colors / 255)).round().astype(np.uint8)
    is_surveyed = bool(np.abs(result.vertices).max() > _SURVEY_MAGNITUDE)
    write_mesh(output, result.vertices, result.faces, colors, is_surveyed=is_surveyed)
    is_textured = mesh.visual.kind == "texture"
    notes = ("Textures are left out; Decimate Mesh in Blender keeps them",) if is_textured else ()
    return f"{len(result.faces):,} faces from {len(mesh.faces):,}", notes


def _read(path: Path) -> tuple[trimesh.Scene, trimesh.Trimesh]:
    """Return a file's scene, and all of its meshes as one."""
    if path.suffix.lower() not in MESHES:
        raise RidgeliftError(f"the name must end in {' or '.join(MESHES)}")
    try:
        with path.open("rb") as file:
            scene = trimesh.load_scene(file, path.suffix[1:].lower(), process=False, skip_materials=True)
        mesh = scene.to_mesh()
    except OSError as error:
        raise RidgeliftError(error.strerror or str(error)) from error
    except (ValueError, LookupError, TypeError) as error:
        raise RidgeliftError(f"the file is truncated or damaged ({error})") from error
    if not len(mesh.faces):
        raise RidgeliftError("it has no faces; `ridgelift mesh` makes them from points")
    if not 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices):
        raise RidgeliftError("the file is damaged: its faces have vertices that it lacks")
    return scene, mesh
