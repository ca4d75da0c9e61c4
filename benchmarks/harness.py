"""Timing whole processes, printing tables, and the inputs that the benchmarks share."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ridgelift.core.pointcloud.synthetic import Survey
from tools.environment import CACHE, CHECKOUT, SHARED, digest, made_once

RIDGELIFT = (sys.executable, "-m", "ridgelift.cli")  # the words that start the `ridgelift` command
# A child's peak memory starts from its parent's, so this small program starts the command and measures it.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(bool(status))
"""


@dataclass(frozen=True, order=True)
class Cost:
    """What one run of a process took. Costs are ordered by time."""

    seconds: float  # by the wall clock
    megabytes: float  # the peak resident memory


def cost_of(*command: object, env: dict[str, str] | None = None) -> Cost:
    """Return the time and memory of one run of a command. A failure raises `CalledProcessError`."""
    words = [sys.executable, "-c", _STOPWATCH, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, check=True, env=env)
    return Cost(*map(float, done.stdout.split()))


def median_cost(*command: object, runs: int = 5) -> Cost:
    """Return the cost of the run with the median time."""
    return sorted(cost_of(*command) for _ in range(runs))[runs // 2]


def generated(survey: Survey) -> Path:
    """Return the path of a synthetic survey's LAZ file, which is written to the cache on first use."""
    path = CACHE / "surveys" / f"{survey.ground_points}-{survey.seed}" / "survey.laz"
    stamp = repr(survey) + digest([CHECKOUT / "core/pointcloud/synthetic.py"])
    made_once(path.parent, stamp, lambda: survey.write(path))
    return path


def real_scans(folder: str = "terrain") -> list[Path]:
    """Return the LAS and LAZ files in a folder of the shared data, and print a note if there are none."""
    scans = sorted((SHARED / "data" / folder).glob("*.la[sz]"))
    if not scans:
        print(f"Skipping real scans: {SHARED / 'data' / folder} is absent.")
    return scans


def start_table(title: str, *columns: str) -> None:
    """Print a title that names the machine, and the head of a Markdown table."""
    print(f"\n{title} ({platform.system()} {platform.machine()}, {os.cpu_count()} cores)\n")
    print_rows([columns, ["---"] * len(columns)])


def print_rows(rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        print_row(*row)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
