"""A take, which is a recording of the playground, and its .take file.

The file is a zip of numpy arrays, as `np.savez` writes. One of them holds a JSON index, which describes the
dataclasses below by their field names, so those names are part of the format. The playground is the live
physics sandbox, and a play is one session in it. A link is a bone of a character, or the whole of a prop.
"""

import json
import zipfile
import zlib
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ...physics.soft.clips import Bones, Clip, Modes, Poses
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError, about
from ...runtime.files import replacing

SUFFIX = ".take"
VERSION = 2


@dataclass(frozen=True)
class PerformerTrack:
    """The motion of a character or a loose prop."""

    name: str
    bones: list[str]  # empty for a prop
    matrices: Floats  # (frames, links, 4, 4), to the world in metres


@dataclass(frozen=True)
class PieceTrack:
    """The motion of a toy, an apple or a shot from the hand."""

    name: str
    is_shot: bool
    matrices: Floats  # (frames, 4, 4), to the world in metres


@dataclass(frozen=True)
class JellyTrack:
    """The motion of a jelly, a cloth or a rope, and what is needed to make the mesh that the motion fits."""

    name: str
    is_applied: bool  # The object's modifiers and shape keys are applied in that mesh.
    vertex_count: int
    cuts: list[tuple[Floats, Floats]]  # the planes that subdivide it, as points and normals
    clip: Clip  # the motion
    # What divides a cloth or gives a rope its tubes, by the name of each of its values. Version 1 has none.
    remodelling: dict[str, Any] | None = None


@dataclass(frozen=True)
class Take:
    """Everything that moved in one play, with a track for each object."""

    scene: str  # its name
    frame: int  # at which the scene stood
    fps: float
    units_per_metre: float
    frame_count: int
    cuts: list[int]  # the frames at which recording began
    performers: list[PerformerTrack]
    pieces: list[PieceTrack]
    jellies: list[JellyTrack]
    attached: dict[str, list[str]]  # the names of each object's skins, and of whatever else it carries

    @property
    def tracks(self) -> list[PerformerTrack | PieceTrack | JellyTrack]:
        """The tracks of all three kinds."""
        return [*self.performers, *self.pieces, *self.jellies]


# The dataclasses that a file may hold, by their tags in its index
_RECORDS: dict[str, type] = {
    "take": Take,
    "performer": PerformerTrack,
    "piece": PieceTrack,
    "jelly": JellyTrack,
    "poses": Poses,
    "modes": Modes,
    "bones": Bones,
}
_TAGS = {record: tag for tag, record in _RECORDS.items()}


def write(path: Path, take: Take) -> None:
    """Write a take. An existing file is replaced only once the new one is complete."""
    arrays: dict[str, Any] = {}
    # A scene marks a take as baked by the hash of its file, which two equal plays must not share.
    index = json.dumps({"version": VERSION, "id": uuid4().hex, "take": _encode(take, arrays)})
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, index=np.frombuffer(index.encode(), np.uint8), **arrays)


def read(path: Path) -> Take:
    """Return the take in a file. Raise RidgeliftError if that is unreadable, damaged or too new."""
    with about(path):
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                index = json.loads(arrays["index"].tobytes())
                if index["version"] > VERSION:
                    raise RidgeliftError("it was recorded by a newer Ridgelift; update the extension")
                return _decode(index["take"], arrays)
        except OSError as error:
            raise RidgeliftError(error.strerror or str(error)) from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            ValueError,
            TypeError,
            LookupError,
            EOFError,
            RecursionError,
        ) as error:
            raise RidgeliftError("it is damaged, or not a Ridgelift take") from error


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """Return a value as JSON data, and add its arrays to `arrays`. Each JSON object has one key, its tag."""
    if isinstance(value, np.ndarray | np.generic):
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if is_dataclass(value):
        return {_TAGS[type(value)]: _encode(list(vars(value).items()), arrays)}
    if isinstance(value, dict):
        return {"dict": _encode(list(value.items()), arrays)}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value


def _decode(data: Any, arrays: Any) -> Any:
    """Return the value that `_encode` turned into this JSON data. Tuples come back as lists."""
    if isinstance(data, list):
        return [_decode(item, arrays) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, content),) = data.items()
    if tag == "array":
        return arrays[content][()]
    fields = dict(_decode(content, arrays))
    return fields if tag == "dict" else _RECORDS[tag](**fields)
