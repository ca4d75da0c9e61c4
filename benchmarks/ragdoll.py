"""Bake Ragdoll beside Blender's rigid bodies, and 200 random starts on the real rigs."""

import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.skeleton.ragdoll import Ragdoll, of_rig
from ridgelift.core.physics.skeleton.rig import Rig
from tools import blenders
from tools.environment import SHARED

from .falls import FPS, Height, Run, actor, ground, placed, posed
from .harness import print_row, start_table

_HEIGHT = 1.7  # m, to which every rig is scaled
_START_COUNT = 200
_DURATION = 10  # s
_SLOPES = 0, 35  # degrees
_MAX_START_HEIGHT = 3  # m, of the root
_START_SPEED = 2  # m/s: the standard deviation along X and along Y
_RESTING_JITTER = 1e-3  # m in a frame, below which a ragdoll counts as at rest
_SETTLED = 3 * FPS  # By this frame, a start that broke the limits or was in the ground has been put right.


class StartKind(NamedTuple):
    """A way of starting a fall."""

    label: str
    bend: float  # rad: the standard deviation of each joint's rotation about each axis
    min_height: float  # m, of the root


_START_KINDS = (
    StartKind("as modelled", bend=0, min_height=1.2),
    StartKind("every joint bent 40° at random, some half buried", bend=0.7, min_height=-0.1),
)


class Faults(NamedTuple):
    """The worst that happens in a fall."""

    rise: float  # m, of the centre of mass above its start or the ground
    penetration: float  # m, of the shapes into the ground
    overshoot: float  # degrees beyond a joint's limit
    jitter: float  # m that any point moves in a frame of the last second


def random_fall(
    doll: Ragdoll, start: StartKind, collider: StaticCollider, height: Height, random: np.random.Generator
) -> Faults:
    """Return the faults of one fall, from a random rotation, pose, height and velocity."""
    rotation = Rotation.random(random_state=random).as_rotvec()
    joint_rotations = start.bend * random.normal(size=(len(doll.names), 3))
    links = posed(doll, placed(turn=rotation, scale=_HEIGHT / doll.size), joint_rotations)
    root_position = 0, 0, random.uniform(start.min_height, _MAX_START_HEIGHT)
    links[:, :3, 3] += root_position - links[0, :3, 3]
    velocity = *random.normal(size=2) * _START_SPEED, 0
    run = Run.of([actor(doll, links, _DURATION, velocity=velocity)], collider)

    centre_heights = run.mass_centre[:, 2]
    clearances = centre_heights - height(run.mass_centre)
    assert clearances[-1] > 0, "it fell through"
    first_frame = _SETTLED if start.bend else 0
    return Faults(
        rise=centre_heights.max() - max(centre_heights[0], 0),
        penetration=run.penetration(height)[first_frame:].max(),
        overshoot=run.overshoot[first_frame:].max(),
        jitter=run.jitter[-FPS:].max(),
    )


def random_starts(folder: Path, count: int) -> None:
    """Print the worst faults of `count` falls of the rigs in a folder, by slope and by kind of start."""
    stored: list[Any] = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    dolls = [of_rig(Rig(**fields | {"names": tuple(fields["names"])}), {}) for fields in stored]
    start_table(
        f"{count} random starts", "ground", "start", "rise", "penetration", "overshoot", "at rest", "jitter"
    )
    falls_per_row = count // (len(_SLOPES) * len(_START_KINDS))
    for slope in _SLOPES:
        collider, height = ground(slope, cell=0.5, cells=500, bumps=0.04)
        for start in _START_KINDS:
            falls = []
            for seed in range(falls_per_row):
                random = np.random.default_rng([seed, slope])
                falls.append(random_fall(dolls[seed % len(dolls)], start, collider, height, random))
            worst = Faults(*np.max(falls, axis=0))
            at_rest = jitter = ""  # On the slope, they may still be sliding.
            if not slope:
                at_rest = f"{sum(fall.jitter < _RESTING_JITTER for fall in falls)} of {len(falls)}"
                jitter = f"{1000 * worst.jitter:.2f} mm"
            figures = f"{worst.rise:.2f} m", f"{100 * worst.penetration:.1f} cm", f"{worst.overshoot:.1f}°"
            print_row(f"{slope}°", start.label, *figures, at_rest, jitter)


if __name__ == "__main__":
    rigs = sorted((SHARED / "data" / "rigs").glob("*.glb"))
    if not rigs:
        sys.exit(f"Skipping ragdolls: {SHARED / 'data' / 'rigs'} is absent.")
    blender = blenders.newest()
    script = Path(__file__).with_name("ragdoll_in_blender.py")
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
        random_starts(Path(scratch), _START_COUNT)
