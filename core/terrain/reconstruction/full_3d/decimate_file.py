"""What `ridgelift decimate` does."""

from pathlib import Path

import numpy as np
import trimesh

from ....geometry.mesh_decimation import to_budget
from ....runtime.errors import RidgeliftError, about
from ...export import write_mesh
from ...settings import MESHES
from .samples import tree_of


def decimate_file(path: Path, output: Path, faces: int) -> tuple[str, tuple[str, ...]]:
    with about(path):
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
        is_gltf, before = path.suffix.lower() == ".glb", np.asarray(mesh.vertices)
        if is_gltf:
            before = before[:, [0, 2, 1]] * (1, -1, 1) + scene.metadata.get("survey_origin", 0)
        vertices, triangles = to_budget(before, np.asarray(mesh.faces), faces)
    colours = None
    if mesh.visual.kind == "vertex":
        colours = mesh.visual.vertex_colors[tree_of(before).query(vertices, workers=-1)[1], :3]
        colours = (255 * trimesh.visual.color.linear_to_srgb(colours / 255)).round() if is_gltf else colours
        colours = colours.astype(np.uint8)
    write_mesh(output, vertices, triangles, colours, is_surveyed=bool(np.abs(vertices).max() > 10_000))
    notes = ("Textures are left out; Decimate Mesh in Blender keeps them",) * (mesh.visual.kind == "texture")
    return f"{len(triangles):,} faces from {len(mesh.faces):,}", notes
