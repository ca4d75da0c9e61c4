"""Timing whole processes, and the inputs that the benchmarks share."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ridgelift.core.pointcloud.synthetic import Survey
from tools.environment import CACHE, CHECKOUT, SHARED, digest, made_once

RIDGELIFT = (sys.executable, "-m", "ridgelift.cli")
# A child's peak memory starts from its parent's, so a small process stands between.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(bool(status))
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(*command: object, env: dict[str, str] | None = None) -> Cost:
    words = [sys.executable, "-c", _STOPWATCH, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, check=True, env=env)
    return Cost(*map(float, done.stdout.split()))


def median_cost(*command: object, runs: int = 5) -> Cost:
    return sorted(cost_of(*command) for _ in range(runs))[runs // 2]


def generated(survey: Survey) -> Path:
    path = CACHE / "surveys" / f"{survey.ground_points}-{survey.seed}" / "survey.laz"
    made_once(
        path.parent, repr(survey) + digest([CHECKOUT / "core/scan/generated.py"]), lambda: survey.write(path)
    )
    return path


def real_scans(folder: str = "terrain") -> list[Path]:
    scans = sorted((SHARED / "data" / folder).glob("*.la[sz]"))
    if not scans:
        print(f"Skipping real scans: {SHARED / 'data' / folder} is absent.")
    return scans


def start_table(title: str, *columns: str) -> None:
    print(f"\n{title} ({platform.system()} {platform.machine()}, {os.cpu_count()} cores)\n")
    print_rows([columns, ["---"] * len(columns)])


def print_rows(rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
