"""The part of `resort.py` that runs in Blender, on Linux. It prints one resort's row."""

import csv
import importlib
import os
import re
import sys
import time
from pathlib import Path

bpy = importlib.import_module("bpy")


def peak_gigabytes() -> float:
    """Return the sum of the peak resident memory of Blender and of its worker."""
    jobs = importlib.import_module("bl_ext.user_default.ridgelift.addon.runtime.jobs")
    pids = os.getpid(), jobs.Job(os.getpid).result()
    statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) / 2**20


if __name__ == "__main__":
    name, elevation_file, map_file, area = sys.argv[sys.argv.index("--") + 1 :]
    bpy.ops.wm.read_homefile(use_empty=True)
    start = time.perf_counter()
    bpy.ops.ridgelift.resort_from_files(elevation_file=elevation_file, map_file=map_file, area=area)
    bpy.context.view_layer.update()
    seconds, gigabytes = time.perf_counter() - start, peak_gigabytes()

    trail_map, start = Path(bpy.app.tempdir, "map.svg"), time.perf_counter()
    bpy.ops.ridgelift.export_trail_map(filepath=str(trail_map))
    map_seconds = time.perf_counter() - start
    rows = csv.DictReader(trail_map.with_suffix(".csv").read_text(encoding="utf-8").splitlines())
    kilometres = sum(float(row["length_m"]) for row in rows) / 1000
    print(
        f"| {name} | {kilometres:.0f} km | {seconds:.1f} s | {seconds / kilometres:.2f} s "
        f"| {gigabytes:.2f} GB | {map_seconds:.1f} s |",
        flush=True,
    )
