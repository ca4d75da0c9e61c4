"""Ridgelift: LIDAR scans to terrain, in Blender and on the command line.

Blender is imported only on registering, so that the core and the command run without it.
"""


def register() -> None:
    from .cli import blender

    blender.register()


def unregister() -> None:
    from .cli import blender

    blender.unregister()
