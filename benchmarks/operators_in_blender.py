"""The part of `operators.py` that runs in Blender. Each time includes evaluating the scene.

Its arguments are the folder of inputs, and their scale as a multiple of the small size. It leaves the times
in that folder as seconds.json, with the scenes on which the commands are then timed.
"""

import io
import json
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import bpy

ops: Any = bpy.ops
context: Any = bpy.context
folder = Path(sys.argv[-2])
scale = int(sys.argv[-1])
seconds: dict[str, float] = {}


def timed(call: str, **settings: object) -> Any:
    """Return the active object after running an operator, and note the time under `call`.

    `call` is the operator's name. Anything in brackets after it only tells this use from others.
    """
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        getattr(ops.ridgelift, call.partition("(")[0])(**settings)
    context.evaluated_depsgraph_get()
    seconds[call] = time.perf_counter() - start
    print(f"| `{call}` | {seconds[call]:.2f} s |", flush=True)
    return context.object


def path(name: str) -> str:
    return str(folder / name)


def select(*targets: Any) -> None:
    """Select only these objects, and make the first one active."""
    for obj in context.view_layer.objects:
        obj.select_set(obj in targets)
    context.view_layer.objects.active = targets[0]


def exports(kind: str) -> None:
    """Time dressing the active terrain, and then each export, which should take at most three times that."""
    timed(f"dress_terrain({kind})")
    for ending in ("ply", "tif", "png", "r16", "exr", "glb", "tscn"):
        timed(f"export_terrain({kind}, .{ending})", filepath=path(f"{kind}.{ending}"))


def scans() -> None:
    """Time the operators for a scan, for its terrain, and for flights and a ski hill on that."""
    timed("terrain_from_files", filepath=path("scan.laz"))
    ops.wm.read_homefile(use_empty=True)
    timed("import_scan", filepath=path("scan.laz"))
    timed("build_terrain(dress=True)", dress=True)
    ops.wm.read_homefile(use_empty=True)
    scan = timed("import_scan", filepath=path("scan.laz"))
    terrain = timed("build_terrain")
    ops.wm.save_as_mainfile(filepath=path("terrain.blend"), copy=True)
    timed("scatter_thermals")
    timed("show_air")
    timed("check_scene")
    timed("add_gate")
    timed("open_flight", filepath=path("run.flight"))
    timed("report_flight")
    timed("bake_flight", clip="HAWK")
    select(terrain)
    exports("scan")
    timed("drape_photo", filepath=path("photo.png"))
    timed("add_ski_hill", hill="HS120")
    context.scene.frame_end = 250
    timed("bake_jump")
    timed("report_jump", filepath=path("out.html"))
    timed("remove_hill")
    select(terrain)
    timed("decimate_mesh", faces=40_000)
    scan.hide_set(False)
    select(scan)
    timed("find_ground")
    timed("clean_scan", spacing=1.0, outliers=True)


def scanned_hill() -> None:
    """Time the fit of a hill to the scan of one."""
    ops.ridgelift.import_scan(filepath=path("hill.laz"))
    east, north, _ = context.scene["ridgelift_record"]["origin"]
    # The cursor is a few metres from the scanned take-off, in survey coordinates less the scene's origin.
    context.scene.cursor.location = 412_003 - east, 5_093_002 - north, 0
    ops.ridgelift.add_ski_hill(hill="HS120")
    timed("fit_hill")


def mountains() -> None:
    """Time the operators that make a range, add to it, export it and erode it."""
    size = {"size": round(13_000 * scale**0.5), "resolution": round(1296 * scale**0.5 + 1), "seed": 9}
    timed("add_mountains(preview=True)", preview=True, **size)
    timed("add_mountains(dress=False)", dress=False, **size)
    ops.wm.read_homefile(use_empty=True)
    terrain = timed("add_mountains", **size)
    ops.curve.primitive_nurbs_path_add(radius=100 * scale)
    timed("add_piste")
    context.object.location.y = 200
    timed("add_lift")
    select(terrain)
    exports("range")
    timed("erode_terrain")


def characters() -> None:
    """Time the ragdoll's and the walk's operators on a mannequin."""
    context.scene.frame_end = 120 * scale
    timed("add_toy", toy="MANNEQUIN")
    timed("add_studio")
    ops.wm.save_as_mainfile(filepath=path("ragdoll.blend"), copy=True)
    timed("show_ragdoll")
    timed("save_ragdoll_preset", filepath=path("doll.json"))
    timed("load_ragdoll_preset", filepath=path("doll.json"))
    timed("bake_ragdoll")
    timed("discard_ragdoll")
    timed("bake_walk")
    timed("add_push")


def jellies() -> None:
    """Time the soft-body operators on an ocean of jellyfish."""
    context.scene.frame_end = 48
    timed("add_ocean", jellyfish=2 * scale)
    ops.wm.save_as_mainfile(filepath=path("soft.blend"), copy=True)
    timed("bake_soft_body")
    timed("discard_soft_body")
    timed("add_jellyfish")
    timed("add_water")


if __name__ == "__main__":
    for time_operators in (scans, scanned_hill, mountains, characters, jellies):
        ops.wm.read_homefile(use_empty=True)
        time_operators()
    (folder / "seconds.json").write_text(json.dumps(seconds))
