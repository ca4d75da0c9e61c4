"""Time and memory as a survey grows, at one density. RIDGELIFT_MILLIONS=200 adds a survey of that size."""

import os
import tempfile
from pathlib import Path

import laspy
import numpy as np

from ridgelift.core.pointcloud.synthetic import Survey
from ridgelift.core.runtime.arrays import Integers
from tools.environment import CACHE, made_once

from .harness import RIDGELIFT, cost_of, generated, print_row, start_table

_SQUARE = Survey(size=1000, ground_points=2_000_000)  # Every survey is a grid of copies of this.
_MILLIONS = 4, 40  # of points in the surveys that are always timed
_LAS_UNITS_PER_METRE = 1000
_WARM_UP_TILE_POINTS = 400_000  # few enough that the square is meshed in tiles, which compiles those kernels
_RUNS = 3  # The quickest is printed.
_SINGLE_RUN_MILLIONS = 100  # From this size up, a survey is meshed only once.


def mirrored(millions: int) -> Path:
    """Return a LAZ file of mirrored copies of a square, so that the ground is continuous and evenly rough."""
    path = CACHE / "surveys" / f"mirrored-{millions}" / "survey.laz"
    squares = millions * 1_000_000 // _SQUARE.ground_points
    # This is the most nearly square grid that the copies fill exactly.
    columns = next(count for count in range(int(np.ceil(squares**0.5)), squares + 1) if squares % count == 0)
    side = round(_SQUARE.size * _LAS_UNITS_PER_METRE)

    def in_copy(coordinates: Integers, index: int) -> Integers:
        """Return the coordinates along one axis in the copy at this index. Odd copies are mirrored."""
        return side * index + (side - coordinates if index % 2 else coordinates)

    def write() -> None:
        las = laspy.read(generated(_SQUARE))
        x, y = las.X.copy(), las.Y.copy()
        with laspy.open(path, "w", header=las.header) as writer:
            for square in range(squares):
                row, column = divmod(square, columns)
                las.X = in_copy(x, column)
                las.Y = in_copy(y, row)
                writer.write_points(las.points)

    made_once(path.parent, repr(_SQUARE), write)
    return path


def main(folder: Path) -> None:
    """Print each survey's time and memory, and both as multiples of the smallest survey's."""
    start_table(
        "`ridgelift mesh` with default settings", "points", "time", "multiple", "peak memory", "multiple"
    )
    output = folder / "a.ply"
    cost_of(*RIDGELIFT, "mesh", generated(_SQUARE), "-o", output, "--tile-points", _WARM_UP_TILE_POINTS)
    smallest = None
    for millions in (*_MILLIONS, *map(int, os.environ.get("RIDGELIFT_MILLIONS", "").split())):
        command = *RIDGELIFT, "mesh", mirrored(millions), "-o", output
        runs = _RUNS if millions < _SINGLE_RUN_MILLIONS else 1
        cost = min(cost_of(*command) for _ in range(runs))
        smallest = smallest or cost
        print_row(
            f"{millions} million",
            f"{cost.seconds:.1f} s",
            f"{cost.seconds / smallest.seconds:.1f}x",
            f"{cost.megabytes:.0f} MB",
            f"{cost.megabytes / smallest.megabytes:.2f}x",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        main(Path(scratch))
