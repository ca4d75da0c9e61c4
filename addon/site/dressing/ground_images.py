"""The ground's generated images, packed into the file. Each is made once, and then kept in the cache folder."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import bpy

from ....core.formats import jpeg
from ....core.runtime.errors import RidgeliftError
from ....core.runtime.files import replacing
from ....core.site.ground_textures import catalog
from ...runtime.jobs import PACKAGE
from ...scene import records

_END_OF_JPEG = b"\xff\xd9"
_made = cache(catalog.images_of)


def image(texture: str, part: str) -> Any:
    """Return the file's "Colour" or "Surface" image of one of the catalog's textures, added if need be."""
    kind = f"{texture} {part}".lower()
    if not (found := records.find(bpy.data.images, kind)):
        data = _file_of(texture, part)
        found = bpy.data.images.new(f"Ridgelift {texture} {part}", 1, 1)
        records.write(found, kind)
        found.pack(data=data, data_len=len(data))
        found.source = "FILE"
        if part != "Colour":
            found.colorspace_settings.is_data = True
    return found


def _file_of(texture: str, part: str) -> bytes:
    """Return an image's JPEG file, from the cache if it is there and whole."""
    if not PACKAGE.startswith("bl_ext."):
        return _made(texture)[part]
    with suppress(OSError):
        if (data := _cache_path(texture, part).read_bytes()).endswith(_END_OF_JPEG):
            return data
    data = _made(texture)[part]
    with suppress(OSError, RidgeliftError):  # A folder that cannot be written costs only time.
        path = _cache_path(texture, part)
        for outdated in path.parent.glob(f"{texture} {part} *.jpg"):
            outdated.unlink()
        with replacing(path) as draft:
            draft.write_bytes(data)
    return data


def _cache_path(texture: str, part: str) -> Path:
    """Return where an image is cached. The name changes with the code that makes it."""
    folder = bpy.utils.extension_path_user(PACKAGE, path="ground", create=True)
    return Path(folder, f"{texture} {part} {_source_digest()}.jpg")


@cache
def _source_digest() -> str:
    """Return a short digest of the code that makes the images."""
    sources = [*sorted(Path(catalog.__file__).parent.glob("*.py")), Path(jpeg.__file__)]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
