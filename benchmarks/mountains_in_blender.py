"""The half of `mountains.py` that runs in Blender. Each time includes evaluating the scene."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context


def seconds(operator: Any, **settings: object) -> float:
    time.sleep(1.5)
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        operator(**settings)
    context.evaluated_depsgraph_get()
    return time.perf_counter() - start


def timed(folder: str, **size: int) -> Iterator[tuple[str, float]]:
    ops.wm.read_homefile(use_empty=True)
    seconds(ops.ridgelift.add_mountains, preview=True, **size)
    yield "`add_mountains`, a later preview", seconds(ops.ridgelift.add_mountains, preview=True, **size)
    yield "`add_mountains`, dressed", seconds(ops.ridgelift.add_mountains, **size)
    terrain = context.object
    yield "`dress_terrain`, 200,000 trees", seconds(ops.ridgelift.dress_terrain)
    ops.curve.primitive_nurbs_path_add(radius=500)
    yield "`add_piste`, 2 km", seconds(ops.ridgelift.add_piste)
    context.object.location.y = 200
    yield "`add_lift`, 2 km", seconds(ops.ridgelift.add_lift)
    context.view_layer.objects.active = terrain
    for ending in ("tif", "glb"):
        yield (
            f"`export_terrain`, .{ending}",
            seconds(ops.ridgelift.export_terrain, filepath=f"{folder}/out.{ending}"),
        )
    yield "`erode_terrain`, dressed again", seconds(ops.ridgelift.erode_terrain)


if __name__ == "__main__":
    # The first run after installing also compiles.
    _, small, large = (
        dict(timed(sys.argv[-1], size=size, resolution=nodes))
        for size, nodes in ((6000, 129), (16_000, 2049), (41_000, 4097))
    )
    for name in small:
        print(f"| {name} | {small[name]:.1f} s | {large[name]:.1f} s |", flush=True)
