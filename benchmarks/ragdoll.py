"""Bake Ragdoll beside Blender's rigid bodies, and 200 random starts on the real rigs."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.rig import Rig
from tools import blenders
from tools.environment import SHARED

from .falls import FPS, Run, actor, ground, placed, posed
from .harness import print_rows, start_table

_SETTLED = 3 * FPS  # By then a start that broke the limits, or was in the ground, has been put right.


def random_starts(folder: Path, count: int) -> None:
    """Every rig is scaled to 1.7 m. Half the starts are on level ground, and half on a 35° slope."""
    stored: list[Any] = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    cast = [dolls.of_rig(Rig(**each | {"names": tuple(each["names"])}), {}) for each in stored]
    start_table(
        f"{count} random starts", "ground", "start", "rise", "penetration", "overshoot", "at rest", "jitter"
    )
    for slope in (0, 35):
        shape, height = ground(slope, 0.5, 500, 0.04)
        for label, bend, lowest in (
            ("as modelled", 0, 1.2),
            ("every joint bent 40° at random, some half buried", 0.7, -0.1),
        ):
            rows = []
            for seed in range(count // 4):
                random, doll = np.random.default_rng([seed, slope]), cast[seed % len(cast)]
                turn = Rotation.random(random_state=random).as_rotvec()
                links = posed(
                    doll,
                    placed(turn=turn, scale=1.7 / doll.size),
                    bend * random.normal(size=(len(doll.names), 3)),
                )
                links[:, :3, 3] += (0, 0, random.uniform(lowest, 3)) - links[0, :3, 3]
                run = Run.of([actor(doll, links, 10, velocity=(*random.normal(size=2) * 2, 0))], shape)
                first, clear = _SETTLED * bool(bend), run.mass_centre[:, 2] - height(run.mass_centre)
                rise = run.mass_centre[:, 2].max() - max(run.mass_centre[0, 2], 0)
                assert clear[-1] > 0, "it fell through"
                rows.append(
                    (
                        rise,
                        run.penetration(height)[first:].max(),
                        run.overshoot[first:].max(),
                        run.jitter[-FPS:].max(),
                    )
                )
            rise, depth, overshoot, jitter = np.max(rows, axis=0)
            rest = (
                (f"{sum(row[3] < 1e-3 for row in rows)} of {len(rows)}", f"{1000 * jitter:.2f} mm")
                if not slope
                else ("", "")
            )
            print_rows(
                [(f"{slope}°", label, f"{rise:.2f} m", f"{100 * depth:.1f} cm", f"{overshoot:.1f}°", *rest)]
            )


if __name__ == "__main__":
    rigs = sorted((SHARED / "data" / "rigs").glob("*.glb"))
    if not rigs:
        sys.exit(f"Skipping ragdolls: {SHARED / 'data' / 'rigs'} is absent.")
    blender, script = blenders.newest(), Path(__file__).with_name("ragdoll_in_blender.py")
    start_table(
        f"10 s down 35° in {blender}",
        "characters",
        "triangles",
        "first bake",
        "later bakes",
        "rigid bodies",
        "ratio",
        "skin in the ground",
    )
    with tempfile.TemporaryDirectory() as scratch:
        if blender.call("-b", "--quiet", "--python-exit-code", "1", "-P", script, "--", scratch, *rigs):
            sys.exit(1)
        random_starts(Path(scratch), 200)
