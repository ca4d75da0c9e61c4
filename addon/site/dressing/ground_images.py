"""The ground's generated images, packed into the file. Each is made once, and kept in the cache folder."""

from functools import cache
from typing import Any

import bpy

from ....core.site.ground_textures import catalog
from ...runtime import user_cache
from ...scene import records


def image(texture: str, part: str) -> Any:
    """Return the file's "Colour" or "Surface" image of one of the catalog's textures, added if need be."""
    kind = f"{texture} {part}".lower()
    if not (found := records.find(bpy.data.images, kind)):
        data = _files_of(texture)[part]
        found = bpy.data.images.new(f"Ridgelift {texture} {part}", 1, 1)
        records.write(found, kind)
        found.pack(data=data, data_len=len(data))
        found.source = "FILE"
        if part != "Colour":
            found.colorspace_settings.is_data = True
    return found


@cache
def _files_of(texture: str) -> dict[str, bytes]:
    """Return the JPEG files of a texture's images."""
    return user_cache.generated(texture, catalog, lambda: catalog.images_of(texture))
