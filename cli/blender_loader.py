"""Loading the commands that need Blender, only when one of them is used."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from ..core.runtime.errors import RidgeliftError


def in_blender(blend: Path) -> ModuleType:
    """Return the module `cli.blender`, or raise an error about this .blend file if there is no Blender."""
    if "bpy" not in sys.modules and not importlib.util.find_spec("bpy"):
        raise RidgeliftError(f"{blend}: a .blend needs `blender -c ridgelift`, or pip's `blender` extra")
    from . import blender

    return blender
