"""Ridgelift: LIDAR scans to terrain, in Blender and on the command line.

Blender is imported only on registering, so that the core and the command run without it.
"""

import gc


def register() -> None:
    was_collecting = gc.isenabled()
    gc.disable()  # Collecting slows the imports, and finds nothing.
    try:
        from .cli import blender
    finally:
        if was_collecting:
            gc.enable()
    blender.register()


def unregister() -> None:
    from .cli import blender

    blender.unregister()
