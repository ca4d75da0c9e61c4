"""Reading the outlines of letters from Blender's own fonts, so that the worker can letter a PNG file.

Each character comes from the first font that has it. Blender has one for most scripts.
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

_MAIN_FONT = "Inter"
_LEGEND_CHARACTERS = f"{string.ascii_letters}{string.digits}{string.punctuation}·…"
_NO_CHARACTER = "\u0378"  # It is unassigned, so a font draws its box for a missing glyph.
_CURVE_RESOLUTION = 4


def glyphs_for(texts: Iterable[str]) -> dict[str, Glyph]:
    """Return the glyphs of these texts and of the legend, by character. White space has none."""
    characters = set(_LEGEND_CHARACTERS).union(*map(as_drawn, texts))
    wanted = {each for each in characters if unicodedata.category(each)[0] not in "CZ"}
    glyphs: dict[str, Glyph] = {}
    with Transaction() as temporary:
        fonts = set(bpy.data.fonts)  # Making a text also loads the built-in font.
        temporary.callback(lambda: bpy.data.batch_remove(set(bpy.data.fonts) - fonts))
        data = temporary.track_new(bpy.data.curves.new("", "FONT"))
        data.dimensions, data.fill_mode, data.resolution_u = "2D", "NONE", _CURVE_RESOLUTION
        text = temporary.track_new(bpy.data.objects.new("", data))
        for path in _font_files(wanted):
            data.font = bpy.data.fonts.load(str(path))
            glyphs |= _glyphs_in(text, wanted - glyphs.keys())
            if wanted <= glyphs.keys():
                return glyphs
        return glyphs | _glyphs_in(text, wanted - glyphs.keys(), with_boxes=True)


def _font_files(characters: set[str]) -> list[Path]:
    """Return Blender's fonts: the main one, then those named for the characters' scripts, then the rest."""
    scripts = {unicodedata.name(each, "?").split()[0] for each in characters}

    def rank(path: Path) -> tuple[bool, bool, bool, str]:
        name = path.stem.upper()
        return path.stem != _MAIN_FONT, not any(each in name for each in scripts), "CJK" not in name, name

    folder = Path(bpy.utils.system_resource("DATAFILES", path="fonts"))
    return sorted(folder.glob("[A-Z]*.woff2"), key=rank)


def _glyphs_in(text: Any, characters: set[str], with_boxes: bool = False) -> dict[str, Glyph]:
    """Return the glyphs that a text object's font has for these characters, or boxes for the rest too."""
    box = _rings_of(text, _NO_CHARACTER, "LEFT")
    # In a font with no Latin letters, the box is as high as they would be.
    if not (capital := _rings_of(text, "H", "LEFT") or box):
        return {}
    cap_height = np.concatenate(capital)[:, 1].max()
    glyphs = {}
    for character in characters:
        rings = _rings_of(text, character, "LEFT")
        is_box = len(rings) == len(box) and all(map(np.array_equal, rings, box))
        if rings and (with_boxes or not is_box):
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
