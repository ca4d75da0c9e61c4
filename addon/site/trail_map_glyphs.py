"""Reading the outlines of letters from Blender's own fonts, so that the worker can letter a PNG file.

Latin letters come from the font of Blender's interface. The rest come from the built-in font, which alone
falls back on Blender's fonts for other scripts.
"""

import string
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.trail_map.sources import Glyph
from ...core.site.trail_map.typesetting import as_drawn
from ..runtime.transaction import Transaction
from ..scene import attributes

_LATIN_FONT = "Inter.woff2"
_FIRST_NOT_LATIN = "\u0250"
_LEGEND_CHARACTERS = f"{string.ascii_letters}{string.digits},.-·…"
_CURVE_RESOLUTION = 4


def glyphs_for(texts: Iterable[str]) -> dict[str, Glyph]:
    """Return the glyphs of these texts and of the legend, by character. White space has none."""
    characters = set(_LEGEND_CHARACTERS).union(*map(as_drawn, texts))
    wanted = {each for each in characters if unicodedata.category(each)[0] not in "CZ"}
    with Transaction() as temporary:
        fonts = set(bpy.data.fonts)  # Making a text also loads the built-in font.
        temporary.callback(lambda: bpy.data.batch_remove(set(bpy.data.fonts) - fonts))
        data = temporary.track_new(bpy.data.curves.new("", "FONT"))
        data.dimensions, data.fill_mode, data.resolution_u = "2D", "NONE", _CURVE_RESOLUTION
        text = temporary.track_new(bpy.data.objects.new("", data))
        latin = {each for each in wanted if each < _FIRST_NOT_LATIN}
        glyphs = _glyphs_in(text, wanted - latin)
        folder = bpy.utils.system_resource("DATAFILES", path="fonts")  # type: ignore[attr-defined]
        path = Path(folder, _LATIN_FONT)
        if path.is_file():
            data.font = bpy.data.fonts.load(str(path))
        return glyphs | _glyphs_in(text, latin)


def _glyphs_in(text: Any, characters: set[str]) -> dict[str, Glyph]:
    """Return the glyphs that a text object draws for these characters."""
    cap_height = np.concatenate(_rings_of(text, "H", "LEFT"))[:, 1].max()
    glyphs = {}
    for character in characters:
        if rings := _rings_of(text, character, "LEFT"):
            advance = rings[0][0, 0] - _rings_of(text, character, "RIGHT")[0][0, 0]
            glyphs[character] = Glyph([ring * (1, -1) / cap_height for ring in rings], advance / cap_height)
    return glyphs


def _rings_of(text: Any, character: str, alignment: str) -> list[Floats]:
    """Return the closed outlines of one character, as a text object draws it with this alignment."""
    text.data.body, text.data.align_x = character, alignment
    mesh = text.to_mesh()
    if not mesh or not mesh.edges:
        return []
    points = attributes.read(mesh, "position")[:, :2].astype(float)
    tails, heads = attributes.read(mesh, ".edge_verts").T
    starts = np.setdiff1d(np.arange(1, len(points)), heads[heads == tails + 1])
    return [np.vstack([ring, ring[:1]]) for ring in np.split(points, starts)]
