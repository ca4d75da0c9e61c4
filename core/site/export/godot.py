"""Writing a level as a Godot scene, with its textures beside it.

A tile is a StaticBody3D with a MeshInstance3D for each level of detail, of which visibility ranges show one.
Instances are MultiMeshInstance3D nodes, each for one *chunk* of the map, so that Godot can cull them.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from ...formats import tscn
from ...formats.godot_resources import Resources, aabb
from ...formats.models import Surface, y_up
from ...geometry.point_cloud import bounds_of
from ...runtime.arrays import Floats, Integers
from . import godot_scripts
from .impostors import with_impostor
from .level import Level, Prop
from .props import collision_mesh, is_instanced, trunk_of
from .side_files import write_together
from .tiles import Tile, surface_of

_DISTANCE_PER_ERROR = 300  # from which a level of detail is shown. Its error is then 2 pixels of 1080.
_MIN_LOD_STEP = 0.5  # of a tile's radius, from one level's distance to the next
_CHUNK_INSTANCES = 400  # on average, if they filled their bounding box
_MAX_CHUNKS = 16  # along each side
_GRASS_DISTANCE = 150.0  # metres, beyond which it is not drawn
_DETAIL_DISTANCES = 45.0, 180.0  # metres, within which a tree is drawn in full, and reduced
_TRANSFORM_3D = 1
_SHADOWS_OFF = 0
# Godot makes mipmaps only once it has seen a texture on a mesh in its editor, unless it is told to.
_IMPORT_SETTINGS = '[remap]\n\nimporter="texture"\n\n[params]\n\nmipmaps/generate=true\n'


def write_tscn(path: Path, level: Level, ground: Surface, tiles: Sequence[Tile]) -> None:
    """Write the tiles of the `ground` and the level's prepared props."""
    scene = tscn.Tscn()
    resources = Resources(scene, path.stem)
    metadata = {
        "metadata/survey_origin": tscn.call("PackedFloat64Array", *map(float, level.origin)),
        "metadata/collision_error": max(tile.collision.error for tile in tiles),
    }
    root = scene.node(level.name, "Node3D", None, metadata)
    terrain = scene.node("Terrain", "Node3D", root)
    for tile in tiles:
        _add_tile(scene, resources, terrain, ground, tile)
    script_of = cache(lambda source: scene.resource("GDScript", {"script/source": source}))
    groups: dict[str, str] = {}
    for prop in level.props:
        if prop.group not in groups:
            groups[prop.group] = scene.node(prop.group or "Objects", "Node3D", root)
        _add_prop(scene, resources, groups[prop.group], prop, script_of)
    write_together(path, scene.as_bytes(), resources.files)
    for name in resources.files:
        with suppress(OSError), path.with_name(f"{name}.import").open("x") as file:  # Any that exists stays.
            file.write(_IMPORT_SETTINGS)


def _add_tile(scene: tscn.Tscn, resources: Resources, parent: str, ground: Surface, tile: Tile) -> None:
    """Add a tile's body, its collision shape and its levels of detail."""
    name = f"Tile_{tile.number}"
    vertices = ground.vertices.take(tile.vertex_ids, axis=0)
    body = scene.node(name, "StaticBody3D", parent)
    scene.node(
        "Collision", "CollisionShape3D", body, {"shape": resources.shape(vertices, tile.collision.faces)}
    )
    # Godot measures to the centre of a mesh's box. With one box for all, exactly one level is ever shown.
    box = np.array(bounds_of(vertices))
    radius = float(np.linalg.norm(box[1] - box[0])) / 2
    wanted = [radius + _DISTANCE_PER_ERROR * lod.error for lod in tile.lods[1:]]
    starts = list(
        accumulate(wanted, lambda last, each: max(each, last + _MIN_LOD_STEP * radius), initial=0.0)
    )
    for number, (lod, start, end) in enumerate(zip(tile.lods, starts, [*starts[1:], 0.0], strict=True)):
        mesh = resources.mesh(f"{name}_LOD{number}", [surface_of(ground, tile, lod)], bounds=box)
        ranges = {"visibility_range_begin": start, "visibility_range_end": end}
        scene.node(f"{name}_LOD{number}", "MeshInstance3D", body, {**ranges, "mesh": mesh})


