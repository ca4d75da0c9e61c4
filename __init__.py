"""Ridgelift: terrain from LIDAR scans, mountain ranges, physics bakes and VR flight.

This is both the Blender extension and the Python library. The library's names load on first use, and Blender
is imported only on registering.
"""

import gc
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core.geometry.point_cloud import PointCloud
    from .core.library.jumps import Jump, simulate_jump
    from .core.library.meshes import Mesh, build_terrain, decimate
    from .core.library.mountains import HeightField, generate_mountains
    from .core.library.scans import find_ground, read_scan
    from .core.runtime.errors import RidgeliftError

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return _version()
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .core.runtime.deferred import deferred_imports

        globals()[name] = deferred_imports(__file__, __name__)[name].load()
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__", "register", "unregister"]


__all__ = [
    "HeightField",
    "Jump",
    "Mesh",
    "PointCloud",
    "RidgeliftError",
    "build_terrain",
    "decimate",
    "find_ground",
    "generate_mountains",
    "read_scan",
    "simulate_jump",
]


def register() -> None:
    """Add the operators, the panels and the command to Blender."""
    was_collecting = gc.isenabled()
    gc.disable()  # Collecting slows the imports, and finds nothing.
    try:
        from .cli import blender
    finally:
        if was_collecting:
            gc.enable()
    blender.register()


def unregister() -> None:
    """Remove all that `register` added."""
    from .cli import blender

    blender.unregister()


def _version() -> str:
    import tomllib
    from pathlib import Path

    return str(tomllib.loads(Path(__file__).with_name("blender_manifest.toml").read_text("utf-8"))["version"])
