"""The outputs of each command, and of the simulations that run live, on fixed inputs."""

import contextlib
import io
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from ridgelift.cli import main
from tests import arches
from tests.core.session import test_playground
from tests.core.sports import test_jumps
from tests.flying import Pilot, arena_of, flapping, knolls, landscape
from tests.grids import SLOPE, write_dem
from tests.jellies import box, jelly
from tests.outputs.comparison import digest, digests_of_files, run
from tests.support import scattered, write_las

COMMANDS = {
    "scan_info": "info raw.laz --json --spacing 2 --outliers",
    "scan_ground": "ground raw.laz -o out/ground.las",
    "terrain_mesh": "mesh raw.laz -o out/terrain.ply --faces 5000 --region 412100 5093100 30",
    "terrain_dem": "mesh dem.tif -o out/terrain.glb --max-error 0.05 --smoothing 3",
    "terrain_tiled": "mesh raw.laz -o out/terrain.ply --faces 40000 --tile-points 10000",
    "terrain_rimls": "mesh arch.xyz -o out/arch.ply --method rimls --faces 3000",
    "terrain_ball_pivot": "mesh arch.xyz -o out/arch.ply --method ball-pivot --faces 3000",
    "mountains_tif": "mountains --range norway --size 9000 --resolution 257 --seed 3 -o out/range.tif",
    "mountains_png": "mountains --coast island --size 6000 --resolution 129 -o out/range.png",
    "mountains_glb": "mountains --size 6000 --resolution 129 --faces 6000 -o out/range.glb",
    "hill_surface": "hill HS120 -o out/hill.ply",
    "jump_report": "jump granasen_hs140 --wind 1 --json --report out/jump.html",
}


def command(words):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("out").mkdir()
        points = scattered(60_000, size=240, noise=0.02)
        points[::4, 2] += np.random.default_rng(0).uniform(1, 15, 15_000)
        write_las(Path("raw.laz"), points, classes=1)
        write_dem(Path("dem.tif"), SLOPE)
        np.savetxt("arch.xyz", arches.scanned(20_000), "%.3f")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main(words.split()) == 0
        return digests_of_files(Path("out")) | {"printed": digest(printed.getvalue().encode())}


def flight(mode):
    pilot = Pilot(arena_of(landscape(knolls), thermals=[(50, 200, 0, 2.56, 1400, 0)]), 70, mode=mode, hawks=4)
    paths = [pilot.fly(4, flapping), pilot.fly(20, partial(flapping, lean=12, pitch=-15))]
    return {"path": digest(np.concatenate(paths)), "flock": digest(pilot.flight.bodies)}


def live_jump():
    with tempfile.TemporaryDirectory() as folder:
        pilot = test_jumps.contest(Path(folder, "jump.flight"))
        return {"jumper": digest(np.array([test_jumps.jump_by_body(pilot, 6.5)]))}


def playground():
    walker, crate = test_playground.at((0, 1, 0)), test_playground.crate((0, 0, 0.15))
    world = test_playground.playground(
        walker,
        crate,
        toys=[test_playground.toy("RAMP", (4, 0, 0))],
        jellies=[jelly(box(), (1, -2, 0.5))],
        walkers="ROAM",
    )
    carried = test_playground.play(world, 0.5, lambda time: (0, time, 0.3 + 2 * time), trigger=True)
    thrown = test_playground.play(world, 3)
    return {"carried": digest(carried), "thrown": digest(thrown), "jelly": digest(world.jellies.centres())}


RECIPES = {name: partial(command, words) for name, words in COMMANDS.items()} | {
    "flight_hawk": partial(flight, "HAWK"),
    "flight_bird": partial(flight, "BIRD"),
    "jump_live": live_jump,
    "playground_live": playground,
}

if __name__ == "__main__":
    run(RECIPES, sys.argv[1:])
