"""The half of `walk.py` that runs in Blender."""

import importlib
import io
import sys
import time
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy
import numpy as np

ops: Any = bpy.ops
context: Any = bpy.context


def module(name: str) -> Any:
    return importlib.import_module(f"bl_ext.user_default.ridgelift.{name}")


def new_scene() -> None:
    ops.wm.read_homefile(use_empty=True)
    ops.mesh.primitive_grid_add(size=200, x_subdivisions=316, y_subdivisions=316)


def imported(path: str) -> Any:
    ops.import_scene.gltf(filepath=path, loglevel=30)
    rig = next(each for each in context.selected_objects if each.type == "ARMATURE")
    context.view_layer.objects.active = rig
    return rig


def bakes(folder: Path, path: Path) -> None:
    for seconds in (10, 60):
        new_scene()
        rig, context.scene.frame_end, times = imported(str(path)), 24 * seconds + 1, []
        (read,) = module("addon.physics.rigid.simulated_objects").read_rigs(context, [rig])
        np.savez(
            folder / path.stem, turn=np.array(rig.matrix_world.normalized().to_3x3().to_4x4()), **asdict(read)
        )
        for _ in range(3):
            began = time.perf_counter()
            with redirect_stdout(io.StringIO()):
                ops.ridgelift.bake_walk()
            times.append(time.perf_counter() - began)
        print(
            f"| {path.stem} | {seconds} | {np.median(times):.2f} s | {seconds / np.median(times):.0f} |",
            flush=True,
        )


def frames(paths: list[str]) -> None:
    """Four walkers, 20 props and 15 jellies. A hand stirs the jellies, and shots keep the props moving."""
    new_scene()
    for number in range(4):
        rig = imported(paths[number % len(paths)])
        (rig.parent or rig).location = 3 * number - 4, 3, 0
    for number in range(20):
        ops.mesh.primitive_cube_add(size=0.3, location=(number % 5 * 0.35, -3, 0.15 + number // 5 * 0.3))
        context.object.ridgelift_prop, context.object.ridgelift_mass = "BOX", 4
    for number in range(15):
        ops.mesh.primitive_cube_add(size=0.3, location=(number % 5 * 0.4, -6 + number // 5 * 0.4, 0.16))
        context.object.ridgelift_soft_kind = "JELLY"
    module("addon.live").load_playground()
    extras = module("addon.live.playground.extras").Extras(context, context.object.matrix_world, False)
    cast = module("addon.live.playground.participants").Participants.of(context)
    playground = module("core.session.playground.world").Playground(
        cast.setup, module("core.session.playground.settings").PlaySettings()
    )
    gesture, laps = module("core.session.playground.hands").Gesture, []
    with module("addon.live.playground.scene_sync").Puppets(
        context, cast, playground, extras.shots
    ) as puppets:
        for step in range(1350):
            stirring = gesture(np.array([0.8 + np.sin(step / 90), -5.6, 0.25]), np.eye(3))
            shooting = gesture(np.array([step // 180 % 5 * 0.35, -5, 0.7]), np.eye(3), step % 180 == 170)
            marks = [time.perf_counter()]
            playground.step([stirring, shooting], np.zeros(3))
            marks.append(time.perf_counter())
            puppets.show(playground)
            marks.append(time.perf_counter())
            context.view_layer.update()
            laps.append(1000 * np.diff([*marks, time.perf_counter()]))
    print("\n| a frame of the playground | median | 99th percentile |\n|---|---|---|")
    parts = np.array(laps[90:]).T
    names = "physics", "writing poses and meshes", "both", "Blender's evaluation, with skinning"
    for name, each in zip(names, (*parts[:2], parts[0] + parts[1], parts[2]), strict=True):
        print(f"| {name} | {np.median(each):.1f} ms | {np.quantile(each, 0.99):.1f} ms |", flush=True)


if __name__ == "__main__":
    scratch, *rigs = sys.argv[sys.argv.index("--") + 1 :]
    for rig_path in rigs:
        bakes(Path(scratch), Path(rig_path))
    frames(rigs)
