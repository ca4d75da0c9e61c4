"""Fingerprints of a baked mesh, which tell what the user has changed on it since the bake.

A fingerprint is stored in the .blend file, so its keys and its checksums have to stay as they are.
"""

import zlib
from typing import Any, TypedDict

import numpy as np

from ....core.physics.soft.settings import group_name
from ...runtime.compat import fcurves_of
from ...scene import attributes
from . import paint
from .names import KEY_PREFIX, is_baked_bone, is_baked_key

FACE_ATTRIBUTES = {"material_index": "INT", "sharp_face": "BOOLEAN"}  # and their data types
_MAX_SAMPLE_VERTICES = 32


class Fingerprint(TypedDict):
    """A mesh's checksums. Only changes to the first four can be carried over to the original mesh."""

    materials: str  # their names
    faces: str  # a checksum of FACE_ATTRIBUTES
    paint: dict[str, str]  # a checksum of each soft-body vertex group, such as Pin
    anchors: list[float]  # the coordinates of a few vertices, which show a transform that was applied
    rest: str  # a checksum of all other attributes, and the numbers of other vertex groups and of shape keys
    rigging: str  # a checksum of the user's own weights, shape keys and shape key animation


def of(target: Any) -> Fingerprint:
    """Return the fingerprint of a mesh object as it is now."""
    mesh = target.data
    weights = paint.read(target, mesh)
    paint_groups = set(map(group_name, weights))
    other_groups = [group.name for group in target.vertex_groups if group.name not in paint_groups]
    key_count = len(mesh.shape_keys.key_blocks) if mesh.shape_keys else 0
    positions = attributes.read(mesh, "position")
    of_faces = attributes.checksum(mesh, lambda name: name in FACE_ATTRIBUTES)
    of_the_rest = attributes.checksum(mesh, lambda name: name not in FACE_ATTRIBUTES)
    has_user_groups = not all(map(is_baked_bone, other_groups))
    return {
        "materials": str([material and material.name_full for material in mesh.materials]),
        "faces": f"{of_faces:08x}",
        "paint": {name: f"{zlib.crc32(values.tobytes()):08x}" for name, values in weights.items()},
        "anchors": positions[:: len(positions) // _MAX_SAMPLE_VERTICES + 1].ravel().tolist(),
        "rest": f"{of_the_rest:08x} {len(other_groups)} {key_count}",
        "rigging": f"{_rigging_checksum(mesh, has_user_groups):08x}",
    }


def _rigging_checksum(mesh: Any, with_weights: bool) -> int:
    """Return a checksum of the user's shape keys and their keyframes, and optionally of all weights."""
    tables: list[Any] = []
    if with_weights:
        tables.append(
            [(vertex.index, entry.group, entry.weight) for vertex in mesh.vertices for entry in vertex.groups]
        )
    if keys := mesh.shape_keys:
        for block in keys.key_blocks:
            if not is_baked_key(block.name):
                positions = np.empty(3 * len(block.points), np.float32)
                block.points.foreach_get("co", positions)
                tables.append(positions)
        for curve in fcurves_of(keys) or ():
            if KEY_PREFIX not in curve.data_path:
                tables.append([keyframe.co[:] for keyframe in curve.keyframe_points])
    return zlib.crc32(b"".join(np.array(table, np.float32).tobytes() for table in tables))
