"""Finding the images of a PBR texture set, by the words that texture libraries put in their names."""

import re
from pathlib import Path

from ...runtime.errors import RidgeliftError

SUFFIXES = ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".tga", ".webp"
COLOR, NORMAL, DIRECTX_NORMAL, ROUGHNESS, HEIGHT = "color", "normal", "directx", "roughness", "height"
_WORDS = {
    COLOR: "(?:base.?)?colou?r|col|albedo|diff(?:use)?",
    DIRECTX_NORMAL: "(?:normal|nor|nrm).?(?:dx|directx)",
    NORMAL: "(?:normal|nor|nrm)(?:.?(?:gl|opengl))?",
    ROUGHNESS: "rough(?:ness)?",
    HEIGHT: "height|disp(?:lacement)?",
    "unused": "ao|ambient.?occlusion|arm|orm|bump|gloss(?:iness)?|metal(?:lic|ness)|opacity|spec(?:ular)?",
}
_MAP_WORD = re.compile(
    "(?<![a-z])(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items()) + ")(?![a-z])"
)


def maps_of(path: Path) -> dict[str, Path]:
    """Return the images of the set that this one belongs to, by their kind. There is always a colour.

    They are in the same folder, and their names differ only in the word for the kind. An image with no such
    word is a colour by itself.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise RidgeliftError(
            f"{path.name or 'The file'} is not an image: choose one of {', '.join(SUFFIXES)}"
        )
    if not path.is_file():
        raise RidgeliftError(f"{path} does not exist")
    _, set_name = _parsed(path)
    images = [each for each in sorted(path.parent.iterdir()) if each.suffix.lower() in SUFFIXES]
    maps = {_parsed(each)[0]: each for each in (*images, path) if _parsed(each)[1] == set_name}
    if COLOR not in maps:
        raise RidgeliftError(
            f'{path.name} has no colour image beside it, with "color" or "albedo" in its name'
        )
    maps.pop("unused", None)
    return maps


def _parsed(path: Path) -> tuple[str, tuple[str, ...]]:
    """Return the kind of an image, and the rest of its name. The last word for a kind counts."""
    stem = path.stem.lower()
    if not (words := list(_MAP_WORD.finditer(stem))):
        return COLOR, (stem,)
    return str(words[-1].lastgroup), (stem[: words[-1].start()], stem[words[-1].end() :])
