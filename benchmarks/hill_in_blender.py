"""The half of `jump.py` that runs in Blender. Each time includes evaluating the scene."""

import importlib
import time
from collections.abc import Callable
from functools import partial

import numpy as np

bpy = importlib.import_module("bpy")


def seconds(action: Callable[[], object]) -> float:
    """Return how long the action takes, with the scene's evaluation after it."""
    start = time.perf_counter()
    action()
    bpy.context.view_layer.update()
    return time.perf_counter() - start


def add_mountain(nodes: int) -> None:
    """Add a grid with this many cells a side, shaped as a rippled slope that drops 100 m along X."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=nodes, y_subdivisions=nodes, size=1500)
    mesh = bpy.context.object.data
    positions = np.empty(((nodes + 1) ** 2, 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    positions[:, 2] = 4 * np.sin(positions[:, 1] / 20) - 50 * np.tanh((positions[:, 0] - 70) / 80)
    mesh.attributes["position"].data.foreach_set("vector", positions.ravel())
    mesh.update()


if __name__ == "__main__":
    for name, nodes in (
        ("granasen_hs140", 0),
        ("vikersund_hs240", 0),
        ("granasen_hs140", 316),
        ("granasen_hs140", 1000),
    ):
        bpy.ops.wm.read_homefile(use_empty=True)
        if nodes:
            add_mountain(nodes)
        added = seconds(partial(bpy.ops.ridgelift.add_ski_hill, hill=name))
        values = bpy.context.object.ridgelift_hill
        changed = np.median([seconds(partial(setattr, values, "e1", values.e1 + 1)) for _ in range(5)])
        baked = min(seconds(bpy.ops.ridgelift.bake_jump) for _ in range(2))
        ground = f"{2 * nodes**2:,} triangles" if nodes else "none"
        print(f"| {name} | {ground} | {added:.2f} s | {changed:.2f} s | {baked:.2f} s |")
