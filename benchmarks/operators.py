"""Every operator and command, on a small input and on one ten times as large."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ridgelift.core.pointcloud.synthetic import SOUTH_WEST_CORNER, Survey
from ridgelift.core.site.hill import synthetic_scan as hill_scans
from ridgelift.core.site.hill.presets import designed
from ridgelift.core.site.hill.profile import Profile
from tests import flying, support
from tools import blenders

from .harness import RIDGELIFT, cost_of, generated, print_rows, start_table


def write_inputs(folder: Path, times: int) -> None:
    across = 500 * times**0.5
    survey = Survey(across, 240_000 * times, peak=across / 4, trees=1500 * times, seed=20 + times)
    (folder / "scan.laz").symlink_to(generated(survey))
    support.write_photo(folder / "photo.png", SOUTH_WEST_CORNER, across / 200)
    points = hill_scans.scan_of(Profile(designed(120)), 5, density=12 * times)
    support.write_las(folder / "hill.laz", points + (*SOUTH_WEST_CORNER, 0))
    pilot = flying.recorded(folder / "run.flight", height=3000, hawks=4)
    pilot.fly(30 * times, flying.flapping)
    pilot.flight.finish("")


def commands(folder: Path, times: int, blender: blenders.Blender) -> dict[str, float]:
    """By the operator that does the same. The operators have left their scenes in the folder."""
    size = f"--size {13_000 * times**0.5:.0f} --resolution {1296 * times**0.5 + 1:.0f} --seed 9"
    plain = {
        "import_scan": "info @scan.laz",
        "find_ground": "ground @scan.laz -o @out.laz",
        "build_terrain": "mesh @scan.laz -o @out.ply",
        "decimate_mesh": "decimate @out.ply -o @light.ply --faces 40000",
        "add_mountains(dress=False)": f"mountains {size} -o @out.glb",
        "add_ski_hill": "hill HS120 -o @out.ply",
        "report_jump": "jump HS120 --report @out.html",
    }
    within = {
        "build_terrain(dress=True)": "scene @scan.laz -o @out.blend",
        "add_mountains": f"mountains {size} -o @out.blend",
        "bake_ragdoll": "bake @ragdoll.blend -o @out.blend",
        "bake_soft_body": "bake @soft.blend -o @out.blend",
        "report_flight": "fly @terrain.blend --replay @run.flight --report @out.html",
    }

    def words(line: str) -> list[str]:
        return [each.replace("@", f"{folder}/") for each in line.split()]

    return {name: cost_of(*RIDGELIFT, *words(line)).seconds for name, line in plain.items()} | {
        name: cost_of(*blender.command("-c", "ridgelift", *words(line)), env=blender.environment()).seconds
        for name, line in within.items()
    }


def measure(blender: blenders.Blender, times: int) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch), times)
        script = Path(__file__).with_name("operators_in_blender.py")
        if blender.call("-b", "--quiet", "--python-exit-code", "1", "-P", script, "--", folder, str(times)):
            sys.exit(1)
        return [json.loads((folder / "seconds.json").read_text()), commands(folder, times, blender)]


def enabling(blender: blenders.Blender) -> float:
    code = (
        "import addon_utils, time; start = time.perf_counter();"
        "addon_utils.enable('bl_ext.user_default.ridgelift'); print('SECONDS', time.perf_counter() - start)"
    )
    command = blender.command("-b", "--factory-startup", "--python-expr", code)
    variables = blender.environment() | {"PYTHONDONTWRITEBYTECODE": ""}
    printed = (subprocess.check_output(command, env=variables, text=True) for _ in range(9))
    return statistics.median(float(each.split("SECONDS")[1].split()[0]) for each in printed)


if __name__ == "__main__":
    chosen = blenders.newest()
    print(f"Enabling the extension takes {enabling(chosen):.2f} s.")
    # The first run after installing also compiles.
    _, small, large = (measure(chosen, each) for each in (1, 1, 10))
    start_table(f"In {chosen}", "operator", "small", "ten times", "command, small", "ten times")
    columns = small[0], large[0], small[1], large[1]
    print_rows(
        [f"`{name}`", *(f"{each[name]:.2f} s" if name in each else "" for each in columns)]
        for name in small[0]
    )
