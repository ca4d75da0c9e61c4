"""Real characters that are let go where they stand."""

import bpy
import pytest

from tests.blender.rigging import bake, floor, heads
from tests.support import DATA


@pytest.mark.parametrize(
    ("file", "hips"), [("valid_mixamo_names.glb", "Hips"), ("more/gdquest_mannequiny.glb", "pelvis")]
)
def test_a_real_rig_ends_with_its_hips_on_the_floor(empty_scene, file, hips):
    if not (path := DATA / "rigs" / file).exists():
        pytest.skip(f"{path} is absent")
    bpy.ops.import_scene.gltf(filepath=str(path))
    (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    bpy.context.scene.frame_end = 120
    floor()
    bake(rig)
    assert heads(rig, [120], [hips])[0, 0, 2] < 0.19
