"""The georeference that each scan and terrain stores in its mesh's record, which is a custom property.

A georeference is a matrix to survey coordinates (a map's eastings, northings and heights, in metres), and
their coordinate reference system. It goes wherever the mesh goes, and moving the object does not change it.

Apply Transform and Set Origin rewrite the mesh's coordinates, so the matrix has to follow. They are detected
by a few *landmark* vertices, whose local positions change while their world positions stay the same. The last
known landmarks and world matrix are stored in the file, so that this holds through undo and redo.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.formats.settings import SAME_SITE_METRES
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from . import coordinates, landmarks, records

_FIELD = "georeference"  # of the mesh's record
_LAST_MATRIX = "ridgelift_last_matrix"  # a property of the object, since several may share a mesh


@dataclass(frozen=True)
class Georeference:
    """Where a set of coordinates, such as a mesh's or the world's, lies on the map."""

    matrix: Floats  # 4 by 4, from those coordinates to survey metres
    crs: str | None  # as WKT
    is_moved: bool = False  # The user has put it there with Move in Survey.

    @property
    def system_name(self) -> str:
        """The name of the coordinate system, which is the first quoted string in its WKT."""
        return self.crs.split('"')[1] if self.crs else "No coordinate system"

    def after(self, matrix: Any) -> "Georeference":
        """Return the georeference of other coordinates, given the matrix from those to these."""
        return Georeference(self.matrix @ np.array(matrix), self.crs, self.is_moved)


def at(origin: Any, crs: str | None) -> Georeference:
    """Return the georeference of unrotated coordinates in metres from this survey position."""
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
        "landmarks": landmarks.of(mesh).ravel().tolist(),
    }


def stored(target: Any) -> Georeference | None:
    """Return the georeference that an object's mesh stores, or None. This is quick enough for a panel."""
    has_record = target and target.type == "MESH" and records.has(target.data)
    fields = records.read(target.data).get(_FIELD) if has_record else None
    if not fields:
        return None
    return Georeference(np.reshape(fields["matrix"], (4, 4)), fields["crs"] or None, bool(fields["is_moved"]))


def of_scene(scene: bpy.types.Scene) -> Georeference:
    """Return the georeference of the world's coordinates. With no survey origin, it just gives metres."""
    crs = records.read(scene)["crs"] if records.is_a(scene, "survey") else None
    return Georeference(coordinates.to_survey(scene, np.eye(4)), crs or None)


def of(scene: bpy.types.Scene, target: Any) -> Georeference | None:
    """Return the georeference of an object's mesh. An ordinary mesh gets it from its position in the scene.

    The result is None for a scan or a terrain that stores none, as when it was appended from an old file.
    This first updates the stored georeference, if the object's transform has been applied.
    """
    follow_applied_transform(target)
    of_mesh = stored(target)
    world = of_scene(scene)
    if not of_mesh:
        return None if _came_from_a_survey(target) else world.after(target.matrix_world)
    # A tile whose file named no system takes that of the tiles beside it.
    crs = of_mesh.crs or (world.crs if are_near(of_mesh, world) else None)
    return Georeference(of_mesh.matrix, crs, of_mesh.is_moved)


def required(scene: bpy.types.Scene, target: Any) -> Georeference:
    """Return the georeference of an object's mesh, or raise an error that says how to get one."""
    if georeference := of(scene, target):
        return georeference
    raise RidgeliftError(
        f"{target.name} has no survey position: open and save the file that it came from,"
        " and append it again, or press Move in Survey"
    )


def of_world_around(scene: bpy.types.Scene, target: Any) -> Georeference | None:
    """Return the georeference that the world's coordinates have for this object, wherever it was moved."""
    of_mesh = of(scene, target)
    return of_mesh.after(np.linalg.pinv(np.array(target.matrix_world, float))) if of_mesh else None


def inherit(scene: bpy.types.Scene, original: Any, copy: Any) -> None:
    """Give an object that was made from another, and that stands where it does, the same survey position."""
    if stored(original) and (world := of_world_around(scene, original)):
        write(copy.data, world.after(copy.matrix_world))


def are_near(first: Georeference, second: Georeference) -> bool:
    """Return whether the two origins are close enough to belong to one site."""
    return bool(np.linalg.norm(first.matrix[:3, 3] - second.matrix[:3, 3]) < SAME_SITE_METRES)


def _came_from_a_survey(target: Any) -> bool:
    """Return whether the object is an imported scan, a terrain from scans or files, or its eroded copy."""
    # The mesh of an eroded copy has a record of this kind, whose source is the original terrain.
    if records.is_a(target.data, "landscape"):
        target = records.read(target.data).get("source")
    if not records.is_a(target, "terrain"):
        return records.is_a(target, "scan")
    # Only imported scans have tokens (random ids). A terrain built straight from files lists no scans.
    tokens = [scan["token"] for scan in records.read(target)["scans"]]
    return not tokens or any(tokens)


def follow_applied_transform(target: Any) -> None:
    """Correct an object's georeference if its transform has been applied since the last call."""
    georeference = stored(target)
    if not georeference or target.mode == "EDIT" or target.library or target.data.library:
        return
    fields = records.read(target.data)[_FIELD]
    matrix = np.ravel(target.matrix_world).tolist()
    to_old = landmarks.applied_transform(target, target.get(_LAST_MATRIX, matrix), fields["landmarks"])
    if to_old is not None:
        fields["matrix"] = (georeference.matrix @ to_old).ravel().tolist()
    fields["landmarks"] = landmarks.of(target.data).ravel().tolist()
    target[_LAST_MATRIX] = matrix


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def follow_updates(_scene: bpy.types.Scene, depsgraph: Any) -> None:
    """Check each object that has changed for an applied transform. This is a dependency graph handler."""
    for update in depsgraph.updates:
        if isinstance(update.id, bpy.types.Object):
            with suppress(RidgeliftError):  # A record from a newer version is refused when it is used.
                follow_applied_transform(update.id.original)
