"""Takes from the playground that no saved .blend holds yet.

A take is the recorded motion of one play, with a track for each object. Baking turns it into animation.
Each is stored among the flights, beside a .blend with a copy of its objects. Baking a take marks the scene,
so that undoing the bake or reverting the file offers the take again. It is deleted when the mark is saved.

A performer is a character or a loose prop, a piece is a toy or a shot from the hand, and a jelly is a soft
body. `take.attached` names the objects that each one carries, such as its skins.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from math import isclose
from pathlib import Path
from typing import Any
from uuid import uuid4

import bpy

from ...core.runtime.errors import RidgeliftError
from ...core.runtime.files import replacing
from ...core.session.playground import take_file
from ...core.session.playground.take_file import JellyTrack, PerformerTrack, PieceTrack, Take
from ..physics import toys
from ..scene import coordinates, objects
from ..session import flight_files
from .playground import clips

_BAKED_KEY = "ridgelift_baked_takes"  # a scene's custom property: the fingerprints, with spaces between
_OBJECTS_SUFFIX = f"{take_file.SUFFIX}.blend"


@dataclass(eq=False)
class UnbakedTake:
    """A take that is on disk, or only in memory if it could not be written."""

    path: Path | None = None  # once it is stored
    played: Take | None = None  # until it is stored
    uids: dict[str, int] = field(default_factory=dict)  # by name, if it was played since the file was opened

    @cached_property
    def _fingerprint(self) -> str:
        """Return a name for the take that stays the same when its file is moved."""
        if self.path:
            with suppress(OSError), self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return uuid4().hex

    @property
    def is_baked(self) -> bool:
        """Whether a scene of the open file has this take's bake."""
        marks = [mark for scene in bpy.data.scenes for mark in scene.get(_BAKED_KEY, "").split()]
        return bool(marks) and self._fingerprint in marks

    def store(self) -> None:
        """Write the take to the first of the flights' folders that can be written to."""
        *preferred, spare = flight_files.new_paths(take_file.SUFFIX)
        for path in preferred:
            try:
                return self._write(path)
            except RidgeliftError as error:
                print(f"Ridgelift: {error}")
        return self._write(spare)

    def _write(self, path: Path) -> None:
        """Write the take, and beside it a .blend with copies of its objects.

        The take is then dropped from memory, and `path` is set.
        """
        take = self.played
        names = {*take.attached, *(name for carried in take.attached.values() for name in carried)}
        copied: set[Any] = {obj for obj in bpy.data.scenes[take.scene].objects if obj.name in names}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RidgeliftError(f"{path.parent}: {error.strerror}") from error
        with replacing(_objects_file(path)) as draft:
            bpy.data.libraries.write(str(draft), copied, path_remap="ABSOLUTE", compress=True)
        take_file.write(path, take)
        self.path = path
        self.played = None

    def bake(self, context: Any) -> range:
        """Bake the take, and return the keyed frames. Missing objects are added from the copies."""
        take = self.played or take_file.read(self.path)
        _check_scene(context.scene, take)
        targets = {track.name: obj for track in take.tracks if (obj := self._find(context.scene, track))}
        if missing := [track.name for track in take.tracks if track.name not in targets]:
            targets |= self._append(context, take, missing)
        frames = clips.bake(context, take, targets)
        context.scene[_BAKED_KEY] = f"{context.scene.get(_BAKED_KEY, '')} {self._fingerprint}".strip()
        return frames

    def _find(self, scene: Any, track: PerformerTrack | PieceTrack | JellyTrack) -> Any:
        """Return the scene's object that can play a track, or None."""
        if self.uids:
            target = objects.by_uid(scene).get(self.uids[track.name])
        elif not bpy.data.filepath or (isinstance(track, PieceTrack) and track.is_shot):
            return None  # Names mean nothing between unsaved files, and shots are removed after a play.
        else:
            target = scene.objects.get(track.name)
        return target if target and _fits(target, track) else None

    def _append(self, context: Any, take: Take, missing: list[str]) -> dict[str, Any]:
        """Append copies of the missing objects, and of what they carry, to the scene.

        The result has the new objects by their names in the take.
        """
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
        bpy.data.batch_remove([library for library in set(libraries) - earlier if not library.users_id])
        for name, added in zip(names, appended.objects, strict=True):
            if not added:
                raise RidgeliftError(f"neither the scene nor {source} has {name}")
            context.scene.collection.objects.link(added)
        context.view_layer.update()
        return dict(zip(names, appended.objects, strict=True))

    def discard(self) -> None:
        """Forget the take and delete its files."""
        _takes().remove(self)
        if self.path:
            flight_files.delete([self.path, _objects_file(self.path)])


@cache  # The panel asks at every redraw.
def _takes() -> list[UnbakedTake]:
    """Return the open file's takes, baked or not. Changes to the list last until a file is opened."""
    return [UnbakedTake(path) for path in flight_files.find(take_file.SUFFIX)]


def waiting() -> list[UnbakedTake]:
    """Return the takes that Bake Take offers, oldest first."""
    return [take for take in _takes() if not take.is_baked]


def add(played: Take) -> UnbakedTake:
    """Add a take that has just been played to those that wait, and return it. It is not stored yet."""
    takes = _takes()
    scene = bpy.data.scenes[played.scene]
    uids = {track.name: scene.objects[track.name].session_uid for track in played.tracks}
    takes.append(UnbakedTake(played=played, uids=uids))
    return takes[-1]


def before_saving() -> None:
    """Find and cache a saved file's takes while it still has its old name.

    An unsaved file gets only takes that were offered in it, so that a script's output carries none away.
    """
    if bpy.data.filepath:
        _takes()


def after_saving() -> None:
    """Delete the takes whose bakes have just been saved, and move the others to the file's new name."""
    takes = _takes()
    in_place = flight_files.find(take_file.SUFFIX)
    known = {take.path for take in takes}
    takes[:0] = [UnbakedTake(path) for path in in_place if path not in known]  # of a file that was replaced
    for take in list(takes):
        if take.is_baked:
            take.discard()
        elif take.path and take.path not in in_place:
            take.path = flight_files.move_beside_blend(take.path, _OBJECTS_SUFFIX)


def forget() -> None:
    """Forget the open file's takes, because it is being closed. They stay on disk."""
    _takes.cache_clear()


def _objects_file(path: Path) -> Path:
    """Return the path of the .blend that holds copies of the objects of the take at `path`."""
    return path.with_suffix(_OBJECTS_SUFFIX)


def _check_scene(scene: Any, take: Take) -> None:
    """Raise an error unless the take can be baked in this scene, at its frame rate and unit scale."""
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
        return target.type in ("MESH", "CURVE")
    if track.bones:
        return target.type == "ARMATURE" and set(track.bones) <= set(target.pose.bones.keys())
    return target.type == "MESH" and target.ridgelift_prop != "NONE"
