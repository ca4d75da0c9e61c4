"""`ridgelift mountains` beside Landlab, with the statistics of each generated range."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio

from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.mountains.ranges import RANGES
from tests import landforms

from .harness import RIDGELIFT, cost_of, print_row, start_table

_SIZE = 41_000  # m
_NODES = 4097  # along a side
_PEER_NODES = 1025  # Landlab is timed on this smaller grid, and its time is scaled up by the area.
_SEED = 11
# This program prints the seconds that 20 steps of Landlab's stream-power erosion take on a GeoTIFF.
_LANDLAB = """
import sys, time, rasterio
from landlab import RasterModelGrid
from landlab.components import FastscapeEroder, FlowAccumulator
heights = rasterio.open(sys.argv[1]).read(1).astype(float)
grid = RasterModelGrid(heights.shape, xy_spacing=40)
grid.add_field("topographic__elevation", heights.ravel(), at="node")
flow = FlowAccumulator(grid, flow_director="D8")
eroder, start = FastscapeEroder(grid, K_sp=2e-5), time.perf_counter()
for _ in range(20):
    flow.run_one_step()
    eroder.run_one_step(1000)
print(time.perf_counter() - start)
"""


def command(name: str, nodes: int, path: Path) -> tuple[object, ...]:
    """Return the command line that writes a preset's range to `path`."""
    grid = "--size", _SIZE, "--resolution", nodes
    return *RIDGELIFT, "mountains", "--range", name, *grid, "--seed", _SEED, "-o", path


def landlab_seconds(path: Path) -> float:
    """Return Landlab's time, scaled to the full grid. Its input is written to `path`."""
    cost_of(*command("rockies", _PEER_NODES, path))
    seconds = float(subprocess.check_output([sys.executable, "-c", _LANDLAB, path]))
    return seconds * (_NODES / _PEER_NODES) ** 2


def ranges(path: Path) -> None:
    """Print each preset's cost, and how well its peaks and rivers match the real range's.

    The peak density is over the real one. KS is the Kolmogorov-Smirnov distance from the real distribution.
    """
    peer = landlab_seconds(path)
    columns = (
        "time",
        "Landlab's over it",
        "memory",
        "peak density",
        "height KS",
        "prominence KS",
        "concavity",
        "dry pits",
    )
    start_table(f"41 km at {_NODES}; Landlab's 20 steps scale to {peer:.0f} s", "range", *columns)
    for name, real in RANGES.items():
        cost = cost_of(*command(name, _NODES, path))
        with rasterio.open(path) as grid:
            heights = grid.read(1)
        peak_heights, prominences = landforms.peaks(heights)
        is_dry = Flow.over(heights).filled(heights) == heights
        figures = (
            len(peak_heights) / (_SIZE / 1000) ** 2 / real.density,
            landforms.distance(peak_heights, real.heights),
            landforms.distance(prominences, real.prominences),
            landforms.concavity(heights, _SIZE / (_NODES - 1)),
        )
        costs = f"{cost.seconds:.1f} s", f"{peer / cost.seconds:.0f}", f"{cost.megabytes:.0f} MB"
        dry_pits = np.count_nonzero(landforms.pits(heights) & is_dry)
        print_row(real.label, *costs, *(f"{figure:.2f}" for figure in figures), dry_pits)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ranges(Path(scratch) / "range.tif")
