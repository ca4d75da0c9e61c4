"""The survey position and coordinate system that each scan and terrain carries in its mesh.

It goes wherever the mesh goes, and moving the object does not change it. Apply Transform and Set Origin
rewrite the mesh's coordinates, which shows in a few landmark vertices that change while they stay put in
the world. What was last seen of them is kept in the file, so that this holds through undo and redo.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.formats.settings import SAME_SITE
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from . import coordinates, records

_FIELD = "georeference"
_LAST_MATRIX = "ridgelift_last_matrix"  # on the object, since several may share a mesh
_LANDMARKS = 8
_TOLERANCE = 1e-5  # of the coordinates' size, which allows for single precision


@dataclass(frozen=True)
class Georeference:
    matrix: Floats  # from some coordinates to survey metres
    crs: str | None  # WKT
    is_moved: bool = False  # The user has put it there with Move in Survey.

    @property
    def system_name(self) -> str:
        return self.crs.split('"')[1] if self.crs else "No coordinate system"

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
    if not records.has(mesh):
        records.write(mesh, "surveyed mesh")
    records.read(mesh)[_FIELD] = {
        "matrix": georeference.matrix.ravel().tolist(),
        "crs": georeference.crs or "",
        "is_moved": georeference.is_moved,
        "landmarks": _landmarks_of(mesh).ravel().tolist(),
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
    return Georeference(coordinates.to_survey(scene, np.eye(4)), crs or None)


def of(scene: bpy.types.Scene, target: Any) -> Georeference | None:
    """Return the georeference of an object's mesh, or None if it was left behind in another file.

    A mesh that never had one of its own is where it stands in the scene's survey.
    """
    follow_applied_transform(target)
    own, world = stored(target), of_scene(scene)
    if not own:
        return None if _came_from_a_survey(target) else world.after(target.matrix_world)
    # A tile that named no system has that of the tiles beside it.
    crs = own.crs or (world.crs if are_near(own, world) else None)
    return Georeference(own.matrix, crs, own.is_moved)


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


def follow_applied_transform(target: Any) -> None:
    """Keep an object's georeference true if its transform has been applied since it was last seen."""
    own = stored(target)
    if not own or target.mode == "EDIT" or target.library or target.data.library:
        return
    field, matrix = records.read(target.data)[_FIELD], np.array(target.matrix_world)
    last_matrix = np.reshape(target.get(_LAST_MATRIX, matrix), (4, 4))
    before, now = np.reshape(field["landmarks"], (-1, 3)), _landmarks_of(target.data)
    if not np.array_equal(before, now):
        expected = transform_points(last_matrix, before)
        tolerance = _TOLERANCE * np.abs(expected).max(initial=1)
        if before.shape == now.shape and np.allclose(
            transform_points(matrix, now), expected, rtol=0, atol=tolerance
        ):
            field["matrix"] = (own.matrix @ np.linalg.pinv(last_matrix) @ matrix).ravel().tolist()
        field["landmarks"] = now.ravel().tolist()
    target[_LAST_MATRIX] = matrix.ravel().tolist()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def follow_updates(_scene: bpy.types.Scene, depsgraph: Any) -> None:
    for update in depsgraph.updates:
        if isinstance(update.id, bpy.types.Object):
            with suppress(RidgeliftError):  # A record from a newer version is refused when it is used.
                follow_applied_transform(update.id.original)


def _landmarks_of(mesh: Any) -> Floats:
    """Return the positions of a few vertices, spread through the mesh's list."""
    count = len(mesh.vertices)
    indices = np.linspace(0, count - 1, min(_LANDMARKS, count)).astype(int).tolist()
    return np.reshape([mesh.vertices[index].co[:] for index in indices], (-1, 3))
