"""The half of `operators.py` that runs in Blender. Each time includes evaluating the scene."""

import sys
import time
from collections.abc import Callable
from typing import Any

import bpy
import laspy
import numpy as np


def seconds(step: Callable[..., object], **arguments: str) -> float:
    start = time.perf_counter()
    step(**arguments)
    bpy.context.evaluated_depsgraph_get()
    return time.perf_counter() - start


def one_run(scan: str) -> list[float]:
    operators: Any = bpy.ops.ridgelift  # type: ignore[attr-defined]
    bpy.ops.wm.read_homefile(use_empty=True)
    return [
        seconds(laspy.read, source=scan),
        seconds(operators.import_scan, filepath=scan),
        seconds(operators.build_terrain),
        seconds(operators.dress_terrain),
    ]


if __name__ == "__main__":
    for path in sys.argv[sys.argv.index("--") + 1 :]:
        medians = np.median([one_run(path) for _ in range(3)], axis=0)
        with laspy.open(path) as reader:
            print(f"| {reader.header.point_count:,} | {' | '.join(f'{each:.2f} s' for each in medians)} |")
