"""The scene and the files that each operator and each sample leaves, on fixed inputs."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import bpy
import numpy as np

sys.path.append(str(Path(__file__).parents[2]))
sys.path.append(sys.argv[sys.argv.index("--") + 1])  # pytest, which the tests' helpers import

from tests.blender.cases import CASES, open_stage, snapshot
from tests.blender.looking import module
from tests.inputs import write_inputs
from tests.outputs.comparison import digest, digests_of_files, run

SAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "sample_scenes").glob("[!_]*.py"))


def digests_of_scene():
    """Return a digest of each mesh's attributes and shape keys, and of each action's keys."""
    found = {"scene": digest(repr(sorted(snapshot().items())).replace(str(INPUTS), "").encode())}
    for mesh in (each for each in bpy.data.meshes if each.users):
        for attribute in filter(module("addon.scene.attributes").is_numeric, mesh.attributes):
            values = module("addon.scene.attributes").read(mesh, attribute.name)
            is_stable = attribute.name not in (
                ".edge_verts",
                ".corner_edge",
            )  # Blender finds edges on threads.
            found |= {f"{mesh.name} {attribute.name}": digest(values)} if is_stable else {}
        for block in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
            found[f"{mesh.name} {block.name}"] = digest(_floats(block.data, "co", 3))
    for action in bpy.data.actions:
        curves = module("addon.runtime.compat").fcurves_in(action)
        found[action.name] = digest(
            b"".join(_floats(each.keyframe_points, "co", 2).tobytes() for each in curves)
        )
    return found


def _floats(collection, name, width):
    values = np.empty(len(collection) * width, np.float32)
    collection.foreach_get(name, values)
    return values


def operator(name):
    open_stage(CASES[name].stage, INPUTS)
    with tempfile.TemporaryDirectory() as folder:
        getattr(bpy.ops.ridgelift, name)(**CASES[name].filled(INPUTS, Path(folder)))
        return digests_of_scene() | digests_of_files(Path(folder))


def sample(name):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.ridgelift.open_sample(sample=name.upper())
    return digests_of_scene()


with tempfile.TemporaryDirectory() as scratch:
    INPUTS = write_inputs(Path(scratch))
    recipes = {f"operator_{name}": partial(operator, name) for name in CASES}
    recipes |= {f"sample_{name}": partial(sample, name) for name in SAMPLES}
    run(recipes, sys.argv[sys.argv.index("--") + 2 :])
