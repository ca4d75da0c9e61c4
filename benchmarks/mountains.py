"""`ridgelift mountains` beside Landlab, with the statistics of each generated range and of real ground."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio

from ridgelift.core.formats.png import as_png
from ridgelift.core.formats.rasters import to_uint8
from ridgelift.core.runtime.arrays import Floats
from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.mountains.ranges import RANGES
from tests import landforms
from tools.environment import CACHE

from . import elevation_models
from .harness import RIDGELIFT, cost_of, print_row, start_table

_SIZE = 41_000  # m
_NODES = 4097  # along a side
_PEER_NODES = 1025  # Landlab is timed on this smaller grid, and its time is scaled up by the area.
_SEED = 11
_SHAPE_COLUMNS = (
    *(f"slope {percent}%" for percent in (10, 50, 90)),
    *(f"curvature {percent}%" for percent in (10, 50, 90, 99)),
    "spectral exponent",
    "hypsometric integral",
    "valley exponent",
)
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


def shape_figures(heights: Floats, cell_size: float) -> list[float]:
    """Return the figures that `_SHAPE_COLUMNS` names."""
    bends = np.abs(landforms.curvatures(heights, cell_size))
    return [
        *np.percentile(landforms.slope_angles(heights, cell_size), (10, 50, 90)),
        *np.percentile(bends, (10, 50, 90, 99)),
        landforms.spectral_exponent(heights),
        landforms.hypsometric_integral(heights),
        landforms.valley_exponent(heights, cell_size),
    ]


def windows(heights: Floats, shape: tuple[int, ...]) -> list[Floats]:
    """Return the parts of this shape that a grid can be cut into, or the whole of a smaller grid."""
    rows, columns = np.minimum(shape, heights.shape)
    parts = np.lib.stride_tricks.sliding_window_view(heights, (rows, columns))[::rows, ::columns]
    return [part for row in parts for part in row]


def beside_real_ground() -> None:
    """Print the shape of each real elevation model, and the median of generated windows of the same size."""
    start_table("Real and generated ground", "ground", "cell", *_SHAPE_COLUMNS)
    for model in (*elevation_models.LIDAR, *elevation_models.SATELLITE):
        real = model.heights()
        parts = windows(model.imitation(_SEED), real.shape)
        for name, grids in ((model.file, [real]), (f"generated {model.preset}", parts)):
            figures = np.nanmedian([shape_figures(grid, model.cell_size) for grid in grids], axis=0)
            print_row(name, f"{model.cell_size:.0f} m", *(f"{figure:#.3g}" for figure in figures))


def write_blind_test(folder: Path, seed: int) -> None:
    """Write real and generated hillshades to guess at into a folder, and their key beside it."""
    folder.mkdir(exist_ok=True)
    key = ""
    for number, (name, shades) in enumerate(elevation_models.blind_test(seed), 1):
        (folder / f"{number:02}.png").write_bytes(as_png(to_uint8(shades)))
        key += f"{number:02}: {name}\n"
    folder.with_name(f"{folder.name}-key.txt").write_text(key)
    print(f"\nHillshades to tell apart are in {folder}, and their key is beside it.")


if __name__ == "__main__":
    if elevation_models.FOLDER.exists():
        beside_real_ground()
        write_blind_test(CACHE / "hillshades", _SEED)
    else:
        print(f"Skipping real ground: {elevation_models.FOLDER} is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        ranges(Path(scratch) / "range.tif")
