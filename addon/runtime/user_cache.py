"""Keeping generated assets, such as trees and textures, in the extension's folder for user data."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import bpy
import numpy as np

from ...core.runtime.digests import digest
from ...core.runtime.disk_cache import cached
from .jobs import PACKAGE

Value = TypeVar("Value")


def generated(name: str, maker: ModuleType, make: Callable[[], Value]) -> Value:
    """Return what `make` returns, which is made again only when the package of the module `maker` changes."""
    if not PACKAGE.startswith("bl_ext."):
        return make()
    sources = sorted(Path(str(maker.__file__)).parent.glob("*.py"))
    key = digest(PACKAGE, np.__version__, [source.read_text("utf-8") for source in sources])
    return cached(Path(bpy.utils.extension_path_user(PACKAGE), "generated", f"{name}.pickle"), key, make)