def _add_prop(
    scene: tscn.Tscn, resources: Resources, parent: str, prop: Prop, script_of: Callable[[str], bytes]
) -> None:
    """Add a prop's meshes and colliders. `script_of` returns the reference to a script's source."""
    surfaces, distant = with_impostor(prop)
    mesh = resources.mesh(prop.name, surfaces, distant=distant)
    pivot = np.zeros(3)
    if is_instanced(prop):
        node = scene.node(prop.name, "Node3D", parent)
        coarser = [
            resources.mesh(f"{prop.name}_LOD{number}", each) for number, each in enumerate(prop.coarser, 1)
        ]
        _add_instances(scene, node, prop, [mesh, *coarser], script_of)
    else:
        pivot = prop.matrices[0, :3, 3]
        node = scene.node(
            prop.name, "MeshInstance3D", parent, {"transform": tscn.transform(prop.matrices[0]), "mesh": mesh}
        )
    if prop.collider == "mesh":
        vertices, faces = collision_mesh(prop)
        body = scene.node("Body", "StaticBody3D", node)
        scene.node("Collision", "CollisionShape3D", body, {"shape": resources.shape(vertices - pivot, faces)})


def _add_instances(
    scene: tscn.Tscn, parent: str, prop: Prop, meshes: list[bytes], script_of: Callable[[str], bytes]
) -> None:
    """Add a MultiMeshInstance3D for each chunk of a prop's instances, with a body if they have trunks.

    It has the last of the `meshes`. A script shows any others, which are finer, near the camera.
    """
    *finer, mesh = meshes
    centre, radius, height = trunk_of(prop)
    trunks = {
        "centre": tscn.call("Vector3", *y_up(centre[None])[0].tolist()),
        "radius": radius,
        "height": height,
    }
    rows = tscn.transform_rows(prop.matrices)
    for number, members in enumerate(_chunks(prop.matrices[:, :2, 3])):
        chunk = rows.take(members, axis=0)
        buffer = tscn.packed_floats("PackedFloat32Array", chunk)
        multimesh = {
            "transform_format": _TRANSFORM_3D,
            "instance_count": len(members),
            "mesh": mesh,
            "buffer": buffer,
        }
        properties: dict[str, Any] = {"multimesh": scene.resource("MultiMesh", multimesh)}
        if prop.group == "Grass":
            reach = _GRASS_DISTANCE + float(np.linalg.norm(np.ptp(chunk[..., 3], axis=0))) / 2
            properties |= {"cast_shadow": _SHADOWS_OFF, "visibility_range_end": reach}
        if finer:
            properties |= {
                "script": script_of(godot_scripts.DETAIL),
                "finer_meshes": finer,
                "distances": list(_DETAIL_DISTANCES[-len(finer) :]),
                "bounds": aabb(prop.matrices[members, :3, 3]),
            }
        node = scene.node(f"Chunk_{number}", "MultiMeshInstance3D", parent, properties)
        if prop.collider == "trunk":
            scene.node("Trunks", "StaticBody3D", node, {"script": script_of(godot_scripts.TRUNKS), **trunks})


def _chunks(positions: Floats) -> list[Integers]:
    """Return the indices of the (n, 2) positions in each occupied cell of a square grid over them."""
    side = int(np.clip(np.sqrt(len(positions) / _CHUNK_INSTANCES), 1, _MAX_CHUNKS))
    low, high = bounds_of(positions)
    cells = ((positions - low) * (side / max((high - low).max(), 1e-9))).astype(np.int16).clip(0, side - 1)
    numbers = cells[:, 1] * side + cells[:, 0]
    groups = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    return [group for group in groups if len(group)]
