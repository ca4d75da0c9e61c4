"""Writing a level as a binary glTF, with one scene to draw and another of collision meshes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...formats.gltf import Gltf
from ...formats.models import Surface
from ...runtime.arrays import Floats
from ...runtime.files import replacing
from .level import Level, Prop
from .props import collision_mesh, is_instanced
from .tiles import Tile, surface_of


def write_glb(path: Path, level: Level, ground: Surface, tiles: Sequence[Tile]) -> None:
    """Write the tiles of the `ground` and the level's prepared props.

    A collision mesh's name ends in "-colonly", as Godot expects.
    """
    gltf = Gltf()

    def add(name: str, surface: Surface, coarser: Sequence[int] = ()) -> int:
        return gltf.node(name, gltf.mesh(name, [surface]), coarser)

    visible = []
    colliders = []
    for tile in tiles:
        name = f"Tile_{tile.number}"
        finest, *others = (surface_of(ground, tile, lod) for lod in tile.lods)
        coarser = [add(f"{name}_LOD{number}", surface) for number, surface in enumerate(others, 1)]
        visible.append(add(f"{name}_LOD0", finest, coarser))
        colliders.append(add(f"{name}-colonly", surface_of(Surface(*level.ground), tile, tile.collision)))
    for prop in level.props:
        visible.append(_add_prop(gltf, prop))
        if prop.collider == "mesh":
            colliders.append(add(f"{prop.name}-colonly", Surface(*collision_mesh(prop))))
    error = max(tile.collision.error for tile in tiles)
    content = gltf.as_bytes(
        {"Scene": visible, "Collision": colliders}, level.origin, level.credit, collision_error=error
    )
    with replacing(path) as draft:
        draft.write_bytes(content)


def _add_prop(gltf: Gltf, prop: Prop) -> int:
    """Add a prop's mesh and node, and return the node's index."""
    mesh = gltf.mesh(prop.name, prop.surfaces)
    positions = prop.matrices[:, :3, 3]
    if not is_instanced(prop):
        return gltf.node(prop.name, mesh, position=positions[0])
    axes = prop.matrices[:, :3, :3]
    scales = np.sqrt(np.einsum("nij,nij->nj", axes, axes))
    coarser = [gltf.mesh(f"{prop.name}_LOD{number}", each) for number, each in enumerate(prop.coarser, 1)]
    return gltf.instances(
        prop.name, [mesh, *coarser], positions, _quaternions(axes / scales[:, None]), scales
    )


def _quaternions(rotations: Floats) -> Floats:
    """Return (n, 3, 3) rotation matrices as WXYZ quaternions."""
    from scipy.spatial.transform import Rotation

    if (rotations[:, 2, 2] == 1).all():  # Plants only turn about Z, and there are many.
        half_yaws = np.arctan2(rotations[:, 1, 0], rotations[:, 0, 0]) / 2
        return np.column_stack([np.cos(half_yaws), 0 * half_yaws, 0 * half_yaws, np.sin(half_yaws)])
    return Rotation.from_matrix(rotations).as_quat(scalar_first=True)
