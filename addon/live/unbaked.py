"""Unbaked takes. Each waits among the flights, beside a .blend with a copy of its objects."""

from dataclasses import dataclass, field
from functools import cache
from math import isclose
from pathlib import Path
from shutil import move
from typing import Any, Self

import bpy

from ...core.runtime.errors import RidgeliftError
from ...core.runtime.files import replacing
from ...core.session.playground import take_file
from ...core.session.playground.take_file import JellyTrack, PerformerTrack, PieceTrack, Take
from ..physics import toys
from ..scene import coordinates, objects
from ..session import flight_files
from .playground import clips


@dataclass(eq=False)
class UnbakedTake:
    path: Path | None = None  # once it is stored
    played: Take | None = None  # until it is stored
    uids: dict[str, int] = field(default_factory=dict)  # by name, if it was played since the file was opened

    @classmethod
    def just_played(cls, take: Take) -> Self:
        scene = bpy.data.scenes[take.scene]
        return cls(
            played=take, uids={each.name: scene.objects[each.name].session_uid for each in take.tracks}
        )

    def store(self) -> None:
        """Write it to the first of the flights' folders that can take it."""
        *preferred, spare = flight_files.new_paths(take_file.SUFFIX)
        for path in preferred:
            try:
                return self._write(path)
            except RidgeliftError as error:
                print(f"Ridgelift: {error}")
        return self._write(spare)

    def _write(self, path: Path) -> None:
        take = self.played
        names = {*take.attached, *(name for carried in take.attached.values() for name in carried)}
        copied: set[Any] = {each for each in bpy.data.scenes[take.scene].objects if each.name in names}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RidgeliftError(f"{path.parent}: {error.strerror}") from error
        with replacing(_objects_file(path)) as draft:
            bpy.data.libraries.write(str(draft), copied, path_remap="ABSOLUTE", compress=True)
        take_file.write(path, take)
        self.path, self.played = path, None

    def bake(self, context: Any) -> range:
        """Return the frames that were keyed. Objects that the scene lacks are added from the copies."""
        take = self.played or take_file.read(self.path)
        _check_scene(context.scene, take)
        targets = {each.name: found for each in take.tracks if (found := self._find(context.scene, each))}
        if missing := [each.name for each in take.tracks if each.name not in targets]:
            targets |= self._append(context, take, missing)
        frames = clips.bake(context, take, targets)
        self.discard()
        return frames

    def _find(self, scene: Any, track: PerformerTrack | PieceTrack | JellyTrack) -> Any:
        """Return the scene's object that can play a track, or None."""
        if self.uids:
            found = objects.by_uid(scene).get(self.uids[track.name])
        elif not bpy.data.filepath or (isinstance(track, PieceTrack) and track.is_shot):
            return None  # Names mean nothing from one unsaved file to the next, and shots are only ever lent.
        else:
            found = scene.objects.get(track.name)
        return found if found and _fits(found, track) else None

    def _append(self, context: Any, take: Take, missing: list[str]) -> dict[str, Any]:
        """Return copies of the missing objects and of what they carry, by their names in the take."""
        if not self.path:
            raise RidgeliftError(f"{missing[0]} was deleted or changed since the take was played")
        names = [*missing, *(carried for name in missing for carried in take.attached[name])]
        source = _objects_file(self.path)
        libraries: Any = bpy.data.libraries
        earlier = set(libraries)
        try:
            with libraries.load(str(source)) as (_, appended):
                appended.objects = list(names)
        except OSError as error:
            raise RidgeliftError(f"the scene lacks {missing[0]}, and {source} cannot be read") from error
        bpy.data.batch_remove([each for each in set(libraries) - earlier if not each.users_id])
        for name, added in zip(names, appended.objects, strict=True):
            if not added:
                raise RidgeliftError(f"neither the scene nor {source} has {name}")
            context.scene.collection.objects.link(added)
        context.view_layer.update()
        return dict(zip(names, appended.objects, strict=True))

    def discard(self) -> None:
        waiting().remove(self)
        for each in (self.path, _objects_file(self.path)) if self.path else ():
            try:
                each.unlink(missing_ok=True)
            except OSError as error:  # The bake stands, and the take is only offered once more.
                print(f"Ridgelift could not delete {each}: {error.strerror}")

    def follow_file(self) -> None:
        """Move a take that was played in this file to the name and folder that it has been saved under."""
        if self.uids and self.path and self.path not in flight_files.find(take_file.SUFFIX):
            path = flight_files.new_paths(take_file.SUFFIX)[0]
            try:
                path.parent.mkdir(exist_ok=True)
                move(_objects_file(self.path), _objects_file(path))
                self.path = Path(move(self.path, path))
            except OSError as error:
                print(f"Ridgelift could not move {self.path} to {path}: {error}")


@cache  # The panel asks at every redraw.
def waiting() -> list[UnbakedTake]:
    """Return this file's unbaked takes, oldest first. Changes to the list last until a file is opened."""
    return [UnbakedTake(path) for path in flight_files.find(take_file.SUFFIX)]


def _objects_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.blend")


def _check_scene(scene: Any, take: Take) -> None:
    if take.scene != scene.name and take.scene in bpy.data.scenes:
        raise RidgeliftError(f"the take was played in the scene {take.scene}: switch to it")
    if not isclose(take.fps, scene.render.fps / scene.render.fps_base, rel_tol=1e-4):
        raise RidgeliftError(f"the take was played at {take.fps:g} frames a second: set that Frame Rate")
    if not isclose(take.units_per_metre, coordinates.units_per_metre(scene), rel_tol=1e-4):
        raise RidgeliftError(f"the take was played at a Unit Scale of {1 / take.units_per_metre:g}: set that")


def _fits(target: Any, track: PerformerTrack | PieceTrack | JellyTrack) -> bool:
    """Return whether an object is still the kind of thing that a track was played with."""
    if isinstance(track, PieceTrack):
        return bool(toys.kind_of(target))
    if isinstance(track, JellyTrack):
        return target.type == "MESH"
    if track.bones:
        return target.type == "ARMATURE" and set(track.bones) <= set(target.pose.bones.keys())
    return target.type == "MESH" and target.ridgelift_prop != "NONE"
