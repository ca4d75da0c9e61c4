"""Writing an export with the files that go beside it, all or none, and never over a file of the user's own.

Each side file is signed: it says near its start that Ridgelift wrote it. A program that saves a picture again
drops the signature, so a mask that the user has retouched is theirs too.
"""

import struct
from collections.abc import Collection, Mapping
from pathlib import Path

from ...formats.models import JPEG_SIGNATURE
from ...formats.png import PNG_SIGNATURE, with_comment
from ...runtime.errors import RidgeliftError
from ...runtime.files import replacing

SIGNATURE = "Ridgelift side file"
PLANT_COLUMNS = "group,model,east,north,up,yaw,scale_x,scale_y,scale_z"  # A list of plants is known by these.
RUN_COLUMNS = (  # and a table of runs by these
    "name,difficulty,length_m,slope_length_m,drop_m,steepest_pitch_deg,steepest_pitch_percent,top_m,bottom_m"
)
_TABLE_HEADS = f"{PLANT_COLUMNS}\n".encode(), f"{RUN_COLUMNS}\r\n".encode()
_HEAD = 256  # bytes, within which the signature lies
_JPEG_COMMENT, _JFIF = b"\xff\xfe", b"\xff\xe0"


def write_together(
    path: Path,
    content: bytes,
    side_files: Mapping[str, bytes],
    unsigned: Collection[str] = (),
    stale: Collection[str] = (),
) -> None:
    """Write a file, and others beside it by their names. No file is replaced until all are written.

    `unsigned` names files that an older version wrote, which may be replaced although they are not signed.
    `stale` names those that an earlier export may have left, which are deleted if they are signed.
    """
    for name in side_files:
        target = path.with_name(name)
        if target.exists() and not (_is_signed(target) or (name in unsigned and target.is_file())):
            raise RidgeliftError(
                f"{target} is in the way, and is not from an earlier export: move it, or choose another name"
            )
    with replacing(path) as draft:
        draft.write_bytes(content)
        for name, data in side_files.items():
            draft.with_name(name).write_bytes(_signed(data))
        for name in side_files:
            draft.with_name(name).replace(path.with_name(name))
        for name in stale:
            if name not in side_files and _is_signed(path.with_name(name)):
                path.with_name(name).unlink()


def _is_signed(path: Path) -> bool:
    """Return whether a side file of an earlier export is at this path."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError:
        return False
    return SIGNATURE.encode() in head or head.startswith(_TABLE_HEADS)


def _signed(data: bytes) -> bytes:
    """Return a PNG or JPEG file with the signature as a comment. Any other must already have its own."""
    if data.startswith(PNG_SIGNATURE):
        return with_comment(data, SIGNATURE)
    if data.startswith(JPEG_SIGNATURE):
        start = len(JPEG_SIGNATURE)
        if data.startswith(_JFIF, start) and (end := start + 2 + int.from_bytes(data[4:6])) < _HEAD / 2:
            start = end  # That segment is meant to come first.
        comment = _JPEG_COMMENT + struct.pack(">H", len(SIGNATURE) + 2) + SIGNATURE.encode()
        return data[:start] + comment + data[start:]
    return data
