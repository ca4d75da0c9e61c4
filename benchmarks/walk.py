"""How well the real rigs keep their balance, and the times of Bake Walk and of a playground frame."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ridgelift.core.physics.locomotion import mannequin
from ridgelift.core.physics.rigid.actor import Actor
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.rig import Rig
from ridgelift.core.physics.skeleton.settings import BulkSettings
from tools import blenders
from tools.environment import SHARED

from . import walks
from .falls import actor, placed, posed
from .harness import print_row, start_table
from .walks import Walk, steady_goal

_HEIGHT = 1.75  # m, to which every rig is scaled
_MASS = 70  # kg
_LEVEL_WALK_SECONDS = 12  # at each of the speeds
_PUSH_FORCES = 300, 350  # N
_SPEEDS = -0.5, 0.3, 0.7, 1.1, 1.5, 1.8  # m/s


def adults(folder: Path) -> dict[str, Actor]:
    """Return the mannequin and the rigs that were saved in a folder, by name, all of 1.75 m and 70 kg."""
    actors = {"Mannequin": mannequin.actor(3)}
    for path in sorted(folder.glob("*.npz")):
        stored: Any = dict(np.load(path))
        rotation = stored.pop("rotation")
        ragdoll = dolls.of_rig(Rig(**stored | {"names": tuple(stored["names"])}), {})
        to_world = placed((0, 0, 1.5)) @ rotation @ placed(scale=_HEIGHT / ragdoll.size)
        actors[path.stem] = actor(ragdoll, posed(ragdoll, to_world))
    return {name: replace(adult, bulk=BulkSettings(mass=_MASS)) for name, adult in actors.items()}


def balance(actors: dict[str, Actor]) -> None:
    """Print a table of the pushes that each actor survives, its distance on each course, and its errors."""
    columns = "300 N", "350 N", "25° up", "20° down", "steps", "60 s rough", "worst speed error", "slide"
    start_table("Scaled to 1.75 m and 70 kg", "character", *columns)
    # Each course has its ground, and the seconds for which it is walked.
    courses = (walks.slope(25), 20), (walks.slope(-20), 20), (walks.stairs(), 12), (walks.rough(), 60)
    for name, adult in actors.items():
        on_courses = [Walk.taken([adult], [steady_goal()], seconds, ground) for ground, seconds in courses]
        by_speed = {
            speed: Walk.taken([adult], [steady_goal(speed)], _LEVEL_WALK_SECONDS) for speed in _SPEEDS
        }
        error = max(np.inf if walk.fell else abs(walk.speed / speed - 1) for speed, walk in by_speed.items())
        pushes = (f"{walks.survived(adult, force)} of 40" for force in _PUSH_FORCES)
        distances = ("fell" if walk.fell else f"{-walk.path[-1, 1]:.0f} m" for walk in on_courses)
        slide = max(walk.slide for walk in by_speed.values())
        print_row(name, *pushes, *distances, f"{error:.0%}", f"{100 * slide:.1f} cm")


if __name__ == "__main__":
    rigs = [path for path in sorted((SHARED / "data" / "rigs").glob("*.glb")) if path.stem != "Fox"]
    if not rigs:
        sys.exit(f"Skipping walks: {SHARED / 'data' / 'rigs'} is absent.")
    blender = blenders.newest()
    script = Path(__file__).with_name("walk_in_blender.py")
    start_table(f"Bake Walk in {blender}", "character", "seconds walked", "bake", "times real time")
    with tempfile.TemporaryDirectory() as scratch:
        if blender.call("-b", "--quiet", "--python-exit-code", "1", "-P", script, "--", scratch, *rigs):
            sys.exit(1)
        balance(adults(Path(scratch)))
