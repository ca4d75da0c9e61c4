"""The survey position and coordinate system that each scan and terrain carries in its mesh.

It goes wherever the mesh goes, and moving the object does not change it. Apply Transform and Set Origin
rewrite the mesh's coordinates, so a few vertices are tagged as landmarks, from which that is undone.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.errors import RidgeliftError
from ...core.scan.landmarks import restoring_transform
from ...core.scan.settings import SAME_SITE
from . import attributes, records, survey

_FIELD = "georeference"
_TAGS = ".ridgelift_landmark"  # 1 to _LANDMARKS on the landmarks, and 0 elsewhere
_LANDMARKS = 64


@dataclass(frozen=True)
class Georeference:
    matrix: Floats  # from some coordinates to survey metres
    crs: str | None  # WKT
    is_moved: bool = False  # The user has put it there with Move in Survey.

    def after(self, matrix: Any) -> "Georeference":
        """Return the georeference of the coordinates that `matrix` takes to these."""
        return Georeference(self.matrix @ np.array(matrix), self.crs, self.is_moved)


def at(origin: Any, crs: str | None) -> Georeference:
    """Return the georeference of upright coordinates in metres about this survey position."""
    matrix = np.eye(4)
    matrix[:3, 3] = origin
    return Georeference(matrix, crs)


def write(mesh: Any, georeference: Georeference) -> None:
    """Store the georeference of the mesh's coordinates as they are now."""
    if _TAGS in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[_TAGS])
    tags = mesh.attributes.new(_TAGS, "INT8", "POINT").data
    indices = np.random.default_rng(0).choice(len(tags), min(_LANDMARKS, len(tags)), replace=False).tolist()
    for tag, index in enumerate(indices, 1):
        tags[index].value = tag
    if not records.has(mesh):
        records.write(mesh, "surveyed mesh")
    records.read(mesh)[_FIELD] = {
        "matrix": georeference.matrix.ravel().tolist(),
        "crs": georeference.crs or "",
        "is_moved": georeference.is_moved,
        "landmarks": [each for index in indices for each in mesh.vertices[index].co],
    }


def stored(target: Any) -> Georeference | None:
    """Return an object's own georeference as it was written, which is quick enough for a panel."""
    has_record = target and target.type == "MESH" and records.has(target.data)
    found = records.read(target.data).get(_FIELD) if has_record else None
    if not found:
        return None
    return Georeference(np.reshape(found["matrix"], (4, 4)), found["crs"] or None, bool(found["is_moved"]))


def of_scene(scene: bpy.types.Scene) -> Georeference:
    """Return the georeference of the world's coordinates. A scene with no survey is its own."""
    crs = records.read(scene)["crs"] if records.is_a(scene, "survey") else None
    return Georeference(survey.to_survey(scene, np.eye(4)), crs or None)


def of(scene: bpy.types.Scene, target: Any) -> Georeference | None:
    """Return the georeference of an object's mesh, or None if it was left behind in another file.

    A mesh that never had one of its own is where it stands in the scene's survey.
    """
    own, world = stored(target), of_scene(scene)
    if not own:
        return None if _came_from_a_survey(target) else world.after(target.matrix_world)
    # A tile that named no system has that of the tiles beside it.
    crs = own.crs or (world.crs if are_near(own, world) else None)
    return Georeference(own.matrix @ _undoing_applied(target), crs, own.is_moved)


def required(scene: bpy.types.Scene, target: Any) -> Georeference:
    """Return the georeference of an object's mesh, or raise an error that says how to get one."""
    if found := of(scene, target):
        return found
    raise RidgeliftError(
        f"{target.name} has no survey position: open and save the file that it came from,"
        " and append it again, or press Move in Survey"
    )


def of_world_around(scene: bpy.types.Scene, target: Any) -> Georeference | None:
    """Return the georeference that the world's coordinates have for this object, wherever it was moved."""
    found = of(scene, target)
    return found.after(np.linalg.pinv(np.array(target.matrix_world))) if found else None


def hand_on(scene: bpy.types.Scene, original: Any, copy: Any) -> None:
    """Give an object that was made from another, and that stands where it does, the same survey position."""
    if stored(original) and (world := of_world_around(scene, original)):
        write(copy.data, world.after(copy.matrix_world))


def are_near(first: Georeference, second: Georeference) -> bool:
    return bool(np.linalg.norm(first.matrix[:3, 3] - second.matrix[:3, 3]) < SAME_SITE)


def _came_from_a_survey(target: Any) -> bool:
    """Return whether the object is an imported scan, or a terrain from scans or from files."""
    if records.is_a(target.data, "landscape"):
        target = records.read(target.data).get("source")
    if not records.is_a(target, "terrain"):
        return records.is_a(target, "scan")
    tokens = [scan["token"] for scan in records.read(target)["scans"]]
    return not tokens or any(tokens)


def _undoing_applied(target: Any) -> Floats:
    """Return the matrix from the mesh's coordinates now to those that it had when it was georeferenced."""
    is_editing = target.mode == "EDIT"
    if is_editing:
        target.update_from_editmode()
    mesh = target.data.copy() if is_editing else target.data  # Attributes are hidden in Edit Mode.
    try:
        if _TAGS not in mesh.attributes:
            return np.eye(4)
        tags = attributes.read(mesh, _TAGS)
        tagged = np.flatnonzero(tags)
        numbers, first = np.unique(
            tags[tagged], return_index=True
        )  # Subdividing copies tags to new vertices.
        now = np.reshape([mesh.vertices[index].co[:] for index in tagged[first].tolist()], (-1, 3))
    finally:
        if is_editing:
            bpy.data.meshes.remove(mesh)
    before = np.reshape(records.read(target.data)[_FIELD]["landmarks"], (-1, 3))
    return restoring_transform(now, before.take(numbers - 1, axis=0, mode="clip"))
