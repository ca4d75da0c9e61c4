"""The part of `jump.py` that runs in Blender. Each time includes evaluating the scene."""

import importlib
import time
from collections.abc import Callable
from functools import partial

import numpy as np

bpy = importlib.import_module("bpy")
# Each preset, and the cells along a side of the terrain under it. With 0 there is no terrain.
_CASES = ("granasen_hs140", 0), ("vikersund_hs240", 0), ("granasen_hs140", 316), ("granasen_hs140", 1000)
_TERRAIN_SIZE = 1500  # m
_CHANGES = 5  # of a value, whose median time is printed
_BAKES = 2  # The quicker is printed, because the first may have to load the kernels.


def seconds(action: Callable[[], object]) -> float:
    """Return how long the action takes, with the scene's evaluation after it."""
    start = time.perf_counter()
    action()
    bpy.context.view_layer.update()
    return time.perf_counter() - start


def add_mountain(cells: int) -> None:
    """Add a grid with this many cells a side, shaped as a rippled slope that drops 100 m along X."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cells, y_subdivisions=cells, size=_TERRAIN_SIZE)
    mesh = bpy.context.object.data
    positions = np.empty(((cells + 1) ** 2, 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    positions[:, 2] = 4 * np.sin(positions[:, 1] / 20) - 50 * np.tanh((positions[:, 0] - 70) / 80)
    mesh.attributes["position"].data.foreach_set("vector", positions.ravel())
    mesh.update()


if __name__ == "__main__":
    for name, cells in _CASES:
        bpy.ops.wm.read_homefile(use_empty=True)
        if cells:
            add_mountain(cells)
        added = seconds(partial(bpy.ops.ridgelift.add_ski_hill, hill=name))
        certificate = bpy.context.object.ridgelift_hill
        # e1 is the length of the in-run.
        changes = [seconds(partial(setattr, certificate, "e1", certificate.e1 + 1)) for _ in range(_CHANGES)]
        changed = np.median(changes)
        baked = min(seconds(bpy.ops.ridgelift.bake_jump) for _ in range(_BAKES))
        ground = f"{2 * cells**2:,} triangles" if cells else "none"
        print(f"| {name} | {ground} | {added:.2f} s | {changed:.2f} s | {baked:.2f} s |")
