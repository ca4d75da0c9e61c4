"""Time and memory as a survey grows, at one density. RIDGELIFT_MILLIONS=200 adds a survey of that size."""

import os
import tempfile
from pathlib import Path

import laspy
import numpy as np

from ridgelift.core.pointcloud.synthetic import Survey
from tools.environment import CACHE, made_once

from .harness import RIDGELIFT, cost_of, generated, print_rows, start_table

_SQUARE = Survey(size=1000, ground_points=2_000_000)


def mirrored(millions: int) -> Path:
    """Return a LAZ file of mirrored copies of a square, so that the ground is continuous and evenly rough."""
    path = CACHE / "surveys" / f"mirrored-{millions}" / "survey.laz"
    squares = millions // 2
    columns = next(each for each in range(int(np.ceil(squares**0.5)), squares + 1) if not squares % each)

    def write() -> None:
        las = laspy.read(generated(_SQUARE))
        side = round(_SQUARE.size * 1000)
        x, y = las.X.copy(), las.Y.copy()
        with laspy.open(path, "w", header=las.header) as writer:
            for row, column in (divmod(each, columns) for each in range(squares)):
                las.X, las.Y = (
                    side * at + (side - each if at % 2 else each) for each, at in ((x, column), (y, row))
                )
                writer.write_points(las.points)

    made_once(path.parent, repr(_SQUARE), write)
    return path


def main(folder: Path) -> None:
    start_table(
        "`ridgelift mesh` with default settings", "points", "time", "multiple", "peak memory", "multiple"
    )
    cost_of(*RIDGELIFT, "mesh", generated(_SQUARE), "-o", folder / "a.ply", "--tile-points", 400_000)
    first = None
    for millions in (4, 40, *map(int, os.environ.get("RIDGELIFT_MILLIONS", "").split())):
        command = *RIDGELIFT, "mesh", mirrored(millions), "-o", folder / "a.ply"
        cost = min(cost_of(*command) for _ in range(3 if millions < 100 else 1))
        first = first or cost
        time, memory = f"{cost.seconds / first.seconds:.1f}x", f"{cost.megabytes / first.megabytes:.2f}x"
        print_rows(
            [(f"{millions} million", f"{cost.seconds:.1f} s", time, f"{cost.megabytes:.0f} MB", memory)]
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        main(Path(scratch))
